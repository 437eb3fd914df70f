// What an x86-64 MachineInstruction means: the contract between the tiles and the encoder.
//
// Its operands are those of its consumer, if it has one, then those that its opcode's form names.
// The last of these is the source, the hardware's r/m operand: one operand for a value, or for
// memory the base and the index, where there are any. Fixed registers stand before the source.
#pragma once

#include "munch/x64/opcodes.h"
#include "munch/x64/registers.h"

// The hardware's numbers. The opposite of each differs in the lowest bit.
typedef enum X64ConditionCode {
    X64_OVERFLOW,
    X64_NO_OVERFLOW,
    X64_BELOW, // carry
    X64_ABOVE_OR_EQUAL,
    X64_EQUAL,
    X64_NOT_EQUAL,
    X64_BELOW_OR_EQUAL,
    X64_ABOVE,
    X64_SIGN,
    X64_NO_SIGN,
    X64_PARITY, // unordered
    X64_NO_PARITY,
    X64_LESS,
    X64_GREATER_OR_EQUAL,
    X64_LESS_OR_EQUAL,
    X64_GREATER,
    // These take two jumps, and serve only branches and traps.
    X64_ORDERED_AND_EQUAL,
    X64_UNORDERED_OR_NOT_EQUAL,
} X64ConditionCode;

static inline X64ConditionCode x64_opposite(X64ConditionCode code) {
    return code ^ 1;
}

// What reads the flags that the instruction sets, and the operands that it puts first.
typedef enum X64Consumer {
    X64_NO_CONSUMER,
    X64_THEN_BRANCH,
    X64_THEN_TRAP,
    X64_THEN_SET,             // result
    X64_THEN_SELECT,          // result, the value if false, the value if true
    X64_THEN_ADD_CARRY,       // result, tied, addend
    X64_THEN_SUBTRACT_BORROW, // result, tied, subtrahend
} X64Consumer;

// Where the source is.
typedef enum X64Space {
    X64_VALUE, // in a register, a slot or the constant pool
    X64_VALUE_IN_REGISTER,
    X64_HOST,
    X64_FRAME, // the displacement counts from SSA_FRAME's memory
    X64_GUEST, // behind gs
    // Behind gs, with the sum of base, index and displacement wrapped to 32 bits.
    X64_GUEST_WRAPPING,
} X64Space;

// MachineInstruction.detail.
typedef struct X64Detail {
    unsigned size : 4; // of an integer operation, in bytes; otherwise 0
    unsigned space : 3;
    unsigned has_base : 1;
    unsigned has_index : 1;
    unsigned scale : 2; // the index is shifted left by this
    unsigned locks : 1;
    unsigned consumer : 3;
    unsigned condition : 5;
    unsigned unused : 12;
} X64Detail;

static inline X64Detail x64_detail(const MachineInstruction *instruction) {
    X64Detail detail;
    memcpy(&detail, &instruction->detail, sizeof detail);
    return detail;
}

// MachineInstruction.immediate holds both of these.
static inline int32_t x64_immediate(const MachineInstruction *instruction) {
    return (int32_t)instruction->immediate;
}

static inline int32_t x64_displacement(const MachineInstruction *instruction) {
    return (int32_t)(instruction->immediate >> 32);
}

static inline bool x64_is_memory(X64Space space) {
    return space >= X64_HOST;
}

void x64_print_instruction(Text *text, const MachineInstruction *instruction);
