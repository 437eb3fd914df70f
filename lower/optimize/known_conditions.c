// Remembers which way a condition has gone, so that a second branch or check on it can go.
//
// Numbering gives equal conditions one value. Each value has one bucket in a small table, where it
// replaces whatever was there.
#include "lower/optimize/optimize.h"

enum {
    BUCKETS = 32
};

typedef struct KnownCondition {
    SsaValue condition;
    BlockId block; // it holds in the blocks that this one dominates
    bool is_known;
    bool is_true;
} KnownCondition;

typedef struct KnownConditions {
    KnownCondition buckets[BUCKETS];
} KnownConditions;

static KnownCondition *bucket_of(Lowering *lowering, SsaValue condition) {
    KnownConditions *known = STATE_OF(lowering, OPTIMIZATION_KNOWN_CONDITIONS, KnownConditions);
    return &known->buckets[condition % BUCKETS];
}

void learn_condition(Lowering *lowering, SsaValue condition, bool is_true) {
    *bucket_of(lowering, condition) = (KnownCondition){
        .condition = condition,
        .block = open_block(lowering),
        .is_known = is_enabled(lowering, OPTIMIZATION_KNOWN_CONDITIONS),
        .is_true = is_true,
    };
}

void learn_branch(Lowering *lowering) {
    const SsaFunction *function = output_of(lowering);
    BlockId dominator = ssa_block(function, open_block(lowering))->dominator;
    const SsaInstruction *terminator = ssa_terminator(function, dominator);
    if (terminator->op != SSA_BRANCH) {
        return;
    }
    for (uint32_t i = 0; i < 2; i++) {
        if (ssa_successor(function, dominator, i) == open_block(lowering)) {
            learn_condition(lowering, terminator->operands[0], i == 0);
        }
    }
}

bool condition_is_known(Lowering *lowering, SsaValue condition, bool *is_true) {
    uint64_t bits = 0;
    if (is_constant(lowering, condition, &bits)) {
        *is_true = bits != 0;
        return true;
    }
    const KnownCondition *known = bucket_of(lowering, condition);
    if (known->condition != condition || !known->is_known ||
        !dominates_here(lowering, known->block)) {
        return false;
    }
    log_applied(lowering, OPTIMIZATION_KNOWN_CONDITIONS);
    *is_true = known->is_true;
    return true;
}
