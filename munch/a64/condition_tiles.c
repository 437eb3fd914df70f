// AArch64 tiles for comparisons and for what uses them: branches, traps and selections.
#include "munch/a64/tiles.h"

enum {
    // Each link of a chain of ccmp waits for the one before.
    LONGEST_CHAIN = 3,
    LARGEST_CHAINED_IMMEDIATE = 31,
};

// A condition, with the comparisons against zero around it taken off.
typedef struct Test {
    const SsaInstruction *comparison; // absorbed; if null, the test is that `value` is not zero
    Vreg value;
    A64Size size;
    bool is_negated;
    bool is_reduced; // `value` is the tile's own, and no SSA value
} Test;

static A64Condition condition_of(SsaOp comparison) {
    // Those for floats are false when unordered, FNE aside.
    static const uint8_t conditions[] = {
        [SSA_EQ] = A64_EQ,   [SSA_NE] = A64_NE,   [SSA_LT_S] = A64_LT, [SSA_LT_U] = A64_LO,
        [SSA_GT_S] = A64_GT, [SSA_GT_U] = A64_HI, [SSA_LE_S] = A64_LE, [SSA_LE_U] = A64_LS,
        [SSA_GE_S] = A64_GE, [SSA_GE_U] = A64_HS, [SSA_FEQ] = A64_EQ,  [SSA_FNE] = A64_NE,
        [SSA_FLT] = A64_MI,  [SSA_FGT] = A64_GT,  [SSA_FLE] = A64_LS,  [SSA_FGE] = A64_GE,
    };
    return conditions[comparison];
}

// Flags, as the bits NZCV, under which the condition holds.
static unsigned flags_that_satisfy(A64Condition condition) {
    enum {
        N = 8,
        Z = 4,
        C = 2,
        V = 1
    };
    static const uint8_t flags[] = {[A64_EQ] = Z, [A64_HS] = C, [A64_MI] = N, [A64_VS] = V,
                                    [A64_HI] = C, [A64_LT] = N, [A64_LE] = Z};
    return flags[condition];
}

static bool compares_integers(const Match *match, const SsaInstruction *operation) {
    return ssa_op_has(operation->op, SSA_COMPARES) &&
           ssa_type_is_integer(tile_at(match, operation->operands[0])->type);
}

// The root counts as absorbed.
static bool take(Match *match, SsaValue value, bool even_if_needed) {
    return value == match->value || tile_try_absorb(match, value, even_if_needed);
}

// For any_true or all_true: an i64 that is not zero if the test holds or, if `is_negated` comes
// back set, if it fails.
static Vreg reduce_truth(Match *match, const SsaInstruction *test, bool *is_negated) {
    Vreg lanes = test->operands[0];
    // There is no minimum of 64-bit lanes, so ask whether any is zero.
    *is_negated = test->op == SSA_I64X2_ALL_TRUE;
    if (*is_negated) {
        lanes = a64_step(match, SSA_V128, A64(A64_VCMEQ_ZERO, A64_64, .sources = {lanes}));
    }
    A64Instruction *reduce = A64(A64_VUMAXP, A64_32, .sources = {lanes, lanes});
    if (test->op != SSA_V128_ANY_TRUE && !*is_negated) {
        reduce->opcode = A64_VUMINV;
        reduce->size = test->op == SSA_I8X16_ALL_TRUE   ? A64_8
                       : test->op == SSA_I16X8_ALL_TRUE ? A64_16
                                                        : A64_32;
    }
    Vreg reduced = a64_step(match, SSA_V128, reduce);
    return a64_step(match, SSA_I64, A64(A64_UMOV_64, A64_64, .sources = {reduced}));
}

static Test test_of(Match *match, SsaValue value) {
    Test test = {.value = value};
    const SsaInstruction *operation = tile_at(match, value);
    while (ssa_op_has(operation->op, SSA_COMPARES) && take(match, test.value, true)) {
        bool is_equality = operation->op == SSA_EQ || operation->op == SSA_NE;
        if (!is_equality || !tile_is_number(match, operation->operands[1], 0)) {
            test.comparison = operation;
            return test;
        }
        test.is_negated ^= operation->op == SSA_EQ;
        test.value = operation->operands[0];
        operation = tile_at(match, test.value);
    }
    test.size = a64_size_of(operation->type);
    if (is_lane_test(operation->op) && take(match, test.value, false)) {
        bool is_negated = false;
        test.value = reduce_truth(match, operation, &is_negated);
        test.size = A64_64;
        test.is_negated ^= is_negated;
        test.is_reduced = true;
    }
    return test;
}

static bool compare_immediate(Match *match, SsaValue value, int64_t constant) {
    uint64_t magnitude = constant < 0 ? -(uint64_t)constant : (uint64_t)constant;
    if (!a64_is_arithmetic_immediate(magnitude)) {
        return false;
    }
    a64_write(match, A64(constant < 0 ? A64_CMN_IMMEDIATE : A64_CMP_IMMEDIATE,
                         a64_value_size(match, value), .sources = {value},
                         .immediate = (int64_t)magnitude));
    return true;
}

// Tries the constant and then its neighbor: a > 0xffff is a >= 0x10000, which encodes. A constant
// that needs the neighbor and has it in reach is nowhere near the ends of its range.
static bool compare_with_constant(Match *match, SsaValue value, int64_t constant, SsaOp *op) {
    static const struct {
        uint8_t op;
        int8_t step;
    } neighbors[SSA_GE_U + 1] = {
        [SSA_LT_S] = {SSA_LE_S, -1}, [SSA_LT_U] = {SSA_LE_U, -1}, [SSA_GE_S] = {SSA_GT_S, -1},
        [SSA_GE_U] = {SSA_GT_U, -1}, [SSA_LE_S] = {SSA_LT_S, 1},  [SSA_LE_U] = {SSA_LT_U, 1},
        [SSA_GT_S] = {SSA_GE_S, 1},  [SSA_GT_U] = {SSA_GE_U, 1},
    };
    if (compare_immediate(match, value, constant)) {
        return true;
    }
    if (neighbors[*op].step == 0 || !fits_signed(constant, 32) ||
        !compare_immediate(match, value, constant + neighbors[*op].step)) {
        return false;
    }
    *op = neighbors[*op].op;
    return true;
}

static bool absorb_modifier(Match *match, SsaValue value, A64Instruction *compare) {
    if (a64_absorb_extension(match, value, compare)) {
        compare->opcode = compare->opcode == A64_CMN ? A64_CMN_EXTENDED : A64_CMP_EXTENDED;
        return true;
    }
    return a64_absorb_shift(match, value, false, compare);
}

// Absorbs a shift or an extension of either source. True if that exchanged them.
static bool absorb_either_modifier(Match *match, A64Instruction *compare) {
    SsaValue left = compare->sources[0];
    SsaValue right = compare->sources[1];
    if (absorb_modifier(match, right, compare) || !absorb_modifier(match, left, compare)) {
        return false;
    }
    compare->sources[0] = right;
    return true;
}

// a == -b: cmn. It sets only the zero flag as cmp would.
static void absorb_negated_side(Match *match, A64Instruction *compare) {
    for (unsigned side = 2; side-- > 0;) {
        SsaValue negated = tile_absorb_negation(match, compare->sources[side]);
        if (negated != NO_VALUE) {
            compare->opcode = A64_CMN;
            compare->sources[0] = compare->sources[1 - side];
            compare->sources[1] = negated;
            return;
        }
    }
}

static A64Condition write_comparison(Match *match, const SsaInstruction *comparison) {
    SsaOp op = comparison->op;
    SsaValue left = comparison->operands[0];
    SsaValue right = comparison->operands[1];
    A64Instruction *compare = A64(A64_CMP, a64_value_size(match, left), .sources = {left, right});
    int64_t constant = 0;
    if (!compares_integers(match, comparison)) {
        compare->opcode = tile_is_number(match, right, 0) ? A64_FCMP_ZERO : A64_FCMP;
    } else if (tile_is_constant(match, right, &constant) &&
               compare_with_constant(match, left, constant, &op)) {
        return condition_of(op);
    } else if (op == SSA_EQ || op == SSA_NE) {
        absorb_negated_side(match, compare);
        absorb_either_modifier(match, compare);
    } else if (absorb_either_modifier(match, compare)) {
        op = ssa_mirror_comparison(op);
    }
    a64_write(match, compare);
    return condition_of(op);
}

// Sets the flags from a & b.
static void write_bit_test(Match *match, const SsaInstruction *both) {
    A64Instruction *test = A64(A64_TST, a64_size_of(both->type));
    if (tile_is_constant(match, both->operands[1], &test->immediate) &&
        a64_is_logical_immediate(test->immediate, test->size)) {
        test->opcode = A64_TST_IMMEDIATE;
        test->sources[0] = both->operands[0];
        a64_write(match, test);
        return;
    }
    for (unsigned side = 0; side < 2; side++) {
        SsaValue inverted = tile_absorb_inversion(match, both->operands[side]);
        test->opcode = inverted == NO_VALUE ? A64_TST : A64_BICS;
        test->sources[0] = both->operands[1 - side];
        test->sources[1] = inverted == NO_VALUE ? both->operands[side] : inverted;
        if (a64_absorb_shift(match, test->sources[1], true, test) || inverted != NO_VALUE) {
            break;
        }
    }
    a64_write(match, test);
}

// Sets the zero flag from a + b: cmn. Not if the sum has another use, for which it is computed
// anyway, nor if b is a constant that does not encode.
static bool write_sum_test(Match *match, SsaValue value) {
    const SsaInstruction *sum = tile_at(match, value);
    Absorbed before = match->absorbed;
    if (tile_use_count(match, value) != 1 || tile_absorb(match, value, SSA_ADD) == NULL) {
        return false;
    }
    int64_t constant = 0;
    if (tile_is_constant(match, sum->operands[1], &constant)) {
        if (compare_immediate(match, sum->operands[0], (int64_t)-(uint64_t)constant)) {
            return true;
        }
        match->absorbed = before;
        return false;
    }
    A64Instruction *test =
        A64(A64_CMN, a64_size_of(sum->type), .sources = {sum->operands[0], sum->operands[1]});
    absorb_either_modifier(match, test);
    a64_write(match, test);
    return true;
}

static A64Condition write_single_test(Match *match, const Test *test) {
    A64Condition condition = A64_NE;
    bool may_absorb = test->comparison == NULL && !test->is_reduced;
    const SsaInstruction *both = may_absorb ? tile_absorb(match, test->value, SSA_AND) : NULL;
    if (test->comparison != NULL) {
        condition = write_comparison(match, test->comparison);
    } else if (both != NULL) {
        write_bit_test(match, both);
    } else if (!may_absorb || !write_sum_test(match, test->value)) {
        a64_write(match, A64(A64_CMP_IMMEDIATE, test->size, .sources = {test->value}));
    }
    return test->is_negated ? a64_invert(condition) : condition;
}

static bool is_comparison(const Match *match, SsaValue value) {
    return ssa_op_has(tile_at(match, value)->op, SSA_COMPARES);
}

// Whether the value is plainly 0 or 1.
static bool is_boolean(const Match *match, SsaValue value) {
    const SsaInstruction *join = tile_at(match, value);
    if (join->op != SSA_AND && join->op != SSA_OR) {
        return is_comparison(match, value);
    }
    bool left = is_comparison(match, join->operands[0]);
    bool right = is_comparison(match, join->operands[1]);
    return join->op == SSA_AND ? left || right : left && right;
}

// If the value joins an integer comparison to another truth value by and or by or: which operand
// the comparison is. Otherwise -1.
static int chained_operand(const Match *match, SsaValue value) {
    const SsaInstruction *join = tile_at(match, value);
    for (int side = 1; side >= 0 && (join->op == SSA_AND || join->op == SSA_OR); side--) {
        if (compares_integers(match, tile_at(match, join->operands[side])) &&
            is_boolean(match, join->operands[1 - side])) {
            return side;
        }
    }
    return -1;
}

// Joins a comparison to the flags. Where they decide alone, it is skipped and given their answer.
static A64Condition write_link(Match *match, A64Condition before, SsaOp join,
                               const SsaInstruction *comparison) {
    A64Condition after = condition_of(comparison->op);
    SsaValue left = comparison->operands[0];
    A64Instruction *link =
        A64(A64_CCMP, a64_value_size(match, left), .sources = {left, comparison->operands[1]},
            .condition = join == SSA_AND ? before : a64_invert(before),
            .amount = flags_that_satisfy(join == SSA_AND ? a64_invert(after) : after));
    int64_t constant = 0;
    if (tile_is_constant(match, comparison->operands[1], &constant) &&
        constant >= -LARGEST_CHAINED_IMMEDIATE && constant <= LARGEST_CHAINED_IMMEDIATE) {
        link->opcode = constant < 0 ? A64_CCMN_IMMEDIATE : A64_CCMP_IMMEDIATE;
        link->immediate = constant < 0 ? -constant : constant;
    }
    a64_write(match, link);
    return after;
}

// Gives false, and writes nothing, unless the value is a chain of comparisons that can be absorbed.
static bool write_chain(Match *match, SsaValue value, A64Condition *condition) {
    SsaOp joins[LONGEST_CHAIN];
    const SsaInstruction *comparisons[LONGEST_CHAIN];
    unsigned length = 0;
    for (; length < LONGEST_CHAIN; length++) {
        int side = chained_operand(match, value);
        if (side < 0) {
            break;
        }
        const SsaInstruction *join = tile_at(match, value);
        Absorbed before = match->absorbed;
        if (!take(match, value, false) || !tile_try_absorb(match, join->operands[side], true)) {
            match->absorbed = before;
            break;
        }
        joins[length] = join->op;
        comparisons[length] = tile_at(match, join->operands[side]);
        value = join->operands[1 - side];
    }
    if (length == 0) {
        return false;
    }
    Test first = test_of(match, value);
    *condition = write_single_test(match, &first);
    while (length-- > 0) {
        *condition = write_link(match, *condition, joins[length], comparisons[length]);
    }
    return true;
}

static A64Condition write_test(Match *match, const Test *test) {
    A64Condition condition = A64_NE;
    if (test->comparison != NULL || test->is_reduced ||
        !write_chain(match, test->value, &condition)) {
        return write_single_test(match, test);
    }
    return test->is_negated ? a64_invert(condition) : condition;
}

static A64Condition test_value(Match *match, SsaValue value) {
    Test test = test_of(match, value);
    return write_test(match, &test);
}

// a < 0 and its relatives, as a test of one bit.
static bool branch_on_sign(Match *match, const Test *test, A64Instruction *branch) {
    SsaOp op = test->comparison->op;
    bool is_at_zero = op == SSA_LT_S || op == SSA_GE_S;
    if ((!is_at_zero && op != SSA_LE_S && op != SSA_GT_S) ||
        !tile_is_number(match, test->comparison->operands[1], is_at_zero ? 0 : -1)) {
        return false;
    }
    SsaValue value = test->comparison->operands[0];
    const SsaInstruction *byte = tile_absorb(match, value, SSA_EXTEND8_S);
    bool if_set = (op == SSA_LT_S || op == SSA_LE_S) != test->is_negated;
    *branch = *A64(if_set ? A64_TBNZ : A64_TBZ, a64_value_size(match, value),
                   .sources = {byte == NULL ? value : byte->operands[0]});
    branch->amount = (byte == NULL ? a64_bits(branch->size) : 8) - 1;
    return true;
}

// a & 2^n and (a >> n) & 1
static bool branch_on_bit(Match *match, const Test *test, A64Instruction *branch) {
    const SsaInstruction *both = tile_at(match, test->value);
    const SsaInstruction *mask = tile_at(match, both->operands[1]);
    if (mask->op != SSA_CONSTANT || !is_power_of_two(mask->bits) ||
        !tile_try_absorb(match, test->value, false)) {
        return false;
    }
    *branch = *A64(test->is_negated ? A64_TBZ : A64_TBNZ, test->size,
                   .sources = {both->operands[0]}, .amount = __builtin_ctzll(mask->bits));
    int64_t count = 0;
    SsaValue shifted = mask->bits == 1
                           ? tile_absorb_with_constant(match, both->operands[0], SSA_SHR_U, &count)
                           : NO_VALUE;
    if (shifted != NO_VALUE) {
        branch->sources[0] = shifted;
        branch->amount = (uint64_t)count % a64_bits(test->size);
    }
    return true;
}

static A64Instruction choose_branch(Match *match, const Test *test) {
    A64Instruction branch = {
        .opcode = test->is_negated ? A64_CBZ : A64_CBNZ,
        .size = test->size,
        .sources = {test->value},
    };
    A64Condition condition = A64_NE;
    if (test->comparison != NULL) {
        return branch_on_sign(match, test, &branch)
                   ? branch
                   : *A64(A64_B_COND, 0, .condition = write_single_test(match, test));
    }
    if (test->is_reduced) {
        return branch;
    }
    if (!write_chain(match, test->value, &condition)) {
        const SsaInstruction *both = tile_at(match, test->value);
        if (both->op != SSA_AND || branch_on_bit(match, test, &branch) ||
            !tile_try_absorb(match, test->value, false)) {
            return branch;
        }
        write_bit_test(match, both);
    }
    return *A64(A64_B_COND, 0, .condition = test->is_negated ? a64_invert(condition) : condition);
}

static bool match_branch(Match *match) {
    Test test = test_of(match, match->left);
    A64Instruction branch = choose_branch(match, &test);
    a64_write(match, &branch);
    return true;
}

static bool match_switch(Match *match) {
    a64_write(match, A64(A64_SWITCH, A64_32, .sources = {match->left},
                         .immediate = (int64_t)tile_upper_bound(match, match->left)));
    return true;
}

// base + 1 if the condition holds and base if not, or with CSINV their complement.
static bool finish_from_flags(Match *match, A64Opcode opcode, Vreg base, A64Condition condition) {
    return a64_finish(match, A64(opcode, a64_root_size(match), .sources = {base, base},
                                 .condition = a64_invert(condition)));
}

static bool match_set(Match *match) {
    return finish_from_flags(match, A64_CSINC, A64_USE_ZERO, test_value(match, match->value));
}

// a < b & c < d, as a value
static bool match_set_from_chain(Match *match) {
    A64Condition condition = A64_NE;
    return write_chain(match, match->value, &condition) &&
           finish_from_flags(match, A64_CSINC, A64_USE_ZERO, condition);
}

// A comparison that serves as a number of either width, if only this tile needs it.
static SsaValue sole_comparison(Match *match, SsaValue value) {
    const SsaInstruction *widened = tile_at(match, value);
    SsaValue inner = widened->op == SSA_EXTEND_U ? widened->operands[0] : value;
    bool matches = is_comparison(match, inner) && tile_use_count(match, inner) == 1 &&
                   (inner == value || tile_try_absorb(match, value, false));
    return matches ? inner : NO_VALUE;
}

// a + (b < c): cinc.
static bool match_conditional_increment(Match *match) {
    SsaValue comparison = sole_comparison(match, match->right);
    return comparison != NO_VALUE &&
           finish_from_flags(match, A64_CSINC, match->left, test_value(match, comparison));
}

// -(a < b): csetm.
static bool match_set_mask(Match *match) {
    if (!tile_is_number(match, match->left, 0)) {
        return false;
    }
    SsaValue comparison = sole_comparison(match, match->right);
    return comparison != NO_VALUE &&
           finish_from_flags(match, A64_CSINV, A64_USE_ZERO, test_value(match, comparison));
}

// Makes `altered` the second source, if it is one more than, the inverse of or the negative of
// something: csinc, csinv, csneg.
static bool absorb_alteration(Match *match, SsaValue other, SsaValue altered,
                              A64Instruction *select) {
    const SsaInstruction *operation = tile_at(match, altered);
    int64_t constant = 0;
    int64_t neighbor = 0;
    Vreg source = NO_VALUE;
    A64Opcode opcode = A64_CSINC;
    if (tile_is_constant(match, altered, &constant)) {
        if (constant == 1 || constant == -1) {
            source = A64_USE_ZERO;
            opcode = constant == 1 ? A64_CSINC : A64_CSINV;
        } else if (tile_is_constant(match, other, &neighbor) &&
                   (uint64_t)constant - (uint64_t)neighbor == 1) {
            source = other;
        }
    } else if (operation->op == SSA_ADD && tile_is_number(match, operation->operands[1], 1)) {
        source = tile_absorb_with_constant(match, altered, SSA_ADD, &constant);
    } else if (operation->op == SSA_XOR) {
        source = tile_absorb_inversion(match, altered);
        opcode = A64_CSINV;
    } else {
        source = tile_absorb_negation(match, altered);
        opcode = A64_CSNEG;
    }
    if (source == NO_VALUE) {
        return false;
    }
    select->opcode = opcode;
    select->sources[0] = a64_or_zero(match, other);
    select->sources[1] = source;
    return true;
}

static bool match_select(Match *match) {
    SsaValue if_true = match->root->operands[1];
    SsaValue if_false = match->root->operands[2];
    A64Instruction *select = A64(A64_FCSEL, a64_root_size(match), .sources = {if_true, if_false},
                                 .condition = test_value(match, match->left));
    if (match->root->type == SSA_V128) {
        Vreg ones = a64_step(match, SSA_I32,
                             A64(A64_CSINV, A64_32, .sources = {A64_USE_ZERO, A64_USE_ZERO},
                                 .condition = a64_invert(select->condition)));
        select->opcode = A64_BITSELECT;
        select->sources[2] =
            a64_step(match, SSA_V128, A64(A64_DUP_INTEGER, A64_32, .sources = {ones}));
    } else if (!ssa_type_is_integer(match->root->type) ||
               absorb_alteration(match, if_true, if_false, select)) {
        return a64_finish(match, select);
    } else if (absorb_alteration(match, if_false, if_true, select)) {
        select->condition = a64_invert(select->condition);
    } else {
        select->opcode = A64_CSEL;
        select->sources[0] = a64_or_zero(match, if_true);
        select->sources[1] = a64_or_zero(match, if_false);
    }
    return a64_finish(match, select);
}

const Tile a64_condition_tiles[] = {
    TILE(BRANCH, branch, 0),
    TILE(TRAP_IF, branch, 0),
    TILE(SWITCH, switch, 0),
    TILE(SELECT, select, 0),
    TILE_EITHER_ORDER(ADD, conditional_increment, 0, OVER_COMPARISONS | OVER(EXTEND_U)),
    TILE(SUB, set_mask, 0, OVER(CONSTANT)),
    TILE(AND, set_from_chain, 0, OVER_INTEGER_COMPARISONS),
    TILE(OR, set_from_chain, 0, OVER_INTEGER_COMPARISONS),

    TILES_FOR_TESTS(set),
    {0},
};
