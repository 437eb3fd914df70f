// Adds to a compiled module what instantiation needs, and answers the host's questions about it.
#include <stdlib.h>

#include "runtime/api/api.h"
#include "runtime/engine.h"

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
    BoundsMode bounds = compiled_module_options(module->compiled)->bounds;
    module->layout = instance_layout_new(arena, decoded, bounds);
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
    module->export_types = ARENA_ARRAY(arena, wm_extern_type, decoded->export_count);
    for (uint32_t index = 0; index < decoded->export_count; index++) {
        const Export *export = &decoded->exports[index];
        module->export_types[index] = module_extern_type(module, export->kind, export->index);
    }
}

wm_error *module_adopt(wm_engine *engine, CompiledModule *compiled, Error *error,
                       wm_module **module) {
    if (compiled == NULL) {
        return api_error_from(error);
    }
    wm_module *result = malloc(sizeof *result);
    if (result == NULL) {
        compiled_module_free(compiled);
        return api_out_of_memory();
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
        wm_module_free(result);
        return api_error_from(error);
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
    settings.options.canonical_nans = had->canonical_nans;
    settings.options.bounds = BOUNDS_EXPLICIT;
    settings.cache_folder = NULL; // the host may be past the time when it could open files
    Bytes binary = copy_binary(module->decoded->bytes.data, module->decoded->bytes.size);
    if (binary.data == NULL) {
        return api_out_of_memory();
    }
    Error failure;
    error_init(&failure);
    CompiledModule *compiled = compiled_module_new(&settings, binary, &failure);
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
        pthread_mutex_lock(&module->engine->twin_lock);
        error = module->twin == NULL ? compile_twin(module) : NULL;
        pthread_mutex_unlock(&module->engine->twin_lock);
    }
    *twin = module->twin;
    return error;
}

wm_module *wm_module_copy(wm_module *module) {
    atomic_fetch_add_explicit(&module->holders, 1, memory_order_relaxed);
    return module;
}

static void release_module(wm_module *module) {
    if (module->types != NULL) {
        registry_release_module(module->decoded, module->types);
    }
    data_image_free(&module->data_image);
    arena_free(&module->arena);
    compiled_module_free(module->compiled);
    wm_engine_free(module->engine);
    free(module);
}

void wm_module_free(wm_module *module) {
    if (module == NULL || atomic_fetch_sub(&module->holders, 1) > 1) {
        return;
    }
    if (module->twin != NULL) {
        release_module(module->twin);
    }
    release_module(module);
}

static wm_name public_name(Name name) {
    return (wm_name){(const char *)name.data, name.size};
}

size_t wm_module_import_count(const wm_module *module) {
    return module->decoded->import_count;
}

wm_name wm_module_import_module(const wm_module *module, size_t index) {
    return public_name(module->decoded->imports[index].module);
}

wm_name wm_module_import_name(const wm_module *module, size_t index) {
    return public_name(module->decoded->imports[index].name);
}

const wm_extern_type *wm_module_import_type(const wm_module *module, size_t index) {
    return &module->import_types[index];
}

size_t wm_module_export_count(const wm_module *module) {
    return module->decoded->export_count;
}

wm_name wm_module_export_name(const wm_module *module, size_t index) {
    return public_name(module->decoded->exports[index].name);
}

const wm_extern_type *wm_module_export_type(const wm_module *module, size_t index) {
    return &module->export_types[index];
}

wm_bytes wm_module_binary(const wm_module *module) {
    return (wm_bytes){module->decoded->bytes.data, module->decoded->bytes.size};
}

bool wm_module_has_start(const wm_module *module) {
    return module->decoded->start_function != NO_INDEX;
}

bool wm_module_is_metered(const wm_module *module) {
    return compiled_module_options(module->compiled)->metered;
}

const char *wm_module_stats(const wm_module *module) {
    return compiled_module_stats(module->compiled);
}
