// The one walk over the code before assignment. It gives each vreg a bundle of its own, and lists
// what the later phases need: every occurrence of a vreg, the moves that coalescing could save, and
// the registers that operands and calls reserve.
#include "regalloc/scan.h"

// What an occurrence costs with its value spilled, against a reload.
static const float COST_WHEN_SPILLED[] = {
    [OPERAND_USE] = 1,
    [OPERAND_USE_ANY] = 0.5F, // a memory operand
    [OPERAND_USE_LATE] = 1,
    [OPERAND_USE_FIXED] = 0.5F, // a load or a store in place of a move, as for the others at 0.5
    [OPERAND_USE_TIED] = 1,
    [OPERAND_USE_EDGE] = 0.5F,
    [OPERAND_DEFINE] = 1,
    [OPERAND_DEFINE_EARLY] = 1,
    [OPERAND_DEFINE_TIED] = 1,
    [OPERAND_DEFINE_FIXED] = 0.5F,
    [OPERAND_DEFINE_PARAMETER] = 0.5F,
};

enum {
    KINDS_IN_REGISTER = 1 << OPERAND_USE | 1 << OPERAND_USE_LATE | 1 << OPERAND_DEFINE |
                        1 << OPERAND_DEFINE_EARLY | 1 << OPERAND_DEFINE_TIED,
    KINDS_READ_IN_PLACE = 1 << OPERAND_USE_FIXED | 1 << OPERAND_CLOBBER,
    KINDS_WRITTEN_IN_PLACE = 1 << OPERAND_DEFINE_FIXED | 1 << OPERAND_CLOBBER,
};

static bool is_among_kinds(OperandKind kind, unsigned kinds) {
    return (kinds >> kind & 1) != 0;
}

static void define_vreg(Allocator *allocator, Scan *scan, Vreg vreg, ProgramPoint point) {
    const VregInfo *info = &allocator->function->vregs.items[vreg];
    bool rematerialized =
        info->constant != NO_CONSTANT && technique_is_on(allocator, TECHNIQUE_REMATERIALIZATION);
    BundleId id = allocator->bundles.count++;
    scan->definitions[id] = (Segment){point, cut_after(point), vreg};
    scan->classes |= 1U << register_class_for(info->type);
    allocator->vregs[vreg] = (VregState){point, id};
    allocator->bundles.items[id] = (Bundle){
        .segments = {&scan->definitions[id], 1, 1},
        .joined = id,
        .copy_hints = {{NO_VREG, 0}, {NO_VREG, 0}},
        .spill_location =
            rematerialized ? location_of(LOCATION_CONSTANT, info->constant) : NO_LOCATION,
        .type = info->type,
        .reg = NO_REGISTER,
    };
}

static void note_read(Scan *scan, Occurrence *occurrence, bool is_late) {
    VregReads *reads = &scan->reads[occurrence->vreg];
    occurrence->read_end = occurrence->use.point + 1 + is_late;
    occurrence->earlier_read = reads->last;
    reads->last = scan->occurrence_count;
    reads->first_end = reads->count == 0 ? occurrence->read_end : reads->first_end;
    reads->last_end = MAX(reads->last_end, occurrence->read_end);
    reads->count++;
}

static void reserve(const Allocator *allocator, Scan *scan, RegisterMask registers,
                    ProgramPoint from, ProgramPoint to) {
    if (registers != 0) {
        VECTOR_PUSH(allocator->arena, &scan->reservations, (Reservation){registers, from, to});
    }
}

static void reserve_for_instruction(const Allocator *allocator, Scan *scan, uint32_t index) {
    const MachineInstruction *instruction = &allocator->function->instructions.items[index];
    const MachineOperand *operands = machine_operands(allocator->function, instruction);
    RegisterMask read = 0;
    RegisterMask written = clobbered_by_call(allocator, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        RegisterMask bit = register_bit(operands[i].location % REGISTER_COUNT);
        read |= is_among_kinds(operands[i].kind, KINDS_READ_IN_PLACE) ? bit : 0;
        written |= is_among_kinds(operands[i].kind, KINDS_WRITTEN_IN_PLACE) ? bit : 0;
    }
    ProgramPoint late = point_at(index, POINT_LATE);
    bool is_tied = read != 0 && operands[0].kind == OPERAND_DEFINE_TIED;
    reserve(allocator, scan, read, point_at(index, POINT_EARLY), late + is_tied);
    // What a label defines is there from the start of the block.
    bool is_label = instruction->opcode == MACHINE_LABEL;
    reserve(allocator, scan, written, is_label ? point_at(index, POINT_GAP) : late, late + 1);
}

// Returns the set of its operands' kinds.
static unsigned scan_operands(Allocator *allocator, Scan *scan, uint32_t index, float frequency) {
    const MachineInstruction *instruction = &allocator->function->instructions.items[index];
    const MachineOperand *operands = machine_operands(allocator->function, instruction);
    const VregInfo *vregs = allocator->function->vregs.items;
    unsigned kinds = 0;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        OperandKind kind = operands[i].kind;
        Vreg vreg = operands[i].vreg;
        kinds |= 1U << kind;
        if (kind == OPERAND_CLOBBER || vregs[vreg].is_literal) {
            continue;
        }
        bool is_fixed = is_among_kinds(kind, KINDS_READ_IN_PLACE | KINDS_WRITTEN_IN_PLACE);
        Occurrence *occurrence = &scan->occurrences[scan->occurrence_count];
        occurrence->vreg = vreg;
        occurrence->kind = kind;
        occurrence->use = (Use){
            .point = operand_point(index, kind),
            .weight = COST_WHEN_SPILLED[kind] * frequency,
            .hint = is_fixed ? (Register)operands[i].location : NO_REGISTER,
            .needs_register = is_among_kinds(kind, KINDS_IN_REGISTER),
            .is_definition = !operand_is_use(&operands[i]),
        };
        if (occurrence->use.is_definition) {
            define_vreg(allocator, scan, vreg, occurrence->use.point);
        } else if (!is_among_kinds(OPERAND_DEFINE_TIED, kinds)) {
            note_read(scan, occurrence, kind == OPERAND_USE_LATE);
        } else {
            occurrence->use.needs_register |= kind == OPERAND_USE_TIED &&
                                              may_exchange(allocator, instruction, operands) &&
                                              operands[2].kind == OPERAND_USE;
            note_read(scan, occurrence,
                      kind == OPERAND_USE_LATE ||
                          (kind <= OPERAND_USE_ANY &&
                           outlives_tied_move(allocator, instruction, operands, vreg)));
        }
        scan->occurrence_count++;
    }
    return kinds;
}

// The jump's occurrences are the last ones so far.
static void scan_edge(const Allocator *allocator, Scan *scan, const MachineBlock *block) {
    const MachineFunction *function = allocator->function;
    const MachineInstruction *jump = &function->instructions.items[block->end - 1];
    const MachineBlock *target =
        machine_block(allocator, *machine_edges(function, block->successors));
    const MachineOperand *parameters =
        machine_operands(function, &function->instructions.items[target->first]);
    uint32_t occurrence = scan->occurrence_count;
    for (uint32_t i = jump->operand_count; i-- > 0;) {
        Vreg argument = machine_operands(function, jump)[i].vreg;
        if (!function->vregs.items[argument].is_literal) {
            VECTOR_PUSH(
                allocator->arena, &scan->affinities,
                (Affinity){
                    parameters[i].vreg, {argument, NO_VREG}, block->frequency, --occurrence});
        }
    }
}

static void scan_block(Allocator *allocator, Scan *scan, BlockId id) {
    const MachineBlock *block = machine_block(allocator, id);
    const MachineInstruction *instructions = allocator->function->instructions.items;
    double calls = allocator->calls_before[block->first];
    unsigned flags = 0;
    for (uint32_t index = block->first; index < block->end; index++) {
        const MachineInstruction *instruction = &instructions[index];
        unsigned kinds = scan_operands(allocator, scan, index, block->frequency);
        bool is_call = (instruction->flags & MACHINE_CALLS) != 0;
        if (is_call || (kinds & (KINDS_READ_IN_PLACE | KINDS_WRITTEN_IN_PLACE)) != 0) {
            reserve_for_instruction(allocator, scan, index);
            calls += is_call ? block->frequency : 0;
        }
        if (is_among_kinds(OPERAND_DEFINE_TIED, kinds) ||
            (instruction->flags & MACHINE_PREFERS_TIE) != 0) {
            VECTOR_PUSH(allocator->arena, &scan->ties, index);
        }
        flags |= instruction->flags;
        allocator->block_of[index] = id;
        allocator->calls_before[index + 1] = calls;
    }
    const MachineInstruction *last = &instructions[block->end - 1];
    if (last->opcode == MACHINE_JUMP && last->operand_count != 0) {
        scan_edge(allocator, scan, block);
    }
    allocator->needs_frame[id] = (flags & (MACHINE_CALLS | MACHINE_NEEDS_FRAME)) != 0;
    allocator->has_handler |= (flags & MACHINE_HAS_HANDLER) != 0;
}

Scan scan_function(Allocator *allocator) {
    const MachineFunction *function = allocator->function;
    Arena *arena = allocator->arena;
    uint32_t instruction_count = function->instructions.count;
    uint32_t most_definitions = MIN(function->vregs.count, function->operands.count);
    allocator->block_of = ARENA_ARRAY(arena, BlockId, instruction_count);
    allocator->needs_frame = ARENA_ARRAY(arena, bool, function->blocks.count);
    allocator->calls_before = ARENA_ARRAY(arena, double, instruction_count + 1);
    allocator->calls_before[0] = 0;
    allocator->vregs = ARENA_ONES(arena, VregState, function->vregs.count);
    VECTOR_RESERVE(arena, &allocator->bundles, most_definitions);
    Scan scan = {
        .occurrences = ARENA_ARRAY(arena, Occurrence, function->operands.count),
        .reads = ARENA_ZEROS(arena, VregReads, function->vregs.count),
        .definitions = ARENA_ARRAY(arena, Segment, most_definitions),
    };
    VECTOR_RESERVE(arena, &scan.affinities, instruction_count / 4);
    VECTOR_RESERVE(arena, &scan.ties, instruction_count / 4);
    VECTOR_RESERVE(arena, &scan.reservations, instruction_count / 4);
    for (BlockId id = 0; id < function->blocks.count; id++) {
        scan_block(allocator, &scan, id);
    }
    return scan;
}

void release_scan(Arena *arena, const Scan *scan) {
    arena_release(arena, scan->occurrences);
    arena_release(arena, scan->reads);
    arena_release(arena, scan->affinities.items);
    arena_release(arena, scan->reservations.items);
}
