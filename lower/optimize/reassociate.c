// Reassociates sums and exclusive ors of integers, so that the term that is ready last is added
// last.
//
// Hash rounds and carry loops wait for one term of each sum. The producer's order puts that term
// anywhere; here the others are combined while it is still being computed. A chain is rebuilt
// link by link as it is copied, so a long one keeps few values live, and no instruction is added.
#include "lower/optimize/optimize.h"

// In cycles, roughly.
enum {
    LOAD_LATENCY = 4,
    MULTIPLY_LATENCY = 3,
    // A value that the loop computed last time round is later than most of this round.
    RECURRENCE_DELAY = 16,
};

enum {
    MOST_TERMS = 6,
    // A smaller constant stays outermost, where it may become the displacement of an address.
    LEAST_MOVED_CONSTANT = 1 << 24,
};

typedef struct Timing {
    uint32_t ready;   // in cycles
    bool has_one_use; // as far as reassociation knows
} Timing;

// For the values of one block of the output.
typedef struct Timings {
    SsaValue first;
    VECTOR(Timing) values;
} Timings;

static bool is_step_of(const SsaFunction *input, SsaValue next, SsaValue counter) {
    const SsaInstruction *step = ssa_at(input, next);
    return next == counter || (step->op == SSA_ADD && step->operands[0] == counter &&
                               ssa_at(input, step->operands[1])->op == SSA_CONSTANT);
}

// The mark is in the `flags` of the parameter's copy. A counter is ready early, and gets none.
void mark_recurrences(Lowering *lowering, BlockId header) {
    const SsaFunction *input = input_of(lowering);
    uint32_t last_edge = ssa_block(input, header)->predecessors.count - 1;
    FOR_EACH_LIVE_PARAMETER(parameter, input, header) {
        SsaValue next = *argument_of(input, ssa_at(input, parameter), last_edge);
        ssa_at(output_of(lowering), lowering->copier.copies[parameter])->flags =
            !is_step_of(input, next, parameter);
    }
}

// The value is in the open block, which has been timed.
static Timing *timing_of(const Lowering *lowering, SsaValue value) {
    const Timings *timings = lowering->states[OPTIMIZATION_REASSOCIATE];
    return &timings->values.items[value - timings->first];
}

// Counted from the start of the open block.
static uint32_t ready_time(const Lowering *lowering, SsaValue value) {
    const SsaInstruction *instruction = built(lowering, value);
    if (instruction->op == SSA_PARAMETER) {
        return instruction->flags * RECURRENCE_DELAY;
    }
    if (instruction->block != open_block(lowering)) {
        return 0;
    }
    return timing_of(lowering, value)->ready;
}

static uint32_t latency(SsaOp op) {
    switch (op) {
    case SSA_LOAD:
        return LOAD_LATENCY;
    case SSA_MUL ... SSA_REM_U:
        return MULTIPLY_LATENCY;
    case SSA_EXTEND_U:
        return 0;
    default:
        return 1;
    }
}

// Most blocks have no chain, so times are worked out only when one asks.
static void time_open_block(Lowering *lowering) {
    const SsaFunction *function = output_of(lowering);
    SsaValue first = ssa_block(function, open_block(lowering))->first;
    Timings *timings = STATE_OF(lowering, OPTIMIZATION_REASSOCIATE, Timings);
    if (timings->first != first) {
        timings->first = first;
        timings->values.count = 0;
    }
    for (SsaValue value = first + timings->values.count; value < function->instructions.count;
         value++) {
        const SsaInstruction *instruction = built(lowering, value);
        SsaOperands operands = ssa_operands(function, instruction);
        uint32_t start = 0;
        for (uint32_t i = 0; i < operands.count; i++) {
            uint32_t time = ready_time(lowering, operands.values[i]);
            start = MAX(start, time);
        }
        VECTOR_PUSH(arena_of(lowering), &timings->values,
                    (Timing){.ready = start + latency(instruction->op)});
    }
}

typedef struct Term {
    SsaValue value;
    uint32_t time;
} Term;

// The latest first.
typedef struct Terms {
    Term items[MOST_TERMS];
    unsigned count;
} Terms;

static void insert_term(Terms *terms, Term term) {
    unsigned index = terms->count++;
    for (; index > 0 && terms->items[index - 1].time < term.time; index--) {
        terms->items[index] = terms->items[index - 1];
    }
    terms->items[index] = term;
}

static void add_term(const Lowering *lowering, Terms *terms, SsaValue value) {
    insert_term(terms, (Term){value, ready_time(lowering, value)});
}

static bool is_displacement(const Lowering *lowering, SsaOp op, SsaValue value) {
    uint64_t bits = 0;
    return op == SSA_ADD && is_constant(lowering, value, &bits) &&
           (uint64_t)ssa_sign_extend(type_of(lowering, value), bits) + LEAST_MOVED_CONSTANT <
               2 * (uint64_t)LEAST_MOVED_CONSTANT;
}

// AArch64 adds a product in the instruction that multiplies, which takes its addend late.
static bool accumulates(const Lowering *lowering, SsaOp op, SsaValue left, SsaValue right) {
    return op == SSA_ADD && lowering->facts->options.target == TARGET_AARCH64 &&
           (built(lowering, left)->op == SSA_MUL || built(lowering, right)->op == SSA_MUL);
}

static bool is_link(const Lowering *lowering, SsaOp op, SsaValue value) {
    const SsaInstruction *link = built(lowering, value);
    return link->op == op && link->block == open_block(lowering) &&
           !is_displacement(lowering, op, link->operands[1]) &&
           !accumulates(lowering, op, link->operands[0], link->operands[1]);
}

// Replaces the links that are no earlier than every plain term by their operands. The others are
// not on the critical path, and opening them would only keep more values live.
static void open_late_links(const Lowering *lowering, SsaOp op, Terms *terms) {
    for (unsigned i = 0; i < terms->count && terms->count < MOST_TERMS;) {
        Term term = terms->items[i];
        if (term.time < terms->items[0].time) {
            return;
        }
        if (!is_link(lowering, op, term.value) || !timing_of(lowering, term.value)->has_one_use) {
            i++;
            continue;
        }
        terms->count--;
        memmove(&terms->items[i], &terms->items[i + 1], (terms->count - i) * sizeof term);
        add_term(lowering, terms, built(lowering, term.value)->operands[0]);
        add_term(lowering, terms, built(lowering, term.value)->operands[1]);
        i = 0;
    }
}

// When the sum is ready if the two earliest terms are always combined first.
static uint32_t best_time(Terms terms) {
    while (terms.count > 1) {
        terms.count -= 2;
        insert_term(&terms, (Term){NO_VALUE, terms.items[terms.count].time + 1});
    }
    return terms.items[0].time;
}

static SsaValue combine(Lowering *lowering, SsaOp op, Terms terms) {
    while (terms.count > 1) {
        Term first = terms.items[--terms.count];
        Term second = terms.items[--terms.count];
        SsaValue newest = output_of(lowering)->instructions.count;
        SsaValue both = make_binary(lowering, op, first.value, second.value);
        time_open_block(lowering);
        if (both >= newest && terms.count > 0) {
            timing_of(lowering, both)->has_one_use = true;
        }
        insert_term(&terms, (Term){both, second.time + 1});
    }
    return terms.items[0].value;
}

SsaValue reassociate(Lowering *lowering, const SsaInstruction *source, const SsaValue *operands) {
    SsaOp op = source->op;
    SsaValue left = operands[0];
    SsaValue right = operands[1];
    bool has_link = false;
    for (unsigned i = 0; i < 2; i++) {
        if (is_link(lowering, op, operands[i]) &&
            ssa_at(input_of(lowering), source->operands[i])->flags == 1) {
            time_open_block(lowering);
            timing_of(lowering, operands[i])->has_one_use = true;
            has_link = true;
        }
    }
    if (!has_link || is_displacement(lowering, op, right) ||
        accumulates(lowering, op, left, right)) {
        return NO_VALUE;
    }
    Terms terms = {0};
    add_term(lowering, &terms, left);
    add_term(lowering, &terms, right);
    uint32_t plain_time = best_time(terms);
    open_late_links(lowering, op, &terms);
    return best_time(terms) < plain_time ? combine(lowering, op, terms) : NO_VALUE;
}
