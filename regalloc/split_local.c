// Splits a range between its uses, and spills it between the children.
//
// A range that spans blocks is cut at every block boundary. Within a block the cuts go in the
// longest gaps across which no register is free, as an oracle would choose them. Each child has
// fewer uses than its parent or is that trimmed to its uses. The smallest covers one instruction.
#include "regalloc/allocator.h"

// The uses of one instruction. No cut falls among them.
typedef struct UseGroup {
    uint32_t end; // in the range's uses
    ProgramPoint from;
    ProgramPoint to;
} UseGroup;

static UseGroup group_at(const LiveRange *range, uint32_t first) {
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
    const RegisterFile *file;
    uint32_t segment;
} GapWalk;

static ColumnMask free_over(GapWalk *walk, ProgramPoint from, ProgramPoint to) {
    const LiveRange *range = walk->range;
    ColumnMask columns = walk->file->allocatable & ~walk->file->unsaved;
    while (range->segments[walk->segment].to <= from) {
        walk->segment++;
    }
    for (uint32_t i = walk->segment; i < range->segment_count && range->segments[i].from < to;
         i++) {
        columns = occupancy_free(&walk->file->taken, columns, MAX(from, range->segments[i].from),
                                 MIN(to, range->segments[i].to));
    }
    return columns;
}

static uint32_t longest_blocked_gap(GapWalk walk) {
    uint32_t longest = 0;
    UseGroup group = group_at(walk.range, 0);
    while (group.end < walk.range->use_count) {
        UseGroup next = group_at(walk.range, group.end);
        if (next.to - group.from > longest && free_over(&walk, group.from, next.to) == 0) {
            longest = next.to - group.from;
        }
        group = next;
    }
    return longest;
}

typedef enum CutRule {
    CUT_EVERY_GAP,
    CUT_BETWEEN_BLOCKS,
    CUT_LONG_BLOCKED_GAPS,
    CUT_TO_CHANGE_REGISTER, // no gap is blocked, but no one register is free over them all
} CutRule;

typedef struct Cutter {
    Allocator *allocator;
    GapWalk walk;
    CutRule rule;
    uint32_t shortest_cut;
    ColumnMask still_free; // since the last cut
    uint32_t child_count;
} Cutter;

static bool should_cut(Cutter *cutter, UseGroup before, UseGroup after) {
    switch (cutter->rule) {
    case CUT_BETWEEN_BLOCKS:
        return block_at(cutter->allocator, before.from) != block_at(cutter->allocator, after.from);
    case CUT_LONG_BLOCKED_GAPS:
        return after.to - before.from >= cutter->shortest_cut &&
               free_over(&cutter->walk, before.from, after.to) == 0;
    case CUT_TO_CHANGE_REGISTER:
        cutter->still_free &= free_over(&cutter->walk, before.from, after.to);
        if (cutter->still_free != 0) {
            return false;
        }
        cutter->still_free = UINT32_MAX;
        return true;
    default:
        return true;
    }
}

// Uses that can all read a slot get a child only if that saves more than its reload costs.
static void add_child(Cutter *cutter, uint32_t first, uint32_t end) {
    const Use *uses = cutter->walk.range->uses;
    float saved = 0;
    bool is_needed = false;
    for (uint32_t i = first; i < end; i++) {
        saved += uses[i].weight;
        is_needed |= uses[i].needs_register;
    }
    bool is_single = group_at(cutter->walk.range, first).end == end;
    if (is_needed || (!is_single && saved > frequency_at(cutter->allocator, uses[first].point))) {
        add_cut(cutter->allocator, cut_before(uses[first].point), cut_after(uses[end - 1].point),
                cutter->child_count++);
    }
}

static void make_cuts(Cutter *cutter) {
    const LiveRange *range = cutter->walk.range;
    uint32_t first = 0;
    UseGroup group = group_at(range, 0);
    while (group.end < range->use_count) {
        UseGroup next = group_at(range, group.end);
        if (should_cut(cutter, group, next)) {
            add_child(cutter, first, group.end);
            first = group.end;
        }
        group = next;
    }
    add_child(cutter, first, range->use_count);
}

static void choose_rule(Cutter *cutter) {
    Allocator *allocator = cutter->allocator;
    const LiveRange *range = cutter->walk.range;
    ProgramPoint from = cut_before(range->uses[0].point);
    ProgramPoint to = cut_after(range->uses[range->use_count - 1].point);
    // This rule also trims what lies outside the uses.
    if (range_start(range) < from || range_end(range) > to ||
        block_at(allocator, from) != block_at(allocator, to - 1)) {
        cutter->rule = CUT_BETWEEN_BLOCKS;
        return;
    }
    allocator->local_budget -= (4 * range->use_count) + (range->length / POINTS_PER_ROW);
    uint32_t longest = longest_blocked_gap(cutter->walk);
    // Cutting all that are nearly as long keeps the number of rounds logarithmic.
    cutter->shortest_cut = longest / 2;
    cutter->rule = longest != 0 ? CUT_LONG_BLOCKED_GAPS : CUT_TO_CHANGE_REGISTER;
}

// A register may have come free while the range waited, and then no gap needs a cut.
static bool changes_nothing(const Allocator *allocator, const LiveRange *range) {
    const Cut *cut = allocator->cuts.items;
    return allocator->cuts.count == 1 && cut->from <= range_start(range) &&
           cut->to >= range_end(range);
}

static void split_locally(Allocator *allocator, RangeId id, bool cuts_every_gap) {
    const LiveRange *range = &allocator->ranges.items[id];
    const RegisterFile *file = &allocator->files[range->register_class];
    Cutter cutter = {.allocator = allocator,
                     .walk = {range, file, 0},
                     .rule = CUT_EVERY_GAP,
                     .still_free = UINT32_MAX};
    if (range->use_count != 0) {
        if (!cuts_every_gap) {
            choose_rule(&cutter);
        }
        make_cuts(&cutter);
    }
    if (cutter.child_count == 0) {
        allocator->bundles.items[range->bundle].is_split = true;
        note_decision(allocator, id, "is spilled", NO_REGISTER);
        return;
    }
    if (changes_nothing(allocator, range)) {
        allocator->cuts.count = 0;
        ColumnMask columns = free_columns(&file->taken, file->allocatable & ~file->unsaved, range);
        assign_register(allocator, id,
                        column_register(range->register_class, (unsigned)__builtin_ctz(columns)));
        return;
    }
    note_decision(allocator, id, "is split between its uses", NO_REGISTER);
    RangeId first = split_range(allocator, id, cutter.child_count, (AllowedSplits){0});
    for (uint32_t i = 0; i < cutter.child_count; i++) {
        enqueue_range(allocator, first + i);
    }
}

void split_between_uses(Allocator *allocator, RangeId id) {
    split_locally(allocator, id, false);
}

void split_at_every_use(Allocator *allocator, RangeId id) {
    split_locally(allocator, id, true);
}
