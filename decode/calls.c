// Calls and tail calls: direct, through a table, and through a reference. Also the choice of
// which calls to inline.
#include "decode/body.h"
#include "wasm/limits.h"

// The largest bodies, in bytes, that are inlined. Larger ones save more calls, and cost compile
// time and code size at each one.
enum {
    INLINED_ANYWHERE = 24, // about as much code as the call itself
    INLINED_WHEN_HOT = 80,
    INLINED_LEAF_WHEN_HOT = 200, // a leaf also frees its caller's loop from saving registers
};

// The survey has budgeted one edge to the handler for each call, and an inlined body may add many.
enum {
    MOST_LOCALS_SAVED_FOR_INLINED_THROW = 64
};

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

// Whether it looks like __multi3, which has the place for a product and the words of two factors.
// Lowering leaves little of it, above all where the high words are zero.
static bool is_wide_multiply(const Module *module, const Function *callee) {
    static const ValueType words[] = {TYPE_I64, TYPE_I64, TYPE_I64, TYPE_I64};
    const FunctionType *type = &module->types[callee->type].function;
    return type->parameter_count == 1 + COUNT_OF(words) && type->result_count == 0 &&
           memcmp(type->parameters + 1, words, sizeof words) == 0 && !callee->has_calls &&
           !callee->has_loops;
}

// In bytes of the caller's budget.
static uint32_t inlining_cost(const Module *module, const Function *callee) {
    return is_wide_multiply(module, callee) ? MIN(callee->body_size, INLINED_ANYWHERE)
                                            : callee->body_size;
}

static bool is_worth_inlining(const BodyDecoder *body, const Function *callee) {
    const Reader *reader = &body->reader;
    if (!callee->can_be_inlined || opcode_from_byte(*reader->next) == OPCODE_UNREACHABLE) {
        return false;
    }
    const Label *handler = innermost(body)->handler;
    if (handler != NULL && handler->carried.count > MOST_LOCALS_SAVED_FOR_INLINED_THROW) {
        return false;
    }
    uint32_t cost = inlining_cost(body->module, callee);
    if (cost > body->build->inlining_budget) {
        return false;
    }
    if (body->flow.loop_depth == 0 && callee != body->function) {
        return cost <= INLINED_ANYWHERE;
    }
    bool is_plain_leaf = !callee->has_calls && !callee->has_loops;
    return cost <= (is_plain_leaf ? INLINED_LEAF_WHEN_HOT : INLINED_WHEN_HOT);
}

static bool try_inlining(BodyDecoder *body, uint32_t index) {
    Build *build = body->build;
    const Function *callee = &body->module->functions[index];
    if (build->inlining_budget == 0 || body->inlining_depth == MAX_INLINING_DEPTH ||
        !is_worth_inlining(body, callee)) {
        return false;
    }
    build->inlining_budget -= inlining_cost(body->module, callee);
    inline_call(body, index);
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
