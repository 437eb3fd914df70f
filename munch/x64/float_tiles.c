// x86-64 tiles for float arithmetic, scalar and in lanes, and for scalar conversions.
//
// The upper lanes of a scalar's register hold anything. No sequence here branches.
#include "munch/x64/tiles.h"

static const double TWO_TO_31 = 0x1p31;
static const double TWO_TO_63 = 0x1p63;
static const double TWO_TO_64 = 0x1p64;

static X64Shape root_shape(const Match *match) {
    X64Shape shape = x64_argument_number(match);
    return shape == X64_SCALAR ? (X64Shape)x64_precision_of(match, match->left) : shape;
}

static X64Precision precision_of_shape(X64Shape shape) {
    return shape % 2;
}

static Vreg sign_bits(Match *match, X64Precision precision, bool inverted) {
    uint64_t sign = (uint64_t)1 << (precision == X64_DOUBLE ? 63 : 31);
    return x64_splat(match, X64_DOUBLEWORDS + precision, inverted ? ~sign : sign);
}

static void write_with_source(Match *match, X64Opcode opcode, SsaValue first, SsaValue source,
                              int immediate) {
    x64_write(match,
              &(X64Operation){.opcode = opcode,
                              .result = match->value,
                              .first = first,
                              .source = x64_source(match, source, x64_size_of(match, source)),
                              .immediate = immediate});
}

static bool match_float_arithmetic(Match *match) {
    X64Opcode opcode = X64_FOR_SHAPE(x64_argument_opcode(match), root_shape(match));
    X64Operation operation = {.opcode = opcode, .result = match->value};
    if ((x64_opcode_info[operation.opcode].traits & X64_COMMUTES) == 0) {
        write_with_source(match, operation.opcode, match->left, match->right, 0);
        return true;
    }
    x64_choose_source(match, match->left, match->right, x64_size_of(match, match->left),
                      &operation);
    x64_write(match, &operation);
    return true;
}

static bool match_square_root(Match *match) {
    write_with_source(match, X64_FOR_SHAPE(X64_VSQRTSS, root_shape(match)), NO_VREG, match->left,
                      0);
    return true;
}

static bool match_round(Match *match) {
    X64Rounding rounding = match->argument & UINT16_MAX;
    write_with_source(match, X64_FOR_SHAPE(X64_VROUNDSS, root_shape(match)), NO_VREG, match->left,
                      rounding);
    return true;
}

// vmin and vmax give their second operand for a NaN or for two zeros, which is pmin and pmax.
static bool match_pseudo_extreme(Match *match) {
    write_with_source(match, X64_FOR_SHAPE(x64_argument_opcode(match), root_shape(match)),
                      match->right, match->left, 0);
    return true;
}

// The two orders differ only for zeros, where joining the signs gives the answer, and for NaNs.
static bool match_extreme(Match *match) {
    X64Shape shape = root_shape(match);
    X64Precision precision = precision_of_shape(shape);
    X64Opcode family = x64_argument_opcode(match);
    Vreg forward = x64_step(match, X64_FOR_SHAPE(family, shape), match->left, match->right);
    Vreg backward = x64_step(match, X64_FOR_SHAPE(family, shape), match->right, match->left);
    Vreg joined = x64_step(match, family == X64_VMINSS ? X64_VORPS : X64_VANDPS, forward, backward);
    Vreg unordered = x64_binary_with(match, X64_TEMPORARY, X64_FOR_SHAPE(X64_VCMPSS, shape),
                                     match->left, match->right, X64_IF_UNORDERED);
    Vreg canonical_nan = x64_splat_float(match, precision, __builtin_nan(""));
    x64_blend(match, match->value, X64_FOR_PRECISION(X64_VBLENDVPS, precision), unordered,
              canonical_nan, joined);
    return true;
}

// abs clears the sign, and neg flips it.
static bool match_sign(Match *match) {
    X64Opcode opcode = x64_argument_opcode(match);
    Vreg mask = sign_bits(match, precision_of_shape(root_shape(match)), opcode == X64_VANDPS);
    x64_binary(match, match->value, opcode, match->left, mask);
    return true;
}

static bool match_copy_sign(Match *match) {
    X64Precision precision = x64_precision_of(match, match->left);
    Vreg magnitude = x64_step(match, X64_VANDPS, match->left, sign_bits(match, precision, true));
    Vreg sign = x64_step(match, X64_VANDPS, match->right, sign_bits(match, precision, false));
    x64_binary(match, match->value, X64_VORPS, magnitude, sign);
    return true;
}

// a * b + c, or its negated product, with one rounding.
static bool match_fused_multiply_add(Match *match) {
    X64Operation operation = {.opcode = match->argument, .result = match->value};
    x64_choose_source(match, match->left, match->right, x64_vector_size(match), &operation);
    operation.second = operation.first;
    operation.first = match->root->operands[2];
    x64_write(match, &operation);
    return true;
}

// ---- Comparisons --------------------------------------------------------------------------------

static X64Predicate predicate_of(SsaOp comparison) {
    switch (comparison) {
    case SSA_FEQ:
        return X64_IF_EQUAL;
    case SSA_FNE:
        return X64_IF_NOT_EQUAL;
    case SSA_FLT:
        return X64_IF_LESS;
    case SSA_FLE:
        return X64_IF_LESS_OR_EQUAL;
    case SSA_FGT:
        return X64_IF_GREATER;
    default:
        return X64_IF_GREATER_OR_EQUAL;
    }
}

static Vreg comparison_mask(Match *match, const SsaInstruction *comparison) {
    SsaValue left = comparison->operands[0];
    return x64_binary_with(match, X64_TEMPORARY,
                           X64_FOR_PRECISION(X64_VCMPSS, x64_precision_of(match, left)), left,
                           comparison->operands[1], predicate_of(comparison->op));
}

static bool match_compare_lanes(Match *match) {
    X64Predicate predicate = match->argument & UINT16_MAX;
    write_with_source(match, X64_FOR_SHAPE(X64_VCMPSS, root_shape(match)), match->left,
                      match->right, predicate);
    return true;
}

// a == b or a != b as a value. Through the flags it would take two setcc.
static bool match_float_equality(Match *match) {
    Vreg mask = comparison_mask(match, match->root);
    Vreg bits = x64_unary(match, tile_new_vreg(match, SSA_I32), X64_VMOVD_OUT, mask);
    x64_write(match, &(X64Operation){.opcode = X64_AND_IMMEDIATE,
                                     .size = 4,
                                     .result = match->value,
                                     .source = x64_value(bits),
                                     .immediate = 1});
    return true;
}

// A select of floats by a comparison of the same type: a blend, or for `a < b ? a : b` and its
// kin just vmin or vmax.
static bool match_select_by_mask(Match *match) {
    const SsaInstruction *comparison = tile_at(match, match->left);
    if (ssa_type_is_integer(match->root->type) || !ssa_op_has(comparison->op, SSA_COMPARES) ||
        tile_at(match, comparison->operands[0])->type != match->root->type ||
        !tile_absorb_comparison(match, match->left)) {
        return false;
    }
    X64Precision precision = x64_precision_of(match, match->value);
    SsaValue if_true = match->root->operands[1];
    SsaValue if_false = match->root->operands[2];
    bool is_in_order = comparison->operands[0] == if_true && comparison->operands[1] == if_false;
    bool is_reversed = comparison->operands[1] == if_true && comparison->operands[0] == if_false;
    if ((comparison->op == SSA_FLT || comparison->op == SSA_FGT) && (is_in_order || is_reversed)) {
        X64Opcode family = (comparison->op == SSA_FLT) == is_in_order ? X64_VMINSS : X64_VMAXSS;
        x64_binary(match, match->value, X64_FOR_PRECISION(family, precision), if_true, if_false);
        return true;
    }
    Vreg mask = comparison_mask(match, comparison);
    x64_blend(match, match->value, X64_FOR_PRECISION(X64_VBLENDVPS, precision), mask, if_true,
              if_false);
    return true;
}

// ---- Scalar conversions -------------------------------------------------------------------------

static bool match_change_precision(Match *match) {
    write_with_source(match, match->argument, NO_VREG, match->left, 0);
    return true;
}

static bool match_reinterpret(Match *match) {
    unsigned size = ssa_type_size(match->root->type);
    bool to_integer = ssa_type_is_integer(match->root->type);
    X64Operation move = {.result = match->value, .source = x64_source(match, match->left, size)};
    if (!to_integer) {
        move.opcode = size == 8 ? X64_VMOVQ : X64_VMOVD;
    } else if (x64_is_memory(move.source.space)) {
        move.opcode = X64_MOV;
        move.size = size;
    } else {
        move.opcode = size == 8 ? X64_VMOVQ_OUT : X64_VMOVD_OUT;
    }
    x64_write(match, &move);
    return true;
}

static Vreg convert(Match *match, Vreg result, X64Source source, unsigned size) {
    X64Opcode opcode = X64_FOR_PRECISION(X64_VCVTSI2SS, x64_precision_of(match, match->value));
    x64_write(match,
              &(X64Operation){.opcode = opcode, .size = size, .result = result, .source = source});
    return result;
}

static bool match_convert_signed(Match *match) {
    unsigned size = x64_size_of(match, match->left);
    convert(match, match->value, x64_source(match, match->left, size), size);
    return true;
}

static Vreg integer_step(Match *match, X64Opcode opcode, Vreg first, Vreg source, int immediate) {
    return x64_integer(match, (X64Operation){.opcode = opcode,
                                             .size = 8,
                                             .result = X64_TEMPORARY,
                                             .first = first,
                                             .source = x64_value(source),
                                             .immediate = immediate});
}

// Each half becomes the fraction of a double with a known exponent, which is then taken away.
static void convert_u64_to_double(Match *match) {
    static const uint64_t two_to_52 = 0x4330000000000000;
    static const uint64_t two_to_84 = 0x4530000000000000;
    Vreg halves = x64_unary(match, X64_TEMPORARY, X64_VMOVQ, match->left);
    Vreg biased = x64_step(match, X64_VPUNPCKLDQ, halves,
                           tile_constant(match, SSA_V128, two_to_84 | two_to_52 >> 32, 0));
    Vreg parts =
        x64_step(match, X64_VSUBPD, biased, tile_constant(match, SSA_V128, two_to_52, two_to_84));
    Vreg high = x64_step(match, X64_VPUNPCKHQDQ, parts, parts);
    x64_binary(match, match->value, X64_VADDSD, parts, high);
}

// A number with its top bit set is halved, keeping a sticky lowest bit, and doubled afterwards.
static void convert_u64_to_single(Match *match) {
    X64Condition is_large = x64_compare_immediate(8, x64_value(match->left), 0, X64_SIGN);
    Vreg half = integer_step(match, X64_SHR_IMMEDIATE, NO_VREG, match->left, 1);
    Vreg lowest = integer_step(match, X64_AND_IMMEDIATE, NO_VREG, match->left, 1);
    Vreg sticky = integer_step(match, X64_OR, half, lowest, 0);
    Vreg in_range = tile_new_vreg(match, SSA_I64);
    x64_select(match, in_range, &is_large, sticky, match->left);
    Vreg converted = convert(match, tile_new_vreg(match, SSA_F32), x64_value(in_range), 8);
    Vreg doubled =
        x64_binary(match, tile_new_vreg(match, SSA_F32), X64_VADDSS, converted, converted);
    x64_select(match, match->value, &is_large, doubled, converted);
}

static bool match_convert_unsigned(Match *match) {
    if (tile_upper_bound(match, match->left) <= INT64_MAX) {
        convert(match, match->value, x64_in_register(match->left), 8);
    } else if (match->root->type == SSA_F64) {
        convert_u64_to_double(match);
    } else {
        convert_u64_to_single(match);
    }
    return true;
}

// Out of range, and for a NaN, this gives the smallest signed integer.
static Vreg truncate_signed(Match *match, Vreg result, X64Precision precision, Vreg value,
                            unsigned size) {
    return x64_integer(match, (X64Operation){.opcode = X64_FOR_PRECISION(X64_VCVTTSS2SI, precision),
                                             .size = size,
                                             .result = result,
                                             .source = x64_value(value)});
}

// The value must be in range. From 2^63 on, the first try gives just the top bit, and the second
// the others.
static Vreg truncate_unsigned(Match *match, Vreg result, X64Precision precision, Vreg value) {
    if (match->root->type == SSA_I32) {
        return truncate_signed(match, result, precision, value, 8);
    }
    Vreg small = truncate_signed(match, X64_TEMPORARY, precision, value, 8);
    Vreg lowered = x64_step(match, X64_FOR_PRECISION(X64_VSUBSS, precision), value,
                            x64_splat_float(match, precision, TWO_TO_63));
    Vreg excess = truncate_signed(match, X64_TEMPORARY, precision, lowered, 8);
    Vreg is_large = integer_step(match, X64_SAR_IMMEDIATE, NO_VREG, small, 63);
    Vreg low_bits = integer_step(match, X64_AND, is_large, excess, 0);
    return x64_integer(match, (X64Operation){.opcode = X64_OR,
                                             .size = 8,
                                             .result = result,
                                             .first = low_bits,
                                             .source = x64_value(small)});
}

static bool match_truncate_signed(Match *match) {
    truncate_signed(match, match->value, x64_precision_of(match, match->left), match->left,
                    ssa_type_size(match->root->type));
    return true;
}

// It is in range only if lowering's checks come first; the 32-bit move keeps an i32 zero-extended
// whatever the operand.
static bool match_truncate_unsigned(Match *match) {
    X64Precision precision = x64_precision_of(match, match->left);
    if (match->root->type == SSA_I64) {
        truncate_unsigned(match, match->value, precision, match->left);
        return true;
    }
    Vreg wide = truncate_unsigned(match, X64_TEMPORARY, precision, match->left);
    x64_write(match,
              &(X64Operation){
                  .opcode = X64_MOV, .size = 4, .result = match->value, .source = x64_value(wide)});
    return true;
}

// The root's value is `largest` if its operand is at least `limit`, and else `otherwise`.
static void saturate_above(Match *match, double limit, uint64_t largest, Vreg otherwise) {
    X64Precision precision = x64_precision_of(match, match->left);
    X64Condition is_below = x64_compare(X64_FOR_PRECISION(X64_VUCOMISS, precision), 0, match->left,
                                        x64_splat_float(match, precision, limit), X64_BELOW);
    x64_select(match, match->value, &is_below, otherwise,
               tile_constant(match, match->root->type, largest, 0));
}

static bool match_saturate_signed(Match *match) {
    X64Precision precision = x64_precision_of(match, match->left);
    unsigned size = ssa_type_size(match->root->type);
    Vreg ordered = x64_binary_with(match, X64_TEMPORARY, X64_FOR_PRECISION(X64_VCMPSS, precision),
                                   match->left, match->left, X64_IF_ORDERED);
    Vreg number = x64_step(match, X64_VANDPS, match->left, ordered);
    Vreg truncated = truncate_signed(match, X64_TEMPORARY, precision, number, size);
    saturate_above(match, size == 8 ? TWO_TO_63 : TWO_TO_31, size == 8 ? INT64_MAX : INT32_MAX,
                   truncated);
    return true;
}

static bool match_saturate_unsigned(Match *match) {
    X64Precision precision = x64_precision_of(match, match->left);
    Vreg positive = x64_step(match, X64_FOR_PRECISION(X64_VMAXSS, precision), match->left,
                             x64_splat_float(match, precision, 0));
    Vreg truncated = truncate_unsigned(match, X64_TEMPORARY, precision, positive);
    saturate_above(match, match->root->type == SSA_I64 ? TWO_TO_64 : 2 * TWO_TO_31, UINT64_MAX,
                   truncated);
    return true;
}

#define IN_LANES(name, matcher, argument)                       \
    TILE(F32X4_##name, matcher, X64_WITH(argument, X64_F32X4)), \
        TILE(F64X2_##name, matcher, X64_WITH(argument, X64_F64X2))
#define IN_EVERY_SHAPE(name, matcher, argument) \
    TILE(F##name, matcher, X64_WITH(argument, X64_SCALAR)), IN_LANES(name, matcher, argument)

const Tile x64_float_tiles[] = {
    IN_EVERY_SHAPE(ADD, float_arithmetic, X64_VADDSS),
    IN_EVERY_SHAPE(SUB, float_arithmetic, X64_VSUBSS),
    IN_EVERY_SHAPE(MUL, float_arithmetic, X64_VMULSS),
    IN_EVERY_SHAPE(DIV, float_arithmetic, X64_VDIVSS),
    IN_EVERY_SHAPE(MIN, extreme, X64_VMINSS),
    IN_EVERY_SHAPE(MAX, extreme, X64_VMAXSS),
    IN_EVERY_SHAPE(ABS, sign, X64_VANDPS),
    IN_EVERY_SHAPE(NEG, sign, X64_VXORPS),
    IN_EVERY_SHAPE(SQRT, square_root, 0),
    IN_EVERY_SHAPE(CEIL, round, X64_UPWARD),
    IN_EVERY_SHAPE(FLOOR, round, X64_DOWNWARD),
    IN_EVERY_SHAPE(TRUNC, round, X64_TOWARD_ZERO),
    IN_EVERY_SHAPE(NEAREST, round, X64_TO_NEAREST),
    IN_LANES(PMIN, pseudo_extreme, X64_VMINSS),
    IN_LANES(PMAX, pseudo_extreme, X64_VMAXSS),
    IN_LANES(RELAXED_MIN, float_arithmetic, X64_VMINSS),
    IN_LANES(RELAXED_MAX, float_arithmetic, X64_VMAXSS),
    IN_LANES(EQ, compare_lanes, X64_IF_EQUAL),
    IN_LANES(NE, compare_lanes, X64_IF_NOT_EQUAL),
    IN_LANES(LT, compare_lanes, X64_IF_LESS),
    IN_LANES(LE, compare_lanes, X64_IF_LESS_OR_EQUAL),
    IN_LANES(GT, compare_lanes, X64_IF_GREATER),
    IN_LANES(GE, compare_lanes, X64_IF_GREATER_OR_EQUAL),
    TILE(F32X4_RELAXED_MADD, fused_multiply_add, X64_VFMADD231PS),
    TILE(F64X2_RELAXED_MADD, fused_multiply_add, X64_VFMADD231PD),
    TILE(F32X4_RELAXED_NMADD, fused_multiply_add, X64_VFNMADD231PS),
    TILE(F64X2_RELAXED_NMADD, fused_multiply_add, X64_VFNMADD231PD),
    TILE(FCOPYSIGN, copy_sign, 0),
    TILE(FEQ, float_equality, 0),
    TILE(FNE, float_equality, 0),
    TILE(SELECT, select_by_mask, 0),
    TILE(PROMOTE, change_precision, X64_VCVTSS2SD),
    TILE(DEMOTE, change_precision, X64_VCVTSD2SS),
    TILE(REINTERPRET, reinterpret, 0),
    TILE(CONVERT_S, convert_signed, 0),
    TILE(CONVERT_U, convert_unsigned, 0),
    TILE(TRUNC_S, truncate_signed, 0),
    TILE(TRUNC_U, truncate_unsigned, 0),
    TILE(TRUNC_SAT_S, saturate_signed, 0),
    TILE(TRUNC_SAT_U, saturate_unsigned, 0),
    {0},
};
