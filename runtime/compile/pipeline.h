// The pipeline: one function's body in, its machine code out.
#pragma once

#include "decode/body/guidance.h"
#include "emit/debug/debug.h"
#include "emit/emit.h"
#include "lower/lower.h"
#include "munch/munch.h"
#include "regalloc/regalloc.h"
#include "runtime/platform/sync.h"

// X(NAME, label)
#define STAGES(X)           \
    X(DECODE, "decode")     \
    X(LOWER, "lower")       \
    X(MUNCH, "munch")       \
    X(REGALLOC, "regalloc") \
    X(EMIT, "emit")

typedef enum Stage {
#define X(name, label) STAGE_##name,
    STAGES(X)
#undef X
    STAGE_COUNT
} Stage;

// What all the functions of a module share. Threads may share it too.
typedef struct Pipeline {
    const Module *module;
    CompileOptions options;
    const ModuleFacts *facts;
    const TileIndex *tiles;
    const DebugContext *debug; // or null
} Pipeline;

void pipeline_init(Pipeline *pipeline, Arena *arena, const Module *module,
                   const CompileOptions *options);

// Sums over the functions that one thread has compiled.
typedef struct PipelineTotals {
    CompileCounters counters;
    uint64_t stage_nanoseconds[STAGE_COUNT];
    uint64_t verifier_nanoseconds;
} PipelineTotals;

// One function on its way. The caller fills in the first part, and may leave any of it zero.
typedef struct Compilation Compilation;
struct Compilation {
    const atomic_bool *cancel;
    Guidance *guidance;
    bool is_timed;
    bool calls_through_slots;
    bool records_origins;
    // Sees the result of each stage, before the next one uses it up.
    void (*observe)(const Compilation *compilation, Stage stage);
    void *observer;
    AllocationReport *report; // with one, remarks and tiles are recorded too

    SsaFunction *ssa;
    OptimizationLog log;
    MachineFunction *machine;
    FunctionCode code;
    PipelineTotals totals; // are added to
    uint64_t clock;
};

// Everything lives in the arena, on whose error it raises.
void pipeline_run(const Pipeline *pipeline, Arena *arena, uint32_t function,
                  Compilation *compilation);

// Raises ERROR_CANCELLED if the flag, which may be null, is set.
void check_cancelled(const atomic_bool *cancel, Error *error);

// A copy that is one block from malloc. It raises if there is no memory.
FunctionCode *function_code_copy(const FunctionCode *code, Error *error);
