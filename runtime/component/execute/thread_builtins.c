// The built-ins by which a guest makes threads and switches between them.
#include "runtime/component/execute/builtins.h"

Progress builtin_thread_index(const Binding *builtin, wm_raw *slots) {
    const ComponentThread *thread = thread_running(builtin);
    slots[0].u64 = thread == NULL ? 0 : thread->number;
    return answer_if(thread != NULL);
}

static Progress end_thread(ComponentThread *thread, wm_raw *slots) {
    (void)thread;
    (void)slots;
    return PROGRESS_ENDS;
}

static Progress begin_thread(ComponentThread *thread, wm_raw *slots) {
    slots[0].u64 = thread->operand;
    return thread_call(thread, thread->callee, end_thread);
}

static wm_error *find_start(const Binding *builtin, uint64_t index, wm_func **func) {
    wm_ref *ref = NULL;
    wm_error *error = wm_table_get(builtin->table, index, &ref);
    if (error != NULL) {
        return error;
    }
    *func = wm_ref_func(ref);
    wm_ref_free(ref);
    if (*func == NULL) {
        return wm_trap_from_code(WM_TRAP_UNINITIALIZED_ELEMENT);
    }
    const wm_signature *signature = wm_func_signature(*func);
    bool suits = wm_signature_parameter_count(signature) == 1 &&
                 wm_signature_result_count(signature) == 0 &&
                 wm_signature_parameter(signature, 0) == builtin->canon->signature.parameters[1];
    return suits ? NULL : wm_trap_from_code(WM_TRAP_INDIRECT_CALL_TYPE_MISMATCH);
}

Progress builtin_thread_new_indirect(const Binding *builtin, wm_raw *slots) {
    ComponentState *state = builtin->state;
    const ComponentThread *current = thread_running(builtin);
    wm_func *func = NULL;
    if (current == NULL || !state_accept(state, find_start(builtin, slots[0].u64, &func))) {
        return PROGRESS_FAILS;
    }
    ComponentThread *thread = state_allocate(state, sizeof *thread);
    if (thread == NULL) {
        return PROGRESS_FAILS;
    }
    thread_init(thread, current->task);
    thread->callee = func;
    thread->operand = slots[1].u64;
    thread->step = begin_thread;
    bool is_registered = thread_register(thread);
    slots[0].u64 = thread->number;
    return answer_if(is_registered);
}

static ComponentThread *find_thread(const Binding *builtin, uint32_t number,
                                    bool must_be_suspended) {
    ComponentThread *thread =
        handles_object(builtin->state, &builtin->part->threads, number, HANDLE_THREAD);
    if (thread != NULL && must_be_suspended && thread->state != THREAD_IS_SUSPENDED) {
        state_trap(builtin->state, "cannot resume thread which is not suspended");
        return NULL;
    }
    return thread;
}

Progress builtin_thread_resume_later(const Binding *builtin, wm_raw *slots) {
    ComponentThread *thread = find_thread(builtin, slots[0].u32, true);
    if (thread != NULL) {
        thread_resume_later(thread);
    }
    return answer_if(thread != NULL);
}

static Progress tell_if_cancelled(ComponentThread *thread, wm_raw *slots) {
    slots[0].u64 = thread->is_cancelled;
    return PROGRESS_ANSWERS;
}

static bool yields(CanonKind kind) {
    return kind == CANON_THREAD_YIELD || kind == CANON_THREAD_YIELD_THEN_RESUME ||
           kind == CANON_THREAD_YIELD_THEN_PROMOTE;
}

Progress builtin_thread_block(const Binding *builtin, wm_raw *slots) {
    ComponentThread *thread = thread_running(builtin);
    bool is_cancellable = builtin->canon->is_cancellable;
    if (thread == NULL) {
        return PROGRESS_FAILS;
    }
    if (thread_takes_cancel(thread, is_cancellable)) {
        return tell_if_cancelled(thread, slots);
    }
    return yields(builtin->canon->kind)
               ? thread_wait(thread, (WaitCondition){.is_cancellable = is_cancellable},
                             tell_if_cancelled, slots)
               : thread_suspend(thread, is_cancellable, tell_if_cancelled);
}

Progress builtin_thread_switch(const Binding *builtin, wm_raw *slots) {
    CanonKind kind = builtin->canon->kind;
    bool resumes =
        kind == CANON_THREAD_SUSPEND_THEN_RESUME || kind == CANON_THREAD_YIELD_THEN_RESUME;
    ComponentThread *other = find_thread(builtin, slots[0].u32, resumes);
    if (other == NULL) {
        return PROGRESS_FAILS;
    }
    bool switches = resumes || thread_is_ready(other);
    Progress progress = builtin_thread_block(builtin, slots);
    if (progress == PROGRESS_BLOCKS && switches) {
        builtin->state->now.next = other;
    }
    return progress;
}
