// What one walk over the code finds, and the phases that turn it into live ranges.
#pragma once

#include "regalloc/allocator.h"

// Occurrences are numbered from 1.
#define NO_OCCURRENCE 0

// An operand that is not a literal. They are listed in the order of the code.
typedef struct Occurrence {
    Use use;
    Vreg vreg;
    uint32_t earlier; // the vreg's one before this
    ProgramPoint end; // the value must live up to here
} Occurrence;

typedef struct VregOccurrences {
    uint32_t count;
    uint32_t last;
    ProgramPoint end; // the latest of theirs
} VregOccurrences;

// A move that goes away if its two sides share a register.
typedef struct Affinity {
    Vreg target;
    Vreg sources[2]; // the second, if any, will do as well as the first
    float weight;
    uint32_t occurrence; // of a jump's argument, or NO_OCCURRENCE
} Affinity;

typedef struct Scan {
    Occurrence *occurrences;
    uint32_t occurrences_end;
    VregOccurrences *vregs;
    IndexVector definitions; // those occurrences
    unsigned classes;        // the set of register classes that appear
    VECTOR(Affinity) affinities;
} Scan;

Scan scan_function(Allocator *allocator);
void release_scan(Arena *arena, const Scan *scan);
// Gives each vreg a bundle of its own, numbered as its definition is.
void compute_liveness(Allocator *allocator, Scan *scan);
void coalesce(Allocator *allocator, Scan *scan);
void build_ranges(Allocator *allocator, const Scan *scan);
void reserve_fixed_registers(Allocator *allocator, const Scan *scan);
