// What the expansions of wasm operations call of each other, by file.
#pragma once

#include "lower/optimize/optimize.h"
#include "wasm/abi/helpers.h"
#include "wasm/abi/objects.h"

// expand.c

// Defines the RESULTs that follow the source being expanded.
void define_results(Lowering *lowering, const SsaValue *values);

// control.c

// Gives the block of the input to go on with, or NO_BLOCK if it has ended the open one.
BlockId expand_terminator(Lowering *lowering, const SsaInstruction *source);
// Opens a block that an expansion has made, and that is no loop header.
void start_block(Lowering *lowering, BlockId block);
// Jumps if the condition holds, and leaves a block open for when it does not. `argument` may be
// NO_VALUE.
void make_jump_if(Lowering *lowering, SsaValue condition, SsaBranchHint hint, BlockId target,
                  SsaValue argument);
void make_trap_if(Lowering *lowering, SsaValue condition, TrapCode code);
// Makes an access to the place trap if its address is null: by a fault, or else by a test here.
Place trapping_on_null(Lowering *lowering, Place place, TrapCode code);
void expand_poll(Lowering *lowering);

// counting.c

void expand_count(Lowering *lowering, const SsaWasmOperation *operation);

// fuel.c

void charge_fuel(Lowering *lowering, SsaValue amount);
// For an operation that writes so many bytes. It makes nothing unless the code is metered.
void charge_for_bytes(Lowering *lowering, SsaValue bytes);

// access.c

SsaValue make_load(Lowering *lowering, SsaType type, Place place, unsigned size);
// The same from an object, which is the operand with that number. What is immutable there is
// recognized also after the object has moved.
SsaValue load_from_operand(Lowering *lowering, uint32_t number, SsaType type, Place place,
                           unsigned size);
void make_store(Lowering *lowering, Place place, unsigned size, SsaValue value);
Place frame_place(Lowering *lowering, uint32_t offset);

// calls.c

Place overflow_slot(Lowering *lowering, uint32_t slot);
void receive_arguments(Lowering *lowering);
// Any call or tail call. The results of one that has a handler are received in its next block.
void expand_call(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue receive_entry_value(Lowering *lowering, uint32_t index);
void receive_results(Lowering *lowering, SsaValue call, SsaValue first_result);
void expand_return(Lowering *lowering, const SsaInstruction *source);
// Gives NO_VALUE if `type` is SSA_VOID.
SsaValue call_helper(Lowering *lowering, Helper helper, SsaType type, const SsaValue *arguments,
                     uint32_t count);
// Passes one index, or two unless the second is NO_INDEX, and then the operands of the source.
SsaValue forward_to_helper(Lowering *lowering, Helper helper, uint32_t first, uint32_t second);

#define CALL_HELPER(lowering, helper, type, ...)                         \
    call_helper(lowering, helper, type, (const SsaValue[]){__VA_ARGS__}, \
                (uint32_t)COUNT_OF(((const SsaValue[]){__VA_ARGS__})))

// memory.c

// Checks, or leaves to the guard pages, `size` bytes at the address plus the offset.
Place guest_place(Lowering *lowering, uint32_t memory, SsaValue address, uint64_t offset,
                  uint32_t size);
// The same for stores of which the first takes the last `first_size` bytes. If that one traps, it
// writes nothing.
Place guest_store_place(Lowering *lowering, uint32_t memory, SsaValue address, uint64_t offset,
                        uint32_t size, uint32_t first_size);
// Faults where a store to the place would, on a target where the store might write first.
void probe_store(Lowering *lowering, Place place, unsigned size);
// Whether the function being lowered must do without the base in gs; see abi.h.
bool lacks_pinned_base(const Lowering *lowering);
SsaValue load_memory_size(Lowering *lowering, uint32_t memory);
SsaValue load_memory_base(Lowering *lowering, uint32_t memory);

// inline_bulk.c

// Gives false if the memory.copy or memory.fill is left to its helper. A fill's `from_memory` is
// NO_INDEX.
bool inline_bulk(Lowering *lowering, uint32_t to_memory, uint32_t from_memory);

// storage.c

// Checks the index, and gives the address of the element.
SsaValue table_element(Lowering *lowering, uint32_t table, SsaValue index, TrapCode trap);

// barrier.c: `number` is that of an operand of the wasm operation being expanded.

bool may_be_object(const Lowering *lowering, uint32_t number);
// Stores the operand in a field or element of the object that is operand 0.
void store_operand(Lowering *lowering, Place slot, unsigned size, uint32_t number);

// casts.c

SsaValue make_is_i31(Lowering *lowering, SsaValue reference);

// arithmetic.c

SsaValue expand_division(Lowering *lowering, SsaOp op, SsaValue dividend, SsaValue divisor);
SsaValue expand_saturation(Lowering *lowering, SsaType type, SsaValue operand);
SsaValue expand_truncation(Lowering *lowering, SsaOp op, SsaType type, SsaValue operand);
// The value, or the canonical NaN where `op` has made a NaN whose bits the hardware chooses.
SsaValue canonicalize_nans(Lowering *lowering, SsaOp op, SsaValue value);

// relaxed.c

// Gives NO_VALUE unless the operation is one of relaxed SIMD.
SsaValue expand_relaxed(Lowering *lowering, SsaOp op, const SsaValue *operands);

// Each of these expands a family of operations, and gives the value, or NO_VALUE if there is none.

SsaValue expand_memory_access(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_whole_memory(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_move_list(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_global(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_table(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_table_callee(Lowering *lowering, uint32_t table);
SsaValue expand_function_reference(Lowering *lowering, uint32_t function);
SsaValue expand_struct(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_array(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_exception(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_continuation(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_reference(Lowering *lowering, const SsaWasmOperation *operation);
SsaValue expand_wide_arithmetic(Lowering *lowering, const SsaWasmOperation *operation);

// Shorthand

static inline SsaType type_for_size(unsigned size) {
    return size == sizeof(SsaVector) ? SSA_V128 : size == sizeof(uint64_t) ? SSA_I64 : SSA_I32;
}

static inline SsaType register_type(StorageType type) {
    return type_is_reference(type) ? SSA_I64 : ssa_type_of(NULL, type);
}

// The source that is an operand of the wasm operation being expanded.
static inline SsaValue operand_source(const Lowering *lowering, uint32_t number) {
    return input_of(lowering)->lists.items[current_source(lowering)->list.first + number];
}

static inline SsaValue operand(Lowering *lowering, uint32_t number) {
    return copy_of(lowering, operand_source(lowering, number));
}

// Traps if the condition holds. Otherwise it gives the index, by way of a conditional move that
// gives zero to a processor that has guessed wrong.
static inline SsaValue make_checked_index(Lowering *lowering, SsaValue index, SsaValue is_outside,
                                          TrapCode trap) {
    make_trap_if(lowering, is_outside, trap);
    SsaValue zero = make_constant(lowering, type_of(lowering, index), 0);
    return make_select(lowering, is_outside, zero, index);
}

static inline SsaValue load_word(Lowering *lowering, Place place) {
    return make_load(lowering, SSA_I64, place, sizeof(uint64_t));
}

static inline void store_word(Lowering *lowering, Place place, SsaValue value) {
    make_store(lowering, place, sizeof(uint64_t), value);
}

// A word of an instance, store, function or type that a call may change.
static inline SsaValue load_context(Lowering *lowering, SsaValue pointer, size_t offset) {
    return load_word(lowering, place_at(pointer, offset, ALIAS_CONTEXT));
}

// One that nothing changes.
static inline SsaValue load_fixed(Lowering *lowering, SsaValue pointer, size_t offset) {
    return load_word(lowering, as_immutable(place_at(pointer, offset, ALIAS_CONTEXT)));
}

// A member of a global, memory or table, wherever the instance keeps that.
static inline Place instance_place(Lowering *lowering, InstanceField field, size_t member,
                                   AliasClass alias_class) {
    if (field.is_indirect) {
        return place_at(load_fixed(lowering, lowering->instance, field.offset), member,
                        alias_class);
    }
    return place_at(lowering->instance, field.offset + member, alias_class);
}

// A member of the StoreContext.
static inline Place store_place(Lowering *lowering, size_t member, AliasClass alias_class) {
    SsaValue store = load_fixed(lowering, lowering->instance, offsetof(InstanceContext, store));
    return place_at(store, member, alias_class);
}

static inline SsaValue load_type_context(Lowering *lowering, TypeIndex type) {
    return load_fixed(lowering, lowering->instance,
                      lowering->facts->layout->types[type] + offsetof(TypeField, context));
}
