// The types of the component model, as validation leaves them.
//
// They form a graph without cycles, in which every index and alias is resolved. It is shared, so a
// walk that does not remember where it has been can take exponential time.
#pragma once

#include "wasm/module.h"

// What an index space holds. The first five are the ExternKinds.
typedef enum Sort {
    SORT_CORE_FUNCTION,
    SORT_CORE_TABLE,
    SORT_CORE_MEMORY,
    SORT_CORE_GLOBAL,
    SORT_CORE_TAG,
    SORT_CORE_TYPE,
    SORT_CORE_MODULE,
    SORT_CORE_INSTANCE,
    SORT_FUNCTION,
    SORT_TYPE,
    SORT_COMPONENT,
    SORT_INSTANCE,
    SORT_COUNT,
} Sort;

typedef enum ComponentKind {
    KIND_BOOL,
    KIND_S8,
    KIND_U8,
    KIND_S16,
    KIND_U16,
    KIND_S32,
    KIND_U32,
    KIND_S64,
    KIND_U64,
    KIND_F32,
    KIND_F64,
    KIND_CHAR,
    KIND_STRING,
    KIND_ERROR_CONTEXT,
    KIND_LIST,       // of `element`
    KIND_FIXED_LIST, // of `length` times `element`
    KIND_MAP,        // a list whose `element` is the tuple of a key and a value
    KIND_RECORD,
    KIND_TUPLE,
    KIND_VARIANT, // this and the next three have a member for each case, with a type or null
    KIND_ENUM,
    KIND_OPTION, // "none" and "some"
    KIND_RESULT, // "ok" and "err"
    KIND_FLAGS,
    KIND_OWN, // of the resource in `element`
    KIND_BORROW,
    KIND_STREAM, // of `element`, which may be null
    KIND_FUTURE,
    // No value has one of these.
    KIND_RESOURCE,
    KIND_FUNCTION,  // from `parameters` to `element`, which may be null
    KIND_INSTANCE,  // its members are its exports
    KIND_COMPONENT, // likewise, and it has `imports`
    KIND_MODULE,
} ComponentKind;

// The width of the addresses of a memory, on which the layout of a value depends.
typedef enum AddressWidth {
    ADDRESSES_32,
    ADDRESSES_64,
    ADDRESS_WIDTH_COUNT,
} AddressWidth;

enum {
    // More core values than these are passed through memory.
    MOST_FLAT_PARAMETERS = 16,
    MOST_FLAT_ASYNC_PARAMETERS = 4,
    MOST_FLAT_RESULTS = 1,
};

typedef struct ComponentType ComponentType;

// A field, case, flag, parameter, import or export.
typedef struct Member {
    Name name; // empty in a tuple
    const ComponentType *type;
    uint32_t offsets[ADDRESS_WIDTH_COUNT]; // in memory, of a field or of a case's payload
    Sort sort;                             // of an import or export
    uint32_t key;    // two names that are read from one file are equal just if their keys are
    Name implements; // the interface that an import or export with a plain name stands for, if any
} Member;

typedef struct ValueLayout {
    uint32_t size;
    uint8_t alignment;
} ValueLayout;

struct ComponentType {
    ComponentKind kind;
    uint32_t member_count;
    const Member *members;
    const ComponentType *element;
    uint32_t length;
    // Within one component, two value types or two resources are equal just if these are. A
    // resource has the same identity wherever that component's definitions mention it.
    uint32_t identity;

    // Of a value type
    ValueLayout layouts[ADDRESS_WIDTH_COUNT];
    uint8_t flat_count; // of the core values that it flattens to; at most MOST_FLAT_PARAMETERS + 1
    bool is_plain;      // only integers and floats, with no padding: any bytes are such a value
    bool has_addresses; // a string, list or map is in it
    bool has_handles;   // a resource, stream, future or error context is

    ValueType representation; // of a resource, in the component that defines it: i32 or i64

    bool is_async;                   // of a function
    const ComponentType *parameters; // a record, which may have no fields
    const ComponentType *imports;    // an instance
};

static inline bool kind_is_number(ComponentKind kind) {
    return kind >= KIND_S8 && kind <= KIND_F64;
}

static inline bool kind_has_cases(ComponentKind kind) {
    return kind >= KIND_VARIANT && kind <= KIND_RESULT;
}

// In bytes, for a type that has cases.
static inline uint32_t discriminant_size(const ComponentType *type) {
    return type->member_count <= 1 << 8 ? 1 : type->member_count <= 1 << 16 ? 2 : 4;
}

// "u8", "record" and so on.
const char *component_kind_name(ComponentKind kind);

// Writes the `flat_count` core types of a value type that has at most MOST_FLAT_PARAMETERS. It
// takes no time to speak of, however large the type is.
void flatten_type(const ComponentType *type, AddressWidth width, ValueType *flat);
