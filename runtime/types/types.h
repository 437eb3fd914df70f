// Types as a running program sees them: independent of any module, and equal by address.
//
// A value type is the public wm_type. For a reference to a defined type its upper bits hold the
// address of the CanonicalType, and its heap is that type's nearest abstract supertype.
#pragma once

#include "wasm/abi/abi.h"
#include "wasm/module.h"
#include "wasmunch.h"

typedef struct CanonicalType CanonicalType;
typedef struct RecursionGroup RecursionGroup;

struct wm_extern_type {
    ExternKind kind;
    unsigned flags;
    const CanonicalType *signature;
    wm_type value;
    Limits limits;
};

// Where the stubs keep the values of a call that crosses between host and guest.
typedef struct Transfer {
    uint64_t integers[ARGUMENT_REGISTERS];
    wm_raw vectors[ARGUMENT_REGISTERS];
    wm_raw overflow[];
} Transfer;

// A parameter or a result.
typedef struct CallValue {
    wm_type type;
    uint16_t offset; // in a Transfer
    uint8_t size;
} CallValue;

typedef struct Field {
    wm_type type; // WM_I32 if it is packed
    uint32_t offset;
    uint8_t size;
    bool is_mutable;
} Field;

// All that the collector reads of an object's type.
typedef struct ObjectShape {
    uint32_t size;        // without an array's elements
    uint8_t element_size; // zero unless it is an array
    bool has_traced_elements;
    uint32_t reference_count;
    const uint32_t *reference_offsets;
} ObjectShape;

// An exception's header names the function type of its tag, whose fields are its parameters.
struct CanonicalType {
    RecursionGroup *group;
    wm_extern_type as_extern; // the type of a function that has this one
    const Field *fields;      // an array has one
    const CallValue *parameters;
    const CallValue *results;
    uint32_t field_count;
    uint32_t parameter_count;
    uint32_t result_count;
    ObjectShape shape;
    TypeContext context; // last, because its ancestors follow
};

enum {
    VALUE_KIND_MASK = 0xff,
    VALUE_HEAP_SHIFT = 8,
    VALUE_NULLABLE_BIT = 1 << 16,
    VALUE_ADDRESS_SHIFT = 17,
    // A CanonicalType comes from malloc, so this many low bits of its address are zero.
    TYPE_ALIGNMENT_BITS = 4,
};

static inline wm_kind value_kind(wm_type type) {
    return (wm_kind)(type & VALUE_KIND_MASK);
}

static inline wm_heap value_heap(wm_type type) {
    return (wm_heap)(uint8_t)(type >> VALUE_HEAP_SHIFT);
}

static inline bool value_is_nullable(wm_type type) {
    return (type & VALUE_NULLABLE_BIT) != 0;
}

// Null for a number or an abstract reference.
static inline const CanonicalType *value_definition(wm_type type) {
    return (const CanonicalType *)(type >> VALUE_ADDRESS_SHIFT << TYPE_ALIGNMENT_BITS);
}

static inline wm_type value_with_definition(wm_type abstract, const CanonicalType *definition) {
    return abstract | (wm_type)definition >> TYPE_ALIGNMENT_BITS << VALUE_ADDRESS_SHIFT;
}

static inline bool value_is_function(wm_type type) {
    return value_heap(type) == WM_HEAP_FUNC || value_heap(type) == WM_HEAP_NOFUNC;
}

static inline bool value_is_traced(wm_type type) {
    return value_kind(type) == WM_REF && !value_is_function(type);
}

static inline const CanonicalType *canonical_of_context(const TypeContext *context) {
    return CONTAINER_OF(context, const CanonicalType, context);
}

static inline bool canonical_is_subtype(const CanonicalType *sub, const CanonicalType *super) {
    return sub->context.depth >= super->context.depth &&
           sub->context.ancestors[super->context.depth] == &super->context;
}

static inline const CanonicalType *canonical_continuation_function(const CanonicalType *type) {
    return value_definition(type->fields[0].type);
}

static inline const CanonicalType *canonical_of_signature(const wm_signature *signature) {
    return (const CanonicalType *)signature;
}

static inline const wm_signature *signature_of_canonical(const CanonicalType *type) {
    return (const wm_signature *)type;
}

// The type with each defined heap type replaced by its nearest abstract one. A packed type is i32.
wm_type value_type_abstract(const Module *module, StorageType type);
// `types` has the canonical type of each of the module's.
wm_type value_type_of(const Module *module, const CanonicalType *const *types, StorageType type);

uint32_t value_size(wm_type type);
bool value_is_subtype(wm_type sub, wm_type super);
// Whether a number from the host has the form of a value type.
bool value_type_is_valid(wm_type type);
// Null unless the type is valid.
const char *value_type_name(wm_type type);
