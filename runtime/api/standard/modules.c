// Modules and instances. A shared module is a wm_module of its own.

#include <stdlib.h>

#include "runtime/api/standard/standard.h"
#include "runtime/instance/instantiate.h"

wasm_module_t *wasm_module_new(wasm_store_t *store, const wasm_byte_vec_t *binary) {
    wm_module *module = NULL;
    bool is_made = succeeded(wm_module_new(store->engine, binary->data, binary->size, &module));
    return is_made ? object_for_native(store, OBJECT_MODULE, module) : NULL;
}

bool wasm_module_validate(wasm_store_t *store, const wasm_byte_vec_t *binary) {
    return succeeded(wm_module_validate(store->engine, binary->data, binary->size));
}

void wasm_module_imports(const wasm_module_t *module, wasm_importtype_vec_t *out) {
    const wm_module *native = native_of(module);
    FILL_VECTOR(importtype, out, wm_module_import_count(native), index,
                importtype_of(wm_module_import_module(native, index),
                              wm_module_import_name(native, index),
                              externtype_of(wm_module_import_type(native, index))));
}

void wasm_module_exports(const wasm_module_t *module, wasm_exporttype_vec_t *out) {
    const wm_module *native = native_of(module);
    FILL_VECTOR(exporttype, out, wm_module_export_count(native), index,
                (void *)importtype_of((wm_name){"", 0}, wm_module_export_name(native, index),
                                      externtype_of(wm_module_export_type(native, index))));
}

void wasm_module_serialize(const wasm_module_t *module, wasm_byte_vec_t *out) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    succeeded(wm_module_serialize(native_of(module), &bytes, &size));
    wasm_byte_vec_new(out, size, (const wasm_byte_t *)bytes);
    wm_buffer_free(bytes);
}

wasm_module_t *wasm_module_deserialize(wasm_store_t *store, const wasm_byte_vec_t *bytes) {
    wm_module *module = NULL;
    bool is_made =
        succeeded(wm_module_deserialize(store->engine, bytes->data, bytes->size, &module));
    return is_made ? object_for_native(store, OBJECT_MODULE, module) : NULL;
}

wasm_shared_module_t *wasm_module_share(const wasm_module_t *module) {
    return (wasm_shared_module_t *)wm_module_copy(native_of(module));
}

wasm_module_t *wasm_module_obtain(wasm_store_t *store, const wasm_shared_module_t *shared) {
    return object_for_native(store, OBJECT_MODULE, wm_module_copy((wm_module *)shared));
}

void wasm_shared_module_delete(wasm_shared_module_t *self) {
    wm_module_free((wm_module *)self);
}

typedef struct InstanceRequest {
    wm_module *module;
    wasm_extern_vec_t imports;
    wm_instance *instance;
} InstanceRequest;

static wm_error *make_instance(wm_store *store, void *data) {
    InstanceRequest *request = data;
    size_t count = request->imports.size;
    wm_extern **items = calloc(count + 1, sizeof *items);
    if (items == NULL) {
        return failure_out_of_memory();
    }
    for (size_t index = 0; index < count; index++) {
        const wasm_extern_t *item = request->imports.data[index];
        items[index] = item != NULL ? native_of(item) : NULL;
    }
    wm_error *error = instantiate(store, request->module, items, count, &request->instance);
    free(items);
    return error;
}

// The handle keeps the instance while its start function runs.
wasm_instance_t *wasm_instance_new(wasm_store_t *store, const wasm_module_t *module,
                                   const wasm_extern_vec_t *imports, wasm_trap_t **trap) {
    InstanceRequest request = {.module = native_of(module)};
    if (imports != NULL) {
        request.imports = *imports;
    }
    wasm_instance_t *instance = NULL;
    wm_error *error = store_make(store, GROUP_INSTANCE, make_instance, &request);
    if (error == NULL) {
        instance = object_for_instance(store, request.instance);
        error = instance != NULL ? NULL : failure_out_of_memory();
    }
    uint32_t start = request.module->decoded->start_function;
    if (error == NULL && start != NO_INDEX) {
        error = wm_func_call(instance_function(request.instance, start), NULL, 0, NULL, 0);
    }
    if (error != NULL) {
        wasm_instance_delete(instance);
        instance = NULL;
    }
    if (trap != NULL) {
        *trap = trap_for_error(store, error);
    } else {
        wm_error_free(error);
    }
    return instance;
}

void wasm_instance_exports(const wasm_instance_t *instance, wasm_extern_vec_t *out) {
    wm_instance *native = native_of(instance);
    FILL_VECTOR(
        extern, out, wm_module_export_count(wm_instance_module(native)), index,
        object_for_extern(object_of(instance)->store, wm_instance_export_at(native, index)));
}
