// The public function that writes a host's own file as safely as a compiled one.

#include "runtime/platform/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/api/api.h"

enum {
    // The umask narrows these.
    DATA_MODE = 0666,
    PROGRAM_MODE = 0777,
};

wm_error *wm_save_file(const char *path, const wm_bytes *parts, size_t count, bool executable) {
    Bytes *pieces = calloc(MAX(count, 1), sizeof *pieces);
    if (pieces == NULL) {
        return api_out_of_memory();
    }
    for (size_t index = 0; index < count; index++) {
        pieces[index] = (Bytes){parts[index].data, parts[index].size};
    }
    wm_error *error = NULL;
    if (!file_save(path, executable ? PROGRAM_MODE : DATA_MODE, pieces, count)) {
        error = api_error(WM_ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    }
    free(pieces);
    return error;
}
