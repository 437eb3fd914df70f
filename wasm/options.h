// What a compilation is asked for, and what it counts.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum TargetId {
    TARGET_X86_64,
    TARGET_AARCH64,
} TargetId;

typedef enum MunchMode {
    MUNCH_WEIGHTED,
    MUNCH_SINGLE_PASS,
    MUNCH_OFF,
} MunchMode;

typedef enum BoundsMode {
    BOUNDS_GUARD,
    BOUNDS_EXPLICIT,
} BoundsMode;

typedef enum Optimization {
#define OPTIMIZATION(id, name) OPTIMIZATION_##id,
#include "wasm/optimizations.def"
    OPTIMIZATION_COUNT
} Optimization;

// What can be turned off to measure what it buys: four parts of the allocator, and then a bit for
// each optimization.
typedef enum Technique {
    TECHNIQUE_EVICTION = 1 << 0,
    TECHNIQUE_SPLITTING = 1 << 1,
    TECHNIQUE_REMATERIALIZATION = 1 << 2,
    TECHNIQUE_SHRINK_WRAPPING = 1 << 3,
    TECHNIQUE_INLINING = 1 << 4,
} Technique;

_Static_assert(OPTIMIZATION_INLINING == 0 &&
                   (uint64_t)TECHNIQUE_INLINING << OPTIMIZATION_COUNT <= UINT64_C(1) << 32,
               "each optimization has a bit of `disabled_techniques`");

// Gives null unless the number is the bit of one technique.
const char *technique_name(uint32_t technique);

static inline uint32_t technique_of(Optimization optimization) {
    return (uint32_t)TECHNIQUE_INLINING << optimization;
}

// All zeros is the default for an x86-64 target.
typedef struct CompileOptions {
    TargetId target;
    MunchMode munch;
    BoundsMode bounds;
    uint32_t disabled_techniques;
    bool metered;
    bool deterministic;  // canonical NaNs, and one meaning for relaxed SIMD
    bool no_signals;     // nothing faults; `bounds` must be explicit
    bool is_attached;    // for instances whose state another engine owns; never in a compiled file
    bool plain;          // every function takes the plain path
    bool frame_pointers; // every function links its frame to its caller's, for profilers
    bool verify;         // does not change the code
    bool debug_info;     // does not change the code
    struct Recording *recording; // that the code counts in, or null; never in a compiled file
} CompileOptions;

static inline bool optimization_is_on(const CompileOptions *options, Optimization optimization) {
    return (options->disabled_techniques & technique_of(optimization)) == 0;
}

static inline const char *optimization_name(Optimization optimization) {
    return technique_name(technique_of(optimization));
}

// X(name, label). A weighted count is the estimated number per call of the function.
#define COMPILE_COUNTERS(X)                         \
    X(functions, "functions")                       \
    X(wasm_bytes, "wasm code bytes")                \
    X(ssa_instructions, "SSA instructions")         \
    X(lowered_instructions, "lowered instructions") \
    X(machine_instructions, "machine instructions") \
    X(live_ranges, "live ranges")                   \
    X(evictions, "evictions")                       \
    X(splits, "splits")                             \
    X(moves, "moves")                               \
    X(spills, "spills")                             \
    X(reloads, "reloads")                           \
    X(rematerializations, "rematerializations")     \
    X(weighted_moves, "weighted moves")             \
    X(weighted_spills, "weighted spills")           \
    X(weighted_reloads, "weighted reloads")         \
    X(budgets_spent, "work budgets spent")          \
    X(plain_functions, "plain functions")           \
    X(code_bytes, "machine code bytes")

typedef struct CompileCounters {
#define X(name, label) uint64_t name;
    COMPILE_COUNTERS(X)
#undef X
    uint64_t optimizations[OPTIMIZATION_COUNT]; // how often each has applied
} CompileCounters;
