// AArch64 tiles for arithmetic on integer lanes, and for bitwise operations on vectors.
//
// Each row names a NEON opcode and a lane size. A relaxed operation behaves as its exact
// counterpart does.
#include "munch/a64/tiles.h"

static bool match_bit_select(Match *match) {
    return a64_finish(match, A64(A64_BITSELECT, A64_8,
                                 .sources = {match->left, match->right, match->root->operands[2]}));
}

// a op inner(b) and a op inner(b, c), as one instruction: mla, mlal, adalp, addw, bic, orn.
static bool match_fused(Match *match) {
    const SsaInstruction *inner = tile_absorb(match, match->right, a64_row_inner(match));
    if (inner == NULL) {
        return false;
    }
    A64Instruction operation = a64_row(match);
    operation.sources[1] = inner->operands[0];
    operation.sources[2] = inner->operands[1];
    return a64_finish(match, &operation);
}

static bool match_shift_immediate(Match *match) {
    A64Instruction shift = a64_row(match);
    int64_t count = 0;
    if (!tile_is_constant(match, match->right, &count)) {
        return false;
    }
    shift.amount = (uint64_t)count % a64_bits(shift.size);
    if (shift.amount == 0) {
        tile_alias(match, match->left);
        return true;
    }
    return a64_finish(match, &shift);
}

// a + (b >> n): ssra, usra.
static bool match_shift_accumulate(Match *match) {
    A64Instruction shift = a64_row(match);
    int64_t count = 0;
    shift.sources[1] = tile_absorb_with_constant(match, match->right, a64_row_inner(match), &count);
    shift.amount = (uint64_t)count % a64_bits(shift.size);
    return shift.sources[1] != NO_VALUE && shift.amount != 0 && a64_finish(match, &shift);
}

// The hardware shifts each lane left by the signed low byte of another's.
static bool finish_shift(Match *match, bool is_rightwards) {
    A64Instruction shift = a64_row(match);
    Vreg count = a64_step(match, SSA_I32,
                          A64(A64_AND_IMMEDIATE, A64_32, .sources = {match->right},
                              .immediate = a64_bits(shift.size) - 1));
    if (is_rightwards) {
        count = a64_step(match, SSA_I32, A64(A64_SUB, A64_32, .sources = {A64_USE_ZERO, count}));
    }
    shift.sources[1] = a64_step(match, SSA_V128, A64(A64_DUP_INTEGER, A64_8, .sources = {count}));
    return a64_finish(match, &shift);
}

static bool match_shift_left(Match *match) {
    return finish_shift(match, false);
}

static bool match_shift_right(Match *match) {
    return finish_shift(match, true);
}

// There is no such instruction. Modulo 2^64 the product is the low halves' plus the sum of the two
// cross products shifted up by 32.
static bool match_multiply_64(Match *match) {
    Vreg swapped = a64_step(match, SSA_V128, A64(A64_VREV64, A64_32, .sources = {match->right}));
    Vreg crosses =
        a64_step(match, SSA_V128, A64(A64_VMUL, A64_32, .sources = {swapped, match->left}));
    Vreg sums = a64_step(match, SSA_V128, A64(A64_VUADDLP, A64_32, .sources = {crosses}));
    Vreg high = a64_step(match, SSA_V128, A64(A64_VSHL, A64_64, .sources = {sums}, .amount = 32));
    Vreg left = a64_step(match, SSA_V128, A64(A64_VXTN, A64_32, .sources = {match->left}));
    Vreg right = a64_step(match, SSA_V128, A64(A64_VXTN, A64_32, .sources = {match->right}));
    return a64_finish(match, A64(A64_VUMLAL, A64_32, .sources = {high, left, right}));
}

// Writes the widened products, and gives the instruction that adds them in pairs.
static A64Instruction sum_of_products(Match *match) {
    A64Instruction multiply = a64_row(match);
    Vreg low = a64_step(match, SSA_V128, &multiply);
    multiply.is_upper = true;
    Vreg high = a64_step(match, SSA_V128, &multiply);
    return *A64(A64_VADDP, multiply.size + 1, .sources = {low, high});
}

static bool match_dot(Match *match) {
    A64Instruction sum = sum_of_products(match);
    return a64_finish(match, &sum);
}

static bool match_dot_add(Match *match) {
    A64Instruction sum = sum_of_products(match);
    Vreg pairs = a64_step(match, SSA_V128, &sum);
    return a64_finish(match,
                      A64(A64_VSADALP, A64_16, .sources = {match->root->operands[2], pairs}));
}

static bool match_narrow(Match *match) {
    A64Instruction narrow = a64_row(match);
    narrow.sources[0] = a64_step(match, SSA_V128, &narrow);
    narrow.opcode = narrow.opcode == A64_VSQXTN ? A64_VSQXTN2 : A64_VSQXTUN2;
    return a64_finish(match, &narrow);
}

// One row for each shape of a group.
#define UP_TO_16(name, matcher, opcode) \
    LANES_TILE(I8X16_##name, matcher, opcode, 8), LANES_TILE(I16X8_##name, matcher, opcode, 16)
#define UP_TO_32(name, matcher, opcode) \
    UP_TO_16(name, matcher, opcode), LANES_TILE(I32X4_##name, matcher, opcode, 32)
#define INTEGERS(name, matcher, opcode) \
    UP_TO_32(name, matcher, opcode), LANES_TILE(I64X2_##name, matcher, opcode, 64)

#define FUSED(op, inner, opcode, bits, is_upper) \
    TILE_EITHER_ORDER(op, fused, A64_ROW(opcode, bits, is_upper, inner))

// An addition of what widens one half of narrow lanes.
#define ADD_WIDENED(wide, narrow, bits, half, is_upper, sign)                                   \
    FUSED(wide##_ADD, wide##_EXTEND_##half##_##narrow##_##sign, V##sign##ADDW, bits, is_upper), \
        FUSED(wide##_ADD, wide##_EXTMUL_##half##_##narrow##_##sign, V##sign##MLAL, bits, is_upper)

#define PAIRWISE(wide, narrow, bits, sign)                                             \
    LANES_TILE(wide##_EXTADD_PAIRWISE_##narrow##_##sign, lanes, V##sign##ADDLP, bits), \
        FUSED(wide##_ADD, wide##_EXTADD_PAIRWISE_##narrow##_##sign, V##sign##ADALP, bits, false)

#define SHIFT_ACCUMULATE(shape, bits)                                                             \
    TILE_EITHER_ORDER(shape##_ADD, shift_accumulate, A64_ROW(VSSRA, bits, false, shape##_SHR_S)), \
        TILE_EITHER_ORDER(shape##_ADD, shift_accumulate,                                          \
                          A64_ROW(VUSRA, bits, false, shape##_SHR_U))

const Tile a64_vector_tiles[] = {
    FUSED(V128_AND, V128_NOT, VBIC, 8, false),
    FUSED(V128_OR, V128_NOT, VORN, 8, false),
    LANES_TILE(V128_NOT, lanes, VNOT, 8),
    LANES_TILE(V128_AND, lanes, VAND, 8),
    LANES_TILE(V128_ANDNOT, lanes, VBIC, 8),
    LANES_TILE(V128_OR, lanes, VORR, 8),
    LANES_TILE(V128_XOR, lanes, VEOR, 8),
    TILE(V128_BITSELECT, bit_select, 0),
    INTEGERS(RELAXED_LANESELECT, bit_select, BITSELECT),

    INTEGERS(EQ, lanes, VCMEQ),
    INTEGERS(NE, unequal, VCMEQ),
    INTEGERS(GT_S, lanes, VCMGT),
    INTEGERS(GE_S, lanes, VCMGE),
    INTEGERS(LT_S, mirrored, VCMGT),
    INTEGERS(LE_S, mirrored, VCMGE),
    UP_TO_32(GT_U, lanes, VCMHI),
    UP_TO_32(GE_U, lanes, VCMHS),
    UP_TO_32(LT_U, mirrored, VCMHI),
    UP_TO_32(LE_U, mirrored, VCMHS),

    FUSED(I16X8_ADD, I16X8_MUL, VMLA, 16, false),
    FUSED(I32X4_ADD, I32X4_MUL, VMLA, 32, false),
    TILE(I16X8_SUB, fused, A64_ROW(VMLS, 16, false, I16X8_MUL)),
    TILE(I32X4_SUB, fused, A64_ROW(VMLS, 32, false, I32X4_MUL)),
    FOR_EACH_HALF(ADD_WIDENED, I16X8, I8X16, 8),
    FOR_EACH_HALF(ADD_WIDENED, I32X4, I16X8, 16),
    FOR_EACH_HALF(ADD_WIDENED, I64X2, I32X4, 32),
    PAIRWISE(I16X8, I8X16, 8, S),
    PAIRWISE(I16X8, I8X16, 8, U),
    PAIRWISE(I32X4, I16X8, 16, S),
    PAIRWISE(I32X4, I16X8, 16, U),
    SHIFT_ACCUMULATE(I8X16, 8),
    SHIFT_ACCUMULATE(I16X8, 16),
    SHIFT_ACCUMULATE(I32X4, 32),
    SHIFT_ACCUMULATE(I64X2, 64),

    INTEGERS(ADD, lanes, VADD),
    INTEGERS(SUB, lanes, VSUB),
    INTEGERS(ABS, lanes, VABS),
    INTEGERS(NEG, lanes, VNEG),
    UP_TO_16(ADD_SAT_S, lanes, VSQADD),
    UP_TO_16(ADD_SAT_U, lanes, VUQADD),
    UP_TO_16(SUB_SAT_S, lanes, VSQSUB),
    UP_TO_16(SUB_SAT_U, lanes, VUQSUB),
    UP_TO_16(AVGR_U, lanes, VURHADD),
    UP_TO_32(MIN_S, lanes, VSMIN),
    UP_TO_32(MIN_U, lanes, VUMIN),
    UP_TO_32(MAX_S, lanes, VSMAX),
    UP_TO_32(MAX_U, lanes, VUMAX),
    LANES_TILE(I8X16_POPCNT, lanes, VCNT, 8),
    LANES_TILE(I16X8_MUL, lanes, VMUL, 16),
    LANES_TILE(I32X4_MUL, lanes, VMUL, 32),
    TILE(I64X2_MUL, multiply_64, 0),
    LANES_TILE(I16X8_Q15MULR_SAT_S, lanes, VSQRDMULH, 16),
    LANES_TILE(I16X8_RELAXED_Q15MULR_S, lanes, VSQRDMULH, 16),
    LANES_TILE(I32X4_DOT_I16X8_S, dot, VSMULL, 16),
    LANES_TILE(I16X8_RELAXED_DOT_I8X16_I7X16_S, dot, VSMULL, 8),
    LANES_TILE(I32X4_RELAXED_DOT_I8X16_I7X16_ADD_S, dot_add, VSMULL, 8),
    LANES_TILE(I8X16_NARROW_I16X8_S, narrow, VSQXTN, 8),
    LANES_TILE(I8X16_NARROW_I16X8_U, narrow, VSQXTUN, 8),
    LANES_TILE(I16X8_NARROW_I32X4_S, narrow, VSQXTN, 16),
    LANES_TILE(I16X8_NARROW_I32X4_U, narrow, VSQXTUN, 16),

    INTEGERS(SHL, shift_immediate, VSHL),
    INTEGERS(SHR_S, shift_immediate, VSSHR),
    INTEGERS(SHR_U, shift_immediate, VUSHR),
    INTEGERS(SHL, shift_left, VUSHL),
    INTEGERS(SHR_S, shift_right, VSSHL),
    INTEGERS(SHR_U, shift_right, VUSHL),
    {0},
};
