// Turns an X64Operation into a machine instruction, with the constraints that its form implies.
#include "munch/x64/tiles.h"

enum {
    // Far less than a load of its own, yet enough to prefer the plainer of two equal covers.
    WEIGHT_MEMORY_OPERAND = 1,
    WEIGHT_CONSUMER = WEIGHT_SIMPLE,
};

static void set_detail(MachineInstruction *instruction, X64Detail detail) {
    memcpy(&instruction->detail, &detail, sizeof detail);
}

MachineInstruction *x64_begin(Match *match, const X64Operation *operation) {
    const X64Source *source = &operation->source;
    bool is_memory = x64_is_memory(source->space);
    unsigned weight = x64_opcode_info[operation->opcode].weight * WEIGHT_SIMPLE +
                      (is_memory ? WEIGHT_MEMORY_OPERAND : 0);
    MachineInstruction *instruction = tile_instruction(match, operation->opcode, weight);
    set_detail(instruction, (X64Detail){.size = operation->size,
                                        .space = source->space,
                                        .has_base = is_memory & (source->base != NO_VREG),
                                        .has_index = is_memory & (source->index != NO_VREG),
                                        .scale = source->scale,
                                        .locks = operation->locks});
    instruction->immediate =
        (int64_t)((uint64_t)source->displacement << 32 | (uint32_t)operation->immediate);
    if (source->space == X64_FRAME) {
        instruction->flags |= MACHINE_NEEDS_FRAME;
    }
    return instruction;
}

MachineInstruction *x64_begin_consumer(Match *match, X64Consumer consumer,
                                       const X64Condition *condition) {
    MachineInstruction *instruction = x64_begin(match, &condition->test);
    X64Detail detail = x64_detail(instruction);
    detail.consumer = consumer;
    detail.condition = condition->code;
    set_detail(instruction, detail);
    match->weight += WEIGHT_CONSUMER;
    return instruction;
}

ALWAYS_INLINE void add_source(Match *match, X64Source source) {
    if (source.space == X64_VALUE) {
        tile_operand(match, OPERAND_USE_ANY, source.base);
        return;
    }
    if (source.base != NO_VREG) {
        tile_operand(match, OPERAND_USE, source.base)->is_guest_address = source.space == X64_GUEST;
    }
    if (source.index != NO_VREG) {
        tile_use(match, source.index);
    }
}

void x64_add_source(Match *match, X64Source source) {
    add_source(match, source);
}

static void add_tied(Match *match, Vreg result, Vreg value) {
    tile_operand(match, OPERAND_DEFINE_TIED, result);
    tile_operand(match, OPERAND_USE_TIED, value);
}

void x64_add_operands(Match *match, const X64Operation *operation) {
    const X64OpcodeInfo *info = &x64_opcode_info[operation->opcode];
    X64Source source = operation->source;
    if (source.space == X64_VALUE && (info->traits & X64_REGISTER_ONLY) != 0) {
        source.space = X64_VALUE_IN_REGISTER;
    }
    switch (info->form) {
    case X64_FORM_BLEND:
        tile_define(match, operation->result);
        tile_use(match, operation->second);
        tile_use(match, operation->first);
        break;
    case X64_FORM_BINARY:
        tile_define(match, operation->result);
        tile_use(match, operation->first);
        break;
    case X64_FORM_TIED:
    case X64_FORM_TIED_REVERSED:
        add_tied(match, operation->result, operation->first);
        break;
    case X64_FORM_ACCUMULATE:
        add_tied(match, operation->result, operation->first);
        tile_use(match, operation->second);
        break;
    case X64_FORM_MODIFY:
    case X64_FORM_IN_OPCODE:
        if (!x64_is_memory(source.space)) {
            add_tied(match, operation->result, source.base);
            return;
        }
        break;
    case X64_FORM_EXTRACT:
        if (x64_is_memory(source.space)) {
            tile_use(match, operation->first);
        } else {
            tile_define(match, operation->result);
            source.space = X64_VALUE_IN_REGISTER;
        }
        break;
    case X64_FORM_READ:
        tile_use(match, operation->first);
        break;
    case X64_FORM_DIGIT:
        break;
    default:
        tile_define(match, operation->result);
        break;
    }
    add_source(match, source);
}

MachineInstruction *x64_write(Match *match, const X64Operation *operation) {
    const X64OpcodeInfo *info = &x64_opcode_info[operation->opcode];
    MachineInstruction *instruction = x64_begin(match, operation);
    // Exchanging the operands buys something only where one of them is overwritten.
    if (info->form == X64_FORM_TIED && (info->traits & X64_COMMUTES) != 0 &&
        operation->source.space == X64_VALUE) {
        instruction->flags |= MACHINE_COMMUTES;
    }
    x64_add_operands(match, operation);
    return instruction;
}

static Vreg write_with_result(Match *match, X64Operation *operation, SsaType temporary_type) {
    if (operation->result == X64_TEMPORARY) {
        operation->result = tile_new_vreg(match, temporary_type);
    }
    x64_write(match, operation);
    return operation->result;
}

Vreg x64_integer(Match *match, X64Operation operation) {
    return write_with_result(match, &operation, operation.size == 8 ? SSA_I64 : SSA_I32);
}

Vreg x64_binary_with(Match *match, Vreg result, X64Opcode opcode, Vreg first, Vreg source,
                     int immediate) {
    X64Operation operation = {.opcode = opcode,
                              .result = result,
                              .first = first,
                              .source = x64_value(source),
                              .immediate = immediate};
    return write_with_result(match, &operation, x64_vector_type(match));
}

Vreg x64_binary(Match *match, Vreg result, X64Opcode opcode, Vreg first, Vreg source) {
    return x64_binary_with(match, result, opcode, first, source, 0);
}

Vreg x64_unary_with(Match *match, Vreg result, X64Opcode opcode, Vreg source, int immediate) {
    return x64_binary_with(match, result, opcode, NO_VREG, source, immediate);
}

Vreg x64_unary(Match *match, Vreg result, X64Opcode opcode, Vreg source) {
    return x64_unary_with(match, result, opcode, source, 0);
}

Vreg x64_blend(Match *match, Vreg result, X64Opcode opcode, Vreg mask, Vreg if_set, Vreg if_clear) {
    bool is_scalar = if_set < match->ssa->instructions.count &&
                     !ssa_type_is_vector(tile_at(match, if_set)->type);
    X64Operation operation = {.opcode = opcode,
                              .result = result,
                              .first = if_clear,
                              .second = mask,
                              .source = is_scalar ? x64_in_register(if_set) : x64_value(if_set)};
    return write_with_result(match, &operation, x64_vector_type(match));
}

Vreg x64_splat(Match *match, X64Lane lane, uint64_t bits) {
    uint64_t lane_mask = UINT64_MAX >> (64 - (8 << lane));
    uint64_t half = (bits & lane_mask) * (UINT64_MAX / lane_mask);
    return tile_constant(match, SSA_V128, half, half);
}

Vreg x64_splat_float(Match *match, X64Precision precision, double value) {
    uint64_t bits = 0;
    if (precision == X64_SINGLE) {
        float single = (float)value;
        memcpy(&bits, &single, sizeof single);
    } else {
        memcpy(&bits, &value, sizeof value);
    }
    return x64_splat(match, X64_DOUBLEWORDS + precision, bits);
}
