// The record of which optimizations have applied, for --stats and explain.
#pragma once

#include "wasm/options.h"
#include "wasm/support/vector.h"

// One place where an optimization has applied.
typedef struct Remark {
    Optimization optimization;
    uint32_t position;
} Remark;

typedef struct OptimizationLog {
    CompileCounters *counters; // are added to
    Arena *arena;              // for the remarks, or null to keep none
    VECTOR(Remark) remarks;
} OptimizationLog;

static inline void log_optimization(OptimizationLog *log, Optimization optimization,
                                    uint32_t position) {
    log->counters->optimizations[optimization]++;
    if (UNLIKELY(log->arena != NULL)) {
        VECTOR_PUSH(log->arena, &log->remarks, (Remark){optimization, position});
    }
}
