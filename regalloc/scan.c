// Lists what the later phases need: every occurrence of a vreg, the moves that coalescing could
// save, and the instructions and operands that have constraints.
//
// Instructions and operands come in no order that a processor could predict. So one walk over each
// treats them all alike and only sorts them into lists, which are then gone through one by one.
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
    // Few instructions have more. Marking this many always spares a mispredicted loop.
    SHORT_OPERAND_LIST = 4
};

static void scan_instructions(Allocator *allocator, BlockId id) {
    const MachineFunction *function = allocator->function;
    const MachineBlock *block = machine_block(allocator, id);
    const MachineInstruction *instructions = function->instructions.items;
    Constrained lists = allocator->constrained;
    const double frequencies[] = {0, block->frequency};
    double calls = allocator->calls_before[block->first];
    unsigned flags = 0;
    uint32_t end = block->end;
    for (uint32_t index = block->first; index < end; index++) {
        const MachineInstruction *instruction = &instructions[index];
        uint32_t *owners = allocator->instruction_of + instruction->first_operand;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < SHORT_OPERAND_LIST; i++) {
            owners[i] = index;
        }
        for (uint32_t i = SHORT_OPERAND_LIST; i < instruction->operand_count; i++) {
            owners[i] = index;
        }
        bool is_call = (instruction->flags & MACHINE_CALLS) != 0;
        // If it has no operand this is a later instruction's, or the spare one.
        bool is_tied = (machine_operands(function, instruction)->kind == OPERAND_DEFINE_TIED) &
                       (instruction->operand_count != 0);
        VECTOR_PUSH_IF(is_call, &lists.calls, index);
        VECTOR_PUSH_IF(is_tied | ((instruction->flags & MACHINE_PREFERS_TIE) != 0), &lists.ties,
                       index);
        flags |= instruction->flags;
        calls += frequencies[is_call];
        allocator->block_of[index] = id;
        allocator->calls_before[index + 1] = calls;
    }
    const MachineInstruction *last = &instructions[end - 1];
    VECTOR_PUSH_IF((last->opcode == MACHINE_JUMP) & (last->operand_count != 0), &lists.jumps,
                   end - 1);
    allocator->constrained = lists;
    allocator->needs_frame[id] = (flags & (MACHINE_CALLS | MACHINE_NEEDS_FRAME)) != 0;
    allocator->has_handler |= (flags & MACHINE_HAS_HANDLER) != 0;
}

// Gives the number of each operand's occurrence, or for a literal that of the next occurrence.
static uint32_t *scan_operands(Allocator *allocator, Scan *scan) {
    const MachineFunction *function = allocator->function;
    const MachineBlock *blocks = function->blocks.items;
    const VregInfo *infos = function->vregs.items;
    uint32_t count = function->operands.count;
    uint32_t *numbers = ARENA_ARRAY(allocator->arena, uint32_t, count + 1);
    uint32_t number = NO_OCCURRENCE + 1;
    IndexVector definitions = scan->definitions;
    IndexVector fixed = allocator->constrained.fixed_operands;
    for (uint32_t i = 0; i < count; i++) {
        MachineOperand operand = function->operands.items[i];
        numbers[i] = number;
        VECTOR_PUSH_IF(has_fixed_register(operand.kind), &fixed, i);
        if (UNLIKELY(operand.kind == OPERAND_CLOBBER)) {
            continue;
        }
        uint32_t index = allocator->instruction_of[i];
        const Pattern *pattern = &PATTERNS[operand.kind];
        Occurrence *occurrence = &scan->occurrences[number];
        VregOccurrences *own = &scan->vregs[operand.vreg];
        ProgramPoint end = point_at(index, POINT_GAP) + pattern->end;
        occurrence->use = pattern->use;
        occurrence->use.point = point_at(index, POINT_GAP) + pattern->use.point;
        occurrence->use.weight = blocks[allocator->block_of[index]].frequency * pattern->use.weight;
        occurrence->use.hint = pattern->use.hint | (Register)operand.location;
        occurrence->vreg = operand.vreg;
        occurrence->earlier = own->last;
        occurrence->end = end;
        own->count++;
        own->last = number;
        own->end = MAX(own->end, end);
        VECTOR_PUSH_IF(pattern->use.is_definition, &definitions, number);
        number += !infos[operand.vreg].is_literal;
    }
    numbers[count] = number;
    scan->occurrences_end = number;
    scan->definitions = definitions;
    allocator->constrained.fixed_operands = fixed;
    return numbers;
}

// Amends the occurrences of the operands that a two-address instruction reads.
static void scan_tie(const Allocator *allocator, Scan *scan, uint32_t index,
                     const uint32_t *numbers) {
    const MachineInstruction *instruction = &allocator->function->instructions.items[index];
    const MachineOperand *operands = machine_operands(allocator->function, instruction);
    if (operands[0].kind != OPERAND_DEFINE_TIED) {
        return;
    }
    numbers += instruction->first_operand;
    for (uint32_t number = numbers[1]; number < numbers[instruction->operand_count]; number++) {
        Occurrence *occurrence = &scan->occurrences[number];
        if (occurrence->use.kind == OPERAND_USE_TIED) {
            occurrence->use.needs_register =
                may_exchange(allocator, instruction, operands) && operands[2].kind == OPERAND_USE;
        } else if (occurrence->use.kind <= OPERAND_USE_ANY &&
                   outlives_tied_move(allocator, instruction, operands, occurrence->vreg)) {
            VregOccurrences *own = &scan->vregs[occurrence->vreg];
            occurrence->end++;
            own->end = MAX(own->end, occurrence->end);
        }
    }
}

static void scan_jump(const Allocator *allocator, Scan *scan, uint32_t index,
                      const uint32_t *numbers) {
    const MachineFunction *function = allocator->function;
    const MachineInstruction *jump = &function->instructions.items[index];
    const MachineBlock *block = machine_block(allocator, allocator->block_of[index]);
    const MachineBlock *target =
        machine_block(allocator, *machine_edges(function, block->successors));
    const MachineOperand *parameters =
        machine_operands(function, &function->instructions.items[target->first]);
    VECTOR_RESERVE(allocator->arena, &scan->affinities, jump->operand_count);
    for (uint32_t i = jump->operand_count; i-- > 0;) {
        Vreg argument = machine_operands(function, jump)[i].vreg;
        VECTOR_PUSH_IF(!function->vregs.items[argument].is_literal, &scan->affinities,
                       (Affinity){parameters[i].vreg,
                                  {argument, NO_VREG},
                                  block->frequency,
                                  numbers[jump->first_operand + i]});
    }
}

Scan scan_function(Allocator *allocator) {
    MachineFunction *function = allocator->function;
    Arena *arena = allocator->arena;
    Constrained *lists = &allocator->constrained;
    uint32_t instruction_count = function->instructions.count;
    uint32_t operand_count = function->operands.count;
    VECTOR_RESERVE(arena, &function->operands, 1);
    function->operands.items[operand_count] = (MachineOperand){0};
    allocator->block_of = ARENA_ARRAY(arena, BlockId, instruction_count);
    allocator->instruction_of = ARENA_ARRAY(arena, uint32_t, operand_count + SHORT_OPERAND_LIST);
    allocator->needs_frame = ARENA_ARRAY(arena, bool, function->blocks.count);
    allocator->calls_before = ARENA_ARRAY(arena, double, instruction_count + 1);
    allocator->calls_before[0] = 0;
    VECTOR_INIT(arena, &lists->calls, instruction_count);
    VECTOR_INIT(arena, &lists->ties, instruction_count);
    VECTOR_INIT(arena, &lists->jumps, function->blocks.count);
    VECTOR_INIT(arena, &lists->fixed_operands, operand_count);
    for (BlockId id = 0; id < function->blocks.count; id++) {
        scan_instructions(allocator, id);
    }

    Scan scan = {
        .occurrences = ARENA_ARRAY(arena, Occurrence, operand_count + 1),
        .vregs = ARENA_ZEROS(arena, VregOccurrences, function->vregs.count),
    };
    VECTOR_INIT(arena, &scan.definitions, MIN(function->vregs.count, operand_count) + 1);
    const uint32_t *numbers = scan_operands(allocator, &scan);
    VECTOR_INIT(arena, &scan.affinities, lists->ties.count + (2 * lists->jumps.count));
    for (uint32_t i = 0; i < lists->ties.count; i++) {
        scan_tie(allocator, &scan, lists->ties.items[i], numbers);
    }
    for (uint32_t i = 0; i < lists->jumps.count; i++) {
        scan_jump(allocator, &scan, lists->jumps.items[i], numbers);
    }
    arena_release(arena, numbers);
    return scan;
}

void release_scan(Arena *arena, const Scan *scan) {
    arena_release(arena, scan->occurrences);
    arena_release(arena, scan->vregs);
    arena_release(arena, scan->definitions.items);
    arena_release(arena, scan->affinities.items);
}
