// Moves a mask that clears low bits, so that a sum or a shift comes last.
//
// LLVM leaves the mask outermost. A sum there can be regrouped with the next one, and a small shift
// becomes the scale of an address. The number of operations never grows.
#include "lower/optimize/optimize.h"
#include "wasm/ssa/bounds.h"

enum {
    LARGEST_SCALE = 3,
    MOST_TERMS = 4,
};

// Whether the value has no bits outside the mask. The sum of two such values has none either.
static bool is_aligned(const Lowering *lowering, SsaValue value, uint64_t mask) {
    SsaValue terms[MOST_TERMS] = {value};
    unsigned count = 1;
    for (unsigned i = 0; i < count;) {
        const SsaInstruction *term = built(lowering, terms[i]);
        if (term->op == SSA_ADD && count < MOST_TERMS) {
            terms[i] = term->operands[0];
            terms[count++] = term->operands[1];
        } else if ((ssa_possible_bits(output_of(lowering), terms[i++]) & ~mask) != 0) {
            return false;
        }
    }
    return true;
}

// (a + b) & mask is a + (b & mask) if a is aligned, since the low bits then give no carry.
static SsaValue mask_one_term(Lowering *lowering, SsaInstruction sum, uint64_t mask) {
    for (unsigned i = 0; i < 2; i++) {
        if (is_aligned(lowering, sum.operands[i], mask)) {
            SsaValue masked = make_immediate(lowering, SSA_AND, sum.operands[1 - i], mask);
            return make_binary(lowering, SSA_ADD, sum.operands[i], masked);
        }
    }
    return NO_VALUE;
}

SsaValue rewrite_mask(Lowering *lowering, const SsaInstruction *source, const SsaValue *operands) {
    SsaInstruction inner = *built(lowering, operands[0]);
    uint64_t mask = 0;
    if ((inner.op != SSA_ADD && inner.op != SSA_SHR_U) ||
        !is_constant(lowering, operands[1], &mask) || mask % 2 != 0 || mask == 0 ||
        ssa_at(input_of(lowering), source->operands[0])->flags != 1) {
        return NO_VALUE;
    }
    uint64_t ones = ssa_type_mask(source->type);
    uint64_t with_low_bits = mask | (mask - 1);
    if (inner.op == SSA_ADD) {
        return with_low_bits == ones ? mask_one_term(lowering, inner, mask) : NO_VALUE;
    }
    // The top bits of a value as the index of a table: (x >> 22) & 0x3fc is (x >> 24) << 2.
    unsigned scale = __builtin_ctzll(mask);
    uint64_t count = 0;
    if (scale > LARGEST_SCALE || !is_constant(lowering, inner.operands[1], &count) ||
        with_low_bits != ones >> count) {
        return NO_VALUE;
    }
    SsaValue index = make_immediate(lowering, SSA_SHR_U, inner.operands[0], count + scale);
    return make_immediate(lowering, SSA_SHL, index, scale);
}
