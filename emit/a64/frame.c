// Prologues and epilogues.
//
// The link register and the callee-saved ones go to the top of the frame in pairs, and the store of
// the lowest pair moves the stack pointer. Every instruction that moves it does so in one step, so
// the depth of the frame is known at each of them.
#include "emit/a64/writer.h"

enum {
    PAIR_SIZE = 2 * FRAME_SLOT_SIZE
};

// From the top down. An odd count is made even with the zero register.
typedef struct SaveArea {
    Register registers[REGISTERS_PER_CLASS];
    uint32_t pair_count;
    uint32_t size;
} SaveArea;

static SaveArea save_area_of(const Frame *frame) {
    SaveArea area = {.registers = {A64_LINK}};
    uint32_t count = 1 + list_saved(frame, area.registers + 1);
    area.registers[count] = A64_ZERO;
    area.pair_count = (count + 1) / 2;
    area.size = area.pair_count * PAIR_SIZE;
    return area;
}

static void put_pair(A64Writer *writer, A64Opcode opcode, const SaveArea *area, uint32_t pair,
                     int64_t offset) {
    const Register *upper = area->registers + 2 * pair;
    a64_put(writer, A64(opcode, A64_64, .sources = {upper[1], upper[0], A64_STACK_POINTER},
                        .immediate = offset));
}

static void put_stack_address(A64Writer *writer, Register result, bool is_below, uint32_t bytes) {
    A64Instruction *change =
        A64(is_below ? A64_SUB_IMMEDIATE : A64_ADD_IMMEDIATE, A64_64, .result = result,
            .sources = {A64_STACK_POINTER, A64_SCRATCH}, .immediate = bytes);
    if (!a64_is_arithmetic_immediate(bytes)) {
        a64_put_integer(writer, A64_SCRATCH, bytes);
        change->opcode = is_below ? A64_SUB_EXTENDED : A64_ADD_EXTENDED;
        change->modifier = A64_UXTX;
    }
    a64_put(writer, change);
}

static void put_probes(A64Writer *writer, uint32_t count) {
    const Register place = A64_SCRATCH;
    for (uint32_t probe = 0; probe < count; probe++) {
        a64_put(writer, A64(A64_SUB_IMMEDIATE, A64_64, .result = place,
                            .sources = {probe == 0 ? A64_STACK_POINTER : place},
                            .immediate = probe == 0 ? STACK_PROBE_DISTANCE : STACK_PROBE_STEP));
        a64_put(writer, A64(A64_LDR, A64_64, .result = A64_ZERO, .sources = {place, A64_ZERO}));
    }
}

static void put_stack_check(A64Writer *writer, const Frame *frame) {
    const Register limit = A64_SCRATCH;
    CodeLabel start = emit_label_here(writer->emitter);
    a64_put(writer, A64_LOAD_WORD(limit, A64_INSTANCE, offsetof(InstanceContext, store)));
    a64_put(writer, A64_LOAD_WORD(limit, limit, offsetof(StoreContext, stack_limit)));
    if (frame->probe_count > 1) {
        a64_put_integer(writer, A64_SECOND_SCRATCH, frame->size);
        a64_put(writer,
                A64(A64_ADD, A64_64, .result = limit, .sources = {limit, A64_SECOND_SCRATCH}));
    }
    a64_put(writer, A64(A64_CMP_EXTENDED, A64_64, .sources = {A64_STACK_POINTER, limit},
                        .modifier = A64_UXTX));
    a64_put_branch(writer, A64(A64_B_COND, 0, .condition = A64_LO), TRAP_STACK_OVERFLOW);
    emit_resumption(writer->emitter, start);
}

void a64_prologue(Emitter *emitter) {
    A64Writer *writer = a64_writer(emitter);
    SaveArea area = save_area_of(&emitter->frame);
    uint32_t lowest = area.pair_count - 1;
    if (emitter->no_signals && emitter->frame.probe_count > 0) {
        put_stack_check(writer, &emitter->frame);
    } else {
        put_probes(writer, emitter->frame.probe_count);
    }
    put_pair(writer, A64_STP_PUSH, &area, lowest, -(int64_t)area.size);
    if (lowest > 0) {
        emit_frame_state(emitter, area.size, false);
    }
    for (uint32_t pair = lowest; pair-- > 0;) {
        put_pair(writer, A64_STP, &area, pair, (lowest - pair) * PAIR_SIZE);
    }
    emit_frame_state(emitter, area.size, true);

    uint32_t rest = emitter->frame.size - area.size;
    if (rest > 0) {
        put_stack_address(writer, A64_STACK_POINTER, true, rest);
        emit_frame_state(emitter, emitter->frame.size, true);
    }
}

void a64_set_frame_pointer(Emitter *emitter) {
    const Frame *frame = &emitter->frame;
    put_stack_address(a64_writer(emitter), frame->frame_pointer, false,
                      frame->size - FRAME_RECORD_SIZE);
}

// The link register is loaded first, to be ready for the return. Its copy stays in the frame until
// the last instruction.
void a64_epilogue(Emitter *emitter) {
    A64Writer *writer = a64_writer(emitter);
    SaveArea area = save_area_of(&emitter->frame);
    uint32_t lowest = area.pair_count - 1;
    if (emitter->frame.size > area.size) {
        put_stack_address(writer, A64_STACK_POINTER, false, emitter->frame.size - area.size);
        emit_frame_state(emitter, area.size, true);
    }
    for (uint32_t pair = 0; pair < lowest; pair++) {
        put_pair(writer, A64_LDP, &area, pair, (lowest - pair) * PAIR_SIZE);
    }
    put_pair(writer, A64_LDP_POP, &area, lowest, area.size);
    emit_frame_state(emitter, 0, false);
    FOR_EACH_BIT (reg, emitter->frame.saved) {
        a64_forget_register(writer, reg);
    }
}
