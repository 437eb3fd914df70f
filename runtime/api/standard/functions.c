// Calls in both directions, and the traps that end them.

#include <limits.h>
#include <stdlib.h>

#include "runtime/api/standard/standard.h"
#include "runtime/instance/store.h"

// Calls with no more arguments and results than this need no allocation.
enum {
    INLINE_VALUES = 16
};

typedef struct Callback {
    wasm_store_t *store;
    wasm_func_callback_t plain; // one of these two is set
    wasm_func_callback_with_env_t with_env;
    void *env;
    wm_finalizer finalizer;
} Callback;

wasm_trap_t *wasm_trap_new(wasm_store_t *store, const wasm_message_t *message) {
    int size = (int)MIN(message->size, INT_MAX);
    return trap_for_error(store, wm_trap_new("%.*s", size, size != 0 ? message->data : ""));
}

void wasm_trap_message(const wasm_trap_t *trap, wasm_message_t *out) {
    wasm_name_new_from_string_nt(out, wm_error_message(native_of(trap)));
}

wasm_frame_t *wasm_frame_copy(const wasm_frame_t *self) {
    wasm_frame_t *copy = self != NULL ? malloc(sizeof *copy) : NULL;
    if (copy != NULL) {
        *copy = *self;
        copy->instance = wasm_instance_copy(self->instance);
    }
    return copy;
}

void wasm_frame_delete(wasm_frame_t *self) {
    if (self != NULL) {
        wasm_instance_delete(self->instance);
        free(self);
    }
}

wasm_instance_t *wasm_frame_instance(const wasm_frame_t *frame) {
    return frame->instance;
}

uint32_t wasm_frame_func_index(const wasm_frame_t *frame) {
    return frame->function;
}

size_t wasm_frame_func_offset(const wasm_frame_t *frame) {
    return frame->function_offset;
}

size_t wasm_frame_module_offset(const wasm_frame_t *frame) {
    return frame->module_offset;
}

// A frame names an instance, so a trap has none once its store is gone.
static size_t frame_count(const wasm_trap_t *trap) {
    return object_of(trap)->store->native != NULL ? wm_error_frame_count(native_of(trap)) : 0;
}

static wasm_frame_t *frame_at(const wasm_trap_t *trap, size_t index) {
    const wm_frame *native = wm_error_frame(native_of(trap), index);
    wasm_frame_t frame = {
        .instance = (wasm_instance_t *)object_of(trap)->anchors.data[index],
        .function = wm_frame_function(native),
        .function_offset = wm_frame_function_offset(native),
        .module_offset = wm_frame_module_offset(native),
    };
    return wasm_frame_copy(&frame);
}

wasm_frame_t *wasm_trap_origin(const wasm_trap_t *trap) {
    return frame_count(trap) != 0 ? frame_at(trap, 0) : NULL;
}

void wasm_trap_trace(const wasm_trap_t *trap, wasm_frame_vec_t *out) {
    FILL_VECTOR(frame, out, frame_count(trap), index, frame_at(trap, index));
}

// Takes over the trap. The error itself goes on if nothing else holds the trap, so that an
// exception which a callback passes on can still be caught. The frames of another store's do not.
static wm_error *error_of_trap(const wasm_store_t *store, wasm_trap_t *trap) {
    if (trap == NULL) {
        return NULL;
    }
    wasm_ref_t *object = object_of(trap);
    wm_error *error = object->native;
    if (atomic_load(&object->count) == 1 && object->store == store) {
        object->native = NULL;
    } else {
        error = wm_trap_new("%s", wm_error_message(error));
    }
    wasm_trap_delete(trap);
    return error;
}

static wm_error *run_callback(wm_caller *caller, void *data, const wm_value *arguments,
                              wm_value *results) {
    const Callback *callback = data;
    const wm_signature *signature = wm_caller_signature(caller);
    size_t argument_count = wm_signature_parameter_count(signature);
    size_t result_count = wm_signature_result_count(signature);
    size_t count = argument_count + result_count;
    wasm_val_t few[INLINE_VALUES] = {0};
    wm_store *store = wm_caller_store(caller);
    wasm_val_t *values =
        count <= INLINE_VALUES ? few : store_allocate(store, count * sizeof *values, NULL);
    if (values == NULL) {
        return failure_out_of_memory();
    }
    wasm_val_vec_t in = {argument_count, values};
    wasm_val_vec_t out = {result_count, values + argument_count};

    wm_error *error = NULL;
    for (size_t index = 0; error == NULL && index < argument_count; index++) {
        error = standard_value(callback->store, wm_signature_parameter(signature, index),
                               arguments[index], &in.data[index]);
    }
    for (size_t index = 0; index < result_count; index++) {
        out.data[index].kind = valkind_of(wm_signature_result(signature, index));
    }
    if (error == NULL) {
        error = error_of_trap(callback->store, callback->plain != NULL
                                                   ? callback->plain(&in, &out)
                                                   : callback->with_env(callback->env, &in, &out));
    }
    for (size_t index = 0; error == NULL && index < result_count; index++) {
        error = native_value(callback->store, wm_signature_result(signature, index),
                             &out.data[index], &results[index]);
    }

    for (size_t index = 0; index < count; index++) {
        wasm_val_delete(&values[index]);
    }
    if (values != few) {
        store_deallocate(store, values);
    }
    return error;
}

static void free_callback(void *data) {
    Callback *callback = data;
    if (callback->finalizer != NULL) {
        callback->finalizer(callback->env);
    }
    free(callback);
}

static wm_signature *signature_of(const wasm_store_t *store, const wasm_functype_t *type) {
    const wasm_valtype_vec_t *params = wasm_functype_params(type);
    const wasm_valtype_vec_t *results = wasm_functype_results(type);
    size_t count = params->size + results->size;
    wm_type *types = calloc(count + 1, sizeof *types);
    if (types == NULL) {
        return NULL;
    }
    for (size_t index = 0; index < count; index++) {
        const wasm_valtype_t *value =
            index < params->size ? params->data[index] : results->data[index - params->size];
        types[index] = type_of_valkind(wasm_valtype_kind(value));
    }
    wm_signature *signature = NULL;
    succeeded(wm_signature_new(store->engine, types, params->size, types + params->size,
                               results->size, &signature));
    free(types);
    return signature;
}

typedef struct FunctionRequest {
    const wm_signature *signature;
    Callback *callback;
    wm_func *func;
} FunctionRequest;

static wm_error *make_function(wm_store *store, void *data) {
    FunctionRequest *request = data;
    return wm_func_new(store, request->signature, run_callback, request->callback, free_callback,
                       &request->func);
}

static wasm_func_t *new_function(const wasm_functype_t *type, Callback callback) {
    wasm_store_t *store = callback.store;
    wm_signature *signature = signature_of(store, type);
    Callback *kept = malloc(sizeof *kept);
    FunctionRequest request = {signature, kept, NULL};
    bool is_made = false;
    if (signature != NULL && kept != NULL) {
        *kept = callback;
        is_made = succeeded(store_make(store, GROUP_FUNCTION, make_function, &request));
    }
    wm_signature_free(signature);
    if (!is_made) {
        free(kept);
        return NULL;
    }
    return object_for_extern(store, wm_func_extern(request.func));
}

wasm_func_t *wasm_func_new(wasm_store_t *store, const wasm_functype_t *type,
                           wasm_func_callback_t callback) {
    return new_function(type, (Callback){.store = store, .plain = callback});
}

wasm_func_t *wasm_func_new_with_env(wasm_store_t *store, const wasm_functype_t *type,
                                    wasm_func_callback_with_env_t callback, void *env,
                                    void (*finalizer)(void *)) {
    return new_function(type, (Callback){store, NULL, callback, env, finalizer});
}

static const wm_signature *func_signature(const wasm_func_t *func) {
    return wm_func_signature(wm_extern_func(native_of(func)));
}

size_t wasm_func_param_arity(const wasm_func_t *func) {
    return wm_signature_parameter_count(func_signature(func));
}

size_t wasm_func_result_arity(const wasm_func_t *func) {
    return wm_signature_result_count(func_signature(func));
}

// `values` has room for the arguments and then the results.
static wm_error *call_with(const wasm_func_t *func, wasm_val_vec_t in, wasm_val_vec_t out,
                           wm_value *values) {
    wasm_store_t *store = object_of(func)->store;
    const wm_signature *signature = func_signature(func);
    size_t result_count = wm_signature_result_count(signature);
    wm_error *error = NULL;
    size_t typed_count = MIN(in.size, wm_signature_parameter_count(signature));
    for (size_t index = 0; error == NULL && index < typed_count; index++) {
        error = native_value(store, wm_signature_parameter(signature, index), &in.data[index],
                             &values[index]);
    }
    if (error == NULL) {
        error = wm_func_call(wm_extern_func(native_of(func)), values, in.size, values + in.size,
                             result_count);
    }
    size_t written = 0;
    for (; error == NULL && written < MIN(out.size, result_count); written++) {
        error = standard_value(store, wm_signature_result(signature, written),
                               values[in.size + written], &out.data[written]);
    }
    while (error != NULL && written > 0) {
        wasm_val_delete(&out.data[--written]);
    }
    return error;
}

wasm_trap_t *wasm_func_call(const wasm_func_t *func, const wasm_val_vec_t *args,
                            wasm_val_vec_t *results) {
    static const wasm_val_vec_t none = WASM_EMPTY_VEC;
    wasm_store_t *store = object_of(func)->store;
    wasm_val_vec_t in = args != NULL ? *args : none;
    size_t count = in.size + wasm_func_result_arity(func);
    wm_value few[INLINE_VALUES] = {0};
    wm_value *values =
        count <= INLINE_VALUES ? few : store_allocate(store->native, count * sizeof *values, NULL);
    if (values == NULL) {
        return wasm_trap_copy(store->out_of_memory);
    }
    wasm_func_t *held = wasm_func_copy(func); // a callback may delete the host's handle
    wm_error *error = call_with(func, in, results != NULL ? *results : none, values);
    wasm_func_delete(held);
    wm_values_free(values, count);
    if (values != few) {
        store_deallocate(store->native, values);
    }
    return trap_for_error(store, error);
}
