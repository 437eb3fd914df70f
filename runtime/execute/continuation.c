// Each stack has a mapping of its own. A few that are free wait in the store to be used again.
#include "runtime/execute/continuation.h"

enum {
    // What a continuation costs at first. A smaller one would have to grow more often, which takes
    // two signals and a system call.
    FIRST_SIZE = 32 << 10,
    // These are not charged. More would spare a guest that drops many a few system calls for each.
    MOST_SPARE = 32,
    // A stack takes two mappings. All stores together leave the host a quarter of those it may
    // have.
    MAPPING_EIGHTHS_FOR_STACKS = 3,
};

static atomic_size_t stacks_in_process;

static size_t pages_for(size_t size) {
    return align_up(STACK_PROBE_DISTANCE + size, host_page_size());
}

static size_t reservation_size(const wm_store *store) {
    return STACK_GUARD_SIZE + pages_for(fiber_stack_size(store));
}

static bool open_stack(Reservation stack, size_t size) {
    return pages_open(stack_top(stack) - pages_for(size), pages_for(size));
}

// ---- Mappings -----------------------------------------------------------------------------------

static void unmap(Reservation stack) {
    pages_release(stack);
    stacks_in_process--;
}

static bool map(const wm_store *store, Reservation *stack) {
    *stack = (Reservation){0};
    if (stacks_in_process++ < mapping_limit() / 8 * MAPPING_EIGHTHS_FOR_STACKS &&
        pages_reserve(stack, reservation_size(store)) && open_stack(*stack, FIRST_SIZE)) {
        return true;
    }
    unmap(*stack);
    return false;
}

static bool can_be_reused(const wm_store *store, const Continuation *spare) {
    return spare->size == FIRST_SIZE && spare->stack.size == reservation_size(store);
}

static Reservation pop_spare(Continuations *all) {
    const Continuation *spare = all->spare;
    all->spare = spare->next;
    all->spare_count--;
    return spare->stack;
}

static bool take_stack(wm_store *store, Reservation *stack) {
    Continuations *all = &store->continuations;
    while (all->spare != NULL && !can_be_reused(store, all->spare)) {
        unmap(pop_spare(all));
    }
    if (all->spare == NULL) {
        return map(store, stack);
    }
    *stack = pop_spare(all);
    return true;
}

// ---- Lists --------------------------------------------------------------------------------------

static void link_into(Continuation **list, Continuation *continuation) {
    continuation->next = *list;
    continuation->link = list;
    if (*list != NULL) {
        (*list)->link = &continuation->next;
    }
    *list = continuation;
}

static void unlink_from_list(const Continuation *continuation) {
    *continuation->link = continuation->next;
    if (continuation->next != NULL) {
        continuation->next->link = continuation->link;
    }
}

void continuation_make_young(wm_store *store, Continuation *continuation) {
    unlink_from_list(continuation);
    link_into(&store->continuations.young, continuation);
    continuation->is_young = true;
}

void continuations_age(wm_store *store) {
    Continuations *all = &store->continuations;
    while (all->young != NULL) {
        Continuation *continuation = all->young;
        unlink_from_list(continuation);
        link_into(&all->old, continuation);
        continuation->is_young = false;
    }
}

// ---- Lifetimes ----------------------------------------------------------------------------------

static void set_size(Continuation *continuation, size_t size) {
    continuation->size = size;
    continuation->limit =
        (uintptr_t)stack_top(continuation->stack) - pages_for(size) + STACK_PROBE_DISTANCE;
}

Continuation *continuation_new(wm_store *store, const wm_func *func, InstanceContext *instance) {
    Heap *heap = &store->heap;
    Reservation stack;
    if (!heap_charge_stack(heap, FIRST_SIZE, true)) {
        return NULL;
    }
    if (!take_stack(store, &stack) && !(heap_yield_pages(heap) && take_stack(store, &stack))) {
        heap_refund_stack(heap, FIRST_SIZE);
        return NULL;
    }
    Continuation *continuation = (Continuation *)stack_top(stack) - 1;
    StubFrame *frame = (StubFrame *)continuation - 1;
    *frame = (StubFrame){instance, (uintptr_t)stub_continuation_return};
    *continuation = (Continuation){
        .other_side.exit_frame = frame,
        .other_instance = instance,
        .innermost = continuation,
        .func = func,
        .marking = heap->marking_count,
        .stack = stack,
    };
    set_size(continuation, FIRST_SIZE);
    link_into(&store->continuations.old, continuation);
    return continuation;
}

void continuation_free(wm_store *store, Continuation *continuation) {
    Continuations *all = &store->continuations;
    unlink_from_list(continuation);
    heap_refund_stack(&store->heap, continuation->size);
    if (continuation->size > FIRST_SIZE) {
        stack_discard_below(continuation_open_part(continuation), (StubFrame *)continuation - 1);
    }
    if (continuation->saved != NULL) {
        link_into(&all->kept, continuation);
        return;
    }
    if (all->spare_count == MOST_SPARE) {
        unmap(pop_spare(all));
    }
    continuation->next = all->spare;
    all->spare = continuation;
    all->spare_count++;
}

// The heap's accounts are restored apart.
void continuation_revive(wm_store *store, Continuation *continuation, size_t size) {
    pages_close(stack_top(continuation->stack) - pages_for(size),
                pages_for(size) - pages_for(continuation->size));
    link_into(&store->continuations.old, continuation);
}

void continuation_unmap(const Continuation *continuation) {
    unmap(continuation->stack);
}

// It cannot collect, since the guest is not at a call.
bool continuation_grow(Call *call) {
    Continuation *continuation = call->continuation;
    Heap *heap = &call->store->heap;
    size_t most = continuation->stack.size - STACK_GUARD_SIZE - STACK_PROBE_DISTANCE;
    size_t size = MIN(2 * continuation->size, most);
    if (size == continuation->size || !heap_charge_stack(heap, size - continuation->size, false)) {
        return false;
    }
    if (!open_stack(continuation->stack, size)) {
        heap_refund_stack(heap, size - continuation->size);
        return false;
    }
    set_size(continuation, size);
    call_select_stack(call);
    return true;
}

void continuations_leave(Call *call, Continuation *outer) {
    for (Continuation *stack = call->continuation; stack != outer;) {
        Continuation *parent = stack->parent;
        continuation_free(call->store, stack);
        stack = parent;
    }
    if (call == call->store->call) {
        call_enter_stack(call, outer);
    } else {
        call->continuation = outer;
    }
}

// There is no young object during a marking.
void continuations_sweep(wm_store *store) {
    continuations_age(store);
    for (Continuation *stack = store->continuations.old, *next = NULL; stack != NULL;
         stack = next) {
        next = stack->next;
        if (stack->marking != store->heap.marking_count) {
            continuation_free(store, stack);
        }
    }
}

void continuations_free(wm_store *store) {
    Continuations *all = &store->continuations;
    continuations_age(store);
    while (all->old != NULL) {
        continuation_free(store, all->old);
    }
    while (all->spare != NULL) {
        unmap(pop_spare(all));
    }
}
