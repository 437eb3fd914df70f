// Bytes that are added at one end and taken from the other.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "runtime/cli/cli.h"

typedef struct Buffer {
    uint8_t *data;
    size_t start;
    size_t end;
    size_t capacity;
} Buffer;

enum {
    // Holds a usual head or a short response. An idle connection keeps no buffer that is larger.
    SMALL_BUFFER = 2 << 10
};

static inline size_t buffer_size(const Buffer *buffer) {
    return buffer->end - buffer->start;
}

// Gives the place for `size` more bytes. It may move those that are there.
static inline uint8_t *buffer_reserve(Buffer *buffer, size_t size) {
    if (buffer->data == NULL || buffer->capacity - buffer->end < size) {
        size_t kept = buffer_size(buffer);
        size_t capacity = SMALL_BUFFER;
        while (capacity < (2 * kept) + size) {
            capacity *= 2;
        }
        uint8_t *data = cli_allocate(capacity, 1);
        if (buffer->data != NULL) {
            memcpy(data, buffer->data + buffer->start, kept);
        }
        free(buffer->data);
        *buffer = (Buffer){data, 0, kept, capacity};
    }
    return buffer->data + buffer->end;
}

static inline void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
    memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->end += size;
}

static inline void buffer_add_text(Buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

// The bytes stay where they are until more are added.
static inline void buffer_take(Buffer *buffer, size_t size) {
    buffer->start += size;
    if (buffer->start == buffer->end) {
        buffer->start = 0;
        buffer->end = 0;
    }
}

static inline void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

static inline void buffer_shrink(Buffer *buffer) {
    if (buffer_size(buffer) == 0 && buffer->capacity > SMALL_BUFFER) {
        buffer_free(buffer);
    }
}
