// Value types, defined types, and the subtyping between them.
//
// A value type is one word. The decoder replaces each type index inside a value type by the first
// equivalent index of its module, so two types of one module are equal exactly when their words
// are.
#pragma once

#include "wasm/support/basics.h"

typedef uint32_t TypeIndex;

#define NO_INDEX UINT32_MAX

// An abstract heap type, or HEAP_FIRST_DEFINED plus a type index.
typedef uint32_t HeapType;

enum {
    HEAP_FUNC,
    HEAP_NOFUNC,
    HEAP_EXTERN,
    HEAP_NOEXTERN,
    HEAP_ANY,
    HEAP_EQ,
    HEAP_I31,
    HEAP_STRUCT,
    HEAP_ARRAY,
    HEAP_NONE,
    HEAP_EXN,
    HEAP_NOEXN,
    HEAP_CONT,
    HEAP_NOCONT,
    HEAP_BOTTOM, // only while unreachable code is validated
    HEAP_FIRST_DEFINED,
};

// A number type is its own kind. A reference is TYPE_REFERENCE, a nullable bit and a heap type.
typedef uint32_t ValueType;
// A value type, TYPE_I8 or TYPE_I16.
typedef uint32_t StorageType;

enum {
    TYPE_BOTTOM, // matches every type; only while unreachable code is validated
    TYPE_I32,
    TYPE_I64,
    TYPE_F32,
    TYPE_F64,
    TYPE_V128,
    TYPE_I8,
    TYPE_I16,
    TYPE_REFERENCE,

    TYPE_KIND_MASK = 0x0f,
    TYPE_NULLABLE_BIT = 0x10,
    TYPE_HEAP_SHIFT = 8,
};

#define REFERENCE_TYPE(heap) ((ValueType)(heap) << TYPE_HEAP_SHIFT | TYPE_REFERENCE)
#define NULLABLE_TYPE(heap) (REFERENCE_TYPE(heap) | TYPE_NULLABLE_BIT)
#define TYPE_FUNCREF NULLABLE_TYPE(HEAP_FUNC)
#define TYPE_EXTERNREF NULLABLE_TYPE(HEAP_EXTERN)
#define TYPE_ANYREF NULLABLE_TYPE(HEAP_ANY)
#define TYPE_EXNREF NULLABLE_TYPE(HEAP_EXN)

static inline unsigned type_kind(StorageType type) {
    return type & TYPE_KIND_MASK;
}

static inline bool type_is_reference(StorageType type) {
    return (type & TYPE_REFERENCE) != 0;
}

static inline bool type_is_nullable(ValueType type) {
    return (type & TYPE_NULLABLE_BIT) != 0;
}

static inline bool type_is_packed(StorageType type) {
    return type == TYPE_I8 || type == TYPE_I16;
}

static inline bool type_has_default(StorageType type) {
    return !type_is_reference(type) || type_is_nullable(type);
}

static inline HeapType type_heap(ValueType reference) {
    return reference >> TYPE_HEAP_SHIFT;
}

static inline ValueType type_reference(HeapType heap, bool nullable) {
    return nullable ? NULLABLE_TYPE(heap) : REFERENCE_TYPE(heap);
}

static inline ValueType type_unpacked(StorageType type) {
    return type_is_packed(type) ? TYPE_I32 : type;
}

static inline bool heap_is_defined(HeapType heap) {
    return heap >= HEAP_FIRST_DEFINED;
}

static inline TypeIndex heap_index(HeapType heap) {
    return heap - HEAP_FIRST_DEFINED;
}

static inline HeapType heap_of_index(TypeIndex index) {
    return index + HEAP_FIRST_DEFINED;
}

typedef struct FunctionType {
    const ValueType *parameters;
    const ValueType *results;
    uint32_t parameter_count;
    uint32_t result_count;
} FunctionType;

typedef struct FieldType {
    StorageType type;
    bool is_mutable;
} FieldType;

typedef enum TypeForm {
    FORM_FUNCTION,
    FORM_STRUCT,
    FORM_ARRAY,
    FORM_CONTINUATION,
} TypeForm;

// One entry of the type section. The members that its form does not use are zero.
typedef struct DefinedType {
    TypeForm form;
    bool is_final;
    bool has_subtypes;   // in this module; kept on the canonical entry
    bool has_defaults;   // every field has a default value
    uint8_t depth;       // the number of its supertypes
    TypeIndex supertype; // canonical, or NO_INDEX
    TypeIndex canonical; // the first equivalent type of the module

    // Its recursion group. A group that repeats an earlier one (canonical is not the type's own
    // index) refers to that one's members instead of its own, so register only the earlier one.
    TypeIndex group_start;
    uint32_t group_size;

    const TypeIndex *lineage; // if it is a supertype: its own supertypes and itself, by depth
    FunctionType function;
    const FieldType *fields; // an array has one; so has a continuation, which names its function
    uint32_t field_count;
} DefinedType;

// Each function below takes the type section that its other arguments refer to.

static inline TypeIndex continuation_function(const DefinedType *types, TypeIndex continuation) {
    return heap_index(type_heap(types[continuation].fields[0].type));
}

// HEAP_FUNC, HEAP_EXTERN, HEAP_ANY, HEAP_EXN or HEAP_CONT.
HeapType heap_top(const DefinedType *types, HeapType heap);
bool heap_is_subtype(const DefinedType *types, HeapType sub, HeapType super);
bool type_is_subtype(const DefinedType *types, StorageType sub, StorageType super);

// A type in the syntax of the text format, returned by value for use in a message.
typedef struct TypeName {
    char text[32];
} TypeName;

TypeName type_name(StorageType type);
