// wasi:io/streams and wasi:io/error of WASI 0.2, for any Stream.
//
// A method makes an attempt at once. Only if that must wait does it allocate anything, and it then
// makes the same attempt again whenever the stream may be ready.
#include "runtime/component/wasi/interfaces.h"
#include "runtime/component/wasi/streams.h"

enum {
    LAST_OPERATION_FAILED,
    CLOSED,
};

typedef enum Patience {
    PATIENCE_NONE,
    // It lets the store's watches run once, so that a guest which only spins still gets on.
    PATIENCE_ONE_TURN,
    PATIENCE_UNTIL_READY,
} Patience;

// The guest has lent the streams for the call.
typedef struct Request {
    wm_call *call;
    // Ends the call, or else sets `awaited`.
    wm_error *(*attempt)(struct Request *request);
    Patience patience;
    Stream *stream;
    Stream *source; // of a splice
    uint64_t size;
    bool may_block;
    bool spins; // it reads again what had nothing the last time
    Stream *awaited;
} Request;

typedef struct WaitingRequest {
    Request request;
    Waiter waiter;
} WaitingRequest;

// ---- Answers ------------------------------------------------------------------------------------

// Only the first call after a failure tells of it.
static wm_error *return_failure(wm_call *call, Stream *stream, HostError code) {
    if (code == STREAM_ENDED || code == EPIPE || stream->is_failure_told) {
        return wm_call_return(call, WM_ERR(wm_val_case(CLOSED, NULL)));
    }
    StreamError *error = component_allocate(stream->object.store, sizeof *error, NULL);
    if (error == NULL) {
        return component_memory_failure();
    }
    *error = stream->error;
    stream->is_failure_told = true;
    wm_val resource = wm_val_resource(&stream_error_type, error);
    return wm_call_return(call, WM_ERR(WM_CASE(LAST_OPERATION_FAILED, resource)));
}

static wm_error *return_outcome(wm_call *call, Stream *stream, HostError code) {
    return code == HOST_SUCCESS ? wm_call_return(call, wm_val_case(WM_CASE_OK, NULL))
                                : return_failure(call, stream, code);
}

// Whether the stream gets on by itself, and not only through the store's watches.
static bool has_descriptor(Stream *stream) {
    Awaited awaited = AWAIT_NOTHING;
    return stream->operations->is_ready == NULL || stream->operations->is_ready(stream, &awaited) ||
           awaited.wait.events != 0;
}

// What a guest spins for may be the answer to a request of HTTP, which only a watch passes on.
static bool needs_turn(const Request *request, Stream *stream) {
    return !has_descriptor(stream) ||
           (request->spins && !component_may_block(stream->object.store));
}

// For the result of a read or a flush. `value` is the answer if that is good, or not ready.
static wm_error *conclude(Request *request, Stream *stream, HostError code, wm_val value) {
    if (code == EAGAIN &&
        (request->patience == PATIENCE_UNTIL_READY ||
         (request->patience == PATIENCE_ONE_TURN && needs_turn(request, stream)))) {
        request->awaited = stream;
        return NULL;
    }
    if (code != HOST_SUCCESS && code != EAGAIN) {
        return return_failure(request->call, stream, code);
    }
    return wm_call_return(request->call,
                          wm_val_case(WM_CASE_OK, value.kind == WM_VAL_NONE ? NULL : &value));
}

// ---- Waiting ------------------------------------------------------------------------------------

static void free_request(void *data) {
    WaitingRequest *waiting = data;
    waiter_stop(&waiting->waiter);
    component_free(waiting->request.stream->object.store, waiting);
}

static void attempt_again(Waiter *waiter);

static void await_stream(WaitingRequest *waiting) {
    Request *request = &waiting->request;
    if (request->patience == PATIENCE_UNTIL_READY) {
        stream_await(request->awaited, &waiting->waiter, attempt_again);
    } else {
        request->patience = PATIENCE_NONE;
        waiter_start(&waiting->waiter, &request->awaited->object, (Awaited){.deadline = 0},
                     attempt_again);
    }
    request->awaited = NULL;
    request->may_block = false;
}

static void attempt_again(Waiter *waiter) {
    WaitingRequest *waiting = CONTAINER_OF(waiter, WaitingRequest, waiter);
    Request *request = &waiting->request;
    wm_store *store = request->stream->object.store;
    wm_error *error = request->attempt(request);
    if (request->awaited != NULL) {
        await_stream(waiting);
    } else if (error != NULL) {
        // If the call is not over, its cancellation frees the request.
        component_fail(store, error);
    } else {
        component_free(store, waiting);
    }
}

static wm_error *run_request(Request *request) {
    wm_store *store = request->stream->object.store;
    request->may_block = request->patience == PATIENCE_UNTIL_READY && component_may_block(store);
    wm_error *error = request->attempt(request);
    if (request->awaited == NULL) {
        return error;
    }
    WaitingRequest *waiting = component_allocate(store, sizeof *waiting, NULL);
    if (waiting == NULL) {
        return component_memory_failure();
    }
    waiting->request = *request;
    wm_call_defer(request->call, free_request, waiting);
    await_stream(waiting);
    return NULL;
}

// ---- Attempts -----------------------------------------------------------------------------------

// Reads into the store's scratch memory. The error is a trap.
static wm_error *read_piece(Request *request, Stream *stream, StreamTransfer *piece,
                            HostError *code) {
    wm_store *store = stream->object.store;
    size_t size = MIN(request->size, WASI_PIECE_SIZE);
    *piece = (StreamTransfer){wasi_scratch(store, size), size, 0, request->may_block};
    if (piece->data == NULL) {
        return component_memory_failure();
    }
    request->spins = stream->was_empty;
    *code = stream_read(stream, piece);
    return wasi_pay(store, piece->moved);
}

static wm_error *attempt_read(Request *request) {
    StreamTransfer piece;
    HostError code = HOST_SUCCESS;
    wm_error *error = read_piece(request, request->stream, &piece, &code);
    return error != NULL
               ? error
               : conclude(request, request->stream, code, wm_val_bytes(piece.data, piece.moved));
}

static wm_error *attempt_skip(Request *request) {
    StreamTransfer piece;
    HostError code = HOST_SUCCESS;
    wm_error *error = read_piece(request, request->stream, &piece, &code);
    return error != NULL ? error
                         : conclude(request, request->stream, code, wm_val_u64(piece.moved));
}

static wm_error *attempt_check(Request *request) {
    size_t permit = 0;
    HostError code = stream_permit(request->stream, &permit);
    return conclude(request, request->stream, code, wm_val_u64(permit));
}

static wm_error *attempt_flush(Request *request) {
    return conclude(request, request->stream, stream_flush(request->stream),
                    (wm_val){.kind = WM_VAL_NONE});
}

// Answers with the size of a splice once that has been passed on.
static wm_error *attempt_end_of_splice(Request *request) {
    return conclude(request, request->stream, stream_flush(request->stream),
                    wm_val_u64(request->size));
}

static wm_error *attempt_splice(Request *request) {
    size_t permit = WASI_PIECE_SIZE;
    HostError code = request->patience == PATIENCE_UNTIL_READY
                         ? stream_flush(request->stream)
                         : stream_permit(request->stream, &permit);
    if (code != HOST_SUCCESS) {
        return conclude(request, request->stream, code, wm_val_u64(0));
    }
    request->size = MIN(request->size, permit);
    StreamTransfer piece;
    wm_error *error = read_piece(request, request->source, &piece, &code);
    if (error != NULL || code != HOST_SUCCESS) {
        return error != NULL ? error : conclude(request, request->source, code, wm_val_u64(0));
    }
    code = stream_write(request->stream, piece.data, piece.moved, request->may_block);
    if (code != HOST_SUCCESS) {
        return conclude(request, request->stream, code, wm_val_u64(piece.moved));
    }
    request->size = piece.moved;
    request->patience = PATIENCE_UNTIL_READY;
    request->attempt = attempt_end_of_splice;
    return request->attempt(request);
}

static wm_error *attempt_zeroes(Request *request) {
    Stream *stream = request->stream;
    wm_store *store = stream->object.store;
    HostError code = stream_flush(stream);
    if (code == HOST_SUCCESS && request->size > 0) {
        size_t size = MIN(request->size, WASI_PIECE_SIZE);
        void *zeroes = wasi_scratch(store, size);
        wm_error *error = zeroes == NULL ? component_memory_failure() : wasi_pay(store, size);
        if (error != NULL) {
            return error;
        }
        request->size -= size;
        code = stream_write(stream, memset(zeroes, 0, size), size, request->may_block);
        // Each further piece takes a turn of its own, so no size holds the thread.
        if (code == HOST_SUCCESS) {
            code = request->size > 0 ? EAGAIN : stream_flush(stream);
        }
    }
    return conclude(request, stream, code, (wm_val){.kind = WM_VAL_NONE});
}

// ---- Methods ------------------------------------------------------------------------------------

// `source` and `size` are expressions that may use the arguments.
#define METHOD(name, attempt_, patience_, source_, size_)                   \
    WASI_FUNCTION(name) {                                                   \
        return run_request(&(Request){.call = call,                         \
                                      .attempt = (attempt_),                \
                                      .patience = (patience_),              \
                                      .stream = arguments[0].resource.data, \
                                      .source = (source_),                  \
                                      .size = (size_)});                    \
    }

METHOD(read_now, attempt_read, PATIENCE_ONE_TURN, NULL, arguments[1].u64)
METHOD(read_blocking, attempt_read, PATIENCE_UNTIL_READY, NULL, arguments[1].u64)
METHOD(skip_now, attempt_skip, PATIENCE_ONE_TURN, NULL, arguments[1].u64)
METHOD(skip_blocking, attempt_skip, PATIENCE_UNTIL_READY, NULL, arguments[1].u64)
METHOD(check_write, attempt_check, PATIENCE_ONE_TURN, NULL, 0)
METHOD(flush_now, attempt_flush, PATIENCE_NONE, NULL, 0)
METHOD(flush_blocking, attempt_flush, PATIENCE_UNTIL_READY, NULL, 0)
METHOD(write_zeroes_blocking, attempt_zeroes, PATIENCE_UNTIL_READY, NULL, arguments[1].u64)
METHOD(splice_now, attempt_splice, PATIENCE_ONE_TURN, arguments[1].resource.data, arguments[2].u64)
METHOD(splice_blocking, attempt_splice, PATIENCE_UNTIL_READY, arguments[1].resource.data,
       arguments[2].u64)

WASI_FUNCTION(write_blocking) {
    Stream *stream = arguments[0].resource.data;
    HostError code = stream_write(stream, arguments[1].numbers.data, arguments[1].numbers.count,
                                  component_may_block(stream->object.store));
    return code == HOST_SUCCESS && stream->backlog != NULL ? flush_blocking(call, data, arguments)
                                                           : return_outcome(call, stream, code);
}

// A guest that takes any permit for a whole piece works in other engines, and here it may wait.
static wm_error *check_permit(const Stream *stream, uint64_t size) {
    size_t permit = stream->is_full ? 0 : WASI_PIECE_SIZE;
    return size <= permit ? NULL
                          : wm_trap_new("a write of %llu bytes, where check-write permits %zu",
                                        (unsigned long long)size, permit);
}

// These two wait only if the sink has less room than it was known to have.
WASI_FUNCTION(write_now) {
    wm_error *error = check_permit(arguments[0].resource.data, arguments[1].numbers.count);
    return error != NULL ? error : write_blocking(call, data, arguments);
}

WASI_FUNCTION(write_zeroes) {
    wm_error *error = check_permit(arguments[0].resource.data, arguments[1].u64);
    return error != NULL ? error : write_zeroes_blocking(call, data, arguments);
}

WASI_FUNCTION(describe_error) {
    const StreamError *error = arguments[0].resource.data;
    const char *text = error->text != NULL ? error->text
                       : error->code > 0   ? strerror(error->code)
                                           : "not permitted";
    return wm_call_return(call, wm_val_string(text));
}

#define INPUT(name, parameters, result, callback)                                               \
    {"[method]input-stream." name, "func(self: borrow<input-stream>" parameters ") -> " result, \
     callback}
#define OUTPUT(name, parameters, result, callback)                                                \
    {"[method]output-stream." name, "func(self: borrow<output-stream>" parameters ") -> " result, \
     callback}
#define BYTES "result<list<u8>, stream-error>"
#define SIZE "result<u64, stream-error>"
#define DONE "result<_, stream-error>"

// clang-format off
const WasiInterface wasi_stream_interfaces[] = {
    INTERFACE("wasi:io/error" WASI_02,
        RESOURCE("error", stream_error_type),
        {"[method]error.to-debug-string", "func(self: borrow<error>) -> string", describe_error}),
    INTERFACE("wasi:io/streams" WASI_02,
        USE("error", "wasi:io/error" WASI_02),
        USE("pollable", "wasi:io/poll" WASI_02),
        {"stream-error", "variant { last-operation-failed(error), closed }"},
        RESOURCE("input-stream", input_stream_type),
        INPUT("read", ", len: u64", BYTES, read_now),
        INPUT("blocking-read", ", len: u64", BYTES, read_blocking),
        INPUT("skip", ", len: u64", SIZE, skip_now),
        INPUT("blocking-skip", ", len: u64", SIZE, skip_blocking),
        INPUT("subscribe", "", "pollable", object_subscribe),
        RESOURCE("output-stream", output_stream_type),
        OUTPUT("check-write", "", SIZE, check_write),
        OUTPUT("write", ", contents: list<u8>", DONE, write_now),
        OUTPUT("blocking-write-and-flush", ", contents: list<u8>", DONE, write_blocking),
        OUTPUT("flush", "", DONE, flush_now),
        OUTPUT("blocking-flush", "", DONE, flush_blocking),
        OUTPUT("subscribe", "", "pollable", object_subscribe),
        OUTPUT("write-zeroes", ", len: u64", DONE, write_zeroes),
        OUTPUT("blocking-write-zeroes-and-flush", ", len: u64", DONE, write_zeroes_blocking),
        OUTPUT("splice", ", src: borrow<input-stream>, len: u64", SIZE, splice_now),
        OUTPUT("blocking-splice", ", src: borrow<input-stream>, len: u64", SIZE, splice_blocking)),
    {0},
};
// clang-format on
