// The system reads and writes the guest's own buffer, so a guest's write is over only when the sink
// has its bytes. A pump needs a buffer only if the host is at the other end too.
#include "runtime/component/wasi/pumps.h"

typedef struct Pump {
    Stream *stream;
    ErrorCodeMaker make_code;
    wm_writer *outcome;
    wm_writer *writer; // it has one of these two
    wm_reader *reader;
    uint8_t *buffer;
    Waiter waiter;
} Pump;

static void finish(Pump *pump) {
    Stream *stream = pump->stream;
    wm_store *store = stream->object.store;
    waiter_stop(&pump->waiter);
    stream_end(stream);
    wm_writer_drop(pump->writer);
    wm_reader_drop(pump->reader);
    HostError code = stream->error.code;
    // If this fails, so has the store.
    if (code == HOST_SUCCESS || code == STREAM_ENDED) {
        wm_error_free(wm_future_set(pump->outcome, wm_val_case(WM_CASE_OK, NULL)));
    } else {
        wm_error_free(wm_future_set(pump->outcome, WM_ERR(pump->make_code(&stream->error))));
    }
    component_free(store, pump->buffer);
    component_free(store, pump);
    object_release(&stream->object);
}

static void pay(const Pump *pump, size_t size) {
    wm_error *error = wasi_pay(pump->stream->object.store, size);
    if (error != NULL) {
        component_fail(pump->stream->object.store, error);
    }
}

static bool is_stream_over(const Stream *stream) {
    return stream->error.code != HOST_SUCCESS || stream->is_ending;
}

// Takes over the stream, also if it gives an error.
static wm_error *pump_new(Stream *stream, ErrorCodeMaker make_code, Pump **pump,
                          wm_reader **outcome) {
    if (stream == NULL) {
        return component_memory_failure();
    }
    wm_store *store = stream->object.store;
    *pump = component_allocate(store, sizeof **pump, NULL);
    wm_error *error = *pump == NULL ? component_memory_failure()
                                    : wm_future_new(store, outcome, &(*pump)->outcome);
    if (*pump == NULL || error != NULL) {
        object_release(&stream->object);
        component_free(store, *pump);
        *pump = NULL;
        return error;
    }
    (*pump)->stream = stream;
    (*pump)->make_code = make_code;
    return NULL;
}

// ---- Input --------------------------------------------------------------------------------------

static void await_reader(Pump *pump) {
    wm_writer_write(pump->writer, wm_val_bytes(NULL, 0));
}

static void source_may_be_ready(Waiter *waiter);

// A read of no bytes asks to be told when there are some.
static void answer_empty_read(Pump *pump, bool is_known_ready) {
    WasiObject *source = &pump->stream->object;
    Awaited awaited = AWAIT_NOTHING;
    if (is_known_ready || source->operations->is_ready(source, &awaited)) {
        writer_commit(pump->writer, 0);
        await_reader(pump);
    } else {
        waiter_start(&pump->waiter, source, awaited, source_may_be_ready);
    }
}

static void fill(Pump *pump, bool is_known_ready) {
    Demand demand = writer_demand(pump->writer);
    if (!demand.is_waiting) {
        await_reader(pump);
        return;
    }
    if (demand.size == 0) {
        answer_empty_read(pump, is_known_ready);
        return;
    }
    wm_store *store = pump->stream->object.store;
    if (demand.buffer == NULL && pump->buffer == NULL) {
        pump->buffer = component_allocate(store, WASI_PIECE_SIZE, NULL);
        if (pump->buffer == NULL) {
            component_fail(store, component_memory_failure());
            return;
        }
    }
    StreamTransfer transfer = {.data = demand.buffer != NULL ? demand.buffer : pump->buffer,
                               .size = MIN(demand.size, WASI_PIECE_SIZE)};
    HostError code = stream_read(pump->stream, &transfer);
    pay(pump, transfer.moved);
    if (code == EAGAIN) {
        stream_await(pump->stream, &pump->waiter, source_may_be_ready);
    } else if (code != HOST_SUCCESS) {
        finish(pump);
    } else if (demand.buffer == NULL) {
        wm_writer_write(pump->writer, wm_val_bytes(pump->buffer, transfer.moved));
    } else {
        writer_commit(pump->writer, transfer.moved);
        await_reader(pump);
    }
}

static void source_may_be_ready(Waiter *waiter) {
    fill(CONTAINER_OF(waiter, Pump, waiter), waiter->has_descriptor_fired);
}

static void hear_of_reader(void *pump, bool is_open) {
    if (is_open) {
        fill(pump, false);
    } else {
        finish(pump);
    }
}

wm_error *pump_return_input(wm_call *call, Stream *source, ErrorCodeMaker make_code) {
    Pump *pump = NULL;
    wm_reader *outcome = NULL;
    wm_reader *bytes = NULL;
    wm_error *error = pump_new(source, make_code, &pump, &outcome);
    if (pump == NULL) {
        return error;
    }
    error = wm_stream_new(wm_call_store(call), &bytes, &pump->writer);
    if (error != NULL || is_stream_over(source)) {
        finish(pump);
    } else {
        wm_writer_listen(pump->writer, hear_of_reader, pump);
        await_reader(pump);
    }
    if (error != NULL) {
        wm_reader_drop(outcome);
        return error;
    }
    return wm_call_return(call, WM_RECORD(wm_val_reader(bytes), wm_val_reader(outcome)));
}

// ---- Output -------------------------------------------------------------------------------------

static size_t take_bytes(void *data, const uint8_t *bytes, size_t size);

static void sink_may_be_ready(Waiter *waiter) {
    reader_take(CONTAINER_OF(waiter, Pump, waiter)->reader, take_bytes);
}

static size_t take_bytes(void *data, const uint8_t *bytes, size_t size) {
    Pump *pump = data;
    StreamTransfer transfer = {.data = (void *)bytes, .size = MIN(size, WASI_PIECE_SIZE)};
    HostError code = stream_write_some(pump->stream, &transfer);
    pay(pump, transfer.moved);
    if (code == HOST_SUCCESS) {
        reader_take(pump->reader, take_bytes);
    } else if (code == EAGAIN) {
        stream_await(pump->stream, &pump->waiter, sink_may_be_ready);
    } else {
        finish(pump);
    }
    return transfer.moved;
}

static void hear_of_end(void *pump, const wm_val *nothing) {
    (void)nothing;
    finish(pump);
}

wm_error *pump_return_output(wm_call *call, Stream *sink, wm_reader *bytes,
                             ErrorCodeMaker make_code) {
    Pump *pump = NULL;
    wm_reader *outcome = NULL;
    wm_error *error = pump_new(sink, make_code, &pump, &outcome);
    if (pump == NULL) {
        wm_reader_drop(bytes);
        return error;
    }
    pump->reader = bytes;
    if (is_stream_over(sink)) {
        finish(pump);
    } else {
        wm_reader_listen(bytes, hear_of_end, pump);
        reader_take(bytes, take_bytes);
    }
    return wm_call_return(call, wm_val_reader(outcome));
}
