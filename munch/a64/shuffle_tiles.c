// AArch64 tiles for shuffles and swizzles. What fits no single instruction takes a table lookup.
#include "munch/a64/tiles.h"
#include "munch/shuffle.h"

static bool match_swizzle(Match *match) {
    return a64_finish(match, A64(A64_VTBL, A64_8, .sources = {match->left, match->right}));
}

// zip, uzp and trn
static bool match_shuffle_pattern(Match *match) {
    static const uint16_t opcodes[] = {
        [SHUFFLE_INTERLEAVE_LOW] = A64_VZIP1, [SHUFFLE_INTERLEAVE_HIGH] = A64_VZIP2,
        [SHUFFLE_EVEN] = A64_VUZP1,           [SHUFFLE_ODD] = A64_VUZP2,
        [SHUFFLE_TRANSPOSE_EVEN] = A64_VTRN1, [SHUFFLE_TRANSPOSE_ODD] = A64_VTRN2,
    };
    Shuffle shuffle = shuffle_of(match);
    for (unsigned pattern = 0; pattern < COUNT_OF(opcodes); pattern++) {
        unsigned lane_size = shuffle_pattern_size(&shuffle, pattern);
        if (lane_size != 0) {
            return a64_finish(match, A64(opcodes[pattern], a64_size_of_bytes(lane_size),
                                         .sources = {shuffle.first, shuffle.second}));
        }
    }
    return false;
}

static bool match_shuffle_window(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    unsigned offset = 0;
    if (!shuffle_is_window(&shuffle, &offset)) {
        return false;
    }
    if (offset == 0) {
        tile_alias(match, shuffle.first);
        return true;
    }
    return a64_finish(
        match, A64(A64_VEXT, A64_8, .sources = {shuffle.first, shuffle.second}, .amount = offset));
}

// dup, ins and rev
static bool match_shuffle_lanes(Match *match) {
    static const uint16_t reversals[] = {
        [A64_16] = A64_VREV16, [A64_32] = A64_VREV32, [A64_64] = A64_VREV64};
    Shuffle shuffle = shuffle_of(match);
    for (A64Size size = A64_8; size <= A64_64; size++) {
        A64Instruction *move = A64(A64_DUP_LANE, size, .sources = {shuffle.first, shuffle.second});
        unsigned lane = 0;
        unsigned from = 0;
        if (shuffle_is_splat(&shuffle, 1U << size, &lane)) {
            move->amount = lane;
            return a64_finish(match, move);
        }
        if (shuffle_is_insertion(&shuffle, 1U << size, &lane, &from)) {
            move->opcode = A64_INS_LANE;
            move->amount = lane;
            move->immediate = from;
            return a64_finish(match, move);
        }
        for (A64Size group = size + 1; group <= A64_64; group++) {
            if (shuffle_is_reversal(&shuffle, 1U << size, 1U << group)) {
                move->opcode = reversals[group];
                return a64_finish(match, move);
            }
        }
    }
    return false;
}

// A table of two registers must have them side by side, so each input is looked up by itself.
static bool match_shuffle_table(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    A64Instruction *lookup =
        A64(A64_VTBL, A64_8, .sources = {shuffle.first, shuffle_selector(match, &shuffle, 0)});
    if (shuffle.is_unary) {
        return a64_finish(match, lookup);
    }
    Vreg part = a64_step(match, SSA_V128, lookup);
    Vreg rest = shuffle_selector(match, &shuffle, 1);
    return a64_finish(match, A64(A64_VTBX, A64_8, .sources = {part, shuffle.second, rest}));
}

const Tile a64_shuffle_tiles[] = {
    TILE(I8X16_SWIZZLE, swizzle, 0),
    TILE(I8X16_RELAXED_SWIZZLE, swizzle, 0),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, shuffle_window, 0),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, shuffle_pattern, 0),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, shuffle_lanes, 0),
    TILE(I8X16_SHUFFLE, shuffle_table, 0),
    {0},
};
