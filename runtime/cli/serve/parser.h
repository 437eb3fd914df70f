// Reads one HTTP/1 request after another, with llhttp.
#pragma once

#include <llhttp.h>

#include "runtime/cli/serve/buffer.h"
#include "wasmunch_component.h"

enum {
    MAX_HEAD_BYTES = 64 << 10, // also of the trailers, and of what stands between two chunks
    MAX_FIELDS = 256,          // headers and trailers together
};

typedef struct RequestParser {
    llhttp_t machine;
    // The target, and then the name and the value of each field. A zero byte ends each.
    Buffer text;
    size_t field_start; // in `text`
    size_t trailers_start;
    unsigned field_count;
    unsigned header_count;
    unsigned host_count;
    size_t framing_bytes; // since the last byte of a body
    char previous;        // the last of those
    const char *checked;  // how far the current input has been counted there
    wm_bytes body;        // what the current input holds of it
    uint16_t refusal;     // a status; after one, nothing more can be parsed
    bool has_begun;
    bool has_target;
    bool has_head;
    bool has_ended;
    // Once it has its head:
    bool has_body;
    bool expects_continue;
    bool keeps_alive;
} RequestParser;

// Makes it ready for a request. It starts as zeros.
void parser_reset(RequestParser *parser);
// Takes all of the input, or what is left of the request. Gives the part of the body that was in
// it, which stays in the input's memory.
wm_bytes parser_take(RequestParser *parser, Buffer *input);

// What these give lasts until the parser is next used. `room` is for MAX_FIELDS.
wm_http_request parser_request(RequestParser *parser, wm_http_field *room);
wm_http_fields parser_trailers(const RequestParser *parser, wm_http_field *room);

static inline const char *parser_target(const RequestParser *parser) {
    return (const char *)parser->text.data;
}

// Takes a name in lower case.
static inline bool is_named(wm_name name, const char *wanted) {
    return name.size == strlen(wanted) && strncasecmp(name.data, wanted, name.size) == 0;
}
