// How a target writes its tiles.
//
// A tile is a table row and a matcher. The matcher looks down from a root, absorbs the operations
// that it can fuse, and writes the instructions that cover them. If it returns false, or a cheaper
// tile is found, all that it wrote is forgotten. The SSA values that its instructions read are its
// leaves: the tiler adds their cost, and sees that they are computed.
//
//   // a + b*c
//   static bool match_multiply_add(Match *match) {
//       const SsaInstruction *product = tile_absorb(match, match->right, SSA_MUL);
//       if (product == NULL) {
//           return false;
//       }
//       tile_instruction(match, A64_MADD, 2 * WEIGHT_SIMPLE);
//       tile_define(match, match->value);
//       tile_use(match, product->operands[0]);
//       tile_use(match, product->operands[1]);
//       tile_use(match, match->left);
//       return true;
//   }
//
//   TILE_EITHER_ORDER(ADD, multiply_add, 0, OVER(MUL)),
//
// Operations are in the canonical forms of wasm/ssa/fold.c, and no tile looks for another.
//
// Each operation needs a tile that absorbs nothing. The tiler itself covers constants, parameters,
// arguments, results, calls, jumps, returns, CATCH, TRAP, INSTANCE and EXTEND_U.
#pragma once

#include "munch/machine.h"
#include "wasm/ssa/bounds.h"

// The weight of a one-cycle instruction. Finer steps break ties by size or latency.
enum {
    WEIGHT_SIMPLE = 8,
    // A constant in a register is often hoisted or shared, so it weighs less than an instruction.
    WEIGHT_CONSTANT = WEIGHT_SIMPLE * 3 / 4,
};

typedef struct Muncher Muncher;
typedef struct Match Match;

// A set of operations that may hold some more than were put in.
typedef uint64_t OpFilter;

#define OP_FILTER(op) ((OpFilter)1 << (op) % 64)
#define OVER(op) OP_FILTER(SSA_##op)

typedef struct Tile {
    uint16_t op;       // of the root. Among rows of equal cost the first wins.
    bool either_order; // try it again with `left` and `right` exchanged
    uint32_t argument; // for the matcher, so that one can serve many rows
    bool (*match)(Match *match);
    const char *name;
    // If given, the matcher is spared the roots that have none of these as `left` or `right`; in
    // either order, as `right`. It saves time only: the matcher must still look for itself.
    OpFilter over;
} Tile;

#define TILE(root, matcher, number, ...) \
    {.op = SSA_##root, .argument = (number), match_##matcher, #matcher, __VA_ARGS__}
#define TILE_EITHER_ORDER(root, matcher, number, ...) \
    {.op = SSA_##root, true, (number), match_##matcher, #matcher, __VA_ARGS__}

enum {
    MAX_ABSORBED = 12
};

// What a match has absorbed so far. A matcher that gives up one attempt to try another saves this
// by value and puts it back.
typedef struct Absorbed {
    uint8_t count;
    SsaValue load; // the load among them, or NO_VALUE
    SsaValue values[MAX_ABSORBED];
    uint8_t sharers[MAX_ABSORBED]; // how many tiles must absorb each before it disappears
} Absorbed;

struct Match {
    const SsaFunction *ssa;
    const SsaInstruction *root;
    SsaValue value; // the root's, and the vreg that the tile must define
    SsaValue left;  // its first two operands
    SsaValue right;
    uint32_t argument;
    uint32_t weight;
    Absorbed absorbed;
    // The rest is the tiler's.
    Muncher *muncher;
    MachineFunction *function;
    TrapCode trap;  // what a fault in the root's instruction means, or what it raises
    SsaValue alias; // what the matcher gave tile_alias
    bool reads_literal;
    // The best tile of each value so far, in no order, and then what the matcher has written.
    VECTOR(MachineInstruction) instructions;
    VECTOR(MachineOperand) operands;
    MachineInstruction *instruction; // the last of them
};

static inline const SsaInstruction *tile_at(const Match *match, SsaValue value) {
    return ssa_at(match->ssa, value);
}

static inline uint64_t tile_upper_bound(const Match *match, SsaValue value) {
    return ssa_upper_bound(match->ssa, value);
}

// Whether the value is a scalar constant. An i32 comes back sign-extended.
static inline bool tile_is_constant(const Match *match, SsaValue value, int64_t *constant) {
    const SsaInstruction *instruction = tile_at(match, value);
    if (instruction->op != SSA_CONSTANT || ssa_type_is_vector(instruction->type)) {
        return false;
    }
    *constant =
        instruction->type == SSA_I32 ? (int32_t)instruction->bits : (int64_t)instruction->bits;
    return true;
}

static inline bool tile_is_number(const Match *match, SsaValue value, int64_t number) {
    int64_t constant = 0;
    return tile_is_constant(match, value, &constant) && constant == number;
}

bool tile_try_absorb(Match *match, SsaValue value, bool even_if_needed);

// Absorbs the value if it is that operation and may be fused; else gives null. It refuses to bring
// work into a hotter block, to move a load across an effect or repeat it, to repeat an operation
// whose result is needed in a register anyway (but see is_rematerialized_for), and everything when
// munching is off. The position and trap of an absorbed load, or of a root that accesses memory, go
// to each instruction of the tile.
static inline const SsaInstruction *tile_absorb(Match *match, SsaValue value, SsaOp op) {
    const SsaInstruction *inner = tile_at(match, value);
    return inner->op == op && tile_try_absorb(match, value, false) ? inner : NULL;
}

// The same, for any operation of SSA_COMPARES. Comparing again beats testing the result.
static inline const SsaInstruction *tile_absorb_comparison(Match *match, SsaValue value) {
    const SsaInstruction *inner = tile_at(match, value);
    bool compares = ssa_op_has(inner->op, SSA_COMPARES);
    return compares && tile_try_absorb(match, value, true) ? inner : NULL;
}

uint32_t tile_use_count(const Match *match, SsaValue value);

// For an operand of which the instruction reads only the low 32 bits: looks through a WRAP.
static inline SsaValue tile_low_half(Match *match, SsaValue value) {
    const SsaInstruction *wrap = tile_absorb(match, value, SSA_WRAP);
    return wrap == NULL ? value : wrap->operands[0];
}

// Starts an instruction; the calls below give it operands in order. The pointer is valid until the
// next instruction starts.
static inline MachineInstruction *tile_instruction(Match *match, unsigned opcode, unsigned weight) {
    match->weight += weight;
    match->instruction = VECTOR_EXTEND(match->function->arena, &match->instructions, 1);
    *match->instruction = (MachineInstruction){
        .opcode = (uint16_t)opcode,
        .trap = (uint8_t)match->trap,
        .first_operand = match->operands.count,
        .position = match->root->position,
        .origin = match->value,
    };
    return match->instruction;
}

// The pointer is valid until the next operand is added. A constant that must be in a register is
// built, outside the loop where that pays.
ALWAYS_INLINE MachineOperand *tile_operand(Match *match, OperandKind kind, Vreg vreg) {
    if (kind < OPERAND_USE_EDGE) {
        VregInfo info = match->function->vregs.items[vreg];
        bool is_built =
            (kind != OPERAND_USE_ANY) & info.is_literal & (info.constant != NO_CONSTANT);
        match->weight += is_built * WEIGHT_CONSTANT;
        match->reads_literal |= info.is_literal;
    }
    match->instruction->operand_count++;
    MachineOperand *operand = VECTOR_EXTEND(match->function->arena, &match->operands, 1);
    *operand = (MachineOperand){.vreg = vreg, .location = NO_LOCATION, .kind = (uint8_t)kind};
    return operand;
}

static inline void tile_use(Match *match, Vreg vreg) {
    tile_operand(match, OPERAND_USE, vreg);
}

static inline void tile_define(Match *match, Vreg vreg) {
    tile_operand(match, OPERAND_DEFINE, vreg);
}

static inline void tile_fixed(Match *match, OperandKind kind, Vreg vreg, Register reg) {
    tile_operand(match, kind, vreg)->location = reg;
}

// For a temporary, or a value between two instructions of the tile. Define it exactly once.
Vreg tile_new_vreg(Match *match, SsaType type);
// An SSA_V128 is repeated if the root is wider.
Vreg tile_constant(Match *match, SsaType type, uint64_t low, uint64_t high);

// Covers the root with no instruction: it has the same bits as the value, in the same class.
static inline void tile_alias(Match *match, SsaValue value) {
    match->alias = value;
}
