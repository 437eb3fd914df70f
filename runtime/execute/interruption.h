// Stops a store's guest from outside: at a request of the host, or when its time is up.
#pragma once

#include "runtime/instance/store.h"

// The bits of a store's `interruptions`.
typedef enum Interruption {
    INTERRUPTION_REQUESTED = 1 << 0,
    INTERRUPTION_TIMED_OUT = 1 << 1,
    INTERRUPTION_BY_GROUP = 1 << 2, // another thread of the guest has ended all
} Interruption;

// Safe on any thread and in a signal handler. It also reaches the threads that the store leads.
void store_interrupt(wm_store *store, Interruption cause);
// Only those.
void store_interrupt_threads(wm_store *store);
void store_clear_interruptions(wm_store *store, unsigned causes);
// The same for the end of a time slice, which stops only guest code.
void store_request_pause(wm_store *store);

static inline bool store_must_stop(const wm_store *store) {
    return store->interruptions != 0 || (store->pause & PAUSE_FOR_TIME) != 0;
}

// See wm_store_set_timeout. False if the timekeeping thread cannot be started.
bool store_set_timeout(wm_store *store, uint64_t nanoseconds);

// Waits until the interruptions that are under way are over.
void interruption_wait(const wm_store *store);
// For a thread that has left an interrupted store: takes any signal that is still on its way.
void interruption_settle(const wm_store *store);
// Afterwards no other thread touches the store.
void interruption_end(wm_store *store);

// See wm_caller_begin_blocking.
bool blocking_begin(wm_store *store) SHARED_AS(blocking_begin);
void blocking_end(void) SHARED_AS(blocking_end);
