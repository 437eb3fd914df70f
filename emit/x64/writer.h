// What the parts of the x86-64 emitter share.
#pragma once

#include "emit/emitter.h"
#include "emit/x64/encode.h"

// moves.c

// Where a value of that type can be read. A constant goes into the pool.
X64RegMem x64_rm_of(Emitter *emitter, Location location, SsaType type);

static inline SsaType x64_type_of(const Emitter *emitter, const MachineOperand *operand) {
    return emitter->function->vregs.items[operand->vreg].type;
}

static inline X64RegMem x64_rm_of_operand(Emitter *emitter, const MachineOperand *operand) {
    return location_kind(operand->location) == LOCATION_REGISTER
               ? x64_at_register(operand->location)
               : x64_rm_of(emitter, operand->location, x64_type_of(emitter, operand));
}

// Keeps the flags, and writes nothing if the two are the same.
void x64_emit_copy(Emitter *emitter, SsaType type, Register to, Location from);

// Changes the flags if the register is an integer one.
void x64_emit_zero(Assembler *assembler, Register reg);

void x64_emit_move(Emitter *emitter, SsaType type, Location to, Location from);

// frame.c
void x64_emit_prologue(Emitter *emitter);
void x64_set_frame_pointer(Emitter *emitter);
void x64_emit_epilogue(Emitter *emitter);
void x64_encode_trap_call(Assembler *assembler, bool may_return);

// memory.c

// The memory that an instruction's last operands name.
X64RegMem x64_address_of(const Emitter *emitter, const MachineInstruction *instruction);
void x64_emit_atomic_loop(Emitter *emitter, X64Fields fields, const MachineOperand *operands);
void x64_emit_fence(Emitter *emitter);

// branches.c
extern const LabelUse x64_jump;
extern const LabelUse x64_branch; // its detail is one of the hardware's condition codes
void x64_emit_branch(Emitter *emitter, X64ConditionCode code);
void x64_emit_trap(Emitter *emitter, X64ConditionCode code);
void x64_emit_switch(Emitter *emitter, const MachineOperand *operands);
void x64_encode_transfer(Assembler *assembler, MachineOpcode opcode, Register address);
void x64_link_call(uint8_t *instruction, int32_t distance);

// peephole.c

// Whether the flags already answer `code` as they would after the test.
bool x64_flags_are_known(const Emitter *emitter, const X64Fields *test, X64ConditionCode code);
// Writes the test, unless they do.
void x64_emit_test(Emitter *emitter, const X64Fields *test, X64ConditionCode code);

// Call these after writing an instruction or a move. Whatever else is written loses the flags.

// The zero and sign flags are now those of `size` bytes of the register.
void x64_flags_follow(Emitter *emitter, Register result, unsigned size);
// The code since `start`, in the buffer, kept the flags and wrote at most this location.
void x64_flags_kept(Emitter *emitter, uint32_t start, Location written);
