// Stacks are pooled with their guards in place, so that a new store maps nothing.
#include "runtime/platform/stack.h"

enum {
    // This much at the top of a pooled stack keeps its pages: the next store will write the first
    // few, and its probes will read the last.
    WARM_SIZE = STACK_PROBE_DISTANCE + (64 << 10)
};

static bool acquire(Reservation *stack, ReservationPool *pool, size_t size,
                    bool (*reserve)(Reservation *, size_t)) {
    size_t open_size = align_up(size, host_page_size());
    if (pool_take(pool, STACK_GUARD_SIZE + open_size, stack)) {
        return true;
    }
    if (!reserve(stack, STACK_GUARD_SIZE + open_size)) {
        return false;
    }
    if (!pages_open(stack_bottom(*stack), open_size)) {
        pages_release(*stack);
        return false;
    }
    return true;
}

bool stack_acquire(Reservation *stack, ReservationPool *pool, size_t size) {
    return acquire(stack, pool, size, pages_reserve);
}

bool stack_acquire_for_host(Reservation *stack, ReservationPool *pool, size_t size) {
    return acquire(stack, pool, size, pages_reserve_low);
}

void stack_release(Reservation stack, ReservationPool *pool) {
    size_t open_size = stack.size - STACK_GUARD_SIZE;
    pages_discard(stack_bottom(stack), open_size - MIN(open_size, WARM_SIZE));
    pool_give(pool, stack);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);

void stack_forget_frames(Reservation stack) {
    if (__asan_unpoison_memory_region != NULL) {
        __asan_unpoison_memory_region(stack_bottom(stack), stack.size - STACK_GUARD_SIZE);
    }
}

void stack_discard_below(Reservation stack, const void *end) {
    size_t size = (size_t)((const uint8_t *)end - stack_bottom(stack));
    pages_discard(stack_bottom(stack), size - size % host_page_size());
}
