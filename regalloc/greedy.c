// The main loop: each range gets a free register, or evicts lighter ranges, or waits to be split.
//
// Ranges that span blocks go first, the longest first, since short ones fit into what they leave.
// Those within one block follow in the order of the code, with no queue. Splitting comes last, the
// costliest range first, when it can see all the interference.
//
// Why it ends: a range's weight never changes, and it evicts only lighter ones. So each eviction
// raises the sorted list of assigned weights, which has finitely many values. Each split uses up
// one of the range's AllowedSplits, trims it to its uses, or gives children with fewer uses, down
// to a single instruction. Such a range has infinite weight, and an instruction needs no more
// registers than there are.
#include <math.h>

#include "regalloc/allocator.h"

enum {
    // To evict more would rarely pay, and looking at them all takes time.
    MAX_EVICTED_SEGMENTS = 24,
    // Work on a range grows with its length. Where more than this many are live on average, those
    // with so few uses for their length are spilled untried, which keeps the total linear.
    MAX_MEAN_PRESSURE = 200,
    MAX_LENGTH_PER_USE = 300 * POINTS_PER_INSTRUCTION,
    RANGES_BETWEEN_POLLS = 1024, // so that a host's limit on time is met within milliseconds
};

void enqueue_range(Allocator *allocator, RangeId id) {
    const LiveRange *range = &allocator->ranges.items[id];
    if (range->segment_count != 0) {
        queue_push(allocator->arena, &allocator->to_assign, range->length, id);
    }
}

static bool is_among(Register reg, RegisterMask registers) {
    return reg != NO_REGISTER && (registers & register_bit(reg)) != 0;
}

// The free register that saves the hottest move, or NO_REGISTER.
static Register best_hint(const Allocator *allocator, const LiveRange *range, RegisterMask free) {
    const Bundle *bundle = &allocator->bundles.items[range->bundle];
    Register best = NO_REGISTER;
    float best_weight = 0;
    for (unsigned i = 0; i < MAX_COPY_HINTS && bundle->copy_hints[i].vreg != NO_VREG; i++) {
        Register reg = bundle_of(allocator, bundle->copy_hints[i].vreg)->reg;
        if (bundle->copy_hints[i].weight > best_weight && is_among(reg, free)) {
            best = reg;
            best_weight = bundle->copy_hints[i].weight;
        }
    }
    for (uint32_t i = 0; range->hints != 0 && i < range->use_count; i++) {
        const Use *use = &range->uses[i];
        if (is_among(use->hint, free) && use->weight > best_weight) {
            best = use->hint;
            best_weight = use->weight;
        }
    }
    return best;
}

// A hinted register, or else the one that another part of the bundle has, or else the cheapest.
static Register choose_register(const Allocator *allocator, const LiveRange *range,
                                ColumnMask columns) {
    const Bundle *bundle = &allocator->bundles.items[range->bundle];
    RegisterClass class_id = range->register_class;
    ColumnMask hinted = columns & range->hints;
    if (((hinted & (hinted - 1)) != 0) | (bundle->copy_hints[0].vreg != NO_VREG)) {
        Register best =
            best_hint(allocator, range, (RegisterMask)columns << column_register(class_id, 0));
        if (best != NO_REGISTER) {
            return best;
        }
    }
    ColumnMask sibling = columns & column_of(bundle->reg);
    columns = choose(hinted != 0, hinted, choose(sibling != 0, sibling, columns));
    const ColumnMask *tier = allocator->files[class_id].tiers;
    while ((columns & *tier) == 0) {
        tier++;
    }
    return column_register(class_id, (unsigned)__builtin_ctz(columns & *tier));
}

// The cost of leaving the range spilled, or of storing and reloading it around each call.
static float cost_without_saved_register(const Allocator *allocator, const LiveRange *range) {
    float calls = 0;
    for (uint32_t i = 0; i < range->segment_count; i++) {
        calls += calls_crossed(allocator, range->segments[i].from, range->segments[i].to);
    }
    return calls > 0 ? MIN(2 * calls, range->spill_cost) : range->spill_cost;
}

// One register serves many ranges, so what the earlier ones paid to do without it counts too.
static bool is_worth_saving(Allocator *allocator, const LiveRange *range) {
    if (isinf(range->spill_weight)) {
        return true;
    }
    allocator->cost_of_not_saving += cost_without_saved_register(allocator, range);
    return allocator->cost_of_not_saving >= allocator->saving_cost;
}

static bool try_assign(Allocator *allocator, RangeId id) {
    const LiveRange *range = &allocator->ranges.items[id];
    const RegisterFile *file = &allocator->files[range->register_class];
    ColumnMask columns = free_columns(&file->taken, file->allocatable, range);
    if ((columns & ~file->unsaved) != 0) {
        columns &= ~file->unsaved;
    } else if (columns == 0 || !is_worth_saving(allocator, range)) {
        return false;
    }
    assign_register(allocator, id, choose_register(allocator, range, columns));
    return true;
}

// The weight of the heaviest range in the way, or `limit` if that is less or there are too many.
static float heaviest_interference(Allocator *allocator, const LiveRange *range, Register reg,
                                   float limit) {
    const Occupancy *taken = &allocator->files[range->register_class].taken;
    float heaviest = 0;
    unsigned count = 0;
    for (uint32_t i = 0; i < range->segment_count; i++) {
        ProgramPoint from = range->segments[i].from;
        ProgramPoint to = range->segments[i].to;
        allocator->eviction_budget -= 1 + ((to - from) / POINTS_PER_ROW / 4);
        while (from < to && (from = occupancy_first(taken, register_column(reg), from, to)) < to) {
            const Assignment *assignment = find_assignment(allocator, reg, from);
            heaviest = MAX(heaviest, allocator->ranges.items[assignment->range].spill_weight);
            if (heaviest >= limit || ++count > MAX_EVICTED_SEGMENTS) {
                return limit;
            }
            from = assignment->to;
        }
    }
    return heaviest;
}

static void evict_interference(Allocator *allocator, const LiveRange *range, Register reg) {
    const Occupancy *taken = &allocator->files[range->register_class].taken;
    for (uint32_t i = 0; i < range->segment_count; i++) {
        ProgramPoint from = range->segments[i].from;
        ProgramPoint to = range->segments[i].to;
        while ((from = occupancy_first(taken, register_column(reg), from, to)) < to) {
            RangeId victim = find_assignment(allocator, reg, from)->range;
            const LiveRange *evicted = &allocator->ranges.items[victim];
            allocator->eviction_budget -= (SEGMENT_STEPS * evicted->segment_count) +
                                          evicted->use_count + (evicted->length / POINTS_PER_ROW);
            allocator->counters->evictions++;
            unassign_register(allocator, victim);
            enqueue_range(allocator, victim);
        }
    }
}

static bool try_evict(Allocator *allocator, RangeId id) {
    const LiveRange *range = &allocator->ranges.items[id];
    const RegisterFile *file = &allocator->files[range->register_class];
    bool may_evict =
        technique_is_on(allocator, TECHNIQUE_EVICTION) && allocator->eviction_budget >= 0;
    if ((!may_evict && !isinf(range->spill_weight)) || range->use_count == 0) {
        return false;
    }
    Register best = NO_REGISTER;
    float lightest = range->spill_weight;
    FOR_EACH_BIT (column, free_columns(&file->fixed, file->allocatable & ~file->unsaved, range)) {
        Register reg = column_register(range->register_class, column);
        list_assignments(allocator, reg);
        float weight = heaviest_interference(allocator, range, reg, lightest);
        if (weight < lightest) {
            lightest = weight;
            best = reg;
        }
    }
    if (best == NO_REGISTER) {
        return false;
    }
    evict_interference(allocator, range, best);
    assign_register(allocator, id, best);
    return true;
}

static void place_range(Allocator *allocator, RangeId id) {
    if (UNLIKELY(id % RANGES_BETWEEN_POLLS == RANGES_BETWEEN_POLLS - 1)) {
        arena_poll(allocator->arena);
    }
    if (try_assign(allocator, id) || split_at_frame(allocator, id) || try_evict(allocator, id)) {
        return;
    }
    const LiveRange *range = &allocator->ranges.items[id];
    if (isinf(range->spill_weight)) {
        error_raise(allocator->arena->error, ERROR_INTERNAL,
                    "machine instruction %u needs more registers than there are",
                    point_instruction(range_start(range)));
    }
    if (range->use_count == 0) {
        split_at_every_use(allocator, id);
        return;
    }
    queue_push(allocator->arena, &allocator->to_split, float_priority(range->spill_cost), id);
}

ALWAYS_INLINE void place_queued_ranges(Allocator *allocator) {
    while (allocator->to_assign.count != 0) {
        place_range(allocator, queue_pop(&allocator->to_assign));
    }
}

static void split(Allocator *allocator, RangeId id) {
    if (!technique_is_on(allocator, TECHNIQUE_SPLITTING) || allocator->local_budget < 0) {
        split_at_every_use(allocator, id);
    } else if (!split_into_regions(allocator, id)) {
        split_between_uses(allocator, id);
    }
}

static bool is_overcrowded(const Allocator *allocator) {
    uint64_t length = 0;
    for (RangeId id = 0; id < allocator->ranges.count; id++) {
        length += allocator->ranges.items[id].length;
    }
    return length > (uint64_t)MAX_MEAN_PRESSURE * allocator->end;
}

void assign_ranges(Allocator *allocator) {
    bool is_crowded = allocator->ranges.count > MAX_MEAN_PRESSURE && is_overcrowded(allocator);
    uint32_t count = allocator->ranges.count;
    VECTOR_INIT(allocator->arena, &allocator->unlisted[0], count);
    VECTOR_INIT(allocator->arena, &allocator->unlisted[1], count / 2);
    IndexVector globals;
    IndexVector locals;
    VECTOR_INIT(allocator->arena, &globals, count);
    VECTOR_INIT(allocator->arena, &locals, count);
    for (RangeId id = 0; id < count; id++) {
        const LiveRange *range = &allocator->ranges.items[id];
        if (allocator->bundles.items[range->bundle].is_live_everywhere ||
            (is_crowded && range->length / MAX_LENGTH_PER_USE > range->use_count)) {
            split_at_every_use(allocator, id);
        } else {
            VECTOR_PUSH_IF(spans_blocks(allocator, range), &globals, id);
            VECTOR_PUSH_IF(!spans_blocks(allocator, range), &locals, id);
        }
    }
    for (uint32_t i = 0; i < globals.count; i++) {
        enqueue_range(allocator, globals.items[i]);
    }
    place_queued_ranges(allocator);
    for (uint32_t i = 0; i < locals.count; i++) {
        place_range(allocator, locals.items[i]);
        place_queued_ranges(allocator);
    }
    while (allocator->to_split.count != 0) {
        split(allocator, queue_pop(&allocator->to_split));
        place_queued_ranges(allocator);
    }
}
