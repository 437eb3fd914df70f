// What the WASI functions of one store share: what the host has given, and what the guest has used.
#pragma once

#include "runtime/component/execute/services.h"
#include "runtime/wasi/preview1/context.h"

// What wm_store_set_wasi has given, or one that is empty. The host may replace it between calls, so
// nothing keeps a pointer into it, nor a descriptor that it has not duplicated.
const wm_wasi *wasi_settings(const wm_store *store);
// An error if the guest could write the engine's cache. Call it before handing out a folder.
wm_error *wasi_check_cache(wm_store *store);

// component_client, with the store's settings for signals. It blocks, so it is for regular files,
// folders, and descriptors that have HOST_NONBLOCKING.
HostClient wasi_client(wm_store *store);

// Counts a descriptor of the system against the guest's limit, before it is opened. It gives EMFILE
// or ENOMEM. The standard streams and the folders of the wm_wasi are counted already.
HostError wasi_take_descriptor(wm_store *store);
void wasi_give_descriptor(wm_store *store);
// What the buffers of all its sockets are charged. Only for a store that has taken a descriptor.
uint64_t *wasi_socket_bytes(wm_store *store);

// Tells the store from the others of the process, also from one that had its address.
uint64_t wasi_identity(const wm_store *store);

// Pays fuel for work on so many bytes, and looks for an interruption. The error is the trap.
wm_error *wasi_pay(wm_store *store, uint64_t bytes);

enum {
    // The most that one read or write of a stream moves. More would save few system calls, and
    // would not stay in the processor's cache for the copy.
    WASI_PIECE_SIZE = 64 << 10
};

// Room for up to WASI_PIECE_SIZE bytes on their way to a guest, or null. It lasts until the next
// WASI function or callback of the store.
void *wasi_scratch(wm_store *store, size_t size);

// Counts a wait for a time that has come, and gives the count; or 0 if memory is short.
uint32_t wasi_count_empty_wait(wm_store *store);

// Two words for the guest's insecure seed, which are 0 at first and after a checkpoint; or null.
uint64_t *wasi_seed(wm_store *store);
