// Writes .debug_frame: how to find the caller's registers at each instruction.
//
// The side tables already know the frame's depth everywhere. The saved registers follow from that,
// since a prologue stores them in a fixed order below the return address.
#include "emit/debug/writer.h"
#include "emit/emitter.h"

enum {
    FRAME_VERSION = 1,
    SHORT_OPERAND_LIMIT = 1 << 6,
};

#define COMMON_ENTRY_ID UINT32_MAX

// The numbers are those of each processor's ABI supplement.
typedef struct DwarfRegisters {
    uint8_t stack_pointer;
    uint8_t return_address;
    uint8_t first_vector;
} DwarfRegisters;

static const DwarfRegisters dwarf_registers[] = {
    [TARGET_X86_64] = {7, 16, 17},
    [TARGET_AARCH64] = {31, 30, 64},
};

unsigned dwarf_register(TargetId target, Register reg) {
    // rax rcx rdx rbx rsp rbp rsi rdi
    static const uint8_t first_of_x64[] = {0, 2, 1, 3, 7, 6, 4, 5};
    if (register_class(reg) == CLASS_VECTOR) {
        return dwarf_registers[target].first_vector + reg - FIRST_VECTOR_REGISTER;
    }
    return target == TARGET_X86_64 && reg < COUNT_OF(first_of_x64) ? first_of_x64[reg] : reg;
}

static void end_entry(Output *output, uint32_t start) {
    while ((output->bytes.count - start) % ADDRESS_SIZE != 0) {
        dwarf_put_byte(output, DW_CFA_nop);
    }
    end_length(output, start);
}

void write_common_frame(Output *output, TargetId id) {
    const DwarfRegisters *registers = &dwarf_registers[id];
    const Target *target = target_for(id);
    uint32_t start = begin_length(output);
    dwarf_put_fixed(output, COMMON_ENTRY_ID, OFFSET_SIZE);
    dwarf_put_byte(output, FRAME_VERSION);
    dwarf_put_string(output, "");               // no augmentation
    dwarf_put_unsigned(output, 1);              // the unit of distances in the code
    dwarf_put_signed(output, -FRAME_SLOT_SIZE); // and in the frame
    dwarf_put_byte(output, registers->return_address);
    dwarf_put_byte(output, DW_CFA_def_cfa);
    dwarf_put_unsigned(output, registers->stack_pointer);
    dwarf_put_unsigned(output, 0);
    dwarf_put_byte(output, DW_CFA_same_value);
    dwarf_put_unsigned(output, registers->return_address);
    FOR_EACH_BIT (reg, target->callee_saved | register_bit(target->instance_register)) {
        dwarf_put_byte(output, DW_CFA_same_value);
        dwarf_put_unsigned(output, dwarf_register(id, reg));
    }
    end_entry(output, start);
}

// How many words at the top of the frame hold what they were saved for.
static uint32_t saved_words(const Frame *frame, FrameState state) {
    return state.return_address_is_saved ? MIN(state.depth, frame->saved_size) / FRAME_SLOT_SIZE
                                         : 0;
}

static void put_advance(Output *output, uint32_t distance) {
    if (distance >= SHORT_OPERAND_LIMIT) {
        dwarf_put_byte(output, DW_CFA_advance_loc4);
        dwarf_put_fixed(output, distance, sizeof distance);
    } else if (distance != 0) {
        dwarf_put_byte(output, DW_CFA_advance_loc | distance);
    }
}

void write_frame(UnitWriter *writer) {
    const FunctionCode *code = writer->description->code;
    TargetId target = writer->context->target;
    uint8_t saved[REGISTER_COUNT + 1] = {dwarf_registers[target].return_address};
    for (uint32_t index = list_saved(&code->frame, saved + 1); index > 0; index--) {
        saved[index] = dwarf_register(target, saved[index]);
    }

    Output *output = &writer->sections[DEBUG_FRAME];
    uint32_t start = begin_length(output);
    dwarf_put_fixed(output, 0, OFFSET_SIZE); // the common entry opens the section
    put_reference(writer, DEBUG_FRAME, DEBUG_CODE, 0);
    dwarf_put_fixed(output, code->instructions_size, ADDRESS_SIZE);
    uint32_t offset = 0;
    uint32_t words = 0;
    for (StateReader states = side_tables_states(code->tables); state_reader_next(&states);) {
        put_advance(output, states.offset - offset);
        offset = states.offset;
        dwarf_put_byte(output, DW_CFA_def_cfa_offset);
        dwarf_put_unsigned(output, states.state.depth);
        uint32_t wanted = saved_words(&code->frame, states.state);
        for (; words < wanted; words++) {
            dwarf_put_byte(output, DW_CFA_offset | saved[words]);
            dwarf_put_unsigned(output, words + 1);
        }
        for (; words > wanted; words--) {
            dwarf_put_byte(output, DW_CFA_restore | saved[words - 1]);
        }
    }
    end_entry(output, start);
}
