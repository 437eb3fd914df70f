// Copies a pruned function through the builder, expanding what a target cannot tile.
//
// The copy also tidies the graph. A block with one predecessor joins it, a branch whose condition
// is known becomes a jump, and a block that nothing then leads to is left out. A short run of
// instructions that ends in a return is copied into each predecessor, so that an early exit does
// not pass through the frame that the other paths need.
#include "lower/expander.h"

enum {
    // Each copy of an exit repeats the epilogue too, which these limits trade against a jump.
    LONGEST_COPIED_EXIT = 5, // instructions
    MOST_EXIT_COPIES = 3,
    EARLY_EXIT_DEPTH = 4, // of dominators. Exits this near the entry are copied however many
};

SsaValue copy_constant(Expander *expander, SsaValue source) {
    const SsaInstruction *constant = ssa_at(expander->input, source);
    expander->copies[source] =
        constant->type == SSA_V128
            ? ssa_vector_constant(&expander->builder,
                                  &expander->input->vectors.items[constant->index])
            : make_constant(expander, lowered_type(constant->type), constant->bits);
    return expander->copies[source];
}

void define_copy(Expander *expander, SsaValue source, SsaValue value) {
    const uint32_t *slots = expander->roots->slots;
    expander->copies[source] = value;
    if (UNLIKELY(slots != NULL && slots[source] != NO_SLOT)) {
        store_word(expander, frame_place(expander, slots[source]), value);
    }
}

void define_results(Expander *expander, const SsaValue *values) {
    for (SsaValue source = expander->source + 1;; source++) {
        const SsaInstruction *result = ssa_at(expander->input, source);
        if (result->op == SSA_RESULT) {
            define_copy(expander, source, values[result->index]);
        } else if (result->op != SSA_CONSTANT) {
            return;
        }
    }
}

// Instructions

static SsaValue charge_fuel(Expander *expander, uint64_t amount) {
    Place fuel = store_place(expander, offsetof(StoreContext, fuel), REGION_COUNTER);
    SsaValue left = make_immediate(expander, SSA_SUB, load_word(expander, fuel), amount);
    store_word(expander, fuel, left);
    make_trap_if(expander, make_immediate(expander, SSA_LT_S, left, 0), TRAP_OUT_OF_FUEL);
    return NO_VALUE;
}

// The ranges follow the groups of opcodes.def.
static SsaValue expand_wasm(Expander *expander, const SsaWasmOperation *operation) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    if (info->opcode_class == OPCODE_CLASS_MEMORY) {
        return expand_memory_access(expander, operation);
    }
    switch (operation->opcode) {
    case OPCODE_CALL ... OPCODE_RETURN_CALL_REF:
        expand_call(expander, operation);
        return NO_VALUE;
    case OPCODE_GLOBAL_GET:
    case OPCODE_GLOBAL_SET:
        return expand_global(expander, operation);
    case OPCODE_TABLE_GET ... OPCODE_TABLE_FILL:
        return expand_table(expander, operation);
    case OPCODE_MEMORY_SIZE ... OPCODE_MEMORY_FILL:
    case OPCODE_ATOMIC_FENCE:
        return expand_whole_memory(expander, operation);
    case OPCODE_REF_FUNC:
        return expand_function_reference(expander, operation->index);
    case OPCODE_STRUCT_NEW ... OPCODE_STRUCT_SET:
        return expand_struct(expander, operation);
    case OPCODE_ARRAY_NEW ... OPCODE_ARRAY_INIT_ELEM:
        return expand_array(expander, operation);
    case OPCODE_THROW:
    case OPCODE_THROW_REF:
    case WASM_CAUGHT:
    case WASM_HAS_TAG:
    case WASM_PAYLOAD:
        return expand_exception(expander, operation);
    case OPCODE_I64_ADD128 ... OPCODE_I64_MUL_WIDE_U:
        return expand_wide_arithmetic(expander, operation);
    case WASM_CHARGE_FUEL:
        return charge_fuel(expander, operation->offset);
    default:
        return expand_reference(expander, operation);
    }
}

// A local that the decoder has put in the frame.
static SsaValue copy_frame_access(Expander *expander, const SsaInstruction *source) {
    uint32_t offset = ssa_at(expander->input, source->operands[0])->index + source->access.offset;
    if (source->op == SSA_LOAD) {
        return make_load(expander, lowered_type(source->type), frame_place(expander, offset),
                         source->access.size);
    }
    SsaValue value = copy_of(expander, source->operands[1]);
    make_store(expander, frame_place(expander, offset), source->access.size, value);
    return NO_VALUE;
}

static SsaValue copy_vector_operation(Expander *expander, const SsaInstruction *source) {
    SsaValue operands[SSA_INLINE_OPERANDS] = {0};
    for (unsigned i = 0; i < ssa_op_info[source->op].operand_count; i++) {
        operands[i] = copy_of(expander, source->operands[i]);
    }
    if (source->op == SSA_I8X16_SHUFFLE) {
        return ssa_shuffle(&expander->builder, operands[0], operands[1],
                           &expander->input->vectors.items[source->index]);
    }
    return ssa_vector_operation(&expander->builder, source->op, source->type, operands,
                                source->index);
}

// An ADD, OR or XOR may be the last link of a longer way to write something.
static SsaValue match_chain(Expander *expander, const SsaInstruction *source, SsaValue left,
                            SsaValue right) {
    SsaOp op = source->op;
    SsaValue idiom = NO_VALUE;
    if (expander->last_wide_multiply > ssa_block(expander->input, source->block)->first &&
        source->type == SSA_I64 && op != SSA_XOR) {
        idiom = match_wide_product(expander, expander->source);
    }
    if (idiom == NO_VALUE && op == SSA_OR) {
        idiom = match_byte_swap(expander, left, right);
    }
    if (idiom == NO_VALUE) {
        idiom = match_rotation(expander, op, left, right);
    }
    if (idiom == NO_VALUE && op != SSA_OR) {
        idiom = regroup_chain(expander, source, left, right);
    }
    return idiom;
}

static SsaValue copy_binary(Expander *expander, const SsaInstruction *source) {
    SsaOp op = source->op;
    SsaValue left = copy_of(expander, source->operands[0]);
    SsaValue right = copy_of(expander, source->operands[1]);
    SsaValue idiom = NO_VALUE;
    switch (op) {
    case SSA_DIV_S ... SSA_REM_U:
        return expand_division(expander, op, left, right);
    case SSA_MUL:
        if (source->type == SSA_I64) {
            expander->last_wide_multiply = expander->source;
        }
        break;
    case SSA_OR:
    case SSA_ADD:
    case SSA_XOR:
        idiom = match_chain(expander, source, left, right);
        break;
    case SSA_ROTL:
        idiom = match_rotation(expander, op, left, right);
        break;
    case SSA_FLT ... SSA_FGE:
        idiom = match_scaled_comparison(expander, op, left, right);
        break;
    default:
        break;
    }
    return idiom != NO_VALUE ? idiom
                             : ssa_binary(&expander->builder, op, source->type, left, right);
}

static SsaValue copy_operation(Expander *expander, const SsaInstruction *source) {
    SsaOp op = source->op;
    if (op >= SSA_SCALAR_OP_COUNT) {
        return copy_vector_operation(expander, source);
    }
    if (ssa_op_info[op].operand_count == 2) {
        return copy_binary(expander, source);
    }
    if (op == SSA_SELECT) {
        return copy_select(expander, source);
    }
    SsaValue first = copy_of(expander, source->operands[0]);
    if (op >= SSA_TRUNC_S && op <= SSA_TRUNC_SAT_U) {
        return expand_truncation(expander, op, source->type, first);
    }
    return make_unary(expander, op, source->type, first);
}

static void copy_instruction(Expander *expander, SsaValue source) {
    const SsaInstruction *instruction = ssa_at(expander->input, source);
    SsaValue value = NO_VALUE;
    expander->source = source;
    expander->builder.position = instruction->position;
    switch (instruction->op) {
    case SSA_CONSTANT:
    case SSA_PARAMETER:
    case SSA_ARGUMENT:
    case SSA_RESULT:
    case SSA_FRAME:
        return;
    case SSA_WASM:
    case SSA_WASM_TAIL_CALL:
        value = expand_wasm(expander, &expander->input->wasm_operations.items[instruction->index]);
        break;
    case SSA_LOAD:
    case SSA_STORE:
        value = copy_frame_access(expander, instruction);
        break;
    default:
        value = copy_operation(expander, instruction);
        if (UNLIKELY(expander->facts->options.canonical_nans)) {
            value = canonicalize_nans(expander, instruction->op, value);
        }
        break;
    }
    if (value != NO_VALUE) {
        define_copy(expander, source, value);
    }
}

// Edges

static bool does_work(const SsaInstruction *instruction) {
    return instruction->flags != 0 && instruction->op != SSA_CONSTANT;
}

// The block that a branch to this one may as well go to, which keeps its place in the order.
static BlockId skip_empty_block(const SsaFunction *input, BlockId id) {
    const SsaBlock *block = ssa_block(input, id);
    if (ssa_terminator(input, id)->op != SSA_JUMP) {
        return id;
    }
    BlockId target = ssa_successor(input, id, 0);
    if (ssa_block(input, target)->predecessors.count != 1) {
        return id;
    }
    for (SsaValue source = block->first; source + 1 < block->end; source++) {
        if (does_work(ssa_at(input, source))) {
            return id;
        }
    }
    return target;
}

static BlockId copy_of_block(Expander *expander, BlockId block) {
    if (expander->block_copies[block] == NO_BLOCK) {
        expander->block_copies[block] = ssa_new_block(&expander->builder);
    }
    return expander->block_copies[block];
}

BlockId copy_of_successor(Expander *expander, BlockId block, uint32_t number) {
    BlockId successor = ssa_successor(expander->input, block, number);
    return copy_of_block(expander, skip_empty_block(expander->input, successor));
}

// Whether few instructions and no call lie between the start of the block and a return.
static bool is_short_exit(const SsaFunction *input, BlockId id) {
    enum {
        LONGEST_SEARCH = 4 * LONGEST_COPIED_EXIT
    };
    unsigned length = 0;
    SsaValue source = ssa_block(input, id)->first;
    for (unsigned step = 0; step < LONGEST_SEARCH && length <= LONGEST_COPIED_EXIT; step++) {
        const SsaInstruction *instruction = ssa_at(input, source++);
        if (instruction->op == SSA_JUMP) {
            source = ssa_block(input, ssa_successor(input, instruction->block, 0))->first;
        } else if (ssa_op_has(instruction->op, SSA_TERMINATES)) {
            return instruction->op == SSA_RETURN && instruction->list.count <= RESULT_REGISTERS;
        } else if (instruction->op == SSA_WASM) {
            unsigned opcode = input->wasm_operations.items[instruction->index].opcode;
            if (opcode != OPCODE_GLOBAL_SET && opcode != OPCODE_GLOBAL_GET &&
                opcode != WASM_CHARGE_FUEL &&
                opcode_info(opcode)->opcode_class != OPCODE_CLASS_MEMORY) {
                return false;
            }
        }
        length += does_work(instruction) && instruction->op != SSA_PARAMETER &&
                  instruction->op != SSA_JUMP;
    }
    return false;
}

static bool joins_predecessor(const Expander *expander, BlockId block, BlockId target) {
    const SsaFunction *input = expander->input;
    uint32_t count = ssa_block(input, target)->predecessors.count;
    bool is_early =
        !expander->is_resumable && ssa_block(input, block)->dominator_depth <= EARLY_EXIT_DEPTH;
    return count == 1 || ((count <= MOST_EXIT_COPIES || is_early) && is_short_exit(input, target));
}

// The next live parameter at or after `source`, or NO_VALUE. `left` counts down the parameters.
static SsaValue next_parameter(const SsaFunction *input, SsaValue source, uint32_t *left) {
    for (; *left > 0; source++) {
        const SsaInstruction *instruction = ssa_at(input, source);
        if (instruction->op == SSA_PARAMETER) {
            --*left;
            if (instruction->flags != 0) {
                return source;
            }
        }
    }
    return NO_VALUE;
}

static uint32_t parameter_count(const SsaFunction *input, BlockId block) {
    const SsaInstruction *terminator = ssa_terminator(input, ssa_predecessor(input, block, 0));
    return terminator->op == SSA_JUMP ? terminator->list.count : 0;
}

#define FOR_EACH_LIVE_PARAMETER(parameter, input, block)                                           \
    for (uint32_t                                                                                  \
             parameter##_left = parameter_count(input, block),                                     \
             parameter = next_parameter(input, ssa_block(input, block)->first, &parameter##_left); \
         parameter != NO_VALUE;                                                                    \
         parameter = next_parameter(input, parameter + 1, &parameter##_left))

// Gives the block to go on with, if it joins this one.
static BlockId copy_jump(Expander *expander, const SsaInstruction *jump) {
    const SsaFunction *input = expander->input;
    BlockId target = ssa_successor(input, jump->block, 0);
    IndexVector *arguments = &expander->scratch;
    arguments->count = 0;
    FOR_EACH_LIVE_PARAMETER(parameter, input, target) {
        SsaValue argument = ssa_list(input, jump->list)[ssa_at(input, parameter)->index];
        VECTOR_PUSH(expander->arena, arguments, copy_of(expander, argument));
    }
    if (joins_predecessor(expander, jump->block, target)) {
        uint32_t number = 0;
        FOR_EACH_LIVE_PARAMETER(parameter, input, target) {
            define_copy(expander, parameter, arguments->items[number++]);
        }
        return target;
    }
    if (target <= jump->block) {
        repeat_counted_loop(expander, target, arguments->items);
    } else if (ssa_block(input, target)->is_loop_header) {
        enter_counted_loop(expander, target, arguments->items);
    }
    BlockId copy = copy_of_block(expander, target);
    SsaList list = ssa_new_list(&expander->builder, arguments->items, arguments->count);
    ssa_terminate(&expander->builder, (SsaInstruction){.op = SSA_JUMP, .list = list}, &copy, 1);
    return NO_BLOCK;
}

static BlockId copy_branch(Expander *expander, const SsaInstruction *branch) {
    SsaValue condition = copy_of(expander, branch->operands[0]);
    SsaBranchHint hint = branch->index;
    if (expander->is_resumable && hint == BRANCH_UNKNOWN) {
        hint = hint_for_resumable(expander->input, branch);
    }
    uint32_t if_true = 0;
    if (built(expander, condition)->op == SSA_XOR) {
        condition = make_immediate(expander, SSA_NE, condition, 0); // a complement folds into it
    }
    // A test for zero is a branch on its operand, which lets both share what is known.
    const SsaInstruction *test = built(expander, condition);
    uint64_t zero = 1;
    if ((test->op == SSA_EQ || test->op == SSA_NE) &&
        is_constant(expander, test->operands[1], &zero) && zero == 0 &&
        type_of(expander, test->operands[0]) == SSA_I32) {
        condition = test->operands[0];
        if_true = test->op == SSA_EQ;
    }
    bool is_true = false;
    if (condition_is_known(expander, condition, &is_true)) {
        return ssa_successor(expander->input, branch->block, is_true ? if_true : 1 - if_true);
    }
    if (if_true != 0 && hint != BRANCH_UNKNOWN) {
        hint = hint == BRANCH_LIKELY ? BRANCH_UNLIKELY : BRANCH_LIKELY;
    }
    BlockId first = copy_of_successor(expander, branch->block, if_true);
    BlockId second = copy_of_successor(expander, branch->block, 1 - if_true);
    make_branch(expander, condition, hint, first, second);
    return NO_BLOCK;
}

// Ends the block with the source's successors.
static void terminate_like(Expander *expander, const SsaInstruction *source,
                           SsaInstruction terminator) {
    IndexVector *successors = &expander->scratch;
    successors->count = 0;
    for (uint32_t i = 0; i < ssa_block(expander->input, source->block)->successors.count; i++) {
        VECTOR_PUSH(expander->arena, successors, copy_of_successor(expander, source->block, i));
    }
    ssa_terminate(&expander->builder, terminator, successors->items, successors->count);
}

// Gives the block to go on with, or NO_BLOCK if the open one has ended.
static BlockId copy_terminator(Expander *expander, SsaValue source) {
    const SsaInstruction *terminator = ssa_at(expander->input, source);
    expander->builder.position = terminator->position;
    switch (terminator->op) {
    case SSA_JUMP:
        return copy_jump(expander, terminator);
    case SSA_BRANCH:
        return copy_branch(expander, terminator);
    case SSA_SWITCH:
        return copy_switch(expander, terminator);
    case SSA_RETURN:
        expand_return(expander, terminator);
        return NO_BLOCK;
    case SSA_WASM_TAIL_CALL:
        copy_instruction(expander, source);
        return NO_BLOCK;
    default:
        terminate_like(expander, terminator, *terminator);
        return NO_BLOCK;
    }
}

// Blocks

// Whether the source is a ref.test that only the branch right after it uses, perhaps by way of a
// test for zero. If so, it branches at once and never makes the truth value.
static bool branches_on_type(Expander *expander, SsaValue source, const SsaBlock *block) {
    enum {
        LONGEST_TAIL = 4 // the test, a zero, the comparison and the branch
    };
    const SsaFunction *input = expander->input;
    const SsaInstruction *test = ssa_at(input, source);
    const SsaInstruction *branch = ssa_at(input, block->end - 1);
    if (block->end - source > LONGEST_TAIL || test->op != SSA_WASM || test->flags != 1 ||
        branch->op != SSA_BRANCH) {
        return false;
    }
    unsigned opcode = input->wasm_operations.items[test->index].opcode;
    if (opcode != OPCODE_REF_TEST && opcode != OPCODE_REF_TEST_NULL) {
        return false;
    }
    SsaValue condition = source;
    for (SsaValue between = source + 1; between + 1 < block->end; between++) {
        const SsaInstruction *next = ssa_at(input, between);
        uint64_t zero = 1;
        if (next->op == SSA_EQ && next->operands[0] == source && next->flags == 1 &&
            ssa_is_constant(input, next->operands[1], &zero) && zero == 0) {
            condition = between;
        } else if (does_work(next)) {
            return false;
        }
    }
    if (branch->operands[0] != condition) {
        return false;
    }
    uint32_t passes = condition != source;
    BlockId if_true = copy_of_successor(expander, branch->block, passes);
    BlockId if_false = copy_of_successor(expander, branch->block, 1 - passes);
    expander->builder.position = test->position;
    carry_notes(expander, block->end - 1);
    branch_on_type(expander, source, if_true, if_false);
    return true;
}

// Copies the block into the open one, and then each block that joins it.
static void copy_run(Expander *expander, BlockId id) {
    while (id != NO_BLOCK) {
        const SsaBlock *block = ssa_block(expander->input, id);
        start_block_notes(expander, id);
        for (SsaValue source = block->first; source + 1 < block->end; source++) {
            if (!does_work(ssa_at(expander->input, source))) {
                continue;
            }
            carry_notes(expander, source);
            if (branches_on_type(expander, source, block)) {
                return;
            }
            copy_instruction(expander, source);
        }
        carry_notes(expander, block->end - 1);
        id = copy_terminator(expander, block->end - 1);
    }
}

static void open_copy(Expander *expander, BlockId id) {
    const SsaFunction *input = expander->input;
    const SsaBlock *block = ssa_block(input, id);
    BlockId copy = expander->block_copies[id];
    expander->builder.position = ssa_at(input, block->first)->position;
    start_block(expander, copy);
    if (block->is_loop_header) {
        ssa_block(expander->builder.function, copy)->is_loop_header = true;
        forget_contents(expander, ALL_REGIONS);
    }
    FOR_EACH_LIVE_PARAMETER(parameter, input, id) {
        expander->copies[parameter] =
            ssa_parameter(&expander->builder, lowered_type(ssa_at(input, parameter)->type));
        if (block->is_loop_header) {
            note_loop_parameter(expander, parameter);
        }
    }
    open_counted_loop(expander, id);
    if (expander->roots->slots != NULL) {
        FOR_EACH_LIVE_PARAMETER(parameter, input, id) {
            define_copy(expander, parameter, expander->copies[parameter]);
        }
    }
    for (SsaValue source = block->first; source < block->end; source++) {
        const SsaInstruction *result = ssa_at(input, source);
        if (result->op == SSA_RESULT) {
            receive_results(expander, result->operands[0], source);
        }
        if (result->op != SSA_CONSTANT) {
            break;
        }
    }
}

SsaFunction *expand_function(SsaFunction *function, const ModuleFacts *facts, const Roots *roots) {
    enum {
        // Room for what expansion adds, so that the arrays seldom grow.
        GROWTH_DIVISOR = 4,
        FEWEST_INSTRUCTIONS = 16,
    };
    Arena *arena = function->arena;
    size_t count = function->instructions.count;
    Expander expander = {
        .arena = arena,
        .facts = facts,
        .module = facts->module,
        .layout = facts->layout,
        .input = function,
        .roots = roots,
        .copies = ARENA_ONES(arena, SsaValue, count),
        .block_copies = ARENA_ONES(arena, BlockId, function->blocks.count),
        .shared_roots = NO_ROOTS,
        .next_noted = NO_VALUE,
    };
    for (unsigned i = 0; i < KNOWN_CONDITIONS; i++) {
        expander.conditions[i].condition = NO_VALUE;
    }
    ssa_builder_init(&expander.builder, arena, function->index,
                     count + count / GROWTH_DIVISOR + FEWEST_INSTRUCTIONS);
    expander.builder.function->inlined_calls = function->inlined_calls;
    expander.builder.function->frame_bytes = roots->frame_bytes;
    expander.builder.position = ssa_at(function, 0)->position;
    if (function->notes != NULL) {
        begin_notes(&expander);
    }
    receive_arguments(&expander);
    copy_run(&expander, 0);
    for (BlockId block = 1; block < function->blocks.count; block++) {
        if (expander.block_copies[block] != NO_BLOCK) {
            open_copy(&expander, block);
            copy_run(&expander, block);
        }
    }
    return ssa_builder_finish(&expander.builder);
}
