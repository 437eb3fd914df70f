// Adds to a compiled module what instantiation needs: its layout, and its canonical types.
#include "runtime/instance/module.h"

#include <stdlib.h>

Bytes copy_binary(const void *bytes, size_t size) {
    uint8_t *copy = malloc(MAX(size, 1));
    if (copy != NULL && size > 0) {
        memcpy(copy, bytes, size);
    }
    return (Bytes){copy, size};
}

static wm_extern_type function_extern_type(const wm_module *module, ExternKind kind,
                                           TypeIndex type) {
    return (wm_extern_type){.kind = kind, .signature = module->types[type]};
}

static wm_extern_type table_extern_type(const wm_module *module, const Table *table) {
    return (wm_extern_type){
        .kind = EXTERN_TABLE,
        .flags = table->limits.is_64 ? WM_ADDRESS_64 : 0,
        .value = value_type_of(module->decoded, module->types, table->element_type),
        .limits = table->limits,
    };
}

static wm_extern_type memory_extern_type(const Memory *memory) {
    return (wm_extern_type){
        .kind = EXTERN_MEMORY,
        .flags = (memory->limits.is_64 ? WM_ADDRESS_64 : 0) | (memory->is_shared ? WM_SHARED : 0) |
                 (memory->page_size_log2 == 0 ? WM_BYTE_PAGES : 0),
        .limits = memory->limits,
    };
}

static wm_extern_type global_extern_type(const wm_module *module, const Global *global) {
    return (wm_extern_type){
        .kind = EXTERN_GLOBAL,
        .flags = global->is_mutable ? WM_MUTABLE : 0,
        .value = value_type_of(module->decoded, module->types, global->type),
    };
}

wm_extern_type module_extern_type(const wm_module *module, ExternKind kind, uint32_t index) {
    const Module *decoded = module->decoded;
    switch (kind) {
    case EXTERN_FUNCTION:
        return function_extern_type(module, kind, decoded->functions[index].type);
    case EXTERN_TABLE:
        return table_extern_type(module, &decoded->tables[index]);
    case EXTERN_MEMORY:
        return memory_extern_type(&decoded->memories[index]);
    case EXTERN_GLOBAL:
        return global_extern_type(module, &decoded->globals[index]);
    default:
        return function_extern_type(module, kind, decoded->tags[index].type);
    }
}

static uint32_t find_caller_memory(const Module *module) {
    const Export *export = module_find_export(module, name_from_string("memory"));
    if (export != NULL && export->kind == EXTERN_MEMORY) {
        return export->index;
    }
    return module->memory_count > 0 ? 0 : NO_INDEX;
}

static void describe_module(void *context) {
    wm_module *module = context;
    const Module *decoded = module->decoded;
    Arena *arena = &module->arena;
    module->layout = instance_layout_new(arena, decoded, compiled_module_options(module->compiled));
    module->caller_memory = find_caller_memory(decoded);
    module->types = ARENA_ZEROS(arena, const CanonicalType *, decoded->type_count);
    if (!registry_add_module(&module->engine->types, decoded, module->types)) {
        error_raise(arena->error, ERROR_OUT_OF_MEMORY, "out of memory");
    }
    module->import_types = ARENA_ARRAY(arena, wm_extern_type, decoded->import_count);
    for (uint32_t index = 0; index < decoded->import_count; index++) {
        const Import *import = &decoded->imports[index];
        module->import_types[index] = module_extern_type(module, import->kind, import->index);
    }
    module->global_types = ARENA_ARRAY(arena, wm_extern_type, decoded->global_count);
    for (uint32_t index = 0; index < decoded->global_count; index++) {
        module->global_types[index] = module_extern_type(module, EXTERN_GLOBAL, index);
    }
    module->export_types = ARENA_ARRAY(arena, wm_extern_type, decoded->export_count);
    for (uint32_t index = 0; index < decoded->export_count; index++) {
        const Export *export = &decoded->exports[index];
        module->export_types[index] = module_extern_type(module, export->kind, export->index);
    }
}

wm_error *module_adopt(wm_engine *engine, CompiledModule *compiled, Error *error,
                       wm_module **module) {
    if (compiled == NULL) {
        return failure_from_error(error);
    }
    wm_module *result = malloc(sizeof *result);
    if (result == NULL) {
        compiled_module_free(compiled);
        return failure_out_of_memory();
    }
    *result = (wm_module){
        .holders = 1,
        .engine = engine_hold(engine),
        .compiled = compiled,
        .decoded = compiled_module_module(compiled),
        .origin = result,
    };
    arena_init(&result->arena, error);
    if (!error_catch(error, describe_module, result)) {
        module_release(result);
        return failure_from_error(error);
    }
    result->arena.error = NULL;
    *module = result;
    return NULL;
}

static wm_error *compile_twin(wm_module *module) {
    // These two change what the program does, and a compiled file may have had them unasked.
    const CompileOptions *had = compiled_module_options(module->compiled);
    CompileSettings settings = module->engine->settings;
    settings.options.metered = had->metered;
    settings.options.deterministic = had->deterministic;
    settings.options.recording = had->recording;
    settings.options.bounds = BOUNDS_EXPLICIT;
    settings.cache_folder = NULL; // the host may be past the time when it could open files
    Bytes binary = copy_binary(module->decoded->bytes.data, module->decoded->bytes.size);
    if (binary.data == NULL) {
        return failure_out_of_memory();
    }
    Error failure;
    error_init(&failure);
    CompiledModule *compiled = compiled_module_new(&settings, binary, NULL, NULL, &failure);
    wm_module *twin = NULL;
    wm_error *error = module_adopt(module->engine, compiled, &failure, &twin);
    if (twin != NULL) {
        twin->origin = module;
        module->twin = twin;
    }
    return error;
}

wm_error *module_twin(wm_module *module, wm_module **twin) {
    wm_error *error = NULL;
    if (module->twin == NULL) {
        lock_acquire(&module->engine->twin_lock);
        error = module->twin == NULL ? compile_twin(module) : NULL;
        lock_release(&module->engine->twin_lock);
    }
    *twin = module->twin;
    return error;
}

wm_module *module_hold(wm_module *module) {
    atomic_fetch_add_explicit(&module->holders, 1, memory_order_relaxed);
    return module;
}

static void destroy(wm_module *module) {
    if (module->types != NULL) {
        registry_release_module(module->decoded, module->types);
    }
    data_image_free(&module->data_image);
    table_image_free(&module->table_image);
    arena_free(&module->arena);
    compiled_module_free(module->compiled);
    engine_release(module->engine);
    free(module);
}

void module_release(wm_module *module) {
    if (atomic_fetch_sub(&module->holders, 1) > 1) {
        return;
    }
    if (module->twin != NULL) {
        destroy(module->twin);
    }
    if (module->attached != NULL) {
        destroy(module->attached);
    }
    destroy(module);
}
