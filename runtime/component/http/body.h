// The body of a request or a response: a small buffer between a *source* and a *sink*.
//
// Each of the two is a guest of either version, the host's server, or libcurl, and neither knows
// what the other is. The source writes while there is room, and then ends the body or fails it. The
// sink reads, and closes it with a *receipt* that says whether it has arrived. Whenever one has
// done something, the other's job is posted. So no call leads from one into the other.
#pragma once

#include "runtime/component/execute/state.h"
#include "runtime/component/http/errors.h"
#include "runtime/component/http/fields.h"

enum {
    // What a source may be ahead of its sink. More would save turns, and cost memory.
    BODY_BUFFER_SIZE = 64 << 10,
};

typedef struct Body {
    wm_store *store;
    uint32_t references;
    bool is_request;
    Job *source; // each is null while nobody has to be told
    Job *sink;

    uint8_t *buffer;
    size_t capacity;
    size_t start; // of what is still to be read
    size_t end;
    uint64_t length;          // of all that has been written
    uint64_t expected_length; // or WM_UNLIMITED

    // What the source has said
    bool is_absent; // nothing will be written, though trailers may follow
    bool has_ended; // well, or with `error`
    Fields *trailers;
    HttpError error;

    // What the sink has said
    bool is_discarded; // what is written goes nowhere
    bool is_refused;   // no more is wanted
    bool has_receipt;
    HttpError receipt;
} Body;

// Has the scheduler run a job that touches no guest. Take it out of its list before it is freed.
static inline void job_wake(wm_store *store, Job *job) {
    if (job != NULL) {
        list_append(&state_of(store)->now.host_jobs, &job->link);
    }
}

Body *body_new(wm_store *store, bool is_request);
void body_release(Body *body);

static inline Body *body_share(Body *body) {
    body->references++;
    return body;
}

// Fails the body if its length is another, now or later.
void body_expect(Body *body, uint64_t length);

static inline bool body_has_failed(const Body *body) {
    return body->error.code != HTTP_NO_ERROR;
}

// ---- The source ---------------------------------------------------------------------------------

// Whether writing is still of use.
static inline bool body_is_open(const Body *body) {
    return !body->has_ended && !body->is_refused;
}

static inline size_t body_room(const Body *body) {
    return BODY_BUFFER_SIZE - MIN(body->end - body->start, BODY_BUFFER_SIZE);
}

// It takes more than there is room for, if need be. False if the body is not open, or has failed
// by this.
bool body_write(Body *body, const void *data, size_t size);
// These two do nothing to one that has ended. The first takes over the trailers, which may be null.
void body_end(Body *body, Fields *trailers);
void body_fail(Body *body, const HttpError *error);
// Fails it for want of a source. The second also gives back the reference of that.
void body_give_up(Body *body);
void body_leave_as_source(Body *body);

// ---- The sink -----------------------------------------------------------------------------------

// Gives a new reference. The job, which may be null, is posted.
Body *body_join_as_sink(Body *body, Job *job);

static inline Bytes body_unread(const Body *body) {
    return (Bytes){body->buffer != NULL ? body->buffer + body->start : NULL,
                   body->end - body->start};
}

static inline bool body_is_drained(const Body *body) {
    return body->has_ended && body->start == body->end;
}

// The bytes stay where they are until the next write.
void body_consume(Body *body, size_t size);
// Consumes all, and gives away the allocation that it lies in.
void *body_take_buffer(Body *body);
// Takes and forgets the bytes from now on, however many were expected.
void body_discard(Body *body);
void body_refuse(Body *body);
// Refuses more, and gives the receipt unless there is one. `error` is null if all is well.
void body_close(Body *body, const HttpError *error);
// Closes it, and the sink is gone with its reference.
void body_leave_as_sink(Body *body, const HttpError *error);
