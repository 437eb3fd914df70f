// A number needs only its kind checked. A reference is checked against its store and its type on
// the way in, and rooted on the way out.
#include "runtime/instance/values.h"

#include "runtime/instance/failure.h"
#include "runtime/instance/handles.h"

void values_free(wm_value *values, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (values[index].kind == WM_REF) {
            handle_free(values[index].ref);
            values[index].ref = NULL;
        }
    }
}

static const char *describe_value(const wm_store *store, const wm_value *value) {
    if (value->kind != WM_REF) {
        return value_type_is_valid(value->kind) ? value_type_name(value->kind) : "no value";
    }
    if (value->ref == NULL) {
        return "null";
    }
    return value->ref->store != store
               ? "a reference of another store"
               : value_type_name(WM_REF_TYPE(handle_heap(value->ref), false));
}

wm_error *value_check(const wm_store *store, wm_type type, const wm_value *value, const char *role,
                      size_t index) {
    bool is_right = value->kind == value_kind(type);
    if (is_right && value->kind == WM_REF) {
        is_right =
            (value->ref == NULL || value->ref->store == store) && handle_has_type(value->ref, type);
    }
    if (is_right) {
        return NULL;
    }
    return failure_new(WM_ERROR_ARGUMENT, "expected %s for %s %zu, found %s", value_type_name(type),
                       role, index, describe_value(store, value));
}

void value_to_raw(const wm_value *value, wm_raw *raw) {
    if (value->kind == WM_REF) {
        raw->ref = handle_bits(value->ref);
    } else {
        copy_value(raw, value->v128, value_size(value->kind));
    }
}

wm_error *value_from_raw(wm_store *store, wm_type type, const void *raw, wm_value *value) {
    wm_error *error = NULL;
    if (value_kind(type) == WM_REF) {
        error = handle_new(store, type, *(const uint64_t *)raw, &value->ref);
    } else {
        copy_value(value->v128, raw, value_size(type));
    }
    if (error == NULL) {
        value->kind = value_kind(type);
    }
    return error;
}

wm_error *values_from_raw(wm_store *store, const CallValue *types, uint32_t count,
                          const wm_raw *slots, wm_value *values) {
    for (uint32_t index = 0; index < count; index++) {
        if (LIKELY(value_kind(types[index].type) != WM_REF)) {
            values[index].kind = value_kind(types[index].type);
            copy_value(values[index].v128, &slots[index], types[index].size);
            continue;
        }
        wm_error *error = value_from_raw(store, types[index].type, &slots[index], &values[index]);
        if (error != NULL) {
            values_free(values, index);
            return error;
        }
    }
    return NULL;
}

wm_error *values_to_raw(const wm_store *store, const CallValue *types, uint32_t count,
                        const wm_value *values, const char *role, wm_raw *slots) {
    for (uint32_t index = 0; index < count; index++) {
        // No reference type is as small a number as a kind.
        if (LIKELY(values[index].kind == types[index].type)) {
            copy_value(&slots[index], values[index].v128, types[index].size);
            continue;
        }
        wm_error *error = value_check(store, types[index].type, &values[index], role, index);
        if (error != NULL) {
            return error;
        }
        value_to_raw(&values[index], &slots[index]);
    }
    return NULL;
}
