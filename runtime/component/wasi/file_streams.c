#include "runtime/component/wasi/file_streams.h"

#include "runtime/wasi/host/network/room.h"
#include "runtime/wasi/host/streams.h"

enum {
    // With less room known, the system is asked again. A pipe keeps a write of this size whole.
    LEAST_KNOWN_ROOM = 4096
};

typedef struct FileStream {
    Stream stream;
    FileStreamSource source; // has no file if it is a standard stream
    wm_stream standard;
    uint64_t retry_time; // for a callback that was not ready, which cannot say when it is
    size_t known_room;
} FileStream;

static const HostFile *file_of(const FileStream *stream) {
    static const HostFile absent = {.origin = HOST_CALLBACK, .descriptor = -1};
    if (stream->source.file != NULL) {
        return stream->source.file;
    }
    const wm_wasi *wasi = wasi_settings(stream->stream.object.store);
    const Descriptor *descriptor = descriptors_get(&wasi->descriptors, stream->standard);
    return descriptor != NULL ? &descriptor->file : &absent;
}

static bool is_storage(const HostFile *file) {
    return file->type == HOST_FILE_REGULAR || file->type == HOST_FILE_BLOCK_DEVICE;
}

static HostError move_at_place(FileStreamSource *source, HostTransfer *transfer) {
    bool reads = source->direction == HOST_INPUT;
    if (source->place == FILE_AT_POSITION || !is_storage(transfer->file)) {
        return reads ? host_read(transfer) : host_write(transfer);
    }
    if (source->place == FILE_AT_END) {
        return host_append(transfer);
    }
    HostError error =
        reads ? host_read_at(transfer, source->offset) : host_write_at(transfer, source->offset);
    source->offset += transfer->moved;
    return error;
}

// An interruption looks like a file that is not ready, and the trap follows by itself.
static HostError move_bytes(Stream *base, StreamTransfer *request) {
    FileStream *stream = (FileStream *)base;
    HostFile file = *file_of(stream);
    bool is_callback = file.origin == HOST_CALLBACK;
    // A named pipe is opened without waiting for a writer, and until then only a poll would wait.
    bool may_block = request->may_block && file.origin != HOST_OPENED;
    if (!may_block && !is_callback && !is_storage(&file) && !(file.flags & HOST_NONBLOCKING)) {
        // For a shared file the host acts the flag out.
        file.origin = HOST_BORROWED;
        file.flags |= HOST_NONBLOCKING;
    }
    HostClient client = wasi_client(base->object.store);
    // A guest cannot ignore the signal, as a native server would.
    client.raises_sigpipe &= stream->source.file == NULL;
    HostBuffer buffer = {request->data, request->size};
    HostTransfer transfer = {.client = &client, .file = &file, .buffers = &buffer, .count = 1};
    HostError error = move_at_place(&stream->source, &transfer);
    request->moved = transfer.moved;
    stream->known_room =
        transfer.moved == request->size ? host_room_after(stream->known_room, transfer.moved) : 0;
    if (error == HOST_SUCCESS && transfer.moved == 0) {
        error = stream->source.direction == HOST_INPUT ? STREAM_ENDED : is_callback ? EAGAIN : EIO;
    }
    if (error != EAGAIN && error != EINTR) {
        return error;
    }
    if (is_callback) {
        stream->retry_time = monotonic_time() + POLLING_NANOSECONDS;
    }
    return EAGAIN;
}

static bool is_file_ready(Stream *base, Awaited *awaited) {
    const FileStream *stream = (FileStream *)base;
    const HostFile *file = file_of(stream);
    if (file->origin == HOST_CALLBACK) {
        awaited->deadline = stream->retry_time;
        return stream->retry_time <= monotonic_time();
    }
    awaited->wait.descriptor = file->descriptor;
    awaited->wait.events = stream->source.direction == HOST_INPUT ? WM_READABLE : WM_WRITABLE;
    return is_storage(file) ||
           (stream->source.direction == HOST_OUTPUT && stream->known_room >= LEAST_KNOWN_ROOM);
}

// A callback cannot say what it will take. Only a guest's own socket is told its true room:
// wasi-libc cuts each write to the permit, and elsewhere programs seldom look at the count.
static size_t file_room(Stream *base) {
    FileStream *stream = (FileStream *)base;
    const HostFile *file = file_of(stream);
    if (file->origin == HOST_CALLBACK || is_storage(file)) {
        return SIZE_MAX;
    }
    if (stream->known_room < LEAST_KNOWN_ROOM) {
        stream->known_room = host_room(file);
    }
    bool is_own_socket = stream->source.file != NULL && host_is_socket(file);
    return is_own_socket || stream->known_room == 0 ? stream->known_room : SIZE_MAX;
}

void file_stream_forget_room(Stream *stream) {
    ((FileStream *)stream)->known_room = 0;
}

static void end_file_stream(Stream *base) {
    const FileStream *stream = (FileStream *)base;
    if (stream->source.end != NULL) {
        stream->source.end(base);
    }
}

Stream *file_stream_new(wm_store *store, FileStreamSource source) {
    static const StreamOperations operations[] = {
        [HOST_INPUT] = {.read = move_bytes, .is_ready = is_file_ready, .end = end_file_stream},
        [HOST_OUTPUT] = {.write = move_bytes,
                         .is_ready = is_file_ready,
                         .room = file_room,
                         .end = end_file_stream},
    };
    FileStream *stream = stream_new(store, sizeof *stream, &operations[source.direction],
                                    source.domain, source.parent);
    if (stream != NULL) {
        stream->source = source;
    }
    return (Stream *)stream;
}

Stream *standard_stream_new(wm_store *store, wm_stream which) {
    FileStreamSource source = {
        .direction = which == WM_STDIN ? HOST_INPUT : HOST_OUTPUT,
        .domain = DOMAIN_STANDARD_STREAM,
    };
    FileStream *stream = (FileStream *)file_stream_new(store, source);
    if (stream != NULL) {
        stream->standard = which;
    }
    return (Stream *)stream;
}
