// Instruction selection: lowered SSA in, machine instructions over virtual registers out.
#pragma once

#include "lower/copy/log.h"
#include "munch/machine.h"

// A target's tiles, indexed by operation. It is not changed once made, so threads may share it.
typedef struct TileIndex TileIndex;

const TileIndex *tile_index_new(Arena *arena, const Target *target);

// The result lives in the function's arena. `explain` fills in `tile_names` and `covered_by`.
MachineFunction *munch_function(const SsaFunction *ssa, const TileIndex *tiles,
                                const CompileOptions *options, OptimizationLog *log, bool explain);

// Shows locations and moves too, once the function is allocated.
void machine_print(Text *text, const MachineFunction *function);
void machine_print_instruction(Text *text, const MachineFunction *function, uint32_t index);
void machine_print_location(Text *text, const MachineFunction *function, Location location);

// Raises ERROR_INTERNAL unless the function is as machine.h describes it.
void machine_verify(const MachineFunction *function);
