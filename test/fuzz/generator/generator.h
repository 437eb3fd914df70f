// Generates valid modules that always end and whose results the specification fixes exactly.
//
// Every export takes nothing and gives an i64, or traps or throws. The last one, `digest`, hashes
// the memories, tables and globals. Calling them in order must give the same in every engine.
#pragma once

#include "wasm/support/text.h"

// X(constant, name). Everything else in Wasm 2.0 is always used.
#define GENERATOR_FEATURES(X)                                                 \
    X(SIMD, "simd")                                                           \
    X(RELAXED_SIMD, "relaxed-simd")                                           \
    X(TAIL_CALLS, "tail-calls")                                               \
    X(MULTI_MEMORY, "multi-memory")                                           \
    X(MEMORY64, "memory64")                                                   \
    X(ATOMICS, "atomics")                                                     \
    X(EXCEPTIONS, "exceptions")                                               \
    X(LEGACY_EXCEPTIONS, "legacy-exceptions")                                 \
    X(GC, "gc")                                                               \
    X(STACK_SWITCHING, "stack-switching")                                     \
    X(DIRECT_SWITCH, "direct-switch") /* its `switch`, which V8 lacks */      \
    X(WIDE_ARITHMETIC, "wide-arithmetic")                                     \
    X(PAGE_SIZES, "page-sizes")                                               \
    X(EXTENDED_CONSTANTS, "extended-constants")                               \
    X(IMPORTS, "imports")               /* only env.host, which gives zero */ \
    X(LINKING, "linking")               /* the rest of env */                 \
    X(LARGE_MEMORIES, "large-memories") /* 4 GiB, of which little is touched */

enum {
#define X(constant, name) FEATURE_##constant##_BIT,
    GENERATOR_FEATURES(X)
#undef X
    FEATURE_COUNT
};

enum {
#define X(constant, name) FEATURE_##constant = 1 << FEATURE_##constant##_BIT,
    GENERATOR_FEATURES(X)
#undef X
    ALL_FEATURES = (1 << FEATURE_COUNT) - 1
};

// Where decisions come from: a fuzzer's bytes while they last, then the seed. With a seed of zero
// the rest are the plainest ones.
typedef struct Choices {
    Bytes bytes;
    uint64_t seed;
} Choices;

// The text of a module that uses some of the allowed features. Raises only if memory runs out.
const char *generate_module(Arena *arena, Choices choices, unsigned allowed_features);

// The text of `env`, of which each generated module needs a fresh instance.
extern const char environment_module[];
