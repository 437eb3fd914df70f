// The client of the copier that lowers: it hands each instruction to its expansion.
#include "lower/expand/expand.h"

#include "lower/expand/expansions.h"

void define_results(Lowering *lowering, const SsaValue *values) {
    for (SsaValue source = lowering->copier.source + 1;; source++) {
        const SsaInstruction *result = ssa_at(input_of(lowering), source);
        if (result->op == SSA_RESULT) {
            define_copy(&lowering->copier, source, values[result->index]);
        } else if (result->op != SSA_CONSTANT) {
            return;
        }
    }
}

// The ranges follow the groups of opcodes.def.
static SsaValue expand_wasm(Lowering *lowering, const SsaWasmOperation *operation) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    if (info->opcode_class == OPCODE_CLASS_MEMORY) {
        return expand_memory_access(lowering, operation);
    }
    switch (operation->opcode) {
    case OPCODE_CALL ... OPCODE_RETURN_CALL_REF:
        expand_call(lowering, operation);
        return NO_VALUE;
    case OPCODE_GLOBAL_GET:
    case OPCODE_GLOBAL_SET:
        return expand_global(lowering, operation);
    case OPCODE_TABLE_GET ... OPCODE_TABLE_FILL:
        return expand_table(lowering, operation);
    case OPCODE_MEMORY_SIZE ... OPCODE_MEMORY_FILL:
    case OPCODE_ATOMIC_FENCE:
        return expand_whole_memory(lowering, operation);
    case OPCODE_REF_FUNC:
        return expand_function_reference(lowering, operation->index);
    case OPCODE_STRUCT_NEW ... OPCODE_STRUCT_SET:
        return expand_struct(lowering, operation);
    case OPCODE_ARRAY_NEW ... OPCODE_ARRAY_INIT_ELEM:
        return expand_array(lowering, operation);
    case OPCODE_THROW:
    case OPCODE_THROW_REF:
    case WASM_CAUGHT:
    case WASM_HAS_TAG:
    case WASM_PAYLOAD:
        return expand_exception(lowering, operation);
    case OPCODE_CONT_NEW ... OPCODE_SWITCH:
    case WASM_SEND:
    case WASM_RECEIVE:
        return expand_continuation(lowering, operation);
    case OPCODE_I64_ADD128 ... OPCODE_I64_MUL_WIDE_U:
        return expand_wide_arithmetic(lowering, operation);
    case WASM_POLL:
        expand_poll(lowering);
        return NO_VALUE;
    case WASM_COUNT:
        expand_count(lowering, operation);
        return NO_VALUE;
    case WASM_TABLE_CALLEE:
        return expand_table_callee(lowering, operation->index);
    case WASM_ENTRY_VALUE:
        return receive_entry_value(lowering, operation->index);
    case WASM_MOVE_LIST:
        return expand_move_list(lowering, operation);
    case WASM_CHARGE_FUEL:
        charge_fuel(lowering, make_word(lowering, operation->offset));
        return NO_VALUE;
    default:
        return expand_reference(lowering, operation);
    }
}

// A local that the decoder has put in the frame.
static SsaValue copy_frame_access(Lowering *lowering, const SsaInstruction *source) {
    uint32_t offset =
        ssa_at(input_of(lowering), source->operands[0])->index + source->access.offset;
    if (source->op == SSA_LOAD) {
        return make_load(lowering, copied_type(source->type), frame_place(lowering, offset),
                         source->access.size);
    }
    SsaValue value = copy_of(lowering, source->operands[1]);
    make_store(lowering, frame_place(lowering, offset), source->access.size, value);
    return NO_VALUE;
}

static SsaValue expand_operation(Lowering *lowering, const SsaInstruction *source,
                                 const SsaValue *operands) {
    SsaBuilder *builder = builder_of(lowering);
    SsaOp op = source->op;
    switch (op) {
    case SSA_DIV_S ... SSA_REM_U:
        return expand_division(lowering, op, operands[0], operands[1]);
    case SSA_TRUNC_S:
    case SSA_TRUNC_U:
        return expand_truncation(lowering, op, source->type, operands[0]);
    case SSA_TRUNC_SAT_S:
        return expand_saturation(lowering, source->type, operands[0]);
    case SSA_SELECT:
        return ssa_select(builder, operands[0], operands[1], operands[2]);
    case SSA_I8X16_SHUFFLE:
        return ssa_shuffle(builder, operands[0], operands[1],
                           &input_of(lowering)->vectors.items[source->index]);
    default:
        break;
    }
    if (op >= SSA_SCALAR_OP_COUNT) {
        SsaValue exact = lowering->facts->options.deterministic
                             ? expand_relaxed(lowering, op, operands)
                             : NO_VALUE;
        return exact != NO_VALUE
                   ? exact
                   : ssa_vector_operation(builder, op, source->type, operands, source->index);
    }
    return ssa_op_info[op].operand_count == 2
               ? ssa_binary(builder, op, source->type, operands[0], operands[1])
               : ssa_unary(builder, op, source->type, operands[0]);
}

// Any operation that only computes, or may also trap.
static SsaValue copy_operation(Lowering *lowering, const SsaInstruction *source) {
    SsaValue operands[SSA_INLINE_OPERANDS] = {0};
    for (unsigned i = 0; i < ssa_op_info[source->op].operand_count; i++) {
        operands[i] = copy_of(lowering, source->operands[i]);
    }
    SsaValue value = NO_VALUE;
    if (lowering->facts->rewrites[source->op] != 0) {
        value = apply_rewrites(lowering, source, operands);
    }
    if (value == NO_VALUE) {
        value = expand_operation(lowering, source, operands);
    }
    if (UNLIKELY(lowering->facts->options.deterministic)) {
        value = canonicalize_nans(lowering, source->op, value);
    }
    return value;
}

// The copier's client

static Lowering *lowering_of(Copier *copier) {
    return (Lowering *)copier;
}

static void copy_instruction(Copier *copier, const SsaInstruction *source) {
    Lowering *lowering = lowering_of(copier);
    SsaValue value = NO_VALUE;
    switch (source->op) {
    case SSA_PARAMETER:
    case SSA_ARGUMENT:
    case SSA_RESULT:
    case SSA_FRAME:
        return;
    case SSA_WASM:
        value = expand_wasm(lowering, &copier->input->wasm_operations.items[source->index]);
        break;
    case SSA_LOAD:
    case SSA_STORE:
        value = copy_frame_access(lowering, source);
        break;
    default:
        value = copy_operation(lowering, source);
        break;
    }
    if (value != NO_VALUE) {
        define_copy(copier, copier->source, value);
    }
}

static BlockId copy_terminator(Copier *copier, const SsaInstruction *source) {
    return expand_terminator(lowering_of(copier), source);
}

static void begin_loop(Lowering *lowering, BlockId header) {
    forget_contents(lowering);
    if (ssa_block(input_of(lowering), header)->loop_has_call) {
        enter_calling_loop(lowering);
    }
    mark_recurrences(lowering, header);
    open_counted_loop(lowering, header);
}

static void begin_block(Copier *copier, BlockId id) {
    Lowering *lowering = lowering_of(copier);
    const SsaBlock *block = ssa_block(copier->input, id);
    learn_branch(lowering);
    if (block->is_loop_header) {
        begin_loop(lowering, id);
    }
    // The results of a call that has a handler.
    SsaValue first = block->first;
    while (ssa_at(copier->input, first)->op == SSA_CONSTANT) {
        first++;
    }
    if (ssa_at(copier->input, first)->op == SSA_RESULT) {
        receive_results(lowering, ssa_at(copier->input, first)->operands[0], first);
    }
}

static SsaValue load_slot(Copier *copier, uint32_t slot) {
    Lowering *lowering = lowering_of(copier);
    return load_word(lowering, frame_place(lowering, slot));
}

static void store_slot(Copier *copier, uint32_t slot, SsaValue value) {
    Lowering *lowering = lowering_of(copier);
    store_word(lowering, frame_place(lowering, slot), value);
}

SsaFunction *expand_function(const SsaFunction *function, const ModuleFacts *facts,
                             const Roots *roots, OptimizationLog *log) {
    static const CopyClient client = {
        .copy_instruction = copy_instruction,
        .copy_terminator = copy_terminator,
        .begin_block = begin_block,
        .load_slot = load_slot,
        .store_slot = store_slot,
    };
    Lowering lowering = {.facts = facts, .roots = roots, .log = log};
    copier_init(&lowering.copier, function, roots->slots, &client);
    output_of(&lowering)->frame_bytes = roots->frame_bytes;
    receive_arguments(&lowering);
    return copy_function(&lowering.copier);
}
