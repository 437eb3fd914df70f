// Tables. Elements come and go as raw references, though a table of functions holds CallEntries.
#pragma once

#include "runtime/instance/memory.h"
#include "runtime/instance/meter.h"

struct wm_table {
    wm_store *store;
    TableContext *context; // what code reads: in the defining instance, or the next member
    TableContext own_context;
    void *storage; // from malloc. It is the context's `elements`, unless the table is shared
    uint64_t capacity;
    wm_instance *sharer; // if it is: the instance that uses its module's TableImage instead
    void *kept;          // the storage that a checkpoint returns to, which growth leaves in place
    bool is_written;     // since then, by the runtime, which does all writes of functions
    Owner owner;
    bool holds_functions;
    wm_extern_type type;
    wm_table *next_traced;
};

// Its elements are null, or with a `sharer` those of the image. `context` may be null. It may
// collect.
wm_error *table_new(wm_store *store, const wm_extern_type *type, TableContext *context,
                    wm_instance *sharer, wm_table **table);
// Gives a shared table elements of its own. Each function here that writes does this first.
void table_prepare_writes(wm_table *table);
// A table whose elements and context stay the owner's.
wm_error *table_attach(wm_store *store, const wm_extern_type *type, TableContext *context,
                       Owner owner, wm_table **table);
// Empties a table that nothing will use again.
void table_release(wm_table *table);

// For a checkpoint. `table_return` takes the record, length and elements that the table had then.
uint64_t table_bytes(const wm_table *table);
void table_keep(wm_table *table);
void table_return(wm_table *table, const wm_table *earlier, uint64_t length, const void *elements);
void table_stop_keeping(wm_table *table);

// The earlier length, or GROWTH_FAILED; that also if the meter stops it. It may collect.
uint64_t table_grow(wm_table *table, uint64_t count, uint64_t reference, Meter *meter);

// The index is in bounds.
uint64_t table_get(const wm_table *table, uint64_t index);
void table_set(wm_table *table, uint64_t index, uint64_t reference);

static inline bool table_holds(const wm_table *table, uint64_t start, uint64_t count) {
    return range_fits(start, count, table->context->length);
}

// The ranges are in bounds. Each gives false if the meter stops it.
bool table_fill(wm_table *table, uint64_t start, uint64_t count, uint64_t reference, Meter *meter);
bool table_copy(wm_table *to_table, uint64_t to, const wm_table *from_table, uint64_t from,
                uint64_t count, Meter *meter);
bool table_write(wm_table *table, uint64_t start, const uint64_t *references, uint64_t count,
                 Meter *meter);
