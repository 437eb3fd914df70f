// A thread's own stack has known bounds. A coroutine's has not, and may be tiny. So calls may nest
// on it for only a few KiB, and deeper ones move to a spare stack of the store, whose bounds are
// known again. No call from the thread's own stack ever moves: a host such as Go checks its stack
// pointer, or has a collector that scans its stacks.
#include "runtime/execute/host_stack.h"

enum {
    NESTING_ALLOWANCE = 8 << 10,
    SPARE_STACK_SIZE = 1 << 20,
    // A call that starts at most this far below an unfinished one is taken to be nested in it. The
    // guess is bold for a call of the same store. For another it is wrong more often, since the
    // stacks of coroutines lie side by side.
    NESTED_IN_STORE_DISTANCE = 256 << 10,
    NESTED_IN_THREAD_DISTANCE = 32 << 10,
    MOST_SPARE_STACKS = 1000,
};

// It lies at the top of its stack.
struct SpareStack {
    _Alignas(16) SpareStack *next;
    Reservation stack;
    uintptr_t origin; // the stack pointer that its call came from; zero while it is idle
};

// The latest call on the thread that was made from a coroutine, while it is unfinished. This is
// only a hint, and finds recursion that visits ever new stores.
typedef struct Nesting {
    uintptr_t stack_pointer;
    HostStackLimit limit;
} Nesting;

static _Thread_local Nesting latest_nesting TLS_MODEL;

// Not inlined, since the thread may differ from one use to the next.
__attribute__((noinline)) static Nesting exchange_nesting(Nesting nesting) {
    SWAP(nesting, latest_nesting);
    return nesting;
}

typedef struct Task {
    HostStackBody *body;
    void *context;
    uintptr_t stack_pointer; // of the host's call
    HostStackLimit limit;
} Task;

static void *run_task(void *context) {
    const Task *task = context;
    Nesting outer = exchange_nesting((Nesting){(uintptr_t)__builtin_frame_address(0), task->limit});
    wm_error *error = task->body(task->context, task->stack_pointer, task->limit);
    exchange_nesting(outer);
    return error;
}

static bool is_just_above(uintptr_t start, uintptr_t stack_pointer, size_t distance) {
    return start > stack_pointer && start - stack_pointer <= distance;
}

static HostStackLimit find_limit(const wm_store *store, uintptr_t stack_pointer) {
    const Call *call = fibers_call_above(store, stack_pointer);
    if (call != NULL && call->host_stack.floor != 0 &&
        is_just_above((uintptr_t)call->host_stack_pointer, stack_pointer,
                      call->host_stack.is_exact ? HOST_STACK_HEADROOM : NESTED_IN_STORE_DISTANCE)) {
        return call->host_stack;
    }
    if (is_just_above(latest_nesting.stack_pointer, stack_pointer, NESTED_IN_THREAD_DISTANCE)) {
        return latest_nesting.limit;
    }
    return (HostStackLimit){stack_pointer - NESTING_ALLOWANCE, false};
}

// Null if there are too many, or if memory is short. A second call from the very same place shows
// that the first was abandoned.
static SpareStack *find_spare_stack(wm_store *store, uintptr_t origin) {
    unsigned count = 0;
    for (SpareStack *spare = store->spare_stacks; spare != NULL; spare = spare->next, count++) {
        if (spare->origin == 0 || spare->origin == origin) {
            return spare;
        }
    }
    Reservation stack;
    if (count == MOST_SPARE_STACKS ||
        !stack_acquire_for_host(&stack, &store->engine->stacks, SPARE_STACK_SIZE)) {
        return NULL;
    }
    SpareStack *spare = (SpareStack *)stack_top(stack) - 1;
    *spare = (SpareStack){store->spare_stacks, stack, 0};
    store->spare_stacks = spare;
    return spare;
}

static wm_error *run_on_spare_stack(wm_store *store, Task *task) {
    SpareStack *spare = find_spare_stack(store, task->stack_pointer);
    if (spare == NULL) {
        return failure_from_trap(TRAP_STACK_OVERFLOW);
    }
    if (spare->origin != 0) {
        fibers_drop_calls_from(store, spare->stack);
        stack_forget_frames(spare->stack);
    }
    task->limit =
        (HostStackLimit){(uintptr_t)stack_bottom(spare->stack) + HOST_STACK_HEADROOM, true};
    spare->origin = task->stack_pointer;
    wm_error *error = stub_call_on_stack(task, run_task, spare);
    spare->origin = 0;
    if (error != NULL && error->trap == WM_TRAP_STACK_OVERFLOW) {
        stack_discard_below(spare->stack, spare);
    }
    return error;
}

wm_error *host_stack_run(wm_store *store, HostStackBody *body, void *context) {
    uintptr_t stack_pointer = (uintptr_t)__builtin_frame_address(0);
    const Thread *thread = current_thread();
    if (!thread_is_ready_at(thread, stack_pointer, store->uses_signals) &&
        !thread_prepare(stack_pointer, store->uses_signals)) {
        return failure_out_of_memory();
    }
    if (thread_owns_stack_at(thread, stack_pointer)) {
        return stack_pointer >= thread->stack_floor
                   ? body(context, stack_pointer, (HostStackLimit){0})
                   : failure_from_trap(TRAP_STACK_OVERFLOW);
    }
    Task task = {body, context, stack_pointer, find_limit(store, stack_pointer)};
    if (stack_pointer >= task.limit.floor) {
        return run_task(&task);
    }
    return task.limit.is_exact ? failure_from_trap(TRAP_STACK_OVERFLOW)
                               : run_on_spare_stack(store, &task);
}

void spare_stacks_free(wm_store *store) {
    while (store->spare_stacks != NULL) {
        SpareStack *spare = store->spare_stacks;
        store->spare_stacks = spare->next;
        stack_forget_frames(spare->stack);
        stack_release(spare->stack, &store->engine->stacks);
    }
}
