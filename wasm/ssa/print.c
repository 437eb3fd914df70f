// Shows a function as text, one instruction a line.
#include <inttypes.h>

#include "wasm/ssa/fold.h"
#include "wasm/ssa/inspect.h"

// Smaller integers are shown in decimal.
enum {
    DECIMAL_BITS = 21
};

static void print_vector(Text *text, const SsaVector *vector) {
    text_print(text, "0x");
    for (size_t i = sizeof vector->bytes; i-- > 0;) {
        text_print(text, "%02x", vector->bytes[i]);
    }
}

static void print_constant(Text *text, const SsaFunction *function,
                           const SsaInstruction *constant) {
    int64_t integer = ssa_sign_extend(constant->type, constant->bits);
    if (ssa_type_is_vector(constant->type)) {
        print_vector(text, &function->vectors.items[constant->index]);
    } else if (!ssa_type_is_integer(constant->type)) {
        int digits = constant->type == SSA_F32 ? 9 : 17;
        text_print(text, "%.*g", digits, ssa_float_value(constant->type, constant->bits));
    } else if (fits_signed(integer, DECIMAL_BITS)) {
        text_print(text, "%" PRId64, integer);
    } else {
        text_print(text, "0x%" PRIx64, constant->bits);
    }
}

static void print_operands(Text *text, const SsaFunction *function, SsaOperands operands) {
    for (uint32_t i = 0; i < operands.count; i++) {
        text_print(text, "%s", i == 0 ? "" : ", ");
        const SsaInstruction *operand = ssa_at(function, operands.values[i]);
        if (operand->op == SSA_CONSTANT) {
            print_constant(text, function, operand);
        } else {
            text_print(text, "v%u", operands.values[i]);
        }
    }
}

static void print_wasm_operation(Text *text, const SsaWasmOperation *operation) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    text_print(text, "%s", info->mnemonic);
    if (info->immediate == IMMEDIATE_CAST) {
        text_print(text, "[%s]", type_name(operation->type).text);
    } else if (info->immediate >= IMMEDIATE_TYPE_TABLE &&
               info->immediate <= IMMEDIATE_DATA_MEMORY) {
        text_print(text, "[%u, %u]", operation->index, operation->second_index);
    } else if (operation->index == NO_INDEX && info->immediate == IMMEDIATE_GLOBAL) {
        text_print(text, "[thread slot %u]", operation->second_index);
    } else if (info->immediate != IMMEDIATE_NONE || operation->index != 0) {
        text_print(text, "[%u]", operation->index);
    }
    if (operation->offset != 0) {
        text_print(text, " offset=%" PRIu64, operation->offset);
    }
    if (info->immediate == IMMEDIATE_MEMARG_LANE) {
        text_print(text, " lane=%u", operation->lane);
    }
}

static void print_access(Text *text, SsaAccess access) {
    text_print(text, "%u%s%s%s", access.size * CHAR_BIT,
               (access.flags & ACCESS_SIGNED) != 0 ? "_s" : "",
               (access.flags & ACCESS_PINNED) != 0 ? " pinned" : "",
               (access.flags & ACCESS_IMMUTABLE) != 0 ? " immutable" : "");
    if (access.offset != 0) {
        text_print(text, " offset=%d", access.offset);
    }
}

static void print_roots(Text *text, const SsaFunction *function, uint32_t roots) {
    if (roots == NO_ROOTS) {
        return;
    }
    SsaList set = function->root_sets.items[roots];
    for (uint32_t i = 0; i < set.count; i++) {
        text_print(text, "%s%u", i == 0 ? " roots=" : ",", ssa_list(function, set)[i]);
    }
}

static bool has_lane(SsaOp op) {
    return op >= SSA_I8X16_EXTRACT_LANE_S && op <= SSA_F64X2_REPLACE_LANE;
}

static void print_immediates(Text *text, const SsaFunction *function,
                             const SsaInstruction *instruction) {
    SsaOp op = instruction->op;
    if (ssa_op_has(op, SSA_ACCESSES)) {
        print_access(text, instruction->access);
    } else if (op == SSA_CONSTANT) {
        text_print(text, " ");
        print_constant(text, function, instruction);
    } else if (op == SSA_TAIL_CALL && (instruction->call.function & SUPERBLOCK_LABEL)) {
        text_print(text, "[superblock %u]", instruction->call.function & ~SUPERBLOCK_LABEL);
    } else if (op == SSA_CALL || op == SSA_TAIL_CALL) {
        text_print(text, "[%u]", instruction->call.function);
    } else if (op == SSA_TRAP || op == SSA_TRAP_IF) {
        text_print(text, "[%s]", trap_message(instruction->index));
    } else if (op == SSA_I8X16_SHUFFLE) {
        for (size_t i = 0; i < sizeof(SsaVector); i++) {
            text_print(text, "%s%u", i == 0 ? "[" : " ",
                       function->vectors.items[instruction->index].bytes[i]);
        }
        text_print(text, "]");
    } else if (op == SSA_PARAMETER || op == SSA_ARGUMENT || op == SSA_RESULT || op == SSA_FRAME ||
               has_lane(op)) {
        text_print(text, "[%u]", instruction->index);
    }
}

static void print_successors(Text *text, const SsaFunction *function,
                             const SsaInstruction *terminator) {
    bool is_switch = terminator->op == SSA_SWITCH;
    uint32_t count = is_switch ? terminator->cases.count
                               : ssa_block(function, terminator->block)->successors.count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = is_switch ? ssa_list(function, terminator->cases)[i] : i;
        text_print(text, "%sb%u", i == 0 ? " -> " : ", ",
                   ssa_successor(function, terminator->block, number));
    }
    if (terminator->op == SSA_BRANCH && terminator->index >= BRANCH_FIRST_COUNTED) {
        text_print(text, " chance=%.2f", (double)branch_hint_chance(terminator->index));
    } else if (terminator->op == SSA_BRANCH && terminator->index != BRANCH_UNKNOWN) {
        text_print(text, " %s", terminator->index == BRANCH_LIKELY ? "likely" : "unlikely");
    }
    for (uint32_t i = 0; is_switch && i < terminator->choice.weights.count; i++) {
        text_print(text, "%sb%u:%u", i == 0 ? " weights=" : ",",
                   ssa_successor(function, terminator->block, i),
                   ssa_list(function, terminator->choice.weights)[i]);
    }
}

void ssa_print_instruction(Text *text, const SsaFunction *function, SsaValue value) {
    const SsaInstruction *instruction = ssa_at(function, value);
    SsaOp op = instruction->op;
    if (instruction->type != SSA_VOID) {
        text_print(text, "v%u: %s = ", value, ssa_type_name(instruction->type));
    } else if (op == SSA_CALL || op == SSA_CALL_ADDRESS) {
        text_print(text, "v%u = ", value);
    }
    if (op == SSA_WASM || op == SSA_WASM_TAIL_CALL) {
        print_wasm_operation(text, &function->wasm_operations.items[instruction->index]);
    } else {
        text_print(text, "%s", ssa_op_name(op));
        print_immediates(text, function, instruction);
    }
    SsaOperands operands = ssa_operands(function, instruction);
    text_print(text, "%s", operands.count > 0 ? " " : "");
    print_operands(text, function, operands);
    if (op == SSA_CALL || op == SSA_CALL_ADDRESS) {
        print_roots(text, function, instruction->call.roots);
    } else if (ssa_op_has(op, SSA_TERMINATES)) {
        print_successors(text, function, instruction);
    }
}

static void print_block(Text *text, const SsaFunction *function, BlockId id) {
    const SsaBlock *block = ssa_block(function, id);
    text_print(text, "b%u:", id);
    if (function->layout.count > 0) {
        text_print(text, " frequency=%.3g%s", (double)block->frequency,
                   block->is_cold ? " cold" : "");
        if (block->loop != NO_BLOCK) {
            text_print(text, " loop=b%u", block->loop);
        }
    } else if (block->is_loop_header) {
        text_print(text, " loop");
    }
    text_print(text, "\n");
    for (SsaValue value = block->first; value < block->end; value++) {
        SsaOp op = ssa_at(function, value)->op;
        if (op != SSA_NOTHING && op != SSA_CONSTANT) {
            text_print(text, "    ");
            ssa_print_instruction(text, function, value);
            text_print(text, "\n");
        }
    }
}

void ssa_print(Text *text, const SsaFunction *function) {
    if (function->frame_bytes != 0) {
        text_print(text, "frame: %u bytes\n", function->frame_bytes);
    }
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        print_block(text, function, function->layout.count > 0 ? function->layout.items[i] : i);
    }
}
