// Each shared memory has one queue of waiters, oldest first, under its lock. A waiter sleeps on a
// word of its own, so that a notification wakes exactly those that it counts.
#include "runtime/execute/wait.h"

#include "runtime/execute/interruption.h"
#include "runtime/platform/thread.h"

struct Waiter {
    Waiter *previous;
    Waiter *next;
    uint64_t address;
    atomic_uint is_woken; // set, under the lock, when it is taken from the queue
};

static void enqueue(LinearMemory *linear, Waiter *waiter) {
    waiter->previous = linear->last_waiter;
    *(waiter->previous != NULL ? &waiter->previous->next : &linear->first_waiter) = waiter;
    linear->last_waiter = waiter;
}

static void dequeue(LinearMemory *linear, const Waiter *waiter) {
    *(waiter->previous != NULL ? &waiter->previous->next : &linear->first_waiter) = waiter->next;
    *(waiter->next != NULL ? &waiter->next->previous : &linear->last_waiter) = waiter->previous;
}

static uint64_t load(const LinearMemory *linear, uint64_t address, unsigned size) {
    const void *place = linear->context->base + address;
    return size == sizeof(uint32_t) ? __atomic_load_n((const uint32_t *)place, __ATOMIC_SEQ_CST)
                                    : __atomic_load_n((const uint64_t *)place, __ATOMIC_SEQ_CST);
}

static void sleep_until_woken(wm_store *store, Waiter *waiter, int64_t timeout_nanoseconds) {
    uint64_t deadline =
        timeout_nanoseconds < 0 ? NO_DEADLINE : monotonic_time() + (uint64_t)timeout_nanoseconds;
    bool has_time = true;
    while (has_time && !atomic_load(&waiter->is_woken) && blocking_begin(store)) {
        has_time = thread_sleep(&waiter->is_woken, deadline);
        blocking_end();
    }
}

WaitOutcome memory_wait(wm_memory *memory, uint64_t address, uint64_t expected, unsigned size,
                        int64_t timeout_nanoseconds) {
    LinearMemory *linear = memory->linear;
    Waiter waiter = {.address = address};
    WaitOutcome outcome = WAIT_NOT_EQUAL;
    lock_acquire(&linear->lock);
    if (load(linear, address, size) == expected) {
        enqueue(linear, &waiter);
        lock_release(&linear->lock);
        sleep_until_woken(memory->store, &waiter, timeout_nanoseconds);
        // Taking the lock also keeps `waiter` alive until its notifier is done with it.
        lock_acquire(&linear->lock);
        outcome = atomic_load(&waiter.is_woken) ? WAIT_WOKEN : WAIT_TIMED_OUT;
        if (outcome == WAIT_TIMED_OUT) {
            dequeue(linear, &waiter);
        }
    }
    lock_release(&linear->lock);
    return outcome;
}

uint32_t memory_notify(wm_memory *memory, uint64_t address, uint32_t count) {
    LinearMemory *linear = memory->linear;
    uint32_t woken = 0;
    lock_acquire(&linear->lock);
    for (Waiter *waiter = linear->first_waiter; waiter != NULL && woken < count;
         waiter = waiter->next) {
        if (waiter->address == address) {
            dequeue(linear, waiter);
            atomic_store(&waiter->is_woken, true);
            thread_wake(&waiter->is_woken);
            woken++;
        }
    }
    lock_release(&linear->lock);
    return woken;
}
