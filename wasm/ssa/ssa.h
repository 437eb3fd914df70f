// The SSA form: one flat array of instructions for each function, cut into blocks.
//
// A value is the index of its instruction, and comes after its operands in the array. A block is a
// run of instructions that ends in a terminator. Constants belong to no block, wherever they stand:
// any instruction may use one. The graph is reducible, and every block is reachable from block 0.
// Blocks are numbered in the order of their instructions, so only a back edge leads to a number
// that is not higher.
#pragma once

#include <limits.h>

#include "wasm/opcodes.h"
#include "wasm/positions.h"
#include "wasm/support/vector.h"
#include "wasm/trap.h"
#include "wasm/types.h"

typedef uint32_t SsaValue;
typedef uint32_t BlockId;

#define NO_VALUE UINT32_MAX
#define NO_BLOCK UINT32_MAX

typedef enum SsaType {
    SSA_VOID,
    SSA_I32,
    SSA_I64, // also host pointers and function references
    SSA_F32,
    SSA_F64,
    SSA_V128,
    SSA_REF, // a reference that the collector traces; an i64 once lowered
    // Two v128 side by side, which only lowering for x86-64 makes. A vector operation does to each
    // half what it does to a v128, and a constant has the same bytes in both. An extension of low
    // lanes may also take a v128, and then extends all of its lanes.
    SSA_V256,
} SsaType;

typedef enum SsaOp {
#define SSA_OPERATION(name, ...) SSA_##name,
#include "wasm/ssa/operations.def"
#undef SSA_OPERATION
    SSA_SCALAR_OP_COUNT,
    SSA_BEFORE_VECTOR_OPS = SSA_SCALAR_OP_COUNT - 1,
// All pure. `index` is the lane, or for a shuffle names its lanes in `vectors`.
#define VECTOR_OPCODE(name, ...) SSA_##name,
#include "wasm/vector_opcodes.def"
#undef VECTOR_OPCODE
    SSA_OP_COUNT
} SsaOp;

typedef enum SsaProperty {
    SSA_PURE = 1 << 0, // a function of its operands, safe to compute anywhere
    SSA_COMMUTES = 1 << 1,
    SSA_COMPARES = 1 << 2,
    SSA_TRAPS_UNTIL_LOWERED = 1 << 3,
    SSA_ACCESSES = 1 << 4,
    SSA_EFFECT = 1 << 5, // is never dropped, and no load moves across it
    SSA_TERMINATES = 1 << 6,
} SsaProperty;

enum {
    SSA_INLINE_OPERANDS = 3,
    SSA_LIST = UINT8_MAX, // the operand count of operations that take any number
};

typedef struct SsaOpInfo {
    uint8_t operand_count;
    uint8_t properties;
} SsaOpInfo;

extern const SsaOpInfo ssa_op_info[SSA_OP_COUNT];

typedef enum SsaBranchHint {
    BRANCH_UNKNOWN,
    BRANCH_LIKELY, // successor 0 is
    BRANCH_UNLIKELY,
    // From here on, each value is a chance of successor 0 that has been counted, in equal steps.
    BRANCH_FIRST_COUNTED,
    BRANCH_LAST_COUNTED = BRANCH_FIRST_COUNTED + 63,
} SsaBranchHint;

enum {
    BRANCH_CHANCE_STEPS = BRANCH_LAST_COUNTED - BRANCH_FIRST_COUNTED + 1
};

static inline SsaBranchHint branch_hint_of_chance(double chance) {
    return BRANCH_FIRST_COUNTED + MIN((int)(chance * BRANCH_CHANCE_STEPS), BRANCH_CHANCE_STEPS - 1);
}

// The middle of the step, so never 0 or 1.
static inline float branch_hint_chance(SsaBranchHint hint) {
    return ((float)(hint - BRANCH_FIRST_COUNTED) + 0.5F) / BRANCH_CHANCE_STEPS;
}

// For a branch whose successors have changed places. The hint is not BRANCH_UNKNOWN.
static inline SsaBranchHint branch_hint_inverted(SsaBranchHint hint) {
    return hint < BRANCH_FIRST_COUNTED ? BRANCH_LIKELY + BRANCH_UNLIKELY - hint
                                       : BRANCH_FIRST_COUNTED + BRANCH_LAST_COUNTED - hint;
}

// A slice of SsaFunction.lists.
typedef struct SsaList {
    uint32_t first;
    uint32_t count;
} SsaList;

typedef enum SsaAccessFlag {
    // The address is an i32, counted from the pinned base of memory 0. Otherwise it is a pointer.
    ACCESS_PINNED = 1 << 0,
    ACCESS_SIGNED = 1 << 1,    // a narrow load extends the sign
    ACCESS_IMMUTABLE = 1 << 2, // no store or call changes what a load finds there
} SsaAccessFlag;

// Touches `size` bytes at the address plus `offset`. That sum does not wrap.
typedef struct SsaAccess {
    int32_t offset; // not negative when pinned
    uint8_t size;
    uint8_t flags;
    uint8_t trap; // the TrapCode that a fault here means; a load that has one is never dropped
    uint8_t alias_class; // accesses of different classes never overlap
} SsaAccess;

#define NO_ROOTS UINT32_MAX

// With this bit, the `function` of a tail call is a label, and the call is a jump to the superblock
// that starts there.
#define SUPERBLOCK_LABEL (1U << 31)

typedef struct SsaCall {
    uint32_t function; // index in the module, for a direct call
    uint32_t roots;    // index into `root_sets`, or NO_ROOTS
} SsaCall;

// Of a SWITCH.
typedef struct SsaChoice {
    SsaValue index; // its one operand
    // Empty, or for each successor a number in proportion to its counted runs. Zero is cold.
    SsaList weights;
} SsaChoice;

typedef struct SsaInstruction {
    uint16_t op;
    uint8_t type;
    uint8_t flags; // for the pass that is running
    BlockId block;
    union {
        SsaValue operands[SSA_INLINE_OPERANDS];
        SsaList list;
        SsaChoice choice;
    };
    uint32_t position; // of the wasm instruction: see wasm/positions.h
    union {
        uint64_t bits;
        uint32_t index;
        SsaAccess access;
        SsaCall call;
        SsaList cases;
    };
} SsaInstruction;

// The immediates of a wasm instruction, in the order of the binary format.
typedef struct SsaWasmOperation {
    uint16_t opcode;
    uint8_t lane;
    uint32_t index; // memory, global, function, type, table, segment or tag
    uint32_t second_index;
    ValueType type; // of a cast
    uint64_t offset;
} SsaWasmOperation;

typedef struct SsaVector {
    uint8_t bytes[16];
} SsaVector;

typedef struct SsaBlock {
    SsaValue first;
    SsaValue end;
    SsaList successors;
    SsaList predecessors;
    BlockId dominator; // the immediate one; NO_BLOCK for the entry
    uint32_t dominator_depth;
    BlockId dominator_shortcut; // a dominator further up, which makes searches logarithmic
    bool is_loop_header;
    bool has_call;
    // Lowering fills in the rest.
    bool is_cold : 1;
    bool has_inner_loop : 1; // of a header
    bool loop_has_call : 1;  // likewise
    BlockId loop;       // header of the innermost loop that holds it, or NO_BLOCK; a header: itself
    BlockId outer_loop; // of a header: the header of the loop around its own, or NO_BLOCK
    float frequency;    // estimated runs per call; above zero
} SsaBlock;

typedef struct SsaNotes SsaNotes;

typedef struct SsaFunction {
    Arena *arena;
    uint32_t index;      // in the module
    bool enters_at_loop; // its one argument is then the address of its entry values
    bool has_casts;      // or ref.as_non_null, before lowering
    VECTOR(SsaInstruction) instructions;
    VECTOR(SsaBlock) blocks;
    IndexVector lists;
    VECTOR(SsaVector) vectors;
    VECTOR(SsaWasmOperation) wasm_operations;
    InlinedCalls inlined_calls; // which positions refer to
    SsaNotes *notes;            // only for debug information: see notes.h
    // Locals past the decoder's budget live at the start of the frame, behind plain loads and
    // stores.
    uint32_t local_bytes;      // a multiple of 16
    uint32_t local_references; // this many words at its start are roots during every call
    // On the plain path it is only part of a function: see decode/ssa/superblocks.h.
    bool is_superblock;
    uint32_t label;           // that it starts at; 0 is the function's entry
    IndexVector later_labels; // that stand at the same place
    // Lowering fills in the rest.
    bool calls_deeply;         // it calls a function that may call another
    IndexVector layout;        // the blocks in the order of their code, the entry first
    bool has_wide_vectors;     // SSA_V256
    uint32_t frame_bytes;      // stack memory that the function addresses through SSA_FRAME
    VECTOR(SsaList) root_sets; // offsets in that memory that hold references during a call
} SsaFunction;

typedef struct SsaOperands {
    const SsaValue *values;
    uint32_t count;
} SsaOperands;

static inline SsaInstruction *ssa_at(const SsaFunction *function, SsaValue value) {
    return &function->instructions.items[value];
}

static inline SsaBlock *ssa_block(const SsaFunction *function, BlockId block) {
    return &function->blocks.items[block];
}

static inline uint32_t *ssa_list(const SsaFunction *function, SsaList list) {
    return list.count == 0 ? NULL : function->lists.items + list.first;
}

static inline bool ssa_op_has(SsaOp op, unsigned properties) {
    return (ssa_op_info[op].properties & properties) != 0;
}

static inline SsaOperands ssa_operands(const SsaFunction *function,
                                       const SsaInstruction *instruction) {
    uint8_t count = ssa_op_info[instruction->op].operand_count;
    if (count == SSA_LIST) {
        return (SsaOperands){ssa_list(function, instruction->list), instruction->list.count};
    }
    return (SsaOperands){instruction->operands, count};
}

static inline bool ssa_type_is_integer(SsaType type) {
    return type == SSA_I32 || type == SSA_I64 || type == SSA_REF;
}

static inline bool ssa_type_is_vector(SsaType type) {
    return type == SSA_V128 || type == SSA_V256;
}

static inline unsigned ssa_type_size(SsaType type) {
    static const uint8_t sizes[] = {
        [SSA_I32] = 4,   [SSA_I64] = 8, [SSA_F32] = 4,   [SSA_F64] = 8,
        [SSA_V128] = 16, [SSA_REF] = 8, [SSA_V256] = 32,
    };
    return sizes[type];
}

static inline unsigned ssa_type_width(SsaType type) {
    return ssa_type_size(type) * CHAR_BIT;
}

// All the bits of a scalar type.
static inline uint64_t ssa_type_mask(SsaType type) {
    return ssa_type_size(type) == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
}

// Whether the value is a constant. Ask only of scalars.
static inline bool ssa_is_constant(const SsaFunction *function, SsaValue value, uint64_t *bits) {
    const SsaInstruction *instruction = ssa_at(function, value);
    *bits = instruction->bits;
    return instruction->op == SSA_CONSTANT;
}

static inline SsaInstruction *ssa_terminator(const SsaFunction *function, BlockId block) {
    return ssa_at(function, ssa_block(function, block)->end - 1);
}

static inline BlockId ssa_successor(const SsaFunction *function, BlockId block, uint32_t number) {
    return function->lists.items[ssa_block(function, block)->successors.first + number];
}

static inline BlockId ssa_predecessor(const SsaFunction *function, BlockId block, uint32_t number) {
    return function->lists.items[ssa_block(function, block)->predecessors.first + number];
}

// The block itself if it is no deeper than that.
BlockId ssa_dominator_at_depth(const SsaFunction *function, BlockId block, uint32_t depth);
// A block dominates itself.
bool ssa_dominates(const SsaFunction *function, BlockId dominator, BlockId block);

// In lower case, without the prefix.
const char *ssa_op_name(SsaOp op);
const char *ssa_type_name(SsaType type);
// Whether it is a vector operation that may have the type SSA_V256.
bool ssa_op_can_be_wide(SsaOp op);
// The comparison that is true when `op` is false, or SSA_NOTHING if there is none.
SsaOp ssa_negate_comparison(SsaOp op);
// The comparison that gives the same answer with the operands exchanged.
SsaOp ssa_mirror_comparison(SsaOp op);
