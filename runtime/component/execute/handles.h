// Tables of handles: the numbers by which a part names its resources, waitables and threads.
#pragma once

#include "runtime/component/execute/list.h"
#include "wasmunch_component.h"

enum {
    MAX_HANDLES = 10000000, // in one table
};

typedef struct ComponentState ComponentState;
typedef struct ComponentTask ComponentTask;

typedef enum HandleKind {
    HANDLE_FREE,
    HANDLE_OWNED,
    HANDLE_BORROWED,
    HANDLE_SUBTASK, // this and the next are waitables
    HANDLE_END,     // of a stream or a future
    HANDLE_WAITABLE_SET,
    HANDLE_ERROR_CONTEXT,
    HANDLE_THREAD,
} HandleKind;

typedef struct Handle {
    HandleKind kind;
    union {
        uint32_t lend_count; // of a resource: the calls that have borrowed it
        uint32_t next_free;
    };
    void *object; // of a resource, the host's pointer or the guest's number
    const wm_resource_type *type;
    union {
        ComponentTask *borrower;
        struct {
            uint32_t serial; // in the host's table, so that a stale number finds nothing
            uint32_t claim;  // of the latest check that has met it; see host_values.c
        };
    };
} Handle;

// All zeros is an empty one. No handle has the number 0.
typedef struct HandleTable {
    Handle *items;
    uint32_t count;
    uint32_t capacity;
    uint32_t first_free;
} HandleTable;

// The handles that one call has borrowed. All zeros is none.
typedef struct Lenders {
    HandleTable *table;
    uint32_t count;
    uint32_t few[3];
    uint32_t *others; // with room for a power of two of them
} Lenders;

// These fail the store where they give 0, null or false. A pointer lasts until the next addition.
// The entry of the number that the first gives is yet to be filled in.
uint32_t handles_reserve(ComponentState *state, HandleTable *table);
Handle *handles_get(ComponentState *state, const HandleTable *table, uint32_t number);
void *handles_object(ComponentState *state, const HandleTable *table, uint32_t number,
                     HandleKind kind);
Handle *handles_resource(ComponentState *state, const HandleTable *table, uint32_t number,
                         const wm_resource_type *type);
// Removes the handle of a resource that is not lent, and gives what it was.
bool handles_take(ComponentState *state, HandleTable *table, uint32_t number,
                  const wm_resource_type *type, Handle *taken);
bool handles_lend(ComponentState *state, HandleTable *table, uint32_t number, Lenders *lenders);

// A Handle that was copied whole just after its fields were written would stall.
ALWAYS_INLINE uint32_t handles_add(ComponentState *state, HandleTable *table, Handle handle) {
    uint32_t number = handles_reserve(state, table);
    if (number != 0) {
        Handle *entry = &table->items[number];
        entry->kind = handle.kind;
        entry->lend_count = handle.lend_count;
        entry->object = handle.object;
        entry->type = handle.type;
        entry->borrower = handle.borrower;
    }
    return number;
}

void handles_remove(HandleTable *table, uint32_t number);
void lenders_release(ComponentState *state, Lenders *lenders);
// Its handles are lost. It stays as large as it is if the system cannot make it smaller.
void handle_table_shrink(wm_store *store, HandleTable *table, uint32_t capacity);
void handle_table_free(wm_store *store, HandleTable *table);
