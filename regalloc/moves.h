// The moves that join the pieces of an allocation, before they are put in order.
#pragma once

#include "regalloc/allocator.h"

// The moves that lead to one point happen all at once, as a parallel move. Those that lead to
// POINT_LATE are the move of a tied operand, or a jump's moves.
typedef struct PendingMove {
    ProgramPoint point;
    Location from;
    Location to;
    Vreg vreg;
    uint8_t type;
} PendingMove;

// A move to a slot, which is made only if no cheaper store has put the value there.
typedef struct Store {
    PendingMove move;
    // The value enters the bundle here, as another's argument, and so it counts as a definition.
    bool is_arrival;
} Store;

typedef struct Resolver {
    Allocator *allocator;
    VECTOR(PendingMove) moves;
    VECTOR(Store) stores;
} Resolver;

static inline void add_move(Resolver *resolver, PendingMove move) {
    VECTOR_RESERVE(resolver->allocator->arena, &resolver->moves, 1);
    VECTOR_PUSH_IF(move.from != move.to, &resolver->moves, move);
}

static inline PendingMove move_of(const Resolver *resolver, Vreg vreg, ProgramPoint point,
                                  Location from, Location to) {
    return (PendingMove){point, from, to, vreg,
                         resolver->allocator->function->vregs.items[vreg].type};
}

// spill_stores.c: adds the stores that are needed to `moves`.
void place_stores(Resolver *resolver);

// parallel_move.c: writes the function's moves.
void sequence_moves(Resolver *resolver);
