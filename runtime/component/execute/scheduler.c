// Chooses the thread to run, and takes it through its steps and its guest code.
//
// A thread that blocks on a fiber suspends that, and the loop that ran it goes on. One that has
// frames of C beneath it, as in a start function or a plain call of the host, runs a loop of its
// own until it is the one to go on. One that resumes another runs that from inside its built-in,
// and is suspended only if it cannot go on straight afterwards.
#include "runtime/component/execute/builtins.h"
#include "runtime/component/execute/threads.h"
#include "runtime/component/execute/watches.h"
#include "runtime/execute/continuation.h"
#include "runtime/execute/task.h"
#include "runtime/instance/instance.h"
#include "runtime/instance/values.h"
#include "runtime/wasi/host/network/transport.h"
#include "wasm/abi/fuel.h"

enum {
    // Between two looks at the watches. More would save system calls, and delay input.
    TURNS_IN_A_ROUND = 64,
    // What a fiber counts against the memory limit, besides the frames that it is suspended with.
    FIBER_BYTES = 16 << 10,
    // Beyond so many, one that blocks under a memory limit gives back the pages that it has touched
    // and is not charged for. That takes a system call.
    MOST_UNTRIMMED_FIBERS = 16,
    // Of threads that run inside the built-ins of others. Each takes 1 KB of the host's stack.
    MOST_INLINE_THREADS = 4,
};

// How long a flush waits for the network. More would help a slow peer, and delay the end.
#define LINGER_NANOSECONDS UINT64_C(5000000000)

typedef struct Goal {
    const ComponentThread *base; // whose built-in is to be answered; or null
    wm_raw *slots;               // of that built-in
    const bool *flag;            // to be set; or null
    uint64_t time_slice;
    bool is_round; // it ends where it would wait
} Goal;

// ---- Fibers -------------------------------------------------------------------------------------

// A fiber's data is the count of the bytes that it is charged for.
static bool charge_fiber(ComponentState *state, wm_task *fiber, size_t size) {
    size_t charged = (uintptr_t)fiber->data;
    if (size <= charged) {
        return true;
    }
    if (!state_charge(state, size - charged)) {
        return false;
    }
    fiber->data = (void *)(uintptr_t)size;
    return true;
}

void fiber_discard(ComponentState *state, wm_task *fiber) {
    quota_give(&state->store->quota, (uintptr_t)fiber->data);
    state->now.fiber_count--;
    wm_task_free(fiber);
}

static wm_task *new_fiber(ComponentState *state, const wm_func *func) {
    if (state->now.fiber_count == MAX_FIBERS) {
        state_trap(state, "at most %d threads of components may be blocked at once", MAX_FIBERS);
        return NULL;
    }
    wm_task *fiber = task_new(func);
    if (fiber == NULL) {
        state_fail(state, failure_new(WM_ERROR_OUT_OF_MEMORY, "no memory is left for a stack"));
        return NULL;
    }
    state->now.fiber_count++;
    if (!charge_fiber(state, fiber, FIBER_BYTES)) {
        fiber_discard(state, fiber);
        return NULL;
    }
    return fiber;
}

static void put_slots(wm_task *fiber, const CallValue *values, uint32_t count,
                      const wm_raw *slots) {
    for (uint32_t index = 0; index < count; index++) {
        copy_value(task_value(fiber, &values[index]), &slots[index], values[index].size);
    }
}

static wm_task *begin_call(ComponentState *state, ComponentThread *thread, const wm_raw *slots) {
    wm_task *fiber = NULL;
    if (state->now.spare_fiber_count > 0) {
        fiber = state->now.spare_fibers[--state->now.spare_fiber_count];
        task_restart(fiber, thread->callee);
    } else {
        fiber = new_fiber(state, thread->callee);
    }
    if (fiber != NULL) {
        const CanonicalType *type = function_type(thread->callee);
        put_slots(fiber, type->parameters, type->parameter_count, slots);
        thread->own_fiber = fiber;
    }
    return fiber;
}

static void end_call(ComponentState *state, ComponentThread *thread, wm_raw *slots) {
    wm_task *fiber = thread->own_fiber;
    if (fiber->value_count > 0) {
        copy_value(slots, task_value(fiber, fiber->values), fiber->values->size);
    }
    thread->own_fiber = NULL;
    thread->blocked_fiber = NULL;
    if (state->now.spare_fiber_count < MOST_SPARE_FIBERS && !task_fiber(fiber)->is_outdated) {
        state->now.spare_fibers[state->now.spare_fiber_count++] = fiber;
    } else {
        fiber_discard(state, fiber);
    }
}

// Sends the store's failure through a thread that is blocked, which adds its frames.
static void trace_failure(ComponentState *state, const ComponentThread *thread) {
    wm_task *fiber = thread->blocked_fiber;
    if (fiber == NULL || fiber->state != WM_TASK_WAITS_FOR_HOST) {
        return;
    }
    wm_error *error = wm_task_answer_error(fiber, state_take_failure(state));
    fiber->time_slice = WM_UNLIMITED;
    error = error != NULL ? error : wm_task_run(fiber);
    state_fail(state, error != NULL ? error : state_take_failure(state));
}

// ---- Switching ----------------------------------------------------------------------------------

static bool holds_others_up(const ComponentThread *thread) {
    return thread->state == THREAD_NESTS || thread->state == THREAD_HOLDS ||
           (thread == &thread->task->implicit && !task_is_async(thread->task));
}

static void leave(ComponentState *state, ComponentThread *thread) {
    memcpy(thread->context, state->store->context.thread_slots, sizeof thread->context);
    state->now.current = NULL;
    if (holds_others_up(thread)) {
        thread->is_stacked = true;
        thread->below = state->now.top;
        state->now.top = thread;
    }
}

static void resume(ComponentState *state, ComponentThread *thread) {
    if (thread->is_stacked) {
        thread->is_stacked = false;
        state->now.top = thread->below;
    }
    if (thread->state == THREAD_WAITS) {
        thread_stop_waiting(thread);
    }
    thread->state = THREAD_RUNS;
    memcpy(state->store->context.thread_slots, thread->context, sizeof thread->context);
    state->entry = 0;
    state->now.current = thread;
}

// A thread deeper in the stack cannot be switched to, so it goes on once it is the top again.
static ComponentThread *take_switch(ComponentState *state) {
    ComponentThread *thread = state->now.next;
    state->now.next = NULL;
    if (thread == NULL || !thread->is_stacked ||
        (thread == state->now.top && thread != state->now.floor)) {
        return thread;
    }
    thread_resume_later(thread);
    return NULL;
}

// Null if none can run now.
static ComponentThread *choose_thread(ComponentState *state) {
    ComponentThread *thread = take_switch(state);
    ComponentThread *top = state->now.top;
    if (thread != NULL || top == state->now.floor) {
        return thread != NULL ? thread : thread_take_ready(state, NULL);
    }
    if (top->state == THREAD_NESTS || top->state == THREAD_HOLDS) {
        return top->state == THREAD_NESTS || *top->condition.flag ? top : NULL;
    }
    thread = thread_take_ready(state, top->task->part);
    if (thread == NULL) {
        state_trap(state, "cannot block a synchronous task before returning");
    }
    return thread;
}

// ---- Running ------------------------------------------------------------------------------------

static void charge_blocked_fiber(ComponentState *state, wm_task *fiber) {
    Fiber *stack = task_fiber(fiber);
    charge_fiber(state, fiber,
                 FIBER_BYTES + ((uintptr_t)stack - (uintptr_t)call_fiber_frame(stack->call)));
    if (state->now.fiber_count > MOST_UNTRIMMED_FIBERS &&
        state->store->quota.limits[WM_LIMIT_TOTAL_BYTES] != WM_UNLIMITED) {
        fiber_release_unused(stack);
    }
}

// This and the next two give whether the current thread has a step to take, with these slots. That
// may be another thread than before: they come and go on the fiber with calls that are not async.
static bool run_fiber(ComponentState *state, wm_task *fiber, const Goal *goal, wm_raw *slots) {
    fiber->time_slice = goal->time_slice;
    if (!state_accept(state, wm_task_run(fiber))) {
        return false;
    }
    if (task_is_paused(fiber)) {
        state->now.paused = fiber;
        return false;
    }
    if (fiber->state != WM_TASK_RETURNED) {
        charge_blocked_fiber(state, fiber);
        return false;
    }
    ComponentThread *thread = state->now.current;
    end_call(state, thread, slots);
    thread->step = thread->on_return;
    return !state->now.has_failed;
}

// It costs what a call would, since a callback that is a built-in makes a loop without any code.
static Progress call_builtin_directly(ComponentThread *thread, wm_raw *slots) {
    return state_meter(thread->task->state, FREE_BYTES, BYTES_PER_FUEL)
               ? builtin_run(((const HostFunction *)thread->callee)->data, slots)
               : PROGRESS_FAILS;
}

// A function that is lifted, or that starts a thread, may itself be a built-in. It needs no fiber.
static bool run_callee(ComponentState *state, ComponentThread *thread, const Goal *goal,
                       wm_raw *slots) {
    if (thread->callee->context.instance == NULL) {
        thread->step = call_builtin_directly;
        return true;
    }
    wm_task *fiber = begin_call(state, thread, slots);
    return fiber != NULL && run_fiber(state, fiber, goal, slots);
}

// Without a fiber, the built-in was the thread's callee.
static bool return_from_builtin(ComponentState *state, ComponentThread *thread, const Goal *goal,
                                wm_raw *slots) {
    wm_task *fiber = thread->blocked_fiber;
    if (fiber == NULL) {
        thread->step = thread->on_return;
        return true;
    }
    put_slots(fiber, fiber->awaited_type->results, fiber->awaited_type->result_count, slots);
    fiber->state = WM_TASK_READY;
    return run_fiber(state, fiber, goal, slots);
}

// Runs the current thread until it blocks or ends, from where its fiber has `paused` or else from
// its next step. Gives whether the goal's base has its answer.
static bool run_thread(ComponentState *state, wm_task *paused, const Goal *goal) {
    wm_raw slots[MOST_SLOTS];
    bool has_step = paused == NULL || run_fiber(state, paused, goal, slots);
    while (has_step) {
        ComponentThread *thread = state->now.current;
        Progress progress = thread->step(thread, slots);
        has_step = false;
        if (progress == PROGRESS_BLOCKS) {
            leave(state, thread);
        } else if (progress == PROGRESS_ENDS) {
            state->now.current = NULL;
            thread_end(thread);
        } else if (progress == PROGRESS_FAILS || state->now.has_failed) {
            trace_failure(state, thread);
        } else if (progress == PROGRESS_CALLS) {
            has_step = run_callee(state, thread, goal, slots);
        } else if (thread != goal->base) {
            has_step = return_from_builtin(state, thread, goal, slots);
        } else {
            goal->slots[0].u64 = slots[0].u64;
            return true;
        }
    }
    return false;
}

static bool run_first_job(const Link *jobs) {
    Job *job = LIST_FIRST(jobs, Job, link);
    if (job != NULL) {
        list_remove(&job->link);
        job->run(job);
    }
    return job != NULL;
}

// One of each kind, if there is one and it may run. Gives whether any has.
static bool run_jobs(ComponentState *state) {
    Activity *now = &state->now;
    bool has_run = run_first_job(&now->host_jobs);
    bool is_quiet = now->top == now->floor && now->next == NULL && now->paused == NULL;
    return (is_quiet && !now->has_failed && run_first_job(&now->jobs)) || has_run;
}

// For a failure that no thread has caused: shows where one of them waits.
static bool fail_while_idle(ComponentState *state, wm_error *error) {
    state_fail(state, error);
    const Link *tasks = &state->now.tasks;
    for (const Link *link = tasks->next; state->now.top == NULL && link != tasks;
         link = link->next) {
        const ComponentThread *thread = &CONTAINER_OF(link, ComponentTask, link)->implicit;
        if (thread->blocked_fiber != NULL) {
            trace_failure(state, thread);
            break;
        }
    }
    return false;
}

static bool check_interruption(ComponentState *state) {
    return state->store->interruptions == 0 || state->now.paused != NULL ||
           fail_while_idle(state, wm_trap_from_code(WM_TRAP_INTERRUPTED));
}

bool scheduler_wait(ComponentState *state) {
    if (!watches_exist(state)) {
        return fail_while_idle(
            state, wm_trap_new("deadlock detected: event loop cannot make further progress"));
    }
    return watches_poll(state, true);
}

typedef enum Turn {
    TURN_IS_TAKEN,
    TURN_IS_IDLE,
    TURN_REACHES_BASE,
} Turn;

static Turn take_turn(ComponentState *state, const Goal *goal) {
    bool has_run_job = run_jobs(state);
    wm_task *paused = state->now.paused;
    if (state->now.has_failed) {
        return TURN_IS_TAKEN;
    }
    state->now.paused = NULL;
    if (paused == NULL) {
        ComponentThread *thread = choose_thread(state);
        if (thread == NULL) {
            return has_run_job ? TURN_IS_TAKEN : TURN_IS_IDLE;
        }
        resume(state, thread);
    }
    return run_thread(state, paused, goal) ? TURN_REACHES_BASE : TURN_IS_TAKEN;
}

static bool has_reached_flag(const ComponentState *state, const Goal *goal) {
    return goal->flag != NULL && *goal->flag && state->now.top == state->now.floor &&
           state->now.next == NULL;
}

// Those that have resumed others are their callers. The base adds its own frames as it returns.
static void trace_callers(ComponentState *state, const ComponentThread *base) {
    for (const ComponentThread *thread = state->now.top;
         thread != state->now.floor && thread != base; thread = thread->below) {
        trace_failure(state, thread);
    }
}

static bool run_to_goal(ComponentState *state, const Goal *goal) {
    uint64_t start = goal->time_slice != WM_UNLIMITED ? monotonic_time() : 0;
    for (unsigned turn = 1; !state->now.has_failed && check_interruption(state); turn++) {
        Turn outcome = take_turn(state, goal);
        if (state->now.has_failed) {
            break;
        }
        if (outcome == TURN_REACHES_BASE || has_reached_flag(state, goal)) {
            return true;
        }
        if (goal->is_round) {
            if (outcome == TURN_IS_IDLE || turn == TURNS_IN_A_ROUND || state->now.paused != NULL ||
                (goal->time_slice != WM_UNLIMITED && monotonic_time() - start > goal->time_slice)) {
                return true;
            }
        } else if (outcome == TURN_IS_IDLE) {
            scheduler_wait(state);
        } else if (turn % TURNS_IN_A_ROUND == 0) {
            watches_poll(state, false);
        }
    }
    trace_callers(state, goal->base);
    return false;
}

// A time slice could end in the other thread, and would then have to pause both.
static bool may_run_other_inline(const ComponentState *state, const ComponentThread *thread) {
    return thread->state == THREAD_NESTS && thread->blocked_fiber != NULL &&
           thread->blocked_fiber->time_slice == WM_UNLIMITED &&
           state->now.inline_count < MOST_INLINE_THREADS;
}

// For a thread that has left for another. Takes the turn that the scheduler would take next, and
// gives whether the one after would be this thread's.
static bool run_other_inline(ComponentState *state, const ComponentThread *thread) {
    charge_blocked_fiber(state, thread->blocked_fiber);
    ComponentThread *other = state->now.has_failed ? NULL : take_switch(state);
    if (other != NULL) {
        static const Goal unsliced = {.time_slice = WM_UNLIMITED};
        state->now.inline_count++;
        resume(state, other);
        run_thread(state, NULL, &unsliced);
        state->now.inline_count--;
    }
    return !state->now.has_failed && state->now.top == thread && state->now.next == NULL;
}

wm_error *scheduler_block(ComponentState *state, wm_caller *caller, wm_raw *slots) {
    ComponentThread *thread = state->now.current;
    thread->blocked_fiber = wm_caller_task(caller);
    leave(state, thread);
    while (may_run_other_inline(state, thread) && run_other_inline(state, thread)) {
        resume(state, thread);
        Progress progress = thread->step(thread, slots);
        if (progress != PROGRESS_BLOCKS) {
            return state->now.has_failed ? state_take_failure(state) : NULL;
        }
        leave(state, thread);
    }
    if (state->now.has_failed) {
        trace_callers(state, thread);
        return state_take_failure(state);
    }
    if (thread->blocked_fiber != NULL) {
        thread->blocked_fiber->waits_briefly = thread->state == THREAD_NESTS;
        return wm_suspend(caller);
    }
    Goal goal = {.base = thread, .slots = slots, .time_slice = WM_UNLIMITED};
    return run_to_goal(state, &goal) ? NULL : state_take_failure(state);
}

bool scheduler_run_until(ComponentState *state, ComponentThread *first, const bool *flag) {
    ComponentThread *current = state->now.current;
    ComponentThread *floor = state->now.floor;
    OuterEntry outer = entry_begin(state, 0);
    state->now.current = NULL;
    state->now.floor = state->now.top;
    state->now.next = first;
    bool is_reached = run_to_goal(state, &(Goal){.flag = flag, .time_slice = WM_UNLIMITED});
    state->now.current = current;
    state->now.floor = floor;
    entry_end(state, outer);
    return is_reached;
}

bool scheduler_run_round(ComponentState *state) {
    state->now.is_in_round = true;
    if (state->now.paused == NULL) {
        state->entry = 0;
    }
    bool has_run = watches_poll(state, false) &&
                   run_to_goal(state, &(Goal){.time_slice = state->time_slice, .is_round = true});
    state->now.is_in_round = false;
    return has_run;
}

bool component_may_block(const wm_store *store) {
    const ComponentState *state = state_of(store);
    return !state->now.is_in_round && !watches_exist(state) && list_is_empty(&state->now.host_jobs);
}

static bool waits_to_write(ComponentState *state, bool counts_network) {
    size_t count = 0;
    const wm_wait *waits = watches_waits(state, &count);
    for (size_t index = 0; index < count; index++) {
        if ((waits[index].events & WM_WRITABLE) != 0 &&
            (counts_network || !host_is_on_network(waits[index].descriptor))) {
            return true;
        }
    }
    return false;
}

static void stop_lingering(Watch *watch) {
    (void)watch;
}

// A peer on the network may never read, and may be the guest itself. So it has only some time.
bool scheduler_flush(ComponentState *state) {
    uint64_t deadline = monotonic_time() + LINGER_NANOSECONDS;
    Watch linger = {0};
    while (state->now.failure == NULL && check_interruption(state)) {
        if (!state->now.has_failed && run_jobs(state)) {
            continue;
        }
        bool lingers = monotonic_time() < deadline;
        if (!waits_to_write(state, lingers)) {
            break;
        }
        watch_start(state->store, &linger, (wm_wait){0}, lingers ? deadline : NO_DEADLINE,
                    stop_lingering);
        watches_poll(state, true);
    }
    watch_stop(state->store, &linger);
    return state->now.failure == NULL;
}

bool scheduler_has_work(const ComponentState *state) {
    const Activity *now = &state->now;
    if (now->paused != NULL || now->next != NULL || !list_is_empty(&now->host_jobs)) {
        return true;
    }
    return now->top == NULL ? !list_is_empty(&now->jobs) || !list_is_empty(&now->ready)
                            : now->top->state != THREAD_HOLDS || *now->top->condition.flag;
}
