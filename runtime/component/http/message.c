#include "runtime/component/http/message.h"

#include "decode/module/reader.h"

enum {
    STATUS_OK = 200
};

static const struct {
    const char *noun;
    bool (*is_valid)(wm_name text);
} part_rules[REQUEST_PART_COUNT] = {
    [PART_METHOD] = {"method", is_http_token},
    [PART_SCHEME] = {"scheme", is_uri_scheme},
    [PART_AUTHORITY] = {"authority", is_uri_authority},
    [PART_PATH] = {"path", is_uri_path},
};

static bool is_valid_part(RequestPart part, wm_name text) {
    return text.data == NULL ? part != PART_METHOD
                             : text.size <= MAX_PART_BYTES && part_rules[part].is_valid(text);
}

// `extra` bytes follow the record.
static Message *allocate_message(Fields *headers, bool is_request, size_t extra) {
    wm_store *store = headers->store;
    Message *message = state_allocate(state_of(store), sizeof *message + extra);
    Body *body = message != NULL ? body_new(store, is_request) : NULL;
    if (body == NULL) {
        component_free(store, message);
        fields_release(headers);
        return NULL;
    }
    message->store = store;
    message->headers = fields_freeze(headers);
    message->body = body;
    message->status = STATUS_OK;
    message->parts[PART_METHOD] = text_of("GET");
    return message;
}

Message *message_new(Fields *headers, bool is_request) {
    return allocate_message(headers, is_request, 0);
}

// A Content-Length that is no number is refused when the message is sent.
Message *message_from_guest(Fields *headers, bool is_request) {
    Message *message = message_new(headers, is_request);
    uint64_t length = 0;
    if (message != NULL && fields_content_length(headers, &length)) {
        body_expect(message->body, length);
    }
    return message;
}

static wm_error *refuse_headers(FieldError error) {
    if (error == FIELD_IS_TOO_LARGE) {
        return failure_new(WM_ERROR_ARGUMENT, "a request may have at most %d headers, of %d bytes",
                           MAX_FIELDS, MAX_FIELDS_BYTES);
    }
    return error == FIELD_LACKS_MEMORY
               ? component_memory_failure()
               : failure_new(WM_ERROR_ARGUMENT, "a header of the request is not valid");
}

wm_error *message_from_host(wm_store *store, const wm_http_request *request, Message **message) {
    const wm_name parts[] = {request->method, request->scheme, request->authority, request->path};
    size_t size = 0;
    for (RequestPart part = 0; part < REQUEST_PART_COUNT; part++) {
        Bytes bytes = {(const uint8_t *)parts[part].data, parts[part].size};
        if (!is_valid_part(part, parts[part]) || (bytes.data != NULL && !is_utf8(bytes))) {
            return failure_new(WM_ERROR_ARGUMENT, "the request's %s is not valid, or too long",
                               part_rules[part].noun);
        }
        size += bytes.data != NULL ? bytes.size : 0;
    }
    Fields *headers = NULL;
    FieldError error = fields_receive_all(store, request->headers, &headers);
    if (error != FIELD_IS_FINE) {
        return refuse_headers(error);
    }
    Message *made = allocate_message(headers, true, size);
    if (made == NULL) {
        return component_memory_failure();
    }
    char *next = (char *)(made + 1);
    for (RequestPart part = 0; part < REQUEST_PART_COUNT; part++) {
        if (parts[part].data != NULL) {
            made->parts[part].data = memcpy(next, parts[part].data, parts[part].size);
            made->parts[part].size = parts[part].size;
            next += parts[part].size;
        }
    }
    *message = made;
    return NULL;
}

void message_destroy(wm_store *store, void *message) {
    Message *self = message;
    if (!self->has_sink && self->body->source != NULL) {
        HttpError error = http_internal_error("the message was dropped before it was sent");
        body_close(self->body, &error);
    }
    body_release(self->body);
    fields_release(self->headers);
    for (RequestPart part = 0; part < REQUEST_PART_COUNT; part++) {
        component_free(store, self->allocated_parts[part]);
    }
    component_free(store, self);
}

void message_refuse(Message *message, const HttpError *error) {
    body_close(message->body, error);
    message_destroy(message->store, message);
}

Body *message_take_body(Message *message, Job *sink) {
    message->has_sink = true;
    return body_join_as_sink(message->body, sink);
}

bool message_set_part(Message *message, RequestPart part, wm_name text) {
    if (!is_valid_part(part, text)) {
        return false;
    }
    char *copy = NULL;
    if (text.data != NULL) {
        copy = state_allocate(state_of(message->store), text.size);
        if (copy == NULL) {
            return false;
        }
        memcpy(copy, text.data, text.size);
    }
    component_free(message->store, message->allocated_parts[part]);
    message->allocated_parts[part] = copy;
    message->parts[part] = (wm_name){copy, text.size};
    return true;
}
