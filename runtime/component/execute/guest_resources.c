// The resources that parts define, as far as the host holds them.
#include "runtime/component/execute/calls.h"

// A slot holds an i32 in the same way.
static const ComponentType representation_type = {KIND_U64, .flat_count = 1};

static const ComponentType destructor_parameters = {
    KIND_RECORD,
    .member_count = 1,
    .members = &(const Member){.type = &representation_type},
    .flat_count = 1,
};

static const ComponentType destructor_type = {KIND_FUNCTION, .parameters = &destructor_parameters};
static const Canon destructor_canon = {CANON_LIFT, .type = &destructor_type};

const wm_resource_type *guest_resource_new(ComponentState *state, Part *part, Name name,
                                           wm_func *destructor) {
    GuestResource *resource = store_allocate(state->store, sizeof *resource + name.size + 1, NULL);
    if (resource == NULL) {
        return NULL;
    }
    char *text = (char *)(resource + 1);
    if (name.size > 0) {
        memcpy(text, name.data, name.size);
    }
    resource->type = (wm_resource_type){text, destroy_guest_resource};
    resource->destructor = (Binding){
        .state = state,
        .type = &destructor_type,
        .part = part,
        .canon = &destructor_canon,
        .core = destructor,
    };
    return &resource->type;
}

wm_error *guest_resource_drop(ComponentState *state, const void *data, bool waits) {
    uint32_t number = host_handle_number(state, data);
    if (number == 0 || state->host_handles.items[number].lend_count > 0) {
        return failure_new(WM_ERROR_ARGUMENT, "the resource %s",
                           number == 0 ? "has been dropped or given away"
                                       : "is borrowed by a call");
    }
    Handle handle = state->host_handles.items[number];
    handles_remove(&state->host_handles, number);
    const Binding *destructor = &CONTAINER_OF(handle.type, GuestResource, type)->destructor;
    wm_val arguments = WM_RECORD(wm_val_u64((uintptr_t)handle.object));
    if (destructor->core != NULL && waits) {
        call_on_own_stack(destructor, &arguments, NULL);
    } else if (destructor->core != NULL) {
        call_from_host(destructor, &arguments);
    }
    return NULL;
}

// This may be called anywhere, so the guest's destructor is left to the scheduler.
void destroy_guest_resource(wm_store *store, void *data) {
    ComponentState *state = state_of(store);
    if (state != NULL && !state->now.has_failed) {
        wm_error_free(guest_resource_drop(state, data, false));
    }
}
