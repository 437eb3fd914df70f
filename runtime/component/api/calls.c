// Calls between the host and components, and running a store from an event loop.
#include "runtime/component/execute/calls.h"

#include "runtime/component/execute/lifetime.h"
#include "runtime/component/execute/watches.h"

const wm_component_type *wm_component_func_type(const wm_component_func *func) {
    return public_type(func->type);
}

// A wm_val that was copied whole just after its fields were written would stall.
static void as_record(const wm_val *arguments, size_t count, wm_val *record) {
    record->kind = WM_VAL_RECORD;
    record->index = 0;
    record->list.items = arguments;
    record->list.count = count;
}

ALWAYS_INLINE wm_error *check_arguments(const wm_component_func *func, const wm_val *arguments) {
    if (func == NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "there is no such function");
    }
    const ComponentType *parameters = func->type->parameters;
    if (arguments->list.count != parameters->member_count) {
        return failure_new(WM_ERROR_ARGUMENT, "expected %u arguments, found %zu",
                           parameters->member_count, arguments->list.count);
    }
    for (uint32_t index = 0; index < parameters->member_count; index++) {
        if (!is_scalar_of(parameters->members[index].type, &arguments->list.items[index])) {
            return value_check_type(func->part, func->state, parameters, arguments, "argument");
        }
    }
    return NULL;
}

wm_error *wm_component_func_call(wm_component_func *func, const wm_val *arguments,
                                 size_t argument_count, wm_val *result) {
    wm_val record;
    as_record(arguments, argument_count, &record);
    wm_error *error = check_arguments(func, &record);
    if (error == NULL && result == NULL && func->type->element != NULL) {
        error = failure_new(WM_ERROR_ARGUMENT, "the function has a result, and no place for it");
    }
    if (error != NULL) {
        return error;
    }
    error = state_enter(func->state);
    if (error != NULL) {
        if (error->kind != WM_ERROR_ARGUMENT) {
            value_drop(func->state, func->type->parameters, &record, 0);
        }
        return error;
    }
    if (func->canon != NULL && !func->type->is_async) {
        call_on_own_stack(func, &record, result);
    } else {
        call_and_wait(func, &record, result);
    }
    return state_leave(func->state);
}

wm_error *wm_component_func_start(wm_component_func *func, const wm_val *arguments,
                                  size_t argument_count, wm_result_callback callback, void *data,
                                  wm_call **call) {
    wm_val record;
    as_record(arguments, argument_count, &record);
    wm_error *error = check_arguments(func, &record);
    if (error != NULL) {
        return error;
    }
    wm_call *started = func->state->now.has_failed ? NULL : call_from_host(func, &record);
    if (started == NULL) {
        return state_failure_copy(func->state);
    }
    started->on_result = callback;
    started->result_data = data;
    if (call != NULL) {
        *call = started;
    }
    return NULL;
}

void wm_call_cancel(wm_call *call) {
    if (call->caller == NULL) {
        call_cancel_from_host(call);
    }
}

// ---- Host functions -----------------------------------------------------------------------------

wm_store *wm_call_store(const wm_call *call) {
    return call->callee->state->store;
}

wm_error *wm_call_return(wm_call *call, wm_val result) {
    ComponentState *state = call->callee->state;
    return call_return_from_host(call, &result) ? NULL : state_failure_copy(state);
}

void wm_call_defer(wm_call *call, wm_finalizer cancel, void *data) {
    call->is_deferred = true;
    call->on_cancel = cancel;
    call->cancel_data = data;
}

void wm_call_fail(wm_call *call, wm_error *error) {
    call->on_cancel = NULL;
    state_fail(call->callee->state, error != NULL ? error : wm_trap_new("a host function failed"));
}

// ---- The event loop -----------------------------------------------------------------------------

static wm_error *run_store(wm_store *store, bool (*action)(ComponentState *state)) {
    ComponentState *state = NULL;
    wm_error *error = state_for_store(store, &state);
    if (error != NULL) {
        return error;
    }
    if (state->now.depth > 0) {
        return failure_new(WM_ERROR_ARGUMENT, "the store's components are running already");
    }
    state->now.depth++;
    if (!state->now.has_failed) {
        action(state);
    }
    return state_leave(state);
}

wm_error *wm_components_run(wm_store *store) {
    return run_store(store, scheduler_run_round);
}

const wm_wait *wm_components_waits(wm_store *store, size_t *count) {
    ComponentState *state = state_of(store);
    *count = 0;
    return state == NULL || state->now.has_failed ? NULL : watches_waits(state, count);
}

uint64_t wm_components_deadline(const wm_store *store) {
    const ComponentState *state = state_of(store);
    if (state == NULL || state->now.has_failed) {
        return state != NULL && state->now.failure != NULL ? 0 : WM_UNLIMITED;
    }
    return scheduler_has_work(state) || store->interruptions != 0 ? 0 : watches_deadline(state);
}

static bool wait_unless_there_is_work(ComponentState *state) {
    return wm_components_deadline(state->store) == 0 || scheduler_wait(state);
}

wm_error *wm_components_wait(wm_store *store) {
    return run_store(store, wait_unless_there_is_work);
}

wm_error *wm_components_flush(wm_store *store) {
    ComponentState *state = state_of(store);
    if (state == NULL || !state->now.has_failed || state->now.failure != NULL ||
        state->now.depth > 0) {
        return run_store(store, scheduler_flush);
    }
    // The host knows of the exit or the trap. What was written before it is still there.
    state->now.depth++;
    bool is_flushed = scheduler_flush(state);
    state->now.depth--;
    return is_flushed ? NULL : state_wind_up(state);
}

wm_error *wm_components_set_time_slice(wm_store *store, uint64_t nanoseconds) {
    ComponentState *state = NULL;
    wm_error *error = state_for_store(store, &state);
    if (error == NULL) {
        state->time_slice = nanoseconds;
    }
    return error;
}
