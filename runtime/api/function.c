// Host functions, checked calls, and what a host function may ask of its caller.
#include "runtime/execute/call.h"
#include "runtime/execute/interruption.h"
#include "runtime/instance/store.h"
#include "runtime/instance/values.h"

static wm_error *define_function(wm_store *store, const wm_signature *signature,
                                 const HostFunction *model, wm_func **func) {
    const CanonicalType *type = canonical_of_signature(signature);
    if (type == NULL || (model->callback == NULL && model->raw_callback == NULL)) {
        return failure_new(WM_ERROR_ARGUMENT, "a host function needs a signature and a callback");
    }
    wm_error *error = store_hold_type(store, type);
    if (error != NULL) {
        return error;
    }
    wm_func *result = host_function_new(store, type, model);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    *func = result;
    return NULL;
}

wm_error *wm_func_new(wm_store *store, const wm_signature *signature, wm_host_func callback,
                      void *data, wm_finalizer finalizer, wm_func **func) {
    HostFunction model = {.callback = callback, .data = data, .finalizer = finalizer};
    return define_function(store, signature, &model, func);
}

wm_error *wm_func_new_raw(wm_store *store, const wm_signature *signature, wm_raw_host_func callback,
                          void *data, wm_finalizer finalizer, wm_func **func) {
    HostFunction model = {.raw_callback = callback, .data = data, .finalizer = finalizer};
    return define_function(store, signature, &model, func);
}

const wm_signature *wm_func_signature(const wm_func *func) {
    return signature_of_canonical(function_type(func));
}

bool wm_func_matches(const wm_func *func, const wm_signature *signature) {
    return canonical_is_subtype(function_type(func), canonical_of_signature(signature));
}

wm_error *wm_func_call_raw(wm_func *func, wm_raw *slots) {
    return call_function(func, slots);
}

wm_error *wm_func_call(wm_func *func, const wm_value *arguments, size_t argument_count,
                       wm_value *results, size_t result_count) {
    if (func == NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "there is no such function");
    }
    const CanonicalType *type = function_type(func);
    if (argument_count != type->parameter_count || result_count != type->result_count) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "expected %u arguments and room for %u results, found %zu and %zu",
                           type->parameter_count, type->result_count, argument_count, result_count);
    }
    wm_store *store = function_store(func);
    wm_raw few[FEW_VALUES];
    wm_raw *slots = slot_count(type) <= FEW_VALUES
                        ? few
                        : store_allocate(store, slot_count(type) * sizeof *slots, NULL);
    if (slots == NULL) {
        return failure_out_of_memory();
    }
    wm_error *error =
        values_to_raw(store, type->parameters, type->parameter_count, arguments, "argument", slots);
    if (error == NULL) {
        error = call_function(func, slots);
    }
    if (error == NULL) {
        error = values_from_raw(store, type->results, type->result_count, slots, results);
    }
    if (slots != few) {
        store_deallocate(store, slots);
    }
    return error;
}

wm_store *wm_caller_store(const wm_caller *caller) {
    return caller->function->store;
}

const wm_signature *wm_caller_signature(const wm_caller *caller) {
    return wm_func_signature(&caller->function->func);
}

wm_instance *wm_caller_instance(const wm_caller *caller) {
    return caller->instance == NULL ? NULL : instance_of_context(caller->instance);
}

wm_memory *wm_caller_memory(const wm_caller *caller) {
    const wm_instance *instance = wm_caller_instance(caller);
    if (instance == NULL || instance->module->caller_memory == NO_INDEX) {
        return NULL;
    }
    return instance->memories[instance->module->caller_memory];
}

void *wm_caller_span(const wm_caller *caller, uint64_t offset, uint64_t size) {
    const wm_memory *memory = wm_caller_memory(caller);
    return memory == NULL ? NULL : memory_span(memory, offset, size);
}

bool wm_caller_begin_blocking(wm_caller *caller) {
    return blocking_begin(wm_caller_store(caller));
}

void wm_caller_end_blocking(wm_caller *caller) {
    (void)caller;
    blocking_end();
}
