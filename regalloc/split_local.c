// Splits a range between its uses, and spills it between the children.
//
// A range that spans blocks is cut into runs of uses, in one walk along the code. Within a block
// the cuts go in the longest gaps across which no register is free, as an oracle would choose them.
// Each child has fewer uses than its parent or is that trimmed to its uses. The smallest covers one
// instruction.
#include "regalloc/allocator.h"

enum {
    // A run seldom finds a register over a longer gap between blocks, and looking takes time.
    LONGEST_GAP_IN_RUN = 96 * POINTS_PER_INSTRUCTION
};

// The uses of one instruction. No cut falls among them.
typedef struct UseGroup {
    uint32_t end; // in the range's uses
    ProgramPoint from;
    ProgramPoint to;
} UseGroup;

static inline UseGroup group_at(const LiveRange *range, uint32_t first) {
    UseGroup group = {first + 1, cut_before(range->uses[first].point),
                      cut_after(range->uses[first].point)};
    while (group.end < range->use_count && range->uses[group.end].point < group.to) {
        group.end++;
    }
    return group;
}

// Walks a range's gaps in order, and tells which registers are free over each.
typedef struct GapWalk {
    const LiveRange *range;
    const Occupancy *taken;
    ColumnMask columns;
    uint32_t segment; // the first that reaches the latest gap
} GapWalk;

static ColumnMask free_over(GapWalk *walk, ColumnMask columns, ProgramPoint from, ProgramPoint to) {
    const LiveRange *range = walk->range;
    columns &= walk->columns;
    while (range->segments[walk->segment].to <= from) {
        walk->segment++;
    }
    for (uint32_t i = walk->segment;
         columns != 0 && i < range->segment_count && range->segments[i].from < to; i++) {
        columns = occupancy_free(walk->taken, columns, MAX(from, range->segments[i].from),
                                 MIN(to, range->segments[i].to));
    }
    return columns;
}

static uint32_t longest_blocked_gap(GapWalk walk) {
    uint32_t longest = 0;
    UseGroup group = group_at(walk.range, 0);
    while (group.end < walk.range->use_count) {
        UseGroup next = group_at(walk.range, group.end);
        if (next.to - group.from > longest &&
            free_over(&walk, ALL_COLUMNS, group.from, next.to) == 0) {
            longest = next.to - group.from;
        }
        group = next;
    }
    return longest;
}

typedef enum CutRule {
    CUT_EVERY_GAP,
    CUT_INTO_RUNS,
    CUT_LONG_BLOCKED_GAPS,
    CUT_TO_CHANGE_REGISTER, // no gap is blocked, but no one register is free over them all
} CutRule;

typedef struct Cutter {
    Allocator *allocator;
    GapWalk walk;
    CutRule rule;
    uint32_t shortest_cut;
    uint32_t first_use;    // since the last cut
    ColumnMask still_free; // likewise
} Cutter;

// How often control comes from outside the run into the blocks after `last`, up to `next`, where
// the range is live. Each time costs a reload.
static float side_entries(const Cutter *cutter, BlockId first, BlockId last, BlockId next) {
    const Allocator *allocator = cutter->allocator;
    const Segment *segment = &cutter->walk.range->segments[cutter->walk.segment];
    float frequency = 0;
    for (BlockId id = last + 1; id <= next; id++) {
        const MachineBlock *block = machine_block(allocator, id);
        while (segment->to <= block_start(block)) {
            segment++;
        }
        if (segment->from > block_start(block)) {
            continue;
        }
        const BlockId *predecessors = machine_edges(allocator->function, block->predecessors);
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            if (predecessors[i] < first || predecessors[i] >= next) {
                frequency +=
                    MIN(block->frequency, machine_block(allocator, predecessors[i])->frequency);
            }
        }
        cutter->allocator->local_budget -= block->predecessors.count;
    }
    return frequency;
}

// A run that spans blocks has a register free throughout. One within a block need not, since it
// may evict or be cut with more care.
static bool continues_run(Cutter *cutter, UseGroup before, UseGroup after) {
    const Allocator *allocator = cutter->allocator;
    const Use *uses = cutter->walk.range->uses;
    BlockId first = block_at(allocator, uses[cutter->first_use].point);
    BlockId last = block_at(allocator, before.from);
    BlockId next = block_at(allocator, after.from);
    if (last != next && after.to - before.from > LONGEST_GAP_IN_RUN) {
        return false;
    }
    cutter->still_free = free_over(&cutter->walk, cutter->still_free, before.from, after.to);
    if (cutter->still_free == 0) {
        return first == next && calls_crossed(allocator, before.from, after.from) == 0;
    }
    float saved = uses[before.end].is_definition ? 0 : uses[before.end].weight;
    return side_entries(cutter, first, last, next) <= saved;
}

static bool should_cut(Cutter *cutter, UseGroup before, UseGroup after) {
    switch (cutter->rule) {
    case CUT_INTO_RUNS:
        return !continues_run(cutter, before, after);
    case CUT_LONG_BLOCKED_GAPS:
        return after.to - before.from >= cutter->shortest_cut &&
               free_over(&cutter->walk, ALL_COLUMNS, before.from, after.to) == 0;
    case CUT_TO_CHANGE_REGISTER:
        cutter->still_free = free_over(&cutter->walk, cutter->still_free, before.from, after.to);
        return cutter->still_free == 0;
    default:
        return true;
    }
}

// AMD's cores hand a fresh store on to a plain load at once, but to an operand in memory only after
// some seven cycles. So an integer that may have just been stored is reloaded if a register is
// free.
static bool is_fresh(Cutter *cutter, UseGroup group) {
    const Allocator *allocator = cutter->allocator;
    const LiveRange *range = cutter->walk.range;
    if (range->register_class != CLASS_INTEGER ||
        range->uses[group.end - 1].kind != OPERAND_USE_ANY ||
        is_rematerialized(&allocator->bundles.items[range->bundle]) ||
        free_over(&cutter->walk, ALL_COLUMNS, group.from, group.to) == 0) {
        return false;
    }
    ProgramPoint definition =
        allocator->vregs[range->segments[cutter->walk.segment].vreg].definition;
    const MachineBlock *block = machine_block(allocator, block_at(allocator, group.from));
    const MachineBlock *defining = machine_block(allocator, block_at(allocator, definition));
    return block != defining && block->loop == defining->loop && !block->is_cold &&
           calls_crossed(allocator, block_start(block), group.from) == 0;
}

// Uses that can all read a slot get a child only if that saves more than its reload costs.
static void cut_at(Cutter *cutter, uint32_t end) {
    const LiveRange *range = cutter->walk.range;
    uint32_t first = cutter->first_use;
    float saved = 0;
    bool is_needed = false;
    for (uint32_t i = first; i < end; i++) {
        saved += range->uses[i].weight;
        is_needed |= range->uses[i].needs_register;
    }
    UseGroup group = group_at(range, first);
    if (is_needed ||
        (group.end == end ? is_fresh(cutter, group)
                          : saved > frequency_at(cutter->allocator, range->uses[first].point))) {
        add_part_of_range(cutter->allocator, range, first, end);
    }
    cutter->first_use = end;
    cutter->still_free = ALL_COLUMNS;
}

static void make_cuts(Cutter *cutter) {
    const LiveRange *range = cutter->walk.range;
    UseGroup group = group_at(range, 0);
    while (group.end < range->use_count) {
        UseGroup next = group_at(range, group.end);
        if (should_cut(cutter, group, next)) {
            cut_at(cutter, group.end);
        }
        group = next;
    }
    cut_at(cutter, range->use_count);
}

static void choose_rule(Cutter *cutter) {
    Allocator *allocator = cutter->allocator;
    const LiveRange *range = cutter->walk.range;
    ProgramPoint from = cut_before(range->uses[0].point);
    ProgramPoint to = cut_after(range->uses[range->use_count - 1].point);
    allocator->local_budget -= 4 * (int64_t)range->use_count;
    // This rule also trims what lies outside the uses.
    if (range_start(range) < from || range_end(range) > to ||
        block_at(allocator, from) != block_at(allocator, to - 1)) {
        cutter->rule = CUT_INTO_RUNS;
        return;
    }
    allocator->local_budget -= range->length / POINTS_PER_ROW;
    uint32_t longest = longest_blocked_gap(cutter->walk);
    // Cutting all that are nearly as long keeps the number of rounds logarithmic.
    cutter->shortest_cut = longest / 2;
    cutter->rule = longest != 0 ? CUT_LONG_BLOCKED_GAPS : CUT_TO_CHANGE_REGISTER;
}

static void split_locally(Allocator *allocator, RangeId id, bool cuts_every_gap) {
    LiveRange range = allocator->ranges.items[id]; // a copy, since adding children moves them all
    const RegisterFile *file = &allocator->files[range.register_class];
    RangeId first = allocator->ranges.count;
    Cutter cutter = {.allocator = allocator,
                     .walk = {&range, &file->taken, file->allocatable & ~file->unsaved, 0},
                     .rule = CUT_EVERY_GAP,
                     .still_free = ALL_COLUMNS};
    if (range.use_count != 0) {
        if (!cuts_every_gap) {
            choose_rule(&cutter);
        }
        make_cuts(&cutter);
    }
    bool has_children = allocator->ranges.count != first;
    // A register may have come free while the range waited, and then no gap needs a cut.
    if (has_children && allocator->ranges.items[first].length == range.length) {
        allocator->ranges.count = first;
        ColumnMask columns = free_columns(&file->taken, cutter.walk.columns, &range);
        assign_register(allocator, id,
                        column_register(range.register_class, (unsigned)__builtin_ctz(columns)));
        return;
    }
    note_decision(allocator, id, has_children ? "is split between its uses" : "is spilled",
                  NO_REGISTER);
    allocator->bundles.items[range.bundle].is_split = true;
    allocator->counters->splits += has_children;
    for (RangeId child = first; child < allocator->ranges.count; child++) {
        enqueue_range(allocator, child);
    }
}

void split_between_uses(Allocator *allocator, RangeId id) {
    split_locally(allocator, id, false);
}

void split_at_every_use(Allocator *allocator, RangeId id) {
    split_locally(allocator, id, true);
}
