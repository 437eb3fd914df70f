// Checks that a function is as ssa.h and operations.def describe it.
//
// The recorded dominators are proved, not trusted: if each block's dominator is an ancestor of all
// its predecessors, then every ancestor in the tree is a true dominator.
#include <math.h>

#include "wasm/ssa/inspect.h"
#include "wasm/support/bit_set.h"

typedef struct Verifier {
    const SsaFunction *function;
    bool is_lowered;
    BlockId block;
    SsaValue value;      // or NO_VALUE, while the block as a whole is checked
    SsaList *parameters; // of each block, as a slice of `types`
    ByteVector types;
} Verifier;

static void require(const Verifier *verifier, bool holds, const char *expectation) {
    if (holds) {
        return;
    }
    const SsaFunction *function = verifier->function;
    const char *stage = verifier->is_lowered ? "lowered SSA" : "SSA";
    if (verifier->value == NO_VALUE) {
        error_raise(function->arena->error, ERROR_INTERNAL, "%s of function %u, b%u: expected %s",
                    stage, function->index, verifier->block, expectation);
    }
    error_raise(function->arena->error, ERROR_INTERNAL,
                "%s of function %u, b%u, v%u (%s): expected %s", stage, function->index,
                verifier->block, verifier->value,
                ssa_op_name(ssa_at(function, verifier->value)->op), expectation);
}

// Types

typedef struct VectorSignature {
    uint8_t result;
    uint8_t operands[SSA_INLINE_OPERANDS];
} VectorSignature;

#define SSA_NONE SSA_VOID
static const VectorSignature vector_signatures[SSA_OP_COUNT - SSA_SCALAR_OP_COUNT] = {
#define VECTOR_OPCODE(name, mnemonic, prefix, code, immediate, lanes, result, first, second, \
                      third)                                                                 \
    {SSA_##result, {SSA_##first, SSA_##second, SSA_##third}},
#include "wasm/vector_opcodes.def"
};
#undef SSA_NONE

static bool is_number(SsaType type) {
    return type == SSA_I32 || type == SSA_I64;
}

static bool is_float(SsaType type) {
    return type == SSA_F32 || type == SSA_F64;
}

static bool conversion_fits(SsaOp op, SsaType from, SsaType to) {
    switch (op) {
    case SSA_EXTEND8_S:
    case SSA_EXTEND16_S:
        return is_number(from) && from == to;
    case SSA_EXTEND32_S:
        return from == SSA_I64 && to == SSA_I64;
    case SSA_EXTEND_S:
    case SSA_EXTEND_U:
        return from == SSA_I32 && to == SSA_I64;
    case SSA_WRAP:
        return from == SSA_I64 && to == SSA_I32;
    case SSA_CONVERT_S:
    case SSA_CONVERT_U:
        return is_number(from) && is_float(to);
    case SSA_PROMOTE:
        return from == SSA_F32 && to == SSA_F64;
    case SSA_DEMOTE:
        return from == SSA_F64 && to == SSA_F32;
    case SSA_REINTERPRET:
        return ssa_type_size(from) == ssa_type_size(to) && is_float(from) != is_float(to);
    default:
        return is_float(from) && is_number(to);
    }
}

static bool extends_low_lanes(SsaOp op) {
    return op == SSA_I16X8_EXTEND_LOW_I8X16_S || op == SSA_I16X8_EXTEND_LOW_I8X16_U ||
           op == SSA_I32X4_EXTEND_LOW_I16X8_S || op == SSA_I32X4_EXTEND_LOW_I16X8_U ||
           op == SSA_I64X2_EXTEND_LOW_I32X4_S || op == SSA_I64X2_EXTEND_LOW_I32X4_U;
}

static bool vector_types_fit(SsaOp op, SsaType type, const SsaType operands[SSA_INLINE_OPERANDS]) {
    const VectorSignature *signature = &vector_signatures[op - SSA_SCALAR_OP_COUNT];
    bool is_wide = type == SSA_V256;
    bool fits = is_wide ? ssa_op_can_be_wide(op) : type == signature->result;
    for (unsigned i = 0; i < SSA_INLINE_OPERANDS; i++) {
        SsaType expected = signature->operands[i];
        fits &= is_wide && expected == SSA_V128
                    ? operands[i] == SSA_V256 || (operands[i] == SSA_V128 && extends_low_lanes(op))
                    : operands[i] == expected;
    }
    return fits;
}

// The ranges follow the groups of operations.def.
static bool types_fit(SsaOp op, SsaType type, const SsaType operands[SSA_INLINE_OPERANDS]) {
    SsaType first = operands[0];
    bool agree = ssa_op_info[op].operand_count == 1 || operands[1] == first;
    if (op >= SSA_SCALAR_OP_COUNT) {
        return vector_types_fit(op, type, operands);
    }
    if (op == SSA_JOIN_HALVES) {
        return agree && first == SSA_V128 && type == SSA_V256;
    }
    if (op == SSA_HALF) {
        return first == SSA_V256 && type == SSA_V128;
    }
    if (op >= SSA_ADD && op <= SSA_BYTE_SWAP) {
        bool is_wide_only = op == SSA_MUL_HIGH_S || op == SSA_MUL_HIGH_U;
        return agree && first == type && (is_wide_only ? type == SSA_I64 : is_number(type));
    }
    if (op >= SSA_EQ && op <= SSA_FGE) {
        bool kind_fits = op >= SSA_FEQ ? is_float(first) : ssa_type_is_integer(first);
        return agree && kind_fits && type == SSA_I32;
    }
    if (op >= SSA_FADD && op <= SSA_FNEAREST) {
        return agree && first == type && is_float(type);
    }
    if (op >= SSA_EXTEND8_S && op <= SSA_REINTERPRET) {
        return conversion_fits(op, first, type);
    }
    if (op == SSA_SELECT) {
        return first == SSA_I32 && operands[1] == type && operands[2] == type;
    }
    if (op == SSA_BRANCH || op == SSA_SWITCH || op == SSA_TRAP_IF) {
        return first == SSA_I32;
    }
    return op != SSA_EQZ;
}

// A guest address is an i32, which every register holds zero-extended, or else part of a pointer.
static void verify_access(const Verifier *verifier, const SsaInstruction *instruction,
                          const SsaType operands[SSA_INLINE_OPERANDS]) {
    SsaAccess access = instruction->access;
    if ((access.flags & ACCESS_PINNED) != 0) {
        require(verifier, operands[0] == SSA_I32, "an i32 as the guest address");
        require(verifier, access.offset >= 0, "a guest offset that is not negative");
        require(verifier, access.trap == TRAP_MEMORY_OUT_OF_BOUNDS, "a guest access that may trap");
    } else {
        require(verifier, operands[0] == SSA_I64, "a pointer");
    }
    SsaType type = instruction->type != SSA_VOID ? instruction->type : operands[1];
    require(verifier, is_power_of_two(access.size) && access.size <= ssa_type_size(type),
            "an access that fits its value");
}

// Instructions

static void verify_operand(const Verifier *verifier, const SsaInstruction *user, SsaValue value) {
    const SsaFunction *function = verifier->function;
    require(verifier, value < function->instructions.count, "an operand that exists");
    const SsaInstruction *operand = ssa_at(function, value);
    require(verifier, operand->op != SSA_NOTHING, "an operand that was not deleted");
    require(verifier, operand->type != SSA_VOID || user->op == SSA_RESULT,
            "an operand that has a value");
    if (operand->op != SSA_CONSTANT) {
        require(verifier,
                value < verifier->value && ssa_dominates(function, operand->block, verifier->block),
                "an operand that dominates its use");
    }
}

static void verify_jump(const Verifier *verifier, SsaOperands operands) {
    const SsaFunction *function = verifier->function;
    SsaList parameters = verifier->parameters[ssa_successor(function, verifier->block, 0)];
    require(verifier, operands.count == parameters.count, "a value for each parameter");
    for (uint32_t i = 0; i < operands.count; i++) {
        SsaType type = ssa_at(function, operands.values[i])->type;
        require(verifier, type == verifier->types.items[parameters.first + i],
                "values of the parameters' types");
    }
}

static void verify_terminator(const Verifier *verifier, const SsaInstruction *terminator) {
    const SsaFunction *function = verifier->function;
    uint32_t count = ssa_block(function, verifier->block)->successors.count;
    SsaOp op = terminator->op;
    if (op == SSA_SWITCH) {
        require(verifier, terminator->cases.count > 0, "a default");
        uint32_t weights = terminator->choice.weights.count;
        require(verifier, weights == 0 || weights == count, "a weight for each successor, or none");
        for (uint32_t i = 0; i < terminator->cases.count; i++) {
            require(verifier, ssa_list(function, terminator->cases)[i] < count,
                    "cases that name successors");
        }
        return;
    }
    uint32_t expected = op == SSA_JUMP ? 1 : op == SSA_BRANCH || op == SSA_CATCH ? 2 : 0;
    require(verifier, count == expected, "another number of successors");
    if (op == SSA_JUMP) {
        verify_jump(verifier, ssa_operands(function, terminator));
    }
}

static bool is_call(SsaOp op) {
    return op == SSA_WASM || op == SSA_CALL || op == SSA_CALL_ADDRESS;
}

// `previous` is the operation before it in the block, or SSA_NOTHING.
static void verify_place(const Verifier *verifier, const SsaInstruction *instruction,
                         SsaOp previous) {
    const SsaFunction *function = verifier->function;
    SsaOp op = instruction->op;
    bool is_last = verifier->value + 1 == ssa_block(function, verifier->block)->end;
    require(verifier, instruction->block == verifier->block, "the number of its block");
    require(verifier, ssa_op_has(op, SSA_TERMINATES) == is_last, "one terminator, at the end");
    if (op == SSA_PARAMETER || op == SSA_ARGUMENT) {
        require(verifier,
                (previous == SSA_NOTHING || previous == op) &&
                    (op == SSA_ARGUMENT) == (verifier->block == 0),
                "it to open its block");
    } else if (op == SSA_RESULT) {
        require(verifier, is_call(ssa_at(function, instruction->operands[0])->op), "a call");
        require(verifier, previous == SSA_NOTHING || previous == op || is_call(previous),
                "it to follow its call");
    } else if (op == SSA_CATCH) {
        require(verifier, is_call(previous), "it to follow a call");
    }
}

static void verify_instruction(const Verifier *verifier, const SsaInstruction *instruction) {
    const SsaFunction *function = verifier->function;
    SsaOp op = instruction->op;
    SsaOperands operands = ssa_operands(function, instruction);
    SsaType types[SSA_INLINE_OPERANDS] = {SSA_VOID};
    for (uint32_t i = 0; i < operands.count; i++) {
        verify_operand(verifier, instruction, operands.values[i]);
        if (i < SSA_INLINE_OPERANDS) {
            types[i] = ssa_at(function, operands.values[i])->type;
        }
    }
    require(verifier, types_fit(op, instruction->type, types), "other types");
    if (ssa_op_has(op, SSA_ACCESSES)) {
        verify_access(verifier, instruction, types);
    } else if (ssa_op_has(op, SSA_TERMINATES)) {
        verify_terminator(verifier, instruction);
    } else if (op == SSA_FRAME) {
        uint32_t size = verifier->is_lowered ? function->frame_bytes : function->local_bytes;
        require(verifier, instruction->index < size, "a place in the frame");
    }
    if (verifier->is_lowered) {
        require(verifier,
                op != SSA_WASM && op != SSA_WASM_TAIL_CALL && instruction->type != SSA_REF,
                "it to be lowered");
    }
}

// Blocks

static void collect_parameters(Verifier *verifier) {
    const SsaFunction *function = verifier->function;
    const SsaBlock *block = ssa_block(function, verifier->block);
    require(verifier, block->first < block->end && block->end <= function->instructions.count,
            "instructions");
    SsaList *parameters = &verifier->parameters[verifier->block];
    *parameters = (SsaList){verifier->types.count, 0};
    for (SsaValue value = block->first; value < block->end; value++) {
        const SsaInstruction *instruction = ssa_at(function, value);
        if (instruction->op == SSA_PARAMETER) {
            require(verifier, instruction->index == parameters->count++, "parameters in order");
            VECTOR_PUSH(function->arena, &verifier->types, instruction->type);
        }
    }
}

static void verify_edges(const Verifier *verifier) {
    const SsaFunction *function = verifier->function;
    BlockId id = verifier->block;
    const SsaBlock *block = ssa_block(function, id);
    require(verifier, id == 0 ? block->predecessors.count == 0 : block->dominator < id,
            "a dominator that comes first");
    require(verifier, id == 0 || block->predecessors.count > 0, "a predecessor");
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        BlockId predecessor = ssa_predecessor(function, id, i);
        require(verifier, ssa_dominates(function, block->dominator, predecessor),
                "a dominator of every predecessor");
        require(verifier,
                predecessor < id ||
                    (block->is_loop_header && ssa_dominates(function, id, predecessor)),
                "back edges only to a header that dominates them");
        bool is_only_edge = block->predecessors.count == 1 && verifier->parameters[id].count == 0;
        require(verifier, is_only_edge || ssa_terminator(function, predecessor)->op == SSA_JUMP,
                "no critical edge");
    }
}

static void verify_block(Verifier *verifier) {
    const SsaBlock *block = ssa_block(verifier->function, verifier->block);
    verify_edges(verifier);
    SsaOp previous = SSA_NOTHING;
    for (SsaValue value = block->first; value < block->end; value++) {
        const SsaInstruction *instruction = ssa_at(verifier->function, value);
        if (instruction->op != SSA_NOTHING && instruction->op != SSA_CONSTANT) {
            verifier->value = value;
            verify_instruction(verifier, instruction);
            verify_place(verifier, instruction, previous);
            previous = instruction->op;
        }
    }
    verifier->value = NO_VALUE;
    require(verifier, ssa_op_has(previous, SSA_TERMINATES), "a terminator");
}

static void verify_layout(Verifier *verifier) {
    const SsaFunction *function = verifier->function;
    uint32_t count = function->blocks.count;
    require(verifier, function->layout.count == count && function->layout.items[0] == 0,
            "a layout of all blocks, the entry first");
    uint64_t *seen = bit_set_new(function->arena, count);
    for (uint32_t i = 0; i < count; i++) {
        BlockId id = function->layout.items[i];
        verifier->block = id;
        require(verifier, id < count && !bit_set_has(seen, id), "one place in the layout");
        bit_set_add(seen, id);
        const SsaBlock *block = ssa_block(function, id);
        require(verifier, isfinite(block->frequency) && block->frequency > 0, "a frequency");
        require(verifier, block->is_loop_header == (block->loop == id), "a header in its own loop");
    }
}

void ssa_verify(const SsaFunction *function) {
    Verifier verifier = {
        .function = function,
        .is_lowered = function->layout.count > 0,
        .value = NO_VALUE,
        .parameters = ARENA_ARRAY(function->arena, SsaList, function->blocks.count),
    };
    for (verifier.block = 0; verifier.block < function->blocks.count; verifier.block++) {
        collect_parameters(&verifier);
    }
    for (verifier.block = 0; verifier.block < function->blocks.count; verifier.block++) {
        verify_block(&verifier);
    }
    if (verifier.is_lowered) {
        verify_layout(&verifier);
    }
}
