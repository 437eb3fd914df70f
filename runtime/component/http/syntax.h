// Says whether a text may stand at its place in a message, by RFC 9110 and RFC 3986.
//
// None that passes holds a line break or a zero byte, and only a field's value can hold a space.
// So a transport that writes them as they are cannot be made to write a second message.
#pragma once

#include "runtime/component/execute/services.h"

static inline wm_name text_of(const char *string) {
    return (wm_name){string, strlen(string)};
}

static inline bool text_equals(wm_name text, const char *string) {
    return text.size == strlen(string) && memcmp(text.data, string, text.size) == 0;
}

static inline char ascii_lower(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool equals_in_any_case(wm_name left, wm_name right);
wm_name without_blanks(wm_name text); // at its two ends
// Only digits, and less than WM_UNLIMITED.
bool parse_decimal(wm_name text, uint64_t *number);

bool is_http_token(wm_name text); // a method, or the name of a field
bool is_field_value(wm_name text);
bool is_uri_scheme(wm_name text);
bool is_uri_path(wm_name text); // with its query
bool is_uri_authority(wm_name text);

typedef struct Authority {
    bool has_user;
    bool is_bracketed;
    bool has_port;
    uint16_t port;
    wm_name host; // without the brackets of an IPv6 address
} Authority;

bool parse_authority(wm_name text, Authority *authority);
