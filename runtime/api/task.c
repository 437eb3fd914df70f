// Calls that can wait: checks what the host asks of a task against the state that it is in.
#include "runtime/execute/task.h"

#include "runtime/execute/call.h"
#include "runtime/instance/values.h"

static wm_error *check_count(const char *role, uint32_t expected, size_t found) {
    return expected == found ? NULL
                             : failure_new(WM_ERROR_ARGUMENT, "expected %u %ss, found %zu",
                                           expected, role, found);
}

static wm_error *check_state(const wm_task *task, wm_task_state state, const char *complaint) {
    return task->state == state ? NULL : failure_new(WM_ERROR_ARGUMENT, "the task %s", complaint);
}

static wm_error *check_values(const wm_store *store, const CallValue *types, uint32_t count,
                              const wm_value *values, size_t value_count, const char *role) {
    wm_error *error = check_count(role, count, value_count);
    for (uint32_t index = 0; error == NULL && index < count; index++) {
        error = value_check(store, types[index].type, &values[index], role, index);
    }
    return error;
}

static void put_values(wm_task *task, const CallValue *types, uint32_t count,
                       const wm_value *values) {
    for (uint32_t index = 0; index < count; index++) {
        wm_raw raw;
        value_to_raw(&values[index], &raw);
        copy_value(task_value(task, &types[index]), &raw, types[index].size);
    }
    task_keep_values(task, types, count);
}

wm_error *wm_task_new(wm_func *func, const wm_value *arguments, size_t argument_count,
                      wm_task **task) {
    if (func == NULL || func->context.instance == NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "a task needs a function of a guest");
    }
    const CanonicalType *type = function_type(func);
    wm_error *error = check_values(function_store(func), type->parameters, type->parameter_count,
                                   arguments, argument_count, "argument");
    if (error != NULL) {
        return error;
    }
    wm_task *result = task_new(func);
    if (result == NULL) {
        return failure_new(WM_ERROR_OUT_OF_MEMORY, "no memory is left for the task's stack");
    }
    put_values(result, type->parameters, type->parameter_count, arguments);
    *task = result;
    return NULL;
}

void wm_task_free(wm_task *task) {
    if (task != NULL) {
        task_free(task);
    }
}

void wm_task_set_data(wm_task *task, void *data) {
    task->data = data;
}

void *wm_task_data(const wm_task *task) {
    return task->data;
}

wm_error *wm_task_run(wm_task *task) {
    if (task->state == WM_TASK_RUNNING || task_has_ended(task)) {
        return failure_new(WM_ERROR_ARGUMENT, "the task %s",
                           task_has_ended(task) ? "has ended" : "is running");
    }
    if (!task_is_paused(task)) {
        RETURN_IF_HELD(task->store);
    }
    return task_run(task);
}

wm_task_state wm_task_status(const wm_task *task) {
    return task->state;
}

wm_error *wm_task_results(const wm_task *task, wm_value *results, size_t result_count) {
    wm_error *error = check_state(task, WM_TASK_RETURNED, "has not returned");
    error = error != NULL ? error : check_count("result", task->value_count, result_count);
    for (uint32_t index = 0; error == NULL && index < task->value_count; index++) {
        const CallValue *type = &task->values[index];
        error = value_from_raw(task->store, type->type, task_value(task, type), &results[index]);
        if (error != NULL) {
            values_free(results, index);
        }
    }
    return error;
}

wm_error *wm_task_backtrace(const wm_task *task) {
    wm_error *error = failure_new(WM_ERROR_SUSPENDED, "suspended");
    if (task_has_frames(task)) {
        failure_add_suspended_frames(error, task_fiber(task)->call, task->step == STEP_POLL);
    }
    return error;
}

void wm_task_set_fuel_slice(wm_task *task, uint64_t fuel) {
    task->fuel_slice = fuel;
}

void wm_task_set_time_slice(wm_task *task, uint64_t nanoseconds) {
    task->time_slice = nanoseconds;
}

wm_task *wm_caller_task(const wm_caller *caller) {
    return task_of_caller(caller);
}

wm_error *wm_suspend(wm_caller *caller) {
    wm_task *task = task_of_caller(caller);
    if (task == NULL) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "only a host function that a task calls directly can suspend");
    }
    return task_await_answer(task, caller);
}

static const char unasked[] = "does not wait for a host function";

wm_error *wm_task_answer(wm_task *task, const wm_value *results, size_t result_count) {
    wm_error *error = check_state(task, WM_TASK_WAITS_FOR_HOST, unasked);
    if (error != NULL) {
        return error;
    }
    const CanonicalType *type = task->awaited_type;
    error = check_values(task->store, type->results, type->result_count, results, result_count,
                         "result");
    if (error == NULL) {
        put_values(task, type->results, type->result_count, results);
        task->state = WM_TASK_READY;
    }
    return error;
}

wm_error *wm_task_answer_error(wm_task *task, wm_error *error) {
    wm_error *refusal = error == NULL || error == failure_suspension()
                            ? failure_new(WM_ERROR_ARGUMENT, "the answer is not an error")
                            : check_state(task, WM_TASK_WAITS_FOR_HOST, unasked);
    if (refusal != NULL) {
        failure_free(error);
        return refusal;
    }
    // The store keeps only its latest exception, and other calls may run before this one.
    if (error->thrower == task->store) {
        task->exception = (uintptr_t)task->store->uncaught;
        task->store->uncaught = NULL;
    }
    task->error = error;
    task->state = WM_TASK_READY;
    return NULL;
}

const wm_wait *wm_task_waits(const wm_task *task, size_t *count) {
    *count = task->state == WM_TASK_WAITS_FOR_IO ? task->wait_count : 0;
    return task_waits(task);
}

uint64_t wm_task_deadline(const wm_task *task) {
    return task->state == WM_TASK_WAITS_FOR_IO ? task->deadline : WM_UNLIMITED;
}
