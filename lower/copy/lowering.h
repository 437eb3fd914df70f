// The state that expansions and optimizations share, and their shorthand for building code.
//
// C leaves the order of a call's arguments open. So that every build of the compiler gives the same
// code, at most one argument of a call may build instructions.
#pragma once

#include "lower/analysis/facts.h"
#include "lower/copy/copier.h"
#include "lower/copy/log.h"
#include "wasm/ssa/fold.h"
#include "wasm/ssa/wasm_operations.h"

typedef struct Lowering {
    Copier copier; // first, so that its client can find the rest
    const ModuleFacts *facts;
    const Roots *roots;
    SsaValue instance;
    OptimizationLog *log;
    void *states[OPTIMIZATION_COUNT]; // each has a type that only its own file knows
} Lowering;

static inline Arena *arena_of(const Lowering *lowering) {
    return lowering->copier.input->arena;
}

// Optimizations

static inline bool is_enabled(const Lowering *lowering, Optimization optimization) {
    return optimization_is_on(&lowering->facts->options, optimization);
}

// Counts it for --stats, and marks the current wasm instruction for explain.
static inline void log_applied(Lowering *lowering, Optimization optimization) {
    log_optimization(lowering->log, optimization, lowering->copier.builder.position);
}

static inline void *state_of(Lowering *lowering, Optimization optimization, size_t size) {
    if (UNLIKELY(lowering->states[optimization] == NULL)) {
        lowering->states[optimization] = arena_allocate_filled(arena_of(lowering), 1, size, 0);
    }
    return lowering->states[optimization];
}

// The optimization's state for this function. It starts as zeros when it is first asked for.
#define STATE_OF(lowering, optimization, Type) \
    ((Type *)state_of(lowering, optimization, sizeof(Type)))

// The input

static inline const SsaFunction *input_of(const Lowering *lowering) {
    return lowering->copier.input;
}

// The instruction being copied.
static inline const SsaInstruction *current_source(const Lowering *lowering) {
    return ssa_at(input_of(lowering), lowering->copier.source);
}

static inline SsaValue copy_of(Lowering *lowering, SsaValue source) {
    return copy_of_source(&lowering->copier, source);
}

// The output

static inline SsaBuilder *builder_of(Lowering *lowering) {
    return &lowering->copier.builder;
}

static inline SsaFunction *output_of(const Lowering *lowering) {
    return lowering->copier.builder.function;
}

static inline BlockId open_block(const Lowering *lowering) {
    return lowering->copier.builder.block;
}

// Whether every path to the open block passes through this one.
static inline bool dominates_here(const Lowering *lowering, BlockId block) {
    return block == open_block(lowering) ||
           ssa_dominates(output_of(lowering), block, open_block(lowering));
}

static inline const SsaInstruction *built(const Lowering *lowering, SsaValue value) {
    return ssa_at(output_of(lowering), value);
}

static inline SsaType type_of(const Lowering *lowering, SsaValue value) {
    return built(lowering, value)->type;
}

static inline bool is_constant(const Lowering *lowering, SsaValue value, uint64_t *bits) {
    return ssa_is_constant(output_of(lowering), value, bits);
}

// Operations, which the builder folds and numbers

static inline SsaValue make_constant(Lowering *lowering, SsaType type, uint64_t bits) {
    return ssa_constant(builder_of(lowering), type, bits);
}

static inline SsaValue make_word(Lowering *lowering, uint64_t bits) {
    return make_constant(lowering, SSA_I64, bits);
}

static inline SsaValue make_unary(Lowering *lowering, SsaOp op, SsaType type, SsaValue value) {
    return ssa_unary(builder_of(lowering), op, type, value);
}

static inline SsaValue make_binary(Lowering *lowering, SsaOp op, SsaValue left, SsaValue right) {
    SsaType type = ssa_op_has(op, SSA_COMPARES) ? SSA_I32 : type_of(lowering, left);
    return ssa_binary(builder_of(lowering), op, type, left, right);
}

// The second operand is a constant of the first one's type.
static inline SsaValue make_immediate(Lowering *lowering, SsaOp op, SsaValue left, uint64_t bits) {
    return make_binary(lowering, op, left, make_constant(lowering, type_of(lowering, left), bits));
}

static inline SsaValue make_select(Lowering *lowering, SsaValue condition, SsaValue if_true,
                                   SsaValue if_false) {
    return ssa_select(builder_of(lowering), condition, if_true, if_false);
}

// An unsigned integer as the other integer type, or as it is.
static inline SsaValue make_resized(Lowering *lowering, SsaType type, SsaValue value) {
    if (type_of(lowering, value) == type) {
        return value;
    }
    return make_unary(lowering, type == SSA_I64 ? SSA_EXTEND_U : SSA_WRAP, type, value);
}

static inline SsaValue make_wide(Lowering *lowering, SsaValue value) {
    return make_resized(lowering, SSA_I64, value);
}

// Blocks

static inline BlockId new_block(Lowering *lowering) {
    return ssa_new_block(builder_of(lowering));
}

// `argument` may be NO_VALUE.
static inline void make_jump(Lowering *lowering, BlockId target, SsaValue argument) {
    SsaList list = ssa_new_list(builder_of(lowering), &argument, argument != NO_VALUE);
    ssa_terminate(builder_of(lowering), (SsaInstruction){.op = SSA_JUMP, .list = list}, &target, 1);
}

static inline void make_branch(Lowering *lowering, SsaValue condition, SsaBranchHint hint,
                               BlockId if_true, BlockId if_false) {
    SsaInstruction branch = {.op = SSA_BRANCH, .operands = {condition}, .index = hint};
    ssa_terminate(builder_of(lowering), branch, (const BlockId[]){if_true, if_false}, 2);
}
