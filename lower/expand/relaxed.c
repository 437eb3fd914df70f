// Expands relaxed SIMD into exact operations, for code that must give the same results on every
// machine. Each gets the meaning that it has in the specification's deterministic profile.
#include "lower/expand/expansions.h"

static SsaValue make_vector(Lowering *lowering, SsaOp op, SsaValue left, SsaValue right) {
    return ssa_vector_operation(builder_of(lowering), op, SSA_V128, (SsaValue[]){left, right}, 0);
}

// The product is rounded before it is added.
static SsaValue multiply_and_add(Lowering *lowering, SsaOp op, const SsaValue *operands) {
    bool is_single = op == SSA_F32X4_RELAXED_MADD || op == SSA_F32X4_RELAXED_NMADD;
    SsaValue left = operands[0];
    if (op == SSA_F32X4_RELAXED_NMADD || op == SSA_F64X2_RELAXED_NMADD) {
        left = make_vector(lowering, is_single ? SSA_F32X4_NEG : SSA_F64X2_NEG, left, NO_VALUE);
    }
    SsaValue product =
        make_vector(lowering, is_single ? SSA_F32X4_MUL : SSA_F64X2_MUL, left, operands[1]);
    return make_vector(lowering, is_single ? SSA_F32X4_ADD : SSA_F64X2_ADD, product, operands[2]);
}

static SsaValue add_pairs(Lowering *lowering, SsaValue lanes) {
    return make_vector(lowering, SSA_I32X4_EXTADD_PAIRWISE_I16X8_S, lanes, NO_VALUE);
}

// Both operands are signed, and each sum of two products saturates at 16 bits.
static SsaValue dot_product(Lowering *lowering, SsaValue left, SsaValue right) {
    SsaValue low =
        add_pairs(lowering, make_vector(lowering, SSA_I16X8_EXTMUL_LOW_I8X16_S, left, right));
    SsaValue high =
        add_pairs(lowering, make_vector(lowering, SSA_I16X8_EXTMUL_HIGH_I8X16_S, left, right));
    return make_vector(lowering, SSA_I16X8_NARROW_I32X4_S, low, high);
}

// The operation itself unless it is relaxed and has one exact counterpart.
static SsaOp exact_operation(SsaOp op) {
    switch (op) {
    case SSA_I8X16_RELAXED_SWIZZLE:
        return SSA_I8X16_SWIZZLE;
    case SSA_I32X4_RELAXED_TRUNC_F32X4_S:
        return SSA_I32X4_TRUNC_SAT_F32X4_S;
    case SSA_I32X4_RELAXED_TRUNC_F32X4_U:
        return SSA_I32X4_TRUNC_SAT_F32X4_U;
    case SSA_I32X4_RELAXED_TRUNC_F64X2_S_ZERO:
        return SSA_I32X4_TRUNC_SAT_F64X2_S_ZERO;
    case SSA_I32X4_RELAXED_TRUNC_F64X2_U_ZERO:
        return SSA_I32X4_TRUNC_SAT_F64X2_U_ZERO;
    case SSA_I8X16_RELAXED_LANESELECT ... SSA_I64X2_RELAXED_LANESELECT:
        return SSA_V128_BITSELECT;
    case SSA_F32X4_RELAXED_MIN:
        return SSA_F32X4_MIN;
    case SSA_F32X4_RELAXED_MAX:
        return SSA_F32X4_MAX;
    case SSA_F64X2_RELAXED_MIN:
        return SSA_F64X2_MIN;
    case SSA_F64X2_RELAXED_MAX:
        return SSA_F64X2_MAX;
    case SSA_I16X8_RELAXED_Q15MULR_S:
        return SSA_I16X8_Q15MULR_SAT_S;
    default:
        return op;
    }
}

SsaValue expand_relaxed(Lowering *lowering, SsaOp op, const SsaValue *operands) {
    switch (op) {
    case SSA_F32X4_RELAXED_MADD ... SSA_F64X2_RELAXED_NMADD:
        return multiply_and_add(lowering, op, operands);
    case SSA_I16X8_RELAXED_DOT_I8X16_I7X16_S:
        return dot_product(lowering, operands[0], operands[1]);
    case SSA_I32X4_RELAXED_DOT_I8X16_I7X16_ADD_S: {
        SsaValue sums = add_pairs(lowering, dot_product(lowering, operands[0], operands[1]));
        return make_vector(lowering, SSA_I32X4_ADD, sums, operands[2]);
    }
    default:
        return exact_operation(op) == op
                   ? NO_VALUE
                   : ssa_vector_operation(builder_of(lowering), exact_operation(op), SSA_V128,
                                          operands, 0);
    }
}
