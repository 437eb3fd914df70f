// Resolves a path to a folder inside its sandbox and one name in that folder.
//
// The kernel only ever sees one component at a time, with O_NOFOLLOW. A link's target is read and
// put in front of the rest of the path. ".." is never looked up: it goes back to the descriptor
// that the walk came through. So nothing that changes the tree during a walk can lead it outside.

#include "runtime/wasi/host/paths.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 512 // each level holds a descriptor during the walk
};

typedef struct Walk {
    int folders[MAX_DEPTH]; // the first is the base, which the walk does not own
    size_t depth;           // index of the current one
    unsigned links_followed;
    char *rest; // points into `path`
    char path[HOST_PATH_SIZE];
} Walk;

void host_release_path(ResolvedPath *path) {
    if (path->owns_folder) {
        close(path->folder);
    }
}

HostError host_check_folder(const HostFile *file) {
    if (file->type != HOST_FILE_FOLDER) {
        return ENOTDIR;
    }
    return file->origin == HOST_OPENED ? HOST_SUCCESS : HOST_FORBIDDEN;
}

HostError host_copy_path(Bytes text, char copy[HOST_PATH_SIZE]) {
    if (text.size >= HOST_PATH_SIZE) {
        return ENAMETOOLONG;
    }
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    if (strlen(copy) != text.size) {
        return EINVAL;
    }
    if (copy[0] == '/') {
        return HOST_FORBIDDEN;
    }
    return text.size == 0 ? ENOENT : HOST_SUCCESS;
}

// If `name` is a link, its target takes its place in the path.
static HostError follow_link(Walk *walk, const char *name, bool *is_link) {
    char target[HOST_PATH_SIZE];
    ssize_t size = readlinkat(walk->folders[walk->depth], name, target, sizeof target);
    *is_link = size > 0;
    if (!*is_link) {
        return HOST_SUCCESS;
    }
    if (++walk->links_followed > MAX_LINKS) {
        return ELOOP;
    }
    if (target[0] == '/') {
        return HOST_FORBIDDEN;
    }
    size_t rest_size = strlen(walk->rest) + 1;
    if (size + rest_size > sizeof walk->path) {
        return ENAMETOOLONG;
    }
    memmove(walk->path + size, walk->rest, rest_size);
    memcpy(walk->path, target, size);
    walk->rest = walk->path;
    return HOST_SUCCESS;
}

static HostError enter_folder(Walk *walk, const char *name) {
    if (walk->depth + 1 == MAX_DEPTH) {
        return ENAMETOOLONG;
    }
    int folder =
        openat(walk->folders[walk->depth], name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0) {
        walk->folders[++walk->depth] = folder;
        return HOST_SUCCESS;
    }
    HostError error = errno;
    bool is_link = false;
    HOST_TRY(follow_link(walk, name, &is_link));
    return is_link ? HOST_SUCCESS : error;
}

static HostError leave_folder(Walk *walk) {
    if (walk->depth == 0) {
        return HOST_FORBIDDEN;
    }
    close(walk->folders[walk->depth--]);
    return HOST_SUCCESS;
}

// Moves the next component to `name`. There is none where only slashes are left.
static HostError take_component(Walk *walk, char *name) {
    walk->rest += strspn(walk->rest, "/");
    size_t size = strcspn(walk->rest, "/");
    if (size > MAX_NAME_SIZE) {
        return ENAMETOOLONG;
    }
    memcpy(name, walk->rest, size);
    name[size] = '\0';
    walk->rest += size;
    return HOST_SUCCESS;
}

static HostError walk_path(Walk *walk, PathEnd end, char *name) {
    for (;;) {
        HOST_TRY(take_component(walk, name));
        bool has_slash = walk->rest[0] == '/';
        bool is_last = walk->rest[strspn(walk->rest, "/")] == '\0';
        if (name[0] == '\0') {
            memcpy(name, ".", sizeof ".");
            return HOST_SUCCESS;
        }
        if (strcmp(name, ".") == 0) {
            continue;
        }
        if (strcmp(name, "..") == 0) {
            HOST_TRY(leave_folder(walk));
        } else if (is_last && has_slash && end == PATH_ENTRY) {
            memcpy(name + strlen(name), "/", sizeof "/");
            return HOST_SUCCESS;
        } else if (has_slash) {
            HOST_TRY(enter_folder(walk, name));
        } else {
            bool is_link = false;
            if (end == PATH_FOLLOW) {
                HOST_TRY(follow_link(walk, name, &is_link));
            }
            if (!is_link) {
                return HOST_SUCCESS;
            }
        }
    }
}

HostError host_resolve(HostPath path, PathEnd end, ResolvedPath *resolved) {
    HOST_TRY(host_check_folder(path.base));
    Walk walk;
    walk.folders[0] = path.base->descriptor;
    walk.depth = 0;
    walk.links_followed = 0;
    walk.rest = walk.path;
    HOST_TRY(host_copy_path(path.text, walk.path));

    HostError error = walk_path(&walk, end, resolved->name);
    resolved->folder = walk.folders[walk.depth];
    resolved->owns_folder = walk.depth > 0;
    for (size_t depth = 1; depth < walk.depth; depth++) {
        close(walk.folders[depth]);
    }
    return error;
}
