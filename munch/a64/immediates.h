// The numbers that fit inside an AArch64 instruction.
#pragma once

#include "munch/a64/instruction.h"

enum {
    A64_ARITHMETIC_BITS = 12,
    A64_ARITHMETIC_MASK = (1 << A64_ARITHMETIC_BITS) - 1,
    A64_TWO_ADDITIONS_LIMIT = 1 << 2 * A64_ARITHMETIC_BITS,
};

static inline uint64_t a64_low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

// Twelve bits, shifted left by 0 or 12.
static inline bool a64_is_arithmetic_immediate(uint64_t value) {
    return value <= A64_ARITHMETIC_MASK ||
           (value < A64_TWO_ADDITIONS_LIMIT && (value & A64_ARITHMETIC_MASK) == 0);
}

static inline uint64_t a64_rotate_right(uint64_t value, unsigned count) {
    return value >> (count & 63) | value << (-count & 63);
}

#define A64_NOT_LOGICAL UINT32_MAX

// A rotated run of ones, repeated. Gives the fields N, immr and imms, or A64_NOT_LOGICAL.
static inline uint32_t a64_logical_fields(uint64_t value, A64Size size) {
    if (size == A64_32) {
        value = (uint32_t)value | value << 32;
    }
    if (value == 0 || value == UINT64_MAX) {
        return A64_NOT_LOGICAL;
    }
    // Turn it so that a run of ones starts at bit 0. That run and the zeros at the top are one
    // period.
    uint64_t without_trailing_ones = value & (value + 1);
    unsigned rotation = without_trailing_ones == 0 ? 0 : __builtin_ctzll(without_trailing_ones);
    uint64_t turned = a64_rotate_right(value, rotation);
    unsigned ones = __builtin_ctzll(~turned);
    unsigned period = ones + __builtin_clzll(turned);
    if (a64_rotate_right(value, period) != value) {
        return A64_NOT_LOGICAL;
    }
    uint32_t immr = -rotation & (period - 1);
    uint32_t imms = (-(period << 1) | (ones - 1)) & 63;
    return (uint32_t)(period == 64) << 12 | immr << 6 | imms;
}

static inline bool a64_is_logical_immediate(uint64_t value, A64Size size) {
    return a64_logical_fields(value, size) != A64_NOT_LOGICAL;
}

// Whether a float has a sign, three bits of exponent and four of fraction, and if so those bits.
static inline bool a64_is_float_immediate(uint64_t bits, A64Size size, uint8_t *packed) {
    // From the top: the sign, a bit that is not b, several that are b, six free ones, and zeros.
    unsigned copies = size == A64_32 ? 5 : 8;
    unsigned zeros = a64_bits(size) - 8 - copies;
    uint64_t exponent_top = bits >> (zeros + 6) & a64_low_bits(copies + 1);
    *packed = (bits >> (a64_bits(size) - 1) & 1) << 7 | (bits >> zeros & 0x7f);
    return (bits & a64_low_bits(zeros)) == 0 &&
           (exponent_top == 1U << copies || exponent_top == a64_low_bits(copies));
}
