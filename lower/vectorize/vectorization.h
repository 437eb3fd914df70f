// Puts a vector loop in front of a counted loop, to do most of its turns.
#pragma once

#include "lower/copy/lowering.h"

// Gives the size of a memory in bytes, or less.
typedef SsaValue SizeLoader(Lowering *lowering, uint32_t memory);

// At the jump into a loop, after copy_arguments. If it builds a vector loop, it changes the jump's
// arguments to those of the first turn that is left.
void vectorize_loop(Lowering *lowering, BlockId header, SizeLoader *load_size);
