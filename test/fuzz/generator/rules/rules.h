// Short names for the columns of a rule, and the lists of symbols. grammar.h explains templates.
#pragma once

#include "test/fuzz/generator/grammar.h"

enum {
    I32 = 1 << KIND_I32,
    I64 = 1 << KIND_I64,
    F32 = 1 << KIND_F32,
    F64 = 1 << KIND_F64,
    V128 = 1 << KIND_V128,
    NODE = 1 << KIND_NODE,
    BYTES = 1 << KIND_BYTES,
    LONGS = 1 << KIND_LONGS,
    NODES = 1 << KIND_NODES,
    ANY = 1 << KIND_ANY,
    VOID = 1 << KIND_VOID,
    INT = I32 | I64,
    FLOAT = F32 | F64,
    NUMBER = INT | FLOAT | V128,
    ARRAY = BYTES | LONGS | NODES,
    VALUE = VOID - 1,
    ALL = VALUE | VOID,

    SIMD = FEATURE_SIMD,
    RELAXED = FEATURE_SIMD | FEATURE_RELAXED_SIMD,
    GC = FEATURE_GC,
    EXCEPTIONS = FEATURE_EXCEPTIONS,
    LEGACY = FEATURE_LEGACY_EXCEPTIONS,
    STACKS = FEATURE_STACK_SWITCHING,
    WIDE = FEATURE_WIDE_ARITHMETIC,
    LARGE = FEATURE_LARGE_MEMORIES,
};

#define SYMBOL(name) {#name, name, COUNT_OF(name)}

// Each ends with one that has no name.
extern const Symbol operand_symbols[];
extern const Symbol place_symbols[];
extern const Symbol expression_symbols[];
extern const Symbol probe_symbols[];
extern const Symbol statement_symbols[];
extern const Symbol sweep_symbols[];
extern const Symbol callee_symbols[];
extern const Symbol continuation_symbols[];
