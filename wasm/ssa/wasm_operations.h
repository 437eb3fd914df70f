// How wasm instructions appear between decoding and lowering.
//
// SSA_WASM has the operands of the wasm instruction, the deepest on the stack first. Type indices
// are canonical. Its own value is its one result, except that a call, wide arithmetic and a payload
// are void, with a RESULT for each result.
//
// These never appear: control, locals, constants, ref.null (the constant zero), ref.is_null and
// ref.eq (an EQ), the conversions between any and extern (no change), and the br_on family (an EQ,
// ref.test or ref.test null, and a BRANCH). A tail call is SSA_WASM_TAIL_CALL, with the opcode
// return_call, return_call_indirect or return_call_ref, and never has a handler.
//
// In a superblock, a call or a return has only those operands and RESULTs that travel in registers.
//
// A global.get or global.set whose `index` is NO_INDEX is of the thread's slot in `second_index`.
//
// A test or cast has the static type of its operand in `second_index`.
//
// A call, throw or throw_ref that has a handler is followed by CATCH. Its second successor starts
// with WASM_CAUGHT, and a throw's first is a TRAP that is never reached, as is whatever follows a
// throw with no handler. Legacy rethrow, and a handler with no clause that fits, are throw_ref.
//
// An instruction of stack switching has neither operands nor a value: see wasm/abi/continuations.h.
// Its immediates are in `index` and `second_index`, and `offset` is that of its clauses.
#pragma once

#include "wasm/ssa/ssa.h"

// Operations that have no instruction of their own borrow the opcodes of control instructions.
enum {
    WASM_CAUGHT = OPCODE_CATCH_ALL, // gives the exception that has just landed
    WASM_HAS_TAG = OPCODE_CATCH,    // whether an exception has the tag `index`
    WASM_PAYLOAD = OPCODE_DELEGATE, // the values of an exception whose tag is `index`
    WASM_CHARGE_FUEL = OPCODE_NOP,  // for `offset` operations; only in metered code
    WASM_POLL = OPCODE_BR_IF,       // traps if the store is interrupted; only without signals
    // Number `index` of the values at its operand, each of 16 bytes; only at an entry to a loop.
    WASM_ENTRY_VALUE = OPCODE_LOOP,
    // A table.get of the table `index` that traps as call_indirect does.
    WASM_TABLE_CALLEE = OPCODE_BR_TABLE,
    // Only for a recording: the CountKind `index`, of what is at `offset` in the module.
    WASM_COUNT = OPCODE_BR,
    // These two write and read the passing slot `index`. What is read from a `resume` with a `type`
    // is a new continuation, and gets that type.
    WASM_SEND = OPCODE_LOCAL_SET,
    WASM_RECEIVE = OPCODE_LOCAL_GET,
    // Only in superblocks: the ListMove `second_index`, of the slots from number `offset` on.
    WASM_MOVE_LIST = OPCODE_BLOCK,
};

typedef enum CountKind {
    COUNT_WAY,    // the operand is its number
    COUNT_CALLEE, // the operand is a reference to it
    COUNT_ENTRY,  // of a function
} CountKind;

static inline SsaType ssa_type_of(const DefinedType *types, StorageType type) {
    static const uint8_t of_plain_type[TYPE_REFERENCE] = {
        [TYPE_I32] = SSA_I32,   [TYPE_I64] = SSA_I64, [TYPE_F32] = SSA_F32, [TYPE_F64] = SSA_F64,
        [TYPE_V128] = SSA_V128, [TYPE_I8] = SSA_I32,  [TYPE_I16] = SSA_I32,
    };
    if (type_is_reference(type)) {
        return heap_top(types, type_heap(type)) == HEAP_FUNC ? SSA_I64 : SSA_REF;
    }
    return (SsaType)of_plain_type[type];
}
