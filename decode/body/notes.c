// Declares a body's locals to debug information. flow_write notes what they are given later.
#include "wasm/ssa/notes.h"

#include "decode/body/decoder.h"

Variable variable_of_local(const BodyDecoder *body, uint32_t index) {
    const Local *local = &body->locals[index];
    return (Variable){
        .body = body->position_bias + body->function->body_offset,
        .local = index,
        .frame_offset = local->place,
        .type = ssa_type_of(body->module->types, local->type),
        .is_reference = type_is_reference(local->type),
        .is_parameter = index < body->module->types[body->function->type].function.parameter_count,
    };
}

static void declare_local(BodyDecoder *body, uint32_t index) {
    SsaFunction *function = body->flow.builder->function;
    Local *local = &body->locals[index];
    local->variable = function->notes->variables.count;
    VECTOR_PUSH(function->arena, &function->notes->variables, variable_of_local(body, index));
    // An inlined local that starts with no value must not keep that of an earlier call.
    if (local->value != NO_VALUE || body->inlining_depth > 0) {
        ssa_add_note(function, local->variable, local->is_in_frame ? VALUE_IN_FRAME : local->value);
    }
}

void declare_locals(BodyDecoder *body) {
    body->flow.takes_notes = true;
    for (uint32_t index = 0; index < body->local_count; index = next_used_local(body, index)) {
        declare_local(body, index);
    }
}

void retire_locals(const BodyDecoder *body) {
    for (uint32_t index = 0; index < body->ready_count; index++) {
        if (body->locals[index].value != NO_VALUE) {
            ssa_add_note(body->flow.builder->function, body->locals[index].variable, NO_VALUE);
        }
    }
}
