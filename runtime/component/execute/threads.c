// Makes and ends threads, and keeps the queues that they wait in.
//
// Waking a thread only says that it may be ready; it is looked at when its turn comes. Where many
// wait for one thing, the first is woken, and it wakes the next when it leaves the queue. So no
// event costs time for all that wait.
#include "runtime/component/execute/threads.h"

void thread_init(ComponentThread *thread, ComponentTask *task) {
    *thread = (ComponentThread){.task = task, .state = THREAD_IS_SUSPENDED};
    list_append(&task->threads, &thread->sibling);
}

ComponentTask *component_task_new(ComponentState *state, Part *part) {
    ComponentTask *task = spares_take(state, &state->now.spare_tasks, sizeof *task);
    if (task != NULL) {
        link_after(state->now.tasks.previous, &task->link);
        task->state = state;
        task->part = part;
        task->function = NULL;
        task->call = NULL;
        task->progress = TASK_IS_NEW;
        task->borrow_count = 0;
        task->lenders = (Lenders){0};
        list_init(&task->threads);
        thread_init(&task->implicit, task);
    }
    return task;
}

bool thread_register(ComponentThread *thread) {
    if (thread->number == 0) {
        thread->number = handles_add(thread->task->state, &thread->task->part->threads,
                                     (Handle){HANDLE_THREAD, .object = thread});
    }
    return thread->number != 0;
}

bool thread_end(ComponentThread *thread) {
    ComponentTask *task = thread->task;
    ComponentState *state = task->state;
    list_remove(&thread->sibling);
    if (thread->number != 0) {
        handles_remove(&task->part->threads, thread->number);
    }
    if (task->part->exclusive == thread) {
        task->part->exclusive = NULL;
        part_open_gates(task->part);
    }
    if (thread != &task->implicit) {
        component_free(state->store, thread);
    }
    if (!list_is_empty(&task->threads)) {
        return true;
    }
    if (task->progress != TASK_IS_RESOLVED) {
        return state_trap(state, "an async task has ended without calling `task.return`");
    }
    list_remove(&task->link);
    spares_give(state, &state->now.spare_tasks, task);
    return true;
}

ComponentThread *thread_running(const Binding *binding) {
    ComponentState *state = binding->state;
    if ((state->entry & ENTRY_UNRECORDED) == 0) {
        return state->now.current;
    }
    ComponentTask *task = component_task_new(state, binding->part);
    if (task == NULL || !thread_register(&task->implicit)) {
        return NULL;
    }
    task->progress = TASK_HAS_STARTED;
    task->implicit.state = THREAD_RUNS;
    task->implicit.outer = state->now.current;
    state->now.current = &task->implicit;
    state->entry &= ~(uint32_t)ENTRY_UNRECORDED;
    return &task->implicit;
}

bool task_check_borrows(const ComponentTask *task) {
    return task->borrow_count == 0 ||
           state_trap(task->state, "borrow handles still remain at the end of the call");
}

bool thread_return_to_caller(ComponentState *state) {
    ComponentThread *thread = state->now.current;
    if (!task_check_borrows(thread->task)) {
        return false;
    }
    lenders_release(state, &thread->task->lenders);
    thread->task->progress = TASK_IS_RESOLVED;
    state->now.current = thread->outer;
    return thread_end(thread);
}

// ---- Queues -------------------------------------------------------------------------------------

static bool gate_is_open(const Part *part, Gate gate) {
    return gate == GATE_BACKPRESSURE ? part->backpressure == 0 : part->exclusive == NULL;
}

// GATE_COUNT if none is in its way.
static Gate closed_gate(const ComponentThread *thread) {
    const ComponentTask *task = thread->task;
    Need need = thread->condition.need;
    if (need == NEEDS_ENTRY && task->part->backpressure > 0) {
        return GATE_BACKPRESSURE;
    }
    if (need == NEEDS_NOTHING || task->part->exclusive == NULL || !task_takes_lock(task)) {
        return GATE_COUNT;
    }
    return need == NEEDS_ENTRY ? GATE_ENTRY : GATE_CALLBACK;
}

// A callback that could not be told of a cancellation, for want of the lock, has that as its event.
static bool has_its_event(const ComponentThread *thread) {
    const WaitCondition *condition = &thread->condition;
    if (condition->need == NEEDS_LOCK && thread->task->progress == TASK_HAS_CANCEL_PENDING) {
        return true;
    }
    return (condition->flag == NULL || *condition->flag) &&
           (condition->set == NULL || !list_is_empty(&condition->set->eventful));
}

bool thread_is_ready(const ComponentThread *thread) {
    return thread->state == THREAD_WAITS && has_its_event(thread) &&
           closed_gate(thread) == GATE_COUNT;
}

void thread_rouse(ComponentThread *thread) {
    if (thread != NULL && thread->state == THREAD_WAITS) {
        list_append(&thread->task->state->now.ready, &thread->queued);
        if (thread->number != 0) {
            list_append(&thread->task->part->ready, &thread->candidate);
        }
    }
}

void set_wake_waiter(WaitableSet *set) {
    if (!list_is_empty(&set->eventful)) {
        thread_rouse(LIST_FIRST(&set->waiters, ComponentThread, in_set));
    }
}

void part_open_gates(Part *part) {
    for (Gate gate = 0; gate < GATE_COUNT; gate++) {
        if (!list_is_empty(&part->gates[gate]) && gate_is_open(part, gate)) {
            thread_rouse(LIST_FIRST(&part->gates[gate], ComponentThread, gated));
        }
    }
}

// For a thread that is not ready. It keeps its place if the same gate is still in its way.
static void park(ComponentThread *thread) {
    Part *part = thread->task->part;
    Gate gate = has_its_event(thread) ? closed_gate(thread) : GATE_COUNT;
    list_remove(&thread->queued);
    list_remove(&thread->candidate);
    if (gate != thread->gate) {
        list_remove(&thread->gated);
    }
    thread->gate = gate;
    if (gate != GATE_COUNT) {
        list_append(&part->gates[gate], &thread->gated);
    }
    part_open_gates(part);
}

void thread_stop_waiting(ComponentThread *thread) {
    list_remove(&thread->queued);
    list_remove(&thread->candidate);
    if (is_linked(&thread->gated)) {
        list_remove(&thread->gated);
        part_open_gates(thread->task->part);
    }
    if (is_linked(&thread->in_set)) {
        list_remove(&thread->in_set);
        set_wake_waiter(thread->condition.set);
    }
    thread->state = THREAD_IS_SUSPENDED;
}

// What was ready may not be by then, so only a cancellation ends a wait. A callback needs its lock
// even so.
void thread_resume_later(ComponentThread *thread) {
    if (thread->is_cancelled) {
        thread_stop_waiting(thread);
        Need need = thread->condition.need == NEEDS_LOCK ? NEEDS_LOCK : NEEDS_NOTHING;
        thread->condition = (WaitCondition){.need = need};
    }
    thread->state = THREAD_WAITS;
    thread_rouse(thread);
}

ComponentThread *thread_take_ready(ComponentState *state, Part *part) {
    const Link *list = part != NULL ? &part->ready : &state->now.ready;
    for (const Link *place = list; place->next != list;) {
        ComponentThread *thread = part != NULL
                                      ? CONTAINER_OF(place->next, ComponentThread, candidate)
                                      : CONTAINER_OF(place->next, ComponentThread, queued);
        if (thread->is_stacked && (thread != state->now.top || thread == state->now.floor)) {
            place = place->next;
        } else if (thread_is_ready(thread)) {
            return thread;
        } else {
            park(thread);
        }
    }
    return NULL;
}

// ---- Blocking -----------------------------------------------------------------------------------

bool thread_takes_cancel(ComponentThread *thread, bool is_cancellable) {
    thread->is_cancelled = is_cancellable && thread->task->progress == TASK_HAS_CANCEL_PENDING;
    if (thread->is_cancelled) {
        thread->task->progress = TASK_KNOWS_OF_CANCEL;
    }
    return thread->is_cancelled;
}

static Progress block(ComponentThread *thread, ThreadState state, WaitCondition condition,
                      Step *next) {
    thread->state = state;
    thread->condition = condition;
    thread->is_cancelled = false;
    thread->step = next;
    return PROGRESS_BLOCKS;
}

Progress thread_wait(ComponentThread *thread, WaitCondition condition, Step *next, wm_raw *slots) {
    if (thread_takes_cancel(thread, condition.is_cancellable)) {
        return next(thread, slots);
    }
    block(thread, THREAD_WAITS, condition, next);
    if (condition.set != NULL) {
        Link *waiters = &condition.set->waiters;
        link_after(condition.need == NEEDS_NOTHING ? waiters : waiters->previous, &thread->in_set);
    }
    if (thread_is_ready(thread)) {
        thread_rouse(thread);
    } else {
        park(thread);
    }
    return PROGRESS_BLOCKS;
}

Progress thread_suspend(ComponentThread *thread, bool is_cancellable, Step *next) {
    return block(thread, THREAD_IS_SUSPENDED, (WaitCondition){.is_cancellable = is_cancellable},
                 next);
}

Progress thread_nest(ComponentThread *thread, ComponentThread *other, Step *next) {
    thread->task->state->now.next = other;
    return block(thread, THREAD_NESTS, (WaitCondition){0}, next);
}

Progress thread_hold(ComponentThread *thread, const bool *flag, Step *next) {
    return block(thread, THREAD_HOLDS, (WaitCondition){.flag = flag}, next);
}
