// Chooses the calls to inline. The body decoder then builds the callee in place of the call.
#pragma once

#include "decode/ssa/flow.h"
#include "wasm/module.h"

enum {
    LARGEST_INLINED_BODY = 255 // bytes. inlining.c has the limits for each kind of call
};

// What an engine's counts say of a call.
typedef enum CallHeat {
    CALL_UNCOUNTED, // or neither of the others
    CALL_COLD,
    CALL_HOT,
} CallHeat;

// What is known of the place of a direct call.
typedef struct CallContext {
    const Function *caller;
    uint32_t inlining_depth;
    uint32_t loop_depth;
    CallHeat heat;
    const Label *handler; // or null
    bool never_returns;   // `unreachable` follows
} CallContext;

// How many bytes of callees a function of this size may inline.
uint32_t inlining_budget(uint32_t size);

// The function `can_be_inlined`. If this call is to be, takes its cost from the budget.
bool choose_to_inline(const Module *module, uint32_t function, const CallContext *context,
                      uint32_t *budget);
