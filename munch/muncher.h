// The state that the tiler's phases share.
#pragma once

#include "munch/munch.h"
#include "munch/tile.h"
#include "wasm/support/hash_map.h"

// A tile in one order of its operands. It is tried if either operand passes its filter.
typedef struct TileRow {
    OpFilter filters[2];
    bool (*match)(Match *match);
    uint32_t argument;
    bool is_exchanged;
    const char *name;
} TileRow;

struct TileIndex {
    const Target *target;
    TileRow *rows; // sorted by operation
    uint16_t first_row[SSA_OP_COUNT + 1];
};

typedef enum ValueState {
    VALUE_IS_TILED = 1 << 0,
    VALUE_MUST_RUN = 1 << 1,  // even if unused; cleared from a load that a chosen tile absorbs
    VALUE_IS_NEEDED = 1 << 2, // something reads it from a register
    VALUE_HAS_TILE = 1 << 3,
    VALUE_IS_CHEAP = 1 << 4,          // one instruction that adds a constant
    VALUE_MAY_REMATERIALIZE = 1 << 5, // a call with an argument that may be such a value
    VALUE_READS_LITERAL = 1 << 6,     // its tile does
} ValueState;

typedef struct MunchedValue {
    uint32_t use_count;
    SsaValue last_use;
    SsaValue last_call; // the latest call before it, or 0
    // Two operations of one block with the same count have no effect between them.
    uint32_t effect_count;
    // What the best tile adds to the cost of computing the operands, in 1/COST_SCALE of a weight.
    int32_t cost;
    SsaValue alias;
    // Its best tile: in the Match's vectors, and in `absorbed`.
    uint32_t first_instruction;
    uint32_t first_operand;
    uint32_t first_absorbed;
    uint8_t instruction_count;
    uint8_t operand_count;
    uint8_t absorbed_count;
    uint8_t state;
} MunchedValue;

// Where a constant was last built.
typedef struct ConstantCopies {
    BlockId hoisted_to;
    Vreg hoisted;
    uint32_t run;
    Vreg local;
} ConstantCopies;

typedef struct HoistedConstant {
    Vreg vreg;
    uint32_t next;
} HoistedConstant;

#define NO_HOISTED_CONSTANT UINT32_MAX

typedef struct MunchedBlock {
    BlockId number;         // of its machine block
    BlockId hoist_to;       // where its constants are built, or NO_BLOCK for just before their use
    uint32_t first_hoisted; // the list of constants that are built at its end
    uint8_t hoisted_count;
    bool loop_calls; // it heads a loop that makes calls
} MunchedBlock;

struct Muncher {
    Arena *arena;
    const SsaFunction *ssa;
    const TileIndex *tiles;
    MunchMode mode;
    bool schedules;
    OptimizationLog *log;
    MachineFunction *function;
    MunchedValue *values;
    IndexVector weighed;   // the values that a tile might absorb, in order
    bool has_late_aliases; // made by tile_alias, so perhaps after their users had tiles
    MunchedBlock *blocks;
    Match match;
    IndexVector absorbed;
    VECTOR(ConstantCopies) copies; // by constant
    VECTOR(HoistedConstant) hoisted;
    HashMap tile_constants; // the literals of those that the SSA does not have
    // Counts the runs of code between labels and calls. A constant is reused within one.
    uint32_t run;
    uint32_t *node_of; // by value; the scheduler's
};

enum {
    COST_SCALE = 12, // divides evenly among two, three or four sharers
    // A comparison goes into every tile that can take it, so it is not worth weighing.
    COMPARISON_COST = 2 * WEIGHT_SIMPLE * COST_SCALE,
    // Most tiles have no more operands. Handling this many always spares a mispredicted loop.
    SHORT_TILE_OPERANDS = 3,
};

// uses.c: starts the record of each value, with its uses and the effects before it.
void analyze_uses(Muncher *muncher);

// cover.c: chooses the tiles, and marks the values that need one.
void cover_function(Muncher *muncher);

// linearize.c: writes the chosen tiles, and the calls and jumps between them, in layout order.
void linearize_function(Muncher *muncher);

// scheduling.c: may put the roots of a run of tiles, which has no call, in a better order.
void schedule_tiles(Muncher *muncher, SsaValue *roots, uint32_t count);

// constants.c
Vreg new_vreg(Muncher *muncher, SsaType type);
void declare_literal(Muncher *muncher, SsaValue value);
Vreg intern_literal(Muncher *muncher, SsaType type, MachineConstant constant);
void choose_hoisting_targets(Muncher *muncher);
// The vreg that an operand in this block should read for a constant: one built outside its loop,
// or else the literal itself.
Vreg hoist_literal(Muncher *muncher, Vreg literal, BlockId block);

// The vreg that holds a value, which may have become another's alias.
ALWAYS_INLINE Vreg resolve_alias(const Muncher *muncher, Vreg vreg) {
    while (vreg < muncher->ssa->instructions.count && muncher->values[vreg].alias != NO_VALUE) {
        vreg = muncher->values[vreg].alias;
    }
    return vreg;
}

// Frequencies are sums of rounded products, so equal ones can differ in the last digits.
static inline bool is_hotter(const SsaFunction *ssa, BlockId block, BlockId other) {
    static const float rounding_slack = 1.001F;
    return ssa_block(ssa, block)->frequency > ssa_block(ssa, other)->frequency * rounding_slack;
}

// Whether a call should compute a cheap argument anew, or a tile absorb it though it is needed.
// Keeping it across a call would take a callee-saved register or a slot, and its operand has one
// anyway.
static inline bool is_rematerialized_for(const Muncher *muncher, SsaValue value, SsaValue user) {
    const MunchedValue *values = muncher->values;
    if ((values[value].state & VALUE_IS_CHEAP) == 0 || values[user].last_call < value) {
        return false;
    }
    const SsaInstruction *sum = ssa_at(muncher->ssa, value);
    return values[sum->operands[0]].last_use >= user &&
           !is_hotter(muncher->ssa, ssa_at(muncher->ssa, user)->block, sum->block);
}

static inline bool is_constant_literal(const MachineFunction *function, Vreg vreg) {
    const VregInfo *info = &function->vregs.items[vreg];
    return info->is_literal && info->constant != NO_CONSTANT;
}

static inline bool can_fault(const SsaInstruction *instruction) {
    return instruction->op == SSA_LOAD && instruction->access.trap != TRAP_NONE;
}

static inline bool operand_needs_register(OperandKind kind) {
    return kind == OPERAND_USE || kind == OPERAND_USE_LATE;
}
