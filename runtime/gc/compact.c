// Slides the old space's objects together, in one pass and in their order.
//
// An object's new place is the number of occupied words before it. The mark bitmap, which is idle,
// holds that number for the start of each block, and the block's own bits give the rest. So a
// reference can be mended without reading its object, whether or not that has moved yet.
#include "runtime/gc/collector.h"

typedef struct Compactor {
    AddressRange from;
    Word *base;
    const uint64_t *occupied;
    const uint64_t *words_before; // by block
} Compactor;

ALWAYS_INLINE void mend(const Compactor *compactor, Word *slot) {
    if (!range_holds(compactor->from, *slot) || reference_is_i31(*slot)) {
        return;
    }
    size_t place = (*slot - compactor->from.start) / sizeof(Word);
    size_t block = place / BLOCK_WORDS;
    uint64_t earlier = compactor->occupied[block] & ~(UINT64_MAX << (place % BLOCK_WORDS));
    *slot = (uintptr_t)(compactor->base + compactor->words_before[block] +
                        __builtin_popcountll(earlier));
}

ALWAYS_INLINE void mend_object(const Compactor *compactor, Word *object, Layout layout) {
    for (size_t index = 0; index < layout.slot_count; index++) {
        mend(compactor, slot_of(object, layout, index));
    }
}

static void mend_roots(void *compactor, uint64_t *slots, size_t count) {
    for (size_t index = 0; index < count; index++) {
        mend(compactor, &slots[index]);
    }
}

// It takes a copy of the compactor, which no store to an object can alias.
static void slide(Compactor compactor, size_t end) {
    Word *target = compactor.base;
    for (size_t place = 0; (place = bitmap_find(compactor.occupied, place, end, true)) < end;) {
        Word *object = compactor.base + place;
        Layout layout = layout_of(object);
        if (target != object) {
            move_object(target, object, layout.words);
        }
        mend_object(&compactor, target, layout);
        place += layout.words;
        target += layout.words;
    }
}

void compact(Heap *heap, uintptr_t from) {
    OldSpace *old = &heap->old;
    const uint64_t *occupied = old_space_bitmap(old, TABLE_OCCUPIED);
    uint64_t *words_before = old_space_bitmap(old, TABLE_MARKS);
    for (size_t block = 0; block < old->end / BLOCK_WORDS; block++) {
        words_before[block + 1] = words_before[block] + __builtin_popcountll(occupied[block]);
    }
    Compactor compactor = {
        {from, old_range(heap).size}, old_space_base(old), occupied, words_before};
    slide(compactor, old->end);
    heap->mutator->visit_roots(heap, mend_roots, &compactor);
    heap->mutator->visit_stacks(heap, false, mend_roots, &compactor);
    for (LargeObject *large = heap->large.old.first; large != NULL; large = large->next) {
        mend_object(&compactor, large->object, layout_of(large->object));
    }
    for (HostObject **link = &heap->old_hosts.first; *link != NULL; link = &(*link)->next) {
        mend(&compactor, (Word *)link);
    }
    old_space_close_holes(old);
    heap->compaction_count++;
}
