// Collects what llhttp finds in a request, and refuses more than it does.
//
// A proxy in front of this server must agree with it on where a request ends. So whatever two
// parsers might read differently is refused: a line that ends in other than CR LF, a folded line,
// and any transfer coding but a single "chunked".
#include "runtime/cli/serve/parser.h"

static int refuse(RequestParser *parser, uint16_t status) {
    parser->refusal = parser->refusal != 0 ? parser->refusal : status;
    return -1;
}

// Covers the input up to `end`, none of which is body.
static int check_framing(RequestParser *parser, const char *end) {
    parser->framing_bytes += (size_t)(end - parser->checked);
    if (parser->framing_bytes > MAX_HEAD_BYTES) {
        return refuse(parser, parser->has_target ? HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE
                                                 : HTTP_STATUS_URI_TOO_LONG);
    }
    char previous = parser->previous;
    for (const char *next = parser->checked; next < end; previous = *next++) {
        bool is_plain = (unsigned char)previous > '\r' && *next != '\n';
        if (!is_plain && ((previous == '\r') != (*next == '\n') ||
                          (previous == '\n' && (*next == ' ' || *next == '\t')))) {
            return refuse(parser, HTTP_STATUS_BAD_REQUEST);
        }
    }
    parser->previous = previous;
    return 0;
}

// ---- Fields -------------------------------------------------------------------------------------

static wm_name take_text(const char **text) {
    wm_name name = {*text, strlen(*text)};
    *text += name.size + 1;
    return name;
}

static wm_http_field take_field(const char **text) {
    wm_name name = take_text(text);
    wm_name value = take_text(text);
    while (value.size > 0 && strchr(" \t", value.data[value.size - 1]) != NULL) {
        value.size--;
    }
    return (wm_http_field){name, value};
}

static wm_http_fields take_fields(const char *text, size_t count, wm_http_field *room) {
    for (size_t index = 0; index < count; index++) {
        room[index] = take_field(&text);
    }
    return (wm_http_fields){room, count};
}

static int note_header(RequestParser *parser, wm_http_field header) {
    bool is_old = parser->machine.http_minor == 0;
    if (is_named(header.name, "host")) {
        parser->host_count++;
        if (memchr(header.value.data, '@', header.value.size) != NULL) {
            return refuse(parser, HTTP_STATUS_BAD_REQUEST);
        }
    } else if (is_named(header.name, "transfer-encoding")) {
        if (is_old || parser->has_body || !is_named(header.value, "chunked")) {
            return refuse(parser, HTTP_STATUS_BAD_REQUEST);
        }
        parser->has_body = true;
    } else if (is_named(header.name, "expect") && !is_old) {
        if (!is_named(header.value, "100-continue")) {
            return refuse(parser, HTTP_STATUS_EXPECTATION_FAILED);
        }
        parser->expects_continue = true;
    }
    return 0;
}

// ---- Callbacks ----------------------------------------------------------------------------------

static int on_begin(llhttp_t *machine) {
    ((RequestParser *)machine->data)->has_begun = true;
    return 0;
}

static int on_text(llhttp_t *machine, const char *text, size_t size) {
    buffer_add(&((RequestParser *)machine->data)->text, text, size);
    return 0;
}

static int on_text_end(llhttp_t *machine) {
    return on_text(machine, "", 1);
}

static int on_target_end(llhttp_t *machine) {
    RequestParser *parser = machine->data;
    on_text_end(machine);
    parser->has_target = parser->text.end <= MAX_HEAD_BYTES;
    parser->field_start = parser->text.end;
    return 0;
}

static int on_field_end(llhttp_t *machine) {
    RequestParser *parser = machine->data;
    on_text_end(machine);
    const char *text = (const char *)parser->text.data + parser->field_start;
    parser->field_start = parser->text.end;
    if (++parser->field_count > MAX_FIELDS) {
        return refuse(parser, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE);
    }
    return parser->has_head ? 0 : note_header(parser, take_field(&text));
}

// A user before the host would let a proxy and the guest take different parts for the host.
static bool is_valid_target(const char *target) {
    if (target[0] == '/' || strcmp(target, "*") == 0) {
        return true;
    }
    const char *separator = strstr(target, "://");
    const char *authority = separator != NULL ? separator + strlen("://") : NULL;
    return authority != NULL && authority[strcspn(authority, "@/?")] != '@';
}

static int on_head_end(llhttp_t *machine) {
    RequestParser *parser = machine->data;
    if (machine->http_major != 1) {
        return refuse(parser, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED);
    }
    if (machine->method == HTTP_CONNECT) {
        return refuse(parser, HTTP_STATUS_NOT_IMPLEMENTED);
    }
    if (parser->host_count > 1 || parser->host_count < machine->http_minor ||
        parser->has_body != ((machine->flags & F_CHUNKED) != 0) ||
        !is_valid_target(parser_target(parser))) {
        return refuse(parser, HTTP_STATUS_BAD_REQUEST);
    }
    machine->upgrade = false; // a server may ignore the offer
    parser->has_head = true;
    parser->has_body |= machine->content_length > 0;
    parser->keeps_alive = llhttp_should_keep_alive(machine);
    parser->header_count = parser->field_count;
    parser->trailers_start = parser->text.end;
    return 0;
}

// Moves each chunk next to the one before, so that small chunks cost the guest no more than large.
static int on_body(llhttp_t *machine, const char *bytes, size_t size) {
    RequestParser *parser = machine->data;
    if (check_framing(parser, bytes) != 0) {
        return -1;
    }
    if (parser->body.size == 0) {
        parser->body.data = (const uint8_t *)bytes;
    } else {
        memmove((uint8_t *)parser->body.data + parser->body.size, bytes, size);
    }
    parser->body.size += size;
    parser->checked = bytes + size;
    parser->framing_bytes = 0;
    parser->previous = '\0';
    return 0;
}

static int on_end(llhttp_t *machine) {
    ((RequestParser *)machine->data)->has_ended = true;
    return HPE_PAUSED;
}

static const llhttp_settings_t callbacks = {
    .on_message_begin = on_begin,
    .on_url = on_text,
    .on_url_complete = on_target_end,
    .on_header_field = on_text,
    .on_header_field_complete = on_text_end,
    .on_header_value = on_text,
    .on_header_value_complete = on_field_end,
    .on_headers_complete = on_head_end,
    .on_body = on_body,
    .on_message_complete = on_end,
};

// ---- Parsing ------------------------------------------------------------------------------------

void parser_reset(RequestParser *parser) {
    Buffer text = parser->text;
    buffer_take(&text, buffer_size(&text));
    buffer_shrink(&text);
    *parser = (RequestParser){.text = text};
    llhttp_init(&parser->machine, HTTP_REQUEST, &callbacks);
    parser->machine.data = parser;
}

wm_bytes parser_take(RequestParser *parser, Buffer *input) {
    const char *start = (const char *)input->data + input->start;
    const char *end = start + buffer_size(input);
    parser->checked = start;
    parser->body = (wm_bytes){0};
    llhttp_errno_t outcome = llhttp_execute(&parser->machine, start, buffer_size(input));
    if (outcome == HPE_PAUSED) {
        end = llhttp_get_error_pos(&parser->machine);
    } else if (outcome != HPE_OK) {
        refuse(parser, HTTP_STATUS_BAD_REQUEST);
    }
    check_framing(parser, end);
    buffer_take(input, (size_t)(end - start));
    return parser->body;
}

// A target such as http://host/path overrules the header Host.
static void split_absolute_target(wm_http_request *request, char *target) {
    char *separator = strstr(target, "://");
    if (separator == NULL) {
        return;
    }
    char *authority = separator + strlen("://");
    size_t size = strcspn(authority, "/?");
    char *path = authority + size;
    if (path[0] != '/') {
        authority = memmove(authority - 1, authority, size);
        *--path = '/';
    }
    request->scheme = (wm_name){target, (size_t)(separator - target)};
    request->authority = (wm_name){authority, size};
    request->path = (wm_name){path, strlen(path)};
}

wm_http_request parser_request(RequestParser *parser, wm_http_field *room) {
    const char *method = llhttp_method_name(parser->machine.method);
    const char *text = parser_target(parser);
    wm_http_request request = {
        .method = {method, strlen(method)},
        .scheme = {"http", strlen("http")},
        .path = take_text(&text),
        .has_body = parser->has_body,
    };
    request.headers = take_fields(text, parser->header_count, room);
    for (size_t index = 0; index < parser->header_count; index++) {
        if (is_named(room[index].name, "host") && room[index].value.size > 0) {
            request.authority = room[index].value;
        }
    }
    // Some guests cannot do without one, and HTTP/1.0 need not give it.
    if (request.authority.data == NULL) {
        request.authority = (wm_name){"localhost", strlen("localhost")};
    }
    if (request.path.data[0] != '/') {
        split_absolute_target(&request, (char *)parser->text.data);
    }
    return request;
}

wm_http_fields parser_trailers(const RequestParser *parser, wm_http_field *room) {
    return take_fields((const char *)parser->text.data + parser->trailers_start,
                       parser->field_count - parser->header_count, room);
}
