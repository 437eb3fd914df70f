// Memory that is handed out by bumping a pointer and given back all at once.
//
// Allocation never returns null: it raises ERROR_OUT_OF_MEMORY on the arena's error.
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "wasm/support/basics.h"
#include "wasm/support/error.h"

enum {
    ARENA_ALIGNMENT = 16
};

typedef struct ArenaChunk ArenaChunk;

// Limits what some arenas, perhaps of several threads, take from the system.
typedef struct ArenaWatcher {
    atomic_size_t held; // by all of them
    // Is asked before they take `extra` bytes more, and now and then with none. It may raise.
    void (*check)(struct ArenaWatcher *watcher, size_t extra, Error *error);
} ArenaWatcher;

typedef struct Arena {
    uint8_t *next;
    size_t available;  // in the window from `next` on; a multiple of ARENA_ALIGNMENT
    ArenaChunk *chunk; // the one that `next` points into
    Error *error;      // may be changed between uses
    ArenaChunk *large; // the allocations that can be released
    size_t held;       // of the system's memory
    ArenaWatcher *watcher;
    bool has_budget;
    int64_t credit; // what will be left of the budget once the window is used up
} Arena;

void arena_init(Arena *arena, Error *error);
// Makes room for `size` bytes in one piece, which resets keep. Memory that is used again does not
// fault again, and what is never used costs only addresses. Gives the piece, or null if there was
// room already or there is no memory. For huge pages a large piece starts where one can, since its
// start is used the most. Some systems then give one unasked, so that its first byte costs 2 MiB.
void *arena_expect(Arena *arena, size_t size, bool for_huge_pages);
// Forgets every allocation and the budget, and keeps a bounded amount of memory for reuse.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

// From here on, allocating more than `bytes` raises ERROR_OVER_BUDGET, at the latest when the
// budget is lifted. What is released counts no longer. Only the calls decide whether it is spent,
// never what the arena was used for before, so it is the same on every thread.
void arena_set_budget(Arena *arena, size_t bytes);
// Gives what is left.
size_t arena_lift_budget(Arena *arena);
// After an error was caught: lifts the budget if it was that, and otherwise passes the error on.
void arena_recover(Arena *arena);

// Moves what the arena holds to this watcher, which may be null.
void arena_watch(Arena *arena, ArenaWatcher *watcher);

// Lets the watcher end work that goes on for long without allocating.
static inline void arena_poll(const Arena *arena) {
    if (UNLIKELY(arena->watcher != NULL)) {
        arena->watcher->check(arena->watcher, 0, arena->error);
    }
}

void *arena_allocate_past_window(Arena *arena, size_t count, size_t size);

static inline void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t total = 0;
    if (UNLIKELY(__builtin_mul_overflow(count, size, &total) || total >= arena->available)) {
        return arena_allocate_past_window(arena, count, size);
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
