// Makes a store's fibers, and decides which one a call runs on.
//
// Nothing tells the library that a host function has yielded or has left by longjmp, so it judges
// by where the host's stack pointers lie. A wrong guess is safe: a call whose frames have been
// given to another is found missing when its host function returns, and ends in an error.
#include "runtime/execute/fiber.h"

#include "wasm/limits.h"

enum {
    SMALLEST_STACK = 64 << 10,
    // No stack of a coroutine is smaller, so stack pointers that are this near are on one stack.
    SAME_STACK_DISTANCE = 8 << 10,
    // Coroutines that copy their stacks, or carve them from the thread's, look as if their calls
    // had been abandoned. So none is taken for that while a store has fewer fibers than this.
    FIBERS_BEFORE_REUSE = 16,
    MOST_FIBERS = 1000,
};

static const uint64_t largest_stack = (uint64_t)1 << 40;
static const size_t fiber_size = sizeof(Fiber) + MAX(MAX_PARAMETERS, MAX_RESULTS) * sizeof(wm_raw);

static Fiber *fiber_new(wm_store *store) {
    uint64_t size =
        MAX(MIN(store->quota.limits[WM_LIMIT_STACK_BYTES], largest_stack), SMALLEST_STACK);
    Reservation stack;
    if (!stack_acquire(&stack, &store->engine->stacks, STACK_PROBE_DISTANCE + size + fiber_size)) {
        return NULL;
    }
    Fiber *fiber = (Fiber *)(stack_top(stack) - fiber_size);
    *fiber = (Fiber){.next = store->fibers, .stack = stack};
    store->fibers = fiber;
    return fiber;
}

// A signal handler of the host may have left its running guest by siglongjmp.
static void remove_fiber(wm_store *store, Fiber **link) {
    Fiber *fiber = *link;
    Thread *thread = current_thread();
    if (stack_holds(fiber->stack, (uintptr_t)thread->running)) {
        thread->running = NULL;
    }
    *link = fiber->next;
    stack_release(fiber->stack, &store->engine->stacks);
}

void fibers_trim(wm_store *store) {
    bool has_idle = false;
    for (Fiber **link = &store->fibers; *link != NULL;) {
        Fiber *fiber = *link;
        if (fiber->call == NULL && (has_idle || fiber->is_outdated)) {
            remove_fiber(store, link);
        } else {
            has_idle |= fiber->call == NULL;
            link = &fiber->next;
        }
    }
}

void fibers_outdate(wm_store *store) {
    for (Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        fiber->is_outdated = true;
    }
    fibers_trim(store);
}

void fibers_free(wm_store *store) {
    while (store->fibers != NULL) {
        remove_fiber(store, &store->fibers);
    }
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

static bool was_made_on_stack_at(const Call *call, uintptr_t stack_pointer) {
    const Thread *thread = current_thread();
    uintptr_t start = (uintptr_t)call->host_stack_pointer;
    if (thread_owns_stack_at(thread, start)) {
        return thread_owns_stack_at(thread, stack_pointer);
    }
    if (call->host_stack.is_exact && stack_pointer < start) {
        return stack_pointer >= call->host_stack.floor;
    }
    return MAX(start, stack_pointer) - MIN(start, stack_pointer) < SAME_STACK_DISTANCE;
}

// The host's frames of its first call are where the new call's will be.
static bool seems_abandoned(const Fiber *fiber, uintptr_t stack_pointer) {
    return (uintptr_t)fiber->first_call->host_stack_pointer <= stack_pointer &&
           was_made_on_stack_at(fiber->first_call, stack_pointer);
}

// Gives the number of fibers that are still busy.
static unsigned drop_abandoned_calls(wm_store *store, uintptr_t stack_pointer) {
    unsigned busy_count = 0;
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        busy_count += fiber->call != NULL;
    }
    if (busy_count < FIBERS_BEFORE_REUSE) {
        return busy_count;
    }
    for (Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        if (fiber->call != NULL && seems_abandoned(fiber, stack_pointer)) {
            fiber->call = NULL;
            busy_count--;
        }
    }
    store->call = NULL;
    fibers_trim(store);
    return busy_count;
}

static size_t stack_bytes_in_use(const wm_store *store) {
    size_t size = 0;
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        if (fiber_waits_for_host(fiber)) {
            size += (uint8_t *)(fiber->first_call + 1) - (uint8_t *)fiber->call->exit_frame;
        }
    }
    return size;
}

// The first probe of its guest must not pass over the guard.
static wm_error *place_below(Fiber *fiber, Call *outer, uintptr_t end, Call **call) {
    if (end < (uintptr_t)stack_bottom(fiber->stack) + STACK_PROBE_DISTANCE + sizeof(Call)) {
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

wm_error *fibers_place_call(wm_store *store, uintptr_t stack_pointer, Call **call) {
    const Call *above = fibers_call_above(store, stack_pointer);
    if (above != NULL && was_made_on_stack_at(above, stack_pointer)) {
        return place_below(above->fiber, above->fiber->call, (uintptr_t)above->exit_frame, call);
    }
    if (drop_abandoned_calls(store, stack_pointer) >= MOST_FIBERS) {
        return failure_from_trap(TRAP_STACK_OVERFLOW);
    }
    Fiber *fiber = store->fibers;
    while (fiber != NULL && fiber->call != NULL) {
        fiber = fiber->next;
    }
    fiber = fiber != NULL ? fiber : fiber_new(store);
    if (fiber == NULL) {
        return failure_new(WM_ERROR_OUT_OF_MEMORY, "no memory is left for the guest's stack");
    }
    // It leaves as much unused as the others take, since the limit is the whole store's.
    size_t unused = MIN(stack_bytes_in_use(store), (uintptr_t)fiber);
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
    FloatMode mode = float_mode_reset();
    if (!float_mode_is_default(mode)) {
        call->host_float_mode = mode;
    }
    thread_set_memory_base(memory_base);
}
