// Numbers the positions in one open folder, for fd_readdir.
//
// The system's positions are 64-bit hashes, and telldir gives a guest only 32 bits. So each
// position gets the next number when it is first seen, and keeps it however the folder changes. In
// a folder that does not change, a cookie therefore counts entries. Cookie 0 is the start.
#pragma once

#include "runtime/wasi/preview1/abi.h"
#include "wasm/support/hash_table.h"

// All zeros is empty.
typedef struct Cookies {
    HashTable by_position;
    int64_t *positions; // of cookie 1, 2 and so on
    size_t capacity;
    size_t pass_length; // the entries since the guest was last at the start
    size_t longest_pass;
} Cookies;

// The highest cookie that has been given out.
static inline uint64_t cookies_last(const Cookies *cookies) {
    return cookies->by_position.count;
}

static inline int64_t cookies_position(const Cookies *cookies, uint64_t cookie) {
    return cookie == 0 ? 0 : cookies->positions[cookie - 1];
}

WasiErrno cookies_find_or_add(Cookies *cookies, int64_t position, uint64_t *cookie);
// The guest reads from the start again. This may forget the cookies, as rewinddir may.
void cookies_rewind(Cookies *cookies);
void cookies_free(Cookies *cookies);
