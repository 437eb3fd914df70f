// Moves bytes: reads and writes files, pipes, terminals, sockets and callbacks.
//
// A call blocks unless the file has HOST_NONBLOCKING, whatever the system's flag on a shared one
// says. Counts come out short as on POSIX.
#pragma once

#include "runtime/wasi/host/files.h"

enum {
    HOST_MAX_BUFFERS = 1024 // in one transfer
};

typedef struct HostBuffer {
    void *data;
    size_t size;
} HostBuffer;

enum {
    HOST_PEEK = 1 << 0,
    HOST_WAIT_FOR_ALL = 1 << 1,
};

// One read or write. It may change the buffers' addresses and sizes on its way.
typedef struct HostTransfer {
    const HostClient *client;
    const HostFile *file;
    HostBuffer *buffers;
    int count;
    unsigned receive_flags; // for a socket
    bool appends;           // host_append sets this
    // The results
    size_t moved;
    bool is_truncated; // a datagram did not fit
} HostTransfer;

// For a transfer that is made again after HOST_DEFERRED: passes over what it had `moved`.
void host_skip(HostTransfer *transfer, size_t size);

// Once some bytes have moved, an error is left for the next call to find.
HostError host_read(HostTransfer *transfer);
HostError host_write(HostTransfer *transfer);

// These leave the file's position as it is.
HostError host_read_at(HostTransfer *transfer, uint64_t offset);
HostError host_write_at(HostTransfer *transfer, uint64_t offset);
// Writes at the end, whatever its flags are.
HostError host_append(HostTransfer *transfer);
