// Copies a block that only tests what it is passed into each of its predecessors.
//
// Such blocks come from && and ||, where a producer makes them values, and from inlined functions
// that give a truth. A predecessor that passes a constant then jumps straight to the right
// successor. One that passes a comparison branches on that, and no truth is put in a register.
//
// Nothing that the block defines is used after it, so its successors need no parameters.
#include "lower/copy/loop_copies.h"
#include "lower/optimize/optimize.h"

enum {
    LONGEST_TEST_BLOCK = 12, // with its dead parameters and its constants
    // Each that passes no constant gets a branch of its own.
    MOST_PREDECESSORS = 8,
};

// The parameter, if the condition is one or compares one with a constant, and nothing else uses it.
static SsaValue tested_parameter(const SsaFunction *input, SsaValue condition) {
    const SsaInstruction *test = ssa_at(input, condition);
    if (ssa_op_has(test->op, SSA_COMPARES) && test->flags == 1 &&
        ssa_at(input, test->operands[1])->op == SSA_CONSTANT) {
        condition = test->operands[0];
        test = ssa_at(input, condition);
    }
    return test->op == SSA_PARAMETER && test->flags == 1 ? condition : NO_VALUE;
}

static bool is_passed_a_constant(const SsaFunction *input, const SsaInstruction *parameter) {
    for (uint32_t edge = 0; edge < ssa_block(input, parameter->block)->predecessors.count; edge++) {
        if (ssa_at(input, *argument_of(input, parameter, edge))->op == SSA_CONSTANT) {
            return true;
        }
    }
    return false;
}

bool is_threaded(const Lowering *lowering, BlockId id) {
    const SsaFunction *input = input_of(lowering);
    const SsaBlock *block = ssa_block(input, id);
    const SsaInstruction *branch = ssa_terminator(input, id);
    if (ssa_at(input, block->first)->op != SSA_PARAMETER || branch->op != SSA_BRANCH ||
        block->end - block->first > LONGEST_TEST_BLOCK ||
        block->predecessors.count > MOST_PREDECESSORS || block->is_loop_header ||
        !is_enabled(lowering, OPTIMIZATION_JUMP_THREADING)) {
        return false;
    }
    SsaValue parameter = tested_parameter(input, branch->operands[0]);
    if (parameter == NO_VALUE || ssa_at(input, parameter)->block != id) {
        return false;
    }
    for (SsaValue value = block->first; value + 1 < block->end; value++) {
        if (does_work(ssa_at(input, value)) && value != parameter && value != branch->operands[0]) {
            return false;
        }
    }
    return is_passed_a_constant(input, ssa_at(input, parameter)) &&
           !copies_meet_at(&lowering->copier, id);
}
