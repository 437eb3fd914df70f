// Names the values that cells hold: vregs, constants, and what the notes speak of.
//
// A noted value may have no instruction, because a tile absorbed it or nothing used it. If it is
// simple arithmetic on values that do have one, it gets a formula. So does a sum with a constant,
// such as the address of a guest's frame, for when the code keeps only the other operand.
#include "emit/debug/tracker.h"
#include "wasm/support/bit_set.h"

static Content constant_content(Tracker *tracker, MachineConstant constant) {
    Description *description = tracker->description;
    uint32_t *index = hash_map_at(&tracker->constant_indices, 0, KEY_OF(constant));
    if (*index == NOT_IN_MAP) {
        *index = description->constants.count;
        VECTOR_PUSH(tracker->arena, &description->constants, constant);
    }
    return tracker->first_constant + *index;
}

static Content content_of_bytes(Tracker *tracker, SsaVector bytes) {
    MachineConstant constant;
    memcpy(&constant, &bytes, sizeof constant);
    return constant_content(tracker, constant);
}

// ---- Formulas -----------------------------------------------------------------------------------

typedef struct FormulaBuilder {
    Term terms[MAX_FORMULA_TERMS];
    uint32_t term_count;
    uint32_t visits;
    Content inputs[MAX_FORMULA_PLACES];
} FormulaBuilder;

static bool add_term(FormulaBuilder *builder, SsaOp op, SsaType type, uint64_t bits) {
    if (builder->term_count == MAX_FORMULA_TERMS) {
        return false;
    }
    builder->terms[builder->term_count++] = (Term){op, type, bits};
    return true;
}

static bool add_input(FormulaBuilder *builder, Content content, SsaType type) {
    for (unsigned input = 0; input < MAX_FORMULA_PLACES; input++) {
        if (builder->inputs[input] == UNKNOWN || builder->inputs[input] == content) {
            builder->inputs[input] = content;
            return add_term(builder, SSA_ARGUMENT, type, input);
        }
    }
    return false;
}

static bool is_in_formulas(SsaOp op) {
    switch (op) {
    case SSA_ADD ... SSA_MUL:
    case SSA_AND ... SSA_SHR_U:
    case SSA_EQ ... SSA_GE_U:
    case SSA_EXTEND8_S ... SSA_WRAP:
        return true;
    default:
        return false;
    }
}

static bool add_value(const Tracker *tracker, FormulaBuilder *builder, SsaValue value);

// NOLINTNEXTLINE(misc-no-recursion): a formula has few terms
static bool add_operation(const Tracker *tracker, FormulaBuilder *builder, SsaValue value) {
    const SsaFunction *ssa = tracker->function->ssa;
    const SsaValue *operands = ssa_at(ssa, value)->operands;
    SsaOp op = tracker->notes->operations[value];
    return is_in_formulas(op) && add_value(tracker, builder, operands[0]) &&
           (ssa_op_info[op].operand_count == 1 || add_value(tracker, builder, operands[1])) &&
           add_term(builder, op, ssa_at(ssa, operands[0])->type, 0);
}

// NOLINTNEXTLINE(misc-no-recursion): a formula has few terms
static bool add_value(const Tracker *tracker, FormulaBuilder *builder, SsaValue value) {
    const SsaFunction *ssa = tracker->function->ssa;
    const SsaInstruction *instruction = ssa_at(ssa, value);
    SsaOp op = tracker->notes->operations[value];
    if (!ssa_type_is_integer(instruction->type) || ++builder->visits > MAX_FORMULA_TERMS) {
        return false;
    }
    if (op == SSA_CONSTANT) {
        return add_term(builder, op, instruction->type, instruction->bits);
    }
    if (bit_set_has(tracker->is_defined, value)) {
        return add_input(builder, vreg_content(value), instruction->type);
    }
    return add_operation(tracker, builder, value);
}

static bool is_sum_with_constant(const Tracker *tracker, SsaValue value) {
    const uint16_t *operations = tracker->notes->operations;
    return (operations[value] == SSA_ADD || operations[value] == SSA_SUB) &&
           operations[ssa_at(tracker->function->ssa, value)->operands[1]] == SSA_CONSTANT;
}

static Content lowered_content(Tracker *tracker, SsaValue value) {
    const SsaFunction *ssa = tracker->function->ssa;
    SsaOp op = tracker->notes->operations[value];
    if (op == SSA_CONSTANT) {
        return content_of_bytes(tracker, ssa_constant_bytes(ssa, value));
    }
    // An i32 is zero-extended wherever it is kept.
    if (op == SSA_EXTEND_U && !bit_set_has(tracker->is_defined, value)) {
        value = ssa_at(ssa, value)->operands[0];
    }
    bool is_defined = bit_set_has(tracker->is_defined, value);
    Content plain = is_defined ? vreg_content(value) : UNKNOWN;
    if (tracker->formula_numbers[value] != 0 ||
        (is_defined && !is_sum_with_constant(tracker, value))) {
        return vreg_content(value);
    }
    FormulaBuilder builder;
    builder.term_count = builder.visits = 0;
    builder.inputs[0] = plain;
    builder.inputs[1] = UNKNOWN;
    bool is_built =
        is_defined ? add_operation(tracker, &builder, value) : add_value(tracker, &builder, value);
    if (!is_built || builder.inputs[is_defined] == UNKNOWN) {
        return plain;
    }
    Formula formula = {
        .terms = arena_copy(tracker->arena, builder.terms, builder.term_count, sizeof(Term)),
        .term_count = builder.term_count,
        .inputs = {builder.inputs[0], builder.inputs[1]},
        .is_fallback = is_defined,
    };
    VECTOR_PUSH(tracker->arena, &tracker->formulas, formula);
    tracker->formula_numbers[value] = tracker->formulas.count;
    return vreg_content(value);
}

static Content noted_content(Tracker *tracker, SsaValue value) {
    if (value >= VALUE_IN_FRAME) {
        return value == VALUE_IN_FRAME ? tracker->in_frame : UNKNOWN;
    }
    if (value & NOTED_CONSTANT) {
        return content_of_bytes(tracker, tracker->notes->constants.items[value & ~NOTED_CONSTANT]);
    }
    return lowered_content(tracker, value);
}

// ---- Which contents matter ----------------------------------------------------------------------

// Any variable may turn out to equal a parameter, so all of those are wanted, with their arguments.
static void scan_operands(Tracker *tracker) {
    const MachineFunction *function = tracker->function;
    const MachineOperand *end = function->operands.items + function->operands.count;
    for (const MachineOperand *operand = function->operands.items; operand < end; operand++) {
        if (operand->kind < OPERAND_USE_EDGE || operand->kind == OPERAND_CLOBBER) {
            continue;
        }
        if (operand->kind != OPERAND_USE_EDGE) {
            bit_set_add(tracker->is_defined, operand->vreg);
        }
        if (operand->kind == OPERAND_USE_EDGE || operand->kind == OPERAND_DEFINE_PARAMETER) {
            bit_set_add(tracker->is_wanted, operand->vreg);
        }
    }
}

static void want(Tracker *tracker, Content content) {
    if (content != UNKNOWN && content < tracker->first_argument) {
        bit_set_add(tracker->is_wanted, content - FIRST_VREG_CONTENT);
    }
}

static void name_constants(Tracker *tracker) {
    const MachineFunction *function = tracker->function;
    tracker->constant_indices = hash_map_new(tracker->arena);
    tracker->constants = ARENA_ZEROS(tracker->arena, Content, function->constants.count);
    for (uint32_t index = 0; index < function->constants.count; index++) {
        tracker->constants[index] = constant_content(tracker, function->constants.items[index]);
    }
}

void name_contents(Tracker *tracker) {
    uint32_t vreg_count = tracker->function->vregs.count;
    tracker->first_argument = vreg_content(vreg_count);
    tracker->in_frame = tracker->first_argument + REGISTER_COUNT;
    tracker->first_constant = tracker->in_frame + 1;
    tracker->formula_numbers = ARENA_ZEROS(tracker->arena, uint32_t, vreg_count);
    tracker->is_defined = bit_set_new(tracker->arena, vreg_count);
    tracker->is_wanted = bit_set_new(tracker->arena, vreg_count);
    scan_operands(tracker);
    name_constants(tracker);
    tracker->noted = ARENA_ARRAY(tracker->arena, Content, tracker->notes->list.count);
    for (uint32_t index = 0; index < tracker->notes->list.count; index++) {
        Content content = noted_content(tracker, tracker->notes->list.items[index].value);
        tracker->noted[index] = content;
        want(tracker, content);
        const Formula *formula = content_formula(tracker, content);
        for (unsigned i = 0; formula != NULL && i < MAX_FORMULA_PLACES; i++) {
            want(tracker, formula->inputs[i]);
        }
    }
    tracker->content_count = tracker->first_constant + tracker->description->constants.count;
}
