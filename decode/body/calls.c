// Calls and tail calls: direct, through a table, and through a reference.
#include "decode/body/decoder.h"
#include "decode/ssa/inlining.h"

// Reads the immediates, pops the operand that selects the callee if there is one, and gives the
// callee's type.
ALWAYS_INLINE TypeIndex read_callee(BodyDecoder *body, SsaWasmOperation *call) {
    Reader *reader = &body->reader;
    const Module *module = body->module;
    if (opcode_info(call->opcode)->immediate == IMMEDIATE_FUNCTION) {
        call->index = read_index(reader, module->function_count, "function");
        return module->functions[call->index].type;
    }
    call->index = read_type_index(reader, module, FORM_FUNCTION);
    if (opcode_info(call->opcode)->immediate == IMMEDIATE_TYPE) {
        pop_operand(body, NULLABLE_TYPE(heap_of_index(call->index)));
        return call->index;
    }
    call->second_index = read_index(reader, module->table_count, "table");
    const Table *table = &module->tables[call->second_index];
    if (!type_is_subtype(module->types, table->element_type, TYPE_FUNCREF)) {
        REJECT(body, "type mismatch: table %u holds %s, not functions", call->second_index,
               type_name(table->element_type).text);
    }
    pop_operand(body, limits_address_type(&table->limits));
    return call->index;
}

// Reads a call and pops its operands. Gives their number.
ALWAYS_INLINE uint32_t read_call(BodyDecoder *body, SsaWasmOperation *call,
                                 const FunctionType **type) {
    *type = &body->module->types[read_callee(body, call)].function;
    pop_operands(body, (*type)->parameters, (*type)->parameter_count);
    return (*type)->parameter_count + (opcode_info(call->opcode)->immediate != IMMEDIATE_FUNCTION);
}

static bool try_inlining(BodyDecoder *body, uint32_t callee) {
    CallContext context = {
        .caller = body->function,
        .inlining_depth = body->inlining_depth,
        .loop_depth = body->flow.loop_depth,
        .handler = innermost(body)->handler,
        .never_returns = body->reader.next < body->reader.end &&
                         opcode_from_byte(*body->reader.next) == OPCODE_UNREACHABLE,
    };
    if (!choose_to_inline(body->module, callee, &context, &body->build->inlining_budget)) {
        return false;
    }
    inline_call(body, callee);
    return true;
}

void decode_call(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation call = {.opcode = opcode};
    const FunctionType *type = NULL;
    uint32_t count = read_call(body, &call, &type);
    SsaValue value = NO_VALUE;
    body->has_calls = true;
    if (body->flow.is_live) {
        body->charged_block = NO_BLOCK; // what follows may never run, so it is not paid for yet
        if (opcode == OPCODE_CALL && try_inlining(body, call.index)) {
            return;
        }
        value = ssa_wasm(body->flow.builder, SSA_WASM, SSA_VOID, &call, popped_values(body), count);
    }
    if (innermost(body)->handler != NULL) {
        flow_catch(&body->flow, innermost(body)->handler);
    }
    push_results(body, value, type->results, type->result_count);
}

void decode_tail_call(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation call = {.opcode = opcode};
    const FunctionType *type = NULL;
    uint32_t count = read_call(body, &call, &type);
    body->has_tail_calls = true;
    poll_for_interruption(body);
    TypeList returned = branch_types(&body->constructs.items[0]);
    if (type->result_count != returned.count ||
        !types_are_subtypes(body->module, type->results, returned.types, returned.count)) {
        REJECT(body, "type mismatch: the callee of a tail call has other results than its caller");
    }
    if (body->flow.is_live) {
        ssa_wasm(body->flow.builder, SSA_WASM_TAIL_CALL, SSA_VOID, &call, popped_values(body),
                 count);
    }
    flow_leave(&body->flow);
    mark_unreachable(body);
}
