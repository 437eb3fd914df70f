// Decides when a store looks for instances and externs that are out of reach, and tells
// execute/reclaim.c which of them the host holds.
//
// It looks before it makes something, not when a handle is deleted: hosts with a collector of their
// own delete handles on any thread. Each thing that is made pays toward the work of the latest
// look, so looking takes constant time for each, however much is alive.
#include "runtime/api/standard/standard.h"

enum {
    // In the units of store_reclaim. With more, garbage goes sooner and making things is slower.
    PAYMENT_FOR_STORAGE = 64, // an instance or a memory
    PAYMENT_FOR_OTHERS = 2,
    BYTES_PER_UNIT = 4096, // that memories, tables and the heap have grown by
};

static void release_foreign(void *object) {
    wasm_ref_delete(object);
}

static void release_own(void *object) {
    object_of(object)->guest_count--;
    wasm_ref_delete(object);
}

wm_error *wrap_object(wasm_store_t *store, wasm_ref_t *object, wm_ref **out) {
    bool is_own = object->store == store;
    wm_error *error =
        wm_ref_new_host(store->native, object, is_own ? release_own : release_foreign, out);
    if (error == NULL) {
        wasm_ref_copy(object);
    }
    if (error == NULL && is_own) {
        object->guest_count++;
    }
    return error;
}

static const void *find_target(const HostObject *host) {
    bool has_target =
        host->finalizer == release_own && object_of(host->data)->kind <= OBJECT_INSTANCE;
    return has_target ? native_of(host->data) : NULL;
}

static void reach_roots(void *data, Reclaimer *reclaimer) {
    const HashTable *objects = &((wasm_store_t *)data)->objects;
    for (size_t index = 0; index < objects->bucket_count; index++) {
        for (HashEntry *entry = objects->buckets[index]; entry != NULL; entry = entry->next) {
            wasm_ref_t *object = object_of(entry);
            if (atomic_load(&object->count) > 1 + object->guest_count) {
                reclaimer_reach(reclaimer, object->native);
            }
        }
    }
}

// The table is whole again before any finalizer runs.
static void forget(void *data, const Reclaimer *reclaimer) {
    HashTable *objects = &((wasm_store_t *)data)->objects;
    HashEntry *lost = NULL;
    for (size_t index = 0; index < objects->bucket_count; index++) {
        for (HashEntry *entry = objects->buckets[index], *next = NULL; entry != NULL;
             entry = next) {
            next = entry->next;
            if (reclaimer_has_lost(reclaimer, native_of(entry))) {
                hash_table_remove(objects, entry);
                entry->next = lost;
                lost = entry;
            }
        }
    }
    for (HashEntry *next = NULL; lost != NULL; lost = next) {
        next = lost->next;
        wasm_ref_delete(object_of(lost));
    }
}

// Under a signal handler of the host a guest may be running, and its frames cannot be read.
bool store_reclaim_now(void *store) {
    wasm_store_t *self = store;
    if (self->is_reclaiming || current_thread()->running != NULL) {
        return true;
    }
    self->is_reclaiming = true;
    size_t work =
        store_reclaim(self->native, &(ReclaimClient){reach_roots, find_target, forget, self});
    self->is_reclaiming = false;
    self->debt = work + self->objects.bucket_count;
    self->bytes_kept = wm_store_bytes_used(self->native);
    return work != 0;
}

static wm_error *make_group(wm_store *store, GroupKind kind, Maker *make, void *request) {
    const Owned *newest = store->owned;
    wm_error *error = make(store, request);
    group_new(store, newest, kind);
    return error;
}

wm_error *store_make(wasm_store_t *store, GroupKind kind, Maker *make, void *request) {
    bool is_storage = kind == GROUP_INSTANCE || kind == GROUP_MEMORY;
    uint64_t bytes = wm_store_bytes_used(store->native);
    store->debt -= MIN(store->debt, is_storage ? PAYMENT_FOR_STORAGE : PAYMENT_FOR_OTHERS);
    bool is_due = store->debt <= (bytes - MIN(bytes, store->bytes_kept)) / BYTES_PER_UNIT;
    if (!is_due) {
        wm_error *error = make_group(store->native, kind, make, request);
        if (wm_error_code(error) != WM_ERROR_LIMIT &&
            wm_error_code(error) != WM_ERROR_OUT_OF_MEMORY) {
            return error;
        }
        wm_error_free(error); // garbage may be in the way
    }
    store_reclaim_now(store);
    return make_group(store->native, kind, make, request);
}
