// A stable sort in linear time, and a search of sorted rows.
#pragma once

#include "wasm/support/arena.h"

typedef struct SortItem {
    uint32_t key;
    uint32_t index;
} SortItem;

// Lowest key first.
void sort_items(Arena *arena, SortItem *items, uint32_t count);

// How many of the rows start at or before `offset`. Each opens with its start, and they are sorted.
uint32_t count_starts_up_to(const void *rows, uint32_t count, size_t row_size, size_t offset);

// The key that puts numbers, which must not be negative, in falling order. Those within an eighth
// of each other may get the same, since a short key sorts faster.
static inline uint32_t falling_key(float number) {
    enum {
        DROPPED_BITS = 20
    };
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return ~bits >> DROPPED_BITS;
}
