// Makes a store's fibers, and decides which one a call runs on.
//
// Nothing tells the library that a host function has yielded or has left by longjmp, so it judges
// by where the host's stack pointers lie. A wrong guess is safe: a call whose frames have been
// given to another is found missing when its host function returns, and ends in an error.
#include "runtime/execute/fiber.h"

#include "runtime/execute/continuation.h"
#include "runtime/execute/slices.h"
#include "wasm/limits.h"

enum {
    // No stack of a coroutine is smaller, so stack pointers that are this near are on one stack.
    SAME_STACK_DISTANCE = 8 << 10,
    // Coroutines that copy their stacks, or carve them from the thread's, look as if their calls
    // were abandoned or nested. So while a store has fewer fibers than this, such an
    // ambiguous call keeps one for itself.
    FIBERS_FOR_AMBIGUOUS_CALLS = 32,
    MOST_FIBERS = 1000,
    FIBER_HEAD_ROOM = 1 << 10,
};

static const uint64_t largest_stack = (uint64_t)1 << 40;
// The passing slots take the most: a list, with one value before it and one behind.
static const size_t fiber_size =
    sizeof(Fiber) + (MAX(MAX_PARAMETERS, MAX_RESULTS) + 2) * sizeof(wm_raw);

size_t fiber_stack_size(const wm_store *store) {
    return MAX(MIN(store->quota.limits[WM_LIMIT_STACK_BYTES], largest_stack), SMALLEST_STACK);
}

Fiber *fiber_new(wm_store *store) {
    Reservation stack = store->resting_stack;
    store->resting_stack = (Reservation){0};
    if (stack.size == 0 &&
        !stack_acquire(&stack, &store->engine->stacks,
                       STACK_PROBE_DISTANCE + fiber_stack_size(store) + fiber_size)) {
        return NULL;
    }
    // What is used of the record shares a page with the first frames, and does not reach the next.
    Fiber *fiber = (Fiber *)(stack_top(stack) - align_up(fiber_size, FIBER_HEAD_ROOM));
    *fiber = (Fiber){.stack = stack};
    return fiber;
}

bool fibers_add(wm_store *store, Fiber *fiber) {
    unsigned count = 0;
    for (const Fiber *other = store->fibers; other != NULL; other = other->next) {
        count += other->call != NULL;
    }
    if (count < MOST_FIBERS) {
        fiber->next = store->fibers;
        store->fibers = fiber;
    }
    return count < MOST_FIBERS;
}

void call_select_stack(Call *call) {
    call->store->context.overflow = (uint8_t *)call->fiber->transfer.overflow;
    call_enter_stack(call, call->continuation);
}

// A signal handler of the host may have left its running guest by siglongjmp.
void fiber_free(wm_store *store, Fiber *fiber) {
    Thread *thread = current_thread();
    if (stack_holds(fiber->stack, (uintptr_t)thread->running)) {
        thread->running = NULL;
    }
    if (store->context.overflow == (uint8_t *)fiber->transfer.overflow) {
        store->context.overflow = NULL; // a stack of another size may come to end at the same place
    }
    if (store->resting_stack.size == 0 && !fiber->is_outdated) {
        store->resting_stack = fiber->stack;
    } else {
        stack_release(fiber->stack, &store->engine->stacks);
    }
}

// A task that has lost its call keeps its fiber, since the host has its address.
static void remove_fiber(wm_store *store, Fiber **link) {
    Fiber *fiber = *link;
    *link = fiber->next;
    if (fiber_has_task(fiber)) {
        slice_end(&fiber->task);
        fiber->task.state = WM_TASK_FAILED;
    } else {
        fiber_free(store, fiber);
    }
}

static void release_resting_stack(wm_store *store) {
    if (store->resting_stack.size != 0) {
        stack_release(store->resting_stack, &store->engine->stacks);
        store->resting_stack = (Reservation){0};
    }
}

// A call takes the first fiber whole if that is idle. So none stays whose last call had to leave
// room for others.
void fibers_trim(wm_store *store) {
    bool has_idle = false;
    for (Fiber **link = &store->fibers; *link != NULL;) {
        Fiber *fiber = *link;
        bool was_whole = fiber->first_call == (Call *)fiber - 1;
        if (fiber->call == NULL &&
            (has_idle || fiber->is_outdated || !was_whole || fiber_has_task(fiber))) {
            remove_fiber(store, link);
        } else {
            has_idle |= fiber->call == NULL;
            link = &fiber->next;
        }
    }
}

// The frames of the outer calls are still in use, and a host function may hide the error from them.
void fiber_shrink(const Call *call) {
    stack_discard_below(call->fiber->stack, call);
    call->fiber->is_outdated |= call->outer != NULL;
}

void fiber_release_unused(Fiber *fiber) {
    stack_discard_below(fiber->stack, call_fiber_frame(fiber->call));
}

void fibers_outdate(wm_store *store) {
    for (Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        fiber->is_outdated = true;
    }
    for (wm_task *task = store->tasks; task != NULL; task = task->next) {
        CONTAINER_OF(task, Fiber, task)->is_outdated = true;
    }
    release_resting_stack(store);
    fibers_trim(store);
}

void fibers_free(wm_store *store) {
    while (store->fibers != NULL) {
        remove_fiber(store, &store->fibers);
    }
    release_resting_stack(store);
}

// ---- Placing a call -----------------------------------------------------------------------------

const Call *fibers_call_above(const wm_store *store, uintptr_t stack_pointer) {
    const Call *nearest = NULL;
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        const Call *call = fiber->call;
        if (fiber_waits_for_host(fiber) && (uintptr_t)call->host_stack_pointer > stack_pointer &&
            (nearest == NULL || call->host_stack_pointer < nearest->host_stack_pointer)) {
            nearest = call;
        }
    }
    return nearest;
}

// Where a call was made, as seen from a stack pointer of the host.
typedef enum Bearing {
    BEARING_ELSEWHERE, // on another stack
    BEARING_ENCLOSING,
    BEARING_FAR_ABOVE, // enclosing, or from a coroutine whose stack lies in the thread's
    BEARING_ABANDONED, // or from a coroutine whose stack lies in the thread's, or has been copied
} Bearing;

// Only for the thread's own stack: any other may have been unmapped.
__attribute__((no_sanitize_address)) static bool host_frame_is_intact(const Call *call) {
    return ((Call *const volatile *)call->host_stack_pointer)[ENTRY_FRAME_CALL_WORD] == call;
}

static Bearing bearing_of(const Call *call, uintptr_t stack_pointer) {
    const Thread *thread = current_thread();
    uintptr_t start = (uintptr_t)call->host_stack_pointer;
    bool is_near = MAX(start, stack_pointer) - MIN(start, stack_pointer) < SAME_STACK_DISTANCE;
    bool is_on_own = thread_owns_stack_at(thread, start);
    bool is_on_spare = call->host_stack.is_exact && stack_pointer < start;
    bool shares_stack = is_on_own     ? thread_owns_stack_at(thread, stack_pointer)
                        : is_on_spare ? stack_pointer >= call->host_stack.floor
                                      : is_near;
    if (!shares_stack) {
        return BEARING_ELSEWHERE;
    }
    if (start <= stack_pointer || (is_on_own && !host_frame_is_intact(call))) {
        return BEARING_ABANDONED;
    }
    return is_on_own && !is_near ? BEARING_FAR_ABOVE : BEARING_ENCLOSING;
}

// The innermost call of a busy fiber that does not seem abandoned; or null.
static Call *live_call(const Fiber *fiber, uintptr_t stack_pointer) {
    if (bearing_of(fiber->first_call, stack_pointer) == BEARING_ABANDONED) {
        return NULL;
    }
    Call *call = fiber->call;
    while (call != NULL && bearing_of(call, stack_pointer) == BEARING_ABANDONED) {
        call = call->outer;
    }
    return call;
}

// Of the fiber's frames, down to those of this call.
static size_t bytes_down_to(const Call *call) {
    return call == NULL || call->exit_frame == NULL
               ? 0
               : (uintptr_t)(call->fiber->first_call + 1) - (uintptr_t)call_fiber_frame(call);
}

typedef struct Usage {
    unsigned fiber_count; // of those that are busy
    size_t live_bytes;
    size_t bytes; // also of the calls that seem abandoned
} Usage;

static Usage measure_usage(const wm_store *store, uintptr_t stack_pointer) {
    Usage usage = {0};
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        if (fiber->call != NULL) {
            usage.fiber_count++;
            usage.live_bytes += bytes_down_to(live_call(fiber, stack_pointer));
            usage.bytes += bytes_down_to(fiber->call);
        }
    }
    return usage;
}

// The store's ticket may be a dropped call's, so whichever host function returns must search.
static void finish_dropping(wm_store *store) {
    store->call = NULL;
    store->context.overflow = NULL; // so that the next call sets the stack's limit
    // Only the store's own thread writes it, and the part that others read does not change.
    atomic_store_explicit(&store->ticket, store->ticket & TICKET_THREAD_MASK, memory_order_release);
    fibers_trim(store);
}

void fibers_remove(wm_store *store, const Fiber *fiber) {
    for (Fiber **link = &store->fibers; *link != NULL; link = &(*link)->next) {
        if (*link == fiber) {
            *link = fiber->next;
            finish_dropping(store);
            return;
        }
    }
}

static void drop_abandoned_calls(wm_store *store, uintptr_t stack_pointer) {
    for (Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        if (fiber->call != NULL) {
            fiber->call = live_call(fiber, stack_pointer);
        }
    }
    finish_dropping(store);
}

void fibers_drop_calls_from(wm_store *store, Reservation host_stack) {
    for (Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        while (fiber->call != NULL &&
               stack_holds(host_stack, (uintptr_t)fiber->call->host_stack_pointer)) {
            fiber->call = fiber->call->outer;
        }
    }
    finish_dropping(store);
}

// The first probe of its guest must not pass over the guard.
static wm_error *place_below(Fiber *fiber, Call *outer, uintptr_t end, Call **call) {
    if (end < (uintptr_t)stack_bottom(fiber->stack) + STACK_PROBE_DISTANCE + sizeof(Call)) {
        fiber->is_outdated |= outer != NULL;
        return failure_from_trap(TRAP_STACK_OVERFLOW);
    }
    *call = (Call *)end - 1;
    (*call)->fiber = fiber;
    (*call)->outer = outer;
    if (outer == NULL) {
        fiber->first_call = *call;
    }
    return NULL;
}

static wm_error *place_inside(const Call *outer, Call **call) {
    return place_below(outer->fiber, outer->fiber->call, (uintptr_t)call_fiber_frame(outer), call);
}

// Null if memory is short.
static Fiber *idle_fiber(wm_store *store) {
    Fiber *fiber = store->fibers;
    while (fiber != NULL && fiber->call != NULL) {
        fiber = fiber->next;
    }
    if (fiber != NULL) {
        return fiber;
    }
    fiber = fiber_new(store);
    if (fiber != NULL) {
        fiber->next = store->fibers;
        store->fibers = fiber;
    }
    return fiber;
}

wm_error *fibers_place_call(wm_store *store, uintptr_t stack_pointer, Call **call) {
    const Call *above = fibers_call_above(store, stack_pointer);
    Bearing bearing = above == NULL ? BEARING_ELSEWHERE : bearing_of(above, stack_pointer);
    if (bearing == BEARING_ENCLOSING) {
        return place_inside(above, call);
    }
    Usage usage = measure_usage(store, stack_pointer);
    if (bearing == BEARING_FAR_ABOVE &&
        (usage.fiber_count >= FIBERS_FOR_AMBIGUOUS_CALLS || idle_fiber(store) == NULL)) {
        return place_inside(above, call);
    }
    if (usage.fiber_count >= FIBERS_FOR_AMBIGUOUS_CALLS ||
        usage.bytes > usage.live_bytes + fiber_stack_size(store)) {
        drop_abandoned_calls(store, stack_pointer);
        usage = measure_usage(store, stack_pointer);
    }
    if (usage.fiber_count >= MOST_FIBERS) {
        return failure_from_trap(TRAP_STACK_OVERFLOW);
    }
    Fiber *fiber = idle_fiber(store);
    if (fiber == NULL) {
        return failure_new(WM_ERROR_OUT_OF_MEMORY, "no memory is left for the guest's stack");
    }
    // It leaves as much unused as the others take, since the limit is the whole store's.
    size_t unused = MIN(usage.live_bytes, (uintptr_t)fiber);
    return place_below(fiber, NULL, (uintptr_t)fiber - unused, call);
}

Call *fibers_resume_call(wm_store *store, uint64_t serial) {
    for (Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        Call *call = fiber->call;
        while (call != NULL && call->serial != serial) {
            call = call->outer;
        }
        if (call != NULL) {
            fiber->call = call;
            return call;
        }
    }
    return NULL;
}

void call_make_thread_fit(Call *call, const uint8_t *memory_base) {
    // Mostly only the base is wrong, and reading the mode is slow.
    if (!thread_is_fit(current_thread(), NULL)) {
        FloatMode mode = float_mode_reset();
        if (!float_mode_is_default(mode)) {
            call->host_float_mode = mode;
        }
    }
    thread_set_memory_base(memory_base);
}
