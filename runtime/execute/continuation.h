// The stacks of continuations.
//
//   low   reserved | room for signal handlers | frames | Continuation   high
//
// A continuation that runs is part of a Call: its stack leads to that of whoever has resumed it,
// and so on to the fiber. A suspension cuts that chain above some stack, which then stands for all
// that were cut off, and which an object in the heap owns.
//
// A stack opens with a few pages and doubles each time that it overflows, up to the store's limit.
// What is open counts as part of the heap.
#pragma once

#include "runtime/execute/fiber.h"
#include "wasm/abi/continuations.h"

struct Continuation {
    // While it is suspended, where its innermost stack stands. Otherwise, where its resumer does.
    _Alignas(16) SwitchPoint other_side;
    size_t seal_count; // of its frames of stub_sealed_call, which no suspension passes
    InstanceContext *other_instance; // of that exit frame
    Continuation *innermost;         // null unless it is suspended
    Continuation *parent;            // null if it is suspended, or has been resumed from the fiber
    const uint8_t *clauses;          // of that resume, in the module's bytes
    uintptr_t limit;                 // for prologues; see StoreContext
    // While it runs: how many stacks lie between it and the fiber, and where that one was left.
    uint32_t depth;
    StubFrame *fiber_frame;

    bool has_begun;
    bool is_young;
    uint32_t bound_count;
    const wm_func *func;
    uint64_t marking; // the number of the latest that has reached it
    Continuation *next;
    Continuation **link; // which points to it
    SavedStack *saved;   // as a task's
    Reservation stack;
    size_t size; // of the frames that it has room for
};

// An argument that cont.bind has given.
typedef struct BoundValue {
    wm_raw value;
    bool is_traced;
} BoundValue;

// It is suspended before its first instruction, and the caller must give it an owner before
// anything collects. This may collect. Null if the limits or the system have no room for it.
Continuation *continuation_new(wm_store *store, const wm_func *func, InstanceContext *instance);
// Its pages stay until the next one is made or freed, so a stub may still switch away from it.
void continuation_free(wm_store *store, Continuation *continuation);
// For one that has been suspended with new references.
void continuation_make_young(wm_store *store, Continuation *continuation);
// For a call whose continuation has overflowed. False if that stack cannot grow.
bool continuation_grow(Call *call);

// For one that was kept, and whose bytes have been put back. It had room for `size` until then.
void continuation_revive(wm_store *store, Continuation *continuation, size_t size);
// For one that was kept, and is not saved any longer.
void continuation_unmap(const Continuation *continuation);

// Frees the stacks of the call that lie within `outer`, which may be null for the fiber.
void continuations_leave(Call *call, Continuation *outer);
// After a minor collection, and at the end of a marking.
void continuations_age(wm_store *store);
void continuations_sweep(wm_store *store);
void continuations_free(wm_store *store);

static inline bool continuation_is_suspended(const Continuation *continuation) {
    return continuation->innermost != NULL;
}

// As a stack whose guard is just below what is open.
static inline Reservation continuation_open_part(const Continuation *continuation) {
    uint8_t *base = (uint8_t *)continuation->limit - STACK_PROBE_DISTANCE - STACK_GUARD_SIZE;
    return (Reservation){base, (size_t)(stack_top(continuation->stack) - base)};
}

// They lie below its frames, where nothing runs while it is suspended.
static inline BoundValue *continuation_bound_value(const Continuation *continuation,
                                                   uint32_t index) {
    return (BoundValue *)continuation->other_side.exit_frame - 1 - index;
}

// The lowest frame that the call has on its fiber.
static inline StubFrame *call_fiber_frame(const Call *call) {
    return call->continuation != NULL ? call->continuation->fiber_frame : call->exit_frame;
}

// Of a continuation, or with null of the call's fiber.
static inline uintptr_t stack_limit_of(const Call *call, const Continuation *continuation) {
    return continuation != NULL
               ? continuation->limit
               : (uintptr_t)stack_bottom(call->fiber->stack) + STACK_PROBE_DISTANCE;
}

// The stub reads the flags afterwards, so an interruption whose mark this overwrites is not missed.
static inline void call_enter_stack(Call *call, Continuation *continuation) {
    wm_store *store = call->store;
    uintptr_t limit = stack_limit_of(call, continuation);
    if (LIKELY(store->uses_signals)) {
        atomic_store_explicit(&store->context.stack_limit, limit, memory_order_relaxed);
    } else {
        store->context.stack_limit = limit;
    }
    call->continuation = continuation;
}

static inline wm_raw *passing_slots(const wm_store *store) {
    return (wm_raw *)store->context.overflow;
}
