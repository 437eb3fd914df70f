// Keeps the failure of a store's components, and the memory that the host takes for them.
#include "runtime/component/execute/state.h"

#include <stdlib.h>

#include "runtime/instance/meter.h"

typedef struct Allocation {
    Link link;
    size_t size; // with this record
    wm_finalizer finalizer;
    max_align_t contents[];
} Allocation;

// An exception may not leave a component, so it goes on as a trap. So does a WM_ERROR_ARGUMENT,
// which tells the host that its call has not begun.
bool state_fail(ComponentState *state, wm_error *error) {
    if (error->kind == WM_ERROR_EXCEPTION || error->kind == WM_ERROR_ARGUMENT) {
        error->kind = WM_ERROR_TRAP;
        error->trap = WM_TRAP_HOST;
        error->thrower = NULL;
        error->tag = NULL;
    }
    if (state->now.failure == NULL) {
        state->now.failure = error;
    } else {
        wm_error_free(error);
    }
    state->now.has_failed = true;
    return false;
}

bool state_trap(ComponentState *state, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wm_error *error = failure_from_format(WM_ERROR_TRAP, format, arguments);
    va_end(arguments);
    return state_fail(state, error);
}

wm_error *state_failure_copy(const ComponentState *state) {
    const wm_error *error = state->now.failure;
    if (error == NULL) {
        return wm_trap_new("cannot enter component instance: an earlier call has failed");
    }
    wm_error *copy = failure_new(error->kind, "%s", error->message);
    if (failure_is_writable(copy)) {
        copy->trap = error->trap;
        copy->exit_status = error->exit_status;
    }
    return copy;
}

wm_error *state_take_failure(ComponentState *state) {
    wm_error *error = state->now.failure;
    state->now.failure = NULL;
    return error != NULL ? error : state_failure_copy(state);
}

void component_fail(wm_store *store, wm_error *error) {
    state_fail(state_of(store), error);
}

bool state_meter(ComponentState *state, uint64_t counted, uint64_t size) {
    Meter meter = {
        .store = state->store,
        .spends_fuel = state->store->engine->settings.options.metered,
        .bytes = counted,
    };
    return meter_count(&meter, size) || state_fail(state, wm_trap_from_code((wm_trap)meter.trap));
}

// ---- Memory -------------------------------------------------------------------------------------

wm_error *component_memory_failure(void) {
    return wm_trap_new("the host's memory for the component would pass the memory limit");
}

bool state_charge(ComponentState *state, size_t size) {
    return quota_take(&state->store->quota, size) || state_fail(state, component_memory_failure());
}

void *component_allocate(wm_store *store, size_t size, wm_finalizer finalizer) {
    size_t total = sizeof(Allocation) + size;
    if (size > PTRDIFF_MAX || !quota_take(&store->quota, total)) {
        return NULL;
    }
    Allocation *allocation = calloc(1, total);
    if (allocation == NULL) {
        quota_give(&store->quota, total);
        return NULL;
    }
    allocation->size = total;
    allocation->finalizer = finalizer;
    list_append(&state_of(store)->now.allocations, &allocation->link);
    return allocation->contents;
}

void *state_allocate(ComponentState *state, size_t size) {
    void *memory = component_allocate(state->store, size, NULL);
    if (memory == NULL) {
        state_fail(state, component_memory_failure());
    }
    return memory;
}

static void finalize(Allocation *allocation) {
    wm_finalizer finalizer = allocation->finalizer;
    allocation->finalizer = NULL;
    if (finalizer != NULL) {
        finalizer(allocation->contents);
    }
}

void component_free(wm_store *store, void *memory) {
    if (memory == NULL) {
        return;
    }
    Allocation *allocation = CONTAINER_OF(memory, Allocation, contents);
    finalize(allocation);
    if (!state_of(store)->now.is_releasing) {
        list_remove(&allocation->link);
        quota_give(&store->quota, allocation->size);
        free(allocation);
    }
}

void state_free_allocations(ComponentState *state) {
    Link *list = &state->now.allocations;
    state->now.is_releasing = true;
    for (Link *link = list->next; link != list; link = link->next) {
        finalize(CONTAINER_OF(link, Allocation, link));
    }
    for (Link *link = list->next; link != list;) {
        Allocation *allocation = CONTAINER_OF(link, Allocation, link);
        link = link->next;
        quota_give(&state->store->quota, allocation->size);
        free(allocation);
    }
    list_init(list);
    state->now.is_releasing = false;
}

void **component_slot(wm_store *store, ComponentSlot slot) {
    return &state_of(store)->now.slots[slot];
}
