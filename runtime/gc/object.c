// Makes, reads and writes objects on behalf of helpers, constant expressions and the host.
#include "runtime/gc/object.h"

#include <string.h>

static bool is_array(const CanonicalType *type) {
    return type->shape.element_size != 0;
}

static size_t size_of(const CanonicalType *type, uint32_t length) {
    return is_array(type) ? array_object_size(type->shape.element_size, length) : type->shape.size;
}

ObjectHeader *object_allocate(Heap *heap, const CanonicalType *type, uint32_t length) {
    ObjectHeader *object = heap_allocate(heap, size_of(type, length));
    if (object != NULL) {
        object->type = &type->context;
        if (is_array(type)) {
            ((ArrayHeader *)object)->length = length;
        }
    }
    return object;
}

ObjectHeader *object_new_default(Heap *heap, const CanonicalType *type, uint32_t length) {
    ObjectHeader *object = object_allocate(heap, type, length);
    if (object != NULL) {
        size_t header_size = is_array(type) ? ARRAY_ELEMENTS_OFFSET : STRUCT_FIELDS_OFFSET;
        memset((uint8_t *)object + header_size, 0, size_of(type, length) - header_size);
    }
    return object;
}

ObjectHeader *host_object_new(Heap *heap, const CanonicalType *type, void *data,
                              wm_finalizer finalizer) {
    heap_expect_host(heap);
    HostObject *host = (HostObject *)object_new_default(heap, type, 0);
    if (host == NULL) {
        return NULL;
    }
    host->data = data;
    host->finalizer = finalizer;
    if (finalizer != NULL) {
        host_list_add(&heap->young_hosts, host);
    }
    return &host->object;
}

uint32_t object_length(const ObjectHeader *object) {
    const CanonicalType *type = object_type(object);
    return is_array(type) ? ((const ArrayHeader *)object)->length : type->field_count;
}

const Field *object_field(const ObjectHeader *object, uint32_t index) {
    const CanonicalType *type = object_type(object);
    return &type->fields[is_array(type) ? 0 : index];
}

static size_t offset_of(const ObjectHeader *object, uint32_t index) {
    return object_field(object, index)->offset +
           (size_t)index * object_type(object)->shape.element_size;
}

wm_raw object_read(const ObjectHeader *object, uint32_t index) {
    wm_raw value = {.v128 = {0}};
    memcpy(&value, (const uint8_t *)object + offset_of(object, index),
           object_field(object, index)->size);
    return value;
}

void object_write(Heap *heap, ObjectHeader *object, uint32_t index, const wm_raw *value) {
    const Field *field = object_field(object, index);
    void *place = (uint8_t *)object + offset_of(object, index);
    memcpy(place, value, field->size);
    if (value_is_traced(field->type)) {
        heap_remember(heap, place, 1);
    }
}
