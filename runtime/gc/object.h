// The runtime's view of collected objects, whose layout is in wasm/abi/objects.h.
#pragma once

#include "runtime/gc/heap.h"
#include "wasm/abi/objects.h"

// What an externref from the host points to.
struct HostObject {
    ObjectHeader object;
    void *data;
    wm_finalizer finalizer;
    HostObject *next; // in the heap's lists, which do not keep it alive
};

static inline void host_list_add(HostList *list, HostObject *host) {
    host->next = list->first;
    *list = (HostList){host, list->count + 1};
}

static inline bool reference_is_i31(uint64_t reference) {
    return (reference & 1) != 0;
}

static inline uint64_t reference_from_i31(uint32_t value) {
    return value << 1 | 1;
}

static inline const CanonicalType *object_type(const ObjectHeader *object) {
    return canonical_of_context(object->type);
}

static inline uint8_t *array_elements(ArrayHeader *array) {
    return (uint8_t *)array + ARRAY_ELEMENTS_OFFSET;
}

static inline wm_tag *exception_tag(const ObjectHeader *exception) {
    return (wm_tag *)((const ExceptionHeader *)exception)->tag;
}

// These may collect, and give null if the heap is exhausted. Only an array has a `length`.

// The caller must write every field before anything else allocates.
ObjectHeader *object_allocate(Heap *heap, const CanonicalType *type, uint32_t length);
// Its fields are zeros.
ObjectHeader *object_new_default(Heap *heap, const CanonicalType *type, uint32_t length);
ObjectHeader *host_object_new(Heap *heap, const CanonicalType *type, void *data,
                              wm_finalizer finalizer);

// An object's fields, elements or parameters, by an index below its length.
uint32_t object_length(const ObjectHeader *object);
const Field *object_field(const ObjectHeader *object, uint32_t index);
wm_raw object_read(const ObjectHeader *object, uint32_t index);
void object_write(Heap *heap, ObjectHeader *object, uint32_t index, const wm_raw *value);
