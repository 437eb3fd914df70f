// Finds things in an instance.
#include "runtime/instance/instance.h"

#include <stdlib.h>

void instance_expect_keys(wm_instance *instance, uint32_t owner) {
    const wm_module *module = instance->module;
    for (TypeIndex index = 0; index < module->decoded->type_count; index++) {
        const TypeContext *type = &module->types[index]->context;
        TypeField *field = instance_field(instance, module->layout->types[index]);
        *field = (TypeField){(uint64_t)owner << 32 | type->id, type};
    }
}

static void define_function(const wm_instance *instance, uint32_t index, wm_func *func) {
    const wm_module *module = instance->module;
    const TypeContext *type = &module->types[module->decoded->functions[index].type]->context;
    const void *code = compiled_module_entry(module->compiled, index);
    func->context = (FunctionContext){
        .entry = {(uint64_t)instance->number << 32 | type->id, code, &func->context},
        .type = type,
        .instance = instance_field(instance, 0),
    };
}

wm_func *instance_function(const wm_instance *instance, uint32_t index) {
    uint32_t offset = instance->module->layout->functions[index];
    if (index < instance->module->decoded->imported[EXTERN_FUNCTION]) {
        return (wm_func *)((const CallEntry *)instance_field(instance, offset))->function;
    }
    wm_func *func = offset == 0 ? NULL : instance_field(instance, offset);
    if (func != NULL && func->context.type == NULL) {
        define_function(instance, index, func);
    }
    return func;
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
    bool is_dropped = instance->data_is_dropped[segment] ||
                      (instance->has_applied_data && module->data[segment].mode == SEGMENT_ACTIVE);
    return is_dropped ? (Bytes){module->bytes.data, 0} : module->data[segment].bytes;
}

bool instance_elements_are_traced(const wm_instance *instance, uint32_t segment) {
    const Module *module = instance->module->decoded;
    return type_is_traced(module->types, module->elements[segment].type);
}

void instance_drop_elements(wm_instance *instance, uint32_t segment) {
    Elements *elements = &instance->elements[segment];
    elements->count = 0;
    if (instance->attachment == NULL && instance_store(instance)->checkpoint == NULL) {
        free(elements->references);
        elements->references = NULL;
    }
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
    global->store = store;
    global->value = value;
    global->type = *type;
    global->next_traced = NULL;
    if (value_is_traced(type->value)) {
        global->next_traced = store->traced_globals;
        store->traced_globals = global;
    }
}

const wm_extern_type *extern_current_type(wm_extern *item) {
    wm_table *table = extern_item(item);
    wm_memory *memory = extern_item(item);
    switch (extern_kind(item)) {
    case EXTERN_FUNCTION:
        return &function_type(extern_item(item))->as_extern;
    case EXTERN_TABLE:
        table->type.limits.minimum = table->context->length;
        return &table->type;
    case EXTERN_MEMORY:
        memory->type.limits.minimum = memory_pages(memory);
        return &memory->type;
    case EXTERN_GLOBAL:
        return &((wm_global *)extern_item(item))->type;
    default:
        return &((wm_tag *)extern_item(item))->type;
    }
}

wm_store *extern_store(const wm_extern *item) {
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

ObjectHeader *exception_allocate(const wm_tag *tag) {
    ObjectHeader *object = object_allocate(&tag->store->heap, tag->type.signature, 0);
    if (object != NULL) {
        ((ExceptionHeader *)object)->tag = (const TagContext *)tag;
        ((ExceptionHeader *)object)->serial = ++tag->store->exception_count;
    }
    return object;
}
