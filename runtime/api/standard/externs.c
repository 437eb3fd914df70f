// Globals, tables and memories, and what all externs share.

#include "runtime/api/standard/standard.h"

static wasm_store_t *store_of(const void *handle) {
    return object_of(handle)->store;
}

static void *type_of(const void *handle) {
    return externtype_of(wm_extern_type_of(native_of(handle)));
}

// Of a global's value or a table's elements.
static wm_type content_of(const void *handle) {
    return wm_extern_type_value(wm_extern_type_of(native_of(handle)));
}

static uint64_t maximum_of(const wasm_limits_t *limits) {
    return limits->max == wasm_limits_max_default ? WM_UNLIMITED : limits->max;
}

// What a new global, table or memory is to be.
typedef struct ExternRequest {
    GroupKind kind;
    const wasm_externtype_t *type;
    wm_value initial;
    wm_extern *item;
} ExternRequest;

static wm_error *make_extern(wm_store *store, void *data) {
    ExternRequest *request = data;
    const wasm_externtype_t *type = request->type;
    wm_type content = type_of_valkind(type->content);
    wm_global *global = NULL;
    wm_table *table = NULL;
    wm_memory *memory = NULL;
    wm_error *error = NULL;
    if (request->kind == GROUP_GLOBAL) {
        unsigned flags = type->mutability == WASM_VAR ? WM_MUTABLE : 0;
        error = wm_global_new(store, content, flags, request->initial, &global);
        request->item = wm_global_extern(global);
    } else if (request->kind == GROUP_TABLE) {
        error = wm_table_new(store, content, type->limits.min, maximum_of(&type->limits), 0,
                             request->initial.ref, &table);
        request->item = wm_table_extern(table);
    } else {
        error = wm_memory_new(store, type->limits.min, maximum_of(&type->limits), 0, &memory);
        request->item = wm_memory_extern(memory);
    }
    return error;
}

static void *new_extern(wasm_store_t *store, GroupKind kind, const wasm_externtype_t *type,
                        const wasm_val_t *initial) {
    ExternRequest request = {.kind = kind, .type = type};
    bool is_made =
        succeeded(native_value(store, type_of_valkind(type->content), initial, &request.initial)) &&
        succeeded(store_make(store, kind, make_extern, &request));
    wm_values_free(&request.initial, 1);
    return is_made ? object_for_extern(store, request.item) : NULL;
}

wasm_externkind_t wasm_extern_kind(const wasm_extern_t *item) {
    return object_of(item)->kind;
}

wasm_externtype_t *wasm_extern_type(const wasm_extern_t *item) {
    return type_of(item);
}

wasm_functype_t *wasm_func_type(const wasm_func_t *func) {
    return type_of(func);
}

wasm_globaltype_t *wasm_global_type(const wasm_global_t *global) {
    return type_of(global);
}

wasm_tabletype_t *wasm_table_type(const wasm_table_t *table) {
    return type_of(table);
}

wasm_memorytype_t *wasm_memory_type(const wasm_memory_t *memory) {
    return type_of(memory);
}

wasm_global_t *wasm_global_new(wasm_store_t *store, const wasm_globaltype_t *type,
                               const wasm_val_t *value) {
    return new_extern(store, GROUP_GLOBAL, wasm_globaltype_as_externtype_const(type), value);
}

void wasm_global_get(const wasm_global_t *global, wasm_val_t *out) {
    wm_value value = wm_ref_value(NULL);
    succeeded(wm_global_get(wm_extern_global(native_of(global)), &value));
    succeeded(standard_value(store_of(global), content_of(global), value, out));
    wm_values_free(&value, 1);
}

void wasm_global_set(wasm_global_t *global, const wasm_val_t *value) {
    wm_value native;
    if (succeeded(native_value(store_of(global), content_of(global), value, &native))) {
        succeeded(wm_global_set(wm_extern_global(native_of(global)), native));
    }
    wm_values_free(&native, 1);
}

wasm_table_t *wasm_table_new(wasm_store_t *store, const wasm_tabletype_t *type,
                             wasm_ref_t *initial) {
    return new_extern(store, GROUP_TABLE, wasm_tabletype_as_externtype_const(type),
                      &(wasm_val_t)WASM_REF_VAL(initial));
}

wasm_ref_t *wasm_table_get(const wasm_table_t *table, wasm_table_size_t index) {
    wm_ref *native = NULL;
    wasm_ref_t *ref = NULL;
    if (succeeded(wm_table_get(wm_extern_table(native_of(table)), index, &native))) {
        succeeded(standard_ref(store_of(table), native, &ref));
    }
    wm_ref_free(native);
    return ref;
}

bool wasm_table_set(wasm_table_t *table, wasm_table_size_t index, wasm_ref_t *ref) {
    wm_ref *native = NULL;
    bool is_set = succeeded(native_ref(store_of(table), content_of(table), ref, &native)) &&
                  succeeded(wm_table_set(wm_extern_table(native_of(table)), index, native));
    wm_ref_free(native);
    return is_set;
}

wasm_table_size_t wasm_table_size(const wasm_table_t *table) {
    uint64_t size = wm_table_size(wm_extern_table(native_of(table)));
    return (wasm_table_size_t)MIN(size, UINT32_MAX);
}

bool wasm_table_grow(wasm_table_t *table, wasm_table_size_t count, wasm_ref_t *initial) {
    wm_ref *native = NULL;
    bool has_grown =
        succeeded(native_ref(store_of(table), content_of(table), initial, &native)) &&
        succeeded(wm_table_grow(wm_extern_table(native_of(table)), count, native, NULL));
    wm_ref_free(native);
    return has_grown;
}

wasm_memory_t *wasm_memory_new(wasm_store_t *store, const wasm_memorytype_t *type) {
    return new_extern(store, GROUP_MEMORY, wasm_memorytype_as_externtype_const(type),
                      &(wasm_val_t)WASM_INIT_VAL);
}

byte_t *wasm_memory_data(wasm_memory_t *memory) {
    return (byte_t *)wm_memory_data(wm_extern_memory(native_of(memory)));
}

size_t wasm_memory_data_size(const wasm_memory_t *memory) {
    return wm_memory_size(wm_extern_memory(native_of(memory)));
}

wasm_memory_pages_t wasm_memory_size(const wasm_memory_t *memory) {
    uint64_t pages = wm_memory_pages(wm_extern_memory(native_of(memory)));
    return (wasm_memory_pages_t)MIN(pages, UINT32_MAX);
}

bool wasm_memory_grow(wasm_memory_t *memory, wasm_memory_pages_t pages) {
    return succeeded(wm_memory_grow(wm_extern_memory(native_of(memory)), pages, NULL));
}
