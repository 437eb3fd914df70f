// Turns a switch that tells few ranges of its index apart into a binary search by comparisons.
#include "lower/optimize/optimize.h"

enum {
    // A comparison is predicted better than an indirect jump, but each may be mispredicted.
    MOST_SEARCHED_RANGES = 4,
    DEEPEST_SEARCH = 32,
};

// The successor number of the indices that are left to the table.
#define TO_TABLE UINT32_MAX

// It ends where the next begins.
typedef struct Range {
    uint32_t first;
    uint32_t successor;
} Range;

typedef struct Search {
    Lowering *lowering;
    const Switch *choice;
    uint32_t *range_counts; // by successor
    VECTOR(Range) ranges;
    BlockId table; // the block that holds what is left of the switch, or NO_BLOCK
    bool table_is_cold;
} Search;

static uint32_t searched_successor(const Search *search, uint32_t index) {
    return search->choice->is_searched[search->choice->cases[index]] ? search->choice->cases[index]
                                                                     : TO_TABLE;
}

static bool has_ranges_beyond(const Search *search, uint32_t most) {
    uint32_t count = 1;
    for (uint32_t i = 1; i < search->choice->source->cases.count && count <= most; i++) {
        count += searched_successor(search, i) != searched_successor(search, i - 1);
    }
    return count > most;
}

static void list_ranges(Search *search) {
    for (uint32_t i = 0; i < search->choice->source->cases.count; i++) {
        uint32_t successor = searched_successor(search, i);
        if (i > 0 && VECTOR_LAST(&search->ranges).successor == successor) {
            continue;
        }
        VECTOR_PUSH(arena_of(search->lowering), &search->ranges, (Range){i, successor});
        if (successor != TO_TABLE) {
            search->range_counts[successor]++;
        } else if (search->table == NO_BLOCK) {
            search->table = new_block(search->lowering);
        }
    }
}

// Some ranges, and the block that is reached with an index in one of them.
typedef struct Part {
    uint32_t first;
    uint32_t count;
    BlockId block;
} Part;

static BlockId destination(const Search *search, Part part) {
    uint32_t successor = search->ranges.items[part.first].successor;
    return successor == TO_TABLE ? search->table
                                 : copy_of_successor(&search->lowering->copier,
                                                     search->choice->source->block, successor);
}

static bool is_cold(const Search *search, Part part) {
    return search->table_is_cold && part.count == 1 &&
           search->ranges.items[part.first].successor == TO_TABLE;
}

// No edge may be critical, so only a successor's one range leads straight to it.
static bool needs_block(const Search *search, Part part) {
    uint32_t successor = search->ranges.items[part.first].successor;
    return part.count > 1 || successor == TO_TABLE || search->range_counts[successor] > 1;
}

// A successor's weight is spread evenly over its ranges.
static double weight_of(const Search *search, Part part) {
    double weight = 0;
    for (uint32_t i = part.first; i < part.first + part.count; i++) {
        uint32_t successor = search->ranges.items[i].successor;
        if (successor != TO_TABLE) {
            weight += (double)search->choice->weights[successor] / search->range_counts[successor];
        }
    }
    return weight;
}

static SsaBranchHint hint_for_halves(const Search *search, const Part *halves) {
    if (is_cold(search, halves[0]) || is_cold(search, halves[1])) {
        return is_cold(search, halves[0]) ? BRANCH_UNLIKELY : BRANCH_LIKELY;
    }
    if (search->choice->weights == NULL) {
        return BRANCH_UNKNOWN;
    }
    double first = weight_of(search, halves[0]);
    double both = first + weight_of(search, halves[1]);
    return both == 0 ? BRANCH_UNKNOWN : branch_hint_of_chance(first / both);
}

// Ends the open block with a branch to each half of the part.
static void halve(const Search *search, Part part, Part *halves) {
    Lowering *lowering = search->lowering;
    halves[0] = (Part){part.first, part.count / 2, NO_BLOCK};
    halves[1] = (Part){part.first + part.count / 2, part.count - part.count / 2, NO_BLOCK};
    for (unsigned i = 0; i < 2; i++) {
        halves[i].block =
            needs_block(search, halves[i]) ? new_block(lowering) : destination(search, halves[i]);
    }
    SsaBranchHint hint = hint_for_halves(search, halves);
    uint32_t bound = search->ranges.items[halves[1].first].first;
    make_branch(lowering, make_immediate(lowering, SSA_LT_U, search->choice->index, bound), hint,
                halves[0].block, halves[1].block);
}

static void make_search(const Search *search) {
    Part parts[DEEPEST_SEARCH + 1];
    unsigned count = 2;
    halve(search, (Part){0, search->ranges.count, NO_BLOCK}, parts);
    while (count > 0) {
        Part part = parts[--count];
        if (!needs_block(search, part)) {
            continue;
        }
        ssa_open_block(builder_of(search->lowering), part.block, false);
        if (part.count == 1) {
            make_jump(search->lowering, destination(search, part), NO_VALUE);
        } else {
            halve(search, part, &parts[count]);
            count += 2;
        }
    }
}

bool search_successors(Lowering *lowering, const Switch *choice, uint32_t most_ranges,
                       bool others_are_cold) {
    Search search = {
        .lowering = lowering,
        .choice = choice,
        .table = NO_BLOCK,
        .table_is_cold = others_are_cold,
    };
    if (has_ranges_beyond(&search, most_ranges)) {
        memset(choice->is_searched, false, choice->successor_count);
        return false;
    }
    search.range_counts = ARENA_ZEROS(arena_of(lowering), uint32_t, choice->successor_count);
    list_ranges(&search);
    make_search(&search);
    if (search.table != NO_BLOCK) {
        ssa_open_block(builder_of(lowering), search.table, false);
    }
    return true;
}

void search_small_switch(Lowering *lowering, const Switch *choice) {
    if (!is_enabled(lowering, OPTIMIZATION_SWITCH_SEARCH)) {
        return;
    }
    memset(choice->is_searched, true, choice->successor_count);
    if (search_successors(lowering, choice, MOST_SEARCHED_RANGES, false)) {
        log_applied(lowering, OPTIMIZATION_SWITCH_SEARCH);
    }
}
