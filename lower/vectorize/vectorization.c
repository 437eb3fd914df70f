// Decides whether a loop gets a vector loop, and builds that.
//
// It does only turns that are sure to run to their end and to stay in bounds. So it never traps,
// and has no exit but its own. It then hands the parameters to the loop as it was, which does any
// turns that are left, and all of them if a test has failed. A trap comes there, where it did.
#include "lower/vectorize/vectorization.h"

#include "lower/analysis/loops.h"
#include "lower/copy/loop_copies.h"
#include "lower/copy/notes.h"
#include "lower/optimize/optimize.h"
#include "lower/vectorize/guards.h"
#include "lower/vectorize/lanes.h"
#include "wasm/ssa/bounds.h"

enum {
    // Bounds the search for accumulators that go together.
    PACKS_PER_INSTRUCTION = 16,
};

// Higher than for a loop of which nothing is known, so that this one gets registers before the
// original.
static const double REPEAT_CHANCE = 0.98;
static const double UNFINISHED_CHANCE = 0.5;

// Planning

// A loop that does what an unrolled one has left over often shows that it is short.
static bool is_short(const Lowering *lowering, const VectorPlan *plan, const ExitTest *test) {
    int64_t difference = (int32_t)(test->limit.constant - test->counter.constant);
    uint64_t distance = (uint64_t)MAX(difference, -difference);
    const Affine *sides[] = {&test->counter, &test->limit};
    for (unsigned i = 0; i < COUNT_OF(sides) * MOST_TERMS && distance <= UINT32_MAX; i++) {
        Term term = sides[i / MOST_TERMS]->terms[i % MOST_TERMS];
        if (term.scale != 0) {
            distance += term.scale * (is_in_loop(plan, term.source)
                                          ? ssa_upper_bound(output_of(lowering),
                                                            node_of(plan, term.source)->initial)
                                          : ssa_upper_bound(plan->input, term.source));
        }
    }
    int64_t step = test->counter.step.constant;
    return !is_variable(test->counter.step) &&
           distance < (uint64_t)MAX(step, -step) * plan->turns * FEWEST_VECTOR_TURNS;
}

// Had such a loop been long and free of overlap, its producer would have called memcpy. Most of
// those that are left copy the short matches of a decompressor.
static bool only_copies_integers(const VectorPlan *plan) {
    for (const Pack *pack = plan->packs.items; pack < plan->packs.items + plan->packs.count;
         pack++) {
        SsaType type = ssa_at(plan->input, pack->sources[0])->type;
        if (!is_adjacent_access(pack) || type == SSA_F32 || type == SSA_F64 ||
            access_info(plan, pack->sources[0])->access_size !=
                access_info(plan, plan->packs.items[0].sources[0])->access_size) {
            return false;
        }
    }
    return plan->reductions.count == 0;
}

static bool pays(const Lowering *lowering, const VectorPlan *plan) {
    for (uint32_t i = 0; i < plan->test_count; i++) {
        if (is_short(lowering, plan, &plan->tests[i])) {
            return false;
        }
    }
    for (uint32_t i = 0; i < plan->stream_count; i++) {
        if (!step_is(plan->streams[i].step, 0)) {
            return !only_copies_integers(plan);
        }
    }
    return false;
}

// Deterministic code would need its NaNs made canonical in every lane.
static bool may_vectorize(const Lowering *lowering) {
    const ModuleFacts *facts = lowering->facts;
    return is_enabled(lowering, OPTIMIZATION_VECTORIZATION) && facts->module->memory_count > 0 &&
           !facts->module->memories[0].limits.is_64 && !facts->options.deterministic &&
           !input_of(lowering)->is_superblock;
}

static bool plan_vector_loop(Lowering *lowering, BlockId header, VectorPlan *plan) {
    const SsaFunction *input = input_of(lowering);
    const SsaBlock *block = ssa_block(input, header);
    SsaValue end = ssa_block(input, last_latch(input, header))->end;
    if (block->predecessors.count != 2 || block->has_inner_loop || block->loop_has_call ||
        end - block->first > MOST_PLANNED_INSTRUCTIONS || !may_vectorize(lowering)) {
        return false;
    }
    bool has_wide_vectors = lowering->facts->options.target == TARGET_X86_64;
    *plan = (VectorPlan){
        .input = input,
        .header = header,
        .first = block->first,
        .end = end,
        .nodes = ARENA_ZEROS(input->arena, Node, end - block->first),
        .width = ssa_type_size(has_wide_vectors ? SSA_V256 : SSA_V128),
        .budget = (end - block->first) * PACKS_PER_INSTRUCTION,
        .is_shared = lowering->facts->module->memories[0].is_shared,
    };
    uint32_t number = 0;
    FOR_EACH_LIVE_PARAMETER(parameter, input, header) {
        node_of(plan, parameter)->initial = lowering->copier.scratch.items[number++];
    }
    return find_streams(plan) && find_packs(plan) && pays(lowering, plan) && schedule_packs(plan);
}

// Building

static void pass(VectorLoop *loop, SsaValue argument) {
    VECTOR_PUSH(arena_of(loop->lowering), &loop->arguments, argument);
}

static void jump_with_arguments(VectorLoop *loop, BlockId target) {
    SsaBuilder *builder = builder_of(loop->lowering);
    SsaList list = ssa_new_list(builder, loop->arguments.items, loop->arguments.count);
    ssa_terminate(builder, (SsaInstruction){.op = SSA_JUMP, .list = list}, &target, 1);
    loop->arguments.count = 0;
}

// The body

static SsaValue make_pack_access(const VectorLoop *loop, const Pack *pack, SsaType type,
                                 unsigned size, SsaValue stored) {
    Lowering *lowering = loop->lowering;
    const Node *node = node_of(loop->plan, pack->sources[0]);
    SsaValue address =
        make_binary(lowering, SSA_ADD, loop->ends[node->stream], loop->cursors[node->stream]);
    address = make_immediate(lowering, SSA_ADD, address, (uint32_t)node->displacement);
    // An explicit check never fails here. It keeps a loop that runs on by misprediction in bounds.
    Place place = loop->expansions->guest_place(lowering, 0, address, 0, size);
    const OpcodeInfo *info = access_info(loop->plan, pack->sources[0]);
    place.access.flags |= info->is_signed && ssa_type_is_integer(type) ? ACCESS_SIGNED : 0;
    return make_access(lowering, type == SSA_VOID ? SSA_STORE : SSA_LOAD, type, place, size, stored,
                       0);
}

static SsaValue make_adjacent_load(const VectorLoop *loop, const Pack *pack) {
    const OpcodeInfo *info = access_info(loop->plan, pack->sources[0]);
    unsigned width = loop->plan->width;
    unsigned size = width / pack->lane_size * info->access_size;
    if (size == width) {
        return make_pack_access(loop, pack, loop->type, size, 0);
    }
    SsaValue value = make_pack_access(loop, pack, SSA_V128, size, 0);
    unsigned element_size = info->access == OPCODE_ACCESS_LOAD
                                ? info->access_size
                                : 1U << (info->access - OPCODE_ACCESS_LOAD_8X8);
    for (; size < width; size *= 2, element_size *= 2) {
        value = make_extension(loop->lowering, 2 * size == width ? loop->type : SSA_V128, value,
                               element_size, info->is_signed);
    }
    return value;
}

static void make_adjacent_store(const VectorLoop *loop, const Pack *pack) {
    unsigned element_size = access_info(loop->plan, pack->sources[0])->access_size;
    SsaValue value = loop->plan->packs.items[pack->operands[0]].value;
    if (element_size < pack->lane_size) {
        value = make_truncation(loop->lowering, value, element_size);
    }
    make_pack_access(loop, pack, SSA_VOID, loop->plan->width / pack->lane_size * element_size,
                     value);
}

static SsaValue make_repeated_load(const VectorLoop *loop, const Pack *pack) {
    const OpcodeInfo *info = access_info(loop->plan, pack->sources[0]);
    SsaType type = ssa_at(loop->plan->input, pack->sources[0])->type;
    unsigned lane_size = pack->lane_size;
    if (info->access == OPCODE_ACCESS_LOAD_SPLAT) {
        lane_size = info->access_size;
        type = lane_size == sizeof(uint64_t) ? SSA_I64 : SSA_I32;
    }
    SsaValue value = make_pack_access(loop, pack, type, info->access_size, 0);
    return make_lanes(loop->lowering, loop->type, &value, 1, lane_size);
}

static SsaValue make_operation(const VectorLoop *loop, const Pack *pack) {
    Lowering *lowering = loop->lowering;
    const SsaInstruction *model = ssa_at(loop->plan->input, pack->sources[0]);
    SsaValue operands[SSA_INLINE_OPERANDS] = {0};
    for (unsigned i = 0; i < ssa_op_info[model->op].operand_count; i++) {
        operands[i] = pack->operands[i] == NO_PACK
                          ? copy_of(lowering, model->operands[i])
                          : loop->plan->packs.items[pack->operands[i]].value;
    }
    switch (model->op) {
    case SSA_I8X16_SHUFFLE:
        return ssa_shuffle(builder_of(lowering), operands[0], operands[1],
                           &loop->plan->input->vectors.items[model->index]);
    case SSA_SELECT:
        SWAP(operands[0], operands[1]);
        SWAP(operands[1], operands[2]);
        break;
    case SSA_SHL ... SSA_SHR_U:
        operands[1] = make_resized(lowering, SSA_I32, operands[1]);
        break;
    case SSA_EXTEND8_S:
    case SSA_EXTEND16_S:
        operands[1] = make_constant(lowering, SSA_I32, model->op == SSA_EXTEND8_S ? 24 : 16);
        operands[0] =
            ssa_vector_operation(builder_of(lowering), SSA_I32X4_SHL, loop->type, operands, 0);
        break;
    default:
        break;
    }
    return ssa_vector_operation(builder_of(lowering), pack->op, loop->type, operands, 0);
}

static void make_pack(const VectorLoop *loop, Pack *pack) {
    switch (pack->kind) {
    case PACK_OPERATION:
        pack->value = make_operation(loop, pack);
        break;
    case PACK_SHIFTED:
        pack->value =
            make_shifted(loop->lowering, pack->carried,
                         loop->plan->packs.items[pack->operands[0]].value, pack->lane_size);
        break;
    case PACK_LOAD:
        pack->value = make_adjacent_load(loop, pack);
        break;
    case PACK_REPEATED_LOAD:
        pack->value = make_repeated_load(loop, pack);
        break;
    case PACK_STORE:
        make_adjacent_store(loop, pack);
        break;
    default:
        break;
    }
}

static void make_body(const VectorLoop *loop) {
    const VectorPlan *plan = loop->plan;
    if (loop->lowering->facts->options.no_signals) {
        loop->expansions->poll(loop->lowering);
        forget_contents(loop->lowering); // the host may have moved the memory meanwhile
    }
    for (uint32_t i = 0; i < plan->schedule.count; i++) {
        Pack *pack = &plan->packs.items[plan->schedule.items[i]];
        builder_of(loop->lowering)->position = ssa_at(plan->input, pack->sources[0])->position;
        make_pack(loop, pack);
    }
}

// The loop. Its parameters are the cursors, then what packs carry, and then the reductions.

// The first stream with the same step, which owns the cursor.
static uint32_t cursor_owner(const VectorPlan *plan, uint32_t stream) {
    uint32_t owner = 0;
    while (!steps_equal(plan->streams[owner].step, plan->streams[stream].step)) {
        owner++;
    }
    return owner;
}

static bool owns_cursor(const VectorPlan *plan, uint32_t stream) {
    return !step_is(plan->streams[stream].step, 0) && cursor_owner(plan, stream) == stream;
}

static SsaValue make_travel(const VectorLoop *loop, Step step) {
    return make_binary(loop->lowering, SSA_MUL, loop->turns, make_step(loop, step));
}

static void enter_vector_loop(VectorLoop *loop, BlockId header) {
    Lowering *lowering = loop->lowering;
    const VectorPlan *plan = loop->plan;
    for (uint32_t i = 0; i < plan->stream_count; i++) {
        SsaValue travel = make_travel(loop, plan->streams[i].step);
        loop->ends[i] = make_binary(lowering, SSA_ADD, loop->starts[i], travel);
        if (owns_cursor(plan, i)) {
            SsaValue step = make_step(loop, plan->streams[i].step);
            loop->advances[i] = make_immediate(lowering, SSA_MUL, step, plan->turns);
            pass(loop, make_immediate(lowering, SSA_MUL, travel, UINT32_MAX));
        }
    }
    for (Pack *pack = plan->packs.items; pack < plan->packs.items + plan->packs.count; pack++) {
        unsigned count = pack->kind == PACK_INVARIANT ? pack->count : carried_count(pack);
        if (count > 0) {
            SsaValue values[MOST_PACKED] = {0};
            for (unsigned lane = 0; lane < count; lane++) {
                values[lane] = initial_value(loop, pack->sources[lane]);
            }
            pack->value = make_lanes(lowering, loop->type, values, count, pack->lane_size);
        }
        if (carried_count(pack) > 0) {
            pass(loop, pack->value);
        }
    }
    for (uint32_t i = 0; i < plan->reductions.count; i++) {
        const Reduction *reduction = &plan->reductions.items[i];
        SsaValue initial = initial_value(loop, reduction->parameter);
        unsigned size = plan->packs.items[reduction->terms].lane_size;
        pass(loop,
             is_extreme(reduction->op)
                 ? make_lanes(lowering, loop->type, &initial, 1, size)
                 : ssa_repeated_constant(builder_of(lowering), loop->type, &(SsaVector){{0}}));
    }
    jump_with_arguments(loop, header);
}

static void open_vector_loop(VectorLoop *loop, BlockId header) {
    SsaBuilder *builder = builder_of(loop->lowering);
    const VectorPlan *plan = loop->plan;
    SsaValue zero = make_constant(loop->lowering, SSA_I32, 0);
    ssa_open_block(builder, header, true);
    for (uint32_t i = 0; i < plan->stream_count; i++) {
        loop->cursors[i] = owns_cursor(plan, i) ? ssa_parameter(builder, SSA_I32) : zero;
        loop->cursors[i] = loop->cursors[cursor_owner(plan, i)];
    }
    for (Pack *pack = plan->packs.items; pack < plan->packs.items + plan->packs.count; pack++) {
        if (carried_count(pack) > 0) {
            pack->carried = ssa_parameter(builder, loop->type);
            pack->value = pack->carried;
        }
    }
    for (uint32_t i = 0; i < plan->reductions.count; i++) {
        plan->reductions.items[i].value = ssa_parameter(builder, loop->type);
    }
}

// Leaves the block after the loop open.
static void repeat_vector_loop(VectorLoop *loop, BlockId header) {
    Lowering *lowering = loop->lowering;
    const VectorPlan *plan = loop->plan;
    const Pack *packs = plan->packs.items;
    for (uint32_t i = 0; i < plan->reductions.count; i++) {
        Reduction *reduction = &plan->reductions.items[i];
        const Pack *terms = &packs[reduction->terms];
        SsaOp op =
            operation_in_lanes(reduction->counts ? SSA_SUB : reduction->op, terms->lane_size);
        reduction->value =
            ssa_vector_operation(builder_of(lowering), op, loop->type,
                                 (const SsaValue[]){reduction->value, terms->value}, 0);
    }
    for (uint32_t i = 0; i < plan->stream_count; i++) {
        if (owns_cursor(plan, i)) {
            pass(loop, make_binary(lowering, SSA_ADD, loop->cursors[i], loop->advances[i]));
        }
    }
    SsaValue last_cursor = VECTOR_LAST(&loop->arguments);
    for (const Pack *pack = packs; pack < packs + plan->packs.count; pack++) {
        if (carried_count(pack) > 0) {
            pass(loop, packs[pack->operands[0]].value);
        }
    }
    for (uint32_t i = 0; i < plan->reductions.count; i++) {
        pass(loop, plan->reductions.items[i].value);
    }
    BlockId back = new_block(lowering);
    BlockId done = new_block(lowering);
    make_branch(lowering, last_cursor, branch_hint_of_chance(REPEAT_CHANCE), back, done);
    ssa_open_block(builder_of(lowering), back, false);
    jump_with_arguments(loop, header);
    ssa_open_block(builder_of(lowering), done, false);
}

// What the parameter is after the vector loop.
static SsaValue make_final(const VectorLoop *loop, SsaValue parameter) {
    Lowering *lowering = loop->lowering;
    const VectorPlan *plan = loop->plan;
    const Node *node = node_of(plan, parameter);
    const Pack *packs = plan->packs.items;
    if (node->is_affine) {
        return make_binary(lowering, SSA_ADD, node->initial, make_travel(loop, node->affine.step));
    }
    SsaType type = type_of(lowering, node->initial);
    for (const Pack *pack = packs; pack < packs + plan->packs.count; pack++) {
        for (unsigned lane = 0; lane < carried_count(pack); lane++) {
            if (pack->sources[lane] == parameter) {
                unsigned last = plan->width / pack->lane_size - 1;
                return make_lane(lowering, type, packs[pack->operands[0]].value,
                                 pack->kind == PACK_SHIFTED ? last : lane);
            }
        }
    }
    SsaValue total = node->initial;
    for (uint32_t i = 0; i < plan->reductions.count; i++) {
        const Reduction *reduction = &plan->reductions.items[i];
        if (reduction->parameter == parameter) {
            total = make_reduction(lowering, reduction->op, total, reduction->value);
        }
    }
    return total;
}

// Finishing. Most arrays fill whole vectors, so to leave the last turn to the loop is to leave it a
// whole vector's turns.

// The parameter that gets the source for the next turn, or NO_VALUE.
static SsaValue parameter_fed_by(const VectorPlan *plan, SsaValue source) {
    FOR_EACH_LIVE_PARAMETER(parameter, plan->input, plan->header) {
        if (next_value(plan, parameter) == source) {
            return parameter;
        }
    }
    return NO_VALUE;
}

// The turn that leaves the loop must be like the others, so all work must come before the one test.
static bool tests_last(const VectorPlan *plan) {
    for (SsaValue source = ssa_block(plan->input, plan->header)->end; source < plan->end;
         source++) {
        const SsaInstruction *instruction = ssa_at(plan->input, source);
        if (does_work(instruction) && instruction->op != SSA_JUMP && is_in_loop(plan, source)) {
            return false;
        }
    }
    return true;
}

static bool knows_live_outs(const Copier *copier, const VectorPlan *plan) {
    SsaOperands live_outs = live_outs_of_loop(copier);
    for (uint32_t i = 0; i < live_outs.count; i++) {
        SsaValue source = live_outs.values[i];
        if (!node_of(plan, source)->is_affine && parameter_fed_by(plan, source) == NO_VALUE) {
            return false;
        }
    }
    return true;
}

// Takes the loop's exit if the last turn would have. Leaves the other way open.
static void leave_if_finished(const VectorLoop *loop) {
    Lowering *lowering = loop->lowering;
    const VectorPlan *plan = loop->plan;
    const ExitTest *test = &plan->tests[0];
    SsaValue counter = make_in_last_turn(loop, &test->counter);
    SsaValue limit = make_in_last_turn(loop, &test->limit);
    BlockId unfinished = new_block(lowering);
    BlockId finished = new_block(lowering);
    make_branch(lowering, make_binary(lowering, test->op, counter, limit),
                branch_hint_of_chance(UNFINISHED_CHANCE), unfinished, finished);
    ssa_open_block(builder_of(lowering), finished, false);
    SsaOperands live_outs = live_outs_of_loop(&lowering->copier);
    for (uint32_t i = 0; i < live_outs.count; i++) {
        SsaValue source = live_outs.values[i];
        const Node *node = node_of(plan, source);
        lowering->copier.copies[source] = node->is_affine
                                              ? make_in_last_turn(loop, &node->affine)
                                              : make_final(loop, parameter_fed_by(plan, source));
    }
    BlockId first = ssa_successor(plan->input, plan->header, 0);
    bool first_stays = ssa_block(plan->input, first)->loop == plan->header;
    leave_loop(&lowering->copier, ssa_successor(plan->input, plan->header, first_stays));
    ssa_open_block(builder_of(lowering), unfinished, false);
}

static void build_vector_loop(Lowering *lowering, VectorPlan *plan, const Expansions *expansions,
                              bool may_finish) {
    SsaBuilder *builder = builder_of(lowering);
    IndexVector *arguments = &lowering->copier.scratch;
    uint32_t position = builder->position;
    VectorLoop loop = {
        .lowering = lowering,
        .expansions = expansions,
        .plan = plan,
        .type = plan->width == sizeof(SsaVector) ? SSA_V128 : SSA_V256,
        .bypass = new_block(lowering),
        .may_finish = may_finish,
    };
    BlockId header = new_block(lowering);
    BlockId rest = new_block(lowering);
    log_applied(lowering, OPTIMIZATION_VECTORIZATION);
    output_of(lowering)->has_wide_vectors |= loop.type == SSA_V256;

    make_guards(&loop);
    note_skipped_turns(&lowering->copier, plan->header, NULL);
    enter_vector_loop(&loop, header);
    open_vector_loop(&loop, header);
    make_body(&loop);
    repeat_vector_loop(&loop, header);
    FOR_EACH_LIVE_PARAMETER(parameter, plan->input, plan->header) {
        pass(&loop, make_final(&loop, parameter));
    }
    if (may_finish) {
        leave_if_finished(&loop);
    }
    note_skipped_turns(&lowering->copier, plan->header, loop.arguments.items);
    builder->position = position;
    jump_with_arguments(&loop, rest);

    if (loop.is_bypassed) {
        ssa_open_block(builder, loop.bypass, false);
        FOR_EACH_LIVE_PARAMETER(parameter, plan->input, plan->header) {
            pass(&loop, initial_value(&loop, parameter));
        }
        jump_with_arguments(&loop, rest);
    }
    ssa_open_block(builder, rest, false);
    arguments->count = 0;
    FOR_EACH_LIVE_PARAMETER(parameter, plan->input, plan->header) {
        SsaType type = type_of(lowering, initial_value(&loop, parameter));
        VECTOR_PUSH(arena_of(lowering), arguments, ssa_parameter(builder, type));
    }
    forget_contents(lowering);
}

bool vectorize_loop(Lowering *lowering, BlockId header, const Expansions *expansions) {
    Copier *copier = &lowering->copier;
    VectorPlan plan;
    if (!plan_vector_loop(lowering, header, &plan)) {
        return false;
    }
    bool is_copied_here = tests_last(&plan) && begin_loop_copies(copier, header);
    build_vector_loop(lowering, &plan, expansions,
                      is_copied_here && knows_live_outs(copier, &plan));
    if (is_copied_here) {
        enter_counted_loop(lowering, header, copier->scratch.items);
        jump_to_copy(copier, header);
        open_copy(copier, header);
        copy_loop_body(copier);
        end_loop_copies(copier);
    }
    return is_copied_here;
}
