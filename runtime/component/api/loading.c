// Components from bytes and files in each format.

#include "runtime/api/loading.h"

#include "decode/component/component.h"
#include "decode/component/text/text.h"
#include "runtime/instance/failure.h"
#include "wasmunch_component.h"

bool wm_is_component(const void *bytes, size_t size) {
    Bytes file = {bytes, size};
    return wm_format_of(bytes, size) == WM_FORMAT_TEXT ? is_component_text(file)
                                                       : is_component_binary(file);
}

static wm_error *load_translation(wm_engine *engine, Bytes binary, Supervisor *supervisor,
                                  void *component) {
    (void)supervisor;
    return wm_component_new(engine, binary.data, binary.size, component);
}

wm_error *wm_component_read(wm_engine *engine, const void *bytes, size_t size,
                            wm_component **component) {
    switch (wm_format_of(bytes, size)) {
    case WM_FORMAT_BINARY:
        return wm_component_new(engine, bytes, size, component);
    case WM_FORMAT_TEXT:
        return load_text(engine, (Bytes){bytes, size}, component_translate, load_translation,
                         component);
    default:
        return failure_new(WM_ERROR_UNSUPPORTED, "this is a compiled module, and no component");
    }
}

static wm_error *read_contents(wm_engine *engine, Bytes *contents, void *component) {
    return wm_component_read(engine, contents->data, contents->size, component);
}

wm_error *wm_component_load(wm_engine *engine, const char *path, wm_component **component) {
    return load_file(engine, path, &(FileLoader){.read = read_contents}, component);
}
