// Simplifies an operation before it is built.
//
// Every rule keeps the result exact for all operands, keeps every trap, and adds no work on the
// path to the result. A rule either gives a value or rewrites the operation in place, which is then
// folded again; each rewrite is simpler than the last, and the operands are folded already.
//
// The canonical forms: a constant is on the right; a constant is added, never subtracted; a
// constant count is below the width; a constant rotation goes right; a power of two multiplies by a
// shift; there is no EQZ.
#include "wasm/ssa/fold.h"

// What a rule gives when it has no value.
#define FOLD_DONE NO_VALUE
#define FOLD_AGAIN (NO_VALUE - 1)

typedef struct Fold {
    SsaBuilder *builder;
    const SsaFunction *function;
    SsaInstruction *root;
    SsaValue left;
    SsaValue right;
    SsaType type; // of the first operand
    uint64_t mask;
    uint64_t constant; // the second operand, if it is one
} Fold;

// The first operand. Making a constant may move it.
static const SsaInstruction *inner_of(const Fold *fold) {
    return ssa_at(fold->function, fold->left);
}

static SsaValue constant_result(const Fold *fold, uint64_t bits) {
    return ssa_constant(fold->builder, fold->root->type, bits);
}

static SsaValue rewrite(const Fold *fold, SsaOp op, SsaValue left, SsaValue right) {
    fold->root->op = op;
    fold->root->operands[0] = left;
    fold->root->operands[1] = right;
    fold->root->operands[2] = 0;
    return FOLD_AGAIN;
}

static SsaValue rewrite_with_constant(const Fold *fold, SsaOp op, SsaValue left, uint64_t bits) {
    SsaType type = ssa_at(fold->function, left)->type;
    return rewrite(fold, op, left, ssa_constant(fold->builder, type, bits));
}

// Whether the first operand is `op` with a constant.
static bool inner_is(const Fold *fold, SsaOp op, uint64_t *constant) {
    return inner_of(fold)->op == op &&
           ssa_is_constant(fold->function, inner_of(fold)->operands[1], constant);
}

static bool is_extension(SsaOp op) {
    return op == SSA_EXTEND_U || op == SSA_EXTEND_S;
}

static bool is_loop_parameter(const SsaFunction *function, SsaValue value) {
    const SsaInstruction *instruction = ssa_at(function, value);
    return instruction->op == SSA_PARAMETER &&
           ssa_block(function, instruction->block)->is_loop_header;
}

// Before lowering, or after.
static bool reads_global(const SsaFunction *function, SsaValue value) {
    const SsaInstruction *read = ssa_at(function, value);
    if (read->op == SSA_WASM) {
        return function->wasm_operations.items[read->index].opcode == OPCODE_GLOBAL_GET;
    }
    return read->op == SSA_LOAD && ssa_at(function, read->operands[0])->op == SSA_INSTANCE;
}

// Rules for an integer operation whose second operand is a constant

// For (x + a) + b: whether it is a place in a frame of C's stack, whose pointer x is a global.
// Those count from the frame's start, so that only one of its two ends needs a register.
static bool is_in_frame(const Fold *fold, uint64_t addend) {
    bool goes_down = addend > fold->mask / 2;
    return goes_down && fold->constant <= fold->mask - addend &&
           reads_global(fold->function, inner_of(fold)->operands[0]);
}

// (x + a) + b. Not for a loop counter: it would outlive its next value, and need a copy.
static SsaValue fold_add(const Fold *fold) {
    uint64_t addend = 0;
    if (fold->constant == 0) {
        return fold->left;
    }
    SsaValue base = inner_of(fold)->operands[0];
    if (!inner_is(fold, SSA_ADD, &addend) || is_loop_parameter(fold->function, base) ||
        is_in_frame(fold, addend)) {
        return FOLD_DONE;
    }
    return rewrite_with_constant(fold, SSA_ADD, base, addend + fold->constant);
}

static SsaValue fold_multiply(const Fold *fold) {
    if (fold->constant == 0) {
        return fold->right;
    }
    if (is_power_of_two(fold->constant)) {
        return rewrite_with_constant(fold, SSA_SHL, fold->left, __builtin_ctzll(fold->constant));
    }
    if (fold->constant == fold->mask) {
        return rewrite(fold, SSA_SUB, constant_result(fold, 0), fold->left);
    }
    return FOLD_DONE;
}

static SsaValue fold_and(const Fold *fold) {
    uint64_t possible = ssa_possible_bits(fold->function, fold->left);
    uint64_t inner_mask = 0;
    if ((possible & ~fold->constant) == 0) {
        return fold->left;
    }
    if ((possible & fold->constant) == 0) {
        return constant_result(fold, 0);
    }
    if (inner_is(fold, SSA_AND, &inner_mask)) {
        return rewrite_with_constant(fold, SSA_AND, inner_of(fold)->operands[0],
                                     inner_mask & fold->constant);
    }
    bool drops_sign = (inner_of(fold)->op == SSA_EXTEND8_S && fold->constant <= UINT8_MAX) ||
                      (inner_of(fold)->op == SSA_EXTEND16_S && fold->constant <= UINT16_MAX);
    return drops_sign ? rewrite(fold, SSA_AND, inner_of(fold)->operands[0], fold->right)
                      : FOLD_DONE;
}

// The opposite of the first operand, if that is a comparison that has one.
static SsaValue negate_inner(const Fold *fold) {
    if (!ssa_op_has(inner_of(fold)->op, SSA_COMPARES)) {
        return FOLD_DONE;
    }
    SsaOp negated = ssa_negate_comparison(inner_of(fold)->op);
    if (negated == SSA_NOTHING) {
        return FOLD_DONE;
    }
    return rewrite(fold, negated, inner_of(fold)->operands[0], inner_of(fold)->operands[1]);
}

static SsaValue fold_or_xor(const Fold *fold) {
    SsaOp op = fold->root->op;
    uint64_t inner_bits = 0;
    if (fold->constant == 0) {
        return fold->left;
    }
    if (op == SSA_OR && fold->constant == fold->mask) {
        return fold->right;
    }
    if (inner_is(fold, op, &inner_bits)) {
        uint64_t bits = op == SSA_OR ? inner_bits | fold->constant : inner_bits ^ fold->constant;
        return rewrite_with_constant(fold, op, inner_of(fold)->operands[0], bits);
    }
    return op == SSA_XOR && fold->constant == 1 ? negate_inner(fold) : FOLD_DONE;
}

// (x << n) >> n
static SsaValue fold_shift_pair(const Fold *fold) {
    SsaValue shifted = inner_of(fold)->operands[0];
    if (fold->root->op == SSA_SHR_U) {
        return rewrite_with_constant(fold, SSA_AND, shifted, fold->mask >> fold->constant);
    }
    switch (ssa_type_width(fold->type) - fold->constant) {
    case 8:
        return rewrite(fold, SSA_EXTEND8_S, shifted, 0);
    case 16:
        return rewrite(fold, SSA_EXTEND16_S, shifted, 0);
    case 32:
        return rewrite(fold, SSA_EXTEND32_S, shifted, 0);
    default:
        return FOLD_DONE;
    }
}

static SsaValue fold_shift(const Fold *fold) {
    SsaOp op = fold->root->op;
    uint64_t width = ssa_type_width(fold->type);
    uint64_t count = fold->constant & (width - 1);
    uint64_t inner_count = 0;
    if (count == 0) {
        return fold->left;
    }
    if (op == SSA_ROTL) {
        return rewrite_with_constant(fold, SSA_ROTR, fold->left, width - count);
    }
    if (count != fold->constant) {
        return rewrite_with_constant(fold, op, fold->left, count);
    }
    if (inner_is(fold, op, &inner_count) && (count + inner_count < width || op == SSA_ROTR)) {
        return rewrite_with_constant(fold, op, inner_of(fold)->operands[0], count + inner_count);
    }
    bool goes_right = op == SSA_SHR_S || op == SSA_SHR_U;
    if (goes_right && inner_is(fold, SSA_SHL, &inner_count) && inner_count == count) {
        return fold_shift_pair(fold);
    }
    return FOLD_DONE;
}

static SsaValue fold_unsigned_division(const Fold *fold) {
    if (!is_power_of_two(fold->constant)) {
        return FOLD_DONE;
    }
    if (fold->root->op == SSA_REM_U) {
        return rewrite_with_constant(fold, SSA_AND, fold->left, fold->constant - 1);
    }
    return rewrite_with_constant(fold, SSA_SHR_U, fold->left, __builtin_ctzll(fold->constant));
}

static SsaValue fold_equality(const Fold *fold) {
    SsaOp op = fold->root->op;
    if (inner_of(fold)->op == SSA_EXTEND_U && fold->constant <= UINT32_MAX) {
        return rewrite_with_constant(fold, op, inner_of(fold)->operands[0], fold->constant);
    }
    if (fold->type != SSA_I32 || fold->constant > 1) {
        return FOLD_DONE;
    }
    bool asks_if_false = (op == SSA_EQ) == (fold->constant == 0);
    if (asks_if_false) {
        return negate_inner(fold);
    }
    return ssa_op_has(inner_of(fold)->op, SSA_COMPARES) ? fold->left : FOLD_DONE;
}

static SsaValue fold_unsigned_order(const Fold *fold) {
    SsaOp op = fold->root->op;
    // The comparison is x < bound, or its opposite.
    bool is_less = op == SSA_LT_U || op == SSA_LE_U;
    bool is_inclusive = op == SSA_LE_U || op == SSA_GT_U;
    uint64_t highest = ssa_possible_bits(fold->function, fold->left);
    if (is_inclusive ? highest <= fold->constant : highest < fold->constant) {
        return constant_result(fold, is_less);
    }
    uint64_t bound = fold->constant + is_inclusive;
    if (bound == 0) {
        return constant_result(fold, !is_less);
    }
    if (bound == 1) {
        return rewrite_with_constant(fold, is_less ? SSA_EQ : SSA_NE, fold->left, 0);
    }
    if (inner_of(fold)->op == SSA_EXTEND_U && fold->constant <= UINT32_MAX) {
        return rewrite_with_constant(fold, op, inner_of(fold)->operands[0], fold->constant);
    }
    return FOLD_DONE;
}

static SsaValue fold_with_constant(const Fold *fold) {
    uint64_t flipped = 0;
    // A complement reverses both the signed and the unsigned order.
    if (inner_is(fold, SSA_XOR, &flipped) && flipped == fold->mask &&
        ssa_op_has(fold->root->op, SSA_COMPARES)) {
        return rewrite_with_constant(fold, ssa_mirror_comparison(fold->root->op),
                                     inner_of(fold)->operands[0], ~fold->constant);
    }
    switch (fold->root->op) {
    case SSA_ADD:
        return fold_add(fold);
    case SSA_SUB:
        return rewrite_with_constant(fold, SSA_ADD, fold->left, -fold->constant);
    case SSA_MUL:
        return fold_multiply(fold);
    case SSA_AND:
        return fold_and(fold);
    case SSA_OR:
    case SSA_XOR:
        return fold_or_xor(fold);
    case SSA_SHL:
    case SSA_SHR_S:
    case SSA_SHR_U:
    case SSA_ROTL:
    case SSA_ROTR:
        return fold_shift(fold);
    case SSA_DIV_U:
    case SSA_REM_U:
        return fold_unsigned_division(fold);
    case SSA_EQ:
    case SSA_NE:
        return fold_equality(fold);
    case SSA_LT_U:
    case SSA_LE_U:
    case SSA_GT_U:
    case SSA_GE_U:
        return fold_unsigned_order(fold);
    default:
        return FOLD_DONE;
    }
}

// Rules for two variables

// A count is taken modulo the width, so a mask of it does nothing.
static SsaValue fold_variable_shift(const Fold *fold) {
    const SsaInstruction *count = ssa_at(fold->function, fold->right);
    uint64_t needed = ssa_type_width(fold->type) - 1;
    uint64_t mask = 0;
    if (count->op == SSA_AND && ssa_is_constant(fold->function, count->operands[1], &mask) &&
        (mask & needed) == needed) {
        return rewrite(fold, fold->root->op, fold->left, count->operands[0]);
    }
    return FOLD_DONE;
}

static SsaValue fold_same_operands(const Fold *fold) {
    switch (fold->root->op) {
    case SSA_AND:
    case SSA_OR:
        return fold->left;
    case SSA_EQ:
    case SSA_LE_S:
    case SSA_LE_U:
    case SSA_GE_S:
    case SSA_GE_U:
        return constant_result(fold, 1);
    case SSA_SUB:
    case SSA_XOR:
    case SSA_NE:
    case SSA_LT_S:
    case SSA_LT_U:
    case SSA_GT_S:
    case SSA_GT_U:
        return constant_result(fold, 0);
    default:
        return FOLD_DONE;
    }
}

static bool is_negation(const SsaFunction *function, const SsaInstruction *instruction) {
    uint64_t minuend = 0;
    return instruction->op == SSA_SUB &&
           ssa_is_constant(function, instruction->operands[0], &minuend) && minuend == 0;
}

static SsaValue fold_variables(const Fold *fold) {
    SsaOp op = fold->root->op;
    const SsaInstruction *right = ssa_at(fold->function, fold->right);
    if (fold->left == fold->right) {
        return fold_same_operands(fold);
    }
    if (op >= SSA_SHL && op <= SSA_ROTR) {
        return fold_variable_shift(fold);
    }
    if ((op == SSA_ADD || op == SSA_SUB) && is_negation(fold->function, right)) {
        return rewrite(fold, op == SSA_ADD ? SSA_SUB : SSA_ADD, fold->left, right->operands[1]);
    }
    if (op == SSA_ADD && is_negation(fold->function, inner_of(fold))) {
        return rewrite(fold, SSA_SUB, fold->right, inner_of(fold)->operands[1]);
    }
    return FOLD_DONE;
}

// Rules for one operand

// Code that keeps addresses in i64 locals wraps each sum. The narrow sum fits an address mode.
static SsaValue fold_wrap(const Fold *fold) {
    SsaValue wide = inner_of(fold)->operands[0];
    uint64_t constant = 0;
    if (is_extension(inner_of(fold)->op)) {
        return wide;
    }
    if (inner_of(fold)->op == SSA_EXTEND32_S ||
        (inner_is(fold, SSA_AND, &constant) && (uint32_t)constant == UINT32_MAX)) {
        return rewrite(fold, SSA_WRAP, wide, 0);
    }
    if (inner_is(fold, SSA_ADD, &constant) && is_extension(ssa_at(fold->function, wide)->op)) {
        return rewrite_with_constant(fold, SSA_ADD, ssa_at(fold->function, wide)->operands[0],
                                     constant);
    }
    return FOLD_DONE;
}

static SsaValue fold_sign_extension(const Fold *fold, unsigned width) {
    const SsaInstruction *inner = inner_of(fold);
    bool is_signed_load = inner->op == SSA_LOAD && (inner->access.flags & ACCESS_SIGNED) != 0;
    if (inner->op == fold->root->op || (is_signed_load && inner->access.size * CHAR_BIT <= width) ||
        ssa_possible_bits(fold->function, fold->left) >> (width - 1) == 0) {
        return fold->left;
    }
    return FOLD_DONE;
}

static SsaValue fold_unary(const Fold *fold) {
    SsaOp op = fold->root->op;
    switch (op) {
    case SSA_EQZ:
        return rewrite_with_constant(fold, SSA_EQ, fold->left, 0);
    case SSA_WRAP:
        return fold_wrap(fold);
    case SSA_EXTEND8_S:
        return fold_sign_extension(fold, 8);
    case SSA_EXTEND16_S:
        return fold_sign_extension(fold, 16);
    case SSA_EXTEND32_S:
        if (is_extension(inner_of(fold)->op)) {
            return rewrite(fold, SSA_EXTEND_S, inner_of(fold)->operands[0], 0);
        }
        return fold_sign_extension(fold, 32);
    case SSA_EXTEND_S:
    case SSA_CONVERT_U:
        // Without a sign bit, the cheaper of the two kinds will do.
        if ((ssa_possible_bits(fold->function, fold->left) & ssa_sign_bit(fold->type)) == 0) {
            return rewrite(fold, op == SSA_EXTEND_S ? SSA_EXTEND_U : SSA_CONVERT_S, fold->left, 0);
        }
        return FOLD_DONE;
    case SSA_REINTERPRET:
    case SSA_FNEG:
    case SSA_BYTE_SWAP:
        return inner_of(fold)->op == op ? inner_of(fold)->operands[0] : FOLD_DONE;
    default:
        return FOLD_DONE;
    }
}

static SsaValue fold_select(const Fold *fold) {
    SsaValue *operands = fold->root->operands;
    uint64_t zero = 0;
    if (inner_of(fold)->op == SSA_CONSTANT) {
        return inner_of(fold)->bits != 0 ? operands[1] : operands[2];
    }
    if (operands[1] == operands[2]) {
        return operands[1];
    }
    // A float comparison that has no opposite is negated by exchanging the values.
    if (inner_is(fold, SSA_EQ, &zero) && zero == 0 &&
        ssa_op_has(ssa_at(fold->function, inner_of(fold)->operands[0])->op, SSA_COMPARES)) {
        operands[0] = inner_of(fold)->operands[0];
        SWAP(operands[1], operands[2]);
    }
    return FOLD_DONE;
}

ALWAYS_INLINE SsaValue fold_once(SsaBuilder *builder, SsaInstruction *root) {
    const SsaFunction *function = builder->function;
    Fold fold = {
        .builder = builder,
        .function = function,
        .root = root,
        .left = root->operands[0],
        .right = root->operands[1],
    };
    fold.type = inner_of(&fold)->type;
    fold.mask = ssa_type_mask(fold.type);
    if (root->op == SSA_SELECT) {
        return fold_select(&fold);
    }
    bool is_unary = ssa_op_info[root->op].operand_count == 1;
    bool has_constant = !is_unary && ssa_is_constant(function, fold.right, &fold.constant);
    if (inner_of(&fold)->op == SSA_CONSTANT) {
        uint64_t result = 0;
        if (is_unary || has_constant) {
            bool is_known = ssa_evaluate(root->op, fold.type, root->type, inner_of(&fold)->bits,
                                         fold.constant, &result);
            return is_known ? constant_result(&fold, result) : FOLD_DONE;
        }
        if (ssa_op_has(root->op, SSA_COMPARES)) {
            return rewrite(&fold, ssa_mirror_comparison(root->op), fold.right, fold.left);
        }
        if (ssa_op_has(root->op, SSA_COMMUTES)) {
            return rewrite(&fold, root->op, fold.right, fold.left);
        }
    }
    if (is_unary) {
        return fold_unary(&fold);
    }
    return has_constant ? fold_with_constant(&fold) : fold_variables(&fold);
}

SsaValue ssa_fold(SsaBuilder *builder, SsaInstruction *instruction) {
    SsaValue result = FOLD_AGAIN;
    while (result == FOLD_AGAIN) {
        result = fold_once(builder, instruction);
    }
    return result;
}
