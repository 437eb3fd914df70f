// Saves what can change in a store's instances, and puts it back.
//
// Everything returns to the address that it had, so frames that are saved with it need no mending.
// For that, nothing is freed or moved that a checkpoint will return to: a memory or a table that
// outgrows its place leaves the place `kept`. Restoring allocates nothing, and cannot fail halfway.
#include "runtime/instance/checkpoint.h"

#include "runtime/gc/saved_heap.h"
#include "runtime/instance/handles.h"
#include "runtime/instance/thread_group.h"

typedef struct SavedBytes {
    uint8_t *place;
    size_t size;
    const void *copy;
} SavedBytes;

typedef struct SavedMemory {
    wm_memory *memory;
    uint64_t size;
    PageImage image;
} SavedMemory;

typedef struct SavedTable {
    wm_table *table;
    wm_table record;
    uint64_t length;
    const void *elements; // null if it is shared
} SavedTable;

// The store owns it, so whatever it owns that is newer has come since.
struct Checkpoint {
    wm_store *store;
    Arena arena;
    VECTOR(SavedBytes) bytes;
    VECTOR(SavedMemory) memories;
    VECTOR(SavedTable) tables;
    SavedHeap heap;
};

wm_error *checkpoint_check_store(const wm_store *store, bool is_restoring) {
    if (store->has_attached_instance || store->reclaim != NULL) {
        return failure_new(
            WM_ERROR_UNSUPPORTED,
            "a checkpoint cannot cover another engine's state, or a store of wasm.h");
    }
    // One that was shared in since the checkpoint is only let go of.
    const wm_memory *memory = store->shared_memories;
    for (; memory != NULL; memory = memory->next_shared) {
        bool is_covered = !is_restoring || memory->is_kept;
        if (is_covered && memory->linear != NULL && memory->linear->holders > 1) {
            return failure_new(WM_ERROR_UNSUPPORTED,
                               "a checkpoint cannot cover a memory that another store shares");
        }
    }
    return NULL;
}

// ---- Saving -------------------------------------------------------------------------------------

// The bytes are copied once all places are known, so that neighbors become one.
static void save_bytes(Checkpoint *checkpoint, void *place, size_t size) {
    SavedBytes *last = checkpoint->bytes.count > 0 ? &VECTOR_LAST(&checkpoint->bytes) : NULL;
    if (last != NULL && last->place + last->size == place) {
        last->size += size;
    } else if (size > 0) {
        VECTOR_PUSH(&checkpoint->arena, &checkpoint->bytes, (SavedBytes){place, size, NULL});
    }
}

#define SAVE(checkpoint, variable) save_bytes(checkpoint, &(variable), sizeof(__typeof__(variable)))

// The collector may change an immutable reference.
static void save_globals(Checkpoint *checkpoint, const wm_global *globals, size_t count) {
    for (const wm_global *global = globals; global < globals + count; global++) {
        wm_type type = global->type.value;
        if (global->value != NULL && ((global->type.flags & WM_MUTABLE) || value_is_traced(type))) {
            save_bytes(checkpoint, global->value, value_size(type));
        }
    }
}

static void save_segments(Checkpoint *checkpoint, const wm_instance *instance) {
    const Module *module = instance->module->decoded;
    save_bytes(checkpoint, instance->elements, module->element_count * sizeof(Elements));
    if (module->has_data_count) {
        save_bytes(checkpoint, instance->data_is_dropped, module->data_count * sizeof(bool));
    }
    for (uint32_t index = 0; index < module->element_count; index++) {
        const Elements *segment = &instance->elements[index];
        if (instance_elements_are_traced(instance, index)) {
            save_bytes(checkpoint, segment->references, segment->count * sizeof(uint64_t));
        }
    }
}

// A task may have paused between announcing a callee and calling it.
static void save_instance(Checkpoint *checkpoint, wm_instance *instance) {
    SAVE(checkpoint, instance->context.callee);
    SAVE(checkpoint, instance->context.expected_key);
    save_segments(checkpoint, instance);
}

// A store that has had threads keeps most of its fuel in their group.
static void save_fuel(Checkpoint *checkpoint, wm_store *store) {
    ThreadGroup *group = store->group;
    SAVE(checkpoint, store->context.fuel);
    SAVE(checkpoint, store->context.fuel_floor);
    SAVE(checkpoint, store->fuel_offset);
    if (group != NULL) {
        save_bytes(checkpoint, (void *)&group->fuel, sizeof group->fuel);
    }
}

static void save_memory(Checkpoint *checkpoint, wm_memory *memory) {
    SavedMemory *saved = VECTOR_EXTEND(&checkpoint->arena, &checkpoint->memories, 1);
    *saved = (SavedMemory){.memory = memory, .size = memory_size(memory)};
    if (!page_image_new(&saved->image, memory_keep(memory))) {
        error_raise(checkpoint->arena.error, ERROR_OUT_OF_MEMORY, "out of memory");
    }
}

static void save_table(Checkpoint *checkpoint, wm_table *table) {
    SavedTable saved = {table, *table, table->context->length, NULL};
    if (table->sharer == NULL) {
        saved.elements = arena_copy(&checkpoint->arena, table->storage, table_bytes(table), 1);
    }
    VECTOR_PUSH(&checkpoint->arena, &checkpoint->tables, saved);
    table_keep(table);
}

// What is left of an instantiation that failed may have no bytes.
static void save_owned(Checkpoint *checkpoint, Owned *owned) {
    void *contents = owned->contents;
    if (owned->state == OWNED_GLOBALS) {
        save_globals(checkpoint, contents, owned->size / sizeof(wm_global));
    } else if (owned->state == OWNED_MEMORY && ((wm_memory *)contents)->linear != NULL) {
        save_memory(checkpoint, contents);
    } else if (owned->state == OWNED_TABLE && ((wm_table *)contents)->storage != NULL) {
        save_table(checkpoint, contents);
    }
}

static void save_store(void *context) {
    Checkpoint *checkpoint = context;
    wm_store *store = checkpoint->store;
    if (!heap_save(&store->heap, &checkpoint->heap)) {
        error_raise(checkpoint->arena.error, ERROR_OUT_OF_MEMORY, "out of memory");
    }
    for (Owned *owned = store->owned; owned != NULL; owned = owned->older) {
        save_owned(checkpoint, owned);
    }
    for (uint32_t index = 0; index < store->instance_count; index++) {
        save_instance(checkpoint, store->instances[index]);
    }
    save_fuel(checkpoint, store);
    SAVE(checkpoint, store->instance_count);
    SAVE(checkpoint, store->shared_memories);
    SAVE(checkpoint, store->traced_tables);
    SAVE(checkpoint, store->traced_globals);
    SAVE(checkpoint, store->uncaught);
    for (uint32_t index = 0; index < checkpoint->bytes.count; index++) {
        SavedBytes *saved = &checkpoint->bytes.items[index];
        saved->copy = arena_copy(&checkpoint->arena, saved->place, saved->size, 1);
    }
    for (wm_ref *ref = store->handles; ref != NULL; ref = ref->next) {
        ref->saved_bits = ref->bits;
    }
}

wm_error *checkpoint_new(wm_store *store) {
    Checkpoint *checkpoint = store_allocate(store, sizeof *checkpoint, NULL);
    if (checkpoint == NULL) {
        return failure_out_of_memory();
    }
    Error error;
    error_init(&error);
    arena_init(&checkpoint->arena, &error);
    checkpoint->store = store;
    store->checkpoint = checkpoint;
    bool is_saved = error_catch(&error, save_store, checkpoint);
    checkpoint->arena.error = NULL;
    if (!is_saved) {
        checkpoint_free(store);
    }
    return is_saved ? NULL : failure_from_error(&error);
}

// ---- Restoring ----------------------------------------------------------------------------------

// The host still has to free a handle that is newer, so it stays, but refers to nothing.
static void restore_handles(wm_store *store) {
    for (wm_ref *ref = store->handles; ref != NULL; ref = ref->next) {
        ref->is_function &= ref->saved_bits != 0;
        ref->bits = ref->saved_bits != 0 ? ref->saved_bits : reference_from_i31(0);
    }
}

void checkpoint_restore(wm_store *store) {
    const Checkpoint *checkpoint = store->checkpoint;
    PageScanner scanner = {0};
    heap_restore(&store->heap, &checkpoint->heap, &scanner);
    store_free_newer(store, checkpoint);
    for (uint32_t index = 0; index < checkpoint->memories.count; index++) {
        const SavedMemory *saved = &checkpoint->memories.items[index];
        memory_return(saved->memory, saved->size);
        page_image_restore(&saved->image, &scanner);
    }
    page_scanner_close(&scanner);
    for (uint32_t index = 0; index < checkpoint->tables.count; index++) {
        const SavedTable *saved = &checkpoint->tables.items[index];
        table_return(saved->table, &saved->record, saved->length, saved->elements);
    }
    for (uint32_t index = 0; index < checkpoint->bytes.count; index++) {
        const SavedBytes *saved = &checkpoint->bytes.items[index];
        memcpy(saved->place, saved->copy, saved->size);
    }
    restore_handles(store);
    store->context.exception = NULL;
    failure_free(store->trail.before);
    store->trail.before = NULL;
    store->trail.serial = 0;
}

void checkpoint_free(wm_store *store) {
    Checkpoint *checkpoint = store->checkpoint;
    for (uint32_t index = 0; index < checkpoint->memories.count; index++) {
        memory_stop_keeping(checkpoint->memories.items[index].memory);
        page_image_free(&checkpoint->memories.items[index].image);
    }
    for (uint32_t index = 0; index < checkpoint->tables.count; index++) {
        table_stop_keeping(checkpoint->tables.items[index].table);
    }
    saved_heap_free(&store->heap, &checkpoint->heap);
    arena_free(&checkpoint->arena);
    store->checkpoint = NULL;
    store_deallocate(store, checkpoint);
}
