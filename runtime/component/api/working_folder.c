// The public function by which a host tells a component where it starts.

#include <stdlib.h>

#include "decode/module/reader.h"
#include "runtime/instance/failure.h"
#include "runtime/wasi/preview1/context.h"
#include "wasmunch_component.h"

wm_error *wm_wasi_set_working_folder(wm_wasi *wasi, const char *path) {
    size_t size = strlen(path);
    if (!is_utf8((Bytes){(const uint8_t *)path, size})) {
        return failure_new(WM_ERROR_ARGUMENT, "the working folder's path is not UTF-8");
    }
    char *copy = malloc(size + 1);
    if (copy == NULL) {
        return failure_out_of_memory();
    }
    free(wasi->working_folder);
    wasi->working_folder = memcpy(copy, path, size + 1);
    return NULL;
}
