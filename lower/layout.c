// Puts the blocks in the order of their code.
//
// First comes an order that follows the likeliest edges and keeps each loop whole. Then what counts
// show to be rare moves out of the way, cold blocks go last, loops are turned so that their test is
// at the bottom, and edge blocks find their places.
//
// An edge block holds only a jump. The allocator may put moves there; if it does not, the emitter
// drops the block, so its place must cost nothing either way.
#include "lower/layout.h"

#include "lower/analysis/loops.h"

// A way that is counted to be taken less often gets a jump there and one back, so that the other
// runs on into their join. The two cost the same at a third.
static const float RARE_CHANCE = 0.3F;

// A block's rank is the fewest rare edges on a way to it. Blocks are placed rank by rank.
enum {
    HIGHEST_RANK = 2
};

// The blocks whose forward predecessors have all been placed, as one stack for each loop.
typedef struct Ready {
    const SsaFunction *function;
    BlockId *tops; // by header; the last is for blocks in no loop
    BlockId *below;
    uint32_t *waiting; // by block: forward predecessors yet to be placed
} Ready;

static BlockId *top_of(const Ready *ready, BlockId loop) {
    return &ready->tops[loop == NO_BLOCK ? ready->function->blocks.count : loop];
}

static void release(const Ready *ready, BlockId from, BlockId to) {
    if (to > from && --ready->waiting[to] == 0) {
        BlockId *top = top_of(ready, home_loop(ready->function, to));
        ready->below[to] = *top;
        *top = to;
    }
}

static void release_successors(const Ready *ready, BlockId id, const float *chances) {
    const SsaFunction *function = ready->function;
    SsaList list = ssa_block(function, id)->successors;
    const BlockId *successors = ssa_list(function, list);
    if (list.count == 2) {
        BlockId likelier = MIN(successors[0], successors[1]);
        BlockId other = MAX(successors[0], successors[1]);
        if (chances[other] > chances[likelier]) {
            SWAP(likelier, other);
        }
        release(ready, id, other);
        release(ready, id, likelier);
        return;
    }
    for (uint32_t i = list.count; i-- > 0;) {
        release(ready, id, successors[i]);
    }
}

BlockId *order_blocks(const SsaFunction *function, const float *chances) {
    Arena *arena = function->arena;
    uint32_t count = function->blocks.count;
    Ready ready = {
        .function = function,
        .tops = ARENA_ONES(arena, BlockId, count + 1),
        .below = ARENA_ARRAY(arena, BlockId, count),
        .waiting = ARENA_ARRAY(arena, uint32_t, count),
    };
    for (BlockId id = 0; id < count; id++) {
        const SsaBlock *block = ssa_block(function, id);
        ready.waiting[id] = block->predecessors.count;
        for (uint32_t i = 0; block->is_loop_header && i < block->predecessors.count; i++) {
            ready.waiting[id] -= ssa_predecessor(function, id, i) >= id;
        }
    }
    BlockId *order = ARENA_ZEROS(arena, BlockId, count);
    for (uint32_t i = 1; i < count; i++) {
        release_successors(&ready, order[i - 1], chances);
        BlockId loop = ssa_block(function, order[i - 1])->loop;
        while (*top_of(&ready, loop) == NO_BLOCK) {
            loop = ssa_block(function, loop)->outer_loop;
        }
        order[i] = *top_of(&ready, loop);
        *top_of(&ready, loop) = ready.below[order[i]];
    }
    return order;
}

// The successors that a block may run on into: none for a switch, and the same twice for a jump.
// Its destination is where an edge to it ends, which for an edge block is its successor.
typedef struct Ways {
    BlockId first;
    BlockId second;
    BlockId destination;
} Ways;

// A doubly linked list of the hot blocks. The number of blocks stands for both its ends.
typedef struct Chain {
    SsaFunction *function;
    BlockId *next;
    BlockId *previous;
    BlockId end;
    bool *is_edge;
    Ways *ways; // by block, and for the end
} Chain;

static void insert_before(const Chain *chain, BlockId block, BlockId follower) {
    chain->previous[block] = chain->previous[follower];
    chain->next[block] = follower;
    chain->next[chain->previous[follower]] = block;
    chain->previous[follower] = block;
}

static void unlink_block(const Chain *chain, BlockId block) {
    chain->next[chain->previous[block]] = chain->next[block];
    chain->previous[chain->next[block]] = chain->previous[block];
}

static bool is_edge_block(const SsaFunction *function, BlockId id) {
    const SsaBlock *block = ssa_block(function, id);
    SsaOp first = ssa_at(function, block->first)->op;
    bool may_be_empty = (first == SSA_JUMP) | (first == SSA_NOTHING) | (first == SSA_CONSTANT);
    if (choose(may_be_empty, block->predecessors.count, 0) != 1 ||
        ssa_terminator(function, id)->op != SSA_JUMP) {
        return false;
    }
    SsaOp before = ssa_terminator(function, ssa_predecessor(function, id, 0))->op;
    if (before == SSA_JUMP || before == SSA_CATCH) {
        return false;
    }
    for (SsaValue value = block->first; value + 1 < block->end; value++) {
        SsaOp op = ssa_at(function, value)->op;
        if (op != SSA_NOTHING && op != SSA_CONSTANT) {
            return false;
        }
    }
    return true;
}

// A block that lacks a way has the entry there, into which nothing runs.
static Ways find_ways(const SsaFunction *function, BlockId id, bool is_edge) {
    uint32_t count = ssa_block(function, id)->successors.count;
    if (count == 0 || ssa_terminator(function, id)->op == SSA_SWITCH) {
        return (Ways){0, 0, id};
    }
    BlockId first = ssa_successor(function, id, 0);
    return (Ways){first, ssa_successor(function, id, count - 1), choose(is_edge, first, id)};
}

static BlockId destination(const Chain *chain, BlockId successor) {
    return chain->ways[successor].destination;
}

static bool leads_to(const Chain *chain, BlockId successor, BlockId next) {
    return (successor == next) | (destination(chain, successor) == next);
}

// The successor by which a block can run on into `next`, or NO_BLOCK.
static BlockId way_into(const Chain *chain, BlockId id, BlockId next) {
    Ways ways = chain->ways[id];
    return choose(leads_to(chain, ways.first, next), ways.first,
                  choose(leads_to(chain, ways.second, next), ways.second, NO_BLOCK));
}

// A loop that tests at its top and jumps back at its bottom takes two branches each time round.
// With the header after the jump, it takes one.
static void rotate_loops(const Chain *chain, const BlockId *order) {
    const SsaFunction *function = chain->function;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        BlockId latch = order[i];
        const SsaBlock *block = ssa_block(function, latch);
        BlockId header = block->loop;
        if (chain->ways[latch].first != header || block->successors.count != 1 || block->is_cold ||
            chain->is_edge[latch] || header == latch ||
            ssa_terminator(function, header)->op != SSA_BRANCH) {
            continue;
        }
        BlockId after = chain->next[latch];
        BlockId exit = way_into(chain, header, after);
        if (exit != NO_BLOCK && ssa_block(function, exit)->loop != header) {
            unlink_block(chain, header);
            insert_before(chain, header, after);
        }
    }
}

static float frequency_of(const Chain *chain, BlockId id) {
    return ssa_block(chain->function, id)->frequency;
}

// The hottest edge block that leads to the block and has no place yet, or NO_BLOCK.
static BlockId hottest_free_edge(const Chain *chain, BlockId id) {
    const SsaFunction *function = chain->function;
    BlockId hottest = NO_BLOCK;
    for (uint32_t i = 0; i < ssa_block(function, id)->predecessors.count; i++) {
        BlockId edge = ssa_predecessor(function, id, i);
        if (chain->is_edge[edge] && chain->next[edge] == NO_BLOCK &&
            !ssa_block(function, edge)->is_cold &&
            (hottest == NO_BLOCK || frequency_of(chain, edge) > frequency_of(chain, hottest))) {
            hottest = edge;
        }
    }
    return hottest;
}

// An edge block saves a jump if it runs on from its branch, or into its target.
static void place_adjacent_edges(const Chain *chain) {
    const SsaFunction *function = chain->function;
    for (BlockId id = 0; id != chain->end; id = chain->next[id]) {
        const SsaBlock *block = ssa_block(function, id);
        if (chain->is_edge[id] || ssa_terminator(function, id)->op != SSA_BRANCH) {
            continue;
        }
        BlockId onward = way_into(chain, id, chain->next[id]);
        for (uint32_t i = 0; i < block->successors.count && onward == NO_BLOCK; i++) {
            // With nothing to run on into, it runs on into an edge that is not a back edge.
            BlockId edge = ssa_successor(function, id, i);
            if (chain->is_edge[edge] && destination(chain, edge) > edge) {
                onward = edge;
            }
        }
        if (onward != NO_BLOCK && chain->is_edge[onward] && !ssa_block(function, onward)->is_cold) {
            insert_before(chain, onward, chain->next[id]);
        }
    }
    for (BlockId id = chain->next[0]; id != chain->end; id = chain->next[id]) {
        BlockId edge = chain->is_edge[id] ? NO_BLOCK : hottest_free_edge(chain, id);
        BlockId before = chain->previous[id];
        if (edge != NO_BLOCK && (way_into(chain, before, id) == NO_BLOCK ||
                                 frequency_of(chain, edge) > frequency_of(chain, before))) {
            insert_before(chain, edge, id);
        }
    }
}

// The other edge blocks wait for the next place where no block runs on into another.
static void write_layout(const Chain *chain, const BlockId *order) {
    SsaFunction *function = chain->function;
    IndexVector *layout = &function->layout;
    IndexVector waiting;
    VECTOR_INIT(function->arena, &waiting, function->blocks.count);
    VECTOR_INIT(function->arena, layout, function->blocks.count);
    for (BlockId id = 0; id != chain->end; id = chain->next[id]) {
        layout->items[layout->count++] = id;
        for (uint32_t i = 0; i < ssa_block(function, id)->successors.count; i++) {
            BlockId successor = ssa_successor(function, id, i);
            bool is_cold = ssa_block(function, successor)->is_cold;
            VECTOR_PUSH_IF((chain->next[successor] == NO_BLOCK) & !is_cold, &waiting, successor);
        }
        BlockId next = chain->next[id];
        // An edge block that is dropped lets the block before it run on into its target.
        bool runs_on = waiting.count != 0 && next != chain->end &&
                       (way_into(chain, id, next) != NO_BLOCK ||
                        way_into(chain, id, destination(chain, next)) != NO_BLOCK);
        for (uint32_t i = 0; i < waiting.count && !runs_on; i++) {
            layout->items[layout->count++] = waiting.items[i];
        }
        waiting.count = runs_on ? waiting.count : 0;
    }
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        if (ssa_block(function, order[i])->is_cold) {
            layout->items[layout->count++] = order[i];
        }
    }
}

// An exit of a loop is seldom taken, and yet runs as often as what comes before the loop.
static bool is_rare_edge(const SsaFunction *function, BlockId from, BlockId to) {
    const SsaInstruction *branch = ssa_terminator(function, from);
    if (choose(branch->op == SSA_BRANCH, branch->index, BRANCH_UNKNOWN) < BRANCH_FIRST_COUNTED ||
        home_loop(function, to) != ssa_block(function, from)->loop) {
        return false;
    }
    float chance = branch_hint_chance(branch->index);
    return (to == ssa_successor(function, from, 0) ? chance : 1 - chance) < RARE_CHANCE;
}

static uint8_t rank_of(const SsaFunction *function, const uint8_t *ranks, BlockId id) {
    unsigned rank = HIGHEST_RANK;
    for (uint32_t i = 0; i < ssa_block(function, id)->predecessors.count && rank > 0; i++) {
        BlockId from = ssa_predecessor(function, id, i);
        if (from < id && !ssa_block(function, from)->is_cold) {
            unsigned through = ranks[from] + is_rare_edge(function, from, id);
            rank = MIN(rank, through);
        }
    }
    return id == 0 ? 0 : (uint8_t)rank;
}

static void chain_by_rank(const Chain *chain, const BlockId *order) {
    const SsaFunction *function = chain->function;
    uint8_t *ranks = ARENA_ARRAY(function->arena, uint8_t, function->blocks.count);
    uint8_t highest = 0;
    for (uint8_t rank = 0; rank <= highest; rank++) {
        for (uint32_t i = 0; i < function->blocks.count; i++) {
            BlockId id = order[i];
            if (rank == 0) {
                chain->is_edge[id] = is_edge_block(function, id);
                chain->ways[id] = find_ways(function, id, chain->is_edge[id]);
                ranks[id] = rank_of(function, ranks, id);
            }
            if (!chain->is_edge[id] && !ssa_block(function, id)->is_cold) {
                highest = MAX(highest, ranks[id]);
                if (ranks[id] == rank) {
                    insert_before(chain, id, chain->end);
                }
            }
        }
    }
}

void lay_out_blocks(SsaFunction *function, const BlockId *order) {
    Arena *arena = function->arena;
    uint32_t count = function->blocks.count;
    Chain chain = {
        .function = function,
        .next = ARENA_ONES(arena, BlockId, count + 1),
        .previous = ARENA_ARRAY(arena, BlockId, count + 1),
        .end = count,
        .is_edge = ARENA_ARRAY(arena, bool, count),
        .ways = ARENA_ARRAY(arena, Ways, count + 1),
    };
    chain.ways[chain.end] = (Ways){0, 0, chain.end};
    chain.next[chain.end] = chain.end;
    chain.previous[chain.end] = chain.end;
    chain_by_rank(&chain, order);
    rotate_loops(&chain, order);
    place_adjacent_edges(&chain);
    write_layout(&chain, order);
}
