// Grows a range's region from the blocks of its uses, for all registers at once.
#include "regalloc/region.h"

// A value with one definition is usually stored once, there, however often it leaves a register.
static const float SINGLE_VALUE_STORE_COST = 0.25F;

// In a large function without loops, the mean is tiny, and yet no one use matters much.
static const float LEAST_MEAN_FREQUENCY = 0.5F;

// How far a region may grow. Summed over a function's ranges this is linear in its size. Without a
// limit, large functions take over twice as long to allocate for about 4% fewer weighted reloads.
enum {
    LEAST_VISITS = 9,        // beside the blocks of the uses
    VISITS_PER_MEAN_USE = 2, // for each use, weighed by its frequency over the function's mean
    STEPS_PER_VISIT = 16,    // of the budget, for solving it too
};

// No edge is critical, so a junction is the entry of one block (even) or the exit of one (odd). An
// edge belongs to the entry of its target if it is a jump, and else to the exit of its source.
static BlockPlace *find_junctions(const MachineFunction *function) {
    BlockPlace *places = ARENA_ARRAY(function->arena, BlockPlace, function->blocks.count);
    for (BlockId id = 0; id < function->blocks.count; id++) {
        places[id] = (BlockPlace){2 * id, (2 * id) + 1, NO_VISIT};
    }
    for (BlockId id = 0; id < function->blocks.count; id++) {
        const MachineBlock *block = &function->blocks.items[id];
        const BlockId *successors = machine_edges(function, block->successors);
        if (ends_in_jump(function, block)) {
            places[id].exit = 2 * successors[0];
            continue;
        }
        for (uint32_t i = 0; i < block->successors.count; i++) {
            places[successors[i]].entry = places[id].exit;
        }
    }
    return places;
}

ALWAYS_INLINE uint32_t node_for(Region *region, uint32_t junction, ColumnMask free) {
    uint32_t *node = &region->node_of[junction];
    if (*node == NO_NODE) {
        *node = region->nodes.count;
        *VECTOR_EXTEND(region->allocator->arena, &region->nodes, 1) = (Node){.junction = junction};
    }
    region->nodes.items[*node].blocked |= ~free;
    return *node;
}

// Finds where the range starts and ends in the block. Returns whether it is there at all.
static bool clip_to_block(const LiveRange *range, const MachineBlock *block, Visit *visit) {
    ProgramPoint start = block_start(block);
    ProgramPoint end = block_end(block);
    const Segment *last =
        &range->segments[find_segment(range->segments, range->segment_count, end - 1)];
    if (last->from >= end || last->to <= start) {
        return false;
    }
    const Segment *first = last;
    while (first != range->segments && first[-1].to > start) {
        first--;
    }
    visit->from = MAX(first->from, start);
    visit->to = MIN(last->to, end);
    return true;
}

static void measure_gains(const Region *region, Visit *visit) {
    const Use *uses = region->range->uses;
    float read_weight = 0;
    bool is_defined = false;
    for (uint32_t i = visit->first_use; i < visit->end_use; i++) {
        is_defined |= uses[i].is_definition;
        read_weight += is_defined ? 0 : uses[i].weight;
    }
    visit->entry_gain = MIN(read_weight, visit->frequency);
    visit->exit_gain = visit->frequency * (is_defined ? 1 : region->store_cost);
}

static void measure_freedom(const Region *region, Visit *visit) {
    const Occupancy *occupancy = region->occupancy;
    const Use *uses = region->range->uses;
    ColumnMask columns = region->columns;
    ProgramPoint from = visit->from;
    ProgramPoint to = visit->to;
    if (has_uses(visit)) {
        ProgramPoint after_first = MIN(cut_after(uses[visit->first_use].point), to);
        ProgramPoint before_last = MAX(cut_before(uses[visit->end_use - 1].point), from);
        visit->free_to_first_use = occupancy_free(occupancy, columns, from, after_first);
        visit->free_from_last_use = occupancy_free(occupancy, columns, before_last, to);
    } else {
        visit->free_to_first_use = occupancy_free(occupancy, columns, from, to);
        visit->free_from_last_use = visit->free_to_first_use;
    }
}

// Adds to `known` the registers that are free over a short span at one end of a block.
static ColumnMask free_at_end(const Region *region, ColumnMask known, ProgramPoint from,
                              ProgramPoint to) {
    return known | occupancy_free(region->occupancy, region->columns & ~known, from, to);
}

// Returns null if the range is not in the block.
static Visit *add_visit(Region *region, BlockId id, uint32_t first_use, uint32_t end_use) {
    const Allocator *allocator = region->allocator;
    const MachineBlock *block = machine_block(allocator, id);
    VECTOR_RESERVE(allocator->arena, &region->visits, 1);
    Visit *visit = &region->visits.items[region->visits.count];
    *visit = (Visit){.block = id,
                     .first_use = first_use,
                     .end_use = end_use,
                     .entry = NO_NODE,
                     .exit = NO_NODE,
                     .frequency = block->frequency};
    if (!clip_to_block(region->range, block, visit)) {
        return NULL;
    }
    measure_gains(region, visit);
    measure_freedom(region, visit);
    BlockPlace *place = &region->places[id];
    ProgramPoint from = visit->from;
    ProgramPoint to = visit->to;
    if (from == block_start(block)) {
        visit->entry = node_for(region, place->entry,
                                free_at_end(region, visit->free_to_first_use, from, from + 1));
    }
    if (to == block_end(block)) {
        visit->exit = node_for(
            region, place->exit,
            free_at_end(region, visit->free_from_last_use, MAX(cut_before(to - 1), from), to));
    }
    place->visit = region->visits.count++;
    return visit;
}

static Visit *find_visit(const Region *region, BlockId id) {
    uint32_t index = region->places[id].visit;
    return index == NO_VISIT ? NULL : &region->visits.items[index];
}

ALWAYS_INLINE void reach_node(Region *region, uint32_t id, ColumnMask columns) {
    if (id == NO_NODE) {
        return;
    }
    Node *node = &region->nodes.items[id];
    columns &= ~(node->columns | node->blocked);
    node->columns |= columns;
    if (columns != 0 && !node->is_queued) {
        node->is_queued = true;
        float frequency = machine_block(region->allocator, node->junction / 2)->frequency;
        queue_push(region->allocator->arena, &region->queue, float_priority(frequency), id);
    }
}

static void visit_uses(Region *region) {
    const Allocator *allocator = region->allocator;
    const LiveRange *range = region->range;
    ColumnMask useful = 0;
    for (uint32_t first = 0, end = 0; first < range->use_count; first = end) {
        BlockId id = block_at(allocator, range->uses[first].point);
        ProgramPoint limit = block_end(machine_block(allocator, id));
        while (end < range->use_count && range->uses[end].point < limit) {
            end++;
        }
        const Visit *visit = add_visit(region, id, first, end);
        reach_node(region, visit->entry, visit->free_to_first_use);
        reach_node(region, visit->exit, visit->free_from_last_use);
        useful |= visit->entry == NO_NODE ? 0 : visit->free_to_first_use;
        useful |= visit->exit == NO_NODE ? 0 : visit->free_from_last_use;
    }
    region->columns = useful;
}

// Carries a node's registers through one of its blocks.
ALWAYS_INLINE void pass_through(Region *region, uint32_t node, BlockId id) {
    const Visit *visit = find_visit(region, id);
    if (visit != NULL && !has_uses(visit) && (visit->entry == node || visit->exit == node)) {
        reach_node(region, visit->entry == node ? visit->exit : visit->entry,
                   region->nodes.items[node].columns & visit->free_to_first_use);
    }
}

// The blocks around a junction are its owner and these.
static SsaList other_blocks(const Region *region, uint32_t junction) {
    const MachineBlock *owner = machine_block(region->allocator, junction / 2);
    return junction % 2 == 0 ? owner->predecessors : owner->successors;
}

// Visits every block around the node, or bars it if the region may not grow so far.
static void surround(Region *region, uint32_t id) {
    uint32_t junction = region->nodes.items[id].junction;
    SsaList list = other_blocks(region, junction);
    const BlockId *others = machine_edges(region->allocator->function, list);
    region->nodes.items[id].is_surrounded = true;
    if (region->visits.count + list.count > region->most_visits) {
        region->nodes.items[id].blocked = UINT32_MAX;
        return;
    }
    for (uint32_t i = 0; i <= list.count; i++) {
        BlockId block = i == list.count ? junction / 2 : others[i];
        if (find_visit(region, block) == NULL) {
            add_visit(region, block, 0, 0);
        }
    }
}

static void expand(Region *region, uint32_t id) {
    if (!region->nodes.items[id].is_surrounded) {
        surround(region, id);
    }
    Node *node = &region->nodes.items[id];
    node->is_queued = false;
    node->columns &= ~node->blocked;
    if (node->columns == 0) {
        return;
    }
    SsaList list = other_blocks(region, node->junction);
    pass_through(region, id, node->junction / 2);
    for (uint32_t i = 0; i < list.count; i++) {
        pass_through(region, id, machine_edges(region->allocator->function, list)[i]);
    }
    region->allocator->region_budget -= list.count;
}

static Region *region_of(Allocator *allocator) {
    if (allocator->region == NULL) {
        size_t block_count = allocator->function->blocks.count;
        allocator->region = ARENA_ZEROS(allocator->arena, Region, 1);
        allocator->region->allocator = allocator;
        for (BlockId id = 0; id < block_count; id++) {
            allocator->region->mean_frequency +=
                machine_block(allocator, id)->frequency / (float)block_count;
        }
        allocator->region->node_of = ARENA_ONES(allocator->arena, uint32_t, 2 * block_count);
        allocator->region->places = find_junctions(allocator->function);
    }
    return allocator->region;
}

static void clear_region(Region *region) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        region->node_of[region->nodes.items[i].junction] = NO_NODE;
    }
    for (uint32_t i = 0; i < region->visits.count; i++) {
        region->places[region->visits.items[i].block].visit = NO_VISIT;
    }
    region->nodes.count = 0;
    region->visits.count = 0;
}

Region *grow_region(Allocator *allocator, RangeId id, const Occupancy *occupancy,
                    ColumnMask columns) {
    Region *region = region_of(allocator);
    region->range = &allocator->ranges.items[id];
    const Bundle *bundle = &allocator->bundles.items[region->range->bundle];
    region->occupancy = occupancy;
    region->columns = columns;
    region->store_cost = bundle->is_joined ? 1 : SINGLE_VALUE_STORE_COST;
    clear_region(region);
    visit_uses(region);
    float importance =
        region->range->spill_cost / MAX(region->mean_frequency, LEAST_MEAN_FREQUENCY);
    region->most_visits = LEAST_VISITS + region->visits.count +
                          (uint32_t)MIN(VISITS_PER_MEAN_USE * importance, (float)allocator->end);
    while (region->queue.count != 0) {
        expand(region, queue_pop(&region->queue));
    }
    allocator->region_budget -= (STEPS_PER_VISIT * (int64_t)region->visits.count) +
                                region->range->use_count + region->range->segment_count;
    return region;
}
