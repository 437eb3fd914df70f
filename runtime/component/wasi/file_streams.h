// The Stream of a HostFile: a file at an offset, a pipe, a terminal, a socket or a callback.
//
// Whatever the file's flags are, only a regular file or a block device ever blocks the thread.
#pragma once

#include "runtime/component/wasi/streams.h"
#include "runtime/wasi/host/polling.h"

typedef enum FilePlace {
    FILE_AT_POSITION, // the descriptor's own; a file that cannot seek is always used so
    FILE_AT_OFFSET,
    FILE_AT_END,
} FilePlace;

typedef struct FileStreamSource {
    const HostFile *file; // lies in `parent`, and stays open as long as that or until stream_end
    WasiObject *parent;
    HostDirection direction;
    StreamDomain domain;
    FilePlace place;
    uint64_t offset;
    void (*end)(Stream *stream); // as in StreamOperations, to shut a socket down; or null
} FileStreamSource;

// Null if memory is short.
Stream *file_stream_new(wm_store *store, FileStreamSource source);
// Says that the file may have less room than it had.
void file_stream_forget_room(Stream *stream);
// For one of the streams of wasi_settings.
Stream *standard_stream_new(wm_store *store, wm_stream which);
