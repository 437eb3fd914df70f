// Decides when each phase of collection runs and how large the nursery is, within the limits.
//
// The heap is charged for all that it may touch before it next decides, so no collection takes it
// past a limit. Each rule here keeps the work of collecting within a constant factor of the bytes
// allocated.
#include "runtime/gc/heap.h"

#include "runtime/gc/collector.h"

enum {
    // A small nursery stays in the cache. A large one gives its objects more time to die.
    SMALLEST_NURSERY = 1 << 20,
    LARGEST_NURSERY = 16 << 20, // unless the roots of a minor collection are larger
    // It doubles when more than one part in the first many survives, and halves below the second.
    GROWING_SURVIVAL_PARTS = 64,
    SHRINKING_SURVIVAL_PARTS = 512,
    // An object is large from this size on. A smaller one would waste more of its last page, and
    // let a guest use up the mappings that a process may have.
    LARGE_SIZE = 1 << 20,
    // Under a low limit, so is one that takes one part in this many of it: a copy might not fit.
    LARGE_PARTS = 16,
    SMALLEST_LARGE_SIZE = 128 << 10,

    // Marking starts when the old generation has grown by one part in this many of what was alive,
    // or by SMALLEST_GROWTH if that is more. More parts save memory, and cost more markings.
    GROWTH_PARTS = 8,
    SMALLEST_GROWTH = 16 << 20,
    // In eighths of that growth: the holes that call for a compaction when a marking ends, and the
    // garbage and holes together that start one. The first is above what a steady heap leaves.
    COMPACTING_EIGHTHS = 11,
    MOST_EIGHTHS = 12,
    // While it is under way the nursery is this many times smaller, which keeps the steps short.
    MARKING_NURSERY_PARTS = 16,
    // A step marks this many bytes for each that the nursery holds. A slower pace makes shorter
    // steps, and lets more garbage gather meanwhile.
    MARKING_PACE = 32,

    // The remembered list has a slot for each object that the nursery may hold, and one for this
    // many words of the old generation. A longer list takes more memory. A shorter one overflows
    // sooner, and then all those words are scanned.
    WORDS_PER_REMEMBERED_SLOT = 64,
    SMALLEST_REMEMBERED = 4096, // bytes
    // While every store is remembered, code comes back after allocating this much, so that a list
    // that is half full can be emptied in time.
    WATCHFUL_WINDOW = 16 << 10,
    // A heap is exhausted when its limits leave less free than one part in this many of what is
    // alive. A fuller one would spend all its time collecting.
    LEAST_FREE_PARTS = 32,

    // So many new host objects call for a collection, and one more for so much of its work.
    HOSTS_PER_COLLECTION = 256,
    ROOT_WORK_PER_HOST = 8,
    LIVE_BYTES_PER_HOST = 4096,

    // Continuations' stacks may grow by this much between two markings, or by all that was alive.
    // Less would keep fewer dead ones, and cost more markings.
    SMALLEST_STACK_GROWTH = 4 << 20,

    // So many refusals of growth in a row each cost a collection. Later ones do ever more rarely.
    EAGER_REFUSALS = 4,
    // The most work that a refusal spends on seeing whether the roots have changed.
    MOST_DIGEST_WORK = 1 << 14,

    // Under stress, the bytes that a stale reference would find.
    POISON = 0xdb,
};

// An old space that outgrows this, or the limit that it began under, has to move.
static const size_t largest_reservation = (size_t)16 << 30;

// ---- Accounts -----------------------------------------------------------------------------------

static size_t nursery_used(const Heap *heap) {
    return (uintptr_t)heap->context->heap_next - heap->context->young.start;
}

// Of its objects, dead or alive.
static size_t old_generation_size(const Heap *heap) {
    return heap->old.occupied * sizeof(Word) + heap->large.old.size;
}

static size_t holes_size(const Heap *heap) {
    return (heap->old.end - heap->old.occupied) * sizeof(Word);
}

static size_t remainder_of(size_t whole, size_t taken) {
    return whole - MIN(whole, taken);
}

// What the limits let the heap take. Other threads of the guest may change that at any time.
static size_t allowance(const Heap *heap) {
    const Quota *account = quota_account(heap->quota);
    const uint64_t *limits = heap->quota->limits;
    return MIN(
        remainder_of(limits[WM_LIMIT_TOTAL_BYTES], account->bytes_used - heap->bytes_charged),
        remainder_of(limits[WM_LIMIT_HEAP_BYTES], account->heap_bytes - heap->bytes_charged));
}

static void charge(Heap *heap, size_t bytes) {
    if (bytes != heap->bytes_charged) {
        Quota *account = quota_account(heap->quota);
        account->bytes_used += bytes - heap->bytes_charged;
        account->heap_bytes += bytes - heap->bytes_charged;
        heap->bytes_charged = bytes;
    }
}

// What they leave beside the old generation.
static size_t room_left(const Heap *heap) {
    size_t taken =
        with_side_tables(old_range(heap).size) + heap->large.old.size + heap->stack_bytes;
    return remainder_of(allowance(heap), taken);
}

// How much the old generation may grow between markings. Near a limit it gets half of what is left.
static size_t growth_allowed(const Heap *heap) {
    size_t left = remainder_of(allowance(heap), with_side_tables(heap->live_size));
    return MIN(MAX(heap->live_size / GROWTH_PARTS, SMALLEST_GROWTH), left / 2);
}

// Brings the charge, the barrier and the limit of allocation up to date. The nursery counts twice,
// since all may survive. Code gets too little of it at a time to make a large object there.
static void publish(Heap *heap) {
    StoreContext *context = heap->context;
    const LargeSpace *large = &heap->large;
    charge(heap, with_side_tables(old_range(heap).size + context->young.size) + heap->nursery.size +
                     heap->remembered.size + large->young.size + large->old.size +
                     large->spare.size + heap->stack_bytes);
    bool watches_all = heap->marking.is_active || large->young.first != NULL;
    context->watched = watches_all ? (AddressRange){1, SIZE_MAX - 1} : context->young;
    size_t window = watches_all ? WATCHFUL_WINDOW : LARGE_SIZE - 1;
    context->heap_limit = (uint8_t *)((uintptr_t)context->heap_next +
                                      MIN(window, context->young.size - nursery_used(heap)));
}

// ---- The nursery and the remembered list --------------------------------------------------------

// Gives it at least `size` bytes, and lets it keep up to `most`. False if it has fewer.
static bool buffer_provide(Buffer *buffer, size_t size, size_t most) {
    size_t wanted = MAX(size, MIN(buffer->size, most));
    if (pages_resize(&buffer->pages, wanted)) {
        buffer->size = wanted;
    }
    return buffer->size >= size;
}

// Empties both. A list without a buffer has only its last slot, so it has always overflowed.
static void reset_young(Heap *heap, size_t nursery_size) {
    StoreContext *context = heap->context;
    size_t slot_count = heap->remembered.size / sizeof(uint64_t *);
    context->remembered_next =
        slot_count > 0 ? (uint64_t **)heap->remembered.pages.base : &heap->only_remembered;
    context->remembered_last = context->remembered_next + MAX(slot_count, 1) - 1;
    context->young = (AddressRange){(uintptr_t)heap->nursery.pages.base, nursery_size};
    context->heap_next = heap->nursery.pages.base;
    publish(heap);
}

void heap_release_young(Heap *heap) {
    buffer_provide(&heap->nursery, 0, 0);
    buffer_provide(&heap->remembered, 0, 0);
    large_list_free(&heap->large.spare);
    reset_young(heap, 0);
}

// ---- Collections --------------------------------------------------------------------------------

// Sizes the old space for `size` more bytes after its end. If addresses are short, it does without
// the half again that makes this rare. The space must be empty, or else the nursery.
static bool fit_old_space(Heap *heap, size_t size) {
    OldSpace *old = &heap->old;
    AddressRange before = old_range(heap);
    size_t needed = before.size + size;
    size_t largest = MIN(allowance(heap), largest_reservation);
    if (needed <= old->objects.size) {
        if (2 * needed + SMALLEST_GROWTH < old->objects.size) {
            old_space_resize(old, needed + SMALLEST_GROWTH, largest);
        }
        return true;
    }
    if (!old_space_resize(old, MAX(needed, MIN(needed + needed / 2, largest)), largest) &&
        !old_space_resize(old, needed + needed / LEAST_FREE_PARTS, largest)) {
        return false;
    }
    if (heap->uses_huge_pages) {
        pages_prefer_huge(old->objects.base, old->objects.size);
    }
    if (old_range(heap).start != before.start && before.size > 0) {
        mark_cancel(heap);
        compact(heap, before.start);
    }
    return true;
}

// The roots cost the same however little was allocated, so the nursery is at least as large.
static void adapt_nursery(Heap *heap, size_t survived) {
    size_t goal = heap->nursery_goal;
    size_t allocated = MAX(nursery_used(heap), SMALLEST_NURSERY);
    if (survived * GROWING_SURVIVAL_PARTS > allocated) {
        goal *= 2;
    } else if (survived * SHRINKING_SURVIVAL_PARTS < allocated) {
        goal /= 2;
    }
    heap->nursery_goal = MAX(MIN(goal, LARGEST_NURSERY), heap->root_work * sizeof(Word));
}

// Leaves no young object, and no room for one. Only the first can fail: most heaps never need an
// old space, so it is not mapped until then.
static bool run_minor(Heap *heap) {
    bool has_young = nursery_used(heap) > 0 || heap->large.young.first != NULL;
    if (has_young && heap->old.objects.size == 0 && !fit_old_space(heap, SMALLEST_NURSERY)) {
        return false;
    }
    if (has_young || heap->marking.is_active) {
        size_t before = heap->old.occupied;
        scavenge(heap);
        adapt_nursery(heap, (heap->old.occupied - before) * sizeof(Word));
        heap->minor_count++;
    }
    if (heap->is_stressed && nursery_used(heap) > 0) {
        memset(heap->nursery.pages.base, POISON, nursery_used(heap));
    }
    reset_young(heap, 0);
    return true;
}

static void poison_holes(const OldSpace *old) {
    const uint64_t *occupied = old_space_bitmap(old, TABLE_OCCUPIED);
    for (size_t end = 0; end < old->end;) {
        size_t start = bitmap_find(occupied, end, old->end, false);
        end = bitmap_find(occupied, start, old->end, true);
        memset(old_space_base(old) + start, POISON, (end - start) * sizeof(Word));
    }
}

static void close_holes(Heap *heap) {
    if (holes_size(heap) > 0) {
        compact(heap, old_range(heap).start);
    }
}

// Gives whether the step has ended the marking. Holes are left for new objects to fill, unless
// there are more than the growth until the next marking could use.
static bool run_marking_step(Heap *heap, size_t budget) {
    if (!mark(heap, budget)) {
        return false;
    }
    heap->major_count++;
    heap->live_size = old_generation_size(heap);
    heap->live_hosts = heap->old_hosts.count;
    heap->live_stack_bytes = heap->stack_bytes;
    if (holes_size(heap) > growth_allowed(heap) / 8 * COMPACTING_EIGHTHS ||
        (heap->is_stressed && heap->major_count % 2 == 0)) {
        close_holes(heap);
    } else if (heap->is_stressed) {
        poison_holes(&heap->old);
    }
    return true;
}

// A marking that is under way would keep what has died since it began. False if interrupted.
static bool run_major(Heap *heap) {
    mark_cancel(heap);
    return heap->old.objects.size == 0 || run_marking_step(heap, SIZE_MAX);
}

// `coming` is what is about to join the old generation. The second rule sees holes that new objects
// do not fit, and ends in a compaction.
static bool is_marking_due(const Heap *heap, size_t coming) {
    size_t size = old_generation_size(heap) + coming;
    size_t growth = growth_allowed(heap);
    size_t more_hosts = heap->live_hosts / 2 + heap->live_size / LIVE_BYTES_PER_HOST +
                        heap->root_work / ROOT_WORK_PER_HOST + HOSTS_PER_COLLECTION;
    return size > heap->live_size + growth ||
           size + holes_size(heap) > heap->live_size + growth / 8 * MOST_EIGHTHS ||
           heap->old_hosts.count > heap->live_hosts + more_hosts;
}

// The size that the nursery has if the limits allow.
static size_t nursery_wanted(const Heap *heap) {
    size_t parts = heap->marking.is_active ? MARKING_NURSERY_PARTS : 1;
    return MAX(heap->nursery_goal / parts, SMALLEST_NURSERY);
}

// Keeps pace with the nursery, and with the large objects that have grown old. A marking is ended
// at once if the large object that is coming would else double the growth.
static size_t step_budget(const Heap *heap, size_t large_promoted, size_t large_coming) {
    size_t size = old_generation_size(heap) + large_coming;
    if (large_coming > 0 && size > heap->live_size + 2 * growth_allowed(heap)) {
        return SIZE_MAX;
    }
    size_t nursery_size = heap->marking.is_active ? nursery_wanted(heap) : SMALLEST_NURSERY;
    return MAX(nursery_size * MARKING_PACE, large_promoted * GROWTH_PARTS);
}

// A minor collection, and a step of marking if one is due. It expects the next minor collection to
// promote as much as this one, and a large object of `large_size` to come.
static bool collect_some(Heap *heap, size_t large_size) {
    size_t words_before = heap->old.occupied;
    size_t large_before = heap->large.old.size;
    if (!run_minor(heap)) {
        return false;
    }
    size_t promoted = (heap->old.occupied - words_before) * sizeof(Word);
    bool is_due =
        heap->marking.is_active || heap->is_stressed || is_marking_due(heap, promoted + large_size);
    // Under stress a marking takes a few steps, however small the heap is.
    size_t budget = heap->is_stressed
                        ? old_generation_size(heap) / 4 + promoted + sizeof(Word)
                        : step_budget(heap, heap->large.old.size - large_before, large_size);
    if (is_due && heap->old.objects.size > 0 && run_marking_step(heap, budget)) {
        heap->refusals = (Refusals){0};
    }
    return true;
}

// ---- Allocation ---------------------------------------------------------------------------------

// What an allocation needs: bytes of the nursery, or the mapping for a large object.
typedef struct Request {
    size_t small_size;
    size_t large_size;
} Request;

static size_t cost_of(Request request) {
    return request.small_size + with_side_tables(request.small_size) + request.large_size;
}

// Whether the limits leave room for it, and for one part in so many of what a collection visits.
// A root counts as a byte: else a table that fills the limit would be visited for each new object.
static bool limits_allow(const Heap *heap, Request request, size_t free_parts) {
    size_t visited = old_generation_size(heap) + (heap->minor_count > 0 ? heap->root_work : 0);
    return room_left(heap) >= cost_of(request) + visited / free_parts;
}

// Shares out the room that the request leaves. The nursery and its copy get under half of it, the
// list an eighth and spare mappings a quarter, so that new memories and tables find some too.
static bool provide_young(Heap *heap, Request request) {
    size_t room = remainder_of(room_left(heap), cost_of(request));
    size_t size = request.small_size;
    size_t most = size + MIN(room / 5, MAX(heap->nursery_goal, LARGEST_NURSERY));
    if (!heap->is_stressed) {
        size = MIN(MAX(size, nursery_wanted(heap)), most);
    }
    if (heap->large.spare.size > room / 4) {
        large_list_free(&heap->large.spare);
    }
    // A nursery that grows is mapped anew, so that all of it can have huge pages.
    bool has_grown = size > heap->nursery.size;
    if (has_grown) {
        buffer_provide(&heap->nursery, 0, 0);
    }
    if ((heap->old.objects.size > 0 && !fit_old_space(heap, size)) ||
        !buffer_provide(&heap->nursery, size, most)) {
        return false;
    }
    if (has_grown && heap->uses_huge_pages) {
        pages_prefer_huge(heap->nursery.pages.base, heap->nursery.pages.size);
    }
    size_t old_size = old_generation_size(heap);
    size_t list = SMALLEST_REMEMBERED + size / 2 + old_size / WORDS_PER_REMEMBERED_SLOT;
    list = old_size > 0 ? list : 0;
    // A list that cannot grow only overflows sooner.
    buffer_provide(&heap->remembered, MIN(list, room / 8), MIN(2 * list, room / 8));
    reset_young(heap, size);
    return true;
}

// Serves the request from what is there, without collecting. Null if a mapping fails.
static void *take(Heap *heap, Request request) {
    if (request.large_size == 0) {
        heap->context->heap_next += request.small_size;
        return heap->context->heap_next - request.small_size;
    }
    return large_space_allocate(&heap->large, request.large_size, heap->uses_huge_pages);
}

// Young large objects bring the next minor collection nearer, and so do remembered slots.
static bool has_room_for(const Heap *heap, Request request) {
    const StoreContext *context = heap->context;
    size_t nursery_size = context->young.size;
    size_t slots_left = (size_t)(context->remembered_last - context->remembered_next);
    if (slots_left * sizeof(uint64_t *) * 2 + SMALLEST_REMEMBERED < heap->remembered.size) {
        return false;
    }
    if (request.large_size == 0) {
        return request.small_size <= nursery_size - nursery_used(heap);
    }
    return heap->large.young.size + request.large_size <= nursery_size &&
           heap->bytes_charged + request.large_size <= allowance(heap);
}

// A minor collection needs to leave only half the margin, so that two complete ones are never close
// together. A complete one also gives back all it can, in case a mapping was what failed.
static void *collect_and_take(Heap *heap, Request request) {
    if (cost_of(request) > allowance(heap) || !collect_some(heap, request.large_size)) {
        return NULL;
    }
    void *object = NULL;
    if (limits_allow(heap, request, 2 * LEAST_FREE_PARTS) && provide_young(heap, request)) {
        object = take(heap, request);
    }
    if (object != NULL) {
        return object;
    }
    heap_release_young(heap);
    heap->nursery_goal = 0;
    if (!run_major(heap)) {
        return NULL;
    }
    close_holes(heap);
    bool fits = limits_allow(heap, request, LEAST_FREE_PARTS) && provide_young(heap, request);
    return fits ? take(heap, request) : NULL;
}

void *heap_allocate(Heap *heap, size_t size) {
    StoreContext *context = heap->context;
    if (LIKELY(size <= (uintptr_t)context->heap_limit - (uintptr_t)context->heap_next)) {
        context->heap_next += size;
        return context->heap_next - size;
    }
    bool is_large =
        size >= MIN(LARGE_SIZE, MAX(allowance(heap) / LARGE_PARTS, SMALLEST_LARGE_SIZE));
    Request request = {is_large ? 0 : size, is_large ? large_mapping_size(size) : 0};
    void *object = has_room_for(heap, request) ? take(heap, request) : NULL;
    if (object == NULL) {
        object = collect_and_take(heap, request);
    }
    publish(heap);
    // Two threads may have found the same room.
    return heap->quota->is_shared && heap->bytes_charged > allowance(heap) ? NULL : object;
}

void heap_expect_host(Heap *heap) {
    if (heap->young_hosts.count >= HOSTS_PER_COLLECTION + heap->root_work / ROOT_WORK_PER_HOST) {
        collect_some(heap, 0);
        publish(heap);
    }
}

bool heap_charge_stack(Heap *heap, size_t size, bool may_collect) {
    size_t growth = MAX(heap->live_size + heap->live_stack_bytes, SMALLEST_STACK_GROWTH);
    size_t margin = 0;
    if (may_collect && (heap->stack_bytes > heap->live_stack_bytes + growth ||
                        heap->bytes_charged + size > allowance(heap))) {
        heap_collect(heap);
        margin = (heap->live_size + heap->stack_bytes) / LEAST_FREE_PARTS;
    }
    if (heap->bytes_charged + size + margin > allowance(heap)) {
        return false;
    }
    heap->stack_bytes += size;
    charge(heap, heap->bytes_charged + size);
    return true;
}

void heap_refund_stack(Heap *heap, size_t size) {
    heap->stack_bytes -= size;
    charge(heap, heap->bytes_charged - size);
}

// ---- Collecting on request ----------------------------------------------------------------------

void heap_close_holes(Heap *heap) {
    close_holes(heap);
    publish(heap);
}

// A few holes are not worth moving every object for.
bool heap_collect(Heap *heap) {
    if (!run_minor(heap)) {
        return false;
    }
    if (run_major(heap) && holes_size(heap) > heap->live_size / LEAST_FREE_PARTS) {
        close_holes(heap);
    }
    heap_release_young(heap);
    fit_old_space(heap, 0);
    return true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a RootVisitor
static void digest_roots(void *context, uint64_t *slots, size_t count) {
    uint64_t *digest = context;
    for (size_t index = 0; index < count; index++) {
        *digest = (*digest ^ slots[index]) * 0x9e3779b97f4a7c15 + 1;
        *digest ^= *digest >> 32;
    }
}

static uint64_t root_digest(Heap *heap) {
    uint64_t digest = 0;
    if (heap->root_work <= MOST_DIGEST_WORK) {
        heap->root_work = heap->mutator->visit_roots(heap, digest_roots, &digest);
    }
    return digest;
}

// Goes no further than it must to leave `size` bytes of the quota.
static void shrink_for(Heap *heap, uint64_t size) {
    if (!run_minor(heap)) {
        return;
    }
    heap_release_young(heap);
    if ((quota_room(heap->quota) < size || heap->is_stressed) && run_major(heap)) {
        publish(heap);
        uint64_t missing = remainder_of(size, quota_room(heap->quota));
        if (missing > 0 && missing <= with_side_tables(holes_size(heap))) {
            close_holes(heap);
        }
    }
    publish(heap);
}

// A guest may ask in vain for ever, and allocates nothing that would pay for the collections. So of
// its refusals in a row only the first few collect, and then the 8th, the 16th and so on.
static bool refusal_collects(uint64_t earlier_count) {
    return earlier_count < EAGER_REFUSALS || is_power_of_two(earlier_count + 1);
}

// Refusals after a change of the roots are counted apart: something has then likely been dropped.
void heap_yield(Heap *heap, uint64_t size) {
    uint64_t room = quota_room(heap->quota);
    if (size <= room ? !heap->is_stressed : size - room > heap->bytes_charged) {
        return;
    }
    Refusals *refusals = &heap->refusals;
    uint64_t digest = root_digest(heap);
    uint64_t *count =
        digest == refusals->root_digest ? &refusals->with_same_roots : &refusals->with_other_roots;
    if (refusal_collects(*count)) {
        shrink_for(heap, size);
        digest = root_digest(heap);
    }
    *count += quota_room(heap->quota) < size;
    refusals->root_digest = digest;
    if (room < size && size <= quota_room(heap->quota)) {
        *refusals = (Refusals){0};
    }
}

bool heap_yield_pages(Heap *heap) {
    return heap->bytes_charged > 0 && refusal_collects(heap->refusals.by_system++) &&
           heap_collect(heap);
}

static void finalize_all(HostList list) {
    for (const HostObject *host = list.first; host != NULL; host = host->next) {
        host->finalizer(host->data);
    }
}

void heap_free(Heap *heap) {
    finalize_all(heap->young_hosts);
    finalize_all(heap->old_hosts);
    charge(heap, 0);
    pages_release(heap->nursery.pages);
    pages_release(heap->remembered.pages);
    old_space_free(&heap->old);
    large_list_free(&heap->large.young);
    large_list_free(&heap->large.old);
    large_list_free(&heap->large.spare);
}
