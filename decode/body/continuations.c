// Stack switching. Each instruction sends its operands, calls the runtime, and receives its
// results, as wasm/abi/continuations.h describes. The clauses of a resume become a chain of tests
// after it.
#include "wasm/abi/continuations.h"

#include "decode/body/decoder.h"

// The first `count` parameters of a function type, or its results.
typedef struct PassedList {
    TypeIndex type;
    uint32_t count;
    bool are_results;
} PassedList;

static const FunctionType *function_at(const BodyDecoder *body, TypeIndex index) {
    return &body->module->types[index].function;
}

static PassedList parameters_of(const BodyDecoder *body, TypeIndex function) {
    return (PassedList){function, function_at(body, function)->parameter_count, false};
}

static PassedList results_of(const BodyDecoder *body, TypeIndex function) {
    return (PassedList){function, function_at(body, function)->result_count, true};
}

static const ValueType *types_of(const BodyDecoder *body, PassedList list) {
    const FunctionType *type = function_at(body, list.type);
    return list.are_results ? type->results : type->parameters;
}

// ---- Passing values -----------------------------------------------------------------------------

// The operand has just been popped.
static void send(BodyDecoder *body, uint32_t slot, const SsaValue *operand) {
    Flow *flow = &body->flow;
    if (flow->is_live) {
        SsaValue value = flow_builds_plain(flow)
                             ? load_slot(flow, slot_of(flow, operand), operand_type(flow, operand))
                             : *operand;
        SsaWasmOperation operation = {.opcode = WASM_SEND, .index = slot};
        ssa_wasm(flow->builder, SSA_WASM, SSA_VOID, &operation, &value, 1);
    }
}

static void send_operand(BodyDecoder *body, uint32_t slot, ValueType type) {
    pop_operand(body, type);
    send(body, slot, popped_values(body));
}

static void move_passed(BodyDecoder *body, ListMove kind, PassedList list, const SsaValue *first) {
    Flow *flow = &body->flow;
    move_list(flow, kind, list.type, slot_of(flow, first),
              ssa_constant(flow->builder, SSA_I64, list.count));
}

static bool moves_as_block(const BodyDecoder *body, PassedList list) {
    return flow_builds_plain(&body->flow) && list.count > MOST_PLAIN_OPERANDS;
}

static void send_list(BodyDecoder *body, PassedList list) {
    const SsaValue *operands = pop_operands(body, types_of(body, list), list.count);
    if (moves_as_block(body, list)) {
        move_passed(body, LIST_SEND_PARAMETERS, list, operands);
        return;
    }
    for (uint32_t index = 0; index < list.count && body->flow.is_live; index++) {
        send(body, FIRST_VALUE_SLOT + index, &operands[index]);
    }
}

static SsaValue read_slot(BodyDecoder *body, const SsaWasmOperation *operation, ValueType type) {
    return body->flow.is_live ? ssa_wasm(body->flow.builder, SSA_WASM,
                                         ssa_type_of(body->module->types, type), operation, NULL, 0)
                              : NO_VALUE;
}

static void receive(BodyDecoder *body, uint32_t slot, ValueType type, bool gives_type) {
    SsaWasmOperation operation = {
        .opcode = WASM_RECEIVE, .index = slot, .type = gives_type ? type : 0};
    push_operand(body, type, read_slot(body, &operation, type));
    if (flow_builds_plain(&body->flow)) {
        const SsaValue *value = popped_values(body) - 1;
        store_slot(&body->flow, slot_of(&body->flow, value), *value);
    }
}

static void receive_list(BodyDecoder *body, PassedList list) {
    const ValueType *types = types_of(body, list);
    if (moves_as_block(body, list)) {
        move_passed(body, list.are_results ? LIST_RECEIVE_RESULTS : LIST_RECEIVE_PARAMETERS, list,
                    push_types(body, types, list.count));
    } else if (!body->flow.is_live) {
        push_types(body, types, list.count);
    } else {
        count_values(body, list.count);
        for (uint32_t index = 0; index < list.count; index++) {
            receive(body, FIRST_VALUE_SLOT + index, types[index], false);
        }
    }
}

static void call_runtime(BodyDecoder *body, const SsaWasmOperation *operation) {
    body->last_call = body->place;
    finish_operation(body, operation, 0, NO_RESULT);
    if (operation->opcode >= OPCODE_SUSPEND) {
        body->charged_block = NO_BLOCK; // what follows may never run, so it is not paid for yet
        if (innermost(body)->handler != NULL) {
            flow_catch(&body->flow, innermost(body)->handler);
        }
    }
}

// ---- Types --------------------------------------------------------------------------------------

static TypeIndex read_continuation_type(BodyDecoder *body) {
    return read_type_index(&body->reader, body->module, FORM_CONTINUATION);
}

static TypeIndex function_of(const BodyDecoder *body, TypeIndex continuation) {
    return continuation_function(body->module->types, continuation);
}

static TypeIndex read_tag_type(BodyDecoder *body, uint32_t *tag) {
    *tag = read_index(&body->reader, body->module->tag_count, "tag");
    return body->module->tags[*tag].type;
}

// The continuation type that the last of these refers to.
static TypeIndex last_continuation(const BodyDecoder *body, TypeList list, const char *owner) {
    ValueType last = list.count > 0 ? list.types[list.count - 1] : TYPE_BOTTOM;
    if (!type_is_reference(last) || !heap_is_defined(type_heap(last))) {
        REJECT(body, "type mismatch: %s must end in a reference to a continuation type", owner);
    }
    TypeIndex index = heap_index(type_heap(last));
    check_type_form(&body->reader, body->place, body->module, index, FORM_CONTINUATION);
    return index;
}

static bool are_subtypes(BodyDecoder *body, PassedList subs, const ValueType *supers,
                         uint32_t count) {
    count_values(body, count);
    return subs.count == count &&
           types_are_subtypes(body->module, types_of(body, subs), supers, count);
}

static bool results_fit(BodyDecoder *body, TypeIndex sub, TypeIndex super) {
    const FunctionType *type = function_at(body, super);
    return are_subtypes(body, results_of(body, sub), type->results, type->result_count);
}

// ---- Instructions -------------------------------------------------------------------------------

static void decode_cont_new(BodyDecoder *body) {
    SsaWasmOperation operation = {.opcode = OPCODE_CONT_NEW, .index = read_continuation_type(body)};
    send_operand(body, SUBJECT_SLOT,
                 NULLABLE_TYPE(heap_of_index(function_of(body, operation.index))));
    call_runtime(body, &operation);
    receive(body, SUBJECT_SLOT, REFERENCE_TYPE(heap_of_index(operation.index)), false);
}

static void decode_cont_bind(BodyDecoder *body) {
    SsaWasmOperation operation = {.opcode = OPCODE_CONT_BIND,
                                  .index = read_continuation_type(body)};
    operation.second_index = read_continuation_type(body);
    PassedList bound = parameters_of(body, function_of(body, operation.index));
    PassedList rest = parameters_of(body, function_of(body, operation.second_index));
    bound.count -= rest.count;
    if (rest.count > function_at(body, bound.type)->parameter_count ||
        (rest.count > 0 &&
         !are_subtypes(body, rest, types_of(body, bound) + bound.count, rest.count)) ||
        !results_fit(body, bound.type, rest.type)) {
        REJECT(body, "type mismatch: no arguments make a continuation of type %u one of type %u",
               operation.index, operation.second_index);
    }
    send_operand(body, SUBJECT_SLOT, NULLABLE_TYPE(heap_of_index(operation.index)));
    send_list(body, bound);
    call_runtime(body, &operation);
    receive(body, SUBJECT_SLOT, REFERENCE_TYPE(heap_of_index(operation.second_index)), false);
}

static void decode_suspend(BodyDecoder *body) {
    SsaWasmOperation operation = {.opcode = OPCODE_SUSPEND};
    TypeIndex tag_type = read_tag_type(body, &operation.index);
    // Its helper would take several loads to find this.
    operation.second_index = function_at(body, tag_type)->parameter_count;
    send_list(body, parameters_of(body, tag_type));
    call_runtime(body, &operation);
    receive_list(body, results_of(body, tag_type));
}

// A switch hands its own results to another continuation, and the other way round. So those of the
// tag must be the very same as the resume's.
static void decode_switch_clause(BodyDecoder *body, TypeIndex resumed, TypeIndex tag_type) {
    if (function_at(body, tag_type)->parameter_count != 0 ||
        !results_fit(body, tag_type, resumed) || !results_fit(body, resumed, tag_type)) {
        REJECT(body, "type mismatch: a switch clause needs a tag with no parameters, and with the "
                     "results of its resume");
    }
}

static void decode_suspend_clause(BodyDecoder *body, TypeIndex resumed, TypeIndex tag_type,
                                  uint32_t number) {
    const Construct *target = read_label(body);
    TypeList taken = branch_types(target);
    TypeIndex continuation = last_continuation(body, taken, "the label of a clause");
    const FunctionType *tag = function_at(body, tag_type);
    PassedList payload = parameters_of(body, tag_type);
    if (!are_subtypes(body, payload, taken.types, taken.count - 1) ||
        !are_subtypes(body, parameters_of(body, function_of(body, continuation)), tag->results,
                      tag->result_count) ||
        !results_fit(body, resumed, function_of(body, continuation))) {
        REJECT(body, "type mismatch: a clause passes values that its label does not take");
    }
    Flow *flow = &body->flow;
    Condition is_chosen = {NO_VALUE, true, BRANCH_UNKNOWN};
    if (flow->is_live) {
        SsaWasmOperation outcome = {.opcode = WASM_RECEIVE, .index = SUBJECT_SLOT};
        is_chosen.value =
            ssa_binary(flow->builder, SSA_EQ, SSA_I32, read_slot(body, &outcome, TYPE_I32),
                       ssa_constant(flow->builder, SSA_I32, number));
    }
    Label *next = flow_open_label(flow, 0);
    flow_branch(flow, next, popped_values(body), is_chosen);
    receive_list(body, payload);
    receive(body, FIRST_VALUE_SLOT + payload.count, REFERENCE_TYPE(heap_of_index(continuation)),
            true);
    body->height -= taken.count;
    flow_jump(flow, target->label, popped_values(body));
    flow_bind(flow, next, popped_values(body));
}

static void decode_resume(BodyDecoder *body, Opcode opcode) {
    Reader *reader = &body->reader;
    SsaWasmOperation operation = {.opcode = opcode, .index = read_continuation_type(body)};
    TypeIndex resumed = function_of(body, operation.index);
    send_operand(body, SUBJECT_SLOT, NULLABLE_TYPE(heap_of_index(operation.index)));
    if (opcode == OPCODE_RESUME) {
        send_list(body, parameters_of(body, resumed));
    } else if (opcode == OPCODE_RESUME_THROW) {
        operation.second_index = read_exception_tag(body);
        send_list(body, parameters_of(body, body->module->tags[operation.second_index].type));
    } else {
        send_operand(body, FIRST_VALUE_SLOT, TYPE_EXNREF);
    }
    operation.offset = (uint64_t)(reader->next - reader->file.data);
    call_runtime(body, &operation);

    uint32_t count = read_count(reader, UINT32_MAX, "clauses");
    for (uint32_t index = 0; index < count; index++) {
        uint8_t kind = read_byte(reader, "a clause");
        if (kind > ON_SWITCH) {
            MALFORMED(reader, reader->next - 1, "malformed clause %u: expected 0 or 1", kind);
        }
        uint32_t tag = 0;
        TypeIndex tag_type = read_tag_type(body, &tag);
        if (kind == ON_SWITCH) {
            decode_switch_clause(body, resumed, tag_type);
        } else {
            decode_suspend_clause(body, resumed, tag_type, FIRST_CLAUSE + index);
        }
    }
    receive_list(body, results_of(body, resumed));
}

static void decode_switch(BodyDecoder *body) {
    SsaWasmOperation operation = {.opcode = OPCODE_SWITCH, .index = read_continuation_type(body)};
    TypeIndex tag_type = read_tag_type(body, &operation.second_index);
    PassedList arguments = parameters_of(body, function_of(body, operation.index));
    TypeIndex own = function_of(
        body, last_continuation(body, (TypeList){types_of(body, arguments), arguments.count},
                                "the parameters of a switch's target"));
    if (function_at(body, tag_type)->parameter_count != 0 ||
        !results_fit(body, arguments.type, tag_type) || !results_fit(body, tag_type, own)) {
        REJECT(body, "type mismatch in switch tag %u", operation.second_index);
    }
    arguments.count--;
    send_operand(body, SUBJECT_SLOT, NULLABLE_TYPE(heap_of_index(operation.index)));
    send_list(body, arguments);
    call_runtime(body, &operation);
    receive_list(body, parameters_of(body, own));
}

void decode_continuation_instruction(BodyDecoder *body, Opcode opcode) {
    switch (opcode) {
    case OPCODE_CONT_NEW:
        decode_cont_new(body);
        break;
    case OPCODE_CONT_BIND:
        decode_cont_bind(body);
        break;
    case OPCODE_SUSPEND:
        decode_suspend(body);
        break;
    case OPCODE_SWITCH:
        decode_switch(body);
        break;
    default:
        decode_resume(body, opcode);
        break;
    }
}
