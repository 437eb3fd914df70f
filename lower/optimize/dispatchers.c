// Finds a dispatcher's expected cases by comparisons, and leaves its jump table out of line.
//
// A dispatcher is a switch that stands in for the jumps that wasm lacks. Go starts each function
// with one. Its index is zero on a call, a constant after a backward jump, and anything else only
// when a goroutine resumes.
#include "lower/optimize/optimize.h"

enum {
    // Past these the comparisons cost more than the table.
    MOST_EXPECTED_SUCCESSORS = 16,
    MOST_DISPATCHER_RANGES = 64,
};

typedef struct Dispatchers {
    bool is_resumable;
} Dispatchers;

// Go's functions take the place to resume at, and give whether their caller must unwind too.
static bool has_resumable_type(const Lowering *lowering) {
    const FunctionType *type =
        module_function_type(lowering->facts->module, input_of(lowering)->index);
    return type->parameter_count == 1 && type->result_count == 1;
}

// Whether all cases but the first are ways into the middle of code that runs on from the first.
static bool only_resumes(const Lowering *lowering, const Switch *choice) {
    const SsaFunction *input = input_of(lowering);
    for (uint32_t i = 1; i < choice->source->cases.count; i++) {
        if (choice->cases[i] < choice->cases[i - 1]) {
            return false;
        }
    }
    BlockId previous = 0;
    for (uint32_t i = 1; i < choice->successor_count; i++) {
        BlockId edge = ssa_successor(input, choice->source->block, i);
        if (ssa_at(input, ssa_block(input, edge)->first)->op != SSA_JUMP ||
            ssa_successor(input, edge, 0) <= previous) {
            return false;
        }
        previous = ssa_successor(input, edge, 0);
    }
    return true;
}

// Marks where a dispatcher is expected to go, and gives the number of those successors. It is zero
// for any other switch.
static uint32_t expect_successors(const Lowering *lowering, const Switch *choice) {
    const SsaFunction *input = input_of(lowering);
    const SsaBlock *block = ssa_block(input, choice->source->block);
    const SsaInstruction *index = ssa_at(input, choice->source->operands[0]);
    if (index->op == SSA_ARGUMENT) {
        choice->is_searched[choice->cases[0]] = true;
        return choice->source->block == 0 && has_resumable_type(lowering) &&
               only_resumes(lowering, choice);
    }
    if (index->op != SSA_PARAMETER || index->block != choice->source->block ||
        !block->is_loop_header) {
        return 0;
    }
    uint32_t count = 0;
    for (uint32_t edge = 0; edge < block->predecessors.count; edge++) {
        const SsaInstruction *given = ssa_at(input, *argument_of(input, index, edge));
        bool is_entry_value = input->enters_at_loop && given->block == 0;
        if (given->op != SSA_CONSTANT && given->op != SSA_ARGUMENT && !is_entry_value) {
            return 0;
        }
        uint32_t successor = successor_for(choice, given->op == SSA_CONSTANT ? given->bits : 0);
        count += !choice->is_searched[successor];
        choice->is_searched[successor] = true;
    }
    return count;
}

// Go's own branches only jump. One that makes a call is a panic or grows the stack, and one that
// tests a call's result unwinds.
SsaBranchHint hint_for_resumable(const SsaFunction *input, const SsaInstruction *branch) {
    if (ssa_at(input, branch->operands[0])->op == SSA_RESULT) {
        return BRANCH_UNLIKELY;
    }
    const SsaInstruction *next = ssa_terminator(input, ssa_successor(input, branch->block, 0));
    const SsaInstruction *tested = next->op == SSA_BRANCH ? ssa_at(input, next->operands[0]) : NULL;
    return tested != NULL && tested->op == SSA_RESULT ? BRANCH_UNLIKELY : BRANCH_UNKNOWN;
}

bool is_resumable(const Lowering *lowering) {
    const Dispatchers *found = lowering->states[OPTIMIZATION_DISPATCHERS];
    return found != NULL && found->is_resumable;
}

bool search_dispatcher(Lowering *lowering, const Switch *choice) {
    if (!is_enabled(lowering, OPTIMIZATION_DISPATCHERS)) {
        return false;
    }
    uint32_t expected = expect_successors(lowering, choice);
    bool expects_few = expected <= MOST_EXPECTED_SUCCESSORS;
    if (expected == 0 || !expects_few) {
        memset(choice->is_searched, false, choice->successor_count);
    }
    if (expected == 0) {
        return false;
    }
    choice->is_searched[choice->cases[0]] |= !expects_few;
    STATE_OF(lowering, OPTIMIZATION_DISPATCHERS, Dispatchers)->is_resumable =
        has_resumable_type(lowering);
    if (search_successors(lowering, choice, MOST_DISPATCHER_RANGES, expects_few)) {
        log_applied(lowering, OPTIMIZATION_DISPATCHERS);
    }
    return true;
}
