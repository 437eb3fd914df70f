// x86-64 tiles for arithmetic on integer lanes, and for bitwise operations on vectors.
//
// Most are one AVX instruction. What the hardware lacks, mostly for lanes of 8 and 64 bits, is a
// short sequence over whole vectors.
#include "munch/x64/tiles.h"

static bool finish(Match *match, X64Opcode opcode, Vreg first, Vreg source) {
    x64_binary(match, match->value, opcode, first, source);
    return true;
}

static Vreg all_ones(Match *match) {
    return x64_splat(match, X64_BYTES, UINT8_MAX);
}

// One instruction that reads each operand once, so that either may be a load.
static Vreg write_with_load(Match *match, Vreg result, X64Opcode opcode, SsaValue first,
                            SsaValue source) {
    X64Operation operation = {.opcode = opcode, .result = result, .first = first};
    if (result == X64_TEMPORARY) {
        operation.result = tile_new_vreg(match, x64_vector_type(match));
    }
    if ((x64_opcode_info[opcode].traits & X64_COMMUTES) != 0) {
        x64_choose_source(match, first, source, x64_vector_size(match), &operation);
    } else {
        operation.source = x64_source(match, source, x64_vector_size(match));
    }
    x64_write(match, &operation);
    return operation.result;
}

static bool match_vector_binary(Match *match) {
    write_with_load(match, match->value, match->argument, match->left, match->right);
    return true;
}

static bool match_vector_reversed(Match *match) {
    write_with_load(match, match->value, match->argument, match->right, match->left);
    return true;
}

static bool match_vector_unary(Match *match) {
    write_with_load(match, match->value, match->argument, NO_VREG, match->left);
    return true;
}

// ---- Bits and comparisons -----------------------------------------------------------------------

static bool match_vector_not(Match *match) {
    return finish(match, X64_VPXOR, match->left, all_ones(match));
}

// a & ~b
static bool match_vector_and_not(Match *match) {
    const SsaInstruction *inverted = tile_absorb(match, match->right, SSA_V128_NOT);
    if (inverted == NULL) {
        return false;
    }
    write_with_load(match, match->value, X64_VPANDN, inverted->operands[0], match->left);
    return true;
}

// The mask is read twice, so it is never the operand that is loaded.
static bool match_bit_select(Match *match) {
    SsaValue mask = match->root->operands[2];
    Vreg chosen = tile_new_vreg(match, x64_vector_type(match));
    x64_write(match,
              &(X64Operation){.opcode = X64_VPAND,
                              .result = chosen,
                              .first = mask,
                              .source = x64_source(match, match->left, x64_vector_size(match))});
    Vreg others = write_with_load(match, X64_TEMPORARY, X64_VPANDN, mask, match->right);
    return finish(match, X64_VPOR, chosen, others);
}

static bool match_lane_select(Match *match) {
    x64_blend(match, match->value, match->argument, match->root->operands[2], match->left,
              match->right);
    return true;
}

// A comparison fills whole bytes, so their top bits are enough to select by.
static bool match_select_by_comparison(Match *match) {
    SsaOp op = tile_at(match, match->root->operands[2])->op;
    bool compares =
        (op >= SSA_I8X16_EQ && op <= SSA_F64X2_GE) || (op >= SSA_I64X2_EQ && op <= SSA_I64X2_GE_S);
    return compares && match_lane_select(match);
}

// The opposite of a comparison. The argument also tells whether to exchange the operands.
static bool match_negated(Match *match) {
    unsigned exchanged = x64_argument_number(match);
    const SsaValue *operands = match->root->operands;
    Vreg opposite = write_with_load(match, X64_TEMPORARY, x64_argument_opcode(match),
                                    operands[exchanged], operands[1 - exchanged]);
    return finish(match, X64_VPXOR, opposite, all_ones(match));
}

// a <= b is min(a, b) == a, and a >= b is max(a, b) == a.
static Vreg compare_by_extreme(Match *match, Vreg result) {
    X64Lane lane = x64_argument_number(match);
    Vreg extreme =
        x64_step(match, X64_FOR_LANE(x64_argument_opcode(match), lane), match->left, match->right);
    return x64_binary(match, result, X64_FOR_LANE(X64_VPCMPEQB, lane), extreme, match->left);
}

static bool match_is_extreme(Match *match) {
    compare_by_extreme(match, match->value);
    return true;
}

static bool match_is_not_extreme(Match *match) {
    Vreg opposite = compare_by_extreme(match, X64_TEMPORARY);
    return finish(match, X64_VPXOR, opposite, all_ones(match));
}

// ---- Arithmetic ---------------------------------------------------------------------------------

static bool match_vector_negate(Match *match) {
    return finish(match, match->argument, x64_splat(match, X64_BYTES, 0), match->left);
}

static bool match_absolute_quadwords(Match *match) {
    Vreg negated = x64_step(match, X64_VPSUBQ, x64_splat(match, X64_BYTES, 0), match->left);
    x64_blend(match, match->value, X64_VBLENDVPD, match->left, negated, match->left);
    return true;
}

// Looks up each half of each byte in a table.
static bool match_count_bits_in_bytes(Match *match) {
    Vreg counts = tile_constant(match, SSA_V128, 0x0302020102010100, 0x0403030203020201);
    Vreg nibble = x64_splat(match, X64_BYTES, 0x0f);
    Vreg shifted = x64_unary_with(match, X64_TEMPORARY, X64_VPSRLW_IMMEDIATE, match->left, 4);
    Vreg low =
        x64_step(match, X64_VPSHUFB, counts, x64_step(match, X64_VPAND, match->left, nibble));
    Vreg high = x64_step(match, X64_VPSHUFB, counts, x64_step(match, X64_VPAND, shifted, nibble));
    return finish(match, X64_VPADDB, low, high);
}

// From three products of halves.
static bool match_multiply_quadwords(Match *match) {
    Vreg left_high = x64_unary_with(match, X64_TEMPORARY, X64_VPSRLQ_IMMEDIATE, match->left, 32);
    Vreg one = x64_step(match, X64_VPMULUDQ, left_high, match->right);
    Vreg right_high = x64_unary_with(match, X64_TEMPORARY, X64_VPSRLQ_IMMEDIATE, match->right, 32);
    Vreg other = x64_step(match, X64_VPMULUDQ, right_high, match->left);
    Vreg high = x64_unary_with(match, X64_TEMPORARY, X64_VPSLLQ_IMMEDIATE,
                               x64_step(match, X64_VPADDQ, one, other), 32);
    return finish(match, X64_VPADDQ, high,
                  x64_step(match, X64_VPMULUDQ, match->left, match->right));
}

// Only -1 times -1 overflows, and nothing else gives 0x8000.
static bool match_fixed_point_multiply(Match *match) {
    Vreg product = write_with_load(match, X64_TEMPORARY, X64_VPMULHRSW, match->left, match->right);
    Vreg overflowed = x64_step(match, X64_VPCMPEQW, product, x64_splat(match, X64_WORDS, 0x8000));
    return finish(match, X64_VPXOR, product, overflowed);
}

// vpmaddubsw takes its first operand as unsigned and its second as signed.
static bool match_add_pairs_of_bytes(Match *match) {
    Vreg ones = x64_splat(match, X64_BYTES, 1);
    bool is_signed = match->argument;
    return finish(match, X64_VPMADDUBSW, is_signed ? ones : match->left,
                  is_signed ? match->left : ones);
}

static bool match_add_pairs_of_signed_words(Match *match) {
    return finish(match, X64_VPMADDWD, match->left, x64_splat(match, X64_WORDS, 1));
}

static bool match_add_pairs_of_unsigned_words(Match *match) {
    Vreg odd = x64_unary_with(match, X64_TEMPORARY, X64_VPSRLD_IMMEDIATE, match->left, 16);
    Vreg even =
        x64_step(match, X64_VPAND, match->left, x64_splat(match, X64_DOUBLEWORDS, UINT16_MAX));
    return finish(match, X64_VPADDD, even, odd);
}

static bool match_dot_product_of_bytes(Match *match) {
    Vreg pairs = write_with_load(match, X64_TEMPORARY, X64_VPMADDUBSW, match->right, match->left);
    Vreg sums = x64_step(match, X64_VPMADDWD, pairs, x64_splat(match, X64_WORDS, 1));
    return finish(match, X64_VPADDD, sums, match->root->operands[2]);
}

// ---- Shifts -------------------------------------------------------------------------------------

// Taken modulo the lane's width.
typedef struct ShiftCount {
    Vreg vector; // NO_VREG for a constant
    int constant;
} ShiftCount;

static ShiftCount shift_count(Match *match, X64Lane lane) {
    int32_t largest = (8 << lane) - 1;
    int32_t constant = 0;
    if (x64_is_immediate(match, match->right, &constant)) {
        return (ShiftCount){NO_VREG, constant & largest};
    }
    Vreg reduced = x64_integer(match, (X64Operation){.opcode = X64_AND_IMMEDIATE,
                                                     .size = 4,
                                                     .result = X64_TEMPORARY,
                                                     .source = x64_value(match->right),
                                                     .immediate = largest});
    return (ShiftCount){x64_unary(match, tile_new_vreg(match, SSA_V128), X64_VMOVD, reduced), 0};
}

static Vreg shift(Match *match, Vreg result, X64Opcode opcode, Vreg value, ShiftCount count) {
    if (count.vector != NO_VREG) {
        return x64_binary(match, result, opcode, value, count.vector);
    }
    return x64_unary_with(match, result, X64_BY_IMMEDIATE(opcode), value, count.constant);
}

static bool match_vector_shift(Match *match) {
    ShiftCount count = shift_count(match, x64_argument_number(match));
    shift(match, match->value, x64_argument_opcode(match), match->left, count);
    return true;
}

// A vector of bytes that are each `byte`, shifted.
static Vreg shifted_byte(Match *match, X64Opcode opcode, unsigned byte, ShiftCount count) {
    if (count.vector == NO_VREG) {
        return x64_splat(match, X64_BYTES,
                         opcode == X64_VPSLLW ? byte << count.constant : byte >> count.constant);
    }
    Vreg words = shift(match, X64_TEMPORARY, opcode, x64_splat(match, X64_WORDS, byte), count);
    return x64_unary(match, X64_TEMPORARY, X64_VPBROADCASTB, words);
}

// Shifts words, and clears the bits that crossed from one byte into the other.
static Vreg shift_bytes(Match *match, Vreg result, X64Opcode opcode, ShiftCount count) {
    Vreg words = shift(match, X64_TEMPORARY, opcode, match->left, count);
    return x64_binary(match, result, X64_VPAND, words,
                      shifted_byte(match, opcode, UINT8_MAX, count));
}

static bool match_shift_bytes(Match *match) {
    shift_bytes(match, match->value, match->argument, shift_count(match, X64_BYTES));
    return true;
}

// After a logical shift, (a ^ sign) - sign extends the sign from its new place.
static bool match_shift_signed_bytes(Match *match) {
    ShiftCount count = shift_count(match, X64_BYTES);
    Vreg logical = shift_bytes(match, X64_TEMPORARY, X64_VPSRLW, count);
    Vreg sign = shifted_byte(match, X64_VPSRLW, 0x80, count);
    return finish(match, X64_VPSUBB, x64_step(match, X64_VPXOR, logical, sign), sign);
}

static bool match_shift_signed_quadwords(Match *match) {
    ShiftCount count = shift_count(match, X64_QUADWORDS);
    Vreg logical = shift(match, X64_TEMPORARY, X64_VPSRLQ, match->left, count);
    Vreg sign = x64_splat(match, X64_QUADWORDS, (uint64_t)1 << (63 - count.constant));
    if (count.vector != NO_VREG) {
        sign = shift(match, X64_TEMPORARY, X64_VPSRLQ, sign, count);
    }
    return finish(match, X64_VPSUBQ, x64_step(match, X64_VPXOR, logical, sign), sign);
}

// What lanes of 8, 16 and 32 bits have in common.
#define NARROW_LANE_TILES(shape, lane)                                         \
    TILE(shape##_ADD, vector_binary, X64_FOR_LANE(X64_VPADDB, lane)),          \
        TILE(shape##_SUB, vector_binary, X64_FOR_LANE(X64_VPSUBB, lane)),      \
        TILE(shape##_NEG, vector_negate, X64_FOR_LANE(X64_VPSUBB, lane)),      \
        TILE(shape##_ABS, vector_unary, X64_FOR_LANE(X64_VPABSB, lane)),       \
        TILE(shape##_MIN_S, vector_binary, X64_FOR_LANE(X64_VPMINSB, lane)),   \
        TILE(shape##_MIN_U, vector_binary, X64_FOR_LANE(X64_VPMINUB, lane)),   \
        TILE(shape##_MAX_S, vector_binary, X64_FOR_LANE(X64_VPMAXSB, lane)),   \
        TILE(shape##_MAX_U, vector_binary, X64_FOR_LANE(X64_VPMAXUB, lane)),   \
        TILE(shape##_EQ, vector_binary, X64_FOR_LANE(X64_VPCMPEQB, lane)),     \
        TILE(shape##_NE, negated, X64_FOR_LANE(X64_VPCMPEQB, lane)),           \
        TILE(shape##_GT_S, vector_binary, X64_FOR_LANE(X64_VPCMPGTB, lane)),   \
        TILE(shape##_LT_S, vector_reversed, X64_FOR_LANE(X64_VPCMPGTB, lane)), \
        TILE(shape##_LE_S, is_extreme, X64_WITH(X64_VPMINSB, lane)),           \
        TILE(shape##_GE_S, is_extreme, X64_WITH(X64_VPMAXSB, lane)),           \
        TILE(shape##_LE_U, is_extreme, X64_WITH(X64_VPMINUB, lane)),           \
        TILE(shape##_GE_U, is_extreme, X64_WITH(X64_VPMAXUB, lane)),           \
        TILE(shape##_GT_U, is_not_extreme, X64_WITH(X64_VPMINUB, lane)),       \
        TILE(shape##_LT_U, is_not_extreme, X64_WITH(X64_VPMAXUB, lane))

const Tile x64_vector_tiles[] = {
    TILE(V128_NOT, vector_not, 0),
    TILE(V128_AND, vector_binary, X64_VPAND),
    TILE_EITHER_ORDER(V128_AND, vector_and_not, 0),
    TILE(V128_ANDNOT, vector_reversed, X64_VPANDN),
    TILE(V128_OR, vector_binary, X64_VPOR),
    TILE(V128_XOR, vector_binary, X64_VPXOR),
    TILE(V128_BITSELECT, select_by_comparison, X64_VPBLENDVB),
    TILE(V128_BITSELECT, bit_select, 0),

    NARROW_LANE_TILES(I8X16, X64_BYTES),
    TILE(I8X16_ADD_SAT_S, vector_binary, X64_VPADDSB),
    TILE(I8X16_ADD_SAT_U, vector_binary, X64_VPADDUSB),
    TILE(I8X16_SUB_SAT_S, vector_binary, X64_VPSUBSB),
    TILE(I8X16_SUB_SAT_U, vector_binary, X64_VPSUBUSB),
    TILE(I8X16_AVGR_U, vector_binary, X64_VPAVGB),
    TILE(I8X16_POPCNT, count_bits_in_bytes, 0),
    TILE(I8X16_SHL, shift_bytes, X64_VPSLLW),
    TILE(I8X16_SHR_U, shift_bytes, X64_VPSRLW),
    TILE(I8X16_SHR_S, shift_signed_bytes, 0),
    TILE(I8X16_NARROW_I16X8_S, vector_binary, X64_VPACKSSWB),
    TILE(I8X16_NARROW_I16X8_U, vector_binary, X64_VPACKUSWB),
    TILE(I8X16_RELAXED_LANESELECT, lane_select, X64_VPBLENDVB),

    NARROW_LANE_TILES(I16X8, X64_WORDS),
    TILE(I16X8_ADD_SAT_S, vector_binary, X64_VPADDSW),
    TILE(I16X8_ADD_SAT_U, vector_binary, X64_VPADDUSW),
    TILE(I16X8_SUB_SAT_S, vector_binary, X64_VPSUBSW),
    TILE(I16X8_SUB_SAT_U, vector_binary, X64_VPSUBUSW),
    TILE(I16X8_AVGR_U, vector_binary, X64_VPAVGW),
    TILE(I16X8_MUL, vector_binary, X64_VPMULLW),
    TILE(I16X8_Q15MULR_SAT_S, fixed_point_multiply, 0),
    TILE(I16X8_SHL, vector_shift, X64_WITH(X64_VPSLLW, X64_WORDS)),
    TILE(I16X8_SHR_U, vector_shift, X64_WITH(X64_VPSRLW, X64_WORDS)),
    TILE(I16X8_SHR_S, vector_shift, X64_WITH(X64_VPSRAW, X64_WORDS)),
    TILE(I16X8_NARROW_I32X4_S, vector_binary, X64_VPACKSSDW),
    TILE(I16X8_NARROW_I32X4_U, vector_binary, X64_VPACKUSDW),
    TILE(I16X8_EXTADD_PAIRWISE_I8X16_S, add_pairs_of_bytes, true),
    TILE(I16X8_EXTADD_PAIRWISE_I8X16_U, add_pairs_of_bytes, false),
    TILE(I16X8_RELAXED_Q15MULR_S, vector_binary, X64_VPMULHRSW),
    TILE(I16X8_RELAXED_DOT_I8X16_I7X16_S, vector_reversed, X64_VPMADDUBSW),
    TILE(I16X8_RELAXED_LANESELECT, select_by_comparison, X64_VPBLENDVB),
    TILE(I16X8_RELAXED_LANESELECT, bit_select, 0),

    NARROW_LANE_TILES(I32X4, X64_DOUBLEWORDS),
    TILE(I32X4_MUL, vector_binary, X64_VPMULLD),
    TILE(I32X4_DOT_I16X8_S, vector_binary, X64_VPMADDWD),
    TILE(I32X4_SHL, vector_shift, X64_WITH(X64_VPSLLD, X64_DOUBLEWORDS)),
    TILE(I32X4_SHR_U, vector_shift, X64_WITH(X64_VPSRLD, X64_DOUBLEWORDS)),
    TILE(I32X4_SHR_S, vector_shift, X64_WITH(X64_VPSRAD, X64_DOUBLEWORDS)),
    TILE(I32X4_EXTADD_PAIRWISE_I16X8_S, add_pairs_of_signed_words, 0),
    TILE(I32X4_EXTADD_PAIRWISE_I16X8_U, add_pairs_of_unsigned_words, 0),
    TILE(I32X4_RELAXED_DOT_I8X16_I7X16_ADD_S, dot_product_of_bytes, 0),
    TILE(I32X4_RELAXED_LANESELECT, lane_select, X64_VBLENDVPS),

    TILE(I64X2_ADD, vector_binary, X64_VPADDQ),
    TILE(I64X2_SUB, vector_binary, X64_VPSUBQ),
    TILE(I64X2_NEG, vector_negate, X64_VPSUBQ),
    TILE(I64X2_ABS, absolute_quadwords, 0),
    TILE(I64X2_MUL, multiply_quadwords, 0),
    TILE(I64X2_EQ, vector_binary, X64_VPCMPEQQ),
    TILE(I64X2_NE, negated, X64_VPCMPEQQ),
    TILE(I64X2_GT_S, vector_binary, X64_VPCMPGTQ),
    TILE(I64X2_LT_S, vector_reversed, X64_VPCMPGTQ),
    TILE(I64X2_LE_S, negated, X64_VPCMPGTQ),
    TILE(I64X2_GE_S, negated, X64_WITH(X64_VPCMPGTQ, true)),
    TILE(I64X2_SHL, vector_shift, X64_WITH(X64_VPSLLQ, X64_QUADWORDS)),
    TILE(I64X2_SHR_U, vector_shift, X64_WITH(X64_VPSRLQ, X64_QUADWORDS)),
    TILE(I64X2_SHR_S, shift_signed_quadwords, 0),
    TILE(I64X2_RELAXED_LANESELECT, lane_select, X64_VBLENDVPD),
    {0},
};
