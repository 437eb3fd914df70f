// A slice of fuel only raises the floor that generated code compares with. So a guest spends the
// same in all, and runs out at the same place, however it is sliced.
#include "runtime/execute/slices.h"

#include "runtime/execute/continuation.h"
#include "runtime/execute/interruption.h"
#include "runtime/execute/task.h"
#include "runtime/execute/traps.h"
#include "runtime/instance/thread_group.h"

enum {
    PAUSE_DUE = PAUSE_FOR_TIME | PAUSE_FOR_FUEL
};

static void end_time_slice(Alarm *alarm) {
    store_request_pause(CONTAINER_OF(alarm, wm_store, slice.alarm));
}

static void allow_fuel(wm_store *store, uint64_t slice) {
    store->context.fuel_floor =
        store->context.fuel - MIN(store_fuel(store), (int64_t)MIN(slice, INT64_MAX));
}

void slice_set_fuel(wm_store *store, int64_t fuel) {
    StoreContext *context = &store->context;
    uint64_t slice = store->slice.task == NULL ? WM_UNLIMITED : store->slice.task->fuel_slice;
    if (context->fuel_floor > -store->fuel_offset) {
        slice = (uint64_t)MAX(context->fuel - context->fuel_floor, 0);
    }
    if (!(store->pause & PAUSE_HOLDS)) {
        context->fuel = fuel;
    }
    // The context's fuel is negative only by what a guest has spent of an earlier offset.
    store->fuel_offset = MIN(fuel, INT64_MAX + MIN(context->fuel, 0)) - context->fuel;
    allow_fuel(store, slice);
}

// For a slice that another call of the store cuts short, or whose end finds one running.
static void defer_pause(wm_store *store, uint8_t pause) {
    wm_task *task = store->slice.task;
    if (task != NULL) {
        slice_end(task);
        task->owed_pause = pause;
    }
}

bool slice_begin(wm_task *task) {
    wm_store *store = task->store;
    if (store->slice.task != NULL) {
        defer_pause(store, store->slice.alarm.ring != NULL ? PAUSE_FOR_TIME : PAUSE_FOR_FUEL);
    }
    task->owed_pause = 0;
    if (task->fuel_slice == WM_UNLIMITED && task->time_slice == WM_UNLIMITED) {
        return true;
    }
    store->slice.task = task;
    allow_fuel(store, task->fuel_slice);
    uint64_t now = task->time_slice == WM_UNLIMITED ? 0 : monotonic_time();
    if (task->time_slice < NO_DEADLINE - now) {
        store->slice.alarm.ring = end_time_slice;
        if (!alarm_set(&store->slice.alarm, now + task->time_slice)) {
            slice_end(task);
            return false;
        }
    }
    return true;
}

static void clear_pause(wm_store *store) {
    store->pause &= (uint8_t)~PAUSE_DUE;
    store_clear_interruptions(store, 0);
}

void slice_end(wm_task *task) {
    wm_store *store = task->store;
    if (store->slice.task != task) {
        return;
    }
    if (store->slice.alarm.ring != NULL) {
        alarm_cancel(&store->slice.alarm);
    }
    if ((store->pause & PAUSE_FOR_TIME) && store->uses_signals) {
        interruption_settle(store);
    }
    clear_pause(store);
    allow_fuel(store, WM_UNLIMITED);
    store->slice = (Slice){0};
}

void slice_claim_pause(const Call *call) {
    wm_task *task = task_of_call(call);
    wm_store *store = call->store;
    if (task != NULL && task->owed_pause != 0) {
        uint8_t pause = task->owed_pause;
        defer_pause(store, pause);
        task->owed_pause = 0;
        store->slice.task = task;
        store->pause |= pause;
    }
}

wm_task *slice_task_to_pause(wm_store *store) {
    uint8_t pause = store->pause & PAUSE_DUE;
    if (pause == 0) {
        return NULL;
    }
    wm_task *task = task_of_call(store->call);
    if (task == NULL || task != store->slice.task) {
        defer_pause(store, pause);
        return NULL;
    }
    task->state = pause & PAUSE_FOR_FUEL ? WM_TASK_OUT_OF_FUEL : WM_TASK_OUT_OF_TIME;
    return task;
}

// The stub calls this again for as long as a flag is set, so a trap that has been dealt with is
// noted as an interruption.
HostResult slice_poll(Call *call) {
    wm_store *store = call->store;
    Fault *fault = &call->fiber->fault;
    traps_note(call, (PollFrame *)call->exit_frame);
    // The guest may have compared before a pause, with an earlier floor.
    bool is_below_floor = store->context.fuel < store->context.fuel_floor;
    if (fault->trap == TRAP_OUT_OF_FUEL && store_draw_fuel(store, 0)) {
        fault->trap = TRAP_INTERRUPTED;
        const wm_task *sliced = store->slice.task;
        if (is_below_floor && sliced != NULL && sliced->fuel_slice != WM_UNLIMITED) {
            store->pause |= PAUSE_FOR_FUEL;
        }
    }
    if (fault->trap == TRAP_STACK_OVERFLOW && call->continuation != NULL &&
        continuation_grow(call)) {
        fault->trap = TRAP_INTERRUPTED;
    }
    if (fault->trap != TRAP_INTERRUPTED || store->interruptions != 0) {
        return (HostResult){0, STOP_SIGNAL};
    }
    wm_error *error = store_check_not_held(store);
    if (error != NULL) {
        return (HostResult){(uintptr_t)error, STOP_ERROR};
    }
    wm_task *task = slice_task_to_pause(store);
    if (task == NULL) {
        return (HostResult){0, 0};
    }
    task->step = STEP_POLL;
    task->exception = (uintptr_t)store->context.exception;
    return (HostResult){0, STOP_PAUSE};
}

HostResult slice_run_bulk(wm_store *store, Bulk bulk) {
    for (;;) {
        size_t size = MIN(bulk.size, STEP_BYTES);
        bulk.size -= size;
        bool is_backward = bulk.from != NULL && (uintptr_t)bulk.to > (uintptr_t)bulk.from;
        if (is_backward) {
            memmove(bulk.to + bulk.size, bulk.from + bulk.size, size);
        } else if (bulk.from != NULL) {
            memmove(bulk.to, bulk.from, size);
            bulk.from += size;
        } else {
            memset(bulk.to, bulk.byte, size);
        }
        bulk.to += is_backward ? 0 : size;
        if (bulk.size == 0 || store->interruptions != 0) {
            return (HostResult){bulk.result, bulk.size == 0 ? 0 : TRAP_INTERRUPTED};
        }
        wm_task *task = slice_task_to_pause(store);
        if (task != NULL) {
            task->step = STEP_BULK;
            task->bulk = bulk;
            return (HostResult){0, STOP_PAUSE};
        }
    }
}
