// A wm_ref is a counted root in its store's list. This is all that the host can do with one.
#include "runtime/gc/reference.h"

#include <stdlib.h>

#include "runtime/execute/call.h"
#include "runtime/failure.h"
#include "runtime/gc/object.h"
#include "runtime/values.h"

// ---- Roots --------------------------------------------------------------------------------------

wm_error *wm_ref_from_raw(wm_store *store, wm_type type, uint64_t raw, wm_ref **ref) {
    wm_ref *result = raw == 0 ? NULL : malloc(sizeof *result);
    if (raw != 0 && result == NULL) {
        return api_out_of_memory();
    }
    if (result != NULL) {
        *result = (wm_ref){store, raw, value_is_function(type), 1, NULL, store->references};
        if (result->next != NULL) {
            result->next->previous = result;
        }
        store->references = result;
    }
    *ref = result;
    return NULL;
}

uint64_t wm_ref_to_raw(const wm_ref *ref) {
    return ref == NULL ? 0 : ref->bits;
}

wm_ref *wm_ref_copy(wm_ref *ref) {
    if (ref != NULL) {
        ref->holders++;
    }
    return ref;
}

void wm_ref_free(wm_ref *ref) {
    if (ref == NULL || --ref->holders > 0) {
        return;
    }
    *(ref->previous != NULL ? &ref->previous->next : &ref->store->references) = ref->next;
    if (ref->next != NULL) {
        ref->next->previous = ref->previous;
    }
    free(ref);
}

void references_free(wm_store *store) {
    for (wm_ref *ref = store->references, *next = NULL; ref != NULL; ref = next) {
        next = ref->next;
        free(ref);
    }
}

// ---- What a reference is ------------------------------------------------------------------------

// Null unless it refers to an object in the heap.
static ObjectHeader *object_of(const wm_ref *ref) {
    bool is_object = ref != NULL && !ref->is_function && !reference_is_i31(ref->bits);
    return is_object ? (ObjectHeader *)ref->bits : NULL;
}

wm_heap wm_ref_heap(const wm_ref *ref) {
    static const uint8_t heaps[] = {
        [TYPE_CONTEXT_FUNCTION] = WM_HEAP_EXN,
        [TYPE_CONTEXT_STRUCT] = WM_HEAP_STRUCT,
        [TYPE_CONTEXT_ARRAY] = WM_HEAP_ARRAY,
        [TYPE_CONTEXT_HOST] = WM_HEAP_EXTERN,
    };
    if (object_of(ref) != NULL) {
        return heaps[object_of(ref)->type->kind];
    }
    return ref == NULL ? WM_HEAP_NONE : ref->is_function ? WM_HEAP_FUNC : WM_HEAP_I31;
}

// The most precise type of a reference that is not null, as an anyref if it can be one.
static wm_type precise_type(const wm_ref *ref) {
    wm_heap heap = wm_ref_heap(ref);
    wm_type abstract = WM_REF_TYPE(heap == WM_HEAP_EXTERN ? WM_HEAP_ANY : heap, false);
    if (heap == WM_HEAP_FUNC) {
        return value_with_definition(abstract, function_type(wm_ref_func(ref)));
    }
    bool is_defined = heap == WM_HEAP_STRUCT || heap == WM_HEAP_ARRAY;
    return is_defined ? value_with_definition(abstract, object_type(object_of(ref))) : abstract;
}

// Converting between externref and anyref changes no bits, so the host need not do it.
bool wm_ref_has_type(const wm_ref *ref, wm_type type) {
    if (value_kind(type) != WM_REF || !value_type_is_valid(type)) {
        return false;
    }
    if (ref == NULL) {
        return value_is_nullable(type);
    }
    return value_is_subtype(precise_type(ref),
                            value_heap(type) == WM_HEAP_EXTERN ? WM_ANYREF : type);
}

bool wm_ref_same(const wm_ref *left, const wm_ref *right) {
    return wm_ref_to_raw(left) == wm_ref_to_raw(right);
}

// The root comes first, so that a failure leaves no object behind whose finalizer would run.
wm_error *wm_ref_new_host(wm_store *store, void *data, wm_finalizer finalizer, wm_ref **ref) {
    wm_ref *result = NULL;
    wm_error *error = wm_ref_new_i31(store, 0, &result);
    if (error != NULL) {
        return error;
    }
    ObjectHeader *object = host_object_new(store, data, finalizer);
    if (object == NULL) {
        wm_ref_free(result);
        return failure_from_trap(TRAP_HEAP_EXHAUSTED);
    }
    result->bits = (uintptr_t)object;
    *ref = result;
    return NULL;
}

void *wm_ref_host_data(const wm_ref *ref) {
    return wm_ref_heap(ref) == WM_HEAP_EXTERN ? ((const HostObject *)ref->bits)->data : NULL;
}

wm_error *wm_ref_new_func(wm_func *func, wm_ref **ref) {
    wm_store *store = func == NULL ? NULL : function_store(func);
    return wm_ref_from_raw(store, WM_FUNCREF, (uintptr_t)func, ref);
}

wm_func *wm_ref_func(const wm_ref *ref) {
    return ref != NULL && ref->is_function ? (wm_func *)ref->bits : NULL;
}

wm_error *wm_ref_new_i31(wm_store *store, int32_t value, wm_ref **ref) {
    return wm_ref_from_raw(store, WM_ANYREF, reference_from_i31((uint32_t)value), ref);
}

int32_t wm_ref_i31(const wm_ref *ref) {
    return wm_ref_heap(ref) == WM_HEAP_I31 ? (int32_t)ref->bits >> 1 : 0;
}

// ---- Fields -------------------------------------------------------------------------------------

size_t wm_ref_length(const wm_ref *ref) {
    return object_of(ref) == NULL ? 0 : object_length(object_of(ref));
}

static wm_error *no_such_field(const wm_ref *ref, size_t index) {
    return api_error(WM_ERROR_ARGUMENT, "index %zu is past the %zu values of the reference", index,
                     wm_ref_length(ref));
}

wm_error *wm_ref_get(const wm_ref *ref, size_t index, wm_value *value) {
    if (index >= wm_ref_length(ref)) {
        return no_such_field(ref, index);
    }
    wm_raw raw = object_read(object_of(ref), index);
    return value_from_raw(ref->store, object_field(object_of(ref), index)->type, &raw, value);
}

wm_error *wm_ref_set(const wm_ref *ref, size_t index, wm_value value) {
    if (index >= wm_ref_length(ref)) {
        return no_such_field(ref, index);
    }
    const Field *field = object_field(object_of(ref), index);
    if (!field->is_mutable) {
        return api_error(WM_ERROR_ARGUMENT, "value %zu of the reference is immutable", index);
    }
    wm_error *error = value_check(ref->store, field->type, &value, "value", index);
    if (error == NULL) {
        wm_raw raw;
        value_to_raw(&value, &raw);
        object_write(ref->store, object_of(ref), index, &raw);
    }
    return error;
}

// ---- Exceptions ---------------------------------------------------------------------------------

wm_error *wm_exception_new(wm_tag *tag, const wm_value *values, size_t count, wm_ref **exception) {
    const CanonicalType *type = tag->type.signature;
    if (count != type->parameter_count) {
        return api_error(WM_ERROR_ARGUMENT, "expected %u values for the tag, found %zu",
                         type->parameter_count, count);
    }
    for (size_t index = 0; index < count; index++) {
        wm_error *error =
            value_check(tag->store, type->parameters[index].type, &values[index], "value", index);
        if (error != NULL) {
            return error;
        }
    }
    ObjectHeader *object = exception_allocate(tag);
    if (object == NULL) {
        return failure_from_trap(TRAP_HEAP_EXHAUSTED);
    }
    for (size_t index = 0; index < count; index++) {
        wm_raw raw;
        value_to_raw(&values[index], &raw);
        object_write(tag->store, object, index, &raw);
    }
    return wm_ref_from_raw(tag->store, WM_EXNREF, (uintptr_t)object, exception);
}

wm_tag *wm_exception_tag(const wm_ref *exception) {
    return wm_ref_heap(exception) == WM_HEAP_EXN ? exception_tag(object_of(exception)) : NULL;
}

wm_error *wm_throw(wm_ref *exception) {
    wm_error *error = wm_ref_heap(exception) == WM_HEAP_EXN
                          ? failure_from_exception(exception->store, object_of(exception))
                          : api_error(WM_ERROR_ARGUMENT, "only an exception can be thrown");
    wm_ref_free(exception);
    return error;
}

wm_error *wm_store_take_exception(wm_store *store, wm_ref **exception) {
    wm_error *error = wm_ref_from_raw(store, WM_EXNREF, (uintptr_t)store->uncaught, exception);
    if (error == NULL) {
        store->uncaught = NULL;
    }
    return error;
}
