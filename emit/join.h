// Joins the code of a function's superblocks (decode/ssa/superblocks.h) into that of one function.
//
// All of them have the same frame, which the first opens. Each keeps its own constants and jump
// tables after its instructions.
#pragma once

#include "emit/emit.h"
#include "wasm/ssa/ssa.h"

typedef struct JoinedTables {
    ByteVector calls;
    ByteVector sites;
    ByteVector states;
    Site last_site;
    FrameState state;
    uint32_t state_offset;
} JoinedTables;

// It starts as zeros but for the first two members.
typedef struct Joiner {
    Arena *arena;
    TargetId target;
    FunctionCode code;
    ByteVector bytes;
    JoinedTables tables;
    IndexVector starts; // by label
    VECTOR(Relocation) calls;
    VECTOR(Relocation) jumps; // to labels
} Joiner;

// Between allocation and emission: gives a superblock the frame that all share. `spill_bytes` must
// be enough for each.
void share_frame(MachineFunction *superblock, uint32_t spill_bytes);

// Gives where the superblock starts. The first must be the function's entry.
uint32_t joiner_add(Joiner *joiner, const SsaFunction *superblock, const FunctionCode *code);
FunctionCode joiner_finish(Joiner *joiner, uint32_t slot_count);

// side_tables.c. A call of a superblock has a row only if it has a handler.
void join_side_tables(Arena *arena, JoinedTables *joined, const SideTables *tables, uint32_t start);
void finish_side_tables(Arena *arena, const JoinedTables *joined, uint32_t slot_count,
                        FunctionCode *code);
