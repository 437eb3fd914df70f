// Converts values between wasm.h and wasmunch.h.
//
// Any object may be an externref. It enters the guest as a host reference that holds one count.

#include "runtime/api/standard/standard.h"
#include "runtime/instance/failure.h"

void wasm_val_delete(wasm_val_t *value) {
    if (value != NULL && wasm_valkind_is_ref(value->kind)) {
        wasm_ref_delete(value->of.ref);
        value->of.ref = NULL;
    }
}

void wasm_val_copy(wasm_val_t *out, const wasm_val_t *value) {
    *out = *value;
    if (wasm_valkind_is_ref(value->kind)) {
        out->of.ref = wasm_ref_copy(value->of.ref);
    }
}

wm_error *native_ref(wasm_store_t *store, wm_type type, const wasm_ref_t *ref, wm_ref **out) {
    if (ref == NULL || ref->kind == OBJECT_GUEST) {
        *out = ref != NULL ? wm_ref_copy(ref->native) : NULL;
        return NULL;
    }
    if (ref->kind == OBJECT_FUNC && valkind_of(type) == WASM_FUNCREF) {
        return wm_ref_new_func(wm_extern_func(ref->native), out);
    }
    return wrap_object(store, object_of(ref), out);
}

wm_error *standard_ref(wasm_store_t *store, wm_ref *ref, wasm_ref_t **out) {
    if (ref == NULL) {
        *out = NULL;
        return NULL;
    }
    if (wm_ref_heap(ref) == WM_HEAP_EXTERN) {
        *out = wasm_ref_copy(wm_ref_host_data(ref));
    } else if (wm_ref_heap(ref) == WM_HEAP_FUNC) {
        *out = object_for_extern(store, wm_func_extern(wm_ref_func(ref)));
    } else {
        *out = object_for_native(store, OBJECT_GUEST, wm_ref_copy(ref));
    }
    return *out != NULL ? NULL : failure_out_of_memory();
}

static wm_error *refuse_vector(void) {
    return failure_new(WM_ERROR_UNSUPPORTED, "wasm.h cannot carry a v128 value; wasmunch.h can");
}

wm_error *native_value(wasm_store_t *store, wm_type type, const wasm_val_t *value, wm_value *out) {
    *out = wm_ref_value(NULL);
    if (wasm_valkind_is_ref(value->kind)) {
        return native_ref(store, type, value->of.ref, &out->ref);
    }
    if (value->kind >= WASM_V128) {
        return refuse_vector();
    }
    out->kind = wm_type_kind(type_of_valkind(value->kind));
    memcpy(out->v128, &value->of, sizeof value->of);
    return NULL;
}

wm_error *standard_value(wasm_store_t *store, wm_type type, wm_value value, wasm_val_t *out) {
    *out = (wasm_val_t){.kind = valkind_of(type), .of.i64 = 0};
    if (value.kind == WM_REF) {
        return standard_ref(store, value.ref, &out->of.ref);
    }
    if (value.kind == WM_V128) {
        return refuse_vector();
    }
    memcpy(&out->of, value.v128, sizeof out->of);
    return NULL;
}
