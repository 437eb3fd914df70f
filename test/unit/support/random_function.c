// Grows a structured graph region by region. The values in scope are those that dominate the point
// being written, so any of them may be read.
#include "test/unit/support/random_function.h"

enum {
    OPCODE_ANYTHING = MACHINE_FIRST_TARGET_OPCODE,
    MAX_NESTING = 6,
    MAX_PARAMETERS = 7,
    MAX_ARMS = 4,
    MAX_STRAIGHT_INSTRUCTIONS = 8,
    RECENT_VALUES = 4,
    LOOP_ITERATIONS = 8,
};

typedef struct DraftBlock {
    VECTOR(MachineInstruction) instructions;
    IndexVector successors;
    IndexVector predecessors;
    float frequency;
    BlockId loop;
} DraftBlock;

typedef struct Signature {
    unsigned count;
    SsaType types[MAX_PARAMETERS];
} Signature;

typedef struct Generator {
    Arena *arena;
    MachineFunction *function;
    uint64_t state;
    unsigned register_count;
    unsigned block_limit;
    VECTOR(DraftBlock) blocks;
    BlockId block;
    BlockId loop;
    IndexVector scope;
} Generator;

static unsigned below(Generator *generator, unsigned limit) {
    generator->state = (generator->state * 6364136223846793005U) + 1442695040888963407U;
    return (unsigned)(generator->state >> 33) % limit;
}

static bool one_in(Generator *generator, unsigned count) {
    return below(generator, count) == 0;
}

static const char *register_name(Register reg) {
    static const char names[][4] = {"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r+",
                                    "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v+"};
    unsigned per_class = COUNT_OF(names) / CLASS_COUNT;
    return names[(register_class(reg) * per_class) + MIN(reg % REGISTERS_PER_CLASS, per_class - 1)];
}

static void print_instruction(Text *text, const MachineInstruction *instruction) {
    text_print(text, "anything.%u", instruction->flags);
}

static const Target *invent_target(Arena *arena, unsigned register_count) {
    Target *target = ARENA_ZEROS(arena, Target, 1);
    target->name = "invented";
    target->instance_register = REGISTERS_PER_CLASS - 1;
    target->register_name = register_name;
    target->print_instruction = print_instruction;
    for (unsigned bank = 0; bank < CLASS_COUNT; bank++) {
        target->allocatable[bank].count = (uint8_t)register_count;
        for (unsigned i = 0; i < register_count; i++) {
            target->allocatable[bank].registers[i] = (Register)((bank * REGISTERS_PER_CLASS) + i);
            if (i >= register_count - register_count / 3) {
                target->callee_saved |= register_bit((bank * REGISTERS_PER_CLASS) + i);
            }
        }
    }
    return target;
}

static SsaType random_type(Generator *generator) {
    static const SsaType types[] = {SSA_I64, SSA_I64, SSA_I64, SSA_I32,
                                    SSA_I32, SSA_F32, SSA_F64, SSA_V128};
    return types[below(generator, COUNT_OF(types))];
}

static Register nth_register(SsaType type, unsigned number) {
    return (Register)((register_class_for(type) * REGISTERS_PER_CLASS) + number);
}

static Vreg new_vreg(Generator *generator, SsaType type, bool is_constant) {
    MachineFunction *function = generator->function;
    VregInfo info = {is_constant ? function->constants.count : NO_CONSTANT, type, false};
    if (is_constant) {
        VECTOR_PUSH(generator->arena, &function->constants, (MachineConstant){info.constant, 0});
    }
    VECTOR_PUSH(generator->arena, &function->vregs, info);
    return function->vregs.count - 1;
}

static SsaType type_of(const Generator *generator, Vreg vreg) {
    return generator->function->vregs.items[vreg].type;
}

static Vreg any_value(Generator *generator) {
    unsigned count = generator->scope.count;
    unsigned reach = one_in(generator, 2) ? count : MIN(count, RECENT_VALUES);
    return generator->scope.items[count - 1 - below(generator, reach)];
}

// Falls back on a literal, which only an operand that may come from anywhere can take.
static Vreg value_or_literal(Generator *generator, SsaType type) {
    for (unsigned attempt = 0; attempt < RECENT_VALUES; attempt++) {
        Vreg vreg = any_value(generator);
        SsaType found = type_of(generator, vreg);
        // An i32 is zero-extended, so munch passes one for an i64.
        if (found == type || (found == SSA_I32 && type == SSA_I64)) {
            return vreg;
        }
    }
    Vreg literal = new_vreg(generator, type, true);
    generator->function->vregs.items[literal].is_literal = true;
    return literal;
}

static DraftBlock *open_block(const Generator *generator) {
    return &generator->blocks.items[generator->block];
}

static void start(Generator *generator, unsigned opcode, unsigned flags) {
    VECTOR_PUSH(generator->arena, &open_block(generator)->instructions,
                (MachineInstruction){.opcode = (uint16_t)opcode,
                                     .flags = (uint8_t)flags,
                                     .first_operand = generator->function->operands.count});
}

static void add(Generator *generator, OperandKind kind, Vreg vreg, Location location) {
    VECTOR_LAST(&open_block(generator)->instructions).operand_count++;
    VECTOR_PUSH(generator->arena, &generator->function->operands,
                (MachineOperand){vreg, location, (uint8_t)kind, false});
}

static void bring_into_scope(Generator *generator, Vreg vreg) {
    VECTOR_PUSH(generator->arena, &generator->scope, vreg);
}

static void define(Generator *generator, OperandKind kind, SsaType type, Location location) {
    Vreg vreg = new_vreg(generator, type, false);
    add(generator, kind, vreg, location);
    bring_into_scope(generator, vreg);
}

static void write_plain(Generator *generator) {
    static const OperandKind second_kinds[] = {OPERAND_USE, OPERAND_USE_ANY, OPERAND_USE_LATE};
    Vreg first = any_value(generator);
    Vreg second = any_value(generator);
    start(generator, OPCODE_ANYTHING, one_in(generator, 2) ? MACHINE_PREFERS_TIE : 0);
    define(generator, one_in(generator, 4) ? OPERAND_DEFINE_EARLY : OPERAND_DEFINE,
           one_in(generator, 4) ? random_type(generator) : type_of(generator, first), NO_LOCATION);
    add(generator, OPERAND_USE, first, NO_LOCATION);
    add(generator, second_kinds[below(generator, COUNT_OF(second_kinds))], second, NO_LOCATION);
}

static void write_tied(Generator *generator) {
    Vreg second = any_value(generator);
    Vreg first = value_or_literal(generator, type_of(generator, second));
    Vreg third = any_value(generator);
    // A result of another width makes a bundle of several types.
    SsaType type = random_type(generator);
    if (register_class_for(type) != register_class_for(type_of(generator, first))) {
        type = type_of(generator, first);
    }
    start(generator, OPCODE_ANYTHING, one_in(generator, 2) ? MACHINE_COMMUTES : 0);
    define(generator, OPERAND_DEFINE_TIED, type, NO_LOCATION);
    add(generator, OPERAND_USE_TIED, first, NO_LOCATION);
    add(generator, one_in(generator, 2) ? OPERAND_USE : OPERAND_USE_ANY, second, NO_LOCATION);
    if (generator->register_count > FEWEST_RANDOM_REGISTERS) {
        add(generator, OPERAND_USE, third, NO_LOCATION);
    }
}

// Shaped like a division on x86-64.
static void write_fixed(Generator *generator) {
    Vreg dividend = value_or_literal(generator, SSA_I64);
    Vreg divisor = any_value(generator);
    start(generator, OPCODE_ANYTHING, 0);
    define(generator, OPERAND_DEFINE_FIXED, SSA_I64, below(generator, 2));
    add(generator, OPERAND_USE_FIXED, dividend, 0);
    add(generator, OPERAND_USE, divisor, NO_LOCATION);
    add(generator, OPERAND_CLOBBER, NO_VREG, 1);
}

static void pass_arguments(Generator *generator) {
    for (unsigned number = below(generator, 3); number-- > 0;) {
        SsaType type = random_type(generator);
        add(generator, OPERAND_USE_FIXED, value_or_literal(generator, type),
            nth_register(type, number));
    }
}

static void receive_results(Generator *generator, unsigned count) {
    for (unsigned number = 0; number < count; number++) {
        SsaType type = random_type(generator);
        define(generator, OPERAND_DEFINE_FIXED, type, nth_register(type, number));
    }
}

static void write_straight_code(Generator *generator) {
    for (unsigned count = below(generator, MAX_STRAIGHT_INSTRUCTIONS); count > 0; count--) {
        if (one_in(generator, 12)) {
            start(generator, MACHINE_CALL, MACHINE_CALLS);
            pass_arguments(generator);
            receive_results(generator, below(generator, 3));
        } else if (one_in(generator, 12)) {
            write_fixed(generator);
        } else if (one_in(generator, 10)) {
            Vreg constant = new_vreg(generator, random_type(generator), true);
            start(generator, MACHINE_CONSTANT, 0);
            add(generator, OPERAND_DEFINE, constant, NO_LOCATION);
            bring_into_scope(generator, constant);
        } else if (one_in(generator, 2)) {
            write_tied(generator);
        } else {
            write_plain(generator);
        }
    }
}

static BlockId new_block(Generator *generator, float frequency) {
    VECTOR_PUSH(generator->arena, &generator->blocks,
                (DraftBlock){.frequency = frequency, .loop = generator->loop});
    return generator->blocks.count - 1;
}

static void add_edge(Generator *generator, BlockId from, BlockId to) {
    VECTOR_PUSH(generator->arena, &generator->blocks.items[from].successors, to);
    VECTOR_PUSH(generator->arena, &generator->blocks.items[to].predecessors, from);
}

static void enter(Generator *generator, BlockId block, const Signature *signature) {
    generator->block = block;
    start(generator, MACHINE_LABEL, 0);
    for (unsigned i = 0; signature != NULL && i < signature->count; i++) {
        define(generator, OPERAND_DEFINE_PARAMETER, signature->types[i], NO_LOCATION);
    }
}

static void enter_successor(Generator *generator, BlockId from, float share) {
    BlockId block = new_block(generator, generator->blocks.items[from].frequency * share);
    add_edge(generator, from, block);
    enter(generator, block, NULL);
}

static void jump(Generator *generator, BlockId target, const Signature *signature) {
    start(generator, MACHINE_JUMP, 0);
    for (unsigned i = 0; i < signature->count; i++) {
        add(generator, OPERAND_USE_EDGE, value_or_literal(generator, signature->types[i]),
            NO_LOCATION);
    }
    add_edge(generator, generator->block, target);
}

static BlockId branch(Generator *generator) {
    start(generator, OPCODE_ANYTHING, 0);
    add(generator, OPERAND_USE, any_value(generator), NO_LOCATION);
    return generator->block;
}

static void leave(Generator *generator) {
    start(generator, MACHINE_RETURN, 0);
    pass_arguments(generator);
}

static Signature random_signature(Generator *generator) {
    Signature signature = {.count = below(generator, MAX_PARAMETERS + 1)};
    for (unsigned i = 0; i < signature.count; i++) {
        signature.types[i] = random_type(generator);
    }
    return signature;
}

static void write_region(Generator *generator, unsigned depth);

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds the depth.
static void write_arms(Generator *generator, unsigned depth) {
    Signature signature = random_signature(generator);
    bool has_handler = one_in(generator, 6);
    unsigned arms = has_handler ? 2 : 2 + below(generator, MAX_ARMS - 1);
    BlockId from = has_handler ? generator->block : branch(generator);
    if (has_handler) {
        start(generator, MACHINE_CALL, MACHINE_CALLS | MACHINE_HAS_HANDLER);
        pass_arguments(generator);
    }
    BlockId join = new_block(generator, open_block(generator)->frequency);
    uint32_t scope = generator->scope.count;
    for (unsigned arm = 0; arm < arms; arm++) {
        enter_successor(generator, from, one_in(generator, 4) ? 0.01F : 1.0F / (float)arms);
        receive_results(generator, has_handler && arm == 0 ? 2 : 0);
        write_region(generator, depth + 1);
        if (arm > 0 && one_in(generator, 4)) {
            leave(generator);
        } else {
            jump(generator, join, &signature);
        }
        generator->scope.count = scope;
    }
    enter(generator, join, &signature);
}

static void write_loop(Generator *generator, unsigned depth) {
    Signature signature = random_signature(generator);
    BlockId outer = generator->loop;
    generator->loop = generator->blocks.count;
    BlockId header = new_block(generator, open_block(generator)->frequency * LOOP_ITERATIONS);
    jump(generator, header, &signature);
    enter(generator, header, &signature);
    write_region(generator, depth + 1);
    BlockId latch = branch(generator);
    enter_successor(generator, latch, 1);
    jump(generator, header, &signature);
    generator->loop = outer;
    enter_successor(generator, latch, 1.0F / LOOP_ITERATIONS);
}

static void write_region(Generator *generator, unsigned depth) {
    write_straight_code(generator);
    while (depth < MAX_NESTING && generator->blocks.count < generator->block_limit &&
           (depth == 0 || one_in(generator, 2))) {
        if (one_in(generator, 3)) {
            write_loop(generator, depth);
        } else {
            write_arms(generator, depth);
        }
        write_straight_code(generator);
    }
}
// NOLINTEND(misc-no-recursion)

static SsaList renumber_edges(Generator *generator, const IndexVector *edges,
                              const BlockId *place) {
    SsaList list = {generator->function->edges.count, edges->count};
    for (uint32_t i = 0; i < edges->count; i++) {
        VECTOR_PUSH(generator->arena, &generator->function->edges, place[edges->items[i]]);
    }
    return list;
}

static void lay_out(Generator *generator) {
    MachineFunction *function = generator->function;
    uint32_t count = generator->blocks.count;
    BlockId *order = ARENA_ARRAY(generator->arena, BlockId, count);
    BlockId *place = ARENA_ARRAY(generator->arena, BlockId, count);
    for (BlockId id = 0; id < count; id++) {
        order[id] = id;
        if (id > 1 && one_in(generator, 4)) {
            unsigned other = 1 + below(generator, id);
            SWAP(order[id], order[other]);
        }
    }
    for (BlockId id = 0; id < count; id++) {
        place[order[id]] = id;
    }
    VECTOR_RESERVE(generator->arena, &function->edges, 1);
    const MachineOperand *drafted = function->operands.items;
    VECTOR_INIT(generator->arena, &function->operands, 1);
    for (BlockId id = 0; id < count; id++) {
        const DraftBlock *draft = &generator->blocks.items[order[id]];
        MachineBlock block = {.first = function->instructions.count,
                              .end = function->instructions.count + draft->instructions.count,
                              .loop = draft->loop == NO_BLOCK ? NO_BLOCK : place[draft->loop],
                              .frequency = draft->frequency};
        block.successors = renumber_edges(generator, &draft->successors, place);
        block.predecessors = renumber_edges(generator, &draft->predecessors, place);
        VECTOR_PUSH(generator->arena, &function->blocks, block);
        for (uint32_t i = 0; i < draft->instructions.count; i++) {
            MachineInstruction instruction = draft->instructions.items[i];
            uint32_t first = instruction.first_operand;
            instruction.first_operand = function->operands.count;
            VECTOR_PUSH(generator->arena, &function->instructions, instruction);
            for (uint32_t j = 0; j < instruction.operand_count; j++) {
                VECTOR_PUSH(generator->arena, &function->operands, drafted[first + j]);
            }
        }
    }
}

MachineFunction *random_function(Arena *arena, uint64_t seed, unsigned register_count,
                                 unsigned block_count) {
    Generator generator = {.arena = arena,
                           .function = ARENA_ZEROS(arena, MachineFunction, 1),
                           .state = seed,
                           .register_count = register_count,
                           .block_limit = block_count,
                           .loop = NO_BLOCK};
    generator.function->arena = arena;
    generator.function->target = invent_target(arena, register_count);
    enter(&generator, new_block(&generator, 1), NULL);
    receive_results(&generator, 2);
    write_region(&generator, 0);
    leave(&generator);
    lay_out(&generator);
    return generator.function;
}
