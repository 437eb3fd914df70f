// Memory that is handed out by bumping a pointer and given back all at once.
//
// Allocation never returns null: it raises ERROR_OUT_OF_MEMORY on the arena's error.
#pragma once

#include <string.h>

#include "wasm/support/basics.h"
#include "wasm/support/error.h"

enum {
    ARENA_ALIGNMENT = 16
};

typedef struct ArenaChunk ArenaChunk;

typedef struct Arena {
    uint8_t *next;
    size_t available;  // a multiple of ARENA_ALIGNMENT
    ArenaChunk *chunk; // the one that `next` points into
    Error *error;      // may be changed between uses
} Arena;

void arena_init(Arena *arena, Error *error);
// Makes room for `size` bytes in one piece, which resets keep. Memory that is used again does not
// fault again, and what is never used costs only addresses. Does nothing if there is no memory.
void arena_expect(Arena *arena, size_t size);
// Forgets every allocation, and keeps a bounded amount of memory for reuse.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

void *arena_allocate_in_new_chunk(Arena *arena, size_t count, size_t size);

static inline void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t total = 0;
    if (UNLIKELY(__builtin_mul_overflow(count, size, &total) || total >= arena->available)) {
        return arena_allocate_in_new_chunk(arena, count, size);
    }
    total = align_up(total, ARENA_ALIGNMENT);
    uint8_t *memory = arena->next;
    arena->next += total;
    arena->available -= total;
    return memory;
}

static inline void *arena_allocate_filled(Arena *arena, size_t count, size_t size, uint8_t byte) {
    return memset(arena_allocate(arena, count, size), byte, count * size);
}

void *arena_copy(Arena *arena, const void *source, size_t count, size_t size);

// Gives an allocation of `old_size` bytes a larger size. The old address is then invalid.
void *arena_grow(Arena *arena, void *memory, size_t old_size, size_t new_size);

// Ends the life of an allocation early. Only a huge one is given back, which lowers the peak.
void arena_release(Arena *arena, const void *memory);

#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))
#define ARENA_ZEROS(arena, Type, count) \
    ((Type *)arena_allocate_filled(arena, count, sizeof(Type), 0))
// Every bit set: the "none" of each index type.
#define ARENA_ONES(arena, Type, count) \
    ((Type *)arena_allocate_filled(arena, count, sizeof(Type), UINT8_MAX))
