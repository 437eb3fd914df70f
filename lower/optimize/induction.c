// Eliminates induction variables: the pointers that a small loop steps become indexed addresses on
// its counter.
//
// Wasm has no indexed address, so its producers give each array a pointer and a step of its own.
// On x86-64 base + counter * scale is free and wraps as they do, so the steps can go. The pointer's
// parameter stays, and holds the base. A counter that runs against the pointers is complemented.
//
// The new values equal the old modulo 2^32 whatever uses them. Uses decide only whether it pays.
#include "lower/optimize/optimize.h"

enum {
    LONGEST_LOOP = 128, // instructions; in a longer one the steps hardly count
    MOST_POINTERS = 6,
    LARGEST_SCALE = 8,
    // An indexed access costs a little more. That pays only where arithmetic sets the pace.
    LEAST_OPERATIONS_PER_ACCESS = 4,
    BACK_EDGE = 1,
};

typedef struct CountedLoop {
    SsaValue counter;
    uint32_t step; // of the counter that is built
    bool is_complemented;
    SsaValue next_complement; // built at the top of the loop, where it serves as the index
    uint32_t pointer_count;
    SsaValue pointers[MOST_POINTERS];
    uint32_t scales[MOST_POINTERS];
    SsaValue bases[MOST_POINTERS];
} CountedLoop;

typedef struct CountedLoops {
    CountedLoop **by_header; // null for a loop that stays as it is
} CountedLoops;

// What the loop adds to the value each time round if that is a constant, else 0.
static int64_t step_of(const SsaFunction *input, BlockId header, SsaValue value) {
    const SsaInstruction *parameter = ssa_at(input, value);
    if (parameter->op != SSA_PARAMETER || parameter->block != header ||
        parameter->type != SSA_I32 || parameter->flags == 0) {
        return 0;
    }
    const SsaInstruction *next = ssa_at(input, *argument_of(input, parameter, BACK_EDGE));
    uint64_t step = 0;
    bool steps = next->op == SSA_ADD && next->block == header && next->operands[0] == value &&
                 ssa_is_constant(input, next->operands[1], &step);
    return steps ? (int32_t)step : 0;
}

// The parameter that the loop's branch tests, or NO_VALUE.
static SsaValue find_counter(const SsaFunction *input, BlockId header) {
    const SsaValue *condition = ssa_terminator(input, header)->operands;
    const SsaInstruction *test = ssa_at(input, *condition);
    bool compares = ssa_op_has(test->op, SSA_COMPARES);
    for (unsigned i = 0; i <= compares; i++) {
        SsaValue tested = compares ? test->operands[i] : *condition;
        if (ssa_at(input, tested)->op == SSA_ADD) {
            tested = ssa_at(input, tested)->operands[0];
        }
        if (step_of(input, header, tested) != 0) {
            return tested;
        }
    }
    return NO_VALUE;
}

// Whether the counter serves only a test against a constant, which folding can turn round.
static bool can_complement(const SsaFunction *input, BlockId header, SsaValue counter) {
    SsaValue next = *argument_of(input, ssa_at(input, counter), BACK_EDGE);
    SsaValue condition = ssa_terminator(input, header)->operands[0];
    const SsaInstruction *test = ssa_at(input, condition);
    return ssa_at(input, counter)->flags == 1 && ssa_at(input, next)->flags == 2 &&
           (condition == next || (ssa_op_has(test->op, SSA_COMPARES) && test->operands[0] == next &&
                                  ssa_at(input, test->operands[1])->op == SSA_CONSTANT));
}

// By instruction of the loop: its uses other than steps and addresses that could take an index.
static void count_other_uses(const Lowering *lowering, BlockId header, int *uses) {
    const SsaFunction *input = input_of(lowering);
    const SsaBlock *block = ssa_block(input, header);
    for (SsaValue value = block->first; value < block->end; value++) {
        uses[value - block->first] = ssa_at(input, value)->flags;
    }
    for (SsaValue value = block->first; value < block->end; value++) {
        const SsaInstruction *user = ssa_at(input, value);
        SsaValue used = NO_VALUE;
        if (step_of(input, header, value) != 0) {
            used = *argument_of(input, user, BACK_EDGE);
        } else if (user->op == SSA_WASM) {
            const SsaWasmOperation *access = &input->wasm_operations.items[user->index];
            if (opcode_info(access->opcode)->opcode_class == OPCODE_CLASS_MEMORY &&
                access->offset == 0 &&
                lowering->facts->layout->memory_styles[access->index] == MEMORY_PINNED) {
                used = ssa_list(input, user->list)[0];
            }
        }
        if (used >= block->first && used < block->end) {
            uses[used - block->first]--;
        }
    }
    for (SsaValue value = block->end; value-- > block->first;) {
        const SsaInstruction *sum = ssa_at(input, value);
        if (sum->op == SSA_ADD && sum->flags != 0 && uses[value - block->first] == 0 &&
            sum->operands[0] >= block->first &&
            ssa_at(input, sum->operands[1])->op == SSA_CONSTANT) {
            uses[sum->operands[0] - block->first]--;
        }
    }
}

static void find_pointers(const Lowering *lowering, BlockId header, const int *uses, int64_t unit,
                          CountedLoop *loop) {
    SsaValue first = ssa_block(input_of(lowering), header)->first;
    loop->step = (uint32_t)unit;
    for (SsaValue value = first; ssa_at(input_of(lowering), value)->op == SSA_PARAMETER &&
                                 loop->pointer_count < MOST_POINTERS;
         value++) {
        int64_t step = step_of(input_of(lowering), header, value);
        int64_t scale = step % unit == 0 ? step / unit : 0;
        if (value != loop->counter && uses[value - first] == 0 && scale > 0 &&
            scale <= LARGEST_SCALE && is_power_of_two((uint64_t)scale)) {
            loop->pointers[loop->pointer_count] = value;
            loop->scales[loop->pointer_count++] = (uint32_t)scale;
        }
    }
}

// One block, and the edge that leads back to it.
static bool is_small_loop(const SsaFunction *input, BlockId header) {
    const SsaBlock *block = ssa_block(input, header);
    return block->predecessors.count == 2 && block->end - block->first <= LONGEST_LOOP &&
           ssa_terminator(input, header)->op == SSA_BRANCH &&
           ssa_block(input, ssa_predecessor(input, header, BACK_EDGE))->dominator == header;
}

static bool is_mostly_arithmetic(const SsaFunction *input, const SsaBlock *block) {
    uint32_t operations = 0;
    uint32_t accesses = 0;
    for (SsaValue value = block->first; value < block->end; value++) {
        const SsaInstruction *instruction = ssa_at(input, value);
        accesses += instruction->op == SSA_WASM;
        operations += ssa_op_has(instruction->op, SSA_PURE) && instruction->op != SSA_CONSTANT &&
                      instruction->flags != 0;
    }
    return operations >= LEAST_OPERATIONS_PER_ACCESS * accesses;
}

static CountedLoop *plan_loop(Lowering *lowering, BlockId header) {
    const SsaFunction *input = input_of(lowering);
    if (!is_enabled(lowering, OPTIMIZATION_INDUCTION) ||
        lowering->facts->options.target != TARGET_X86_64 || !is_small_loop(input, header) ||
        !is_mostly_arithmetic(input, ssa_block(input, header))) {
        return NULL;
    }
    CountedLoop loop = {.counter = find_counter(input, header)};
    if (loop.counter == NO_VALUE) {
        return NULL;
    }
    int uses[LONGEST_LOOP] = {0};
    int64_t step = step_of(input, header, loop.counter);
    count_other_uses(lowering, header, uses);
    find_pointers(lowering, header, uses, step, &loop);
    if (loop.pointer_count == 0 && can_complement(input, header, loop.counter)) {
        loop.is_complemented = true;
        find_pointers(lowering, header, uses, -step, &loop);
    }
    if (loop.pointer_count == 0) {
        return NULL;
    }
    CountedLoops *loops = STATE_OF(lowering, OPTIMIZATION_INDUCTION, CountedLoops);
    if (loops->by_header == NULL) {
        loops->by_header = ARENA_ZEROS(arena_of(lowering), CountedLoop *, input->blocks.count);
    }
    loops->by_header[header] = arena_copy(arena_of(lowering), &loop, 1, sizeof loop);
    log_applied(lowering, OPTIMIZATION_INDUCTION);
    return loops->by_header[header];
}

static CountedLoop *planned_loop(const Lowering *lowering, BlockId header) {
    const CountedLoops *loops = lowering->states[OPTIMIZATION_INDUCTION];
    return loops != NULL ? loops->by_header[header] : NULL;
}

static SsaValue complement(Lowering *lowering, SsaValue value) {
    return make_immediate(lowering, SSA_XOR, value, UINT32_MAX);
}

// The argument of a parameter, among those of the live ones.
static SsaValue *argument_for(const Lowering *lowering, SsaValue *arguments, SsaValue parameter) {
    const SsaFunction *input = input_of(lowering);
    SsaValue first = ssa_block(input, ssa_at(input, parameter)->block)->first;
    for (SsaValue earlier = first; earlier < parameter; earlier++) {
        arguments += ssa_at(input, earlier)->flags != 0;
    }
    return arguments;
}

void enter_counted_loop(Lowering *lowering, BlockId header, SsaValue *arguments) {
    const CountedLoop *loop = plan_loop(lowering, header);
    if (loop == NULL) {
        return;
    }
    SsaValue *counter = argument_for(lowering, arguments, loop->counter);
    SsaValue index = *counter;
    if (loop->is_complemented) {
        *counter = complement(lowering, *counter);
        index = make_immediate(lowering, SSA_ADD, *counter, loop->step);
    }
    for (uint32_t i = 0; i < loop->pointer_count; i++) {
        SsaValue *pointer = argument_for(lowering, arguments, loop->pointers[i]);
        *pointer = make_binary(lowering, SSA_SUB, *pointer,
                               make_immediate(lowering, SSA_MUL, index, loop->scales[i]));
    }
}

void open_counted_loop(Lowering *lowering, BlockId header) {
    CountedLoop *loop = planned_loop(lowering, header);
    if (loop == NULL) {
        return;
    }
    const SsaFunction *input = input_of(lowering);
    SsaValue *copies = lowering->copier.copies;
    SsaValue index = copies[loop->counter];
    if (loop->is_complemented) {
        SsaValue next = *argument_of(input, ssa_at(input, loop->counter), BACK_EDGE);
        copies[loop->counter] = complement(lowering, index);
        index = make_immediate(lowering, SSA_ADD, index, loop->step);
        loop->next_complement = index;
        copies[next] = complement(lowering, index);
        ssa_at(input, next)->flags = 0; // it has been copied
    }
    for (uint32_t i = 0; i < loop->pointer_count; i++) {
        loop->bases[i] = copies[loop->pointers[i]];
        copies[loop->pointers[i]] =
            make_binary(lowering, SSA_ADD, loop->bases[i],
                        make_immediate(lowering, SSA_MUL, index, loop->scales[i]));
    }
}

void repeat_counted_loop(const Lowering *lowering, BlockId header, SsaValue *arguments) {
    const CountedLoop *loop = planned_loop(lowering, header);
    if (loop == NULL) {
        return;
    }
    if (loop->is_complemented) {
        *argument_for(lowering, arguments, loop->counter) = loop->next_complement;
    }
    for (uint32_t i = 0; i < loop->pointer_count; i++) {
        *argument_for(lowering, arguments, loop->pointers[i]) = loop->bases[i];
    }
}
