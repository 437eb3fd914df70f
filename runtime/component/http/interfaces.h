// The tables of wasi:http, and the functions that both versions have under different names.
#pragma once

#include "runtime/component/http/message.h"
#include "runtime/component/wasi/interfaces.h"

// The `data` of each function.
typedef struct HttpVersion {
    bool has_size_error;    // among the cases of `header-error`
    bool has_options_error; // so that a timeout's setter says why it fails
} HttpVersion;

// The types, and the members of `fields`, that have one name in both.
extern const WasiInterface http_common_types;
extern const WasiInterface http_02_interfaces[];
extern const WasiInterface http_03_interfaces[];

// The data of the first is RequestOptions, of the second an exchange, and of the others a Message.
extern const wm_resource_type options_resource;
extern const wm_resource_type outparam_resource;
extern const wm_resource_type incoming_request_resource;
extern const wm_resource_type request_resource;
extern const wm_resource_type response_resource;

// The data of an argument that is a resource.
static inline void *data_of(const wm_val *argument) {
    return argument->resource.data;
}

// The same for an option of one; or null.
static inline void *optional_data_of(const wm_val *argument) {
    return argument->payload != NULL ? data_of(argument->payload) : NULL;
}

// A result whose cases have no payload.
static inline wm_val plain_result(bool is_ok) {
    return wm_val_case(is_ok ? WM_CASE_OK : WM_CASE_ERR, NULL);
}

// Each ends the call: with a new resource, whose data is null if memory was short; with an `err` of
// an error code; and with a copy of the options.
wm_error *http_return_resource(wm_call *call, const wm_resource_type *type, void *data);
wm_error *http_return_error(wm_call *call, const HttpError *error);
wm_error *http_return_options(wm_call *call, const RequestOptions *options);

typedef struct OutcomeParts {
    wm_val trailers;
    wm_val payload;
    ErrorParts error;
} OutcomeParts;

// The result<option<trailers>, error-code> of a body that has ended. It points into both.
wm_val http_body_outcome(const Body *body, OutcomeParts *parts);

// As WASI_FUNCTION, for one that both versions use.
#define HTTP_FUNCTION(name)                                           \
    wm_error *name(wm_call *call, void *data __attribute__((unused)), \
                   const wm_val *arguments __attribute__((unused)))

// ---- Rows of the tables -------------------------------------------------------------------------

#define GETTER(resource, name, result, function) \
    {"[method]" resource "." name, "func(self: borrow<" resource ">) -> " result, function}
#define SETTER(resource, name, type, function) \
    {"[method]" resource ".set-" name,         \
     "func(self: borrow<" resource ">, " name ": " type ") -> result", function}
#define TIMEOUT_SETTER(name, result, function)       \
    {"[method]request-options.set-" name "-timeout", \
     "func(self: borrow<request-options>, duration: option<duration>) -> " result, function}
// Two rows. `get` stands before the name of the first.
#define TIMEOUT(get, name, word, result)                                                           \
    GETTER("request-options", get name "-timeout", "option<duration>", http_get_##word##_timeout), \
        TIMEOUT_SETTER(name, result, http_set_##word##_timeout)

// field_functions.c
HTTP_FUNCTION(http_fields_entries);
HTTP_FUNCTION(http_fields_get_and_delete);

// message_functions.c
HTTP_FUNCTION(http_get_method);
HTTP_FUNCTION(http_set_method);
HTTP_FUNCTION(http_get_scheme);
HTTP_FUNCTION(http_set_scheme);
HTTP_FUNCTION(http_get_authority);
HTTP_FUNCTION(http_set_authority);
HTTP_FUNCTION(http_get_path);
HTTP_FUNCTION(http_set_path);
HTTP_FUNCTION(http_get_status);
HTTP_FUNCTION(http_set_status);
HTTP_FUNCTION(http_get_headers);
HTTP_FUNCTION(http_options_new);
HTTP_FUNCTION(http_get_connect_timeout);
HTTP_FUNCTION(http_set_connect_timeout);
HTTP_FUNCTION(http_get_first_byte_timeout);
HTTP_FUNCTION(http_set_first_byte_timeout);
HTTP_FUNCTION(http_get_between_bytes_timeout);
HTTP_FUNCTION(http_set_between_bytes_timeout);
