// The runtime's half of the layouts in wasm/abi/objects.h and the convention in wasm/abi/abi.h.
#include "runtime/types/layout.h"

#include <stdlib.h>
#include <string.h>

#include "wasm/abi/continuations.h"
#include "wasm/abi/objects.h"

CanonicalType *canonical_allocate(TypeContextKind kind, const CanonicalType *supertype,
                                  uint32_t field_count, uint32_t result_count) {
    size_t depth = supertype == NULL ? 0 : supertype->context.depth + 1;
    size_t ancestor_count = MAX(depth + 1, SHALLOW_TYPE_DEPTH);
    uint32_t parameter_count = kind == TYPE_CONTEXT_FUNCTION ? field_count : 0;
    CanonicalType *type = calloc(1, sizeof *type + ancestor_count * sizeof(TypeContext *) +
                                        field_count * (sizeof(Field) + sizeof(uint32_t)) +
                                        (parameter_count + result_count) * sizeof(CallValue));
    if (type == NULL) {
        return NULL;
    }
    type->context.kind = kind;
    type->context.depth = depth;
    if (supertype != NULL) {
        memcpy(type->context.ancestors, supertype->context.ancestors,
               depth * sizeof(TypeContext *));
    }
    type->context.ancestors[depth] = &type->context;
    type->as_extern = (wm_extern_type){.kind = EXTERN_FUNCTION, .signature = type};
    type->field_count = field_count;
    type->parameter_count = parameter_count;
    type->result_count = result_count;
    type->fields = (Field *)&type->context.ancestors[ancestor_count];
    type->parameters = (CallValue *)(type->fields + field_count);
    type->results = type->parameters + parameter_count;
    type->shape.reference_offsets = (uint32_t *)(type->results + result_count);
    return type;
}

static void place_values(CallValue *values, uint32_t count, uint32_t registers) {
    uint32_t integers = 0;
    uint32_t vectors = 0;
    uint32_t overflow = 0;
    for (CallValue *value = values; value < values + count; value++) {
        wm_kind kind = value_kind(value->type);
        bool is_vector = kind == WM_F32 || kind == WM_F64 || kind == WM_V128;
        value->size = value_size(value->type);
        if (is_vector && vectors < registers) {
            value->offset = offsetof(Transfer, vectors) + vectors++ * sizeof(wm_raw);
        } else if (!is_vector && integers < registers) {
            value->offset = offsetof(Transfer, integers) + integers++ * sizeof(uint64_t);
        } else {
            value->offset = offsetof(Transfer, overflow) + overflow++ * OVERFLOW_SLOT_SIZE;
        }
    }
}

// Only its size decides where a field goes.
static StorageType storage_of_size(uint32_t size) {
    static const uint8_t types[] = {
        [1] = TYPE_I8, [2] = TYPE_I16, [4] = TYPE_I32, [8] = TYPE_I64, [16] = TYPE_V128};
    return types[size];
}

static void place_fields(CanonicalType *type, uint32_t start) {
    ObjectShape *shape = &type->shape;
    Field *fields = (Field *)type->fields;
    uint32_t *reference_offsets = (uint32_t *)shape->reference_offsets;
    uint32_t end = start;
    for (Field *field = fields; field < fields + type->field_count; field++) {
        field->offset = object_place_field(&end, storage_of_size(field->size));
        if (value_is_traced(field->type)) {
            reference_offsets[shape->reference_count++] = field->offset;
        }
    }
    shape->size = align_up(end, OBJECT_ALIGNMENT);
}

static void place_elements(CanonicalType *type) {
    Field *element = (Field *)type->fields;
    element->offset = ARRAY_ELEMENTS_OFFSET;
    type->shape.size = ARRAY_ELEMENTS_OFFSET;
    type->shape.element_size = element->size;
    type->shape.has_traced_elements = value_is_traced(element->type);
}

void canonical_lay_out(CanonicalType *type) {
    if (type->context.kind == TYPE_CONTEXT_ARRAY) {
        place_elements(type);
    } else if (type->context.kind == TYPE_CONTEXT_STRUCT) {
        place_fields(type, STRUCT_FIELDS_OFFSET);
    } else if (type->context.kind == TYPE_CONTEXT_CONTINUATION) {
        type->field_count = 0; // the one that names its function is not in its objects
        type->shape.size = sizeof(ContinuationObject);
    } else {
        CallValue *parameters = (CallValue *)type->parameters;
        for (uint32_t index = 0; index < type->parameter_count; index++) {
            parameters[index].type = type->fields[index].type;
        }
        place_values(parameters, type->parameter_count, ARGUMENT_REGISTERS);
        place_values((CallValue *)type->results, type->result_count, RESULT_REGISTERS);
        place_fields(type, sizeof(ExceptionHeader));
    }
}
