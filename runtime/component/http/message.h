// Requests and responses. One record serves both, in each direction and each version.
//
// A message has one owner. Its body has a source from the start, and a sink from when it is sent or
// consumed.
#pragma once

#include "runtime/component/http/body.h"

enum {
    MAX_PART_BYTES = 64 << 10, // of a method, a scheme, an authority or a path
    LOWEST_STATUS = 100,
    LOWEST_FINAL_STATUS = 200,
    HIGHEST_STATUS = 599,
};

typedef enum RequestPart {
    PART_METHOD,
    PART_SCHEME,
    PART_AUTHORITY,
    PART_PATH,
    REQUEST_PART_COUNT,
} RequestPart;

typedef enum TimeoutKind {
    TIMEOUT_CONNECT,
    TIMEOUT_FIRST_BYTE,
    TIMEOUT_BETWEEN_BYTES,
    TIMEOUT_KIND_COUNT,
} TimeoutKind;

typedef struct RequestOptions {
    bool is_frozen;
    bool has_timeout[TIMEOUT_KIND_COUNT];
    uint64_t nanoseconds[TIMEOUT_KIND_COUNT];
} RequestOptions;

typedef struct Message {
    wm_store *store;
    Fields *headers;
    Body *body;
    bool has_given_body; // to a guest, who is then its sink, or in WASI 0.2 perhaps its source
    bool has_sink;
    uint16_t status;

    // Of a request
    wm_name parts[REQUEST_PART_COUNT]; // valid; one that is absent has no `data`
    char *allocated_parts[REQUEST_PART_COUNT];
    bool has_options;
    RequestOptions options;
} Message;

// A GET, or a response of 200, whose body is open. It takes over the headers, also if it fails.
Message *message_new(Fields *headers, bool is_request);
// The same for one that a guest makes, whose body is held to its Content-Length.
Message *message_from_guest(Fields *headers, bool is_request);
// Gives WM_ERROR_ARGUMENT if it is not valid.
wm_error *message_from_host(wm_store *store, const wm_http_request *request, Message **message);
// As the `destroy` of a wm_resource_type.
void message_destroy(wm_store *store, void *message);
// The same for one that will not be sent, whose source is told why.
void message_refuse(Message *message, const HttpError *error);

// Makes the caller the sink of its body; see body_join_as_sink.
Body *message_take_body(Message *message, Job *sink);

// False if the text is not valid, or memory is short.
bool message_set_part(Message *message, RequestPart part, wm_name text);

// Whether HTTP gives a body to a response with this status.
static inline bool status_has_body(uint16_t status) {
    enum {
        NO_CONTENT = 204,
        NOT_MODIFIED = 304,
    };
    return status != NO_CONTENT && status != NOT_MODIFIED;
}
