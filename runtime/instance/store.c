// Keeps the list of all that a store owns.
#include "runtime/instance/store.h"

#include <stdlib.h>

#include "runtime/instance/handles.h"

typedef struct HeldType {
    HashEntry entry; // its hash is the type's id
    const CanonicalType *type;
} HeldType;

wm_error *store_check_not_held(const wm_store *store) {
    return (store->pause & PAUSE_HOLDS) == 0
               ? NULL
               : failure_new(WM_ERROR_ARGUMENT,
                             "a task whose slice has ended holds the store: run or free it first");
}

enum {
    // From this size on, zeros come as new pages. calloc might write them all, though a large
    // instance touches few.
    LEAST_MAPPED_SIZE = 128 << 10
};

static Owned *owned_new(size_t size) {
    Reservation pages = {0};
    if (size < LEAST_MAPPED_SIZE) {
        return calloc(1, sizeof(Owned) + size);
    }
    return pages_allocate(&pages, sizeof(Owned) + size) ? (Owned *)pages.base : NULL;
}

void owned_free(Owned *owned) {
    if (owned->size < LEAST_MAPPED_SIZE) {
        free(owned);
    } else {
        pages_release((Reservation){(uint8_t *)owned, sizeof *owned + owned->size});
    }
}

void *store_allocate(wm_store *store, size_t size, wm_finalizer finalizer) {
    return store_allocate_state(store, size, finalizer, OWNED_NO_STATE);
}

void *store_allocate_state(wm_store *store, size_t size, wm_finalizer finalizer, OwnedState state) {
    Owned *owned = owned_new(size);
    if (owned == NULL) {
        return NULL;
    }
    owned->older = store->owned;
    owned->finalizer = finalizer;
    owned->size = size;
    owned->state = state;
    if (owned->older != NULL) {
        owned->older->newer = owned;
    }
    store->owned = owned;
    return owned->contents;
}

void store_disown(wm_store *store, const Owned *owned) {
    *(owned->newer != NULL ? &owned->newer->older : &store->owned) = owned->older;
    if (owned->older != NULL) {
        owned->older->newer = owned->newer;
    }
}

void store_deallocate(wm_store *store, void *contents) {
    Owned *owned = CONTAINER_OF(contents, Owned, contents);
    store_disown(store, owned);
    owned_free(owned);
}

static void release_held_type(HashEntry *entry) {
    HeldType *held = CONTAINER_OF(entry, HeldType, entry);
    canonical_release(held->type);
    free(held);
}

static void finalize_until(const wm_store *store, const Owned *end) {
    for (Owned *owned = store->owned; owned != end; owned = owned->older) {
        if (owned->finalizer != NULL) {
            owned->finalizer(owned->contents);
        }
    }
}

static void free_until(wm_store *store, const Owned *end) {
    while (store->owned != end) {
        store_deallocate(store, store->owned->contents);
    }
}

void store_free_owned(wm_store *store) {
    finalize_until(store, NULL);
    handles_free(store);
    hash_table_free(&store->types, release_held_type);
    free_until(store, NULL);
}

void store_free_newer(wm_store *store, const void *contents) {
    finalize_until(store, CONTAINER_OF(contents, Owned, contents));
    free_until(store, CONTAINER_OF(contents, Owned, contents));
}

wm_error *store_hold_type(wm_store *store, const CanonicalType *type) {
    if (type == NULL) {
        return NULL;
    }
    if (canonical_registry(type) != &store->engine->types) {
        return failure_new(WM_ERROR_ARGUMENT, "the type belongs to another engine");
    }
    for (HashEntry *entry = hash_table_chain(&store->types, type->context.id); entry != NULL;
         entry = entry->next) {
        if (CONTAINER_OF(entry, HeldType, entry)->type == type) {
            return NULL;
        }
    }
    HeldType *held = malloc(sizeof *held);
    if (held != NULL) {
        *held = (HeldType){{.hash = type->context.id}, type};
    }
    if (held == NULL || !hash_table_add(&store->types, &held->entry)) {
        free(held);
        return failure_out_of_memory();
    }
    canonical_hold(type);
    return NULL;
}

void store_set_wasi(wm_store *store, void *wasi, wm_finalizer finalizer) {
    if (store->wasi_finalizer != NULL && store->wasi != store->saved_wasi) {
        store->wasi_finalizer(store->wasi);
    }
    store->wasi = wasi;
    store->wasi_finalizer = finalizer;
}
