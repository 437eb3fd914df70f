// Finds things in an instance, for the runtime and for the host.
#include "runtime/instance.h"

#include <stdlib.h>

wm_func *instance_function(const wm_instance *instance, uint32_t index) {
    uint32_t offset = instance->module->layout->functions[index];
    if (index < instance->module->decoded->imported[EXTERN_FUNCTION]) {
        return (wm_func *)((const CallEntry *)instance_field(instance, offset))->function;
    }
    return offset == 0 ? NULL : instance_field(instance, offset);
}

wm_extern *instance_extern(const wm_instance *instance, ExternKind kind, uint32_t index) {
    switch (kind) {
    case EXTERN_FUNCTION:
        return extern_from(kind, instance_function(instance, index));
    case EXTERN_TABLE:
        return extern_from(kind, instance->tables[index]);
    case EXTERN_MEMORY:
        return extern_from(kind, instance->memories[index]);
    case EXTERN_GLOBAL:
        return extern_from(kind, instance->globals[index]);
    default:
        return extern_from(kind, instance->tags[index]);
    }
}

Bytes instance_data(const wm_instance *instance, uint32_t segment) {
    const Module *module = instance->module->decoded;
    return instance->data_is_dropped[segment] ? (Bytes){module->bytes.data, 0}
                                              : module->data[segment].bytes;
}

void instance_drop_elements(wm_instance *instance, uint32_t segment) {
    free(instance->elements[segment].references);
    instance->elements[segment] = (Elements){0};
}

CallEntry *instance_called_entry(const wm_instance *instance, uint64_t *index) {
    for (uint32_t table = 0; table < instance->module->decoded->table_count; table++) {
        const TableContext *context = instance->tables[table]->context;
        uintptr_t distance = (uintptr_t)instance->context.callee - (uintptr_t)context->elements;
        if (instance->tables[table]->holds_functions && distance % sizeof(CallEntry) == 0 &&
            distance / sizeof(CallEntry) < context->length) {
            *index = distance / sizeof(CallEntry);
            return (CallEntry *)context->elements + *index;
        }
    }
    return NULL;
}

void global_init(wm_global *global, wm_store *store, const wm_extern_type *type, void *value) {
    *global = (wm_global){.store = store, .value = value, .type = *type};
    if (value_is_traced(type->value)) {
        global->next_traced = store->traced_globals;
        store->traced_globals = global;
    }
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
    wm_table *table = wm_extern_table(item);
    wm_memory *memory = wm_extern_memory(item);
    switch (extern_kind(item)) {
    case EXTERN_FUNCTION:
        return &function_type(wm_extern_func(item))->as_extern;
    case EXTERN_TABLE:
        table->type.limits.minimum = wm_table_size(table);
        return &table->type;
    case EXTERN_MEMORY:
        memory->type.limits.minimum = wm_memory_pages(memory);
        return &memory->type;
    case EXTERN_GLOBAL:
        return &wm_extern_global(item)->type;
    default:
        return &wm_extern_tag(item)->type;
    }
}

wm_store *wm_extern_store(const wm_extern *item) {
    switch (extern_kind(item)) {
    case EXTERN_FUNCTION:
        return function_store(extern_item(item));
    case EXTERN_TABLE:
        return ((const wm_table *)extern_item(item))->store;
    case EXTERN_MEMORY:
        return ((const wm_memory *)extern_item(item))->store;
    case EXTERN_GLOBAL:
        return ((const wm_global *)extern_item(item))->store;
    default:
        return ((const wm_tag *)extern_item(item))->store;
    }
}
