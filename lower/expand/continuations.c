// Expands stack switching to calls of its helpers, as wasm/abi/continuations.h describes.
#include "lower/expand/expansions.h"

_Static_assert(HELPER_SWITCH - HELPER_CONT_NEW == OPCODE_SWITCH - OPCODE_CONT_NEW,
               "the helpers are in the order of the opcodes");

// Only the label that a continuation goes to says what type it has.
static SsaValue expand_receive(Lowering *lowering, const SsaWasmOperation *operation) {
    SsaType type = copied_type(current_source(lowering)->type);
    SsaValue value =
        make_load(lowering, type, overflow_slot(lowering, operation->index), ssa_type_size(type));
    if (operation->type != 0) {
        store_word(lowering, place_at(value, offsetof(ObjectHeader, type), ALIAS_FIELD),
                   load_type_context(lowering, heap_index(type_heap(operation->type))));
    }
    return value;
}

SsaValue expand_continuation(Lowering *lowering, const SsaWasmOperation *operation) {
    unsigned opcode = operation->opcode;
    if (opcode == WASM_RECEIVE) {
        return expand_receive(lowering, operation);
    }
    if (opcode == WASM_SEND) {
        SsaValue value = operand(lowering, 0);
        make_store(lowering, overflow_slot(lowering, operation->index),
                   ssa_type_size(type_of(lowering, value)), value);
        return NO_VALUE;
    }
    return CALL_HELPER(lowering, HELPER_CONT_NEW + (opcode - OPCODE_CONT_NEW), SSA_VOID,
                       make_word(lowering, operation->index),
                       make_word(lowering, operation->second_index),
                       make_word(lowering, operation->offset));
}
