// A path reaches the kernel only as paths.h resolved it, in a call that follows no link.

#include "runtime/wasi/host/folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "runtime/wasi/host/blocking.h"
#include "runtime/wasi/host/convert.h"
#include "runtime/wasi/host/paths.h"

enum {
    // WASI has no permissions. The process's umask narrows these.
    NEW_FILE_MODE = 0666,
    NEW_FOLDER_MODE = 0777,
    // Entries that the visitor leaves are read again, so this is about what a guest asks for.
    LISTING_BATCH_SIZE = 4096,
    NULL_DEVICE_MAJOR = 1,
    NULL_DEVICE_MINOR = 3,
};

static PathEnd path_end(bool follows) {
    return follows ? PATH_FOLLOW : PATH_NO_FOLLOW;
}

static HostError resolve_to_change(HostPath path, PathEnd end, ResolvedPath *resolved) {
    HOST_TRY(host_check_folder(path.base));
    return path.base->is_read_only ? EROFS : host_resolve(path, end, resolved);
}

// Opening

HostError host_open_root(const char *path, bool is_read_only, HostFile *folder) {
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    HOST_TRY(host_check(descriptor));
    *folder = host_describe(descriptor, HOST_OPENED, HOST_READ);
    folder->is_read_only = is_read_only;
    return HOST_SUCCESS;
}

// The copy shares the stream's position, and can do no more than the stream.
static HostError open_stream(const HostFile *stream, unsigned flags, HostFile *file) {
    if (flags & HOST_ONLY_FOLDER) {
        return ENOTDIR;
    }
    unsigned ways = flags & (HOST_READ | HOST_WRITE);
    if (ways != 0 && !(ways & stream->flags)) {
        return EACCES;
    }
    *file = *stream;
    if (stream->origin != HOST_CALLBACK) {
        HOST_TRY(host_share(stream->descriptor, HOST_DUPLICATED, file));
    }
    file->flags &= ways | ~(HOST_READ | HOST_WRITE | HOST_NONBLOCKING);
    file->flags |= flags & HOST_NONBLOCKING;
    file->is_read_only = stream->is_read_only;
    return HOST_SUCCESS;
}

static bool is_null_device(const ResolvedPath *path) {
    struct stat status;
    return fstatat(path->folder, path->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISCHR(status.st_mode) &&
           status.st_rdev == makedev(NULL_DEVICE_MAJOR, NULL_DEVICE_MINOR);
}

HostError host_open(const HostClient *client, HostPath path, bool follows, unsigned flags,
                    HostFile *file) {
    // Older kernels would create a file, and then refuse it.
    if ((flags & HOST_CREATE) && (flags & HOST_ONLY_FOLDER)) {
        return EINVAL;
    }
    // As on POSIX, a file that must be new is never created through a link.
    bool must_be_new = (flags & HOST_CREATE) && (flags & HOST_EXCLUSIVE);
    PathEnd end = follows && !must_be_new ? PATH_OR_STREAM : PATH_NO_FOLLOW;
    bool changes = flags & (HOST_WRITE | HOST_CREATE | HOST_TRUNCATE);
    RESOLVED_PATH(resolved);
    HOST_TRY(host_check_folder(path.base));
    HostError error = host_resolve(path, end, &resolved);
    if (error == HOST_SUCCESS && resolved.stream != NULL) {
        return open_stream(resolved.stream, flags, file);
    }
    if (changes && path.base->is_read_only) {
        if (error != HOST_SUCCESS || must_be_new || !is_null_device(&resolved)) {
            return EROFS;
        }
        // Writing to it changes nothing. By now the name may be another file's, so it is not used.
        host_release_path(&resolved);
        resolved = (ResolvedPath){.folder = AT_FDCWD, .name = "/dev/null"};
        flags &= ~(HOST_CREATE | HOST_TRUNCATE);
    }
    HOST_TRY(error);

    // Nothing may fail after this call.
    int system_flags = host_system_flags(flags) | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY;
    int descriptor = host_client_polls(client) && !(flags & HOST_NONBLOCKING)
                         ? host_open_by_polling(client, resolved.folder, resolved.name,
                                                system_flags, NEW_FILE_MODE)
                         : HOST_BLOCKING(client, openat(resolved.folder, resolved.name,
                                                        system_flags, NEW_FILE_MODE));
    HOST_TRY(host_check(descriptor));
    *file = host_describe(descriptor, HOST_OPENED, flags);
    file->is_read_only = path.base->is_read_only;
    return HOST_SUCCESS;
}

// Status

HostError host_path_status(HostPath path, bool follows, HostStatus *status) {
    struct stat record;
    HostError error = host_try_status(path, &record);
    if (error == ENOENT) {
        return error;
    }
    if (error != HOST_SUCCESS || (follows && S_ISLNK(record.st_mode))) {
        RESOLVED_PATH(resolved);
        HOST_TRY(host_resolve(path, follows ? PATH_OR_STREAM : PATH_NO_FOLLOW, &resolved));
        if (resolved.stream != NULL) {
            return host_file_status(resolved.stream, status);
        }
        HOST_TRY(host_check(fstatat(resolved.folder, resolved.name, &record, AT_SYMLINK_NOFOLLOW)));
    }
    *status = host_status_from(&record);
    return HOST_SUCCESS;
}

HostError host_set_path_times(HostPath path, bool follows, HostNewTimes times) {
    RESOLVED_PATH(resolved);
    HOST_TRY(resolve_to_change(path, path_end(follows), &resolved));
    struct timespec pair[] = {host_time_to_set(times.access), host_time_to_set(times.modification)};
    return host_check(utimensat(resolved.folder, resolved.name, pair, AT_SYMLINK_NOFOLLOW));
}

HostError host_read_link(HostPath path, char target[HOST_PATH_SIZE], size_t *size) {
    RESOLVED_PATH(resolved);
    HOST_TRY(host_resolve(path, PATH_NO_FOLLOW, &resolved));
    ssize_t result = readlinkat(resolved.folder, resolved.name, target, HOST_PATH_SIZE);
    *size = result;
    return host_check(result);
}

// Making, moving and removing entries

HostError host_make_folder(HostPath path) {
    RESOLVED_PATH(entry);
    HOST_TRY(resolve_to_change(path, PATH_ENTRY, &entry));
    return host_check(mkdirat(entry.folder, entry.name, NEW_FOLDER_MODE));
}

// The source counts as changed: the file could be written by its new name.
HostError host_make_hard_link(HostPath from, bool follows, HostPath to) {
    RESOLVED_PATH(source);
    RESOLVED_PATH(entry);
    HOST_TRY(resolve_to_change(from, path_end(follows), &source));
    HOST_TRY(resolve_to_change(to, PATH_ENTRY, &entry));
    return host_check(linkat(source.folder, source.name, entry.folder, entry.name, 0));
}

// A relative target is not checked here: a rename could change its meaning at any time. It is
// checked whenever it is followed.
HostError host_make_symbolic_link(Bytes target, HostPath path) {
    RESOLVED_PATH(entry);
    HOST_TRY(resolve_to_change(path, PATH_ENTRY, &entry));
    char target_copy[HOST_PATH_SIZE];
    HOST_TRY(host_copy_path(target, target_copy));
    return host_check(symlinkat(target_copy, entry.folder, entry.name));
}

HostError host_rename(HostPath from, HostPath to) {
    RESOLVED_PATH(source);
    RESOLVED_PATH(entry);
    HOST_TRY(resolve_to_change(from, PATH_ENTRY, &source));
    HOST_TRY(resolve_to_change(to, PATH_ENTRY, &entry));
    return host_check(renameat(source.folder, source.name, entry.folder, entry.name));
}

HostError host_remove_folder(HostPath path) {
    RESOLVED_PATH(entry);
    HOST_TRY(resolve_to_change(path, PATH_ENTRY, &entry));
    return host_check(unlinkat(entry.folder, entry.name, AT_REMOVEDIR));
}

HostError host_remove_file(HostPath path) {
    RESOLVED_PATH(entry);
    HOST_TRY(resolve_to_change(path, PATH_ENTRY, &entry));
    return host_check(unlinkat(entry.folder, entry.name, 0));
}

// Listing

static HostFileType entry_type(int folder, const struct dirent *record) {
    struct stat status;
    if (record->d_type == DT_UNKNOWN &&
        fstatat(folder, record->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        return host_type_of_mode(status.st_mode);
    }
    return host_type_of_mode(DTTOIF(record->d_type));
}

// On a 64-bit host the kernel's record is the C library's.
HostError host_list(const HostFile *folder, int64_t position, HostEntryVisitor *visit, void *data) {
    HOST_TRY(host_check_folder(folder));
    HOST_TRY(host_check(lseek(folder->descriptor, position, SEEK_SET)));
    _Alignas(struct dirent) char batch[LISTING_BATCH_SIZE];
    ssize_t size = 0;
    while ((size = syscall(SYS_getdents64, folder->descriptor, batch, sizeof batch)) > 0) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent *record = (const struct dirent *)(batch + offset);
            HostEntry entry = {
                .name = record->d_name,
                .type = entry_type(folder->descriptor, record),
                .inode = record->d_ino,
                .next_position = record->d_off,
            };
            if (!visit(data, &entry)) {
                return HOST_SUCCESS;
            }
            offset += record->d_reclen;
        }
    }
    return host_check(size);
}
