// Copies a region, the blocks of an innermost loop, more than once, as peeling, unrolling and
// versioning do.
//
// A client calls begin_loop_copies where it would jump into the loop, copy_loop_body for each copy,
// and then end_loop_copies. The back edges of a copy go to `block_copies[header]`, so what the
// client puts there decides how the copies are joined. lower/optimize/peeling.c is an example.
#pragma once

#include "lower/copy/copier.h"

enum {
    // Between the header and the last latch. These keep each copy's bookkeeping constant.
    MOST_COPIED_BLOCKS = 32,
    MOST_COPIED_INSTRUCTIONS = 384,
    MOST_LIVE_OUTS = 16,
};

// Gives false, and does nothing, if the loop is too large or has an inner loop or a handler.
bool begin_loop_copies(Copier *copier, BlockId header);
// Starts with the header, in the open block. Its parameters must have been bound or opened.
void copy_loop_body(Copier *copier);
void end_loop_copies(Copier *copier);

// The sources of the loop that are used after it. A client that does the loop's work in its own way
// defines their copies, and calls leave_loop.
SsaOperands live_outs_of_loop(const Copier *copier);
// Ends the open block with a jump to where the copies of that exit meet.
void leave_loop(Copier *copier, BlockId exit);

// Whether the block joins the copies of a loop, and so must not be copied into its predecessors.
bool copies_meet_at(const Copier *copier, BlockId block);

// The rest is for copier.c.

typedef struct CopiedLoop CopiedLoop;

struct CopiedLoops {
    BlockId current;       // the header of the loop that is being copied, or NO_BLOCK
    CopiedLoop **finished; // by header, or null
    CopiedLoop *loop;      // that of `current`
    SsaValue **received;   // by block where copies meet: its parameter for each live-out value
};

// Whether the block is outside the loop that is being copied, if one is.
static inline bool is_loop_exit(const Copier *copier, BlockId block) {
    return UNLIKELY(copier->loops != NULL) && copier->loops->current != NO_BLOCK &&
           ssa_block(copier->input, block)->loop != copier->loops->current;
}

// These add the arguments and the parameters that a block needs if copies of a loop meet there.
void pass_live_outs(Copier *copier, BlockId target);
void receive_live_outs(Copier *copier, BlockId block);
// What stands for a source of a loop after its copies have met, or NO_VALUE.
SsaValue find_live_out(const Copier *copier, SsaValue source);
