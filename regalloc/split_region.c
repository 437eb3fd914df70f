// Splits a range that matters to a loop: it gets a register where that pays, and is spilled
// elsewhere.
//
// As in LLVM's spill placement, uses bias a junction of the region toward the register, and
// interference biases it against. A block that the value only passes through links its two
// junctions: if they differ, the block pays for a store or a reload. Links are contracted hottest
// first, unless the two sides have opposite biases that each outweigh the link. So the cuts fall on
// the coldest edges, in one pass.
#include <math.h>

#include "regalloc/region.h"

#define NO_CHILD UINT32_MAX

// Outweighs any sum of frequencies, and can itself be summed.
static const double FORBIDDEN = -1e100;
// Around loops: the price of holding a register through one instruction of a block with no use.
static const float HOLDING_COST = 0.02F;
// A range whose spill cost is less than this share of what its loops execute gets no region. With
// one for every range, allocation takes a quarter longer and the code is no faster.
static const float LEAST_SHARE_OF_WORK = 0.02F;
// The same for a second region, around its loops. That takes a register from others, and so it
// seldom gains where the range matters less.
static const float LEAST_SHARE_AROUND_LOOPS = 0.1F;
// In instructions, the callee's included. Beside that a reload matters little.
static const float WORK_OF_CALL = 150;

enum {
    // A loop with a switch to so many blocks is taken for an interpreter's.
    FEWEST_HANDLERS = 16
};

// What the blocks of a loop execute, apart from its inner loops.
struct LoopWork {
    float instructions;
    float calls;
    bool is_interpreter; // its hot handlers seldom call, whatever the frequencies say
};

static bool calls_itself(const Allocator *allocator) {
    const MachineFunction *function = allocator->function;
    const IndexVector *calls = &allocator->constrained.calls;
    for (uint32_t i = 0; i < calls->count && function->ssa != NULL; i++) {
        const MachineInstruction *call = &function->instructions.items[calls->items[i]];
        if (call->opcode == MACHINE_CALL && call->immediate == function->ssa->index) {
            return true;
        }
    }
    return false;
}

// By header, and last for the blocks in no loop. Those are one too if the function is recursive,
// and otherwise count as endless work, beside which no range matters. So does a cold loop.
static LoopWork *measure_loops(const Allocator *allocator) {
    uint32_t count = allocator->function->blocks.count;
    LoopWork *loops = ARENA_ZEROS(allocator->arena, LoopWork, count + 1);
    for (BlockId id = 0; id < count; id++) {
        const MachineBlock *block = machine_block(allocator, id);
        LoopWork *loop = &loops[MIN(block->loop, count)];
        loop->instructions += block->frequency * (float)(block->end - block->first - 1);
        loop->calls +=
            WORK_OF_CALL * calls_crossed(allocator, block_start(block), block_end(block));
        loop->is_interpreter |= block->successors.count >= FEWEST_HANDLERS;
        if (block->loop == id && block->is_cold) {
            loop->instructions = INFINITY;
        }
    }
    loops[count].calls = calls_itself(allocator) ? 0 : INFINITY;
    loops[count].is_interpreter = false;
    return loops;
}

// A range's spill cost, as a share of the work of its loops. Each use is set against its own loop,
// since which one is the hottest is only a guess.
typedef struct Shares {
    float all;
    float without_calls; // of the loops that spend little time in those
} Shares;

static Shares shares_of_work(Allocator *allocator, const LiveRange *range) {
    if (allocator->loop_work == NULL) {
        allocator->loop_work = measure_loops(allocator);
    }
    Shares shares = {0};
    for (uint32_t i = 0; i < range->use_count; i++) {
        BlockId loop = machine_block(allocator, block_at(allocator, range->uses[i].point))->loop;
        LoopWork work = allocator->loop_work[MIN(loop, allocator->function->blocks.count)];
        float share =
            range->uses[i].weight / (work.instructions + (work.is_interpreter ? 0 : work.calls));
        shares.all += share;
        shares.without_calls += loop != NO_BLOCK && work.calls <= work.instructions ? share : 0;
    }
    return shares;
}

// Lists the visits that only pass through, and can in the register, hottest first.
static void order_links(Region *region, ColumnMask column) {
    region->order.count = 0;
    for (uint32_t i = 0; i < region->visits.count; i++) {
        const Visit *visit = &region->visits.items[i];
        if (!has_uses(visit) && visit->entry != NO_NODE && visit->exit != NO_NODE &&
            (visit->free_to_first_use & column) != 0) {
            VECTOR_PUSH(region->allocator->arena, &region->order,
                        (SortItem){falling_key(visit->frequency), i});
        }
    }
    sort_items(region->allocator->arena, region->order.items, region->order.count);
}

static Node *root_of(const Region *region, uint32_t node) {
    Node *nodes = region->nodes.items;
    while (nodes[node].parent != node) {
        nodes[node].parent = nodes[nodes[node].parent].parent;
        node = nodes[node].parent;
    }
    return &nodes[node];
}

static bool is_in_register(const Region *region, uint32_t node) {
    return node != NO_NODE && region->nodes.items[node].is_in_register;
}

static void add_biases(Region *region, const Visit *visit, ColumnMask column, float holding_cost) {
    double entry_bias = visit->entry_gain;
    double exit_bias = visit->exit_gain;
    if (!has_uses(visit)) {
        double instructions = (double)(visit->to - visit->from) / POINTS_PER_INSTRUCTION;
        entry_bias = -(double)(holding_cost * visit->frequency) * instructions / 2;
        exit_bias = entry_bias;
    }
    if ((visit->free_to_first_use & column) == 0) {
        entry_bias = -visit->frequency * region->store_cost;
    }
    if ((visit->free_from_last_use & column) == 0) {
        exit_bias = -visit->frequency;
    }
    if (visit->entry != NO_NODE) {
        region->nodes.items[visit->entry].bias += entry_bias;
    }
    if (visit->exit != NO_NODE) {
        region->nodes.items[visit->exit].bias += exit_bias;
    }
}

// What the block pays if its value is in the register at one end only.
static double link_cost(const Region *region, const Visit *visit, bool enters_in_register) {
    return visit->frequency * (enters_in_register ? region->store_cost : 1);
}

static void contract(const Region *region, const Visit *link) {
    Node *entry = root_of(region, link->entry);
    Node *exit = root_of(region, link->exit);
    double cost = link_cost(region, link, entry->bias > 0);
    bool disagree = MAX(entry->bias, exit->bias) > cost && MIN(entry->bias, exit->bias) < -cost;
    if (entry != exit && !disagree) {
        exit->parent = entry->parent;
        entry->bias += exit->bias;
    }
}

// Decides every junction, and returns what that saves over leaving them all spilled.
static double solve(Region *region, unsigned column, float holding_cost) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        Node *node = &region->nodes.items[i];
        node->parent = i;
        node->child = NO_CHILD;
        node->bias = node->columns & column_bit(column) ? 0 : FORBIDDEN;
    }
    for (uint32_t i = 0; i < region->visits.count; i++) {
        add_biases(region, &region->visits.items[i], column_bit(column), holding_cost);
    }
    order_links(region, column_bit(column));
    for (uint32_t i = 0; i < region->order.count; i++) {
        contract(region, &region->visits.items[region->order.items[i].index]);
    }
    double benefit = 0;
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        Node *node = &region->nodes.items[i];
        node->is_in_register = root_of(region, i)->bias > 0;
        benefit += node->parent == i && node->bias > 0 ? node->bias : 0;
    }
    for (uint32_t i = 0; i < region->order.count && benefit > 0; i++) {
        const Visit *link = &region->visits.items[region->order.items[i].index];
        bool enters = is_in_register(region, link->entry);
        if (enters != is_in_register(region, link->exit)) {
            benefit -= link_cost(region, link, enters);
        }
    }
    return benefit;
}

// Where the register is given up: after the last use that comes before the interference.
static ProgramPoint entry_part_end(const Region *region, const Visit *visit, ProgramPoint limit) {
    ProgramPoint end = visit->from + 1;
    for (uint32_t i = visit->first_use; i < visit->end_use; i++) {
        ProgramPoint after = MIN(cut_after(region->range->uses[i].point), visit->to);
        if (after > limit) {
            break;
        }
        end = after;
    }
    return end;
}

static ProgramPoint exit_part_start(const Region *region, const Visit *visit, ProgramPoint limit) {
    ProgramPoint start = MAX(cut_before(visit->to - 1), visit->from);
    for (uint32_t i = visit->end_use; i-- > visit->first_use;) {
        ProgramPoint before = MAX(cut_before(region->range->uses[i].point), visit->from);
        if (before < limit) {
            break;
        }
        start = before;
    }
    return start;
}

// Adds the parts of one block that the solution puts in the register.
static void cut_visit(const Region *region, const Visit *visit, unsigned column,
                      uint32_t entry_child, uint32_t exit_child) {
    Allocator *allocator = region->allocator;
    ProgramPoint first = occupancy_first(region->occupancy, column, visit->from, visit->to);
    if (first == NO_POINT && entry_child == exit_child) {
        add_cut(allocator, visit->from, visit->to, entry_child);
        return;
    }
    if (entry_child != NO_CHILD) {
        add_cut(allocator, visit->from, entry_part_end(region, visit, first), entry_child);
    }
    if (exit_child != NO_CHILD) {
        ProgramPoint limit = first == NO_POINT
                                 ? visit->from
                                 : occupancy_last(region->occupancy, column, first, visit->to) + 1;
        add_cut(allocator, exit_part_start(region, visit, limit), visit->to, exit_child);
    }
}

// Lists the visits that touch a junction in the register, in the order of the code.
static void order_chosen_visits(Region *region) {
    region->order.count = 0;
    for (uint32_t i = 0; i < region->visits.count; i++) {
        const Visit *visit = &region->visits.items[i];
        if (is_in_register(region, visit->entry) || is_in_register(region, visit->exit)) {
            VECTOR_PUSH(region->allocator->arena, &region->order, (SortItem){visit->block, i});
        }
    }
    sort_items(region->allocator->arena, region->order.items, region->order.count);
}

typedef float FourFloats __attribute__((vector_size(16)));

// Of a block without a use, where the value can step aside, and of one with.
static const float VISIT_WEIGHTS[] = {0.5F, 2};

// The register that is in the way least often. Solving for the next best too gains next to nothing.
static unsigned choose_column(const Region *region) {
    ColumnMask columns = region->columns;
    const Allocator *allocator = region->allocator;
    const LiveRange *range = region->range;
    union {
        float columns[MAX_COLUMNS];
        FourFloats fours[MAX_COLUMNS / 4];
    } sums = {{0}};
    float *interference = sums.columns;
    unsigned four_count = ((MAX_COLUMNS - 1 - (unsigned)__builtin_clz(columns)) / 4) + 1;
    FOR_EACH_BIT (column, allocator->files[range->register_class].unsaved) {
        interference[column] = allocator->saving_cost;
    }
    for (uint32_t i = 0; i < region->visits.count; i++) {
        const Visit *visit = &region->visits.items[i];
        FourFloats weight = (FourFloats){0} + (visit->frequency * VISIT_WEIGHTS[has_uses(visit)]);
        FourWords free = (FourWords){0} + (visit->free_to_first_use & visit->free_from_last_use);
        for (unsigned four = 0; four < four_count; four++, free >>= 4) {
            FourWords is_taken = (FourWords)((free & (FourWords){1, 2, 4, 8}) == 0);
            sums.fours[four] += (FourFloats)((FourWords)weight & is_taken);
        }
    }
    for (uint32_t i = 0; i < range->use_count; i++) {
        if (range->uses[i].hint != NO_REGISTER) {
            interference[register_column(range->uses[i].hint)] -=
                frequency_at(allocator, range->uses[i].point);
        }
    }
    // What else the bundle holds wins a tie, since that saves a move.
    Register sibling = allocator->bundles.items[range->bundle].reg;
    bool has_sibling = sibling != NO_REGISTER && (columns & column_bit(register_column(sibling)));
    unsigned best = has_sibling ? register_column(sibling) : (unsigned)__builtin_ctz(columns);
    FOR_EACH_BIT (column, columns) {
        best = interference[column] < interference[best] ? (unsigned)column : best;
    }
    return best;
}

static bool split_around_interference(Allocator *allocator, RangeId id) {
    AllowedSplits splits = allocator->ranges.items[id].splits;
    RegisterClass class_id = allocator->ranges.items[id].register_class;
    const RegisterFile *file = &allocator->files[class_id];
    Region *region = grow_region(allocator, id, &file->taken, file->allocatable);
    if (region->columns == 0) {
        return false;
    }
    unsigned column = choose_column(region);
    if (solve(region, column, 0) <=
        (file->unsaved & column_bit(column) ? allocator->saving_cost : 0)) {
        return false;
    }
    order_chosen_visits(region);
    for (uint32_t i = 0; i < region->order.count; i++) {
        const Visit *visit = &region->visits.items[region->order.items[i].index];
        cut_visit(region, visit, column, is_in_register(region, visit->entry) ? 0 : NO_CHILD,
                  is_in_register(region, visit->exit) ? 0 : NO_CHILD);
    }
    Register reg = column_register(class_id, column);
    note_decision(allocator, id, "is split around the interference in", reg);
    splits.around_interference = false;
    RangeId child = split_range(allocator, id, 1, splits);
    assign_register(allocator, child, reg);
    enqueue_range(allocator, child + 1);
    return true;
}

// Joins the groups that meet inside a block, so that each connected region becomes one child.
static void connect_regions(const Region *region, unsigned column) {
    for (uint32_t i = 0; i < region->visits.count; i++) {
        const Visit *visit = &region->visits.items[i];
        if (is_in_register(region, visit->entry) && is_in_register(region, visit->exit) &&
            occupancy_first(region->occupancy, column, visit->from, visit->to) == NO_POINT) {
            root_of(region, visit->exit)->parent = root_of(region, visit->entry)->parent;
        }
    }
}

static uint32_t child_of(const Region *region, uint32_t node, uint32_t *child_count) {
    if (!is_in_register(region, node)) {
        return NO_CHILD;
    }
    Node *root = root_of(region, node);
    if (root->child == NO_CHILD) {
        root->child = (*child_count)++;
    }
    return root->child;
}

// No register is free where the range is hot. Cut down to its loops, it may be heavy enough to
// evict. Only fixed uses and calls count as interference, those of the cheapest register.
static bool split_around_loops(Allocator *allocator, RangeId id) {
    const LiveRange *range = &allocator->ranges.items[id];
    unsigned column =
        register_column(allocator->target->allocatable[range->register_class].registers[0]);
    Region *region = grow_region(allocator, id, &allocator->files[range->register_class].fixed,
                                 column_bit(column));
    if (solve(region, column, HOLDING_COST) <= 0) {
        return false;
    }
    connect_regions(region, column);
    uint32_t child_count = 0;
    order_chosen_visits(region);
    for (uint32_t i = 0; i < region->order.count; i++) {
        const Visit *visit = &region->visits.items[region->order.items[i].index];
        uint32_t entry_child = child_of(region, visit->entry, &child_count);
        cut_visit(region, visit, column, entry_child, child_of(region, visit->exit, &child_count));
    }
    note_decision(allocator, id, "is split around loops", NO_REGISTER);
    RangeId first =
        split_range(allocator, id, child_count, (AllowedSplits){.around_interference = true});
    allocator->ranges.items[first + child_count].splits.around_interference = false;
    for (uint32_t i = 0; i <= child_count; i++) {
        enqueue_range(allocator, first + i);
    }
    return true;
}

bool split_into_regions(Allocator *allocator, RangeId id) {
    const LiveRange *range = &allocator->ranges.items[id];
    AllowedSplits splits = range->splits;
    if (!(splits.around_interference || splits.around_loops) || allocator->region_budget < 0 ||
        !spans_blocks(allocator, range)) {
        return false;
    }
    Shares shares = shares_of_work(allocator, range);
    return (splits.around_interference && shares.all >= LEAST_SHARE_OF_WORK &&
            split_around_interference(allocator, id)) ||
           (splits.around_loops && shares.without_calls >= LEAST_SHARE_AROUND_LOOPS &&
            split_around_loops(allocator, id));
}
