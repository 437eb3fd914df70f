// Memories, tables, globals and tags, as the host makes and uses them.
#include <inttypes.h>

#include "runtime/instance/failure.h"
#include "runtime/instance/handles.h"
#include "runtime/instance/values.h"
#include "wasm/limits.h"

// Fills in limits whose bounds may be at most `largest`.
static wm_error *set_limits(wm_extern_type *type, uint64_t minimum, uint64_t maximum,
                            uint64_t largest) {
    bool has_maximum = maximum != WM_UNLIMITED;
    type->limits = (Limits){
        .minimum = minimum,
        .maximum = has_maximum ? maximum : largest,
        .has_maximum = has_maximum,
        .is_64 = (type->flags & WM_ADDRESS_64) != 0,
    };
    if (minimum > type->limits.maximum || type->limits.maximum > largest) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "the limits of this %s must be in order and at most %" PRIu64,
                           extern_kind_name(type->kind), largest);
    }
    return NULL;
}

static uint64_t largest_index(unsigned flags) {
    return flags & WM_ADDRESS_64 ? UINT64_MAX : UINT32_MAX;
}

static wm_error *finish_growth(ExternKind kind, uint64_t count, uint64_t outcome,
                               uint64_t *old_size) {
    if (outcome == GROWTH_FAILED) {
        return failure_new(WM_ERROR_LIMIT, "the %s cannot grow by %" PRIu64, extern_kind_name(kind),
                           count);
    }
    if (old_size != NULL) {
        *old_size = outcome;
    }
    return NULL;
}

// ---- Memories -----------------------------------------------------------------------------------

wm_error *wm_memory_new(wm_store *store, uint64_t minimum, uint64_t maximum, unsigned flags,
                        wm_memory **memory) {
    RETURN_IF_HELD(store);
    if ((flags & ~(unsigned)(WM_ADDRESS_64 | WM_SHARED | WM_BYTE_PAGES)) != 0) {
        return failure_new(WM_ERROR_ARGUMENT, "the flags do not suit a memory");
    }
    if ((flags & WM_SHARED) != 0 && maximum == WM_UNLIMITED) {
        return failure_new(WM_ERROR_ARGUMENT, "a shared memory must have a maximum");
    }
    wm_extern_type type = {.kind = EXTERN_MEMORY, .flags = flags};
    uint64_t largest = flags & WM_BYTE_PAGES ? largest_index(flags)
                                             : (largest_index(flags) >> DEFAULT_PAGE_SIZE_LOG2) + 1;
    wm_error *error = set_limits(&type, minimum, maximum, largest);
    return error != NULL ? error : memory_new(store, &type, NULL, 1, memory);
}

wm_error *wm_memory_share(wm_memory *memory, wm_store *store, wm_memory **shared) {
    RETURN_IF_HELD(store);
    if ((memory->type.flags & WM_SHARED) == 0 || memory->linear->engine != store->engine) {
        return failure_new(WM_ERROR_ARGUMENT,
                           "only a shared memory of the same engine can be shared");
    }
    return memory_share(memory, store, shared);
}

uint64_t wm_memory_pages(const wm_memory *memory) {
    return memory_pages(memory);
}

size_t wm_memory_size(const wm_memory *memory) {
    return memory_size(memory);
}

uint8_t *wm_memory_data(const wm_memory *memory) {
    return memory->linear->context->base;
}

void *wm_memory_span(const wm_memory *memory, uint64_t offset, uint64_t size) {
    return memory_span(memory, offset, size);
}

wm_error *wm_memory_read(const wm_memory *memory, uint64_t offset, void *bytes, size_t size) {
    const uint8_t *source = memory_span(memory, offset, size);
    if (source != NULL && size > 0) {
        memmove(bytes, source, size);
    }
    return source != NULL ? NULL : failure_from_trap(TRAP_MEMORY_OUT_OF_BOUNDS);
}

wm_error *wm_memory_write(wm_memory *memory, uint64_t offset, const void *bytes, size_t size) {
    uint8_t *target = memory_span(memory, offset, size);
    if (target != NULL && size > 0) {
        memmove(target, bytes, size);
    }
    return target != NULL ? NULL : failure_from_trap(TRAP_MEMORY_OUT_OF_BOUNDS);
}

wm_error *wm_memory_grow(wm_memory *memory, uint64_t pages, uint64_t *old_pages) {
    RETURN_IF_HELD(memory->store);
    return finish_growth(EXTERN_MEMORY, pages, memory_grow(memory, pages), old_pages);
}

// ---- Tables -------------------------------------------------------------------------------------

static wm_error *check_element(const wm_store *store, wm_type type, const wm_ref *ref,
                               uint64_t index) {
    wm_value value = wm_ref_value((wm_ref *)ref);
    return value_check(store, type, &value, "element", index);
}

wm_error *wm_table_new(wm_store *store, wm_type element, uint64_t minimum, uint64_t maximum,
                       unsigned flags, const wm_ref *initial, wm_table **table) {
    RETURN_IF_HELD(store);
    if ((flags & ~(unsigned)WM_ADDRESS_64) != 0 || value_kind(element) != WM_REF ||
        !value_type_is_valid(element)) {
        return failure_new(WM_ERROR_ARGUMENT, "the flags or the element type do not suit a table");
    }
    wm_extern_type type = {.kind = EXTERN_TABLE, .flags = flags, .value = element};
    wm_error *error = set_limits(&type, minimum, maximum, largest_index(flags));
    if (error == NULL) {
        error = check_element(store, element, initial, 0);
    }
    if (error == NULL) {
        error = store_hold_type(store, value_definition(element));
    }
    if (error == NULL) {
        error = table_new(store, &type, NULL, NULL, table);
    }
    if (error == NULL && initial != NULL) {
        table_fill(*table, 0, minimum, initial->bits, &(Meter){0});
    }
    return error;
}

uint64_t wm_table_size(const wm_table *table) {
    return table->context->length;
}

wm_error *wm_table_get(const wm_table *table, uint64_t index, wm_ref **ref) {
    if (index >= table->context->length) {
        return failure_from_trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    return wm_ref_from_raw(table->store, table->type.value, table_get(table, index), ref);
}

wm_error *wm_table_set(wm_table *table, uint64_t index, const wm_ref *ref) {
    RETURN_IF_HELD(table->store);
    wm_error *error = check_element(table->store, table->type.value, ref, index);
    if (error != NULL) {
        return error;
    }
    if (!table_holds(table, index, 1)) {
        return failure_from_trap(TRAP_TABLE_OUT_OF_BOUNDS);
    }
    table_set(table, index, wm_ref_to_raw(ref));
    return NULL;
}

wm_error *wm_table_grow(wm_table *table, uint64_t count, const wm_ref *initial,
                        uint64_t *old_size) {
    RETURN_IF_HELD(table->store);
    wm_error *error = check_element(table->store, table->type.value, initial, wm_table_size(table));
    if (error != NULL) {
        return error;
    }
    uint64_t outcome = table_grow(table, count, wm_ref_to_raw(initial), &(Meter){0});
    return finish_growth(EXTERN_TABLE, count, outcome, old_size);
}

// ---- Globals ------------------------------------------------------------------------------------

static void write_global(wm_global *global, const wm_value *value) {
    wm_raw raw;
    value_to_raw(value, &raw);
    memcpy(global->value, &raw, value_size(global->type.value));
}

wm_error *wm_global_new(wm_store *store, wm_type type, unsigned flags, wm_value initial,
                        wm_global **global) {
    if ((flags & ~(unsigned)WM_MUTABLE) != 0 || !value_type_is_valid(type)) {
        return failure_new(WM_ERROR_ARGUMENT, "the flags or the type do not suit a global");
    }
    wm_error *error = value_check(store, type, &initial, "value", 0);
    if (error == NULL) {
        error = store_hold_type(store, value_definition(type));
    }
    if (error != NULL) {
        return error;
    }
    wm_global *result =
        store_allocate_state(store, sizeof *result + sizeof(wm_raw), NULL, OWNED_GLOBALS);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    global_init(result, store,
                &(wm_extern_type){.kind = EXTERN_GLOBAL, .flags = flags, .value = type},
                result + 1);
    write_global(result, &initial);
    *global = result;
    return NULL;
}

wm_error *wm_global_get(const wm_global *global, wm_value *value) {
    return value_from_raw(global->store, global->type.value, global->value, value);
}

wm_error *wm_global_set(wm_global *global, wm_value value) {
    if ((global->type.flags & WM_MUTABLE) == 0) {
        return failure_new(WM_ERROR_ARGUMENT, "the global is immutable");
    }
    wm_error *error = value_check(global->store, global->type.value, &value, "value", 0);
    if (error == NULL) {
        write_global(global, &value);
    }
    return error;
}

// ---- Tags ---------------------------------------------------------------------------------------

wm_error *wm_tag_new(wm_store *store, const wm_signature *signature, wm_tag **tag) {
    const CanonicalType *type = canonical_of_signature(signature);
    if (type == NULL || type->result_count != 0) {
        return failure_new(WM_ERROR_ARGUMENT, "a tag needs a signature with no results");
    }
    wm_error *error = store_hold_type(store, type);
    if (error != NULL) {
        return error;
    }
    wm_tag *result = store_allocate(store, sizeof *result, NULL);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    *result = (wm_tag){.store = store, .type = {.kind = EXTERN_TAG, .signature = type}};
    *tag = result;
    return NULL;
}

const wm_signature *wm_tag_signature(const wm_tag *tag) {
    return signature_of_canonical(tag->type.signature);
}
