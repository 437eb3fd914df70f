// Expands terminators, and makes the branches and traps of other expansions.
//
// A block with one predecessor joins it, and a branch or switch whose way is known goes that way.
#include "lower/expand/expansions.h"
#include "lower/vectorize/vectorization.h"

enum {
    MOST_ENTRIES_PER_CASE = 24 // trades the size of jump tables for shorter dispatch
};

void start_block(Lowering *lowering, BlockId block) {
    ssa_open_block(builder_of(lowering), block, false);
    learn_branch(lowering);
}

void make_jump_if(Lowering *lowering, SsaValue condition, SsaBranchHint hint, BlockId target,
                  SsaValue argument) {
    BlockId edge = new_block(lowering);
    BlockId rest = new_block(lowering);
    make_branch(lowering, condition, hint, edge, rest);
    ssa_open_block(builder_of(lowering), edge, false);
    make_jump(lowering, target, argument);
    start_block(lowering, rest);
}

void make_trap_if(Lowering *lowering, SsaValue condition, TrapCode code) {
    bool is_true = false;
    if (condition_is_known(lowering, condition, &is_true) && !is_true) {
        return;
    }
    ssa_append(builder_of(lowering),
               (SsaInstruction){.op = SSA_TRAP_IF, .operands = {condition}, .index = code});
    learn_condition(lowering, condition, false);
}

Place trapping_on_null(Lowering *lowering, Place place, TrapCode code) {
    if (UNLIKELY(lowering->facts->options.no_signals)) {
        make_trap_if(lowering, make_immediate(lowering, SSA_EQ, place.address, 0), code);
    } else {
        place.access.trap = code;
    }
    return place;
}

// Another thread writes the limit, so no earlier load may stand in for this one.
void expand_poll(Lowering *lowering) {
    Place place = store_place(lowering, offsetof(StoreContext, stack_limit), ALIAS_BOOKKEEPING);
    SsaValue limit = make_access(lowering, SSA_LOAD, SSA_I64, place, sizeof(uint64_t), 0, 0);
    make_trap_if(lowering, make_immediate(lowering, SSA_LT_S, limit, 0), TRAP_INTERRUPTED);
}

// Jumps and branches

// The arguments are in `scratch`, and stand for so many of the edges to the target.
static BlockId expand_jump(Lowering *lowering, const SsaInstruction *jump, uint32_t edges) {
    Copier *copier = &lowering->copier;
    BlockId target = ssa_successor(copier->input, jump->block, 0);
    const SsaBlock *block = ssa_block(copier->input, target);
    if (block->predecessors.count == edges || duplicates_tail(lowering, jump->block, target) ||
        is_threaded(lowering, target)) {
        bind_parameters(copier, target);
        return target;
    }
    if (target <= jump->block) {
        repeat_counted_loop(lowering, target, copier->scratch.items);
    } else if (block->is_loop_header) {
        static const Expansions expansions = {load_memory_size, guest_place, expand_poll};
        if (vectorize_loop(lowering, target, &expansions) || peel_loop(lowering, target)) {
            return NO_BLOCK;
        }
        enter_counted_loop(lowering, target, copier->scratch.items);
    }
    jump_to_copy(copier, target);
    return NO_BLOCK;
}

static BlockId expand_branch(Lowering *lowering, const SsaInstruction *branch) {
    SsaValue condition = copy_of(lowering, branch->operands[0]);
    SsaBranchHint hint = branch->index;
    if (hint == BRANCH_UNKNOWN && is_resumable(lowering)) {
        hint = hint_for_resumable(input_of(lowering), branch);
    }
    uint32_t if_true = 0;
    if (built(lowering, condition)->op == SSA_XOR) {
        condition = make_immediate(lowering, SSA_NE, condition, 0); // a complement folds into it
    }
    // A test for zero is a branch on its operand, which lets both share what is known.
    const SsaInstruction *test = built(lowering, condition);
    uint64_t zero = 1;
    if ((test->op == SSA_EQ || test->op == SSA_NE) &&
        is_constant(lowering, test->operands[1], &zero) && zero == 0 &&
        type_of(lowering, test->operands[0]) == SSA_I32) {
        condition = test->operands[0];
        if_true = test->op == SSA_EQ;
    }
    bool is_true = false;
    bool is_repeated = is_threaded(lowering, branch->block);
    if (is_repeated) {
        log_applied(lowering, OPTIMIZATION_JUMP_THREADING);
    }
    if (condition_is_known(lowering, condition, &is_true)) {
        uint32_t way = is_true ? if_true : 1 - if_true;
        if (!is_repeated) {
            return ssa_successor(input_of(lowering), branch->block, way);
        }
        make_jump(lowering, copy_of_successor(&lowering->copier, branch->block, way), NO_VALUE);
        return NO_BLOCK;
    }
    const SsaInstruction *jump = is_repeated ? NULL : convert_branch(lowering, branch);
    if (jump != NULL) {
        return expand_jump(lowering, jump, 2);
    }
    if (if_true != 0 && hint != BRANCH_UNKNOWN) {
        hint = branch_hint_inverted(hint);
    }
    BlockId first = copy_of_successor(&lowering->copier, branch->block, if_true);
    BlockId second = copy_of_successor(&lowering->copier, branch->block, 1 - if_true);
    if (is_repeated) {
        make_jump_if(lowering, condition, hint, first, NO_VALUE);
        make_jump(lowering, second, NO_VALUE);
    } else {
        make_branch(lowering, condition, hint, first, second);
    }
    return NO_BLOCK;
}

// Switches

// Entry i of a table is for the switch's index i + bias.
typedef struct TableSpan {
    SsaValue index;
    uint32_t bias;
    uint32_t count;
} TableSpan;

// An index that is small, such as a byte of bytecode less a constant, gets an entry for each value
// that it can have. The jump then needs no subtraction and no clamp.
static TableSpan span_of_table(const SsaFunction *function, const Switch *choice) {
    const SsaInstruction *sum = ssa_at(function, choice->index);
    uint32_t case_count = choice->source->cases.count;
    uint64_t bias = 0;
    bool is_biased = sum->op == SSA_ADD && ssa_is_constant(function, sum->operands[1], &bias);
    SsaValue index = is_biased ? sum->operands[0] : choice->index;
    uint64_t bound = ssa_upper_bound(function, index);
    if (bound > UINT8_MAX || bound >= (uint64_t)MOST_ENTRIES_PER_CASE * case_count) {
        return (TableSpan){choice->index, 0, case_count};
    }
    return (TableSpan){index, (uint32_t)bias, (uint32_t)bound + 1};
}

// Ends the open block with a switch to the successors that are not searched for.
static void make_table(Lowering *lowering, const Switch *choice) {
    uint32_t *numbers = ARENA_ZEROS(arena_of(lowering), uint32_t, choice->successor_count);
    IndexVector *successors = &lowering->copier.scratch;
    IndexVector weights = {0};
    successors->count = 0;
    for (uint32_t i = 0; i < choice->successor_count; i++) {
        if (!choice->is_searched[i]) {
            numbers[i] = successors->count;
            VECTOR_PUSH(arena_of(lowering), successors,
                        copy_of_successor(&lowering->copier, choice->source->block, i));
            if (choice->weights != NULL) {
                VECTOR_PUSH(arena_of(lowering), &weights, choice->weights[i]);
            }
        }
    }
    if (successors->count == 1) {
        make_jump(lowering, successors->items[0], NO_VALUE);
        return;
    }
    TableSpan span = span_of_table(output_of(lowering), choice);
    uint32_t *cases = ARENA_ARRAY(arena_of(lowering), uint32_t, span.count);
    for (uint32_t i = 0; i < span.count; i++) {
        cases[i] = numbers[successor_for(choice, i + span.bias)];
    }
    SsaInstruction table = {
        .op = SSA_SWITCH,
        .choice = {span.index, ssa_new_list(builder_of(lowering), weights.items, weights.count)},
        .cases = ssa_new_list(builder_of(lowering), cases, span.count),
    };
    ssa_terminate(builder_of(lowering), table, successors->items, successors->count);
}

static BlockId expand_switch(Lowering *lowering, const SsaInstruction *source) {
    const SsaFunction *input = input_of(lowering);
    Switch choice = {
        .source = source,
        .cases = ssa_list(input, source->cases),
        .weights = ssa_list(input, source->choice.weights),
        .successor_count = ssa_block(input, source->block)->successors.count,
        .index = copy_of(lowering, source->operands[0]),
    };
    uint64_t constant = 0;
    if (is_constant(lowering, choice.index, &constant)) {
        return ssa_successor(input, source->block, successor_for(&choice, constant));
    }
    choice.is_searched = ARENA_ZEROS(arena_of(lowering), bool, choice.successor_count);
    if (!search_dispatcher(lowering, &choice)) {
        search_small_switch(lowering, &choice);
    }
    if (open_block(lowering) != NO_BLOCK) {
        make_table(lowering, &choice);
    }
    return NO_BLOCK;
}

// The rest

// For one with no operands.
static void copy_terminator(Copier *copier, const SsaInstruction *source) {
    IndexVector *successors = &copier->scratch;
    successors->count = 0;
    for (uint32_t i = 0; i < ssa_block(copier->input, source->block)->successors.count; i++) {
        VECTOR_PUSH(copier->input->arena, successors, copy_of_successor(copier, source->block, i));
    }
    ssa_terminate(&copier->builder, *source, successors->items, successors->count);
}

BlockId expand_terminator(Lowering *lowering, const SsaInstruction *source) {
    switch (source->op) {
    case SSA_JUMP:
        copy_arguments(&lowering->copier, source);
        return expand_jump(lowering, source, 1);
    case SSA_BRANCH:
        return expand_branch(lowering, source);
    case SSA_SWITCH:
        return expand_switch(lowering, source);
    case SSA_RETURN:
        expand_return(lowering, source);
        return NO_BLOCK;
    case SSA_WASM_TAIL_CALL:
        expand_call(lowering, &input_of(lowering)->wasm_operations.items[source->index]);
        return NO_BLOCK;
    default:
        copy_terminator(&lowering->copier, source);
        return NO_BLOCK;
    }
}
