// Components from bytes and files in each format, and compiled files from components.

#include "runtime/api/loading.h"

#include "decode/component/limits.h"
#include "decode/component/text/text.h"
#include "runtime/component/plan/compiled_file.h"
#include "runtime/component/plan/same_build.h"
#include "runtime/instance/module.h"

bool wm_is_component(const void *bytes, size_t size) {
    Bytes file = {bytes, size};
    return wm_format_of(bytes, size) == WM_FORMAT_TEXT
               ? is_component_text(file)
               : is_component_binary(file) || is_compiled_component(file);
}

// Takes over the binary. One supervisor holds all the modules to the engine's limits together; it
// is null unless the compilation has begun with text. Without `component` this only validates.
static wm_error *compile_binary(wm_engine *engine, Bytes binary, Supervisor *supervisor,
                                wm_component **component) {
    Supervisor own;
    if (supervisor == NULL) {
        supervisor = &own;
        supervisor_init(supervisor, engine->settings.limits, NULL);
    }
    wm_component *result = NULL;
    wm_error *error = component_new(engine, binary, NULL, supervisor, &result);
    if (error == NULL) {
        error = component_finish(result, component != NULL ? &engine->settings : NULL, supervisor);
    }
    if (error != NULL || component == NULL) {
        component_release(result);
        return error;
    }
    *component = result;
    return NULL;
}

static wm_error *compile_copy(wm_engine *engine, Bytes binary, Supervisor *supervisor,
                              void *component) {
    wm_error *error = check_core();
    if (error != NULL) {
        return error;
    }
    if (binary.size > MAX_COMPONENT_SIZE) {
        return failure_new(WM_ERROR_LIMIT, "a component may have at most %d bytes",
                           MAX_COMPONENT_SIZE);
    }
    return compile_binary(engine, copy_binary(binary.data, binary.size), supervisor, component);
}

wm_error *wm_component_new(wm_engine *engine, const void *bytes, size_t size,
                           wm_component **component) {
    return compile_copy(engine, (Bytes){bytes, size}, NULL, component);
}

wm_error *wm_component_validate(wm_engine *engine, const void *bytes, size_t size) {
    return compile_copy(engine, (Bytes){bytes, size}, NULL, NULL);
}

wm_error *wm_component_read(wm_engine *engine, const void *bytes, size_t size,
                            wm_component **component) {
    wm_error *error = check_core();
    if (error != NULL) {
        return error;
    }
    switch (wm_format_of(bytes, size)) {
    case WM_FORMAT_BINARY:
        return wm_component_new(engine, bytes, size, component);
    case WM_FORMAT_TEXT:
        return load_text(engine, (Bytes){bytes, size}, component_translate, compile_copy,
                         component);
    default:
        if (!engine->allows_precompiled) {
            return failure_new(WM_ERROR_UNSUPPORTED,
                               "this is a compiled file, which is native code and was not allowed");
        }
        return wm_component_deserialize(engine, bytes, size, component);
    }
}

static wm_error *read_contents(wm_engine *engine, Bytes *contents, void *component) {
    if (wm_format_of(contents->data, contents->size) != WM_FORMAT_BINARY) {
        return wm_component_read(engine, contents->data, contents->size, component);
    }
    Bytes binary = *contents;
    *contents = (Bytes){0};
    return compile_binary(engine, binary, NULL, component);
}

static wm_error *map_contents(wm_engine *engine, int descriptor, void *component) {
    return component_load_compiled(engine, descriptor, (Bytes){0}, component);
}

wm_error *wm_component_load(wm_engine *engine, const char *path, wm_component **component) {
    wm_error *error = check_core();
    return error != NULL
               ? error
               : load_file(engine, path, &(FileLoader){read_contents, map_contents}, component);
}

wm_error *wm_component_serialize(const wm_component *component, uint8_t **bytes, size_t *size) {
    return component_serialize(component, bytes, size);
}

wm_error *wm_component_save(const wm_component *component, const char *path) {
    return component_save(component, path);
}

wm_error *wm_component_deserialize(wm_engine *engine, const void *bytes, size_t size,
                                   wm_component **component) {
    wm_error *error = check_core();
    return error != NULL ? error
                         : component_load_compiled(engine, -1, (Bytes){bytes, size}, component);
}
