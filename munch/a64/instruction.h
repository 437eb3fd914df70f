// An AArch64 instruction with its fields apart: what a tile writes and the encoder reads.
//
// Between the two it travels as a MachineInstruction. No move, spill or constant changes the flags
// on this target, so a comparison and its use are separate instructions of one tile.
#pragma once

#include "munch/a64/opcodes.h"
#include "munch/a64/registers.h"

// The base-2 logarithm of a number of bytes.
typedef enum A64Size {
    A64_8,
    A64_16,
    A64_32,
    A64_64,
    A64_128,
} A64Size;

// The low three bits of each are its encoding.
typedef enum A64Modifier {
    A64_LSL,
    A64_LSR,
    A64_ASR,
    A64_ROR,
    A64_UXTB = 8,
    A64_UXTH,
    A64_UXTW,
    A64_UXTX,
    A64_SXTB,
    A64_SXTH,
    A64_SXTW,
} A64Modifier;

// In the order of their encodings.
typedef enum A64Condition {
    A64_EQ,
    A64_NE,
    A64_HS,
    A64_LO,
    A64_MI,
    A64_PL,
    A64_VS,
    A64_VC,
    A64_HI,
    A64_LS,
    A64_GE,
    A64_LT,
    A64_GT,
    A64_LE,
} A64Condition;

enum {
    A64_MAX_SOURCES = 3
};

// Sources that a tile may name in place of a vreg. They take no operand.
#define A64_USE_ZERO (NO_VREG - 1)
#define A64_USE_MEMORY_BASE (NO_VREG - 2)
#define A64_USE_FRAME (NO_VREG - 3) // the memory of SSA_FRAME

typedef struct A64Instruction {
    uint16_t opcode;
    uint8_t size;
    uint8_t integer_size;
    uint8_t modifier;
    uint8_t amount;
    uint8_t condition;
    uint8_t lane;
    bool is_upper; // widens the upper half of its narrow sources
    // Vregs in a tile, and registers in the emitter.
    uint32_t result;
    uint32_t sources[A64_MAX_SOURCES];
    int64_t immediate;
} A64Instruction;

#define A64(which, width, ...) (&(A64Instruction){.opcode = (which), .size = (width), __VA_ARGS__})

// What a MachineInstruction's `detail` holds.
typedef union A64Detail {
    struct {
        unsigned size : 3;
        unsigned integer_size : 2;
        unsigned modifier : 4;
        unsigned amount : 6;
        unsigned condition : 4;
        unsigned lane : 4;
        unsigned is_upper : 1;
        unsigned implied : 6; // two bits a source: NO_VREG less its A64_USE value, or 0
    };
    uint32_t bits;
} A64Detail;

static inline A64Condition a64_invert(A64Condition condition) {
    return condition ^ 1;
}

static inline unsigned a64_bits(A64Size size) {
    return 8U << size;
}

static inline A64Size a64_size_of_bytes(unsigned bytes) {
    return __builtin_ctz(bytes);
}

static inline A64Size a64_size_of(SsaType type) {
    return a64_size_of_bytes(ssa_type_size(type));
}

static inline bool a64_has_result(const A64OpcodeInfo *info) {
    return info->result >= A64_RESULT_NEW;
}

// The instruction with the registers that it was given. SSA_FRAME's memory lies `locals_offset`
// bytes above the stack pointer.
A64Instruction a64_unpack(const MachineFunction *function, const MachineInstruction *machine,
                          uint32_t locals_offset);

void a64_print_instruction(Text *text, const MachineInstruction *machine);
