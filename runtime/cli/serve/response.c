// The framing is always the server's own, so no header of a guest can say where a response ends.
#include "runtime/cli/serve/response.h"

#include <time.h>

enum {
    DECIMAL = 10,
    HEXADECIMAL = 16,
};

static const char *reason_of(uint16_t status) {
    // llhttp has only names such as NOT_FOUND. A reason may be empty, and clients ignore it.
    static const struct {
        uint16_t status;
        const char *text;
    } reasons[] = {
        {200, "OK"},
        {201, "Created"},
        {202, "Accepted"},
        {204, "No Content"},
        {206, "Partial Content"},
        {301, "Moved Permanently"},
        {302, "Found"},
        {303, "See Other"},
        {304, "Not Modified"},
        {307, "Temporary Redirect"},
        {308, "Permanent Redirect"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {408, "Request Timeout"},
        {409, "Conflict"},
        {410, "Gone"},
        {413, "Content Too Large"},
        {414, "URI Too Long"},
        {415, "Unsupported Media Type"},
        {417, "Expectation Failed"},
        {422, "Unprocessable Content"},
        {429, "Too Many Requests"},
        {431, "Request Header Fields Too Large"},
        {500, "Internal Server Error"},
        {501, "Not Implemented"},
        {502, "Bad Gateway"},
        {503, "Service Unavailable"},
        {504, "Gateway Timeout"},
        {505, "HTTP Version Not Supported"},
    };
    for (size_t row = 0; row < sizeof reasons / sizeof *reasons; row++) {
        if (reasons[row].status == status) {
            return reasons[row].text;
        }
    }
    return "";
}

static inline void add(Response *response, const void *bytes, size_t size) {
    buffer_add(&response->output, bytes, size);
    response->size += size;
}

static inline void add_text(Response *response, const char *text) {
    add(response, text, strlen(text));
}

static inline void add_number(Response *response, uint64_t number, unsigned base) {
    char digits[sizeof "18446744073709551615"];
    char *first = digits + sizeof digits;
    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number != 0);
    add(response, first, (size_t)(digits + sizeof digits - first));
}

// The program never sets a locale, so the names are English.
static void add_date(Response *response) {
    static _Thread_local char line[sizeof "date: Thu, 01 Jan 1970 00:00:00 GMT\r\n"];
    static _Thread_local time_t second = -1;
    time_t now = time(NULL);
    struct tm parts;
    if (now != second && gmtime_r(&now, &parts) != NULL) {
        second = now;
        strftime(line, sizeof line, "date: %a, %d %b %Y %H:%M:%S GMT\r\n", &parts);
    }
    add_text(response, line);
}

// Gives whether a date was among them.
static bool add_fields(Response *response, wm_http_fields fields) {
    bool has_date = false;
    for (size_t index = 0; index < fields.count; index++) {
        const wm_http_field *field = &fields.items[index];
        has_date |= is_named(field->name, "date");
        if (!is_named(field->name, "content-length")) {
            add(response, field->name.data, field->name.size);
            add_text(response, ": ");
            add(response, field->value.data, field->value.size);
            add_text(response, "\r\n");
        }
    }
    return has_date;
}

void response_reset(Response *response) {
    buffer_shrink(&response->output);
    *response = (Response){.output = response->output};
}

// It does not count as a part of the response, which can still be replaced once this is sent.
void response_add_continue(Response *response) {
    if (response->owes_continue) {
        buffer_add_text(&response->output, "HTTP/1.1 100 Continue\r\n\r\n");
    }
    response->owes_continue = false;
}

static Framing choose_framing(const RequestParser *request, const wm_http_response *head) {
    if (request->machine.method == HTTP_HEAD || head->status == HTTP_STATUS_NO_CONTENT ||
        head->status == HTTP_STATUS_NOT_MODIFIED) {
        return FRAMING_NO_BODY;
    }
    if (head->content_length != WM_UNLIMITED) {
        return FRAMING_LENGTH;
    }
    return request->machine.http_minor > 0 ? FRAMING_CHUNKS : FRAMING_CLOSE;
}

void response_add_head(Response *response, const RequestParser *request,
                       const wm_http_response *head) {
    // A refusal spares the client its upload. It may send it or not, so no request can follow.
    if (head->status >= HTTP_STATUS_BAD_REQUEST && response->owes_continue) {
        response->owes_continue = false;
        response->is_last = true;
    }
    response_add_continue(response);
    response->has_head = true;
    response->framing = choose_framing(request, head);
    response->is_last |= !request->keeps_alive || response->framing == FRAMING_CLOSE;
    add_text(response, "HTTP/1.1 ");
    add_number(response, head->status, DECIMAL);
    add_text(response, " ");
    add_text(response, reason_of(head->status));
    add_text(response, "\r\n");
    if (!add_fields(response, head->headers)) {
        add_date(response);
    }
    if (response->framing == FRAMING_CHUNKS) {
        add_text(response, "transfer-encoding: chunked\r\n");
    } else if (head->content_length != WM_UNLIMITED && head->status != HTTP_STATUS_NO_CONTENT) {
        add_text(response, "content-length: ");
        add_number(response, head->content_length, DECIMAL);
        add_text(response, "\r\n");
    }
    if (response->is_last) {
        add_text(response, "connection: close\r\n");
    } else if (request->machine.http_minor == 0) {
        add_text(response, "connection: keep-alive\r\n");
    }
    add_text(response, "\r\n");
}

void response_add_body(Response *response, wm_bytes bytes) {
    if (response->framing == FRAMING_CHUNKS) {
        add_number(response, bytes.size, HEXADECIMAL);
        add_text(response, "\r\n");
        add(response, bytes.data, bytes.size);
        add_text(response, "\r\n");
    } else if (response->framing != FRAMING_NO_BODY) {
        add(response, bytes.data, bytes.size);
    }
}

void response_end(Response *response, wm_http_fields trailers) {
    response->has_ended = true;
    if (response->framing == FRAMING_CHUNKS) {
        add_text(response, "0\r\n");
        add_fields(response, trailers);
        add_text(response, "\r\n");
    }
}

void response_fail(Response *response, const RequestParser *request, uint16_t status) {
    if (response->has_ended) {
        return;
    }
    response->has_ended = true;
    if (response->size > buffer_size(&response->output)) {
        response->is_cut_short = true;
        return;
    }
    response->output.end -= response->size;
    response->size = 0;
    static const wm_http_field plain = {
        {"content-type", sizeof "content-type" - 1},
        {"text/plain", sizeof "text/plain" - 1},
    };
    const char *reason = reason_of(status);
    wm_http_response head = {status, {&plain, 1}, strlen(reason) + strlen("\n")};
    response_add_head(response, request, &head);
    response_add_body(response, (wm_bytes){(const uint8_t *)reason, strlen(reason)});
    response_add_body(response, (wm_bytes){(const uint8_t *)"\n", 1});
}
