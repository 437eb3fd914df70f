// The state that the allocator's phases share.
//
// Coalescing joins vregs into bundles. A bundle starts as one live range, which splitting cuts into
// children. Wherever none of its ranges has a register, a bundle is spilled: it is in its slot or,
// for a constant, nowhere at all, since a reload rematerializes it.
#pragma once

#include "regalloc/occupancy.h"
#include "regalloc/regalloc.h"
#include "wasm/support/bit_set.h"
#include "wasm/support/queue.h"

typedef uint32_t BundleId;
typedef uint32_t RangeId;

#define NO_BUNDLE UINT32_MAX
#define NO_RANGE UINT32_MAX

// Sorted, and none overlapping.
typedef VECTOR(Segment) Segments;

typedef struct Use {
    ProgramPoint point;
    float weight; // what it costs, per call of the function, to have the value spilled here
    Register hint;
    bool needs_register;
    bool is_definition;
    uint8_t kind; // of its operand
} Use;

// A segment that has a register.
typedef struct Piece {
    Segment segment;
    Register reg;
} Piece;

// A vreg that a move connects to this bundle, and that coalescing could not join with it.
typedef struct CopyHint {
    Vreg vreg;
    float weight;
} CopyHint;

enum {
    MAX_COPY_HINTS = 2,
    SLOT_UNIT = 8, // every slot starts at a multiple of it
    // What a budget is charged for a segment that is kept: for its memory as much as for time.
    SEGMENT_STEPS = 16,
};

typedef struct Bundle {
    Segments segments; // none, once it has joined another
    BundleId joined;   // itself, until then
    uint32_t use_count;
    CopyHint copy_hints[MAX_COPY_HINTS]; // sharing a register with one saves a move
    Location spill_location;             // its slot, or its constant
    uint32_t piece_count;
    Piece *pieces;  // sorted; filled in after assignment, if it is split
    uint8_t type;   // the widest of its vregs
    Register reg;   // where its latest range went; unless it is split, where all of it is
    bool is_split;  // into several ranges, or spilled whole
    bool is_joined; // from several vregs
    // Liveness ran out of budget, so this is assumed. It has a register only at each use.
    bool is_live_everywhere;
} Bundle;

// The ways that a range may still be split. Each split takes its own from its children.
typedef struct AllowedSplits {
    bool around_interference : 1;
    bool around_loops : 1;
    bool at_frame : 1;
} AllowedSplits;

typedef struct LiveRange {
    const Segment *segments;
    Use *uses; // a slice of the one array of uses
    uint32_t segment_count;
    uint32_t use_count;
    BundleId bundle;
    uint32_t length;
    float spill_cost;   // the sum of its uses' weights
    float spill_weight; // that for its length; infinite when it cannot be split further
    ColumnMask hints;   // of its uses
    Register reg;
    uint8_t register_class;
    AllowedSplits splits;
} LiveRange;

// Part of a range, for split_range.
typedef struct Cut {
    ProgramPoint from;
    ProgramPoint to;
    uint32_t child;
} Cut;

// A span of a register that was given to a range. A newer one hides an older.
typedef struct Assignment {
    ProgramPoint from;
    ProgramPoint to;
    RangeId range;
    uint32_t older;
} Assignment;

typedef struct RegisterFile {
    ColumnMask allocatable;
    ColumnMask unsaved; // callee-saved and not used yet
    // The target's order of preference, as sets within which the lowest column is the best.
    ColumnMask tiers[MAX_COLUMNS];
    Occupancy fixed;             // taken by operands and calls
    Occupancy taken;             // by those or by ranges
    uint32_t *newest_assignment; // for each column, in each bucket of points; null until needed
} RegisterFile;

typedef struct VregState {
    ProgramPoint definition;
    BundleId bundle; // NO_BUNDLE for a literal, or one that does not appear
} VregState;

// What needs more than a register for each operand. Each list is in the order of the code.
typedef struct Constrained {
    IndexVector calls;
    IndexVector ties;  // instructions with two addresses, or that are cheaper so
    IndexVector jumps; // that have arguments
    IndexVector fixed_operands;
} Constrained;

typedef struct Region Region;
typedef struct LoopWork LoopWork;

typedef struct Allocator {
    Arena *arena;
    MachineFunction *function;
    const Target *target;
    uint32_t disabled_techniques;
    CompileCounters *counters;
    AllocationReport *report;
    ProgramPoint end;
    BlockId *block_of;        // by instruction
    uint32_t *instruction_of; // by operand
    Constrained constrained;
    VregState *vregs;
    VECTOR(Bundle) bundles;
    VECTOR(LiveRange) ranges;
    IndexVector split_bundles;       // once all ranges are placed
    RegisterFile files[CLASS_COUNT]; // set up only for the classes that appear
    VECTOR(Assignment) assignments;
    // Ranges with a register that `assignments` lacks so far: caller-saved, and callee-saved. A
    // range that crosses a call asks only about the second kind, which are few.
    IndexVector unlisted[2];
    Queue to_assign;
    Queue to_split;
    // The frequencies of the calls before each instruction, summed.
    double *calls_before;
    bool *needs_frame; // by block: whatever the allocation, as for a call
    bool has_handler;
    bool *is_frameless;       // by block: kept free of callee-saved registers; null if none is
    float saving_cost;        // of saving and restoring one callee-saved register
    float cost_of_not_saving; // what has been spent since the last one, to do without another
    // Steps left for liveness and coalescing, for eviction, and for each kind of splitting.
    int64_t analysis_budget;
    int64_t eviction_budget;
    int64_t region_budget;
    int64_t local_budget;
    VECTOR(Cut) cuts;
    VECTOR(Use) spare_uses;
    Region *region;
    LoopWork *loop_work; // by header, once a range may need a region
} Allocator;

// liveness.c
bool vreg_is_live_at(const Allocator *allocator, Vreg vreg, ProgramPoint point);

// ranges.c
// Makes `child_count` ranges from `cuts`, which are sorted, and one more from the rest. Returns
// the first; the range itself is no longer used.
RangeId split_range(Allocator *allocator, RangeId id, uint32_t child_count, AllowedSplits splits);
// Makes a range of the part from one use up to another. `parent` must not lie in `ranges`.
void add_part_of_range(Allocator *allocator, const LiveRange *parent, uint32_t first_use,
                       uint32_t end_use);
void add_cut(Allocator *allocator, ProgramPoint from, ProgramPoint to, uint32_t child);

// interference.c
void assign_register(Allocator *allocator, RangeId id, Register reg);
void unassign_register(Allocator *allocator, RangeId id);
// Brings find_assignment up to date for the register. Until then no range may lose it.
void list_assignments(Allocator *allocator, Register reg);
const Assignment *find_assignment(const Allocator *allocator, Register reg, ProgramPoint point);

// greedy.c
void assign_ranges(Allocator *allocator);
void enqueue_range(Allocator *allocator, RangeId id);

// split_region.c: returns whether it split the range.
bool split_into_regions(Allocator *allocator, RangeId id);

// split_local.c
void split_between_uses(Allocator *allocator, RangeId id);
void split_at_every_use(Allocator *allocator, RangeId id);

// shrink_wrap.c
void choose_frameless_blocks(Allocator *allocator);
bool split_at_frame(Allocator *allocator, RangeId id);
void place_frame(Allocator *allocator);

// spill_slots.c
void collect_pieces(Allocator *allocator);
void assign_slots(Allocator *allocator);
uint32_t new_slot(MachineFunction *function, uint32_t size);

// resolve.c
void resolve_moves(Allocator *allocator);

// redundant_reloads.c
void remove_redundant_reloads(Allocator *allocator);

// report.c
void report_decision(const Allocator *allocator, RangeId id, const char *what, Register reg);
void report_placements(const Allocator *allocator);

static inline void note_decision(const Allocator *allocator, RangeId id, const char *what,
                                 Register reg) {
    if (UNLIKELY(allocator->report != NULL)) {
        report_decision(allocator, id, what, reg);
    }
}

static inline bool technique_is_on(const Allocator *allocator, Technique technique) {
    return (allocator->disabled_techniques & technique) == 0;
}

// The last segment that starts at or before the point, or else the first.
static inline uint32_t find_segment(const Segment *segments, uint32_t count, ProgramPoint point) {
    uint32_t first = 0;
    while (count > 1) {
        uint32_t half = count / 2;
        first += segments[first + half].from <= point ? half : 0;
        count -= half;
    }
    return first;
}

static inline Bundle *bundle_of(const Allocator *allocator, Vreg vreg) {
    return &allocator->bundles.items[allocator->vregs[vreg].bundle];
}

static inline bool has_bundle(const Allocator *allocator, Vreg vreg) {
    return allocator->vregs[vreg].bundle != NO_BUNDLE;
}

static inline bool is_rematerialized(const Bundle *bundle) {
    return location_kind(bundle->spill_location) == LOCATION_CONSTANT;
}

static inline Location split_location_at(const Bundle *bundle, ProgramPoint point) {
    if (bundle->piece_count == 0) {
        return bundle->spill_location;
    }
    const Piece *piece = bundle->pieces;
    for (uint32_t count = bundle->piece_count; count > 1; count -= count / 2) {
        piece += piece[count / 2].segment.from <= point ? count / 2 : 0;
    }
    bool is_inside = point - piece->segment.from < piece->segment.to - piece->segment.from;
    return is_inside ? piece->reg : bundle->spill_location;
}

static inline Location location_at(const Allocator *allocator, Vreg vreg, ProgramPoint point) {
    if (!has_bundle(allocator, vreg)) {
        return literal_location(allocator->function, vreg);
    }
    const Bundle *bundle = bundle_of(allocator, vreg);
    return bundle->is_split ? split_location_at(bundle, point) : bundle->reg;
}

static inline BlockId block_at(const Allocator *allocator, ProgramPoint point) {
    return allocator->block_of[point_instruction(point)];
}

static inline MachineBlock *machine_block(const Allocator *allocator, BlockId block) {
    return &allocator->function->blocks.items[block];
}

static inline float frequency_at(const Allocator *allocator, ProgramPoint point) {
    return machine_block(allocator, block_at(allocator, point))->frequency;
}

static inline ProgramPoint block_start(const MachineBlock *block) {
    return point_at(block->first, POINT_GAP);
}

static inline ProgramPoint block_end(const MachineBlock *block) {
    return point_at(block->end, POINT_GAP);
}

static inline bool ends_in_jump(const MachineFunction *function, const MachineBlock *block) {
    return function->instructions.items[block->end - 1].opcode == MACHINE_JUMP;
}

static inline RegisterMask clobbered_by_call(const Allocator *allocator,
                                             const MachineInstruction *instruction) {
    if ((instruction->flags & MACHINE_CALLS) == 0) {
        return 0;
    }
    return instruction->flags & MACHINE_HAS_HANDLER ? UINT64_MAX : ~allocator->target->callee_saved;
}

static inline ProgramPoint range_start(const LiveRange *range) {
    return range->segments[0].from;
}

static inline ProgramPoint range_end(const LiveRange *range) {
    return range->segments[range->segment_count - 1].to;
}

static inline bool spans_blocks(const Allocator *allocator, const LiveRange *range) {
    return block_at(allocator, range_start(range)) != block_at(allocator, range_end(range) - 1);
}

static inline ColumnMask free_columns(const Occupancy *occupancy, ColumnMask columns,
                                      const LiveRange *range) {
    return occupancy_free_over(occupancy, columns, range->segments, range->segment_count);
}

// The summed frequency of the calls that a value live over the span must survive.
static inline float calls_crossed(const Allocator *allocator, ProgramPoint from, ProgramPoint to) {
    return (float)(allocator->calls_before[point_instruction(to)] -
                   allocator->calls_before[point_instruction(from)]);
}

static inline unsigned register_column(unsigned reg) {
    return reg % REGISTERS_PER_CLASS;
}

// Empty for NO_REGISTER.
static inline ColumnMask column_of(Register reg) {
    return (ColumnMask)(reg != NO_REGISTER) << register_column(reg);
}

static inline Register column_register(RegisterClass class_id, unsigned column) {
    return (Register)((class_id * REGISTERS_PER_CLASS) + column);
}

static inline ColumnMask class_columns(RegisterMask registers, RegisterClass class_id) {
    return (ColumnMask)(registers >> (class_id * REGISTERS_PER_CLASS));
}

// A tied instruction is allocated as if it had three addresses. If its result then gets the
// register of operand 2, the two change places. Otherwise a move copies operand 1 there first.
static inline bool may_exchange(const Allocator *allocator, const MachineInstruction *instruction,
                                const MachineOperand *operands) {
    return (instruction->flags & MACHINE_COMMUTES) != 0 &&
           (operands[2].kind == OPERAND_USE_ANY ||
            (operands[2].kind == OPERAND_USE &&
             !allocator->function->vregs.items[operands[1].vreg].is_literal));
}

// That move must not overwrite any other operand, so those stay live through the instruction.
static inline bool outlives_tied_move(const Allocator *allocator,
                                      const MachineInstruction *instruction,
                                      const MachineOperand *operands, Vreg vreg) {
    return vreg != operands[1].vreg &&
           !(may_exchange(allocator, instruction, operands) && vreg == operands[2].vreg);
}

static inline bool has_fixed_register(OperandKind kind) {
    return (1U << kind &
            (1 << OPERAND_USE_FIXED | 1 << OPERAND_DEFINE_FIXED | 1 << OPERAND_CLOBBER)) != 0;
}

// Where the operand's location is read or written.
static inline ProgramPoint operand_point(uint32_t instruction, OperandKind kind) {
    static const uint8_t point_kinds[] = {
        [OPERAND_USE] = POINT_EARLY,
        [OPERAND_USE_ANY] = POINT_EARLY,
        [OPERAND_USE_LATE] = POINT_EARLY,
        [OPERAND_USE_FIXED] = POINT_GAP,
        [OPERAND_USE_TIED] = POINT_EARLY,
        [OPERAND_USE_EDGE] = POINT_LATE,
        [OPERAND_DEFINE] = POINT_LATE,
        [OPERAND_DEFINE_EARLY] = POINT_EARLY,
        [OPERAND_DEFINE_TIED] = POINT_LATE,
        [OPERAND_DEFINE_FIXED] = POINT_NEXT,
        [OPERAND_DEFINE_PARAMETER] = POINT_GAP,
    };
    return (instruction * POINTS_PER_INSTRUCTION) + point_kinds[kind];
}
