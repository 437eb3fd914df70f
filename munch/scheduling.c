// Reorders the tiles of a long run of straight code, so that fewer values are live at once.
//
// A producer orders its instructions for an operand stack, and knows of no limit on registers. It
// computes a value just before its use, even if two operands must then wait in place of one result.
// This is list scheduling: tiles keep their order while registers suffice, and otherwise the ready
// tile that frees the most goes next.
//
// Effects keep their order, and a tile that reads memory or divides stays between the same two.
#include "munch/muncher.h"

enum {
    // Only so many of the tiles that became ready last are looked at, which keeps the time linear.
    MOST_CANDIDATES = 32,
    // For values that live through the run with no use in it, and so are not counted.
    SPARE_REGISTERS = 2,
};

typedef enum Mobility {
    MOVES_FREELY,
    MOVES_BETWEEN_EFFECTS,
    STAYS, // it is an effect
} Mobility;

// A tile of the run, or a value from before it that a tile reads.
typedef struct Node {
    SsaValue value;
    uint32_t first_input; // in `edges`
    uint32_t input_count;
    uint32_t first_use; // likewise, or NO_EDGE
    uint32_t use_count;
    // While tiles are placed.
    uint32_t inputs_left;
    uint32_t uses_left; // one more if the value outlives the run
    bool is_placed;
    uint8_t class_id;
    uint8_t mobility;
} Node;

typedef struct Edge {
    uint32_t input;
    uint32_t user;
    uint32_t next_use; // of the same input
} Edge;

#define NO_EDGE UINT32_MAX

typedef struct Scheduler {
    Muncher *muncher;
    VECTOR(Node) nodes; // the tiles come first, in the order of the SSA
    uint32_t tile_count;
    VECTOR(Edge) edges;
    IndexVector ready;       // tiles whose inputs are all placed
    int excess[CLASS_COUNT]; // live values, less registers
} Scheduler;

// The graph

static Mobility mobility_of(const Muncher *muncher, SsaValue root) {
    const MunchedValue *tile = &muncher->values[root];
    const unsigned is_guarded = SSA_ACCESSES | SSA_TRAPS_UNTIL_LOWERED;
    SsaOp op = ssa_at(muncher->ssa, root)->op;
    bool is_free = !ssa_op_has(op, is_guarded);
    for (uint32_t i = 0; i < tile->absorbed_count; i++) {
        SsaValue absorbed = muncher->absorbed.items[tile->first_absorbed + i];
        is_free &= !ssa_op_has(ssa_at(muncher->ssa, absorbed)->op, is_guarded);
    }
    return ssa_op_has(op, SSA_EFFECT) ? STAYS : is_free ? MOVES_FREELY : MOVES_BETWEEN_EFFECTS;
}

static bool outlives_run(const Muncher *muncher, SsaValue value, SsaValue last) {
    const SsaFunction *ssa = muncher->ssa;
    BlockId loop = ssa_block(ssa, ssa_at(ssa, last)->block)->loop;
    return muncher->values[value].last_use > last ||
           (loop != NO_BLOCK && value < ssa_block(ssa, loop)->first);
}

// `node_of` is not cleared between runs, so an entry counts only if its node names the value.
static uint32_t find_node(Scheduler *scheduler, SsaValue value, SsaValue last) {
    Muncher *muncher = scheduler->muncher;
    uint32_t *number = &muncher->node_of[value];
    if (*number >= scheduler->nodes.count || scheduler->nodes.items[*number].value != value) {
        *number = scheduler->nodes.count;
        Node node = {
            .value = value,
            .first_use = NO_EDGE,
            .use_count = outlives_run(muncher, value, last),
            .class_id = register_class_for(ssa_at(muncher->ssa, value)->type),
        };
        VECTOR_PUSH(muncher->arena, &scheduler->nodes, node);
    }
    return *number;
}

static void add_edge(Scheduler *scheduler, uint32_t input, uint32_t user) {
    Node *used = &scheduler->nodes.items[input];
    if (used->first_use != NO_EDGE && scheduler->edges.items[used->first_use].user == user) {
        return;
    }
    VECTOR_PUSH(scheduler->muncher->arena, &scheduler->edges, (Edge){input, user, used->first_use});
    used->first_use = scheduler->edges.count - 1;
    used->use_count++;
    scheduler->nodes.items[user].input_count++;
}

// Constants and a tile's own temporaries do not count.
static void link_inputs(Scheduler *scheduler, uint32_t tile, SsaValue last) {
    const Muncher *muncher = scheduler->muncher;
    SsaValue root = scheduler->nodes.items[tile].value;
    const MunchedValue *munched = &muncher->values[root];
    const MachineOperand *operands = muncher->match.operands.items + munched->first_operand;
    scheduler->nodes.items[tile].mobility = mobility_of(muncher, root);
    scheduler->nodes.items[tile].first_input = scheduler->edges.count;
    for (uint32_t i = 0; i < munched->operand_count; i++) {
        Vreg vreg = resolve_alias(muncher, operands[i].vreg);
        if (operand_is_use(&operands[i]) && vreg < root &&
            !muncher->function->vregs.items[vreg].is_literal) {
            add_edge(scheduler, find_node(scheduler, vreg, last), tile);
        }
    }
}

// Placing

static Node *input_of(const Scheduler *scheduler, const Node *tile, uint32_t number) {
    return &scheduler->nodes.items[scheduler->edges.items[tile->first_input + number].input];
}

// How many more values of the class are live after the tile than before it.
static int growth_of(const Scheduler *scheduler, const Node *tile, RegisterClass class_id) {
    int growth = tile->use_count > 0 && tile->class_id == class_id;
    for (uint32_t i = 0; i < tile->input_count; i++) {
        const Node *input = input_of(scheduler, tile, i);
        growth -= input->uses_left == 1 && input->class_id == class_id;
    }
    return growth;
}

static bool may_pass(const Scheduler *scheduler, const Node *tile, const Node *earliest) {
    const MunchedValue *values = scheduler->muncher->values;
    return tile->mobility == MOVES_FREELY ||
           (tile->mobility == MOVES_BETWEEN_EFFECTS &&
            values[tile->value].effect_count == values[earliest->value].effect_count);
}

// `earliest` is the first tile that is not placed, which is always ready.
static Node *choose_next(Scheduler *scheduler, Node *earliest) {
    RegisterClass scarce = scheduler->excess[CLASS_VECTOR] > scheduler->excess[CLASS_INTEGER]
                               ? CLASS_VECTOR
                               : CLASS_INTEGER;
    Node *best = earliest;
    int least = growth_of(scheduler, earliest, scarce);
    if (scheduler->excess[scarce] + least <= 0) {
        return earliest;
    }
    IndexVector *ready = &scheduler->ready;
    uint32_t kept = ready->count - MIN(ready->count, MOST_CANDIDATES);
    for (uint32_t i = kept; i < ready->count; i++) {
        Node *tile = &scheduler->nodes.items[ready->items[i]];
        if (tile->is_placed) {
            continue;
        }
        ready->items[kept++] = ready->items[i];
        int growth = growth_of(scheduler, tile, scarce);
        if ((growth < least || (growth == least && tile < best)) &&
            may_pass(scheduler, tile, earliest)) {
            best = tile;
            least = growth;
        }
    }
    ready->count = kept;
    return best;
}

static void define(Scheduler *scheduler, Node *node) {
    node->is_placed = true;
    scheduler->excess[node->class_id] += node->use_count > 0;
    for (uint32_t use = node->first_use; use != NO_EDGE;
         use = scheduler->edges.items[use].next_use) {
        uint32_t user = scheduler->edges.items[use].user;
        if (--scheduler->nodes.items[user].inputs_left == 0) {
            VECTOR_PUSH(scheduler->muncher->arena, &scheduler->ready, user);
        }
    }
}

static void place(Scheduler *scheduler, Node *tile) {
    for (uint32_t i = 0; i < tile->input_count; i++) {
        Node *input = input_of(scheduler, tile, i);
        scheduler->excess[input->class_id] -= --input->uses_left == 0;
    }
    define(scheduler, tile);
}

static void start_run(Scheduler *scheduler) {
    const Target *target = scheduler->muncher->function->target;
    for (RegisterClass class_id = 0; class_id < CLASS_COUNT; class_id++) {
        scheduler->excess[class_id] = SPARE_REGISTERS - target->allocatable[class_id].count;
    }
    scheduler->ready.count = 0;
    for (uint32_t number = 0; number < scheduler->nodes.count; number++) {
        Node *node = &scheduler->nodes.items[number];
        node->inputs_left = node->input_count;
        node->uses_left = node->use_count;
        node->is_placed = false;
        if (number >= scheduler->tile_count) {
            define(scheduler, node);
        }
    }
}

// Places every tile, and gives the sum over them of the live values that have no register. It
// writes a new order, or with none keeps that of the SSA.
static uint64_t place_all(Scheduler *scheduler, SsaValue *order) {
    start_run(scheduler);
    uint64_t total = 0;
    Node *earliest = scheduler->nodes.items;
    for (uint32_t position = 0; position < scheduler->tile_count; position++) {
        while (earliest->is_placed) {
            earliest++;
        }
        Node *tile = order != NULL ? choose_next(scheduler, earliest) : earliest;
        place(scheduler, tile);
        if (order != NULL) {
            order[position] = tile->value;
        }
        for (RegisterClass class_id = 0; class_id < CLASS_COUNT; class_id++) {
            total += MAX(scheduler->excess[class_id], 0);
        }
    }
    return total;
}

void schedule_tiles(Muncher *muncher, SsaValue *roots, uint32_t count) {
    Arena *arena = muncher->arena;
    Scheduler scheduler = {.muncher = muncher, .tile_count = count};
    if (muncher->node_of == NULL) {
        muncher->node_of = ARENA_ONES(arena, uint32_t, muncher->ssa->instructions.count);
    }
    for (uint32_t tile = 0; tile < count; tile++) {
        find_node(&scheduler, roots[tile], roots[count - 1]);
    }
    for (uint32_t tile = 0; tile < count; tile++) {
        link_inputs(&scheduler, tile, roots[count - 1]);
    }
    uint64_t excess = place_all(&scheduler, NULL);
    SsaValue *order = ARENA_ARRAY(arena, SsaValue, count);
    if (excess > count && place_all(&scheduler, order) < excess) {
        log_optimization(muncher->log, OPTIMIZATION_SCHEDULING,
                         ssa_at(muncher->ssa, roots[0])->position);
        memcpy(roots, order, count * sizeof *order);
    }
    arena_release(arena, order);
    arena_release(arena, scheduler.nodes.items);
    arena_release(arena, scheduler.edges.items);
    arena_release(arena, scheduler.ready.items);
}
