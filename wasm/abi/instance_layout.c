// Lays out an instance. The most used fields come first, where x86-64 reaches them with a one-byte
// displacement: the first memory and table, then the mutable globals.
#include "wasm/abi/instance_layout.h"

#include "wasm/abi/objects.h"
#include "wasm/limits.h"

enum {
    INSTANCE_ALIGNMENT = 16
};

// The limits on a module keep `size` far below 2 GiB.
static uint32_t reserve(InstanceLayout *layout, size_t size) {
    uint32_t offset = (uint32_t)align_up(layout->size, MIN(size, sizeof(uint64_t)));
    layout->size = offset + (uint32_t)size;
    return offset;
}

static InstanceField reserve_field(InstanceLayout *layout, size_t size, bool is_indirect) {
    return (InstanceField){reserve(layout, is_indirect ? sizeof(void *) : size), is_indirect};
}

static MemoryStyle choose_style(const Module *module, uint32_t index, BoundsMode bounds) {
    const Memory *memory = &module->memories[index];
    if (bounds == BOUNDS_EXPLICIT || memory->limits.is_64 ||
        memory->page_size_log2 != DEFAULT_PAGE_SIZE_LOG2) {
        return MEMORY_EXPLICIT;
    }
    return index == 0 ? MEMORY_PINNED : MEMORY_GUARDED;
}

static InstanceField place_memory(InstanceLayout *layout, const Module *module, uint32_t index) {
    bool is_indirect = layout->is_attached || index < module->imported[EXTERN_MEMORY] ||
                       module->memories[index].is_shared;
    return reserve_field(layout, sizeof(MemoryContext), is_indirect);
}

static InstanceField place_table(InstanceLayout *layout, const Module *module, uint32_t index) {
    return reserve_field(layout, sizeof(TableContext),
                         layout->is_attached || index < module->imported[EXTERN_TABLE]);
}

static void place_globals(InstanceLayout *layout, const Module *module, InstanceField *globals,
                          bool is_mutable) {
    for (uint32_t index = 0; index < module->global_count; index++) {
        const Global *global = &module->globals[index];
        if (global->is_mutable == is_mutable) {
            bool is_indirect =
                layout->is_attached || (is_mutable && index < module->imported[EXTERN_GLOBAL]);
            globals[index] = reserve_field(layout, storage_size(global->type), is_indirect);
        }
    }
}

static void place_storage(Arena *arena, InstanceLayout *layout, const Module *module) {
    InstanceField *memories = ARENA_ARRAY(arena, InstanceField, module->memory_count);
    InstanceField *tables = ARENA_ARRAY(arena, InstanceField, module->table_count);
    InstanceField *globals = ARENA_ARRAY(arena, InstanceField, module->global_count);
    if (module->memory_count > 0) {
        memories[0] = place_memory(layout, module, 0);
    }
    if (module->table_count > 0) {
        tables[0] = place_table(layout, module, 0);
    }
    place_globals(layout, module, globals, true);
    for (uint32_t index = 1; index < module->memory_count; index++) {
        memories[index] = place_memory(layout, module, index);
    }
    for (uint32_t index = 1; index < module->table_count; index++) {
        tables[index] = place_table(layout, module, index);
    }
    place_globals(layout, module, globals, false);
    layout->memories = memories;
    layout->tables = tables;
    layout->globals = globals;
}

static void place_types(Arena *arena, InstanceLayout *layout, const Module *module) {
    uint32_t *types = ARENA_ARRAY(arena, uint32_t, module->type_count);
    for (TypeIndex index = 0; index < module->type_count; index++) {
        TypeIndex canonical = module->types[index].canonical;
        types[index] = canonical == index ? reserve(layout, sizeof(TypeField)) : types[canonical];
    }
    layout->types = types;
}

static void place_functions(Arena *arena, InstanceLayout *layout, const Module *module) {
    uint32_t *functions = ARENA_ZEROS(arena, uint32_t, module->function_count);
    for (uint32_t index = 0; index < module->function_count; index++) {
        if (index < module->imported[EXTERN_FUNCTION]) {
            functions[index] = reserve(layout, sizeof(CallEntry));
        } else if (layout->is_attached || module->functions[index].is_referenced ||
                   index == module->start_function) {
            functions[index] = reserve(layout, sizeof(FunctionContext));
        }
    }
    layout->functions = functions;
}

const InstanceLayout *instance_layout_new(Arena *arena, const Module *module,
                                          const CompileOptions *options) {
    InstanceLayout *layout = ARENA_ZEROS(arena, InstanceLayout, 1);
    layout->is_attached = options->is_attached;
    layout->hides_functions =
        !options->is_attached && options->recording == NULL && !module->code_takes_functions &&
        module_find_custom_section(module, hint_section_name(HINTS_OF_TARGETS)) == NULL;
    MemoryStyle *styles = ARENA_ARRAY(arena, MemoryStyle, module->memory_count);
    for (uint32_t index = 0; index < module->memory_count; index++) {
        styles[index] = choose_style(module, index, options->bounds);
    }
    layout->memory_styles = styles;
    layout->size = sizeof(InstanceContext);
    place_storage(arena, layout, module);
    place_types(arena, layout, module);
    if (module->tag_count > 0) {
        layout->tags = reserve(layout, module->tag_count * sizeof(const TagContext *));
    }
    place_functions(arena, layout, module);
    layout->size = (uint32_t)align_up(layout->size, INSTANCE_ALIGNMENT);
    return layout;
}

bool table_holds_functions(const Module *module, uint32_t table) {
    return !type_is_traced(module->types, module->tables[table].element_type);
}

bool table_may_be_shared(const Module *module, const InstanceLayout *layout, uint32_t table) {
    return layout->hides_functions && module->imported[EXTERN_TABLE] == 0 &&
           module->tables[table].initializer.count == 0 &&
           module->tables[table].limits.minimum >= LEAST_SHARED_TABLE;
}
