// What one function may cost before it gives up being optimized. docs/limits.md has the sum.
//
// Each budget depends only on the module, so every host and thread makes the same choice.
#pragma once

#include "wasm/ssa/ssa.h"

enum {
    // The most that a thread keeps from one function to the next. With the head start of a large
    // function and an arena's idle chunk, it makes the 64 MiB of a thread.
    MOST_KEPT_BYTES = 24 << 20,
    // Of a function that nobody has called yet. Spending it takes some 30 ms.
    BUDGET_AHEAD = 16 << 20,
};

// For all that the stages hold at once: instructions, operands, block arguments, live ranges, root
// sets, code and debug information. The first line bounds the time of a module of many small
// functions, and the second the memory of a large one. Compiled programs use at most a quarter of
// the first, and about half of the second.
static inline size_t memory_budget(const Function *function) {
    size_t size = function->body_size;
    return MIN((1 << 20) + 8192 * size, (36 << 20) + 180 * size);
}

// A low estimate of what the later stages hold for a function. Compiled programs take up to a
// third more. One that would spend its budget there gives up before them.
static inline size_t least_memory_needed(const SsaFunction *ssa) {
    return 400 * (size_t)ssa->instructions.count + 100 * (size_t)ssa->lists.count +
           600 * (size_t)ssa->blocks.count;
}

// For its code and side tables. Compiled programs make 3 to 5 bytes of each.
static inline size_t code_budget(const Function *function) {
    return 256 + 96 * (size_t)function->body_size;
}

// For its debug information. That repeats names and paths from all over the module, so each
// function also has a share of the module's size, and of an allowance that spares small modules.
// In all that is 64 bytes for each of the module's, and a debugger is given a second copy.
static inline size_t debug_budget(const Module *module, const Function *function) {
    size_t share = ((64 << 10) + 16 * module->bytes.size) / module->function_count;
    return share + 48 * (size_t)function->body_size +
           4 * (function->name.size + function->local_names.size);
}
