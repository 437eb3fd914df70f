// Tests at run time what a vector loop takes for granted: its steps, its length, its bounds, and
// that its streams keep their distance. The tests that fail most often come first.
#include "lower/vectorize/guards.h"

#include "lower/optimize/optimize.h"

// These leave the vector loop hot enough to be aligned, and keep spills off the way to a short
// loop.
static const double OTHER_STEP_CHANCE = 0.15;
static const double SHORT_LOOP_CHANCE = 0.5;

static SsaValue make_sum(const VectorLoop *loop, const Term *terms, unsigned count,
                         uint32_t constant) {
    Lowering *lowering = loop->lowering;
    SsaValue sum = make_constant(lowering, SSA_I32, 0);
    for (unsigned i = 0; i < count && terms[i].scale != 0; i++) {
        SsaValue term = initial_value(loop, terms[i].source);
        sum = make_binary(lowering, SSA_ADD, sum,
                          make_immediate(lowering, SSA_MUL, term, terms[i].scale));
    }
    return make_immediate(lowering, SSA_ADD, sum, constant);
}

static SsaValue make_initial(const VectorLoop *loop, const Affine *affine) {
    return make_sum(loop, affine->terms, MOST_TERMS, affine->constant);
}

SsaValue make_in_last_turn(const VectorLoop *loop, const Affine *affine) {
    Lowering *lowering = loop->lowering;
    SsaValue last = make_immediate(lowering, SSA_SUB, loop->turns, 1);
    SsaValue travel = make_binary(lowering, SSA_MUL, last, make_step(loop, affine->step));
    return make_binary(lowering, SSA_ADD, make_initial(loop, affine), travel);
}

SsaValue make_step(const VectorLoop *loop, Step step) {
    return make_sum(loop, &step.variable, 1, (uint32_t)step.constant);
}

static void bypass_if(VectorLoop *loop, SsaValue condition, SsaBranchHint hint) {
    Lowering *lowering = loop->lowering;
    bool is_true = false;
    if (condition_is_known(lowering, condition, &is_true) && !is_true) {
        return;
    }
    BlockId edge = new_block(lowering);
    BlockId rest = new_block(lowering);
    make_branch(lowering, condition, hint, edge, rest);
    ssa_open_block(builder_of(lowering), edge, false);
    make_jump(lowering, loop->bypass, NO_VALUE);
    ssa_open_block(builder_of(lowering), rest, false);
    learn_branch(lowering);
    loop->is_bypassed = true;
}

// Steps

static void test_step_is_small(VectorLoop *loop, Step step) {
    if (is_variable(step)) {
        SsaValue less_one = make_immediate(loop->lowering, SSA_SUB, make_step(loop, step), 1);
        bypass_if(loop, make_immediate(loop->lowering, SSA_GE_U, less_one, LARGEST_STEP),
                  BRANCH_UNLIKELY);
    }
}

static void test_steps(VectorLoop *loop) {
    const VectorPlan *plan = loop->plan;
    for (const Stream *stream = plan->streams; stream < plan->streams + plan->stream_count;
         stream++) {
        if (!steps_equal(stream->step, stream->start.step)) {
            SsaValue step = make_step(loop, stream->start.step);
            bypass_if(loop,
                      make_immediate(loop->lowering, SSA_NE, step, (uint32_t)stream->step.constant),
                      branch_hint_of_chance(OTHER_STEP_CHANCE));
        }
        test_step_is_small(loop, stream->step);
    }
}

// Where the lanes of a pack come from several streams.
static void test_adjacency(VectorLoop *loop, const Pack *pack) {
    Lowering *lowering = loop->lowering;
    const Node *first = node_of(loop->plan, pack->sources[0]);
    for (int32_t lane = 1; lane < pack->count; lane++) {
        const Node *node = node_of(loop->plan, pack->sources[lane]);
        if (node->stream != first->stream) {
            int32_t needed = adjacent_distance(loop->plan, pack, lane);
            SsaValue distance = make_binary(lowering, SSA_SUB, loop->starts[node->stream],
                                            loop->starts[first->stream]);
            bypass_if(loop, make_immediate(lowering, SSA_NE, distance, (uint32_t)needed),
                      branch_hint_of_chance(OTHER_STEP_CHANCE));
        }
    }
}

// Length

// How many turns are sure to pass the test.
static SsaValue count_turns(VectorLoop *loop, const ExitTest *test) {
    Lowering *lowering = loop->lowering;
    Step step = test->counter.step;
    test_step_is_small(loop, step);
    SsaValue counter = make_initial(loop, &test->counter);
    SsaValue limit = make_initial(loop, &test->limit);
    SsaValue distance = is_variable(step) || step.constant > 0
                            ? make_binary(lowering, SSA_SUB, limit, counter)
                            : make_binary(lowering, SSA_SUB, counter, limit);
    if (test->op != SSA_NE) {
        SsaValue passes = make_binary(lowering, test->op, counter, limit);
        distance = make_select(lowering, passes, distance, make_constant(lowering, SSA_I32, 0));
    }
    if (is_variable(step)) {
        return make_binary(lowering, SSA_DIV_U, distance, make_step(loop, step));
    }
    return make_immediate(lowering, SSA_SHR_U, distance,
                          (unsigned)__builtin_ctz((uint32_t)step.constant));
}

static void test_length(VectorLoop *loop) {
    Lowering *lowering = loop->lowering;
    const VectorPlan *plan = loop->plan;
    SsaValue turns = count_turns(loop, &plan->tests[0]);
    for (uint32_t i = 1; i < plan->test_count; i++) {
        SsaValue other = count_turns(loop, &plan->tests[i]);
        turns = make_select(lowering, make_binary(lowering, SSA_LT_U, other, turns), other, turns);
    }
    turns = make_immediate(lowering, SSA_ADD, turns, loop->may_finish);
    uint64_t fewest = (uint64_t)plan->turns * FEWEST_VECTOR_TURNS;
    bypass_if(loop, make_immediate(lowering, SSA_LT_U, turns, fewest),
              branch_hint_of_chance(SHORT_LOOP_CHANCE));
    loop->turns = make_immediate(lowering, SSA_AND, turns, ~(plan->turns - 1));
}

// Bounds and overlaps

// As an i64, just past the last byte that the vector loop's turns touch.
static SsaValue make_limit(const VectorLoop *loop, uint32_t number) {
    Lowering *lowering = loop->lowering;
    const Stream *stream = &loop->plan->streams[number];
    SsaValue step = make_wide(lowering, make_step(loop, stream->step));
    SsaValue bytes = make_binary(lowering, SSA_MUL, make_wide(lowering, loop->turns), step);
    SsaValue end = make_binary(lowering, SSA_ADD, make_wide(lowering, loop->starts[number]), bytes);
    SsaValue last_start = make_binary(lowering, SSA_SUB, end, step);
    return make_immediate(lowering, SSA_ADD, last_start, (uint64_t)stream->reach);
}

static SsaValue starts_below_limit(const VectorLoop *loop, uint32_t one, uint32_t other) {
    SsaValue start = make_wide(loop->lowering, loop->starts[one]);
    return make_binary(loop->lowering, SSA_LT_U, start, make_limit(loop, other));
}

// Streams that drift apart must not meet at all.
static SsaValue is_hazardous(const VectorLoop *loop, uint32_t one, uint32_t other) {
    Lowering *lowering = loop->lowering;
    const VectorPlan *plan = loop->plan;
    if (!steps_equal(plan->streams[one].step, plan->streams[other].step)) {
        SsaValue is_below = starts_below_limit(loop, one, other);
        return make_binary(lowering, SSA_AND, is_below, starts_below_limit(loop, other, one));
    }
    Hazard hazard = plan->hazards[one][other];
    SsaValue distance = make_binary(lowering, SSA_SUB, loop->starts[other], loop->starts[one]);
    SsaValue excess = make_immediate(lowering, SSA_SUB, distance, (uint32_t)hazard.low);
    return make_immediate(lowering, SSA_LE_U, excess, (uint32_t)(hazard.high - hazard.low));
}

void make_guards(VectorLoop *loop) {
    const VectorPlan *plan = loop->plan;
    test_steps(loop);
    test_length(loop);
    SsaValue memory_size = loop->expansions->load_memory_size(loop->lowering, 0);
    for (uint32_t i = 0; i < plan->stream_count; i++) {
        loop->starts[i] = make_initial(loop, &plan->streams[i].start);
        bypass_if(loop, make_binary(loop->lowering, SSA_GT_U, make_limit(loop, i), memory_size),
                  BRANCH_UNLIKELY);
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (plan->hazards[earlier][i].exists) {
                bypass_if(loop, is_hazardous(loop, earlier, i), BRANCH_UNLIKELY);
            }
        }
    }
    for (PackId id = 0; id < plan->packs.count; id++) {
        if (is_adjacent_access(&plan->packs.items[id])) {
            test_adjacency(loop, &plan->packs.items[id]);
        }
    }
}
