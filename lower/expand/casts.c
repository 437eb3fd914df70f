// Expands type tests, casts, null checks and i31 references.
//
// A test takes constant time: a type lists its ancestors by depth, so the only one that could be
// the target is found without a search.
#include "lower/copy/notes.h"
#include "lower/expand/expansions.h"

enum {
    I31_TAG = 1,
    I31_SHIFT = 1,
};

// Where control goes once the answer is known. A failure with no block is a trap.
typedef struct Outcomes {
    BlockId pass;
    BlockId fail;
} Outcomes;

static void fail_if(Lowering *lowering, Outcomes outcomes, SsaValue condition) {
    bool is_true = false;
    if (condition_is_known(lowering, condition, &is_true) && !is_true) {
        return;
    }
    if (outcomes.fail == NO_BLOCK) {
        make_trap_if(lowering, condition, TRAP_CAST_FAILURE);
    } else {
        make_jump_if(lowering, condition, BRANCH_UNKNOWN, outcomes.fail, NO_VALUE);
    }
}

static SsaValue make_is_null(Lowering *lowering, SsaValue reference) {
    return make_immediate(lowering, SSA_EQ, reference, 0);
}

SsaValue make_is_i31(Lowering *lowering, SsaValue reference) {
    return make_immediate(lowering, SSA_AND, make_resized(lowering, SSA_I32, reference), I31_TAG);
}

static SsaValue load_byte(Lowering *lowering, SsaValue context, size_t offset) {
    return make_load(lowering, SSA_I32, as_immutable(place_at(context, offset, ALIAS_CONTEXT)), 1);
}

static void require_subtype(Lowering *lowering, SsaValue actual, TypeIndex index,
                            Outcomes outcomes) {
    const DefinedType *target = &lowering->facts->module->types[index];
    if (!target->is_final) {
        if (target->depth >= SHALLOW_TYPE_DEPTH) {
            SsaValue depth = load_byte(lowering, actual, offsetof(TypeContext, depth));
            fail_if(lowering, outcomes, make_immediate(lowering, SSA_LT_U, depth, target->depth));
        }
        actual = load_fixed(lowering, actual,
                            offsetof(TypeContext, ancestors) + target->depth * sizeof(void *));
    }
    fail_if(lowering, outcomes,
            make_binary(lowering, SSA_NE, actual, load_type_context(lowering, index)));
}

// For a target that only some objects or functions have. If the reference may still be null, the
// load of its type faults.
static void require_object(Lowering *lowering, SsaValue reference, HeapType known, HeapType heap,
                           Outcomes outcomes) {
    Place type = place_at(reference, offsetof(FunctionContext, type), ALIAS_CONTEXT);
    if (heap_top(lowering->facts->module->types, heap) != HEAP_FUNC) {
        type = place_at(reference, offsetof(ObjectHeader, type), ALIAS_FIELD);
    }
    if (heap == HEAP_EQ) {
        make_jump_if(lowering, make_is_i31(lowering, reference), BRANCH_UNKNOWN, outcomes.pass,
                     NO_VALUE);
    } else if (known == HEAP_ANY || known == HEAP_EQ || known == HEAP_I31) {
        fail_if(lowering, outcomes, make_is_i31(lowering, reference));
    }
    if (outcomes.fail == NO_BLOCK) {
        type = trapping_on_null(lowering, type, TRAP_CAST_FAILURE);
    }
    SsaValue actual = load_from_operand(lowering, 0, SSA_I64, as_immutable(type), sizeof(uint64_t));
    if (heap_is_defined(heap)) {
        require_subtype(lowering, actual, heap_index(heap), outcomes);
        return;
    }
    SsaValue kind = load_byte(lowering, actual, offsetof(TypeContext, kind));
    TypeContextKind wanted = heap == HEAP_STRUCT ? TYPE_CONTEXT_STRUCT : TYPE_CONTEXT_ARRAY;
    fail_if(lowering, outcomes,
            heap == HEAP_EQ ? make_immediate(lowering, SSA_EQ, kind, TYPE_CONTEXT_HOST)
                            : make_immediate(lowering, SSA_NE, kind, wanted));
}

// Leaves a block open in which the reference has passed.
static void test_type(Lowering *lowering, const SsaWasmOperation *operation, SsaValue reference,
                      Outcomes outcomes) {
    HeapType heap = type_heap(operation->type);
    ValueType known = operation->second_index;
    bool null_passes =
        operation->opcode == OPCODE_REF_TEST_NULL || operation->opcode == OPCODE_REF_CAST_NULL;
    if (heap == heap_top(lowering->facts->module->types, heap)) {
        if (!null_passes) {
            fail_if(lowering, outcomes, make_is_null(lowering, reference));
        }
        return;
    }
    if (null_passes && type_is_nullable(known)) {
        make_jump_if(lowering, make_is_null(lowering, reference), BRANCH_UNKNOWN, outcomes.pass,
                     NO_VALUE);
    }
    if (heap == HEAP_NONE || heap == HEAP_NOFUNC || heap == HEAP_NOEXTERN || heap == HEAP_NOEXN) {
        fail_if(lowering, outcomes, make_constant(lowering, SSA_I32, 1));
    } else if (heap == HEAP_I31) {
        fail_if(lowering, outcomes,
                make_immediate(lowering, SSA_EQ, make_is_i31(lowering, reference), 0));
    } else {
        if (!null_passes && type_is_nullable(known) && outcomes.fail != NO_BLOCK) {
            fail_if(lowering, outcomes, make_is_null(lowering, reference));
        }
        require_object(lowering, reference, type_heap(known), heap, outcomes);
    }
}

static bool is_reached(const Lowering *lowering, BlockId block) {
    return ssa_block(output_of(lowering), block)->predecessors.count > 0;
}

// Goes to one block if the operand of a ref.test passes, and to the other if it does not.
static void branch_on_type(Lowering *lowering, const SsaWasmOperation *operation, BlockId if_true,
                           BlockId if_false) {
    test_type(lowering, operation, operand(lowering, 0), (Outcomes){if_true, if_false});
    learn_cast(lowering, operation);
    // The caller opens both blocks, so each needs a predecessor.
    if (!is_reached(lowering, if_false)) {
        make_jump_if(lowering, make_constant(lowering, SSA_I32, 0), BRANCH_UNLIKELY, if_false,
                     NO_VALUE);
    }
    make_jump(lowering, if_true, NO_VALUE);
}

// Whether only the branch right after the test uses it, perhaps by way of a test for zero. If so,
// it gives the number of the successor that a reference which passes goes to.
static bool only_feeds_branch(const SsaFunction *input, SsaValue test, uint32_t *passes) {
    enum {
        LONGEST_TAIL = 4 // the test, a zero, the comparison and the branch
    };
    const SsaBlock *block = ssa_block(input, ssa_at(input, test)->block);
    const SsaInstruction *branch = ssa_at(input, block->end - 1);
    if (block->end - test > LONGEST_TAIL || ssa_at(input, test)->flags != 1 ||
        branch->op != SSA_BRANCH) {
        return false;
    }
    SsaValue condition = test;
    for (SsaValue between = test + 1; between + 1 < block->end; between++) {
        const SsaInstruction *next = ssa_at(input, between);
        uint64_t zero = 1;
        if (next->op == SSA_EQ && next->operands[0] == test && next->flags == 1 &&
            ssa_is_constant(input, next->operands[1], &zero) && zero == 0) {
            condition = between;
        } else if (does_work(next)) {
            return false;
        }
    }
    *passes = condition != test;
    return branch->operands[0] == condition;
}

static bool only_feeds_threaded_jump(const Lowering *lowering) {
    const SsaInstruction *test = current_source(lowering);
    return test->flags == 1 && test[1].op == SSA_JUMP &&
           is_threaded(lowering, ssa_successor(input_of(lowering), test->block, 0));
}

// Copies that jump, and so the branch after it, once for each answer.
static void thread_answers(Lowering *lowering, const BlockId *answers) {
    Copier *copier = &lowering->copier;
    SsaValue test = copier->source;
    for (unsigned answer = false; answer <= true; answer++) {
        start_block(lowering, answers[answer]);
        define_copy(copier, test, make_constant(lowering, SSA_I32, answer));
        copy_run(copier, expand_terminator(lowering, ssa_at(copier->input, test + 1)));
    }
    copier->copies[test] = NO_VALUE;
}

// Gives NO_VALUE if it has ended the block with the branch, and so never made the truth value.
static SsaValue expand_test(Lowering *lowering, const SsaWasmOperation *operation) {
    Copier *copier = &lowering->copier;
    uint32_t passes = 0;
    if (cast_is_known(lowering, operation)) {
        return make_constant(lowering, SSA_I32, 1);
    }
    if (only_feeds_branch(copier->input, copier->source, &passes)) {
        BlockId block = current_source(lowering)->block;
        BlockId if_true = copy_of_successor(copier, block, passes);
        BlockId if_false = copy_of_successor(copier, block, 1 - passes);
        carry_notes(copier, ssa_block(copier->input, block)->end - 1);
        branch_on_type(lowering, operation, if_true, if_false);
        return NO_VALUE;
    }
    bool feeds_jump = only_feeds_threaded_jump(lowering);
    if (feeds_jump) {
        carry_notes(copier, copier->source + 1);
    }
    BlockId answers[2];
    answers[false] = new_block(lowering);
    answers[true] = new_block(lowering);
    branch_on_type(lowering, operation, answers[true], answers[false]);
    if (feeds_jump) {
        thread_answers(lowering, answers);
        return NO_VALUE;
    }
    BlockId done = new_block(lowering);
    for (unsigned answer = 0; answer < COUNT_OF(answers); answer++) {
        start_block(lowering, answers[answer]);
        make_jump(lowering, done, make_constant(lowering, SSA_I32, answer));
    }
    start_block(lowering, done);
    return ssa_parameter(builder_of(lowering), SSA_I32);
}

static void expand_cast(Lowering *lowering, const SsaWasmOperation *operation) {
    if (cast_is_known(lowering, operation)) {
        return;
    }
    BlockId done = new_block(lowering);
    test_type(lowering, operation, operand(lowering, 0), (Outcomes){done, NO_BLOCK});
    if (is_reached(lowering, done)) {
        make_jump(lowering, done, NO_VALUE);
        start_block(lowering, done);
    }
    learn_cast(lowering, operation);
}

// Pruning has replaced the value of a cast or null check by its operand.
SsaValue expand_reference(Lowering *lowering, const SsaWasmOperation *operation) {
    switch (operation->opcode) {
    case OPCODE_REF_TEST:
    case OPCODE_REF_TEST_NULL:
        return expand_test(lowering, operation);
    case OPCODE_REF_CAST:
    case OPCODE_REF_CAST_NULL:
        expand_cast(lowering, operation);
        return NO_VALUE;
    case OPCODE_REF_AS_NON_NULL:
        make_trap_if(lowering, make_is_null(lowering, operand(lowering, 0)), TRAP_NULL_REFERENCE);
        return NO_VALUE;
    case OPCODE_REF_I31: {
        SsaValue shifted = make_immediate(lowering, SSA_SHL, operand(lowering, 0), I31_SHIFT);
        return make_wide(lowering, make_immediate(lowering, SSA_ADD, shifted, I31_TAG));
    }
    default: {
        SsaValue reference = operand(lowering, 0);
        make_trap_if(lowering, make_is_null(lowering, reference), TRAP_NULL_I31);
        SsaOp shift = operation->opcode == OPCODE_I31_GET_S ? SSA_SHR_S : SSA_SHR_U;
        return make_immediate(lowering, shift, make_resized(lowering, SSA_I32, reference),
                              I31_SHIFT);
    }
    }
}
