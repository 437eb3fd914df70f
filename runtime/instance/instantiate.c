// Makes an instance of a module, in the order that the specification gives, up to its start
// function.
//
// One meter counts all that the module's numbers can make large: constant expressions, the objects
// and table elements that they make, and active data. An image costs the same as what it replaces.
//
// An instance stays in its store even when this fails: by then an imported table may hold its
// functions, and the collector may know of its globals.
#include "runtime/instance/instantiate.h"

#include <stdlib.h>

#include "runtime/instance/constant.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/imports.h"
#include "runtime/platform/stubs.h"

static wm_error *check_imports(wm_store *store, const wm_module *module, wm_extern *const *imports,
                               size_t import_count) {
    RETURN_IF_HELD(store);
    if (module->engine != store->engine) {
        return failure_new(WM_ERROR_ARGUMENT, "the module belongs to another engine");
    }
    if (compiled_module_options(module->compiled)->target != host_target()) {
        return failure_new(WM_ERROR_UNSUPPORTED, "the module was compiled for another machine");
    }
    if (!compiled_module_has_code(module->compiled)) {
        return failure_new(WM_ERROR_ARGUMENT, "the module has no code before wm_compiler_finish");
    }
    if (import_count > module->decoded->import_count) {
        return failure_new(WM_ERROR_LINK, "expected %u imports, found %zu",
                           module->decoded->import_count, import_count);
    }
    LinkReport report = {.module = module};
    for (uint32_t index = 0; index < module->decoded->import_count; index++) {
        link_check_extern(&report, index, store, index < import_count ? imports[index] : NULL);
    }
    return link_report_finish(&report);
}

// ---- The record ---------------------------------------------------------------------------------

static void finalize_instance(void *contents) {
    wm_instance *instance = contents;
    if (instance->attachment == NULL) {
        for (uint32_t index = 0; index < instance->module->decoded->element_count; index++) {
            free(instance->elements[index].references);
        }
    }
    module_release(instance->module->origin);
}

static bool reserve_instance_slot(wm_store *store) {
    uint32_t count = store->instance_count;
    if (count != 0 && !is_power_of_two(count)) {
        return true;
    }
    wm_instance **instances =
        count > INT32_MAX ? NULL : realloc(store->instances, MAX(2 * count, 1) * sizeof *instances);
    if (instances != NULL) {
        store->instances = instances;
    }
    return instances != NULL;
}

// It takes the lowest number that is free. Only reclaiming leaves gaps.
static void give_number(wm_store *store, wm_instance *instance) {
    uint32_t index = store->instance_count++;
    for (; index > 0 && store->instances[index - 1]->number != index; index--) {
        store->instances[index] = store->instances[index - 1];
    }
    store->instances[index] = instance;
    instance->number = index + 1;
}

// The instance's own arrays follow the fields of its layout, in the same allocation.
static wm_instance *allocate_instance(wm_store *store, wm_module *module) {
    const Module *decoded = module->decoded;
    size_t pointer_count = decoded->memory_count + decoded->table_count + decoded->global_count;
    size_t size = offsetof(wm_instance, context) + module->layout->size +
                  pointer_count * sizeof(void *) + decoded->element_count * sizeof(Elements) +
                  decoded->data_count * sizeof(bool);
    wm_instance *instance =
        reserve_instance_slot(store) ? store_allocate(store, size, finalize_instance) : NULL;
    if (instance == NULL) {
        return NULL;
    }
    module_hold(module->origin);
    instance->module = module;
    instance->memories = instance_field(instance, module->layout->size);
    instance->tables = (wm_table **)(instance->memories + decoded->memory_count);
    instance->globals = (wm_global **)(instance->tables + decoded->table_count);
    instance->elements = (Elements *)(instance->globals + decoded->global_count);
    instance->data_is_dropped = (bool *)(instance->elements + decoded->element_count);
    instance->tags = instance_field(instance, module->layout->tags);
    instance->is_metered = compiled_module_options(module->compiled)->metered;
    instance->context.store = &store->context;
    instance->context.foreign_call = stub_foreign_call;
    instance->context.helper_call = stub_helper_call;
    give_number(store, instance);
    return instance;
}

// Gives the place of a thing that the instance holds directly, or else null.
static void *direct_field(const wm_instance *instance, InstanceField field) {
    return field.is_indirect ? NULL : instance_field(instance, field.offset);
}

static void point_field(wm_instance *instance, InstanceField field, void *target) {
    if (field.is_indirect) {
        *(void **)instance_field(instance, field.offset) = target;
    }
}

static void bind_memory(wm_instance *instance, uint32_t index, wm_memory *memory) {
    const InstanceLayout *layout = instance->module->layout;
    instance->memories[index] = memory;
    point_field(instance, layout->memories[index], memory->linear->context);
    if (layout->memory_styles[index] == MEMORY_PINNED) {
        instance->context.pinned_base = memory->linear->context->base;
    }
}

// An immutable global is copied. If the copy is a reference, the collector must know of it too.
static bool bind_global(wm_instance *instance, uint32_t index, wm_global *global) {
    InstanceField field = instance->module->layout->globals[index];
    void *copy = direct_field(instance, field);
    instance->globals[index] = global;
    point_field(instance, field, global->value);
    if (copy == NULL) {
        return true;
    }
    memcpy(copy, global->value, value_size(global->type.value));
    if (value_is_traced(global->type.value)) {
        wm_global *root = store_allocate_state(global->store, sizeof *root, NULL, OWNED_GLOBALS);
        if (root == NULL) {
            return false;
        }
        global_init(root, global->store, &global->type, copy);
    }
    return true;
}

static void bind_function(wm_instance *instance, uint32_t index, const FunctionContext *function) {
    CallEntry *entry = instance_field(instance, instance->module->layout->functions[index]);
    *entry = function->entry;
    if (function->instance != NULL) {
        bool is_adapter = instance_of_context(function->instance)->is_adapter;
        entry->code = is_adapter ? stub_adapter_call : stub_import_call;
    }
}

void instance_make_adapter(wm_instance *instance, bool callee_is_unpinned) {
    const wm_module *module = instance->module;
    instance->is_adapter = true;
    for (uint32_t index = 0; index < module->decoded->imported[EXTERN_FUNCTION]; index++) {
        CallEntry *entry = instance_field(instance, module->layout->functions[index]);
        if (entry->function->instance != NULL) {
            entry->code =
                index == 0 && callee_is_unpinned ? stub_sealed_unpinned_call : stub_sealed_call;
        }
    }
}

static bool bind_import(wm_instance *instance, const Import *import, wm_extern *item) {
    const InstanceLayout *layout = instance->module->layout;
    uint32_t index = import->index;
    switch (import->kind) {
    case EXTERN_FUNCTION:
        bind_function(instance, index, extern_item(item));
        return true;
    case EXTERN_TABLE:
        instance->tables[index] = extern_item(item);
        table_prepare_writes(instance->tables[index]);
        point_field(instance, layout->tables[index], instance->tables[index]->context);
        return true;
    case EXTERN_MEMORY:
        bind_memory(instance, index, extern_item(item));
        return true;
    case EXTERN_GLOBAL:
        return bind_global(instance, index, extern_item(item));
    default:
        instance->tags[index] = extern_item(item);
        return true;
    }
}

// ---- Definitions --------------------------------------------------------------------------------

static void define_types_and_functions(wm_instance *instance) {
    const Module *decoded = instance->module->decoded;
    instance_expect_keys(instance, instance->number);
    if (!instance->module->layout->hides_functions) {
        for (uint32_t index = 0; index < decoded->function_count; index++) {
            instance_function(instance, index);
        }
    }
}

static wm_error *define_tags(wm_instance *instance) {
    const Module *decoded = instance->module->decoded;
    wm_store *store = instance_store(instance);
    for (uint32_t index = decoded->imported[EXTERN_TAG]; index < decoded->tag_count; index++) {
        wm_tag *tag = store_allocate(store, sizeof *tag, NULL);
        if (tag == NULL) {
            return failure_out_of_memory();
        }
        *tag = (wm_tag){store, module_extern_type(instance->module, EXTERN_TAG, index), instance,
                        index};
        instance->tags[index] = tag;
    }
    return NULL;
}

static wm_error *define_memories(wm_instance *instance) {
    const wm_module *module = instance->module;
    const Module *decoded = module->decoded;
    uint32_t count = decoded->memory_count - decoded->imported[EXTERN_MEMORY];
    for (uint32_t index = decoded->imported[EXTERN_MEMORY]; index < decoded->memory_count;
         index++) {
        wm_extern_type type = module_extern_type(module, EXTERN_MEMORY, index);
        MemoryContext *context = direct_field(instance, module->layout->memories[index]);
        wm_memory *memory = NULL;
        wm_error *error = memory_new(instance_store(instance), &type, context, count, &memory);
        if (error != NULL) {
            return error;
        }
        bind_memory(instance, index, memory);
    }
    return NULL;
}

// Whether each memory has the guards that the code relies on.
static bool has_guards(const wm_instance *instance) {
    const wm_module *module = instance->module;
    bool all_have = true;
    for (uint32_t index = 0; index < module->decoded->memory_count; index++) {
        all_have &= module->layout->memory_styles[index] == MEMORY_EXPLICIT ||
                    instance->memories[index]->linear->backing == BACKING_GUARDED;
    }
    return all_have;
}

// Turns the instance over to the module's twin if a memory lacks the guards that the code relies
// on. The two have their fields in the same places, and nothing refers to code yet.
static wm_error *choose_code(wm_instance *instance) {
    wm_module *module = instance->module;
    if (has_guards(instance)) {
        return NULL;
    }
    wm_module *twin = NULL;
    wm_error *error = module_twin(module, &twin);
    if (error == NULL) {
        instance->module = twin;
        instance->context.pinned_base = NULL;
    }
    return error;
}

static wm_error *define_globals(wm_instance *instance, Meter *meter) {
    const wm_module *module = instance->module;
    uint32_t first = module->decoded->imported[EXTERN_GLOBAL];
    uint32_t end = module->decoded->global_count;
    wm_global *global = store_allocate_state(instance_store(instance),
                                             (end - first) * sizeof *global, NULL, OWNED_GLOBALS);
    if (global == NULL) {
        return failure_out_of_memory();
    }
    for (uint32_t index = first; index < end; index++, global++) {
        wm_raw value;
        wm_error *error = constant_evaluate(instance, &module->decoded->globals[index].initializer,
                                            meter, &value);
        if (error != NULL) {
            return error;
        }
        const wm_extern_type *type = &module->global_types[index];
        global_init(global, instance_store(instance), type,
                    direct_field(instance, module->layout->globals[index]));
        memcpy(global->value, &value, value_size(type->value));
        instance->globals[index] = global;
    }
    return NULL;
}

// A host that asks for huge pages has few instances, and often one. Its data is best copied.
static bool first_goes_without_images(const wm_module *module) {
    return module->engine->settings.uses_huge_pages;
}

static wm_error *define_tables(wm_instance *instance, Meter *meter) {
    wm_module *module = instance->module;
    const Module *decoded = module->decoded;
    bool has_image = table_image_is_ready(module, first_goes_without_images(module));
    for (uint32_t index = decoded->imported[EXTERN_TABLE]; index < decoded->table_count; index++) {
        wm_extern_type type = module_extern_type(module, EXTERN_TABLE, index);
        TableContext *context = direct_field(instance, module->layout->tables[index]);
        wm_instance *sharer = has_image && index == module->table_image.table ? instance : NULL;
        // Making the table may collect, so its initial value comes second.
        wm_error *error =
            table_new(instance_store(instance), &type, context, sharer, &instance->tables[index]);
        wm_raw initial;
        if (error == NULL) {
            error =
                constant_evaluate(instance, &decoded->tables[index].initializer, meter, &initial);
        }
        if (error != NULL) {
            return error;
        }
        if (sharer != NULL && !meter_count(meter, module->table_image.work)) {
            return failure_from_trap(meter->trap);
        }
        if (initial.ref != 0 &&
            !table_fill(instance->tables[index], 0, type.limits.minimum, initial.ref, meter)) {
            return failure_from_trap(meter->trap);
        }
    }
    return NULL;
}

static wm_error *define_passive_segment(wm_instance *instance, const ElementSegment *segment,
                                        Elements *elements, Meter *meter) {
    elements->references = malloc(segment->item_count * sizeof *elements->references);
    if (elements->references == NULL) {
        return failure_out_of_memory();
    }
    while (elements->count < segment->item_count) {
        wm_raw item;
        wm_error *error =
            constant_evaluate(instance, &segment->items[elements->count], meter, &item);
        if (error != NULL) {
            return error;
        }
        elements->references[elements->count++] = item.ref;
    }
    return NULL;
}

static wm_error *define_passive_segments(wm_instance *instance, Meter *meter) {
    const Module *decoded = instance->module->decoded;
    wm_error *error = NULL;
    for (uint32_t index = 0; error == NULL && index < decoded->element_count; index++) {
        const ElementSegment *segment = &decoded->elements[index];
        if (segment->mode == SEGMENT_PASSIVE && segment->item_count > 0) {
            error = define_passive_segment(instance, segment, &instance->elements[index], meter);
        }
    }
    return error;
}

// Nothing outside can reach an instance whose definitions failed, so what it took is given back.
static void release_storage(wm_instance *instance) {
    const Module *decoded = instance->module->decoded;
    for (uint32_t index = decoded->imported[EXTERN_MEMORY];
         index < decoded->memory_count && instance->memories[index] != NULL; index++) {
        memory_release(instance->memories[index]);
    }
    for (uint32_t index = decoded->imported[EXTERN_TABLE];
         index < decoded->table_count && instance->tables[index] != NULL; index++) {
        table_release(instance->tables[index]);
    }
}

static wm_error *define_everything(wm_instance *instance, Meter *meter) {
    wm_error *error = define_memories(instance);
    error = error != NULL ? error : choose_code(instance);
    if (error == NULL) {
        define_types_and_functions(instance);
        error = define_tags(instance);
    }
    error = error != NULL ? error : define_globals(instance, meter);
    error = error != NULL ? error : define_tables(instance, meter);
    error = error != NULL ? error : define_passive_segments(instance, meter);
    if (error != NULL) {
        release_storage(instance);
    }
    return error;
}

// ---- Active segments ----------------------------------------------------------------------------

static wm_error *apply_elements(wm_instance *instance, const ElementSegment *segment,
                                Meter *meter) {
    wm_table *table = instance->tables[segment->table];
    wm_raw offset;
    wm_error *error = constant_evaluate(instance, &segment->offset, meter, &offset);
    if (error == NULL && !table_holds(table, offset.u64, segment->item_count)) {
        return failure_from_trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    for (uint32_t index = 0; error == NULL && index < segment->item_count; index++) {
        wm_raw item;
        error = constant_evaluate(instance, &segment->items[index], meter, &item);
        if (error == NULL) {
            table_set(table, offset.u64 + index, item.ref);
        }
    }
    return error;
}

static wm_error *apply_data(wm_instance *instance, const DataSegment *segment, Meter *meter) {
    wm_raw offset;
    wm_error *error = constant_evaluate(instance, &segment->offset, meter, &offset);
    if (error != NULL) {
        return error;
    }
    Bytes bytes = segment->bytes;
    uint8_t *target = memory_span(instance->memories[segment->memory], offset.u64, bytes.size);
    if (target == NULL) {
        return failure_from_trap(TRAP_MEMORY_OUT_OF_BOUNDS);
    }
    bool is_done =
        meter_count(meter, bytes.size) && move_in_steps(meter, target, bytes.data, bytes.size);
    return is_done ? NULL : failure_from_trap(meter->trap);
}

// Only a new memory holds nothing yet, and only one that never moves can be made of two mappings.
static bool maps_data(const wm_instance *instance) {
    wm_module *module = instance->module;
    const Module *decoded = module->decoded;
    return decoded->memory_count > 0 && decoded->imported[EXTERN_MEMORY] == 0 &&
           instance->memories[0]->linear->backing != BACKING_MOVABLE &&
           data_image_is_ready(&module->data_image, decoded, first_goes_without_images(module));
}

static wm_error *initialize_memories(wm_instance *instance, Meter *meter) {
    const Module *decoded = instance->module->decoded;
    const DataImage *image = &instance->module->data_image;
    if (maps_data(instance) && !data_image_map(image, instance->memories[0]->linear->context->base,
                                               &instance->has_applied_data)) {
        return failure_out_of_memory();
    }
    if (instance->has_applied_data) {
        return meter_count(meter, image->work) ? NULL : failure_from_trap(meter->trap);
    }
    for (uint32_t index = 0; index < decoded->data_count; index++) {
        if (decoded->data[index].mode == SEGMENT_ACTIVE) {
            wm_error *error = apply_data(instance, &decoded->data[index], meter);
            if (error != NULL) {
                return error;
            }
            instance->data_is_dropped[index] = true;
        }
    }
    return NULL;
}

static wm_error *initialize(wm_instance *instance, Meter *meter) {
    const Module *decoded = instance->module->decoded;
    wm_error *error = NULL;
    for (uint32_t index = 0; error == NULL && index < decoded->element_count; index++) {
        const ElementSegment *segment = &decoded->elements[index];
        if (segment->mode == SEGMENT_ACTIVE && instance->tables[segment->table]->sharer == NULL) {
            error = apply_elements(instance, segment, meter);
        }
    }
    return error != NULL ? error : initialize_memories(instance, meter);
}

// ---- The two ways to an instance ----------------------------------------------------------------

// Gives an instance that has its imports, and nothing else yet.
static wm_instance *link_instance(wm_store *store, wm_module *module, wm_extern *const *imports) {
    wm_instance *instance = allocate_instance(store, module);
    for (uint32_t index = 0; instance != NULL && index < module->decoded->import_count; index++) {
        if (!bind_import(instance, &module->decoded->imports[index], imports[index])) {
            return NULL;
        }
    }
    return instance;
}

wm_error *instantiate(wm_store *store, wm_module *module, wm_extern *const *imports,
                      size_t import_count, wm_instance **instance) {
    wm_error *error = check_imports(store, module, imports, import_count);
    if (error != NULL) {
        return error;
    }
    wm_instance *result = link_instance(store, module, imports);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    Meter meter = instance_meter(result);
    error = define_everything(result, &meter);
    if (error == NULL) {
        error = initialize(result, &meter);
    }
    if (error == NULL) {
        *instance = result;
    }
    return error;
}

static wm_extern *offered_definition(const wm_attachment *state, ExternKind kind, uint32_t number) {
    if (kind == EXTERN_TABLE) {
        return state->tables == NULL ? NULL : extern_from(kind, state->tables[number]);
    }
    if (kind == EXTERN_MEMORY) {
        return state->memories == NULL ? NULL : extern_from(kind, state->memories[number]);
    }
    return state->globals == NULL ? NULL : extern_from(kind, state->globals[number]);
}

// A definition is bound as an import would be.
static wm_error *bind_definitions(wm_instance *instance, const wm_attachment *state,
                                  ExternKind kind) {
    const Module *decoded = instance->module->decoded;
    uint32_t first = decoded->imported[kind];
    for (uint32_t index = first; index < module_item_count(decoded, kind); index++) {
        wm_extern *item = offered_definition(state, kind, index - first);
        wm_extern_type declared = module_extern_type(instance->module, kind, index);
        if (item == NULL || extern_store(item) != instance_store(instance) ||
            !extern_type_matches(extern_current_type(item), &declared)) {
            return failure_new(WM_ERROR_LINK, "%s %u is missing, or has another store or type",
                               extern_kind_name(kind), index);
        }
        if (!bind_import(instance, &(Import){.kind = kind, .index = index}, item)) {
            return failure_out_of_memory();
        }
    }
    return NULL;
}

static wm_error *bind_engine(wm_instance *instance, const wm_attachment *state) {
    wm_store *store = instance_store(instance);
    Attachment *attachment = store_allocate(store, sizeof *attachment, NULL);
    if (attachment == NULL) {
        return failure_out_of_memory();
    }
    *attachment =
        (Attachment){.run = state->run, .visit_roots = state->visit_roots, .data = state->data};
    instance->attachment = attachment;
    instance->elements = (Elements *)state->elements;
    instance->data_is_dropped = state->data_is_dropped;
    store->has_attached_instance = true;
    return NULL;
}

wm_error *instantiate_attached(wm_store *store, wm_module *module, const wm_attachment *state,
                               wm_instance **instance) {
    wm_error *error = check_imports(store, module, state->imports,
                                    state->imports == NULL ? 0 : module->decoded->import_count);
    if (error != NULL) {
        return error;
    }
    wm_instance *result = link_instance(store, module, state->imports);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    for (ExternKind kind = EXTERN_TABLE; error == NULL && kind <= EXTERN_GLOBAL; kind++) {
        error = bind_definitions(result, state, kind);
    }
    if (error == NULL && !has_guards(result)) {
        error = failure_new(WM_ERROR_LINK, "a memory without guards needs WM_BOUNDS_EXPLICIT");
    }
    if (error == NULL) {
        (void)define_types_and_functions(result);
        error = define_tags(result);
    }
    if (error == NULL) {
        error = bind_engine(result, state);
    }
    if (error == NULL) {
        *instance = result;
    }
    return error;
}
