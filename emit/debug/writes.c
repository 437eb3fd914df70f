// Lists what each instruction, move and note does to the cells, block by block.
#include "emit/debug/tracker.h"
#include "wasm/support/bit_set.h"

enum {
    // How far before the root of a tile its load is looked for.
    LONGEST_LOAD_SEARCH = 8
};

typedef struct Lister {
    Tracker *tracker;
    const uint32_t *note_starts; // by SSA block
    uint64_t *holds_vectors;     // by pair of slot cells
    RegisterMask emptied;        // in this block, so that they need not be again
    uint32_t next_move;
    uint32_t next_note;
    uint32_t notes_end;
    // The parameters that came in registers. The note of that index has nothing to add.
    VariableId arrived[CLASS_COUNT * ARGUMENT_REGISTERS];
    uint32_t arrived_count;
    uint32_t next_arrived;
} Lister;

static void add_write(Tracker *tracker, Cell cell, Content content) {
    VECTOR_PUSH(tracker->arena, &tracker->writes, (Write){cell, content});
}

static Cell cell_of(Location location) {
    return location_kind(location) == LOCATION_REGISTER
               ? location
               : REGISTER_COUNT + (location_number(location) / SLOT_CELL_SIZE);
}

// A vector takes two cells of the frame, and is known by the first.
ALWAYS_INLINE void write_location(Lister *lister, Location location, SsaType type,
                                  Content content) {
    if (location_kind(location) > LOCATION_SLOT) {
        return;
    }
    Cell cell = cell_of(location);
    if (cell < REGISTER_COUNT) {
        if (content == UNKNOWN && (lister->emptied & register_bit(cell))) {
            return;
        }
        lister->emptied &= ~register_bit(cell);
        lister->emptied |= (RegisterMask)(content == UNKNOWN) << cell;
    }
    add_write(lister->tracker, cell, content);
    if (cell >= REGISTER_COUNT && bit_set_has(lister->holds_vectors, cell / 2) &&
        (type == SSA_V128 || cell % 2 != 0)) {
        add_write(lister->tracker, cell ^ 1, UNKNOWN);
    }
}

static void find_vector_slots(Lister *lister) {
    const Tracker *tracker = lister->tracker;
    lister->holds_vectors = bit_set_new(tracker->arena, tracker->first_variable / 2);
    for (uint32_t index = 0; index < tracker->function->moves.count; index++) {
        const MachineMove *move = &tracker->function->moves.items[index];
        if (move->type == SSA_V128) {
            bit_set_add(lister->holds_vectors, cell_of(move->to) / 2);
        }
    }
}

static Content moved_content(const Tracker *tracker, const MachineMove *move) {
    if (move->vreg != NO_VREG && !bit_set_has(tracker->is_wanted, move->vreg)) {
        return UNKNOWN;
    }
    if (location_kind(move->from) == LOCATION_CONSTANT) {
        return tracker->constants[location_number(move->from)];
    }
    // What a borrowed register held may be wider than the move that saves it.
    bool is_whole =
        move->vreg != NO_VREG || move->type == SSA_I64 || ssa_type_is_vector(move->type);
    return is_whole ? COPY_OF | cell_of(move->from) : UNKNOWN;
}

static inline void list_moves(Lister *lister, uint32_t instruction) {
    Tracker *tracker = lister->tracker;
    const MachineFunction *function = tracker->function;
    for (; lister->next_move < function->moves.count &&
           function->moves.items[lister->next_move].instruction == instruction;
         lister->next_move++) {
        const MachineMove *move = &function->moves.items[lister->next_move];
        uint32_t first = tracker->writes.count;
        write_location(lister, move->to, move->type, moved_content(tracker, move));
        tracker->move_writes[lister->next_move] = (Span){first, tracker->writes.count};
    }
}

static void list_definitions(Lister *lister, const MachineInstruction *instruction) {
    Tracker *tracker = lister->tracker;
    const MachineOperand *operands = machine_operands(tracker->function, instruction);
    if (instruction->flags & MACHINE_CALLS) {
        bool spares_none = (instruction->flags & MACHINE_HAS_HANDLER) != 0;
        add_write(tracker, spares_none ? ALL_REGISTER_CELLS : CALLER_SAVED_CELLS, UNKNOWN);
        lister->emptied |= emptied_registers(tracker, VECTOR_LAST(&tracker->writes).cell);
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const MachineOperand *operand = &operands[i];
        if (operand->kind == OPERAND_CLOBBER) {
            add_write(tracker, operand->location, UNKNOWN);
        } else if (!operand_is_use(operand) && operand->kind != OPERAND_DEFINE_PARAMETER) {
            write_location(lister, operand->location,
                           tracker->function->vregs.items[operand->vreg].type,
                           bit_set_has(tracker->is_wanted, operand->vreg)
                               ? operand_content(tracker, operand->vreg)
                               : UNKNOWN);
        }
    }
}

static inline void list_notes(Lister *lister, SsaValue up_to) {
    Tracker *tracker = lister->tracker;
    const Note *notes = tracker->notes->list.items;
    for (; lister->next_note < lister->notes_end && notes[lister->next_note].before <= up_to;
         lister->next_note++) {
        const Note *note = &notes[lister->next_note];
        if (lister->next_arrived < lister->arrived_count &&
            lister->arrived[lister->next_arrived] == lister->next_note) {
            lister->next_arrived++;
            if (note->value != VALUE_IN_FRAME) {
                continue;
            }
        }
        add_write(tracker, tracker->first_variable + note->variable,
                  tracker->noted[lister->next_note]);
    }
}

// The parameters that arrive in registers are read there, whether or not the code uses them.
static void list_arguments(Lister *lister, const MachineInstruction *label) {
    Tracker *tracker = lister->tracker;
    const Target *target = tracker->function->target;
    for (RegisterClass class_id = 0; class_id < CLASS_COUNT; class_id++) {
        for (unsigned i = 0; i < ARGUMENT_REGISTERS; i++) {
            Register reg = target->arguments[class_id][i];
            add_write(tracker, reg, tracker->first_argument + reg);
        }
    }
    const MachineOperand *operands = machine_operands(tracker->function, label);
    for (uint32_t i = 0; i < label->operand_count; i++) {
        bit_set_add(tracker->is_wanted, operands[i].vreg);
    }
    list_definitions(lister, label);
    const Description *description = tracker->description;
    uint32_t count =
        module_function_type(description->module, tracker->function->ssa->index)->parameter_count;
    unsigned taken[CLASS_COUNT] = {0};
    for (VariableId id = 0; id < count; id++) {
        RegisterClass class_id = register_class_for(tracker->notes->variables.items[id].type);
        if (taken[class_id] < ARGUMENT_REGISTERS) {
            Register reg = target->arguments[class_id][taken[class_id]++];
            add_write(tracker, tracker->first_variable + id, COPY_OF | reg);
            lister->arrived[lister->arrived_count++] = id;
        }
    }
}

// The operand of a tile's root that the tile took from an inlined call, or else the root.
static SsaValue find_absorbed_call(const Tracker *tracker, SsaValue root, SsaValue earliest) {
    const SsaFunction *ssa = tracker->function->ssa;
    const SsaInstruction *instruction = ssa_at(ssa, root);
    if (ssa_op_info[instruction->op].operand_count == SSA_LIST) {
        return root;
    }
    for (unsigned i = 0; i < ssa_op_info[instruction->op].operand_count; i++) {
        SsaValue value = instruction->operands[i];
        if (value >= earliest && position_is_inlined(ssa_at(ssa, value)->position) &&
            ssa_at(ssa, value)->op != SSA_CONSTANT && !bit_set_has(tracker->is_defined, value)) {
            return value;
        }
    }
    return root;
}

// An instruction stands for the root of its tile, with three exceptions. One that was scheduled
// early stands with the one before it. One that may fault stands for its load, so that a debugger
// blames the right line. One that holds an inlined call's result stands for that, since the call
// may have no other code on which to break.
static SsaValue find_standing(const Tracker *tracker, const MachineInstruction *instruction,
                              SsaValue earliest) {
    const SsaFunction *ssa = tracker->function->ssa;
    SsaValue root = instruction->origin;
    if (instruction->flags & MACHINE_IS_EARLY) {
        return earliest;
    }
    if (instruction->position != ssa_at(ssa, root)->position) {
        for (SsaValue value = root; value > earliest && root - value < LONGEST_LOAD_SEARCH;) {
            const SsaInstruction *load = ssa_at(ssa, --value);
            if (load->op == SSA_LOAD && load->position == instruction->position) {
                return value;
            }
        }
    } else if (instruction->trap == TRAP_NONE && !position_is_inlined(instruction->position)) {
        root = find_absorbed_call(tracker, root, earliest);
    }
    return MAX(root, earliest);
}

static void list_block(Lister *lister, BlockId id) {
    Tracker *tracker = lister->tracker;
    const MachineFunction *function = tracker->function;
    const MachineBlock *block = &function->blocks.items[id];
    const MachineInstruction *instructions = function->instructions.items;
    tracker->blocks[id].writes.first = tracker->writes.count;
    lister->emptied = 0;
    lister->next_note = lister->note_starts[block->origin];
    lister->notes_end = lister->note_starts[block->origin + 1];

    // A label has done its work when its block starts. Its moves belong to the next instruction.
    SsaValue standing = find_standing(tracker, &instructions[block->first + 1],
                                      ssa_block(function->ssa, block->origin)->first);
    if (id == 0) {
        list_arguments(lister, &instructions[block->first]);
    } else {
        list_definitions(lister, &instructions[block->first]);
        list_notes(lister, standing);
    }
    tracker->block_of[block->first] = id;
    tracker->stands_for[block->first] = id == 0 ? NO_VALUE : standing;
    tracker->instruction_writes[block->first] =
        (Span){tracker->writes.count, tracker->writes.count};
    list_moves(lister, block->first);

    for (uint32_t index = block->first + 1; index < block->end; index++) {
        standing = find_standing(tracker, &instructions[index], standing);
        list_notes(lister, standing);
        list_moves(lister, index);
        uint32_t first = tracker->writes.count;
        list_definitions(lister, &instructions[index]);
        tracker->block_of[index] = id;
        tracker->stands_for[index] = standing;
        tracker->instruction_writes[index] = (Span){first, tracker->writes.count};
    }
    list_notes(lister, NO_VALUE);
    tracker->blocks[id].writes.end = tracker->writes.count;
}

void list_writes(Tracker *tracker) {
    const MachineFunction *function = tracker->function;
    Arena *arena = tracker->arena;
    tracker->instruction_writes = ARENA_ARRAY(arena, Span, function->instructions.count);
    tracker->move_writes = ARENA_ARRAY(arena, Span, function->moves.count);
    tracker->block_of = ARENA_ARRAY(arena, BlockId, function->instructions.count);
    tracker->stands_for = ARENA_ARRAY(arena, SsaValue, function->instructions.count);
    VECTOR_RESERVE(arena, &tracker->writes,
                   (size_t)function->instructions.count + function->moves.count +
                       tracker->notes->list.count + REGISTER_COUNT);
    Lister lister = {.tracker = tracker, .note_starts = ssa_notes_by_block(function->ssa)};
    find_vector_slots(&lister);
    for (BlockId id = 0; id < function->blocks.count; id++) {
        list_block(&lister, id);
    }
}
