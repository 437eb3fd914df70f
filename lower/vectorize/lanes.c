// Moves values into and out of lanes. A wide vector is put together and taken apart by halves.
#include "lower/vectorize/lanes.h"

typedef struct LaneMoves {
    uint16_t splat;
    uint16_t replace;
    uint16_t extract;
} LaneMoves;

static LaneMoves lane_moves(SsaType type, unsigned lane_size) {
    static const LaneMoves by_type[] = {
        [SSA_I32] = {SSA_I32X4_SPLAT, SSA_I32X4_REPLACE_LANE, SSA_I32X4_EXTRACT_LANE},
        [SSA_I64] = {SSA_I64X2_SPLAT, SSA_I64X2_REPLACE_LANE, SSA_I64X2_EXTRACT_LANE},
        [SSA_F32] = {SSA_F32X4_SPLAT, SSA_F32X4_REPLACE_LANE, SSA_F32X4_EXTRACT_LANE},
        [SSA_F64] = {SSA_F64X2_SPLAT, SSA_F64X2_REPLACE_LANE, SSA_F64X2_EXTRACT_LANE},
    };
    if (lane_size < sizeof(uint32_t)) {
        return (LaneMoves){.splat = lane_size == 1 ? SSA_I8X16_SPLAT : SSA_I16X8_SPLAT};
    }
    return by_type[type];
}

static SsaValue make_move(Lowering *lowering, SsaOp op, SsaType type, SsaValue first,
                          SsaValue second, unsigned lane) {
    return ssa_vector_operation(builder_of(lowering), op, type, (const SsaValue[]){first, second},
                                lane);
}

// The v128 whose first lane has this number.
static SsaValue fill_half(Lowering *lowering, const SsaValue *values, unsigned count,
                          unsigned lane_size, unsigned first) {
    SsaValue lowest = values[first % count];
    if (lane_size == sizeof(SsaVector)) {
        return lowest;
    }
    LaneMoves moves = lane_moves(type_of(lowering, lowest), lane_size);
    SsaValue half = make_move(lowering, moves.splat, SSA_V128, lowest, 0, 0);
    for (unsigned lane = 1; lane < sizeof(SsaVector) / lane_size; lane++) {
        SsaValue value = values[(first + lane) % count];
        if (value != lowest) {
            half = make_move(lowering, moves.replace, SSA_V128, half, value, lane);
        }
    }
    return half;
}

SsaValue make_lanes(Lowering *lowering, SsaType type, const SsaValue *values, unsigned count,
                    unsigned lane_size) {
    if (lane_size < sizeof(SsaVector) && are_same(values, count)) {
        SsaOp splat = lane_moves(type_of(lowering, values[0]), lane_size).splat;
        return make_move(lowering, splat, type, values[0], 0, 0);
    }
    SsaValue low = fill_half(lowering, values, count, lane_size, 0);
    if (type == SSA_V128) {
        return low;
    }
    SsaValue high = fill_half(lowering, values, count, lane_size, sizeof(SsaVector) / lane_size);
    if (high == low && built(lowering, low)->op == SSA_CONSTANT) {
        SsaVector bytes = output_of(lowering)->vectors.items[built(lowering, low)->index];
        return ssa_repeated_constant(builder_of(lowering), type, &bytes);
    }
    return make_move(lowering, SSA_JOIN_HALVES, type, low, high, 0);
}

SsaValue make_lane(Lowering *lowering, SsaType type, SsaValue vector, unsigned lane) {
    unsigned size = ssa_type_size(type);
    unsigned lanes = sizeof(SsaVector) / size;
    if (type_of(lowering, vector) == SSA_V256) {
        vector = make_move(lowering, SSA_HALF, SSA_V128, vector, 0, lane / lanes);
    }
    return type == SSA_V128
               ? vector
               : make_move(lowering, lane_moves(type, size).extract, type, vector, 0, lane % lanes);
}

SsaValue make_shifted(Lowering *lowering, SsaValue earlier, SsaValue vector, unsigned lane_size) {
    if (type_of(lowering, vector) == SSA_V256) {
        SsaValue low = make_lane(lowering, SSA_V128, earlier, 1);
        SsaValue high = make_lane(lowering, SSA_V128, vector, 0);
        earlier = make_move(lowering, SSA_JOIN_HALVES, SSA_V256, low, high, 0);
    }
    if (lane_size == sizeof(SsaVector)) {
        return earlier;
    }
    SsaVector window;
    for (unsigned i = 0; i < sizeof window; i++) {
        window.bytes[i] = (uint8_t)(sizeof window - lane_size + i);
    }
    return ssa_shuffle(builder_of(lowering), earlier, vector, &window);
}

static SsaValue make_join(Lowering *lowering, SsaOp op, SsaValue left, SsaValue right) {
    if (!is_extreme(op)) {
        return make_binary(lowering, op, left, right);
    }
    bool is_signed = op == SSA_I32X4_MIN_S || op == SSA_I32X4_MAX_S;
    SsaValue is_less = make_binary(lowering, is_signed ? SSA_LT_S : SSA_LT_U, left, right);
    if (op == SSA_I32X4_MAX_S || op == SSA_I32X4_MAX_U) {
        SWAP(left, right);
    }
    return make_select(lowering, is_less, left, right);
}

SsaValue make_reduction(Lowering *lowering, SsaOp op, SsaValue total, SsaValue vector) {
    SsaType type = type_of(lowering, total);
    unsigned size = ssa_type_size(type);
    if (type_of(lowering, vector) == SSA_V256) {
        SsaValue low = make_lane(lowering, SSA_V128, vector, 0);
        SsaValue high = make_lane(lowering, SSA_V128, vector, 1);
        vector = make_move(lowering, operation_in_lanes(op, size), SSA_V128, low, high, 0);
    }
    if (type == SSA_V128) {
        return make_move(lowering, op, type, total, vector, 0);
    }
    for (unsigned lane = 0; lane < sizeof(SsaVector) / size; lane++) {
        total = make_join(lowering, op, total, make_lane(lowering, type, vector, lane));
    }
    return total;
}

SsaValue make_extension(Lowering *lowering, SsaType type, SsaValue value, unsigned element_size,
                        bool is_signed) {
    static const uint16_t extensions[][2] = {
        [1] = {SSA_I16X8_EXTEND_LOW_I8X16_U, SSA_I16X8_EXTEND_LOW_I8X16_S},
        [2] = {SSA_I32X4_EXTEND_LOW_I16X8_U, SSA_I32X4_EXTEND_LOW_I16X8_S},
        [4] = {SSA_I64X2_EXTEND_LOW_I32X4_U, SSA_I64X2_EXTEND_LOW_I32X4_S},
    };
    return make_move(lowering, extensions[element_size][is_signed], type, value, 0, 0);
}

// The narrowing operations saturate, so the high bits are cleared first.
SsaValue make_truncation(Lowering *lowering, SsaValue vector, unsigned element_size) {
    SsaType type = type_of(lowering, vector);
    SsaValue low_bits =
        make_constant(lowering, SSA_I32, element_size == 1 ? UINT8_MAX : UINT16_MAX);
    SsaValue mask = make_lanes(lowering, type, &low_bits, 1, sizeof(uint32_t));
    vector = make_move(lowering, SSA_V128_AND, type, vector, mask, 0);
    SsaValue low = make_lane(lowering, SSA_V128, vector, 0);
    SsaValue high = make_lane(lowering, SSA_V128, vector, type == SSA_V256);
    SsaValue narrow = make_move(lowering, SSA_I16X8_NARROW_I32X4_U, SSA_V128, low, high, 0);
    if (element_size == 1) {
        narrow = make_move(lowering, SSA_I8X16_NARROW_I16X8_U, SSA_V128, narrow, narrow, 0);
    }
    unsigned size = ssa_type_size(type) / sizeof(uint32_t) * element_size;
    return size == sizeof(SsaVector)
               ? narrow
               : make_lane(lowering, size == sizeof(uint64_t) ? SSA_I64 : SSA_I32, narrow, 0);
}
