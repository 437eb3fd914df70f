// Makes and frees stores, and sets their limits.
#include "runtime/instance/store.h"

#include <stdlib.h>

#include "runtime/execute/continuation.h"
#include "runtime/execute/host_stack.h"
#include "runtime/execute/interruption.h"
#include "runtime/execute/roots.h"
#include "runtime/execute/slices.h"
#include "runtime/execute/task.h"
#include "runtime/execute/threads.h"
#include "runtime/execute/traps.h"

static const uint64_t default_limits[LIMIT_COUNT] = {
    [WM_LIMIT_TOTAL_BYTES] = WM_UNLIMITED,      [WM_LIMIT_MEMORY_BYTES] = WM_UNLIMITED,
    [WM_LIMIT_TABLE_ELEMENTS] = 10000000,       [WM_LIMIT_HEAP_BYTES] = (uint64_t)4 << 30,
    [WM_LIMIT_STACK_BYTES] = (uint64_t)8 << 20, [WM_LIMIT_THREADS] = 256,
    [WM_LIMIT_HANDLES] = WM_UNLIMITED,          [WM_LIMIT_VALUE_BYTES] = WM_UNLIMITED,
    [WM_LIMIT_RANDOM_BYTES] = WM_UNLIMITED,     [WM_LIMIT_HTTP_FIELDS_BYTES] = WM_UNLIMITED,
};

wm_error *wm_store_new(wm_engine *engine, wm_store **store) {
    bool uses_signals = !engine->settings.options.no_signals;
    wm_error *error = traps_install(uses_signals);
    if (error != NULL) {
        return error;
    }
    wm_store *result = calloc(1, sizeof *result);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    result->context.fuel = INT64_MAX;
    result->context.trap_call = stub_trap_call;
    result->context.set_base = STUB_SET_BASE;
    result->uses_signals = uses_signals;
    result->engine = engine_hold(engine);
    result->serial = atomic_fetch_add_explicit(&engine->store_count, 1, memory_order_relaxed);
    result->heap = (Heap){
        .context = &result->context,
        .quota = &result->quota,
        .mutator = &store_mutator,
        .is_stressed = engine->stresses_collector,
        .uses_huge_pages = engine->settings.uses_huge_pages,
    };
    memcpy(result->quota.limits, default_limits, sizeof default_limits);
    *store = result;
    return NULL;
}

// Every finalizer of the host runs before anything is freed, so one may still free a wm_ref.
void wm_store_free(wm_store *store) {
    if (store == NULL) {
        return;
    }
    if (store->extension != NULL) {
        store->extension->stop(store);
    }
    wm_store_drop_checkpoint(store);
    while (store->tasks != NULL) {
        task_free(store->tasks);
    }
    interruption_end(store);
    threads_free(store);
    fibers_free(store);
    continuations_free(store);
    spare_stacks_free(store);
    failure_free(store->trail.before);
    heap_free(&store->heap);
    wm_store_set_data(store, NULL, NULL);
    store_set_wasi(store, NULL, NULL);
    store_free_owned(store);
    wm_engine_free(store->engine);
    free(store->instances);
    free(store);
}

void wm_store_set_data(wm_store *store, void *data, wm_finalizer finalizer) {
    if (store->data_finalizer != NULL) {
        store->data_finalizer(store->data);
    }
    store->data = data;
    store->data_finalizer = finalizer;
}

void *wm_store_data(const wm_store *store) {
    return store->data;
}

void wm_store_set_limit(wm_store *store, wm_limit limit, uint64_t value) {
    if ((unsigned)limit < LIMIT_COUNT) {
        store->quota.limits[limit] = value;
    }
    if (limit == WM_LIMIT_STACK_BYTES) {
        fibers_outdate(store);
    }
}

uint64_t wm_store_bytes_used(const wm_store *store) {
    return quota_bytes_used(&store->quota);
}

void wm_store_set_fuel(wm_store *store, uint64_t fuel) {
    ThreadGroup *group = store->group;
    fuel = MIN(fuel, INT64_MAX);
    if (group != NULL) {
        group->fuel = fuel;
    }
    slice_set_fuel(store, group != NULL ? 0 : (int64_t)fuel);
}

uint64_t wm_store_fuel(const wm_store *store) {
    return (uint64_t)store_fuel_in_reach(store);
}

void wm_store_interrupt(wm_store *store) {
    store_interrupt(store, INTERRUPTION_REQUESTED);
}

wm_error *wm_store_set_timeout(wm_store *store, uint64_t nanoseconds) {
    return store_set_timeout(store, nanoseconds)
               ? NULL
               : failure_new(WM_ERROR_SYSTEM, "cannot start the thread that keeps timeouts");
}

bool wm_store_is_interrupted(const wm_store *store) {
    return store->interruptions != 0;
}

void wm_store_clear_interrupt(wm_store *store) {
    store_clear_interruptions(store, INTERRUPTION_REQUESTED | INTERRUPTION_TIMED_OUT);
}

wm_error *wm_store_collect(wm_store *store) {
    RETURN_IF_HELD(store);
    bool has_reclaimed = store->reclaim == NULL || store->reclaim(store->reclaim_data);
    return has_reclaimed && heap_collect(&store->heap) ? NULL : failure_out_of_memory();
}
