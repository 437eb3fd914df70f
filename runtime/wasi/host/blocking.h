// Acts out HOST_NONBLOCKING on a shared file. Only the host itself includes this.
//
// The system's own flag belongs to everyone who has the stream, and would outlast the client in a
// terminal or a pipe. So it is left as it is, set or clear, and others may change it at any time.
#pragma once

#include "runtime/wasi/host/polling.h"
#include "runtime/wasi/host/streams.h"

// Whether the client must not wait, although a plain system call might.
bool host_must_avoid_waiting(const HostFile *file);
// Whether the client expects to wait, although a plain system call does not.
bool host_must_add_waiting(const HostFile *file);

bool host_is_ready(const HostFile *file, HostDirection direction);
HostError host_wait_until_ready(const HostClient *client, const HostFile *file,
                                HostDirection direction);

// Whether the client would wait in a plain system call, and must not.
bool host_must_poll(const HostClient *client, const HostFile *file, HostDirection direction);
// As openat, for such a client. That waits for the other end of a named pipe, or for a lease.
int host_open_by_polling(const HostClient *client, int folder, const char *name, int flags,
                         int mode);

// Writes as much as there is room for now. Gives the count, or -1 and errno. The buffers stay.
ptrdiff_t host_write_what_fits(const HostFile *file, HostBuffer *buffers, int count);

// Moves past bytes that have been read or written. Empty buffers at the start are dropped.
static inline void host_skip_bytes(HostBuffer **buffers, int *count, size_t size) {
    for (; *count > 0 && (*buffers)->size <= size; ++*buffers, --*count) {
        size -= (*buffers)->size;
    }
    if (*count > 0) {
        **buffers = (HostBuffer){(char *)(*buffers)->data + size, (*buffers)->size - size};
    }
}
