// What the AArch64 tiles share: writing an instruction, and the operands that many of them take.
//
// An instruction reads only the low half of an i32 and writes zeros above it. The bits of a vector
// register above a float mean nothing.
#pragma once

#include "munch/a64/immediates.h"
#include "munch/patterns.h"

extern const Tile a64_integer_tiles[];
extern const Tile a64_bit_tiles[];
extern const Tile a64_condition_tiles[];
extern const Tile a64_float_tiles[];
extern const Tile a64_memory_tiles[];
extern const Tile a64_vector_tiles[];
extern const Tile a64_lane_tiles[];
extern const Tile a64_shuffle_tiles[];

// The argument of a vector tile: an opcode, a lane size, whether it reads upper halves, and an
// operation that the tile absorbs.
#define A64_ROW(opcode, bits, is_upper, inner) \
    ((uint32_t)A64_##opcode | A64_##bits << 12 | (is_upper) << 15 | (uint32_t)SSA_##inner << 16)
#define A64_LANES(opcode, bits) A64_ROW(opcode, bits, false, NOTHING)
#define LANES_TILE(op, matcher, opcode, bits) TILE(op, matcher, A64_LANES(opcode, bits))

// Rows for both halves of narrow lanes, each signed and unsigned.
#define FOR_EACH_HALF(rows, wide, narrow, bits)                                       \
    rows(wide, narrow, bits, LOW, false, S), rows(wide, narrow, bits, LOW, false, U), \
        rows(wide, narrow, bits, HIGH, true, S), rows(wide, narrow, bits, HIGH, true, U)

// The instruction that such a row names, with the root's first two operands as its sources.
static inline A64Instruction a64_row(const Match *match) {
    return (A64Instruction){
        .opcode = match->argument & 0xfff,
        .size = match->argument >> 12 & 7,
        .is_upper = match->argument >> 15 & 1,
        .sources = {match->left, match->right},
    };
}

static inline SsaOp a64_row_inner(const Match *match) {
    return match->argument >> 16;
}

static inline A64Size a64_root_size(const Match *match) {
    return a64_size_of(match->root->type);
}

static inline A64Size a64_value_size(const Match *match, SsaValue value) {
    return a64_size_of(tile_at(match, value)->type);
}

// For a source whose register 31 is the zero register.
static inline Vreg a64_or_zero(const Match *match, SsaValue value) {
    return tile_is_number(match, value, 0) ? A64_USE_ZERO : value;
}

// tiles.c

// Adds an instruction to the tile, with the operands and the weight that opcodes.def gives it.
void a64_write(Match *match, const A64Instruction *instruction);

// The same, with a new vreg as its result.
Vreg a64_step(Match *match, SsaType type, A64Instruction *instruction);

// The same, with the root's value as its result. Returns true, for the matcher to return.
static inline bool a64_finish(Match *match, A64Instruction *instruction) {
    instruction->result = match->value;
    a64_write(match, instruction);
    return true;
}

// Matchers for rows of LANES_TILE, in several files.

static inline bool match_lanes(Match *match) {
    A64Instruction operation = a64_row(match);
    return a64_finish(match, &operation);
}

// a < b is b > a.
static inline bool match_mirrored(Match *match) {
    A64Instruction operation = a64_row(match);
    SWAP(operation.sources[0], operation.sources[1]);
    return a64_finish(match, &operation);
}

static inline bool match_unequal(Match *match) {
    A64Instruction equality = a64_row(match);
    Vreg equal = a64_step(match, SSA_V128, &equality);
    return a64_finish(match, A64(A64_VNOT, A64_8, .sources = {equal}));
}

// operands.c

// Each makes the value the instruction's second source, through a shift or an extension that it
// absorbs. If there is none it changes nothing and returns false. Only logic takes a rotation.
bool a64_absorb_shift(Match *match, SsaValue value, bool may_rotate, A64Instruction *instruction);
bool a64_absorb_extension(Match *match, SsaValue value, A64Instruction *instruction);

// Gives the instruction the size and the address of a memory operation.
A64Instruction *a64_take_address(Match *match, const SsaInstruction *operation,
                                 A64Instruction *access);
