// A store's limits, and the bytes that its heap, memories and tables have taken of them.
#pragma once

#include "wasm/support/basics.h"
#include "wasmunch.h"

enum {
    LIMIT_COUNT = WM_LIMIT_STACK_BYTES + 1
};

typedef struct Quota {
    uint64_t limits[LIMIT_COUNT]; // by wm_limit
    uint64_t bytes_used;
} Quota;

// How many more bytes WM_LIMIT_TOTAL_BYTES allows.
static inline uint64_t quota_room(const Quota *quota) {
    uint64_t limit = quota->limits[WM_LIMIT_TOTAL_BYTES];
    return limit - MIN(limit, quota->bytes_used);
}
