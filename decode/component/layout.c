// How the canonical ABI stores a value in memory, and which core values it flattens to.
//
// Both come from those of the type's direct parts, so neither takes a walk.
#include "decode/component/type_graph.h"

enum {
    TOO_MANY_FLAT = MOST_FLAT_PARAMETERS + 1
};

static ValueLayout layout_of(uint64_t size, uint8_t alignment) {
    return (ValueLayout){(uint32_t)MIN(align_up(size, alignment), UINT32_MAX), alignment};
}

static uint8_t scalar_size(const ComponentType *type) {
    switch (type->kind) {
    case KIND_BOOL:
    case KIND_S8:
    case KIND_U8:
        return 1;
    case KIND_S16:
    case KIND_U16:
        return 2;
    case KIND_S64:
    case KIND_U64:
    case KIND_F64:
        return 8;
    case KIND_FLAGS:
        return type->member_count <= 8 ? 1 : type->member_count <= 16 ? 2 : 4;
    default:
        return 4;
    }
}

static uint8_t joined(uint8_t left, uint8_t right) {
    if (left == right) {
        return left;
    }
    bool both_are_narrow =
        (left == TYPE_I32 || left == TYPE_F32) && (right == TYPE_I32 || right == TYPE_F32);
    return both_are_narrow ? TYPE_I32 : TYPE_I64;
}

// Puts the part's flat types from `start` on, joined with those that are there.
static void include_flat(TypeNode *node, uint32_t start, const ComponentType *part) {
    ComponentType *type = &node->type;
    uint32_t end = MIN(start + part->flat_count, TOO_MANY_FLAT);
    for (AddressWidth width = 0; width < ADDRESS_WIDTH_COUNT; width++) {
        for (uint32_t index = start; index < MIN(end, MOST_FLAT_PARAMETERS); index++) {
            uint8_t flat = node_of(part)->flat[width][index - start];
            uint8_t *place = &node->flat[width][index];
            *place = index < type->flat_count ? joined(*place, flat) : flat;
        }
    }
    type->flat_count = (uint8_t)MAX(type->flat_count, end);
    type->has_addresses |= part->has_addresses;
    type->has_handles |= part->has_handles;
}

static void lay_out_scalar(TypeNode *node) {
    ComponentType *type = &node->type;
    uint8_t size = scalar_size(type);
    uint8_t integer = size == 8 ? TYPE_I64 : TYPE_I32;
    for (AddressWidth width = 0; width < ADDRESS_WIDTH_COUNT; width++) {
        type->layouts[width] = layout_of(size, size);
        node->flat[width][0] = type->kind == KIND_F32   ? TYPE_F32
                               : type->kind == KIND_F64 ? TYPE_F64
                                                        : integer;
    }
    type->flat_count = 1;
    type->is_plain = kind_is_number(type->kind);
    type->has_handles = type->kind == KIND_ERROR_CONTEXT || type->kind >= KIND_OWN;
}

static void lay_out_address_and_length(TypeNode *node) {
    ComponentType *type = &node->type;
    type->layouts[ADDRESSES_32] = layout_of(2 * sizeof(uint32_t), sizeof(uint32_t));
    type->layouts[ADDRESSES_64] = layout_of(2 * sizeof(uint64_t), sizeof(uint64_t));
    type->flat_count = 2;
    memset(node->flat[ADDRESSES_32], TYPE_I32, type->flat_count);
    memset(node->flat[ADDRESSES_64], TYPE_I64, type->flat_count);
    type->has_addresses = true;
    type->has_handles = type->element != NULL && type->element->has_handles;
}

static void lay_out_fixed_list(TypeNode *node) {
    ComponentType *type = &node->type;
    for (AddressWidth width = 0; width < ADDRESS_WIDTH_COUNT; width++) {
        ValueLayout element = type->element->layouts[width];
        type->layouts[width] = layout_of((uint64_t)element.size * type->length, element.alignment);
    }
    for (uint32_t index = 0; index < MIN(type->length, TOO_MANY_FLAT); index++) {
        include_flat(node, type->flat_count, type->element);
    }
    type->is_plain = type->element->is_plain;
}

static void lay_out_fields(TypeNode *node, Member *fields) {
    ComponentType *type = &node->type;
    for (AddressWidth width = 0; width < ADDRESS_WIDTH_COUNT; width++) {
        uint64_t size = 0;
        uint8_t alignment = 1;
        for (uint32_t index = 0; index < type->member_count; index++) {
            ValueLayout field = fields[index].type->layouts[width];
            size = align_up(size, field.alignment);
            fields[index].offsets[width] = (uint32_t)size;
            size += field.size;
            alignment = MAX(alignment, field.alignment);
        }
        type->layouts[width] = layout_of(size, alignment);
    }
    uint64_t plain_size = 0;
    for (uint32_t index = 0; index < type->member_count; index++) {
        const ComponentType *field = fields[index].type;
        include_flat(node, type->flat_count, field);
        plain_size += field->is_plain ? field->layouts[ADDRESSES_32].size : 0;
    }
    type->is_plain = plain_size == type->layouts[ADDRESSES_32].size;
}

static void lay_out_cases(TypeNode *node, Member *cases) {
    ComponentType *type = &node->type;
    uint8_t discriminant = (uint8_t)discriminant_size(type);
    for (AddressWidth width = 0; width < ADDRESS_WIDTH_COUNT; width++) {
        uint64_t size = 0;
        uint8_t alignment = discriminant;
        for (uint32_t index = 0; index < type->member_count; index++) {
            if (cases[index].type != NULL) {
                size = MAX(size, cases[index].type->layouts[width].size);
                alignment = MAX(alignment, cases[index].type->layouts[width].alignment);
            }
        }
        // The discriminant, padded for the payload, takes just the alignment of the whole.
        for (uint32_t index = 0; index < type->member_count; index++) {
            cases[index].offsets[width] = alignment;
        }
        type->layouts[width] = layout_of(alignment + size, alignment);
        node->flat[width][0] = TYPE_I32;
    }
    type->flat_count = 1;
    for (uint32_t index = 0; index < type->member_count; index++) {
        if (cases[index].type != NULL) {
            include_flat(node, 1, cases[index].type);
        }
    }
}

void lay_out_value_type(TypeNode *node) {
    ComponentType *type = &node->type;
    type->flat_count = 0;
    if (type->kind == KIND_STRING || type->kind == KIND_LIST || type->kind == KIND_MAP) {
        lay_out_address_and_length(node);
    } else if (type->kind == KIND_FIXED_LIST) {
        lay_out_fixed_list(node);
    } else if (type->kind == KIND_RECORD || type->kind == KIND_TUPLE) {
        lay_out_fields(node, (Member *)type->members);
    } else if (kind_has_cases(type->kind)) {
        lay_out_cases(node, (Member *)type->members);
    } else {
        lay_out_scalar(node);
    }
}

void flatten_type(const ComponentType *type, AddressWidth width, ValueType *flat) {
    for (uint32_t index = 0; index < MIN(type->flat_count, MOST_FLAT_PARAMETERS); index++) {
        flat[index] = node_of(type)->flat[width][index];
    }
}
