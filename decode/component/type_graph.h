// Makes the types of a component. Each is a node, with what only validation needs to know of it.
//
// Equal types may be different nodes: a type that is imported or exported gets a node of its own,
// since the rules on visibility ask which of the two a definition refers to.
#pragma once

#include "decode/component/decoder.h"

typedef struct CoreModuleType CoreModuleType;

typedef struct AbstractResource {
    uint32_t identity;
    const Binder *binder;
    ValueType representation; // zero unless a resource definition made it
    uint32_t visit;           // the substitution that `replacement` belongs to
    struct AbstractResource *replacement;
} AbstractResource;

typedef struct TypeNode {
    ComponentType type;
    uint32_t size; // as a tree
    uint16_t depth;
    bool has_borrow;
    bool has_resources; // bound ones too
    bool has_names;     // it or a part of it came from the import or export of a type
    bool needs_names;   // it or a part of it is of a kind that must be imported or exported
    uint32_t visit;     // the last walk that met it
    const ComponentType *replacement; // in that walk

    uint32_t table;    // of an instance: finds its members
    uint32_t named_in; // the table of the import or export that made this node, or zero
    uint32_t name_key; // of that
    // Those of a component type, and of an instance type that nothing has yet. The type of an
    // actual instance binds nothing: its resources belong to the scope that it is in.
    Binder *binders[DIRECTION_COUNT];
    union {
        uint8_t flat[ADDRESS_WIDTH_COUNT][MOST_FLAT_PARAMETERS]; // of a value type
        AbstractResource *resource;
        const ComponentType *exports; // of a component, as an instance
        const CoreModuleType *module;
    };
} TypeNode;

static inline TypeNode *node_of(const ComponentType *type) {
    return (TypeNode *)type;
}

static inline bool kind_is_value(ComponentKind kind) {
    return kind < KIND_RESOURCE;
}

static inline bool kind_needs_name(ComponentKind kind) {
    return kind == KIND_RECORD || kind == KIND_VARIANT || kind == KIND_ENUM || kind == KIND_FLAGS ||
           kind == KIND_RESOURCE;
}

// Copies the draft, and works out all that follows from its parts. This checks the limits that
// hold for every type.
const ComponentType *finish_type(ComponentDecoder *decoder, const TypeNode *draft);

const ComponentType *primitive_type(ComponentDecoder *decoder, ComponentKind kind);
AbstractResource *new_abstract_resource(ComponentDecoder *decoder, Binder *binder);
const ComponentType *type_of_resource(ComponentDecoder *decoder, AbstractResource *resource);
const ComponentType *type_of_members(ComponentDecoder *decoder, const MemberList *list);
// The instance type or component type that a scope has declared or defined.
const ComponentType *type_of_scope(ComponentDecoder *decoder, const Scope *scope);
// An equal type, which the member with this key in the table gives a name.
const ComponentType *named_copy(ComponentDecoder *decoder, const ComponentType *type,
                                uint32_t table, uint32_t key);

// Null if the instance has none with this key.
const Member *member_by_key(const ComponentDecoder *decoder, const ComponentType *instance,
                            uint32_t key);

// Sets the layouts, the flat types, the offsets of the members, and `is_plain`. A size that does
// not fit is UINT32_MAX.
void lay_out_value_type(TypeNode *node);
