// Guesses which functions will be called soon, so that idle cores can compile them first.
//
// This is a search for shortest paths in the call graph. A function that has been called is at
// distance zero, and a call is the longer the less often it is expected to run. Past a limit no
// guess is made, so the work ahead stays near what runs, and ends when the guest has settled.
// Functions are counted from the first with a body.
#pragma once

#include "wasm/module.h"
#include "wasm/ssa/ssa.h"

enum {
    DISTANCE_LIMIT = 8
};

typedef struct Callee {
    uint32_t index : 28;
    uint32_t distance : 4; // that it adds to its caller's
} Callee;

typedef struct CalleeList {
    const Callee *items; // in the order of their calls
    uint32_t count;
} CalleeList;

typedef struct Forecast {
    Arena *arena;
    const Function *functions;
    uint32_t count;
    uint8_t *distances;                  // the least that each function has had, or DISTANCE_LIMIT
    IndexVector guesses[DISTANCE_LIMIT]; // stacks, by distance
} Forecast;

// Those that may be worth a guess. `function` has been lowered.
CalleeList list_callees(Arena *arena, const SsaFunction *function, uint32_t first_function);

// These four raise on the arena's error.
void forecast_init(Forecast *forecast, Arena *arena, const Function *functions, uint32_t count);
// For what the module's hints ask for. Each comes before the earlier ones, and before any guess.
void forecast_add_needed(Forecast *forecast, uint32_t index);
void forecast_add_callees(Forecast *forecast, uint32_t caller, CalleeList callees);
// Of a function that has been called. They are often methods of its class, to which no direct call
// leads.
void forecast_add_neighbours(Forecast *forecast, uint32_t index);

static inline void forecast_confirm(Forecast *forecast, uint32_t index) {
    forecast->distances[index] = 0;
}

// Gives the nearest guess, the latest of equals, unless its body is larger than
// `size_limit`. It may have been given before.
bool forecast_take(Forecast *forecast, uint32_t size_limit, uint32_t *index);
