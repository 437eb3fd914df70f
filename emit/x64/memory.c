// Turns an address into a memory operand, and writes the atomics that take several instructions.
#include "emit/x64/writer.h"

X64RegMem x64_address_of(const Emitter *emitter, const MachineInstruction *instruction) {
    X64Detail detail = x64_detail(instruction);
    const MachineOperand *end =
        machine_operands(emitter->function, instruction) + instruction->operand_count;
    X64RegMem rm = x64_at_address(NO_REGISTER, x64_displacement(instruction));
    if (detail.has_index) {
        end--;
        rm.index = end->location;
        rm.scale = detail.scale;
    }
    if (detail.has_base) {
        rm.base = end[-1].location;
    }
    if (detail.space == X64_FRAME) {
        rm.base = X64_RSP;
        rm.displacement += (int32_t)emitter->frame.locals_offset;
    } else if (detail.space != X64_HOST) {
        rm.kind = detail.space == X64_GUEST ? X64_AT_GUEST_ADDRESS : X64_AT_WRAPPING_GUEST_ADDRESS;
    }
    return rm;
}

// Retries a compare-exchange until no other thread has come between it and the read.
void x64_emit_atomic_loop(Emitter *emitter, X64Fields fields, const MachineOperand *operands) {
    Assembler *assembler = &emitter->assembler;
    Register updated = operands[1].location;
    CodeLabel retry = assembler_new_label(assembler);
    x64_encode_with_register(assembler, X64_MOV, fields.size, X64_RAX, fields.rm);
    assembler_bind(assembler, retry);
    x64_encode_with_register(assembler, X64_MOV, 8, updated, x64_at_register(X64_RAX));
    x64_encode_with_register(assembler, fields.immediate, 8, updated,
                             x64_at_register(operands[2].location));
    fields.opcode = X64_CMPXCHG;
    fields.reg = updated;
    fields.locks = true;
    x64_encode(assembler, &fields);
    assembler_use_label(assembler, &x64_branch, X64_NOT_EQUAL, retry);
}

// Any locked instruction is a full barrier, and a cheaper one than mfence.
void x64_emit_fence(Emitter *emitter) {
    x64_encode(&emitter->assembler, &(X64Fields){.opcode = X64_OR_IMMEDIATE,
                                                 .size = 4,
                                                 .locks = true,
                                                 .rm = x64_at_address(X64_RSP, 0)});
}
