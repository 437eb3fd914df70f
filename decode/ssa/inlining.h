// Chooses the calls to inline. The body decoder then builds the callee in place of the call.
#pragma once

#include "decode/ssa/flow.h"
#include "wasm/module.h"

// What an engine's counts say of a call.
typedef enum CallHeat {
    CALL_UNCOUNTED, // or neither of the others
    CALL_COLD,
    CALL_HOT,
} CallHeat;

// What is known of the place of a direct call.
typedef struct CallContext {
    const Function *compiled; // the function that it is in, or has been inlined into
    uint32_t inlining_depth;
    uint32_t loop_size; // in bytes, of the innermost loop around it; 0 if there is none
    CallHeat heat;
    const Label *handler; // or null
    bool never_returns;   // `unreachable` follows
    bool is_metered;      // so no instruction may run twice
} CallContext;

typedef enum Inlining {
    INLINE_NOTHING,
    INLINE_EARLY_EXIT, // see decode/body/early_exits.c
    INLINE_WHOLE,
} Inlining;

// How many bytes of callees a function of this size may inline.
uint32_t inlining_budget(uint32_t size);
// Calls that are known to be hot have their own, which guesses cannot use up.
uint32_t hot_inlining_budget(uint32_t size);

bool is_inlined_when_hot(const Function *callee);

// The function `can_be_inlined`. Takes what is to be inlined from the budget.
Inlining choose_inlining(const Module *module, uint32_t function, const CallContext *context,
                         uint32_t *budget);
