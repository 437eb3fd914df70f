// Checkpoints: joins the parts that cover instances, tasks and WASI.
#include "runtime/instance/checkpoint.h"

#include "runtime/execute/saved_tasks.h"
#include "runtime/execute/task.h"
#include "runtime/wasi/preview1/saved_context.h"

// The frames of a host function could be neither saved nor taken back.
static wm_error *check_store(const wm_store *store, bool is_restoring) {
    bool is_in_call = store->extension != NULL && *store->extension->depth > 0;
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        is_in_call = is_in_call || fiber->call != NULL;
    }
    if (is_in_call) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "a call of the store is under way, and is not a suspended task");
    }
    return checkpoint_check_store(store, is_restoring);
}

static wm_error *check_tasks(const wm_store *store) {
    for (const wm_task *task = store->tasks; task != NULL; task = task->next) {
        if (task_waits_in_queue(task)) {
            return failure_new(WM_ERROR_ARGUMENT, "a task has paused in memory.atomic.wait");
        }
        if (task->error != NULL) {
            return failure_new(WM_ERROR_ARGUMENT,
                               "a task has yet to receive the error it was given");
        }
    }
    // Saving a heap starts with a collection.
    return store->heap.bytes_charged > 0 ? store_check_not_held(store) : NULL;
}

void wm_store_drop_checkpoint(wm_store *store) {
    wm_wasi *wasi = store->saved_wasi;
    store->saved_wasi = NULL;
    if (wasi != NULL) {
        wasi_forget_saved(wasi);
    }
    if (wasi != store->wasi) {
        wm_wasi_free(wasi);
    }
    if (store->checkpoint != NULL) {
        tasks_forget_saved(store);
        checkpoint_free(store);
    }
}

wm_error *wm_store_checkpoint(wm_store *store) {
    wm_error *error = check_store(store, false);
    error = error != NULL ? error : check_tasks(store);
    if (error == NULL && store->extension != NULL) {
        error = store->extension->save(store);
    }
    if (error != NULL) {
        return error;
    }
    wm_store_drop_checkpoint(store);
    error = checkpoint_new(store);
    if (error != NULL) {
        return error;
    }
    if (!tasks_save(store) || (store->wasi != NULL && !wasi_save(store->wasi))) {
        wm_store_drop_checkpoint(store);
        return failure_out_of_memory();
    }
    store->saved_wasi = store->wasi;
    return NULL;
}

wm_error *wm_store_restore(wm_store *store) {
    wm_error *error = store->checkpoint == NULL
                          ? failure_new(WM_ERROR_ARGUMENT, "the store has no checkpoint")
                          : check_store(store, true);
    if (error != NULL) {
        return error;
    }
    if (store->extension != NULL) {
        store->extension->stop(store);
    }
    tasks_restore(store);
    checkpoint_restore(store);
    if (store->extension != NULL) {
        store->extension->restore(store);
    }
    wm_store_set_wasi(store, store->saved_wasi);
    WasiErrno outcome = store->wasi != NULL ? wasi_restore(store->wasi) : WASI_SUCCESS;
    if (outcome == WASI_ENOMEM) {
        return failure_out_of_memory();
    }
    return outcome == WASI_SUCCESS
               ? NULL
               : failure_new(WM_ERROR_SYSTEM, "cannot return to the position in an open file");
}
