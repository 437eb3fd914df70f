#include "runtime/component/http/syntax.h"

enum {
    ASCII_DELETE = 0x7f
};

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static bool is_letter(char letter) {
    return ascii_lower(letter) >= 'a' && ascii_lower(letter) <= 'z';
}

static bool is_one_of(char letter, const char *set) {
    return letter != '\0' && strchr(set, letter) != NULL;
}

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

// Bytes beyond ASCII count.
static bool is_visible(char letter) {
    return (uint8_t)letter > ' ' && letter != ASCII_DELETE;
}

static bool is_alphanumeric_or(wm_name text, const char *others) {
    for (size_t index = 0; index < text.size; index++) {
        char letter = text.data[index];
        if (!is_letter(letter) && !is_digit(letter) && !is_one_of(letter, others)) {
            return false;
        }
    }
    return true;
}

bool equals_in_any_case(wm_name left, wm_name right) {
    if (left.size != right.size) {
        return false;
    }
    for (size_t index = 0; index < left.size; index++) {
        if (ascii_lower(left.data[index]) != ascii_lower(right.data[index])) {
            return false;
        }
    }
    return true;
}

wm_name without_blanks(wm_name text) {
    while (text.size > 0 && is_blank(text.data[0])) {
        text = (wm_name){text.data + 1, text.size - 1};
    }
    while (text.size > 0 && is_blank(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

bool parse_decimal(wm_name text, uint64_t *number) {
    *number = 0;
    for (size_t index = 0; index < text.size; index++) {
        if (!is_digit(text.data[index]) || *number >= INT64_MAX / 10) {
            return false;
        }
        *number = (*number * 10) + (uint64_t)(text.data[index] - '0');
    }
    return text.size > 0;
}

bool is_http_token(wm_name text) {
    return text.size > 0 && is_alphanumeric_or(text, "-!#$%&'*+.^_`|~");
}

bool is_field_value(wm_name text) {
    for (size_t index = 0; index < text.size; index++) {
        if (!is_visible(text.data[index]) && !is_blank(text.data[index])) {
            return false;
        }
    }
    return true;
}

bool is_uri_scheme(wm_name text) {
    return text.size > 0 && is_letter(text.data[0]) && is_alphanumeric_or(text, "+-.");
}

// Browsers send more than RFC 3986 allows, such as brackets, and UTF-8 that is not escaped.
bool is_uri_path(wm_name text) {
    bool is_in_query = false;
    for (size_t index = 0; index < text.size; index++) {
        char letter = text.data[index];
        is_in_query |= letter == '?';
        if (!is_visible(letter) || letter == '#' || letter == '<' || letter == '>' ||
            (letter == '`' && !is_in_query)) {
            return false;
        }
    }
    return true;
}

// Takes off the start of `rest`, up to and with the first `separator`. False if there is none.
static bool take_until(wm_name *rest, char separator, wm_name *start) {
    const char *place = rest->size > 0 ? memchr(rest->data, separator, rest->size) : NULL;
    if (place != NULL) {
        *start = (wm_name){rest->data, (size_t)(place - rest->data)};
        *rest = (wm_name){place + 1, rest->size - start->size - 1};
    }
    return place != NULL;
}

// Leaves the port in `rest`.
static bool take_host(wm_name *rest, Authority *authority) {
    authority->is_bracketed = rest->size > 0 && rest->data[0] == '[';
    if (!authority->is_bracketed) {
        if (!take_until(rest, ':', &authority->host)) {
            authority->host = *rest;
            rest->size = 0;
        }
        return is_alphanumeric_or(authority->host, ".-_~%!$&'()*+,;=");
    }
    wm_name between = {0};
    *rest = (wm_name){rest->data + 1, rest->size - 1};
    return take_until(rest, ']', &authority->host) && is_alphanumeric_or(authority->host, ":.") &&
           (rest->size == 0 || (take_until(rest, ':', &between) && between.size == 0));
}

bool parse_authority(wm_name text, Authority *authority) {
    wm_name user = {0};
    uint64_t port = 0;
    *authority = (Authority){0};
    authority->has_user = take_until(&text, '@', &user);
    if (!is_alphanumeric_or(user, ".-_~%!$&'()*+,;=:") || !take_host(&text, authority)) {
        return false;
    }
    authority->has_port = text.size > 0;
    if (authority->has_port && (!parse_decimal(text, &port) || port > UINT16_MAX)) {
        return false;
    }
    authority->port = (uint16_t)port;
    return authority->host.size > 0;
}

bool is_uri_authority(wm_name text) {
    Authority authority;
    return parse_authority(text, &authority);
}
