// A suspended task is the bytes from its exit frame to the top of its stack, so those are copied.
// Each task owns its copy: one that the host frees does not come back.
#include "runtime/execute/saved_tasks.h"

#include <stdlib.h>

#include "runtime/execute/task.h"

struct SavedStack {
    size_t size;
    uint8_t bytes[];
};

bool tasks_save(wm_store *store) {
    for (wm_task *task = store->tasks; task != NULL; task = task->next) {
        const Fiber *fiber = task_fiber(task);
        const void *start = task_has_frames(task) ? (const void *)fiber->call->exit_frame
                                                  : (const void *)fiber->first_call;
        size_t size = (size_t)(stack_top(fiber->stack) - (const uint8_t *)start);
        task->saved = malloc(sizeof *task->saved + size);
        if (task->saved == NULL) {
            return false;
        }
        task->saved->size = size;
        memcpy(task->saved->bytes, start, size);
    }
    return true;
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

void tasks_restore(wm_store *store) {
    store->pause &= (uint8_t)~PAUSE_HOLDS;
    for (wm_task *task = store->tasks; task != NULL; task = task->next) {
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

void tasks_forget_saved(wm_store *store) {
    for (wm_task *task = store->tasks; task != NULL; task = task->next) {
        free(task->saved);
        task->saved = NULL;
    }
}
