// Writes the machine function: blocks in layout order, and in each the chosen tiles.
//
// Labels, calls, jumps and returns are the same on every target, and are made here from its calling
// convention.
#include "munch/muncher.h"

enum {
    // In tiles. A shorter run seldom needs all the registers, and is not worth the time to
    // schedule.
    SHORTEST_SCHEDULED_RUN = 32
};

ALWAYS_INLINE MachineInstruction *start_instruction(Muncher *muncher, MachineOpcode opcode,
                                                    SsaValue origin) {
    MachineFunction *function = muncher->function;
    MachineInstruction *instruction = VECTOR_EXTEND(muncher->arena, &function->instructions, 1);
    *instruction = (MachineInstruction){
        .opcode = opcode,
        .first_operand = function->operands.count,
        .position = ssa_at(muncher->ssa, origin)->position,
        .origin = origin,
    };
    return instruction;
}

// Gives the last instruction so many more operands, for the caller to fill in.
ALWAYS_INLINE MachineOperand *add_operands(Muncher *muncher, uint32_t count) {
    MachineFunction *function = muncher->function;
    VECTOR_LAST(&function->instructions).operand_count += count;
    return VECTOR_EXTEND(muncher->arena, &function->operands, count);
}

static void add_operand(Muncher *muncher, OperandKind kind, Vreg vreg, Location location) {
    *add_operands(muncher, 1) =
        (MachineOperand){.vreg = vreg, .location = location, .kind = (uint8_t)kind};
}

static void build_constant(Muncher *muncher, Vreg vreg, SsaValue origin) {
    start_instruction(muncher, MACHINE_CONSTANT, origin);
    add_operand(muncher, OPERAND_DEFINE, vreg, NO_LOCATION);
}

// A vreg that holds the value in a register: for a constant, a copy built in this run.
static Vreg in_register(Muncher *muncher, Vreg vreg, SsaValue origin) {
    if (!is_constant_literal(muncher->function, vreg)) {
        return vreg;
    }
    VregInfo info = muncher->function->vregs.items[vreg];
    ConstantCopies *copies = &muncher->copies.items[info.constant];
    if (copies->run != muncher->run) {
        copies->run = muncher->run;
        copies->local = new_vreg(muncher, info.type);
        muncher->function->vregs.items[copies->local].constant = info.constant;
        build_constant(muncher, copies->local, origin);
    }
    return copies->local;
}

// Replaces the aliases among an instruction's operands, and builds the constants that it needs.
static void settle_literals(Muncher *muncher, const MachineInstruction *instruction) {
    MachineOperand *operands = muncher->match.operands.items + instruction->first_operand;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (operand_is_use(&operands[i])) {
            operands[i].vreg = resolve_alias(muncher, operands[i].vreg);
        }
        if (operand_needs_register(operands[i].kind)) {
            operands[i].vreg = in_register(muncher, operands[i].vreg, instruction->origin);
        }
    }
}

ALWAYS_INLINE void write_chosen(Muncher *muncher, const MachineInstruction *chosen) {
    MachineFunction *function = muncher->function;
    const MachineOperand *operands = muncher->match.operands.items + chosen->first_operand;
    uint32_t count = chosen->operand_count;
    MachineInstruction *instruction = VECTOR_EXTEND(muncher->arena, &function->instructions, 1);
    *instruction = *chosen;
    instruction->first_operand = function->operands.count;
    VECTOR_RESERVE(muncher->arena, &function->operands, count + SHORT_TILE_OPERANDS);
    MachineOperand *copies = function->operands.items + function->operands.count;
    function->operands.count += count;
    memcpy(copies, operands, SHORT_TILE_OPERANDS * sizeof *copies);
    for (uint32_t i = SHORT_TILE_OPERANDS; i < count; i++) {
        copies[i] = operands[i];
    }
}

ALWAYS_INLINE void write_tile(Muncher *muncher, const MunchedValue *root) {
    bool is_settled = (root->state & VALUE_READS_LITERAL) == 0 && !muncher->has_late_aliases;
    const MachineInstruction *tile = muncher->match.instructions.items + root->first_instruction;
    for (const MachineInstruction *end = tile + root->instruction_count; tile < end; tile++) {
        if (!is_settled) {
            settle_literals(muncher, tile);
        }
        write_chosen(muncher, tile);
    }
}

// Writes a copy of a cheap value's tile, and gives its result.
static Vreg rematerialize(Muncher *muncher, SsaValue value, SsaValue user) {
    write_tile(muncher, &muncher->values[value]);
    MachineInstruction *copy = &VECTOR_LAST(&muncher->function->instructions);
    copy->origin = user;
    copy->position = ssa_at(muncher->ssa, user)->position;
    Vreg result = new_vreg(muncher, ssa_at(muncher->ssa, value)->type);
    machine_operands(muncher->function, copy)[0].vreg = result;
    return result;
}

static SsaOperands rematerialize_arguments(Muncher *muncher, SsaOperands arguments, SsaValue call) {
    Vreg *vregs = ARENA_ARRAY(muncher->arena, Vreg, arguments.count);
    for (uint32_t i = 0; i < arguments.count; i++) {
        SsaValue value = arguments.values[i];
        vregs[i] = is_rematerialized_for(muncher, value, call) ? rematerialize(muncher, value, call)
                                                               : value;
    }
    return (SsaOperands){vregs, arguments.count};
}

// Passes each value in the next register of its class.
static void pass_values(Muncher *muncher, SsaOperands values, const Register *integers,
                        const Register *vectors) {
    MachineOperand *operands = add_operands(muncher, values.count);
    for (uint32_t i = 0; i < values.count; i++) {
        bool is_integer =
            ssa_type_is_integer(muncher->function->vregs.items[values.values[i]].type);
        operands[i] = (MachineOperand){.vreg = resolve_alias(muncher, values.values[i]),
                                       .location = is_integer ? *integers++ : *vectors++,
                                       .kind = OPERAND_USE_FIXED};
    }
}

static void write_call(Muncher *muncher, SsaValue value, MachineOpcode opcode) {
    const Target *target = muncher->function->target;
    const SsaInstruction *call = ssa_at(muncher->ssa, value);
    SsaOperands arguments = ssa_operands(muncher->ssa, call);
    if (muncher->values[value].state & VALUE_MAY_REMATERIALIZE) {
        arguments = rematerialize_arguments(muncher, arguments, value);
    }
    MachineInstruction *instruction = start_instruction(muncher, opcode, value);
    instruction->immediate = call->call.function;
    instruction->detail = call->call.roots;
    instruction->flags = ssa_op_has(call->op, SSA_TERMINATES) ? 0 : MACHINE_CALLS;
    if (opcode == MACHINE_CALL_ADDRESS || opcode == MACHINE_TAIL_CALL_ADDRESS) {
        add_operand(muncher, OPERAND_USE_FIXED, resolve_alias(muncher, arguments.values[0]),
                    target->call_address_register);
        arguments = (SsaOperands){arguments.values + 1, arguments.count - 1};
    }
    pass_values(muncher, arguments, target->arguments[CLASS_INTEGER],
                target->arguments[CLASS_VECTOR]);
    muncher->run++;
}

static void write_jump(Muncher *muncher, SsaValue value) {
    SsaOperands arguments = ssa_operands(muncher->ssa, ssa_at(muncher->ssa, value));
    start_instruction(muncher, MACHINE_JUMP, value);
    MachineOperand *operands = add_operands(muncher, arguments.count);
    for (uint32_t i = 0; i < arguments.count; i++) {
        operands[i] = (MachineOperand){.vreg = resolve_alias(muncher, arguments.values[i]),
                                       .location = NO_LOCATION,
                                       .kind = OPERAND_USE_EDGE};
    }
}

// An argument or a result joins the label or call that was just written.
static void receive_value(Muncher *muncher, SsaValue value) {
    const Target *target = muncher->function->target;
    const SsaInstruction *instruction = ssa_at(muncher->ssa, value);
    RegisterClass class_id = register_class_for(instruction->type);
    if (muncher->values[value].state & VALUE_IS_NEEDED) {
        const Register *registers = instruction->op == SSA_ARGUMENT ? target->arguments[class_id]
                                                                    : target->results[class_id];
        add_operand(muncher, OPERAND_DEFINE_FIXED, value, registers[instruction->index]);
    }
}

// An operation that needs no tile.
ALWAYS_INLINE void write_untiled(Muncher *muncher, SsaValue value) {
    const Target *target = muncher->function->target;
    const SsaInstruction *instruction = ssa_at(muncher->ssa, value);
    switch (instruction->op) {
    case SSA_PARAMETER:
        add_operand(muncher, OPERAND_DEFINE_PARAMETER, value, NO_LOCATION);
        break;
    case SSA_ARGUMENT:
    case SSA_RESULT:
        receive_value(muncher, value);
        break;
    case SSA_CALL:
        write_call(muncher, value, MACHINE_CALL);
        break;
    case SSA_CALL_ADDRESS:
        write_call(muncher, value, MACHINE_CALL_ADDRESS);
        break;
    case SSA_TAIL_CALL:
        write_call(muncher, value, MACHINE_TAIL_CALL);
        break;
    case SSA_TAIL_CALL_ADDRESS:
        write_call(muncher, value, MACHINE_TAIL_CALL_ADDRESS);
        break;
    case SSA_CATCH:
        VECTOR_LAST(&muncher->function->instructions).flags |= MACHINE_HAS_HANDLER;
        break;
    case SSA_JUMP:
        write_jump(muncher, value);
        break;
    case SSA_RETURN:
        start_instruction(muncher, MACHINE_RETURN, value);
        pass_values(muncher, ssa_operands(muncher->ssa, instruction),
                    target->results[CLASS_INTEGER], target->results[CLASS_VECTOR]);
        break;
    case SSA_TRAP:
        start_instruction(muncher, MACHINE_TRAP, value)->trap = (uint8_t)instruction->index;
        break;
    default:
        break;
    }
}

// The operation that becomes the block's last instruction.
static SsaValue last_operation(const SsaFunction *ssa, const SsaBlock *block) {
    SsaValue last = block->end - 1;
    if (ssa_at(ssa, last)->op == SSA_CATCH) {
        while (!ssa_op_has(ssa_at(ssa, last)->op, SSA_EFFECT)) {
            last--;
        }
    }
    return last;
}

ALWAYS_INLINE SsaList copy_edges(Muncher *muncher, SsaList list) {
    IndexVector *edges = &muncher->function->edges;
    SsaList copy = {edges->count, list.count};
    BlockId *numbers = VECTOR_EXTEND(muncher->arena, edges, list.count);
    for (uint32_t i = 0; i < list.count; i++) {
        numbers[i] = muncher->blocks[muncher->ssa->lists.items[list.first + i]].number;
    }
    return copy;
}

static void build_hoisted_constants(Muncher *muncher, BlockId block, SsaValue origin) {
    for (uint32_t i = muncher->blocks[block].first_hoisted; i != NO_HOISTED_CONSTANT;
         i = muncher->hoisted.items[i].next) {
        build_constant(muncher, muncher->hoisted.items[i].vreg, origin);
    }
}

static void write_run(Muncher *muncher, IndexVector *roots) {
    if (roots->count >= SHORTEST_SCHEDULED_RUN) {
        schedule_tiles(muncher, roots->items, roots->count);
    }
    MachineFunction *function = muncher->function;
    uint32_t first = function->instructions.count;
    for (uint32_t i = 0; i < roots->count; i++) {
        write_tile(muncher, &muncher->values[roots->items[i]]);
    }
    SsaValue earliest = NO_VALUE;
    for (uint32_t index = function->instructions.count; index-- > first;) {
        MachineInstruction *instruction = &function->instructions.items[index];
        instruction->flags |= instruction->origin > earliest ? MACHINE_IS_EARLY : 0;
        earliest = MIN(earliest, instruction->origin);
    }
    roots->count = 0;
}

// Writes a block's operations before `end`, and schedules each run of tiles between calls.
static void write_scheduled(Muncher *muncher, SsaValue first, SsaValue end) {
    IndexVector roots = {0};
    for (SsaValue value = first; value < end; value++) {
        const MunchedValue *munched = &muncher->values[value];
        if ((munched->state & VALUE_IS_TILED) == 0) {
            if (ssa_op_has(ssa_at(muncher->ssa, value)->op, SSA_EFFECT)) {
                write_run(muncher, &roots);
            }
            write_untiled(muncher, value);
        } else if ((munched->state & VALUE_IS_NEEDED) && munched->instruction_count > 0) {
            VECTOR_PUSH(muncher->arena, &roots, value);
        }
    }
    write_run(muncher, &roots);
}

static void write_block(Muncher *muncher, BlockId id, MachineBlock *written) {
    const SsaBlock *block = ssa_block(muncher->ssa, id);
    const MunchedValue *values = muncher->values;
    uint32_t first = muncher->function->instructions.count;
    muncher->run++;
    start_instruction(muncher, MACHINE_LABEL, block->first);
    bool has_hoisted = muncher->blocks[id].first_hoisted != NO_HOISTED_CONSTANT;
    SsaValue hoisting_point = has_hoisted ? last_operation(muncher->ssa, block) : NO_VALUE;
    SsaValue value = block->first;
    if (block->end - block->first > SHORTEST_SCHEDULED_RUN && !block->is_cold &&
        muncher->schedules) {
        value = last_operation(muncher->ssa, block);
        write_scheduled(muncher, block->first, value);
    }
    for (SsaValue end = block->end; value < end; value++) {
        if (value == hoisting_point) {
            build_hoisted_constants(muncher, id, value);
        }
        if ((values[value].state & VALUE_IS_TILED) == 0) {
            write_untiled(muncher, value);
        } else if (values[value].state & VALUE_IS_NEEDED) {
            write_tile(muncher, &values[value]);
        }
    }
    SsaList successors = copy_edges(muncher, block->successors);
    SsaList predecessors = copy_edges(muncher, block->predecessors);
    *written = (MachineBlock){
        .first = first,
        .end = muncher->function->instructions.count,
        .successors = successors,
        .predecessors = predecessors,
        .origin = id,
        .loop = block->loop == NO_BLOCK ? NO_BLOCK : muncher->blocks[block->loop].number,
        .frequency = block->frequency,
        .is_cold = block->is_cold,
    };
}

void linearize_function(Muncher *muncher) {
    const IndexVector *layout = &muncher->ssa->layout;
    MachineFunction *function = muncher->function;
    VECTOR_INIT(muncher->arena, &function->edges, 3 * (size_t)layout->count);
    MachineBlock *blocks = VECTOR_EXTEND(muncher->arena, &function->blocks, layout->count);
    for (uint32_t i = 0; i < layout->count; i++) {
        write_block(muncher, layout->items[i], &blocks[i]);
    }
}
