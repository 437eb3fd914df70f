// Tasks: calls that can be suspended, and go on later on any thread.
//
// A task lies at the top of a fiber of its own, and has the first Call there. To suspend it, a stub
// notes the guest's callee-saved registers in that Call and returns to the host as for a trap. So
// no frame of C is ever suspended, and the bytes from the exit frame to the top of the stack are
// all that a suspended task is.
#pragma once

#include "runtime/execute/fiber.h"

// It is ready to begin, once its arguments are in place. Null if memory is short.
wm_task *task_new(const wm_func *func) SHARED_AS(task_new);
// Makes one that has ended ready to begin again, with another function of its store.
void task_restart(wm_task *task, const wm_func *func) SHARED_AS(task_restart);
void task_free(wm_task *task);
// For one that is ready or suspended. Gives null if it has returned or is suspended again.
wm_error *task_run(wm_task *task);
// For stub_resume: takes the task's `step`, and gives what call_demand_function would.
HostResult task_step(Call *call);

static inline Fiber *task_fiber(const wm_task *task) {
    return CONTAINER_OF(task, Fiber, task);
}

// Null unless suspending the call would leave no host function unfinished.
static inline wm_task *task_of_call(const Call *call) {
    return call->outer == NULL && fiber_has_task(call->fiber) ? &call->fiber->task : NULL;
}

wm_task *task_of_caller(const wm_caller *caller);

static inline bool task_is_paused(const wm_task *task) {
    return task->state == WM_TASK_OUT_OF_FUEL || task->state == WM_TASK_OUT_OF_TIME;
}

static inline bool task_waits_in_queue(const wm_task *task) {
    return task_is_paused(task) && task->step == STEP_WAIT;
}

static inline bool task_has_ended(const wm_task *task) {
    return task->state == WM_TASK_RETURNED || task->state == WM_TASK_FAILED;
}

static inline bool task_has_frames(const wm_task *task) {
    return task->state != WM_TASK_RUNNING && !task_has_ended(task);
}

static inline void *task_value(const wm_task *task, const CallValue *value) {
    return (uint8_t *)&task_fiber(task)->transfer + value->offset;
}

static inline void task_keep_values(wm_task *task, const CallValue *values, uint32_t count) {
    task->values = values;
    task->value_count = count;
}

// ---- Waiting ------------------------------------------------------------------------------------

// These two give what the host function must return. Nothing changes state until it has.
wm_error *task_await_answer(wm_task *task, const wm_caller *caller);
// A raw function is called again with these slots, once the host thinks that its waits are over.
wm_error *task_await_retry(wm_task *task, const wm_caller *caller, const wm_raw *slots,
                           uint64_t progress);
// For when it has returned that. False if this call has asked for no suspension.
bool task_begin_waiting(Call *call);

// These two go before task_await_retry.
void task_wait_for_descriptor(wm_task *task, int descriptor, unsigned events);
void task_wait_for_time(wm_task *task, uint64_t nanoseconds);
wm_wait *task_waits(const wm_task *task);
