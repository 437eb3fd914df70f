// What an engine that has been running a function knows, and the function's bytes do not tell.
#pragma once

#include "wasm/module.h"

typedef struct Guidance {
    uint32_t loop; // the module offset of the `loop` to start at; 0 for the function's start
    Counts counts; // which come before the module's own hints
    uint32_t entry_value_count; // decoding sets it: the locals and operands that the loop takes
} Guidance;
