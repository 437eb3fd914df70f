// The phases of collection. heap.c decides when each runs. None allocates, fails or recurses.
#pragma once

#include "runtime/gc/layout.h"

// Moves what is alive in the nursery to the old space, which must have room for all of it after its
// end, and frees the young objects that are dead. The caller then empties the remembered list.
void scavenge(Heap *heap);

// Has the marking under way keep the object, if the reference is to one. It must not be young.
void mark_shade(Heap *heap, uint64_t reference);
void mark_cancel(Heap *heap);

// There must be no young object for these two.

// Starts a marking or goes on with it, through about `budget` bytes of objects. If that ends it,
// frees what is dead and gives true. It stops early for an interruption.
bool mark(Heap *heap, size_t budget);

// Slides the objects of the old space to its start. References to them take that to be `from`,
// which differs if the space has moved. No marking may be under way.
void compact(Heap *heap, uintptr_t from);

// These two are heap.c's, and keep its accounts. There must be no young object.
void heap_close_holes(Heap *heap);
void heap_release_young(Heap *heap);

// The addresses of the old space's objects. Any other object outside the nursery is a large one.
static inline AddressRange old_range(const Heap *heap) {
    return (AddressRange){(uintptr_t)heap->old.objects.base, heap->old.end * sizeof(Word)};
}

// Of an old object: whether the marking under way has reached it.
static inline bool is_marked(const Heap *heap, uint64_t reference) {
    AddressRange old = old_range(heap);
    if (!range_holds(old, reference)) {
        return large_object_of(reference)->is_marked;
    }
    return bit_set_has(old_space_bitmap(&heap->old, TABLE_MARKS),
                       (reference - old.start) / sizeof(Word));
}
