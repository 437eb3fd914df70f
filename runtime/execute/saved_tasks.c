// A suspended task is the bytes from its exit frame to the top of its stack, so those are copied.
// Each task owns its copy: one that the host frees does not come back. A continuation is
// saved in the same way, and keeps its stack when it ends.
#include "runtime/execute/saved_tasks.h"

#include <stdlib.h>

#include "runtime/execute/continuation.h"
#include "runtime/execute/task.h"
#include "runtime/execute/wait.h"

struct SavedStack {
    size_t size;
    uint8_t bytes[];
};

// `saved` lies among the bytes, so that restoring them keeps it.
static bool save_stack(SavedStack **saved, Reservation stack, const void *start) {
    size_t size = (size_t)(stack_top(stack) - (const uint8_t *)start);
    *saved = malloc(sizeof **saved + size);
    if (*saved != NULL) {
        (*saved)->size = size;
        memcpy((*saved)->bytes, start, size);
    }
    return *saved != NULL;
}

static bool save_chain(Continuation *stack, const void *start) {
    for (; stack != NULL; start = stack->other_side.exit_frame, stack = stack->parent) {
        if (!save_stack(&stack->saved, stack->stack, start)) {
            return false;
        }
    }
    return true;
}

static bool save_task(wm_task *task) {
    const Fiber *fiber = task_fiber(task);
    const Call *call = fiber->first_call;
    if (!task_has_frames(task)) {
        return save_stack(&task->saved, fiber->stack, call);
    }
    return save_stack(&task->saved, fiber->stack, call_fiber_frame(call)) &&
           save_chain(call->continuation, call->exit_frame);
}

bool tasks_save(wm_store *store) {
    bool is_saved = true;
    for (wm_task *task = store->tasks; is_saved && task != NULL; task = task->next) {
        is_saved = save_task(task);
    }
    for (Continuation *stack = store->continuations.old; is_saved && stack != NULL;
         stack = stack->next) {
        if (continuation_is_suspended(stack)) {
            is_saved = save_chain(stack->innermost,
                                  (BoundValue *)stack->other_side.exit_frame - stack->bound_count);
        }
    }
    return is_saved;
}

// Frames that have returned leave their bytes behind.
static void wipe_below(Reservation stack, uint8_t *end) {
    size_t in_page = (uintptr_t)end % host_page_size();
    stack_discard_below(stack, end);
    memset(end - in_page, 0, in_page);
}

// What the host has set stays as it is.
static void restore_task(wm_task *task) {
    Fiber *fiber = task_fiber(task);
    const wm_task present = *task;
    bool is_outdated = fiber->is_outdated;
    uint8_t *start = stack_top(fiber->stack) - present.saved->size;
    memcpy(start, present.saved->bytes, present.saved->size);
    wipe_below(fiber->stack, start);
    fiber->is_outdated = is_outdated;
    task->previous = present.previous;
    task->next = present.next;
    task->data = present.data;
    task->fuel_slice = present.fuel_slice;
    task->time_slice = present.time_slice;
}

static void fail_task(wm_task *task) {
    task->state = WM_TASK_FAILED;
    task->exception = 0;
    task_keep_values(task, NULL, 0);
    wipe_below(task_fiber(task)->stack, (uint8_t *)task_fiber(task)->first_call);
}

static void restore_continuations(wm_store *store) {
    continuations_free(store);
    while (store->continuations.kept != NULL) {
        Continuation *stack = store->continuations.kept;
        const Continuation present = *stack;
        store->continuations.kept = present.next;
        uint8_t *start = stack_top(present.stack) - present.saved->size;
        memcpy(start, present.saved->bytes, present.saved->size);
        continuation_revive(store, stack, present.size);
        wipe_below(continuation_open_part(stack), start);
    }
}

void tasks_restore(wm_store *store) {
    restore_continuations(store);
    store->pause &= (uint8_t)~PAUSE_HOLDS;
    for (wm_task *task = store->tasks; task != NULL; task = task->next) {
        if (task_waits_in_queue(task)) {
            memory_wait_cancel(&task->waiter);
        }
        failure_free(task->error);
        task->error = NULL;
        if (task->saved != NULL) {
            restore_task(task);
        } else {
            fail_task(task);
        }
        if (task_is_paused(task)) {
            store->pause |= PAUSE_HOLDS;
        }
    }
}

static void forget_stacks(Continuation *first) {
    for (Continuation *stack = first; stack != NULL; stack = stack->next) {
        free(stack->saved);
        stack->saved = NULL;
    }
}

void tasks_forget_saved(wm_store *store) {
    for (wm_task *task = store->tasks; task != NULL; task = task->next) {
        free(task->saved);
        task->saved = NULL;
    }
    Continuations *all = &store->continuations;
    forget_stacks(all->young);
    forget_stacks(all->old);
    forget_stacks(all->kept);
    while (all->kept != NULL) {
        const Continuation *stack = all->kept;
        all->kept = stack->next;
        continuation_unmap(stack);
    }
}
