#include "runtime/component/http/body.h"

enum {
    SMALLEST_BUFFER = 256,
    // A body that nobody waits for is refused after this, or an endless one would never stop.
    MOST_DISCARDED = 1 << 20,
};

Body *body_new(wm_store *store, bool is_request) {
    Body *body = state_allocate(state_of(store), sizeof *body);
    if (body != NULL) {
        body->store = store;
        body->references = 1;
        body->is_request = is_request;
        body->expected_length = WM_UNLIMITED;
    }
    return body;
}

void body_release(Body *body) {
    if (--body->references == 0) {
        fields_release(body->trailers);
        component_free(body->store, body->buffer);
        component_free(body->store, body);
    }
}

static void wake_both(const Body *body) {
    job_wake(body->store, body->sink);
    job_wake(body->store, body->source);
}

// This also fails one that had ended well.
static void check_length(Body *body) {
    bool is_wrong = body->expected_length != WM_UNLIMITED &&
                    (body->length > body->expected_length ||
                     (body->has_ended && body->length < body->expected_length));
    if (is_wrong && !body_has_failed(body)) {
        body->has_ended = true;
        body->error = (HttpError){
            .code = body->is_request ? HTTP_REQUEST_BODY_SIZE : HTTP_RESPONSE_BODY_SIZE,
            .has_number = true,
            .number = body->length,
        };
        wake_both(body);
    }
}

void body_expect(Body *body, uint64_t length) {
    body->expected_length = length;
    check_length(body);
}

// ---- The source ---------------------------------------------------------------------------------

static bool make_room(Body *body, size_t size) {
    Bytes unread = body_unread(body);
    uint8_t *buffer = body->buffer;
    if (unread.size + size > body->capacity) {
        size_t capacity = MAX(body->capacity, SMALLEST_BUFFER);
        while (capacity < unread.size + size) {
            capacity *= 2;
        }
        buffer = state_allocate(state_of(body->store), capacity);
        if (buffer == NULL) {
            return false;
        }
        body->capacity = capacity;
    }
    if (unread.size > 0) {
        memmove(buffer, unread.data, unread.size);
    }
    if (buffer != body->buffer) {
        component_free(body->store, body->buffer);
    }
    body->buffer = buffer;
    body->start = 0;
    body->end = unread.size;
    return true;
}

bool body_write(Body *body, const void *data, size_t size) {
    if (!body_is_open(body) || size == 0) {
        return body_is_open(body);
    }
    body->length += size;
    check_length(body);
    if (body->is_discarded) {
        if (body->sink == NULL && body->length > MOST_DISCARDED) {
            body_refuse(body);
        }
        return true;
    }
    if (body->has_ended || (size > body->capacity - body->end && !make_room(body, size))) {
        return false;
    }
    memcpy(body->buffer + body->end, data, size);
    body->end += size;
    job_wake(body->store, body->sink);
    return true;
}

void body_end(Body *body, Fields *trailers) {
    if (body->has_ended) {
        fields_release(trailers);
        return;
    }
    body->has_ended = true;
    body->trailers = trailers != NULL ? fields_freeze(trailers) : NULL;
    check_length(body);
    job_wake(body->store, body->sink);
}

void body_fail(Body *body, const HttpError *error) {
    if (!body->has_ended) {
        body->has_ended = true;
        body->error = *error;
        wake_both(body);
    }
}

void body_give_up(Body *body) {
    if (!body->has_ended) {
        HttpError error = http_internal_error("the body was dropped before it was finished");
        body_fail(body, &error);
    }
}

void body_leave_as_source(Body *body) {
    body->source = NULL;
    body_give_up(body);
    body_release(body);
}

// ---- The sink -----------------------------------------------------------------------------------

Body *body_join_as_sink(Body *body, Job *job) {
    body->sink = job;
    wake_both(body);
    return body_share(body);
}

void body_consume(Body *body, size_t size) {
    body->start += size;
    if (body->start == body->end) {
        body->start = 0;
        body->end = 0;
    }
    if (size > 0 && !body->has_ended) {
        job_wake(body->store, body->source);
    }
}

void *body_take_buffer(Body *body) {
    void *buffer = body->buffer;
    body_consume(body, body_unread(body).size);
    body->buffer = NULL;
    body->capacity = 0;
    return buffer;
}

void body_discard(Body *body) {
    body->is_discarded = true;
    body->expected_length = WM_UNLIMITED;
    body_consume(body, body_unread(body).size);
}

void body_refuse(Body *body) {
    if (!body->is_refused) {
        body->is_refused = true;
        job_wake(body->store, body->source);
    }
}

static void give_receipt(Body *body, const HttpError *error) {
    if (!body->has_receipt) {
        body->has_receipt = true;
        if (error != NULL) {
            body->receipt = *error;
        }
        job_wake(body->store, body->source);
    }
}

void body_close(Body *body, const HttpError *error) {
    body_refuse(body);
    give_receipt(body, error);
}

// One that is discarded with no error stays open, so that its source can finish in peace.
void body_leave_as_sink(Body *body, const HttpError *error) {
    body->sink = NULL;
    if (error != NULL || !body->is_discarded) {
        body_refuse(body);
    }
    give_receipt(body, error);
    body_release(body);
}
