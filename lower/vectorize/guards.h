// A vector loop while it is built, and the tests in front of it.
#pragma once

#include "lower/vectorize/plan.h"
#include "lower/vectorize/vectorization.h"

enum {
    FEWEST_VECTOR_TURNS = 2 // fewer would not make up for the tests
};

typedef struct VectorLoop {
    Lowering *lowering;
    const Expansions *expansions;
    VectorPlan *plan;
    SsaType type;   // of its vectors
    SsaValue turns; // how many of the loop's it does
    BlockId bypass;
    bool is_bypassed; // some test leads there
    bool may_finish;  // it may also do the turn that leaves the loop
    SsaValue starts[MOST_STREAMS];
    // A stream is at `ends + cursors`. The cursors rise to zero, and streams of one step share one.
    SsaValue ends[MOST_STREAMS];
    SsaValue cursors[MOST_STREAMS];
    SsaValue advances[MOST_STREAMS];
    IndexVector arguments; // of the next jump
} VectorLoop;

// An invariant, or a parameter in the first turn.
static inline SsaValue initial_value(const VectorLoop *loop, SsaValue source) {
    return is_in_loop(loop->plan, source) ? node_of(loop->plan, source)->initial
                                          : copy_of(loop->lowering, source);
}

SsaValue make_step(const VectorLoop *loop, Step step);
// Its value in the last turn that the vector loop does.
SsaValue make_in_last_turn(const VectorLoop *loop, const Affine *affine);

// Goes to `bypass` unless the plan holds. Sets `turns` and `starts`.
void make_guards(VectorLoop *loop);
