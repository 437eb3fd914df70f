// Instructions on structs and arrays.
#include "decode/body/decoder.h"
#include "wasm/abi/fuel.h"

static const char *form_name(const DefinedType *type) {
    return type->form == FORM_ARRAY ? "array" : "field";
}

static void check_extension(const BodyDecoder *body, Opcode opcode, const DefinedType *type,
                            FieldType field) {
    bool extends = opcode != OPCODE_STRUCT_GET && opcode != OPCODE_ARRAY_GET;
    if (extends != type_is_packed(field.type)) {
        REJECT(body, "%s is %s: %s cannot read %s", form_name(type),
               extends ? "unpacked" : "packed", opcode_info(opcode)->mnemonic,
               type_name(field.type).text);
    }
}

static void check_mutable(const BodyDecoder *body, const DefinedType *type, FieldType field) {
    if (!field.is_mutable) {
        REJECT(body, "immutable %s of type %u cannot be written", form_name(type), type->canonical);
    }
}

// Pops `count` initial values, and builds the allocation.
static void allocate(BodyDecoder *body, const SsaWasmOperation *operation, uint32_t count) {
    const DefinedType *type = &body->module->types[operation->index];
    for (uint32_t index = count; index-- > 0;) {
        if (body->height == body->floor && innermost(body)->is_unreachable) {
            break;
        }
        pop_operand(body, type_unpacked(type->fields[type->form == FORM_ARRAY ? 0 : index].type));
    }
    ValueType result = REFERENCE_TYPE(heap_of_index(operation->index));
    if (flow_builds_plain(&body->flow) && count > MOST_PLAIN_OPERANDS) {
        push_operand(body, result, plain_allocate(body, operation->index, count));
    } else {
        finish_operation(body, operation, count, result);
    }
}

void decode_struct_instruction(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation operation = {.opcode = opcode};
    operation.index = read_type_index(&body->reader, body->module, FORM_STRUCT);
    const DefinedType *type = &body->module->types[operation.index];
    if (opcode == OPCODE_STRUCT_NEW) {
        allocate(body, &operation, type->field_count);
        return;
    }
    if (opcode == OPCODE_STRUCT_NEW_DEFAULT) {
        check_fields_have_defaults(&body->reader, body->place, type);
        // It is paid for with its run of instructions, since lowering drops a struct without a use.
        if (body->flow.is_live && body->build->is_metered) {
            body->flow.builder->function->wasm_operations.items[body->charge_index].offset +=
                fuel_for_bytes((uint64_t)type->field_count * SLOT_BYTES);
        }
        allocate(body, &operation, 0);
        return;
    }
    operation.second_index = read_index(&body->reader, type->field_count, "field");
    FieldType field = type->fields[operation.second_index];
    ValueType object = NULLABLE_TYPE(heap_of_index(operation.index));
    if (opcode == OPCODE_STRUCT_SET) {
        check_mutable(body, type, field);
        APPLY(body, &operation, NO_RESULT, object, type_unpacked(field.type));
    } else {
        check_extension(body, opcode, type, field);
        APPLY(body, &operation, type_unpacked(field.type), object);
    }
}

// Reads the data or element segment from which an array is filled.
static uint32_t read_source_segment(BodyDecoder *body, Opcode opcode, StorageType element) {
    uint32_t segment = read_u32(&body->reader);
    if (opcode_info(opcode)->immediate == IMMEDIATE_TYPE_ELEMENT) {
        check_element_index(body, segment, element);
    } else if (type_is_reference(element)) {
        REJECT(body, "array type is not numeric or vector: it holds %s", type_name(element).text);
    } else {
        check_data_index(body, segment);
    }
    return segment;
}

static void decode_array_write(BodyDecoder *body, SsaWasmOperation *operation) {
    const DefinedType *types = body->module->types;
    FieldType element = types[operation->index].fields[0];
    ValueType array = NULLABLE_TYPE(heap_of_index(operation->index));
    check_mutable(body, &types[operation->index], element);
    switch (operation->opcode) {
    case OPCODE_ARRAY_SET:
        APPLY(body, operation, NO_RESULT, array, TYPE_I32, type_unpacked(element.type));
        break;
    case OPCODE_ARRAY_FILL:
        APPLY(body, operation, NO_RESULT, array, TYPE_I32, type_unpacked(element.type), TYPE_I32);
        break;
    case OPCODE_ARRAY_COPY: {
        TypeIndex source = read_type_index(&body->reader, body->module, FORM_ARRAY);
        if (!type_is_subtype(types, types[source].fields[0].type, element.type)) {
            REJECT(body, "array types do not match: a copy of %s into %s",
                   type_name(types[source].fields[0].type).text, type_name(element.type).text);
        }
        operation->second_index = source;
        APPLY(body, operation, NO_RESULT, array, TYPE_I32, NULLABLE_TYPE(heap_of_index(source)),
              TYPE_I32, TYPE_I32);
        break;
    }
    default:
        operation->second_index = read_source_segment(body, operation->opcode, element.type);
        APPLY(body, operation, NO_RESULT, array, TYPE_I32, TYPE_I32, TYPE_I32);
        break;
    }
}

void decode_array_instruction(BodyDecoder *body, Opcode opcode) {
    SsaWasmOperation operation = {.opcode = opcode};
    if (opcode == OPCODE_ARRAY_LEN) {
        APPLY(body, &operation, TYPE_I32, NULLABLE_TYPE(HEAP_ARRAY));
        return;
    }
    operation.index = read_type_index(&body->reader, body->module, FORM_ARRAY);
    const DefinedType *type = &body->module->types[operation.index];
    FieldType element = type->fields[0];
    HeapType heap = heap_of_index(operation.index);
    switch (opcode) {
    case OPCODE_ARRAY_NEW:
        APPLY(body, &operation, REFERENCE_TYPE(heap), type_unpacked(element.type), TYPE_I32);
        break;
    case OPCODE_ARRAY_NEW_DEFAULT:
        check_fields_have_defaults(&body->reader, body->place, type);
        APPLY(body, &operation, REFERENCE_TYPE(heap), TYPE_I32);
        break;
    case OPCODE_ARRAY_NEW_FIXED:
        operation.second_index = read_fixed_array_length(&body->reader);
        allocate(body, &operation, operation.second_index);
        break;
    case OPCODE_ARRAY_NEW_DATA:
    case OPCODE_ARRAY_NEW_ELEM:
        operation.second_index = read_source_segment(body, opcode, element.type);
        APPLY(body, &operation, REFERENCE_TYPE(heap), TYPE_I32, TYPE_I32);
        break;
    case OPCODE_ARRAY_GET:
    case OPCODE_ARRAY_GET_S:
    case OPCODE_ARRAY_GET_U:
        check_extension(body, opcode, type, element);
        APPLY(body, &operation, type_unpacked(element.type), NULLABLE_TYPE(heap), TYPE_I32);
        break;
    default:
        decode_array_write(body, &operation);
        break;
    }
}
