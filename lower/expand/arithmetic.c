// Expands the arithmetic that may trap, or that no target has: division, truncation, wide
// arithmetic and canonical NaNs.
#include "lower/expand/expansions.h"

SsaValue expand_division(Lowering *lowering, SsaOp op, SsaValue dividend, SsaValue divisor) {
    const SsaFunction *function = output_of(lowering);
    SsaType type = type_of(lowering, dividend);
    make_trap_if(lowering, make_immediate(lowering, SSA_EQ, divisor, 0), TRAP_DIVIDE_BY_ZERO);
    uint64_t sign_bit = ssa_sign_bit(type);
    bool may_overflow = (ssa_possible_bits(function, dividend) & sign_bit) != 0 &&
                        ssa_possible_bits(function, divisor) == ssa_type_mask(type);
    if (may_overflow && op == SSA_DIV_S) {
        SsaValue not_least = make_immediate(lowering, SSA_XOR, dividend, sign_bit);
        SsaValue either =
            make_binary(lowering, SSA_OR, not_least, make_immediate(lowering, SSA_ADD, divisor, 1));
        make_trap_if(lowering, make_immediate(lowering, SSA_EQ, either, 0), TRAP_INTEGER_OVERFLOW);
    } else if (may_overflow && op == SSA_REM_S) {
        // Both 1 and -1 leave no remainder, and the first cannot overflow.
        SsaValue is_minus_one = make_immediate(lowering, SSA_EQ, divisor, UINT64_MAX);
        divisor = make_select(lowering, is_minus_one, make_constant(lowering, type, 1), divisor);
    }
    return make_binary(lowering, op, dividend, divisor);
}

// Truncation

static SsaValue compare_with(Lowering *lowering, SsaOp op, SsaValue value, double bound) {
    return make_immediate(lowering, op, value, ssa_float_bits(type_of(lowering, value), bound));
}

static void check_range(Lowering *lowering, SsaValue value, double least, double limit) {
    make_trap_if(lowering, make_binary(lowering, SSA_FNE, value, value), TRAP_INVALID_CONVERSION);
    make_trap_if(lowering, compare_with(lowering, SSA_FGE, value, limit), TRAP_INTEGER_OVERFLOW);
    // Where the type cannot hold one less than the least, nothing lies between the two.
    bool has_fractions = least == 0 || (least == INT32_MIN && type_of(lowering, value) == SSA_F64);
    SsaValue is_too_low = has_fractions ? compare_with(lowering, SSA_FLE, value, least - 1)
                                        : compare_with(lowering, SSA_FLT, value, least);
    make_trap_if(lowering, is_too_low, TRAP_INTEGER_OVERFLOW);
}

// Whether the code has tested the range itself, as LLVM's does where C must not trap.
static bool is_known_in_range(Lowering *lowering, SsaValue value, bool is_signed, double limit) {
    SsaValue in_range = NO_VALUE;
    if (is_signed) {
        SsaValue magnitude = make_unary(lowering, SSA_FABS, type_of(lowering, value), value);
        in_range = compare_with(lowering, SSA_FLT, magnitude, limit);
    } else {
        SsaValue is_below = compare_with(lowering, SSA_FLT, value, limit);
        in_range =
            make_binary(lowering, SSA_AND, is_below, compare_with(lowering, SSA_FGE, value, 0));
    }
    bool is_true = false;
    return condition_is_known(lowering, in_range, &is_true) && is_true;
}

SsaValue expand_truncation(Lowering *lowering, SsaOp op, SsaType type, SsaValue operand) {
    bool is_signed = op == SSA_TRUNC_S;
    double limit = (double)ssa_sign_bit(type) * (is_signed ? 1 : 2);
    if (ssa_op_has(op, SSA_TRAPS_UNTIL_LOWERED) &&
        !is_known_in_range(lowering, operand, is_signed, limit)) {
        check_range(lowering, operand, is_signed ? -limit : 0, limit);
    }
    return make_unary(lowering, op, type, operand);
}

// AArch64 saturates by itself. x86-64 gives the smallest integer wherever that would be needed, so
// a test for it keeps the rest out of the way.
SsaValue expand_saturation(Lowering *lowering, SsaType type, SsaValue operand) {
    if (lowering->facts->options.target != TARGET_X86_64 ||
        built(lowering, operand)->op == SSA_CONSTANT) {
        return make_unary(lowering, SSA_TRUNC_SAT_S, type, operand);
    }
    SsaValue truncated = make_unary(lowering, SSA_TRUNC_S, type, operand);
    SsaValue is_exact = make_immediate(lowering, SSA_NE, truncated, ssa_sign_bit(type));
    BlockId done = new_block(lowering);
    make_jump_if(lowering, is_exact, BRANCH_LIKELY, done, truncated);
    make_jump(lowering, done, make_unary(lowering, SSA_TRUNC_SAT_S, type, operand));
    start_block(lowering, done);
    return ssa_parameter(builder_of(lowering), type);
}

// Wide arithmetic

SsaValue expand_wide_arithmetic(Lowering *lowering, const SsaWasmOperation *operation) {
    SsaValue words[OPCODE_MAX_OPERANDS] = {0};
    for (uint32_t i = 0; i < opcode_info(operation->opcode)->operand_count; i++) {
        words[i] = operand(lowering, i);
    }
    SsaValue halves[2];
    if (operation->opcode == OPCODE_I64_ADD128 || operation->opcode == OPCODE_I64_SUB128) {
        SsaOp op = operation->opcode == OPCODE_I64_ADD128 ? SSA_ADD : SSA_SUB;
        halves[0] = make_binary(lowering, op, words[0], words[2]);
        SsaValue high = make_binary(lowering, op, words[1], words[3]);
        SsaValue carry =
            make_binary(lowering, SSA_LT_U, op == SSA_ADD ? halves[0] : words[0], words[2]);
        halves[1] = make_binary(lowering, op, high, make_wide(lowering, carry));
    } else {
        SsaOp high = operation->opcode == OPCODE_I64_MUL_WIDE_S ? SSA_MUL_HIGH_S : SSA_MUL_HIGH_U;
        halves[0] = make_binary(lowering, SSA_MUL, words[0], words[1]);
        halves[1] = make_binary(lowering, high, words[0], words[1]);
    }
    define_results(lowering, halves);
    return NO_VALUE;
}

// Canonical NaNs

// The type of the floats in which the operation may make a NaN, or SSA_VOID.
static SsaType nan_lane_type(SsaOp op, SsaType type) {
    switch (op) {
    case SSA_FADD ... SSA_FMAX:
    case SSA_FSQRT ... SSA_FNEAREST:
    case SSA_PROMOTE:
    case SSA_DEMOTE:
        return type;
    case SSA_F32X4_SQRT ... SSA_F32X4_MAX:
    case SSA_F32X4_CEIL ... SSA_F32X4_NEAREST:
    case SSA_F32X4_DEMOTE_F64X2_ZERO:
    case SSA_F32X4_RELAXED_MADD:
    case SSA_F32X4_RELAXED_NMADD:
    case SSA_F32X4_RELAXED_MIN:
    case SSA_F32X4_RELAXED_MAX:
        return SSA_F32;
    case SSA_F64X2_SQRT ... SSA_F64X2_MAX:
    case SSA_F64X2_CEIL:
    case SSA_F64X2_FLOOR:
    case SSA_F64X2_TRUNC:
    case SSA_F64X2_NEAREST:
    case SSA_F64X2_PROMOTE_LOW_F32X4:
    case SSA_F64X2_RELAXED_MADD:
    case SSA_F64X2_RELAXED_NMADD:
    case SSA_F64X2_RELAXED_MIN:
    case SSA_F64X2_RELAXED_MAX:
        return SSA_F64;
    default:
        return SSA_VOID;
    }
}

SsaValue canonicalize_nans(Lowering *lowering, SsaOp op, SsaValue value) {
    static const uint64_t canonical_nans[] = {
        [SSA_F32] = 0x7fc00000, [SSA_F64] = 0x7ff8000000000000};
    SsaBuilder *builder = builder_of(lowering);
    SsaType type = type_of(lowering, value);
    SsaType lane_type = nan_lane_type(op, type);
    if (lane_type == SSA_VOID) {
        return value;
    }
    SsaValue nan = make_constant(lowering, lane_type, canonical_nans[lane_type]);
    if (type != SSA_V128) {
        return make_select(lowering, make_binary(lowering, SSA_FNE, value, value), nan, value);
    }
    bool is_single = lane_type == SSA_F32;
    SsaValue operands[] = {value, value, 0};
    operands[2] =
        ssa_vector_operation(builder, is_single ? SSA_F32X4_NE : SSA_F64X2_NE, type, operands, 0);
    operands[0] =
        ssa_vector_operation(builder, is_single ? SSA_F32X4_SPLAT : SSA_F64X2_SPLAT, type, &nan, 0);
    return ssa_vector_operation(builder, SSA_V128_BITSELECT, type, operands, 0);
}
