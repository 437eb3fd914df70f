// Carries out a plan: instantiates its core modules, and binds its canons to what they export.
#include "runtime/instance/instantiate.h"
#include "runtime/component/execute/builtins.h"
#include "runtime/component/execute/lifetime.h"
#include "runtime/component/link/linker.h"
#include "runtime/component/plan/shortcuts.h"

typedef struct Builder {
    ComponentState *state;
    wm_store *store;
    const wm_linked_component *linked;
    const wm_component *component;
    wm_component_instance *instance;
} Builder;

static wm_extern *core_item(const Builder *builder, CoreItem item) {
    if (item.source == CORE_CANON) {
        return wm_func_extern(builder->instance->canons[item.index].core);
    }
    return item.source == CORE_ABSENT
               ? NULL
               : wm_instance_export_at(builder->instance->core_instances[item.owner], item.index);
}

// Its start function runs as a task of its part would.
static bool make_core_instance(const Builder *builder, uint32_t index) {
    ComponentState *state = builder->state;
    const PlannedCoreInstance *planned = &builder->component->plan.core_instances.items[index];
    wm_extern **imports = (wm_extern **)component_allocate(
        builder->store, planned->import_count * sizeof(wm_extern *), NULL);
    if (imports == NULL) {
        return state_fail(state,
                          failure_new(WM_ERROR_LIMIT, "the imports of a module in the "
                                                      "component are past the memory limit"));
    }
    for (uint32_t import = 0; import < planned->import_count; import++) {
        imports[import] = core_item(builder, planned->imports[import]);
    }
    OuterEntry outer = entry_begin(state, ENTRY_UNRECORDED);
    wm_error *error =
        wm_instance_new(builder->store, builder->component->modules[planned->module], imports,
                        planned->import_count, &builder->instance->core_instances[index]);
    bool is_made = state_accept(state, error) &&
                   ((state->entry & ENTRY_UNRECORDED) != 0 || thread_return_to_caller(state));
    entry_end(state, outer);
    component_free(builder->store, (void *)imports);
    return is_made;
}

static bool make_resource(const Builder *builder, uint32_t index) {
    const PlannedResource *planned = &builder->component->plan.resources.items[index];
    const wm_resource_type *type =
        planned->part == NO_INDEX
            ? builder->linked->imports[planned->import].resource
            : guest_resource_new(builder->state, &builder->instance->parts[planned->part],
                                 planned->name,
                                 wm_extern_func(core_item(builder, planned->destructor)));
    builder->instance->resources[index] = type;
    return type != NULL || state_fail(builder->state, failure_out_of_memory());
}

// ---- Canons -------------------------------------------------------------------------------------

static wm_error *adapter_import(const Builder *builder, Binding *binding, AdapterImport import,
                                const wm_extern_type *type, wm_extern **item) {
    if (import == ADAPTER_CALLEE || import == ADAPTER_POST_RETURN) {
        const Binding *callee =
            binding->canon->kind == CANON_LOWER
                ? binding->callee
                : &CONTAINER_OF(binding->resource, GuestResource, type)->destructor;
        *item = wm_func_extern(import == ADAPTER_CALLEE ? callee->core : callee->post_return);
        return NULL;
    }
    if (import < ADAPTER_CALLEE) {
        uint64_t *slots = builder->store->context.thread_slots;
        void *value = import == ADAPTER_ENTRY ? (void *)&builder->state->entry
                                              : (void *)&slots[import - ADAPTER_FIRST_SLOT];
        wm_global *global = NULL;
        wm_error *error = wm_global_attach(builder->store, type, value, &global);
        *item = wm_global_extern(global);
        return error;
    }
    wm_func *func = NULL;
    wm_error *error = wm_func_new_raw(builder->store, wm_extern_type_signature(type),
                                      adapter_helper(import), binding, NULL, &func);
    *item = wm_func_extern(func);
    return error;
}

// This asks the module that was compiled, so a mistake of the plan cannot open the sandbox.
static bool calls_unpinned_function(const Builder *builder, const PlannedCanon *planned) {
    if (planned->canon->kind != CANON_LOWER) {
        return false;
    }
    CoreItem callee = builder->component->plan.canons.items[planned->callee.index].operand;
    if (callee.source != CORE_EXPORT) {
        return false;
    }
    const Module *module = builder->instance->core_instances[callee.owner]->module->decoded;
    return module->functions[module->exports[callee.index].index].is_unpinned;
}

static wm_error *make_adapter(const Builder *builder, const PlannedCanon *planned,
                              Binding *binding) {
    wm_module *module = builder->component->modules[planned->adapter];
    wm_extern *imports[ADAPTER_DROP - ADAPTER_ENTRY + 1];
    size_t count = wm_module_import_count(module);
    wm_error *error = NULL;
    for (size_t index = 0; error == NULL && index < count; index++) {
        AdapterImport import = (AdapterImport)*wm_module_import_name(module, index).data;
        error = adapter_import(builder, binding, import, wm_module_import_type(module, index),
                               &imports[index]);
    }
    wm_instance *adapter = NULL;
    error =
        error != NULL ? error : wm_instance_new(builder->store, module, imports, count, &adapter);
    if (error != NULL) {
        return error;
    }
    instance_make_adapter(adapter, calls_unpinned_function(builder, planned));
    binding->core = wm_extern_func(wm_instance_export_at(adapter, 0));
    return NULL;
}

static wm_error *make_builtin(const Builder *builder, const wm_signature *signature,
                              Binding *binding) {
    wm_error *error =
        wm_func_new_raw(builder->store, signature, builtin_call, binding, NULL, &binding->core);
    if (error == NULL) {
        ((HostFunction *)binding->core)->is_thread_slot = accesses_context(binding->canon);
    }
    return error;
}

static bool make_canon(const Builder *builder, uint32_t index) {
    wm_component_instance *instance = builder->instance;
    const PlannedCanon *planned = &builder->component->plan.canons.items[index];
    Binding *binding = &instance->canons[index];
    *binding = (Binding){
        .state = builder->state,
        .type = planned->canon->type,
        .part = &instance->parts[planned->part],
        .canon = planned->canon,
        .memory = wm_extern_memory(core_item(builder, planned->memory)),
        .realloc = wm_extern_func(core_item(builder, planned->realloc)),
        .post_return = wm_extern_func(core_item(builder, planned->post_return)),
        .callback = wm_extern_func(core_item(builder, planned->callback)),
    };
    if (planned->canon->kind == CANON_LIFT) {
        binding->core = wm_extern_func(core_item(builder, planned->operand));
        return true;
    }
    if (planned->canon->kind == CANON_LOWER) {
        binding->callee = instance_callee(instance, planned->callee);
    } else if (planned->resource != NO_INDEX) {
        binding->resource = instance->resources[planned->resource];
    } else {
        binding->table = wm_extern_table(core_item(builder, planned->operand));
    }
    wm_error *error = planned->adapter != NO_INDEX
                          ? make_adapter(builder, planned, binding)
                          : make_builtin(builder, builder->component->signatures[index], binding);
    return state_accept(builder->state, error);
}

static void bind_imports(const Builder *builder) {
    const Plan *plan = &builder->component->plan;
    for (uint32_t index = 0; index < plan->imports.count; index++) {
        builder->instance->imports[index] = (Binding){
            .state = builder->state,
            .type = plan->imports.items[index].type,
            .part = builder->instance->parts,
            .host_callback = builder->linked->imports[index].callback,
            .host_data = builder->linked->imports[index].data,
            .import = &plan->imports.items[index],
        };
    }
}

wm_component_instance *instantiate_component(ComponentState *state,
                                             const wm_linked_component *linked) {
    static bool (*const makers[])(const Builder *, uint32_t) = {
        [STEP_CORE_INSTANCE] = make_core_instance,
        [STEP_CANON] = make_canon,
        [STEP_RESOURCE] = make_resource,
    };
    Builder builder = {state, state->store, linked, linked->component,
                       component_instance_new(state, linked->component)};
    if (builder.instance == NULL) {
        return NULL;
    }
    bind_imports(&builder);
    const Plan *plan = &linked->component->plan;
    for (uint32_t index = 0; index < plan->steps.count; index++) {
        PlanStep step = plan->steps.items[index];
        if (!makers[step.kind](&builder, step.index)) {
            return NULL;
        }
    }
    return builder.instance;
}
