// What an engine that has been running a function knows, and the function's bytes do not tell.
#pragma once

#include "wasm/module.h"

// How often the instruction at a module offset has gone one way.
typedef struct Count {
    uint32_t offset;
    uint32_t target; // a condition as 0 or 1, a case of a br_table, or the function that was called
    uint64_t count;
} Count;

typedef struct Guidance {
    uint32_t loop;       // the module offset of the `loop` to start at; 0 for the function's start
    const Count *counts; // by rising offset. Wrong ones make code slower, and never wrong
    uint32_t count_count;
    uint64_t highest_count;
    uint32_t entry_value_count; // decoding sets it: the locals and operands that the loop takes
} Guidance;
