// Selects between two float constants by a conditional move of their bits.
//
// x86-64 selects a float without a branch only on a comparison of floats.
#include "lower/optimize/optimize.h"

static bool selects_bits(const Lowering *lowering, SsaValue condition, SsaValue if_true,
                         SsaValue if_false) {
    SsaType type = type_of(lowering, if_true);
    SsaOp test = built(lowering, condition)->op;
    return (type == SSA_F32 || type == SSA_F64) &&
           lowering->facts->options.target == TARGET_X86_64 && (test < SSA_FEQ || test > SSA_FGE) &&
           built(lowering, if_true)->op == SSA_CONSTANT &&
           built(lowering, if_false)->op == SSA_CONSTANT;
}

static SsaValue bits_of(Lowering *lowering, SsaValue constant) {
    SsaType type = type_of(lowering, constant) == SSA_F32 ? SSA_I32 : SSA_I64;
    return make_constant(lowering, type, built(lowering, constant)->bits);
}

SsaValue rewrite_float_select(Lowering *lowering, const SsaInstruction *source,
                              const SsaValue *operands) {
    if (!selects_bits(lowering, operands[0], operands[1], operands[2])) {
        return NO_VALUE;
    }
    SsaValue if_true = bits_of(lowering, operands[1]);
    SsaValue bits = make_select(lowering, operands[0], if_true, bits_of(lowering, operands[2]));
    return make_unary(lowering, SSA_REINTERPRET, source->type, bits);
}
