// Makes, grows and shares linear memories, within the limits of their stores.
//
// No limit counts addresses that hold nothing: guards, and a shared memory's room to grow. So these
// are taken only while they can be spared, and a module gets no more of them for having many
// memories.
#include "runtime/instance/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/instance/store.h"
#include "runtime/platform/page_image.h"
#include "wasm/limits.h"

_Static_assert(WM_GUARDED_SIZE == ((uint64_t)1 << 32) + MEMORY_GUARD_SIZE, "hosts know this size");
static const uint64_t guarded_reservation_size = WM_GUARDED_SIZE;
// Under a lower limit on address space, guarded memories would soon use it all.
static const uint64_t least_limit_for_guards = (uint64_t)256 << 30;
// No host has more address space, and no sum of a few such sizes overflows.
static const uint64_t largest_memory = (uint64_t)1 << 47;
// A shared memory can never move, so it claims address space for its maximum, up to this much.
static const uint64_t largest_fixed_reservation = (uint64_t)1 << 36;

// Of the last addresses, so many are for stores that hold no more than `small_store_bytes`.
static const uint64_t addresses_for_small_stores = (uint64_t)16 << 30;
static const uint64_t small_store_bytes = (uint64_t)64 << 20;

enum {
    // A fixed reservation shrinks toward a limit by one part in this many at a time.
    RESERVATION_STEP_PARTS = 16,
    // The memories of a module that defines more get no guards, and divide one fixed reservation.
    FEW_MEMORIES = 8,
    // Room to grow splits a mapping in two, and Linux allows a process 65,530. Once so many fixed
    // reservations have it, a module with more than a few memories gets none.
    MANY_FIXED_RESERVATIONS = 4096,
    // What is left free is at least one part in this many of the room that all of them hold.
    HELD_ROOM_PARTS = 4,
    // While there are addresses to spare, a shared memory gets this much however much is held.
    LEAST_FIXED_RESERVATION = 256 << 20,
};

// The fixed reservations of the whole process that have room to grow, and the sum of that room.
static atomic_size_t fixed_count;
static atomic_size_t fixed_room;

// Saturates at a size that no memory can have.
static uint64_t bytes_of_pages(const LinearMemory *linear, uint64_t pages) {
    return MIN(pages, (largest_memory >> linear->page_size_log2) + 1) << linear->page_size_log2;
}

// Never zero, so that even an empty memory has an address.
static size_t mapping_size(uint64_t bytes) {
    return align_up(MAX(bytes, 1), host_page_size());
}

bool guards_can_be_had(void) {
    return address_space_allows(least_limit_for_guards) &&
           address_space_can_spare(guarded_reservation_size);
}

// Under a low limit on address space, that limit is the one that the host has chosen.
static bool would_take_last_addresses(uint64_t size) {
    return address_space_allows(least_limit_for_guards) &&
           !address_space_has_room(size + addresses_for_small_stores) &&
           address_space_has_room(size);
}

bool addresses_allow(const wm_store *store, uint64_t size) {
    return quota_bytes_used(&store->quota) + size <= small_store_bytes ||
           !would_take_last_addresses(size);
}

static bool reserve_guarded(LinearMemory *linear) {
    wm_engine *engine = linear->engine;
    if (engine->has_automatic_bounds && !address_space_allows(least_limit_for_guards)) {
        pool_drain(&engine->memories); // the limit has been lowered
        return false;
    }
    if (pool_take(&engine->memories, guarded_reservation_size, &linear->reservation)) {
        return true;
    }
    bool may_reserve = engine->has_automatic_bounds
                           ? address_space_can_spare(guarded_reservation_size)
                           : !would_take_last_addresses(guarded_reservation_size);
    return may_reserve && pages_reserve(&linear->reservation, guarded_reservation_size);
}

// Where address space is short, the memory gets less room than its maximum, and growth fails early.
// It leaves as much as it takes, and a share of what the others hold, to the other memories, the
// collected heap and the host.
static uint64_t fixed_size(const LinearMemory *linear, uint32_t count, uint64_t initial_size) {
    uint64_t size = largest_fixed_reservation;
    if (count > FEW_MEMORIES) {
        size = fixed_count < MANY_FIXED_RESERVATIONS ? size / count : 0;
    }
    size = MIN(size, bytes_of_pages(linear, linear->maximum_pages));
    uint64_t least = MIN(size, LEAST_FIXED_RESERVATION);
    while (size > initial_size &&
           !address_space_has_room(2 * size + fixed_room / HELD_ROOM_PARTS)) {
        size -= MAX(size / RESERVATION_STEP_PARTS, 1);
    }
    return size < least && address_space_can_spare(least) ? least : size;
}

static bool reserve_fixed(LinearMemory *linear, uint32_t count, uint64_t initial_size) {
    uint64_t size = fixed_size(linear, count, initial_size);
    while (!pages_reserve(&linear->reservation, mapping_size(MAX(size, initial_size)))) {
        if (size <= initial_size) {
            return false;
        }
        size /= 2;
    }
    linear->room_to_grow = linear->reservation.size - mapping_size(initial_size);
    fixed_count += linear->room_to_grow != 0;
    fixed_room += linear->room_to_grow;
    return true;
}

// Chooses the backing. The reservation stays empty if this fails.
static bool reserve(const wm_memory *memory, uint32_t count, uint64_t initial_size) {
    LinearMemory *linear = memory->linear;
    const wm_engine *engine = linear->engine;
    bool can_be_guarded = (memory->type.flags & (WM_ADDRESS_64 | WM_BYTE_PAGES)) == 0 &&
                          (count <= FEW_MEMORIES || !engine->has_automatic_bounds);
    if (can_be_guarded && engine->settings.options.bounds == BOUNDS_GUARD) {
        if (reserve_guarded(linear)) {
            linear->backing = BACKING_GUARDED;
            return true;
        }
        if (!engine->has_automatic_bounds) {
            return false;
        }
    }
    if (!addresses_allow(memory->store, initial_size)) {
        return false;
    }
    if (memory->type.flags & WM_SHARED) {
        linear->backing = BACKING_FIXED;
        return reserve_fixed(linear, count, initial_size);
    }
    linear->backing = BACKING_MOVABLE;
    return pages_allocate(&linear->reservation, mapping_size(initial_size));
}

static void choose_page_size(const LinearMemory *linear) {
    if (linear->engine->settings.uses_huge_pages) {
        pages_prefer_huge(linear->reservation.base, linear->reservation.size);
    }
}

static bool extend(LinearMemory *linear, size_t size) {
    if (!linear->has_image) {
        return pages_extend(&linear->reservation, size);
    }
    linear->has_image = !pages_extend_by_copying(&linear->reservation, size, linear->kept.size);
    return !linear->has_image;
}

static bool resize(const wm_memory *memory, uint64_t size) {
    LinearMemory *linear = memory->linear;
    Reservation *reservation = &linear->reservation;
    if (linear->backing == BACKING_MOVABLE) {
        if (size > reservation->size) {
            if (!addresses_allow(memory->store, size) || !extend(linear, mapping_size(size))) {
                return false;
            }
            choose_page_size(linear);
        }
        linear->context->base = reservation->base;
    } else {
        size_t open = align_up(linear->context->size, host_page_size());
        size_t wanted = align_up(size, host_page_size());
        if (wanted > reservation->size || !pages_open(reservation->base + open, wanted - open)) {
            return false;
        }
    }
    __atomic_store_n(&linear->context->size, size, __ATOMIC_RELEASE);
    return true;
}

static void linear_release(LinearMemory *linear) {
    if (atomic_fetch_sub(&linear->holders, 1) > 1) {
        return;
    }
    if (linear->backing == BACKING_GUARDED && linear->reservation.size != 0 &&
        pages_close(linear->reservation.base, linear->context->size)) {
        pool_give(&linear->engine->memories, linear->reservation);
    } else {
        pages_release(linear->reservation);
    }
    if (linear->room_to_grow != 0) {
        fixed_count--;
        fixed_room -= linear->room_to_grow;
    }
    fork_guard_remove(&linear->fork_guard);
    free(linear);
}

void memory_release(wm_memory *memory) {
    if (memory->linear != NULL) {
        linear_release(memory->linear);
        memory->linear = NULL;
        quota_give(&memory->store->quota, memory->bytes_charged);
    }
}

static void finalize_memory(void *memory) {
    memory_release(memory);
}

// Another store may have grown a shared memory, so what is due is not just the latest growth.
static uint64_t bytes_due(const wm_memory *memory, uint64_t size) {
    uint64_t charged = memory->payer->bytes_charged;
    return size - MIN(size, charged);
}

static bool limits_allow(const wm_memory *memory, uint64_t size) {
    return size <= largest_memory && size <= memory->store->quota.limits[WM_LIMIT_MEMORY_BYTES] &&
           bytes_due(memory, size) <= quota_room(&memory->store->quota);
}

// Collects if only the heap may be in the way. That runs finalizers, so the lock must not be held.
static bool limits_make_way(const wm_memory *memory, uint64_t size) {
    if (size <= memory->store->quota.limits[WM_LIMIT_MEMORY_BYTES]) {
        heap_yield(&memory->store->heap, bytes_due(memory, size));
    }
    return limits_allow(memory, size);
}

static bool resize_and_charge(const wm_memory *memory, uint64_t size) {
    Quota *quota = &memory->store->quota;
    uint64_t due = bytes_due(memory, size);
    if (!quota_take(quota, due)) {
        return false;
    }
    if (!resize(memory, size)) {
        quota_give(quota, due);
        return false;
    }
    memory->payer->bytes_charged += due;
    return true;
}

static wm_error *past_limit(uint64_t pages) {
    return failure_new(WM_ERROR_LIMIT, "a memory of %" PRIu64 " pages is past the memory limit",
                       pages);
}

static wm_memory *record_new(wm_store *store, const wm_extern_type *type) {
    wm_memory *memory = store_allocate_state(store, sizeof *memory, finalize_memory, OWNED_MEMORY);
    if (memory != NULL) {
        memory->store = store;
        memory->type = *type;
        memory->payer = memory;
        if (type->flags & WM_SHARED) {
            memory->next_shared = store->shared_memories;
            store->shared_memories = memory;
        }
    }
    return memory;
}

// They lie on the stacks of threads that the child of a fork does not have.
static void forget_waiters(ForkGuard *guard) {
    LinearMemory *linear = CONTAINER_OF(guard, LinearMemory, fork_guard);
    linear->first_waiter = NULL;
    linear->last_waiter = NULL;
}

static wm_error *give_bytes(wm_memory *memory, uint32_t count, uint64_t pages) {
    LinearMemory *linear = memory->linear;
    uint64_t size = bytes_of_pages(linear, pages);
    if (!limits_make_way(memory, size)) {
        return past_limit(pages);
    }
    if (!reserve(memory, count, size) &&
        !(heap_yield_pages(&memory->store->heap) && reserve(memory, count, size))) {
        return failure_new(WM_ERROR_OUT_OF_MEMORY,
                           "no address space is left for a memory of %" PRIu64 " pages", pages);
    }
    choose_page_size(linear);
    linear->context->base = linear->reservation.base;
    return resize_and_charge(memory, size) ? NULL : failure_out_of_memory();
}

// It has no bytes yet. Null if memory is short.
static wm_memory *empty_memory_new(wm_store *store, const wm_extern_type *type,
                                   MemoryContext *context) {
    wm_memory *result = record_new(store, type);
    LinearMemory *linear = result == NULL ? NULL : malloc(sizeof *linear);
    if (linear == NULL) {
        return NULL;
    }
    *linear = (LinearMemory){
        .context = context != NULL ? context : &linear->own_context,
        .page_size_log2 = type->flags & WM_BYTE_PAGES ? 0 : DEFAULT_PAGE_SIZE_LOG2,
        .maximum_pages = type->limits.maximum,
        .engine = store->engine,
        .holders = 1,
    };
    if (type->flags & WM_SHARED) {
        fork_guard_add(&linear->fork_guard, &linear->lock, forget_waiters);
    }
    result->linear = linear;
    return result;
}

wm_error *memory_attach(wm_store *store, const wm_extern_type *type, MemoryContext *context,
                        MemoryBacking backing, Owner owner, wm_memory **memory) {
    wm_memory *result = empty_memory_new(store, type, context);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    result->linear->backing = backing;
    result->linear->owner = owner;
    *memory = result;
    return NULL;
}

wm_error *memory_new(wm_store *store, const wm_extern_type *type, MemoryContext *context,
                     uint32_t count, wm_memory **memory) {
    wm_memory *result = empty_memory_new(store, type, context);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    wm_error *error = give_bytes(result, count, type->limits.minimum);
    if (error != NULL) {
        memory_release(result);
        return error;
    }
    *memory = result;
    return NULL;
}

static uint64_t grow_without_collecting(wm_memory *memory, uint64_t pages) {
    LinearMemory *linear = memory->linear;
    lock_acquire(&linear->lock);
    uint64_t old_pages = linear->context->size >> linear->page_size_log2;
    bool has_grown = pages == 0;
    if (pages != 0 && pages <= linear->maximum_pages - old_pages) {
        uint64_t size = bytes_of_pages(linear, old_pages + pages);
        if (linear->owner.is_foreign) {
            has_grown = size <= largest_memory && owner_grows(&linear->owner, size);
        } else {
            has_grown = limits_allow(memory, size) && resize_and_charge(memory, size);
        }
    }
    lock_release(&linear->lock);
    return has_grown ? old_pages : GROWTH_FAILED;
}

uint64_t memory_grow(wm_memory *memory, uint64_t pages) {
    const LinearMemory *linear = memory->linear;
    uint64_t old_pages = memory_pages(memory);
    bool is_allowed = pages != 0 && pages <= linear->maximum_pages - old_pages &&
                      !linear->owner.is_foreign &&
                      limits_make_way(memory, bytes_of_pages(linear, old_pages + pages));
    uint64_t outcome = grow_without_collecting(memory, pages);
    if (outcome == GROWTH_FAILED && is_allowed && heap_yield_pages(&memory->store->heap)) {
        outcome = grow_without_collecting(memory, pages);
    }
    return outcome;
}

static wm_memory *find_shared(const wm_store *store, const LinearMemory *linear) {
    wm_memory *known = store->shared_memories;
    while (known != NULL && known->linear != linear) {
        known = known->next_shared;
    }
    return known;
}

// The first store may be changing the minimum in its own copy of the type.
static wm_memory *record_like(const wm_memory *memory, wm_store *store) {
    wm_extern_type type = {
        .kind = EXTERN_MEMORY,
        .flags = memory->type.flags,
        .limits = {0, memory->linear->maximum_pages, true, memory->type.limits.is_64},
    };
    return record_new(store, &type);
}

wm_error *memory_share(wm_memory *memory, wm_store *store, wm_memory **shared) {
    LinearMemory *linear = memory->linear;
    wm_memory *result = find_shared(store, linear);
    if (result == NULL) {
        result = record_like(memory, store);
        if (result == NULL) {
            return failure_out_of_memory();
        }
        uint64_t size = memory_size(memory);
        if (!limits_make_way(result, size) || !quota_take(&store->quota, size)) {
            return past_limit(size >> linear->page_size_log2);
        }
        atomic_fetch_add(&linear->holders, 1);
        result->linear = linear;
        result->bytes_charged = size;
    }
    *shared = result;
    return NULL;
}

wm_memory *memory_lend(wm_memory *memory, wm_store *store) {
    wm_memory *result = find_shared(store, memory->linear);
    if (result != NULL) {
        return result;
    }
    result = record_like(memory, store);
    if (result != NULL) {
        atomic_fetch_add(&memory->linear->holders, 1);
        result->linear = memory->linear;
        result->payer = memory->payer;
    }
    return result;
}

// ---- For checkpoints ----------------------------------------------------------------------------

Reservation memory_keep(wm_memory *memory) {
    LinearMemory *linear = memory->linear;
    memory->is_kept = true;
    if (linear->backing != BACKING_MOVABLE) {
        return (Reservation){linear->reservation.base,
                             align_up(linear->context->size, host_page_size())};
    }
    linear->has_image = true;
    linear->kept = linear->reservation;
    return linear->kept;
}

// Closing the end of a mapping makes no new one. Should it fail all the same, the guest could reach
// a few pages too many, but they are its own, and hold zeros.
void memory_return(wm_memory *memory, uint64_t size) {
    LinearMemory *linear = memory->linear;
    if (linear->backing != BACKING_MOVABLE) {
        size_t kept = align_up(size, host_page_size());
        uint8_t *start = linear->reservation.base + kept;
        size_t gained = align_up(linear->context->size, host_page_size()) - kept;
        if (!pages_close(start, gained)) {
            pages_discard(start, gained);
        }
    } else if (linear->reservation.base != linear->kept.base) {
        pages_release(linear->reservation);
        linear->reservation = linear->kept;
        linear->has_image = true;
    }
    *linear->context = (MemoryContext){linear->reservation.base, size};
    quota_give(&memory->store->quota, memory->bytes_charged - size);
    memory->bytes_charged = size;
}

void memory_stop_keeping(wm_memory *memory) {
    LinearMemory *linear = memory->linear;
    if (linear->reservation.base != linear->kept.base) {
        pages_release(linear->kept);
    }
    linear->kept = (Reservation){0};
    memory->is_kept = false;
}
