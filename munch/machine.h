// The machine IR: a target's instructions over virtual registers, in the order of their code.
//
// It is still in SSA form. Each block opens with a label that defines its parameters, and no edge
// is critical. The allocator may put a move anywhere, so condition flags live from one instruction
// to the next only within a tile, and only on a target whose moves and constants keep them. An i32
// is zero-extended to 64 bits, in a register and in a slot alike.
#pragma once

#include "munch/target.h"
#include "wasm/ssa/ssa.h"

// A virtual register. Those below the count of SSA instructions hold the value of that number.
typedef uint32_t Vreg;

#define NO_VREG UINT32_MAX
#define NO_CONSTANT UINT32_MAX

// A register, a stack slot or a constant.
typedef uint32_t Location;

typedef enum LocationKind {
    LOCATION_REGISTER,
    LOCATION_SLOT,     // by its offset in the spill area: 8 bytes, or a vector's aligned size
    LOCATION_CONSTANT, // by its index in `constants`
    LOCATION_NONE,
} LocationKind;

enum {
    LOCATION_KIND_SHIFT = 30
};

#define NO_LOCATION UINT32_MAX

static inline Location location_of(LocationKind kind, uint32_t number) {
    return (uint32_t)kind << LOCATION_KIND_SHIFT | number;
}

static inline LocationKind location_kind(Location location) {
    return location >> LOCATION_KIND_SHIFT;
}

// For a register this is the location itself.
static inline uint32_t location_number(Location location) {
    return location & ((1U << LOCATION_KIND_SHIFT) - 1);
}

// An instruction reads early and writes late, unless the operand's kind says otherwise.
typedef enum OperandKind {
    OPERAND_USE,
    OPERAND_USE_ANY,  // a register, a slot or a constant
    OPERAND_USE_LATE, // shares no register with a definition
    // These three are read by a move before the instruction, so their source may be anywhere.
    OPERAND_USE_FIXED,
    OPERAND_USE_TIED, // operand 1: arrives in the register of operand 0, an OPERAND_DEFINE_TIED
    OPERAND_USE_EDGE, // an argument of a jump; it gets no location
    OPERAND_DEFINE,
    OPERAND_DEFINE_EARLY, // shares no register with a use; if never read, a temporary
    OPERAND_DEFINE_TIED,
    OPERAND_DEFINE_FIXED,
    OPERAND_DEFINE_PARAMETER,
    OPERAND_CLOBBER, // a fixed register that holds no other operand but a fixed one; no vreg
} OperandKind;

typedef struct MachineOperand {
    Vreg vreg;
    Location location; // the allocator's answer; a fixed register is there from the start
    uint8_t kind;
    bool is_guest_address; // the verifier proves that it is a zero-extended i32
} MachineOperand;

// The instructions that every target has. A target numbers its own from
// MACHINE_FIRST_TARGET_OPCODE.
typedef enum MachineOpcode {
    MACHINE_NOTHING,  // deleted by the allocator
    MACHINE_LABEL,    // defines parameters, arguments, or the results of a call that has a handler
    MACHINE_CONSTANT, // gives operand 0 its constant; may change the condition flags
    MACHINE_JUMP,
    MACHINE_CALL,         // `immediate`: the function's index; `detail`: its root set, or NO_ROOTS
    MACHINE_CALL_ADDRESS, // operand 0: the address, in `call_address_register`; `detail` likewise
    MACHINE_TAIL_CALL,
    MACHINE_TAIL_CALL_ADDRESS, // operand 0 as for MACHINE_CALL_ADDRESS
    MACHINE_RETURN,
    MACHINE_TRAP,
    MACHINE_FIRST_TARGET_OPCODE,
} MachineOpcode;

typedef enum MachineFlag {
    MACHINE_CALLS = 1 << 0, // clobbers the caller-saved registers
    // A call that clobbers every register and ends its block. Successor 0 is its return, and
    // successor 1 its handler.
    MACHINE_HAS_HANDLER = 1 << 1,
    MACHINE_COMMUTES = 1 << 2,    // the allocator may exchange the vregs of operands 1 and 2
    MACHINE_PREFERS_TIE = 1 << 3, // is cheaper when operand 0 shares a register with operand 1
    MACHINE_NEEDS_FRAME = 1 << 4, // uses SSA_FRAME
    MACHINE_EXCHANGED = 1 << 5,   // the allocator did exchange them
    MACHINE_IS_EARLY = 1 << 6,    // was scheduled ahead of an operation that stands before its root
} MachineFlag;

typedef struct MachineInstruction {
    uint16_t opcode;
    uint8_t flags;
    uint8_t trap;           // the TrapCode that it raises, or that a fault in it means
    uint32_t first_operand; // just after those of the instruction before it
    uint32_t operand_count;
    uint32_t position; // of the wasm instruction
    SsaValue origin;   // the root of its tile
    uint32_t detail;   // these two mean what the opcode says
    int64_t immediate;
} MachineInstruction;

// Blocks are numbered in the order of their code.
typedef struct MachineBlock {
    uint32_t first; // its label
    uint32_t end;
    SsaList successors; // slices of `edges`, in the order of the SSA terminator's
    SsaList predecessors;
    BlockId origin;
    BlockId loop; // header of the innermost loop that holds it, or NO_BLOCK
    float frequency;
    bool is_cold;
    // Set by the allocator. Its predecessors all have a frame or all lack one; if they lack one
    // and it has one, the prologue comes first in it.
    bool has_frame;
} MachineBlock;

// A v256 has these bytes twice.
typedef struct MachineConstant {
    uint64_t low;
    uint64_t high;
} MachineConstant;

typedef struct VregInfo {
    uint32_t constant; // its index in `constants`, or NO_CONSTANT if it is none
    uint8_t type;      // SsaType
    // No instruction defines it. With a constant, it appears only where a constant may be the
    // source. Without one it is the instance register, or an extension that no operand names.
    bool is_literal;
} VregInfo;

// Runs before its instruction; for a label, after the label and the prologue. One side is always a
// register. It may change the condition flags. An integer goes to and from its slot as 8 bytes.
typedef struct MachineMove {
    uint32_t instruction;
    Location from;
    Location to;
    Vreg vreg; // whose value it carries; NO_VREG when it saves or restores a borrowed register
    uint8_t type;
} MachineMove;

typedef struct MachineFunction {
    Arena *arena;
    const Target *target;
    const SsaFunction *ssa; // for its frame_bytes, root_sets and switch cases
    VECTOR(MachineInstruction) instructions;
    VECTOR(MachineOperand) operands;
    VECTOR(MachineBlock) blocks;
    IndexVector edges;
    VECTOR(VregInfo) vregs;
    VECTOR(MachineConstant) constants;
    const char **tile_names; // by SSA value, where asked for: the tile rooted there, or null
    SsaValue *covered_by;    // likewise: the root of a tile that absorbed it, or NO_VALUE
    bool has_wide_vectors;
    // Set by the allocator.
    VECTOR(MachineMove) moves; // in the order that they run
    uint32_t spill_bytes;      // a multiple of 8; aligned to 16 in the frame
    RegisterMask saved;        // the callee-saved registers that the prologue must save
} MachineFunction;

static inline MachineOperand *machine_operands(const MachineFunction *function,
                                               const MachineInstruction *instruction) {
    return function->operands.items + instruction->first_operand;
}

static inline const BlockId *machine_edges(const MachineFunction *function, SsaList list) {
    return function->edges.items + list.first;
}

static inline bool operand_is_use(const MachineOperand *operand) {
    return operand->kind <= OPERAND_USE_EDGE;
}

static inline RegisterClass register_class_for(SsaType type) {
    return ssa_type_is_integer(type) ? CLASS_INTEGER : CLASS_VECTOR;
}

static inline Location literal_location(const MachineFunction *function, Vreg literal) {
    uint32_t constant = function->vregs.items[literal].constant;
    return constant == NO_CONSTANT ? function->target->instance_register
                                   : location_of(LOCATION_CONSTANT, constant);
}
