// Puts a vector loop in front of a counted loop, to do most of its turns.
#pragma once

#include "lower/copy/lowering.h"

typedef struct VectorPlan VectorPlan;

// At the jump into a loop, after copy_arguments. Gives null if the loop gets no vector loop.
VectorPlan *plan_vector_loop(Lowering *lowering, BlockId header);

// Builds it, and changes the jump's arguments to those of the first turn that is left.
// `memory_size` is that of memory 0 in bytes, or less.
void build_vector_loop(Lowering *lowering, VectorPlan *plan, SsaValue memory_size);
