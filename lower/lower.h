// Lowering: the SSA of a wasm function in, SSA that a target can tile out.
//
// The result has no SSA_WASM and no SSA_REF, and has its loops, frequencies, layout and roots.
#pragma once

#include "lower/analysis/facts.h"
#include "lower/copy/log.h"

// The result is a new function in the same arena, on whose error it raises. The input is used up:
// print it first.
SsaFunction *lower_function(SsaFunction *function, const ModuleFacts *facts, OptimizationLog *log);
