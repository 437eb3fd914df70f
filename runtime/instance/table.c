// The elements of a table are one array from malloc, which code finds anew after any call.
#include "runtime/instance/table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "runtime/instance/constant.h"
#include "runtime/instance/store.h"

// No host could hold more, and its size in bytes is far from overflow.
static const uint64_t longest_table = (uint64_t)1 << 40;

static size_t element_size(const wm_table *table) {
    return table->holds_functions ? sizeof(CallEntry) : sizeof(uint64_t);
}

static uint8_t *element_address(const wm_table *table, uint64_t index) {
    return (uint8_t *)table->context->elements + index * element_size(table);
}

static bool length_is_allowed(const wm_table *table, uint64_t count) {
    uint64_t limit = MIN(table->store->quota.limits[WM_LIMIT_TABLE_ELEMENTS], longest_table);
    return range_fits(table->context->length, count, limit);
}

static bool limits_allow(const wm_table *table, uint64_t count) {
    return length_is_allowed(table, count) &&
           count * element_size(table) <= quota_room(&table->store->quota);
}

static bool charge(const wm_table *table, uint64_t count) {
    return quota_take(&table->store->quota, count * element_size(table));
}

static void refund(const wm_table *table, uint64_t count) {
    quota_give(&table->store->quota, count * element_size(table));
}

uint64_t table_bytes(const wm_table *table) {
    return table->context->length * element_size(table);
}

void table_release(wm_table *table) {
    refund(table, table->context->length);
    free(table->storage);
    table->storage = NULL;
    table->sharer = NULL;
    *table->context = (TableContext){0};
}

static void finalize_table(void *table) {
    table_release(table);
}

static void show_to_collector(wm_table *table) {
    if (!table->holds_functions) {
        table->next_traced = table->store->traced_tables;
        table->store->traced_tables = table;
    }
}

wm_error *table_attach(wm_store *store, const wm_extern_type *type, TableContext *context,
                       Owner owner, wm_table **table) {
    wm_table *result = store_allocate(store, sizeof *result, NULL);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    *result = (wm_table){
        .store = store,
        .context = context,
        .owner = owner,
        .holds_functions = value_is_function(type->value),
        .type = *type,
    };
    show_to_collector(result);
    *table = result;
    return NULL;
}

// Collects if the heap is in the way.
static bool limits_make_way(const wm_table *table, uint64_t count) {
    if (length_is_allowed(table, count)) {
        heap_yield(&table->store->heap, count * element_size(table));
    }
    return limits_allow(table, count);
}

// A shared table gets its storage now, though untouched, so that no write can fail.
static bool allocate_elements(wm_table *table, bool is_shared) {
    size_t size = table->capacity * element_size(table);
    if (addresses_allow(table->store, size)) {
        table->storage = is_shared ? malloc(size) : calloc(size, 1);
    }
    table->context->elements = table->storage;
    return table->storage != NULL;
}

static CallEntry entry_of(uint64_t reference) {
    return reference != 0 ? ((const FunctionContext *)reference)->entry : (CallEntry){0};
}

static void share(wm_table *table, wm_instance *sharer) {
    table->sharer = sharer;
    table->context->elements = sharer->module->table_image.entries;
    instance_expect_keys(sharer, IMAGE_OWNER);
}

// A frame that still has a key of the image only takes the way of a call to another instance.
void table_prepare_writes(wm_table *table) {
    table->is_written = true;
    if (table->sharer == NULL) {
        return;
    }
    for (uint64_t index = 0; index < table->context->length; index++) {
        ((CallEntry *)table->storage)[index] = entry_of(table_get(table, index));
    }
    table->context->elements = table->storage;
    instance_expect_keys(table->sharer, table->sharer->number);
    table->sharer = NULL;
}

wm_error *table_new(wm_store *store, const wm_extern_type *type, TableContext *context,
                    wm_instance *sharer, wm_table **table) {
    wm_table *result = store_allocate_state(store, sizeof *result, finalize_table, OWNED_TABLE);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    uint64_t length = type->limits.minimum;
    *result = (wm_table){
        .store = store,
        .context = context != NULL ? context : &result->own_context,
        .capacity = MAX(length, 1), // a clamped index is zero, even in an empty table
        .holds_functions = value_is_function(type->value),
        .type = *type,
    };
    if (!limits_make_way(result, length) || !charge(result, length)) {
        return failure_new(WM_ERROR_LIMIT, "a table of %" PRIu64 " elements is past the limit",
                           length);
    }
    if (!allocate_elements(result, sharer != NULL) &&
        !(heap_yield_pages(&store->heap) && allocate_elements(result, sharer != NULL))) {
        refund(result, length);
        return failure_out_of_memory();
    }
    if (sharer != NULL) {
        share(result, sharer);
    }
    result->context->length += length;
    show_to_collector(result);
    *table = result;
    return NULL;
}

static bool reserve(wm_table *table, uint64_t length) {
    if (length <= table->capacity) {
        return true;
    }
    uint64_t capacity = MAX(length, table->capacity + table->capacity / 2);
    size_t size = capacity * element_size(table);
    bool is_kept = table->storage == table->kept;
    void *elements =
        addresses_allow(table->store, size) ? realloc(is_kept ? NULL : table->storage, size) : NULL;
    if (elements == NULL) {
        return false;
    }
    if (is_kept) {
        memcpy(elements, table->kept, table_bytes(table));
    }
    table->context->elements = table->storage = elements;
    table->capacity = capacity;
    return true;
}

// The owner lengthens the table before it is filled, so the filling cannot stop halfway.
static bool grow_foreign(wm_table *table, uint64_t count, uint64_t reference, Meter *meter) {
    uint64_t length = table->context->length;
    if (!range_fits(length, count, longest_table) || !meter_count(meter, count * SLOT_BYTES) ||
        !owner_grows(&table->owner, length + count)) {
        return false;
    }
    for (uint64_t index = length; index < length + count; index++) {
        table_set(table, index, reference);
    }
    return true;
}

// Makes room for `count` more elements. That may collect, and so change the reference.
static bool make_room(wm_table *table, uint64_t count, uint64_t *reference) {
    wm_store *store = table->store;
    uint64_t length = table->context->length + count;
    Operand operand = {{.ref = *reference}, !table->holds_functions};
    store->operands = &operand;
    store->operand_count = 1;
    bool has_room =
        limits_make_way(table, count) &&
        (reserve(table, length) || (heap_yield_pages(&store->heap) && reserve(table, length)));
    store->operands = NULL;
    store->operand_count = 0;
    *reference = operand.value.ref;
    return has_room;
}

// The new elements are filled first, so that the table never holds one that is unset.
uint64_t table_grow(wm_table *table, uint64_t count, uint64_t reference, Meter *meter) {
    uint64_t length = table->context->length;
    if (count == 0) {
        return length;
    }
    if (!range_fits(length, count, table->type.limits.maximum)) {
        return GROWTH_FAILED;
    }
    if (table->owner.is_foreign) {
        return grow_foreign(table, count, reference, meter) ? length : GROWTH_FAILED;
    }
    table_prepare_writes(table);
    if (!make_room(table, count, &reference) || !charge(table, count)) {
        return GROWTH_FAILED;
    }
    if (!table_fill(table, length, count, reference, meter)) {
        refund(table, count);
        return GROWTH_FAILED;
    }
    table->context->length += count;
    return length;
}

uint64_t table_get(const wm_table *table, uint64_t index) {
    if (!table->holds_functions) {
        return ((const uint64_t *)table->context->elements)[index];
    }
    const FunctionContext *function = ((const CallEntry *)table->context->elements)[index].function;
    if (function != NULL && table->sharer != NULL) {
        const TableImage *image = &table->sharer->module->table_image;
        return (uintptr_t)instance_function(table->sharer, image->functions[index]);
    }
    return (uintptr_t)function;
}

void table_set(wm_table *table, uint64_t index, uint64_t reference) {
    table_prepare_writes(table);
    if (table->holds_functions) {
        ((CallEntry *)table->context->elements)[index] = entry_of(reference);
    } else {
        ((uint64_t *)table->context->elements)[index] = reference;
    }
}

_Static_assert(STEP_BYTES % sizeof(CallEntry) == 0, "no step ends inside an entry");

bool table_fill(wm_table *table, uint64_t start, uint64_t count, uint64_t reference, Meter *meter) {
    table_prepare_writes(table);
    CallEntry entry = entry_of(table->holds_functions ? reference : 0);
    const void *element = table->holds_functions ? (const void *)&entry : &reference;
    return meter_count(meter, count * SLOT_BYTES) &&
           fill_in_steps(meter, element_address(table, start), element, element_size(table),
                         count * element_size(table));
}

bool table_copy(wm_table *to_table, uint64_t to, const wm_table *from_table, uint64_t from,
                uint64_t count, Meter *meter) {
    table_prepare_writes(to_table); // a table that is shared is copied to no other
    return meter_count(meter, count * SLOT_BYTES) &&
           move_in_steps(meter, element_address(to_table, to), element_address(from_table, from),
                         count * element_size(to_table));
}

bool table_write(wm_table *table, uint64_t start, const uint64_t *references, uint64_t count,
                 Meter *meter) {
    if (!meter_count(meter, count * SLOT_BYTES)) {
        return false;
    }
    Steps steps = {.meter = meter, .left = count * sizeof *references};
    for (uint64_t index = 0; steps_next(&steps);) {
        for (; index * sizeof *references < steps.offset + steps.size; index++) {
            table_set(table, start + index, references[index]);
        }
    }
    return steps.left == 0;
}

// ---- For checkpoints ----------------------------------------------------------------------------

void table_keep(wm_table *table) {
    table->kept = table->storage;
    table->is_written = false;
}

void table_return(wm_table *table, const wm_table *earlier, uint64_t length, const void *elements) {
    if (table->holds_functions && !table->is_written) {
        return;
    }
    if (table->storage != table->kept) {
        free(table->storage);
    }
    refund(table, table->context->length - length);
    *table->context = (TableContext){table->kept, length};
    table->storage = table->kept;
    table->capacity = earlier->capacity;
    table->is_written = false;
    if (earlier->sharer != NULL) {
        share(table, earlier->sharer);
    } else {
        memcpy(table->storage, elements, table_bytes(table));
    }
}

void table_stop_keeping(wm_table *table) {
    if (table->storage != table->kept) {
        free(table->kept);
    }
    table->kept = NULL;
}
