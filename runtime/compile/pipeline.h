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

// The ways to compile a function, in the order that they are tried.
typedef enum Path {
    PATH_OPTIMIZED,
    PATH_WITHOUT_INLINING,
    PATH_PLAIN,
} Path;

// One function on its way. The caller fills in the first part, and may leave any of it zero.
typedef struct Compilation Compilation;
struct Compilation {
    Guidance *guidance; // the plain path ignores its counts, and cannot start at a loop
    // It may never be called. So it gets only BUDGET_AHEAD, and past that ERROR_OVER_BUDGET.
    bool is_ahead;
    bool is_timed; // and has its moves counted
    bool calls_through_slots;
    bool records_origins;
    // Sees the result of each stage, before the next one uses it up. On the plain path it does so
    // for each superblock.
    void (*observe)(const Compilation *compilation, Stage stage);
    void *observer;
    AllocationReport *report; // with one, remarks and tiles are recorded too

    Path path;
    size_t budget;        // of that attempt
    uint32_t spill_bytes; // that the plain path has found it needs
    SsaFunction *ssa;     // after the plain path, this and `machine` are null
    OptimizationLog log;
    MachineFunction *machine;
    FunctionCode code;
    PipelineTotals totals; // are added to
    uint64_t clock;
};

// Takes the first path that stays within the function's budget. Everything lives in the arena,
// which it resets, and on whose error it raises.
void pipeline_run(const Pipeline *pipeline, Arena *arena, uint32_t function,
                  Compilation *compilation);
// Takes the path that such a run has left in `compilation`, with no budget and no reset. An
// observer then sees no attempt that fails.
void pipeline_repeat(const Pipeline *pipeline, Arena *arena, uint32_t function,
                     Compilation *compilation);

// Copies code that is not read again. A long source gives up its pages on the way, so that the
// largest thing that compiling makes is never held twice.
void move_code(uint8_t *to, Bytes code);
// Moves it all to one block from malloc. It raises if there is no memory.
FunctionCode *function_code_move(const FunctionCode *code, Error *error);

// ---- Between pipeline.c and plain.c

// Ends the decoding of `ssa`, and takes it through register allocation.
void run_middle_stages(const Pipeline *pipeline, SsaFunction *ssa, Compilation *compilation);
void run_emitter(const Pipeline *pipeline, Compilation *compilation);
void end_stage(const Pipeline *pipeline, Compilation *compilation, Stage stage);
// False if it must be run again, with the `spill_bytes` that it has left in `compilation`.
bool run_plain_path(const Pipeline *pipeline, Arena *arena, uint32_t function,
                    Compilation *compilation);
