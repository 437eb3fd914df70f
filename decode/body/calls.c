// Calls and tail calls: direct, through a table, and through a reference.
#include "decode/body/decoder.h"
#include "decode/ssa/inlining.h"

// Threads validate in any order, and the outcome is the same.
static void note_caller(const BodyDecoder *body, Function *callee) {
    uint32_t offset = (uint32_t)(body->place - body->reader.file.data);
    uint32_t seen = atomic_load_explicit(&callee->sole_call, memory_order_relaxed);
    if (seen != NO_INDEX &&
        !(seen == 0 && atomic_compare_exchange_strong(&callee->sole_call, &seen, offset)) &&
        seen != offset) {
        atomic_store_explicit(&callee->sole_call, NO_INDEX, memory_order_relaxed);
    }
}

// Reads the immediates, pops the operand that selects the callee if there is one, and gives the
// callee's type.
ALWAYS_INLINE TypeIndex read_callee(BodyDecoder *body, SsaWasmOperation *call) {
    Reader *reader = &body->reader;
    const Module *module = body->module;
    if (opcode_info(call->opcode)->immediate == IMMEDIATE_FUNCTION) {
        const uint8_t *place = reader->next;
        call->index = (uint32_t)read_often_long(reader, 32);
        if (UNLIKELY(call->index >= module->function_count)) {
            raise_unknown_index(reader, place, "function", call->index, module->function_count);
        }
        if (!module->bodies_are_valid) {
            note_caller(body, &module->functions[call->index]);
        }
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

ALWAYS_INLINE bool try_inlining(BodyDecoder *body, uint32_t callee) {
    const Label *loop = innermost(body)->loop;
    CallContext context = {
        .compiled = &body->module->functions[body->flow.builder->function->index],
        .inlining_depth = body->inlining_depth,
        .loop_size = loop != NULL ? loop->size : 0,
        .heat = UNLIKELY(body->counts != NULL) ? counted_heat(body) : CALL_UNCOUNTED,
        .handler = innermost(body)->handler,
        .never_returns = body->reader.next < body->reader.end &&
                         opcode_from_byte(*body->reader.next) == OPCODE_UNREACHABLE,
        .is_metered = body->build->is_metered,
    };
    Build *build = body->build;
    uint32_t *budget = context.heat == CALL_HOT ? &build->hot_budget : &build->inlining_budget;
    Inlining how = choose_inlining(body->module, callee, &context, budget);
    if (how != INLINE_NOTHING) {
        inline_call(body, callee, how);
    }
    return how != INLINE_NOTHING;
}

// The operands have just been popped.
ALWAYS_INLINE void finish_call(BodyDecoder *body, const SsaWasmOperation *call,
                               const FunctionType *type, uint32_t count) {
    SsaValue value = NO_VALUE;
    body->last_call = body->place;
    if (body->flow.is_live) {
        body->charged_block = NO_BLOCK; // what follows may never run, so it is not paid for yet
        if (flow_builds_plain(&body->flow)) {
            plain_call(body, SSA_WASM, call);
            return;
        }
        if (call->opcode == OPCODE_CALL && body->module->functions[call->index].can_be_inlined &&
            try_inlining(body, call->index)) {
            return;
        }
        value = ssa_wasm(body->flow.builder, SSA_WASM, SSA_VOID, call, popped_values(body), count);
    }
    if (innermost(body)->handler != NULL) {
        flow_catch(&body->flow, innermost(body)->handler);
    }
    push_results(body, value, type->results, type->result_count);
}

static SsaValue is_callee(SsaBuilder *builder, const SsaWasmOperation *call, SsaValue selector,
                          uint32_t function) {
    if (call->opcode == OPCODE_CALL_INDIRECT) {
        SsaWasmOperation get = {.opcode = WASM_TABLE_CALLEE, .index = call->second_index};
        selector = ssa_wasm(builder, SSA_WASM, SSA_I64, &get, &selector, 1);
    }
    SsaWasmOperation reference = {.opcode = OPCODE_REF_FUNC, .index = function};
    return ssa_binary(builder, SSA_EQ, SSA_I32, selector,
                      ssa_wasm(builder, SSA_WASM, SSA_I64, &reference, NULL, 0));
}

// An indirect call that nearly always reaches one small function tests for it, and calls it
// directly, so that it can be inlined. False if this is no such call.
__attribute__((noinline)) static bool call_likely_callee(BodyDecoder *body,
                                                         const SsaWasmOperation *call,
                                                         const FunctionType *type, uint32_t count) {
    const Module *module = body->module;
    Flow *flow = &body->flow;
    SsaBranchHint hint = BRANCH_UNKNOWN;
    uint32_t likely = likely_target(body, &hint);
    Condition is_other = {NO_VALUE, true, hint};
    if (call->opcode == OPCODE_CALL || likely >= module->function_count ||
        module->functions[likely].type != call->index ||
        !is_inlined_when_hot(&module->functions[likely])) {
        return false;
    }
    size_t height = body->height;
    const SsaValue *operands =
        arena_copy(body->arena, popped_values(body), count, sizeof(SsaValue));
    Label *done = flow_open_label(flow, type->result_count);
    Label *other = flow_open_label(flow, 0);
    if (flow->is_live) {
        is_other.value = is_callee(flow->builder, call, operands[count - 1], likely);
    }
    flow_branch(flow, other, NULL, is_other);
    SsaWasmOperation direct = {.opcode = OPCODE_CALL, .index = likely};
    const SsaWasmOperation *calls[] = {&direct, call};
    for (uint32_t way = 0; way < COUNT_OF(calls); way++) {
        body->height = height;
        memcpy(popped_values(body), operands, count * sizeof *operands);
        finish_call(body, calls[way], type, type->parameter_count + way);
        flow_jump(flow, done, body->values + height);
        flow_bind(flow, calls[way] == &direct ? other : done, body->values + height);
    }
    return true;
}

// Toolchains keep the C stack pointer there, so this must cost no more than a global.
__attribute__((noinline)) static void access_thread_slot(BodyDecoder *body, uint32_t function,
                                                         const FunctionType *type) {
    bool reads = type->result_count > 0;
    SsaWasmOperation access = {
        .opcode = reads ? OPCODE_GLOBAL_GET : OPCODE_GLOBAL_SET,
        .index = NO_INDEX,
        .second_index = body->module->functions[function].thread_slot - 1U,
    };
    finish_operation(body, &access, !reads, reads ? type->results[0] : NO_RESULT);
}

void decode_call(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation call = {.opcode = opcode};
    const FunctionType *type = NULL;
    uint32_t count = read_call(body, &call, &type);
    if (opcode == OPCODE_CALL && UNLIKELY(body->module->functions[call.index].thread_slot != 0) &&
        !flow_builds_plain(&body->flow)) {
        access_thread_slot(body, call.index, type);
        return;
    }
    if (LIKELY(body->counts == NULL) || !call_likely_callee(body, &call, type, count)) {
        finish_call(body, &call, type, count);
    }
}

void decode_tail_call(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation call = {.opcode = opcode};
    const FunctionType *type = NULL;
    uint32_t count = read_call(body, &call, &type);
    body->has_tail_calls = true;
    poll_for_interruption(body);
    TypeList returned = branch_types(&body->constructs.items[0]);
    count_values(body, returned.count);
    if (type->result_count != returned.count ||
        !types_are_subtypes(body->module, type->results, returned.types, returned.count)) {
        REJECT(body, "type mismatch: the callee of a tail call has other results than its caller");
    }
    if (flow_builds_plain(&body->flow)) {
        plain_call(body, SSA_WASM_TAIL_CALL, &call);
    } else if (body->flow.is_live) {
        ssa_wasm(body->flow.builder, SSA_WASM_TAIL_CALL, SSA_VOID, &call, popped_values(body),
                 count);
    }
    flow_leave(&body->flow);
    mark_unreachable(body);
}
