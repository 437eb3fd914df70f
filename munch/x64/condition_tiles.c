// x86-64 tiles for comparisons and for what acts on them: branches, traps, selects and carries.
//
// Flags do not live between machine instructions, so each of these is one test joined to one
// consumer. The encoder leaves out a test whose flags are set already.
#include "munch/x64/tiles.h"

enum {
    // No conditional move serves vector registers, so a select jumps over a move.
    WEIGHT_UNPREDICTABLE_JUMP = 3 * WEIGHT_SIMPLE
};

X64Condition x64_compare(X64Opcode opcode, unsigned size, Vreg left, Vreg right,
                         X64ConditionCode code) {
    return (X64Condition){
        {.opcode = opcode, .size = size, .first = left, .source = x64_value(right)}, code};
}

X64Condition x64_compare_immediate(unsigned size, X64Source left, int32_t right,
                                   X64ConditionCode code) {
    return (X64Condition){
        {.opcode = X64_CMP_IMMEDIATE, .size = size, .source = left, .immediate = right}, code};
}

static X64ConditionCode integer_code(SsaOp comparison, bool as_unsigned) {
    switch (comparison) {
    case SSA_EQ:
        return X64_EQUAL;
    case SSA_NE:
        return X64_NOT_EQUAL;
    case SSA_LT_S:
        return as_unsigned ? X64_BELOW : X64_LESS;
    case SSA_GT_S:
        return as_unsigned ? X64_ABOVE : X64_GREATER;
    case SSA_LE_S:
        return as_unsigned ? X64_BELOW_OR_EQUAL : X64_LESS_OR_EQUAL;
    case SSA_GE_S:
        return as_unsigned ? X64_ABOVE_OR_EQUAL : X64_GREATER_OR_EQUAL;
    case SSA_LT_U:
        return X64_BELOW;
    case SSA_GT_U:
        return X64_ABOVE;
    case SSA_LE_U:
        return X64_BELOW_OR_EQUAL;
    default:
        return X64_ABOVE_OR_EQUAL;
    }
}

// (a & mask) != 0, in the narrowest test that holds the mask.
static X64Condition test_mask(Match *match, SsaValue value, uint64_t mask) {
    X64Condition condition = {{.opcode = X64_TEST_IMMEDIATE, .immediate = (int32_t)mask},
                              X64_NOT_EQUAL};
    X64Operation *test = &condition.test;
    test->size = mask <= UINT8_MAX ? 1 : mask <= UINT32_MAX ? 4 : 8;
    if (test->size == 8 && !fits_signed((int64_t)mask, 32)) {
        test->opcode = X64_BT_IMMEDIATE;
        test->immediate = __builtin_ctzll(mask);
        condition.code = X64_BELOW;
    }
    // A load keeps its size, since that decides whether it traps.
    const SsaInstruction *load = tile_at(match, value);
    unsigned size = load->op == SSA_LOAD ? load->access.size : 0;
    if (size >= test->size && size != 2 && (size < 8 || mask <= INT32_MAX || test->size == 8) &&
        x64_absorb_load(match, value, size, &test->source)) {
        test->size = size;
    } else {
        test->source = x64_value(x64_low_part(match, value, test->size));
    }
    return condition;
}

// (a & b) != 0
static X64Condition test_bits(Match *match, const SsaInstruction *and) {
    unsigned size = ssa_type_size(and->type);
    SsaValue left = and->operands[0];
    SsaValue right = and->operands[1];
    const SsaInstruction *shift = tile_at(match, left);
    if (tile_is_number(match, right, 1) && shift->op == SSA_SHR_U &&
        tile_absorb(match, left, SSA_SHR_U)) {
        int64_t bit = 0;
        if (tile_is_constant(match, shift->operands[1], &bit)) {
            return test_mask(match, shift->operands[0], (uint64_t)1 << (bit & (8 * size - 1)));
        }
        Vreg count = x64_shift_count(match, shift->operands[1], size);
        return x64_compare(X64_BT, size, count, shift->operands[0], X64_BELOW);
    }
    const SsaInstruction *mask = tile_at(match, right);
    if (mask->op == SSA_CONSTANT && (mask->bits <= UINT32_MAX || is_power_of_two(mask->bits) ||
                                     fits_signed((int64_t)mask->bits, 32))) {
        return test_mask(match, left, mask->bits);
    }
    for (unsigned shifted = 0; shifted < 2; shifted++) {
        SsaValue count = NO_VALUE;
        if (x64_absorb_shifted(match, and->operands[shifted], SSA_SHL, 1, &count)) {
            return x64_compare(X64_BT, size, count, and->operands[1 - shifted], X64_BELOW);
        }
    }
    X64Condition condition = {{.opcode = X64_TEST, .size = size}, X64_NOT_EQUAL};
    x64_choose_source(match, left, right, size, &condition.test);
    return condition;
}

// Compares a byte, or a narrow load, without extending it first.
static bool compare_narrow(Match *match, SsaOp op, SsaValue value, int32_t constant,
                           X64Condition *condition) {
    const SsaInstruction *inner = tile_at(match, value);
    if (inner->op == SSA_AND && tile_is_number(match, inner->operands[1], UINT8_MAX) &&
        (uint32_t)constant <= UINT8_MAX && tile_absorb(match, value, SSA_AND)) {
        X64Source byte = x64_value(tile_low_half(match, inner->operands[0]));
        *condition = x64_compare_immediate(1, byte, constant, integer_code(op, true));
        return true;
    }
    if (inner->op != SSA_LOAD || inner->access.size >= ssa_type_size(inner->type)) {
        return false;
    }
    // An immediate of 16 bits would stall the decoder of Intel's processors.
    unsigned size = inner->access.size;
    bool is_signed = (inner->access.flags & ACCESS_SIGNED) != 0;
    bool fits = size == 4 || fits_signed(constant, 8);
    if (!is_signed) {
        fits = constant >= 0 && (fits || (size == 1 && constant <= UINT8_MAX));
    }
    X64Source source;
    if (!fits || !x64_absorb_load(match, value, size, &source)) {
        return false;
    }
    *condition = x64_compare_immediate(size, source, constant, integer_code(op, !is_signed));
    return true;
}

static X64Condition compare_with_constant(Match *match, SsaOp op, SsaValue value,
                                          int32_t constant) {
    X64Condition condition;
    if (constant == 0 && (op == SSA_EQ || op == SSA_NE) && tile_absorb(match, value, SSA_AND)) {
        condition = test_bits(match, tile_at(match, value));
        condition.code = op == SSA_NE ? condition.code : x64_opposite(condition.code);
        return condition;
    }
    if (compare_narrow(match, op, value, constant, &condition)) {
        return condition;
    }
    // The sign flag, unlike "less", may be left over from the arithmetic that gave the value.
    X64ConditionCode code = integer_code(op, false);
    if ((constant == 0 && op == SSA_LT_S) || (constant == -1 && op == SSA_LE_S)) {
        code = X64_SIGN;
        constant = 0;
    } else if ((constant == 0 && op == SSA_GE_S) || (constant == -1 && op == SSA_GT_S)) {
        code = X64_NO_SIGN;
        constant = 0;
    }
    unsigned size = x64_size_of(match, value);
    return x64_compare_immediate(size, x64_source(match, value, size), constant, code);
}

static X64Condition compare_integers(Match *match, SsaOp op, SsaValue left, SsaValue right) {
    int32_t constant = 0;
    if (x64_is_immediate(match, right, &constant)) {
        return compare_with_constant(match, op, left, constant);
    }

    X64Condition condition = {.test = {.opcode = X64_CMP, .size = x64_size_of(match, left)}};
    bool is_exchanged = x64_choose_source(match, left, right, condition.test.size, &condition.test);
    condition.code = integer_code(is_exchanged ? ssa_mirror_comparison(op) : op, false);
    return condition;
}

// Unordered operands set the flags for "below" and "equal", so "less" is turned into "above".
static X64Condition compare_floats(Match *match, SsaOp op, SsaValue left, SsaValue right) {
    if (op == SSA_FLT || op == SSA_FLE) {
        SWAP(left, right);
    }
    X64ConditionCode code = op == SSA_FLT || op == SSA_FGT ? X64_ABOVE : X64_ABOVE_OR_EQUAL;
    if (op == SSA_FEQ || op == SSA_FNE) {
        code = left == right ? X64_NO_PARITY : X64_ORDERED_AND_EQUAL;
        code = op == SSA_FEQ ? code : x64_opposite(code);
    }
    X64Condition condition = x64_compare(
        X64_FOR_PRECISION(X64_VUCOMISS, x64_precision_of(match, left)), 0, left, right, code);
    if (left != right) {
        x64_absorb_load(match, right, x64_size_of(match, right), &condition.test.source);
    }
    return condition;
}

static X64Condition test_all_lanes(Match *match, X64Lane lane, SsaValue vector) {
    Vreg zero = x64_splat(match, lane, 0);
    Vreg zero_lanes = x64_step(match, X64_FOR_LANE(X64_VPCMPEQB, lane), zero, vector);
    return x64_compare(X64_VPTEST, 0, zero_lanes, zero_lanes, X64_EQUAL);
}

// The condition under which a comparison, or a test of lanes, gives 1.
static X64Condition condition_of(Match *match, const SsaInstruction *test) {
    SsaValue left = test->operands[0];
    switch (test->op) {
    case SSA_V128_ANY_TRUE:
        return x64_compare(X64_VPTEST, 0, left, left, X64_NOT_EQUAL);
    case SSA_I8X16_ALL_TRUE:
        return test_all_lanes(match, X64_BYTES, left);
    case SSA_I16X8_ALL_TRUE:
        return test_all_lanes(match, X64_WORDS, left);
    case SSA_I32X4_ALL_TRUE:
        return test_all_lanes(match, X64_DOUBLEWORDS, left);
    case SSA_I64X2_ALL_TRUE:
        return test_all_lanes(match, X64_QUADWORDS, left);
    default:
        return ssa_type_is_integer(tile_at(match, left)->type)
                   ? compare_integers(match, test->op, left, test->operands[1])
                   : compare_floats(match, test->op, left, test->operands[1]);
    }
}

static bool needs_two_jumps(const SsaInstruction *test) {
    return (test->op == SSA_FEQ || test->op == SSA_FNE) && test->operands[0] != test->operands[1];
}

static bool absorb_test(Match *match, SsaValue value, bool may_jump) {
    const SsaInstruction *test = tile_at(match, value);
    if (is_lane_test(test->op)) {
        return tile_absorb(match, value, test->op) != NULL;
    }
    return (may_jump || !needs_two_jumps(test)) && tile_absorb_comparison(match, value) != NULL;
}

// The condition under which the value is not zero.
static X64Condition condition_of_value(Match *match, SsaValue value, bool may_jump) {
    const SsaInstruction *test = tile_at(match, value);
    if (!absorb_test(match, value, may_jump)) {
        return compare_with_constant(match, SSA_NE, value, 0);
    }
    // A test of floats or lanes has no opposite among the operations, so it is compared with zero.
    if (test->op == SSA_EQ && tile_is_number(match, test->operands[1], 0) &&
        absorb_test(match, test->operands[0], may_jump)) {
        X64Condition condition = condition_of(match, tile_at(match, test->operands[0]));
        condition.code = x64_opposite(condition.code);
        return condition;
    }
    return condition_of(match, test);
}

// A branch or a trap.
static bool match_test_and_jump(Match *match) {
    X64Condition condition = condition_of_value(match, match->left, true);
    x64_begin_consumer(match, match->argument, &condition);
    x64_add_operands(match, &condition.test);
    return true;
}

static bool match_set(Match *match) {
    if (needs_two_jumps(match->root)) {
        return false;
    }
    X64Condition condition = condition_of(match, match->root);
    x64_begin_consumer(match, X64_THEN_SET, &condition);
    tile_define(match, match->value);
    x64_add_operands(match, &condition.test);
    return true;
}

void x64_select(Match *match, Vreg result, const X64Condition *condition, Vreg if_true,
                Vreg if_false) {
    // Nothing is tied, so the allocator exchanges nothing: it only offers either register.
    x64_begin_consumer(match, X64_THEN_SELECT, condition)->flags |=
        MACHINE_PREFERS_TIE | MACHINE_COMMUTES;
    tile_define(match, result);
    tile_operand(match, OPERAND_USE_ANY, if_false);
    tile_operand(match, OPERAND_USE_ANY, if_true);
    x64_add_operands(match, &condition->test);
}

static bool match_select(Match *match) {
    X64Condition condition = condition_of_value(match, match->left, false);
    unsigned size = ssa_type_size(match->root->type);
    if (!ssa_type_is_integer(match->root->type)) {
        match->weight += WEIGHT_UNPREDICTABLE_JUMP;
    }
    SsaValue if_true = x64_low_part(match, match->root->operands[1], size);
    SsaValue if_false = x64_low_part(match, match->root->operands[2], size);
    bool true_is_constant = tile_at(match, if_true)->op == SSA_CONSTANT;
    bool false_is_constant = tile_at(match, if_false)->op == SSA_CONSTANT;
    if (!true_is_constant && !false_is_constant) {
        x64_select(match, match->value, &condition, if_true, if_false);
        return true;
    }
    if (!false_is_constant) {
        SWAP(if_true, if_false);
        condition.code = x64_opposite(condition.code);
    }
    // cmov takes no immediate, so the result needs a register of its own for the constant.
    x64_begin_consumer(match, X64_THEN_SELECT, &condition);
    tile_operand(match, OPERAND_DEFINE_EARLY, match->value);
    tile_operand(match, OPERAND_USE_ANY, if_false);
    tile_operand(match, true_is_constant && false_is_constant ? OPERAND_USE : OPERAND_USE_ANY,
                 if_true);
    x64_add_operands(match, &condition.test);
    return true;
}

// Absorbs an unsigned comparison, perhaps extended, as a test that sets the carry flag to it.
static bool absorb_carry(Match *match, SsaValue value, X64Condition *condition) {
    const SsaInstruction *extension = tile_at(match, value);
    SsaValue flag = extension->op == SSA_EXTEND_U ? extension->operands[0] : value;
    const SsaInstruction *comparison = tile_at(match, flag);
    if ((comparison->op != SSA_LT_U && comparison->op != SSA_GT_U) ||
        (flag != value && !tile_absorb(match, value, SSA_EXTEND_U)) ||
        !tile_absorb_comparison(match, flag)) {
        return false;
    }
    bool is_greater = comparison->op == SSA_GT_U;
    SsaValue smaller = comparison->operands[is_greater];
    SsaValue larger = comparison->operands[!is_greater];
    unsigned size = x64_size_of(match, smaller);
    int32_t constant = 0;
    *condition = x64_is_immediate(match, larger, &constant)
                     ? x64_compare_immediate(size, x64_value(smaller), constant, X64_BELOW)
                     : x64_compare(X64_CMP, size, smaller, larger, X64_BELOW);
    return true;
}

// a + b + (c < d): adc. a - b - (c < d): sbb. Without b, it is zero.
static bool match_carry(Match *match) {
    X64Condition condition;
    if (!absorb_carry(match, match->right, &condition)) {
        return false;
    }
    const SsaInstruction *inner = tile_absorb(match, match->left, match->root->op);
    Vreg second =
        inner != NULL ? inner->operands[1] : tile_constant(match, match->root->type, 0, 0);
    x64_begin_consumer(match, match->argument, &condition);
    tile_operand(match, OPERAND_DEFINE_TIED, match->value);
    tile_operand(match, OPERAND_USE_TIED, inner != NULL ? inner->operands[0] : match->left);
    tile_operand(match, OPERAND_USE_ANY, second);
    x64_add_operands(match, &condition.test);
    return true;
}

static bool match_switch(Match *match) {
    uint64_t bound = tile_upper_bound(match, match->left);
    x64_begin(match, &(X64Operation){.opcode = X64_SWITCH, .immediate = (int32_t)bound});
    tile_operand(match, OPERAND_DEFINE_EARLY, tile_new_vreg(match, SSA_I64));
    tile_define(match, tile_new_vreg(match, SSA_I64));
    tile_use(match, match->left);
    return true;
}

const Tile x64_condition_tiles[] = {
    TILE(BRANCH, test_and_jump, X64_THEN_BRANCH),
    TILE(TRAP_IF, test_and_jump, X64_THEN_TRAP),
    TILE(SWITCH, switch, 0),
    TILE(SELECT, select, 0),
    TILE_EITHER_ORDER(ADD, carry, X64_THEN_ADD_CARRY, OVER(LT_U) | OVER(GT_U) | OVER(EXTEND_U)),
    TILE(SUB, carry, X64_THEN_SUBTRACT_BORROW, OVER(LT_U) | OVER(GT_U) | OVER(EXTEND_U)),
    TILES_FOR_TESTS(set),
    {0},
};
