// Appends to a function in SSA form, folding and numbering values as it goes.
//
// One block is open at a time. A block is opened after all its predecessors have ended, back edges
// aside, so its dominator is known at once. A block that is made but never opened is dropped.
#pragma once

#include "wasm/ssa/ssa.h"

typedef struct SsaBuilder {
    SsaFunction *function;
    BlockId block;     // the open one, or NO_BLOCK after a terminator
    uint32_t position; // given to each new instruction
    // The rest is the builder's own.
    IndexVector opened; // the blocks, in the order that they were
    SsaValue *numbered; // a hash table of the pure values
    SsaValue *small_constants;
    uint32_t numbered_count;
    uint32_t numbered_mask;
    SsaValue last_call; // or 0
} SsaBuilder;

// Starts an empty function with its entry block open. `size_hint` is about its instruction count.
void ssa_builder_init(SsaBuilder *builder, Arena *arena, uint32_t function_index, size_t size_hint);
// Numbers the blocks anew, in the order that they were opened, and fills in their predecessors.
SsaFunction *ssa_builder_finish(SsaBuilder *builder);

BlockId ssa_new_block(SsaBuilder *builder);
// The block must have a predecessor.
void ssa_open_block(SsaBuilder *builder, BlockId block, bool is_loop_header);
// Only before anything else in the open block.
SsaValue ssa_parameter(SsaBuilder *builder, SsaType type);

// These may give an earlier value, or a simpler one, in place of a new instruction.
SsaValue ssa_constant(SsaBuilder *builder, SsaType type, uint64_t bits);
SsaValue ssa_vector_constant(SsaBuilder *builder, const SsaVector *vector);
// A vector of either width, with these bytes in each 128 bits.
SsaValue ssa_repeated_constant(SsaBuilder *builder, SsaType type, const SsaVector *vector);
SsaValue ssa_unary(SsaBuilder *builder, SsaOp op, SsaType type, SsaValue operand);
SsaValue ssa_binary(SsaBuilder *builder, SsaOp op, SsaType type, SsaValue left, SsaValue right);
SsaValue ssa_select(SsaBuilder *builder, SsaValue condition, SsaValue if_true, SsaValue if_false);
// Any vector operation but the shuffle.
SsaValue ssa_vector_operation(SsaBuilder *builder, SsaOp op, SsaType type, const SsaValue *operands,
                              uint32_t lane);
SsaValue ssa_shuffle(SsaBuilder *builder, SsaValue left, SsaValue right, const SsaVector *lanes);

// Gives an equal value that may be used here, or else appends the instruction. It does not fold.
// The operands and immediate bits that the operation does not use must be zero.
SsaValue ssa_intern(SsaBuilder *builder, const SsaInstruction *instruction);

// The rest are inline so that an instruction is written in its place. Copying one that has just
// been put together field by field stalls the processor.

ALWAYS_INLINE SsaValue ssa_append_in(SsaBuilder *builder, const SsaInstruction *instruction,
                                     BlockId block) {
    SsaFunction *function = builder->function;
    SsaValue value = function->instructions.count;
    uint32_t position = builder->position;
    VECTOR_RESERVE(function->arena, &function->instructions, 1);
    function->instructions.count = value + 1;
    *ssa_at(function, value) = (SsaInstruction){
        .op = instruction->op,
        .type = instruction->type,
        .block = block,
        .operands = {instruction->operands[0], instruction->operands[1], instruction->operands[2]},
        .position = position,
        .bits = instruction->bits,
    };
    return value;
}

ALWAYS_INLINE void ssa_note_call(SsaBuilder *builder, SsaValue call) {
    builder->last_call = call;
    ssa_block(builder->function, builder->block)->has_call = true;
}

// Appends the instruction as it is, with the builder's block and position.
ALWAYS_INLINE SsaValue ssa_append(SsaBuilder *builder, SsaInstruction instruction) {
    SsaValue value = ssa_append_in(builder, &instruction, builder->block);
    if (instruction.op == SSA_CALL || instruction.op == SSA_CALL_ADDRESS) {
        ssa_note_call(builder, value);
    }
    return value;
}

ALWAYS_INLINE SsaList ssa_new_list(SsaBuilder *builder, const uint32_t *items, uint32_t count) {
    SsaFunction *function = builder->function;
    SsaList list = {function->lists.count, count};
    VECTOR_RESERVE(function->arena, &function->lists, count);
    function->lists.count = list.first + count;
    for (size_t i = 0; i < count; i++) {
        function->lists.items[list.first + i] = items[i];
    }
    return list;
}

// Follows the open block's terminator.
void ssa_close_block(SsaBuilder *builder, const BlockId *successors, uint32_t count);

// Appends a terminator and closes the block. A jump's `list` may be set later.
ALWAYS_INLINE SsaValue ssa_terminate(SsaBuilder *builder, SsaInstruction terminator,
                                     const BlockId *successors, uint32_t count) {
    SsaValue value = ssa_append_in(builder, &terminator, builder->block);
    ssa_close_block(builder, successors, count);
    return value;
}

// `op` is SSA_WASM or SSA_WASM_TAIL_CALL.
ALWAYS_INLINE SsaValue ssa_wasm(SsaBuilder *builder, SsaOp op, SsaType type,
                                const SsaWasmOperation *operation, const SsaValue *operands,
                                uint32_t count) {
    SsaFunction *function = builder->function;
    SsaList list = ssa_new_list(builder, operands, count);
    uint32_t index = function->wasm_operations.count;
    VECTOR_RESERVE(function->arena, &function->wasm_operations, 1);
    function->wasm_operations.items[function->wasm_operations.count++] = *operation;
    SsaValue value = ssa_append(
        builder,
        (SsaInstruction){.op = op, .type = type, .operands = {list.first, count}, .bits = index});
    if (op == SSA_WASM_TAIL_CALL) {
        ssa_close_block(builder, NULL, 0);
    } else if (operation->opcode == OPCODE_CALL || operation->opcode == OPCODE_CALL_INDIRECT ||
               operation->opcode == OPCODE_CALL_REF ||
               opcode_is_of_stack_switching(operation->opcode)) {
        ssa_note_call(builder, value);
    }
    return value;
}
