// Instances and their exports.
#include "runtime/instance/instantiate.h"

wm_error *wm_instance_new(wm_store *store, wm_module *module, wm_extern *const *imports,
                          size_t import_count, wm_instance **instance) {
    wm_instance *result = NULL;
    wm_error *error = instantiate(store, module, imports, import_count, &result);
    uint32_t start = module->decoded->start_function;
    if (error == NULL && start != NO_INDEX) {
        error = wm_func_call(instance_function(result, start), NULL, 0, NULL, 0);
    }
    if (error == NULL) {
        *instance = result;
    }
    return error;
}

wm_module *wm_instance_module(const wm_instance *instance) {
    return instance->module->origin;
}

static wm_extern *exported(const wm_instance *instance, const Export *export) {
    return export == NULL ? NULL : instance_extern(instance, export->kind, export->index);
}

wm_extern *wm_instance_export_at(wm_instance *instance, size_t index) {
    const Module *module = instance->module->decoded;
    return exported(instance, index < module->export_count ? &module->exports[index] : NULL);
}

wm_extern *wm_instance_export(wm_instance *instance, const char *name) {
    return exported(instance,
                    module_find_export(instance->module->decoded, name_from_string(name)));
}

#define EXTERN_CONVERSIONS(name, KIND)                                       \
    wm_##name *wm_extern_##name(wm_extern *item) {                           \
        return extern_kind(item) == (KIND) ? extern_item(item) : NULL;       \
    }                                                                        \
    wm_extern *wm_##name##_extern(wm_##name *name) {                         \
        return extern_from(KIND, name);                                      \
    }                                                                        \
    wm_##name *wm_instance_##name(wm_instance *instance, const char *text) { \
        return wm_extern_##name(wm_instance_export(instance, text));         \
    }

EXTERN_CONVERSIONS(func, EXTERN_FUNCTION)
EXTERN_CONVERSIONS(table, EXTERN_TABLE)
EXTERN_CONVERSIONS(memory, EXTERN_MEMORY)
EXTERN_CONVERSIONS(global, EXTERN_GLOBAL)
EXTERN_CONVERSIONS(tag, EXTERN_TAG)

const wm_extern_type *wm_extern_type_of(wm_extern *item) {
    return extern_current_type(item);
}

wm_store *wm_extern_store(const wm_extern *item) {
    return extern_store(item);
}
