// AArch64 tiles that move values into and out of lanes, and that change a lane's width or type.
#include "munch/a64/tiles.h"

static bool match_extract(Match *match) {
    A64Instruction move = a64_row(match);
    move.amount = match->root->index;
    return a64_finish(match, &move);
}

// Finds a scalar in a vector register: in the lane that the row's inner operation extracts it from
// or, if it is a float, in lane 0 of its own.
static bool find_lane(Match *match, SsaValue scalar, Vreg *vector, unsigned *lane) {
    const SsaInstruction *extraction = tile_absorb(match, scalar, a64_row_inner(match));
    *vector = extraction == NULL ? scalar : extraction->operands[0];
    *lane = extraction == NULL ? 0 : extraction->index;
    return extraction != NULL || !ssa_type_is_integer(tile_at(match, scalar)->type);
}

static bool match_splat(Match *match) {
    A64Instruction splat = a64_row(match);
    unsigned lane = 0;
    if (find_lane(match, match->left, &splat.sources[0], &lane)) {
        splat.opcode = A64_DUP_LANE;
        splat.amount = lane;
    }
    return a64_finish(match, &splat);
}

static bool match_replace(Match *match) {
    A64Instruction insert = a64_row(match);
    unsigned lane = 0;
    insert.amount = match->root->index;
    if (tile_is_number(match, match->right, 0)) {
        insert.sources[1] = A64_USE_ZERO;
    } else if (find_lane(match, match->right, &insert.sources[1], &lane)) {
        insert.opcode = A64_INS_LANE;
        insert.immediate = lane;
    }
    return a64_finish(match, &insert);
}

// Gives each negative lane its own bit, and adds the lanes up.
static bool match_bitmask(Match *match) {
    static const MachineConstant lane_bits[] = {
        [A64_8] = {0x8040201008040201, 0x8040201008040201},
        [A64_16] = {0x0008000400020001, 0x0080004000200010},
        [A64_32] = {0x0000000200000001, 0x0000000800000004},
        [A64_64] = {1, 2},
    };
    A64Size size = match->argument;
    Vreg weights = tile_constant(match, SSA_V128, lane_bits[size].low, lane_bits[size].high);
    Vreg signs = a64_step(match, SSA_V128, A64(A64_VCMLT_ZERO, size, .sources = {match->left}));
    Vreg bits = a64_step(match, SSA_V128, A64(A64_VAND, A64_8, .sources = {signs, weights}));
    if (size == A64_8) {
        // Sixteen bits need wider lanes: put each byte of the upper half above one of the lower.
        Vreg upper =
            a64_step(match, SSA_V128, A64(A64_VEXT, A64_8, .sources = {bits, bits}, .amount = 8));
        bits = a64_step(match, SSA_V128, A64(A64_VZIP1, A64_8, .sources = {bits, upper}));
        size = A64_16;
    }
    Vreg sum =
        a64_step(match, SSA_V128,
                 A64(size == A64_64 ? A64_VADDP_SCALAR : A64_VADDV, size, .sources = {bits}));
    return a64_finish(match, A64(A64_UMOV, A64_32, .sources = {sum}));
}

// Two f64 to two i32, and the reverse, each by way of i64. The row gives the conversion.
static bool match_truncate_and_narrow(Match *match) {
    A64Instruction conversion = a64_row(match);
    Vreg wide = a64_step(match, SSA_V128, &conversion);
    A64Opcode narrow = conversion.opcode == A64_VFCVTZS ? A64_VSQXTN : A64_VUQXTN;
    return a64_finish(match, A64(narrow, A64_32, .sources = {wide}));
}

static bool match_widen_and_convert(Match *match) {
    A64Instruction conversion = a64_row(match);
    A64Opcode widen = conversion.opcode == A64_VSCVTF ? A64_VSSHLL : A64_VUSHLL;
    conversion.sources[0] = a64_step(match, SSA_V128, A64(widen, A64_32, .sources = {match->left}));
    return a64_finish(match, &conversion);
}

#define INTO_LANES(shape, bits, extraction)                                    \
    TILE(shape##_SPLAT, splat, A64_ROW(DUP_INTEGER, bits, false, extraction)), \
        TILE(shape##_REPLACE_LANE, replace, A64_ROW(INS_INTEGER, bits, false, extraction))

#define WIDEN(wide, narrow, bits, half, is_upper, sign)       \
    TILE(wide##_EXTEND_##half##_##narrow##_##sign, lanes,     \
         A64_ROW(V##sign##SHLL, bits, is_upper, NOTHING)),    \
        TILE(wide##_EXTMUL_##half##_##narrow##_##sign, lanes, \
             A64_ROW(V##sign##MULL, bits, is_upper, NOTHING))

const Tile a64_lane_tiles[] = {
    TILE(I8X16_EXTRACT_LANE_S, extract, A64_LANES(SMOV, 8)),
    TILE(I8X16_EXTRACT_LANE_U, extract, A64_LANES(UMOV, 8)),
    TILE(I16X8_EXTRACT_LANE_S, extract, A64_LANES(SMOV, 16)),
    TILE(I16X8_EXTRACT_LANE_U, extract, A64_LANES(UMOV, 16)),
    TILE(I32X4_EXTRACT_LANE, extract, A64_LANES(UMOV, 32)),
    TILE(I64X2_EXTRACT_LANE, extract, A64_LANES(UMOV_64, 64)),
    TILE(F32X4_EXTRACT_LANE, extract, A64_LANES(DUP_SCALAR, 32)),
    TILE(F64X2_EXTRACT_LANE, extract, A64_LANES(DUP_SCALAR, 64)),
    INTO_LANES(I8X16, 8, I8X16_EXTRACT_LANE_U),
    INTO_LANES(I16X8, 16, I16X8_EXTRACT_LANE_U),
    INTO_LANES(I32X4, 32, I32X4_EXTRACT_LANE),
    INTO_LANES(I64X2, 64, I64X2_EXTRACT_LANE),
    INTO_LANES(F32X4, 32, F32X4_EXTRACT_LANE),
    INTO_LANES(F64X2, 64, F64X2_EXTRACT_LANE),

    TILE(I8X16_BITMASK, bitmask, A64_8),
    TILE(I16X8_BITMASK, bitmask, A64_16),
    TILE(I32X4_BITMASK, bitmask, A64_32),
    TILE(I64X2_BITMASK, bitmask, A64_64),

    FOR_EACH_HALF(WIDEN, I16X8, I8X16, 8),
    FOR_EACH_HALF(WIDEN, I32X4, I16X8, 16),
    FOR_EACH_HALF(WIDEN, I64X2, I32X4, 32),
    LANES_TILE(F32X4_DEMOTE_F64X2_ZERO, lanes, VFCVTN, 32),
    LANES_TILE(F64X2_PROMOTE_LOW_F32X4, lanes, VFCVTL, 32),
    LANES_TILE(F32X4_CONVERT_I32X4_S, lanes, VSCVTF, 32),
    LANES_TILE(F32X4_CONVERT_I32X4_U, lanes, VUCVTF, 32),
    LANES_TILE(F64X2_CONVERT_LOW_I32X4_S, widen_and_convert, VSCVTF, 64),
    LANES_TILE(F64X2_CONVERT_LOW_I32X4_U, widen_and_convert, VUCVTF, 64),
    LANES_TILE(I32X4_TRUNC_SAT_F32X4_S, lanes, VFCVTZS, 32),
    LANES_TILE(I32X4_TRUNC_SAT_F32X4_U, lanes, VFCVTZU, 32),
    LANES_TILE(I32X4_RELAXED_TRUNC_F32X4_S, lanes, VFCVTZS, 32),
    LANES_TILE(I32X4_RELAXED_TRUNC_F32X4_U, lanes, VFCVTZU, 32),
    LANES_TILE(I32X4_TRUNC_SAT_F64X2_S_ZERO, truncate_and_narrow, VFCVTZS, 64),
    LANES_TILE(I32X4_TRUNC_SAT_F64X2_U_ZERO, truncate_and_narrow, VFCVTZU, 64),
    LANES_TILE(I32X4_RELAXED_TRUNC_F64X2_S_ZERO, truncate_and_narrow, VFCVTZS, 64),
    LANES_TILE(I32X4_RELAXED_TRUNC_F64X2_U_ZERO, truncate_and_narrow, VFCVTZU, 64),
    {0},
};
