// The immediates of x86-64 instructions that are not plain numbers.
#pragma once

#include "munch/x64/instruction.h"

// The immediate of vcmp.
typedef enum X64Predicate {
    X64_IF_EQUAL = 0,
    X64_IF_LESS = 1,
    X64_IF_LESS_OR_EQUAL = 2,
    X64_IF_UNORDERED = 3,
    X64_IF_NOT_EQUAL = 4,
    X64_IF_ORDERED = 7,
    X64_IF_GREATER_OR_EQUAL = 13,
    X64_IF_GREATER = 14,
} X64Predicate;

// The immediate of vround, with the inexact exception masked.
typedef enum X64Rounding {
    X64_TO_NEAREST = 8,
    X64_DOWNWARD,
    X64_UPWARD,
    X64_TOWARD_ZERO,
} X64Rounding;

// The immediate of vinsertps.
static inline int x64_insertion(unsigned to_lane, unsigned from_lane) {
    return (int)(from_lane << 6 | to_lane << 4);
}

// The immediate of vpshufd and its kin: four lane numbers, two bits each.
static inline int x64_lane_immediate(const uint8_t *lanes) {
    return lanes[0] % 4 | lanes[1] % 4 << 2 | lanes[2] % 4 << 4 | lanes[3] % 4 << 6;
}

enum {
    // Immediates of vpshufd and vshufps, with a lane number in each two bits.
    X64_TAKE_HIGH_HALF = 0xee,
    X64_TAKE_EVEN_LANES = 0x88,
    X64_SPREAD_LOW_HALF = 0x50,
    X64_SPREAD_HIGH_HALF = 0xfa,
    // Of vpblendw and vpblendd.
    X64_BLEND_ODD_WORDS = 0xaa,
    X64_BLEND_LOW_HALF = 0x03,
};
