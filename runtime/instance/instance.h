// Instances, and the functions, globals and tags that they import and export.
#pragma once

#include "runtime/gc/object.h"
#include "runtime/instance/table.h"

// A function is its context, so that a reference to it and the host's handle are one address.
struct wm_func {
    FunctionContext context;
};

// A function whose context has no instance. Exactly one of the callbacks is set.
typedef struct HostFunction {
    wm_func func;
    wm_raw_host_func raw_callback;
    void *data;
    wm_host_func callback;
    wm_finalizer finalizer;
    wm_store *store;
    // For the stubs of checked functions. Zero where there is no value.
    wm_kind parameter_kinds[ARGUMENT_REGISTERS];
    wm_kind result_kind;
    // For the mixed stubs: where each integer register goes in the stub's frame, and then each
    // vector one. Zero for those that have no argument.
    uint8_t places[2][ARGUMENT_REGISTERS];
    bool is_thread_slot; // it is a context.get or context.set, which code may do by itself
    bool is_of_engine;   // it stands for a function of an attached instance, for one call
} HostFunction;

struct wm_global {
    wm_store *store;
    void *value; // in the defining instance, or after this record
    wm_extern_type type;
    wm_global *next_traced;
};

// Its address is the TagContext that code compares.
struct wm_tag {
    wm_store *store;
    wm_extern_type type;
    const wm_instance *instance; // that defines it, if one does
    uint32_t index;              // in that instance
};

// What is left of a passive element segment. Any other is empty.
typedef struct Elements {
    uint64_t *references;
    uint64_t count;
} Elements;

// What an attached instance knows of the engine that owns its state.
typedef struct Attachment {
    wm_run_callback run;
    wm_roots_callback visit_roots;
    void *data;
    // From wm_tail_call until the callback that made it has returned.
    const wm_func *tail_callee;
    wm_raw *tail_arguments; // the store's; null until a tail call has some
    uint32_t tail_capacity;
} Attachment;

// Each array covers a whole index space of the module.
struct wm_instance {
    wm_module *module;
    wm_memory **memories;
    wm_table **tables;
    wm_global **globals;
    wm_tag **tags; // the array that the layout places
    Elements *elements;
    bool *data_is_dropped;
    uint32_t number; // in the keys of its functions; no other instance of the store has it
    bool is_metered;
    bool is_adapter;        // see instance_make_adapter
    bool has_applied_data;  // so every active segment is dropped, whatever its flag says
    Attachment *attachment; // if there is one, the segments' state is the other engine's
    _Alignas(16) InstanceContext context; // last: what the module's layout places follows it
};

static inline wm_instance *instance_of_context(const InstanceContext *context) {
    return CONTAINER_OF(context, wm_instance, context);
}

static inline wm_store *instance_store(const wm_instance *instance) {
    return store_of_context(&instance->context);
}

// For one operation on behalf of the instance.
static inline Meter instance_meter(const wm_instance *instance) {
    return (Meter){.store = instance_store(instance), .spends_fuel = instance->is_metered};
}

static inline void *instance_field(const wm_instance *instance, uint32_t offset) {
    return (uint8_t *)&instance->context + offset;
}

static inline const CanonicalType *function_type(const wm_func *func) {
    return canonical_of_context(func->context.type);
}

static inline wm_store *function_store(const wm_func *func) {
    const InstanceContext *instance = func->context.instance;
    return instance != NULL ? store_of_context(instance) : ((const HostFunction *)func)->store;
}

// A wm_extern is the address of the thing, with its ExternKind in the low bits.
enum {
    EXTERN_KIND_MASK = 7
};

static inline wm_extern *extern_from(ExternKind kind, const void *item) {
    return item == NULL ? NULL : (wm_extern *)((uintptr_t)item | kind);
}

static inline ExternKind extern_kind(const wm_extern *item) {
    return (ExternKind)((uintptr_t)item & EXTERN_KIND_MASK);
}

static inline void *extern_item(const wm_extern *item) {
    return (void *)((uintptr_t)item & ~(uintptr_t)EXTERN_KIND_MASK);
}

wm_store *extern_store(const wm_extern *item);
// The minimum of a table or memory is its present size.
const wm_extern_type *extern_current_type(wm_extern *item);

// Sets the keys that its indirect calls expect to those of this owner; see CallEntry.
void instance_expect_keys(wm_instance *instance, uint32_t owner);

// Null for a definition that is neither referenced nor the start function. The first call fills in
// the function's context.
wm_func *instance_function(const wm_instance *instance, uint32_t index);
wm_extern *instance_extern(const wm_instance *instance, ExternKind kind, uint32_t index);

// Empty once the segment is dropped.
Bytes instance_data(const wm_instance *instance, uint32_t segment);
bool instance_elements_are_traced(const wm_instance *instance, uint32_t segment);
void instance_drop_elements(wm_instance *instance, uint32_t segment);

// The table entry that the instance's latest indirect call went through, and its index. Null if
// that was no table entry, or the table has moved since.
CallEntry *instance_called_entry(const wm_instance *instance, uint64_t *index);

void global_init(wm_global *global, wm_store *store, const wm_extern_type *type, void *value);

// As object_allocate, for an exception with this tag.
ObjectHeader *exception_allocate(const wm_tag *tag);
