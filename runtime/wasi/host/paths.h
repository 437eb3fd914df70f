// Resolves a path to a folder inside its sandbox and one name in that folder. Only the host itself
// includes this.
#pragma once

#include "runtime/wasi/host/folders.h"

struct stat;

enum {
    MAX_LINKS = 40, // in one path, as on Linux
    MAX_NAME_SIZE = 255,
};

// What to do where the last component is a symbolic link.
typedef enum PathEnd {
    PATH_FOLLOW,
    PATH_OR_STREAM, // the same, and the link may lead to a standard stream
    PATH_NO_FOLLOW, // unless a slash comes after it, as in POSIX
    PATH_ENTRY,     // the path names an entry to make, remove or rename
} PathEnd;

// The system call that uses this must not follow a link in `name`. The name is never "..", and has
// no slash, except at the end of a PATH_ENTRY: Linux follows no link to make or remove an entry.
typedef struct ResolvedPath {
    int folder;
    bool owns_folder;
    char name[MAX_NAME_SIZE + sizeof "/"];
    const HostFile *stream; // if not null, the path names this and no entry of a folder
} ResolvedPath;

void host_release_path(ResolvedPath *path);

// Declares a path that is released at the end of its scope.
#define RESOLVED_PATH(name) \
    ResolvedPath name __attribute__((cleanup(host_release_path))) = {.owns_folder = false}

// Whether paths may start from this file.
HostError host_check_folder(const HostFile *file);
// Gives a terminated copy of a path that is relative and not empty.
HostError host_copy_path(Bytes text, char copy[HOST_PATH_SIZE]);
HostError host_resolve(HostPath path, PathEnd end, ResolvedPath *resolved);
// A quicker way to the status of what a path names, or of the link at its end. Only success and
// ENOENT are answers; after any other result the path must be resolved.
HostError host_try_status(HostPath path, struct stat *status);
