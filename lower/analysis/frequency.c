// Estimates how likely each edge is, and from that how often each block runs.
//
// A block is cold if it is a handler, if a hint says so, if all that follows it ends in a trap
// while a sibling does not, or if only cold blocks lead to it. The other chances have been
// counted, or come from heuristics in the manner of Ball and Larus.
#include "lower/analysis/frequency.h"

#include "lower/analysis/loops.h"

// The weight of a successor against 1 for one of which nothing is known.
static const float COLD_WEIGHT = 1.0F / 1024;
static const float LOOP_EXIT_WEIGHT = 1.0F / 12;
static const float EQUALITY_WEIGHT = 0.6F; // equal to a constant, or below zero
static const float CALL_WEIGHT = 0.7F;
static const float RETURN_WEIGHT = 0.4F; // a run of error checks must leave a share for the rest

// A loop with many exits still goes round, and one with none does not run for ever.
static const float FEWEST_ITERATIONS = 4;
static const float MOST_ITERATIONS = 128;
static const float LEAST_EXIT_SHARE = 1e-4F;

// These keep sums and products of frequencies well inside a float.
static const float LEAST_FREQUENCY = 1e-6F;
static const float MOST_FREQUENCY = 1e9F;

enum {
    // An edge that leaves more loops at once is estimated as if it left this many.
    MOST_LOOPS_LEFT = 16,
};

static float clamp(float value, float least, float most) {
    return value < least ? least : value > most ? most : value;
}

// By block: whether every path from it ends in a trap, without a loop on the way.
static bool *find_doomed(const SsaFunction *function) {
    bool *doomed = ARENA_ZEROS(function->arena, bool, function->blocks.count);
    for (BlockId id = function->blocks.count; id-- > 0;) {
        uint32_t count = ssa_block(function, id)->successors.count;
        SsaOp op = ssa_terminator(function, id)->op;
        bool is_doomed = count > 0 || op == SSA_TRAP;
        for (uint32_t i = 0; i < (op == SSA_CATCH ? 1 : count) && is_doomed; i++) {
            is_doomed = doomed[ssa_successor(function, id, i)];
        }
        doomed[id] = is_doomed;
    }
    return doomed;
}

static bool returns_at_once(const SsaFunction *function, BlockId id) {
    if (ssa_terminator(function, id)->op == SSA_JUMP) {
        id = ssa_successor(function, id, 0);
    }
    return ssa_terminator(function, id)->op == SSA_RETURN;
}

// The successor of a branch that its comparison seldom picks, or -1.
static int rarer_outcome(const SsaFunction *function, const SsaInstruction *branch) {
    const SsaInstruction *condition = ssa_at(function, branch->operands[0]);
    uint64_t constant = 0;
    if (condition->op == SSA_AND || condition->op == SSA_OR) {
        return -1;
    }
    if (!ssa_op_has(condition->op, SSA_COMPARES) || condition->op == SSA_NE ||
        condition->op == SSA_FNE) {
        return 1;
    }
    if (condition->op == SSA_EQ || condition->op == SSA_FEQ) {
        return 0;
    }
    if (ssa_is_constant(function, condition->operands[1], &constant) && constant == 0) {
        return condition->op == SSA_LT_S || condition->op == SSA_LE_S   ? 0
               : condition->op == SSA_GT_S || condition->op == SSA_GE_S ? 1
                                                                        : -1;
    }
    return -1;
}

static bool has_weights(const SsaInstruction *terminator) {
    return terminator->op == SSA_SWITCH && terminator->choice.weights.count > 0;
}

static bool is_cold_edge(const SsaFunction *function, const SsaInstruction *terminator,
                         uint32_t number) {
    if (has_weights(terminator)) {
        return ssa_list(function, terminator->choice.weights)[number] == 0;
    }
    if (terminator->op == SSA_BRANCH) {
        return terminator->index == (number == 0 ? BRANCH_UNLIKELY : BRANCH_LIKELY);
    }
    return terminator->op == SSA_CATCH && number == 1;
}

static void weigh_successors(SsaFunction *function, BlockId id, const bool *doomed,
                             float *chances) {
    const SsaBlock *block = ssa_block(function, id);
    const SsaInstruction *terminator = ssa_terminator(function, id);
    bool is_branch = terminator->op == SSA_BRANCH;
    int rarer = is_branch ? rarer_outcome(function, terminator) : -1;
    bool is_hinted = is_branch ? terminator->index != BRANCH_UNKNOWN : has_weights(terminator);
    float total = 0;
    for (uint32_t i = 0; i < block->successors.count; i++) {
        BlockId target = ssa_successor(function, id, i);
        SsaBlock *successor = ssa_block(function, target);
        float weight = 1;
        if (is_cold_edge(function, terminator, i) ||
            (doomed[target] && !doomed[id] && !is_hinted)) {
            successor->is_cold = true;
            weight = COLD_WEIGHT;
        } else if (has_weights(terminator)) {
            weight = (float)ssa_list(function, terminator->choice.weights)[i];
        } else if (is_hinted && terminator->index >= BRANCH_FIRST_COUNTED) {
            weight = branch_hint_chance(i == 0 ? terminator->index
                                               : branch_hint_inverted(terminator->index));
        } else if (successor->loop != block->loop) {
            weight = LOOP_EXIT_WEIGHT;
        } else if (is_branch) {
            weight *= (int)i == rarer ? EQUALITY_WEIGHT : 1;
            weight *= successor->has_call ? CALL_WEIGHT : 1;
            weight *= returns_at_once(function, target) ? RETURN_WEIGHT : 1;
        }
        chances[target] = weight;
        total += weight;
    }
    for (uint32_t i = 0; i < block->successors.count; i++) {
        chances[ssa_successor(function, id, i)] /= total;
    }
}

static bool follows_only_cold_blocks(const SsaFunction *function, BlockId id) {
    for (uint32_t i = 0; i < ssa_block(function, id)->predecessors.count; i++) {
        BlockId predecessor = ssa_predecessor(function, id, i);
        if (predecessor < id && !ssa_block(function, predecessor)->is_cold) {
            return false;
        }
    }
    return id != 0;
}

float *estimate_branches(SsaFunction *function) {
    uint32_t count = function->blocks.count;
    float *chances = ARENA_ARRAY(function->arena, float, count);
    const bool *doomed = find_doomed(function);
    for (BlockId id = 0; id < count; id++) {
        chances[id] = 1;
    }
    for (BlockId id = 0; id < count; id++) {
        SsaBlock *block = ssa_block(function, id);
        block->is_cold |= follows_only_cold_blocks(function, id);
        if (block->successors.count > 1) {
            weigh_successors(function, id, doomed, chances);
        }
    }
    return chances;
}

// A block's share is how often it runs for each time that its loop's header does. Loops are whole
// in the order, so by the time an exit is reached the share that goes round again is known.
typedef struct Flow {
    float entering;  // the share of the block in its home loop
    float returning; // of a header: the share that comes back to it
} Flow;

static float share_of(const SsaFunction *function, const Flow *flows, BlockId id) {
    return ssa_block(function, id)->is_loop_header ? 1 : flows[id].entering;
}

static float exit_share(const Flow *header) {
    return MAX(1 - header->returning, LEAST_EXIT_SHARE);
}

// Restates a share of an inner loop as one of a loop around it.
static float leave_loops(const SsaFunction *function, const Flow *flows, float share, BlockId from,
                         BlockId to) {
    for (unsigned step = 0; from != to && step < MOST_LOOPS_LEFT; step++) {
        share = MIN(share / exit_share(&flows[from]), 1) * flows[from].entering;
        from = ssa_block(function, from)->outer_loop;
    }
    return share;
}

void estimate_frequencies(SsaFunction *function, const BlockId *order, const float *chances) {
    uint32_t count = function->blocks.count;
    Flow *flows = ARENA_ZEROS(function->arena, Flow, count);
    flows[0].entering = 1;
    for (uint32_t i = 0; i < count; i++) {
        BlockId id = order[i];
        const SsaBlock *block = ssa_block(function, id);
        if (block->predecessors.count == 1) {
            BlockId from = ssa_predecessor(function, id, 0);
            flows[id].entering =
                leave_loops(function, flows, share_of(function, flows, from) * chances[id],
                            ssa_block(function, from)->loop, block->loop);
        }
        flows[id].entering = clamp(flows[id].entering, LEAST_FREQUENCY, 1);
        if (block->successors.count == 1) {
            BlockId target = ssa_successor(function, id, 0);
            *(target <= id ? &flows[target].returning : &flows[target].entering) +=
                share_of(function, flows, id);
        }
    }
    for (BlockId id = 0; id < count; id++) {
        SsaBlock *block = ssa_block(function, id);
        BlockId home = home_loop(function, id);
        float frequency = flows[id].entering;
        frequency *= home == NO_BLOCK ? 1 : ssa_block(function, home)->frequency;
        if (block->is_loop_header) {
            frequency *= clamp(1 / exit_share(&flows[id]), FEWEST_ITERATIONS, MOST_ITERATIONS);
        }
        block->frequency = clamp(frequency, LEAST_FREQUENCY, MOST_FREQUENCY);
    }
}
