// x86-64 tiles for shuffles and swizzles.
//
// Each instruction that moves lanes by an immediate has a row. What fits none of them takes a
// vpshufb of each input, whose selector is a constant and so weighs a little more.
#include "munch/shuffle.h"
#include "munch/x64/tiles.h"

enum {
    WEIGHT_SELECTOR = WEIGHT_SIMPLE / 4,
};

// A shuffle of one value reads it twice, unless its form has only a source.
static bool finish(Match *match, X64Opcode opcode, SsaValue first, SsaValue source, int immediate) {
    X64Operation operation = {.opcode = opcode,
                              .result = match->value,
                              .first = first,
                              .source = x64_value(source),
                              .immediate = immediate};
    if (first != source) {
        x64_absorb_load(match, source, x64_vector_size(match), &operation.source);
    }
    x64_write(match, &operation);
    return true;
}

// Sixteen bytes in a row: vpalignr, or nothing at all.
static bool match_window(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    unsigned offset = 0;
    if (!shuffle_is_window(&shuffle, &offset)) {
        return false;
    }
    if (offset == 0) {
        tile_alias(match, shuffle.first);
        return true;
    }
    return finish(match, X64_VPALIGNR, shuffle.second, shuffle.first, (int)offset);
}

// Any doublewords of one input: vpshufd. Two of the first and then two of the second: vshufps.
static bool match_doublewords(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    uint8_t lanes[SHUFFLE_BYTES];
    if (!shuffle_lanes(&shuffle, 4, lanes)) {
        return false;
    }
    if (shuffle.is_unary) {
        return finish(match, X64_VPSHUFD, NO_VREG, shuffle.first, x64_lane_immediate(lanes));
    }
    return lanes[0] < 4 && lanes[1] < 4 && lanes[2] >= 4 && lanes[3] >= 4 &&
           finish(match, X64_VSHUFPS, shuffle.first, shuffle.second, x64_lane_immediate(lanes));
}

// Words that move within one half, while the other stays: vpshuflw or vpshufhw.
static bool match_words_in_half(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    uint8_t lanes[SHUFFLE_BYTES];
    if (!shuffle.is_unary || !shuffle_lanes(&shuffle, 2, lanes)) {
        return false;
    }
    unsigned half = match->argument == X64_VPSHUFHW;
    for (unsigned lane = 0; lane < 8; lane++) {
        if (lane / 4 == half ? lanes[lane] / 4 != half : lanes[lane] != lane) {
            return false;
        }
    }
    return finish(match, match->argument, NO_VREG, shuffle.first,
                  x64_lane_immediate(lanes + 4 * half));
}

static bool match_broadcast(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    unsigned lane = 0;
    if (x64_is_wide(match) || !shuffle.is_unary ||
        !shuffle_is_splat(&shuffle, 1 << match->argument, &lane) || lane != 0) {
        return false;
    }
    x64_unary(match, match->value, X64_FOR_LANE(X64_VPBROADCASTB, match->argument), shuffle.first);
    return true;
}

static bool match_interleave(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    unsigned size = shuffle_pattern_size(&shuffle, x64_argument_number(match));
    return size != 0 && finish(match, X64_FOR_LANE(x64_argument_opcode(match), __builtin_ctz(size)),
                               shuffle.first, shuffle.second, 0);
}

// Lanes that keep their places: by an immediate down to words, and for bytes by a mask.
static bool match_blend(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    unsigned mask = 0;
    if (shuffle_is_blend(&shuffle, 4, &mask)) {
        mask |= x64_is_wide(match) ? mask << 4 : 0;
        return finish(match, X64_VPBLENDD, shuffle.first, shuffle.second, (int)mask);
    }
    if (shuffle_is_blend(&shuffle, 2, &mask)) {
        return finish(match, X64_VPBLENDW, shuffle.first, shuffle.second, (int)mask);
    }
    if (!shuffle_is_blend(&shuffle, 1, &mask)) {
        return false;
    }
    Vreg not_from_first = shuffle_selector(match, &shuffle, 0);
    x64_blend(match, match->value, X64_VPBLENDVB, not_from_first, shuffle.second, shuffle.first);
    return true;
}

// From memory vinsertps would read lane 0, whatever the immediate says.
static bool match_insertion(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    unsigned to = 0;
    unsigned from = 0;
    if (x64_is_wide(match) || shuffle.is_unary || !shuffle_is_insertion(&shuffle, 4, &to, &from)) {
        return false;
    }

    x64_write(match, &(X64Operation){.opcode = X64_VINSERTPS,
                                     .result = match->value,
                                     .first = shuffle.first,
                                     .source = x64_in_register(shuffle.second),
                                     .immediate = x64_insertion(to, from)});
    return true;
}

static const uint8_t *constant_bytes(const Match *match, SsaValue value) {
    const SsaInstruction *constant = tile_at(match, value);
    return constant->op == SSA_CONSTANT ? match->ssa->vectors.items[constant->index].bytes : NULL;
}

// Whether all that the shuffle takes from its second input is zero.
static bool second_gives_zeros(const Match *match, const Shuffle *shuffle) {
    const uint8_t *second = constant_bytes(match, shuffle->second);
    for (unsigned byte = 0; byte < SHUFFLE_BYTES; byte++) {
        unsigned source = shuffle->bytes[byte];
        if (source >= SHUFFLE_BYTES && (second == NULL || second[source - SHUFFLE_BYTES] != 0)) {
            return false;
        }
    }
    return true;
}

static Vreg select_bytes(Match *match, Vreg result, const Shuffle *shuffle, unsigned input) {
    match->weight += WEIGHT_SELECTOR;
    return x64_binary(match, result, X64_VPSHUFB, input == 0 ? shuffle->first : shuffle->second,
                      shuffle_selector(match, shuffle, input));
}

static bool match_any_shuffle(Match *match) {
    Shuffle shuffle = shuffle_of(match);
    if (second_gives_zeros(match, &shuffle)) {
        select_bytes(match, match->value, &shuffle, 0);
        return true;
    }
    Vreg from_first = select_bytes(match, X64_TEMPORARY, &shuffle, 0);
    Vreg from_second = select_bytes(match, X64_TEMPORARY, &shuffle, 1);
    x64_binary(match, match->value, X64_VPOR, from_first, from_second);
    return true;
}

// vpshufb gives zero only for an index with its top bit set, so each past 15 must get that bit.
static bool match_swizzle(Match *match) {
    const uint8_t *indices = constant_bytes(match, match->right);
    Vreg selector = NO_VREG;
    if (indices != NULL) {
        Shuffle shuffle = {0};
        memcpy(shuffle.bytes, indices, SHUFFLE_BYTES);
        selector = shuffle_selector(match, &shuffle, 0);
    } else {
        selector = x64_step(match, X64_VPADDUSB, match->right,
                            x64_splat(match, X64_BYTES, SHUFFLE_SELECT_NOTHING - SHUFFLE_BYTES));
    }
    x64_binary(match, match->value, X64_VPSHUFB, match->left, selector);
    return true;
}

static bool match_relaxed_swizzle(Match *match) {
    return finish(match, X64_VPSHUFB, match->left, match->right, 0);
}

const Tile x64_shuffle_tiles[] = {
    TILE(I8X16_SHUFFLE, blend, 0),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, interleave, X64_WITH(X64_VPUNPCKLBW, SHUFFLE_INTERLEAVE_LOW)),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, interleave, X64_WITH(X64_VPUNPCKHBW, SHUFFLE_INTERLEAVE_HIGH)),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, doublewords, 0),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, window, 0),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, insertion, 0),
    TILE(I8X16_SHUFFLE, words_in_half, X64_VPSHUFLW),
    TILE(I8X16_SHUFFLE, words_in_half, X64_VPSHUFHW),
    TILE(I8X16_SHUFFLE, broadcast, X64_BYTES),
    TILE(I8X16_SHUFFLE, broadcast, X64_WORDS),
    TILE_EITHER_ORDER(I8X16_SHUFFLE, any_shuffle, 0),
    TILE(I8X16_SWIZZLE, swizzle, 0),
    TILE(I8X16_RELAXED_SWIZZLE, relaxed_swizzle, 0),
    {0},
};
