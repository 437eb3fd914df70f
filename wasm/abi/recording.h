// What counting code writes as it runs, for all instances of a module together.
//
// There is a counter for each byte of the module, and an instruction uses those of its own bytes:
// it has more bytes than ways to go. Threads may lose each other's counts, which does no harm.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    // From a function's `body_offset`. The byte before a body is the end of its size.
    COUNTER_OF_CALLS = 0,
    COUNTER_OF_FIRST_CALL = -1, // holds the `clock` of that moment
};

// The calls of one function by one call_indirect or call_ref.
typedef struct CalleeCount {
    // The call's offset in the module, above that of the FunctionContext in the instance. 0 is
    // free.
    _Atomic(uint64_t) key;
    _Atomic(uint64_t) count;
} CalleeCount;

typedef struct Recording {
    uint64_t *counters;
    uint64_t clock;           // counts the calls of all functions
    CalleeCount *callees;     // a hash table. What finds no room is left out
    uint32_t callee_capacity; // a power of two
} Recording;
