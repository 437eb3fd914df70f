#include "wasm/support/sort.h"

enum {
    // Below this many items, clearing the radix sort's counters costs more than it saves.
    RADIX_SORT_THRESHOLD = 24,
    // A digit has about as many values as there are items, up to what the nearest cache holds.
    WIDEST_DIGIT = 10,
    KEY_BITS = 32,
};

static void insertion_sort(SortItem *items, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        SortItem item = items[i];
        uint32_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--) {
            items[place] = items[place - 1];
        }
        items[place] = item;
    }
}

static void sort_by_digit(const SortItem *from, SortItem *to, uint32_t count, unsigned shift,
                          unsigned width) {
    uint32_t next[1 << WIDEST_DIGIT];
    uint32_t mask = (1U << width) - 1;
    memset(next, 0, sizeof *next << width);
    for (uint32_t i = 0; i < count; i++) {
        next[from[i].key >> shift & mask]++;
    }
    uint32_t total = 0;
    for (unsigned digit = 0; digit <= mask; digit++) {
        total += next[digit];
        next[digit] = total - next[digit];
    }
    for (uint32_t i = 0; i < count; i++) {
        to[next[from[i].key >> shift & mask]++] = from[i];
    }
}

static unsigned bit_length(uint32_t number) {
    return KEY_BITS - (unsigned)__builtin_clz(number);
}

void sort_items(Arena *arena, SortItem *items, uint32_t count) {
    if (count < RADIX_SORT_THRESHOLD) {
        insertion_sort(items, count);
        return;
    }
    uint32_t varying_bits = 0;
    for (uint32_t i = 1; i < count; i++) {
        varying_bits |= items[i].key ^ items[0].key;
    }
    if (varying_bits == 0) {
        return;
    }
    unsigned shift = (unsigned)__builtin_ctz(varying_bits);
    unsigned length = bit_length(varying_bits) - shift;
    unsigned widest = MIN(bit_length(count) + 1, WIDEST_DIGIT);
    unsigned digits = (length + widest - 1) / widest;
    unsigned width = (length + digits - 1) / digits;
    SortItem *sorted = items;
    SortItem *spare = ARENA_ARRAY(arena, SortItem, count);
    for (; shift < bit_length(varying_bits); shift += width) {
        sort_by_digit(sorted, spare, count, shift, width);
        SWAP(sorted, spare);
    }
    if (sorted != items) {
        memcpy(items, sorted, count * sizeof *items);
    }
}

uint32_t count_starts_up_to(const void *rows, uint32_t count, size_t row_size, size_t offset) {
    uint32_t low = 0;
    uint32_t high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const uint32_t *start = (const uint32_t *)((const uint8_t *)rows + middle * row_size);
        if (*start <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
