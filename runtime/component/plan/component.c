#include "runtime/component/plan/component.h"

#include <stdio.h>
#include <stdlib.h>

#include "decode/component/limits.h"
#include "decode/component/memory_limit.h"
#include "runtime/api/loading.h"

enum {
    // A smaller module compiles about as soon as it is found, and each entry slows the next.
    SMALLEST_CACHED_MODULE = 4096,
    MEMORY_OF_MODULE = 32 << 10, // once it is compiled, however small it is
};

typedef struct Preparation {
    wm_component *component;
    VECTOR(Module *) modules; // in the order of the binary
    bool *is_planned;
} Preparation;

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_NESTING
static void list_modules(Preparation *preparation, const Component *component) {
    for (uint32_t index = 0; index < component->definition_count; index++) {
        const Definition *definition = &component->definitions[index];
        if (definition->kind == DEFINITION_COMPONENT) {
            list_modules(preparation, definition->component);
        } else if (definition->kind == DEFINITION_MODULE) {
            VECTOR_PUSH(&preparation->component->arena, &preparation->modules, definition->module);
        }
    }
}

static void find_places(Preparation *preparation) {
    wm_component *component = preparation->component;
    Arena *arena = &component->arena;
    list_modules(preparation, component->decoded);
    component->home->modules = preparation->modules.items;
    component->home->module_count = preparation->modules.count;
    preparation->is_planned = ARENA_ZEROS(arena, bool, preparation->modules.count);
    component->places = ARENA_ARRAY(arena, wm_module_place, component->plan.modules.count);
    size_t next_adapter = preparation->modules.count;
    for (uint32_t index = 0; index < component->plan.modules.count; index++) {
        const PlannedModule *planned = &component->plan.modules.items[index];
        if (planned->is_adapter) {
            component->places[index] = (wm_module_place){next_adapter++, WM_NO_OFFSET, {"", 0}};
            continue;
        }
        uint32_t number = find_shared_module(component->home, planned->original.data);
        Name name = preparation->modules.items[number]->name;
        preparation->is_planned[number] = true;
        component->places[index] = (wm_module_place){
            .number = number,
            .offset = (size_t)(planned->original.data - component->bytes.data),
            .name = {name.size > 0 ? (const char *)name.data : "", name.size},
        };
    }
}

static size_t decode_and_plan(void *context) {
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
    find_places(preparation);
    return (size_t)plan->modules.count * MEMORY_OF_MODULE;
}

static void prepare(void *context) {
    wm_component *component = ((Preparation *)context)->component;
    size_t limit = BASE_LOADING_MEMORY + (LOADING_MEMORY_PER_BYTE * component->bytes.size);
    run_within_memory_limit(&component->arena, limit, decode_and_plan, context);
}

wm_error *place_in_component(const wm_component *component, Bytes module, wm_error *error) {
    if (error != NULL && error->offset != WM_NO_OFFSET) {
        error->offset = module.size == 0
                            ? WM_NO_OFFSET
                            : error->offset + (size_t)(module.data - component->bytes.data);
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

static wm_error *fill_in(wm_component *component, Supervisor *supervisor) {
    Preparation preparation = {.component = component};
    arena_watch(&component->arena, &supervisor->watcher);
    bool is_prepared = error_catch(&component->error, prepare, &preparation);
    // The component outlives the supervisor, for which its memory goes on counting.
    arena_watch(&component->arena, NULL);
    supervisor->watcher.held += component->arena.held;
    if (!is_prepared) {
        return failure_from_error(&component->error);
    }
    for (uint32_t number = 0; number < preparation.modules.count; number++) {
        Bytes module = preparation.modules.items[number]->bytes;
        wm_error *error =
            preparation.is_planned[number]
                ? NULL
                : load_part(component->engine, NULL, module, component->home, supervisor, NULL);
        if (error != NULL) {
            return place_in_component(component, module, error);
        }
    }
    return make_signatures(component);
}

// Takes over the bytes, which are from malloc. Null if memory is short.
static SharedPages *share_bytes(Bytes bytes) {
    SharedPages *home = bytes.data == NULL ? NULL : malloc(sizeof *home);
    if (home == NULL) {
        free((void *)bytes.data);
        return NULL;
    }
    *home = (SharedPages){.holders = 1, .block = (void *)bytes.data};
    return home;
}

wm_error *component_new(wm_engine *engine, Bytes bytes, SharedPages *file, Supervisor *supervisor,
                        wm_component **component) {
    SharedPages *home = file != NULL ? file : share_bytes(bytes);
    wm_component *result = home == NULL ? NULL : calloc(1, sizeof *result);
    if (result == NULL) {
        shared_pages_release(home);
        return failure_out_of_memory();
    }
    result->holders = 1;
    result->engine = engine_hold(engine);
    result->bytes = bytes;
    result->home = home;
    error_init(&result->error);
    arena_init(&result->arena, &result->error);
    wm_error *error = fill_in(result, supervisor);
    if (error != NULL) {
        component_release(result);
        return error;
    }
    *component = result;
    return NULL;
}

wm_error *component_finish(wm_component *component, const CompileSettings *settings,
                           Supervisor *supervisor) {
    CompileSettings uncached = settings != NULL ? *settings : (CompileSettings){0};
    uncached.cache_folder = NULL;
    for (uint32_t index = 0; index < component->plan.modules.count; index++) {
        const PlannedModule *module = &component->plan.modules.items[index];
        bool is_small = settings != NULL && module->binary.size < SMALLEST_CACHED_MODULE;
        wm_error *error =
            load_part(component->engine, is_small ? &uncached : settings, module->binary,
                      component->home, supervisor, &component->modules[index]);
        if (error != NULL) {
            return place_in_component(component, module->original, error);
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
    component->home->arena = component->arena; // a module may outlive its component
    wm_engine_free(component->engine);
    shared_pages_release(component->home);
    free(component);
}
