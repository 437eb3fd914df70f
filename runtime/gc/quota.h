// A store's limits, and the bytes that its heap, memories and tables have taken of them.
//
// The stores of a guest's threads count their bytes together, in the quota of their leader.
#pragma once

#include <stdatomic.h>

#include "wasm/support/basics.h"
#include "wasmunch.h"

enum {
    LIMIT_COUNT = WM_LIMIT_HTTP_FIELDS_BYTES + 1
};

typedef struct Quota {
    uint64_t limits[LIMIT_COUNT]; // by wm_limit
    _Atomic(uint64_t) bytes_used;
    _Atomic(uint64_t) heap_bytes; // of those
    struct Quota *leader;         // or null if the bytes are counted here
    bool is_shared;               // so another thread may take bytes at any time
} Quota;

static inline Quota *quota_account(const Quota *quota) {
    return quota->leader != NULL ? quota->leader : (Quota *)quota;
}

static inline uint64_t quota_bytes_used(const Quota *quota) {
    return quota_account(quota)->bytes_used;
}

// How many more bytes WM_LIMIT_TOTAL_BYTES allows.
static inline uint64_t quota_room(const Quota *quota) {
    uint64_t limit = quota->limits[WM_LIMIT_TOTAL_BYTES];
    uint64_t used = quota_bytes_used(quota);
    return limit - MIN(limit, used);
}

static inline void quota_give(Quota *quota, uint64_t bytes) {
    quota_account(quota)->bytes_used -= bytes;
}

// False if there is no room, which another thread may have taken since quota_room.
static inline bool quota_take(Quota *quota, uint64_t bytes) {
    uint64_t used = atomic_fetch_add(&quota_account(quota)->bytes_used, bytes) + bytes;
    bool fits = bytes == 0 || used <= quota->limits[WM_LIMIT_TOTAL_BYTES];
    if (!fits) {
        quota_give(quota, bytes);
    }
    return fits;
}
