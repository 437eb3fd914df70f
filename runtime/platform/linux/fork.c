// One list of guards, and the handlers that walk it around a fork.
#include "runtime/platform/fork.h"

#include <pthread.h>
#include <stdlib.h>

Lock process_lock;

static Lock list_lock;
static ForkGuard *first_guard;

void fork_guard_add(ForkGuard *guard, Lock *lock, void (*in_child)(ForkGuard *guard)) {
    lock_acquire(&list_lock);
    *guard = (ForkGuard){first_guard, &first_guard, lock, in_child};
    if (first_guard != NULL) {
        first_guard->link = &guard->next;
    }
    first_guard = guard;
    lock_release(&list_lock);
}

void fork_guard_remove(ForkGuard *guard) {
    if (guard->lock == NULL && guard->in_child == NULL) {
        return;
    }
    lock_acquire(&list_lock);
    *guard->link = guard->next;
    if (guard->next != NULL) {
        guard->next->link = guard->link;
    }
    lock_release(&list_lock);
}

static void take_locks(void) {
    lock_acquire(&list_lock);
    for (const ForkGuard *guard = first_guard; guard != NULL; guard = guard->next) {
        if (guard->lock != NULL) {
            lock_acquire(guard->lock);
        }
    }
    lock_acquire(&process_lock);
}

static void release_locks(void) {
    lock_release(&process_lock);
    for (const ForkGuard *guard = first_guard; guard != NULL; guard = guard->next) {
        if (guard->lock != NULL) {
            lock_release(guard->lock);
        }
    }
    lock_release(&list_lock);
}

static void resume_in_child(void) {
    for (ForkGuard *guard = first_guard; guard != NULL; guard = guard->next) {
        if (guard->in_child != NULL) {
            guard->in_child(guard);
        }
    }
    release_locks();
}

// A fork takes the locks of the latest handler first. The host calls us under its locks, and we
// call the allocator under ours. So ours are installed at load time, once the allocator has
// started.
__attribute__((constructor)) static void install_handlers(void) {
    void *volatile block = malloc(1);
    free(block);
    (void)pthread_atfork(take_locks, release_locks, resume_in_child);
}
