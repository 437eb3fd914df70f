// Puts a vector loop in front of a counted loop, to do most of its turns.
#pragma once

#include "lower/copy/place.h"

// Those that a vector loop is made of.
typedef struct Expansions {
    // Gives the size of a memory in bytes, or less.
    SsaValue (*load_memory_size)(Lowering *lowering, uint32_t memory);
    Place (*guest_place)(Lowering *lowering, uint32_t memory, SsaValue address, uint64_t offset,
                         uint32_t size);
    void (*poll)(Lowering *lowering);
} Expansions;

// At the jump into a loop, after copy_arguments. If it builds a vector loop, it changes the jump's
// arguments to those of the first turn that is left. It gives true if it has copied the loop too.
bool vectorize_loop(Lowering *lowering, BlockId header, const Expansions *expansions);
