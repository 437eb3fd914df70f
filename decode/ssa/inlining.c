// Hot calls may inline larger callees. Unless it has been counted, a call is taken for hot if it is
// in a loop or is recursive.
#include "decode/ssa/inlining.h"

#include "wasm/limits.h"

enum {
    // A function may inline a head start, its own size up to a limit, and a share of the rest. A
    // huge loop is no sign of a hot call, and the allocator slows down as functions grow.
    INLINING_HEAD_START = 256,
    FULLY_INLINING_SIZE = 1024,
    LARGE_INLINING_DIVISOR = 8,
};

// The largest bodies, in bytes, that are inlined. Larger ones save more calls, and cost compile
// time and code size at each one.
enum {
    INLINED_ANYWHERE = 24, // about as much code as the call itself
    INLINED_WHEN_HOT = 80,
    INLINED_LEAF_WHEN_HOT = 200, // a leaf also frees its caller's loop from saving registers
};

// The survey has budgeted one edge to the handler for each call, and an inlined body may add many.
enum {
    MOST_LOCALS_SAVED_FOR_INLINED_THROW = 64
};

uint32_t inlining_budget(uint32_t size) {
    uint32_t full = MIN(size, FULLY_INLINING_SIZE);
    return INLINING_HEAD_START + full + (size - full) / LARGE_INLINING_DIVISOR;
}

// Whether it looks like __multi3, which has the place for a product and the words of two factors.
// Lowering leaves little of it, above all where the high words are zero.
static bool is_wide_multiply(const Module *module, const Function *callee) {
    static const ValueType words[] = {TYPE_I64, TYPE_I64, TYPE_I64, TYPE_I64};
    const FunctionType *type = &module->types[callee->type].function;
    return type->parameter_count == 1 + COUNT_OF(words) && type->result_count == 0 &&
           memcmp(type->parameters + 1, words, sizeof words) == 0 && !callee->has_calls &&
           !callee->has_loops;
}

// In bytes of the caller's budget.
static uint32_t inlining_cost(const Module *module, const Function *callee) {
    return is_wide_multiply(module, callee) ? MIN(callee->body_size, INLINED_ANYWHERE)
                                            : callee->body_size;
}

static uint32_t largest_cost(const Function *callee, const CallContext *context) {
    bool seems_cold = context->loop_depth == 0 && callee != context->caller;
    if (context->heat == CALL_UNCOUNTED ? seems_cold : context->heat == CALL_COLD) {
        return INLINED_ANYWHERE;
    }
    return callee->has_calls || callee->has_loops ? INLINED_WHEN_HOT : INLINED_LEAF_WHEN_HOT;
}

bool choose_to_inline(const Module *module, uint32_t function, const CallContext *context,
                      uint32_t *budget) {
    const Function *callee = &module->functions[function];
    if (*budget == 0 || context->never_returns || context->inlining_depth == MAX_INLINING_DEPTH) {
        return false;
    }
    const Label *handler = context->handler;
    if (handler != NULL && handler->carried.count > MOST_LOCALS_SAVED_FOR_INLINED_THROW) {
        return false;
    }
    uint32_t cost = inlining_cost(module, callee);
    if (cost > MIN(*budget, largest_cost(callee, context))) {
        return false;
    }
    *budget -= cost;
    return true;
}
