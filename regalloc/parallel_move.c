// Puts each parallel move in an order that reads every location before it is overwritten.
//
// A cycle is broken through a free register, or else a slot. A move between two places in memory
// goes through a free register, or else one that is saved and restored around it.
#include "regalloc/moves.h"
#include "wasm/support/sort.h"

#define NO_MOVE UINT32_MAX

// What the parallel move does with one register or slot.
typedef struct Cell {
    uint32_t readers;
    uint32_t writer; // one more than the move's index, or 0
} Cell;

typedef struct Sequencer {
    Allocator *allocator;
    Cell *cells;
    PendingMove *moves; // of one point
    uint32_t count;
    RegisterMask reserved; // the sources, and what holds the value that breaks a cycle
    Location cycle_slot;
    Location borrowing_slot;
} Sequencer;

static bool is_register(Location location) {
    return location_kind(location) == LOCATION_REGISTER;
}

static Cell *cell_of(const Sequencer *sequencer, Location location) {
    return &sequencer->cells[is_register(location)
                                 ? location
                                 : REGISTER_COUNT + (location_number(location) / SLOT_UNIT)];
}

// What fills a vector register in this function.
static SsaType widest_vector(const Sequencer *sequencer) {
    return sequencer->allocator->function->has_wide_vectors ? SSA_V256 : SSA_V128;
}

static Location spare_slot(const Sequencer *sequencer, Location *slot) {
    if (*slot == NO_LOCATION) {
        uint32_t size = ssa_type_size(widest_vector(sequencer));
        *slot = location_of(LOCATION_SLOT, new_slot(sequencer->allocator->function, size));
    }
    return *slot;
}

// Where the values that outlive the moves are.
static ProgramPoint point_after(const Allocator *allocator, ProgramPoint point) {
    const MachineBlock *block = machine_block(allocator, block_at(allocator, point));
    if (point != block_end(block) - 1 || !ends_in_jump(allocator->function, block)) {
        return point;
    }
    return block_start(
        machine_block(allocator, *machine_edges(allocator->function, block->successors)));
}

// A caller-saved register that the moves do not touch and nothing lives in, or NO_REGISTER.
static Register free_register(const Sequencer *sequencer, RegisterClass class_id) {
    const Allocator *allocator = sequencer->allocator;
    const RegisterFile *file = &allocator->files[class_id];
    ProgramPoint point = point_after(allocator, sequencer->moves[0].point);
    ColumnMask columns =
        file->allocatable &
        ~class_columns(sequencer->reserved | allocator->target->callee_saved, class_id);
    columns = occupancy_free(&file->taken, columns, point, point + 1);
    return columns == 0 ? NO_REGISTER : column_register(class_id, (unsigned)__builtin_ctz(columns));
}

static inline void write_direct(Sequencer *sequencer, PendingMove move, Location from,
                                Location to) {
    VECTOR_PUSH(sequencer->allocator->arena, &sequencer->allocator->function->moves,
                (MachineMove){point_instruction(move.point), from, to, move.vreg, move.type});
}

static void write_through_register(Sequencer *sequencer, PendingMove move) {
    RegisterClass class_id = register_class_for(move.type);
    Register through = free_register(sequencer, class_id);
    bool borrows = through == NO_REGISTER;
    PendingMove saving = {.point = move.point,
                          .vreg = NO_VREG,
                          .type = class_id == CLASS_INTEGER ? SSA_I64 : widest_vector(sequencer)};
    if (borrows) {
        through = sequencer->allocator->target->allocatable[class_id].registers[0];
        write_direct(sequencer, saving, through, spare_slot(sequencer, &sequencer->borrowing_slot));
    }
    write_direct(sequencer, move, move.from, through);
    write_direct(sequencer, move, through, move.to);
    if (borrows) {
        write_direct(sequencer, saving, sequencer->borrowing_slot, through);
    }
}

ALWAYS_INLINE void write_move(Sequencer *sequencer, PendingMove move) {
    if (is_register(move.from) || is_register(move.to)) {
        write_direct(sequencer, move, move.from, move.to);
    } else {
        write_through_register(sequencer, move);
    }
}

static bool is_done(const Sequencer *sequencer, uint32_t index) {
    return cell_of(sequencer, sequencer->moves[index].to)->writer == 0;
}

// Writes a move, and then each one that only waited for the last.
static void write_chain(Sequencer *sequencer, uint32_t index) {
    while (index != NO_MOVE) {
        const PendingMove *move = &sequencer->moves[index];
        write_move(sequencer, *move);
        cell_of(sequencer, move->to)->writer = 0;
        if (location_kind(move->from) == LOCATION_CONSTANT) {
            return;
        }
        Cell *source = cell_of(sequencer, move->from);
        source->readers--;
        index = source->readers == 0 ? source->writer - 1 : NO_MOVE;
    }
}

static void break_cycle(Sequencer *sequencer, uint32_t index) {
    PendingMove move = sequencer->moves[index];
    RegisterMask reserved = sequencer->reserved;
    Location aside = free_register(sequencer, register_class_for(move.type));
    if (aside == NO_REGISTER) {
        aside = spare_slot(sequencer, &sequencer->cycle_slot);
    } else {
        sequencer->reserved |= register_bit(aside);
    }
    write_move(sequencer, (PendingMove){move.point, move.from, aside, move.vreg, move.type});
    Cell *source = cell_of(sequencer, move.from);
    source->readers = 0;
    cell_of(sequencer, move.to)->writer = 0;
    write_chain(sequencer, source->writer - 1);
    move.from = aside;
    write_move(sequencer, move);
    sequencer->reserved = reserved;
}

static void sequence_parallel_move(Sequencer *sequencer) {
    sequencer->reserved = 0;
    if (sequencer->count == 1) {
        write_move(sequencer, sequencer->moves[0]);
        return;
    }
    for (uint32_t i = 0; i < sequencer->count; i++) {
        const PendingMove *move = &sequencer->moves[i];
        cell_of(sequencer, move->to)->writer = i + 1;
        if (location_kind(move->from) != LOCATION_CONSTANT) {
            cell_of(sequencer, move->from)->readers++;
        }
        sequencer->reserved |= is_register(move->from) ? register_bit(move->from) : 0;
    }
    for (uint32_t i = 0; i < sequencer->count; i++) {
        if (!is_done(sequencer, i) && cell_of(sequencer, sequencer->moves[i].to)->readers == 0) {
            write_chain(sequencer, i);
        }
    }
    for (uint32_t i = 0; i < sequencer->count; i++) {
        if (!is_done(sequencer, i)) {
            break_cycle(sequencer, i);
        }
    }
}

void sequence_moves(Resolver *resolver) {
    Allocator *allocator = resolver->allocator;
    Arena *arena = allocator->arena;
    uint32_t count = resolver->moves.count;
    if (count == 0) {
        return;
    }
    SortItem *order = ARENA_ARRAY(arena, SortItem, count);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (SortItem){resolver->moves.items[i].point, i};
    }
    sort_items(arena, order, count);
    Sequencer sequencer = {
        .allocator = allocator,
        .cells = ARENA_ZEROS(arena, Cell,
                             REGISTER_COUNT + (allocator->function->spill_bytes / SLOT_UNIT)),
        .moves = ARENA_ARRAY(arena, PendingMove, count),
        .cycle_slot = NO_LOCATION,
        .borrowing_slot = NO_LOCATION,
    };
    VECTOR_RESERVE(arena, &allocator->function->moves, count + (count / 8));
    for (uint32_t i = 0; i < count; i++) {
        sequencer.moves[sequencer.count++] = resolver->moves.items[order[i].index];
        if (i + 1 == count || order[i + 1].key != order[i].key) {
            sequence_parallel_move(&sequencer);
            sequencer.count = 0;
        }
    }
}
