#include "runtime/execute/threads.h"

#include <stdlib.h>

#include "runtime/execute/interruption.h"
#include "runtime/execute/slices.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/instance.h"

enum {
    // wasi-libc keeps flags in the bits above.
    LARGEST_THREAD_ID = 0x1fffffff,
    // A guest takes a thread for joined just before it returns. So at the limit, a spawn waits this
    // long for one to end.
    RETIRING_MILLISECONDS = 100,
};

ThreadGroup *threads_group(wm_store *store) {
    if (store->group != NULL) {
        return store->group;
    }
    ThreadGroup *group = calloc(1, sizeof *group);
    if (group != NULL) {
        group->leader = store;
        group->store_count = 1;
        group->fuel = (uint64_t)store_fuel_in_reach(store);
        slice_set_fuel(store, 0);
        store->quota.is_shared = true;
        store->group = group;
    }
    return group;
}

// ---- Starting -----------------------------------------------------------------------------------

// Zero finds a free place.
static GuestThread *find_thread(const ThreadGroup *group, int32_t id) {
    GuestThread *thread = group->threads;
    while (thread != NULL && thread->id != id) {
        thread = thread->next;
    }
    return thread;
}

static GuestThread *take_place(ThreadGroup *group) {
    GuestThread *thread = find_thread(group, 0);
    if (thread == NULL) {
        thread = calloc(1, sizeof *thread);
        if (thread == NULL) {
            return NULL;
        }
        thread->next = group->threads;
        group->threads = thread;
    }
    do {
        group->latest_id = group->latest_id % LARGEST_THREAD_ID + 1;
    } while (find_thread(group, group->latest_id) != NULL);
    thread->id = group->latest_id;
    group->thread_count++;
    return thread;
}

static wm_instance *origin_of(const ThreadGroup *group, wm_instance *instance) {
    for (const GuestThread *thread = group->threads; thread != NULL; thread = thread->next) {
        if (thread->store == instance_store(instance)) {
            return thread->origin;
        }
    }
    return instance;
}

GuestThread *threads_admit(wm_instance *spawning, wm_store *store) {
    const wm_store *spawner = instance_store(spawning);
    ThreadGroup *group = spawner->group;
    uint64_t limit = spawner->quota.limits[WM_LIMIT_THREADS];
    lock_acquire(&group->lock);
    for (bool has_time = limit > 0; has_time && group->thread_count >= limit;) {
        has_time =
            condition_wait_for(&group->thread_has_ended, &group->lock, RETIRING_MILLISECONDS) &&
            spawner->interruptions == 0;
    }
    GuestThread *thread = group->thread_count < limit ? take_place(group) : NULL;
    lock_release(&group->lock);
    if (thread == NULL) {
        return NULL;
    }
    memcpy(store->quota.limits, spawner->quota.limits, sizeof store->quota.limits);
    store->quota.leader = &group->leader->quota;
    store->quota.is_shared = true;
    store->context.fuel = 0;
    store->group = group;
    thread->origin = origin_of(group, spawning);
    thread->store = store;
    // An interruption that has passed this place by has reached the spawner once it is over.
    interruption_wait(group->leader);
    if (spawner->interruptions != 0) {
        store_interrupt(store, INTERRUPTION_BY_GROUP);
    }
    return thread;
}

// ---- Ending -------------------------------------------------------------------------------------

// The error outlives the thread's store.
static void detach_error(wm_error *error, wm_instance *origin) {
    if (!failure_is_writable(error)) {
        return;
    }
    if (error->kind == WM_ERROR_EXCEPTION) {
        error->kind = WM_ERROR_TRAP;
        error->trap = WM_TRAP_HOST;
    }
    error->thrower = NULL;
    error->tag = NULL;
    error->traced_store = NULL;
    for (size_t index = 0; index < error->frame_count; index++) {
        error->frames[index].instance = origin;
    }
}

void threads_dismiss(GuestThread *thread, wm_error *error) {
    wm_store *store = thread->store;
    ThreadGroup *group = store->group;
    lock_acquire(&group->lock);
    if (error != NULL && group->ending == NULL &&
        (store->interruptions & INTERRUPTION_BY_GROUP) == 0) {
        detach_error(error, thread->origin);
        SWAP(group->ending, error);
        store_interrupt(group->leader, INTERRUPTION_BY_GROUP);
    }
    lock_release(&group->lock);
    failure_free(error);

    thread->store = NULL;
    interruption_wait(group->leader);
    group->fuel += (uint64_t)MAX(store_fuel(store), 0);
}

void threads_vacate(ThreadGroup *group, GuestThread *thread) {
    lock_acquire(&group->lock);
    thread->id = 0;
    group->thread_count--;
    condition_wake_all(&group->thread_has_ended);
    lock_release(&group->lock);
}

// The lock keeps a thread that fails meanwhile from interrupting the leader's next call.
static wm_error *stop_threads(ThreadGroup *group, bool waits) {
    lock_acquire(&group->lock);
    store_interrupt_threads(group->leader);
    while (waits && group->thread_count > 0) {
        condition_wait(&group->thread_has_ended, &group->lock);
    }
    wm_error *ending = group->ending;
    group->ending = NULL;
    store_clear_interruptions(group->leader, INTERRUPTION_BY_GROUP);
    lock_release(&group->lock);
    if (ending != NULL) {
        interruption_settle(group->leader);
    }
    return ending;
}

// It does not wait: a host function of this store may hold what that of another thread needs.
wm_error *threads_on_failure(wm_store *store, wm_error *error) {
    if (store_is_spawned(store) || (error->kind != WM_ERROR_TRAP && error->kind != WM_ERROR_EXIT)) {
        return error;
    }
    wm_error *ending = stop_threads(store->group, false);
    if (ending == NULL) {
        return error;
    }
    failure_free(error);
    return ending;
}

wm_error *threads_end(wm_store *store) {
    return store->group == NULL || store_is_spawned(store) ? NULL
                                                           : stop_threads(store->group, true);
}

void threads_free(wm_store *store) {
    ThreadGroup *group = store->group;
    if (group == NULL || store_is_spawned(store)) {
        return;
    }
    failure_free(threads_end(store));
    for (GuestThread *thread = group->threads, *next = NULL; thread != NULL; thread = next) {
        next = thread->next;
        free(thread);
    }
    store->group = NULL;
    free(group);
}
