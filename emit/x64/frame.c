// Prologues and epilogues.
//
// There is no scratch register: a prologue changes only rsp, the flags, and
// what it has saved.
#include "emit/x64/writer.h"

enum {
    // A load waits for a recent store whose address ends in the same 12 bits, such as the push of
    // the return address. So probes are this far off a multiple of the page size.
    PROBE_SKEW = 2048
};

static void move_stack_pointer(Emitter *emitter, X64Opcode opcode, uint32_t bytes,
                               uint32_t new_depth) {
    if (bytes != 0) {
        x64_encode_with_immediate(&emitter->assembler, opcode, 8, x64_at_register(X64_RSP),
                                  (int32_t)bytes);
        emit_frame_state(emitter, new_depth, true);
    }
}

static void load_word(Assembler *assembler, Register to, Register base, int32_t offset) {
    x64_encode_with_register(assembler, X64_MOV, 8, to, x64_at_address(base, offset));
}

// A register that has just been saved is free. Without one, rax is saved for the while.
static void check_stack(Emitter *emitter, uint32_t depth) {
    Assembler *assembler = &emitter->assembler;
    const Frame *frame = &emitter->frame;
    Register scratch = frame->saved != 0 ? (Register)__builtin_ctzll(frame->saved) : X64_RAX;
    CodeLabel start = emit_label_here(emitter);
    if (frame->saved == 0) {
        x64_encode_push(assembler, scratch);
        emit_frame_state(emitter, depth + FRAME_SLOT_SIZE, true);
    }
    load_word(assembler, scratch, X64_R15, offsetof(InstanceContext, store));
    X64RegMem limit = x64_at_address(scratch, offsetof(StoreContext, stack_limit));
    if (frame->probe_count > 1) {
        x64_encode_with_register(assembler, X64_MOV, 8, scratch, limit);
        limit = x64_at_register(scratch);
        x64_encode_with_immediate(assembler, X64_ADD_IMMEDIATE, 8, limit, (int32_t)frame->size);
    }
    x64_encode_with_register(assembler, X64_CMP, 8, X64_RSP, limit);
    if (frame->saved == 0) {
        x64_encode_pop(assembler, scratch);
        emit_frame_state(emitter, depth, true);
    }
    assembler_use_label(assembler, &x64_branch, X64_BELOW,
                        emit_trap_label(emitter, TRAP_STACK_OVERFLOW));
    emit_resumption(emitter, start);
}

void x64_encode_trap_call(Assembler *assembler, bool may_return) {
    if (may_return) {
        x64_encode_push(assembler, X64_RAX);
    }
    load_word(assembler, X64_RAX, X64_R15, offsetof(InstanceContext, store));
    x64_encode_with_immediate(assembler, X64_CALL_INDIRECT, 0,
                              x64_at_address(X64_RAX, offsetof(StoreContext, trap_call)), 0);
    if (may_return) {
        x64_encode_pop(assembler, X64_RAX);
    }
}

void x64_emit_prologue(Emitter *emitter) {
    const Frame *frame = &emitter->frame;
    for (uint32_t probe = 0; probe < frame->probe_count && !emitter->no_signals; probe++) {
        uint32_t distance = STACK_PROBE_DISTANCE - PROBE_SKEW + probe * STACK_PROBE_STEP;
        x64_encode_with_register(&emitter->assembler, X64_TEST, 4, X64_RAX,
                                 x64_at_address(X64_RSP, -(int32_t)distance));
    }
    uint32_t depth = FRAME_SLOT_SIZE;
    Register saved[REGISTERS_PER_CLASS];
    uint32_t count = list_saved(frame, saved);
    for (uint32_t i = 0; i < count; i++) {
        x64_encode_push(&emitter->assembler, saved[i]);
        depth += FRAME_SLOT_SIZE;
        emit_frame_state(emitter, depth, true);
    }
    if (emitter->no_signals && frame->probe_count > 0) {
        check_stack(emitter, depth);
    }
    move_stack_pointer(emitter, X64_SUB_IMMEDIATE, frame->size - depth, frame->size);
}

void x64_set_frame_pointer(Emitter *emitter) {
    int32_t record = (int32_t)emitter->frame.size - FRAME_RECORD_SIZE;
    x64_encode_with_register(&emitter->assembler, X64_LEA, 8, emitter->frame.frame_pointer,
                             x64_at_address(X64_RSP, record));
}

void x64_emit_epilogue(Emitter *emitter) {
    const Frame *frame = &emitter->frame;
    uint32_t depth = frame->saved_size;
    move_stack_pointer(emitter, X64_ADD_IMMEDIATE, frame->size - depth, depth);
    Register saved[REGISTERS_PER_CLASS];
    for (uint32_t i = list_saved(frame, saved); i-- > 0;) {
        x64_encode_pop(&emitter->assembler, saved[i]);
        depth -= FRAME_SLOT_SIZE;
        emit_frame_state(emitter, depth, true);
    }
}
