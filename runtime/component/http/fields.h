// Headers and trailers.
//
// Every field is valid HTTP, and none is about the connection. Fields are shared once they are
// frozen, which they are from when a message has them. A function of this folder that cannot get
// memory fails the store, and gives null or false.
#pragma once

#include "runtime/component/http/syntax.h"

enum {
    MAX_FIELDS = 1000,
    MAX_FIELDS_BYTES = 256 << 10, // of all names and values
};

typedef struct Fields {
    wm_store *store;
    uint32_t references;
    bool is_frozen;
    uint32_t count;
    uint32_t capacity;
    size_t size; // of all names and values
    // One block has the items and then their texts. The first block follows this record.
    wm_http_field *items;
    char *free_text;
    size_t free_size;
} Fields;

// The first four are the cases of `header-error`.
typedef enum FieldError {
    FIELD_IS_INVALID,
    FIELD_IS_FORBIDDEN,
    FIELD_IS_IMMUTABLE,
    FIELD_IS_TOO_LARGE,
    FIELD_LACKS_MEMORY,
    FIELD_IS_FINE,
} FieldError;

extern const wm_resource_type fields_resource;

// MAX_FIELDS_BYTES, or the store's lower limit.
size_t fields_most_bytes(const wm_store *store);

// With room for so many fields and bytes, which is only a hint.
Fields *fields_new(wm_store *store, size_t count, size_t size);
Fields *fields_clone(const Fields *fields);
// It takes null.
void fields_release(Fields *fields);

static inline Fields *fields_share(Fields *fields) {
    fields->references++;
    return fields;
}

static inline Fields *fields_freeze(Fields *fields) {
    fields->is_frozen = true;
    return fields;
}

// It takes null.
static inline wm_http_fields fields_view(const Fields *fields) {
    return fields != NULL ? (wm_http_fields){fields->items, fields->count} : (wm_http_fields){0};
}

// Whether a guest may change the fields of this name.
FieldError fields_check_change(const Fields *fields, wm_name name);
// After that check.
FieldError fields_append(Fields *fields, wm_name name, wm_name value);
void fields_delete(Fields *fields, wm_name name);

// Adds one from the network, with its name in lower case; or leaves it out, if it is forbidden.
FieldError fields_receive(Fields *fields, wm_name name, wm_name value);
// The same for all of them, which gives frozen fields.
FieldError fields_receive_all(wm_store *store, wm_http_fields received, Fields **fields);

// The first of that name at `start` or after it, or else `count`.
uint32_t fields_find(const Fields *fields, wm_name name, uint32_t start);
// WM_UNLIMITED if there is no Content-Length. False if there are two, or it is no number.
bool fields_content_length(const Fields *fields, uint64_t *length);
