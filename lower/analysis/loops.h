// The loops of a function, and how they nest.
#pragma once

#include "wasm/ssa/ssa.h"

// Sets `loop`, `outer_loop`, `is_loop_header`, `has_inner_loop` and `loop_has_call` in each block.
void find_loops(SsaFunction *function);

// The loop in which a block stands as a whole. For a header, that is the one around its own.
static inline BlockId home_loop(const SsaFunction *function, BlockId id) {
    const SsaBlock *block = ssa_block(function, id);
    return block->is_loop_header ? block->outer_loop : block->loop;
}

// The last block that jumps back to the header. Every block of an innermost loop is numbered from
// the header to this one, though not every block between the two is in the loop.
static inline BlockId last_latch(const SsaFunction *function, BlockId header) {
    return ssa_predecessor(function, header, ssa_block(function, header)->predecessors.count - 1);
}
