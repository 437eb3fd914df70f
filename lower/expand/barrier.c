// Stores into collected objects, with the write barrier that objects.h describes.
//
// Most stores pass one or two range tests. The barrier calls nothing, so a leaf that has one needs
// no frame.
#include "lower/expand/expansions.h"

static SsaValue make_is_within(Lowering *lowering, SsaValue address, size_t range) {
    Place start = store_place(lowering, range + offsetof(AddressRange, start), ALIAS_CONTEXT);
    Place size = store_place(lowering, range + offsetof(AddressRange, size), ALIAS_CONTEXT);
    SsaValue distance = make_binary(lowering, SSA_SUB, address, load_word(lowering, start));
    return make_binary(lowering, SSA_LT_U, distance, load_word(lowering, size));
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
    SsaValue previous =
        load_word(lowering, place_at(slot.address, slot.access.offset, slot.access.alias_class));
    SsaValue is_young = make_is_within(lowering, previous, offsetof(StoreContext, young));
    SsaValue is_new = make_immediate(lowering, SSA_XOR, is_young, 1);
    is_new = make_binary(lowering, SSA_OR, is_new, make_is_i31(lowering, previous));
    SsaValue has_room = make_binary(lowering, SSA_NE, next, load_word(lowering, last));
    SsaValue step = make_wide(lowering, make_binary(lowering, SSA_AND, is_new, has_room));
    step = make_immediate(lowering, SSA_MUL, step, sizeof(uint64_t *));
    store_word(lowering, list, make_binary(lowering, SSA_ADD, next, step));
}

bool may_be_object(const Lowering *lowering, uint32_t number) {
    return refers_to_heap(input_of(lowering), operand_source(lowering, number));
}

// Null is not old, so it reaches the store and faults there.
void store_operand(Lowering *lowering, Place slot, unsigned size, uint32_t number) {
    SsaValue value = operand(lowering, number);
    if (may_be_object(lowering, number)) {
        BlockId done = new_block(lowering);
        SsaValue is_old =
            make_is_within(lowering, operand(lowering, 0), offsetof(StoreContext, old));
        continue_if(lowering, is_old, BRANCH_UNKNOWN, done);
        SsaValue is_young = make_is_within(lowering, value, offsetof(StoreContext, young));
        continue_if(lowering, is_young, BRANCH_UNLIKELY, done);
        remember_slot(lowering, slot);
        make_jump(lowering, done, NO_VALUE);
        start_block(lowering, done);
    }
    make_store(lowering, slot, size, value);
}
