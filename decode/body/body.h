// Function bodies: validates one, and builds its SSA.
//
// Every function allocates only from the arena it is given and raises on that arena's error, so
// call it under error_catch. Any number of threads may work on the bodies of one module at once,
// each with its own arena. A function index counts imports, and must name a function with a body.
#pragma once

#include "decode/body/guidance.h"
#include "wasm/module.h"
#include "wasm/options.h"
#include "wasm/support/arena.h"

typedef struct SsaFunction SsaFunction;

// Validates one body. Nothing that it allocates is needed afterwards.
void validate_function(Arena *scratch, const Module *module, uint32_t function);

// Follows the validation of every body. Checks the limit on their sum, and sets bodies_are_valid.
void finish_validation(Module *module, Error *error);

// Does both on this thread, resetting `scratch` as it goes.
void validate_functions(Arena *scratch, Module *module);

// Validates one body and builds its SSA. `guidance` may be null. With it, the code must be for an
// attached instance, and have no debug information.
SsaFunction *decode_function(Arena *arena, const Module *module, uint32_t function,
                             const CompileOptions *options, Guidance *guidance);
