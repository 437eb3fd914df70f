// Modules from bytes and files in each format, and compiled files from modules.
#include "runtime/api/loading.h"

#include <errno.h>
#include <stdlib.h>

#include "decode/module/module.h"
#include "decode/text/text.h"
#include "runtime/compile/files/cache.h"
#include "runtime/compile/files/compiled_file.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/module.h"
#include "runtime/platform/files.h"
#include "wasm/limits.h"

enum {
    FIRST_READ_SIZE = 64 << 10 // also more than enough to tell a file's format
};

// Takes over the binary.
static wm_error *compile_binary(wm_engine *engine, Bytes binary, wm_module **module) {
    if (binary.data == NULL) {
        return failure_out_of_memory();
    }
    Error error;
    error_init(&error);
    return module_adopt(engine,
                        compile_through_cache(&engine->settings, binary, NULL, NULL, &error),
                        &error, module);
}

wm_error *wm_module_new(wm_engine *engine, const void *bytes, size_t size, wm_module **module) {
    return compile_binary(engine, copy_binary(bytes, size), module);
}

wm_error *load_part(wm_engine *engine, const CompileSettings *settings, Bytes part,
                    SharedPages *home, Supervisor *supervisor, wm_module **module) {
    Bytes binary = home != NULL ? part : copy_binary(part.data, part.size);
    if (binary.data == NULL) {
        return failure_out_of_memory();
    }
    if (home != NULL) {
        atomic_fetch_add_explicit(&home->holders, 1, memory_order_relaxed);
    }
    Error error;
    error_init(&error);
    if (settings != NULL) {
        return module_adopt(engine,
                            compile_through_cache(settings, binary, home, supervisor, &error),
                            &error, module);
    }
    size_t held = supervisor->watcher.held;
    CompiledModule *compiled =
        compiled_module_validate_under(&engine->settings, binary, home, supervisor, &error);
    wm_error *failure = compiled == NULL ? failure_from_error(&error) : NULL;
    compiled_module_free(compiled);
    supervisor->watcher.held = held;
    return failure;
}

wm_error *wm_module_validate(wm_engine *engine, const void *bytes, size_t size) {
    Supervisor supervisor;
    supervisor_init(&supervisor, engine->settings.limits, NULL);
    return load_part(engine, NULL, (Bytes){bytes, size}, NULL, &supervisor, NULL);
}

// ---- Text ---------------------------------------------------------------------------------------

typedef struct Translation {
    Error error;
    Arena arena;
    Bytes source;
    TextTranslator *translator;
    WatModule module;
    size_t error_offset; // in the source
    Text excerpt;
} Translation;

static void translate(void *context) {
    Translation *translation = context;
    translation->module = translation->translator(&translation->arena, translation->source);
}

static void print_excerpt(void *context) {
    Translation *translation = context;
    translation->excerpt.arena = &translation->arena;
    wat_print_excerpt(&translation->excerpt, translation->source, translation->error_offset);
}

// Replaces an error by one that has its line and column, and shows the source there.
static wm_error *place_in_source(Translation *translation, wm_error *error, size_t offset) {
    translation->error_offset = offset;
    wm_error *placed = failure_out_of_memory();
    if (error_catch(&translation->error, print_excerpt, translation)) {
        placed =
            failure_new(error->kind, "%s\n%s", error->message, text_string(&translation->excerpt));
    }
    if (failure_is_writable(placed)) {
        WatLocation location = wat_locate(translation->source, offset);
        placed->offset = offset;
        placed->function = error->function;
        placed->line = location.line;
        placed->column = location.column;
    }
    wm_error_free(error);
    return placed;
}

// The caller frees the arena, also if this fails.
static wm_error *begin_translation(Translation *translation, Bytes text, TextTranslator *translator,
                                   ArenaWatcher *watcher) {
    *translation = (Translation){.source = text, .translator = translator};
    error_init(&translation->error);
    arena_init(&translation->arena, &translation->error);
    arena_watch(&translation->arena, watcher);
    if (error_catch(&translation->error, translate, translation)) {
        return NULL;
    }
    wm_error *error = failure_from_error(&translation->error);
    return error->offset == WM_NO_OFFSET ? error
                                         : place_in_source(translation, error, error->offset);
}

wm_error *wm_text_to_binary(const char *text, size_t text_size, uint8_t **binary,
                            size_t *binary_size) {
    Translation translation;
    wm_error *error = begin_translation(&translation, (Bytes){(const uint8_t *)text, text_size},
                                        wat_translate, NULL);
    if (error == NULL) {
        Bytes copy = copy_binary(translation.module.binary.data, translation.module.binary.size);
        if (copy.data == NULL) {
            error = failure_out_of_memory();
        } else {
            *binary = (uint8_t *)copy.data;
            *binary_size = copy.size;
        }
    }
    arena_free(&translation.arena);
    return error;
}

wm_error *load_text(wm_engine *engine, Bytes text, TextTranslator *translator,
                    TranslationLoader *loader, void *result) {
    Translation translation;
    Supervisor supervisor;
    supervisor_init(&supervisor, engine->settings.limits, NULL);
    wm_error *error = begin_translation(&translation, text, translator, &supervisor.watcher);
    if (error == NULL) {
        error = loader(engine, translation.module.binary, &supervisor, result);
        if (error != NULL && error->offset != WM_NO_OFFSET) {
            size_t offset = wat_source_offset(&translation.module, error->offset);
            error = place_in_source(&translation, error, offset);
        }
    }
    arena_free(&translation.arena);
    return error;
}

static wm_error *compile_translation(wm_engine *engine, Bytes binary, Supervisor *supervisor,
                                     void *module) {
    return load_part(engine, &engine->settings, binary, NULL, supervisor, module);
}

// ---- Any format ---------------------------------------------------------------------------------

wm_format wm_format_of(const void *bytes, size_t size) {
    Bytes file = {bytes, size};
    if (is_compiled_file(file)) {
        return WM_FORMAT_COMPILED;
    }
    // No text starts with the zero byte of the magic number, so a cut binary is still a binary.
    bool is_binary = size == 0 || file.data[0] == 0 || describe_foreign_file(file) != NULL;
    return is_binary ? WM_FORMAT_BINARY : WM_FORMAT_TEXT;
}

wm_error *wm_module_read(wm_engine *engine, const void *bytes, size_t size, wm_module **module) {
    switch (wm_format_of(bytes, size)) {
    case WM_FORMAT_BINARY:
        return wm_module_new(engine, bytes, size, module);
    case WM_FORMAT_TEXT:
        return load_text(engine, (Bytes){bytes, size}, wat_translate, compile_translation, module);
    default:
        if (!engine->allows_precompiled) {
            return failure_new(WM_ERROR_UNSUPPORTED,
                               "this is a compiled file, which is native code and was not allowed");
        }
        return wm_module_deserialize(engine, bytes, size, module);
    }
}

static wm_error *system_error(const char *action) {
    return failure_new(WM_ERROR_SYSTEM, "cannot %s the file: %s", action, strerror(errno));
}

// Reads on until the contents fill `capacity` bytes or the file ends.
static wm_error *read_more(const wm_engine *engine, int descriptor, Bytes *contents,
                           size_t capacity) {
    uint8_t *data = realloc((uint8_t *)contents->data, capacity);
    if (data == NULL) {
        return failure_out_of_memory();
    }
    contents->data = data;
    if (engine->settings.uses_huge_pages) {
        pages_prefer_huge(data, capacity);
    }
    for (ptrdiff_t count = 1; count != 0 && contents->size < capacity;) {
        count = file_read(descriptor, data + contents->size, capacity - contents->size);
        if (count < 0) {
            return system_error("read");
        }
        contents->size += (size_t)count;
    }
    return NULL;
}

// Reads what follows a first read. `known_size` is that of the file, or 0.
static wm_error *read_rest(const wm_engine *engine, int descriptor, Bytes *contents,
                           size_t known_size) {
    wm_error *error = NULL;
    for (size_t capacity = FIRST_READ_SIZE; error == NULL && contents->size == capacity;) {
        if (MAX(capacity, known_size) > MAX_MODULE_SIZE) {
            return failure_new(WM_ERROR_LIMIT, "the file is larger than %d bytes", MAX_MODULE_SIZE);
        }
        capacity = known_size >= capacity ? known_size + 1
                                          : MIN(2 * capacity, (size_t)MAX_MODULE_SIZE + 1);
        error = read_more(engine, descriptor, contents, capacity);
    }
    return error;
}

// Wasm is read and not mapped, since whoever could write to the file, such as the guest itself,
// could change it after validation.
wm_error *load_file(wm_engine *engine, const char *path, const FileLoader *loader, void *result) {
    int descriptor = file_open(path);
    if (descriptor < 0) {
        return system_error("open");
    }
    Bytes contents = {0};
    wm_error *error = read_more(engine, descriptor, &contents, FIRST_READ_SIZE);
    size_t known_size = 0;
    bool is_regular = file_size(descriptor, &known_size);
    if (error == NULL && loader->map != NULL && engine->allows_precompiled &&
        is_compiled_file(contents) && is_regular) {
        error = loader->map(engine, descriptor, result);
    } else if (error == NULL) {
        error = read_rest(engine, descriptor, &contents, known_size);
        error = error != NULL ? error : loader->read(engine, &contents, result);
    }
    free((uint8_t *)contents.data);
    file_close(descriptor);
    return error;
}

static wm_error *map_module(wm_engine *engine, int descriptor, void *module) {
    Error error;
    error_init(&error);
    CompiledModule *compiled = compiled_module_map(&engine->settings, descriptor, &error);
    return module_adopt(engine, compiled, &error, module);
}

static wm_error *read_module(wm_engine *engine, Bytes *contents, void *module) {
    if (wm_format_of(contents->data, contents->size) != WM_FORMAT_BINARY) {
        return wm_module_read(engine, contents->data, contents->size, module);
    }
    Bytes binary = *contents;
    *contents = (Bytes){0};
    return compile_binary(engine, binary, module);
}

wm_error *wm_module_load(wm_engine *engine, const char *path, wm_module **module) {
    return load_file(engine, path, &(FileLoader){read_module, map_module}, module);
}

// ---- Hints --------------------------------------------------------------------------------------

wm_error *wm_module_with_hints(const wm_module *module, uint8_t **bytes, size_t *size) {
    if (!module->engine->settings.records_hints) {
        return failure_new(WM_ERROR_ARGUMENT, "the module's engine does not record hints");
    }
    Error error;
    error_init(&error);
    Bytes binary = compiled_module_with_hints(module->origin->compiled, &error);
    if (binary.data == NULL) {
        return failure_from_error(&error);
    }
    *bytes = (uint8_t *)binary.data;
    *size = binary.size;
    return NULL;
}

// ---- Compiled files -----------------------------------------------------------------------------

wm_error *wm_module_serialize(const wm_module *module, uint8_t **bytes, size_t *size) {
    Error error;
    error_init(&error);
    Bytes file = compiled_module_serialize(module->compiled, &error);
    if (file.data == NULL) {
        return failure_from_error(&error);
    }
    *bytes = (uint8_t *)file.data;
    *size = file.size;
    return NULL;
}

wm_error *wm_module_save(const wm_module *module, const char *path) {
    Error error;
    error_init(&error);
    return compiled_module_save(module->compiled, path, &error) ? NULL : failure_from_error(&error);
}

wm_error *wm_module_deserialize(wm_engine *engine, const void *bytes, size_t size,
                                wm_module **module) {
    Error error;
    error_init(&error);
    CompiledModule *compiled =
        compiled_module_deserialize(&engine->settings, (Bytes){bytes, size}, &error);
    return module_adopt(engine, compiled, &error, module);
}
