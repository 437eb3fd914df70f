// The state of the copy that expands wasm operations, and the vocabulary of the expansions.
//
// A value of the input is called a source. Every other SsaValue here belongs to the output.
//
// C leaves the order of a call's arguments open. So that every build of the compiler gives the same
// code, at most one argument of a call may build instructions.
#pragma once

#include "lower/passes.h"
#include "wasm/abi/helpers.h"
#include "wasm/abi/objects.h"
#include "wasm/ssa/fold.h"
#include "wasm/ssa/wasm_operations.h"

// Accesses in different regions never overlap. A call may change any of them.
typedef enum Region {
    // Reached only from the start of a record, so that two offsets are two places.
    REGION_CONTEXT, // what code only reads of an instance, store, function, type or header
    REGION_COUNTER, // what code changes in the store and the instance
    REGION_GLOBAL,
    REGION_FIELD,
    REGION_FRAME,
    // Reached through computed addresses.
    REGION_GUEST,
    REGION_TABLE,
    REGION_ELEMENT,
    // What is loaded or stored here is never remembered.
    REGION_SHARED_GUEST,
    REGION_OVERFLOW,
} Region;

// Where an access goes. Its size is filled in by whoever makes it.
typedef struct Place {
    SsaValue address;
    SsaAccess access;
} Place;

// The low `size` bytes of `value` are at `base` + `start`.
typedef struct KnownContent {
    SsaValue base; // NO_VALUE for a constant address
    uint32_t start;
    int32_t offset; // the part of `start` that is added without wrapping
    SsaValue value;
    BlockId block; // it holds in the blocks that this one dominates
    uint8_t size;
    uint8_t region;
} KnownContent;

typedef struct KnownCondition {
    SsaValue condition;
    BlockId block; // likewise
    bool is_true;
} KnownCondition;

// So many bytes from `address` on are in the memory. That stays true, since memories only grow.
typedef struct KnownBound {
    SsaValue address;
    SsaValue clamped;
    BlockId block; // likewise
    uint32_t memory;
    uint32_t reach;
} KnownBound;

typedef struct Timing {
    uint32_t ready;   // in cycles
    bool has_one_use; // as far as regrouping knows
} Timing;

enum {
    // Each access searches them all, and each one that is used again occupies a register.
    KNOWN_CONTENTS = 12,
    KNOWN_CONDITIONS = 32,
    KNOWN_BOUNDS = 8,
};

typedef struct NoteCarrier NoteCarrier;

typedef struct CountedLoop CountedLoop;

typedef struct KnownReaches KnownReaches;

typedef struct Expander {
    SsaBuilder builder;
    Arena *arena;
    const ModuleFacts *facts;
    const Module *module;
    const InstanceLayout *layout;
    const SsaFunction *input;
    const Roots *roots;
    SsaValue *copies;      // by source
    BlockId *block_copies; // by input block, once something leads there
    SsaValue source;       // the one being expanded
    SsaValue instance;
    uint32_t shared_roots;       // the root set of all calls, where they share one
    bool is_resumable;           // it starts with a dispatcher, as Go's functions do
    uint32_t short_paths;        // how many copies and fills have them
    uint64_t *steering;          // a set of sources, or null
    CountedLoop **counted_loops; // by input block, or null
    KnownReaches *reaches;       // or null
    IndexVector scratch;
    NoteCarrier *notes;  // only for debug information
    SsaValue next_noted; // the next source in this block that has notes before it, or NO_VALUE
    SsaValue last_wide_multiply; // the source, or 0
    SsaValue first_timed;        // the start of the block that `timings` is about
    VECTOR(Timing) timings;
    uint32_t content_count;
    KnownContent contents[KNOWN_CONTENTS]; // the newest last
    KnownCondition conditions[KNOWN_CONDITIONS];
    KnownBound bounds[KNOWN_BOUNDS];
} Expander;

// expand.c

SsaValue copy_constant(Expander *expander, SsaValue source);
// Makes `value` stand for the source from here on.
void define_copy(Expander *expander, SsaValue source, SsaValue value);
// Defines the RESULTs that follow the source being expanded.
void define_results(Expander *expander, const SsaValue *values);

// notes.c: for debug information. Whatever copies a block, or a path through blocks, calls
// start_block_notes for each and carry_notes before each instruction, the terminator included.

void begin_notes(Expander *expander);
void enter_noted_block(Expander *expander, BlockId block);
void carry_notes_before(Expander *expander, SsaValue source);

static inline void start_block_notes(Expander *expander, BlockId block) {
    if (UNLIKELY(expander->notes != NULL)) {
        enter_noted_block(expander, block);
    }
}

static inline void carry_notes(Expander *expander, SsaValue source) {
    if (UNLIKELY(source >= expander->next_noted)) {
        carry_notes_before(expander, source);
    }
}

// The block of the output that an edge of the input leads to.
BlockId copy_of_successor(Expander *expander, BlockId block, uint32_t number);

// switches.c

// Gives the block of the input to go on with, or NO_BLOCK if it has ended the open one.
BlockId copy_switch(Expander *expander, const SsaInstruction *source);
SsaBranchHint hint_for_resumable(const SsaFunction *input, const SsaInstruction *branch);

// selects.c

// Notes the sources that make up the address from which a switch's index is loaded.
void find_steering_values(Expander *expander, const SsaInstruction *dispatch);
SsaValue copy_select(Expander *expander, const SsaInstruction *source);

// counters.c: at the jump into a loop, after its parameters, and at a jump back. `arguments` are
// those of the live parameters, and may be changed.

void enter_counted_loop(Expander *expander, BlockId header, SsaValue *arguments);
void open_counted_loop(Expander *expander, BlockId header);
void repeat_counted_loop(const Expander *expander, BlockId header, SsaValue *arguments);

// control.c

void start_block(Expander *expander, BlockId block);
// `argument` may be NO_VALUE.
void make_jump(Expander *expander, BlockId target, SsaValue argument);
void make_branch(Expander *expander, SsaValue condition, SsaBranchHint hint, BlockId if_true,
                 BlockId if_false);
// Jumps if the condition holds, and leaves a block open for when it does not.
void make_jump_if(Expander *expander, SsaValue condition, SsaBranchHint hint, BlockId target,
                  SsaValue argument);
void make_trap_if(Expander *expander, SsaValue condition, TrapCode code);
// Whether the condition is sure to be true, or sure to be false, in the open block.
bool condition_is_known(const Expander *expander, SsaValue condition, bool *is_true);

// access.c

SsaValue make_load(Expander *expander, SsaType type, Place place, unsigned size);
void make_store(Expander *expander, Place place, unsigned size, SsaValue value);
// Any operation of SSA_ACCESSES, as it is. The values that it does not take are 0.
SsaValue make_access(Expander *expander, SsaOp op, SsaType type, Place place, unsigned size,
                     SsaValue first, SsaValue second);
Place frame_place(Expander *expander, uint32_t offset);
// Forgets what is known of the regions whose bits are set.
void forget_contents(Expander *expander, uint32_t regions);

#define ALL_REGIONS UINT32_MAX

// calls.c

void receive_arguments(Expander *expander);
// Any call or tail call. The results of one that has a handler are received in its next block.
void expand_call(Expander *expander, const SsaWasmOperation *operation);
void receive_results(Expander *expander, SsaValue call, SsaValue first_result);
void expand_return(Expander *expander, const SsaInstruction *source);
// Gives NO_VALUE if `type` is SSA_VOID.
SsaValue call_helper(Expander *expander, Helper helper, SsaType type, const SsaValue *arguments,
                     uint32_t count);
// Passes one index, or two unless the second is NO_INDEX, and then the operands of the source.
SsaValue forward_to_helper(Expander *expander, Helper helper, uint32_t first, uint32_t second);

#define CALL_HELPER(expander, helper, type, ...)                         \
    call_helper(expander, helper, type, (const SsaValue[]){__VA_ARGS__}, \
                (uint32_t)COUNT_OF(((const SsaValue[]){__VA_ARGS__})))

// memory.c

// Checks, or leaves to the guard pages, `size` bytes at the address plus the offset.
Place guest_place(Expander *expander, uint32_t memory, SsaValue address, uint64_t offset,
                  uint32_t size);

// The same for stores of which the first takes the last `first_size` bytes. If that one traps, it
// writes nothing.
Place guest_store_place(Expander *expander, uint32_t memory, SsaValue address, uint64_t offset,
                        uint32_t size, uint32_t first_size);
// Faults where a store to the place would, on a target where the store might write first.
void probe_store(Expander *expander, Place place, unsigned size);

SsaValue load_memory_base(Expander *expander, uint32_t memory);
uint64_t least_memory_size(const Memory *memory);

// store_probes.c: for guarded memories.

// An access to so many bytes from the address on comes next.
void learn_reach(Expander *expander, uint32_t memory, SsaValue address, uint32_t bytes);
// `size` is a power of two.
bool may_straddle_end(const Expander *expander, uint32_t memory, SsaValue address, uint32_t offset,
                      uint32_t size);

// bulk.c

void expand_memory_copy(Expander *expander, uint32_t to_memory, uint32_t from_memory);
void expand_memory_fill(Expander *expander, uint32_t memory);

// storage.c

// Checks the index, and gives the address of the element.
SsaValue table_element(Expander *expander, uint32_t table, SsaValue index, TrapCode trap);

// barrier.c: `number` is that of an operand of the wasm operation being expanded.

bool may_be_object(const Expander *expander, uint32_t number);
// Stores the operand in a field or element of the object that is operand 0.
void store_operand(Expander *expander, Place slot, unsigned size, uint32_t number);

// casts.c

SsaValue make_is_i31(Expander *expander, SsaValue reference);
// Goes to one block if the operand of a ref.test passes, and to the other if it does not.
void branch_on_type(Expander *expander, SsaValue test, BlockId if_true, BlockId if_false);

// Each of these expands a family of operations, and gives the value, or NO_VALUE if there is none.

SsaValue expand_memory_access(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_whole_memory(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_global(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_table(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_function_reference(Expander *expander, uint32_t function);
SsaValue expand_struct(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_array(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_exception(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_reference(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_wide_arithmetic(Expander *expander, const SsaWasmOperation *operation);
SsaValue expand_division(Expander *expander, SsaOp op, SsaValue dividend, SsaValue divisor);
SsaValue expand_truncation(Expander *expander, SsaOp op, SsaType type, SsaValue operand);
// The value, or the canonical NaN where `op` has made a NaN whose bits the hardware chooses.
SsaValue canonicalize_nans(Expander *expander, SsaOp op, SsaValue value);

// idioms.c: each gives a cheaper value for the operation, or NO_VALUE.

SsaValue match_rotation(Expander *expander, SsaOp op, SsaValue left, SsaValue right);
SsaValue match_byte_swap(Expander *expander, SsaValue left, SsaValue right);
SsaValue match_scaled_integer(Expander *expander, SsaType type, SsaValue operand);
SsaValue match_scaled_comparison(Expander *expander, SsaOp op, SsaValue left, SsaValue right);

// products.c: likewise, for an ADD or OR of i64.

SsaValue match_wide_product(Expander *expander, SsaValue source);

// chains.c

// Likewise, for an ADD or XOR.
SsaValue regroup_chain(Expander *expander, const SsaInstruction *source, SsaValue left,
                       SsaValue right);
// Marks the copy, in its `flags`, unless the parameter is a counter.
void note_loop_parameter(Expander *expander, SsaValue source);

static inline const SsaInstruction *built(const Expander *expander, SsaValue value) {
    return ssa_at(expander->builder.function, value);
}

static inline SsaType type_of(const Expander *expander, SsaValue value) {
    return built(expander, value)->type;
}

static inline bool is_constant(const Expander *expander, SsaValue value, uint64_t *bits) {
    return ssa_is_constant(expander->builder.function, value, bits);
}

static inline SsaType lowered_type(SsaType type) {
    return type == SSA_REF ? SSA_I64 : type;
}

static inline SsaType type_for_size(unsigned size) {
    return size == sizeof(SsaVector) ? SSA_V128 : size == sizeof(uint64_t) ? SSA_I64 : SSA_I32;
}

static inline SsaType register_type(StorageType type) {
    return type_is_reference(type) ? SSA_I64 : ssa_type_of(NULL, type);
}

// A reference that lives in the frame is read from there, so ask for it after any collection.
static inline SsaValue copy_of(Expander *expander, SsaValue source) {
    const uint32_t *slots = expander->roots->slots;
    if (UNLIKELY(slots != NULL && slots[source] != NO_SLOT)) {
        return make_load(expander, SSA_I64, frame_place(expander, slots[source]), sizeof(uint64_t));
    }
    SsaValue copy = expander->copies[source];
    return copy != NO_VALUE ? copy : copy_constant(expander, source);
}

// The copy of an operand of the wasm operation being expanded.
static inline SsaValue operand(Expander *expander, uint32_t number) {
    const SsaFunction *input = expander->input;
    return copy_of(expander,
                   input->lists.items[ssa_at(input, expander->source)->list.first + number]);
}

static inline SsaValue make_constant(Expander *expander, SsaType type, uint64_t bits) {
    return ssa_constant(&expander->builder, type, bits);
}

static inline SsaValue make_word(Expander *expander, uint64_t bits) {
    return make_constant(expander, SSA_I64, bits);
}

static inline SsaValue make_unary(Expander *expander, SsaOp op, SsaType type, SsaValue value) {
    return ssa_unary(&expander->builder, op, type, value);
}

static inline SsaValue make_binary(Expander *expander, SsaOp op, SsaValue left, SsaValue right) {
    SsaType type = ssa_op_has(op, SSA_COMPARES) ? SSA_I32 : type_of(expander, left);
    return ssa_binary(&expander->builder, op, type, left, right);
}

// The second operand is a constant of the first one's type.
static inline SsaValue make_immediate(Expander *expander, SsaOp op, SsaValue left, uint64_t bits) {
    return make_binary(expander, op, left, make_constant(expander, type_of(expander, left), bits));
}

static inline SsaValue make_select(Expander *expander, SsaValue condition, SsaValue if_true,
                                   SsaValue if_false) {
    return ssa_select(&expander->builder, condition, if_true, if_false);
}

// An unsigned integer as the other integer type, or as it is.
static inline SsaValue make_resized(Expander *expander, SsaType type, SsaValue value) {
    if (type_of(expander, value) == type) {
        return value;
    }
    return make_unary(expander, type == SSA_I64 ? SSA_EXTEND_U : SSA_WRAP, type, value);
}

static inline SsaValue make_wide(Expander *expander, SsaValue value) {
    return make_resized(expander, SSA_I64, value);
}

// Traps if the condition holds. Otherwise it gives the index, by way of a conditional move that
// gives zero to a processor that has guessed wrong.
static inline SsaValue make_checked_index(Expander *expander, SsaValue index, SsaValue is_outside,
                                          TrapCode trap) {
    make_trap_if(expander, is_outside, trap);
    SsaValue zero = make_constant(expander, type_of(expander, index), 0);
    return make_select(expander, is_outside, zero, index);
}

static inline Place place_at(SsaValue pointer, size_t offset, Region region) {
    return (Place){pointer, {.offset = (int32_t)offset, .region = region}};
}

static inline Place place_after(Place place, uint32_t distance) {
    place.access.offset += (int32_t)distance;
    return place;
}

static inline SsaValue load_word(Expander *expander, Place place) {
    return make_load(expander, SSA_I64, place, sizeof(uint64_t));
}

static inline void store_word(Expander *expander, Place place, SsaValue value) {
    make_store(expander, place, sizeof(uint64_t), value);
}

static inline SsaValue load_context(Expander *expander, SsaValue pointer, size_t offset) {
    return load_word(expander, place_at(pointer, offset, REGION_CONTEXT));
}

// A member of a global, memory or table, wherever the instance keeps that.
static inline Place instance_place(Expander *expander, InstanceField field, size_t member,
                                   Region region) {
    if (field.is_indirect) {
        return place_at(load_context(expander, expander->instance, field.offset), member, region);
    }
    return place_at(expander->instance, field.offset + member, region);
}

// A member of the StoreContext.
static inline Place store_place(Expander *expander, size_t member, Region region) {
    SsaValue store = load_context(expander, expander->instance, offsetof(InstanceContext, store));
    return place_at(store, member, region);
}

static inline SsaValue load_type_context(Expander *expander, TypeIndex type) {
    return load_context(expander, expander->instance,
                        expander->layout->types[type] + offsetof(TypeField, context));
}
