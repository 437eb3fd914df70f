// Finds the locals that each label carries, in one backward pass over the survey's events.
//
// The pass ignores back edges. It makes up for them by taking what is live at a loop's header to be
// live throughout the loop, which errs only towards a parameter that lowering finds dead. In a
// dispatcher that would be nearly every local, so there the pass is repeated until it settles.
//
// Only exposed locals have a bit in the sets. Two budgets, each linear in the body's size, bound
// the sets and the values that branches save. Where a body would pass either, its least used locals
// live in the frame instead. That also spares every later stage a cost of blocks times locals.
#include <stdlib.h>

#include "decode/ssa/flow.h"
#include "wasm/support/bit_set.h"

enum {
    // Higher budgets keep more locals in registers in huge functions, which then compile slower.
    SET_WORDS_PER_BYTE = 1,
    BYTES_PER_SAVED_VALUE = 2,
    LOCALS_IN_GROUP = 16,          // that go to the frame together
    BUDGET_HEAD_START = 256 << 10, // bytes added to each body's size, so small ones never run out
};

enum {
    MOST_PASSES = 6 // about one for each level of the loops that a dispatcher stands for
};

typedef struct Scope {
    Label *label;
    struct Scope *outer;
    uint64_t *assigned;
    uint64_t *live;
    const uint64_t *loop_live; // that of the innermost loop which holds the label, itself included
} Scope;

typedef struct Analysis {
    Flow *flow;
    Scope *scopes; // one for each label that has branches, in the order of opening
    uint32_t scope_count;
    uint32_t words;   // in each set
    uint32_t tracked; // in the end, the locals that stay out of the frame
    uint64_t *live;
    bool is_settled; // the last pass added nothing to what is live at a reentered case
} Analysis;

static int compare_weights(const void *left, const void *right) {
    const Local *first = *(Local *const *)left;
    const Local *second = *(Local *const *)right;
    if (first->weight != second->weight) {
        return first->weight > second->weight ? -1 : 1;
    }
    return first < second ? -1 : first > second;
}

static void number_locals(Flow *flow) {
    if (flow->exposed.count > WORD_BITS) {
        qsort(flow->exposed.items, flow->exposed.count, sizeof(Local *), compare_weights);
    }
    for (uint32_t index = 0; index < flow->exposed.count; index++) {
        flow->exposed.items[index]->place = index;
    }
}

static void make_scopes(Analysis *analysis, size_t word_budget) {
    Flow *flow = analysis->flow;
    size_t set_operations = 1;
    for (Label *label = flow->labels; label != NULL; label = label->next) {
        label->number = analysis->scope_count;
        analysis->scope_count += label->branch_count > 0;
        set_operations += label->branch_count + 1;
    }
    size_t needed = (flow->exposed.count + WORD_BITS - 1) / WORD_BITS;
    size_t words = MAX(1, MIN(needed, word_budget / set_operations));
    analysis->words = (uint32_t)words;
    analysis->scopes = ARENA_ARRAY(flow->arena, Scope, analysis->scope_count);
    analysis->live = ARENA_ZEROS(flow->arena, uint64_t, (2 * analysis->scope_count + 1) * words);
    for (Label *label = flow->labels; label != NULL; label = label->next) {
        if (label->branch_count > 0) {
            uint64_t *sets = analysis->live + (2 * label->number + 1) * words;
            analysis->scopes[label->number] = (Scope){label, NULL, sets, sets + words, NULL};
        }
    }
}

static void unite(const Analysis *analysis, uint64_t *set, const uint64_t *other) {
    for (uint32_t word = 0; word < analysis->words; word++) {
        set[word] |= other[word];
    }
}

static void clear(const Analysis *analysis, uint64_t *set) {
    set[0] = 0;
    if (UNLIKELY(analysis->words > 1)) {
        memset(set, 0, analysis->words * sizeof *set);
    }
}

// Gives the innermost scope that holds the event before this one.
static Scope *cross_boundary(Analysis *analysis, const Event *event, Scope *inner) {
    Scope *scope = &analysis->scopes[event->label->number];
    bool is_target = (event->kind == EVENT_OPEN) == event->label->is_loop;
    if (is_target) {
        for (uint32_t word = 0; event->label->is_reentered && word < analysis->words; word++) {
            analysis->is_settled &= (analysis->live[word] & ~scope->live[word]) == 0;
        }
        unite(analysis, scope->live, analysis->live);
    }
    if (event->kind == EVENT_CLOSE) {
        scope->outer = inner;
        return scope;
    }
    if (scope->outer != NULL) {
        unite(analysis, scope->outer->assigned, scope->assigned);
    }
    return scope->outer;
}

static void walk_backwards(Analysis *analysis) {
    const Flow *flow = analysis->flow;
    uint32_t tracked = analysis->words * WORD_BITS;
    Scope *inner = NULL;
    clear(analysis, analysis->live);
    analysis->is_settled = true;
    for (uint32_t index = flow->events.count; index-- > 0;) {
        const Event *event = &flow->events.items[index];
        if (event->kind <= EVENT_WRITE) {
            // Which of the two it is would be hard to predict.
            uint32_t place = event->local->place;
            bool is_tracked = place < tracked;
            uint32_t word = choose(is_tracked, place / WORD_BITS, 0);
            uint64_t bit = (uint64_t)is_tracked << place % WORD_BITS;
            uint64_t written = bit & -(uint64_t)(event->kind == EVENT_WRITE);
            analysis->live[word] = (analysis->live[word] | bit) ^ written;
            if (inner != NULL) {
                inner->assigned[word] |= written;
            }
        } else if (event->kind == EVENT_BRANCH) {
            unite(analysis, analysis->live, analysis->scopes[event->label->number].live);
        } else if (event->kind == EVENT_STOP) {
            clear(analysis, analysis->live);
        } else if (event->label->branch_count > 0) {
            inner = cross_boundary(analysis, event, inner);
        }
    }
}

// Leaves in each scope's `assigned` only what its label carries.
static void keep_live_assignments(const Analysis *analysis) {
    for (uint32_t index = 0; index < analysis->scope_count; index++) {
        Scope *scope = &analysis->scopes[index];
        if (scope->outer != NULL && scope->outer->loop_live != NULL) {
            scope->loop_live = scope->outer->loop_live;
            unite(analysis, scope->live, scope->loop_live);
        }
        Dispatch *dispatch = scope->label->dispatch;
        if (dispatch != NULL) {
            dispatch->is_exact &= analysis->is_settled;
        }
        if (scope->label->is_loop && (dispatch == NULL || !dispatch->is_exact)) {
            scope->loop_live = scope->live;
        }
        scope->label->live = scope->live;
        for (uint32_t word = 0; word < analysis->words; word++) {
            scope->assigned[word] &= scope->live[word];
        }
    }
}

// The values that branches save for the locals of one word that are in `mask`.
static size_t saved_values(const Analysis *analysis, uint32_t word, uint64_t mask) {
    size_t saved = 0;
    for (uint32_t index = 0; index < analysis->scope_count; index++) {
        const Scope *scope = &analysis->scopes[index];
        saved += (size_t)__builtin_popcountll(scope->assigned[word] & mask) *
                 (scope->label->branch_count + 1);
    }
    return saved;
}

// How many of the most used locals the branches can afford to save. A function that has only one
// word of them keeps them all, and any other at least one group.
static uint32_t affordable_locals(const Analysis *analysis, size_t value_budget) {
    uint32_t count = MIN(analysis->flow->exposed.count, analysis->words * WORD_BITS);
    if (analysis->flow->exposed.count <= WORD_BITS) {
        return count;
    }
    size_t saved = 0;
    for (uint32_t first = 0; first < count; first += LOCALS_IN_GROUP) {
        uint64_t group = (((uint64_t)1 << LOCALS_IN_GROUP) - 1) << first % WORD_BITS;
        saved += saved_values(analysis, first / WORD_BITS, group);
        if (saved > value_budget) {
            return MAX(first, LOCALS_IN_GROUP);
        }
    }
    return count;
}

static LocalList list_locals(const Analysis *analysis, const uint64_t *set) {
    uint32_t count = 0;
    for (uint32_t word = 0; word < analysis->words; word++) {
        count += (uint32_t)__builtin_popcountll(set[word]);
    }
    LocalList list = {ARENA_ARRAY(analysis->flow->arena, Local *, count), 0};
    for (uint32_t word = 0; word < analysis->words; word++) {
        FOR_EACH_BIT (bit, set[word]) {
            uint32_t place = word * WORD_BITS + (uint32_t)bit;
            list.items[list.count] = analysis->flow->exposed.items[place];
            list.count += place < analysis->tracked;
        }
    }
    return list;
}

void flow_analyze(Flow *flow, size_t body_size) {
    size_t allowance = body_size + BUDGET_HEAD_START;
    Analysis analysis = {.flow = flow};
    number_locals(flow);
    make_scopes(&analysis, allowance * SET_WORDS_PER_BYTE);
    for (unsigned pass = 0; pass < MOST_PASSES && !analysis.is_settled; pass++) {
        walk_backwards(&analysis);
    }
    arena_release(flow->arena, flow->events.items);
    keep_live_assignments(&analysis);
    analysis.tracked = affordable_locals(&analysis, allowance / BYTES_PER_SAVED_VALUE);
    analysis.words = (analysis.tracked + WORD_BITS - 1) / WORD_BITS;

    for (uint32_t index = 0; index < analysis.scope_count; index++) {
        Scope *scope = &analysis.scopes[index];
        scope->label->carried = list_locals(&analysis, scope->assigned);
    }
    flow->live_at_entry = list_locals(&analysis, analysis.live);
    if (flow->exposed.count > analysis.tracked) {
        flow->in_frame = (LocalList){flow->exposed.items + analysis.tracked,
                                     flow->exposed.count - analysis.tracked};
    }
}
