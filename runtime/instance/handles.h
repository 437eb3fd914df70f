// Handles: how the host holds a reference. Each is a counted root for the collector. The null
// reference has none, and every function here takes null for it.
#pragma once

#include "runtime/instance/instance.h"

struct wm_ref {
    wm_store *store;
    uint64_t bits;       // never null; the collector updates it
    uint64_t saved_bits; // at the store's checkpoint; zero if it is newer
    bool is_function;
    size_t holders;
    wm_ref *previous;
    wm_ref *next;
};

wm_error *handle_new(wm_store *store, wm_type type, uint64_t raw, wm_ref **ref);
void handle_free(wm_ref *ref);
// Frees those that the host has not.
void handles_free(wm_store *store);

wm_heap handle_heap(const wm_ref *ref);
// The most precise type of a reference that is not null, as an anyref if it can be one.
wm_type handle_type(const wm_ref *ref);
bool handle_has_type(const wm_ref *ref, wm_type type);

static inline uint64_t handle_bits(const wm_ref *ref) {
    return ref == NULL ? 0 : ref->bits;
}

// Null unless it refers to an object in the heap.
static inline ObjectHeader *handle_object(const wm_ref *ref) {
    bool is_object = ref != NULL && !ref->is_function && !reference_is_i31(ref->bits);
    return is_object ? (ObjectHeader *)ref->bits : NULL;
}
