// The passes of lowering, in order.
//
// Instructions are never inserted into a function. It is analyzed in place and then copied once
// through the builder, which folds and numbers what the expansions and optimizations produce.
#include "lower/lower.h"

#include "lower/analysis/frequency.h"
#include "lower/analysis/loops.h"
#include "lower/analysis/prune.h"
#include "lower/copy/notes.h"
#include "lower/expand/expand.h"
#include "lower/layout.h"
#include "lower/optimize/scalar_replacement.h"

static void release_function(const SsaFunction *function) {
    arena_release(function->arena, function->instructions.items);
    arena_release(function->arena, function->blocks.items);
    arena_release(function->arena, function->lists.items);
    arena_release(function->arena, function->wasm_operations.items);
}

// The decoder has inlined them.
static void log_inlined_calls(const SsaFunction *function, OptimizationLog *log) {
    for (uint32_t i = 0; i < function->inlined_calls.count; i++) {
        log_optimization(log, OPTIMIZATION_INLINING, function->inlined_calls.items[i].call);
    }
}

SsaFunction *lower_function(SsaFunction *function, const ModuleFacts *facts, OptimizationLog *log) {
    log_inlined_calls(function, log);
    find_loops(function);
    bool has_references = prune_function(function) || function->local_references > 0;
    Roots roots = {.frame_bytes = function->local_bytes};
    if (has_references) {
        replace_scalars(function, facts, log);
        roots = function->is_superblock ? find_superblock_roots(function) : find_roots(function);
    }

    SsaFunction *lowered = expand_function(function, facts, &roots, log);
    if (lowered->notes != NULL) {
        keep_noted_operations(lowered);
    }
    release_function(function);
    sweep_function(lowered);

    find_loops(lowered); // again, since the copy adds some and removes others
    const float *chances = estimate_branches(lowered);
    const BlockId *order = order_blocks(lowered, chances);
    estimate_frequencies(lowered, order, chances);
    lay_out_blocks(lowered, order);
    return lowered;
}
