// Structs and arrays as the host makes them, and the elements of arrays in bulk.
//
// Each function checks all of its values before it changes anything. It reads the bits of a
// reference only after it has allocated, since that may move every object.
#include "runtime/instance/handles.h"
#include "runtime/instance/values.h"

_Static_assert(sizeof(wm_ref *) == sizeof(uint64_t), "an element has one size on both sides");

// The store keeps the type, since the object may outlive the module that it came from.
static wm_error *take_type(wm_store *store, wm_type type, wm_heap heap, const char *wanted) {
    RETURN_IF_HELD(store);
    if (value_kind(type) != WM_REF || value_heap(type) != heap || value_definition(type) == NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "expected %s type that a module defines, found %s",
                           wanted, wm_type_name(type));
    }
    return store_hold_type(store, value_definition(type));
}

wm_error *wm_struct_new(wm_store *store, wm_type type, const wm_value *fields, size_t count,
                        wm_ref **ref) {
    const CanonicalType *definition = value_definition(type);
    wm_error *error = take_type(store, type, WM_HEAP_STRUCT, "a struct");
    if (error == NULL && count != definition->field_count) {
        error = failure_new(WM_ERROR_ARGUMENT, "expected %u fields, found %zu",
                            definition->field_count, count);
    }
    for (size_t index = 0; error == NULL && index < count; index++) {
        error = value_check(store, definition->fields[index].type, &fields[index], "field", index);
    }
    if (error != NULL) {
        return error;
    }
    ObjectHeader *object = object_new_default(&store->heap, definition, 0);
    if (object == NULL) {
        return failure_from_trap(TRAP_HEAP_EXHAUSTED);
    }
    for (size_t index = 0; index < count; index++) {
        wm_raw raw;
        value_to_raw(&fields[index], &raw);
        object_write(&store->heap, object, index, &raw);
    }
    return handle_new(store, type, (uintptr_t)object, ref);
}

static bool is_reference(const Field *element) {
    return value_kind(element->type) == WM_REF;
}

static uint8_t *element_address(ObjectHeader *array, size_t index) {
    return array_elements((ArrayHeader *)array) + index * object_field(array, 0)->size;
}

// Null stands for zeros or nulls.
static wm_error *check_elements(const wm_store *store, const Field *element, const void *elements,
                                size_t count) {
    wm_ref *const *refs = elements;
    wm_error *error = NULL;
    for (size_t index = 0; is_reference(element) && error == NULL && index < count; index++) {
        wm_value value = wm_ref_value(refs == NULL ? NULL : refs[index]);
        error = value_check(store, element->type, &value, "element", index);
    }
    return error;
}

static void write_elements(wm_store *store, ObjectHeader *array, size_t start, const void *elements,
                           size_t count) {
    const Field *element = object_field(array, 0);
    wm_ref *const *refs = elements;
    if (is_reference(element)) {
        for (size_t index = 0; index < count; index++) {
            object_write(&store->heap, array, start + index,
                         &(wm_raw){.ref = handle_bits(refs[index])});
        }
    } else if (count > 0) {
        memcpy(element_address(array, start), elements, count * element->size);
    }
}

wm_error *wm_array_new(wm_store *store, wm_type type, const void *elements, size_t count,
                       wm_ref **ref) {
    const CanonicalType *definition = value_definition(type);
    wm_error *error = take_type(store, type, WM_HEAP_ARRAY, "an array");
    if (error == NULL && count > UINT32_MAX) {
        error = failure_from_trap(TRAP_HEAP_EXHAUSTED);
    }
    if (error == NULL) {
        size_t distinct_count = elements == NULL ? MIN(count, 1) : count;
        error = check_elements(store, definition->fields, elements, distinct_count);
    }
    if (error != NULL) {
        return error;
    }
    bool is_one_copy = elements != NULL && !is_reference(definition->fields);
    ObjectHeader *array = is_one_copy ? object_allocate(&store->heap, definition, count)
                                      : object_new_default(&store->heap, definition, count);
    if (array == NULL) {
        return failure_from_trap(TRAP_HEAP_EXHAUSTED);
    }
    if (elements != NULL) {
        write_elements(store, array, 0, elements, count);
    }
    return handle_new(store, type, (uintptr_t)array, ref);
}

static wm_error *check_range(const wm_ref *array, size_t start, const void *elements,
                             size_t count) {
    if (handle_heap(array) != WM_HEAP_ARRAY) {
        return failure_new(WM_ERROR_ARGUMENT, "the reference is not an array");
    }
    if (elements == NULL && count > 0) {
        return failure_new(WM_ERROR_ARGUMENT, "the elements are missing");
    }
    return range_fits(start, count, object_length(handle_object(array)))
               ? NULL
               : failure_from_trap(TRAP_ARRAY_OUT_OF_BOUNDS);
}

static wm_error *read_references(const wm_ref *array, size_t start, wm_ref **refs, size_t count) {
    const ObjectHeader *object = handle_object(array);
    for (size_t index = 0; index < count; index++) {
        wm_error *error = handle_new(array->store, object_field(object, 0)->type,
                                     object_read(object, start + index).ref, &refs[index]);
        if (error != NULL) {
            while (index-- > 0) {
                handle_free(refs[index]);
                refs[index] = NULL;
            }
            return error;
        }
    }
    return NULL;
}

wm_error *wm_array_read(const wm_ref *array, size_t start, void *elements, size_t count) {
    wm_error *error = check_range(array, start, elements, count);
    if (error != NULL || count == 0) {
        return error;
    }
    const Field *element = object_field(handle_object(array), 0);
    if (is_reference(element)) {
        return read_references(array, start, elements, count);
    }
    memcpy(elements, element_address(handle_object(array), start), count * element->size);
    return NULL;
}

wm_error *wm_array_write(const wm_ref *array, size_t start, const void *elements, size_t count) {
    wm_error *error = check_range(array, start, elements, count);
    if (error != NULL) {
        return error;
    }
    RETURN_IF_HELD(array->store);
    const Field *element = object_field(handle_object(array), 0);
    error = element->is_mutable ? check_elements(array->store, element, elements, count)
                                : failure_new(WM_ERROR_ARGUMENT, "the array is immutable");
    if (error == NULL) {
        write_elements(array->store, handle_object(array), start, elements, count);
    }
    return error;
}
