// Copying collection, breadth first: the copies that are yet to be scanned are the queue, so it
// needs no stack and no memory of its own.
//
// The header of an object that has been copied holds the new address, with its low bit set. Only
// what a root leads to is ever read, so the nursery may hold half-written objects.
#include "runtime/gc/collector.h"

#include <string.h>

#include "runtime/gc/object.h"

enum {
    FORWARDED_BIT = 1,
    // Up to this size a loop of words copies an object faster than a call to memcpy does.
    SMALL_OBJECT_SIZE = 64,
};

// The collector sees headers and fields alike as words.
typedef uint64_t __attribute__((may_alias)) Word;

typedef struct Collector {
    AddressRange from; // what moves
    uint8_t *next;     // where the next copy goes
} Collector;

static const ObjectShape *shape_of(const Word *object) {
    return &canonical_of_context((const TypeContext *)object[0])->shape;
}

static size_t size_of(const Word *object, const ObjectShape *shape) {
    if (LIKELY(shape->element_size == 0)) {
        return shape->size;
    }
    return array_object_size(shape->element_size, ((const ArrayHeader *)object)->length);
}

ALWAYS_INLINE uint64_t copy(Collector *collector, Word *object) {
    const ObjectShape *shape = shape_of(object);
    size_t size = size_of(object, shape);
    Word *target = (Word *)collector->next;
    collector->next += size;
    if (size > SMALL_OBJECT_SIZE) {
        memcpy(target, object, size);
    } else {
        for (size_t index = 0; index < size / sizeof(Word); index++) {
            // Being volatile keeps the compiler from turning this loop into that call.
            target[index] = ((volatile Word *)object)[index];
        }
    }
    object[0] = (uintptr_t)target | FORWARDED_BIT;
    return (uintptr_t)target;
}

// A major collection moves whatever a slot points to, so it must visit no slot twice.
ALWAYS_INLINE void forward(Collector *collector, Word *slot) {
    uint64_t reference = *slot;
    if (!range_holds(collector->from, reference) || reference_is_i31(reference)) {
        return;
    }
    Word *object = (Word *)reference;
    *slot = object[0] & FORWARDED_BIT ? object[0] - FORWARDED_BIT : copy(collector, object);
}

static void forward_roots(void *context, uint64_t *slots, size_t count) {
    Collector *collector = context;
    for (size_t index = 0; index < count; index++) {
        forward(collector, &slots[index]);
    }
}

// Gives the address after the object.
ALWAYS_INLINE uint8_t *scan_object(Collector *collector, uint8_t *object) {
    const ObjectShape *shape = shape_of((Word *)object);
    uint8_t *end = object + size_of((Word *)object, shape);
    if (UNLIKELY(shape->has_traced_elements)) {
        for (Word *slot = (Word *)(object + ARRAY_ELEMENTS_OFFSET); slot < (Word *)end; slot++) {
            forward(collector, slot);
        }
    }
    const uint32_t *offsets = shape->reference_offsets;
    for (const uint32_t *last = offsets + shape->reference_count; offsets < last; offsets++) {
        forward(collector, (Word *)(object + *offsets));
    }
    return end;
}

// A local copy of the collector stays in registers, where no store to an object can alias it.
static void scan(Collector *shared, uint8_t *object) {
    Collector collector = *shared;
    while (object < collector.next) {
        object = scan_object(&collector, object);
    }
    *shared = collector;
}

// Moves the survivors of a list to the old one, and finalizes the others.
static void sweep_hosts(Heap *heap, HostObject *list) {
    for (HostObject *host = list; host != NULL; host = host->next) {
        Word header = *(Word *)host;
        if (header & FORWARDED_BIT) {
            HostObject *survivor = (HostObject *)(header - FORWARDED_BIT);
            survivor->next = heap->old_hosts;
            heap->old_hosts = survivor;
        } else {
            heap->mutator->finalize(host->finalizer, host->data);
        }
    }
}

// Copies what the roots lead to, and what the objects from `first` on do.
static size_t evacuate(Heap *heap, Collector *collector, uint8_t *first) {
    size_t root_work = heap->mutator->visit_roots(heap, forward_roots, collector);
    scan(collector, first);
    HostObject *young = heap->young_hosts;
    heap->young_hosts = NULL;
    sweep_hosts(heap, young);
    return root_work;
}

size_t collect_minor(Heap *heap) {
    const StoreContext *context = heap->context;
    Space *old = &heap->old;
    Collector collector = {context->young, old->next};
    uint64_t **remembered = (uint64_t **)heap->remembered.base;
    for (; remembered < context->remembered_next; remembered++) {
        forward(&collector, *remembered);
    }
    bool has_overflowed = context->remembered_next == context->remembered_last;
    size_t root_work =
        evacuate(heap, &collector, has_overflowed ? old->reservation.base : old->next);
    old->next = collector.next;
    return root_work;
}

void collect_major(Heap *heap, Space *to) {
    const AddressRange all_but_null = {1, SIZE_MAX - 1};
    Collector collector = {all_but_null, to->next};
    HostObject *old = heap->old_hosts;
    heap->old_hosts = NULL;
    evacuate(heap, &collector, to->next);
    to->next = collector.next;
    sweep_hosts(heap, old);
}
