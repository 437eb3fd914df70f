// All that the host can do with a reference: hold it, ask what it is, use its fields, throw it.
#include "runtime/execute/call.h"
#include "runtime/gc/object.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/handles.h"
#include "runtime/instance/values.h"

// ---- Roots --------------------------------------------------------------------------------------

wm_error *wm_ref_from_raw(wm_store *store, wm_type type, uint64_t raw, wm_ref **ref) {
    return handle_new(store, type, raw, ref);
}

uint64_t wm_ref_to_raw(const wm_ref *ref) {
    return handle_bits(ref);
}

wm_ref *wm_ref_copy(wm_ref *ref) {
    if (ref != NULL) {
        ref->holders++;
    }
    return ref;
}

void wm_ref_free(wm_ref *ref) {
    handle_free(ref);
}

void wm_values_free(wm_value *values, size_t count) {
    values_free(values, count);
}

// ---- What a reference is ------------------------------------------------------------------------

wm_heap wm_ref_heap(const wm_ref *ref) {
    return handle_heap(ref);
}

bool wm_ref_has_type(const wm_ref *ref, wm_type type) {
    return handle_has_type(ref, type);
}

wm_type wm_ref_type(const wm_ref *ref) {
    if (handle_heap(ref) == WM_HEAP_EXTERN) {
        return WM_REF_TYPE(WM_HEAP_EXTERN, false);
    }
    return ref == NULL ? 0 : handle_type(ref);
}

bool wm_ref_same(const wm_ref *left, const wm_ref *right) {
    return wm_ref_to_raw(left) == wm_ref_to_raw(right);
}

// The root comes first, so that a failure leaves no object behind whose finalizer would run.
wm_error *wm_ref_new_host(wm_store *store, void *data, wm_finalizer finalizer, wm_ref **ref) {
    RETURN_IF_HELD(store);
    wm_ref *result = NULL;
    wm_error *error = wm_ref_new_i31(store, 0, &result);
    if (error != NULL) {
        return error;
    }
    ObjectHeader *object =
        host_object_new(&store->heap, store->engine->types.host_type, data, finalizer);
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
    return handle_object(ref) == NULL ? 0 : object_length(handle_object(ref));
}

static wm_error *no_such_field(const wm_ref *ref, size_t index) {
    return failure_new(WM_ERROR_ARGUMENT, "index %zu is past the %zu values of the reference",
                       index, wm_ref_length(ref));
}

wm_error *wm_ref_get(const wm_ref *ref, size_t index, wm_value *value) {
    if (index >= wm_ref_length(ref)) {
        return no_such_field(ref, index);
    }
    wm_raw raw = object_read(handle_object(ref), index);
    return value_from_raw(ref->store, object_field(handle_object(ref), index)->type, &raw, value);
}

wm_error *wm_ref_set(const wm_ref *ref, size_t index, wm_value value) {
    if (index >= wm_ref_length(ref)) {
        return no_such_field(ref, index);
    }
    RETURN_IF_HELD(ref->store);
    const Field *field = object_field(handle_object(ref), index);
    if (!field->is_mutable) {
        return failure_new(WM_ERROR_ARGUMENT, "value %zu of the reference is immutable", index);
    }
    wm_error *error = value_check(ref->store, field->type, &value, "value", index);
    if (error == NULL) {
        wm_raw raw;
        value_to_raw(&value, &raw);
        object_write(&ref->store->heap, handle_object(ref), index, &raw);
    }
    return error;
}

// ---- Exceptions ---------------------------------------------------------------------------------

wm_error *wm_exception_new(wm_tag *tag, const wm_value *values, size_t count, wm_ref **exception) {
    RETURN_IF_HELD(tag->store);
    const CanonicalType *type = tag->type.signature;
    if (count != type->parameter_count) {
        return failure_new(WM_ERROR_ARGUMENT, "expected %u values for the tag, found %zu",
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
        object_write(&tag->store->heap, object, index, &raw);
    }
    return wm_ref_from_raw(tag->store, WM_EXNREF, (uintptr_t)object, exception);
}

wm_tag *wm_exception_tag(const wm_ref *exception) {
    return wm_ref_heap(exception) == WM_HEAP_EXN ? exception_tag(handle_object(exception)) : NULL;
}

wm_error *wm_throw(wm_ref *exception) {
    wm_error *error = wm_ref_heap(exception) == WM_HEAP_EXN
                          ? failure_from_exception(exception->store, handle_object(exception))
                          : failure_new(WM_ERROR_ARGUMENT, "only an exception can be thrown");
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
