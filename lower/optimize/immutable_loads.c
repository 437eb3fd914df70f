// Numbers the loads that cannot change, so that each is made once where a path has several.
//
// No store, call or loop makes such a load stale. But a value that lives across a call takes a
// callee-saved register or a spill, which may cost more than loading it again.
#include "lower/optimize/optimize.h"
#include "wasm/support/hash.h"

enum {
    BUCKET_BITS = 5 // a load has one bucket, where it replaces whatever was there
};

typedef struct NumberedLoad {
    ImmutableLoad load; // its size is 0 in an empty bucket
    SsaValue value;
    BlockId block;
    SsaValue time; // the number of instructions when it was made
} NumberedLoad;

typedef struct NumberedLoads {
    NumberedLoad buckets[1 << BUCKET_BITS];
    SsaValue calling_loop; // likewise, at the header of the latest loop that makes calls
} NumberedLoads;

static NumberedLoad *bucket_of(NumberedLoads *loads, ImmutableLoad load) {
    return &loads->buckets[hash_pair(load.record, (uint32_t)load.access.offset) >>
                           (64 - BUCKET_BITS)];
}

// The earlier load has not trapped, so neither would this one.
static bool are_equal(ImmutableLoad left, ImmutableLoad right) {
    return left.record == right.record && left.type == right.type &&
           left.access.offset == right.access.offset && left.access.size == right.access.size &&
           left.access.flags == right.access.flags &&
           left.access.alias_class == right.access.alias_class;
}

// A field of the instance is one load from a register that is always there, and on x86-64 often
// just an operand. Anything else first needs its address loaded too, and may decide a check.
static bool is_worth_keeping_across_calls(const Lowering *lowering, ImmutableLoad load) {
    return load.record != lowering->instance;
}

SsaValue find_immutable_load(Lowering *lowering, ImmutableLoad load) {
    NumberedLoads *loads = lowering->states[OPTIMIZATION_IMMUTABLE_LOADS];
    if (loads == NULL || !is_enabled(lowering, OPTIMIZATION_IMMUTABLE_LOADS)) {
        return NO_VALUE;
    }
    const NumberedLoad *earlier = bucket_of(loads, load);
    bool crosses_call = earlier->time <= MAX(builder_of(lowering)->last_call, loads->calling_loop);
    if (!are_equal(earlier->load, load) || !dominates_here(lowering, earlier->block) ||
        (crosses_call && !is_worth_keeping_across_calls(lowering, load))) {
        return NO_VALUE;
    }
    log_applied(lowering, OPTIMIZATION_IMMUTABLE_LOADS);
    return earlier->value;
}

void number_immutable_load(Lowering *lowering, ImmutableLoad load, SsaValue value) {
    NumberedLoads *loads = STATE_OF(lowering, OPTIMIZATION_IMMUTABLE_LOADS, NumberedLoads);
    *bucket_of(loads, load) =
        (NumberedLoad){load, value, open_block(lowering), output_of(lowering)->instructions.count};
}

void enter_calling_loop(Lowering *lowering) {
    NumberedLoads *loads = lowering->states[OPTIMIZATION_IMMUTABLE_LOADS];
    if (loads != NULL) {
        loads->calling_loop = output_of(lowering)->instructions.count;
    }
}
