#include "runtime/component/wasi/streams.h"

// What a guest that uses it now is told.
static HostError status_of(const Stream *stream) {
    HostError code = stream->error.code;
    return code == HOST_SUCCESS && stream->is_ending ? STREAM_ENDED : code;
}

static void tell_of_end(Stream *stream) {
    bool is_news = !stream->has_ended;
    stream->has_ended = true;
    if (is_news && stream->operations->end != NULL) {
        stream->operations->end(stream);
    }
}

static HostError note_result(Stream *stream, HostError result) {
    if (result != HOST_SUCCESS && result != EAGAIN) {
        stream->error.code = result;
        object_signal(&stream->object);
        tell_of_end(stream);
    }
    return result;
}

HostError stream_read(Stream *stream, StreamTransfer *transfer) {
    HOST_TRY(status_of(stream));
    if (transfer->size == 0) {
        return HOST_SUCCESS;
    }
    HostError result = note_result(stream, stream->operations->read(stream, transfer));
    stream->was_empty = result == EAGAIN;
    return result;
}

// Waits for the implementation itself.
static void await_readiness(Stream *stream, Waiter *waiter, void (*callback)(Waiter *waiter)) {
    Awaited awaited = AWAIT_NOTHING;
    if (status_of(stream) != HOST_SUCCESS && stream->backlog == NULL) {
        awaited.deadline = 0;
    } else if (stream->operations->is_ready == NULL ||
               stream->operations->is_ready(stream, &awaited)) {
        awaited = (Awaited){.deadline = 0};
    }
    waiter_start(waiter, &stream->object, awaited, callback);
}

void stream_await(Stream *stream, Waiter *waiter, void (*callback)(Waiter *waiter)) {
    if (stream->backlog != NULL) {
        waiter_start(waiter, &stream->object, AWAIT_NOTHING, callback);
    } else {
        await_readiness(stream, waiter, callback);
    }
}

// ---- The backlog --------------------------------------------------------------------------------

// Writes from `*offset` on, and moves that.
static HostError write_all(Stream *stream, const uint8_t *bytes, size_t size, size_t *offset,
                           bool may_block) {
    while (*offset < size) {
        StreamTransfer transfer = {(void *)(bytes + *offset), size - *offset, 0, may_block};
        HOST_TRY(note_result(stream, stream->operations->write(stream, &transfer)));
        *offset += transfer.moved;
    }
    return HOST_SUCCESS;
}

static HostError pass_on_backlog(Stream *stream) {
    if (write_all(stream, stream->backlog, stream->backlog_size, &stream->backlog_offset, false) ==
        EAGAIN) {
        return EAGAIN;
    }
    waiter_stop(&stream->drain);
    component_free(stream->object.store, stream->backlog);
    stream->backlog = NULL;
    object_signal(&stream->object);
    if (stream->is_ending) {
        tell_of_end(stream);
    }
    HostError status = status_of(stream);
    object_release(&stream->object);
    return status;
}

HostError stream_flush(Stream *stream) {
    return stream->backlog == NULL ? status_of(stream) : pass_on_backlog(stream);
}

static void drain(Waiter *waiter) {
    Stream *stream = CONTAINER_OF(waiter, Stream, drain);
    if (stream_flush(stream) == EAGAIN) {
        await_readiness(stream, waiter, drain);
    }
}

static HostError add_to_backlog(Stream *stream, const uint8_t *bytes, size_t size) {
    wm_store *store = stream->object.store;
    size_t left = stream->backlog == NULL ? 0 : stream->backlog_size - stream->backlog_offset;
    uint8_t *backlog = component_allocate(store, left + size, NULL);
    if (backlog == NULL) {
        component_fail(store, component_memory_failure());
        return ENOMEM;
    }
    uint8_t *earlier = stream->backlog;
    if (earlier != NULL) {
        memcpy(backlog, earlier + stream->backlog_offset, left);
        component_free(store, earlier);
    }
    memcpy(backlog + left, bytes, size);
    stream->backlog = backlog;
    stream->backlog_size = left + size;
    stream->backlog_offset = 0;
    if (earlier == NULL) {
        object_hold(&stream->object);
        await_readiness(stream, &stream->drain, drain);
    }
    return HOST_SUCCESS;
}

// ---- Writing ------------------------------------------------------------------------------------

HostError stream_write_some(Stream *stream, StreamTransfer *transfer) {
    HOST_TRY(status_of(stream));
    if (transfer->size == 0) {
        return HOST_SUCCESS;
    }
    return note_result(stream, stream->operations->write(stream, transfer));
}

HostError stream_permit(Stream *stream, size_t *size) {
    HostError result = stream_flush(stream);
    size_t room = result == HOST_SUCCESS ? stream->operations->room(stream) : 0;
    *size = MIN(room, WASI_PIECE_SIZE);
    result = result == HOST_SUCCESS && room == 0 ? EAGAIN : result;
    stream->is_full = result == EAGAIN;
    return result;
}

HostError stream_write(Stream *stream, const void *bytes, size_t size, bool may_block) {
    HOST_TRY(status_of(stream));
    if (size == 0) {
        return HOST_SUCCESS;
    }
    size_t offset = 0;
    HostError result =
        stream->backlog != NULL ? EAGAIN : write_all(stream, bytes, size, &offset, may_block);
    if (result != EAGAIN) {
        return result;
    }
    return add_to_backlog(stream, (const uint8_t *)bytes + offset, size - offset);
}

// ---- Beginning and ending -----------------------------------------------------------------------

void stream_end(Stream *stream) {
    stream->is_ending = true;
    object_signal(&stream->object);
    if (stream->backlog == NULL) {
        tell_of_end(stream);
    }
}

static bool is_stream_ready(WasiObject *object, Awaited *awaited) {
    Stream *stream = (Stream *)object;
    if (stream->backlog != NULL) {
        return false;
    }
    stream->is_full = false;
    return status_of(stream) != HOST_SUCCESS || stream->operations->is_ready == NULL ||
           stream->operations->is_ready(stream, awaited);
}

// It has a backlog only when the store's memory is freed. Its parent may then be closed already.
static void close_stream(WasiObject *object) {
    Stream *stream = (Stream *)object;
    if (stream->backlog == NULL) {
        tell_of_end(stream);
    }
    waiter_stop(&stream->drain);
    if (stream->operations->close != NULL) {
        stream->operations->close(stream);
    }
    object_release(stream->parent);
}

void *stream_new(wm_store *store, size_t size, const StreamOperations *operations,
                 StreamDomain domain, WasiObject *parent) {
    static const ObjectOperations as_object = {is_stream_ready, close_stream};
    Stream *stream = object_new(store, size, &as_object);
    if (stream != NULL) {
        stream->operations = operations;
        stream->parent = object_hold(parent);
        stream->error.domain = domain;
    }
    return stream;
}

Stream *stream_new_failed(wm_store *store, StreamDomain domain, HostError code) {
    static const StreamOperations none = {0};
    Stream *stream = stream_new(store, sizeof *stream, &none, domain, NULL);
    if (stream != NULL) {
        stream->error.code = code;
    }
    return stream;
}

static void drop_stream(wm_store *store, void *data) {
    Stream *stream = data;
    stream->is_dropped = true;
    object_destroy(store, stream);
}

const wm_resource_type input_stream_type = {"input-stream", drop_stream};
const wm_resource_type output_stream_type = {"output-stream", drop_stream};
const wm_resource_type stream_error_type = {"error", component_free};
