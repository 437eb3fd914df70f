// Holds the work that the runtime does for a guest to the store's fuel and interruption.
//
// A meter covers one operation: a helper, a WASI call or an instantiation. Work is paid for before
// it is done, and after its ranges are checked. Long work is done in steps, and stops between two.
#pragma once

#include "runtime/instance/store.h"
#include "wasm/abi/fuel.h"

// All zeros is a meter that never stops, for work that the host itself asks for.
typedef struct Meter {
    wm_store *store;
    bool spends_fuel;
    TrapCode trap;  // why the work has stopped, if it has
    uint64_t bytes; // counted so far
} Meter;

// Those that give a bool give false, and set `trap`, if the work must stop.

// Looks for an interruption, as the next two also do.
bool meter_may_go_on(Meter *meter);
bool meter_spend(Meter *meter, uint64_t fuel);
// Counts work by its size. An operation that is still within FREE_BYTES is never stopped.
bool meter_count(Meter *meter, uint64_t bytes) SHARED_AS(meter_count);
// For an operation that will be done again from its start.
void meter_refund(Meter *meter);
// How many more bytes the fuel is sure to pay for.
uint64_t meter_affordable_bytes(const Meter *meter);

enum {
    // An interruption waits for this many bytes. Shorter steps would keep memmove from passing by
    // the cache. It is a multiple of the size of every kind of element.
    STEP_BYTES = 6 << 20
};

// Takes a range a piece at a time. Start from its first two or three members.
typedef struct Steps {
    Meter *meter;
    size_t left;
    bool is_backward;
    size_t offset; // of the current piece
    size_t size;
} Steps;

// False at the end of the range, or at an interruption.
static inline bool steps_next(Steps *steps) {
    if (steps->left == 0 || (steps->size != 0 && !meter_may_go_on(steps->meter))) {
        return false;
    }
    size_t end = steps->offset + steps->size;
    steps->size = MIN(steps->left, STEP_BYTES);
    steps->left -= steps->size;
    steps->offset = steps->is_backward ? steps->left : end;
    return true;
}

// Like memmove. Neither this nor the next counts the bytes.
bool move_in_steps(Meter *meter, void *to, const void *from, size_t size);
// Repeats the element over `size` bytes.
bool fill_in_steps(Meter *meter, void *to, const void *element, size_t element_size, size_t size);
