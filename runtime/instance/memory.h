// Linear memories.
#pragma once

#include "runtime/instance/store.h"

typedef enum MemoryBacking {
    BACKING_GUARDED, // in a reservation of 4 GiB and a guard
    BACKING_FIXED,   // in a reservation of its maximum size
    BACKING_MOVABLE, // in a mapping of its current size
} MemoryBacking;

typedef struct Waiter Waiter;

// How a memory or table grows if another engine owns it.
typedef struct Owner {
    bool is_foreign;
    wm_grow_callback grow; // or null
    void *data;
} Owner;

static inline bool owner_grows(const Owner *owner, uint64_t size) {
    return owner->grow != NULL && owner->grow(owner->data, size);
}

// The bytes of a memory. Each store that shares them has a wm_memory of its own.
typedef struct LinearMemory {
    MemoryContext *context; // what code reads: in the defining instance, or the next member
    MemoryContext own_context;
    MemoryBacking backing;
    Reservation reservation; // empty if the owner is foreign
    Reservation kept;        // a movable one's at a checkpoint. That stays mapped when it moves
    bool has_image;          // `reservation` has been in a PageImage
    Owner owner;
    size_t room_to_grow; // what a fixed reservation had beyond the first size
    uint8_t page_size_log2;
    uint64_t maximum_pages;
    wm_engine *engine;
    atomic_size_t holders;
    Lock lock;            // of growth and the waiters
    ForkGuard fork_guard; // if it is shared
    Waiter *first_waiter;
    Waiter *last_waiter;
} LinearMemory;

struct wm_memory {
    wm_store *store;
    LinearMemory *linear;
    wm_extern_type type;
    wm_memory *payer; // itself, or the leader's if it is lent to a spawned thread
    _Atomic(uint64_t) bytes_charged;
    wm_memory *next_shared;
    bool is_kept; // for its store's checkpoint
};

#define GROWTH_FAILED UINT64_MAX

// Whether an engine with automatic bounds should start out with guards.
bool guards_can_be_had(void);

// Whether a memory or a table of the store may take so many addresses. A store that holds much
// must leave the last of them to the host and to other stores.
bool addresses_allow(const wm_store *store, uint64_t size);

// `context` may be null. `count` is how many memories its module defines, or 1. The memory is
// guarded if the engine's code relies on that, unless bounds are automatic and guards cannot be
// had. It may collect.
wm_error *memory_new(wm_store *store, const wm_extern_type *type, MemoryContext *context,
                     uint32_t count, wm_memory **memory);
// A memory whose bytes and context stay the owner's.
wm_error *memory_attach(wm_store *store, const wm_extern_type *type, MemoryContext *context,
                        MemoryBacking backing, Owner owner, wm_memory **memory);
// The same bytes, for another store, which may collect. The memory must be a shared one, of the
// same engine.
wm_error *memory_share(wm_memory *memory, wm_store *store, wm_memory **shared);
// The same for the store of a spawned thread. Their group is charged only once. Null if memory is
// short.
wm_memory *memory_lend(wm_memory *memory, wm_store *store);
// Gives up the bytes before the store is freed. Nothing may use the memory afterwards.
void memory_release(wm_memory *memory);

// The earlier size in pages, or GROWTH_FAILED. It may collect.
uint64_t memory_grow(wm_memory *memory, uint64_t pages);

// For a checkpoint: gives the pages that hold its bytes, and keeps them mapped from now on.
Reservation memory_keep(wm_memory *memory);
// Returns it to those pages, and to the size that it had. The bytes are the caller's to restore.
void memory_return(wm_memory *memory, uint64_t size);
void memory_stop_keeping(wm_memory *memory);

// Another thread may be growing a shared memory.
static inline uint64_t memory_size(const wm_memory *memory) {
    return __atomic_load_n(&memory->linear->context->size, __ATOMIC_ACQUIRE);
}

static inline uint64_t memory_pages(const wm_memory *memory) {
    return memory_size(memory) >> memory->linear->page_size_log2;
}

static inline bool range_fits(uint64_t start, uint64_t count, uint64_t size) {
    return start <= size && count <= size - start;
}

// Null if the range is out of bounds.
static inline uint8_t *memory_span(const wm_memory *memory, uint64_t offset, uint64_t size) {
    if (!range_fits(offset, size, memory_size(memory))) {
        return NULL;
    }
    return memory->linear->context->base + offset;
}
