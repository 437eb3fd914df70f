// Resolves a path to a folder inside its sandbox and one name in that folder.
//
// The walk shows the kernel one component at a time, with O_NOFOLLOW. A link's target is read and
// put in front of the rest of the path. ".." is never looked up: it goes back to the descriptor
// that the walk came through. So nothing that changes the tree during a walk can lead it outside.
//
// Where the kernel has openat2, one call passes all the folders of a path that has no link. Any
// other path is left to the walk, so the answers are the same on every kernel.

#include "runtime/wasi/host/paths.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 512, // each level holds a descriptor during the walk
    // A path that is no longer cannot pass MAX_DEPTH, of which the kernel knows nothing.
    LONGEST_SHORTCUT = 2 * (MAX_DEPTH - 2),
};

// As in linux/openat2.h, which older systems lack. The call has one number on both targets.
enum {
    OPENAT2 = 437,
    OPENAT2_NO_LINKS = 0x04,
    OPENAT2_BENEATH = 0x08,
};

typedef struct OpenHow {
    uint64_t flags;
    uint64_t mode;
    uint64_t resolve;
} OpenHow;

typedef struct Walk {
    int folders[MAX_DEPTH]; // the first is the base, which the walk does not own
    size_t depth;           // index of the current one
    unsigned links_followed;
    const HostFile *const *streams; // null unless the path may end at one
    const HostFile *stream;         // at which it has ended
    char *rest;                     // points into `path`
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

// /dev/stdin and /dev/fd are links into /proc/self/fd. That holds the descriptors of the process,
// so the walk never goes there, but takes the numbers of the standard streams for the client's.
static HostError find_stream(Walk *walk) {
    static const char descriptors[] = "/proc/self/fd/";
    const char *name = walk->path + strlen(descriptors);
    if (walk->streams == NULL || strncmp(walk->path, descriptors, strlen(descriptors)) != 0 ||
        name[0] < '0' || name[0] >= '0' + HOST_STREAM_COUNT || name[1] != '\0') {
        return HOST_FORBIDDEN;
    }
    walk->stream = walk->streams[name[0] - '0'];
    walk->path[0] = '\0';
    return walk->stream != NULL ? HOST_SUCCESS : ENOENT;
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
    bool is_absolute = target[0] == '/';
    size_t rest_size = strlen(walk->rest) + 1;
    if (size + rest_size > sizeof walk->path) {
        return is_absolute ? HOST_FORBIDDEN : ENAMETOOLONG;
    }
    memmove(walk->path + size, walk->rest, rest_size);
    memcpy(walk->path, target, size);
    walk->rest = walk->path;
    return is_absolute ? find_stream(walk) : HOST_SUCCESS;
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
            if (end == PATH_FOLLOW || end == PATH_OR_STREAM) {
                HOST_TRY(follow_link(walk, name, &is_link));
            }
            if (!is_link) {
                return HOST_SUCCESS;
            }
        }
    }
}

// Walks the rest of the path from a folder that it does not own. A failure leaves nothing open.
static HostError walk_from(Walk *walk, int folder, PathEnd end, ResolvedPath *resolved) {
    walk->folders[0] = folder;
    walk->depth = 0;
    walk->stream = NULL;
    HostError error = walk_path(walk, end, resolved->name);
    resolved->folder = walk->folders[walk->depth];
    resolved->owns_folder = error == HOST_SUCCESS && walk->depth > 0;
    resolved->stream = walk->stream;
    for (size_t depth = 1; depth <= walk->depth - resolved->owns_folder; depth++) {
        close(walk->folders[depth]);
    }
    return error;
}

static int open_beneath(int base, const char *path, int flags) {
    static atomic_bool is_missing;
    if (atomic_load_explicit(&is_missing, memory_order_relaxed)) {
        errno = ENOSYS;
        return -1;
    }
    OpenHow how = {.flags = O_PATH | O_CLOEXEC | flags,
                   .resolve = OPENAT2_BENEATH | OPENAT2_NO_LINKS};
    int descriptor = (int)syscall(OPENAT2, base, path, &how, sizeof how);
    if (descriptor < 0 && errno == ENOSYS) {
        atomic_store_explicit(&is_missing, true, memory_order_relaxed);
    }
    return descriptor;
}

// Has the kernel find the folder of the last component. Only success and ENOENT are answers; after
// any other result the path is as it was, and must be walked.
static HostError take_shortcut(Walk *walk, int base, size_t size, PathEnd end,
                               ResolvedPath *resolved) {
    while (walk->path[size - 1] == '/') {
        size--;
    }
    char *slash = memrchr(walk->path, '/', size);
    if (slash == NULL || size > LONGEST_SHORTCUT) {
        return ENOTSUP;
    }
    *slash = '\0';
    int folder = open_beneath(base, walk->path, O_DIRECTORY);
    *slash = '/';
    HOST_TRY(host_check(folder));
    // The way back from here is not known, so a link or ".." must fail.
    walk->links_followed = MAX_LINKS;
    walk->rest = slash;
    HostError error = walk_from(walk, folder, end, resolved);
    if (error != HOST_SUCCESS || resolved->owns_folder) {
        close(folder);
    }
    resolved->owns_folder = error == HOST_SUCCESS;
    return error;
}

HostError host_resolve(HostPath path, PathEnd end, ResolvedPath *resolved) {
    HOST_TRY(host_check_folder(path.base));
    Walk walk;
    HOST_TRY(host_copy_path(path.text, walk.path));
    walk.streams = end == PATH_OR_STREAM ? path.streams : NULL;
    HostError error = take_shortcut(&walk, path.base->descriptor, path.text.size, end, resolved);
    if (error == HOST_SUCCESS || error == ENOENT) {
        return error;
    }
    walk.links_followed = 0;
    walk.rest = walk.path;
    return walk_from(&walk, path.base->descriptor, end, resolved);
}

HostError host_try_status(HostPath path, struct stat *status) {
    char text[HOST_PATH_SIZE];
    HOST_TRY(host_check_folder(path.base));
    HOST_TRY(host_copy_path(path.text, text));
    if (strchr(text, '/') == NULL && strcmp(text, "..") != 0) {
        return host_check(fstatat(path.base->descriptor, text, status, AT_SYMLINK_NOFOLLOW));
    }
    // A slash at the end makes the walk enter the folder, which the kernel does not.
    if (path.text.size > LONGEST_SHORTCUT || text[path.text.size - 1] == '/') {
        return ENOTSUP;
    }
    int descriptor = open_beneath(path.base->descriptor, text, O_NOFOLLOW);
    HOST_TRY(host_check(descriptor));
    HostError error = host_check(fstat(descriptor, status));
    close(descriptor);
    return error;
}
