// Recognizes the 128-bit product of two words, spelled out in products of their 32-bit halves.
//
// C and Rust compilers call such a routine (__multi3), and portable hash functions carry their own.
// With a = a1:a0 and b = b1:b0, all of them add up a0*b0, the two cross products, and a1*b1. They
// differ in how they keep the sum of the middle column from overflowing.
//
// The matchers read the input, where sums have not been regrouped. NO_VALUE stands for a part that
// did not match, and matches nothing in turn.
#include "lower/optimize/optimize.h"

enum {
    HALF_WIDTH = 32,
    MOST_TERMS = 8,
};

typedef struct Multiplications {
    SsaValue latest; // the source of the last one of i64, before which no search is needed
} Multiplications;

// The sources that hold the halves of each factor.
typedef struct Factors {
    SsaValue low[2];
    SsaValue high[2];
} Factors;

typedef struct Terms {
    SsaValue values[MOST_TERMS];
    unsigned count;
} Terms;

static const SsaValue *operands_of(const SsaFunction *input, SsaValue value, SsaOp op) {
    return value != NO_VALUE && ssa_at(input, value)->op == op ? ssa_at(input, value)->operands
                                                               : NULL;
}

// The x of `x op constant`.
static SsaValue operand_with(const SsaFunction *input, SsaValue value, SsaOp op,
                             uint64_t constant) {
    const SsaValue *operands = operands_of(input, value, op);
    uint64_t bits = 0;
    return operands != NULL && ssa_is_constant(input, operands[1], &bits) && bits == constant
               ? operands[0]
               : NO_VALUE;
}

// The x of `x op known` or `known op x`.
static SsaValue partner(const SsaFunction *input, SsaValue value, SsaOp op, SsaValue known) {
    const SsaValue *operands = operands_of(input, value, op);
    if (operands == NULL || (operands[0] != known && operands[1] != known)) {
        return NO_VALUE;
    }
    return operands[operands[0] == known];
}

static SsaValue shifted_down(const SsaFunction *input, SsaValue value) {
    return operand_with(input, value, SSA_SHR_U, HALF_WIDTH);
}

static SsaValue shifted_up(const SsaFunction *input, SsaValue value) {
    return operand_with(input, value, SSA_SHL, HALF_WIDTH);
}

static SsaValue masked(const SsaFunction *input, SsaValue value) {
    return operand_with(input, value, SSA_AND, UINT32_MAX);
}

// Opens the value if it is a sum, and the sums in it that nothing else uses.
static Terms collect_terms(const SsaFunction *input, SsaValue value) {
    Terms terms = {{value}, 1};
    for (unsigned i = 0; i < terms.count && terms.count < MOST_TERMS;) {
        const SsaInstruction *term = ssa_at(input, terms.values[i]);
        if (term->op == SSA_ADD && (terms.count == 1 || term->flags == 1)) {
            terms.values[i] = term->operands[0];
            terms.values[terms.count++] = term->operands[1];
        } else {
            i++;
        }
    }
    return terms;
}

static SsaValue take_term(Terms *terms, unsigned index) {
    SsaValue term = terms->values[index];
    terms->values[index] = terms->values[--terms->count];
    return term;
}

// Takes out the first term in which `inner` finds a value, and gives that value.
static SsaValue take_inner(const SsaFunction *input, Terms *terms,
                           SsaValue (*inner)(const SsaFunction *, SsaValue)) {
    for (unsigned i = 0; i < terms->count; i++) {
        if (inner(input, terms->values[i]) != NO_VALUE) {
            return inner(input, take_term(terms, i));
        }
    }
    return NO_VALUE;
}

static bool is_half(const SsaFunction *input, SsaValue value) {
    return value != NO_VALUE && ssa_possible_bits(input, value) <= UINT32_MAX;
}

static bool find_factors(const SsaFunction *input, SsaValue lowest, SsaValue first_cross,
                         SsaValue second_cross, Factors *factors) {
    const SsaValue *lows = operands_of(input, lowest, SSA_MUL);
    for (unsigned order = 0; order < 2 && lows != NULL; order++) {
        *factors = (Factors){
            .low = {lows[order], lows[!order]},
            .high = {partner(input, first_cross, SSA_MUL, lows[!order]),
                     partner(input, second_cross, SSA_MUL, lows[order])},
        };
        if (is_half(input, factors->high[0]) && is_half(input, factors->high[1])) {
            return is_half(input, lows[0]) && is_half(input, lows[1]);
        }
    }
    return false;
}

// The first way: the middle column is (split & mask) + rest, which cannot overflow, since `split`
// and `rest` hold one cross product each. One of them also holds a0*b0 >> 32.
typedef struct SplitColumn {
    Factors factors;
    SsaValue lowest;
    SsaValue split;
} SplitColumn;

static bool find_split_column(const SsaFunction *input, SsaValue value, SplitColumn *column) {
    if (operands_of(input, value, SSA_ADD) == NULL) {
        return false;
    }
    Terms rest = collect_terms(input, value);
    column->split = take_inner(input, &rest, masked);
    if (column->split == NO_VALUE) {
        return false;
    }
    Terms split = collect_terms(input, column->split);
    column->lowest = take_inner(input, rest.count > 1 ? &rest : &split, shifted_down);
    return rest.count == 1 && split.count == 1 &&
           find_factors(input, column->lowest, split.values[0], rest.values[0], &column->factors);
}

// The second way: the low word is a0*b0 + (crosses << 32), and comparisons find the two carries.
typedef struct LowWord {
    Factors factors;
    SsaValue crosses;
} LowWord;

static bool find_low_word(const SsaFunction *input, SsaValue value, LowWord *word) {
    if (operands_of(input, value, SSA_ADD) == NULL) {
        return false;
    }
    Terms terms = collect_terms(input, value);
    word->crosses = take_inner(input, &terms, shifted_up);
    const SsaValue *crosses = operands_of(input, word->crosses, SSA_ADD);
    return terms.count == 1 && crosses != NULL &&
           find_factors(input, terms.values[0], crosses[0], crosses[1], &word->factors);
}

// The sum whose carry the value is.
static SsaValue carried_from(const SsaFunction *input, SsaValue value) {
    const SsaValue *carry = operands_of(input, value, SSA_EXTEND_U);
    const SsaValue *compared = carry != NULL ? operands_of(input, carry[0], SSA_LT_U) : NULL;
    return compared != NULL && partner(input, compared[0], SSA_ADD, compared[1]) != NO_VALUE
               ? compared[0]
               : NO_VALUE;
}

// The sum of which the value is the high half, with the carry above it.
static SsaValue high_half_with_carry(const SsaFunction *input, SsaValue value) {
    const SsaValue *parts = operands_of(input, value, SSA_OR);
    for (unsigned order = 0; order < 2 && parts != NULL; order++) {
        SsaValue sum = shifted_down(input, parts[order]);
        if (sum != NO_VALUE && carried_from(input, shifted_up(input, parts[!order])) == sum) {
            return sum;
        }
    }
    return NO_VALUE;
}

static bool take_term_of(const SsaFunction *input, Terms *terms,
                         SsaValue (*inner)(const SsaFunction *, SsaValue), SsaValue wanted) {
    for (unsigned i = 0; i < terms->count; i++) {
        if (inner(input, terms->values[i]) == wanted) {
            take_term(terms, i);
            return true;
        }
    }
    return false;
}

static bool take_highest_product(const SsaFunction *input, Terms *terms, const Factors *factors) {
    for (unsigned i = 0; i < terms->count; i++) {
        if (partner(input, terms->values[i], SSA_MUL, factors->high[0]) == factors->high[1]) {
            take_term(terms, i);
            return true;
        }
    }
    return false;
}

// Takes out the three terms of a high word, if `term`, which is out already, is the telling one.
static bool take_high_word(const SsaFunction *input, Terms *terms, SsaValue term,
                           Factors *factors) {
    SplitColumn column;
    LowWord word;
    if (find_split_column(input, shifted_down(input, term), &column) &&
        take_term_of(input, terms, shifted_down, column.split)) {
        *factors = column.factors;
    } else if (find_low_word(input, carried_from(input, term), &word) &&
               take_term_of(input, terms, high_half_with_carry, word.crosses)) {
        *factors = word.factors;
    } else {
        return false;
    }
    return take_highest_product(input, terms, factors);
}

static SsaValue join_halves(Lowering *lowering, SsaValue high, SsaValue low) {
    SsaValue whole = masked(input_of(lowering), low);
    if (whole != NO_VALUE && whole == shifted_down(input_of(lowering), high) &&
        has_copy(&lowering->copier, whole)) {
        return copy_of(lowering, whole);
    }
    SsaValue raised = make_immediate(lowering, SSA_SHL, copy_of(lowering, high), HALF_WIDTH);
    return make_binary(lowering, SSA_OR, raised, copy_of(lowering, low));
}

static bool have_copies(const Lowering *lowering, const SsaValue *sources, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        if (!has_copy(&lowering->copier, sources[i])) {
            return false;
        }
    }
    return true;
}

// Gives NO_VALUE if a half was left behind in a loop that has several copies.
static SsaValue multiply(Lowering *lowering, SsaOp op, const Factors *factors) {
    if (!have_copies(lowering, factors->low, COUNT_OF(factors->low)) ||
        !have_copies(lowering, factors->high, COUNT_OF(factors->high))) {
        return NO_VALUE;
    }
    SsaValue first = join_halves(lowering, factors->high[0], factors->low[0]);
    return make_binary(lowering, op, first,
                       join_halves(lowering, factors->high[1], factors->low[1]));
}

static SsaValue match_joined_low_word(Lowering *lowering, const SsaValue *parts) {
    for (unsigned order = 0; order < 2; order++) {
        SplitColumn column;
        if (find_split_column(input_of(lowering), shifted_up(input_of(lowering), parts[order]),
                              &column) &&
            masked(input_of(lowering), parts[!order]) == column.lowest) {
            return multiply(lowering, SSA_MUL, &column.factors);
        }
    }
    return NO_VALUE;
}

static SsaValue match_product(Lowering *lowering, SsaValue source) {
    const SsaFunction *input = input_of(lowering);
    if (ssa_at(input, source)->op == SSA_OR) {
        return match_joined_low_word(lowering, ssa_at(input, source)->operands);
    }
    LowWord word;
    if (find_low_word(input, source, &word)) {
        return multiply(lowering, SSA_MUL, &word.factors);
    }
    Terms all = collect_terms(input, source);
    for (unsigned i = 0; i < all.count; i++) {
        Terms others = all;
        Factors factors;
        if (take_high_word(input, &others, take_term(&others, i), &factors) &&
            have_copies(lowering, others.values, others.count)) {
            SsaValue sum = multiply(lowering, SSA_MUL_HIGH_U, &factors);
            for (unsigned other = 0; other < others.count && sum != NO_VALUE; other++) {
                sum = make_binary(lowering, SSA_ADD, sum, copy_of(lowering, others.values[other]));
            }
            return sum;
        }
    }
    return NO_VALUE;
}

SsaValue rewrite_wide_product(Lowering *lowering, const SsaInstruction *source,
                              const SsaValue *operands) {
    (void)operands;
    if (source->type != SSA_I64) {
        return NO_VALUE;
    }
    Multiplications *seen = STATE_OF(lowering, OPTIMIZATION_WIDE_PRODUCTS, Multiplications);
    if (source->op == SSA_MUL) {
        seen->latest = lowering->copier.source;
        return NO_VALUE;
    }
    bool follows_multiplication =
        seen->latest > ssa_block(input_of(lowering), source->block)->first;
    return follows_multiplication ? match_product(lowering, lowering->copier.source) : NO_VALUE;
}
