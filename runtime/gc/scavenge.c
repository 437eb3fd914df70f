// The minor collection: copies the nursery's survivors into holes of the old space.
//
// What is left of a copied object does the bookkeeping. Its header holds the new address, with the
// low bit set, and its next word links it into the list of those whose copies are yet to be
// scanned. Only what a root leads to is ever read, so young objects may be half written.
#include "runtime/gc/collector.h"

enum {
    FORWARDED_BIT = 1,
    PREFETCH_DISTANCE = 8, // in the remembered list, whose slots lie all over the heap
};

typedef struct Scavenger {
    Heap *heap;
    AddressRange nursery;
    bool has_young_large;
    Word *to_scan;
    LargeObject *large_to_scan;
} Scavenger;

static Word *copy_of(const Word *object) {
    return (Word *)(object[0] - FORWARDED_BIT);
}

ALWAYS_INLINE Word *promote(Scavenger *scavenger, Word *object) {
    Layout layout = layout_of(object);
    Word *copy = old_space_allocate(&scavenger->heap->old, layout.words);
    move_object(copy, object, layout.words);
    object[0] = (uintptr_t)copy | FORWARDED_BIT;
    if (layout.slot_count > 0) {
        object[1] = (uintptr_t)scavenger->to_scan;
        scavenger->to_scan = object;
    }
    return copy;
}

static bool is_young_large(const Heap *heap, uint64_t reference) {
    return is_object(reference) && !range_holds(old_range(heap), reference) &&
           large_object_of(reference)->is_young;
}

// Visiting a slot twice does no harm.
ALWAYS_INLINE void forward(Scavenger *scavenger, Word *slot) {
    uint64_t reference = *slot;
    if (range_holds(scavenger->nursery, reference) && !reference_is_i31(reference)) {
        Word *object = (Word *)reference;
        *slot =
            (uintptr_t)(object[0] & FORWARDED_BIT ? copy_of(object) : promote(scavenger, object));
    } else if (UNLIKELY(scavenger->has_young_large) && is_young_large(scavenger->heap, reference)) {
        LargeObject *large = large_object_of(reference);
        large->is_young = false;
        large->next_to_scan = scavenger->large_to_scan;
        scavenger->large_to_scan = large;
    }
}

// Promotes all that the slot leads to, but for what lies behind a large object. Going depth first
// keeps an object near its parent.
static void forward_deeply(Scavenger *shared, Word *slot) {
    // A local copy stays in registers, where no store to an object can alias it.
    Scavenger scavenger = *shared;
    forward(&scavenger, slot);
    while (scavenger.to_scan != NULL) {
        Word *copy = copy_of(scavenger.to_scan);
        scavenger.to_scan = (Word *)scavenger.to_scan[1];
        Layout layout = layout_of(copy);
        for (size_t index = 0; index < layout.slot_count; index++) {
            forward(&scavenger, slot_of(copy, layout, index));
        }
    }
    shared->large_to_scan = scavenger.large_to_scan;
}

// For a slot outside the nursery, which mostly holds nothing young.
ALWAYS_INLINE void visit(Scavenger *scavenger, Word *slot, bool shades) {
    if (range_holds(scavenger->nursery, *slot) ||
        (scavenger->has_young_large && is_young_large(scavenger->heap, *slot))) {
        forward_deeply(scavenger, slot);
    }
    if (shades && is_object(*slot) && !is_marked(scavenger->heap, *slot)) {
        mark_shade(scavenger->heap, *slot);
    }
}

static void visit_roots(void *scavenger, uint64_t *slots, size_t count) {
    for (size_t index = 0; index < count; index++) {
        visit(scavenger, &slots[index], false);
    }
}

// Gives its size in words. A marking need not hear of slots that it has yet to reach.
static size_t visit_object(Scavenger *scavenger, Word *object) {
    const Heap *heap = scavenger->heap;
    bool shades = heap->marking.is_active && is_marked(heap, (uintptr_t)object);
    Layout layout = layout_of(object);
    for (size_t index = 0; index < layout.slot_count; index++) {
        visit(scavenger, slot_of(object, layout, index), shades);
    }
    return layout.words;
}

static void visit_old_generation(Scavenger *scavenger) {
    const Heap *heap = scavenger->heap;
    const uint64_t *occupied = old_space_bitmap(&heap->old, TABLE_OCCUPIED);
    size_t end = heap->old.end;
    for (size_t place = 0; (place = bitmap_find(occupied, place, end, true)) < end;) {
        place += visit_object(scavenger, old_space_base(&heap->old) + place);
    }
    for (LargeObject *large = heap->large.old.first; large != NULL; large = large->next) {
        visit_object(scavenger, large->object);
    }
}

static void visit_remembered(Scavenger *scavenger) {
    const Heap *heap = scavenger->heap;
    if (heap->context->remembered_next == heap->context->remembered_last) {
        visit_old_generation(scavenger);
        return;
    }
    uint64_t **slots = (uint64_t **)heap->remembered.pages.base;
    size_t count = (size_t)(heap->context->remembered_next - slots);
    for (size_t index = 0; index < count; index++) {
        __builtin_prefetch(slots[MIN(index + PREFETCH_DISTANCE, count - 1)]);
        visit(scavenger, slots[index], heap->marking.is_active);
    }
}

static void sweep_young_hosts(Heap *heap) {
    HostObject *first = heap->young_hosts.first;
    heap->young_hosts = (HostList){0};
    for (HostObject *host = first; host != NULL; host = host->next) {
        if (*(Word *)host & FORWARDED_BIT) {
            host_list_add(&heap->old_hosts, (HostObject *)copy_of((Word *)host));
        } else {
            heap->mutator->finalize(host->finalizer, host->data);
        }
    }
}

void scavenge(Heap *heap) {
    Scavenger scavenger = {
        .heap = heap,
        .nursery = heap->context->young,
        .has_young_large = heap->large.young.first != NULL,
    };
    visit_remembered(&scavenger);
    heap->root_work = heap->mutator->visit_roots(heap, visit_roots, &scavenger);
    heap->mutator->visit_stacks(heap, true, visit_roots, &scavenger);
    while (scavenger.large_to_scan != NULL) {
        LargeObject *large = scavenger.large_to_scan;
        scavenger.large_to_scan = large->next_to_scan;
        visit_object(&scavenger, large->object);
    }
    large_space_sweep_young(&heap->large);
    sweep_young_hosts(heap);
}

// Unlike the barrier in code, this can tell which values matter, and shade the old ones at once.
void heap_remember(Heap *heap, uint64_t *slots, size_t count) {
    StoreContext *context = heap->context;
    if (range_holds(context->young, (uintptr_t)slots)) {
        return;
    }
    for (uint64_t *slot = slots; slot < slots + count; slot++) {
        if (!range_holds(context->watched, *slot)) {
            continue;
        }
        if (range_holds(context->young, *slot) || is_young_large(heap, *slot)) {
            *context->remembered_next = slot;
            context->remembered_next += context->remembered_next != context->remembered_last;
        } else if (heap->marking.is_active) {
            mark_shade(heap, *slot);
        }
    }
}
