// Each shared memory has one queue of waiters, oldest first, under its lock. A waiter sleeps on a
// word of its own, so that a notification wakes exactly those that it counts.
//
// Fuel must end a guest that waits in vain. So if the guest is metered, a short wait on a memory
// that no other store holds is a sleep that costs fuel, and a long one traps once every other store
// that holds the memory is gone or waits without end.
//
// A guest can make such stores itself, by spawning threads. So a thread also pays for a short wait
// that times out, and a long one traps once all threads of its guest are in long waits.
#include "runtime/execute/wait.h"

#include "runtime/execute/interruption.h"
#include "runtime/execute/slices.h"
#include "runtime/execute/task.h"
#include "runtime/instance/thread_group.h"
#include "runtime/platform/sync.h"

enum {
    LONGEST_SHORT_WAIT = 1000000000, // in nanoseconds, as are the next two
    SLEEP_PER_FUEL = 100000,
    // A long wait looks for a deadlock this often. Until the first look, a host that is still
    // starting its threads may share the memory.
    DEADLOCK_PERIOD = 100000000,
};

static void enqueue(LinearMemory *linear, Waiter *waiter) {
    waiter->previous = linear->last_waiter;
    *(waiter->previous != NULL ? &waiter->previous->next : &linear->first_waiter) = waiter;
    linear->last_waiter = waiter;
}

static void set_stuck(Waiter *waiter, bool is_stuck) {
    if (is_stuck != waiter->is_stuck) {
        waiter->group->stuck_count += is_stuck ? 1U : -1U;
        waiter->is_stuck = is_stuck;
    }
}

static void dequeue(LinearMemory *linear, Waiter *waiter) {
    set_stuck(waiter, false);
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
        if (store->pause & PAUSE_FOR_TIME) {
            blocking_end();
            break;
        }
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

// Its threads may wait on different memories. One that a store outside holds too may yet be woken.
static bool whole_group_is_stuck(const LinearMemory *linear, Waiter *waiter) {
    const ThreadGroup *group = waiter->group;
    if (group == NULL || atomic_load(&waiter->is_woken)) {
        return false;
    }
    unsigned store_count = group->store_count;
    set_stuck(waiter, linear->holders <= store_count);
    return group->stuck_count == store_count && group->store_count == store_count;
}

// It holds the lock but while it sleeps. Taking it again also keeps the waiter alive until its
// notifier is done with it.
static Stop wait_in_queue(Waiter *waiter) {
    LinearMemory *linear = waiter->memory->linear;
    wm_store *store = waiter->memory->store;
    for (;;) {
        uint64_t look = waiter->may_trap ? monotonic_time() + DEADLOCK_PERIOD : NO_DEADLINE;
        lock_release(&linear->lock);
        bool is_time = sleep_until(store, waiter, MIN(look, waiter->deadline));
        bool is_over = atomic_load(&waiter->is_woken) || store->interruptions != 0 ||
                       monotonic_time() >= waiter->deadline;
        wm_task *paused = is_over ? NULL : slice_task_to_pause(store);
        lock_acquire(&linear->lock);
        if (is_over) {
            return 0;
        }
        if (paused != NULL) {
            paused->step = STEP_WAIT;
            return STOP_PAUSE;
        }
        if (is_time && (nobody_can_wake(linear, waiter) || whole_group_is_stuck(linear, waiter))) {
            return TRAP_DEADLOCK;
        }
    }
}

static HostResult finish_wait(Waiter *waiter, Stop stop) {
    LinearMemory *linear = waiter->memory->linear;
    bool is_woken = atomic_load(&waiter->is_woken);
    if (!is_woken && stop != STOP_PAUSE) {
        dequeue(linear, waiter);
    }
    lock_release(&linear->lock);
    if (!is_woken && stop == 0 && waiter->fuel_if_timed_out != 0) {
        Meter meter = {.store = waiter->memory->store, .spends_fuel = true};
        meter_spend(&meter, waiter->fuel_if_timed_out);
        stop = meter.trap;
    }
    return (HostResult){is_woken ? WAIT_WOKEN : WAIT_TIMED_OUT, stop};
}

HostResult memory_wait(wm_memory *memory, uint64_t address, uint64_t expected, unsigned size,
                       int64_t timeout_nanoseconds, Meter *meter) {
    LinearMemory *linear = memory->linear;
    uint64_t timeout = (uint64_t)timeout_nanoseconds;
    bool is_short = timeout <= LONGEST_SHORT_WAIT;
    wm_task *task = task_of_call(memory->store->call);
    Waiter on_stack;
    Waiter *waiter = task != NULL ? &task->waiter : &on_stack;
    *waiter = (Waiter){
        .memory = memory,
        .address = address,
        .deadline = timeout_nanoseconds < 0 ? NO_DEADLINE : monotonic_time() + timeout,
        .may_trap = meter->spends_fuel && !is_short,
        .group = memory->store->group,
    };
    lock_acquire(&linear->lock);
    bool is_sleep = is_short && linear->holders <= 1;
    if (is_short && !is_sleep && meter->spends_fuel && waiter->group != NULL) {
        waiter->fuel_if_timed_out = (uint32_t)(timeout / SLEEP_PER_FUEL);
    }
    if (load(linear, address, size) != expected ||
        (is_sleep && !meter_spend(meter, timeout / SLEEP_PER_FUEL))) {
        lock_release(&linear->lock);
        return (HostResult){WAIT_NOT_EQUAL, meter->trap};
    }
    enqueue(linear, waiter);
    return finish_wait(waiter, wait_in_queue(waiter));
}

HostResult memory_wait_again(Waiter *waiter) {
    lock_acquire(&waiter->memory->linear->lock);
    return finish_wait(waiter, wait_in_queue(waiter));
}

void memory_wait_cancel(Waiter *waiter) {
    lock_acquire(&waiter->memory->linear->lock);
    finish_wait(waiter, 0);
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
