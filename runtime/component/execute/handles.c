#include "runtime/component/execute/handles.h"

#include <stdlib.h>

#include "runtime/component/execute/state.h"

enum {
    FIRST_CAPACITY = 16
};

static bool grow(ComponentState *state, HandleTable *table) {
    uint32_t most = (uint32_t)MIN(state->store->quota.limits[WM_LIMIT_HANDLES], MAX_HANDLES);
    if (MAX(table->capacity, 1) > most) {
        return state_trap(state, "a component may have at most %u handles", most);
    }
    uint32_t capacity = MIN(MAX(2 * table->capacity, FIRST_CAPACITY), most + 1);
    size_t extra = (capacity - table->capacity) * sizeof(Handle);
    if (!state_charge(state, extra)) {
        return false;
    }
    Handle *items = realloc(table->items, capacity * sizeof *items);
    if (items == NULL) {
        quota_give(&state->store->quota, extra);
        return state_fail(state, failure_out_of_memory());
    }
    table->items = items;
    table->capacity = capacity;
    return true;
}

uint32_t handles_reserve(ComponentState *state, HandleTable *table) {
    uint32_t number = table->first_free;
    if (number != 0) {
        table->first_free = table->items[number].next_free;
    } else {
        if (table->count == table->capacity && !grow(state, table)) {
            return 0;
        }
        if (table->count == 0) {
            table->items[table->count++] = (Handle){0};
        }
        number = table->count++;
    }
    return number;
}

void handles_remove(HandleTable *table, uint32_t number) {
    table->items[number] = (Handle){.next_free = table->first_free};
    table->first_free = number;
}

Handle *handles_get(ComponentState *state, const HandleTable *table, uint32_t number) {
    if (number >= table->count || table->items[number].kind == HANDLE_FREE) {
        state_trap(state, "unknown handle index %u", number);
        return NULL;
    }
    return &table->items[number];
}

static void refuse_type(ComponentState *state, uint32_t number, const char *expected,
                        const char *found) {
    state_trap(state, "handle index %u used with the wrong type, expected %s but found %s", number,
               expected, found);
}

static const char *const kind_names[] = {
    [HANDLE_OWNED] = "a resource",
    [HANDLE_BORROWED] = "a resource",
    [HANDLE_SUBTASK] = "a subtask",
    [HANDLE_END] = "a stream or a future",
    [HANDLE_WAITABLE_SET] = "a waitable set",
    [HANDLE_ERROR_CONTEXT] = "an error context",
    [HANDLE_THREAD] = "a thread",
};

void *handles_object(ComponentState *state, const HandleTable *table, uint32_t number,
                     HandleKind kind) {
    const Handle *handle = handles_get(state, table, number);
    if (handle != NULL && handle->kind != kind) {
        refuse_type(state, number, kind_names[kind], kind_names[handle->kind]);
        return NULL;
    }
    return handle == NULL ? NULL : handle->object;
}

Handle *handles_resource(ComponentState *state, const HandleTable *table, uint32_t number,
                         const wm_resource_type *type) {
    Handle *handle = handles_get(state, table, number);
    if (handle == NULL || handle->type == type) {
        return handle;
    }
    const char *found = kind_names[handle->kind];
    if (handle->type != NULL) {
        found = is_guest_resource(handle->type) ? "a different guest-defined resource"
                                                : "a different host-defined resource";
    }
    refuse_type(state, number,
                is_guest_resource(type) ? "guest-defined resource" : "host-defined resource",
                found);
    return NULL;
}

bool handles_take(ComponentState *state, HandleTable *table, uint32_t number,
                  const wm_resource_type *type, Handle *taken) {
    const Handle *handle = handles_resource(state, table, number, type);
    if (handle == NULL) {
        return false;
    }
    if (handle->lend_count > 0) {
        return state_trap(state, "cannot remove owned resource while borrowed");
    }
    *taken = *handle;
    handles_remove(table, number);
    return true;
}

static bool add_lender(ComponentState *state, Lenders *lenders, uint32_t number) {
    if (lenders->count < COUNT_OF(lenders->few)) {
        lenders->few[lenders->count++] = number;
        return true;
    }
    size_t count = lenders->count - COUNT_OF(lenders->few);
    if (count == 0 || is_power_of_two(count)) {
        uint32_t *others = state_allocate(state, MAX(2 * count, 1) * sizeof *others);
        if (others == NULL) {
            return false;
        }
        if (count > 0) {
            memcpy(others, lenders->others, count * sizeof *others);
        }
        component_free(state->store, lenders->others);
        lenders->others = others;
    }
    lenders->others[count] = number;
    lenders->count++;
    return true;
}

bool handles_lend(ComponentState *state, HandleTable *table, uint32_t number, Lenders *lenders) {
    if (table->items[number].lend_count == UINT32_MAX) {
        return state_trap(state, "a resource is borrowed too many times");
    }
    lenders->table = table;
    bool is_added = add_lender(state, lenders, number);
    table->items[number].lend_count += is_added;
    return is_added;
}

void lenders_release(ComponentState *state, Lenders *lenders) {
    for (uint32_t index = 0; index < lenders->count; index++) {
        uint32_t number = index < COUNT_OF(lenders->few)
                              ? lenders->few[index]
                              : lenders->others[index - COUNT_OF(lenders->few)];
        lenders->table->items[number].lend_count--;
    }
    if (lenders->others != NULL) {
        component_free(state->store, lenders->others);
    }
    *lenders = (Lenders){0};
}

void handle_table_shrink(wm_store *store, HandleTable *table, uint32_t capacity) {
    if (capacity == 0) {
        handle_table_free(store, table);
        return;
    }
    Handle *items =
        capacity < table->capacity ? realloc(table->items, capacity * sizeof *items) : NULL;
    if (items != NULL) {
        quota_give(&store->quota, (table->capacity - capacity) * sizeof *items);
        table->items = items;
        table->capacity = capacity;
    }
}

void handle_table_free(wm_store *store, HandleTable *table) {
    quota_give(&store->quota, table->capacity * sizeof(Handle));
    free(table->items);
    *table = (HandleTable){0};
}
