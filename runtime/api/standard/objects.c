// Engines, stores, and the life of the references that a store hands out.

#include <stdlib.h>

#include "runtime/api/standard/standard.h"
#include "runtime/instance/failure.h"

wasm_config_t *wasm_config_new(void) {
    wm_config *config = NULL;
    return succeeded(wm_config_new(&config)) ? (wasm_config_t *)config : NULL;
}

wm_config *wm_config_from_standard(wasm_config_t *config) {
    return (wm_config *)config;
}

void wasm_config_delete(wasm_config_t *self) {
    wm_config_free(wm_config_from_standard(self));
}

wasm_engine_t *wasm_engine_new_with_config(wasm_config_t *config) {
    wm_engine *engine = NULL;
    bool is_made = succeeded(wm_engine_new(wm_config_from_standard(config), &engine));
    wasm_config_delete(config);
    return is_made ? (wasm_engine_t *)engine : NULL;
}

wasm_engine_t *wasm_engine_new(void) {
    return wasm_engine_new_with_config(NULL);
}

void wasm_engine_delete(wasm_engine_t *self) {
    wm_engine_free((wm_engine *)self);
}

wasm_store_t *wasm_store_new(wasm_engine_t *engine) {
    wasm_store_t *store = calloc(1, sizeof *store);
    if (store == NULL) {
        return NULL;
    }
    atomic_init(&store->count, 1);
    store->engine = (wm_engine *)engine;
    store->out_of_memory = object_for_native(store, OBJECT_TRAP, failure_out_of_memory());
    if (store->out_of_memory == NULL || !succeeded(wm_store_new(store->engine, &store->native))) {
        wasm_store_delete(store);
        return NULL;
    }
    store->native->reclaim = store_reclaim_now;
    store->native->reclaim_data = store;
    return store;
}

wm_store *wm_store_from_standard(wasm_store_t *store) {
    return store->native;
}

static void release_store(wasm_store_t *store) {
    if (atomic_fetch_sub(&store->count, 1) == 1) {
        free(store);
    }
}

static void release_entry(HashEntry *entry) {
    wasm_ref_delete(object_of(entry));
}

void wasm_store_delete(wasm_store_t *self) {
    if (self == NULL) {
        return;
    }
    wm_store *native = self->native;
    self->native = NULL;
    wm_store_free(native);
    hash_table_free(&self->objects, release_entry);
    wasm_trap_delete(self->out_of_memory);
    release_store(self);
}

static void free_native(const wasm_store_t *store, ObjectKind kind, void *native) {
    if (kind == OBJECT_MODULE) {
        wm_module_free(native);
    } else if (kind == OBJECT_TRAP) {
        wm_error_free(native);
    } else if (kind == OBJECT_GUEST && store->native != NULL) {
        wm_ref_free(native);
    }
}

void *object_for_native(wasm_store_t *store, ObjectKind kind, void *native) {
    wasm_ref_t *object = malloc(sizeof *object);
    if (object == NULL) {
        free_native(store, kind, native);
        return NULL;
    }
    *object = (wasm_ref_t){.count = 1, .kind = kind, .store = store, .native = native};
    atomic_fetch_add(&store->count, 1);
    return object;
}

static void *intern(wasm_store_t *store, ObjectKind kind, void *native) {
    uint64_t hash = hash_bytes(0, &native, sizeof native);
    for (HashEntry *entry = hash_table_chain(&store->objects, hash); entry != NULL;
         entry = entry->next) {
        if (object_of(entry)->native == native && object_of(entry)->kind == kind) {
            return wasm_ref_copy(object_of(entry));
        }
    }
    wasm_ref_t *object = object_for_native(store, kind, native);
    if (object == NULL) {
        return NULL;
    }
    object->entry.hash = hash;
    if (!hash_table_add(&store->objects, &object->entry)) {
        wasm_ref_delete(object);
        return NULL;
    }
    return wasm_ref_copy(object);
}

void *object_for_instance(wasm_store_t *store, wm_instance *instance) {
    return intern(store, OBJECT_INSTANCE, instance);
}

void *object_for_extern(wasm_store_t *store, wm_extern *item) {
    return intern(store, externkind_of(wm_extern_type_kind(wm_extern_type_of(item))), item);
}

// An error only points to the instances of its frames.
static bool anchor_frames(wasm_ref_t *trap) {
    size_t count = wm_error_frame_count(trap->native);
    FILL_VECTOR(
        extern, &trap->anchors, count, index,
        object_for_instance(trap->store, wm_frame_instance(wm_error_frame(trap->native, index))));
    return trap->anchors.size == count;
}

wasm_trap_t *trap_for_error(wasm_store_t *store, wm_error *error) {
    if (error == NULL) {
        return NULL;
    }
    wasm_trap_t *trap = object_for_native(store, OBJECT_TRAP, error);
    if (trap != NULL && anchor_frames(object_of(trap))) {
        return trap;
    }
    wasm_trap_delete(trap);
    return wasm_trap_copy(store->out_of_memory);
}

wasm_foreign_t *wasm_foreign_new(wasm_store_t *store) {
    return object_for_native(store, OBJECT_FOREIGN, NULL);
}

void wasm_ref_delete(wasm_ref_t *self) {
    if (self == NULL || atomic_fetch_sub(&self->count, 1) != 1) {
        return;
    }
    wasm_ref_set_host_info(self, NULL);
    wasm_extern_vec_delete(&self->anchors);
    free_native(self->store, self->kind, self->native);
    release_store(self->store);
    free(self);
}

wasm_ref_t *wasm_ref_copy(const wasm_ref_t *self) {
    if (self != NULL) {
        atomic_fetch_add(&object_of(self)->count, 1);
    }
    return object_of(self);
}

bool wasm_ref_same(const wasm_ref_t *left, const wasm_ref_t *right) {
    if (left == NULL || right == NULL || left->kind != OBJECT_GUEST ||
        right->kind != OBJECT_GUEST) {
        return left == right;
    }
    return wm_ref_same(left->native, right->native);
}

void *wasm_ref_get_host_info(const wasm_ref_t *self) {
    return self->host_info;
}

void wasm_ref_set_host_info(wasm_ref_t *self, void *info) {
    wasm_ref_set_host_info_with_finalizer(self, info, NULL);
}

void wasm_ref_set_host_info_with_finalizer(wasm_ref_t *self, void *info,
                                           void (*finalizer)(void *)) {
    SWAP(self->host_info, info);
    SWAP(self->finalizer, finalizer);
    if (finalizer != NULL) {
        finalizer(info);
    }
}

static void *if_kind(const void *handle, ObjectKind first, ObjectKind last) {
    wasm_ref_t *object = object_of(handle);
    return object != NULL && object->kind >= first && object->kind <= last ? object : NULL;
}

#define DEFINE_CASTS(name, base, first, last)                                             \
    wasm_##base##_t *wasm_##name##_as_##base(wasm_##name##_t *self) {                     \
        return (void *)self;                                                              \
    }                                                                                     \
    const wasm_##base##_t *wasm_##name##_as_##base##_const(const wasm_##name##_t *self) { \
        return (const void *)self;                                                        \
    }                                                                                     \
    wasm_##name##_t *wasm_##base##_as_##name(wasm_##base##_t *self) {                     \
        return if_kind(self, first, last);                                                \
    }                                                                                     \
    const wasm_##name##_t *wasm_##base##_as_##name##_const(const wasm_##base##_t *self) { \
        return if_kind(self, first, last);                                                \
    }

#define DEFINE_REFERENCE(name, first, last)                                              \
    DEFINE_CASTS(name, ref, first, last)                                                 \
    void wasm_##name##_delete(wasm_##name##_t *self) {                                   \
        wasm_ref_delete(object_of(self));                                                \
    }                                                                                    \
    wasm_##name##_t *wasm_##name##_copy(const wasm_##name##_t *self) {                   \
        return (void *)wasm_ref_copy(object_of(self));                                   \
    }                                                                                    \
    bool wasm_##name##_same(const wasm_##name##_t *left, const wasm_##name##_t *right) { \
        return left == right;                                                            \
    }                                                                                    \
    void *wasm_##name##_get_host_info(const wasm_##name##_t *self) {                     \
        return wasm_ref_get_host_info(object_of(self));                                  \
    }                                                                                    \
    void wasm_##name##_set_host_info(wasm_##name##_t *self, void *info) {                \
        wasm_ref_set_host_info(object_of(self), info);                                   \
    }                                                                                    \
    void wasm_##name##_set_host_info_with_finalizer(wasm_##name##_t *self, void *info,   \
                                                    void (*finalizer)(void *)) {         \
        wasm_ref_set_host_info_with_finalizer(object_of(self), info, finalizer);         \
    }

#define DEFINE_EXTERN(name, kind)      \
    DEFINE_REFERENCE(name, kind, kind) \
    DEFINE_CASTS(name, extern, kind, kind)

DEFINE_REFERENCE(trap, OBJECT_TRAP, OBJECT_TRAP)
DEFINE_REFERENCE(foreign, OBJECT_FOREIGN, OBJECT_FOREIGN)
DEFINE_REFERENCE(module, OBJECT_MODULE, OBJECT_MODULE)
DEFINE_REFERENCE(instance, OBJECT_INSTANCE, OBJECT_INSTANCE)
DEFINE_REFERENCE(extern, OBJECT_FUNC, OBJECT_TAG)
DEFINE_EXTERN(func, OBJECT_FUNC)
DEFINE_EXTERN(global, OBJECT_GLOBAL)
DEFINE_EXTERN(table, OBJECT_TABLE)
DEFINE_EXTERN(memory, OBJECT_MEMORY)
