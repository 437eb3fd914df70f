#include "runtime/execute/task.h"

#include <stdlib.h>

#include "runtime/execute/call.h"
#include "runtime/execute/continuation.h"
#include "runtime/execute/interruption.h"
#include "runtime/execute/slices.h"
#include "runtime/execute/wait.h"
#include "wasm/limits.h"

enum {
    // The waits lie in the overflow buffer, behind the arguments of the function that waits.
    FIRST_WAIT_SLOT = FEW_VALUES,
    MOST_WAITS = (MAX_PARAMETERS - FIRST_WAIT_SLOT) * sizeof(wm_raw) / sizeof(wm_wait),
    // A waiting task keeps this much of the stack below its frames. Less would cost it a system
    // call and a page fault more often.
    KEPT_STACK = 4 << 10,
    // It gives back the rest if it finds that this much more has been written.
    INSPECTED_STACK = 2 << 10,
};

// It starts as if it had been suspended between stub_enter and its function.
void task_restart(wm_task *task, const wm_func *func) {
    Fiber *fiber = task_fiber(task);
    fiber->call = NULL;
    Call *call = fiber_place_first_call(fiber);
    call->exit_frame = (StubFrame *)call - 1;
    call->continuation = NULL;
    call->registers[ENTRY_BUFFER_REGISTER] = (uintptr_t)fiber->transfer.overflow;
    *call->exit_frame = (StubFrame){func->context.instance, (uintptr_t)stub_entry_return};
    fiber->call = call;
    task->func = func;
    task->state = WM_TASK_READY;
    task->step = STEP_BEGIN;
    task->owed_pause = 0;
}

wm_task *task_new(const wm_func *func) {
    wm_store *store = function_store(func);
    Fiber *fiber = fiber_new(store);
    if (fiber == NULL) {
        return NULL;
    }
    fiber->task = (wm_task){
        .store = store,
        .next = store->tasks,
        .fuel_slice = WM_UNLIMITED,
        .time_slice = WM_UNLIMITED,
    };
    if (store->tasks != NULL) {
        store->tasks->previous = &fiber->task;
    }
    store->tasks = &fiber->task;
    *fiber_place_first_call(fiber) = (Call){.store = store, .host_float_mode = DEFAULT_FLOAT_MODE};
    task_restart(&fiber->task, func);
    return &fiber->task;
}

void task_free(wm_task *task) {
    wm_store *store = task->store;
    if (task_is_paused(task)) {
        store->pause &= (uint8_t)~PAUSE_HOLDS;
    }
    if (task_waits_in_queue(task)) {
        memory_wait_cancel(&task->waiter);
    }
    if (task_has_frames(task)) {
        continuations_leave(task_fiber(task)->call, NULL);
    }
    slice_end(task);
    fibers_remove(store, task_fiber(task));
    failure_free(task->error);
    free(task->saved);
    *(task->previous != NULL ? &task->previous->next : &store->tasks) = task->next;
    if (task->next != NULL) {
        task->next->previous = task->previous;
    }
    fiber_free(store, task_fiber(task));
}

// ---- Running ------------------------------------------------------------------------------------

static HostResult give_answer(wm_task *task) {
    wm_error *error = task->error;
    task->error = NULL;
    if (error != NULL && error->thrower == task->store) {
        task->store->uncaught = (ObjectHeader *)task->exception;
    }
    task->exception = 0;
    return (HostResult){(uintptr_t)error, error != NULL ? STOP_ERROR : 0};
}

static HostResult finish_helper(const wm_task *task, HostResult result) {
    task_fiber(task)->transfer.integers[0] = result.value;
    return (HostResult){0, result.stop};
}

HostResult task_step(Call *call) {
    wm_task *task = &call->fiber->task;
    switch (task->step) {
    case STEP_BEGIN:
        return (HostResult){(uintptr_t)task->func->context.entry.code, 0};
    case STEP_ANSWER:
        return give_answer(task);
    case STEP_RETRY:
        return call->store->interruptions != 0 ? (HostResult){0, TRAP_INTERRUPTED}
                                               : call_host_from_guest(task->retried, call);
    case STEP_BULK:
        return finish_helper(task, slice_run_bulk(task->store, task->bulk));
    case STEP_WAIT:
        return finish_helper(task, memory_wait_again(&task->waiter));
    default:
        task->store->context.exception = (ObjectHeader *)task->exception;
        task->exception = 0;
        return (HostResult){0, 0};
    }
}

// Calls that have returned leave their frames behind, and a frame is seldom all zeros.
__attribute__((hot, noinline)) static void give_back_stack(const Call *call) {
    const uint8_t *end = (const uint8_t *)call_fiber_frame(call) - KEPT_STACK;
    end -= (uintptr_t)end % host_page_size();
    uint64_t written = 0;
    for (const uint64_t *word = (const uint64_t *)(end - INSPECTED_STACK);
         word < (const uint64_t *)end; word++) {
        written |= *word;
    }
    if (written != 0) {
        stack_discard_below(call->fiber->stack, end);
    }
}

static wm_error *finish_run(wm_task *task, HostResult result) {
    Call *call = task_fiber(task)->first_call;
    if (result.stop == 0) {
        const CanonicalType *type = function_type(task->func);
        task_keep_values(task, type->results, type->result_count);
        task->state = WM_TASK_RETURNED;
        return NULL;
    }
    wm_error *error = call_failure(call, result);
    if (error != failure_suspension()) {
        task_keep_values(task, NULL, 0);
        task->state = WM_TASK_FAILED;
        return error;
    }
    if (task_is_paused(task)) {
        task->store->pause |= PAUSE_HOLDS;
    } else if (!task->waits_briefly) {
        give_back_stack(call);
    }
    return NULL;
}

static wm_error *run_here(void *context, uintptr_t stack_pointer, HostStackLimit limit) {
    (void)stack_pointer;
    wm_task *task = context;
    wm_store *store = task->store;
    Fiber *fiber = task_fiber(task);
    Call *call = fiber->first_call;
    if (!fibers_add(store, fiber)) {
        return failure_new(WM_ERROR_LIMIT, "too many calls of the store are under way");
    }
    if (!slice_begin(task)) {
        fibers_remove(store, fiber);
        return failure_new(WM_ERROR_SYSTEM, "cannot start the thread that keeps time slices");
    }
    if ((store->pause & PAUSE_HOLDS) != 0) { // reading is cheaper than an atomic change
        store->pause &= (uint8_t)~PAUSE_HOLDS;
    }
    task->state = WM_TASK_RUNNING;
    task->awaited_type = NULL;
    task->wait_count = 0;
    task->deadline = WM_UNLIMITED;
    task_keep_values(task, NULL, 0);
    store->latest_serial += SERIAL_STEP;
    call->serial = store->latest_serial;
    call->host_stack = limit;
    call_select_stack(call);
    call_select(store, call, current_thread());
    call_take_thread(call, current_thread(), call->exit_frame->instance->pinned_base);

    HostResult result = stub_resume(call);
    if (result.stop == STOP_DROPPED) {
        return (wm_error *)result.value; // the task may have been freed
    }
    call_release_thread(call, current_thread());
    fibers_remove(store, fiber);
    atomic_store_explicit(&store->ticket, 0, memory_order_release);
    slice_end(task);
    if (store->interruptions != 0) {
        interruption_settle(store);
    }
    return finish_run(task, result);
}

wm_error *task_run(wm_task *task) {
    if (task->state == WM_TASK_WAITS_FOR_HOST) {
        if (task->store->interruptions == 0) {
            return NULL;
        }
        task->error = failure_from_trap(TRAP_INTERRUPTED);
        task->state = WM_TASK_READY;
    }
    const Thread *thread = current_thread();
    uintptr_t stack_pointer = (uintptr_t)__builtin_frame_address(0);
    if (thread->running == NULL &&
        thread_is_ready_at(thread, stack_pointer, task->store->uses_signals)) {
        return run_here(task, stack_pointer, (HostStackLimit){0});
    }
    return call_on_host_stack(task->store, run_here, task);
}

// ---- Waiting ------------------------------------------------------------------------------------

wm_task *task_of_caller(const wm_caller *caller) {
    for (Fiber *fiber = caller->function->store->fibers; fiber != NULL; fiber = fiber->next) {
        if (fiber_has_task(fiber) && fiber->first_call->serial == caller->serial) {
            return &fiber->task;
        }
    }
    return NULL;
}

wm_error *task_await_answer(wm_task *task, const wm_caller *caller) {
    task->awaited_type = function_type(&caller->function->func);
    task->step = STEP_ANSWER;
    return failure_suspension();
}

wm_error *task_await_retry(wm_task *task, const wm_caller *caller, const wm_raw *slots,
                           uint64_t progress) {
    task->awaited_type = function_type(&caller->function->func);
    task->step = STEP_RETRY;
    task->retried = caller->function;
    task->progress = progress;
    call_keep_arguments(task_fiber(task), task->awaited_type, slots);
    return failure_suspension();
}

bool task_begin_waiting(Call *call) {
    wm_task *task = task_of_call(call);
    if (task == NULL || task->awaited_type == NULL) {
        return false;
    }
    task->state = task->step == STEP_RETRY ? WM_TASK_WAITS_FOR_IO : WM_TASK_WAITS_FOR_HOST;
    return true;
}

wm_wait *task_waits(const wm_task *task) {
    return (wm_wait *)&task_fiber(task)->transfer.overflow[FIRST_WAIT_SLOT];
}

// Those for which there is no room are looked at from time to time.
void task_wait_for_descriptor(wm_task *task, int descriptor, unsigned events) {
    if (task->wait_count < MOST_WAITS) {
        task_waits(task)[task->wait_count++] = (wm_wait){descriptor, events};
    } else {
        task_wait_for_time(task, POLLING_NANOSECONDS);
    }
}

void task_wait_for_time(wm_task *task, uint64_t nanoseconds) {
    uint64_t now = monotonic_time();
    if (nanoseconds < WM_UNLIMITED - now) {
        task->deadline = MIN(task->deadline, now + nanoseconds);
    }
}
