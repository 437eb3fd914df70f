// Emission: an allocated machine function in, position-independent bytes and side tables out.
#pragma once

#include "emit/side_tables.h"
#include "munch/target.h"

typedef struct MachineFunction MachineFunction;

// A frame, downwards from the stack pointer that the caller had before its call:
//
//   the return address      pushed by the call on x86-64, stored by the prologue on AArch64
//   the saved registers     the lowest number first
//   padding
//   SSA_FRAME's memory      at the stack pointer plus `locals_offset`
//   spill slots             at the stack pointer plus their location's number
typedef struct Frame {
    RegisterMask saved;
    Register frame_pointer; // among those, or NO_REGISTER. It points at its own saved value
    uint32_t saved_size;    // the return address and the saved registers
    uint32_t locals_offset;
    // All of it. A multiple of FRAME_ALIGNMENT, but for an x86-64 leaf that only saves registers.
    uint32_t size;
    uint32_t probe_count; // reads that the prologue starts with; see STACK_PROBE_DISTANCE
} Frame;

// Of some saved registers, the one that lies highest. A frame pointer is next to the return
// address.
static inline Register first_saved(const Frame *frame, RegisterMask among) {
    bool has_pointer =
        frame->frame_pointer != NO_REGISTER && (among & register_bit(frame->frame_pointer));
    return has_pointer ? frame->frame_pointer : (Register)__builtin_ctzll(among);
}

// Lists them from the top down, and gives how many they are.
static inline uint32_t list_saved(const Frame *frame, Register *registers) {
    uint32_t count = 0;
    for (RegisterMask rest = frame->saved; rest != 0; count++) {
        registers[count] = first_saved(frame, rest);
        rest &= ~register_bit(registers[count]);
    }
    return count;
}

// A direct call or tail call that is yet to be aimed.
typedef struct Relocation {
    uint32_t offset; // of the instruction's first byte
    uint32_t callee;
} Relocation;

// The stretch of code that starts at `offset` was written for this machine instruction or, just
// before it, for one of its moves.
typedef struct CodeOrigin {
    uint32_t offset;
    uint32_t instruction;
    uint32_t move; // or NO_MOVE for the instruction itself, or TRAP_STUB for its stub
} CodeOrigin;

#define NO_BLOCK_OFFSET UINT32_MAX
#define NO_MOVE UINT32_MAX
#define TRAP_STUB (UINT32_MAX - 1)

typedef struct FunctionCode {
    Bytes bytes;
    uint32_t instructions_size; // constants and jump tables follow
    uint32_t alignment;         // that the first byte needs
    Frame frame;
    const SideTables *tables;
    uint32_t tables_size; // a multiple of 4
    uint32_t relocation_count;
    const Relocation *relocations; // by rising offset
    uint32_t origin_count;
    const CodeOrigin *origins;     // by rising offset, none empty, where asked for
    const uint32_t *block_offsets; // by block, likewise; NO_BLOCK_OFFSET if it has no code
    Bytes debug_unit;              // from debug_unit_of, where asked for
} FunctionCode;

typedef struct EmitOptions {
    TargetId target;
    bool records_origins;
    bool calls_through_slots; // leave room for StubWriter.slot_call
    bool no_signals;
} EmitOptions;

// The result lives in the function's arena.
FunctionCode emit_function(const MachineFunction *function, const EmitOptions *options);
