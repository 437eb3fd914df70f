// Makes host functions, and runs one on the values of a call.
#include "runtime/execute/call.h"
#include "runtime/instance/values.h"
#include "runtime/platform/stub_layout.h"

static bool are_in_integer_registers(const CallValue *values, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        if (values[index].offset >= offsetof(Transfer, vectors)) {
            return false;
        }
    }
    return true;
}

static bool are_numbers(const CallValue *values, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        if (value_kind(values[index].type) == WM_REF) {
            return false;
        }
    }
    return true;
}

static void describe_to_stubs(HostFunction *function, const CanonicalType *type) {
    uint32_t used[2] = {0};
    for (uint32_t index = 0; index < type->parameter_count; index++) {
        const CallValue *parameter = &type->parameters[index];
        bool is_vector = !are_in_integer_registers(parameter, 1);
        function->parameter_kinds[index] = value_kind(parameter->type);
        function->places[is_vector][used[is_vector]++] =
            function->raw_callback != NULL ? RAW_SLOTS + index * sizeof(wm_raw)
                                           : CHECKED_ARGUMENTS + VALUE_BITS + index * VALUE_SIZE;
    }
    function->result_kind = type->result_count == 0 ? 0 : value_kind(type->results[0].type);
}

static const void *choose_stub(HostFunction *function, const CanonicalType *type) {
    // By whether it is mixed, checked and wide.
    static const uint8_t *const stubs[2][2][2] = {
        {{stub_host_call_32, stub_host_call_64}, {stub_checked_call_32, stub_checked_call_64}},
        {{stub_mixed_call_32, stub_mixed_call_64},
         {stub_mixed_checked_call_32, stub_mixed_checked_call_64}},
    };
    bool is_checked = function->raw_callback == NULL;
    size_t result_size = type->result_count == 1 ? type->results[0].size : 0;
    if (type->parameter_count > ARGUMENT_REGISTERS || type->result_count > 1 ||
        result_size > sizeof(uint64_t) ||
        (is_checked && !(are_numbers(type->parameters, type->parameter_count) &&
                         are_numbers(type->results, type->result_count)))) {
        return stub_host_call;
    }
    describe_to_stubs(function, type);
    bool is_mixed = type->parameter_count > RAW_STUB_PARAMETERS ||
                    !are_in_integer_registers(type->parameters, type->parameter_count) ||
                    !are_in_integer_registers(type->results, type->result_count);
    return stubs[is_mixed][is_checked][result_size == sizeof(uint64_t)];
}

static void finalize_function(void *contents) {
    const HostFunction *function = contents;
    if (function->finalizer != NULL) {
        function->finalizer(function->data);
    }
}

wm_func *host_function_new(wm_store *store, const CanonicalType *type, const HostFunction *model) {
    HostFunction *function = store_allocate(store, sizeof *function, finalize_function);
    if (function == NULL) {
        return NULL;
    }
    *function = *model;
    function->store = store;
    function->func.context = (FunctionContext){
        .entry = {type->context.id, choose_stub(function, type), &function->func.context},
        .type = &type->context,
    };
    return &function->func;
}

static const char result_role[] = "the host function's result";

wm_error *host_function_refuse(const wm_caller *caller, wm_error *error, wm_value *result) {
    const CanonicalType *type = function_type(&caller->function->func);
    if (error == NULL && type->result_count != 0) {
        error = value_check(caller->function->store, type->results[0].type, result, result_role, 0);
    }
    values_free(result, type->result_count);
    return error;
}

// `values` has room for the arguments and then the results.
static wm_error *run_checked(wm_caller *caller, wm_raw *slots, wm_value *values) {
    const HostFunction *function = caller->function;
    const CanonicalType *type = function_type(&function->func);
    wm_error *error =
        values_from_raw(function->store, type->parameters, type->parameter_count, slots, values);
    if (error != NULL) {
        return error;
    }
    wm_value *results = values + type->parameter_count;
    for (uint32_t index = 0; index < type->result_count; index++) {
        results[index] = (wm_value){.kind = value_kind(type->results[index].type), .v128 = {0}};
    }
    error = function->callback(caller, function->data, values, results);
    if (error == NULL) {
        error = values_to_raw(function->store, type->results, type->result_count, results,
                              result_role, slots);
    }
    values_free(values, type->parameter_count + type->result_count);
    return error;
}

wm_error *host_function_run(wm_caller *caller, wm_raw *slots) {
    const HostFunction *function = caller->function;
    if (function->raw_callback != NULL) {
        return function->raw_callback(caller, function->data, slots);
    }
    const CanonicalType *type = function_type(&function->func);
    size_t count = type->parameter_count + type->result_count;
    wm_value few[FEW_VALUES];
    wm_value *values =
        count <= FEW_VALUES ? few : store_allocate(function->store, count * sizeof *values, NULL);
    if (values == NULL) {
        return failure_out_of_memory();
    }
    wm_error *error = run_checked(caller, slots, values);
    if (values != few) {
        store_deallocate(function->store, values);
    }
    return error;
}
