// Writes single x86-64 instructions, as their rows in the opcode table describe them.
#pragma once

#include "emit/assembler.h"
#include "munch/x64/instruction.h"

typedef enum X64RegMemKind {
    X64_AT_REGISTER,
    X64_AT_ADDRESS,
    X64_AT_GUEST_ADDRESS,
    X64_AT_WRAPPING_GUEST_ADDRESS,
    X64_AT_LABEL,
} X64RegMemKind;

// An r/m operand with its registers known.
typedef struct X64RegMem {
    uint8_t kind;
    Register base; // or the register itself
    Register index;
    uint8_t scale;
    union {
        int32_t displacement;
        CodeLabel label;
    };
} X64RegMem;

// The fields of one instruction. Those that its form does not use must be zero.
typedef struct X64Fields {
    uint16_t opcode;
    uint8_t size; // of an integer operation
    uint8_t condition;
    Register reg;
    Register vvvv;
    bool locks;
    bool has_256_bits; // VEX.L
    X64RegMem rm;
    int32_t immediate;
} X64Fields;

static inline X64RegMem x64_at_register(Register reg) {
    return (X64RegMem){.kind = X64_AT_REGISTER, .base = reg, .index = NO_REGISTER};
}

static inline X64RegMem x64_at_address(Register base, int32_t displacement) {
    return (X64RegMem){
        .kind = X64_AT_ADDRESS, .base = base, .index = NO_REGISTER, .displacement = displacement};
}

static inline X64RegMem x64_at_label(CodeLabel label) {
    return (X64RegMem){
        .kind = X64_AT_LABEL, .base = NO_REGISTER, .index = NO_REGISTER, .label = label};
}

static inline bool x64_rm_reads(X64RegMem rm, Register reg) {
    return rm.base == reg || rm.index == reg;
}

// Any row but a sequence.
void x64_encode(Assembler *assembler, const X64Fields *fields);

static inline void x64_encode_with_register(Assembler *assembler, X64Opcode opcode, unsigned size,
                                            Register reg, X64RegMem rm) {
    x64_encode(assembler, &(X64Fields){.opcode = opcode, .size = size, .reg = reg, .rm = rm});
}

static inline void x64_encode_with_immediate(Assembler *assembler, X64Opcode opcode, unsigned size,
                                             X64RegMem rm, int32_t immediate) {
    x64_encode(assembler,
               &(X64Fields){.opcode = opcode, .size = size, .rm = rm, .immediate = immediate});
}

// A quicker way for a quarter of all instructions: a mov of 4 or 8 bytes between a register and
// another one or a slot.
void x64_encode_move(Assembler *assembler, X64Opcode opcode, unsigned size, Register reg,
                     X64RegMem rm);

// The instructions that have no r/m operand.

// The shortest mov that gives the register this value. It keeps the flags.
void x64_encode_integer(Assembler *assembler, Register reg, uint64_t value);
void x64_encode_push(Assembler *assembler, Register reg);
void x64_encode_pop(Assembler *assembler, Register reg);
// cdq or cqo.
void x64_encode_extend_into_rdx(Assembler *assembler, unsigned size);

// Fills the bytes with instructions that do nothing.
void x64_pad(uint8_t *code, uint32_t size);
