// Keeps the handles of a store in a list, and finds the type of what one refers to.
#include "runtime/instance/handles.h"

#include <stdlib.h>

wm_error *handle_new(wm_store *store, wm_type type, uint64_t raw, wm_ref **ref) {
    wm_ref *result = raw == 0 ? NULL : malloc(sizeof *result);
    if (raw != 0 && result == NULL) {
        return failure_out_of_memory();
    }
    if (result != NULL) {
        *result = (wm_ref){store, raw, 0, value_is_function(type), 1, NULL, store->handles};
        if (result->next != NULL) {
            result->next->previous = result;
        }
        store->handles = result;
    }
    *ref = result;
    return NULL;
}

void handle_free(wm_ref *ref) {
    if (ref == NULL || --ref->holders > 0) {
        return;
    }
    *(ref->previous != NULL ? &ref->previous->next : &ref->store->handles) = ref->next;
    if (ref->next != NULL) {
        ref->next->previous = ref->previous;
    }
    free(ref);
}

void handles_free(wm_store *store) {
    for (wm_ref *ref = store->handles, *next = NULL; ref != NULL; ref = next) {
        next = ref->next;
        free(ref);
    }
}

wm_heap handle_heap(const wm_ref *ref) {
    static const uint8_t heaps[] = {
        [TYPE_CONTEXT_FUNCTION] = WM_HEAP_EXN,      [TYPE_CONTEXT_STRUCT] = WM_HEAP_STRUCT,
        [TYPE_CONTEXT_ARRAY] = WM_HEAP_ARRAY,       [TYPE_CONTEXT_HOST] = WM_HEAP_EXTERN,
        [TYPE_CONTEXT_CONTINUATION] = WM_HEAP_CONT,
    };
    if (handle_object(ref) != NULL) {
        return heaps[handle_object(ref)->type->kind];
    }
    return ref == NULL ? WM_HEAP_NONE : ref->is_function ? WM_HEAP_FUNC : WM_HEAP_I31;
}

wm_type handle_type(const wm_ref *ref) {
    wm_heap heap = handle_heap(ref);
    wm_type abstract = WM_REF_TYPE(heap == WM_HEAP_EXTERN ? WM_HEAP_ANY : heap, false);
    if (heap == WM_HEAP_FUNC) {
        return value_with_definition(abstract, function_type((const wm_func *)ref->bits));
    }
    bool is_defined = heap == WM_HEAP_STRUCT || heap == WM_HEAP_ARRAY || heap == WM_HEAP_CONT;
    return is_defined ? value_with_definition(abstract, object_type(handle_object(ref))) : abstract;
}

// Converting between externref and anyref changes no bits, so the host need not do it.
bool handle_has_type(const wm_ref *ref, wm_type type) {
    if (value_kind(type) != WM_REF || !value_type_is_valid(type)) {
        return false;
    }
    if (ref == NULL) {
        return value_is_nullable(type);
    }
    return value_is_subtype(handle_type(ref),
                            value_heap(type) == WM_HEAP_EXTERN ? WM_ANYREF : type);
}
