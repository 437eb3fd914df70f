// Attached instances: the state that another engine owns, and calls between it and compiled code.
#include <inttypes.h>

#include "runtime/api/compiler.h"
#include "runtime/execute/call.h"
#include "runtime/instance/constant.h"
#include "runtime/instance/instantiate.h"
#include "wasm/limits.h"
#include "wasm/positions.h"

#define SAME_PLACE(Public, member, Private, its_member)                           \
    _Static_assert(sizeof(Public) == sizeof(Private) &&                           \
                       offsetof(Public, member) == offsetof(Private, its_member), \
                   "the engine and the library share these words")
SAME_PLACE(wm_view, size, MemoryContext, size);
SAME_PLACE(wm_view, size, TableContext, length);
SAME_PLACE(wm_view, size, Elements, count);
SAME_PLACE(wm_table_entry, func, CallEntry, function);
_Static_assert(sizeof(wm_raw) == OVERFLOW_SLOT_SIZE, "code reads entry values at this distance");

// ---- State --------------------------------------------------------------------------------------

static wm_error *check_state(wm_store *store, const wm_extern_type *type, ExternKind kind,
                             const void *address) {
    if (type == NULL || type->kind != kind || address == NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "a %s needs the type of one, and an address",
                           extern_kind_name(kind));
    }
    return store_hold_type(store, value_definition(type->value));
}

// Guards cannot be seen. But a memory that does not end where a page does has none, and code that
// relied on them would reach the host's data.
static wm_error *check_memory_view(const wm_extern_type *type, wm_view view, bool is_guarded) {
    unsigned page_size_log2 = type->flags & WM_BYTE_PAGES ? 0 : DEFAULT_PAGE_SIZE_LOG2;
    uint64_t pages = view.size >> page_size_log2;
    if (pages << page_size_log2 != view.size || pages > type->limits.maximum) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "a memory of this type cannot have a size of %" PRIu64 " bytes",
                           view.size);
    }
    if (is_guarded && (uintptr_t)view.data % host_page_size() != 0) {
        return failure_new(WM_ERROR_ARGUMENT, "a guarded memory must start where a page does");
    }
    return NULL;
}

wm_error *wm_memory_attach(wm_store *store, const wm_extern_type *type, wm_view *view,
                           bool is_guarded, wm_grow_callback grow, void *data, wm_memory **memory) {
    wm_error *error = check_state(store, type, EXTERN_MEMORY, view == NULL ? NULL : view->data);
    if (error == NULL) {
        error = check_memory_view(type, *view, is_guarded);
    }
    if (error != NULL) {
        return error;
    }
    MemoryBacking backing = is_guarded ? BACKING_GUARDED : BACKING_MOVABLE;
    return memory_attach(store, type, (MemoryContext *)view, backing, (Owner){true, grow, data},
                         memory);
}

wm_error *wm_table_attach(wm_store *store, const wm_extern_type *type, wm_view *view,
                          wm_grow_callback grow, void *data, wm_table **table) {
    wm_error *error = check_state(store, type, EXTERN_TABLE, view == NULL ? NULL : view->data);
    if (error == NULL && view->size > type->limits.maximum) {
        error = failure_new(WM_ERROR_ARGUMENT,
                            "a table of this type cannot have %" PRIu64 " elements", view->size);
    }
    return error != NULL
               ? error
               : table_attach(store, type, (TableContext *)view, (Owner){true, grow, data}, table);
}

wm_error *wm_global_attach(wm_store *store, const wm_extern_type *type, void *value,
                           wm_global **global) {
    wm_error *error = check_state(store, type, EXTERN_GLOBAL, value);
    if (error != NULL) {
        return error;
    }
    wm_global *result = store_allocate(store, sizeof *result, NULL);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    global_init(result, store, type, value);
    *global = result;
    return NULL;
}

const wm_view *wm_memory_view(const wm_memory *memory) {
    return (const wm_view *)memory->linear->context;
}

const wm_view *wm_table_view(const wm_table *table) {
    return (const wm_view *)table->context;
}

void *wm_global_address(const wm_global *global) {
    return global->value;
}

wm_table_entry wm_func_table_entry(wm_func *func) {
    wm_table_entry entry = {0};
    if (func != NULL) {
        memcpy(&entry, &func->context.entry, sizeof entry);
    }
    return entry;
}

// ---- Instances ----------------------------------------------------------------------------------

wm_error *wm_compiler_attach(wm_compiler *compiler, wm_store *store,
                             const wm_attachment *attachment, wm_instance **instance) {
    const Module *decoded = compiler->module->decoded;
    if (attachment->run == NULL || (attachment->elements == NULL && decoded->element_count > 0) ||
        (attachment->data_is_dropped == NULL && decoded->data_count > 0)) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "an attachment needs `run`, and the state of every segment");
    }
    wm_error *error = open_for_attaching(compiler->module);
    return error != NULL
               ? error
               : instantiate_attached(store, compiler->module->attached, attachment, instance);
}

wm_extern *wm_instance_item(wm_instance *instance, wm_extern_kind kind, uint32_t index) {
    bool exists = instance->attachment != NULL && (unsigned)kind < EXTERN_KIND_COUNT &&
                  index < module_item_count(instance->module->decoded, (ExternKind)kind);
    return exists ? instance_extern(instance, (ExternKind)kind, index) : NULL;
}

uint32_t wm_instance_function_index(const wm_instance *instance, const wm_func *func) {
    if (instance->attachment == NULL || func == NULL ||
        func->context.instance != &instance->context) {
        return WM_NO_FUNCTION;
    }
    uint32_t first = instance->module->decoded->imported[EXTERN_FUNCTION];
    return first + (uint32_t)(func - instance_function(instance, first));
}

// Null if there is none.
static const ConstantExpression *find_initializer(const Module *module, wm_initializer kind,
                                                  uint32_t index, uint32_t item) {
    if (kind == WM_INITIALIZER_GLOBAL && index < module->global_count) {
        return index < module->imported[EXTERN_GLOBAL] ? NULL : &module->globals[index].initializer;
    }
    if (kind == WM_INITIALIZER_TABLE && index < module->table_count) {
        return index < module->imported[EXTERN_TABLE] ? NULL : &module->tables[index].initializer;
    }
    if (kind == WM_INITIALIZER_ELEMENT && index < module->element_count) {
        const ElementSegment *segment = &module->elements[index];
        return item < segment->item_count ? &segment->items[item] : NULL;
    }
    return NULL;
}

wm_error *wm_instance_evaluate(wm_instance *instance, wm_initializer kind, uint32_t index,
                               uint32_t item, wm_raw *value) {
    RETURN_IF_HELD(instance_store(instance));
    const ConstantExpression *expression =
        find_initializer(instance->module->decoded, kind, index, item);
    Meter meter = instance_meter(instance);
    return expression != NULL ? constant_evaluate(instance, expression, &meter, value)
                              : failure_new(WM_ERROR_ARGUMENT, "there is no such initializer");
}

// ---- Running ------------------------------------------------------------------------------------

wm_error *wm_instance_call(wm_instance *instance, wm_func *func, wm_raw *slots) {
    return func->context.instance != NULL ? call_function(func, slots)
                                          : call_host_for(&instance->context, func, slots);
}

// The code is called as a function that takes one address, and gives the real function's results.
wm_error *wm_instance_enter(wm_instance *instance, const wm_code *code, wm_raw *slots) {
    if (!code->starts_at_loop || code->address == NULL ||
        code->module->attached != instance->module) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "the code must be installed, and for a loop of this attached instance");
    }
    static const CallValue address = {WM_I64, offsetof(Transfer, integers), sizeof(uint64_t)};
    wm_func entry = *instance_function(instance, code->index);
    const CanonicalType *real = function_type(&entry);
    CanonicalType type = {.parameters = &address,
                          .parameter_count = 1,
                          .results = real->results,
                          .result_count = real->result_count};
    entry.context.type = &type.context;
    entry.context.entry.code = code->address;

    wm_store *store = instance_store(instance);
    size_t size = type.result_count * sizeof *slots;
    wm_raw few[FEW_VALUES];
    wm_raw *results = size <= sizeof few ? few : store_allocate(store, size, NULL);
    if (results == NULL) {
        return failure_out_of_memory();
    }
    results[0].u64 = (uintptr_t)slots;
    wm_error *error = call_function(&entry, results);
    if (error == NULL && size > 0) {
        memcpy(slots, results, size);
    }
    if (results != few) {
        store_deallocate(store, results);
    }
    return error;
}

static bool results_suit(const CanonicalType *callee, const CanonicalType *caller) {
    bool suit = callee->result_count == caller->result_count;
    for (uint32_t index = 0; suit && index < callee->result_count; index++) {
        suit = value_is_subtype(callee->results[index].type, caller->results[index].type);
    }
    return suit;
}

// The module's types set no bound: the engine may have gone on into other instances by itself.
static bool reserve_tail_arguments(wm_store *store, Attachment *attachment, uint32_t count) {
    if (count <= attachment->tail_capacity) {
        return true;
    }
    wm_raw *arguments = store_allocate(store, count * sizeof *arguments, NULL);
    if (arguments == NULL) {
        return false;
    }
    if (attachment->tail_arguments != NULL) {
        store_deallocate(store, attachment->tail_arguments);
    }
    attachment->tail_arguments = arguments;
    attachment->tail_capacity = count;
    return true;
}

wm_error *wm_tail_call(wm_caller *caller, wm_func *func, const wm_raw *arguments) {
    if (!caller->function->is_of_engine) {
        return failure_new(WM_ERROR_ARGUMENT, "only a wm_run_callback can make a tail call");
    }
    Attachment *attachment = instance_of_context(caller->instance)->attachment;
    const CanonicalType *type = function_type(func);
    if (function_store(func) != caller->function->store ||
        !results_suit(type, function_type(&caller->function->func))) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "the callee has another store, or an unsuitable type");
    }
    if (!reserve_tail_arguments(caller->function->store, attachment, type->parameter_count)) {
        return failure_out_of_memory();
    }
    if (type->parameter_count > 0) {
        memcpy(attachment->tail_arguments, arguments, type->parameter_count * sizeof *arguments);
    }
    attachment->tail_callee = func;
    return NULL;
}

void wm_error_add_frame(wm_error *error, wm_instance *instance, uint32_t function, size_t offset) {
    const Module *module = instance->module->decoded;
    if (error != NULL && error->kind != WM_ERROR_EXIT && function < module->function_count) {
        const Function *body = &module->functions[function];
        bool is_inside = offset - body->body_offset < body->body_size;
        failure_add_place(error, instance, function, is_inside ? (uint32_t)offset : NO_POSITION, 0);
    }
}
