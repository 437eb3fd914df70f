// Makes and frees stores, and keeps their limits.
#include "runtime/store.h"

#include <stdlib.h>

#include "runtime/api/api.h"
#include "runtime/execute/interruption.h"
#include "runtime/execute/traps.h"
#include "runtime/gc/reference.h"

struct Owned {
    Owned *older;
    Owned *newer;
    wm_finalizer finalizer;
    max_align_t contents[];
};

static const uint64_t default_limits[LIMIT_COUNT] = {
    [WM_LIMIT_TOTAL_BYTES] = WM_UNLIMITED,      [WM_LIMIT_MEMORY_BYTES] = WM_UNLIMITED,
    [WM_LIMIT_TABLE_ELEMENTS] = 10000000,       [WM_LIMIT_HEAP_BYTES] = (uint64_t)4 << 30,
    [WM_LIMIT_STACK_BYTES] = (uint64_t)8 << 20,
};

wm_error *wm_store_new(wm_engine *engine, wm_store **store) {
    wm_error *error = traps_install();
    if (error != NULL) {
        return error;
    }
    wm_store *result = calloc(1, sizeof *result);
    if (result == NULL) {
        return api_out_of_memory();
    }
    result->context.fuel = INT64_MAX;
    result->engine = engine_hold(engine);
    result->serial = atomic_fetch_add_explicit(&engine->store_count, 1, memory_order_relaxed);
    memcpy(result->limits, default_limits, sizeof default_limits);
    *store = result;
    return NULL;
}

// Every finalizer of the host runs before anything is freed, so one may still free a wm_ref.
void wm_store_free(wm_store *store) {
    if (store == NULL) {
        return;
    }
    interruption_end(store);
    fibers_free(store);
    spare_stacks_free(store);
    heap_free(&store->heap);
    wm_store_set_data(store, NULL, NULL);
    store_set_wasi(store, NULL, NULL);
    for (Owned *owned = store->owned; owned != NULL; owned = owned->older) {
        if (owned->finalizer != NULL) {
            owned->finalizer(owned->contents);
        }
    }
    references_free(store);
    for (Owned *owned = store->owned, *older = NULL; owned != NULL; owned = older) {
        older = owned->older;
        free(owned);
    }
    wm_engine_free(store->engine);
    free(store->instances);
    free(store);
}

void *store_allocate(wm_store *store, size_t size, wm_finalizer finalizer) {
    Owned *owned = calloc(1, sizeof *owned + size);
    if (owned == NULL) {
        return NULL;
    }
    owned->older = store->owned;
    owned->finalizer = finalizer;
    if (owned->older != NULL) {
        owned->older->newer = owned;
    }
    store->owned = owned;
    return owned->contents;
}

void store_deallocate(wm_store *store, void *contents) {
    Owned *owned = CONTAINER_OF(contents, Owned, contents);
    *(owned->newer != NULL ? &owned->newer->older : &store->owned) = owned->older;
    if (owned->older != NULL) {
        owned->older->newer = owned->newer;
    }
    free(owned);
}

static void release_held_type(void *held) {
    canonical_release(*(const CanonicalType **)held);
}

wm_error *store_hold_type(wm_store *store, const CanonicalType *type) {
    if (type == NULL) {
        return NULL;
    }
    if (canonical_registry(type) != &store->engine->types) {
        return api_error(WM_ERROR_ARGUMENT, "the type belongs to another engine");
    }
    const CanonicalType **held = store_allocate(store, sizeof *held, release_held_type);
    if (held == NULL) {
        return api_out_of_memory();
    }
    canonical_hold(type);
    *held = type;
    return NULL;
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

void store_set_wasi(wm_store *store, void *wasi, wm_finalizer finalizer) {
    if (store->wasi_finalizer != NULL) {
        store->wasi_finalizer(store->wasi);
    }
    store->wasi = wasi;
    store->wasi_finalizer = finalizer;
}

void *store_wasi(const wm_store *store) {
    return store->wasi;
}

const char *store_cache_folder(const wm_store *store) {
    return store->engine->settings.cache_folder;
}

void wm_store_set_limit(wm_store *store, wm_limit limit, uint64_t value) {
    if ((unsigned)limit < LIMIT_COUNT) {
        store->limits[limit] = value;
    }
    if (limit == WM_LIMIT_STACK_BYTES) {
        fibers_outdate(store);
    }
}

uint64_t store_room(const wm_store *store) {
    uint64_t limit = store->limits[WM_LIMIT_TOTAL_BYTES];
    return limit - MIN(limit, store->bytes_used);
}

uint64_t wm_store_bytes_used(const wm_store *store) {
    return store->bytes_used;
}

void wm_store_set_fuel(wm_store *store, uint64_t fuel) {
    store->context.fuel = (int64_t)MIN(fuel, INT64_MAX);
}

uint64_t wm_store_fuel(const wm_store *store) {
    return (uint64_t)MAX(store->context.fuel, 0);
}

void wm_store_interrupt(wm_store *store) {
    store_interrupt(store, INTERRUPTION_REQUESTED);
}

wm_error *wm_store_set_timeout(wm_store *store, uint64_t nanoseconds) {
    return store_set_timeout(store, nanoseconds)
               ? NULL
               : api_error(WM_ERROR_SYSTEM, "cannot start the thread that keeps timeouts");
}

bool wm_store_is_interrupted(const wm_store *store) {
    return store->interruptions != 0;
}

void wm_store_clear_interrupt(wm_store *store) {
    store->interruptions = 0;
}
