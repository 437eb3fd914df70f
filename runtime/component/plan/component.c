#include "runtime/component/plan/component.h"

#include <stdio.h>
#include <stdlib.h>

#include "wasm/limits.h"
#include "wasm/support/hash_map.h"

typedef struct Preparation {
    wm_component *component;
    HashMap planned;              // the addresses of the plan's modules
    VECTOR(Bytes) unused_modules; // that nothing instantiates
} Preparation;

static void find_unused_modules(Preparation *preparation, const Component *component) {
    for (uint32_t index = 0; index < component->definition_count; index++) {
        const Definition *definition = &component->definitions[index];
        if (definition->kind == DEFINITION_COMPONENT) {
            find_unused_modules(preparation, definition->component);
        } else if (definition->kind == DEFINITION_MODULE) {
            uintptr_t address = (uintptr_t)definition->module->bytes.data;
            if (hash_map_get(&preparation->planned, 0, KEY_OF(address)) == NOT_IN_MAP) {
                VECTOR_PUSH(&preparation->component->arena, &preparation->unused_modules,
                            definition->module->bytes);
            }
        }
    }
}

static void prepare(void *context) {
    Preparation *preparation = context;
    wm_component *component = preparation->component;
    Arena *arena = &component->arena;
    FeatureSet disabled = component->engine->settings.disabled_features;
    component->decoded = decode_component(arena, component->bytes, disabled);
    component->exports = *component->decoded->type;
    component->exports.kind = KIND_INSTANCE;
    const Plan *plan = &component->plan;
    plan_component(arena, component->decoded, disabled, &component->plan);
    component->modules = ARENA_ZEROS(arena, wm_module *, plan->modules.count);
    component->signatures = ARENA_ZEROS(arena, wm_signature *, plan->canons.count);

    preparation->planned = hash_map_new(arena);
    for (uint32_t index = 0; index < plan->modules.count; index++) {
        uintptr_t address = (uintptr_t)plan->modules.items[index].original.data;
        hash_map_set(&preparation->planned, 0, KEY_OF(address), index);
    }
    find_unused_modules(preparation, component->decoded);
}

// Makes the offset in an error of one of its modules count from the start of the component.
static wm_error *place_error(const wm_component *component, Bytes module, wm_error *error) {
    if (error != NULL && error->offset != WM_NO_OFFSET) {
        error->offset += (size_t)(module.data - component->bytes.data);
    }
    return error;
}

static void convert_types(const ValueType *types, uint32_t count, wm_type *converted) {
    _Static_assert(WM_I32 == (wm_kind)TYPE_I32 && WM_F64 == (wm_kind)TYPE_F64, "numbers are alike");
    for (uint32_t index = 0; index < count; index++) {
        converted[index] = types[index];
    }
}

static wm_error *make_signatures(wm_component *component) {
    wm_error *error = NULL;
    for (uint32_t index = 0; error == NULL && index < component->plan.canons.count; index++) {
        const PlannedCanon *planned = &component->plan.canons.items[index];
        const FunctionType *type = &planned->canon->signature;
        if (planned->canon->kind != CANON_LIFT && planned->adapter == NO_INDEX) {
            wm_type parameters[MOST_FLAT_PARAMETERS + 1];
            wm_type results[MOST_FLAT_RESULTS];
            convert_types(type->parameters, type->parameter_count, parameters);
            convert_types(type->results, type->result_count, results);
            error = wm_signature_new(component->engine, parameters, type->parameter_count, results,
                                     type->result_count, &component->signatures[index]);
        }
    }
    return error;
}

static wm_error *fill_in(wm_component *component) {
    Preparation preparation = {.component = component};
    if (!error_catch(&component->error, prepare, &preparation)) {
        return failure_from_error(&component->error);
    }
    for (uint32_t index = 0; index < preparation.unused_modules.count; index++) {
        Bytes module = preparation.unused_modules.items[index];
        wm_error *error = wm_module_validate(component->engine, module.data, module.size);
        if (error != NULL) {
            return place_error(component, module, error);
        }
    }
    return make_signatures(component);
}

wm_error *component_new(wm_engine *engine, const void *bytes, size_t size,
                        wm_component **component) {
    if (size > MAX_MODULE_SIZE) {
        return failure_new(WM_ERROR_LIMIT, "a component may have at most %d bytes",
                           MAX_MODULE_SIZE);
    }
    wm_component *result = calloc(1, sizeof *result);
    uint8_t *copy = malloc(MAX(size, 1));
    if (result == NULL || copy == NULL) {
        free(result);
        free(copy);
        return failure_out_of_memory();
    }
    if (size > 0) {
        memcpy(copy, bytes, size);
    }
    result->holders = 1;
    result->engine = engine_hold(engine);
    result->bytes = (Bytes){copy, size};
    error_init(&result->error);
    arena_init(&result->arena, &result->error);
    wm_error *error = fill_in(result);
    if (error != NULL) {
        component_release(result);
        return error;
    }
    *component = result;
    return NULL;
}

wm_error *component_finish(wm_component *component, bool compiles) {
    for (uint32_t index = 0; index < component->plan.modules.count; index++) {
        const PlannedModule *module = &component->plan.modules.items[index];
        Bytes binary = module->binary;
        wm_error *error = compiles
                              ? wm_module_new(component->engine, binary.data, binary.size,
                                              &component->modules[index])
                              : wm_module_validate(component->engine, binary.data, binary.size);
        if (error != NULL) {
            return module->is_adapter ? error : place_error(component, module->original, error);
        }
    }
    return NULL;
}

ImportName import_name(const PlannedImport *import) {
    ImportName name;
    (void)snprintf(name.text, sizeof name.text,
                   import->interface.size > 0 ? "\"%s\" of \"%s\"" : "\"%s\"%s",
                   printable_name(import->name).text, printable_name(import->interface).text);
    return name;
}

wm_component *component_hold(wm_component *component) {
    atomic_fetch_add_explicit(&component->holders, 1, memory_order_relaxed);
    return component;
}

void component_release(wm_component *component) {
    if (component == NULL || atomic_fetch_sub(&component->holders, 1) != 1) {
        return;
    }
    const Plan *plan = &component->plan;
    for (uint32_t index = 0; component->modules != NULL && index < plan->modules.count; index++) {
        wm_module_free(component->modules[index]);
    }
    for (uint32_t index = 0; component->signatures != NULL && index < plan->canons.count; index++) {
        wm_signature_free(component->signatures[index]);
    }
    arena_free(&component->arena);
    wm_engine_free(component->engine);
    free((void *)component->bytes.data);
    free(component);
}
