// Finds out how a loop counts, and how it walks through memory.
//
// The loop must be one path, left only by tests of counters. Its only effects must be plain
// accesses to memory 0, at addresses that stay or that rise by the same in each turn.
#include "lower/analysis/loops.h"
#include "lower/vectorize/plan.h"
#include "wasm/ssa/wasm_operations.h"

enum {
    // Sums of a few of these fit an int32_t.
    LARGEST_DISPLACEMENT = 1 << 26,
    MOST_INCREMENTS = 8, // of a counter in one turn
};

// Affine values

static bool affine_of(const VectorPlan *plan, SsaValue source, Affine *affine) {
    uint64_t bits = 0;
    if (is_in_loop(plan, source)) {
        *affine = node_of(plan, source)->affine;
        return node_of(plan, source)->is_affine;
    }
    *affine = ssa_is_constant(plan->input, source, &bits) ? (Affine){.constant = (uint32_t)bits}
                                                          : (Affine){.terms = {{source, 1}}};
    return ssa_at(plan->input, source)->type == SSA_I32;
}

// Terms never cancel, which is rare and would leave a gap.
static bool add_term(Affine *sum, Term term) {
    for (Term *place = sum->terms; place < sum->terms + MOST_TERMS; place++) {
        if (place->scale == 0 || place->source == term.source) {
            *place = (Term){term.source, place->scale + term.scale};
            return place->scale != 0;
        }
        if (place->source > term.source) {
            SWAP(*place, term);
        }
    }
    return false;
}

static bool add_step(Step *sum, Step step, uint32_t scale) {
    sum->constant = (int32_t)((uint32_t)sum->constant + (uint32_t)step.constant * scale);
    if (!is_variable(step)) {
        return true;
    }
    bool agree = !is_variable(*sum) || sum->variable.source == step.variable.source;
    sum->variable = (Term){step.variable.source, sum->variable.scale + step.variable.scale * scale};
    return agree && is_variable(*sum);
}

static bool add_multiple(const VectorPlan *plan, Affine *sum, SsaValue source, uint32_t scale) {
    Affine addend;
    if (!affine_of(plan, source, &addend)) {
        return false;
    }
    sum->constant += addend.constant * scale;
    for (unsigned i = 0; i < MOST_TERMS && addend.terms[i].scale != 0; i++) {
        if (!add_term(sum, (Term){addend.terms[i].source, addend.terms[i].scale * scale})) {
            return false;
        }
    }
    return add_step(&sum->step, addend.step, scale);
}

// Follows the additions of invariants back from the parameter's next value.
static bool describe_counter(const VectorPlan *plan, SsaValue parameter, Affine *affine) {
    SsaValue value = next_value(plan, parameter);
    *affine = (Affine){.terms = {{parameter, 1}}};
    for (unsigned i = 0; i < MOST_INCREMENTS && value != parameter; i++) {
        const SsaInstruction *sum = ssa_at(plan->input, value);
        if (sum->op != SSA_ADD || !is_in_loop(plan, value)) {
            return false;
        }
        unsigned added = is_in_loop(plan, sum->operands[0]);
        Affine increment;
        if (is_in_loop(plan, sum->operands[added]) ||
            !affine_of(plan, sum->operands[added], &increment) ||
            !add_step(&affine->step, (Step){(int32_t)increment.constant, increment.terms[0]}, 1)) {
            return false;
        }
        value = sum->operands[1 - added];
    }
    return value == parameter;
}

static bool describe_affine(const VectorPlan *plan, SsaValue source, Affine *affine) {
    const SsaInstruction *instruction = ssa_at(plan->input, source);
    const SsaValue *operands = instruction->operands;
    uint64_t constant = 0;
    switch (instruction->op) {
    case SSA_PARAMETER:
        return instruction->block == plan->header && describe_counter(plan, source, affine);
    case SSA_ADD:
    case SSA_SUB:
        return add_multiple(plan, affine, operands[0], 1) &&
               add_multiple(plan, affine, operands[1], instruction->op == SSA_ADD ? 1 : UINT32_MAX);
    case SSA_MUL:
        return ssa_is_constant(plan->input, operands[1], &constant) &&
               add_multiple(plan, affine, operands[0], (uint32_t)constant);
    case SSA_SHL: // pruning may have made the count a constant, which nothing has reduced since
        return ssa_is_constant(plan->input, operands[1], &constant) &&
               add_multiple(plan, affine, operands[0], 1U << constant % ssa_type_width(SSA_I32));
    default:
        return false;
    }
}

// Streams

static bool belongs_to(const Stream *stream, const Affine *address) {
    uint32_t distance = address->constant - stream->start.constant;
    return memcmp(stream->start.terms, address->terms, sizeof address->terms) == 0 &&
           distance + LARGEST_DISPLACEMENT <= 2 * LARGEST_DISPLACEMENT;
}

// Until place_accesses, a stream starts at its first access, and a displacement lacks the offset.
static bool add_access(VectorPlan *plan, SsaValue source) {
    const SsaInstruction *instruction = ssa_at(plan->input, source);
    const SsaWasmOperation *operation = &plan->input->wasm_operations.items[instruction->index];
    const OpcodeInfo *info = opcode_info(operation->opcode);
    Affine address;
    // Another thread must not see a scalar torn, and no processor promises that of a lane.
    if (info->opcode_class != OPCODE_CLASS_MEMORY || opcode_is_atomic_access(info) ||
        (plan->is_shared && info->access_size < sizeof(SsaVector) &&
         instruction->type != SSA_V128) ||
        operation->index != 0 || operation->offset > LARGEST_DISPLACEMENT ||
        !affine_of(plan, ssa_list(plan->input, instruction->list)[0], &address) ||
        (!is_variable(address.step) && (uint32_t)address.step.constant > LARGEST_STEP)) {
        return false;
    }
    uint32_t number = 0;
    while (number < plan->stream_count && !belongs_to(&plan->streams[number], &address)) {
        number++;
    }
    if (number == MOST_STREAMS) {
        return false;
    }
    if (number == plan->stream_count) {
        plan->streams[plan->stream_count++] =
            (Stream){.start = address, .step = address.step, .anchor = number};
    }
    Node *node = node_of(plan, source);
    node->is_access = true;
    node->stream = (uint8_t)number;
    node->displacement = (int32_t)(address.constant - plan->streams[number].start.constant);
    return true;
}

// A stream starts at its lowest address before offsets, since an address wraps and an offset does
// not. If the start and its reach are in bounds, none of its addresses has wrapped.
static void place_accesses(VectorPlan *plan) {
    int32_t lowest[MOST_STREAMS] = {0};
    for (SsaValue source = plan->first; source < plan->end; source++) {
        const Node *node = node_of(plan, source);
        lowest[node->stream] = MIN(lowest[node->stream], node->displacement);
    }
    for (SsaValue source = plan->first; source < plan->end; source++) {
        Node *node = node_of(plan, source);
        if (node->is_access) {
            uint32_t operation = ssa_at(plan->input, source)->index;
            Stream *stream = &plan->streams[node->stream];
            node->displacement += (int32_t)plan->input->wasm_operations.items[operation].offset -
                                  lowest[node->stream];
            stream->reach =
                MAX(stream->reach, node->displacement + access_info(plan, source)->access_size);
        }
    }
    for (uint32_t i = 0; i < plan->stream_count; i++) {
        plan->streams[i].start.constant += (uint32_t)lowest[i];
    }
}

// Exits

static bool approaches_limit(SsaOp op, int32_t step) {
    switch (op) {
    case SSA_NE:
        return true;
    case SSA_LT_S:
    case SSA_LT_U:
    case SSA_LE_S:
    case SSA_LE_U:
        return step > 0;
    case SSA_GT_S:
    case SSA_GT_U:
    case SSA_GE_S:
    case SSA_GE_U:
        return step < 0;
    default:
        return false;
    }
}

static bool add_exit_test(VectorPlan *plan, const SsaInstruction *branch) {
    const SsaFunction *input = plan->input;
    bool stays_if_true =
        ssa_block(input, ssa_successor(input, branch->block, 0))->loop == plan->header;
    bool stays_if_false =
        ssa_block(input, ssa_successor(input, branch->block, 1))->loop == plan->header;
    if (stays_if_true == stays_if_false || plan->test_count == MOST_EXIT_TESTS) {
        return false;
    }
    const SsaInstruction *condition = ssa_at(input, branch->operands[0]);
    ExitTest test = {.op = SSA_NE};
    if (ssa_op_has(condition->op, SSA_COMPARES)) {
        test.op = condition->op;
        if (!affine_of(plan, condition->operands[0], &test.counter) ||
            !affine_of(plan, condition->operands[1], &test.limit)) {
            return false;
        }
    } else if (!affine_of(plan, branch->operands[0], &test.counter)) {
        return false;
    }
    if (stays_if_false) {
        test.op = ssa_negate_comparison(test.op);
    }
    if (step_is(test.counter.step, 0)) {
        test.op = ssa_mirror_comparison(test.op);
        SWAP(test.counter, test.limit);
    }
    plan->tests[plan->test_count++] = test;
    // A variable step is tested to be positive.
    int64_t step = is_variable(test.counter.step) ? 1 : test.counter.step.constant;
    return step_is(test.limit.step, 0) && step != 0 &&
           is_power_of_two((uint64_t)MAX(step, -step)) && approaches_limit(test.op, (int32_t)step);
}

static bool study_instruction(VectorPlan *plan, SsaValue source) {
    const SsaInstruction *instruction = ssa_at(plan->input, source);
    Node *node = node_of(plan, source);
    node->last_pack = NO_PACK;
    switch (instruction->op) {
    case SSA_WASM:
        // The vector loop has a poll of its own.
        return plan->input->wasm_operations.items[instruction->index].opcode == WASM_POLL ||
               add_access(plan, source);
    case SSA_BRANCH:
        return add_exit_test(plan, instruction);
    case SSA_JUMP:
        return true;
    default:
        node->is_affine =
            instruction->type == SSA_I32 && describe_affine(plan, source, &node->affine);
        return ssa_op_has(instruction->op, SSA_PURE) ||
               (instruction->op == SSA_PARAMETER && instruction->block == plan->header);
    }
}

bool find_streams(VectorPlan *plan) {
    for (SsaValue source = plan->first; source < plan->end; source++) {
        if (does_work(ssa_at(plan->input, source)) && is_in_loop(plan, source) &&
            !study_instruction(plan, source)) {
            return false;
        }
    }
    place_accesses(plan);
    return plan->test_count > 0;
}
