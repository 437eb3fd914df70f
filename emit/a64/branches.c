// Writes whatever has a distance in it: branches, calls, and the use of pools and tables.
//
//   tbz, tbnz                   32 KiB    beyond that, the opposite branch over a b
//   b.cond, cbz, cbnz           1 MiB     likewise
//   adr, the load of a literal  1 MiB     beyond that, the distance is built in scratch registers
//   b, bl                       128 MiB   a limit on one function; the linker bridges longer calls
#include "emit/a64/writer.h"

enum {
    BIT_TEST_FIELD = 14, // bits of distance, in instructions
    CONDITIONAL_FIELD = 19,
    JUMP_FIELD = 26,
    DISTANCE_PLACE = 5,
    LOW_DISTANCE_MASK = 0xffff,
};

#define REACH(field) ((int32_t)A64_INSTRUCTION_SIZE << ((field) - 1))
#define SHORT_RANGE(field) \
    .short_minimum = -REACH(field), .short_maximum = REACH(field) - A64_INSTRUCTION_SIZE
// The long form's b is its second instruction.
#define LONGEST (REACH(JUMP_FIELD) - A64_INSTRUCTION_SIZE)

static const uint32_t WORD_B = 0x14000000;
static const uint32_t WORD_BL = 0x94000000;
static const uint32_t WORD_ADR = 0x10000000;
static const uint32_t WORD_LDR_LITERAL = 0x1c000000; // of a vector register

static void store_word(uint8_t *code, unsigned index, uint32_t word) {
    memcpy(code + (size_t)index * sizeof word, &word, sizeof word);
}

static uint32_t distance_field(int32_t distance, unsigned bits) {
    return (uint32_t)(distance / A64_INSTRUCTION_SIZE) & (uint32_t)a64_low_bits(bits);
}

static uint32_t opposite_branch(uint32_t word) {
    bool tests_flags = word >> 24 == a64_opcodes[A64_B_COND].bits >> 24;
    return word ^ (tests_flags ? 1 : a64_opcodes[A64_CBZ].bits ^ a64_opcodes[A64_CBNZ].bits);
}

static void encode_jump(uint8_t *code, uint32_t detail, int32_t distance, bool is_long) {
    (void)detail;
    (void)is_long;
    store_word(code, 0, WORD_B | distance_field(distance, JUMP_FIELD));
}

static void encode_branch(uint8_t *code, uint32_t word, int32_t distance, bool is_long,
                          unsigned field) {
    if (is_long) {
        encode_jump(code + A64_INSTRUCTION_SIZE, 0, distance - A64_INSTRUCTION_SIZE, true);
        word = opposite_branch(word);
        distance = 2 * A64_INSTRUCTION_SIZE;
    }
    store_word(code, 0, word | distance_field(distance, field) << DISTANCE_PLACE);
}

static void encode_conditional(uint8_t *code, uint32_t word, int32_t distance, bool is_long) {
    encode_branch(code, word, distance, is_long, CONDITIONAL_FIELD);
}

static void encode_bit_test(uint8_t *code, uint32_t word, int32_t distance, bool is_long) {
    encode_branch(code, word, distance, is_long, BIT_TEST_FIELD);
}

static uint32_t address_word(int32_t distance) {
    return WORD_ADR | distance_field(distance, CONDITIONAL_FIELD) << DISTANCE_PLACE | A64_SCRATCH;
}

// Leaves two parts of an address in the scratch registers, for `last` to add. Pools and tables
// follow the code, so the distance is positive. adrp would tie the function to its place in a page.
static void encode_far(uint8_t *code, int32_t distance, A64Instruction *last) {
    last->sources[0] = A64_SCRATCH;
    last->sources[1] = A64_SECOND_SCRATCH;
    last->modifier = A64_UXTX;
    store_word(code, 0, address_word(distance & LOW_DISTANCE_MASK));
    store_word(code, 1,
               a64_encode(A64(A64_MOVZ, A64_32, .result = A64_SECOND_SCRATCH, .amount = 16,
                              .immediate = distance >> 16)));
    store_word(code, 2, a64_encode(last));
}

static void encode_table_address(uint8_t *code, uint32_t detail, int32_t distance, bool is_long) {
    (void)detail;
    if (is_long) {
        encode_far(code, distance, A64(A64_ADD_EXTENDED, A64_64, .result = A64_SCRATCH));
    } else {
        store_word(code, 0, address_word(distance));
    }
}

static void encode_literal_load(uint8_t *code, uint32_t detail, int32_t distance, bool is_long) {
    Register to = (Register)detail;
    uint32_t size = detail >> 8;
    if (is_long) {
        encode_far(code, distance, A64(A64_LDR, size, .result = to));
    } else {
        store_word(code, 0,
                   WORD_LDR_LITERAL | (size - A64_32) << 30 |
                       distance_field(distance, CONDITIONAL_FIELD) << DISTANCE_PLACE |
                       to % REGISTERS_PER_CLASS);
    }
}

#define LABEL_USE(field, long_words, encoder)             \
    {                                                     \
        .short_size = A64_INSTRUCTION_SIZE,               \
        .long_size = (long_words) * A64_INSTRUCTION_SIZE, \
        SHORT_RANGE(field),                               \
        .long_reach = LONGEST,                            \
        .encode = (encoder),                              \
    }

const LabelUse a64_jump = LABEL_USE(JUMP_FIELD, 1, encode_jump);
const LabelUse a64_conditional_branch = LABEL_USE(CONDITIONAL_FIELD, 2, encode_conditional);
const LabelUse a64_bit_branch = LABEL_USE(BIT_TEST_FIELD, 2, encode_bit_test);
const LabelUse a64_table_address = LABEL_USE(CONDITIONAL_FIELD, 3, encode_table_address);
const LabelUse a64_literal_load = LABEL_USE(CONDITIONAL_FIELD, 3, encode_literal_load);

void a64_put_branch(A64Writer *writer, const A64Instruction *branch, TrapCode trap) {
    Emitter *emitter = writer->emitter;
    bool tests_bit = branch->opcode == A64_TBZ || branch->opcode == A64_TBNZ;
    const LabelUse *use = tests_bit ? &a64_bit_branch : &a64_conditional_branch;
    uint32_t word = a64_encode(branch);
    writer->unpaired.opcode = 0;
    if (trap != TRAP_NONE) {
        assembler_use_label(&emitter->assembler, use, word, emit_trap_label(emitter, trap));
        if (trap_may_resume(trap)) {
            a64_forget_register(writer, A64_SCRATCH);
            a64_forget_register(writer, A64_SECOND_SCRATCH);
        }
    } else {
        a64_pass_facts_to_successors(writer);
        emit_branch(emitter, use, word, opposite_branch(word));
    }
}

void a64_put_local_branch(A64Writer *writer, const A64Instruction *branch, int32_t count) {
    Assembler *assembler = &writer->emitter->assembler;
    uint32_t field = distance_field(count * A64_INSTRUCTION_SIZE, CONDITIONAL_FIELD);
    assembler_word(assembler, a64_encode(branch) | field << DISTANCE_PLACE);
    writer->end = assembler->buffer.count;
}

// Whether it takes its long form is not known yet, so the scratch registers count as lost.
static void refer_to_data(A64Writer *writer, const LabelUse *use, uint32_t detail,
                          CodeLabel label) {
    a64_forget_register(writer, A64_SCRATCH);
    a64_forget_register(writer, A64_SECOND_SCRATCH);
    assembler_use_label(&writer->emitter->assembler, use, detail, label);
}

void a64_put_literal_load(A64Writer *writer, Register to, A64Size size, CodeLabel label) {
    a64_forget_register(writer, to);
    refer_to_data(writer, &a64_literal_load, (uint32_t)size << 8 | to, label);
}

static void put_range_test(A64Writer *writer, Register index, SsaList cases) {
    Emitter *emitter = writer->emitter;
    uint32_t last = cases.count - 1;
    if (a64_is_arithmetic_immediate(last)) {
        a64_put(writer, A64(A64_CMP_IMMEDIATE, A64_32, .sources = {index}, .immediate = last));
    } else {
        a64_put_integer(writer, A64_SCRATCH, last);
        a64_put(writer, A64(A64_CMP, A64_32, .sources = {index, A64_SCRATCH}));
    }
    CodeLabel otherwise = emit_successor(emitter, ssa_list(emitter->function->ssa, cases)[last]);
    assembler_use_label(&emitter->assembler, &a64_conditional_branch,
                        a64_encode(A64(A64_B_COND, 0, .condition = A64_HS)), otherwise);
}

void a64_put_switch(A64Writer *writer, Register index, uint64_t highest_index, SsaList cases) {
    const Register entry = A64_SECOND_SCRATCH;
    bool may_miss = highest_index >= cases.count;
    if (may_miss) {
        put_range_test(writer, index, cases);
    }
    refer_to_data(writer, &a64_table_address, 0, emit_jump_table(writer->emitter, cases));
    // Clamped as well as tested, so that a mispredicted test reads nothing past the table.
    if (may_miss) {
        a64_put(writer, A64(A64_CSEL, A64_32, .result = entry, .sources = {index, A64_ZERO},
                            .condition = A64_LO));
        index = entry;
    }
    a64_put(writer, A64(A64_LDRS_64, A64_32, .result = entry, .sources = {A64_SCRATCH, index},
                        .modifier = A64_UXTW, .amount = A64_32));
    a64_put(writer, A64(A64_ADD, A64_64, .result = A64_SCRATCH, .sources = {A64_SCRATCH, entry}));
    a64_put(writer, A64(A64_BR, A64_64, .sources = {A64_SCRATCH}));
}

static uint32_t transfer_word(MachineOpcode opcode, Register address) {
    switch (opcode) {
    case MACHINE_CALL:
        return WORD_BL;
    case MACHINE_TAIL_CALL:
        return WORD_B;
    case MACHINE_CALL_ADDRESS:
        return a64_encode(A64(A64_BLR, A64_64, .sources = {address}));
    case MACHINE_TAIL_CALL_ADDRESS:
        return a64_encode(A64(A64_BR, A64_64, .sources = {address}));
    case MACHINE_RETURN:
        return a64_opcodes[A64_RET].bits;
    default:
        return a64_opcodes[A64_UDF].bits;
    }
}

void a64_transfer(Assembler *assembler, MachineOpcode opcode, Register address) {
    assembler_word(assembler, transfer_word(opcode, address));
}

// It does not link, since a leaf has its return address nowhere else.
void a64_trap_call(Assembler *assembler, bool may_return) {
    (void)may_return;
    const Register target = A64_SECOND_SCRATCH;
    assembler_word(assembler, address_word(0));
    assembler_word(assembler, a64_encode(A64_LOAD_WORD(target, A64_INSTANCE,
                                                       offsetof(InstanceContext, store))));
    assembler_word(assembler,
                   a64_encode(A64_LOAD_WORD(target, target, offsetof(StoreContext, trap_call))));
    a64_transfer(assembler, MACHINE_TAIL_CALL_ADDRESS, target);
}

static uint32_t without_distance(const uint8_t *call) {
    uint32_t word = 0;
    memcpy(&word, call, sizeof word);
    return word & ~(uint32_t)a64_low_bits(JUMP_FIELD);
}

bool a64_is_tail_call(const uint8_t *instruction) {
    return without_distance(instruction) == WORD_B;
}

void a64_link_call(uint8_t *instruction, int32_t distance) {
    uint32_t word = without_distance(instruction) | distance_field(distance, JUMP_FIELD);
    store_word(instruction, 0, word);
}
