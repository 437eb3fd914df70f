// What a guest of either version asks and sets of requests, responses and the options of requests.
#include "runtime/component/http/interfaces.h"

wm_error *http_return_resource(wm_call *call, const wm_resource_type *type, void *data) {
    return data != NULL ? wm_call_return(call, wm_val_resource(type, data))
                        : component_memory_failure();
}

wm_error *http_return_error(wm_call *call, const HttpError *error) {
    ErrorParts parts;
    return wm_call_return(call, WM_ERR(http_error_value(error, &parts)));
}

wm_val http_body_outcome(const Body *body, OutcomeParts *parts) {
    if (body_has_failed(body)) {
        parts->payload = http_error_value(&body->error, &parts->error);
        return wm_val_case(WM_CASE_ERR, &parts->payload);
    }
    parts->payload = wm_val_case(WM_CASE_NONE, NULL);
    if (body->trailers != NULL) {
        parts->trailers = wm_val_resource(&fields_resource, fields_share(body->trailers));
        parts->payload = wm_val_case(WM_CASE_SOME, &parts->trailers);
    }
    return wm_val_case(WM_CASE_OK, &parts->payload);
}

// ---- The parts of a request ---------------------------------------------------------------------

// The cases of a variant, whose one further case has any other text.
typedef struct KnownTexts {
    const char *const *items;
    uint32_t count;
} KnownTexts;

static const char *const method_names[] = {
    "GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH",
};
static const char *const scheme_names[] = {"http", "https"};
static const KnownTexts methods = {method_names, COUNT_OF(method_names)};
static const KnownTexts schemes = {scheme_names, COUNT_OF(scheme_names)};

static wm_val case_for_text(KnownTexts known, const wm_val *text) {
    for (uint32_t index = 0; index < known.count; index++) {
        if (text_equals(text->string, known.items[index])) {
            return wm_val_case(index, NULL);
        }
    }
    return wm_val_case(known.count, text);
}

// An empty text is not an absent one, wherever it points.
static wm_name present(wm_name text) {
    return text.size > 0 ? text : text_of("");
}

static wm_name text_of_case(KnownTexts known, const wm_val *value) {
    return value->payload != NULL ? present(value->payload->string)
                                  : text_of(known.items[value->index]);
}

static wm_val part_of(const wm_val *request, RequestPart part) {
    const Message *message = data_of(request);
    return wm_val_text(message->parts[part].data, message->parts[part].size);
}

static wm_error *return_optional(wm_call *call, bool is_some, wm_val value) {
    return wm_call_return(call, wm_val_case(is_some, is_some ? &value : NULL));
}

static wm_error *set_part(wm_call *call, const wm_val *request, RequestPart part, wm_name text) {
    return wm_call_return(call, plain_result(message_set_part(data_of(request), part, text)));
}

HTTP_FUNCTION(http_get_method) {
    wm_val method = part_of(&arguments[0], PART_METHOD);
    return wm_call_return(call, case_for_text(methods, &method));
}

HTTP_FUNCTION(http_set_method) {
    return set_part(call, &arguments[0], PART_METHOD, text_of_case(methods, &arguments[1]));
}

HTTP_FUNCTION(http_get_scheme) {
    wm_val scheme = part_of(&arguments[0], PART_SCHEME);
    return return_optional(call, scheme.string.data != NULL, case_for_text(schemes, &scheme));
}

HTTP_FUNCTION(http_set_scheme) {
    const wm_val *scheme = arguments[1].payload;
    return set_part(call, &arguments[0], PART_SCHEME,
                    scheme != NULL ? text_of_case(schemes, scheme) : (wm_name){0});
}

HTTP_FUNCTION(http_get_authority) {
    wm_val authority = part_of(&arguments[0], PART_AUTHORITY);
    return return_optional(call, authority.string.data != NULL, authority);
}

HTTP_FUNCTION(http_set_authority) {
    const wm_val *authority = arguments[1].payload;
    return set_part(call, &arguments[0], PART_AUTHORITY,
                    authority != NULL ? present(authority->string) : (wm_name){0});
}

HTTP_FUNCTION(http_get_path) {
    wm_val path = part_of(&arguments[0], PART_PATH);
    return return_optional(call, path.string.data != NULL, path);
}

HTTP_FUNCTION(http_set_path) {
    const wm_val *path = arguments[1].payload;
    wm_name text = {0};
    if (path != NULL) {
        text = path->string.size > 0 ? path->string : text_of("/");
    }
    return set_part(call, &arguments[0], PART_PATH, text);
}

// ---- Statuses and headers -----------------------------------------------------------------------

HTTP_FUNCTION(http_get_status) {
    const Message *message = data_of(&arguments[0]);
    return wm_call_return(call, wm_val_u16(message->status));
}

HTTP_FUNCTION(http_set_status) {
    Message *message = data_of(&arguments[0]);
    bool is_valid = arguments[1].u16 >= LOWEST_STATUS && arguments[1].u16 <= HIGHEST_STATUS;
    if (is_valid) {
        message->status = arguments[1].u16;
    }
    return wm_call_return(call, plain_result(is_valid));
}

HTTP_FUNCTION(http_get_headers) {
    const Message *message = data_of(&arguments[0]);
    return http_return_resource(call, &fields_resource, fields_share(message->headers));
}

// ---- Options ------------------------------------------------------------------------------------

const wm_resource_type options_resource = {"request-options", component_free};

wm_error *http_return_options(wm_call *call, const RequestOptions *options) {
    RequestOptions *copy = component_allocate(wm_call_store(call), sizeof *copy, NULL);
    if (copy != NULL) {
        *copy = *options;
        copy->is_frozen = false;
    }
    return http_return_resource(call, &options_resource, copy);
}

HTTP_FUNCTION(http_options_new) {
    return http_return_options(call, &(RequestOptions){0});
}

static wm_error *get_timeout(wm_call *call, const wm_val *arguments, TimeoutKind kind) {
    const RequestOptions *options = data_of(&arguments[0]);
    return return_optional(call, options->has_timeout[kind],
                           wm_val_u64(options->nanoseconds[kind]));
}

static wm_error *set_timeout(wm_call *call, const HttpVersion *version, const wm_val *arguments,
                             TimeoutKind kind) {
    enum {
        OPTIONS_ARE_IMMUTABLE = 1
    };
    RequestOptions *options = data_of(&arguments[0]);
    const wm_val *duration = arguments[1].payload;
    if (options->is_frozen) {
        wm_val reason = wm_val_case(OPTIONS_ARE_IMMUTABLE, NULL);
        return wm_call_return(
            call, wm_val_case(WM_CASE_ERR, version->has_options_error ? &reason : NULL));
    }
    options->has_timeout[kind] = duration != NULL;
    options->nanoseconds[kind] = duration != NULL ? duration->u64 : 0;
    return wm_call_return(call, plain_result(true));
}

#define TIMEOUT_FUNCTIONS(name, kind)                    \
    HTTP_FUNCTION(http_get_##name##_timeout) {           \
        (void)data;                                      \
        return get_timeout(call, arguments, kind);       \
    }                                                    \
    HTTP_FUNCTION(http_set_##name##_timeout) {           \
        return set_timeout(call, data, arguments, kind); \
    }

TIMEOUT_FUNCTIONS(connect, TIMEOUT_CONNECT)
TIMEOUT_FUNCTIONS(first_byte, TIMEOUT_FIRST_BYTE)
TIMEOUT_FUNCTIONS(between_bytes, TIMEOUT_BETWEEN_BYTES)
