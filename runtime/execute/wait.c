// Each shared memory has one queue of waiters, oldest first, under its lock. A waiter sleeps on a
// word of its own, so that a notification wakes exactly those that it counts.
//
// Fuel must end a guest that waits in vain. So if the guest is metered, a short wait on a memory
// that no other store holds is a sleep that costs fuel, and a long one traps once every other store
// that holds the memory is gone or waits without end.
#include "runtime/execute/wait.h"

#include "runtime/execute/interruption.h"
#include "runtime/platform/sync.h"

enum {
    LONGEST_SHORT_WAIT = 1000000000, // in nanoseconds, as are the next two
    SLEEP_PER_FUEL = 100000,
    // A long wait looks for a deadlock this often. Until the first look, a host that is still
    // starting its threads may share the memory.
    DEADLOCK_PERIOD = 100000000,
};

struct Waiter {
    Waiter *previous;
    Waiter *next;
    uint64_t address;
    uint64_t deadline;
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

// Gives true if it ended because the time had come.
static bool sleep_until(wm_store *store, Waiter *waiter, uint64_t deadline) {
    bool has_time = true;
    while (has_time && !atomic_load(&waiter->is_woken) && blocking_begin(store)) {
        uint64_t until =
            store->uses_signals ? deadline : MIN(deadline, monotonic_time() + POLLING_NANOSECONDS);
        has_time = thread_sleep(&waiter->is_woken, until) || until < deadline;
        blocking_end();
    }
    return !has_time;
}

// Each holder is a store, and so has at most one waiter.
static bool nobody_can_wake(const LinearMemory *linear, const Waiter *waiter) {
    size_t stuck_count = 0;
    for (const Waiter *other = linear->first_waiter; other != NULL; other = other->next) {
        stuck_count += other == waiter || other->deadline == NO_DEADLINE;
    }
    return !atomic_load(&waiter->is_woken) && stuck_count >= linear->holders;
}

// It holds the lock but while it sleeps. Taking it again also keeps the waiter alive until its
// notifier is done with it.
static void wait_in_queue(wm_memory *memory, Waiter *waiter, bool may_trap, Meter *meter) {
    LinearMemory *linear = memory->linear;
    for (;;) {
        uint64_t look = may_trap ? monotonic_time() + DEADLOCK_PERIOD : NO_DEADLINE;
        lock_release(&linear->lock);
        bool is_time = sleep_until(memory->store, waiter, MIN(look, waiter->deadline));
        lock_acquire(&linear->lock);
        if (!is_time || waiter->deadline <= look) {
            return;
        }
        if (nobody_can_wake(linear, waiter)) {
            meter->trap = TRAP_DEADLOCK;
            return;
        }
    }
}

WaitOutcome memory_wait(wm_memory *memory, uint64_t address, uint64_t expected, unsigned size,
                        int64_t timeout_nanoseconds, Meter *meter) {
    LinearMemory *linear = memory->linear;
    uint64_t timeout = (uint64_t)timeout_nanoseconds;
    bool is_short = timeout <= LONGEST_SHORT_WAIT;
    Waiter waiter = {
        .address = address,
        .deadline = timeout_nanoseconds < 0 ? NO_DEADLINE : monotonic_time() + timeout,
    };
    WaitOutcome outcome = WAIT_TIMED_OUT;
    lock_acquire(&linear->lock);
    if (load(linear, address, size) != expected) {
        outcome = WAIT_NOT_EQUAL;
    } else if (!is_short || linear->holders > 1 || meter_spend(meter, timeout / SLEEP_PER_FUEL)) {
        enqueue(linear, &waiter);
        wait_in_queue(memory, &waiter, meter->spends_fuel && !is_short, meter);
        if (atomic_load(&waiter.is_woken)) {
            outcome = WAIT_WOKEN;
        } else {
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
