// Encodes values as the instructions that push them, and lists of references as element segments.
#include "decode/module/types.h"
#include "runtime/instance/snapshot/writer.h"

void put_instruction(Output *output, Opcode opcode, uint32_t index) {
    put_opcode(output, opcode);
    put_unsigned(output, index);
}

void put_integer(Output *output, bool is_64, uint64_t value) {
    put_opcode(output, is_64 ? OPCODE_I64_CONST : OPCODE_I32_CONST);
    put_signed(output, is_64 ? (int64_t)value : (int32_t)value);
}

void put_heap(Output *output, HeapType heap) {
    if (heap_is_defined(heap)) {
        put_signed(output, heap_index(heap));
    } else {
        put_byte(output, abstract_heap_codes[heap]);
    }
}

void put_type(Output *output, ValueType type) {
    if (!type_is_nullable(type) || heap_is_defined(type_heap(type))) {
        put_byte(output, type_is_nullable(type) ? TYPE_CODE_REF_NULL : TYPE_CODE_REF);
    }
    put_heap(output, type_heap(type));
}

// In a constant expression the global's own type is precise enough, since the same was done before.
static void put_node(Writer *writer, Output *output, ValueType type, uint32_t index) {
    const Node *node = &writer->nodes.items[index];
    ValueType held = node->global != NO_INDEX ? node->global_type : TYPE_ANYREF;
    if (node->global != NO_INDEX) {
        put_instruction(output, OPCODE_GLOBAL_GET, node->global);
    } else {
        put_instruction(output, OPCODE_GLOBAL_GET, writer->module->global_count + ADDED_NODES);
        put_number(writer, output, false, index);
        put_instruction(output, OPCODE_ARRAY_GET, writer->module->type_count + ADDED_ARRAY_TYPE);
    }
    bool is_held_external = type_heap(held) == HEAP_EXTERN;
    bool is_wanted_external = type_heap(type) == HEAP_EXTERN;
    if (is_held_external != is_wanted_external) {
        put_opcode(output,
                   is_held_external ? OPCODE_ANY_CONVERT_EXTERN : OPCODE_EXTERN_CONVERT_ANY);
    }
    if (output != &writer->code) {
        return;
    }
    if (!is_wanted_external && type_heap(type) != HEAP_ANY && !node_is_exception(node)) {
        put_opcode(output, OPCODE_REF_CAST);
        put_heap(output, type_heap(type));
    } else if (!type_is_nullable(type)) {
        put_opcode(output, OPCODE_REF_AS_NON_NULL);
    }
}

static void put_reference(Writer *writer, Output *output, ValueType type, Value value) {
    if (value_has_node(writer, type, value)) {
        put_node(writer, output, type, value.index);
    } else if (value.index != NO_INDEX) {
        put_instruction(output, OPCODE_REF_FUNC, value.index);
        writer->function_uses[value.index] |=
            output == &writer->code ? FUNCTION_NAMED_IN_CODE : FUNCTION_DECLARED;
    } else if (value.raw.ref == 0) {
        put_opcode(output, OPCODE_REF_NULL);
        put_heap(output, type_heap(type));
    } else {
        put_number(writer, output, false, (uint32_t)value.raw.ref >> 1);
        put_opcode(output, OPCODE_REF_I31);
        if (type_heap(type) == HEAP_EXTERN) {
            put_opcode(output, OPCODE_EXTERN_CONVERT_ANY);
        }
    }
}

void put_value(Writer *writer, Output *output, StorageType type, Value value) {
    if (type_is_reference(type)) {
        put_reference(writer, output, type, value);
    } else if ((type == TYPE_F32 || type == TYPE_F64) && output == &writer->code) {
        put_number(writer, output, type == TYPE_F64, value.raw.u64);
        put_opcode(output,
                   type == TYPE_F32 ? OPCODE_F32_REINTERPRET_I32 : OPCODE_F64_REINTERPRET_I64);
    } else if (type == TYPE_F32 || type == TYPE_F64 || type == TYPE_V128) {
        put_opcode(output, type == TYPE_F32   ? OPCODE_F32_CONST
                           : type == TYPE_F64 ? OPCODE_F64_CONST
                                              : OPCODE_V128_CONST);
        put_bytes(output, (Bytes){(const uint8_t *)&value.raw, storage_size(type)});
    } else {
        put_number(writer, output, type == TYPE_I64, value.raw.u64);
    }
}

// It takes the oldest form that will do, so a module gains no need for a newer feature.
void put_elements(Writer *writer, Output *output, SegmentPlace place, ValueType type,
                  const uint64_t *references, uint32_t count) {
    bool has_expressions = type != REFERENCE_TYPE(HEAP_FUNC);
    bool is_active = place.mode == SEGMENT_ACTIVE;
    bool has_index = is_active ? place.table != 0 || (has_expressions && type != TYPE_FUNCREF)
                               : place.mode == SEGMENT_DECLARATIVE;
    put_byte(output, (is_active ? 0 : SEGMENT_NOT_ACTIVE) | (has_index ? SEGMENT_HAS_INDEX : 0) |
                         (has_expressions ? SEGMENT_HAS_EXPRESSIONS : 0));
    if (is_active) {
        if (has_index) {
            put_unsigned(output, place.table);
        }
        put_integer(output, writer->module->tables[place.table].limits.is_64, place.offset);
        put_opcode(output, OPCODE_END);
    }
    if (has_expressions && (has_index || !is_active)) {
        put_type(output, type);
    } else if (has_index || !is_active) {
        put_byte(output, EXTERN_FUNCTION);
    }
    put_unsigned(output, count);
    for (uint32_t index = 0; index < count; index++) {
        Value value = value_at(writer, type, &references[index]);
        if (has_expressions) {
            put_value(writer, output, type, value);
            put_opcode(output, OPCODE_END);
        } else {
            put_unsigned(output, value.index);
            writer->function_uses[value.index] |= FUNCTION_DECLARED;
        }
    }
}
