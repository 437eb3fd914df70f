// Turns a division or remainder by a constant into multiplications and shifts.
#include "lower/optimize/optimize.h"

typedef unsigned __int128 Wide;

// For every x below 2^bits, x / divisor is x * multiplier >> shift (Granlund and Montgomery).
typedef struct Reciprocal {
    Wide multiplier;
    unsigned shift;
} Reciprocal;

// The divisor is below 2^63 and is not a power of two. The shift is the least from `width` on.
static Reciprocal find_reciprocal(uint64_t divisor, unsigned bits, unsigned width) {
    for (unsigned shift = width;; shift++) {
        Wide multiplier = ((Wide)1 << shift) / divisor + 1;
        Wide error = multiplier * divisor - ((Wide)1 << shift);
        if (error <= (Wide)1 << (shift - bits)) {
            return (Reciprocal){multiplier, shift};
        }
    }
}

static SsaValue divide_unsigned_32(Lowering *lowering, SsaValue dividend, uint64_t divisor) {
    Reciprocal reciprocal = find_reciprocal(divisor, 32, 32);
    SsaValue wide = make_wide(lowering, dividend);
    if (reciprocal.multiplier <= UINT32_MAX) {
        wide = make_immediate(lowering, SSA_MUL, wide, (uint64_t)reciprocal.multiplier);
        wide = make_immediate(lowering, SSA_SHR_U, wide, reciprocal.shift);
    } else {
        wide = make_immediate(lowering, SSA_MUL_HIGH_U, wide, UINT64_MAX / divisor + 1);
    }
    return make_resized(lowering, SSA_I32, wide);
}

static SsaValue divide_unsigned_64(Lowering *lowering, SsaValue dividend, uint64_t divisor) {
    Reciprocal reciprocal = find_reciprocal(divisor, 64, 64);
    if (reciprocal.multiplier > UINT64_MAX && divisor % 2 == 0) {
        unsigned zeros = __builtin_ctzll(divisor);
        dividend = make_immediate(lowering, SSA_SHR_U, dividend, zeros);
        reciprocal = find_reciprocal(divisor >> zeros, 64 - zeros, 64);
    }
    SsaValue high =
        make_immediate(lowering, SSA_MUL_HIGH_U, dividend, (uint64_t)reciprocal.multiplier);
    if (reciprocal.multiplier <= UINT64_MAX) {
        return make_immediate(lowering, SSA_SHR_U, high, reciprocal.shift - 64);
    }
    // The multiplier's top bit adds the dividend once more. Half the sum cannot overflow.
    SsaValue half =
        make_immediate(lowering, SSA_SHR_U, make_binary(lowering, SSA_SUB, dividend, high), 1);
    return make_immediate(lowering, SSA_SHR_U, make_binary(lowering, SSA_ADD, half, high),
                          reciprocal.shift - 65);
}

static SsaValue divide_unsigned(Lowering *lowering, SsaValue dividend, uint64_t divisor) {
    SsaType type = type_of(lowering, dividend);
    if (is_power_of_two(divisor)) {
        return make_immediate(lowering, SSA_DIV_U, dividend, divisor);
    }
    if (divisor > ssa_sign_bit(type)) {
        return make_resized(lowering, type, make_immediate(lowering, SSA_GE_U, dividend, divisor));
    }
    return type == SSA_I32 ? divide_unsigned_32(lowering, dividend, divisor)
                           : divide_unsigned_64(lowering, dividend, divisor);
}

// The magnitude is above 1.
static SsaValue divide_signed(Lowering *lowering, SsaValue dividend, uint64_t magnitude) {
    SsaType type = type_of(lowering, dividend);
    unsigned width = ssa_type_width(type);
    if (is_power_of_two(magnitude)) {
        // A shift rounds down, so a negative dividend first gains the magnitude less one.
        unsigned count = __builtin_ctzll(magnitude);
        SsaValue sign =
            count == 1 ? dividend : make_immediate(lowering, SSA_SHR_S, dividend, width - 1);
        SsaValue bias = make_immediate(lowering, SSA_SHR_U, sign, width - count);
        return make_immediate(lowering, SSA_SHR_S, make_binary(lowering, SSA_ADD, dividend, bias),
                              count);
    }
    Reciprocal reciprocal = find_reciprocal(magnitude, width - 1, width);
    uint64_t multiplier = (uint64_t)reciprocal.multiplier;
    SsaValue floor = NO_VALUE;
    if (type == SSA_I32) {
        floor = make_unary(lowering, SSA_EXTEND_S, SSA_I64, dividend);
        floor = make_immediate(lowering, SSA_MUL, floor, multiplier);
        floor = make_immediate(lowering, SSA_SHR_S, floor, reciprocal.shift);
        floor = make_resized(lowering, SSA_I32, floor);
    } else {
        floor = make_immediate(lowering, SSA_MUL_HIGH_S, dividend, multiplier);
        if (multiplier > INT64_MAX) {
            floor = make_binary(lowering, SSA_ADD, floor, dividend);
        }
        floor = make_immediate(lowering, SSA_SHR_S, floor, reciprocal.shift - width);
    }
    return make_binary(lowering, SSA_ADD, floor,
                       make_immediate(lowering, SSA_SHR_U, dividend, width - 1));
}

// It cannot trap.
static SsaValue divide_by_constant(Lowering *lowering, SsaOp op, SsaValue dividend,
                                   uint64_t divisor) {
    SsaType type = type_of(lowering, dividend);
    uint64_t sign_bit = ssa_sign_bit(type);
    bool is_signed = op == SSA_DIV_S || op == SSA_REM_S;
    bool is_remainder = op == SSA_REM_S || op == SSA_REM_U;
    bool negates = is_signed && (divisor & sign_bit) != 0;
    uint64_t magnitude = negates ? -divisor & ssa_type_mask(type) : divisor;
    bool may_be_negative =
        is_signed && (ssa_possible_bits(output_of(lowering), dividend) & sign_bit) != 0;
    if (is_remainder && (magnitude == 1 || (!may_be_negative && is_power_of_two(magnitude)))) {
        return make_immediate(lowering, SSA_AND, dividend, magnitude - 1);
    }
    SsaValue quotient = may_be_negative && magnitude > 1
                            ? divide_signed(lowering, dividend, magnitude)
                            : divide_unsigned(lowering, dividend, magnitude);
    if (is_remainder) {
        return make_binary(lowering, SSA_SUB, dividend,
                           make_immediate(lowering, SSA_MUL, quotient, magnitude));
    }
    return negates ? make_binary(lowering, SSA_SUB, make_constant(lowering, type, 0), quotient)
                   : quotient;
}

SsaValue rewrite_division(Lowering *lowering, const SsaInstruction *source,
                          const SsaValue *operands) {
    uint64_t divisor = 0;
    if (!is_constant(lowering, operands[1], &divisor) || divisor == 0 ||
        (source->op == SSA_DIV_S && divisor == ssa_type_mask(source->type))) {
        return NO_VALUE;
    }
    return divide_by_constant(lowering, source->op, operands[0], divisor);
}
