// What one walk over the code finds, and the phases that turn it into live ranges.
#pragma once

#include "regalloc/allocator.h"

#define NO_OCCURRENCE UINT32_MAX

// An operand that is not a literal. They are listed in the order of the code.
typedef struct Occurrence {
    Use use;
    Vreg vreg;
    uint32_t earlier_read; // for a read: the vreg's one before this
    ProgramPoint read_end; // for a read: the value must live up to here
    uint8_t kind;
} Occurrence;

typedef struct VregReads {
    uint32_t count;
    uint32_t last; // an occurrence
    ProgramPoint first_end;
    ProgramPoint last_end;
} VregReads;

// A move that goes away if its two sides share a register.
typedef struct Affinity {
    Vreg target;
    Vreg sources[2]; // the second, if any, will do as well as the first
    float weight;
    uint32_t occurrence; // of a jump's argument, or NO_OCCURRENCE
} Affinity;

typedef struct Reservation {
    RegisterMask registers;
    ProgramPoint from;
    ProgramPoint to;
} Reservation;

typedef struct Scan {
    Occurrence *occurrences;
    uint32_t occurrence_count;
    unsigned classes;     // the set of register classes that appear
    VregReads *reads;     // by vreg
    Segment *definitions; // by bundle
    VECTOR(Affinity) affinities;
    IndexVector ties; // the instructions with two addresses, or that are cheaper so
    VECTOR(Reservation) reservations;
} Scan;

Scan scan_function(Allocator *allocator);
// All but the definitions, which the bundles point into.
void release_scan(Arena *arena, const Scan *scan);
void compute_liveness(Allocator *allocator, const Scan *scan);
void coalesce(Allocator *allocator, Scan *scan);
void build_ranges(Allocator *allocator, const Scan *scan);
void reserve_fixed_registers(Allocator *allocator, const Scan *scan);
