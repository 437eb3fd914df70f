// Finds out whether a folder lets its client change what a path names. That matters for native
// code: the cache, and a compiled file that is mapped.
//
// It is not enough that the file lies outside the folder. The path to it must not pass
// through it either, where the client could swap a name for a link. So the path is walked as the
// kernel would, and folders are compared by identity, not by name.

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/wasi/host/paths.h"

enum {
    FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC
};

typedef struct Search {
    struct stat writable;
    bool has_reached; // or a shortage has left it unknown
} Search;

static bool is_same(const struct stat *left, const struct stat *right) {
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

static int open_folder(Search *search, int parent, const char *name) {
    int folder = openat(parent, name, FOLDER_FLAGS);
    search->has_reached |= folder < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM);
    return folder;
}

// Replaces `*folder` by one inside it, or gives false.
static bool enter(Search *search, int *folder, const char *name) {
    int inner = open_folder(search, *folder, name);
    if (inner >= 0) {
        close(*folder);
        *folder = inner;
    }
    return inner >= 0;
}

// Looks for the writable folder at `name` in `parent`, and above that.
static void search_upward(Search *search, int parent, const char *name) {
    int folder = open_folder(search, parent, name);
    struct stat status = {0};
    struct stat below = {0};
    // The root is its own parent.
    while (fstat(folder, &status) == 0 && !is_same(&status, &search->writable) &&
           !is_same(&status, &below) && enter(search, &folder, "..")) {
        below = status;
    }
    close(folder);
    search->has_reached |= is_same(&status, &search->writable);
}

static void search_path(Search *search, const char *whole_path) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", whole_path);
    int folder = open_folder(search, AT_FDCWD, path[0] == '/' ? "/" : ".");
    char *rest = path;
    unsigned missing = 0; // how deep the walk is in folders that do not exist yet
    for (unsigned links = 0; rest != NULL && links <= MAX_LINKS && !search->has_reached;) {
        const char *name = strsep(&rest, "/");
        if (name[0] == '\0' || strcmp(name, ".") == 0) {
            continue;
        }
        bool goes_up = strcmp(name, "..") == 0;
        if (missing > 0) {
            missing += goes_up ? -1 : 1;
            continue;
        }
        // A client can move any folder below the one that it was given, but not that one.
        search_upward(search, folder, goes_up ? ".." : ".");
        if (enter(search, &folder, name)) {
            continue;
        }
        char target[PATH_MAX];
        ssize_t size = readlinkat(folder, name, target, sizeof target - 1);
        if (size <= 0) {
            missing = 1;
            continue;
        }
        size_t room = sizeof target - size;
        int length = snprintf(target + size, room, "/%s", rest == NULL ? "" : rest);
        search->has_reached |= (size_t)length >= room;
        rest = memcpy(path, target, sizeof path);
        links++;
        if (path[0] == '/') {
            enter(search, &folder, "/");
        }
    }
    search_upward(search, folder, ".");
    close(folder);
}

bool host_can_change(const HostFile *folder, const char *path) {
    Search search = {0};
    if (host_check_folder(folder) == HOST_SUCCESS && !folder->is_read_only &&
        fstat(folder->descriptor, &search.writable) == 0) {
        search_path(&search, path);
    }
    return search.has_reached;
}
