// Runs of bits in a bit set. A run may be any length, and is handled a word at a time.
#pragma once

#include "wasm/support/bit_set.h"

// Sets the bits from `start` up to `end`, which is greater.
ALWAYS_INLINE void bitmap_fill(uint64_t *bitmap, size_t start, size_t end) {
    size_t word = start / WORD_BITS;
    uint64_t mask = UINT64_MAX << (start % WORD_BITS);
    for (; UNLIKELY(word < (end - 1) / WORD_BITS); word++) {
        bitmap[word] |= mask;
        mask = UINT64_MAX;
    }
    bitmap[word] |= mask & UINT64_MAX >> (-end % WORD_BITS);
}

// The first bit from `start` on that has the value, or `end` if none before it has.
ALWAYS_INLINE size_t bitmap_find(const uint64_t *bitmap, size_t start, size_t end, bool value) {
    for (; start < end; start += WORD_BITS - start % WORD_BITS) {
        uint64_t word = bitmap[start / WORD_BITS];
        uint64_t matches = (value ? word : ~word) >> (start % WORD_BITS);
        if (matches != 0) {
            // This is a branch, so that a walk over adjacent objects need not wait for the bitmap.
            return LIKELY(matches & 1) ? start : MIN(start + __builtin_ctzll(matches), end);
        }
    }
    return end;
}
