// The objects behind wasm.h, which is a layer over wasmunch.h.
//
// Every kind of reference is one counted record, so a copy is the same pointer and a cast changes
// only its type. A store keeps one record for each of its instances and externs, with one
// count, until nothing can reach the thing itself.
#pragma once

#include <stdatomic.h>

#include "runtime/execute/reclaim.h"
#include "wasm.h"
#include "wasm/support/hash_table.h"
#include "wasmunch.h"

// The externs come first, with the numbers of wasm_externkind_t.
typedef enum ObjectKind {
    OBJECT_FUNC = WASM_EXTERN_FUNC,
    OBJECT_GLOBAL = WASM_EXTERN_GLOBAL,
    OBJECT_TABLE = WASM_EXTERN_TABLE,
    OBJECT_MEMORY = WASM_EXTERN_MEMORY,
    OBJECT_TAG = WASM_EXTERN_TAG,
    OBJECT_INSTANCE,
    OBJECT_MODULE,
    OBJECT_TRAP,
    OBJECT_FOREIGN,
    OBJECT_GUEST, // a struct, an array, an i31 or an exception
} ObjectKind;

struct wasm_ref_t {
    HashEntry entry; // in its store's table, if it is an instance or an extern
    atomic_size_t count;
    ObjectKind kind;
    wasm_store_t *store;
    void *native; // a wm_extern, wm_instance, wm_module, wm_error or wm_ref, by kind
    void *host_info;
    wm_finalizer finalizer;
    size_t guest_count;        // how many of its counts are host objects of its own store
    wasm_extern_vec_t anchors; // of a trap: the instances of its frames
};

// It lasts until its last object is deleted, so that objects may be deleted after it.
struct wasm_store_t {
    atomic_size_t count;
    wm_engine *engine;
    wm_store *native; // null once it is deleted
    HashTable objects;
    wasm_trap_t *out_of_memory; // for when no other trap can be made
    // Of the latest reclaiming: what is left to pay of its work, and the bytes in use after it.
    size_t debt;
    uint64_t bytes_kept;
    bool is_reclaiming;
};

// One record serves all five kinds of extern type. What a kind does not use is zero.
struct wasm_externtype_t {
    wasm_externkind_t kind;
    wasm_mutability_t mutability;
    wasm_valkind_t content;
    wasm_limits_t limits;
    wasm_valtype_vec_t params;
    wasm_valtype_vec_t results;
    wasm_externtype_t *functype; // of a tag
};

struct wasm_frame_t {
    wasm_instance_t *instance;
    uint32_t function;
    size_t function_offset;
    size_t module_offset;
};

static inline wasm_ref_t *object_of(const void *handle) {
    return (wasm_ref_t *)handle;
}

static inline void *native_of(const void *handle) {
    return object_of(handle)->native;
}

// Frees the error, which this interface has no way to pass on.
static inline bool succeeded(wm_error *error) {
    wm_error_free(error);
    return error == NULL;
}

// objects.c. Each gives a new handle of the type that suits the kind, or null.

// Takes over `native`, also if it fails.
void *object_for_native(wasm_store_t *store, ObjectKind kind, void *native);
void *object_for_instance(wasm_store_t *store, wm_instance *instance);
void *object_for_extern(wasm_store_t *store, wm_extern *item);
// Takes over `error`. Gives null only if that is null.
wasm_trap_t *trap_for_error(wasm_store_t *store, wm_error *error);

// lifetime.c

// Makes an instance or an extern of the store, and runs no code of a guest.
typedef wm_error *Maker(wm_store *store, void *request);
// Calls `make`, and lets what it makes be reclaimed. Others may be reclaimed before that.
wm_error *store_make(wasm_store_t *store, GroupKind kind, Maker *make, void *request);
// For a wm_store's `reclaim`.
bool store_reclaim_now(void *store);
// A reference to a new host object, which holds one count of `object`.
wm_error *wrap_object(wasm_store_t *store, wasm_ref_t *object, wm_ref **out);

// types.c

wasm_externkind_t externkind_of(wm_extern_kind kind);
wasm_valkind_t valkind_of(wm_type type);
wm_type type_of_valkind(wasm_valkind_t kind);
wasm_externtype_t *externtype_of(const wm_extern_type *type);
// Copies the names and takes over `type`, which may be null.
wasm_importtype_t *importtype_of(wm_name module, wm_name name, wasm_externtype_t *type);

// values.c. The source keeps its reference, and `out` gets a new one.

wm_error *native_ref(wasm_store_t *store, wm_type type, const wasm_ref_t *ref, wm_ref **out);
wm_error *standard_ref(wasm_store_t *store, wm_ref *ref, wasm_ref_t **out);
wm_error *native_value(wasm_store_t *store, wm_type type, const wasm_val_t *value, wm_value *out);
wm_error *standard_value(wasm_store_t *store, wm_type type, wm_value value, wasm_val_t *out);

// Makes a vector of `count` pointers, each given by `element` for its `index`. If one is null, the
// vector is left empty.
#define FILL_VECTOR(name, out, count, index, element)          \
    do {                                                       \
        wasm_##name##_vec_new_uninitialized(out, count);       \
        for (size_t index = 0; index < (out)->size; index++) { \
            (out)->data[index] = (element);                    \
            if ((out)->data[index] == NULL) {                  \
                wasm_##name##_vec_delete(out);                 \
            }                                                  \
        }                                                      \
    } while (0)
