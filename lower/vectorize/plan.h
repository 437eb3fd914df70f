// What is worked out about a loop before a vector loop is built in front of it.
//
// Everything here is about the input. One turn of the vector loop does the work of `turns` turns of
// the loop, which its producer may have unrolled already. A vector so holds a few values of one
// turn, a pack, and then the same values of the next turns.
#pragma once

#include "lower/analysis/prune.h"
#include "lower/copy/lowering.h"

enum {
    // These keep the work for one loop constant.
    MOST_PLANNED_INSTRUCTIONS = 384,
    MOST_TERMS = 3,
    MOST_STREAMS = 10,
    MOST_EXIT_TESTS = 4,
    MOST_PACKED = 8,
    MOST_ACCUMULATORS = 32,
    LARGEST_STEP = 1 << 16, // of a stream, so that sums of a few fit an int32_t
};

typedef uint32_t PackId;

#define NO_PACK UINT32_MAX

// An invariant, or what a parameter is in the first turn, times a constant.
typedef struct Term {
    SsaValue source;
    uint32_t scale; // 0 where there is no term
} Term;

// A constant plus an invariant, such as the stride that a routine of BLAS is given.
typedef struct Step {
    int32_t constant;
    Term variable;
} Step;

// An i32 that is the sum of its terms and its constant in the first turn, and then grows by `step`.
typedef struct Affine {
    Term terms[MOST_TERMS]; // by rising source
    uint32_t constant;
    Step step;
} Affine;

// The accesses whose addresses differ only by constants. In a turn they lie within `reach` bytes
// from `start`, unless that sum wraps.
typedef struct Stream {
    Affine start;
    int32_t reach;
    Step step; // that of its start, or else a constant that is assumed and tested at run time
    // Where lanes from two streams are tested to be adjacent, one starts `shift` bytes after the
    // other, its `anchor`. Otherwise a stream is its own.
    uint32_t anchor;
    int32_t shift;
} Stream;

// The loop goes on while `counter op limit`.
typedef struct ExitTest {
    SsaOp op;
    Affine counter;
    Affine limit; // has no step
} ExitTest;

// One for each instruction of the loop.
typedef struct Node {
    bool is_affine;
    bool is_access;
    bool is_covered; // a store or a parameter that is in a pack
    uint8_t stream;
    int32_t displacement; // of an access, from its stream's start
    Affine affine;
    PackId last_pack; // of those whose first source it is
    SsaValue initial; // of a parameter: its argument, in the output
} Node;

typedef enum PackKind {
    PACK_INVARIANT,
    PACK_ACCUMULATOR, // parameters; its operand is what they get in the next turn
    // A parameter and then other values, as where a stencil passes on what it has loaded. Its
    // operand has the same values one lane lower. The first lane is the last of that in the turn
    // before.
    PACK_SHIFTED,
    PACK_OPERATION,
    PACK_LOAD,          // of adjacent places
    PACK_REPEATED_LOAD, // of one place
    PACK_STORE,
} PackKind;

// Values that are made alike, one for each lane.
typedef struct Pack {
    uint8_t kind;
    uint8_t count;
    uint8_t lane_size; // in bytes; a v128 is one lane
    uint16_t op;       // the vector operation
    SsaValue sources[MOST_PACKED];
    PackId operands[SSA_INLINE_OPERANDS]; // NO_PACK for an invariant that stays a scalar
    PackId earlier;                       // with the same first source
    uint8_t progress;                     // of scheduling
    SsaValue value;                       // once it is built
    SsaValue carried; // its operand in the turn before, if it carries parameters
} Pack;

// A parameter to which the loop only adds integers, or the like, so that their order is free.
typedef struct Reduction {
    SsaValue parameter;
    uint16_t op; // as the loop has it, but for an extreme that it selects
    bool counts; // the terms are masks, of which -1 stands for 1
    PackId terms;
    SsaValue value; // once it is built
} Reduction;

// The vector loop is wrong if the start of one stream, less that of another, is in this range.
typedef struct Hazard {
    bool exists;
    int32_t low;
    int32_t high;
} Hazard;

typedef struct VectorPlan {
    const SsaFunction *input;
    BlockId header;
    SsaValue first; // the loop's instructions are among these
    SsaValue end;
    Node *nodes;
    uint32_t width; // of a vector, in bytes
    uint32_t turns; // 0 until a seed has decided it
    uint32_t budget;
    bool is_shared; // the memory
    uint32_t stream_count;
    uint32_t test_count;
    Stream streams[MOST_STREAMS];
    ExitTest tests[MOST_EXIT_TESTS];
    VECTOR(Pack) packs;
    uint32_t described_count;
    VECTOR(Reduction) reductions;
    IndexVector schedule;                       // the packs that each turn makes, in order
    Hazard hazards[MOST_STREAMS][MOST_STREAMS]; // [a][b], where a < b, is about b less a
} VectorPlan;

// A minimum or a maximum. It has no identity of zero, but may take a term twice.
static inline bool is_extreme(SsaOp op) {
    return op == SSA_I32X4_MIN_S || op == SSA_I32X4_MIN_U || op == SSA_I32X4_MAX_S ||
           op == SSA_I32X4_MAX_U;
}

static inline bool is_variable(Step step) {
    return step.variable.scale != 0;
}

static inline bool steps_equal(Step one, Step other) {
    return memcmp(&one, &other, sizeof one) == 0;
}

static inline bool step_is(Step step, int32_t constant) {
    return steps_equal(step, (Step){.constant = constant});
}

static inline bool is_in_loop(const VectorPlan *plan, SsaValue source) {
    BlockId block = ssa_at(plan->input, source)->block;
    return block != NO_BLOCK && ssa_block(plan->input, block)->loop == plan->header;
}

static inline Node *node_of(const VectorPlan *plan, SsaValue source) {
    return &plan->nodes[source - plan->first];
}

// What a parameter of the header gets in the next turn.
static inline SsaValue next_value(const VectorPlan *plan, SsaValue parameter) {
    return *argument_of(plan->input, ssa_at(plan->input, parameter), 1);
}

static inline const OpcodeInfo *access_info(const VectorPlan *plan, SsaValue access) {
    const SsaFunction *input = plan->input;
    return opcode_info(input->wasm_operations.items[ssa_at(input, access)->index].opcode);
}

static inline bool are_same(const SsaValue *values, unsigned count) {
    return memcmp(values, values + 1, (count - 1) * sizeof *values) == 0;
}

static inline bool is_adjacent_access(const Pack *pack) {
    return pack->kind == PACK_LOAD || pack->kind == PACK_STORE;
}

// How far the stream of this lane must start after that of the first, for the pack to be adjacent.
static inline int32_t adjacent_distance(const VectorPlan *plan, const Pack *pack, int32_t lane) {
    return node_of(plan, pack->sources[0])->displacement +
           lane * access_info(plan, pack->sources[0])->access_size -
           node_of(plan, pack->sources[lane])->displacement;
}

// How many of its first sources are parameters that it carries from turn to turn.
static inline unsigned carried_count(const Pack *pack) {
    return pack->kind == PACK_ACCUMULATOR ? pack->count : pack->kind == PACK_SHIFTED;
}

// The steps of planning, in order. Each gives false if the loop is not of its kind.

// streams.c: fills in the nodes, the streams and the exit tests.
bool find_streams(VectorPlan *plan);

// packs.c: covers every store, and every parameter that is not affine.
bool find_packs(VectorPlan *plan);
// The vector operation for a scalar one, or a vector one itself, or else SSA_NOTHING.
SsaOp operation_in_lanes(SsaOp op, unsigned lane_size);

// schedule.c: orders the packs, and finds the hazards of that order.
bool schedule_packs(VectorPlan *plan);
