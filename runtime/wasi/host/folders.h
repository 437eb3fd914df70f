// Works inside a folder: lists it, and opens, makes, moves and removes what a path names.
//
// This is the sandbox. A path cannot lead above the folder that it starts from, and nothing changes
// through a read-only folder.
#pragma once

#include "runtime/wasi/host/files.h"

enum {
    HOST_PATH_SIZE = 4096, // with its terminator
    HOST_STREAM_COUNT = 3,
};

// The text is copied before it is checked, so another thread may change it meanwhile.
typedef struct HostPath {
    const HostFile *base;
    Bytes text;
    // The client's own standard streams, which links such as /dev/stdin lead to. Null for one that
    // it lacks. They serve only host_open and host_path_status.
    const HostFile *streams[HOST_STREAM_COUNT];
} HostPath;

// Opens a folder to give away. This path is the embedding program's, and may lead anywhere.
HostError host_open_root(const char *path, bool is_read_only, HostFile *folder);
// Whether the folder lets its client change what such a path names. True if unknown.
bool host_can_change(const HostFile *folder, const char *path);

// `follows` tells whether to follow a symbolic link at the end of the path.

// An open that fails has neither created nor truncated anything.
HostError host_open(const HostClient *client, HostPath path, bool follows, unsigned flags,
                    HostFile *file);
HostError host_path_status(HostPath path, bool follows, HostStatus *status);
HostError host_set_path_times(HostPath path, bool follows, HostNewTimes times);
// The target is not terminated.
HostError host_read_link(HostPath path, char target[HOST_PATH_SIZE], size_t *size);

HostError host_make_folder(HostPath path);
HostError host_make_hard_link(HostPath from, bool follows, HostPath to);
HostError host_make_symbolic_link(Bytes target, HostPath path);
HostError host_rename(HostPath from, HostPath to);
HostError host_remove_folder(HostPath path);
HostError host_remove_file(HostPath path);

typedef struct HostEntry {
    const char *name;
    HostFileType type;
    uint64_t inode;
    int64_t next_position; // stays valid when entries are added or removed
} HostEntry;

// Gives whether to go on.
typedef bool HostEntryVisitor(void *data, const HostEntry *entry);

// Visits the entries, "." and ".." among them, from position 0 or from an entry's next position.
HostError host_list(const HostFile *folder, int64_t position, HostEntryVisitor *visit, void *data);
