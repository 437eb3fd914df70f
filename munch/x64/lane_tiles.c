// x86-64 tiles that move values into and out of lanes, and that change a lane's width or type.
//
// Lowering splits the splat, lane and extending memory accesses into a plain access and a lane
// operation. These tiles join a load again, and memory_tiles.c a store.
#include "munch/x64/tiles.h"

enum {
    // For vpermq: the low or the high quadword of each half of a v256, side by side.
    GATHER_LOW_QUADWORDS = 0x08,
    GATHER_HIGH_QUADWORDS = 0x0d,
};

static Vreg zero(Match *match) {
    return x64_splat(match, X64_BYTES, 0);
}

static bool finish(Match *match, X64Opcode opcode, Vreg first, X64Source source, int immediate) {
    x64_write(match, &(X64Operation){.opcode = opcode,
                                     .result = match->value,
                                     .first = first,
                                     .source = source,
                                     .immediate = immediate});
    return true;
}

// ---- Scalars in and out -------------------------------------------------------------------------

static bool match_splat(Match *match) {
    X64Lane lane = match->argument;
    X64Source source = x64_source(match, match->left, 1 << lane);
    if (!x64_is_memory(source.space) && ssa_type_is_integer(tile_at(match, match->left)->type)) {
        X64Opcode move = lane == X64_QUADWORDS ? X64_VMOVQ : X64_VMOVD;
        source = x64_value(x64_unary(match, tile_new_vreg(match, SSA_V128), move, source.base));
    }
    return finish(match, X64_FOR_LANE(X64_VPBROADCASTB, lane), NO_VREG, source, 0);
}

static bool match_replace_lane(Match *match) {
    X64Lane lane = match->argument;
    X64Source source = x64_source(match, match->right, 1 << lane);
    int index = (int)match->root->index;
    SsaType type = tile_at(match, match->right)->type;
    if (type == SSA_F32) {
        return finish(match, X64_VINSERTPS, match->left, source, x64_insertion(index, 0));
    }
    if (type != SSA_F64 || x64_is_memory(source.space)) {
        return finish(match, X64_FOR_LANE(X64_VPINSRB, lane), match->left, source, index);
    }
    return finish(match, index == 0 ? X64_VPBLENDD : X64_VPUNPCKLQDQ, match->left,
                  x64_in_register(match->right), X64_BLEND_LOW_HALF);
}

static Vreg extract_integer(Match *match, Vreg result, X64Lane lane) {
    X64Opcode opcode = X64_FOR_LANE(X64_VPEXTRB, lane);
    if (match->root->index == 0 && lane >= X64_DOUBLEWORDS) {
        opcode = lane == X64_QUADWORDS ? X64_VMOVQ_OUT : X64_VMOVD_OUT;
    }
    return x64_unary_with(match, result, opcode, match->left, (int)match->root->index);
}

static bool match_extract_lane(Match *match) {
    extract_integer(match, match->value, match->argument);
    return true;
}

static bool match_extract_signed_lane(Match *match) {
    X64Lane lane = match->argument;
    Vreg bits = extract_integer(match, tile_new_vreg(match, SSA_I32), lane);
    x64_write(match, &(X64Operation){.opcode = X64_FOR_LANE(X64_MOVSX_BYTE, lane),
                                     .size = 4,
                                     .result = match->value,
                                     .source = x64_value(bits)});
    return true;
}

static bool match_extract_float_lane(Match *match) {
    int index = (int)match->root->index;
    if (index != 0) {
        return finish(match, X64_VPSHUFD, NO_VREG, x64_value(match->left),
                      match->root->type == SSA_F64 ? X64_TAKE_HIGH_HALF : index);
    }
    X64Operation copy = {
        .opcode = X64_LOW_LANE, .result = match->value, .source = x64_value(match->left)};
    x64_begin(match, &copy)->flags |= MACHINE_PREFERS_TIE;
    x64_add_operands(match, &copy);
    return true;
}

static bool match_join_halves(Match *match) {
    return finish(match, X64_VINSERTI128, match->left, x64_value(match->right), 1);
}

// A half of each of two v256: vperm2i128, which numbers the four.
static bool match_join_chosen_halves(Match *match) {
    const SsaInstruction *low = tile_absorb(match, match->left, SSA_HALF);
    const SsaInstruction *high = tile_absorb(match, match->right, SSA_HALF);
    return low != NULL && high != NULL &&
           finish(match, X64_VPERM2I128, low->operands[0], x64_value(high->operands[0]),
                  (int)(low->index | (2 + high->index) << 4));
}

static bool match_half(Match *match) {
    return finish(match, X64_VEXTRACTI128, NO_VREG, x64_value(match->left),
                  (int)match->root->index);
}

static bool match_bit_mask(Match *match) {
    x64_unary(match, match->value, match->argument, match->left);
    return true;
}

static bool match_bit_mask_of_words(Match *match) {
    x64_unary(match, match->value, X64_VPMOVMSKB,
              x64_step(match, X64_VPACKSSWB, match->left, zero(match)));
    return true;
}

// ---- Widening -----------------------------------------------------------------------------------

// An instruction that widens reads the low lanes of its source, and those of a v256 are in two
// places.
static Vreg low_lanes(Match *match, SsaValue value) {
    return tile_at(match, value)->type == SSA_V256
               ? x64_unary_with(match, X64_TEMPORARY, X64_VPERMQ, value, GATHER_LOW_QUADWORDS)
               : value;
}

// The low lanes may be all that a load gave.
static bool match_widen_low(Match *match) {
    X64Source source;
    if (!x64_absorb_load(match, match->left, x64_vector_size(match) / 2, &source)) {
        source = x64_value(low_lanes(match, match->left));
    }
    return finish(match, match->argument, NO_VREG, source, 0);
}

// Bytes to doublewords at once.
static bool match_widen_twice(Match *match) {
    const SsaInstruction *inner = tile_absorb(match, match->left, x64_argument_number(match));
    return inner != NULL && inner->type == SSA_V128 &&
           finish(match, x64_argument_opcode(match), NO_VREG,
                  x64_source(match, inner->operands[0], x64_vector_size(match) / 4), 0);
}

// Which half is widened, and how.
typedef enum Widening {
    LOW_UNSIGNED,
    LOW_SIGNED,
    HIGH_UNSIGNED,
    HIGH_SIGNED,
} Widening;

static bool is_signed(Widening widening) {
    return widening == LOW_SIGNED || widening == HIGH_SIGNED;
}

static bool is_high(Widening widening) {
    return widening >= HIGH_UNSIGNED;
}

static Vreg widen(Match *match, Vreg result, Vreg value, X64Lane from, Widening widening) {
    if (widening == HIGH_UNSIGNED) {
        return x64_binary(match, result, X64_FOR_LANE(X64_VPUNPCKHBW, from), value, zero(match));
    }
    if (widening != HIGH_SIGNED) {
        value = low_lanes(match, value);
    } else if (x64_is_wide(match)) {
        value = x64_unary_with(match, X64_TEMPORARY, X64_VPERMQ, value, GATHER_HIGH_QUADWORDS);
    } else {
        value = x64_unary_with(match, X64_TEMPORARY, X64_VPSHUFD, value, X64_TAKE_HIGH_HALF);
    }
    X64Opcode family = is_signed(widening) ? X64_VPMOVSXBW : X64_VPMOVZXBW;
    return x64_unary(match, result, X64_FOR_LANE(family, from), value);
}

// In a v256, interleaving with zeros is quicker than gathering the low lanes.
static bool match_interleave_zeros(Match *match) {
    return tile_at(match, match->left)->type == SSA_V256 &&
           finish(match, match->argument, match->left, x64_value(zero(match)), 0);
}

static bool match_widen_high(Match *match) {
    widen(match, match->value, match->left, match->argument & UINT16_MAX,
          x64_argument_number(match));
    return true;
}

static bool match_multiply_widened_bytes(Match *match) {
    Vreg left = widen(match, X64_TEMPORARY, match->left, X64_BYTES, match->argument);
    Vreg right = widen(match, X64_TEMPORARY, match->right, X64_BYTES, match->argument);
    return finish(match, X64_VPMULLW, left, x64_value(right), 0);
}

// Interleaves the low and the high halves of the products.
static bool match_multiply_widened_words(Match *match) {
    Vreg low = x64_step(match, X64_VPMULLW, match->left, match->right);
    Vreg high = x64_step(match, is_signed(match->argument) ? X64_VPMULHW : X64_VPMULHUW,
                         match->left, match->right);
    return finish(match, is_high(match->argument) ? X64_VPUNPCKHWD : X64_VPUNPCKLWD, low,
                  x64_value(high), 0);
}

// The hardware multiplies the even lanes.
static bool match_multiply_widened_doublewords(Match *match) {
    int spread = is_high(match->argument) ? X64_SPREAD_HIGH_HALF : X64_SPREAD_LOW_HALF;
    Vreg left = x64_unary_with(match, X64_TEMPORARY, X64_VPSHUFD, match->left, spread);
    Vreg right = x64_unary_with(match, X64_TEMPORARY, X64_VPSHUFD, match->right, spread);
    return finish(match, is_signed(match->argument) ? X64_VPMULDQ : X64_VPMULUDQ, left,
                  x64_value(right), 0);
}

// ---- Between integers and floats ----------------------------------------------------------------

static bool match_convert_lanes(Match *match) {
    return finish(match, match->argument, NO_VREG,
                  x64_source(match, match->left, x64_vector_size(match)), 0);
}

// Each half of a lane becomes the fraction of a float with a known exponent. Taking those away is
// exact, so only the last addition rounds.
static bool match_convert_unsigned_lanes(Match *match) {
    Vreg low = x64_binary_with(match, X64_TEMPORARY, X64_VPBLENDW, match->left,
                               x64_splat_float(match, X64_SINGLE, 0x1p23), X64_BLEND_ODD_WORDS);
    Vreg shifted = x64_unary_with(match, X64_TEMPORARY, X64_VPSRLD_IMMEDIATE, match->left, 16);
    Vreg high = x64_binary_with(match, X64_TEMPORARY, X64_VPBLENDW, shifted,
                                x64_splat_float(match, X64_SINGLE, 0x1p39), X64_BLEND_ODD_WORDS);
    Vreg unbiased =
        x64_step(match, X64_VSUBPS, high, x64_splat_float(match, X64_SINGLE, 0x1p39 + 0x1p23));
    return finish(match, X64_VADDPS, unbiased, x64_value(low), 0);
}

static bool match_convert_low_unsigned_lanes(Match *match) {
    Vreg bias = x64_splat_float(match, X64_DOUBLE, 0x1p52);
    Vreg wide = x64_unary(match, X64_TEMPORARY, X64_VPMOVZXDQ, low_lanes(match, match->left));
    return finish(match, X64_VSUBPD, x64_step(match, X64_VPOR, wide, bias), x64_value(bias), 0);
}

static Vreg zero_nans(Match *match, X64Precision precision) {
    Vreg ordered = x64_binary_with(match, X64_TEMPORARY, X64_FOR_PRECISION(X64_VCMPPS, precision),
                                   match->left, match->left, X64_IF_ORDERED);
    return x64_step(match, X64_VANDPS, match->left, ordered);
}

static Vreg lanes_at_least(Match *match, double limit) {
    return x64_binary_with(match, X64_TEMPORARY, X64_VCMPPS, match->left,
                           x64_splat_float(match, X64_SINGLE, limit), X64_IF_GREATER_OR_EQUAL);
}

// A lane that is too large comes out as the smallest integer, whose complement is the largest.
static bool match_saturate_singles(Match *match) {
    Vreg truncated = x64_unary(match, X64_TEMPORARY, X64_VCVTTPS2DQ, zero_nans(match, X64_SINGLE));
    return finish(match, X64_VPXOR, truncated, x64_value(lanes_at_least(match, 0x1p31)), 0);
}

// From 2^31 on, the first try gives just the top bit, and the second the others.
static bool match_saturate_singles_unsigned(Match *match) {
    Vreg positive = x64_step(match, X64_VMAXPS, match->left, zero(match));
    Vreg small = x64_unary(match, X64_TEMPORARY, X64_VCVTTPS2DQ, positive);
    Vreg lowered =
        x64_step(match, X64_VSUBPS, positive, x64_splat_float(match, X64_SINGLE, 0x1p31));
    Vreg excess = x64_unary(match, X64_TEMPORARY, X64_VCVTTPS2DQ, lowered);
    Vreg is_large = x64_unary_with(match, X64_TEMPORARY, X64_VPSRAD_IMMEDIATE, small, 31);
    Vreg joined = x64_step(match, X64_VPOR, small, x64_step(match, X64_VPAND, excess, is_large));
    return finish(match, X64_VPOR, joined, x64_value(lanes_at_least(match, 0x1p32)), 0);
}

static bool match_saturate_doubles(Match *match) {
    Vreg numbers = zero_nans(match, X64_DOUBLE);
    Vreg limited =
        x64_step(match, X64_VMINPD, numbers, x64_splat_float(match, X64_DOUBLE, INT32_MAX));
    return finish(match, X64_VCVTTPD2DQ, NO_VREG, x64_value(limited), 0);
}

// Adding 2^52 leaves a whole number in the low bits of the fraction.
static bool match_saturate_doubles_unsigned(Match *match) {
    Vreg positive = x64_step(match, X64_VMAXPD, match->left, zero(match));
    Vreg limited =
        x64_step(match, X64_VMINPD, positive, x64_splat_float(match, X64_DOUBLE, UINT32_MAX));
    Vreg whole = x64_unary_with(match, X64_TEMPORARY, X64_VROUNDPD, limited, X64_TOWARD_ZERO);
    Vreg biased = x64_step(match, X64_VADDPD, whole, x64_splat_float(match, X64_DOUBLE, 0x1p52));
    return finish(match, X64_VSHUFPS, biased, x64_value(zero(match)), X64_TAKE_EVEN_LANES);
}

#define WIDENING_TILES(to, from, lane, multiply)                                                \
    TILE(to##_EXTEND_LOW_##from##_S, widen_low, X64_FOR_LANE(X64_VPMOVSXBW, lane)),             \
        TILE(to##_EXTEND_LOW_##from##_U, widen_low, X64_FOR_LANE(X64_VPMOVZXBW, lane)),         \
        TILE(to##_EXTEND_LOW_##from##_U, interleave_zeros, X64_FOR_LANE(X64_VPUNPCKLBW, lane)), \
        TILE(to##_EXTEND_HIGH_##from##_S, widen_high, X64_WITH(lane, HIGH_SIGNED)),             \
        TILE(to##_EXTEND_HIGH_##from##_U, widen_high, X64_WITH(lane, HIGH_UNSIGNED)),           \
        TILE(to##_EXTMUL_LOW_##from##_S, multiply, LOW_SIGNED),                                 \
        TILE(to##_EXTMUL_LOW_##from##_U, multiply, LOW_UNSIGNED),                               \
        TILE(to##_EXTMUL_HIGH_##from##_S, multiply, HIGH_SIGNED),                               \
        TILE(to##_EXTMUL_HIGH_##from##_U, multiply, HIGH_UNSIGNED)

const Tile x64_lane_tiles[] = {
    TILE(I8X16_SPLAT, splat, X64_BYTES),
    TILE(I16X8_SPLAT, splat, X64_WORDS),
    TILE(I32X4_SPLAT, splat, X64_DOUBLEWORDS),
    TILE(I64X2_SPLAT, splat, X64_QUADWORDS),
    TILE(F32X4_SPLAT, splat, X64_DOUBLEWORDS),
    TILE(F64X2_SPLAT, splat, X64_QUADWORDS),
    TILE(I8X16_REPLACE_LANE, replace_lane, X64_BYTES),
    TILE(I16X8_REPLACE_LANE, replace_lane, X64_WORDS),
    TILE(I32X4_REPLACE_LANE, replace_lane, X64_DOUBLEWORDS),
    TILE(I64X2_REPLACE_LANE, replace_lane, X64_QUADWORDS),
    TILE(F32X4_REPLACE_LANE, replace_lane, X64_DOUBLEWORDS),
    TILE(F64X2_REPLACE_LANE, replace_lane, X64_QUADWORDS),
    TILE(I8X16_EXTRACT_LANE_S, extract_signed_lane, X64_BYTES),
    TILE(I16X8_EXTRACT_LANE_S, extract_signed_lane, X64_WORDS),
    TILE(I8X16_EXTRACT_LANE_U, extract_lane, X64_BYTES),
    TILE(I16X8_EXTRACT_LANE_U, extract_lane, X64_WORDS),
    TILE(I32X4_EXTRACT_LANE, extract_lane, X64_DOUBLEWORDS),
    TILE(I64X2_EXTRACT_LANE, extract_lane, X64_QUADWORDS),
    TILE(F32X4_EXTRACT_LANE, extract_float_lane, 0),
    TILE(F64X2_EXTRACT_LANE, extract_float_lane, 0),
    TILE(JOIN_HALVES, join_halves, 0),
    TILE(JOIN_HALVES, join_chosen_halves, 0),
    TILE(HALF, half, 0),
    TILE(I8X16_BITMASK, bit_mask, X64_VPMOVMSKB),
    TILE(I16X8_BITMASK, bit_mask_of_words, 0),
    TILE(I32X4_BITMASK, bit_mask, X64_VMOVMSKPS),
    TILE(I64X2_BITMASK, bit_mask, X64_VMOVMSKPD),

    WIDENING_TILES(I16X8, I8X16, X64_BYTES, multiply_widened_bytes),
    WIDENING_TILES(I32X4, I16X8, X64_WORDS, multiply_widened_words),
    WIDENING_TILES(I64X2, I32X4, X64_DOUBLEWORDS, multiply_widened_doublewords),
    TILE(I32X4_EXTEND_LOW_I16X8_S, widen_twice,
         X64_WITH(X64_VPMOVSXBD, SSA_I16X8_EXTEND_LOW_I8X16_S)),
    TILE(I32X4_EXTEND_LOW_I16X8_U, widen_twice,
         X64_WITH(X64_VPMOVZXBD, SSA_I16X8_EXTEND_LOW_I8X16_U)),
    TILE(F64X2_PROMOTE_LOW_F32X4, widen_low, X64_VCVTPS2PD),
    TILE(F64X2_CONVERT_LOW_I32X4_S, widen_low, X64_VCVTDQ2PD),

    TILE(F32X4_CONVERT_I32X4_S, convert_lanes, X64_VCVTDQ2PS),
    TILE(F32X4_DEMOTE_F64X2_ZERO, convert_lanes, X64_VCVTPD2PS),
    TILE(I32X4_RELAXED_TRUNC_F32X4_S, convert_lanes, X64_VCVTTPS2DQ),
    TILE(I32X4_RELAXED_TRUNC_F64X2_S_ZERO, convert_lanes, X64_VCVTTPD2DQ),
    TILE(F32X4_CONVERT_I32X4_U, convert_unsigned_lanes, 0),
    TILE(F64X2_CONVERT_LOW_I32X4_U, convert_low_unsigned_lanes, 0),
    TILE(I32X4_TRUNC_SAT_F32X4_S, saturate_singles, 0),
    TILE(I32X4_TRUNC_SAT_F32X4_U, saturate_singles_unsigned, 0),
    TILE(I32X4_RELAXED_TRUNC_F32X4_U, saturate_singles_unsigned, 0),
    TILE(I32X4_TRUNC_SAT_F64X2_S_ZERO, saturate_doubles, 0),
    TILE(I32X4_TRUNC_SAT_F64X2_U_ZERO, saturate_doubles_unsigned, 0),
    TILE(I32X4_RELAXED_TRUNC_F64X2_U_ZERO, saturate_doubles_unsigned, 0),
    {0},
};
