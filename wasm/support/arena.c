// Small allocations share chunks of doubling size. A large one has a header: it is cut from the
// shared chunk if that has room, and is otherwise a chunk by itself, which realloc can grow without
// leaving the old copy behind.
//
// The inline path sees only a window of the chunk, too small for a large allocation. So this file
// meets every large one, and can ask the budget and the watcher whenever a window is used up.
#include "wasm/support/arena.h"

#include <stdlib.h>

enum {
    FIRST_CHUNK_SIZE = 4 << 10,
    // Unless more is expected. Larger means fewer calls to malloc and more idle memory.
    LARGEST_CHUNK_SIZE = 4 << 20,
    LARGE_ALLOCATION_SIZE = 512 << 10,
    HUGE_PAGE_SIZE = 2 << 20,
};

struct ArenaChunk {
    ArenaChunk *older;
    size_t size;
    uint32_t lead; // the bytes from malloc that lie before it
    bool is_cut;   // from a shared chunk
    _Alignas(ARENA_ALIGNMENT) uint8_t bytes[];
};

// ---- Budgets and watchers -----------------------------------------------------------------------

static _Noreturn void out_of_memory(const Arena *arena) {
    error_raise(arena->error, ERROR_OUT_OF_MEMORY, "out of memory");
}

// Use falls only where a large allocation is released. Checking there and when the budget is lifted
// finds every excess, wherever the windows happen to end.
static void check_budget(const Arena *arena, size_t extra) {
    if (arena->has_budget && arena->credit + (int64_t)arena->available < (int64_t)extra) {
        error_raise(arena->error, ERROR_OVER_BUDGET, "the budget for compiling is spent");
    }
}

void arena_set_budget(Arena *arena, size_t bytes) {
    arena->has_budget = true;
    arena->credit = (int64_t)bytes - (int64_t)arena->available;
}

size_t arena_lift_budget(Arena *arena) {
    check_budget(arena, 0);
    arena->has_budget = false;
    return (size_t)(arena->credit + (int64_t)arena->available);
}

void arena_recover(Arena *arena) {
    if (arena->error->code != ERROR_OVER_BUDGET) {
        error_propagate(arena->error);
    }
    arena->error->code = ERROR_NONE;
    arena->has_budget = false;
}

static void count_held(Arena *arena, ptrdiff_t change) {
    arena->held += (size_t)change;
    if (arena->watcher != NULL) {
        arena->watcher->held += (size_t)change;
    }
}

void arena_watch(Arena *arena, ArenaWatcher *watcher) {
    ptrdiff_t held = (ptrdiff_t)arena->held;
    count_held(arena, -held);
    arena->watcher = watcher;
    count_held(arena, held);
}

// ---- Chunks -------------------------------------------------------------------------------------

static ArenaChunk *resize_chunk(Arena *arena, ArenaChunk *old, size_t size) {
    size_t growth = size - (old == NULL ? 0 : old->size);
    if (arena->watcher != NULL) {
        arena->watcher->check(arena->watcher, growth, arena->error);
    }
    ArenaChunk *chunk = realloc(old, sizeof *chunk + size);
    if (chunk == NULL) {
        out_of_memory(arena);
    }
    count_held(arena, (ptrdiff_t)growth);
    chunk->size = size;
    chunk->lead = 0;
    chunk->is_cut = false;
    return chunk;
}

// Gives the next older one.
static ArenaChunk *free_chunk(Arena *arena, ArenaChunk *chunk) {
    ArenaChunk *older = chunk->older;
    if (!chunk->is_cut) {
        count_held(arena, -(ptrdiff_t)chunk->size);
        free((uint8_t *)chunk - chunk->lead);
    }
    return older;
}

static void free_chunks(Arena *arena, ArenaChunk **list) {
    while (*list != NULL) {
        *list = free_chunk(arena, *list);
    }
}

// What is left of the shared chunk.
static size_t room(const Arena *arena) {
    return arena->chunk == NULL ? 0
                                : (size_t)(arena->chunk->bytes + arena->chunk->size - arena->next);
}

// Spends none of the budget.
static void move_window(Arena *arena, uint8_t *next) {
    arena->credit += (int64_t)arena->available;
    arena->next = next;
    arena->available = MIN(room(arena), LARGE_ALLOCATION_SIZE);
    arena->credit -= (int64_t)arena->available;
}

static void share_chunk(Arena *arena, ArenaChunk *chunk) {
    chunk->older = arena->chunk;
    arena->chunk = chunk;
    move_window(arena, chunk->bytes);
}

static void start_shared_chunk(Arena *arena, size_t needed) {
    size_t size = arena->chunk ? MIN(2 * arena->chunk->size, LARGEST_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
    while (size < needed) {
        size *= 2;
    }
    share_chunk(arena, resize_chunk(arena, NULL, size));
}

void arena_init(Arena *arena, Error *error) {
    *arena = (Arena){.error = error};
}

void *arena_expect(Arena *arena, size_t size, bool for_huge_pages) {
    size = align_up(size, ARENA_ALIGNMENT);
    size_t alignment = for_huge_pages && size > HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : ARENA_ALIGNMENT;
    uint8_t *memory = size > room(arena) ? malloc(sizeof(ArenaChunk) + size + alignment) : NULL;
    if (memory == NULL) {
        return NULL;
    }
    uint32_t lead = (uint32_t)(-((uintptr_t)memory + sizeof(ArenaChunk)) % alignment);
    ArenaChunk *chunk = (ArenaChunk *)(memory + lead);
    *chunk = (ArenaChunk){.size = size, .lead = lead};
    count_held(arena, (ptrdiff_t)size);
    share_chunk(arena, chunk);
    return chunk->bytes;
}

// Keeps the largest shared chunk.
void arena_reset(Arena *arena) {
    arena->has_budget = false;
    free_chunks(arena, &arena->large);
    ArenaChunk *kept = arena->chunk;
    if (kept == NULL) {
        return;
    }
    for (ArenaChunk *chunk = kept->older; chunk != NULL;) {
        ArenaChunk *older = chunk->older;
        if (chunk->size > kept->size) {
            SWAP(chunk, kept);
        }
        free_chunk(arena, chunk);
        chunk = older;
    }
    arena->chunk = NULL;
    share_chunk(arena, kept);
}

void arena_free(Arena *arena) {
    free_chunks(arena, &arena->large);
    free_chunks(arena, &arena->chunk);
    *arena = (Arena){.error = arena->error, .watcher = arena->watcher};
}

// ---- Allocations --------------------------------------------------------------------------------

// Gives the size aligned, once the budget and the watcher allow it. `freed` bytes go in its place.
static size_t admit(Arena *arena, size_t count, size_t size, size_t freed) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total >= SIZE_MAX / 4) {
        out_of_memory(arena);
    }
    total = align_up(total, ARENA_ALIGNMENT);
    check_budget(arena, total - freed);
    arena_poll(arena);
    arena->credit -= (int64_t)(total - freed);
    return total;
}

static void *take(Arena *arena, size_t size) {
    uint8_t *memory = arena->next;
    move_window(arena, memory + size);
    return memory;
}

static void *allocate_large(Arena *arena, size_t size) {
    ArenaChunk *large = NULL;
    if (sizeof *large + size <= room(arena)) {
        large = take(arena, sizeof *large + size);
        *large = (ArenaChunk){.size = size, .is_cut = true};
    } else {
        large = resize_chunk(arena, NULL, size);
    }
    large->older = arena->large;
    arena->large = large;
    return large->bytes;
}

void *arena_allocate_past_window(Arena *arena, size_t count, size_t size) {
    size_t total = admit(arena, count, size, 0);
    if (count * size >= LARGE_ALLOCATION_SIZE) {
        return allocate_large(arena, total);
    }
    if (total >= room(arena)) {
        start_shared_chunk(arena, total);
    }
    return take(arena, total);
}

void *arena_copy(Arena *arena, const void *source, size_t count, size_t size) {
    void *copy = arena_allocate(arena, count, size);
    return count == 0 ? copy : memcpy(copy, source, count * size);
}

// The link that points to the header of `memory`, or to nothing if that is not large.
static ArenaChunk **find_large(Arena *arena, const void *memory) {
    ArenaChunk **link = &arena->large;
    while (*link != NULL && (*link)->bytes != memory) {
        link = &(*link)->older;
    }
    return link;
}

void arena_release(Arena *arena, const void *memory) {
    ArenaChunk **link = find_large(arena, memory);
    if (*link != NULL) {
        check_budget(arena, 0);
        arena->credit += (int64_t)(*link)->size;
        *link = free_chunk(arena, *link);
    }
}

static void *grow_large(Arena *arena, ArenaChunk **link, size_t new_size) {
    ArenaChunk *large = *link;
    size_t size = admit(arena, 1, new_size, large->size);
    if (!large->is_cut) {
        *link = resize_chunk(arena, large, size);
        return (*link)->bytes;
    }
    if (large->bytes + large->size == arena->next && size - large->size <= room(arena)) {
        take(arena, size - large->size);
        large->size = size;
        return large->bytes;
    }
    *link = large->older;
    return memcpy(allocate_large(arena, size), large->bytes, large->size);
}

void *arena_grow(Arena *arena, void *memory, size_t old_size, size_t new_size) {
    if (old_size == 0) {
        return arena_allocate(arena, new_size, 1);
    }
    if (old_size >= LARGE_ALLOCATION_SIZE && *find_large(arena, memory) != NULL) {
        return grow_large(arena, find_large(arena, memory), new_size);
    }
    // The latest allocation grows where it is. That is chance, so the budget pays as for a copy.
    size_t taken = align_up(old_size, ARENA_ALIGNMENT);
    if ((uint8_t *)memory + taken == arena->next &&
        new_size < MIN(taken + arena->available, LARGE_ALLOCATION_SIZE)) {
        arena->credit -= (int64_t)align_up(new_size, ARENA_ALIGNMENT);
        take(arena, align_up(new_size, ARENA_ALIGNMENT) - taken);
        return memory;
    }
    return memcpy(arena_allocate(arena, new_size, 1), memory, old_size);
}
