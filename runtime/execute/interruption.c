// An interruption sets a flag in the store, and sends one signal to the store's thread. A call
// publishes its thread and then reads the flag. So at least one of them sees the other.
//
// It also marks the store's limit on the stack, which code without signals reads. A call that sets
// that limit does so before it reads the flag, so a mark that it overwrites is not missed.
#include "runtime/execute/interruption.h"

#include "runtime/instance/thread_group.h"
#include "runtime/platform/signals.h"

enum {
    // Between two looks at an interrupter, which has only a few system calls to make.
    PAUSE_NANOSECONDS = 20000
};

static void raise_flag(wm_store *store, _Atomic(uint8_t) *flags, uint8_t flag) {
    store->interrupter_count++;
    *flags |= flag;
    store->context.stack_limit |= STACK_LIMIT_INTERRUPTED;
    if (store->uses_signals) {
        signals_interrupt((int)(store->ticket & TICKET_THREAD_MASK));
    }
    store->interrupter_count--;
}

// A thread's store lasts while its leader counts an interrupter.
void store_interrupt_threads(wm_store *store) {
    store->interrupter_count++;
    const ThreadGroup *group = store->group;
    const GuestThread *thread = group != NULL && group->leader == store ? group->threads : NULL;
    for (; thread != NULL; thread = thread->next) {
        wm_store *spawned = thread->store;
        if (spawned != NULL) {
            raise_flag(spawned, &spawned->interruptions, INTERRUPTION_BY_GROUP);
        }
    }
    store->interrupter_count--;
}

void store_interrupt(wm_store *store, Interruption cause) {
    store->interrupter_count++;
    raise_flag(store, &store->interruptions, cause);
    store_interrupt_threads(store);
    store->interrupter_count--;
}

void store_request_pause(wm_store *store) {
    raise_flag(store, &store->pause, PAUSE_FOR_TIME);
}

void store_clear_interruptions(wm_store *store, unsigned causes) {
    store->context.stack_limit &= ~STACK_LIMIT_INTERRUPTED;
    store->interruptions &= (uint8_t)~causes;
    if (store_must_stop(store)) {
        store->context.stack_limit |= STACK_LIMIT_INTERRUPTED;
    }
}

void interruption_wait(const wm_store *store) {
    atomic_uint never = 0;
    while (store->interrupter_count != 0) {
        thread_sleep(&never, monotonic_time() + PAUSE_NANOSECONDS);
    }
}

void interruption_settle(const wm_store *store) {
    interruption_wait(store);
    signals_settle();
}

static void time_out(Alarm *alarm) {
    store_interrupt(CONTAINER_OF(alarm, wm_store, timeout), INTERRUPTION_TIMED_OUT);
}

// Most stores never have one, and take no lock.
static void cancel_timeout(wm_store *store) {
    if (store->timeout.ring != NULL) {
        alarm_cancel(&store->timeout);
    }
}

bool store_set_timeout(wm_store *store, uint64_t nanoseconds) {
    cancel_timeout(store);
    store_clear_interruptions(store, INTERRUPTION_TIMED_OUT);
    uint64_t now = monotonic_time();
    if (nanoseconds == 0) {
        store_interrupt(store, INTERRUPTION_TIMED_OUT);
    } else if (nanoseconds < NO_DEADLINE - now) {
        store->timeout.ring = time_out;
        return alarm_set(&store->timeout, now + nanoseconds);
    }
    return true;
}

void interruption_end(wm_store *store) {
    cancel_timeout(store);
    interruption_wait(store);
}

// The host function may have moved to a thread that has never called a guest. If that cannot be
// prepared, neither can the guest go on there.
bool blocking_begin(wm_store *store) {
    Thread *thread = current_thread();
    if (!thread_has_met(thread, store->uses_signals) &&
        !thread_prepare((uintptr_t)__builtin_frame_address(0), store->uses_signals)) {
        return false;
    }
    thread->is_blocking = true;
    store->ticket = (store->ticket & ~(Ticket)TICKET_THREAD_MASK) | thread->id;
    if (store->interruptions != 0) {
        thread->is_blocking = false;
        return false;
    }
    return true;
}

void blocking_end(void) {
    current_thread()->is_blocking = false;
}
