// The other ways to spell the folders of --dir.
//
// A guest's library finds a path only if it starts with a folder's name, letter for letter. So a
// folder gets its name as an alias, which the host matches more freely. If the guest knows it by
// the host's name, it also gets its absolute path, and its path from the working folder.
//
// A folder named "." or "/" takes the paths that aliases would get. The library drops the slash
// from "/app/f", so nothing tells that from "app/f". A folder is then given again under its
// absolute path, but only if the guest has been told that path.

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

// Whether it is "/", "." or the like. Such a folder takes every path that no other takes.
static bool is_root(const char *name) {
    return name[strspn(name, "./")] == '\0' && strstr(name, "..") == NULL;
}

// Whether a Go program still finds the folder's files once `root` is named "/".
static bool keeps_its_files(const CliFolder *folder, const CliFolder *root) {
    if (folder->guest[0] == '/') {
        return !is_root(folder->guest);
    }
    return strcmp(root->host, root->guest) == 0 && strcmp(folder->host, folder->guest) == 0 &&
           strstr(folder->guest, "..") == NULL && folder->read_only == root->read_only;
}

// Go's library drops a dot from a path before it compares, so it finds nothing in a folder ".".
// As "/" that folder would take the paths of another that is named "/" too, or has a relative name.
const char *cli_name_of_folder(const CliOptions *options, size_t index, const wm_module *module) {
    const CliFolder *folder = &options->folders[index];
    bool becomes_root = is_root(folder->guest) && module != NULL &&
                        wm_module_custom_section(module, "go:buildid").data != NULL;
    for (size_t other = 0; becomes_root && other < options->folder_count; other++) {
        becomes_root = other == index || keeps_its_files(&options->folders[other], folder);
    }
    return becomes_root ? "/" : folder->guest;
}

// Whether it is an absolute path in its one simplest spelling.
static bool is_plain(const char *name) {
    return name[0] == '/' && name[strlen(name) - 1] != '/' && name[strlen(name) - 1] != '.' &&
           strstr(name, "//") == NULL && strstr(name, "./") == NULL;
}

typedef struct HostSpellings {
    char absolute[PATH_MAX]; // empty if the guest has another name for the folder
    const char *relative;    // in `absolute`; null unless it is the working folder or inside that
    char by_shell[PATH_MAX]; // from $PWD; empty unless that passes through a link
} HostSpellings;

static void find_shell_spelling(const char *working, HostSpellings *found) {
    const char *shell = getenv("PWD");
    char resolved[PATH_MAX];
    if (shell == NULL || !is_plain(shell) || strcmp(shell, working) == 0 ||
        realpath(shell, resolved) == NULL || strcmp(resolved, working) != 0 ||
        snprintf(found->by_shell, PATH_MAX, "%s%s", shell, found->relative) >= PATH_MAX) {
        found->by_shell[0] = '\0';
    }
}

static void find_spellings(const CliFolder *folder, HostSpellings *found) {
    char working[PATH_MAX];
    found->relative = NULL;
    found->by_shell[0] = '\0';
    if (strcmp(folder->host, folder->guest) != 0 ||
        realpath(folder->host, found->absolute) == NULL) {
        found->absolute[0] = '\0';
    } else if (getcwd(working, sizeof working) != NULL && strcmp(working, "/") != 0) {
        size_t length = strlen(working);
        if (strncmp(found->absolute, working, length) == 0 &&
            (found->absolute[length] == '/' || found->absolute[length] == '\0')) {
            found->relative = found->absolute + length;
            find_shell_spelling(working, found);
        }
    }
}

// Aliases cost the guest a descriptor, so it gets none where they would add nothing.
static bool needs_aliases(const CliOptions *options) {
    bool is_needed = false;
    for (size_t index = 0; index < options->folder_count; index++) {
        const CliFolder *folder = &options->folders[index];
        HostSpellings spellings;
        find_spellings(folder, &spellings);
        is_needed |= !is_plain(folder->guest) || spellings.relative != NULL;
    }
    return is_needed;
}

static wm_error *add_aliases(const CliOptions *options, wm_wasi *wasi) {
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
        if (error == NULL && spellings.by_shell[0] != '\0') {
            error = wm_wasi_add_alias(wasi, name, spellings.by_shell);
        }
    }
    return error;
}

// Whether the text has the path, or one inside it, as in "-I/app/include" or "PATH=/bin:/app".
static bool mentions(const char *text, const char *path) {
    for (const char *at = strstr(text, path); at != NULL; at = strstr(at + 1, path)) {
        bool follows_option = text[0] == '-' && at == text + strlen("-I");
        bool starts = at == text || follows_option || strchr("=:,@ '\"", at[-1]) != NULL;
        if (starts && strchr("/:, '\"", at[strlen(path)]) != NULL) {
            return true;
        }
    }
    return false;
}

static bool is_told(const CliOptions *options, const char *path) {
    bool told = false;
    for (size_t index = 1; index < options->operand_count; index++) {
        told |= mentions(options->operands[index], path);
    }
    for (size_t index = 0; index < options->variable_count; index++) {
        const char *variable = options->variables[index];
        const char *text = strchr(variable, '=') != NULL ? variable : getenv(variable);
        told |= text != NULL && mentions(text, path);
    }
    return told;
}

static bool is_inside(const char *path, const char *folder) {
    size_t length = strlen(folder);
    while (length > 0 && folder[length - 1] == '/') {
        length--;
    }
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

// Whether the path may already lead the guest somewhere.
static bool is_taken(const CliOptions *options, const char *path) {
    bool taken = false;
    for (size_t index = 0; index < options->folder_count; index++) {
        const CliFolder *folder = &options->folders[index];
        const char *name = folder->guest + strspn(folder->guest, "./");
        char inside[2 * PATH_MAX];
        snprintf(inside, sizeof inside, "%s%s", folder->host, path);
        taken |= is_root(folder->guest) ? access(inside, F_OK) == 0 : is_inside(path + 1, name);
    }
    return taken;
}

static wm_error *add_again(const CliOptions *options, const CliFolder *folder, const char *path,
                           wm_wasi *wasi) {
    if (!is_plain(path) || !is_told(options, path) || is_taken(options, path)) {
        return NULL;
    }
    return wm_wasi_add_folder(wasi, folder->host, path,
                              folder->read_only ? WM_READ_ONLY : WM_READ_WRITE);
}

static wm_error *add_absolute_paths(const CliOptions *options, wm_wasi *wasi) {
    wm_error *error = NULL;
    for (size_t index = 0; error == NULL && index < options->folder_count; index++) {
        const CliFolder *folder = &options->folders[index];
        HostSpellings spellings;
        find_spellings(folder, &spellings);
        error = add_again(options, folder, spellings.absolute, wasi);
        if (error == NULL) {
            error = add_again(options, folder, spellings.by_shell, wasi);
        }
    }
    return error;
}

wm_error *cli_add_aliases(const CliOptions *options, wm_wasi *wasi) {
    // One more descriptor would move the sockets, whose numbers the guest must know.
    if (cli_has_sockets(options)) {
        return NULL;
    }
    bool has_root = false;
    for (size_t index = 0; index < options->folder_count; index++) {
        has_root |= is_root(options->folders[index].guest);
    }
    return has_root ? add_absolute_paths(options, wasi) : add_aliases(options, wasi);
}
