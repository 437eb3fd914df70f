// Prologues and epilogues.
//
// There is no frame pointer and no scratch register: a prologue changes only rsp and the flags.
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

void x64_emit_prologue(Emitter *emitter) {
    const Frame *frame = &emitter->frame;
    for (uint32_t probe = 0; probe < frame->probe_count; probe++) {
        uint32_t distance = STACK_PROBE_DISTANCE - PROBE_SKEW + probe * STACK_PROBE_STEP;
        x64_encode_with_register(&emitter->assembler, X64_TEST, 4, X64_RAX,
                                 x64_at_address(X64_RSP, -(int32_t)distance));
    }
    uint32_t depth = FRAME_SLOT_SIZE;
    FOR_EACH_BIT (reg, frame->saved) {
        x64_encode_push(&emitter->assembler, reg);
        depth += FRAME_SLOT_SIZE;
        emit_frame_state(emitter, depth, true);
    }
    move_stack_pointer(emitter, X64_SUB_IMMEDIATE, frame->size - depth, frame->size);
}

void x64_emit_epilogue(Emitter *emitter) {
    const Frame *frame = &emitter->frame;
    uint32_t depth = frame->saved_size;
    move_stack_pointer(emitter, X64_ADD_IMMEDIATE, frame->size - depth, depth);
    for (RegisterMask rest = frame->saved; rest != 0;) {
        Register highest = 63 - __builtin_clzll(rest);
        rest &= ~register_bit(highest);
        x64_encode_pop(&emitter->assembler, highest);
        depth -= FRAME_SLOT_SIZE;
        emit_frame_state(emitter, depth, true);
    }
}
