// Stores into collected objects, with the write barrier that objects.h describes.
//
// Most stores pass one or two range tests. The barrier calls nothing, so a leaf that has one needs
// no frame.
#include "lower/expand/expansions.h"

// With SSA_LT_U, whether the address is within a range of the store. With SSA_GE_U, the opposite.
static SsaValue make_range_test(Lowering *lowering, SsaOp op, SsaValue address, size_t range) {
    Place start = store_place(lowering, range + offsetof(AddressRange, start), ALIAS_CONTEXT);
    Place size = store_place(lowering, range + offsetof(AddressRange, size), ALIAS_CONTEXT);
    SsaValue distance = make_binary(lowering, SSA_SUB, address, load_word(lowering, start));
    return make_binary(lowering, op, distance, load_word(lowering, size));
}

// Goes on if the condition holds, and else to `done`.
static void continue_if(Lowering *lowering, SsaValue condition, SsaBranchHint hint, BlockId done) {
    BlockId rest = new_block(lowering);
    BlockId edge = new_block(lowering);
    make_branch(lowering, condition, hint, rest, edge);
    start_block(lowering, edge);
    make_jump(lowering, done, NO_VALUE);
    start_block(lowering, rest);
}

// A slot that holds a young reference is in the list already. An i31 may only look like one.
static void remember_slot(Lowering *lowering, Place slot) {
    Place list = store_place(lowering, offsetof(StoreContext, remembered_next), ALIAS_BOOKKEEPING);
    Place last = store_place(lowering, offsetof(StoreContext, remembered_last), ALIAS_CONTEXT);
    SsaValue next = load_word(lowering, list);
    store_word(lowering, place_at(next, 0, ALIAS_BUFFER),
               make_immediate(lowering, SSA_ADD, slot.address, slot.access.offset));
    SsaValue previous = load_word(lowering, slot);
    SsaValue is_new = make_range_test(lowering, SSA_GE_U, previous, offsetof(StoreContext, young));
    is_new = make_binary(lowering, SSA_OR, is_new, make_is_i31(lowering, previous));
    SsaValue has_room = make_binary(lowering, SSA_NE, next, load_word(lowering, last));
    SsaValue step = make_wide(lowering, make_binary(lowering, SSA_AND, is_new, has_room));
    step = make_immediate(lowering, SSA_MUL, step, sizeof(uint64_t *));
    store_word(lowering, list, make_binary(lowering, SSA_ADD, next, step));
}

bool may_be_object(const Lowering *lowering, uint32_t number) {
    return refers_to_heap(input_of(lowering), operand_source(lowering, number));
}

// A null object faults at the first access to its slot, before the list has grown.
void store_operand(Lowering *lowering, Place slot, unsigned size, uint32_t number) {
    SsaValue value = operand(lowering, number);
    if (may_be_object(lowering, number)) {
        BlockId done = new_block(lowering);
        SsaValue is_old = make_range_test(lowering, SSA_GE_U, operand(lowering, 0),
                                          offsetof(StoreContext, young));
        continue_if(lowering, is_old, BRANCH_UNKNOWN, done);
        SsaValue is_watched =
            make_range_test(lowering, SSA_LT_U, value, offsetof(StoreContext, watched));
        continue_if(lowering, is_watched, BRANCH_UNLIKELY, done);
        remember_slot(lowering, slot);
        make_jump(lowering, done, NO_VALUE);
        start_block(lowering, done);
    }
    make_store(lowering, slot, size, value);
}
