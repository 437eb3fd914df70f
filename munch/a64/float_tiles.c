// AArch64 tiles for float arithmetic, scalar and in lanes, and for scalar conversions.
//
// The hardware's minimum, maximum and saturating conversions are already WebAssembly's. Only
// relaxed_madd and its kin fuse; other relaxed operations behave as their exact counterparts do.
#include "munch/a64/tiles.h"

static bool match_float(Match *match) {
    return a64_finish(
        match, A64(match->argument, a64_root_size(match), .sources = {match->left, match->right}));
}

// Shifts the sign down, then back up into the magnitude. That needs no mask in a register.
static bool match_copy_sign(Match *match) {
    A64Size size = a64_root_size(match);
    unsigned sign_bit = a64_bits(size) - 1;
    Vreg sign = a64_step(match, match->root->type,
                         A64(A64_VUSHR, size, .sources = {match->right}, .amount = sign_bit));
    return a64_finish(match,
                      A64(A64_VSLI, size, .sources = {match->left, sign}, .amount = sign_bit));
}

static bool match_to_integer(Match *match) {
    return a64_finish(match, A64(match->argument, a64_value_size(match, match->left),
                                 .integer_size = a64_root_size(match), .sources = {match->left}));
}

static bool match_to_float(Match *match) {
    return a64_finish(match, A64(match->argument, a64_root_size(match),
                                 .integer_size = a64_value_size(match, match->left),
                                 .sources = {match->left}));
}

static bool match_reinterpret(Match *match) {
    A64Size size = a64_root_size(match);
    bool to_integer = ssa_type_is_integer(match->root->type);
    return a64_finish(match, A64(to_integer ? A64_FMOV_TO_INTEGER : A64_FMOV_TO_FLOAT, size,
                                 .integer_size = size, .sources = {match->left}));
}

// b < a ? b : a, or for the maximum a < b ? b : a.
static bool finish_pseudo_extreme(Match *match, SsaValue greater, SsaValue lesser) {
    Vreg takes_right = a64_step(match, SSA_V128,
                                A64(A64_VFCMGT, a64_row(match).size, .sources = {greater, lesser}));
    return a64_finish(
        match, A64(A64_BITSELECT, A64_8, .sources = {match->right, match->left, takes_right}));
}

static bool match_pseudo_minimum(Match *match) {
    return finish_pseudo_extreme(match, match->left, match->right);
}

static bool match_pseudo_maximum(Match *match) {
    return finish_pseudo_extreme(match, match->right, match->left);
}

// a*b + c, rounded once.
static bool match_relaxed_multiply_add(Match *match) {
    A64Instruction row = a64_row(match);
    return a64_finish(match, A64(row.opcode, row.size,
                                 .sources = {match->root->operands[2], match->left, match->right}));
}

#define FLOATS(name, matcher, opcode) \
    LANES_TILE(F32X4_##name, matcher, opcode, 32), LANES_TILE(F64X2_##name, matcher, opcode, 64)

const Tile a64_float_tiles[] = {
    TILE(FADD, float, A64_FADD),
    TILE(FSUB, float, A64_FSUB),
    TILE(FMUL, float, A64_FMUL),
    TILE(FDIV, float, A64_FDIV),
    TILE(FMIN, float, A64_FMIN),
    TILE(FMAX, float, A64_FMAX),
    TILE(FABS, float, A64_FABS),
    TILE(FNEG, float, A64_FNEG),
    TILE(FSQRT, float, A64_FSQRT),
    TILE(FCEIL, float, A64_FRINTP),
    TILE(FFLOOR, float, A64_FRINTM),
    TILE(FTRUNC, float, A64_FRINTZ),
    TILE(FNEAREST, float, A64_FRINTN),
    TILE(PROMOTE, float, A64_FCVT_TO_64),
    TILE(DEMOTE, float, A64_FCVT_TO_32),
    TILE(FCOPYSIGN, copy_sign, 0),
    TILE(TRUNC_S, to_integer, A64_FCVTZS),
    TILE(TRUNC_U, to_integer, A64_FCVTZU),
    TILE(TRUNC_SAT_S, to_integer, A64_FCVTZS),
    TILE(TRUNC_SAT_U, to_integer, A64_FCVTZU),
    TILE(CONVERT_S, to_float, A64_SCVTF),
    TILE(CONVERT_U, to_float, A64_UCVTF),
    TILE(REINTERPRET, reinterpret, 0),

    FLOATS(EQ, lanes, VFCMEQ),
    FLOATS(NE, unequal, VFCMEQ),
    FLOATS(GT, lanes, VFCMGT),
    FLOATS(GE, lanes, VFCMGE),
    FLOATS(LT, mirrored, VFCMGT),
    FLOATS(LE, mirrored, VFCMGE),
    FLOATS(ADD, lanes, VFADD),
    FLOATS(SUB, lanes, VFSUB),
    FLOATS(MUL, lanes, VFMUL),
    FLOATS(DIV, lanes, VFDIV),
    FLOATS(MIN, lanes, VFMIN),
    FLOATS(MAX, lanes, VFMAX),
    FLOATS(RELAXED_MIN, lanes, VFMIN),
    FLOATS(RELAXED_MAX, lanes, VFMAX),
    FLOATS(PMIN, pseudo_minimum, VFCMGT),
    FLOATS(PMAX, pseudo_maximum, VFCMGT),
    FLOATS(RELAXED_MADD, relaxed_multiply_add, VFMLA),
    FLOATS(RELAXED_NMADD, relaxed_multiply_add, VFMLS),
    FLOATS(ABS, lanes, VFABS),
    FLOATS(NEG, lanes, VFNEG),
    FLOATS(SQRT, lanes, VFSQRT),
    FLOATS(CEIL, lanes, VFRINTP),
    FLOATS(FLOOR, lanes, VFRINTM),
    FLOATS(TRUNC, lanes, VFRINTZ),
    FLOATS(NEAREST, lanes, VFRINTN),
    {0},
};
