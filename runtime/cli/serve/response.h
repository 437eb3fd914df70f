// Writes one response after another in the form of HTTP/1.
#pragma once

#include "runtime/cli/serve/parser.h"

typedef enum Framing {
    FRAMING_NO_BODY,
    FRAMING_LENGTH,
    FRAMING_CHUNKS,
    FRAMING_CLOSE, // for HTTP/1.0, which has no chunks
} Framing;

typedef struct Response {
    Buffer output;
    uint64_t size; // of all that this response has added to the output
    Framing framing;
    bool owes_continue; // the client waits for a 100 before it sends the body
    bool has_head;
    bool has_ended;
    bool is_cut_short; // then the connection must break
    bool is_last;      // of its connection; set it before the head
} Response;

// Makes it ready for the next, once all has been sent.
void response_reset(Response *response);
void response_add_continue(Response *response); // if it owes that
// The fields must be valid, as those from a guest are.
void response_add_head(Response *response, const RequestParser *request,
                       const wm_http_response *head);
void response_add_body(Response *response, wm_bytes bytes);
void response_end(Response *response, wm_http_fields trailers);
// Ends it with this status in place of what it has, or cuts it short if some has been sent. One
// that has ended stays as it is.
void response_fail(Response *response, const RequestParser *request, uint16_t status);
