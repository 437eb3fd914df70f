// Events, and the built-ins of waitable sets.
#include "runtime/component/execute/builtins.h"
#include "runtime/component/execute/calls.h"
#include "runtime/component/execute/channels.h"
#include "runtime/component/execute/values.h"

void waitable_signal(Waitable *waitable) {
    waitable->has_event = true;
    if (waitable->set != NULL) {
        list_append(&waitable->set->eventful, &waitable->in_set);
        set_wake_waiter(waitable->set);
    }
    thread_rouse(waitable->waiter);
}

uint32_t waitable_take_event(Waitable *waitable) {
    waitable->has_event = false;
    list_remove(&waitable->in_set);
    return waitable->code == EVENT_SUBTASK
               ? call_report(CONTAINER_OF(waitable, wm_call, waitable))
               : end_report(CONTAINER_OF(waitable, ChannelEnd, waitable));
}

void waitable_join(Waitable *waitable, WaitableSet *set) {
    if (waitable->set != NULL) {
        waitable->set->member_count--;
        list_remove(&waitable->in_set);
    }
    waitable->set = set;
    if (set != NULL) {
        set->member_count++;
        if (waitable->has_event) {
            waitable_signal(waitable);
        }
    }
}

static bool refuse_both_ways(ComponentState *state) {
    return state_trap(state, "waitable cannot be used synchronously while added to a waitable set");
}

bool waitable_check_alone(const Binding *builtin, const Waitable *waitable) {
    return builtin->canon->is_async || waitable->set == NULL || refuse_both_ways(builtin->state);
}

static Progress finish_alone(ComponentThread *thread, wm_raw *slots) {
    Waitable *waitable = thread->awaited;
    waitable->waiter = NULL;
    slots[0].u64 = waitable_take_event(waitable);
    return PROGRESS_ANSWERS;
}

Progress waitable_finish(const Binding *builtin, Waitable *waitable, wm_raw *slots) {
    if (waitable->has_event || builtin->canon->is_async) {
        slots[0].u64 = waitable->has_event ? waitable_take_event(waitable) : RESULT_BLOCKED;
        return PROGRESS_ANSWERS;
    }
    ComponentThread *thread = thread_running(builtin);
    if (thread == NULL) {
        return PROGRESS_FAILS;
    }
    waitable->waiter = thread;
    thread->awaited = waitable;
    return thread_wait(thread, (WaitCondition){.flag = &waitable->has_event}, finish_alone, slots);
}

// ---- Sets ---------------------------------------------------------------------------------------

void thread_take_event(ComponentThread *thread, WaitableSet *set, wm_raw *slots) {
    Waitable *waitable =
        thread->is_cancelled || set == NULL ? NULL : LIST_FIRST(&set->eventful, Waitable, in_set);
    slots[0].u64 = thread->is_cancelled ? EVENT_TASK_CANCELLED : EVENT_NONE;
    slots[1].u64 = 0;
    slots[2].u64 = 0;
    if (waitable != NULL) {
        slots[0].u64 = waitable->code;
        slots[1].u64 = waitable->number;
        slots[2].u64 = waitable_take_event(waitable);
    }
}

static WaitableSet *find_set(const Binding *builtin, uint32_t number) {
    return handles_object(builtin->state, &builtin->part->handles, number, HANDLE_WAITABLE_SET);
}

Progress builtin_waitable_set_new(const Binding *builtin, wm_raw *slots) {
    WaitableSet *set = state_allocate(builtin->state, sizeof *set);
    if (set == NULL) {
        return PROGRESS_FAILS;
    }
    list_init(&set->eventful);
    list_init(&set->waiters);
    slots[0].u64 = handles_add(builtin->state, &builtin->part->handles,
                               (Handle){HANDLE_WAITABLE_SET, .object = set});
    return answer_if(slots[0].u64 != 0);
}

static Progress write_event(ComponentThread *thread, wm_raw *slots) {
    wm_raw event[3];
    thread_take_event(thread, thread->awaited, event);
    uint32_t payloads[] = {event[1].u32, event[2].u32};
    uint8_t *place = guest_range(thread->builtin, thread->operand, sizeof payloads,
                                 sizeof *payloads, "pointer out of bounds of memory");
    if (place != NULL) {
        memcpy(place, payloads, sizeof payloads);
    }
    slots[0].u64 = event[0].u64;
    return answer_if(place != NULL);
}

Progress builtin_waitable_set_wait(const Binding *builtin, wm_raw *slots) {
    WaitableSet *set = find_set(builtin, slots[0].u32);
    ComponentThread *thread = set == NULL ? NULL : thread_running(builtin);
    if (thread == NULL) {
        return PROGRESS_FAILS;
    }
    thread->builtin = builtin;
    thread->awaited = set;
    thread->operand = slots[1].u64;
    bool is_cancellable = builtin->canon->is_cancellable;
    if (thread_takes_cancel(thread, is_cancellable) || !list_is_empty(&set->eventful) ||
        builtin->canon->kind == CANON_WAITABLE_SET_POLL) {
        return write_event(thread, slots);
    }
    return thread_wait(thread, (WaitCondition){.set = set, .is_cancellable = is_cancellable},
                       write_event, slots);
}

Progress builtin_waitable_set_drop(const Binding *builtin, wm_raw *slots) {
    WaitableSet *set = find_set(builtin, slots[0].u32);
    if (set == NULL) {
        return PROGRESS_FAILS;
    }
    if (set->member_count > 0 || !list_is_empty(&set->waiters)) {
        return answer_if(state_trap(builtin->state, "cannot drop waitable set with %s",
                                    list_is_empty(&set->waiters) ? "members" : "waiters"));
    }
    handles_remove(&builtin->part->handles, slots[0].u32);
    component_free(builtin->state->store, set);
    return PROGRESS_ANSWERS;
}

Progress builtin_waitable_join(const Binding *builtin, wm_raw *slots) {
    ComponentState *state = builtin->state;
    const HandleTable *table = &builtin->part->handles;
    const Handle *handle = handles_get(state, table, slots[0].u32);
    if (handle == NULL) {
        return PROGRESS_FAILS;
    }
    Waitable *waitable = handle->kind == HANDLE_SUBTASK
                             ? handle->object
                             : handles_object(state, table, slots[0].u32, HANDLE_END);
    WaitableSet *set = slots[1].u32 == 0 ? NULL : find_set(builtin, slots[1].u32);
    if (state->now.has_failed || (waitable->waiter != NULL && !refuse_both_ways(state))) {
        return PROGRESS_FAILS;
    }
    waitable_join(waitable, set);
    return PROGRESS_ANSWERS;
}
