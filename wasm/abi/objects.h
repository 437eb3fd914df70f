// The layout of objects in the collected heap.
//
// Code allocates by moving the store's `heap_next` up, as far as `heap_limit`, and then writes the
// header and every field: it does not expect zeros there. An interrupt may leave such an object
// half written, but then nothing refers to it.
//
// When code stores a `watched` reference in an object that is not `young`, the slot must be in the
// store's remembered list. Code adds it before it stores, so that an interrupt between the two does
// no harm. The list never grows past `remembered_last`: one that reaches it has overflowed, and
// stands for every slot. The first values of a new object need no entry, wherever it lies.
//
// `young` is the nursery. `watched` is the same, or at times every reference but null.
#pragma once

#include "wasm/abi/abi.h"
#include "wasm/types.h"

enum {
    OBJECT_ALIGNMENT = 8, // of each object's address and size
    STRUCT_FIELDS_OFFSET = sizeof(ObjectHeader),
    ARRAY_ELEMENTS_OFFSET = sizeof(ArrayHeader),
};

// The runtime defines it. Code only compares its address, which is the tag's identity.
typedef struct TagContext TagContext;

// The tag's parameters follow, placed like the fields of a struct.
typedef struct ExceptionHeader {
    ObjectHeader object;
    const TagContext *tag;
    uint64_t serial; // tells it from the store's other exceptions, as a moving address cannot
} ExceptionHeader;

static inline uint32_t storage_size(StorageType type) {
    static const uint8_t sizes[] = {
        [TYPE_I8] = 1,  [TYPE_I16] = 2,   [TYPE_I32] = 4,       [TYPE_F32] = 4,
        [TYPE_I64] = 8, [TYPE_V128] = 16, [TYPE_REFERENCE] = 8, [TYPE_F64] = 8,
    };
    return sizes[type_kind(type)];
}

// Whether the collector must know of a value of this type: any reference but one to a function.
static inline bool type_is_traced(const DefinedType *types, StorageType type) {
    return type_is_reference(type) && heap_top(types, type_heap(type)) != HEAP_FUNC;
}

// Gives the offset of the field after `*end`, and moves `*end` past it. Fields keep their order, so
// that a subtype starts with its supertype. The object's size is the last end, aligned.
static inline uint32_t object_place_field(uint32_t *end, StorageType type) {
    uint32_t size = storage_size(type);
    uint32_t offset = (uint32_t)align_up(*end, MIN(size, OBJECT_ALIGNMENT));
    *end = offset + size;
    return offset;
}

static inline uint64_t array_object_size(uint32_t element_size, uint32_t length) {
    return align_up(ARRAY_ELEMENTS_OFFSET + (uint64_t)element_size * length, OBJECT_ALIGNMENT);
}
