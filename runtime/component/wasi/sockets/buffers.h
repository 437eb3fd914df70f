// Counts the system's buffers of a guest's socket against the store's memory limit.
//
// A socket is charged for the most that its buffers can hold, until it is closed. The first few
// keep the system's own sizes, which grow with the traffic. Later ones get smaller, fixed ones, so
// that most of the limit is left to the guest. Without a limit, nothing is charged or changed.
#pragma once

#include "runtime/component/wasi/context.h"
#include "runtime/wasi/host/polling.h"

// All zeros is one that is charged nothing. The arrays are by HostDirection.
typedef struct SocketBuffers {
    uint64_t charges[2];
    uint64_t chosen[2]; // by the guest; or 0
    uint64_t backlog_charge;
} SocketBuffers;

// Charges the least, before there is a descriptor. It gives ENOMEM.
HostError buffers_reserve(wm_store *store, SocketBuffers *buffers);
// Sizes those of the new descriptor. `listener` is null unless the socket was accepted.
void buffers_fit(wm_store *store, SocketBuffers *buffers, const HostFile *socket,
                 const SocketBuffers *listener);
// For a size that the guest asks for. If the limit has no room for that, it gets less.
HostError buffers_choose(wm_store *store, SocketBuffers *buffers, const HostFile *socket,
                         HostDirection direction, uint64_t size);
// As host_listen. A connection that waits has a buffer too, so the backlog may be cut.
HostError buffers_listen(wm_store *store, SocketBuffers *buffers, const HostFile *socket,
                         uint64_t backlog);
void buffers_release(wm_store *store, SocketBuffers *buffers);
