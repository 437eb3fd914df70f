// Stacks that the library maps: for guests, and for a host whose own is too small. Each has a guard
// of STACK_GUARD_SIZE at its low end.
#pragma once

#include "runtime/platform/pages.h"
#include "wasm/abi/abi.h"

enum {
    // What helpers and host functions can count on below a call into a guest.
    HOST_STACK_HEADROOM = 128 << 10
};

// At least `size` bytes are open above the guard. They hold anything.
bool stack_acquire(Reservation *stack, ReservationPool *pool, size_t size);
// For code of the host, which may longjmp from it to another stack. Under _FORTIFY_SOURCE that ends
// the process unless the other lies higher, so this one lies as low as it can.
bool stack_acquire_for_host(Reservation *stack, ReservationPool *pool, size_t size);
void stack_release(Reservation stack, ReservationPool *pool);
// Gives back the memory of the whole pages below `end`.
void stack_discard_below(Reservation stack, const void *end);

static inline uint8_t *stack_bottom(Reservation stack) {
    return stack.base + STACK_GUARD_SIZE;
}

static inline uint8_t *stack_top(Reservation stack) {
    return stack.base + stack.size;
}

static inline bool stack_holds(Reservation stack, uintptr_t address) {
    return address - (uintptr_t)stack.base < stack.size;
}

static inline bool stack_guard_holds(Reservation stack, uintptr_t address) {
    return address - (uintptr_t)stack.base < STACK_GUARD_SIZE;
}

// For a stack on which C frames were abandoned. AddressSanitizer, if the process has it, would take
// their marks for those of later frames.
void stack_forget_frames(Reservation stack);
