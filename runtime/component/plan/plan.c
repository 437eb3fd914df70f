// Makes a plan by acting out an instantiation, with descriptions in place of the real items.
//
// The component is valid, so every look-up here finds what it looks for.
#include "runtime/component/plan/plan.h"

#include <stdlib.h>

#include "runtime/component/plan/adapter.h"
#include "runtime/component/plan/shortcuts.h"
#include "wasm/support/hash_map.h"

// NOLINTBEGIN(misc-no-recursion): as deep as MAX_PLAN_DEPTH, or as a type

// The index spaces of a part.
typedef struct Scope {
    VECTOR(Item) spaces[SORT_COUNT];
    const struct Scope *outer; // where its component was defined
    uint32_t part;
    const Bundle *arguments; // null for the first part, whose imports are the host's
    VECTOR(NamedItem) exports;
} Scope;

struct Closure {
    const Component *component;
    const Scope *outer;
};

typedef struct Planner {
    Arena *arena;
    Plan *plan;
    FeatureSet disabled;
    HashMap resources; // in the scope of a part, from identities to planned resources
    HashMap modules;   // from the addresses of modules, and the texts of adapters, to their indices
    Text adapter;      // the latest
    size_t work;
    unsigned depth;
} Planner;

enum {
    MODULES_BY_ADDRESS,
    BOUND_MODULES, // likewise
    MODULES_BY_TEXT,
};

static void check_limit(const Planner *planner, size_t count, size_t limit, const char *items) {
    if (count > limit) {
        error_raise(planner->arena->error, ERROR_LIMIT,
                    "instantiating the component would take more than %zu %s", limit, items);
    }
}

static void count_work(Planner *planner, size_t amount) {
    planner->work += amount;
    check_limit(planner, planner->work, MAX_PLAN_WORK, "definitions");
}

static void add_step(Planner *planner, PlanStepKind kind, uint32_t index) {
    VECTOR_PUSH(planner->arena, &planner->plan->steps, (PlanStep){kind, index});
}

static Item item_at(const Scope *scope, Sort sort, uint32_t index) {
    return scope->spaces[sort].items[index];
}

static CoreItem core_item_at(const Scope *scope, Sort sort, uint32_t index) {
    return index == NO_INDEX ? (CoreItem){0} : item_at(scope, sort, index).core;
}

// ---- Bundles ------------------------------------------------------------------------------------

static int compare_names(const void *left, const void *right) {
    return name_compare(((const NamedItem *)left)->name, ((const NamedItem *)right)->name);
}

static const Bundle *bundle_of(Planner *planner, NamedItem *items, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        count_work(planner, items[index].name.size / NAME_BYTES_PER_WORK);
    }
    if (count > 1) {
        qsort(items, count, sizeof *items, compare_names);
    }
    return arena_copy(planner->arena, &(Bundle){.items = items, .count = count}, 1, sizeof(Bundle));
}

static const Bundle *gather(Planner *planner, const Scope *scope, const Definition *definition) {
    count_work(planner, definition->item_count);
    NamedItem *items = ARENA_ARRAY(planner->arena, NamedItem, definition->item_count);
    for (uint32_t index = 0; index < definition->item_count; index++) {
        const NamedIndex *named = &definition->items[index];
        items[index] = (NamedItem){named->name, item_at(scope, named->sort, named->index)};
    }
    return bundle_of(planner, items, definition->item_count);
}

const Item *bundle_find(const Bundle *bundle, Name name) {
    const NamedItem *found = bundle->count == 0
                                 ? NULL
                                 : bsearch(&(NamedItem){.name = name}, bundle->items, bundle->count,
                                           sizeof *found, compare_names);
    return found == NULL ? NULL : &found->item;
}

static Item export_of(Planner *planner, const Bundle *bundle, Name name) {
    count_work(planner, name.size / NAME_BYTES_PER_WORK);
    if (bundle->module == NULL) {
        return *bundle_find(bundle, name);
    }
    const Export *export = module_find_export(bundle->module, name);
    uint32_t index = (uint32_t)(export - bundle->module->exports);
    return (Item){(Sort) export->kind, .core = {CORE_EXPORT, bundle->core_instance, index}};
}

// ---- Resources ----------------------------------------------------------------------------------

static uint32_t known_resource(const Planner *planner, const Scope *scope,
                               const ComponentType *type) {
    return hash_map_get(&planner->resources, scope->part, KEY_OF(type->identity));
}

// Notes which resources those in the item's type stand for.
static void learn_resources(Planner *planner, const Scope *scope, const ComponentType *type,
                            Item item) {
    if (item.sort == SORT_TYPE && type->kind == KIND_RESOURCE) {
        if (hash_map_set(&planner->resources, scope->part, KEY_OF(type->identity), item.resource) ==
            NOT_IN_MAP) {
            VECTOR_PUSH(planner->arena, &planner->plan->parts.items[scope->part].resources,
                        (KnownResource){type->identity, item.resource});
        }
    } else if (item.sort == SORT_INSTANCE) {
        count_work(planner, type->member_count);
        for (uint32_t index = 0; index < type->member_count; index++) {
            const Member *member = &type->members[index];
            learn_resources(planner, scope, member->type,
                            export_of(planner, item.instance, member->name));
        }
    }
}

static int compare_identities(const void *left, const void *right) {
    uint32_t first = ((const KnownResource *)left)->identity;
    uint32_t second = ((const KnownResource *)right)->identity;
    return (first > second) - (first < second);
}

uint32_t part_resource(const PlannedPart *part, const ComponentType *type) {
    const KnownResource *known = part->resources.items;
    for (uint32_t count = part->resources.count; count > 1; count -= count / 2) {
        known += known[count / 2].identity <= type->identity ? count / 2 : 0;
    }
    return known->resource;
}

static Item add_resource(Planner *planner, PlannedResource resource) {
    uint32_t index = planner->plan->resources.count;
    VECTOR_PUSH(planner->arena, &planner->plan->resources, resource);
    add_step(planner, STEP_RESOURCE, index);
    return (Item){SORT_TYPE, .resource = index};
}

static Item plain_type(const Planner *planner, const Scope *scope, const ComponentType *type) {
    bool is_resource = type != NULL && type->kind == KIND_RESOURCE;
    return (Item){SORT_TYPE,
                  .resource = is_resource ? known_resource(planner, scope, type) : NO_INDEX};
}

// ---- The host's items ---------------------------------------------------------------------------

static bool host_can_provide(const Member *member, bool is_nested) {
    if (member->sort != SORT_INSTANCE || is_nested) {
        return member->sort == SORT_FUNCTION || member->sort == SORT_TYPE;
    }
    for (uint32_t index = 0; index < member->type->member_count; index++) {
        if (!host_can_provide(&member->type->members[index], true)) {
            return false;
        }
    }
    return true;
}

// A resource that is known already was imported as equal to an earlier one.
static Item import_leaf(Planner *planner, const Scope *scope, Sort sort, PlannedImport import) {
    if (sort == SORT_TYPE && (import.type->kind != KIND_RESOURCE ||
                              known_resource(planner, scope, import.type) != NOT_IN_MAP)) {
        return plain_type(planner, scope, import.type);
    }
    uint32_t index = planner->plan->imports.count;
    VECTOR_PUSH(planner->arena, &planner->plan->imports, import);
    if (sort == SORT_FUNCTION) {
        return (Item){SORT_FUNCTION, .function = {true, index}};
    }
    Item item = add_resource(planner, (PlannedResource){.part = NO_INDEX, .import = index});
    learn_resources(planner, scope, import.type, item);
    return item;
}

static Item import_from_host(Planner *planner, const Scope *scope, const Member *import) {
    if (import->sort != SORT_INSTANCE) {
        return import_leaf(planner, scope, import->sort,
                           (PlannedImport){.name = import->name, .type = import->type});
    }
    const ComponentType *type = import->type;
    count_work(planner, type->member_count);
    NamedItem *items = ARENA_ARRAY(planner->arena, NamedItem, type->member_count);
    for (uint32_t index = 0; index < type->member_count; index++) {
        const Member *member = &type->members[index];
        PlannedImport leaf = {import->name, import->implements, member->name, member->type};
        items[index] = (NamedItem){member->name, import_leaf(planner, scope, member->sort, leaf)};
    }
    return (Item){SORT_INSTANCE, .instance = bundle_of(planner, items, type->member_count)};
}

// ---- Core instances and canonical functions -----------------------------------------------------

static uint32_t add_module(Planner *planner, PlannedModule module) {
    check_limit(planner, planner->plan->modules.count + 1, MAX_PLAN_MODULES,
                "different modules and adapters");
    VECTOR_PUSH(planner->arena, &planner->plan->modules, module);
    return planner->plan->modules.count - 1;
}

// A module is compiled for the context of its first instance that has one, and else as it is.
static uint32_t plan_module(Planner *planner, const Module *module, const CoreItem *imports) {
    uintptr_t address = (uintptr_t)module;
    PlannedModule planned = {.binary = module->bytes, .original = module->bytes};
    Shortcuts shortcuts = find_thread_slots(planner->arena, planner->plan, module, imports);
    if (shortcuts.slot_count > 0) {
        uint32_t *bound = hash_map_at(&planner->modules, BOUND_MODULES, KEY_OF(address));
        if (*bound == NOT_IN_MAP) {
            *bound = add_module(planner, planned);
            planner->plan->modules.items[*bound].shortcuts = shortcuts;
        }
        if (have_same_slots(&planner->plan->modules.items[*bound].shortcuts, &shortcuts)) {
            return *bound;
        }
    }
    uint32_t *known = hash_map_at(&planner->modules, MODULES_BY_ADDRESS, KEY_OF(address));
    if (*known == NOT_IN_MAP) {
        *known = add_module(planner, planned);
    }
    return *known;
}

static Item instantiate_module(Planner *planner, const Module *module, const Bundle *arguments) {
    count_work(planner, module->import_count);
    CoreItem *imports = ARENA_ARRAY(planner->arena, CoreItem, module->import_count);
    for (uint32_t index = 0; index < module->import_count; index++) {
        const Import *import = &module->imports[index];
        const Bundle *instance = export_of(planner, arguments, import->module).instance;
        imports[index] = export_of(planner, instance, import->name).core;
    }
    uint32_t planned = plan_module(planner, module, imports);
    uint32_t index = planner->plan->core_instances.count;
    check_limit(planner, index + 1, MAX_PLAN_CORE_INSTANCES, "core instances");
    VECTOR_PUSH(planner->arena, &planner->plan->core_instances,
                (PlannedCoreInstance){planned, module, imports, module->import_count});
    add_step(planner, STEP_CORE_INSTANCE, index);
    Bundle *bundle = ARENA_ARRAY(planner->arena, Bundle, 1);
    *bundle = (Bundle){.module = module, .core_instance = index};
    return (Item){SORT_CORE_INSTANCE, .instance = bundle};
}

// Adapters with the same text share one module.
static uint32_t plan_adapter(Planner *planner, const PlannedCanon *planned) {
    Plan *plan = planner->plan;
    AdapterShape shape = {.caller = planned->canon, .disabled = planner->disabled};
    if (planned->canon->kind == CANON_LOWER && !planned->callee.is_import &&
        !planned->canon->type->is_async) {
        PlannedCanon *callee = &plan->canons.items[planned->callee.index];
        examine_callee(planner->arena, plan, callee);
        shape.callee = callee->canon;
        shape.is_self_contained = callee->is_self_contained;
        shape.used_slots = plan->parts.items[callee->part].used_slots;
    } else if (planned->canon->kind == CANON_RESOURCE_DROP &&
               plan->resources.items[planned->resource].destructor.source != CORE_ABSENT) {
        const PlannedResource *resource = &plan->resources.items[planned->resource];
        shape.representation = resource->representation;
        shape.used_slots = plan->parts.items[resource->part].used_slots;
    } else {
        return NO_INDEX;
    }
    plan->adapter_count++;
    check_limit(planner, plan->adapter_count, MAX_PLAN_ADAPTERS, "adapters");
    Bytes text = adapter_text(&planner->adapter, &shape);
    uint32_t *known = hash_map_at(&planner->modules, MODULES_BY_TEXT, text);
    if (*known == NOT_IN_MAP) {
        *known = add_module(
            planner, (PlannedModule){adapter_binary(planner->arena, text), .is_adapter = true});
    }
    return *known;
}

static Item plan_canon(Planner *planner, const Scope *scope, const Canon *canon) {
    PlannedCanon planned = {
        .canon = canon,
        .part = scope->part,
        .memory = core_item_at(scope, SORT_CORE_MEMORY, canon->memory),
        .realloc = core_item_at(scope, SORT_CORE_FUNCTION, canon->realloc),
        .post_return = core_item_at(scope, SORT_CORE_FUNCTION, canon->post_return),
        .callback = core_item_at(scope, SORT_CORE_FUNCTION, canon->callback),
        .resource = NO_INDEX,
    };
    if (canon->kind == CANON_LIFT) {
        planned.operand = core_item_at(scope, SORT_CORE_FUNCTION, canon->operand);
    } else if (canon->kind == CANON_LOWER) {
        planned.callee = item_at(scope, SORT_FUNCTION, canon->operand).function;
    } else if (canon->kind == CANON_THREAD_NEW_INDIRECT) {
        planned.operand = core_item_at(scope, SORT_CORE_TABLE, canon->operand);
    } else {
        planned.resource = plain_type(planner, scope, canon->type).resource;
    }
    planned.adapter = plan_adapter(planner, &planned);
    uint32_t index = planner->plan->canons.count;
    VECTOR_PUSH(planner->arena, &planner->plan->canons, planned);
    add_step(planner, STEP_CANON, index);
    return canon->kind == CANON_LIFT
               ? (Item){SORT_FUNCTION, .function = {false, index}}
               : (Item){SORT_CORE_FUNCTION, .core = {CORE_CANON, .index = index}};
}

// ---- Parts --------------------------------------------------------------------------------------

static const Bundle *plan_part(Planner *planner, const Closure *closure, const Bundle *arguments);

static Item instantiate(Planner *planner, const Scope *scope, const Definition *definition) {
    const Bundle *arguments = gather(planner, scope, definition);
    if (definition->sort == SORT_CORE_INSTANCE) {
        const Module *module = item_at(scope, SORT_CORE_MODULE, definition->index).module;
        return instantiate_module(planner, module, arguments);
    }
    const Closure *closure = item_at(scope, SORT_COMPONENT, definition->index).component;
    return (Item){SORT_INSTANCE, .instance = plan_part(planner, closure, arguments)};
}

static Item alias_outer(const Scope *scope, const Definition *definition) {
    for (uint32_t depth = 0; depth < definition->depth; depth++) {
        scope = scope->outer;
    }
    return item_at(scope, definition->sort, definition->index);
}

static Item export_item(Planner *planner, Scope *scope, const Definition *definition) {
    Item item = item_at(scope, definition->sort, definition->index);
    VECTOR_PUSH(planner->arena, &scope->exports, (NamedItem){definition->name, item});
    if (item.sort == SORT_TYPE && item.resource != NO_INDEX) {
        planner->plan->resources.items[item.resource].name = definition->name;
    }
    return item;
}

static Item define(Planner *planner, Scope *scope, const Definition *definition,
                   const Member **next_import) {
    Sort sort = definition->sort;
    switch (definition->kind) {
    case DEFINITION_MODULE:
        return (Item){sort, .module = definition->module};
    case DEFINITION_COMPONENT:
        return (Item){sort, .component =
                                arena_copy(planner->arena, &(Closure){definition->component, scope},
                                           1, sizeof(Closure))};
    case DEFINITION_INSTANTIATE:
        return instantiate(planner, scope, definition);
    case DEFINITION_BUNDLE:
        return (Item){sort, .instance = gather(planner, scope, definition)};
    case DEFINITION_ALIAS_EXPORT: {
        Sort owner = sort <= SORT_CORE_TAG ? SORT_CORE_INSTANCE : SORT_INSTANCE;
        return export_of(planner, item_at(scope, owner, definition->index).instance,
                         definition->name);
    }
    case DEFINITION_ALIAS_OUTER:
        return alias_outer(scope, definition);
    case DEFINITION_TYPE:
        return (Item){sort, .resource = NO_INDEX};
    case DEFINITION_RESOURCE:
        return add_resource(
            planner, (PlannedResource){
                         .part = scope->part,
                         .representation = definition->type->representation,
                         .destructor = core_item_at(scope, SORT_CORE_FUNCTION, definition->index),
                     });
    case DEFINITION_CANON:
        return plan_canon(planner, scope, definition->canon);
    case DEFINITION_IMPORT:
        if (scope->arguments == NULL) {
            Member import = *(*next_import)++;
            import.type = definition->type;
            return import_from_host(planner, scope, &import);
        }
        return export_of(planner, scope->arguments, definition->name);
    default:
        return export_item(planner, scope, definition);
    }
}

static bool may_bring_resources(DefinitionKind kind) {
    return kind == DEFINITION_RESOURCE || kind == DEFINITION_IMPORT ||
           kind == DEFINITION_INSTANTIATE || kind == DEFINITION_EXPORT;
}

static const Bundle *plan_part(Planner *planner, const Closure *closure, const Bundle *arguments) {
    const Component *component = closure->component;
    Plan *plan = planner->plan;
    check_limit(planner, ++planner->depth, MAX_PLAN_DEPTH, "levels of instances");
    check_limit(planner, plan->parts.count + 1, MAX_PLAN_PARTS, "instances");
    count_work(planner, component->definition_count);
    Scope *scope = ARENA_ARRAY(planner->arena, Scope, 1);
    *scope = (Scope){.outer = closure->outer, .part = plan->parts.count, .arguments = arguments};
    VECTOR_PUSH(planner->arena, &plan->parts,
                (PlannedPart){.used_slots = find_used_slots(component)});

    const Member *next_import = component->type->imports->members;
    for (uint32_t index = 0; index < component->definition_count; index++) {
        const Definition *definition = &component->definitions[index];
        Item item = define(planner, scope, definition, &next_import);
        VECTOR_PUSH(planner->arena, &scope->spaces[definition->sort], item);
        if (may_bring_resources(definition->kind)) {
            learn_resources(planner, scope, definition->type, item);
        }
    }

    PlannedPart *part = &plan->parts.items[scope->part];
    if (part->resources.count > 1) {
        qsort(part->resources.items, part->resources.count, sizeof(KnownResource),
              compare_identities);
    }
    planner->depth--;
    return bundle_of(planner, scope->exports.items, scope->exports.count);
}

void plan_component(Arena *arena, const Component *component, FeatureSet disabled, Plan *plan) {
    *plan = (Plan){0};
    Planner planner = {.arena = arena,
                       .plan = plan,
                       .disabled = disabled,
                       .resources = hash_map_new(arena),
                       .modules = hash_map_new(arena),
                       .adapter.arena = arena};
    const ComponentType *imports = component->type->imports;
    for (uint32_t index = 0; index < imports->member_count; index++) {
        const Member *import = &imports->members[index];
        count_work(&planner, import->sort == SORT_INSTANCE ? import->type->member_count : 0);
        if (!host_can_provide(import, false)) {
            plan->foreign_import = import;
            return;
        }
    }
    plan->exports = plan_part(&planner, &(Closure){component, NULL}, NULL);
    for (uint32_t index = 0; index < plan->modules.count; index++) {
        add_shortcut_section(arena, &plan->modules.items[index]);
    }
}

// NOLINTEND(misc-no-recursion)
