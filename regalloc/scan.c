// The one walk over the code before assignment. It lists what the later phases need: every
// occurrence of a vreg, the moves that coalescing could save, and the registers that operands and
// calls reserve.
#include "regalloc/scan.h"

// An occurrence in the first instruction, in a block that runs once.
typedef struct Pattern {
    Use use; // its hint is 0 if the operand has a fixed register
    ProgramPoint end;
} Pattern;

// A weight is the cost with the value spilled, against a reload. It is a half where the slot can
// be an operand, or where a load or a store takes the place of a move.
#define PATTERN(kind, point, end, weight, hint, needs_register) \
    [kind] = {{point, weight, hint, needs_register, (kind) > OPERAND_USE_EDGE, kind}, end}

static const Pattern PATTERNS[] = {
    PATTERN(OPERAND_USE, POINT_EARLY, POINT_LATE, 1, NO_REGISTER, true),
    PATTERN(OPERAND_USE_ANY, POINT_EARLY, POINT_LATE, 0.5F, NO_REGISTER, false),
    PATTERN(OPERAND_USE_LATE, POINT_EARLY, POINT_NEXT, 1, NO_REGISTER, true),
    PATTERN(OPERAND_USE_FIXED, POINT_GAP, POINT_EARLY, 0.5F, 0, false),
    PATTERN(OPERAND_USE_TIED, POINT_EARLY, POINT_LATE, 1, NO_REGISTER, false),
    PATTERN(OPERAND_USE_EDGE, POINT_LATE, POINT_NEXT, 0.5F, NO_REGISTER, false),
    PATTERN(OPERAND_DEFINE, POINT_LATE, POINT_NEXT, 1, NO_REGISTER, true),
    PATTERN(OPERAND_DEFINE_EARLY, POINT_EARLY, POINT_NEXT, 1, NO_REGISTER, true),
    PATTERN(OPERAND_DEFINE_TIED, POINT_LATE, POINT_NEXT, 1, NO_REGISTER, true),
    PATTERN(OPERAND_DEFINE_FIXED, POINT_NEXT, POINT_NEXT + 1, 0.5F, 0, false),
    PATTERN(OPERAND_DEFINE_PARAMETER, POINT_GAP, POINT_EARLY, 0.5F, NO_REGISTER, false),
};

enum {
    KINDS_READ_IN_PLACE = 1 << OPERAND_USE_FIXED | 1 << OPERAND_CLOBBER,
    KINDS_WRITTEN_IN_PLACE = 1 << OPERAND_DEFINE_FIXED | 1 << OPERAND_CLOBBER,
};

static bool is_among_kinds(OperandKind kind, unsigned kinds) {
    return (kinds >> kind & 1) != 0;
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

// Returns the set of its operands' kinds. Those come in no order that a processor could predict, so
// all take one path.
ALWAYS_INLINE unsigned scan_operands(const MachineFunction *function, Scan *scan, uint32_t index,
                                     float frequency) {
    const MachineInstruction *instruction = &function->instructions.items[index];
    const MachineOperand *operand = machine_operands(function, instruction);
    const VregInfo *infos = function->vregs.items;
    ProgramPoint start = point_at(index, POINT_GAP);
    uint32_t number = scan->occurrences_end;
    uint32_t definition_count = scan->definitions.count;
    unsigned kinds = 0;
    for (const MachineOperand *end = operand + instruction->operand_count; operand < end;
         operand++) {
        OperandKind kind = operand->kind;
        Vreg vreg = operand->vreg;
        kinds |= 1U << kind;
        if (kind == OPERAND_CLOBBER || infos[vreg].is_literal) {
            continue;
        }
        const Pattern *pattern = &PATTERNS[kind];
        Occurrence *occurrence = &scan->occurrences[number];
        VregOccurrences *own = &scan->vregs[vreg];
        ProgramPoint needed_until = start + pattern->end;
        occurrence->use = pattern->use;
        occurrence->use.point = start + pattern->use.point;
        occurrence->use.weight = frequency * pattern->use.weight;
        occurrence->use.hint = pattern->use.hint | (Register)operand->location;
        occurrence->vreg = vreg;
        occurrence->earlier = own->last;
        occurrence->end = needed_until;
        own->count++;
        own->last = number;
        own->end = MAX(own->end, needed_until);
        scan->definitions.items[definition_count] = number++;
        definition_count += pattern->use.is_definition;
    }
    scan->occurrences_end = number;
    scan->definitions.count = definition_count;
    return kinds;
}

// Amends the occurrences of a two-address instruction, which are those from `first` on.
static void scan_tie(const Allocator *allocator, Scan *scan, const MachineInstruction *instruction,
                     uint32_t first) {
    const MachineOperand *operands = machine_operands(allocator->function, instruction);
    for (uint32_t number = first + 1; number < scan->occurrences_end; number++) {
        Occurrence *occurrence = &scan->occurrences[number];
        if (occurrence->use.kind == OPERAND_USE_TIED) {
            occurrence->use.needs_register =
                may_exchange(allocator, instruction, operands) && operands[2].kind == OPERAND_USE;
        } else if (occurrence->use.kind <= OPERAND_USE_ANY &&
                   outlives_tied_move(allocator, instruction, operands, occurrence->vreg)) {
            scan->vregs[occurrence->vreg].end = ++occurrence->end;
        }
    }
}

// The jump's occurrences are the last ones so far.
static void scan_edge(const Allocator *allocator, Scan *scan, const MachineBlock *block) {
    const MachineFunction *function = allocator->function;
    const MachineInstruction *jump = &function->instructions.items[block->end - 1];
    const MachineBlock *target =
        machine_block(allocator, *machine_edges(function, block->successors));
    const MachineOperand *parameters =
        machine_operands(function, &function->instructions.items[target->first]);
    uint32_t occurrence = scan->occurrences_end;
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
    const MachineFunction *function = allocator->function;
    const MachineBlock *block = machine_block(allocator, id);
    const MachineInstruction *instructions = function->instructions.items;
    float frequency = block->frequency;
    double calls = allocator->calls_before[block->first];
    unsigned flags = 0;
    for (uint32_t index = block->first, end = block->end; index < end; index++) {
        const MachineInstruction *instruction = &instructions[index];
        uint32_t first = scan->occurrences_end;
        unsigned kinds = scan_operands(function, scan, index, frequency);
        bool is_call = (instruction->flags & MACHINE_CALLS) != 0;
        if (is_call || (kinds & (KINDS_READ_IN_PLACE | KINDS_WRITTEN_IN_PLACE)) != 0) {
            reserve_for_instruction(allocator, scan, index);
            calls += is_call ? frequency : 0;
        }
        if (is_among_kinds(OPERAND_DEFINE_TIED, kinds)) {
            scan_tie(allocator, scan, instruction, first);
        }
        scan->ties.items[scan->ties.count] = index;
        scan->ties.count += is_among_kinds(OPERAND_DEFINE_TIED, kinds) |
                            ((instruction->flags & MACHINE_PREFERS_TIE) != 0);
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
    Scan scan = {
        .occurrences = ARENA_ARRAY(arena, Occurrence, function->operands.count + 1),
        .occurrences_end = NO_OCCURRENCE + 1,
        .vregs = ARENA_ZEROS(arena, VregOccurrences, function->vregs.count),
    };
    VECTOR_RESERVE(arena, &scan.definitions, most_definitions + 1);
    VECTOR_RESERVE(arena, &scan.affinities, instruction_count / 4);
    VECTOR_RESERVE(arena, &scan.ties, instruction_count);
    VECTOR_RESERVE(arena, &scan.reservations, instruction_count / 4);
    for (BlockId id = 0; id < function->blocks.count; id++) {
        scan_block(allocator, &scan, id);
    }
    return scan;
}

void release_scan(Arena *arena, const Scan *scan) {
    arena_release(arena, scan->occurrences);
    arena_release(arena, scan->vregs);
    arena_release(arena, scan->definitions.items);
    arena_release(arena, scan->ties.items);
    arena_release(arena, scan->affinities.items);
    arena_release(arena, scan->reservations.items);
}
