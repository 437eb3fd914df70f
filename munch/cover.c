// Chooses the tiles that cover a function.
//
// The weighted mode finds each value's best tile bottom-up. A tile's cost is its weight less the
// costs of the operations that it absorbs, so on a tree the choice is the cheapest cover. An
// operation with several uses counts in equal parts toward each, and not at all once something is
// known to need it in a register. Tiles are then committed top-down, and what no committed tile
// reads disappears. The single-pass mode takes the largest match during that second walk; it knows
// no costs, so it also never finds a value cheap enough to compute twice.
#include "munch/muncher.h"

static int32_t match_cost(const Muncher *muncher, const Match *match) {
    const Absorbed *absorbed = &match->absorbed;
    int32_t cost = (int32_t)match->weight * COST_SCALE;
    if (muncher->mode == MUNCH_SINGLE_PASS) {
        static const int32_t outweighs_any_tile = 1 << 20;
        return cost - (absorbed->count * outweighs_any_tile);
    }
    for (unsigned i = 0; i < absorbed->count; i++) {
        int32_t saved = muncher->values[absorbed->values[i]].cost;
        if (absorbed->sharers[i] == 1) {
            cost -= saved;
        } else if (absorbed->sharers[i] != UINT8_MAX) {
            cost -= saved / absorbed->sharers[i];
        }
    }
    return cost;
}

// Runs one matcher, and keeps what it wrote if that is the best tile so far.
static void try_tile(Muncher *muncher, const TileRow *row, MunchedValue *best) {
    Match *match = &muncher->match;
    uint32_t first_instruction = match->instructions.count;
    uint32_t first_operand = match->operands.count;
    match->left = match->root->operands[row->is_exchanged];
    match->right = match->root->operands[!row->is_exchanged];
    match->argument = row->argument;
    match->weight = 0;
    match->absorbed.count = 0;
    match->absorbed.load = NO_VALUE;
    match->alias = NO_VALUE;
    match->reads_literal = false;
    int32_t cost = row->match(match) ? match_cost(muncher, match) : INT32_MAX;
    if (cost >= best->cost) {
        match->instructions.count = first_instruction;
        match->operands.count = first_operand;
        return;
    }
    best->cost = cost;
    best->alias = match->alias;
    best->state = (best->state & ~VALUE_READS_LITERAL) | match->reads_literal * VALUE_READS_LITERAL;
    best->first_instruction = first_instruction;
    best->first_operand = first_operand;
    best->first_absorbed = muncher->absorbed.count;
    best->instruction_count = (uint8_t)(match->instructions.count - first_instruction);
    best->operand_count = (uint8_t)(match->operands.count - first_operand);
    best->absorbed_count = match->absorbed.count;
    for (unsigned i = 0; i < best->absorbed_count; i++) {
        VECTOR_PUSH(muncher->arena, &muncher->absorbed, match->absorbed.values[i]);
    }
    if (UNLIKELY(match->function->tile_names != NULL)) {
        match->function->tile_names[match->value] = row->name;
    }
}

static TrapCode own_trap(const SsaInstruction *root) {
    if (root->op == SSA_TRAP_IF) {
        return root->index;
    }
    return choose(ssa_op_has(root->op, SSA_ACCESSES), root->access.trap, TRAP_NONE);
}

static void choose_tile(Muncher *muncher, SsaValue value) {
    const SsaInstruction *instructions = muncher->ssa->instructions.items;
    const SsaInstruction *root = &instructions[value];
    MunchedValue *best = &muncher->values[value];
    best->state |= VALUE_HAS_TILE;
    if (root->op == SSA_EXTEND_U) {
        best->alias = root->operands[0];
        best->cost = 0;
        return;
    }
    best->cost = INT32_MAX;
    muncher->match.root = root;
    muncher->match.value = value;
    muncher->match.trap = own_trap(root);
    unsigned count = ssa_op_info[root->op].operand_count;
    // The root stands in for an operand that it lacks.
    SsaValue first = root->operands[0];
    SsaValue second = root->operands[1];
    OpFilter left = OP_FILTER(instructions[count > 0 ? first : value].op);
    OpFilter right = OP_FILTER(instructions[count > 1 ? second : value].op);
    const TileIndex *tiles = muncher->tiles;
    const TileRow *end = tiles->rows + tiles->first_row[root->op + 1];
    for (const TileRow *row = tiles->rows + tiles->first_row[root->op]; row < end; row++) {
        if (((row->filters[0] & left) | (row->filters[1] & right)) != 0) {
            try_tile(muncher, row, best);
        }
    }
    // The later phases read that many, whether or not the tile has them.
    VECTOR_RESERVE(muncher->arena, &muncher->match.operands, SHORT_TILE_OPERANDS);
    if (best->cost == INT32_MAX) {
        error_raise(muncher->arena->error, ERROR_INTERNAL, "%s has no tile for %s.%s",
                    tiles->target->name, ssa_op_name(root->op), ssa_type_name(root->type));
    }
}

static bool is_cheap(const Muncher *muncher, const SsaInstruction *root, const MunchedValue *tile) {
    return root->op == SSA_ADD && ssa_at(muncher->ssa, root->operands[1])->op == SSA_CONSTANT &&
           tile->instruction_count == 1 && tile->operand_count == 2 && tile->absorbed_count == 0;
}

static void weigh_tiles(Muncher *muncher) {
    for (uint32_t i = 0; i < muncher->weighed.count; i++) {
        SsaValue value = muncher->weighed.items[i];
        MunchedValue *munched = &muncher->values[value];
        choose_tile(muncher, value);
        munched->state |= is_cheap(muncher, ssa_at(muncher->ssa, value), munched) * VALUE_IS_CHEAP;
    }
}

// If so, the tile was chosen on a false hope, and a load in it would run twice.
static bool absorbs_needed_value(const Muncher *muncher, const MunchedValue *root) {
    for (uint32_t i = 0; i < root->absorbed_count; i++) {
        SsaValue absorbed = muncher->absorbed.items[root->first_absorbed + i];
        if (muncher->values[absorbed].state & VALUE_IS_NEEDED) {
            return true;
        }
    }
    return false;
}

// Gives the tile's instructions what they inherit from the operations that it absorbed.
static void commit_absorbed(Muncher *muncher, SsaValue root, SsaValue value) {
    const SsaInstruction *inner = ssa_at(muncher->ssa, value);
    const MunchedValue *tile = &muncher->values[root];
    MachineInstruction *instructions = muncher->match.instructions.items + tile->first_instruction;
    if (can_fault(inner)) {
        muncher->values[value].state &= ~VALUE_MUST_RUN;
        for (uint32_t i = 0; i < tile->instruction_count; i++) {
            instructions[i].trap = inner->access.trap;
            instructions[i].position = inner->position;
        }
    } else if (inner->op == SSA_FRAME) {
        instructions[0].flags |= MACHINE_NEEDS_FRAME;
    }
    if (UNLIKELY(muncher->function->covered_by != NULL) && value != root) {
        muncher->function->covered_by[value] = root;
    }
}

static void commit_call(Muncher *muncher, SsaValue call) {
    SsaOperands arguments = ssa_operands(muncher->ssa, ssa_at(muncher->ssa, call));
    for (uint32_t i = 0; i < arguments.count; i++) {
        SsaValue value = arguments.values[i];
        if (is_rematerialized_for(muncher, value, call)) {
            value = ssa_at(muncher->ssa, value)->operands[0];
        }
        muncher->values[value].state |= VALUE_IS_NEEDED;
    }
}

static void commit_leaves(Muncher *muncher, SsaValue root, BlockId block) {
    MunchedValue *values = muncher->values;
    const MunchedValue *tile = &values[root];
    uint32_t value_count = muncher->ssa->instructions.count;
    MachineOperand *operands = muncher->match.operands.items + tile->first_operand;
    MachineOperand *end = operands + tile->operand_count;
    // An operand that is missing, or is no SSA value, marks the root, which is needed anyway.
#pragma GCC unroll 3
    for (unsigned i = 0; i < SHORT_TILE_OPERANDS; i++) {
        bool is_value = (i < tile->operand_count) & (operands[i].vreg < value_count);
        values[choose(is_value, operands[i].vreg, root)].state |= VALUE_IS_NEEDED;
    }
    for (unsigned i = SHORT_TILE_OPERANDS; i < tile->operand_count; i++) {
        values[operands[i].vreg < value_count ? operands[i].vreg : root].state |= VALUE_IS_NEEDED;
    }
    if ((tile->state & VALUE_READS_LITERAL) == 0 || muncher->blocks[block].hoist_to == NO_BLOCK) {
        return;
    }
    for (MachineOperand *operand = operands; operand < end; operand++) {
        if (operand->kind <= OPERAND_USE_LATE &&
            is_constant_literal(muncher->function, operand->vreg)) {
            operand->vreg = hoist_literal(muncher, operand->vreg, block);
        }
    }
}

static void commit_tile(Muncher *muncher, SsaValue value) {
    const SsaInstruction *root = ssa_at(muncher->ssa, value);
    MunchedValue *munched = &muncher->values[value];
    if ((munched->state & VALUE_HAS_TILE) == 0 || absorbs_needed_value(muncher, munched)) {
        choose_tile(muncher, value);
    }
    munched->state |= VALUE_IS_NEEDED;
    if (munched->alias != NO_VALUE) {
        muncher->values[munched->alias].state |= VALUE_IS_NEEDED;
        muncher->has_late_aliases |= root->op != SSA_EXTEND_U;
    }
    if (root->op == SSA_FRAME) {
        commit_absorbed(muncher, value, value);
    }
    for (uint32_t i = 0; i < munched->absorbed_count; i++) {
        commit_absorbed(muncher, value, muncher->absorbed.items[munched->first_absorbed + i]);
    }
    commit_leaves(muncher, value, root->block);
}

static void commit_tiles(Muncher *muncher) {
    const MunchedValue *values = muncher->values;
    const char **tile_names = muncher->function->tile_names;
    for (SsaValue value = muncher->ssa->instructions.count; value-- > 0;) {
        unsigned state = values[value].state;
        if ((state & VALUE_IS_TILED) && (state & (VALUE_IS_NEEDED | VALUE_MUST_RUN))) {
            commit_tile(muncher, value);
        } else if (state & VALUE_MAY_REMATERIALIZE) {
            commit_call(muncher, value);
        } else if (UNLIKELY(tile_names != NULL)) {
            tile_names[value] = NULL;
        }
    }
}

void cover_function(Muncher *muncher) {
    if (muncher->mode == MUNCH_WEIGHTED) {
        weigh_tiles(muncher);
    }
    commit_tiles(muncher);
}
