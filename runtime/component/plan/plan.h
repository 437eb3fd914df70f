// The plan of a component: all that instantiating it takes, as one flat list of steps.
//
// Nested components are gone from it. Each time that one is instantiated gives a *part*, which is
// only a number, with copies of its definitions. The plan is made once, and threads share it.
#pragma once

#include "decode/component/component.h"
#include "wasm/support/vector.h"

enum {
    // A few bytes can describe a tree of instances of exponential size.
    MAX_PLAN_PARTS = 10000,
    MAX_PLAN_CORE_INSTANCES = 10000,
    MAX_PLAN_ADAPTERS = 10000,
    MAX_PLAN_MODULES = 4000, // adapters too
    MAX_PLAN_DEPTH = 100,
    MAX_PLAN_WORK = 2000000,   // definitions, arguments, imports and exports, over all parts
    NAME_BYTES_PER_WORK = 128, // so a long name counts as several of those
};

typedef enum CoreSource {
    CORE_ABSENT,
    CORE_EXPORT, // `index` is that of an export of the core instance `owner`
    CORE_CANON,  // `index` is that of a PlannedCanon
} CoreSource;

// A core function, table, memory, global or tag.
typedef struct CoreItem {
    CoreSource source;
    uint32_t owner;
    uint32_t index;
} CoreItem;

// A function of the component model.
typedef struct Callee {
    bool is_import; // so `index` is that of a PlannedImport, and not of a PlannedCanon
    uint32_t index;
} Callee;

typedef struct Bundle Bundle;
typedef struct Closure Closure;

// An entry of an index space.
typedef struct Item {
    Sort sort;
    union {
        CoreItem core;
        Callee function;
        uint32_t resource; // for a type; NO_INDEX unless it is a resource
        const Module *module;
        const Closure *component;
        const Bundle *instance; // also a core one
    };
} Item;

typedef struct NamedItem {
    Name name;
    Item item;
} NamedItem;

// The exports of an instance. Those of a core module's instance are in `module` instead.
struct Bundle {
    NamedItem *items; // in the order of name_compare
    uint32_t count;
    const Module *module;
    uint32_t core_instance;
};

// Two vectors of the binary format, without their lengths; see SHORTCUT_SECTION.
typedef struct Shortcuts {
    ByteVector slots;
    uint32_t slot_count;
    ByteVector unpinned;
    uint32_t unpinned_count;
} Shortcuts;

typedef struct PlannedModule {
    Bytes binary;   // perhaps with a section added; see shortcuts.h
    Bytes original; // in the component's bytes; empty for an adapter
    bool is_adapter;
    Shortcuts shortcuts;
} PlannedModule;

typedef struct PlannedCoreInstance {
    uint32_t module;
    const Module *decoded;
    const CoreItem *imports;
    uint32_t import_count;
} PlannedCoreInstance;

typedef struct PlannedCanon {
    const Canon *canon;
    uint32_t part;
    CoreItem operand; // the function that is lifted, or the table of thread.new-indirect
    CoreItem memory;
    CoreItem realloc;
    CoreItem post_return;
    CoreItem callback;
    Callee callee;     // that is lowered
    uint32_t resource; // of resource.new, resource.drop and resource.rep
    uint32_t adapter;  // the module that stands for it, or NO_INDEX; see adapter.h
    // Of a function that is lifted, and that an adapter calls; see shortcuts.h.
    bool is_examined;
    bool is_self_contained;
} PlannedCanon;

typedef struct PlannedResource {
    Name name;
    uint32_t part;   // that defines it, or NO_INDEX
    uint32_t import; // in that case
    ValueType representation;
    CoreItem destructor;
} PlannedResource;

// A function or a resource that the host must provide.
typedef struct PlannedImport {
    Name interface; // empty if it is imported by itself
    Name implements;
    Name name;
    const ComponentType *type;
} PlannedImport;

typedef struct KnownResource {
    uint32_t identity;
    uint32_t resource;
} KnownResource;

typedef struct PlannedPart {
    VECTOR(KnownResource) resources; // by rising identity
    uint8_t used_slots;              // a bit for each slot of the context that its canons name
} PlannedPart;

typedef enum PlanStepKind {
    STEP_CORE_INSTANCE,
    STEP_CANON,
    STEP_RESOURCE,
} PlanStepKind;

// It uses only what earlier steps have made.
typedef struct PlanStep {
    PlanStepKind kind;
    uint32_t index;
} PlanStep;

typedef struct Plan {
    VECTOR(PlannedModule) modules;
    VECTOR(PlannedPart) parts; // the first is the component itself
    VECTOR(PlannedCoreInstance) core_instances;
    VECTOR(PlannedCanon) canons;
    VECTOR(PlannedResource) resources;
    VECTOR(PlannedImport) imports;
    VECTOR(PlanStep) steps;
    const Bundle *exports;
    uint32_t adapter_count; // of the canons that have one
    // An import that no linker can provide: a module, a component, or an instance within another.
    // With one, the rest of the plan is empty.
    const Member *foreign_import;
} Plan;

// It raises on the arena's error. `disabled` is what the adapters must do without.
void plan_component(Arena *arena, const Component *component, FeatureSet disabled, Plan *plan);

// Null if there is none.
const Item *bundle_find(const Bundle *bundle, Name name);

// The resource that a type of the part's definitions stands for.
uint32_t part_resource(const PlannedPart *part, const ComponentType *type);
