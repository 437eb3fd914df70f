// How often each block of a lowered function runs. It needs the loops.
#pragma once

#include "wasm/ssa/ssa.h"

// Sets `is_cold`, and gives for each block the chance that its only predecessor goes there. It is 1
// for the target of a jump.
float *estimate_branches(SsaFunction *function);

// Sets `frequency`. In the order, only back edges lead backwards and each loop is in one piece.
void estimate_frequencies(SsaFunction *function, const BlockId *order, const float *chances);
