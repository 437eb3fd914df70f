// The x86-64 Encoder: allocated machine instructions in, bytes out.
//
// Most instructions only have their operands put in the fields that their form names. The rest are
// short sequences, whose best shape depends on the registers that they got.
#include "emit/x64/writer.h"

static X64RegMem source_rm(Emitter *emitter, const MachineInstruction *instruction,
                           const MachineOperand *operands) {
    return x64_is_memory(x64_detail(instruction).space)
               ? x64_address_of(emitter, instruction)
               : x64_rm_of_operand(emitter, &operands[instruction->operand_count - 1]);
}

// ---- Sequences ----------------------------------------------------------------------------------

static void write_arithmetic(Emitter *emitter, const X64Fields *fields, Register result) {
    x64_encode(&emitter->assembler, fields);
    x64_flags_follow(emitter, result, fields->size);
}

static void write_lea(Emitter *emitter, unsigned size, Register result, X64RegMem address) {
    uint32_t start = emitter->assembler.buffer.count;
    x64_encode_with_register(&emitter->assembler, X64_LEA, size, result, address);
    x64_flags_kept(emitter, start, result);
}

static void write_sum(Emitter *emitter, X64Fields sum, Register result, Register first) {
    X64RegMem second = sum.rm;
    if (result != first && second.kind == X64_AT_REGISTER && second.base != result) {
        // As a base these two need a displacement, with which lea takes two steps on AMD's cores.
        bool is_index = first == X64_RBP || first == X64_R13;
        X64RegMem address = x64_at_address(is_index ? second.base : first, 0);
        address.index = is_index ? first : second.base;
        write_lea(emitter, sum.size, result, address);
        return;
    }
    if (result != first) {
        if (second.kind != X64_AT_REGISTER) {
            x64_encode_with_register(&emitter->assembler, X64_MOV, sum.size, result, second);
        }
        sum.rm = x64_at_register(first);
    }
    sum.opcode = X64_ADD;
    sum.reg = result;
    write_arithmetic(emitter, &sum, result);
}

static void write_sum_with_immediate(Emitter *emitter, X64Fields sum, Register result) {
    if (sum.rm.kind != X64_AT_REGISTER) {
        x64_encode_with_register(&emitter->assembler, X64_MOV, sum.size, result, sum.rm);
    } else if (sum.rm.base != result) {
        write_lea(emitter, sum.size, result, x64_at_address(sum.rm.base, sum.immediate));
        return;
    }
    sum.opcode = X64_ADD_IMMEDIATE;
    sum.rm = x64_at_register(result);
    write_arithmetic(emitter, &sum, result);
}

static void write_sequence(Emitter *emitter, X64Fields fields, const MachineOperand *operands) {
    if (fields.opcode == X64_FENCE) {
        x64_emit_fence(emitter);
        return;
    }
    fields.rm = source_rm(emitter, emitter->instruction, operands);
    switch (fields.opcode) {
    case X64_SUM:
        write_sum(emitter, fields, operands[0].location, operands[1].location);
        break;
    case X64_SUM_IMMEDIATE:
        write_sum_with_immediate(emitter, fields, operands[0].location);
        break;
    case X64_LOW_LANE:
        x64_emit_move(emitter, x64_type_of(emitter, &operands[0]), operands[0].location,
                      operands[1].location);
        break;
    case X64_ATOMIC_LOOP:
        x64_emit_atomic_loop(emitter, fields, operands);
        break;
    default:
        x64_emit_switch(emitter, operands);
        break;
    }
}

// ---- Consumers of the flags ---------------------------------------------------------------------

static void write_select(Emitter *emitter, X64ConditionCode code, const MachineOperand *operands) {
    Assembler *assembler = &emitter->assembler;
    Register result = operands[0].location;
    SsaType type = x64_type_of(emitter, &operands[0]);
    const MachineOperand *if_false = &operands[1];
    const MachineOperand *if_true = &operands[2];
    if (if_true->location == result) {
        SWAP(if_true, if_false);
        code = x64_opposite(code);
    }
    x64_emit_copy(emitter, type, result, if_false->location);
    if (ssa_type_is_integer(type)) {
        x64_encode(assembler, &(X64Fields){.opcode = X64_CMOV,
                                           .size = ssa_type_size(type),
                                           .condition = code,
                                           .reg = result,
                                           .rm = x64_rm_of_operand(emitter, if_true)});
        return;
    }
    CodeLabel done = assembler_new_label(assembler);
    assembler_use_label(assembler, &x64_branch, x64_opposite(code), done);
    x64_emit_copy(emitter, type, result, if_true->location);
    assembler_bind(assembler, done);
}

static void write_with_carry(Emitter *emitter, X64Opcode opcode, const MachineOperand *operands) {
    Register result = operands[0].location;
    unsigned size = ssa_type_size(x64_type_of(emitter, &operands[0]));
    Location other = operands[2].location;
    if (location_kind(other) == LOCATION_CONSTANT) {
        uint64_t constant = emitter->function->constants.items[location_number(other)].low;
        if (size == 4 || fits_signed((int64_t)constant, 32)) {
            x64_encode_with_immediate(&emitter->assembler, X64_WITH_IMMEDIATE(opcode), size,
                                      x64_at_register(result), (int32_t)constant);
            return;
        }
    }
    x64_encode_with_register(&emitter->assembler, opcode, size, result,
                             x64_rm_of_operand(emitter, &operands[2]));
}

// setcc writes one byte. Clearing the register before the test is quicker than extending after it.
static void write_test_and_set(Emitter *emitter, const X64Fields *test, X64ConditionCode code,
                               Register result) {
    Assembler *assembler = &emitter->assembler;
    bool reads_result =
        x64_rm_reads(test->rm, result) ||
        (x64_opcode_info[test->opcode].form == X64_FORM_READ && test->reg == result);
    bool clears_first = !reads_result && !x64_flags_are_known(emitter, test, code);
    if (clears_first) {
        x64_emit_zero(assembler, result);
    }
    x64_emit_test(emitter, test, code);
    uint32_t start = assembler->buffer.count;
    X64RegMem byte = x64_at_register(result);
    x64_encode(assembler, &(X64Fields){.opcode = X64_SET, .condition = code, .rm = byte});
    if (!clears_first) {
        x64_encode_with_register(assembler, X64_MOVZX_BYTE, 4, result, byte);
    }
    x64_flags_kept(emitter, start, result);
}

// Writes the test and its consumer, whose operands these are.
static void write_consumer(Emitter *emitter, const X64Fields *test,
                           const MachineOperand *operands) {
    X64Detail detail = x64_detail(emitter->instruction);
    if (detail.consumer == X64_THEN_SET) {
        write_test_and_set(emitter, test, detail.condition, operands[0].location);
        return;
    }
    x64_emit_test(emitter, test, detail.condition);
    uint32_t start = emitter->assembler.buffer.count;
    switch (detail.consumer) {
    case X64_THEN_BRANCH:
        x64_emit_branch(emitter, detail.condition);
        break;
    case X64_THEN_TRAP:
        x64_emit_trap(emitter, detail.condition);
        break;
    case X64_THEN_SELECT:
        write_select(emitter, detail.condition, operands);
        x64_flags_kept(emitter, start, operands[0].location);
        break;
    case X64_THEN_ADD_CARRY:
        write_with_carry(emitter, X64_ADC, operands);
        break;
    default:
        write_with_carry(emitter, X64_SBB, operands);
        break;
    }
}

// ---- Single instructions ------------------------------------------------------------------------

// Fills in the register fields, and writes what must come before the instruction.
static void place_operands(Assembler *assembler, X64Fields *fields,
                           const MachineOperand *operands) {
    X64Form form = x64_opcode_info[fields->opcode].form;
    bool source_is_register = fields->rm.kind == X64_AT_REGISTER;
    switch (form) {
    case X64_FORM_DIGIT:
    case X64_FORM_MODIFY:
    case X64_FORM_IN_OPCODE:
        return;
    case X64_FORM_DIVIDE:
        if (fields->opcode == X64_IDIV) {
            x64_encode_extend_into_rdx(assembler, fields->size);
        } else {
            x64_emit_zero(assembler, X64_RDX);
        }
        return;
    case X64_FORM_DIGIT_UNARY:
        fields->vvvv = operands[0].location;
        return;
    default:
        fields->reg = operands[0].location;
        break;
    }
    switch (form) {
    case X64_FORM_COUNT:
        if (!x64_rm_reads(fields->rm, fields->reg)) {
            x64_emit_zero(assembler, fields->reg);
        }
        break;
    case X64_FORM_MERGE:
        // Merging with a register that is needed anyway, or with a zeroed one, waits for nothing.
        if (source_is_register && register_class(fields->rm.base) == CLASS_VECTOR) {
            fields->vvvv = fields->rm.base;
        } else {
            fields->vvvv = fields->reg;
            x64_emit_zero(assembler, fields->reg);
        }
        break;
    case X64_FORM_HIGH_HALF:
        fields->vvvv = fields->reg;
        break;
    case X64_FORM_BINARY:
        fields->vvvv = operands[1].location;
        break;
    case X64_FORM_BLEND:
        fields->immediate = (int32_t)(operands[1].location - X64_XMM0) << 4;
        fields->vvvv = operands[2].location;
        break;
    case X64_FORM_ACCUMULATE:
        fields->vvvv = operands[2].location;
        break;
    case X64_FORM_TIED_REVERSED:
    case X64_FORM_EXTRACT:
        if (source_is_register) {
            SWAP(fields->reg, fields->rm.base);
        }
        break;
    default:
        break;
    }
}

// Restates an instruction in a shorter way that has the same effect.
static void shorten(X64Fields *fields) {
    const X64OpcodeInfo *info = &x64_opcode_info[fields->opcode];
    if (fields->rm.kind != X64_AT_REGISTER) {
        return;
    }
    if (fields->opcode == X64_CMP_IMMEDIATE && fields->immediate == 0) {
        fields->opcode = X64_TEST;
        fields->reg = fields->rm.base;
    } else if (info->form == X64_FORM_BINARY && (info->traits & X64_COMMUTES) != 0 &&
               fields->rm.base > fields->vvvv) {
        // The two-byte VEX prefix has a fourth bit for vvvv, but none for r/m.
        SWAP(fields->vvvv, fields->rm.base);
    }
}

static unsigned consumer_operand_count(X64Consumer consumer) {
    return consumer >= X64_THEN_SELECT ? 3 : consumer == X64_THEN_SET;
}

static bool has_wide_operand(const Emitter *emitter, const MachineInstruction *instruction) {
    const MachineOperand *operands = machine_operands(emitter->function, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (operands[i].vreg != NO_VREG && x64_type_of(emitter, &operands[i]) == SSA_V256) {
            return true;
        }
    }
    return false;
}

static void write_instruction(Emitter *emitter, const MachineInstruction *instruction) {
    Assembler *assembler = &emitter->assembler;
    const X64OpcodeInfo *info = &x64_opcode_info[instruction->opcode];
    const MachineOperand *operands = machine_operands(emitter->function, instruction);
    X64Detail detail = x64_detail(instruction);
    X64Fields fields = {.opcode = instruction->opcode,
                        .size = detail.size,
                        .locks = detail.locks,
                        .immediate = x64_immediate(instruction)};
    if (info->form == X64_FORM_SEQUENCE) {
        write_sequence(emitter, fields, operands);
        return;
    }
    fields.has_256_bits =
        UNLIKELY(emitter->function->has_wide_vectors) && has_wide_operand(emitter, instruction);
    uint32_t start = assembler->buffer.count;
    bool is_in_place = (info->form == X64_FORM_MODIFY || info->form == X64_FORM_IN_OPCODE) &&
                       !x64_is_memory(detail.space);
    fields.rm = is_in_place ? x64_at_register(operands[0].location)
                            : source_rm(emitter, instruction, operands);
    place_operands(assembler, &fields, operands + consumer_operand_count(detail.consumer));
    shorten(&fields);
    if (detail.consumer != X64_NO_CONSUMER) {
        write_consumer(emitter, &fields, operands);
        return;
    }
    x64_encode(assembler, &fields);
    bool has_result = instruction->operand_count > 0 && !operand_is_use(&operands[0]);
    if ((info->traits & (X64_SETS_FLAGS | X64_TESTS_RESULT)) == 0) {
        x64_flags_kept(emitter, start, has_result ? operands[0].location : NO_LOCATION);
    } else if ((info->traits & X64_TESTS_RESULT) != 0 && has_result) {
        x64_flags_follow(emitter, operands[0].location, fields.size);
    }
}

const Encoder encoder_x64 = {
    .instruction = write_instruction,
    .move = x64_emit_move,
    .prologue = x64_emit_prologue,
    .set_frame_pointer = x64_set_frame_pointer,
    .epilogue = x64_emit_epilogue,
    .transfer = x64_encode_transfer,
    .trap_call = x64_encode_trap_call,
    .link_call = x64_link_call,
    .pad = x64_pad,
    .jump = &x64_jump,
    .call_reach = INT32_MAX - 8,
    .fetch_line = 64,
    .call_pushes_return_address = true,
};
