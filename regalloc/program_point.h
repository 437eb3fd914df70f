// Program points. Each instruction has three, and moves run between them:
//
//   moves that finish the last instruction, or enter the block
//   GAP     moves read here; parameters and values from fixed registers start here
//   moves that prepare the instruction
//   EARLY   the instruction reads
//   LATE    the instruction writes
//
// No move fits between EARLY and LATE, so no live range is ever cut there.
#pragma once

#include "munch/machine.h"

typedef uint32_t ProgramPoint;

#define NO_POINT UINT32_MAX

typedef enum PointKind {
    POINT_GAP,
    POINT_EARLY,
    POINT_LATE,
    POINTS_PER_INSTRUCTION,
    POINT_NEXT = POINTS_PER_INSTRUCTION, // the gap of the next instruction
} PointKind;

// A half-open span over which a vreg is live.
typedef struct Segment {
    ProgramPoint from;
    ProgramPoint to;
    Vreg vreg;
} Segment;

static inline ProgramPoint point_at(uint32_t instruction, PointKind kind) {
    return (instruction * POINTS_PER_INSTRUCTION) + kind;
}

static inline uint32_t point_instruction(ProgramPoint point) {
    return point / POINTS_PER_INSTRUCTION;
}

static inline PointKind point_kind(ProgramPoint point) {
    return point % POINTS_PER_INSTRUCTION;
}

// The nearest places, around a point, where a range may be cut.
static inline ProgramPoint cut_before(ProgramPoint point) {
    return point - (point_kind(point) == POINT_LATE);
}

static inline ProgramPoint cut_after(ProgramPoint point) {
    return point + 1 + (point_kind(point) == POINT_EARLY);
}
