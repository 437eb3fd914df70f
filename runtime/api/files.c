// The public function that writes a host's own file as safely as a compiled one.

#include "runtime/platform/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/instance/failure.h"

wm_error *wm_save_file(const char *path, const wm_bytes *parts, size_t count, bool executable) {
    Bytes *pieces = calloc(MAX(count, 1), sizeof *pieces);
    if (pieces == NULL) {
        return failure_out_of_memory();
    }
    for (size_t index = 0; index < count; index++) {
        pieces[index] = (Bytes){parts[index].data, parts[index].size};
    }
    wm_error *error = NULL;
    if (!file_save(path, executable ? MODE_PROGRAM : MODE_DATA, pieces, count)) {
        error = failure_new(WM_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    }
    free(pieces);
    return error;
}
