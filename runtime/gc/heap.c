// Decides when to collect and how large the nursery is, within the store's limits.
//
// The heap is charged for its old generation and its whole nursery. While it collects it also holds
// a second copy of what survives. Each rule here keeps the work of collecting within a constant
// factor of the bytes allocated.
#include "runtime/gc/heap.h"

#include <string.h>

#include "runtime/gc/collector.h"
#include "runtime/gc/object.h"

enum {
    // A small nursery stays in the cache. A large one gives its objects more time to die.
    SMALLEST_NURSERY = 1 << 20,
    LARGEST_NURSERY = 16 << 20, // unless the roots of a minor collection are larger
    // It doubles when more than one part in the first many survives, and halves below the second.
    GROWING_SURVIVAL_PARTS = 32,
    SHRINKING_SURVIVAL_PARTS = 512,
    // Between major collections the old generation doubles, or grows by this if that is more.
    SMALLEST_OLD_GROWTH = 8 << 20,
    // The list of remembered slots holds one for this many words of the old generation. A longer
    // list takes more memory. A shorter one overflows sooner, and then all those words are scanned.
    WORDS_PER_REMEMBERED_SLOT = 32,
    // A heap is exhausted when its limits leave less free than one part in this many of what is
    // alive. A fuller one would spend all its time collecting.
    LEAST_FREE_PARTS = 32,
    // Under stress, the bytes that a stale reference would find.
    POISON = 0xdb,
};

static size_t young_size(const Heap *heap) {
    return (uintptr_t)heap->context->heap_next - (uintptr_t)heap->nursery.base;
}

// How large a nursery the limits allow beside the old generation.
static size_t room_left(const Heap *heap) {
    uint64_t total = heap->quota->limits[WM_LIMIT_TOTAL_BYTES];
    uint64_t others = heap->quota->bytes_used - heap->bytes_charged;
    uint64_t allowed = MIN(total - MIN(total, others), heap->quota->limits[WM_LIMIT_HEAP_BYTES]);
    return allowed - MIN(allowed, space_used(&heap->old));
}

// Makes an empty nursery `size` bytes long. Its reservation must be as large.
static void reset_nursery(Heap *heap, size_t size) {
    heap->context->heap_next = heap->nursery.base;
    heap->context->heap_limit = size == 0 ? heap->nursery.base : heap->nursery.base + size;
    heap->context->young = (AddressRange){(uintptr_t)heap->nursery.base, size};
    heap->quota->bytes_used -= heap->bytes_charged;
    heap->bytes_charged = space_used(&heap->old) + size;
    heap->quota->bytes_used += heap->bytes_charged;
}

static void finish_collection(Heap *heap) {
    StoreContext *context = heap->context;
    if (heap->is_stressed && young_size(heap) > 0) {
        memset(heap->nursery.base, POISON, young_size(heap));
    }
    heap->collection_count++;
    context->old = (AddressRange){(uintptr_t)heap->old.reservation.base, space_used(&heap->old)};
    context->remembered_next = (uint64_t **)heap->remembered.base;
    context->remembered_last = (uint64_t **)(heap->remembered.base + heap->remembered.size) - 1;
    reset_nursery(heap, 0);
}

// The new space has addresses for what minor collections will add until the next major one.
static bool run_major(Heap *heap) {
    size_t most = space_used(&heap->old) + young_size(heap);
    size_t size = align_up(2 * most + SMALLEST_OLD_GROWTH + heap->nursery_goal, host_page_size());
    Space to = {0};
    Reservation remembered = {0};
    if (!pages_allocate(&to.reservation, size) ||
        !pages_allocate(&remembered,
                        align_up(size / WORDS_PER_REMEMBERED_SLOT, host_page_size()))) {
        pages_release(to.reservation);
        return false;
    }
    if (heap->uses_huge_pages && space_used(&heap->old) >= SMALLEST_OLD_GROWTH / 2) {
        pages_prefer_huge(to.reservation.base, size);
    }
    to.next = to.reservation.base;
    collect_major(heap, &to);
    pages_release(heap->old.reservation);
    pages_release(heap->remembered);
    heap->old = to;
    heap->remembered = remembered;
    heap->major_threshold = space_used(&to) + MAX(space_used(&to), SMALLEST_OLD_GROWTH);
    finish_collection(heap);
    return true;
}

// The roots cost the same however little was allocated, so the nursery is at least as large.
static void run_minor(Heap *heap) {
    size_t before = space_used(&heap->old);
    size_t root_bytes = collect_minor(heap) * sizeof(uint64_t);
    size_t survived = space_used(&heap->old) - before;
    size_t goal = heap->nursery_goal;
    if (survived * GROWING_SURVIVAL_PARTS > young_size(heap)) {
        goal *= 2;
    } else if (survived * SHRINKING_SURVIVAL_PARTS < young_size(heap)) {
        goal /= 2;
    }
    heap->nursery_goal = MAX(MIN(goal, LARGEST_NURSERY), MAX(root_bytes, SMALLEST_NURSERY));
    finish_collection(heap);
}

static bool minor_will_do(const Heap *heap) {
    size_t old_size = space_used(&heap->old);
    // Stress tries both kinds by turns.
    return old_size < heap->major_threshold &&
           old_size + young_size(heap) <= heap->old.reservation.size &&
           (!heap->is_stressed || heap->collection_count % 2 == 0);
}

// Empties the nursery, and gives whether the limits then leave room for `size` bytes. A minor
// collection needs to leave only half the margin, so that two major ones are never close together.
static bool collect(Heap *heap, size_t size) {
    const Space *old = &heap->old;
    if (minor_will_do(heap)) {
        run_minor(heap);
        if (room_left(heap) >= size + space_used(old) / LEAST_FREE_PARTS / 2) {
            return true;
        }
    }
    bool is_empty = young_size(heap) + space_used(old) == 0;
    return (is_empty || run_major(heap)) &&
           room_left(heap) >= size + space_used(old) / LEAST_FREE_PARTS;
}

// A nursery that one large object has stretched is replaced, so that its memory goes back.
static bool provide_nursery(Heap *heap, size_t size) {
    size_t wanted = align_up(MAX(size, LARGEST_NURSERY), host_page_size());
    if (heap->nursery.size >= size && heap->nursery.size <= 2 * wanted) {
        return true;
    }
    pages_release(heap->nursery);
    heap->nursery = (Reservation){0};
    size_t spare = size > LARGEST_NURSERY ? align_up(wanted / 2, host_page_size()) : 0;
    return pages_allocate(&heap->nursery, wanted + spare);
}

// Near a limit the nursery takes only half of what is left, so that memories can still grow.
static bool make_room(Heap *heap, size_t size) {
    heap->nursery_goal = MAX(heap->nursery_goal, SMALLEST_NURSERY);
    if (!collect(heap, size)) {
        return false;
    }
    size_t extra = MIN(heap->nursery_goal, (room_left(heap) - size) / 2);
    size_t nursery_size = size + (heap->is_stressed ? 0 : extra);
    bool has_nursery = provide_nursery(heap, nursery_size);
    if (has_nursery && extra < heap->nursery_goal) {
        // What a larger nursery has touched is no longer charged, so it must go back.
        size_t kept = align_up(nursery_size, host_page_size());
        pages_discard(heap->nursery.base + kept, heap->nursery.size - kept);
    } else if (has_nursery && heap->uses_huge_pages) {
        pages_prefer_huge(heap->nursery.base, nursery_size);
    }
    reset_nursery(heap, has_nursery ? nursery_size : 0);
    return has_nursery;
}

void *heap_allocate(Heap *heap, size_t size) {
    StoreContext *context = heap->context;
    if (size > (uintptr_t)context->heap_limit - (uintptr_t)context->heap_next &&
        !make_room(heap, size)) {
        return NULL;
    }
    uint8_t *object = context->heap_next;
    context->heap_next += size;
    return object;
}

void heap_remember(Heap *heap, uint64_t *slots, size_t count) {
    StoreContext *context = heap->context;
    if (!range_holds(context->old, (uintptr_t)slots)) {
        return;
    }
    for (uint64_t *slot = slots; slot < slots + count; slot++) {
        if (range_holds(context->young, *slot) &&
            context->remembered_next != context->remembered_last) {
            *context->remembered_next++ = slot;
        }
    }
}

bool heap_collect(Heap *heap) {
    return young_size(heap) + space_used(&heap->old) == 0 || run_major(heap);
}

static void finalize_all(const HostObject *list) {
    for (const HostObject *host = list; host != NULL; host = host->next) {
        host->finalizer(host->data);
    }
}

void heap_free(Heap *heap) {
    finalize_all(heap->young_hosts);
    finalize_all(heap->old_hosts);
    pages_release(heap->nursery);
    pages_release(heap->old.reservation);
    pages_release(heap->remembered);
}
