// The part of the control flow graph in which a range might keep a register between its uses.
//
// Edges that share an end form a junction (LLVM's edge bundle), and the value is in a register on
// all of a junction's edges or on none. The region grows outward from the uses, hottest junction
// first, while some register stays free. Its size follows from the uses, however long the range is.
#pragma once

#include "regalloc/allocator.h"
#include "wasm/support/sort.h"

#define NO_NODE UINT32_MAX
#define NO_VISIT UINT32_MAX

// The junctions at the two ends of a block, and its visit in the present region.
typedef struct BlockPlace {
    uint32_t entry;
    uint32_t exit;
    uint32_t visit;
} BlockPlace;

// What the range does in one block. The masks tell which registers are free.
typedef struct Visit {
    BlockId block;
    ProgramPoint from;
    ProgramPoint to;
    uint32_t first_use;
    uint32_t end_use;
    uint32_t entry; // its nodes, or NO_NODE where it is not live
    uint32_t exit;
    float frequency;
    float entry_gain; // from arriving in the register
    float exit_gain;
    ColumnMask free_to_first_use; // with no use, these two cover the whole block
    ColumnMask free_from_last_use;
} Visit;

// A junction of the region.
typedef struct Node {
    uint32_t junction;
    // The registers that could hold the value here. If there are any, the region has every block
    // around the junction.
    ColumnMask columns;
    ColumnMask blocked;
    bool is_queued;
    bool is_surrounded;
    bool is_in_register; // in the latest solution
    uint32_t parent;
    uint32_t child;
    double bias; // toward the register; of the whole group, at its root
} Node;

struct Region {
    Allocator *allocator;
    const LiveRange *range;
    const Occupancy *occupancy;
    ColumnMask columns;   // those that reach any junction
    float store_cost;     // against a reload
    float mean_frequency; // of the function's blocks
    uint32_t most_visits;
    uint32_t *node_of;  // by junction
    BlockPlace *places; // by block
    VECTOR(Node) nodes;
    VECTOR(Visit) visits;
    Queue queue; // of nodes to expand, hottest first
    VECTOR(SortItem) order;
};

// The allocator has one region, so this ends the last.
Region *grow_region(Allocator *allocator, RangeId id, const Occupancy *occupancy,
                    ColumnMask columns);

static inline bool has_uses(const Visit *visit) {
    return visit->first_use != visit->end_use;
}
