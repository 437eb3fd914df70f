// x86-64 tiles for integer arithmetic and logic.
#include "munch/x64/tiles.h"

// a op b, with a load as either operand if it commutes.
static bool match_binary(Match *match) {
    X64Operation operation = x64_root_operation(match, match->argument);
    if (ssa_op_has(match->root->op, SSA_COMMUTES)) {
        x64_choose_source(match, match->left, match->right, operation.size, &operation);
    } else {
        operation.first = x64_low_part(match, match->left, operation.size);
        operation.source = x64_source(match, match->right, operation.size);
    }
    x64_write(match, &operation);
    return true;
}

// a op b or a op constant.
static bool match_arithmetic(Match *match) {
    int32_t immediate = 0;
    if (x64_is_immediate(match, match->right, &immediate)) {
        return x64_finish_in_place(match, X64_WITH_IMMEDIATE(match->argument), match->left,
                                   immediate);
    }
    return match_binary(match);
}

static bool match_add(Match *match) {
    X64Operation sum = x64_root_operation(match, X64_SUM);
    if (x64_is_immediate(match, match->right, &sum.immediate)) {
        sum.opcode = X64_SUM_IMMEDIATE;
        sum.source = x64_value(x64_low_part(match, match->left, sum.size));
    } else {
        x64_choose_source(match, match->left, match->right, sum.size, &sum);
    }
    if (x64_is_memory(sum.source.space)) {
        return x64_finish_binary(match, X64_ADD, sum.first, sum.source);
    }
    x64_write_sum(match, &sum);
    return true;
}

// a + (b << scale) + constant: lea.
static bool match_address_sum(Match *match) {
    X64Operation lea = x64_root_operation(match, X64_LEA);
    lea.source = x64_sum(match, match->left, match->right, lea.size);
    x64_write(match, &lea);
    return match->absorbed.count > 0;
}

// 0 - a
static bool match_negate(Match *match) {
    return tile_is_number(match, match->left, 0) &&
           x64_finish_in_place(match, X64_NEG, match->right, 0);
}

// a ^ -1
static bool match_not(Match *match) {
    return tile_is_number(match, match->right, -1) &&
           x64_finish_in_place(match, X64_NOT, match->left, 0);
}

static bool match_multiply(Match *match) {
    int32_t factor = 0;
    if (!x64_is_immediate(match, match->right, &factor)) {
        return match_binary(match);
    }
    return x64_finish_unary(match, X64_IMUL_IMMEDIATE, match->left, factor);
}

// a * 3, a * 5 or a * 9: lea. A further power of two is a shift, and still beats imul.
static bool match_multiply_by_address(Match *match) {
    int32_t factor = 0;
    if (!x64_is_immediate(match, match->right, &factor) || factor <= 0) {
        return false;
    }
    int shift = __builtin_ctz(factor);
    int odd = factor >> shift;
    if (odd != 3 && odd != 5 && odd != 9) {
        return false;
    }
    X64Operation step = x64_root_operation(match, X64_LEA);
    Vreg value = x64_low_part(match, match->left, step.size);
    step.result = shift == 0 ? match->value : X64_TEMPORARY;
    step.source = (X64Source){
        .space = X64_HOST, .base = value, .index = value, .scale = __builtin_ctz(odd - 1)};
    Vreg product = x64_integer(match, step);
    if (shift != 0) {
        step = x64_root_operation(match, X64_SHL_IMMEDIATE);
        step.source = x64_value(product);
        step.immediate = shift;
        x64_write(match, &step);
    }
    return true;
}

static bool match_multiply_high_unsigned(Match *match) {
    X64Operation product = x64_root_operation(match, X64_MULX);
    x64_choose_source(match, match->left, match->right, product.size, &product);
    x64_begin(match, &product);
    tile_define(match, match->value);
    tile_fixed(match, OPERAND_USE_FIXED, product.first, X64_RDX);
    x64_add_source(match, product.source);
    return true;
}

// An instruction that reads rax and writes rdx:rax, of which the argument names the result.
static bool match_double_width(Match *match) {
    X64Operation operation = x64_root_operation(match, x64_argument_opcode(match));
    operation.first = x64_low_part(match, match->left, operation.size);
    operation.source = x64_source(match, match->right, operation.size);
    x64_begin(match, &operation);
    tile_fixed(match, OPERAND_DEFINE_FIXED, match->value, x64_argument_number(match));
    tile_fixed(match, OPERAND_USE_FIXED, operation.first, X64_RAX);
    tile_fixed(match, OPERAND_CLOBBER, NO_VREG, X64_RAX);
    tile_fixed(match, OPERAND_CLOBBER, NO_VREG, X64_RDX);
    x64_add_source(match, operation.source);
    return true;
}

// a & ~b: andn.
static bool match_and_not(Match *match) {
    SsaValue inverted = tile_absorb_inversion(match, match->right);
    if (inverted == NO_VALUE) {
        return false;
    }
    Vreg first = x64_low_part(match, inverted, x64_root_size(match));
    return x64_finish_binary(match, X64_ANDN, first,
                             x64_source(match, match->left, x64_root_size(match)));
}

// a & (a - 1): blsr. a ^ (a - 1): blsmsk.
static bool match_with_predecessor(Match *match) {
    return tile_absorb_with_number(match, match->right, SSA_ADD, -1) == match->left &&
           x64_finish_binary(match, match->argument, NO_VREG, x64_value(match->left));
}

// a & -a: blsi.
static bool match_lowest_bit(Match *match) {
    return tile_absorb_negation(match, match->right) == match->left &&
           x64_finish_binary(match, X64_BLSI, NO_VREG, x64_value(match->left));
}

// a & ((1 << n) - 1) or a & ~(-1 << n): bzhi, which unlike a shift does not reduce n itself.
static bool match_low_bits(Match *match) {
    SsaOp op = tile_at(match, match->right)->op == SSA_ADD ? SSA_ADD : SSA_XOR;
    SsaValue shift = tile_absorb_with_number(match, match->right, op, -1);
    SsaValue count = NO_VALUE;
    if (shift == NO_VALUE ||
        !x64_absorb_shifted(match, shift, SSA_SHL, op == SSA_ADD ? 1 : -1, &count)) {
        return false;
    }
    unsigned size = x64_root_size(match);
    Vreg reduced = x64_integer(match, (X64Operation){.opcode = X64_AND_IMMEDIATE,
                                                     .size = sizeof(uint32_t),
                                                     .result = X64_TEMPORARY,
                                                     .source = x64_value(count),
                                                     .immediate = 8 * size - 1});
    return x64_finish_binary(match, X64_BZHI, reduced, x64_source(match, match->left, size));
}

// a | 1 << n: bts. a ^ 1 << n: btc. a & rotl(-2, n): btr.
static bool match_one_bit(Match *match) {
    bool clears = match->argument == X64_BTR;
    SsaValue count = NO_VALUE;
    if (!x64_absorb_shifted(match, match->right, clears ? SSA_ROTL : SSA_SHL, clears ? -2 : 1,
                            &count)) {
        return false;
    }
    Vreg first = x64_low_part(match, match->left, x64_root_size(match));
    return x64_finish_binary(match, match->argument, first, x64_value(count));
}

const Tile x64_integer_tiles[] = {
    TILE(ADD, add, 0),
    TILE(ADD, address_sum, 0, OVER(ADD) | OVER(SHL)),
    TILE(SUB, negate, 0, OVER(CONSTANT)),
    TILE(SUB, arithmetic, X64_SUB),
    TILE(MUL, multiply_by_address, 0),
    TILE(MUL, multiply, X64_IMUL),
    TILE(MUL_HIGH_U, multiply_high_unsigned, 0),
    TILE(MUL_HIGH_S, double_width, X64_WITH(X64_IMUL_WIDE, X64_RDX)),
    TILE(DIV_S, double_width, X64_WITH(X64_IDIV, X64_RAX)),
    TILE(DIV_U, double_width, X64_WITH(X64_DIV, X64_RAX)),
    TILE(REM_S, double_width, X64_WITH(X64_IDIV, X64_RDX)),
    TILE(REM_U, double_width, X64_WITH(X64_DIV, X64_RDX)),
    TILE(AND, arithmetic, X64_AND),
    TILE_EITHER_ORDER(AND, and_not, 0, OVER(XOR)),
    TILE_EITHER_ORDER(AND, with_predecessor, X64_BLSR, OVER(ADD)),
    TILE_EITHER_ORDER(AND, lowest_bit, 0, OVER(SUB)),
    TILE_EITHER_ORDER(AND, low_bits, 0, OVER(ADD) | OVER(XOR)),
    TILE_EITHER_ORDER(AND, one_bit, X64_BTR, OVER(ROTL)),
    TILE(OR, arithmetic, X64_OR),
    TILE_EITHER_ORDER(OR, one_bit, X64_BTS, OVER(SHL)),
    TILE(XOR, not, 0),
    TILE(XOR, arithmetic, X64_XOR),
    TILE_EITHER_ORDER(XOR, with_predecessor, X64_BLSMSK, OVER(ADD)),
    TILE_EITHER_ORDER(XOR, one_bit, X64_BTC, OVER(SHL)),
    {0},
};
