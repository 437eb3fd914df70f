// How a target writes its machine code.
//
// Shared code walks the blocks and moves, lays out the frame, drops jumps and empty blocks, aligns
// loops, and records calls and the instructions that may fault. A target supplies an Encoder, which
// writes one thing at a time into `emitter->assembler`, and calls the functions below.
#pragma once

#include "emit/assembler.h"
#include "emit/emit.h"
#include "munch/machine.h"

enum {
    FRAME_SLOT_SIZE = 8, // of the return address and of a saved register
    FRAME_ALIGNMENT = 16,
    FRAME_RECORD_SIZE = 2 * FRAME_SLOT_SIZE, // the return address, and the caller's frame pointer
};

typedef struct Encoder Encoder;

typedef struct Emitter {
    Assembler assembler;
    const Encoder *encoder;
    const MachineFunction *function;
    const MachineInstruction *instruction; // the one being written
    BlockId block;
    Frame frame;
    bool no_signals;         // the prologue compares with the store's limit instead of probing
    bool starts_block;       // set where a block starts, for the encoder to clear
    void *encoder_state;     // for the encoder to use as it likes; null where the function starts
    struct EmitState *state; // shared code's own
} Emitter;

struct Encoder {
    // One of the target's own instructions. If it has a `trap` and does not ask for
    // emit_trap_label, a fault anywhere in its bytes is recorded to mean that trap.
    void (*instruction)(Emitter *emitter, const MachineInstruction *instruction);
    // Also serves MACHINE_CONSTANT. One side is a register, and the two differ.
    void (*move)(Emitter *emitter, SsaType type, Location to, Location from);
    // These two call emit_frame_state after each instruction that changes the state. The epilogue
    // neither returns nor jumps, and keeps every argument, result and the call_address_register.
    void (*prologue)(Emitter *emitter);
    void (*epilogue)(Emitter *emitter);
    // After a prologue, and where an exception lands.
    void (*set_frame_pointer)(Emitter *emitter);
    // The single instruction of MACHINE_CALL or _TAIL_CALL with a distance of zero, of their
    // _ADDRESS forms through `address`, of MACHINE_RETURN, or of MACHINE_TRAP (ud2, udf).
    void (*transfer)(Assembler *assembler, MachineOpcode opcode, Register address);
    // What stands for MACHINE_TRAP without signals: it goes to the store's `trap_call`. If that
    // `may_return`, it loses no register that the allocator gives out.
    void (*trap_call)(Assembler *assembler, bool may_return);
    // Aims a direct call or tail call at `distance` bytes from its own first byte.
    void (*link_call)(uint8_t *instruction, int32_t distance);
    PaddingWriter *pad;
    const LabelUse *jump; // its detail is 0
    int32_t call_reach;   // of link_call, in either direction
    uint8_t fetch_line;   // a loop that crosses a multiple of this takes a cycle more; 0 if unknown
    bool call_pushes_return_address;
};

extern const Encoder encoder_x64;
extern const Encoder encoder_a64;

static inline const Encoder *encoder_for(TargetId target) {
    return target == TARGET_AARCH64 ? &encoder_a64 : &encoder_x64;
}

// Where the current block's successor of that number starts, past any empty blocks.
CodeLabel emit_successor(Emitter *emitter, uint32_t successor);

// Ends a block of two successors. `taken` is the detail of a branch that goes to successor 0, and
// `not_taken` that of its opposite. One is used, with a jump if neither successor comes next. A
// condition that needs two branches first refers to an emit_successor itself.
void emit_branch(Emitter *emitter, const LabelUse *branch, uint32_t taken, uint32_t not_taken);

// Ends a block by going to that successor; writes nothing if it comes next.
void emit_jump(Emitter *emitter, uint32_t successor);

// An instruction after the function's blocks that raises `trap` at the current position.
CodeLabel emit_trap_label(Emitter *emitter, TrapCode trap);

// Makes the latest of those go on at `label`, if the runtime lets it; see trap_may_resume.
void emit_resumption(Emitter *emitter, CodeLabel label);
CodeLabel emit_label_here(Emitter *emitter);

// A constant after the code, of 4 to 32 bytes and aligned to at most 16. Equal ones are shared.
CodeLabel emit_constant(Emitter *emitter, MachineConstant constant, uint32_t size);

// A table after the code, for `cases`: a slice of the SSA's lists that holds successor numbers.
// Each entry is a signed distance of 4 bytes from the start of the table.
CodeLabel emit_jump_table(Emitter *emitter, SsaList cases);

// From here on the stack pointer is `depth` bytes below the caller's, and the return address is
// in its place in the frame or, on AArch64, in the link register.
void emit_frame_state(Emitter *emitter, uint32_t depth, bool return_address_is_saved);
