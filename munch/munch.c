// Sets up the tiler and runs its phases: count the uses, choose a cover, write it out.
#include "munch/muncher.h"

enum {
    // Rough numbers, for the first sizes of arrays.
    USUAL_OPERAND_COUNT = 3,
    VALUES_PER_CONSTANT = 3,
};

static TileRow row_of(const Tile *tile, bool is_exchanged) {
    OpFilter filter = tile->over == 0 ? ~(OpFilter)0 : tile->over;
    TileRow row = {{filter, filter}, tile->match, tile->argument, is_exchanged, tile->name};
    if (tile->either_order) {
        row.filters[is_exchanged] = 0;
    }
    return row;
}

const TileIndex *tile_index_new(Arena *arena, const Target *target) {
    TileIndex *index = ARENA_ZEROS(arena, TileIndex, 1);
    index->target = target;
    for (const Tile *const *table = target->tile_tables; *table != NULL; table++) {
        for (const Tile *tile = *table; tile->match != NULL; tile++) {
            index->first_row[tile->op + 1] += 1 + tile->either_order;
        }
    }
    uint16_t next_row[SSA_OP_COUNT];
    for (unsigned op = 0; op < SSA_OP_COUNT; op++) {
        next_row[op] = index->first_row[op];
        index->first_row[op + 1] += index->first_row[op];
    }
    index->rows = ARENA_ARRAY(arena, TileRow, index->first_row[SSA_OP_COUNT]);
    for (const Tile *const *table = target->tile_tables; *table != NULL; table++) {
        for (const Tile *tile = *table; tile->match != NULL; tile++) {
            index->rows[next_row[tile->op]++] = row_of(tile, false);
            if (tile->either_order) {
                index->rows[next_row[tile->op]++] = row_of(tile, true);
            }
        }
    }
    return index;
}

static MachineFunction *new_function(const SsaFunction *ssa, const Target *target, bool explain) {
    Arena *arena = ssa->arena;
    size_t count = ssa->instructions.count;
    MachineFunction *function = ARENA_ZEROS(arena, MachineFunction, 1);
    function->arena = arena;
    function->target = target;
    function->ssa = ssa;
    function->has_wide_vectors = ssa->has_wide_vectors;
    VECTOR_INIT(arena, &function->vregs, count + count / 2);
    function->vregs.count = (uint32_t)count;
    if (explain) {
        function->tile_names = ARENA_ZEROS(arena, const char *, count);
        function->covered_by = ARENA_ONES(arena, SsaValue, count);
    }
    return function;
}

MachineFunction *munch_function(const SsaFunction *ssa, const TileIndex *tiles,
                                const CompileOptions *options, OptimizationLog *log, bool explain) {
    Arena *arena = ssa->arena;
    size_t count = ssa->instructions.count;
    Muncher muncher = {
        .arena = arena,
        .ssa = ssa,
        .tiles = tiles,
        .mode = options->munch,
        .schedules = optimization_is_on(options, OPTIMIZATION_SCHEDULING),
        .log = log,
        .function = new_function(ssa, tiles->target, explain),
        .values = ARENA_ARRAY(arena, MunchedValue, count),
        .blocks = ARENA_ZEROS(arena, MunchedBlock, ssa->blocks.count),
        .tile_constants = hash_map_new(arena),
    };
    muncher.match.ssa = ssa;
    muncher.match.muncher = &muncher;
    muncher.match.function = muncher.function;
    VECTOR_INIT(arena, &muncher.match.instructions, count);
    VECTOR_INIT(arena, &muncher.match.operands, count * USUAL_OPERAND_COUNT);
    VECTOR_INIT(arena, &muncher.weighed, count + 1);
    VECTOR_INIT(arena, &muncher.absorbed, count / 2);
    VECTOR_INIT(arena, &muncher.copies, count / VALUES_PER_CONSTANT);
    VECTOR_INIT(arena, &muncher.function->constants, count / VALUES_PER_CONSTANT);
    analyze_uses(&muncher);
    choose_hoisting_targets(&muncher);
    cover_function(&muncher);
    VECTOR_INIT(arena, &muncher.function->instructions, count + ssa->blocks.count);
    VECTOR_INIT(arena, &muncher.function->operands, count * USUAL_OPERAND_COUNT);
    linearize_function(&muncher);
    arena_release(arena, muncher.values);
    arena_release(arena, muncher.match.instructions.items);
    arena_release(arena, muncher.match.operands.items);
    return muncher.function;
}
