// Turns a short branch that is hard to predict into selects.
//
// Both arms must only compute, and meet again at once. They are then both run, and each value that
// they pass to the join is selected. That costs their few cycles every time, and saves the twenty
// of each wrong guess.
#include "lower/copy/loop_copies.h"
#include "lower/copy/notes.h"
#include "lower/optimize/optimize.h"

enum {
    // In simple operations, for both arms and the selects together.
    MOST_SPECULATED_COST = 8,
    MULTIPLY_COST = 3,
    TOO_COSTLY = MOST_SPECULATED_COST + 1,
    // These bound the search.
    MOST_ARM_BLOCKS = 3,
    LONGEST_ARM_BLOCK = 24,
    MOST_PARAMETERS = 16,
};

// A counted branch that goes one way more often than this is predicted well enough.
static const float MOST_LOPSIDED_CHANCE = 0.9F;

// The blocks from one successor of the branch to a join.
typedef struct Arm {
    BlockId blocks[MOST_ARM_BLOCKS];
    uint32_t count;
    BlockId join;
    uint32_t cost;
} Arm;

// A select of floats is slow, and a reference may live in the frame.
static bool is_integer(SsaType type) {
    return type == SSA_I32 || type == SSA_I64;
}

static uint32_t cost_of(const SsaInstruction *instruction) {
    switch (instruction->op) {
    case SSA_ADD:
    case SSA_SUB:
    case SSA_AND ... SSA_GE_U:
    case SSA_EXTEND8_S ... SSA_WRAP:
        return 1;
    case SSA_SELECT:
        return is_integer(instruction->type) ? 1 : TOO_COSTLY;
    case SSA_MUL:
        return MULTIPLY_COST;
    default:
        return TOO_COSTLY;
    }
}

static bool find_arm(const Copier *copier, BlockId id, Arm *arm) {
    const SsaFunction *input = copier->input;
    for (; ssa_block(input, id)->predecessors.count == 1; id = ssa_successor(input, id, 0)) {
        const SsaBlock *block = ssa_block(input, id);
        if (ssa_terminator(input, id)->op != SSA_JUMP || arm->count == MOST_ARM_BLOCKS ||
            block->end - block->first > LONGEST_ARM_BLOCK || is_loop_exit(copier, id)) {
            return false;
        }
        for (SsaValue value = block->first; value + 1 < block->end; value++) {
            arm->cost += does_work(ssa_at(input, value)) ? cost_of(ssa_at(input, value)) : 0;
        }
        arm->blocks[arm->count++] = id;
    }
    arm->join = id;
    return arm->cost <= MOST_SPECULATED_COST;
}

static const SsaInstruction *jump_of(const SsaFunction *input, const Arm *arm) {
    return ssa_terminator(input, arm->blocks[arm->count - 1]);
}

static uint32_t cost_of_selects(const SsaFunction *input, const Arm *arms) {
    const SsaValue *first = ssa_list(input, jump_of(input, &arms[0])->list);
    const SsaValue *second = ssa_list(input, jump_of(input, &arms[1])->list);
    uint32_t cost = 0;
    if (parameter_count(input, arms->join) > MOST_PARAMETERS) {
        return TOO_COSTLY;
    }
    FOR_EACH_LIVE_PARAMETER(value, input, arms->join) {
        const SsaInstruction *parameter = ssa_at(input, value);
        if (first[parameter->index] != second[parameter->index]) {
            cost += is_integer(parameter->type) ? 1 : TOO_COSTLY;
        }
    }
    return cost;
}

// Without counts, only a branch in a loop is taken to matter.
static bool is_hard_to_predict(const SsaFunction *input, const SsaInstruction *branch) {
    if (branch->index >= BRANCH_FIRST_COUNTED) {
        float chance = branch_hint_chance(branch->index);
        return MAX(chance, 1 - chance) < MOST_LOPSIDED_CHANCE;
    }
    return branch->index == BRANCH_UNKNOWN && ssa_block(input, branch->block)->loop != NO_BLOCK;
}

// The instructions get the position of the branch, since they run whichever way it would have gone.
static void speculate(Copier *copier, const Arm *arm) {
    for (uint32_t i = 0; i < arm->count; i++) {
        const SsaBlock *block = ssa_block(copier->input, arm->blocks[i]);
        for (SsaValue source = block->first; source + 1 < block->end; source++) {
            if (does_work(ssa_at(copier->input, source))) {
                copier->source = source;
                copier->client->copy_instruction(copier, ssa_at(copier->input, source));
            }
        }
    }
    copy_arguments(copier, jump_of(copier->input, arm));
}

const SsaInstruction *convert_branch(Lowering *lowering, const SsaInstruction *branch) {
    Copier *copier = &lowering->copier;
    const SsaFunction *input = copier->input;
    Arm arms[2] = {0};
    if (!is_enabled(lowering, OPTIMIZATION_IF_CONVERSION) || !is_hard_to_predict(input, branch) ||
        !find_arm(copier, ssa_successor(input, branch->block, 0), &arms[0]) ||
        !find_arm(copier, ssa_successor(input, branch->block, 1), &arms[1]) ||
        arms[0].join != arms[1].join || is_threaded(lowering, arms[0].join) ||
        arms[0].cost + arms[1].cost + cost_of_selects(input, arms) > MOST_SPECULATED_COST) {
        return NULL;
    }
    log_applied(lowering, OPTIMIZATION_IF_CONVERSION);
    SsaValue condition = copy_of(lowering, branch->operands[0]);
    SsaValue if_true[MOST_PARAMETERS];
    speculate(copier, &arms[0]);
    for (uint32_t i = 0; i < copier->scratch.count; i++) {
        if_true[i] = copier->scratch.items[i];
    }
    speculate(copier, &arms[1]);
    for (uint32_t i = 0; i < copier->scratch.count; i++) {
        SsaValue *argument = &copier->scratch.items[i];
        *argument = make_select(lowering, condition, if_true[i], *argument);
    }
    for (const Arm *arm = arms; arm < arms + COUNT_OF(arms); arm++) {
        for (uint32_t i = 0; i < arm->count; i++) {
            forget_assigned_locals(copier, arm->blocks[i]);
        }
    }
    return jump_of(input, &arms[1]);
}
