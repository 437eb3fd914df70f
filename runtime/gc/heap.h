// A store's collected heap: a nursery that code allocates from, and an old generation.
//
// A minor collection moves what is alive in the nursery to the end of the old generation. It finds
// the references from old objects to young ones in the list that wasm/abi/objects.h describes. A
// major collection copies everything that is alive.
#pragma once

#include "runtime/gc/quota.h"
#include "runtime/platform/pages.h"
#include "runtime/types/types.h"

typedef struct HostObject HostObject;

// Objects end to end, from the start of a reservation.
typedef struct Space {
    Reservation reservation;
    uint8_t *next;
} Space;

typedef struct Heap Heap;
typedef void RootVisitor(void *context, uint64_t *slots, size_t count);

// All that the collector knows of the program whose heap it is.
typedef struct Mutator {
    // Calls `visit` on each run of slots that hold traced references, outside the heap itself.
    // Gives the work that this took, where one unit is that of a slot.
    size_t (*visit_roots)(Heap *heap, RootVisitor *visit, void *context);
    // Runs the finalizer of a dead host object.
    void (*finalize)(wm_finalizer finalizer, void *data);
} Mutator;

// All zeros past the first five is an empty heap.
struct Heap {
    StoreContext *context; // has what generated code uses of it
    Quota *quota;
    const Mutator *mutator;
    bool is_stressed; // it collects at every allocation
    bool uses_huge_pages;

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
};

// Gives `size` bytes that the caller must make into one object. It may collect first, which moves
// every object. Null if the heap is exhausted.
void *heap_allocate(Heap *heap, size_t size);

// The write barrier, for references that the runtime has just stored in one object.
void heap_remember(Heap *heap, uint64_t *slots, size_t count);

// Frees all that is dead. False if there is no memory to do it in.
bool heap_collect(Heap *heap);

// Runs every finalizer that is left.
void heap_free(Heap *heap);

static inline size_t space_used(const Space *space) {
    return (uintptr_t)space->next - (uintptr_t)space->reservation.base;
}

static inline bool range_holds(AddressRange range, uintptr_t address) {
    return address - range.start < range.size;
}
