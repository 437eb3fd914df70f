// Dispatches the built-ins, and has the small ones: those of resources, contexts and backpressure.
#include "runtime/component/execute/builtins.h"

#include "runtime/component/execute/values.h"

enum {
    MAX_BACKPRESSURE = UINT16_MAX
};

static Progress builtin_resource_new(const Binding *builtin, wm_raw *slots) {
    Handle handle = {HANDLE_OWNED, .object = (void *)(uintptr_t)slots[0].u64,
                     .type = builtin->resource};
    slots[0].u64 = handles_add(builtin->state, &builtin->part->handles, handle);
    return answer_if(slots[0].u64 != 0);
}

static Progress builtin_resource_rep(const Binding *builtin, wm_raw *slots) {
    const Handle *handle =
        handles_resource(builtin->state, &builtin->part->handles, slots[0].u32, builtin->resource);
    slots[0].u64 = handle == NULL ? 0 : (uintptr_t)handle->object;
    return answer_if(handle != NULL);
}

bool resource_drop(const Binding *builtin, uint32_t number, Handle *handle) {
    ComponentState *state = builtin->state;
    const wm_resource_type *type = builtin->resource;
    if (!handles_take(state, &builtin->part->handles, number, type, handle)) {
        return false;
    }
    if (handle->kind == HANDLE_BORROWED) {
        handle->borrower->borrow_count--;
    } else if (type->destroy != NULL && !is_guest_resource(type)) {
        type->destroy(state->store, handle->object);
    }
    return !state->now.has_failed;
}

// One that has a guest's destructor to run is an adapter.
static Progress builtin_resource_drop(const Binding *builtin, wm_raw *slots) {
    return answer_if(resource_drop(builtin, slots[0].u32, &(Handle){0}));
}

static Progress builtin_context(const Binding *builtin, wm_raw *slots) {
    const Canon *canon = builtin->canon;
    uint64_t *slot = &builtin->state->store->context.thread_slots[canon->operand];
    if (canon->kind == CANON_CONTEXT_GET) {
        slots[0].u64 = *slot;
    } else {
        *slot = slots[0].u64;
    }
    return PROGRESS_ANSWERS;
}

static Progress builtin_backpressure(const Binding *builtin, wm_raw *slots) {
    (void)slots;
    Part *part = builtin->part;
    bool rises = builtin->canon->kind == CANON_BACKPRESSURE_INC;
    if (part->backpressure == (rises ? MAX_BACKPRESSURE : 0)) {
        return answer_if(state_trap(builtin->state, "backpressure counter overflow"));
    }
    part->backpressure = rises ? part->backpressure + 1 : part->backpressure - 1;
    part_open_gates(part);
    return PROGRESS_ANSWERS;
}

static Builtin *const builtins[CANON_KIND_COUNT] = {
    [CANON_LOWER] = builtin_lower,
    [CANON_RESOURCE_NEW] = builtin_resource_new,
    [CANON_RESOURCE_DROP] = builtin_resource_drop,
    [CANON_RESOURCE_REP] = builtin_resource_rep,
    [CANON_CONTEXT_GET] = builtin_context,
    [CANON_CONTEXT_SET] = builtin_context,
    [CANON_BACKPRESSURE_INC] = builtin_backpressure,
    [CANON_BACKPRESSURE_DEC] = builtin_backpressure,
    [CANON_TASK_RETURN] = builtin_task_return,
    [CANON_TASK_CANCEL] = builtin_task_cancel,
    [CANON_SUBTASK_CANCEL] = builtin_subtask_cancel,
    [CANON_SUBTASK_DROP] = builtin_subtask_drop,
    [CANON_STREAM_NEW] = builtin_channel_new,
    [CANON_STREAM_READ] = builtin_channel_copy,
    [CANON_STREAM_WRITE] = builtin_channel_copy,
    [CANON_STREAM_CANCEL_READ] = builtin_channel_cancel,
    [CANON_STREAM_CANCEL_WRITE] = builtin_channel_cancel,
    [CANON_STREAM_DROP_READABLE] = builtin_channel_drop,
    [CANON_STREAM_DROP_WRITABLE] = builtin_channel_drop,
    [CANON_FUTURE_NEW] = builtin_channel_new,
    [CANON_FUTURE_READ] = builtin_channel_copy,
    [CANON_FUTURE_WRITE] = builtin_channel_copy,
    [CANON_FUTURE_CANCEL_READ] = builtin_channel_cancel,
    [CANON_FUTURE_CANCEL_WRITE] = builtin_channel_cancel,
    [CANON_FUTURE_DROP_READABLE] = builtin_channel_drop,
    [CANON_FUTURE_DROP_WRITABLE] = builtin_channel_drop,
    [CANON_ERROR_CONTEXT_NEW] = builtin_error_context_new,
    [CANON_ERROR_CONTEXT_MESSAGE] = builtin_error_context_message,
    [CANON_ERROR_CONTEXT_DROP] = builtin_error_context_drop,
    [CANON_WAITABLE_SET_NEW] = builtin_waitable_set_new,
    [CANON_WAITABLE_SET_WAIT] = builtin_waitable_set_wait,
    [CANON_WAITABLE_SET_POLL] = builtin_waitable_set_wait,
    [CANON_WAITABLE_SET_DROP] = builtin_waitable_set_drop,
    [CANON_WAITABLE_JOIN] = builtin_waitable_join,
    [CANON_THREAD_INDEX] = builtin_thread_index,
    [CANON_THREAD_NEW_INDIRECT] = builtin_thread_new_indirect,
    [CANON_THREAD_RESUME_LATER] = builtin_thread_resume_later,
    [CANON_THREAD_SUSPEND] = builtin_thread_block,
    [CANON_THREAD_YIELD] = builtin_thread_block,
    [CANON_THREAD_SUSPEND_THEN_RESUME] = builtin_thread_switch,
    [CANON_THREAD_YIELD_THEN_RESUME] = builtin_thread_switch,
    [CANON_THREAD_SUSPEND_THEN_PROMOTE] = builtin_thread_switch,
    [CANON_THREAD_YIELD_THEN_PROMOTE] = builtin_thread_switch,
};

static bool stays_inside(Builtin *builtin) {
    return builtin == builtin_resource_rep || builtin == builtin_context ||
           builtin == builtin_backpressure;
}

Progress builtin_run(const Binding *builtin, wm_raw *slots) {
    Builtin *run = builtins[builtin->canon->kind];
    if (UNLIKELY(builtin->state->entry & ENTRY_MAY_NOT_LEAVE) && !stays_inside(run)) {
        return answer_if(
            state_trap(builtin->state, "%s", adapter_failure_message(FAILURE_LEAVING)));
    }
    Progress progress = run(builtin, slots);
    return builtin->state->now.has_failed ? PROGRESS_FAILS : progress;
}

wm_error *builtin_call(wm_caller *caller, void *binding, wm_raw *slots) {
    ComponentState *state = ((const Binding *)binding)->state;
    Progress progress = builtin_run(binding, slots);
    if (LIKELY(progress == PROGRESS_ANSWERS)) {
        return NULL;
    }
    return progress == PROGRESS_BLOCKS ? scheduler_block(state, caller, slots)
                                       : state_take_failure(state);
}
