// What one guest's WASI calls work on: its strings, its descriptors and its memory.
//
// A guest reaches the host only through its descriptor table, and is reached only through the
// checked accessors here. Guest memory may be shared with other threads, so whatever is checked is
// first copied out of it.
#pragma once

#include <string.h>

#include "runtime/instance/meter.h"
#include "runtime/wasi/preview1/descriptors.h"
#include "wasmunch.h"

// Terminated strings, end to end, as args_get and environ_get lay them out.
typedef struct StringList {
    char *bytes;
    size_t size;
    size_t capacity;
    uint32_t count;
} StringList;

// See aliases.h.
typedef struct Alias {
    struct Alias *next;
    uint32_t folder; // its descriptor's number
    char name[];
} Alias;

typedef struct SavedContext SavedContext;

struct wm_wasi {
    StringList arguments;
    StringList variables;
    DescriptorTable descriptors;
    Alias *aliases;      // in the order of adding
    SavedContext *saved; // at its store's checkpoint; or null
    bool raises_sigpipe;
    bool has_file_size_limit; // of the process
    bool spares_cache;        // its folders are known not to reach the engine's cache
    bool is_shared;           // by threads
    Lock lock;                // of the descriptors, if so

    // Only components use these.
    struct NetworkRules *network_rules; // see runtime/wasi/host/network/rules.h
    char *working_folder;               // or null
    bool lacks_tcp;
    bool lacks_udp;
    bool looks_up_any_name;
};

enum {
    // Half of what a process usually has, so that one guest cannot starve its host.
    DEFAULT_DESCRIPTOR_LIMIT = 512,
    MOST_HELD_FILES = 4, // a folder, and the streams that a path may name
};

// Sets `spares_cache`, or gives the error. A host may set up the store in any order, so this waits
// for a call of the guest.
wm_error *wasi_spare_cache(wm_wasi *wasi, const wm_store *store) SHARED_AS(wasi_spare_cache);

typedef struct WasiCall {
    wm_wasi *wasi;
    uint8_t *memory; // never null
    size_t memory_size;
    bool unstable; // imported from wasi_unstable, whose records differ
    HostClient client;
    Meter meter;
    // A function that gives WASI_DEFERRED is called again with the same arguments, and with what it
    // has left here. At first this is zero.
    uint64_t progress;
    bool has_lock;
    uint8_t held_count;
    HeldFile *held; // room for MOST_HELD_FILES
} WasiCall;

// Threads (sharing.c). A function starts with the lock. These do nothing if there is one thread.

void wasi_lock(WasiCall *call);
// Pointers to descriptors are void from here on.
void wasi_unlock(WasiCall *call);
// Gives a file that lasts until wasi_finish, also without the lock. It passes null on.
const HostFile *wasi_hold(WasiCall *call, const HostFile *file);
// Does both.
const HostFile *wasi_unlock_holding(WasiCall *call, const HostFile *file);
void wasi_finish(WasiCall *call);

// For work that grows with a number of the guest's. If this fails the guest traps, and never sees
// the error. With no bytes it only looks for an interruption.
static inline WasiErrno wasi_count(WasiCall *call, uint64_t bytes) {
    return meter_count(&call->meter, bytes) ? WASI_SUCCESS : WASI_EINTR;
}

// Finds an open descriptor that has all of `rights`. The pointer lasts until the table next grows.
static inline WasiErrno wasi_find(const WasiCall *call, uint32_t number, uint64_t rights,
                                  Descriptor **found) {
    *found = descriptors_get(&call->wasi->descriptors, number);
    return *found == NULL ? WASI_EBADF : descriptor_require(*found, rights);
}

// Guest memory

static inline WasiErrno wasi_check(const WasiCall *call, uint32_t address, uint64_t size) {
    uint64_t end = address + size;
    return end <= call->memory_size && end <= (uint64_t)UINT32_MAX + 1 ? WASI_SUCCESS : WASI_EFAULT;
}

static inline WasiErrno wasi_store(const WasiCall *call, uint32_t address, const void *value,
                                   size_t size) {
    WASI_TRY(wasi_check(call, address, size));
    memcpy(call->memory + address, value, size);
    return WASI_SUCCESS;
}

static inline WasiErrno wasi_store_32(const WasiCall *call, uint32_t address, uint32_t value) {
    return wasi_store(call, address, &value, sizeof value);
}

static inline WasiErrno wasi_store_64(const WasiCall *call, uint32_t address, uint64_t value) {
    return wasi_store(call, address, &value, sizeof value);
}
