// The loop over a body's instructions, and the routines of those that only compute: locals,
// constants, select, and scalar, vector and wide arithmetic.
#include "decode/body/codes.h"
#include "decode/body/decoder.h"

// The most common instructions have a table of their own, in the decoder's terms.
typedef struct ScalarSignature {
    uint8_t operation;
    uint8_t result;
    uint8_t operand; // both operands of a binary operation have this type
} ScalarSignature;

static const ScalarSignature scalar_signatures[OPCODE_COUNT] = {
#define SCALAR_OPCODE(name, text, prefix, code, operation, result, first, second) \
    [OPCODE_##name] = {SSA_##operation, TYPE_##result, TYPE_##first},
#include "wasm/opcodes.def"
};

static const uint16_t vector_operations[OPCODE_COUNT] = {
#define VECTOR_OPCODE(name, ...) [OPCODE_##name] = SSA_##name,
#include "wasm/vector_opcodes.def"
};

// For inlining: how many machine instructions it becomes, beyond one.
// clang-format off
static const int8_t extra_weights[OPCODE_COUNT] = {
    [OPCODE_NOP] = -1, [OPCODE_BLOCK] = -1, [OPCODE_END] = -1, [OPCODE_DROP] = -1,
    [OPCODE_LOCAL_GET] = -1, [OPCODE_LOCAL_SET] = -1, [OPCODE_LOCAL_TEE] = -1,
    [OPCODE_I32_CONST] = -1, [OPCODE_I64_CONST] = -1, [OPCODE_REF_NULL] = -1,
    [OPCODE_CALL] = 2, [OPCODE_CALL_REF] = 6, [OPCODE_CALL_INDIRECT] = 8, [OPCODE_BR_TABLE] = 8,
    [OPCODE_MEMORY_COPY] = 16, [OPCODE_MEMORY_FILL] = 16, [OPCODE_STRUCT_NEW] = 6,
    [OPCODE_ARRAY_NEW] = 16, [OPCODE_ARRAY_NEW_DEFAULT] = 16, [OPCODE_ARRAY_NEW_FIXED] = 8,
};
// clang-format on

ALWAYS_INLINE void decode_scalar(BodyDecoder *body, Opcode opcode, uint32_t count) {
    ScalarSignature signature = scalar_signatures[opcode];
    const SsaValue *operands =
        pop_operands(body, (ValueType[]){signature.operand, signature.operand}, count);
    SsaValue value = NO_VALUE;
    if (body->flow.is_live) {
        SsaBuilder *builder = body->flow.builder;
        SsaType type = ssa_type_of(NULL, signature.result);
        value = count == 1
                    ? ssa_unary(builder, signature.operation, type, operands[0])
                    : ssa_binary(builder, signature.operation, type, operands[0], operands[1]);
    }
    push_operand(body, signature.result, value);
}

// A scalar load or store in the form that nearly all have. decode_access takes any other.
ALWAYS_INLINE void decode_usual_access(BodyDecoder *body, Opcode opcode, bool is_store) {
    Reader *reader = &body->reader;
    const OpcodeInfo *info = opcode_info(opcode);
    bool is_usual = body->has_usual_memory && reader->next < reader->end &&
                    read_byte(reader, "an alignment") <= __builtin_ctz(info->access_size);
    uint64_t offset = is_usual ? read_often_long(reader, 64) : UINT64_MAX;
    if (UNLIKELY(offset > UINT32_MAX)) {
        reader->next = body->place + 1;
        decode_access(body, opcode);
        return;
    }
    ValueType type = number_type_of_code(is_store ? info->operands[1] : info->result);
    const SsaValue *operands = pop_operands(body, (ValueType[]){TYPE_I32, type}, 1 + is_store);
    SsaValue value = NO_VALUE;
    if (body->flow.is_live) {
        SsaWasmOperation access = {.opcode = opcode, .offset = offset};
        value =
            ssa_wasm(body->flow.builder, SSA_WASM, is_store ? SSA_VOID : ssa_type_of(NULL, type),
                     &access, operands, 1 + is_store);
    }
    if (!is_store) {
        push_operand(body, type, value);
    }
}

ALWAYS_INLINE void push_constant(BodyDecoder *body, ValueType type, uint64_t bits) {
    push_operand(body, type,
                 body->flow.is_live
                     ? ssa_constant(body->flow.builder, ssa_type_of(NULL, type), bits)
                     : NO_VALUE);
}

static void decode_v128_const(BodyDecoder *body) {
    SsaVector vector;
    memcpy(vector.bytes, read_bytes(&body->reader, sizeof vector, "a vector"), sizeof vector);
    push_operand(body, TYPE_V128,
                 body->flow.is_live ? ssa_vector_constant(body->flow.builder, &vector) : NO_VALUE);
}

static const SsaValue *pop_fixed_operands(BodyDecoder *body, const OpcodeInfo *info) {
    ValueType types[OPCODE_MAX_OPERANDS];
    for (uint32_t index = 0; index < OPCODE_MAX_OPERANDS; index++) {
        types[index] = number_type_of_code(info->operands[index]);
    }
    return pop_operands(body, types, info->operand_count);
}

static void decode_vector(BodyDecoder *body, Opcode opcode) {
    const OpcodeInfo *info = opcode_info(opcode);
    SsaVector lanes = {0};
    if (info->immediate == IMMEDIATE_LANE) {
        lanes.bytes[0] = read_lane(body, info->lane_count);
    } else if (info->immediate == IMMEDIATE_SHUFFLE) {
        for (size_t index = 0; index < sizeof lanes; index++) {
            lanes.bytes[index] = read_lane(body, 2 * sizeof lanes);
        }
    }
    const SsaValue *operands = pop_fixed_operands(body, info);
    ValueType result = number_type_of_code(info->result);
    SsaValue value = NO_VALUE;
    if (body->flow.is_live) {
        value = info->immediate == IMMEDIATE_SHUFFLE
                    ? ssa_shuffle(body->flow.builder, operands[0], operands[1], &lanes)
                    : ssa_vector_operation(body->flow.builder, vector_operations[opcode],
                                           ssa_type_of(NULL, result), operands, lanes.bytes[0]);
    }
    push_operand(body, result, value);
}

static void decode_wide(BodyDecoder *body, Opcode opcode) {
    const OpcodeInfo *info = opcode_info(opcode);
    const SsaValue *operands = pop_fixed_operands(body, info);
    SsaValue value = NO_VALUE;
    if (body->flow.is_live) {
        value = ssa_wasm(body->flow.builder, SSA_WASM, SSA_VOID,
                         &(SsaWasmOperation){.opcode = opcode}, operands, info->operand_count);
    }
    push_results(body, value, (ValueType[]){TYPE_I64, TYPE_I64}, 2);
}

static void decode_fence(BodyDecoder *body) {
    if (read_byte(&body->reader, "a memory order") != 0) {
        MALFORMED(&body->reader, body->reader.next - 1, "zero byte expected after atomic.fence");
    }
    finish_operation(body, &(SsaWasmOperation){.opcode = OPCODE_ATOMIC_FENCE}, 0, NO_RESULT);
}

// The type of the first two operands of a select that does not state it.
static ValueType infer_select_type(const BodyDecoder *body) {
    ValueType type = TYPE_BOTTOM;
    for (size_t depth = 2; depth <= 3 && body->floor + depth <= body->height; depth++) {
        type = type == TYPE_BOTTOM ? body->types[body->height - depth] : type;
    }
    if (type_is_reference(type)) {
        REJECT(body, "type mismatch: a select of %s must state its type", type_name(type).text);
    }
    return type;
}

static ValueType read_select_type(BodyDecoder *body) {
    uint32_t count = read_u32(&body->reader);
    if (count != 1) {
        REJECT(body, "invalid result arity: select gives one value, not %u", count);
    }
    return read_value_type(&body->reader, body->module);
}

static void decode_select(BodyDecoder *body, Opcode opcode) {
    ValueType type = opcode == OPCODE_SELECT ? infer_select_type(body) : read_select_type(body);
    const SsaValue *operands = pop_operands(body, (ValueType[]){type, type, TYPE_I32}, 3);
    push_operand(body, type,
                 body->flow.is_live
                     ? ssa_select(body->flow.builder, operands[2], operands[0], operands[1])
                     : NO_VALUE);
}

ALWAYS_INLINE void decode_local_get(BodyDecoder *body) {
    Local *local = read_local(body);
    if (UNLIKELY(!local->is_set)) {
        REJECT(body, "uninitialized local %td: %s has no default value", local - body->locals,
               type_name(local->type).text);
    }
    push_operand(body, local->type, flow_read(&body->flow, local));
}

ALWAYS_INLINE void decode_local_set(BodyDecoder *body, bool keeps_operand) {
    Local *local = read_local(body);
    body->writes_locals = true;
    flow_write(&body->flow, local, pop_operand(body, local->type));
    if (UNLIKELY(!local->is_set)) {
        local->is_set = true;
        VECTOR_PUSH(body->arena, &body->newly_set, local);
    }
    if (keeps_operand) {
        push_types(body, &local->type, 1);
    }
}

static void decode_unreachable(BodyDecoder *body) {
    flow_trap(&body->flow, TRAP_UNREACHABLE);
    mark_unreachable(body);
}

// The instructions that compilers emit rarely, or only for some languages. A range is a group of
// neighbouring rows of opcodes.def.
__attribute__((noinline)) static void decode_uncommon(BodyDecoder *body, Opcode opcode) {
    switch (opcode) {
    case OPCODE_NOP:
        return;
    case OPCODE_RETURN_CALL:
    case OPCODE_RETURN_CALL_INDIRECT:
    case OPCODE_RETURN_CALL_REF:
        decode_tail_call(body, opcode);
        return;
    case OPCODE_THROW:
    case OPCODE_THROW_REF:
    case OPCODE_TRY_TABLE ... OPCODE_CATCH_ALL:
        decode_exception_instruction(body, opcode);
        return;
    case OPCODE_CONT_NEW ... OPCODE_SWITCH:
        decode_continuation_instruction(body, opcode);
        return;
    case OPCODE_TABLE_GET ... OPCODE_TABLE_FILL:
        decode_table_instruction(body, opcode);
        return;
    case OPCODE_MEMORY_SIZE ... OPCODE_MEMORY_FILL:
        decode_memory_instruction(body, opcode);
        return;
    case OPCODE_REF_NULL ... OPCODE_BR_ON_NON_NULL:
    case OPCODE_REF_TEST ... OPCODE_I31_GET_U:
        decode_reference_instruction(body, opcode);
        return;
    case OPCODE_STRUCT_NEW ... OPCODE_STRUCT_SET:
        decode_struct_instruction(body, opcode);
        return;
    case OPCODE_ARRAY_NEW ... OPCODE_ARRAY_INIT_ELEM:
        decode_array_instruction(body, opcode);
        return;
    case OPCODE_I32_TRUNC_SAT_F32_S ... OPCODE_I64_TRUNC_SAT_F64_U:
        decode_scalar(body, opcode, 1);
        return;
    case OPCODE_ATOMIC_FENCE:
        decode_fence(body);
        return;
    case OPCODE_V128_CONST:
        decode_v128_const(body);
        return;
#define WIDE_OPCODE(name, ...) case OPCODE_##name:
#include "wasm/opcodes.def"
        decode_wide(body, opcode);
        return;
#define MEMORY_OPCODE(name, ...) case OPCODE_##name:
#include "wasm/opcodes.def"
        decode_access(body, opcode);
        return;
    default:
        decode_vector(body, opcode);
        return;
    }
}

// Each expands to the `case` label of a scalar opcode, or to nothing, by its second operand.
#define IF_UNARY_NONE(...) __VA_ARGS__
#define IF_UNARY_I32(...)
#define IF_UNARY_I64(...)
#define IF_UNARY_F32(...)
#define IF_UNARY_F64(...)
#define IF_BINARY_NONE(...)
#define IF_BINARY_I32(...) __VA_ARGS__
#define IF_BINARY_I64(...) __VA_ARGS__
#define IF_BINARY_F32(...) __VA_ARGS__
#define IF_BINARY_F64(...) __VA_ARGS__

// The jump is often mispredicted. Going by the byte finds that out one load sooner.
ALWAYS_INLINE void decode_instruction(BodyDecoder *body, Opcode opcode, uint8_t first_byte) {
    Reader *reader = &body->reader;
    switch (first_byte) {
    case CODE_LOCAL_GET:
        decode_local_get(body);
        return;
    case CODE_LOCAL_SET:
        decode_local_set(body, false);
        return;
    case CODE_LOCAL_TEE:
        decode_local_set(body, true);
        return;
    case CODE_GLOBAL_GET:
    case CODE_GLOBAL_SET:
        decode_global_instruction(body, opcode);
        return;
    case CODE_I32_CONST:
        body->last_constant = body->place;
        push_constant(body, TYPE_I32, (uint32_t)read_often_long_signed(reader, 32));
        return;
    case CODE_I64_CONST:
        push_constant(body, TYPE_I64, (uint64_t)read_integer(reader, 64));
        return;
    case CODE_F32_CONST:
        push_constant(body, TYPE_F32, read_fixed(reader, sizeof(float)));
        return;
    case CODE_F64_CONST:
        push_constant(body, TYPE_F64, read_fixed(reader, sizeof(double)));
        return;
#define SCALAR_OPCODE(name, text, prefix, code, operation, result, first, second) \
    IF_UNARY_##second(IF_ONE_BYTE_##prefix(case (code) :))
#include "wasm/opcodes.def"
        decode_scalar(body, opcode, 1);
        return;
#define SCALAR_OPCODE(name, text, prefix, code, operation, result, first, second) \
    IF_BINARY_##second(IF_ONE_BYTE_##prefix(case (code) :))
#include "wasm/opcodes.def"
        decode_scalar(body, opcode, 2);
        return;
    case CODE_I32_LOAD ... CODE_I64_LOAD32_U:
        decode_usual_access(body, opcode, false);
        return;
    case CODE_I32_STORE ... CODE_I64_STORE32:
        decode_usual_access(body, opcode, true);
        return;
    case CODE_DROP:
        pop_any(body);
        return;
    case CODE_SELECT:
    case CODE_SELECT_TYPED:
        decode_select(body, opcode);
        return;
    case CODE_BLOCK:
    case CODE_LOOP:
        decode_block(body, opcode);
        return;
    case CODE_IF:
        decode_if(body);
        return;
    case CODE_ELSE:
        decode_else(body);
        return;
    case CODE_END:
        decode_end(body);
        return;
    case CODE_BR:
        decode_br(body);
        return;
    case CODE_BR_IF:
        decode_br_if(body);
        return;
    case CODE_BR_TABLE:
        decode_br_table(body);
        return;
    case CODE_RETURN:
        decode_return(body);
        return;
    case CODE_UNREACHABLE:
        decode_unreachable(body);
        return;
    case CODE_CALL:
    case CODE_CALL_INDIRECT:
    case CODE_CALL_REF:
        decode_call(body, opcode);
        return;
    default:
        decode_uncommon(body, opcode);
        return;
    }
}

// One charge, at its start, pays for a run of instructions up to the next branch, label or call.
static void charge_fuel(BodyDecoder *body, Opcode opcode) {
    SsaBuilder *builder = body->flow.builder;
    if (opcode == OPCODE_END || opcode == OPCODE_ELSE) {
        return;
    }
    if (body->charged_block != builder->block) {
        SsaWasmOperation charge = {.opcode = WASM_CHARGE_FUEL};
        SsaValue value = ssa_wasm(builder, SSA_WASM, SSA_VOID, &charge, NULL, 0);
        body->charge_index = ssa_at(builder->function, value)->index;
        body->charged_block = builder->block;
    }
    builder->function->wasm_operations.items[body->charge_index].offset++;
}

__attribute__((noinline)) static void instrument(BodyDecoder *body, Opcode opcode) {
    if (body->build->is_metered) {
        charge_fuel(body, opcode);
    }
    if (body->build->counts) {
        count_instruction(body, opcode);
    }
}

// The reference interpreter reads on past the body, and its words depend on what it finds there.
static _Noreturn void raise_missing_end(const Reader *reader) {
    if (reader->end == reader->file.data + reader->file.size) {
        raise_unexpected_end(reader, "an instruction");
    }
    MALFORMED(reader, reader->end, "%s: the function stops before its last end",
              opcode_from_byte(*reader->end) == OPCODE_END ? "section size mismatch"
                                                           : "END opcode expected");
}

void decode_instructions(BodyDecoder *body, uint32_t depth) {
    Reader *reader = &body->reader;
    do {
        if (UNLIKELY(reader->next == reader->end)) {
            raise_missing_end(reader);
        }
        body->place = reader->next;
        uint8_t first_byte = *reader->next;
        Opcode opcode = read_opcode(reader);
        if (body->flow.is_live) {
            body->flow.builder->position =
                body->position_bias + (uint32_t)(body->place - reader->file.data);
            if (UNLIKELY(body->build->is_metered || body->build->counts)) {
                instrument(body, opcode);
            }
        } else {
            body->weight += 1 + extra_weights[opcode];
            if (UNLIKELY(body->checks_features)) {
                require_opcode(reader, body->place, body->module, opcode);
            }
        }
        decode_instruction(body, opcode, first_byte);
    } while (body->constructs.count > depth);
}
