// The AArch64 Encoder: allocated machine instructions in, bytes out.
//
// Most instructions are one word. The rest go by their form to the file that writes them.
#include "emit/a64/writer.h"

enum {
    CALL_REACH = (128 << 20) - A64_INSTRUCTION_SIZE
};

// Three instructions select bits, and each overwrites a different one of the inputs.
static void put_bit_select(A64Writer *writer, const A64Instruction *select) {
    uint32_t to = select->result;
    uint32_t if_set = select->sources[0];
    uint32_t if_clear = select->sources[1];
    uint32_t mask = select->sources[2];
    if (to == if_clear) {
        a64_put(writer, A64(A64_VBIT, A64_8, .result = to, .sources = {to, if_set, mask}));
    } else if (to == if_set) {
        a64_put(writer, A64(A64_VBIF, A64_8, .result = to, .sources = {to, if_clear, mask}));
    } else {
        if (to != mask) {
            a64_put_vector_copy(writer, to, mask);
        }
        a64_put(writer, A64(A64_VBSL, A64_8, .result = to, .sources = {to, if_set, if_clear}));
    }
}

static void write_instruction(Emitter *emitter, const MachineInstruction *machine) {
    A64Writer *writer = a64_writer(emitter);
    const MachineFunction *function = emitter->function;
    A64Instruction instruction = a64_unpack(function, machine, emitter->frame.locals_offset);
    switch (a64_opcodes[instruction.opcode].form) {
    case A64_FORM_ACCESS:
    case A64_FORM_REPLICATE:
    case A64_FORM_LANE_ACCESS:
    case A64_FORM_ORDERED:
    case A64_FORM_ADDRESS:
        a64_put_access(writer, &instruction, machine->trap != TRAP_NONE);
        break;
    case A64_FORM_EXCLUSIVE:
        a64_put_exclusive_loop(writer, &instruction);
        break;
    case A64_FORM_BRANCH:
        a64_put_branch(writer, &instruction, machine->trap);
        break;
    case A64_FORM_SWITCH:
        a64_put_switch(writer, instruction.sources[0], instruction.immediate,
                       ssa_at(function->ssa, machine->origin)->cases);
        break;
    case A64_FORM_BITSELECT:
        put_bit_select(writer, &instruction);
        break;
    default:
        a64_put(writer, &instruction);
    }
}

static void pad(uint8_t *code, uint32_t size) {
    const uint32_t *nop = &a64_opcodes[A64_NOP].bits;
    for (uint32_t offset = 0; offset < size; offset += sizeof *nop) {
        memcpy(code + offset, nop, sizeof *nop);
    }
}

const Encoder encoder_a64 = {
    .instruction = write_instruction,
    .move = a64_move,
    .prologue = a64_prologue,
    .set_frame_pointer = a64_set_frame_pointer,
    .epilogue = a64_epilogue,
    .transfer = a64_transfer,
    .trap_call = a64_trap_call,
    .link_call = a64_link_call,
    .pad = pad,
    .jump = &a64_jump,
    .call_reach = CALL_REACH,
    .call_pushes_return_address = false,
};
