// Exception handling: try_table, and the legacy try, which builds the same form.
//
// Whatever throws inside either one lands at a label that takes the exception. A chain of tag tests
// follows it, and what no clause takes jumps to the next handler out, or is thrown again.
#include "decode/body/decoder.h"

uint32_t read_exception_tag(BodyDecoder *body) {
    uint32_t tag = read_index(&body->reader, body->module->tag_count, "tag");
    if (module_tag_type(body->module, tag)->result_count != 0) {
        REJECT(body, "non-empty tag result type: tag %u cannot be that of an exception", tag);
    }
    return tag;
}

static bool is_catch_arm(const Construct *construct) {
    return construct->opcode == OPCODE_CATCH || construct->opcode == OPCODE_CATCH_ALL;
}

static void begin_try(BodyDecoder *body, Opcode opcode, const FunctionType *type) {
    Construct *construct = begin_construct(body, opcode, type);
    construct->next_arm = flow_open_handler(&body->flow);
    construct->handler = construct->next_arm;
    construct->clause_count = 0;
}

static CatchClause read_clause(BodyDecoder *body) {
    CatchClause clause = {.kind = read_byte(&body->reader, "a catch clause")};
    if (clause.kind > (CATCH_ANY_TAG | CATCH_WITH_REFERENCE)) {
        MALFORMED(&body->reader, body->reader.next - 1,
                  "malformed catch clause %u: expected 0 to 3", clause.kind);
    }
    FunctionType payload = {0};
    if (!(clause.kind & CATCH_ANY_TAG)) {
        clause.tag = read_exception_tag(body);
        payload = *module_tag_type(body->module, clause.tag);
    }
    const Construct *target = read_label(body);
    TypeList taken = branch_types(target);
    uint32_t count = payload.parameter_count;
    bool has_reference = clause.kind & CATCH_WITH_REFERENCE;
    count_values(body, count);
    if (taken.count != count + has_reference ||
        !types_are_subtypes(body->module, payload.parameters, taken.types, count) ||
        (has_reference &&
         !type_is_subtype(body->module->types, REFERENCE_TYPE(HEAP_EXN), taken.types[count]))) {
        REJECT(body, "type mismatch: a catch clause passes values that its label does not take");
    }
    clause.target = target->label;
    return clause;
}

static void decode_try_table(BodyDecoder *body) {
    FunctionType type = read_block_type(body);
    uint32_t count = read_count(&body->reader, UINT32_MAX, "catch clauses");
    CatchClause *clauses = ARENA_ARRAY(body->arena, CatchClause, count);
    for (uint32_t index = 0; index < count; index++) {
        clauses[index] = read_clause(body);
    }
    begin_try(body, OPCODE_TRY_TABLE, &type);
    innermost(body)->clauses = clauses;
    innermost(body)->clause_count = count;
}

// Continues where the innermost construct's exception is next matched, outside of its protection.
static void begin_matching(BodyDecoder *body) {
    Construct *construct = innermost(body);
    construct->handler = construct[-1].handler;
    construct->exception = NO_VALUE;
    flow_bind(&body->flow, construct->next_arm, &construct->exception);
    if (flow_builds_plain(&body->flow)) {
        construct->exception = flow_caught(&body->flow);
    }
}

// Pushes the exception's payload if it has the tag, and else goes on to the next arm.
static void match_tag(BodyDecoder *body, uint32_t tag) {
    Construct *construct = innermost(body);
    Flow *flow = &body->flow;
    const SsaValue *exception = &construct->exception;
    SsaWasmOperation operation = {.opcode = WASM_HAS_TAG, .index = tag};
    Condition has_tag = {NO_VALUE, true, BRANCH_UNKNOWN};
    if (flow->is_live) {
        has_tag.value = ssa_wasm(flow->builder, SSA_WASM, SSA_I32, &operation, exception, 1);
    }
    construct->next_arm = flow_open_handler(flow);
    flow_branch(flow, construct->next_arm, exception, has_tag);

    const FunctionType *type = module_tag_type(body->module, tag);
    if (flow_builds_plain(flow) && type->parameter_count > MOST_PLAIN_OPERANDS) {
        const SsaValue *first = push_types(body, type->parameters, type->parameter_count);
        move_list(flow, LIST_FROM_EXCEPTION, tag, slot_of(flow, first), *exception);
        return;
    }
    SsaValue payload = NO_VALUE;
    if (flow->is_live && type->parameter_count > 0) {
        operation.opcode = WASM_PAYLOAD;
        payload = ssa_wasm(flow->builder, SSA_WASM, SSA_VOID, &operation, exception, 1);
    }
    push_results(body, payload, type->parameters, type->parameter_count);
    for (uint32_t left = type->parameter_count; flow_builds_plain(flow) && left > 0; left--) {
        const SsaValue *value = popped_values(body) - left;
        store_slot(flow, slot_of(flow, value), *value);
    }
}

// Throws with the operands just popped.
static void build_throw(BodyDecoder *body, const SsaWasmOperation *operation, uint32_t count,
                        Label *handler) {
    finish_operation(body, operation, count, NO_RESULT);
    if (handler != NULL) {
        flow_catch(&body->flow, handler);
    }
    flow_trap(&body->flow, TRAP_UNREACHABLE);
}

static void throw_exception(BodyDecoder *body, SsaValue exception, Label *handler) {
    *popped_values(body) = exception;
    build_throw(body, &(SsaWasmOperation){.opcode = OPCODE_THROW_REF}, 1, handler);
}

// Passes on an exception that has been caught. Within the function that is only a jump.
static void pass_on(BodyDecoder *body, SsaValue exception, Label *handler) {
    if (handler != NULL) {
        flow_jump(&body->flow, handler, &exception);
    } else {
        throw_exception(body, exception, NULL);
    }
}

void finish_handler(BodyDecoder *body) {
    const Construct *construct = innermost(body);
    begin_matching(body);
    for (uint32_t index = 0; index < construct->clause_count; index++) {
        const CatchClause *clause = &construct->clauses[index];
        bool has_tag = !(clause->kind & CATCH_ANY_TAG);
        if (has_tag) {
            match_tag(body, clause->tag);
        }
        push_operand(body, TYPE_EXNREF, construct->exception); // passed if the label takes it
        if (flow_builds_plain(&body->flow) && (clause->kind & CATCH_WITH_REFERENCE)) {
            store_slot(&body->flow, slot_of(&body->flow, popped_values(body) - 1),
                       construct->exception);
        }
        body->height = body->floor;
        flow_jump(&body->flow, clause->target, popped_values(body));
        if (has_tag) {
            begin_matching(body);
        }
    }
    pass_on(body, construct->exception, construct->handler);
}

// On the plain path, an arm's exception lasts in the slot after that of the arm around it.
static void keep_exception(BodyDecoder *body) {
    IndexVector *open = &body->open_catches;
    uint32_t depth = body->constructs.count - 1;
    while (open->count > 0 && (VECTOR_LAST(open) >= depth ||
                               !is_catch_arm(&body->constructs.items[VECTOR_LAST(open)]))) {
        open->count--;
    }
    Construct *arm = innermost(body);
    if (flow_builds_plain(&body->flow)) {
        arm->exception_slot = body->flow.superblocks->first_catch_slot + open->count;
        store_slot(&body->flow, arm->exception_slot, arm->exception);
    }
    VECTOR_PUSH(body->arena, open, depth);
    body->most_open_catches = MAX(body->most_open_catches, open->count);
}

static void decode_catch(BodyDecoder *body, Opcode opcode) {
    Opcode arm = innermost(body)->opcode;
    if (arm != OPCODE_TRY && arm != OPCODE_CATCH) {
        raise_misplaced(body, opcode, "a try, before any catch_all");
    }
    leave_arm(body, opcode);
    begin_matching(body);
    if (body->is_plain) {
        keep_exception(body);
    }
    if (opcode == OPCODE_CATCH) {
        match_tag(body, read_exception_tag(body));
    }
}

static void decode_delegate(BodyDecoder *body) {
    const Construct *construct = innermost(body);
    if (construct->opcode != OPCODE_TRY) {
        raise_misplaced(body, OPCODE_DELEGATE, "a try that has no catch");
    }
    uint32_t depth = read_index(&body->reader, body->constructs.count - 1, "label");
    leave_arm(body, OPCODE_DELEGATE);
    begin_matching(body);
    pass_on(body, construct->exception, (construct - 1 - depth)->handler);
    end_construct(body);
}

static void decode_rethrow(BodyDecoder *body) {
    const Construct *source = read_label(body);
    if (!is_catch_arm(source)) {
        REJECT(body, "invalid rethrow label: expected that of a catch");
    }
    if (flow_builds_plain(&body->flow)) {
        // Only a throw puts it where a handler looks.
        throw_exception(body, load_slot(&body->flow, source->exception_slot, SSA_REF),
                        innermost(body)->handler);
    } else {
        pass_on(body, source->exception, innermost(body)->handler);
    }
    mark_unreachable(body);
}

static void decode_throw(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation operation = {.opcode = opcode};
    TypeList operands = {&(ValueType){TYPE_EXNREF}, 1};
    if (opcode == OPCODE_THROW) {
        operation.index = read_exception_tag(body);
        const FunctionType *type = module_tag_type(body->module, operation.index);
        operands = (TypeList){type->parameters, type->parameter_count};
    }
    pop_operands(body, operands.types, operands.count);
    Flow *flow = &body->flow;
    if (flow_builds_plain(flow) && operands.count > MOST_PLAIN_OPERANDS) {
        uint32_t slot = slot_of(flow, popped_values(body));
        throw_exception(body, move_list(flow, LIST_TO_EXCEPTION, operation.index, slot, NO_VALUE),
                        innermost(body)->handler);
    } else {
        build_throw(body, &operation, operands.count, innermost(body)->handler);
    }
    mark_unreachable(body);
}

void decode_exception_instruction(BodyDecoder *body, Opcode opcode) {
    switch (opcode) {
    case OPCODE_TRY_TABLE:
        decode_try_table(body);
        break;
    case OPCODE_TRY: {
        FunctionType type = read_block_type(body);
        begin_try(body, opcode, &type);
        break;
    }
    case OPCODE_CATCH:
    case OPCODE_CATCH_ALL:
        decode_catch(body, opcode);
        break;
    case OPCODE_DELEGATE:
        decode_delegate(body);
        break;
    case OPCODE_RETHROW:
        decode_rethrow(body);
        break;
    default:
        decode_throw(body, opcode);
        break;
    }
}
