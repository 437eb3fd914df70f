// Why guest code stopped. The numbers are stored in compiled files: add rows at the end.
#pragma once

#include <stdbool.h>

// X(name, message), in the wording of the specification where it has one.
#define TRAP_CODES(X)                                             \
    X(NONE, "no trap")                                            \
    X(UNREACHABLE, "unreachable")                                 \
    X(MEMORY_OUT_OF_BOUNDS, "out of bounds memory access")        \
    X(TABLE_OUT_OF_BOUNDS, "out of bounds table access")          \
    X(ARRAY_OUT_OF_BOUNDS, "out of bounds array access")          \
    X(UNDEFINED_ELEMENT, "undefined element")                     \
    X(UNINITIALIZED_ELEMENT, "uninitialized element")             \
    X(INDIRECT_CALL_TYPE_MISMATCH, "indirect call type mismatch") \
    X(DIVIDE_BY_ZERO, "integer divide by zero")                   \
    X(INTEGER_OVERFLOW, "integer overflow")                       \
    X(INVALID_CONVERSION, "invalid conversion to integer")        \
    X(NULL_REFERENCE, "null reference")                           \
    X(NULL_FUNCTION, "null function reference")                   \
    X(NULL_STRUCTURE, "null structure reference")                 \
    X(NULL_ARRAY, "null array reference")                         \
    X(NULL_I31, "null i31 reference")                             \
    X(NULL_EXCEPTION, "null exception reference")                 \
    X(CAST_FAILURE, "cast failure")                               \
    X(UNALIGNED_ATOMIC, "unaligned atomic")                       \
    X(EXPECTED_SHARED_MEMORY, "expected shared memory")           \
    X(STACK_OVERFLOW, "call stack exhausted")                     \
    X(HEAP_EXHAUSTED, "heap exhausted")                           \
    X(OUT_OF_FUEL, "all fuel consumed")                           \
    X(INTERRUPTED, "interrupted")                                 \
    X(DEADLOCK, "wait that no other thread could end")            \
    X(NULL_CONTINUATION, "null continuation reference")           \
    X(CONTINUATION_CONSUMED, "continuation already consumed")     \
    X(UNHANDLED_TAG, "unhandled tag")

typedef enum TrapCode {
#define X(name, message) TRAP_##name,
    TRAP_CODES(X)
#undef X
    TRAP_CODE_COUNT
} TrapCode;

// After these the runtime may let the code go on, with every register as it was: a slice has ended.
// A prologue then compares with the stack's limit again.
static inline bool trap_may_resume(TrapCode code) {
    return code == TRAP_OUT_OF_FUEL || code == TRAP_INTERRUPTED || code == TRAP_STACK_OVERFLOW;
}

const char *trap_message(TrapCode code);
