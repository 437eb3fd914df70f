// The life of a task: `canon lift`, as the steps of its implicit thread.
#include "runtime/component/execute/builtins.h"
#include "runtime/component/execute/calls.h"

// What a callback gives, below the number of a set.
typedef enum CallbackCode {
    CALLBACK_EXIT,
    CALLBACK_YIELD,
    CALLBACK_WAIT,
} CallbackCode;

static bool resolve_with_result(ComponentTask *task, const Binding *from, uint32_t most_flat,
                                const wm_raw *slots) {
    if (!task_check_borrows(task)) {
        return false;
    }
    wm_call *call = task->call;
    task->call = NULL;
    task->progress = TASK_IS_RESOLVED;
    return call_pass_result(call, from, most_flat, slots);
}

static void resolve_as_cancelled(ComponentTask *task) {
    wm_call *call = task->call;
    task->call = NULL;
    task->progress = TASK_IS_RESOLVED;
    call_confirm_cancel(call);
}

static inline bool run_post_return(const Binding *function, wm_raw *slots) {
    if (function->post_return == NULL) {
        return true;
    }
    function->state->entry |= ENTRY_MAY_NOT_LEAVE;
    return state_accept(function->state, wm_func_call_raw(function->post_return, slots));
}

// ---- Steps --------------------------------------------------------------------------------------

static Progress end_task(ComponentThread *thread, wm_raw *slots) {
    ComponentTask *task = thread->task;
    const Binding *function = task->function;
    bool is_done = function->canon->is_async ||
                   (resolve_with_result(task, function, MOST_FLAT_RESULTS, slots) &&
                    run_post_return(function, slots));
    return is_done ? PROGRESS_ENDS : PROGRESS_FAILS;
}

static Step follow_callback;

static Progress call_back(ComponentThread *thread, wm_raw *slots) {
    thread->task->part->exclusive = thread;
    if (!thread->is_cancelled) {
        thread_takes_cancel(thread, true);
    }
    thread_take_event(thread, thread->awaited, slots);
    return thread_call(thread, thread->task->function->callback, follow_callback);
}

static Progress follow_callback(ComponentThread *thread, wm_raw *slots) {
    ComponentTask *task = thread->task;
    uint32_t code = slots[0].u32 & ((1 << CODE_BITS) - 1);
    if (code == CALLBACK_EXIT) {
        return PROGRESS_ENDS;
    }
    WaitableSet *set = NULL;
    if (code == CALLBACK_WAIT) {
        set = handles_object(task->state, &task->part->handles, slots[0].u32 >> CODE_BITS,
                             HANDLE_WAITABLE_SET);
    } else if (code != CALLBACK_YIELD) {
        state_trap(task->state, "unsupported callback code: %u", code);
    }
    if (task->state->now.has_failed) {
        return PROGRESS_FAILS;
    }
    task->part->exclusive = NULL;
    part_open_gates(task->part);
    thread->awaited = set;
    WaitCondition condition = {.set = set, .need = NEEDS_LOCK, .is_cancellable = true};
    return thread_wait(thread, condition, call_back, slots);
}

static Progress enter_task(ComponentThread *thread, wm_raw *slots) {
    ComponentTask *task = thread->task;
    const Binding *function = task->function;
    if (thread->is_cancelled) {
        resolve_as_cancelled(task);
        return PROGRESS_ENDS;
    }
    if (task_takes_lock(task)) {
        task->part->exclusive = thread;
    }
    task->progress = TASK_HAS_STARTED;
    if (!thread_register(thread) || !call_pass_arguments(task->call, slots)) {
        return PROGRESS_FAILS;
    }
    return thread_call(thread, function->core,
                       function->callback != NULL ? follow_callback : end_task);
}

static Progress enter_after_waiting(ComponentThread *thread, wm_raw *slots) {
    thread->task->part->entrant_count--;
    return enter_task(thread, slots);
}

static Progress begin_task(ComponentThread *thread, wm_raw *slots) {
    const ComponentTask *task = thread->task;
    Part *part = task->part;
    bool must_wait = part->backpressure > 0 || part->entrant_count > 0 ||
                     (part->exclusive != NULL && task_takes_lock(task));
    if (!must_wait || !task_is_async(task) || thread->is_cancelled) {
        return enter_task(thread, slots);
    }
    part->entrant_count++;
    return thread_wait(thread, (WaitCondition){.need = NEEDS_ENTRY, .is_cancellable = true},
                       enter_after_waiting, slots);
}

ComponentTask *task_for_call(wm_call *call) {
    ComponentTask *task = component_task_new(call->callee->state, call->callee->part);
    if (task != NULL) {
        task->function = call->callee;
        task->call = call;
        task->implicit.step = begin_task;
        call->task = task;
    }
    return task;
}

// ---- Cancellation and built-ins -----------------------------------------------------------------

static bool can_take_cancel(const ComponentThread *thread) {
    return (thread->state == THREAD_WAITS || thread->state == THREAD_IS_SUSPENDED) &&
           thread->condition.is_cancellable &&
           (thread->condition.need != NEEDS_LOCK || thread->task->part->exclusive == NULL);
}

ComponentThread *task_request_cancel(ComponentTask *task) {
    for (Link *link = task->threads.next; link != &task->threads; link = link->next) {
        ComponentThread *thread = CONTAINER_OF(link, ComponentThread, sibling);
        if (task->progress == TASK_IS_NEW || can_take_cancel(thread)) {
            task->progress = TASK_KNOWS_OF_CANCEL;
            thread->is_cancelled = true;
            return thread;
        }
    }
    task->progress = TASK_HAS_CANCEL_PENDING;
    thread_rouse(&task->implicit);
    return NULL;
}

static ComponentTask *running_async_task(const Binding *builtin, const char *name) {
    ComponentThread *thread = thread_running(builtin);
    ComponentTask *task = thread == NULL ? NULL : thread->task;
    if (task == NULL || task->function == NULL || !task->function->canon->is_async) {
        state_trap(builtin->state, "`%s` called by a function that is not lifted as async", name);
        return NULL;
    }
    if (task->progress == TASK_IS_RESOLVED) {
        state_trap(builtin->state,
                   "`task.return` or `task.cancel` called more than once for current task");
        return NULL;
    }
    return task;
}

// The options matter only to a result that is in memory.
static bool returns_as_lifted(const Binding *builtin, const Binding *function) {
    const ComponentType *given = builtin->type;
    const ComponentType *expected = function->type->element;
    if (given == NULL || expected == NULL) {
        return given == expected;
    }
    bool uses_memory = given->has_addresses || given->flat_count > MOST_FLAT_PARAMETERS;
    return given->identity == expected->identity &&
           (!uses_memory || (builtin->memory == function->memory &&
                             builtin->canon->encoding == function->canon->encoding));
}

Progress builtin_task_return(const Binding *builtin, wm_raw *slots) {
    ComponentTask *task = running_async_task(builtin, "task.return");
    if (task == NULL) {
        return PROGRESS_FAILS;
    }
    return answer_if(returns_as_lifted(builtin, task->function)
                         ? resolve_with_result(task, builtin, MOST_FLAT_PARAMETERS, slots)
                         : state_trap(builtin->state, "invalid `task.return` signature and/or "
                                                      "options for current task"));
}

Progress builtin_task_cancel(const Binding *builtin, wm_raw *slots) {
    (void)slots;
    ComponentTask *task = running_async_task(builtin, "task.cancel");
    if (task == NULL || !task_check_borrows(task)) {
        return PROGRESS_FAILS;
    }
    if (task->progress != TASK_KNOWS_OF_CANCEL) {
        return answer_if(state_trap(builtin->state,
                                    "`task.cancel` called by task which has not been cancelled"));
    }
    resolve_as_cancelled(task);
    return PROGRESS_ANSWERS;
}

// ---- A plain call of the host -------------------------------------------------------------------

static bool take_result(const Binding *function, const wm_raw *slots, wm_val *result) {
    const ComponentType *type = function->type->element;
    if (type == NULL) {
        if (result != NULL) {
            result->kind = WM_VAL_NONE;
        }
        return true;
    }
    if (kind_is_integer(type->kind)) {
        lift_integer(type, slots[0].u64, result);
        return true;
    }
    Lifter lifter;
    wm_val lifted;
    lifter_begin(&lifter, function, NULL, TO_COPY);
    bool is_taken = lift_values(&lifter, type, MOST_FLAT_RESULTS, slots, &lifted) &&
                    value_hand_over(function->state, type, &lifted, result);
    lifter_end(&lifter);
    return is_taken;
}

static bool call_unrecorded(const Binding *function, const wm_val *arguments, wm_val *result) {
    ComponentState *state = function->state;
    const ComponentType *parameters = function->type->parameters;
    Lowerer lowerer = {.to = function, .is_from_host = true};
    if (parameters->has_handles) {
        ComponentThread *thread = thread_running(function);
        if (thread == NULL) {
            value_drop(state, parameters, arguments, 0);
            return false;
        }
        lowerer.lenders = &thread->task->lenders;
    }
    wm_raw slots[MOST_SLOTS];
    if (!lower_values(&lowerer, parameters, MOST_FLAT_PARAMETERS, arguments, false, slots) ||
        !state_accept(state, wm_func_call_raw(function->core, slots)) ||
        !take_result(function, slots, result)) {
        return false;
    }
    if (run_post_return(function, slots) &&
        ((state->entry & ENTRY_UNRECORDED) != 0 || thread_return_to_caller(state))) {
        return true;
    }
    if (result != NULL) {
        value_take_back(state, function->type->element, result);
    }
    return false;
}

bool call_on_own_stack(const Binding *function, const wm_val *arguments, wm_val *result) {
    OuterEntry outer = entry_begin(function->state, ENTRY_UNRECORDED);
    bool has_returned = call_unrecorded(function, arguments, result);
    entry_end(function->state, outer);
    return has_returned;
}
