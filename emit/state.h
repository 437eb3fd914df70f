// The state that the shared parts of the emitter keep while a function is written.
//
// What is pending waits for relaxation, which turns its point in the buffer into an offset.
#pragma once

#include "emit/emit.h"
#include "emit/emitter.h"
#include "wasm/support/hash_map.h"

typedef struct PendingSite {
    BufferPoint point;
    uint32_t position;
    TrapCode trap;
} PendingSite;

// Only for a call that has a handler or roots.
typedef struct PendingCall {
    BufferPoint point; // its return address
    CodeLabel handler; // or NO_LABEL
    uint32_t roots;    // or NO_ROOTS
} PendingCall;

typedef struct PendingFrameState {
    BufferPoint point;
    FrameState state;
} PendingFrameState;

typedef struct PendingRelocation {
    BufferPoint point;
    uint32_t callee;
} PendingRelocation;

typedef struct PendingOrigin {
    BufferPoint point;
    uint32_t instruction;
    uint32_t move;
} PendingOrigin;

typedef struct TrapStub {
    CodeLabel label;
    CodeLabel resumption; // or NO_LABEL
    uint32_t instruction;
    TrapCode trap;
    FrameState state;
} TrapStub;

typedef struct PooledConstant {
    MachineConstant value;
    uint32_t size;
    CodeLabel label;
} PooledConstant;

typedef struct JumpTable {
    CodeLabel label;
    BlockId block;
    SsaList cases;
} JumpTable;

// What the walk knows of a block before it starts. A block's label is its number.
typedef struct BlockLayout {
    // Where control really goes on its way here: the block itself, unless it only jumps. A block
    // that is not its own destination is not written.
    BlockId destination;
    uint32_t first_move;
    CodeLabel jump_table; // or NO_LABEL
    BlockId repeats;      // the start of the hot loop that it jumps back to, or NO_BLOCK
    bool opens_frame;
    bool sets_frame_pointer;
    bool starts_hot_loop;
    bool is_copied; // a jump to it is replaced by a copy of it
} BlockLayout;

typedef struct EmitState {
    const EmitOptions *options;
    BlockLayout *layouts;
    BlockId next_block; // the one that will be written next, or NO_BLOCK
    FrameState frame_state;
    bool asked_for_trap_label; // during the current instruction
    uint32_t alignment;

    VECTOR(PendingSite) sites;
    VECTOR(PendingCall) calls;
    VECTOR(PendingFrameState) frame_states;
    VECTOR(PendingRelocation) relocations;
    VECTOR(PendingOrigin) origins;

    VECTOR(TrapStub) trap_stubs;
    VECTOR(PooledConstant) constants;
    HashMap constant_labels;
    VECTOR(JumpTable) jump_tables;
} EmitState;

// layout.c
Frame lay_out_frame(const MachineFunction *function, const Encoder *encoder);
BlockLayout *choose_block_layouts(const MachineFunction *function);

// pools.c: writes the constants and jump tables.
void write_pools(Emitter *emitter);

// side_tables.c: packs what is pending, once the assembler has finished.
void pack_side_tables(const Emitter *emitter, FunctionCode *code);
