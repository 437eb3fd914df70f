// Recognizes a dispatcher, and the jumps that go through it.
//
// Wasm has no goto. Go, and LLVM for a loop with several entries, put the targets in the cases of
//
//   loop  block* local.get $selector  br_table
//
// and write a jump as `i32.const CASE  local.set $selector  br $loop`. The flow is told where such
// a jump ends up. The body is valid, so reading ahead or again raises nothing.
#include "decode/body/decoder.h"

void look_for_dispatch(BodyDecoder *body, Label *loop) {
    Reader ahead = body->reader;
    Opcode opcode = read_opcode(&ahead);
    while (opcode == OPCODE_BLOCK && accept_byte(&ahead, TYPE_CODE_EMPTY)) {
        opcode = read_opcode(&ahead);
    }
    if (opcode != OPCODE_LOCAL_GET || loop->arity > 0) {
        return;
    }
    uint32_t selector = read_u32(&ahead);
    if (selector < body->ready_count && read_opcode(&ahead) == OPCODE_BR_TABLE) {
        flow_expect_dispatch(&body->flow, loop, &body->locals[selector]);
    }
}

Label *chosen_case(const BodyDecoder *body, const Dispatch *dispatch) {
    Reader again = body->reader;
    again.next = body->last_constant;
    if (again.next == NULL) {
        return NULL;
    }
    read_opcode(&again);
    uint32_t index = (uint32_t)read_integer(&again, 32);
    if (read_opcode(&again) != OPCODE_LOCAL_SET ||
        &body->locals[read_u32(&again)] != dispatch->selector || again.next != body->place) {
        return NULL;
    }
    Label *chosen = dispatch->cases[MIN(index, dispatch->case_count - 1)];
    return chosen->is_loop ? NULL : chosen;
}
