// Values and resources that the host keeps.
#include "runtime/component/execute/values.h"

#include <stdlib.h>

#include "runtime/component/execute/lifetime.h"

wm_error *wm_val_copy(const wm_val *value, wm_val *copy) {
    size_t size = 0;
    wm_error *error = value_measure(value, &size);
    if (error != NULL) {
        return error;
    }
    void *block = size > 0 ? malloc(size) : NULL;
    if (size > 0 && block == NULL) {
        return failure_out_of_memory();
    }
    value_copy_into(value, block, copy);
    return NULL;
}

void wm_val_free(wm_val *value) {
    if (value != NULL) {
        free(value_block(value));
        *value = (wm_val){WM_VAL_NONE, 0, {0}};
    }
}

wm_error *wm_resource_drop(wm_store *store, const wm_val *resource) {
    if (resource->kind != WM_VAL_RESOURCE || resource->resource.type == NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "the value is not a resource");
    }
    const wm_resource_type *type = resource->resource.type;
    if (!is_guest_resource(type)) {
        if (type->destroy != NULL) {
            type->destroy(store, resource->resource.data);
        }
        return NULL;
    }
    ComponentState *state = CONTAINER_OF(type, GuestResource, type)->destructor.state;
    if (state->store != store) {
        return failure_new(WM_ERROR_ARGUMENT, "the resource belongs to another store");
    }
    wm_error *error = state_enter(state);
    if (error != NULL) {
        return error;
    }
    error = guest_resource_drop(state, resource->resource.data, true);
    wm_error *failure = state_leave(state);
    return error != NULL ? error : failure;
}
