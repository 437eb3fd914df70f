// Restates the bitwise majority of three values as ((x ^ y) & (y ^ z)) ^ y, where y is the one of
// middle age.
//
// That takes four operations, as the usual forms do. But a hash such as SHA-2 passes its values
// down the line in each round, so y ^ z is the x ^ y of the round before.
#include "lower/optimize/optimize.h"

static bool has_operands(const SsaInstruction *operation, const SsaValue *pair) {
    return (operation->operands[0] == pair[0] && operation->operands[1] == pair[1]) ||
           (operation->operands[0] == pair[1] && operation->operands[1] == pair[0]);
}

// With the complement of a sum it is a carry, which would only be ready later.
static bool is_complement(const Lowering *lowering, SsaValue value) {
    const SsaInstruction *operation = built(lowering, value);
    uint64_t bits = 0;
    return operation->op == SSA_XOR && is_constant(lowering, operation->operands[1], &bits) &&
           bits == ssa_type_mask(operation->type);
}

static SsaValue make_majority(Lowering *lowering, SsaValue a, SsaValue b, SsaValue c) {
    SsaValue oldest = MIN(MIN(a, b), c);
    SsaValue newest = MAX(MAX(a, b), c);
    SsaValue middle = a ^ b ^ c ^ oldest ^ newest;
    SsaValue older = make_binary(lowering, SSA_XOR, middle, oldest);
    SsaValue newer = make_binary(lowering, SSA_XOR, newest, middle);
    return make_binary(lowering, SSA_XOR, make_binary(lowering, SSA_AND, newer, older), middle);
}

// (a & b) | (c & (a | b)), (a & b) | (c & (a ^ b)) or (a & b) ^ (c & (a ^ b)), in any order.
SsaValue rewrite_majority(Lowering *lowering, const SsaInstruction *source,
                          const SsaValue *operands) {
    for (unsigned i = 0; i < 2; i++) {
        if (built(lowering, operands[i])->op != SSA_AND ||
            ssa_at(input_of(lowering), source->operands[i])->flags != 1) {
            return NO_VALUE;
        }
    }
    for (unsigned order = 0; order < 4; order++) {
        const SsaValue *pair = built(lowering, operands[order / 2])->operands;
        const SsaValue *rest = built(lowering, operands[1 - (order / 2)])->operands;
        const SsaInstruction *either = built(lowering, rest[order % 2]);
        SsaValue third = rest[1 - (order % 2)];
        if ((either->op == SSA_XOR || either->op == source->op) && has_operands(either, pair) &&
            !is_complement(lowering, third)) {
            return make_majority(lowering, pair[0], pair[1], third);
        }
    }
    return NO_VALUE;
}
