// Fibers: the stacks that guests run on, each with all that its calls need to go on.
//
//   low   guard | room for signal handlers | frames | Call | frames | Call | Fiber   high
//
// A store owns its fibers. A call that is plainly from a host function goes on the fiber that waits
// for that function, below its frames. Any other, such as one from another coroutine, gets a fiber
// of its own. A host function may never return, or return on another thread. So while one runs, no
// thread knows of its call, and nothing follows a pointer into a stack that may be gone.
#pragma once

#include "runtime/instance/memory.h"
#include "runtime/instance/store.h"
#include "runtime/platform/stack.h"
#include "wasm/support/float_mode.h"

enum {
    SMALLEST_STACK = 64 << 10
};

// How far calls may nest on a host's stack that is not its thread's own; see host_stack.c.
typedef struct HostStackLimit {
    uintptr_t floor; // the lowest stack pointer that a call may start from; zero for the thread's
    bool is_exact;   // the stack is the library's, and has only headroom below
} HostStackLimit;

// A call from the host that has not returned. Its frames start directly below it.
struct Call {
    // Null while guest code runs. Otherwise the guest's stack is free below it.
    _Alignas(16) StubFrame *volatile exit_frame;
    void *host_stack_pointer; // where the host's registers are, and where helpers run
    wm_store *store;
    struct Call *outer; // whose exit frame is directly above; null for the first on its fiber
    Fiber *fiber;
    uint64_t serial; // unlike its address, no later call of the store has the same; see Ticket
    FloatMode host_float_mode; // to be restored, unless it is the default
    // The callee and the guest's callee-saved registers. stub_host_call notes them for reclaim.c,
    // and a suspension for stub_resume.
    uintptr_t registers[10];
    HostStackLimit host_stack;
    Continuation *continuation; // whose stack has the exit frame; null for the fiber's own
};

// Where a signal or a poll stopped the guest.
typedef struct Fault {
    TrapCode trap;
    InstanceContext *instance; // null if the frames cannot be found
    uintptr_t address;         // of the instruction
    uintptr_t link;            // the link register, where there is one
    uint8_t *stack_pointer;
    uintptr_t resumption; // where it goes on after a signal that only pauses it
} Fault;

// What is left of a long copy or fill.
typedef struct Bulk {
    uint8_t *to;
    const uint8_t *from; // null for a fill
    size_t size;
    uint8_t byte;
    uint64_t result; // of its helper
} Bulk;

// A guest in the queue of a shared memory; see wait.c.
struct Waiter {
    Waiter *previous;
    Waiter *next;
    wm_memory *memory;
    uint64_t address;
    uint64_t deadline;
    bool may_trap;        // if nobody could wake it
    atomic_uint is_woken; // set, under the lock, when it is taken from the queue
    bool is_stuck;        // it is in its group's count of such
    uint32_t fuel_if_timed_out;
    ThreadGroup *group; // or null
};

// How a suspended task goes on.
typedef enum TaskStep {
    STEP_BEGIN,
    STEP_ANSWER, // with the results in the Transfer, or with its error
    STEP_RETRY,  // by calling the host function again, with the arguments in the Transfer
    STEP_POLL,
    STEP_BULK,
    STEP_WAIT,
} TaskStep;

typedef struct SavedStack SavedStack;

// See task.h.
struct wm_task {
    wm_store *store; // null in a fiber that has no task
    wm_task *previous;
    wm_task *next;
    void *data;
    SavedStack *saved; // from malloc: what it was at the store's checkpoint. Null if it is newer
    const wm_func *func;
    wm_task_state state;
    TaskStep step;
    uint64_t fuel_slice;
    uint64_t time_slice;
    uint8_t owed_pause; // its slice has ended while another call of the store ran
    bool waits_briefly; // for an answer, so it is not worth looking for pages to give back

    // What the Transfer holds meanwhile. These and the exception are roots.
    const CallValue *values;
    uint32_t value_count;
    uint64_t exception; // that `error` throws, or that a paused handler has yet to read
    wm_error *error;

    const CanonicalType *awaited_type; // of the host function that has asked to suspend; or null
    const struct HostFunction *retried;
    uint64_t progress; // for that function to read when it is called again; at first zero
    uint64_t deadline;
    uint32_t wait_count;
    Bulk bulk;
    Waiter waiter; // which stays in its queue during a pause
};

struct Fiber {
    _Alignas(16) Call *call; // the innermost; null if the fiber is idle
    Call *first_call;
    Fiber *next;      // of the store
    bool is_outdated; // to be released once idle: it has overflowed, or the limit has changed
    Reservation stack;
    Fault fault;
    wm_task task;
    Transfer transfer; // last, because room for the longest signature follows
};

static inline bool fiber_has_task(const Fiber *fiber) {
    return fiber->task.store != NULL;
}

// One that is in no list. Null if memory is short.
Fiber *fiber_new(wm_store *store);
void fiber_free(wm_store *store, Fiber *fiber);
// Puts a task's fiber among those of the store; false if there are too many.
bool fibers_add(wm_store *store, Fiber *fiber);
// Takes it out again, if it is there. Any host function that waits on it finds its call dropped.
void fibers_remove(wm_store *store, const Fiber *fiber);

// False also for a guest that a signal handler of the host has left by siglongjmp.
static inline bool fiber_waits_for_host(const Fiber *fiber) {
    return fiber->call != NULL && fiber->call->exit_frame != NULL;
}

// Finds the place of a call that the host makes from `stack_pointer`, and sets its `fiber` and
// `outer`. Without room for it, that is a stack overflow.
wm_error *fibers_place_call(wm_store *store, uintptr_t stack_pointer, Call **call);

// The same where it takes no search. Null if it does.
static inline Call *fiber_place_first_call(Fiber *fiber) {
    if (fiber == NULL || fiber->call != NULL) {
        return NULL;
    }
    Call *call = (Call *)fiber - 1;
    call->fiber = fiber;
    call->outer = NULL;
    fiber->first_call = call;
    return call;
}

// The unfinished call that the host has made from nearest above `stack_pointer`; or null.
const Call *fibers_call_above(const wm_store *store, uintptr_t stack_pointer);

// For a host function that returns: drops the later calls on its fiber, which lie in the way of
// its guest. Null if its own call has been dropped.
Call *fibers_resume_call(wm_store *store, uint64_t serial);

// For a stack whose calls are known to be abandoned.
void fibers_drop_calls_from(wm_store *store, Reservation host_stack);

// For a call that has ended in a stack overflow: gives back the pages that it has touched.
void fiber_shrink(const Call *call);
// The same for a task that is suspended, and the pages below its frames.
void fiber_release_unused(Fiber *fiber) SHARED_AS(fiber_release_unused);

// Gives generated code the call's buffer, and the limit of the stack that it is on.
void call_select_stack(Call *call);
// The size of a guest's stack, as the store's limit gives it.
size_t fiber_stack_size(const wm_store *store);

// Releases the idle fibers that the next call will not use.
void fibers_trim(wm_store *store);
void fibers_outdate(wm_store *store);
void fibers_free(wm_store *store);

// The part of call_take_thread that is rarely needed.
__attribute__((cold)) void call_make_thread_fit(Call *call, const uint8_t *memory_base);

// Makes a prepared thread fit for the call's guest. It believes nothing of the thread's state: the
// host, another store or another copy of the library may have run since.
ALWAYS_INLINE void call_take_thread(Call *call, Thread *thread, const uint8_t *memory_base) {
    atomic_signal_fence(memory_order_seq_cst);
    thread->running = call;
    if (UNLIKELY(!thread_is_fit(thread, memory_base))) {
        call_make_thread_fit(call, memory_base);
    }
}

// The thread is published before the stubs read the flags; see interruption.c.
ALWAYS_INLINE void call_select(wm_store *store, Call *call, const Thread *thread) {
    store->call = call;
    if (UNLIKELY(store->context.overflow != (uint8_t *)call->fiber->transfer.overflow)) {
        call_select_stack(call);
    }
    store->ticket = call->serial | thread->id;
}

// Before any code of the host runs.
ALWAYS_INLINE void call_release_thread(Call *call, Thread *thread) {
    thread->running = NULL;
    if (UNLIKELY(call->host_float_mode != DEFAULT_FLOAT_MODE)) {
        float_mode_set(call->host_float_mode);
        call->host_float_mode = DEFAULT_FLOAT_MODE;
    }
}
