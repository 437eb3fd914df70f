// A source or a sink of bytes. Files, sockets and bodies implement it once, for both versions: it
// is an input-stream or an output-stream of WASI 0.2, and pumps.h makes a stream<u8> of it for 0.3.
//
// A guest's write is over only when the sink has all of its bytes. So none is lost, however the
// guest ends. In 0.2 a guest is permitted what the sink has *room* for. What the sink does not take
// at once is the stream's *backlog*: the write waits for that, and the stream holds itself.
#pragma once

#include "runtime/component/wasi/objects.h"

typedef struct Stream Stream;

typedef enum StreamDomain {
    DOMAIN_STANDARD_STREAM,
    DOMAIN_FILESYSTEM,
    DOMAIN_NETWORK,
    DOMAIN_HTTP,
} StreamDomain;

// Why a stream has failed. It is also the data of an `error` resource.
typedef struct StreamError {
    StreamDomain domain;
    HostError code;
    // An implementation may set these three before it gives the code.
    uint32_t kind;
    uint64_t detail;
    const char *text; // a constant, for to-debug-string in place of the code's own text
} StreamError;

enum {
    STREAM_ENDED = -100 // a HostError: the input is at its end, or the output takes no more
};

typedef struct StreamTransfer {
    void *data;
    size_t size;    // never 0
    size_t moved;   // the result
    bool may_block; // the thread has nothing else to do, so it may wait in a system call
} StreamTransfer;

typedef struct StreamOperations {
    // A stream has the one for its direction. It moves at least one byte; or else gives EAGAIN,
    // STREAM_ENDED or an error. After one of the last two it is not called again.
    HostError (*read)(Stream *stream, StreamTransfer *transfer);
    HostError (*write)(Stream *stream, StreamTransfer *transfer);
    // Whether that would give anything but EAGAIN. It is like its namesake of ObjectOperations, and
    // object_signal takes the stream's `object`.
    bool (*is_ready)(Stream *stream, Awaited *awaited);
    // For a sink: how much `write` would take now. It is 0 only while `is_ready` has it wait.
    size_t (*room)(Stream *stream);
    // Both run once, and may be null. `end` comes when no more bytes will move: after a failure,
    // or after stream_end or the last release, once all that was written has been passed on.
    // `close` comes last.
    void (*end)(Stream *stream);
    void (*close)(Stream *stream);
} StreamOperations;

// The first member of an implementation's own record.
struct Stream {
    WasiObject object;
    const StreamOperations *operations;
    WasiObject *parent; // held until after `close`; or null
    StreamError error;  // its code is HOST_SUCCESS while the stream works
    bool is_dropped;    // as a resource; a pollable may still hold it
    bool is_full;       // the last stream_permit gave EAGAIN, and nobody has polled since
    bool was_empty;     // the last read gave EAGAIN
    // The rest is private.
    bool is_ending;
    bool has_ended;
    bool is_failure_told;
    uint8_t *backlog;
    size_t backlog_size;
    size_t backlog_offset;
    Waiter drain;
};

// As object_new. It holds the parent, which may be null.
void *stream_new(wm_store *store, size_t size, const StreamOperations *operations,
                 StreamDomain domain, WasiObject *parent);
// One that has failed already, or with STREAM_ENDED is just closed. Null if memory is short.
Stream *stream_new_failed(wm_store *store, StreamDomain domain, HostError code);
// The guest finds it closed from now on. A backlog is still passed on.
void stream_end(Stream *stream);

// The data of the first two is a Stream, and one holder of it; that of the last is a StreamError.
extern const wm_resource_type input_stream_type;
extern const wm_resource_type output_stream_type;
extern const wm_resource_type stream_error_type;

// ---- Using one ----------------------------------------------------------------------------------

// These are as the operations, but keep the stream's state. After an error they give it again.
HostError stream_read(Stream *stream, StreamTransfer *transfer);
HostError stream_write_some(Stream *stream, StreamTransfer *transfer); // it must have no backlog
// How much may be written without a backlog. Gives EAGAIN in place of 0.
HostError stream_permit(Stream *stream, size_t *size);
// Takes all of the bytes, or fails. The caller must then wait until no backlog is left.
HostError stream_write(Stream *stream, const void *bytes, size_t size, bool may_block);
// Passes on what it can. Gives EAGAIN while a backlog is left, and the stream signals its end. That
// frees a stream that has no other holder.
HostError stream_flush(Stream *stream);
// Calls back when a read, a permit or a flush that gave EAGAIN is worth another try.
void stream_await(Stream *stream, Waiter *waiter, void (*callback)(Waiter *waiter));
