// The order of a lowered function's blocks. `chances` are those of estimate_branches.
#pragma once

#include "wasm/ssa/ssa.h"

// An order of the blocks in which only back edges lead backwards, each loop is in one piece, and
// the likeliest successor comes next where it can.
BlockId *order_blocks(const SsaFunction *function, const float *chances);

// Sets the function's `layout`. It needs the frequencies.
void lay_out_blocks(SsaFunction *function, const BlockId *order);
