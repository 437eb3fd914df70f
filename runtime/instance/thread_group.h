// The threads of one guest, and the fuel that they share.
//
// Each thread has a store of its own, so nothing in a store needs a lock. The host's store leads
// the group, and outlives the others. What they share of the limits on memory is in gc/quota.h.
#pragma once

#include "runtime/instance/store.h"

// The place of one spawned thread. It serves one after another, and lasts as long as its group.
typedef struct GuestThread {
    struct GuestThread *next;
    _Atomic(wm_store *) store; // null while there is none to interrupt
    int32_t id;                // zero while the place is free
    int32_t argument;
    wm_instance *origin; // the leader's, from which it descends
    wm_module *module;
    wm_extern **imports;
} GuestThread;

struct ThreadGroup {
    wm_store *leader;
    _Atomic(GuestThread *) threads; // it only grows, so a signal handler may walk it
    _Atomic(uint64_t) fuel;         // what no store has drawn yet
    atomic_uint store_count;        // the leader included
    atomic_uint stuck_count;        // of those whose wait only another of them could end

    Lock lock; // of what follows, and of the threads' ids
    ConditionVariable thread_has_ended;
    uint32_t thread_count;
    int32_t latest_id;
    wm_error *ending; // of the first thread that failed, until the leader reports it
};

// Whether the store is that of a spawned thread.
static inline bool store_is_spawned(const wm_store *store) {
    const ThreadGroup *group = store->group;
    return group != NULL && group->leader != store;
}

// Gives the store at least so much fuel, as far as its group has any. False if it has less.
bool store_draw_fuel(wm_store *store, uint64_t needed);
// What the store has and what it could draw, up to INT64_MAX.
int64_t store_fuel_in_reach(const wm_store *store);
