// AArch64 tiles for loads, stores and atomics.
#include "munch/a64/tiles.h"

static bool finish_load(Match *match, const SsaInstruction *load, bool is_signed) {
    A64Size size = a64_root_size(match);
    A64Opcode opcode = A64_LDR;
    if (is_signed && size > a64_size_of_bytes(load->access.size)) {
        opcode = size == A64_64 ? A64_LDRS_64 : A64_LDRS_32;
    }
    return a64_finish(match, a64_take_address(match, load, A64(opcode, 0)));
}

static bool is_signed(const SsaInstruction *load) {
    return (load->access.flags & ACCESS_SIGNED) != 0;
}

// A load that is there only for its fault, as before a store, needs no register.
static bool match_load(Match *match) {
    if (tile_use_count(match, match->value) == 0 && match->root->access.size <= sizeof(uint64_t)) {
        a64_write(match, a64_take_address(match, match->root,
                                          A64(A64_LDR_PROBE, 0, .sources = {A64_USE_ZERO})));
        return true;
    }
    return finish_load(match, match->root, is_signed(match->root));
}

// The sign extension of a load, from as many bytes as the row says.
static bool match_load_extended(Match *match) {
    const SsaInstruction *load = tile_absorb(match, match->left, SSA_LOAD);
    return load != NULL && load->access.size <= match->argument &&
           finish_load(match, load, is_signed(load) || load->access.size == match->argument);
}

// Loads straight into the other class of registers.
static bool match_load_reinterpreted(Match *match) {
    const SsaInstruction *load = tile_absorb(match, match->left, SSA_LOAD);
    return load != NULL && !is_signed(load) && finish_load(match, load, false);
}

// A load of exactly one lane of the row's size.
static const SsaInstruction *absorb_lane_load(Match *match, SsaValue value) {
    const SsaInstruction *load = tile_absorb(match, value, SSA_LOAD);
    return load != NULL && load->access.size == match->argument ? load : NULL;
}

static bool match_load_splat(Match *match) {
    const SsaInstruction *load = absorb_lane_load(match, match->left);
    return load != NULL && a64_finish(match, a64_take_address(match, load, A64(A64_LD1R, 0)));
}

static bool match_load_lane(Match *match) {
    const SsaInstruction *load = absorb_lane_load(match, match->right);
    A64Instruction *access = A64(A64_LD1, 0, .sources = {match->left}, .lane = match->root->index);
    return load != NULL && a64_finish(match, a64_take_address(match, load, access));
}

// What to store for the root's value, of which only as many bytes as the access has matter.
static Vreg stored_source(Match *match) {
    const SsaInstruction *value = tile_at(match, match->right);
    uint64_t stored_bits = a64_low_bits(match->root->access.size * 8U);
    if (value->op == SSA_CONSTANT && value->type != SSA_V128) {
        if ((value->bits & stored_bits) == 0) {
            return A64_USE_ZERO;
        }
        // An integer register is the cheaper place to build a float.
        SsaType integer = value->type == SSA_F32 ? SSA_I32 : SSA_I64;
        return ssa_type_is_integer(value->type) ? match->right
                                                : tile_constant(match, integer, value->bits, 0);
    }
    return tile_stored_value(match);
}

static bool match_store(Match *match) {
    A64Instruction *store = A64(match->argument, 0, .sources = {stored_source(match)});
    a64_write(match, a64_take_address(match, match->root, store));
    return true;
}

static bool match_store_lane(Match *match) {
    const SsaInstruction *extraction = tile_at(match, match->right);
    if (extracted_size(extraction->op) != match->root->access.size ||
        !tile_try_absorb(match, match->right, false)) {
        return false;
    }
    A64Instruction *store = A64(extraction->index == 0 ? A64_STR : A64_ST1, 0,
                                .sources = {extraction->operands[0]}, .lane = extraction->index);
    a64_write(match, a64_take_address(match, match->root, store));
    return true;
}

// Acquiring loads and releasing stores are sequentially consistent among themselves.
static bool match_atomic_load(Match *match) {
    return a64_finish(match, a64_take_address(match, match->root, A64(A64_LDAR, 0)));
}

// The loop needs both scratch registers, so its address gets one of its own.
static bool finish_exclusive(Match *match, A64Instruction *loop) {
    A64Instruction *address = a64_take_address(match, match->root, A64(A64_ADDRESS, 0));
    loop->size = address->size;
    loop->sources[0] = a64_step(match, SSA_I64, address);
    loop->sources[1] = a64_or_zero(match, match->right);
    return a64_finish(match, loop);
}

static bool match_atomic_update(Match *match) {
    return finish_exclusive(match, A64(A64_UPDATE, 0, .immediate = match->argument));
}

static bool match_atomic_exchange(Match *match) {
    return finish_exclusive(match, A64(A64_EXCHANGE, 0));
}

static bool match_atomic_compare_exchange(Match *match) {
    A64Instruction *loop = A64(A64_COMPARE_EXCHANGE, 0);
    loop->sources[2] = a64_or_zero(match, match->root->operands[2]);
    return finish_exclusive(match, loop);
}

static bool match_fence(Match *match) {
    a64_write(match, A64(A64_DMB_ISH, 0));
    return true;
}

static bool match_frame(Match *match) {
    return a64_finish(match, A64(A64_ADDRESS, A64_64, .sources = {A64_USE_FRAME, A64_USE_ZERO},
                                 .immediate = match->root->index));
}

const Tile a64_memory_tiles[] = {
    TILE(LOAD, load, 0),
    TILE(EXTEND8_S, load_extended, 1),
    TILE(EXTEND16_S, load_extended, 2),
    TILE(EXTEND32_S, load_extended, 4),
    TILE(EXTEND_S, load_extended, 4),
    TILE(REINTERPRET, load_reinterpreted, 0),
    TILE(I8X16_SPLAT, load_splat, 1),
    TILE(I16X8_SPLAT, load_splat, 2),
    TILE(I32X4_SPLAT, load_splat, 4),
    TILE(I64X2_SPLAT, load_splat, 8),
    TILE(F32X4_SPLAT, load_splat, 4),
    TILE(F64X2_SPLAT, load_splat, 8),
    TILE(I8X16_REPLACE_LANE, load_lane, 1),
    TILE(I16X8_REPLACE_LANE, load_lane, 2),
    TILE(I32X4_REPLACE_LANE, load_lane, 4),
    TILE(I64X2_REPLACE_LANE, load_lane, 8),
    TILE(F32X4_REPLACE_LANE, load_lane, 4),
    TILE(F64X2_REPLACE_LANE, load_lane, 8),
    TILE(STORE, store_lane, 0, OVER_EXTRACTIONS),
    TILE(STORE, store, A64_STR),
    TILE(FRAME, frame, 0),

    TILE(ATOMIC_LOAD, atomic_load, 0),
    TILE(ATOMIC_STORE, store, A64_STLR),
    TILE(ATOMIC_ADD, atomic_update, A64_ADD),
    TILE(ATOMIC_SUB, atomic_update, A64_SUB),
    TILE(ATOMIC_AND, atomic_update, A64_AND),
    TILE(ATOMIC_OR, atomic_update, A64_ORR),
    TILE(ATOMIC_XOR, atomic_update, A64_EOR),
    TILE(ATOMIC_EXCHANGE, atomic_exchange, 0),
    TILE(ATOMIC_COMPARE_EXCHANGE, atomic_compare_exchange, 0),
    TILE(FENCE, fence, 0),
    {0},
};
