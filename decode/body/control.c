// Structured control: blocks, loops, ifs, and the branches out of them.
#include "decode/body/decoder.h"

FunctionType read_block_type(BodyDecoder *body) {
    Reader *reader = &body->reader;
    const Module *module = body->module;
    if (accept_byte(reader, TYPE_CODE_EMPTY)) {
        return (FunctionType){0};
    }
    if (next_is_short_integer(reader) && (*reader->next & LEB_SIGN)) {
        ValueType result = read_value_type(reader, module);
        return (FunctionType){.results = arena_copy(body->arena, &result, 1, sizeof result),
                              .result_count = 1};
    }
    int64_t index = read_integer(reader, TYPE_INDEX_BITS);
    if (index < 0) {
        MALFORMED(reader, body->place, "integer representation too long: a block's type code");
    }
    if (index >= module->type_count) {
        raise_unknown_index(reader, body->place, "type", (uint32_t)index, module->type_count);
    }
    check_type_form(reader, body->place, module, (TypeIndex)index, FORM_FUNCTION);
    if (module->types[index].function.parameter_count > 0) {
        require_features(reader, body->place, module, FEATURE_MULTI_VALUE, "a block's parameter");
    }
    return module->types[index].function;
}

static SsaValue *construct_values(const BodyDecoder *body) {
    return body->values + body->floor;
}

Construct *begin_construct(BodyDecoder *body, Opcode opcode, const FunctionType *type) {
    SsaValue *parameters = popped_values(body);
    if (UNLIKELY(type->parameter_count > 0)) {
        pop_operands(body, type->parameters, type->parameter_count);
        parameters = push_types(body, type->parameters, type->parameter_count);
    }
    body->floor = body->height - type->parameter_count;

    Label *handler = body->constructs.count > 0 ? innermost(body)->handler : NULL;
    const Label *loop = body->constructs.count > 0 ? innermost(body)->loop : NULL;
    Construct *construct = VECTOR_EXTEND(body->arena, &body->constructs, 1);
    construct->opcode = opcode;
    construct->arm_start = body->place;
    construct->is_unreachable = false;
    construct->type = *type;
    construct->floor = (uint32_t)body->floor;
    construct->set_floor = body->newly_set.count;
    construct->handler = handler;
    construct->switch_number = 0;
    construct->label = opcode == OPCODE_LOOP
                           ? flow_open_loop(&body->flow, type->parameter_count, parameters)
                           : flow_open_label(&body->flow, type->result_count);
    construct->loop = opcode == OPCODE_LOOP ? construct->label : loop;
    return construct;
}

// Checks the arm's results, and forgets its stack and the locals that it set.
ALWAYS_INLINE void finish_arm(BodyDecoder *body) {
    if (innermost(body)->type.result_count > 0 || body->height > body->floor) {
        check_results(body);
    }
    body->height = body->floor;
    while (body->newly_set.count > innermost(body)->set_floor) {
        VECTOR_POP(&body->newly_set)->is_set = false;
    }
}

void leave_arm(BodyDecoder *body, Opcode next) {
    Construct *construct = innermost(body);
    finish_arm(body);
    flow_jump(&body->flow, construct->label, construct_values(body));
    construct->opcode = next;
    construct->arm_start = body->place;
    construct->is_unreachable = false;
}

__attribute__((noinline)) static void end_loop(BodyDecoder *body, const Construct *loop,
                                               SsaValue *results) {
    if (body->flow.mode == FLOW_SURVEY) {
        loop->label->size = (uint32_t)(body->place - loop->arm_start);
    }
    if (LIKELY(body->entry == NULL) || !end_loop_near_entry(body, loop, results)) {
        flow_close_loop(&body->flow, loop->label);
    }
}

void end_construct(BodyDecoder *body) {
    const Construct *construct = &VECTOR_POP(&body->constructs);
    SsaValue *results = push_types(body, construct->type.results, construct->type.result_count);
    body->floor = body->constructs.count > 0 ? innermost(body)->floor : 0;
    if (construct->opcode == OPCODE_LOOP) {
        end_loop(body, construct, results);
    } else {
        flow_bind(&body->flow, construct->label, results);
    }
}

void mark_unreachable(BodyDecoder *body) {
    innermost(body)->is_unreachable = true;
    body->height = body->floor;
}

void raise_misplaced(const BodyDecoder *body, Opcode opcode, const char *home) {
    MALFORMED(&body->reader, body->place, "END opcode expected: %s belongs directly in %s",
              opcode_info(opcode)->mnemonic, home);
}

void decode_block(BodyDecoder *body, Opcode opcode) {
    FunctionType type = read_block_type(body);
    if (opcode != OPCODE_LOOP) {
        begin_construct(body, opcode, &type);
        return;
    }
    if (UNLIKELY(body->entry != NULL) && begin_loop_near_entry(body, &type)) {
        return;
    }
    Label *label = begin_construct(body, opcode, &type)->label;
    if (body->threads_jumps && body->flow.mode == FLOW_SURVEY) {
        look_for_dispatch(body, label);
    }
    body->has_loops = true;
    poll_for_interruption(body);
    if (body->flow.is_live && UNLIKELY(body->build->counts)) {
        count_run(body);
    }
}

static SsaBranchHint current_hint(const BodyDecoder *body) {
    return body->flow.is_live && UNLIKELY(body->counts != NULL) ? counted_hint(body)
                                                                : BRANCH_UNKNOWN;
}

void decode_if(BodyDecoder *body) {
    FunctionType type = read_block_type(body);
    Condition condition = {pop_operand(body, TYPE_I32), true, current_hint(body)};
    Construct *construct = begin_construct(body, OPCODE_IF, &type);
    construct->next_arm = flow_open_label(&body->flow, type.parameter_count);
    flow_branch(&body->flow, construct->next_arm, construct_values(body), condition);
}

void decode_else(BodyDecoder *body) {
    const Construct *construct = innermost(body);
    if (construct->opcode != OPCODE_IF) {
        raise_misplaced(body, OPCODE_ELSE, "an if");
    }
    leave_arm(body, OPCODE_ELSE);
    flow_bind(&body->flow, construct->next_arm,
              push_types(body, construct->type.parameters, construct->type.parameter_count));
}

void decode_end(BodyDecoder *body) {
    // Branches arrive here even where nothing falls through.
    if (body->build != NULL) {
        body->build->builder.position =
            body->position_bias + (uint32_t)(body->place - body->reader.file.data);
    }
    switch (innermost(body)->opcode) {
    case OPCODE_IF:
        decode_else(body);
        finish_arm(body);
        break;
    case OPCODE_TRY_TABLE:
    case OPCODE_TRY:
    case OPCODE_CATCH:
        leave_arm(body, innermost(body)->opcode);
        finish_handler(body);
        break;
    default:
        finish_arm(body);
        break;
    }
    end_construct(body);
}

void decode_br(BodyDecoder *body) {
    const Construct *target = read_label(body);
    TypeList passed = branch_types(target);
    const SsaValue *operands = pop_operands(body, passed.types, passed.count);
    Label *label = target->label;
    Label *chosen =
        label != NULL && label->dispatch != NULL ? chosen_case(body, label->dispatch) : NULL;
    if (chosen != NULL) {
        flow_jump_to_case(&body->flow, label, chosen);
    } else {
        flow_jump(&body->flow, label, operands);
    }
    mark_unreachable(body);
}

void branch_if(BodyDecoder *body, const Construct *target, Condition condition) {
    TypeList passed = branch_types(target);
    pop_operands(body, passed.types, passed.count);
    flow_branch(&body->flow, target->label, push_types(body, passed.types, passed.count),
                condition);
}

void decode_br_if(BodyDecoder *body) {
    const Construct *target = read_label(body);
    branch_if(body, target, (Condition){pop_operand(body, TYPE_I32), false, current_hint(body)});
}

// Gives the case, or NO_INDEX. A dispatcher's switch must stay first in its loop.
static uint32_t test_likely_case(BodyDecoder *body, SsaValue index) {
    const Switch *table = &body->table;
    Flow *flow = &body->flow;
    SsaBranchHint hint = BRANCH_UNKNOWN;
    uint32_t likely = likely_target(body, &hint);
    Condition is_chosen = {NO_VALUE, false, hint};
    if (likely >= table->cases.count || flow->open_dispatch != NULL) {
        return NO_INDEX;
    }
    if (flow->is_live) {
        is_chosen.value =
            ssa_binary(flow->builder, likely + 1 < table->cases.count ? SSA_EQ : SSA_GE_U, SSA_I32,
                       index, ssa_constant(flow->builder, SSA_I32, likely));
    }
    flow_branch(flow, table->targets.items[table->cases.items[likely]], popped_values(body),
                is_chosen);
    return likely;
}

void decode_br_table(BodyDecoder *body) {
    Switch *table = &body->table;
    uint32_t case_count = read_count(&body->reader, UINT32_MAX, "labels") + 1;
    SsaValue index = pop_operand(body, TYPE_I32);
    body->switch_count++;
    table->targets.count = 0;
    table->cases.count = 0;
    uint32_t *cases = VECTOR_EXTEND(body->arena, &table->cases, case_count);
    uint32_t arity = 0;
    for (uint32_t number = 0; number < case_count; number++) {
        Construct *target = read_label(body);
        if (target->switch_number != body->switch_count) {
            TypeList passed = branch_types(target);
            if (number > 0 && passed.count != arity) {
                REJECT(body, "type mismatch: br_table has labels that take %u and %u values", arity,
                       passed.count);
            }
            arity = passed.count;
            count_values(body, arity);
            check_operands(body, passed.types, passed.count);
            target->switch_number = body->switch_count;
            target->switch_target = table->targets.count;
            VECTOR_PUSH(body->arena, &table->targets, target->label);
        }
        cases[number] = target->switch_target;
    }
    body->height -= MIN(arity, body->height - body->floor);
    if (UNLIKELY(body->counts != NULL)) {
        uint32_t tested = test_likely_case(body, index);
        table->weights = body->flow.is_live ? counted_weights(body, tested) : NULL;
    }
    flow_switch(&body->flow, table, popped_values(body), index);
    mark_unreachable(body);
}

void build_return(BodyDecoder *body, const SsaValue *results, uint32_t count) {
    if (body->flow.is_live) {
        SsaList list = flow_builds_plain(&body->flow)
                           ? plain_results(body, results)
                           : ssa_new_list(body->flow.builder, results, count);
        ssa_terminate(body->flow.builder, (SsaInstruction){.op = SSA_RETURN, .list = list}, NULL,
                      0);
    }
    flow_leave(&body->flow);
}

void decode_return(BodyDecoder *body) {
    const Construct *function = &body->constructs.items[0];
    TypeList returned = branch_types(function);
    const SsaValue *results = pop_operands(body, returned.types, returned.count);
    if (body->inlining_depth > 0) {
        flow_jump(&body->flow, function->label, results);
    } else {
        build_return(body, results, returned.count);
    }
    mark_unreachable(body);
}
