// The other ways to spell the folders of --dir.
//
// A guest's library finds a path only if it starts with a folder's name, letter for letter. So a
// folder gets its name as an alias, which the host matches more freely. If the guest knows it by
// the host's name, it also gets its absolute path, and its path from the working folder.

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

// Whether it is "/", "." or the like. Such a folder takes every path that no other takes.
static bool is_root(const char *name) {
    return name[strspn(name, "./")] == '\0' && strstr(name, "..") == NULL;
}

// Go's library drops a dot from a path before it compares, so it finds nothing in a folder ".".
const char *cli_name_of_folder(const CliFolder *folder, const wm_module *module) {
    bool is_go = wm_module_custom_section(module, "go:buildid").data != NULL;
    return is_go && is_root(folder->guest) ? "/" : folder->guest;
}

// Whether it is an absolute path in its one simplest spelling.
static bool is_plain(const char *name) {
    return name[0] == '/' && name[strlen(name) - 1] != '/' && name[strlen(name) - 1] != '.' &&
           strstr(name, "//") == NULL && strstr(name, "./") == NULL;
}

typedef struct HostSpellings {
    char absolute[PATH_MAX]; // empty if the guest has another name for the folder
    const char *relative;    // in `absolute`; null unless it is the working folder or inside that
} HostSpellings;

static void find_spellings(const CliFolder *folder, HostSpellings *found) {
    char working[PATH_MAX];
    found->relative = NULL;
    if (strcmp(folder->host, folder->guest) != 0 ||
        realpath(folder->host, found->absolute) == NULL) {
        found->absolute[0] = '\0';
    } else if (getcwd(working, sizeof working) != NULL && strcmp(working, "/") != 0) {
        size_t length = strlen(working);
        if (strncmp(found->absolute, working, length) == 0 &&
            (found->absolute[length] == '/' || found->absolute[length] == '\0')) {
            found->relative = found->absolute + length;
        }
    }
}

// Aliases cost the guest a descriptor, so it gets none where they would add nothing. They would
// also move its sockets, whose numbers it must know.
static bool needs_aliases(const CliOptions *options) {
    bool is_needed = false;
    for (size_t index = 0; index < options->folder_count; index++) {
        const CliFolder *folder = &options->folders[index];
        if (is_root(folder->guest)) {
            return false;
        }
        HostSpellings spellings;
        find_spellings(folder, &spellings);
        is_needed |= !is_plain(folder->guest) || spellings.relative != NULL;
    }
    return is_needed && !cli_has_sockets(options);
}

wm_error *cli_add_aliases(const CliOptions *options, wm_wasi *wasi) {
    size_t count = needs_aliases(options) ? options->folder_count : 0;
    wm_error *error = NULL;
    // Of equal aliases the first counts, so the names that were typed go first.
    for (size_t index = 0; error == NULL && index < count; index++) {
        const char *name = options->folders[index].guest;
        error = wm_wasi_add_alias(wasi, name, name);
    }
    for (size_t index = 0; error == NULL && index < count; index++) {
        const char *name = options->folders[index].guest;
        HostSpellings spellings;
        find_spellings(&options->folders[index], &spellings);
        if (spellings.relative != NULL) {
            error = wm_wasi_add_alias(wasi, name, spellings.relative);
        }
        if (error == NULL && spellings.absolute[0] != '\0') {
            error = wm_wasi_add_alias(wasi, name, spellings.absolute);
        }
    }
    return error;
}
