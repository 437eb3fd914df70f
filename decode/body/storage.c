// Instructions on memories, tables, globals and segments.
#include <inttypes.h>

#include "decode/body/decoder.h"

static void check_index(const BodyDecoder *body, uint32_t index, uint32_t count,
                        const char *space) {
    if (UNLIKELY(index >= count)) {
        raise_unknown_index(&body->reader, body->place, space, index, count);
    }
}

static ValueType memory_address_type(const BodyDecoder *body, uint32_t memory) {
    check_index(body, memory, body->module->memory_count, "memory");
    return limits_address_type(&body->module->memories[memory].limits);
}

uint8_t read_lane(BodyDecoder *body, unsigned lane_count) {
    uint8_t lane = read_byte(&body->reader, "a lane");
    if (lane >= lane_count) {
        REJECT(body, "invalid lane index %u: expected one below %u", lane, lane_count);
    }
    return lane;
}

// Gives the type of the address.
static ValueType read_memory_argument(BodyDecoder *body, const OpcodeInfo *info,
                                      SsaWasmOperation *access) {
    Reader *reader = &body->reader;
    uint32_t alignment_log2 = read_u32(reader);
    if (UNLIKELY(alignment_log2 >= MEMARG_HAS_MEMORY)) {
        if (alignment_log2 >= 2 * MEMARG_HAS_MEMORY) {
            MALFORMED(reader, body->place, "malformed memop flags 0x%x", alignment_log2);
        }
        alignment_log2 -= MEMARG_HAS_MEMORY;
        access->index = read_u32(reader);
    }
    access->offset = read_u64(reader);

    ValueType address = memory_address_type(body, access->index);
    uint64_t alignment = (uint64_t)1 << alignment_log2;
    if (UNLIKELY(alignment != info->access_size) &&
        (alignment > info->access_size || opcode_is_atomic_access(info))) {
        REJECT(body, "%s: %s has %u, not %" PRIu64,
               opcode_is_atomic_access(info) ? "atomic alignment must be natural"
                                             : "alignment must not be larger than natural",
               info->mnemonic, info->access_size, alignment);
    }
    if (UNLIKELY(access->offset > UINT32_MAX) && address == TYPE_I32) {
        REJECT(body, "offset out of range: %" PRIu64 " in a 32-bit memory", access->offset);
    }
    return address;
}

void decode_access(BodyDecoder *body, Opcode opcode) {
    const OpcodeInfo *info = opcode_info(opcode);
    SsaWasmOperation access = {.opcode = opcode};
    ValueType address = read_memory_argument(body, info, &access);
    if (info->immediate == IMMEDIATE_MEMARG_LANE) {
        access.lane = read_lane(body, info->lane_count);
    }
    ValueType operands[] = {address, number_type_of_code(info->operands[1]),
                            number_type_of_code(info->operands[2])};
    pop_operands(body, operands, info->operand_count);
    finish_operation(body, &access, info->operand_count,
                     info->result_count > 0 ? number_type_of_code(info->result) : NO_RESULT);
}

void decode_global_instruction(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation operation = {.opcode = opcode};
    operation.index = read_index(&body->reader, body->module->global_count, "global");
    const Global *global = &body->module->globals[operation.index];
    if (opcode == OPCODE_GLOBAL_GET) {
        finish_operation(body, &operation, 0, global->type);
    } else if (global->is_mutable) {
        APPLY(body, &operation, NO_RESULT, global->type);
    } else {
        REJECT(body, "immutable global %u cannot be set", operation.index);
    }
}

void check_data_index(const BodyDecoder *body, uint32_t index) {
    if (!body->module->has_data_count) {
        MALFORMED(&body->reader, body->place, "data count section required");
    }
    check_index(body, index, body->module->data_count, "data segment");
}

void check_element_index(const BodyDecoder *body, uint32_t index, StorageType destination) {
    check_index(body, index, body->module->element_count, "elem segment");
    ValueType type = body->module->elements[index].type;
    if (!type_is_subtype(body->module->types, type, destination)) {
        REJECT(body, "type mismatch: elem segment %u holds %s, not %s", index, type_name(type).text,
               type_name(destination).text);
    }
}

// The type of a length that spans two memories or tables.
static ValueType narrower(ValueType first, ValueType second) {
    return first == TYPE_I32 ? first : second;
}

void decode_memory_instruction(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation operation = {.opcode = opcode, .index = read_u32(&body->reader)};
    if (opcode == OPCODE_DATA_DROP) {
        check_data_index(body, operation.index);
        finish_operation(body, &operation, 0, NO_RESULT);
        return;
    }
    if (opcode == OPCODE_MEMORY_INIT || opcode == OPCODE_MEMORY_COPY) {
        operation.second_index = read_u32(&body->reader);
    }
    ValueType address = memory_address_type(
        body, opcode == OPCODE_MEMORY_INIT ? operation.second_index : operation.index);
    switch (opcode) {
    case OPCODE_MEMORY_SIZE:
        finish_operation(body, &operation, 0, address);
        break;
    case OPCODE_MEMORY_GROW:
        APPLY(body, &operation, address, address);
        break;
    case OPCODE_MEMORY_FILL:
        APPLY(body, &operation, NO_RESULT, address, TYPE_I32, address);
        break;
    case OPCODE_MEMORY_COPY: {
        ValueType source = memory_address_type(body, operation.second_index);
        APPLY(body, &operation, NO_RESULT, address, source, narrower(address, source));
        break;
    }
    default:
        check_data_index(body, operation.index);
        APPLY(body, &operation, NO_RESULT, address, TYPE_I32, TYPE_I32);
        break;
    }
}

static Table *table_at(const BodyDecoder *body, uint32_t index) {
    check_index(body, index, body->module->table_count, "table");
    return &body->module->tables[index];
}

static void decode_table_copy(BodyDecoder *body, const SsaWasmOperation *copy, const Table *table) {
    const Table *source = table_at(body, copy->second_index);
    if (!type_is_subtype(body->module->types, source->element_type, table->element_type)) {
        REJECT(body, "type mismatch: table %u holds %s, not %s", copy->second_index,
               type_name(source->element_type).text, type_name(table->element_type).text);
    }
    ValueType to = limits_address_type(&table->limits);
    ValueType from = limits_address_type(&source->limits);
    APPLY(body, copy, NO_RESULT, to, from, narrower(to, from));
}

void decode_table_instruction(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation operation = {.opcode = opcode, .index = read_u32(&body->reader)};
    if (opcode == OPCODE_ELEM_DROP) {
        check_index(body, operation.index, body->module->element_count, "elem segment");
        finish_operation(body, &operation, 0, NO_RESULT);
        return;
    }
    if (opcode == OPCODE_TABLE_INIT || opcode == OPCODE_TABLE_COPY) {
        operation.second_index = read_u32(&body->reader);
    }
    Table *table =
        table_at(body, opcode == OPCODE_TABLE_INIT ? operation.second_index : operation.index);
    if (opcode != OPCODE_TABLE_GET && opcode != OPCODE_TABLE_SIZE) {
        atomic_store_explicit(&table->is_written, true, memory_order_relaxed);
    }
    ValueType address = limits_address_type(&table->limits);
    switch (opcode) {
    case OPCODE_TABLE_GET:
        if (heap_top(body->module->types, type_heap(table->element_type)) == HEAP_FUNC) {
            module_note_function_taken(body->module);
        }
        APPLY(body, &operation, table->element_type, address);
        break;
    case OPCODE_TABLE_SET:
        APPLY(body, &operation, NO_RESULT, address, table->element_type);
        break;
    case OPCODE_TABLE_SIZE:
        finish_operation(body, &operation, 0, address);
        break;
    case OPCODE_TABLE_GROW:
        APPLY(body, &operation, address, table->element_type, address);
        break;
    case OPCODE_TABLE_FILL:
        APPLY(body, &operation, NO_RESULT, address, table->element_type, address);
        break;
    case OPCODE_TABLE_COPY:
        decode_table_copy(body, &operation, table);
        break;
    default:
        check_element_index(body, operation.index, table->element_type);
        APPLY(body, &operation, NO_RESULT, address, TYPE_I32, TYPE_I32);
        break;
    }
}
