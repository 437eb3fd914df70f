// Calls within the interpreter, and between it and compiled code in both directions.
//
// Whoever holds a reference shows it to the collector. So a value that is handed to wasmunch stops
// being traced here, and one that comes back starts.
#include "tiered.h"

static void trace_arguments(Value *values, const wm_signature *signature) {
    for (size_t index = 0; index < wm_signature_parameter_count(signature); index++) {
        values[index].is_traced = type_is_traced(wm_signature_parameter(signature, index));
    }
}

static void trace_results(Value *values, const wm_signature *signature) {
    for (size_t index = 0; index < wm_signature_result_count(signature); index++) {
        values[index].is_traced = type_is_traced(wm_signature_result(signature, index));
    }
}

void visit_frames(void *data, wm_visit visit, void *visitor) {
    const Instance *instance = data;
    for (Value *value = instance->stack; value < instance->top; value++) {
        if (value->is_traced) {
            visit(visitor, &value->bits, 1);
        }
    }
}

// ---- From the interpreter -----------------------------------------------------------------------

// Has wasmunch call the function, or else finish it from the loop that `code` is for. It may call
// back meanwhile, so later frames go past the values.
static wm_error *hand_over(Instance *instance, wm_func *func, const wm_code *code, Value *values,
                           size_t count) {
    const wm_signature *signature = wm_func_signature(func);
    size_t result_count = wm_signature_result_count(signature);
    Value *earlier_top = instance->top;
    instance->top = values + (count > result_count ? count : result_count);
    for (Value *value = values; value < instance->top; value++) {
        value->is_traced = false;
    }
    wm_error *error = code == NULL ? wm_instance_call(instance->handle, func, &values->raw)
                                   : wm_instance_enter(instance->handle, code, &values->raw);
    instance->top = earlier_top;
    trace_results(values, signature);
    return error;
}

// Interprets the callee, and each that it calls in its tail, as long as that is the interpreter's
// job. Afterwards `callee` is null and `frame` has the results, or it has the arguments for a
// callee that is compiled or is another's.
static wm_error *interpret_while_cold(Instance *instance, wm_func **callee, Value *frame) {
    for (;;) {
        uint32_t index = wm_instance_function_index(instance->handle, *callee);
        if (index == WM_NO_FUNCTION) {
            return NULL;
        }
        const wm_code *code = NULL;
        TRY(choose_for_call(instance, &instance->functions[index], &code));
        if (code != NULL) {
            return NULL;
        }
        *callee = NULL;
        instance->engine->statistics.interpreted_calls++;
        TRY(interpret(instance, &instance->functions[index], frame, callee));
    }
}

wm_error *call(Instance *instance, wm_func *callee, Value *frame) {
    TRY(interpret_while_cold(instance, &callee, frame));
    if (callee == NULL) {
        return NULL;
    }
    return hand_over(instance, callee, NULL, frame,
                     wm_signature_parameter_count(wm_func_signature(callee)));
}

wm_error *enter_loop(Instance *instance, const Function *function, const wm_code *code,
                     Value *frame, size_t count) {
    instance->engine->statistics.entered_loops++;
    return hand_over(instance, function->handle, code, frame, count);
}

// ---- Into the interpreter -----------------------------------------------------------------------

// Compiled code or the host has called a function that is not installed.
wm_error *run_for_wasmunch(wm_caller *caller, void *data, uint32_t index, wm_raw *slots) {
    Instance *instance = data;
    Function *function = &instance->functions[index];
    instance->engine->statistics.callbacks++;
    const wm_code *code = NULL;
    TRY(choose_for_call(instance, function, &code));
    if (code != NULL) {
        return wm_tail_call(caller, function->handle, slots);
    }

    Value *frame = instance->top;
    if (function->frame_size > instance->stack + STACK_VALUES - frame) {
        return wm_trap_from_code(WM_TRAP_STACK_OVERFLOW);
    }
    const wm_signature *signature = wm_func_signature(function->handle);
    for (size_t number = 0; number < function->parameter_count; number++) {
        frame[number].bits = slots[number].u64;
    }
    trace_arguments(frame, signature);
    wm_func *tail_callee = NULL;
    instance->engine->statistics.interpreted_calls++;
    TRY(interpret(instance, function, frame, &tail_callee));
    TRY(interpret_while_cold(instance, &tail_callee, frame));
    if (tail_callee != NULL) {
        return wm_tail_call(caller, tail_callee, &frame->raw);
    }
    for (size_t number = 0; number < wm_signature_result_count(signature); number++) {
        slots[number].u64 = frame[number].bits;
    }
    return NULL;
}
