// Tasks and their threads, and the scheduler that runs them.
//
// The specification writes a thread as a coroutine. Here no frame of C is ever suspended, so what a
// thread does between two stretches of guest code is a chain of *steps*: each is a function that
// says how the thread goes on. Guest code runs on a fiber, which a thread has only from a call of
// it until that returns.
//
// A function that is not async runs on its caller's stack, and its thread is recorded only if it
// asks for something that needs one. Such a thread may block only while others of its part can run,
// so it holds everything else up. So does a thread that has resumed another and waits for that to
// block, and one that waits for a host function that is not async. These form a stack, whose top
// says what may run.
#pragma once

#include "runtime/component/execute/state.h"

enum {
    MAX_FIBERS = 10000, // of one store; a thread that waits in a callback has none
    MOST_SLOTS = MOST_FLAT_PARAMETERS + 1,
};

typedef enum Progress {
    PROGRESS_ANSWERS, // the built-in that the guest has called returns, with the first slot
    PROGRESS_CALLS,   // see thread_call
    PROGRESS_BLOCKS,
    PROGRESS_ENDS,
    PROGRESS_FAILS,
} Progress;

typedef Progress Step(ComponentThread *thread, wm_raw *slots);

static inline Progress answer_if(bool has_succeeded) {
    return has_succeeded ? PROGRESS_ANSWERS : PROGRESS_FAILS;
}

typedef struct WaitableSet {
    Link eventful; // its waitables that have an event
    Link waiters;  // threads, with those that need no lock first
    uint32_t member_count;
} WaitableSet;

typedef enum Need {
    NEEDS_NOTHING,
    NEEDS_ENTRY, // no backpressure, and the part's lock if its task takes that
    NEEDS_LOCK,
} Need;

// What a thread waits for: all of these.
typedef struct WaitCondition {
    const bool *flag; // or null. Whoever sets it wakes the thread
    WaitableSet *set; // or null
    Need need;
    bool is_cancellable;
} WaitCondition;

typedef enum ThreadState {
    THREAD_RUNS,
    THREAD_IS_SUSPENDED,
    THREAD_WAITS,
    THREAD_NESTS, // until the thread that it has resumed blocks
    THREAD_HOLDS, // the whole store, until its flag is set
} ThreadState;

struct ComponentThread {
    ComponentTask *task;
    ThreadState state;
    uint32_t number; // in its part's table, or 0
    WaitCondition condition;
    bool is_cancelled; // which is why it goes on
    bool is_stacked;
    Gate gate; // whose queue it is in, if it is in one
    Link sibling;
    Link queued;    // in the state's `ready`
    Link candidate; // in its part's
    Link gated;
    Link in_set;
    ComponentThread *below; // on the stack
    ComponentThread *outer; // whose stack it runs on
    uint64_t context[CONTEXT_SLOT_COUNT];

    Step *step;
    Step *on_return;
    wm_func *callee;
    wm_task *own_fiber;
    wm_task *blocked_fiber; // that waits for its answer; null if frames of C are in the way
    // For its next step
    const Binding *builtin;
    void *awaited;
    uint64_t operand;
};

typedef enum TaskState {
    TASK_IS_NEW,
    TASK_HAS_STARTED,
    TASK_HAS_CANCEL_PENDING,
    TASK_KNOWS_OF_CANCEL,
    TASK_IS_RESOLVED,
} TaskState;

// One call of a function that a part has lifted. It lasts as long as one of its threads.
struct ComponentTask {
    Link link;
    ComponentState *state;
    Part *part;
    const Binding *function; // null if it runs on its caller's stack
    wm_call *call;           // until it is resolved; likewise
    TaskState progress;
    uint32_t borrow_count;
    Lenders lenders; // of the caller, if there is no `call`
    Link threads;
    ComponentThread implicit;
};

static inline bool task_is_async(const ComponentTask *task) {
    return task->function != NULL && task->function->type->is_async;
}

// Any async task but one that has a stack of its own to wait on keeps others out while it runs.
static inline bool task_takes_lock(const ComponentTask *task) {
    return task_is_async(task) &&
           (!task->function->canon->is_async || task->function->callback != NULL);
}

// ---- Threads (threads.c) ------------------------------------------------------------------------

// Its implicit thread is suspended.
ComponentTask *component_task_new(ComponentState *state, Part *part);
void thread_init(ComponentThread *thread, ComponentTask *task);
// Gives it a number, if it has none.
bool thread_register(ComponentThread *thread);
// Frees it, and its task if it was the last.
bool thread_end(ComponentThread *thread);

// The thread that has called this built-in or function. It is recorded now if need be.
ComponentThread *thread_running(const Binding *binding);
// Ends the one that has run on its caller's stack, and was recorded.
bool thread_return_to_caller(ComponentState *state);
bool task_check_borrows(const ComponentTask *task);

bool thread_is_ready(const ComponentThread *thread);
// Has the scheduler look at its condition again. It takes null.
void thread_rouse(ComponentThread *thread);
void set_wake_waiter(WaitableSet *set);
// After the part's lock or backpressure has been let go.
void part_open_gates(Part *part);
// Takes it out of every queue, and leaves it suspended.
void thread_stop_waiting(ComponentThread *thread);
// For one that is suspended, or has been chosen to run next: has it run in its turn instead.
void thread_resume_later(ComponentThread *thread);
// Null if none of the list can go on.
ComponentThread *thread_take_ready(ComponentState *state, Part *part);

// Whether the thread learns now that its task is to be cancelled.
bool thread_takes_cancel(ComponentThread *thread, bool is_cancellable);

// How a step or a built-in ends. `next` is the step that follows.
Progress thread_wait(ComponentThread *thread, WaitCondition condition, Step *next, wm_raw *slots);
Progress thread_suspend(ComponentThread *thread, bool is_cancellable, Step *next);
Progress thread_nest(ComponentThread *thread, ComponentThread *other, Step *next);
Progress thread_hold(ComponentThread *thread, const bool *flag, Step *next);

// The arguments are in the slots, and `next` gets the results there.
static inline Progress thread_call(ComponentThread *thread, wm_func *callee, Step *next) {
    thread->callee = callee;
    thread->on_return = next;
    return PROGRESS_CALLS;
}

// ---- Running them (scheduler.c) -----------------------------------------------------------------

// What the host function of a built-in that blocks must return.
wm_error *scheduler_block(ComponentState *state, wm_caller *caller, wm_raw *slots);
// Runs threads and waits for the world, until the flag is set. `first` may be null.
bool scheduler_run_until(ComponentState *state, ComponentThread *first, const bool *flag);
// Runs some of what is ready, and waits for nothing.
bool scheduler_run_round(ComponentState *state);
// Runs jobs and no thread, until none is left and no descriptor waits to be written.
bool scheduler_flush(ComponentState *state);
bool scheduler_has_work(const ComponentState *state);
// Waits until a watch may be due.
bool scheduler_wait(ComponentState *state);
void fiber_discard(ComponentState *state, wm_task *fiber);

// ---- Tasks (tasks.c) ----------------------------------------------------------------------------

// A task for the call, whose implicit thread is yet to be resumed.
ComponentTask *task_for_call(wm_call *call);
// Gives the thread that is to be resumed in order to learn of it, or null.
ComponentThread *task_request_cancel(ComponentTask *task);
// For a function that is not async. `result` may be null if it has none.
bool call_on_own_stack(const Binding *function, const wm_val *arguments, wm_val *result);
