// Keeps the list of all that a store owns.
#include "runtime/instance/store.h"

#include <stdlib.h>

#include "runtime/instance/handles.h"

struct Owned {
    Owned *older;
    Owned *newer;
    wm_finalizer finalizer;
    max_align_t contents[];
};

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

void store_free_owned(wm_store *store) {
    for (Owned *owned = store->owned; owned != NULL; owned = owned->older) {
        if (owned->finalizer != NULL) {
            owned->finalizer(owned->contents);
        }
    }
    handles_free(store);
    for (Owned *owned = store->owned, *older = NULL; owned != NULL; owned = older) {
        older = owned->older;
        free(owned);
    }
}

static void release_held_type(void *held) {
    canonical_release(*(const CanonicalType **)held);
}

wm_error *store_hold_type(wm_store *store, const CanonicalType *type) {
    if (type == NULL) {
        return NULL;
    }
    if (canonical_registry(type) != &store->engine->types) {
        return failure_new(WM_ERROR_ARGUMENT, "the type belongs to another engine");
    }
    const CanonicalType **held = store_allocate(store, sizeof *held, release_held_type);
    if (held == NULL) {
        return failure_out_of_memory();
    }
    canonical_hold(type);
    *held = type;
    return NULL;
}

void store_set_wasi(wm_store *store, void *wasi, wm_finalizer finalizer) {
    if (store->wasi_finalizer != NULL) {
        store->wasi_finalizer(store->wasi);
    }
    store->wasi = wasi;
    store->wasi_finalizer = finalizer;
}
