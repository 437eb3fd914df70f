// Recognizes a rotation that is written as two shifts, also with other terms between them, and
// turns a rotation by a negated count the other way.
#include "lower/optimize/optimize.h"

enum {
    MOST_TERMS = 8 // on each side of the operator
};

typedef struct Terms {
    SsaValue values[MOST_TERMS];
    unsigned count;
} Terms;

static Terms collect_terms(const Lowering *lowering, SsaOp op, SsaValue value) {
    Terms terms = {{value}, 1};
    for (unsigned i = 0; i < terms.count && terms.count < MOST_TERMS;) {
        const SsaInstruction *term = built(lowering, terms.values[i]);
        if (term->op == op && term->block == open_block(lowering)) {
            terms.values[i] = term->operands[0];
            terms.values[terms.count++] = term->operands[1];
        } else {
            i++;
        }
    }
    return terms;
}

// Looks through what leaves the low bits of a count alone.
static SsaValue bare_count(const Lowering *lowering, SsaValue count, unsigned width) {
    for (unsigned step = 0; step < 2; step++) {
        const SsaInstruction *instruction = built(lowering, count);
        uint64_t mask = 0;
        if (instruction->op == SSA_EXTEND_U || instruction->op == SSA_EXTEND_S ||
            (instruction->op == SSA_AND && is_constant(lowering, instruction->operands[1], &mask) &&
             (~mask & (width - 1)) == 0)) {
            count = instruction->operands[0];
        }
    }
    return count;
}

// If the count is -n modulo the width, gives n. Otherwise NO_VALUE.
static SsaValue negated_count(const Lowering *lowering, SsaValue count, unsigned width) {
    const SsaInstruction *difference = built(lowering, bare_count(lowering, count, width));
    uint64_t minuend = 0;
    if (difference->op == SSA_SUB && is_constant(lowering, difference->operands[0], &minuend) &&
        minuend % width == 0) {
        return bare_count(lowering, difference->operands[1], width);
    }
    return NO_VALUE;
}

// Gives a rotation to the left as one to the right where that is cheaper, or else NO_VALUE. AArch64
// has no other kind, and one negation there serves every rotation by that count.
static SsaValue rotate_right_instead(Lowering *lowering, SsaValue value, SsaValue count) {
    SsaType type = type_of(lowering, value);
    SsaValue negated = negated_count(lowering, count, ssa_type_width(type));
    if (negated != NO_VALUE) {
        return make_binary(lowering, SSA_ROTR, value, make_resized(lowering, type, negated));
    }
    if (lowering->facts->options.target != TARGET_AARCH64) {
        return NO_VALUE;
    }
    negated = make_binary(lowering, SSA_SUB, make_constant(lowering, type, 0), count);
    return make_binary(lowering, SSA_ROTR, value, negated);
}

static SsaValue rotate_left(Lowering *lowering, SsaValue value, SsaValue count) {
    SsaValue rotated = rotate_right_instead(lowering, value, count);
    return rotated != NO_VALUE ? rotated : make_binary(lowering, SSA_ROTL, value, count);
}

// With a variable count only OR is a rotation: at zero, both shifts give the whole value.
static SsaValue join_shifts(Lowering *lowering, SsaOp op, SsaValue first, SsaValue second) {
    const SsaInstruction *up = built(lowering, first);
    const SsaInstruction *down = built(lowering, second);
    if (up->op == SSA_SHR_U) {
        SWAP(up, down);
    }
    if (up->op != SSA_SHL || down->op != SSA_SHR_U || up->operands[0] != down->operands[0]) {
        return NO_VALUE;
    }
    unsigned width = ssa_type_width(up->type);
    SsaValue up_count = up->operands[1];
    SsaValue down_count = down->operands[1];
    uint64_t up_bits = 0;
    uint64_t down_bits = 0;
    bool rotates = false;
    if (is_constant(lowering, up_count, &up_bits)) {
        rotates = is_constant(lowering, down_count, &down_bits) && up_bits + down_bits == width;
    } else if (op == SSA_OR) {
        rotates =
            negated_count(lowering, up_count, width) == bare_count(lowering, down_count, width) ||
            negated_count(lowering, down_count, width) == bare_count(lowering, up_count, width);
    }
    return rotates ? rotate_left(lowering, up->operands[0], up_count) : NO_VALUE;
}

static SsaValue join_other_terms(Lowering *lowering, SsaOp op, SsaValue sum, const Terms *terms,
                                 unsigned skipped) {
    for (unsigned i = 0; i < terms->count; i++) {
        if (i != skipped) {
            sum = make_binary(lowering, op, sum, terms->values[i]);
        }
    }
    return sum;
}

static bool may_hold_shift(const Lowering *lowering, SsaOp op, SsaValue value) {
    SsaOp inner = built(lowering, value)->op;
    return inner == op || inner == SSA_SHL || inner == SSA_SHR_U;
}

// Two shifts on one side were joined when that side was built.
SsaValue rewrite_rotation(Lowering *lowering, const SsaInstruction *source,
                          const SsaValue *operands) {
    SsaOp op = source->op;
    SsaValue left = operands[0];
    SsaValue right = operands[1];
    if (op == SSA_ROTL) {
        return rotate_right_instead(lowering, left, right);
    }
    if (!may_hold_shift(lowering, op, right) || !may_hold_shift(lowering, op, left)) {
        return NO_VALUE;
    }
    Terms left_terms = collect_terms(lowering, op, left);
    Terms right_terms = collect_terms(lowering, op, right);
    for (unsigned i = 0; i < left_terms.count; i++) {
        for (unsigned j = 0; j < right_terms.count; j++) {
            SsaValue sum = join_shifts(lowering, op, left_terms.values[i], right_terms.values[j]);
            if (sum != NO_VALUE) {
                sum = join_other_terms(lowering, op, sum, &left_terms, i);
                return join_other_terms(lowering, op, sum, &right_terms, j);
            }
        }
    }
    return NO_VALUE;
}
