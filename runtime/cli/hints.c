// --record-hints: where the module or component is written again once it has run.
//
// The guest may be able to write to the output's folder. So the place is settled before it runs,
// and nothing is written if the path leads elsewhere afterwards.

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

// The file that writing to the path would make or replace. Null, with errno set, if there is none.
static char *resolve(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        return S_ISDIR(status.st_mode) ? NULL : realpath(path, NULL);
    }
    const char *name = strrchr(path, '/') == NULL ? path : strrchr(path, '/') + 1;
    if (*name == '\0') {
        return NULL;
    }
    char *copy = memcpy(cli_allocate(strlen(path) + 1, 1), path, strlen(path));
    char *folder = realpath(dirname(copy), NULL);
    char *resolved = NULL;
    if (folder != NULL && access(folder, W_OK) == 0) {
        size_t size = strlen(folder) + strlen(name) + sizeof "/";
        resolved = cli_allocate(size, 1);
        snprintf(resolved, size, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
    }
    free(folder);
    free(copy);
    return resolved;
}

char *cli_place_of_hints(const CliOptions *options) {
    const char *path = options->record_hints;
    if (strcmp(path, "-") == 0) {
        cli_wrong_usage("--record-hints needs a file, since standard output is the guest's");
    }
    cli_protect_input(options, "--record-hints", path);
    char *place = resolve(path);
    if (place == NULL) {
        cli_fail("cannot write %s: %s", path, strerror(errno));
    }
    return place;
}

bool cli_write_hints(const CliOptions *options, const CliGuest *guest, const char *place) {
    char *now = resolve(place);
    bool has_moved = now != NULL && strcmp(now, place) != 0;
    free(now);
    if (has_moved) {
        cli_fail("cannot write %s: it has become a link while the guest ran",
                 options->record_hints);
        return false;
    }
    uint8_t *bytes = NULL;
    size_t size = 0;
    wm_error *error = guest->component != NULL
                          ? wm_component_with_hints(guest->component, &bytes, &size)
                          : wm_module_with_hints(guest->module, &bytes, &size);
    bool is_written = cli_report(NULL, error) == CLI_SUCCESS &&
                      cli_write_file(place, &(wm_bytes){bytes, size}, 1, false);
    wm_buffer_free(bytes);
    return is_written;
}
