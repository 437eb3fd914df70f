// Weighs what inlining a call saves against the work that it adds for the compiler.
//
// A callee's weight is about the number of instructions that it becomes. How heavy it may be
// depends on how often the call runs. Unless that has been counted, the best sign is a short loop
// or function around the call: a long one, such as an interpreter, runs little of itself each time.
#include "decode/ssa/inlining.h"

#include "wasm/limits.h"

// In bytes of wasm.
enum {
    // A function may inline a head start, its own size up to a limit, and a share of the rest. The
    // allocator slows down as functions grow.
    INLINING_HEAD_START = 256,
    FULLY_INLINING_SIZE = 1024,
    LARGE_INLINING_DIVISOR = 8,
    // Hot calls are few, so they get more; but a small function's code has a budget too.
    HOT_HEAD_START = 2048,
    HOT_INLINING_DIVISOR = 2,
    MOST_HOT_GROWTH = 12,
    EARLY_EXIT_OVERHEAD = 8, // for the call that stays
    RECURSION_DIVISOR = 4,   // few functions call themselves, and those do it often

    // Longer ones would hold more calls that seldom run.
    LONGEST_SHORT_LOOP = 400,
    LONGEST_SHORT_FUNCTION = 200,

    LARGEST_WIDE_MULTIPLY = 255,
    WIDE_MULTIPLY_COST = 24,
};

enum {
    DEEPEST_RECURSION = 2, // of whole bodies. Each level multiplies the code
    // The survey has budgeted one edge to the handler for each call, and an inlined body may add
    // many.
    MOST_LOCALS_SAVED_FOR_INLINED_THROW = 64,
};

typedef enum CallSite {
    SITE_COLD,
    SITE_PLAIN,
    SITE_IN_LONG_LOOP,
    SITE_IN_SHORT_FUNCTION,
    SITE_IN_SHORT_LOOP,
    SITE_RECURSIVE,
    SITE_SOLE_IN_LOOP, // the callee has no other call, so it is compiled just once more
    SITE_HOT,
} CallSite;

// The heaviest callees that are inlined. Heavier ones save a smaller share of their time, and cost
// compile time and code size at each call.
typedef struct Allowance {
    uint32_t weight;
    uint32_t
        leaf_weight; // with no call and no loop. It also frees its caller from saving registers
    bool takes_early_exit;
} Allowance;

static const Allowance allowances[] = {
    [SITE_COLD] = {6, 6, false}, // about as much code as the call itself
    [SITE_PLAIN] = {6, 14, false},
    [SITE_IN_LONG_LOOP] = {6, 36, false},
    [SITE_IN_SHORT_FUNCTION] = {16, 30, false},
    [SITE_IN_SHORT_LOOP] = {16, 80, true},
    [SITE_RECURSIVE] = {40, 40, true},
    [SITE_SOLE_IN_LOOP] = {100, 100, true},
    [SITE_HOT] = {300, 300, true},
};

uint32_t inlining_budget(uint32_t size) {
    uint32_t full = MIN(size, FULLY_INLINING_SIZE);
    return INLINING_HEAD_START + full + (size - full) / LARGE_INLINING_DIVISOR;
}

uint32_t hot_inlining_budget(uint32_t size) {
    return MIN(HOT_HEAD_START + size / HOT_INLINING_DIVISOR,
               INLINING_HEAD_START + MOST_HOT_GROWTH * size);
}

static bool is_leaf(const Function *callee) {
    return !callee->has_calls && !callee->has_loops;
}

// Whether it looks like __multi3, which has the place for a product and the words of two factors.
// Lowering leaves little of it, above all where the high words are zero.
static bool is_wide_multiply(const Module *module, const Function *callee) {
    static const ValueType words[] = {TYPE_I64, TYPE_I64, TYPE_I64, TYPE_I64};
    const FunctionType *type = &module->types[callee->type].function;
    return is_leaf(callee) && callee->body_size <= LARGEST_WIDE_MULTIPLY &&
           type->parameter_count == 1 + COUNT_OF(words) && type->result_count == 0 &&
           memcmp(type->parameters + 1, words, sizeof words) == 0;
}

static CallSite classify_site(const Function *callee, const CallContext *context) {
    if (context->heat != CALL_UNCOUNTED) {
        return context->heat == CALL_HOT ? SITE_HOT : SITE_COLD;
    }
    if (callee == context->compiled) {
        return SITE_RECURSIVE;
    }
    if (context->loop_size > LONGEST_SHORT_LOOP) {
        return SITE_IN_LONG_LOOP;
    }
    if (context->loop_size > 0) {
        bool is_sole = context->inlining_depth == 0 && callee->sole_call != NO_INDEX;
        return is_sole ? SITE_SOLE_IN_LOOP : SITE_IN_SHORT_LOOP;
    }
    return context->compiled->body_size <= LONGEST_SHORT_FUNCTION ? SITE_IN_SHORT_FUNCTION
                                                                  : SITE_PLAIN;
}

static bool is_light_enough(const Function *callee, const Allowance *allowance) {
    return callee->weight <= (is_leaf(callee) ? allowance->leaf_weight : allowance->weight);
}

bool is_inlined_when_hot(const Function *callee) {
    return callee->can_be_inlined && is_light_enough(callee, &allowances[SITE_HOT]);
}

static bool spend(uint32_t *budget, uint32_t bytes, bool is_recursive) {
    uint32_t cost = is_recursive ? bytes / RECURSION_DIVISOR + 1 : bytes;
    if (cost > *budget) {
        return false;
    }
    *budget -= cost;
    return true;
}

Inlining choose_inlining(const Module *module, uint32_t function, const CallContext *context,
                         uint32_t *budget) {
    const Function *callee = &module->functions[function];
    const Label *handler = context->handler;
    if (context->never_returns || context->inlining_depth == MAX_INLINING_DEPTH ||
        (handler != NULL && handler->carried.count > MOST_LOCALS_SAVED_FOR_INLINED_THROW)) {
        return INLINE_NOTHING;
    }
    if (is_wide_multiply(module, callee) && spend(budget, WIDE_MULTIPLY_COST, false)) {
        return INLINE_WHOLE;
    }
    const Allowance *allowance = &allowances[classify_site(callee, context)];
    bool is_recursive = callee == context->compiled;
    if (is_light_enough(callee, allowance) &&
        (!is_recursive || context->inlining_depth < DEEPEST_RECURSION) &&
        spend(budget, callee->body_size, is_recursive)) {
        return INLINE_WHOLE;
    }
    EarlyExit exit = callee->early_exit;
    if (allowance->takes_early_exit && exit.head_size > 0 && !context->is_metered &&
        spend(budget, exit.head_size + exit.tail_size + EARLY_EXIT_OVERHEAD, is_recursive)) {
        return INLINE_EARLY_EXIT;
    }
    return INLINE_NOTHING;
}
