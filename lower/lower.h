// Lowering: the SSA of a wasm function in, SSA that a target can tile out.
//
// The result has no SSA_WASM and no SSA_REF, and has its loops, frequencies, layout and roots.
// Both functions raise on the arena's error.
#pragma once

#include "wasm/abi/instance_layout.h"
#include "wasm/ssa/ssa.h"

// What lowering knows of a whole module. It is not changed once made, so threads may share it.
typedef struct ModuleFacts ModuleFacts;

// Call it after `bodies_are_valid` is set, if it will be. It copies the options.
const ModuleFacts *module_facts_new(Arena *arena, const Module *module,
                                    const CompileOptions *options);

// The result is a new function in the same arena. The input is used up: print it first.
SsaFunction *lower_function(SsaFunction *function, const ModuleFacts *facts);
