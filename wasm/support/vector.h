// Growable arrays in an arena. A zeroed vector is empty. Growing moves the items, so hold indices
// across a push, not pointers.
#pragma once

#include "wasm/support/arena.h"

#define VECTOR(Type)       \
    struct {               \
        Type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

typedef VECTOR(uint8_t) ByteVector;
typedef VECTOR(uint32_t) IndexVector;

void *vector_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size);

// Makes it empty, with room for `room` items. A zeroed vector needs this only to be quick.
#define VECTOR_INIT(arena, vector, room)                         \
    ((vector)->count = 0, (vector)->capacity = (uint32_t)(room), \
     (vector)->items = arena_allocate(arena, (vector)->capacity, sizeof *(vector)->items))

// Makes room for `extra` more items.
#define VECTOR_RESERVE(arena, vector, extra)                                                   \
    (UNLIKELY((size_t)(vector)->count + (extra) > (vector)->capacity)                          \
         ? (void)((vector)->items =                                                            \
                      vector_grow(arena, (vector)->items, &(vector)->capacity,                 \
                                  (size_t)(vector)->count + (extra), sizeof *(vector)->items)) \
         : (void)0)

// Adds `extra` uninitialized items, and gives the address of the first.
#define VECTOR_EXTEND(arena, vector, extra)                                      \
    (VECTOR_RESERVE(arena, vector, extra), (vector)->count += (uint32_t)(extra), \
     (vector)->items + (vector)->count - (extra))

// The item is evaluated before the vector grows, so it may be read from the vector itself.
#define VECTOR_PUSH(arena, vector, ...)                           \
    do {                                                          \
        __typeof__(*(vector)->items) pushed_item = (__VA_ARGS__); \
        VECTOR_RESERVE(arena, vector, 1);                         \
        (vector)->items[(vector)->count++] = pushed_item;         \
    } while (0)

// Takes no branch, which suits a condition that is hard to predict. There must be room for the
// item, since it is written either way.
#define VECTOR_PUSH_IF(condition, vector, ...)                \
    do {                                                      \
        uint32_t pushed_at = (vector)->count;                 \
        uint32_t count_after = pushed_at + (bool)(condition); \
        (vector)->items[pushed_at] = (__VA_ARGS__);           \
        (vector)->count = count_after;                        \
    } while (0)

#define VECTOR_POP(vector) ((vector)->items[--(vector)->count])
#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])

void bytes_append(Arena *arena, ByteVector *bytes, const void *data, size_t size);
void bytes_append_unsigned_leb(Arena *arena, ByteVector *bytes, uint64_t value);
void bytes_append_signed_leb(Arena *arena, ByteVector *bytes, int64_t value);
