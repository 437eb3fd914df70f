// Writes whatever has a distance in it: branches, calls, and the use of jump tables.
//
// A jump or a branch has one byte of distance where that reaches, and otherwise four.
#include "emit/x64/writer.h"

enum {
    ESCAPE = 0x0f,
    CODE_BRANCH_SHORT = 0x70,
    CODE_BRANCH_LONG = 0x80, // after ESCAPE
    CODE_RETURN = 0xc3,
    CODE_CALL = 0xe8,
    CODE_JUMP_LONG = 0xe9,
    CODE_JUMP_SHORT = 0xeb,
    CODE_UD2 = 0x0b, // after ESCAPE

    SHORT_JUMP_SIZE = 2,
    LONG_JUMP_SIZE = 5,
    LONG_BRANCH_SIZE = 6,
};

static void put_distance(uint8_t *code, int32_t distance) {
    memcpy(code, &distance, sizeof distance);
}

static void encode_jump(uint8_t *code, uint32_t detail, int32_t distance, bool is_long) {
    (void)detail;
    if (is_long) {
        code[0] = CODE_JUMP_LONG;
        put_distance(code + 1, distance - LONG_JUMP_SIZE);
    } else {
        code[0] = CODE_JUMP_SHORT;
        code[1] = distance - SHORT_JUMP_SIZE;
    }
}

static void encode_branch(uint8_t *code, uint32_t condition, int32_t distance, bool is_long) {
    if (is_long) {
        code[0] = ESCAPE;
        code[1] = CODE_BRANCH_LONG + condition;
        put_distance(code + 2, distance - LONG_BRANCH_SIZE);
    } else {
        code[0] = CODE_BRANCH_SHORT + condition;
        code[1] = distance - SHORT_JUMP_SIZE;
    }
}

const LabelUse x64_jump = {
    .short_size = SHORT_JUMP_SIZE,
    .long_size = LONG_JUMP_SIZE,
    .short_minimum = INT8_MIN + SHORT_JUMP_SIZE,
    .short_maximum = INT8_MAX + SHORT_JUMP_SIZE,
    .long_reach = INT32_MAX - LONG_JUMP_SIZE,
    .encode = encode_jump,
};

const LabelUse x64_branch = {
    .short_size = SHORT_JUMP_SIZE,
    .long_size = LONG_BRANCH_SIZE,
    .short_minimum = INT8_MIN + SHORT_JUMP_SIZE,
    .short_maximum = INT8_MAX + SHORT_JUMP_SIZE,
    .long_reach = INT32_MAX - LONG_BRANCH_SIZE,
    .encode = encode_branch,
};

static void branch_to(Emitter *emitter, X64ConditionCode code, CodeLabel label) {
    assembler_use_label(&emitter->assembler, &x64_branch, code, label);
}

void x64_emit_branch(Emitter *emitter, X64ConditionCode code) {
    if (code >= X64_ORDERED_AND_EQUAL) {
        bool is_equality = code == X64_ORDERED_AND_EQUAL;
        branch_to(emitter, X64_PARITY, emit_successor(emitter, is_equality));
        code = is_equality ? X64_EQUAL : X64_NOT_EQUAL;
    }
    emit_branch(emitter, &x64_branch, code, x64_opposite(code));
}

void x64_emit_trap(Emitter *emitter, X64ConditionCode code) {
    CodeLabel trap = emit_trap_label(emitter, emitter->instruction->trap);
    if (code == X64_ORDERED_AND_EQUAL) {
        CodeLabel unordered = assembler_new_label(&emitter->assembler);
        branch_to(emitter, X64_PARITY, unordered);
        branch_to(emitter, X64_EQUAL, trap);
        assembler_bind(&emitter->assembler, unordered);
    } else if (code == X64_UNORDERED_OR_NOT_EQUAL) {
        branch_to(emitter, X64_PARITY, trap);
        branch_to(emitter, X64_NOT_EQUAL, trap);
    } else {
        branch_to(emitter, code, trap);
    }
}

// The default is the table's last entry. A conditional move, unlike a branch, also holds the index
// in range under speculation.
void x64_emit_switch(Emitter *emitter, const MachineOperand *operands) {
    Assembler *assembler = &emitter->assembler;
    SsaList cases = ssa_at(emitter->function->ssa, emitter->instruction->origin)->cases;
    Register table = operands[0].location;
    Register target = operands[1].location; // may be the index's register
    Register index = operands[2].location;
    if ((uint32_t)x64_immediate(emitter->instruction) >= cases.count) {
        SWAP(table, target);
        x64_encode_integer(assembler, target, cases.count - 1);
        x64_encode_with_register(assembler, X64_CMP, 4, index, x64_at_register(target));
        x64_encode(assembler, &(X64Fields){.opcode = X64_CMOV,
                                           .size = 4,
                                           .condition = X64_BELOW,
                                           .reg = target,
                                           .rm = x64_at_register(index)});
        index = target;
    }
    X64RegMem entry = {.kind = X64_AT_ADDRESS, .base = table, .index = index, .scale = 2};
    x64_encode_with_register(assembler, X64_LEA, 8, table,
                             x64_at_label(emit_jump_table(emitter, cases)));
    x64_encode_with_register(assembler, X64_MOVSXD, 8, target, entry);
    x64_encode_with_register(assembler, X64_ADD, 8, target, x64_at_register(table));
    x64_encode_transfer(assembler, MACHINE_TAIL_CALL_ADDRESS, target);
}

void x64_encode_transfer(Assembler *assembler, MachineOpcode opcode, Register address) {
    switch (opcode) {
    case MACHINE_CALL:
    case MACHINE_TAIL_CALL:
        assembler_byte(assembler, opcode == MACHINE_CALL ? CODE_CALL : CODE_JUMP_LONG);
        assembler_word(assembler, 0);
        break;
    case MACHINE_CALL_ADDRESS:
        x64_encode_with_immediate(assembler, X64_CALL_INDIRECT, 0, x64_at_register(address), 0);
        break;
    case MACHINE_TAIL_CALL_ADDRESS:
        x64_encode_with_immediate(assembler, X64_JMP_INDIRECT, 0, x64_at_register(address), 0);
        break;
    case MACHINE_RETURN:
        assembler_byte(assembler, CODE_RETURN);
        break;
    default:
        assembler_byte(assembler, ESCAPE);
        assembler_byte(assembler, CODE_UD2);
        break;
    }
}

void x64_link_call(uint8_t *instruction, int32_t distance) {
    put_distance(instruction + 1, distance - LONG_JUMP_SIZE);
}
