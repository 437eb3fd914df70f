// Arrays from malloc whose growth may fail.
#pragma once

#include <stdint.h>
#include <stdlib.h>

// Makes room for `needed` items. Gives null, and keeps the array, if it cannot.
static inline void *wasi_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) {
        return items;
    }
    void *grown = needed > SIZE_MAX / 2 / item_size ? NULL : realloc(items, 2 * needed * item_size);
    if (grown != NULL) {
        *capacity = 2 * needed;
    }
    return grown;
}
