#include "runtime/component/execute/calls.h"

#include "runtime/component/execute/builtins.h"

static ComponentState *call_state(const wm_call *call) {
    return call->callee->state;
}

static wm_call *call_new(const Binding *caller, const Binding *callee) {
    ComponentState *state = callee->state;
    wm_call *call = spares_take(state, &state->now.spare_calls, sizeof *call);
    if (call != NULL) {
        memset(call, 0, offsetof(wm_call, value));
        call->waitable.code = EVENT_SUBTASK;
        call->caller = caller;
        call->callee = callee;
        link_after(state->now.calls.previous, &call->link);
    }
    return call;
}

static void call_free(wm_call *call) {
    ComponentState *state = call_state(call);
    list_remove(&call->link);
    list_remove(&call->job.link);
    spares_give(state, &state->now.spare_calls, call);
}

static void release_value(wm_call *call) {
    if (call->holds >= HOLDS_ARGUMENTS) {
        component_free(call_state(call)->store, value_block(&call->value));
    }
    call->holds = HOLDS_NOTHING;
}

// For a value that will not arrive.
static void drop_value(wm_call *call) {
    const ComponentType *type = call->callee->type;
    if (call->holds != HOLDS_NOTHING) {
        value_drop(call_state(call), call->holds == HOLDS_RESULT ? type->element : type->parameters,
                   &call->value, 0);
    }
    release_value(call);
}

// ---- Progress -----------------------------------------------------------------------------------

static void advance(wm_call *call, CallState state) {
    call->state = state;
    call->is_resolved = state >= CALL_HAS_RETURNED;
    if (call->waitable.number != 0) {
        waitable_signal(&call->waitable);
    } else if (call->is_resolved) {
        thread_rouse(call->waitable.waiter);
    }
}

uint32_t call_report(wm_call *call) {
    if (call->is_resolved) {
        if (call->lenders.count > 0) {
            lenders_release(call_state(call), &call->lenders);
        }
        call->is_reported = true;
    }
    return call->state;
}

static bool deliver_to_guest(wm_call *call, const wm_val *result, bool is_from_host) {
    const Binding *caller = call->caller;
    if (caller->type->element == NULL) {
        return true;
    }
    const Canon *canon = caller->canon;
    bool has_address = canon->is_async || canon->signature.result_count == 0;
    if (!has_address && kind_is_number(caller->type->element->kind)) {
        call->slots[0].u64 = lower_number(caller->type->element->kind, result);
        return true;
    }
    if (has_address) {
        call->slots[0].u64 = call->slots[canon->signature.parameter_count - 1].u64;
    }
    return lower_values(&(Lowerer){.to = caller, .is_from_host = is_from_host},
                        caller->type->element, has_address ? 0 : MOST_FLAT_RESULTS, result, true,
                        call->slots);
}

static bool deliver_to_host(wm_call *call, const wm_val *result) {
    ComponentState *state = call_state(call);
    call_report(call);
    if (call->is_awaited && result->kind <= WM_VAL_CHAR) {
        call->value.kind = result->kind;
        call->value.index = 0;
        call->value.u64 = result->u64;
        return true;
    }
    if (call->is_awaited) {
        call->value.kind = WM_VAL_NONE;
        return value_hand_over(state, call->callee->type->element, result, &call->value);
    }
    wm_result_callback callback = call->on_result;
    call->on_result = NULL;
    if (callback != NULL) {
        callback(call->result_data, result);
    } else if (result != NULL) {
        value_drop(state, call->callee->type->element, result, 0);
    }
    if (!call->is_in_host) {
        call_free(call);
    }
    return !state->now.has_failed;
}

// `result` is null for a cancellation.
static bool resolve(wm_call *call, const wm_val *result, bool is_from_host) {
    CallState state = result != NULL                    ? CALL_HAS_RETURNED
                      : call->state == CALL_IS_STARTING ? CALL_WAS_CANCELLED_BEFORE_START
                                                        : CALL_WAS_CANCELLED_BEFORE_RETURN;
    call->task = NULL;
    if (call->caller != NULL && result != NULL && !deliver_to_guest(call, result, is_from_host)) {
        return false;
    }
    advance(call, state);
    return call->caller != NULL || deliver_to_host(call, result);
}

void call_confirm_cancel(wm_call *call) {
    drop_value(call);
    resolve(call, NULL, false);
}

// ---- A guest as the callee ----------------------------------------------------------------------

static uint32_t most_flat_arguments(const Binding *caller) {
    return caller->canon->is_async ? MOST_FLAT_ASYNC_PARAMETERS : MOST_FLAT_PARAMETERS;
}

static bool lift_arguments(Lifter *lifter, wm_call *call, wm_val *arguments) {
    const Binding *caller = call->caller;
    lifter_begin(lifter, caller, &call->lenders, destination_of(caller->part, call->callee));
    return lift_values(lifter, caller->type->parameters, most_flat_arguments(caller), call->slots,
                       arguments);
}

// False unless a guest's arguments are all numbers, and none is in memory.
static bool pass_numbers(const wm_call *call, wm_raw *slots) {
    const ComponentType *type = call->callee->type->parameters;
    if (type->flat_count > most_flat_arguments(call->caller)) {
        return false;
    }
    for (uint32_t index = 0; index < type->member_count; index++) {
        ComponentKind kind = type->members[index].type->kind;
        if (!kind_is_number(kind)) {
            return false;
        }
        slots[index].u64 = lower_number(kind, &(wm_val){.u64 = call->slots[index].u64});
    }
    return true;
}

bool call_pass_arguments(wm_call *call, wm_raw *slots) {
    const ComponentType *type = call->callee->type->parameters;
    Lowerer lowerer = {call->callee, call->caller == NULL, &call->lenders, 0};
    bool is_passed = false;
    if (call->caller == NULL) {
        is_passed = lower_values(&lowerer, type, MOST_FLAT_PARAMETERS, &call->value, false, slots);
        release_value(call);
    } else if (pass_numbers(call, slots)) {
        is_passed = true;
    } else {
        Lifter lifter;
        wm_val arguments;
        is_passed = lift_arguments(&lifter, call, &arguments) &&
                    lower_values(&lowerer, type, MOST_FLAT_PARAMETERS, &arguments, false, slots);
        lifter_end(&lifter);
    }
    advance(call, CALL_HAS_STARTED);
    return is_passed;
}

bool call_pass_result(wm_call *call, const Binding *from, uint32_t most_flat, const wm_raw *slots) {
    const ComponentType *type = call->callee->type->element;
    wm_val result = {WM_VAL_NONE, 0, {0}};
    if (type != NULL && kind_is_integer(type->kind)) {
        lift_integer(type, slots[0].u64, &result);
        return resolve(call, &result, false);
    }
    Lifter lifter;
    lifter_begin(&lifter, from, NULL,
                 call->is_awaited ? TO_COPY : destination_of(from->part, call->caller));
    bool is_passed = (type == NULL || lift_values(&lifter, type, most_flat, slots, &result)) &&
                     resolve(call, &result, false);
    lifter_end(&lifter);
    return is_passed;
}

// ---- The host as the callee ---------------------------------------------------------------------

static void deliver_held_result(Job *job) {
    wm_call *call = CONTAINER_OF(job, wm_call, job);
    wm_store *store = call_state(call)->store;
    wm_val result = call->value;
    list_remove(&job->link);
    call->holds = HOLDS_NOTHING;
    resolve(call, &result, true);
    component_free(store, value_block(&result));
}

// Lowering calls the guest's realloc, which must not happen in the middle of another of its calls.
static bool can_deliver_now(const wm_call *call) {
    const Activity *now = &call_state(call)->now;
    if (call->caller == NULL) {
        return call->is_in_host;
    }
    if (call->is_in_host || !call->callee->type->is_async) {
        return true;
    }
    bool is_in_scheduler = now->depth == 1 && (call_state(call)->entry & ENTRY_UNRECORDED) == 0;
    return now->current == NULL && now->top == NULL && (now->depth == 0 || is_in_scheduler);
}

bool call_return_from_host(wm_call *call, const wm_val *result) {
    ComponentState *state = call_state(call);
    const Binding *callee = call->callee;
    const ComponentType *type = callee->type->element;
    static const wm_val nothing = {WM_VAL_NONE, 0, {0}};
    call->on_cancel = NULL;
    if (call->is_resolved || call->holds == HOLDS_RESULT) {
        return state_trap(state, "the call has a result already");
    }
    if (type == NULL) {
        result = &nothing;
    } else if (!state_accept(state,
                             value_check_type(callee->part, state, type, result, "result"))) {
        value_drop(state, NULL, result, 0);
        return false;
    }
    if (!state->now.has_failed && can_deliver_now(call)) {
        return resolve(call, result, true);
    }
    if (state->now.has_failed || !value_keep(state, result, &call->value)) {
        value_drop(state, type, result, 0);
        return false;
    }
    value_reserve(state, type, &call->value, NULL);
    call->holds = HOLDS_RESULT;
    job_post(state, &call->job, deliver_held_result);
    return true;
}

static bool run_host_function(wm_call *call, const wm_val *arguments) {
    const Binding *callee = call->callee;
    ComponentState *state = callee->state;
    call->state = CALL_HAS_STARTED;
    if (callee->host_callback == NULL) {
        value_drop(state, callee->type->parameters, arguments, 0);
        return state_trap(state, "the import %s has no definition",
                          import_name(callee->import).text);
    }
    call->is_in_host = true;
    wm_error *error = callee->host_callback(call, callee->host_data, arguments->list.items);
    if (error == NULL && !call->is_resolved && !call->is_deferred && !state->now.has_failed) {
        call_return_from_host(call, &(wm_val){WM_VAL_NONE, 0, {0}});
    }
    call->is_in_host = false;
    return state_accept(state, error) && !state->now.has_failed;
}

// Gives the thread that is to learn of it, if there is one.
static ComponentThread *request_cancel(wm_call *call) {
    if (call->task != NULL) {
        return task_request_cancel(call->task);
    }
    wm_finalizer on_cancel = call->on_cancel;
    call->on_cancel = NULL;
    if (on_cancel != NULL) {
        on_cancel(call->cancel_data);
    }
    if (call->holds == HOLDS_RESULT) {
        deliver_held_result(&call->job);
    } else {
        call_confirm_cancel(call);
    }
    return NULL;
}

// ---- A guest as the caller ----------------------------------------------------------------------

static Progress finish_call(wm_call *call, wm_raw *slots) {
    slots[0].u64 = call->caller->canon->is_async ? CALL_HAS_RETURNED : call->slots[0].u64;
    call_report(call);
    call_free(call);
    return PROGRESS_ANSWERS;
}

static Progress finish_awaited_call(ComponentThread *thread, wm_raw *slots) {
    return finish_call(thread->awaited, slots);
}

// The callee has returned or blocked.
static Progress follow_call(wm_call *call, wm_raw *slots) {
    const Binding *caller = call->caller;
    if (call->is_resolved) {
        return finish_call(call, slots);
    }
    if (caller->canon->is_async) {
        call->waitable.number = handles_add(caller->state, &caller->part->handles,
                                            (Handle){HANDLE_SUBTASK, .object = call});
        slots[0].u64 = call->waitable.number << CODE_BITS | call->state;
        return answer_if(call->waitable.number != 0);
    }
    ComponentThread *thread = thread_running(caller);
    if (thread == NULL) {
        return PROGRESS_FAILS;
    }
    thread->awaited = call;
    call->waitable.waiter = thread;
    return caller->type->is_async ? thread_wait(thread, (WaitCondition){.flag = &call->is_resolved},
                                                finish_awaited_call, slots)
                                  : thread_hold(thread, &call->is_resolved, finish_awaited_call);
}

static Progress follow_nested_call(ComponentThread *thread, wm_raw *slots) {
    return follow_call(thread->awaited, slots);
}

static Progress start_nested_call(ComponentThread *thread, wm_raw *slots) {
    (void)slots;
    ComponentTask *task = task_for_call(thread->awaited);
    return task == NULL ? PROGRESS_FAILS : thread_nest(thread, &task->implicit, follow_nested_call);
}

// A task that has given its result, and could go on, need not keep the next one waiting for the
// part's lock. So it runs first.
static ComponentThread *finishing_holder(const Part *part) {
    ComponentThread *holder = part->exclusive;
    bool can_finish =
        holder != NULL && holder->task->progress == TASK_IS_RESOLVED && thread_is_ready(holder);
    return can_finish ? holder : NULL;
}

Progress builtin_lower(const Binding *builtin, wm_raw *slots) {
    wm_call *call = call_new(builtin, builtin->callee);
    if (call == NULL) {
        return PROGRESS_FAILS;
    }
    call->slots[0].u64 = 0;
    for (uint32_t index = 0; index < builtin->canon->signature.parameter_count; index++) {
        call->slots[index].u64 = slots[index].u64;
    }
    if (call->callee->canon == NULL) {
        Lifter lifter;
        wm_val arguments;
        bool has_run =
            lift_arguments(&lifter, call, &arguments) && run_host_function(call, &arguments);
        lifter_end(&lifter);
        return has_run ? follow_call(call, slots) : PROGRESS_FAILS;
    }
    ComponentThread *thread = thread_running(builtin);
    if (thread == NULL) {
        return PROGRESS_FAILS;
    }
    thread->awaited = call;
    ComponentThread *holder = finishing_holder(call->callee->part);
    return holder != NULL ? thread_nest(thread, holder, start_nested_call)
                          : start_nested_call(thread, slots);
}

static wm_call *find_subtask(const Binding *builtin, uint32_t number) {
    return handles_object(builtin->state, &builtin->part->handles, number, HANDLE_SUBTASK);
}

// An event that only says that it has started is not the one to wait for.
static Progress finish_cancel(const Binding *builtin, wm_call *call, wm_raw *slots) {
    if (!call->is_resolved && builtin->canon->is_async) {
        slots[0].u64 = RESULT_BLOCKED;
        return PROGRESS_ANSWERS;
    }
    if (!call->is_resolved && call->waitable.has_event) {
        waitable_take_event(&call->waitable);
    }
    return waitable_finish(builtin, &call->waitable, slots);
}

static Progress finish_nested_cancel(ComponentThread *thread, wm_raw *slots) {
    wm_call *call = thread->awaited;
    call->waitable.waiter = NULL;
    if (call->is_reported) {
        slots[0].u64 = call->state;
        return PROGRESS_ANSWERS;
    }
    return finish_cancel(thread->builtin, call, slots);
}

Progress builtin_subtask_cancel(const Binding *builtin, wm_raw *slots) {
    wm_call *call = find_subtask(builtin, slots[0].u32);
    if (call == NULL || !waitable_check_alone(builtin, &call->waitable)) {
        return PROGRESS_FAILS;
    }
    if (call->is_reported || call->is_cancel_requested) {
        return answer_if(state_trap(builtin->state, "cannot cancel a subtask %s",
                                    call->is_reported ? "after its end was delivered" : "twice"));
    }
    call->is_cancel_requested = true;
    ComponentThread *thread = thread_running(builtin);
    ComponentThread *other = call->is_resolved || thread == NULL ? NULL : request_cancel(call);
    if (other == NULL) {
        return thread == NULL ? PROGRESS_FAILS : finish_cancel(builtin, call, slots);
    }
    call->waitable.waiter = thread;
    thread->builtin = builtin;
    thread->awaited = call;
    return thread_nest(thread, other, finish_nested_cancel);
}

Progress builtin_subtask_drop(const Binding *builtin, wm_raw *slots) {
    wm_call *call = find_subtask(builtin, slots[0].u32);
    if (call == NULL) {
        return PROGRESS_FAILS;
    }
    if (!call->is_reported || call->waitable.waiter != NULL) {
        return answer_if(
            state_trap(builtin->state, "cannot drop a subtask which has not yet resolved"));
    }
    handles_remove(&builtin->part->handles, slots[0].u32);
    waitable_join(&call->waitable, NULL);
    call_free(call);
    return PROGRESS_ANSWERS;
}

// ---- The host as the caller ---------------------------------------------------------------------

// For an export that is one of the component's imports.
static void begin_host_function(Job *job) {
    wm_call *call = CONTAINER_OF(job, wm_call, job);
    wm_val arguments = call->value;
    void *block = call->holds == HOLDS_ARGUMENTS ? value_block(&arguments) : NULL;
    call->holds = HOLDS_NOTHING;
    run_host_function(call, &arguments);
    component_free(call_state(call)->store, block);
    if (call->is_resolved && !call->is_awaited) {
        call_free(call);
    }
}

// If it fails, the arguments are still the caller's.
static wm_call *prepare_call(const Binding *function, const wm_val *arguments, bool copies) {
    ComponentState *state = function->state;
    wm_call *call = call_new(NULL, function);
    if (call == NULL) {
        return NULL;
    }
    call->value.kind = WM_VAL_RECORD;
    call->value.list.items = arguments->list.items;
    call->value.list.count = arguments->list.count;
    if (copies && !value_keep(state, arguments, &call->value)) {
        return NULL;
    }
    call->holds = copies ? HOLDS_ARGUMENTS : HOLDS_LENT_ARGUMENTS;
    if (function->canon == NULL) {
        job_post(state, &call->job, begin_host_function);
        return call;
    }
    if (task_for_call(call) == NULL) {
        release_value(call);
        return NULL;
    }
    return call;
}

wm_call *call_from_host(const Binding *function, const wm_val *arguments) {
    wm_call *call = prepare_call(function, arguments, true);
    if (call == NULL) {
        return NULL;
    }
    value_reserve(function->state, function->type->parameters, &call->value, &call->lenders);
    if (call->task != NULL) {
        thread_resume_later(&call->task->implicit);
    }
    return call;
}

static void cancel_as_job(Job *job) {
    wm_call *call = CONTAINER_OF(job, wm_call, job);
    ComponentState *state = call_state(call);
    state->now.next = request_cancel(call);
}

void call_cancel_from_host(wm_call *call) {
    if (!call->is_cancel_requested && !call->is_resolved) {
        call->is_cancel_requested = true;
        job_post(call_state(call), &call->job, cancel_as_job);
    }
}

// A scalar goes field by field, as it has just been written. Copying it whole would stall.
static void take_value(const wm_call *call, wm_val *result) {
    if (call->value.kind > WM_VAL_CHAR) {
        *result = call->value;
        return;
    }
    result->kind = call->value.kind;
    result->index = 0;
    result->u64 = call->value.u64;
}

bool call_and_wait(const Binding *function, const wm_val *arguments, wm_val *result) {
    wm_call *call = prepare_call(function, arguments, false);
    if (call == NULL) {
        value_drop(function->state, function->type->parameters, arguments, 0);
        return false;
    }
    call->is_awaited = true;
    ComponentThread *first = call->task != NULL ? &call->task->implicit : NULL;
    bool has_returned = scheduler_run_until(function->state, first, &call->is_resolved);
    if (!has_returned) {
        drop_value(call);
        if (call->is_resolved) {
            value_take_back(function->state, function->type->element, &call->value);
        }
        return false;
    }
    if (result != NULL) {
        take_value(call, result);
    }
    call_free(call);
    return true;
}

void call_abandon(wm_call *call) {
    wm_finalizer on_cancel = call->on_cancel;
    wm_result_callback on_result = call->on_result;
    list_remove(&call->link);
    call->on_cancel = NULL;
    call->on_result = NULL;
    call->is_resolved = true;
    drop_value(call);
    if (on_cancel != NULL) {
        on_cancel(call->cancel_data);
    }
    if (on_result != NULL) {
        on_result(call->result_data, NULL);
    }
}
