// A store's collected heap: a nursery that code allocates from, and an old generation.
//
// A minor collection moves what is alive in the nursery to the end of the old generation. It finds
// the references from old objects to young ones in the list that wasm/abi/objects.h describes. A
// major collection copies everything that is alive.
#pragma once

#include "runtime/platform/pages.h"
#include "runtime/types.h"

typedef struct HostObject HostObject;

// Objects end to end, from the start of a reservation.
typedef struct Space {
    Reservation reservation;
    uint8_t *next;
} Space;

// All zeros is an empty heap. What code uses of it is in the store's context.
typedef struct Heap {
    Reservation nursery;
    size_t nursery_goal; // the size that it has if the limits allow
    Space old;
    Reservation remembered; // room for the list of slots
    size_t major_threshold; // the size of the old generation that calls for a major collection
    size_t bytes_charged;
    uint64_t collection_count;
    // The host objects that have finalizers.
    HostObject *young_hosts;
    HostObject *old_hosts;
} Heap;

// Gives `size` bytes that the caller must make into one object. It may collect first, which moves
// every object. Null if the heap is exhausted.
void *heap_allocate(wm_store *store, size_t size);

// The write barrier, for references that the runtime has just stored in one object.
void heap_remember(wm_store *store, uint64_t *slots, size_t count);

// Runs every finalizer that is left.
void heap_free(Heap *heap);

static inline size_t space_used(const Space *space) {
    return (uintptr_t)space->next - (uintptr_t)space->reservation.base;
}

static inline bool range_holds(AddressRange range, uintptr_t address) {
    return address - range.start < range.size;
}
