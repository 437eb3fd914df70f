// Makes live ranges: the first of each bundle, and the children of a split.
//
// All uses lie in one array. A split reorders its range's slice so that each child has a slice
// of it.
#include <math.h>

#include "regalloc/scan.h"

typedef enum BundleKind {
    BUNDLE_SINGLE,
    BUNDLE_JOINED,
    BUNDLE_REMATERIALIZED,
    BUNDLE_KIND_COUNT,
} BundleKind;

// How coalescing and rematerialization change what an occurrence costs when spilled. Building a
// constant again is cheaper than a reload. A variable that is updated in its slot puts a store and
// a load on its own dependency chain.
static const float COST_FACTORS[][BUNDLE_KIND_COUNT] = {
    [OPERAND_USE... OPERAND_USE_EDGE] = {1, 1, 0.4F},
    [OPERAND_DEFINE... OPERAND_DEFINE_TIED] = {1, 1.5F, 0},
    [OPERAND_DEFINE_FIXED] = {1, 1, 0},
    [OPERAND_DEFINE_PARAMETER] = {1, 0, 0},
};

enum {
    // Added to every length, so that the weight of a short range depends mostly on its uses.
    LENGTH_BIAS = 20 * POINTS_PER_INSTRUCTION,
};

static bool is_minimal(const LiveRange *range) {
    ProgramPoint start = range_start(range);
    if (point_kind(start) == POINT_GAP || range_end(range) > cut_after(start)) {
        return false;
    }
    for (uint32_t i = 0; i < range->use_count; i++) {
        if (range->uses[i].needs_register) {
            return true;
        }
    }
    return false;
}

ALWAYS_INLINE void count_use(LiveRange *range, const Use *use) {
    range->spill_cost += use->weight;
    range->hints |= column_of(use->hint);
}

// Its uses have been counted.
ALWAYS_INLINE void weigh_range(LiveRange *range) {
    uint32_t length = 0;
    for (uint32_t i = 0; i < range->segment_count; i++) {
        length += range->segments[i].to - range->segments[i].from;
    }
    range->length = length;
    range->spill_weight = range->spill_cost / (float)(length + LENGTH_BIAS);
    if (length != 0 && length < POINTS_PER_INSTRUCTION && is_minimal(range)) {
        range->spill_weight = INFINITY;
    }
}

static void weigh_child(LiveRange *child) {
    for (uint32_t i = 0; i < child->use_count; i++) {
        count_use(child, &child->uses[i]);
    }
    weigh_range(child);
}

// Where the uses of a bundle go.
typedef struct Destination {
    LiveRange *range;
    ProgramPoint latest; // of its uses so far
    BundleKind kind;
} Destination;

// Leaves out those that cost nothing.
static void collect_uses(const Allocator *allocator, const Scan *scan, Destination *destinations) {
    const Occurrence *end = scan->occurrences + scan->occurrences_end;
    for (const Occurrence *occurrence = scan->occurrences + 1; occurrence < end; occurrence++) {
        Destination *destination = &destinations[allocator->vregs[occurrence->vreg].bundle];
        LiveRange *range = destination->range;
        const Use *use = &occurrence->use;
        float weight = use->weight * COST_FACTORS[use->kind][destination->kind];
        Use *place = &range->uses[range->use_count];
        // Operands come in no order within their instruction.
        if (UNLIKELY(use->point < destination->latest) && weight > 0) {
            for (; place != range->uses && place[-1].point > use->point; place--) {
                *place = place[-1];
            }
        }
        destination->latest = MAX(destination->latest, use->point);
        *place = *use;
        place->weight = weight;
        range->use_count += weight > 0;
        count_use(range, place);
    }
}

void build_ranges(Allocator *allocator, const Scan *scan) {
    Arena *arena = allocator->arena;
    uint32_t count = allocator->bundles.count;
    Destination *destinations = ARENA_ARRAY(arena, Destination, count);
    Use *uses = ARENA_ARRAY(arena, Use, scan->occurrences_end);
    VECTOR_INIT(arena, &allocator->ranges, count + (count / 4));
    for (BundleId id = 0; id < count; id++) {
        const Bundle *bundle = &allocator->bundles.items[id];
        if (bundle->joined != id) {
            continue;
        }
        LiveRange *range = &allocator->ranges.items[allocator->ranges.count++];
        *range = (LiveRange){
            .segments = bundle->segments.items,
            .segment_count = bundle->segments.count,
            .uses = uses,
            .bundle = id,
            .reg = NO_REGISTER,
            .register_class = register_class_for(bundle->type),
            .splits = {true, true, true},
        };
        destinations[id] = (Destination){
            range, 0, choose(is_rematerialized(bundle), BUNDLE_REMATERIALIZED, bundle->is_joined)};
        uses += bundle->use_count;
    }
    collect_uses(allocator, scan, destinations);
    arena_release(arena, destinations);
    for (RangeId id = 0; id < allocator->ranges.count; id++) {
        weigh_range(&allocator->ranges.items[id]);
    }
}

void add_part_of_range(Allocator *allocator, const LiveRange *parent, uint32_t first_use,
                       uint32_t end_use) {
    ProgramPoint from = cut_before(parent->uses[first_use].point);
    ProgramPoint to = cut_after(parent->uses[end_use - 1].point);
    uint32_t first = find_segment(parent->segments, parent->segment_count, from);
    first += parent->segments[first].to <= from;
    uint32_t count = 1;
    while (first + count < parent->segment_count && parent->segments[first + count].from < to) {
        count++;
    }
    Segment *segments = ARENA_ARRAY(allocator->arena, Segment, count);
    for (uint32_t i = 0; i < count; i++) {
        Segment whole = parent->segments[first + i];
        segments[i] = (Segment){MAX(whole.from, from), MIN(whole.to, to), whole.vreg};
    }
    LiveRange *part = VECTOR_EXTEND(allocator->arena, &allocator->ranges, 1);
    *part = (LiveRange){.segments = segments,
                        .uses = parent->uses + first_use,
                        .segment_count = count,
                        .use_count = end_use - first_use,
                        .bundle = parent->bundle,
                        .reg = NO_REGISTER,
                        .register_class = parent->register_class};
    weigh_child(part);
}

void add_cut(Allocator *allocator, ProgramPoint from, ProgramPoint to, uint32_t child) {
    if (allocator->cuts.count != 0) {
        Cut *last = &VECTOR_LAST(&allocator->cuts);
        if (last->to >= from && last->child == child) {
            last->to = to;
            return;
        }
    }
    VECTOR_PUSH(allocator->arena, &allocator->cuts, (Cut){from, to, child});
}

// Distributes the parent's segments and uses to the children, of which the last takes what no cut
// covers.
typedef struct CutCursor {
    const Cut *cut;
    const Cut *cuts_end;
    LiveRange *children;
    uint32_t rest;
} CutCursor;

// The child that has the point, and in `until` where that ends.
static inline LiveRange *child_at(CutCursor *cursor, ProgramPoint point, ProgramPoint *until) {
    while (cursor->cut != cursor->cuts_end && cursor->cut->to <= point) {
        cursor->cut++;
    }
    if (cursor->cut == cursor->cuts_end) {
        *until = NO_POINT;
        return &cursor->children[cursor->rest];
    }
    bool is_inside = cursor->cut->from <= point;
    *until = is_inside ? cursor->cut->to : cursor->cut->from;
    return &cursor->children[is_inside ? cursor->cut->child : cursor->rest];
}

// Counts each child's segments, or with `storage` writes them.
static void distribute_segments(CutCursor cursor, const LiveRange *parent, Segment *storage) {
    for (uint32_t i = 0; i < parent->segment_count; i++) {
        Segment rest = parent->segments[i];
        while (rest.from < rest.to) {
            ProgramPoint until = 0;
            LiveRange *child = child_at(&cursor, rest.from, &until);
            until = MIN(until, rest.to);
            if (storage != NULL) {
                storage[(child->segments - storage) + child->segment_count] =
                    (Segment){rest.from, until, rest.vreg};
            }
            child->segment_count++;
            rest.from = until;
        }
    }
}

static void distribute_uses(CutCursor cursor, const Use *uses, uint32_t count, bool store) {
    for (uint32_t i = 0; i < count; i++) {
        ProgramPoint until = 0;
        LiveRange *child = child_at(&cursor, uses[i].point, &until);
        if (store) {
            child->uses[child->use_count] = uses[i];
        }
        child->use_count++;
    }
}

RangeId split_range(Allocator *allocator, RangeId id, uint32_t child_count, AllowedSplits splits) {
    Arena *arena = allocator->arena;
    LiveRange parent = allocator->ranges.items[id];
    RangeId first = allocator->ranges.count;
    LiveRange *children = VECTOR_EXTEND(arena, &allocator->ranges, child_count + 1);
    for (uint32_t i = 0; i <= child_count; i++) {
        children[i] = (LiveRange){.bundle = parent.bundle,
                                  .reg = NO_REGISTER,
                                  .register_class = parent.register_class,
                                  .splits = splits};
    }
    VECTOR_RESERVE(arena, &allocator->cuts, 1);
    VECTOR_RESERVE(arena, &allocator->spare_uses, parent.use_count + 1);
    Use *uses = memcpy(allocator->spare_uses.items, parent.uses, parent.use_count * sizeof *uses);
    const Cut *cuts = allocator->cuts.items;
    CutCursor cursor = {cuts, cuts + allocator->cuts.count, children, child_count};
    distribute_segments(cursor, &parent, NULL);
    distribute_uses(cursor, uses, parent.use_count, false);
    Segment *storage =
        ARENA_ARRAY(arena, Segment, parent.segment_count + (2 * (size_t)allocator->cuts.count));
    const Segment *next_segment = storage;
    Use *next_use = parent.uses;
    for (uint32_t i = 0; i <= child_count; i++) {
        children[i].segments = next_segment;
        children[i].uses = next_use;
        next_segment += children[i].segment_count;
        next_use += children[i].use_count;
        children[i].segment_count = 0;
        children[i].use_count = 0;
    }
    distribute_segments(cursor, &parent, storage);
    distribute_uses(cursor, uses, parent.use_count, true);
    for (uint32_t i = 0; i <= child_count; i++) {
        weigh_child(&children[i]);
    }
    allocator->cuts.count = 0;
    allocator->bundles.items[parent.bundle].is_split = true;
    allocator->counters->splits++;
    return first;
}
