// Register allocation: a machine function over vregs in, the same function out with a location for
// each operand and the moves between them. It reads constraints, and no opcode of a target.
#pragma once

#include "munch/machine.h"
#include "wasm/options.h"

// Where a vreg is from one instruction up to another.
typedef struct Placement {
    Vreg vreg;
    uint32_t first;
    uint32_t end;
    Location location;
} Placement;

// What the allocator did and why, for `explain`.
typedef struct AllocationReport {
    Text decisions;
    VECTOR(Placement) placements;
} AllocationReport;

// Fills in the parts of the function that machine.h leaves to it. `report` may be null.
void regalloc_function(MachineFunction *function, const CompileOptions *options,
                       CompileCounters *counters, AllocationReport *report);

// The steps, of a few nanoseconds each, that the costly phases may take. Past them, code gets
// plainer and time stays linear.
typedef struct AllocationBudgets {
    int64_t analysis; // liveness and coalescing
    int64_t eviction;
    int64_t region_splitting;
    int64_t local_splitting;
} AllocationBudgets;

// The same with other budgets than the usual ones, which only a huge function spends.
void regalloc_within(MachineFunction *function, AllocationBudgets budgets,
                     const CompileOptions *options, CompileCounters *counters,
                     AllocationReport *report);

// Adds the moves of an allocated function to the counters, by kind.
void regalloc_count_moves(const MachineFunction *function, CompileCounters *counters);

// Raises ERROR_INTERNAL unless every use in the allocated function reads the value of its vreg.
void regalloc_check(const MachineFunction *function);
