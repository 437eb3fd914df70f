// What the expansions call of each optimization, by file. wasm/optimizations.def lists them all.
//
// Each one asks is_enabled itself, and keeps what it remembers in a state of its own. When it is
// off, it answers as if it knew nothing.
#pragma once

#include "lower/copy/place.h"

// rewrites.c

// A rewrite gives a cheaper value for the source, or NO_VALUE. `operands` are the copies of the
// source's. It builds nothing until it has matched, and what it makes useless is swept away later.
typedef SsaValue Rewrite(Lowering *lowering, const SsaInstruction *source,
                         const SsaValue *operands);

#define OPTIMIZATION(id, name)
#define REWRITE(id, name, function, ...) Rewrite function;
#include "wasm/optimizations.def"

// Tries each rewrite that is on and wants the source's operation.
Rewrite apply_rewrites;

// known_conditions.c

// The condition has this value from here on, in the blocks that the open one dominates.
void learn_condition(Lowering *lowering, SsaValue condition, bool is_true);
// For a block that has just been opened: learns which way the branch to it has gone.
void learn_branch(Lowering *lowering);
// Whether the condition is sure to be true, or sure to be false, in the open block.
bool condition_is_known(Lowering *lowering, SsaValue condition, bool *is_true);

// tail_duplication.c

// Whether the target of the jump that ends `block` should be copied into it.
bool duplicates_tail(Lowering *lowering, BlockId block, BlockId target);

// jump_threading.c

// Whether the block is copied into each of its predecessors. Its successors are then joins.
bool is_threaded(const Lowering *lowering, BlockId id);

// if_conversion.c

// If it has made selects of the branch, gives a jump to the join, whose arguments are in `scratch`.
const SsaInstruction *convert_branch(Lowering *lowering, const SsaInstruction *branch);

// switch_search.c

typedef struct Switch {
    const SsaInstruction *source;
    const uint32_t *cases;
    const uint32_t *weights; // by successor, or null
    uint32_t successor_count;
    SsaValue index;
    bool *is_searched; // by successor: comparisons find it, so that a jump table need not
} Switch;

static inline uint32_t successor_for(const Switch *choice, uint64_t index) {
    return choice->cases[MIN(index, choice->source->cases.count - 1)];
}

// Builds a binary search for the successors that are marked, and leaves a block open if there are
// others. If that would tell too many ranges apart, it unmarks all and gives false.
bool search_successors(Lowering *lowering, const Switch *choice, uint32_t most_ranges,
                       bool others_are_cold);
// The same for every successor, if the switch is small.
void search_small_switch(Lowering *lowering, const Switch *choice);

// dispatchers.c

// If the switch is a dispatcher, searches for its expected successors and gives true.
bool search_dispatcher(Lowering *lowering, const Switch *choice);
// Whether the function has turned out to be one that Go can suspend and resume.
bool is_resumable(const Lowering *lowering);
// For a branch of such a function.
SsaBranchHint hint_for_resumable(const SsaFunction *input, const SsaInstruction *branch);

// direct_calls.c

// The function that a call through this table is sure to reach, or NO_INDEX.
uint32_t find_direct_callee(Lowering *lowering, TypeIndex type, uint32_t table, SsaValue index);
// The only function of the table that has this type, or NO_INDEX. `entry` is set to its place.
uint32_t find_sole_callee(Lowering *lowering, TypeIndex type, uint32_t table, uint32_t *entry);

// known_casts.c: for the cast or test that is being copied.

// Whether its operand is sure to pass.
bool cast_is_known(Lowering *lowering, const SsaWasmOperation *cast);
// It has passed, in the blocks that the open one dominates.
void learn_cast(Lowering *lowering, const SsaWasmOperation *cast);

// load_forwarding.c

// What the load would give, or NO_VALUE.
SsaValue forward_load(Lowering *lowering, SsaType type, Place place, unsigned size);
void remember_load(Lowering *lowering, Place place, unsigned size, SsaValue value);
void remember_store(Lowering *lowering, Place place, unsigned size, SsaValue value);
// For whatever may change any memory: a call, an atomic access, a fence, the start of a loop.
void forget_contents(Lowering *lowering);

// immutable_loads.c

// Which immutable load it is. `record` is the address, or for an object that may have moved, the
// first value that its reference had.
typedef struct ImmutableLoad {
    SsaValue record;
    SsaType type;
    SsaAccess access;
} ImmutableLoad;

// The value of an equal load that is worth keeping until here, or NO_VALUE.
SsaValue find_immutable_load(Lowering *lowering, ImmutableLoad load);
void number_immutable_load(Lowering *lowering, ImmutableLoad load, SsaValue value);
// For the header of a loop that makes calls, which all that is live there will cross.
void enter_calling_loop(Lowering *lowering);

// bounds_elimination.c: for explicit checks of `reach` bytes from the address on.

// The address as an i64 that is safe to use without a check, or NO_VALUE.
SsaValue find_checked_address(Lowering *lowering, uint32_t memory, SsaValue address,
                              uint32_t reach);
void remember_checked_address(Lowering *lowering, uint32_t memory, SsaValue address, uint32_t reach,
                              SsaValue checked);

// probe_elimination.c: for guarded memories.

// An access to so many bytes from the address on comes next.
void learn_reach(Lowering *lowering, uint32_t memory, SsaValue address, uint32_t bytes);
// `size` is a power of two.
bool may_straddle_end(Lowering *lowering, uint32_t memory, SsaValue address, uint32_t offset,
                      uint32_t size);

// reassociate.c

// For a loop header that has just got its parameters.
void mark_recurrences(Lowering *lowering, BlockId header);

// induction.c: at the jump into a loop, after its parameters, and at a jump back. `arguments` are
// those of the live parameters, and may be changed.

void enter_counted_loop(Lowering *lowering, BlockId header, SsaValue *arguments);
void open_counted_loop(Lowering *lowering, BlockId header);
void repeat_counted_loop(const Lowering *lowering, BlockId header, SsaValue *arguments);

// peeling.c

// At the jump into a loop, after copy_arguments. If it gives true, it has copied the whole loop.
bool peel_loop(Lowering *lowering, BlockId header);
