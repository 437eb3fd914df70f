// Judges a file by its owner and mode once it is open, so that nobody can swap it in between.
#include "runtime/platform/private_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(LONGEST_PATH == PATH_MAX, "realpath fills this many bytes");

static bool is_private(const struct stat *status) {
    return status->st_uid == geteuid() && (status->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Makes the folder and those that lead to it. Opening it will show what went wrong.
static void make_folders(const char *path) {
    char *copy = strdup(path);
    for (char *slash = copy; slash != NULL && *slash != '\0';) {
        slash = strchr(slash + 1, '/');
        if (slash != NULL) {
            *slash = '\0';
            mkdir(copy, S_IRWXU);
            *slash = '/';
        }
    }
    free(copy);
    mkdir(path, S_IRWXU);
}

int private_folder_open(const char *path) {
    make_folders(path);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (folder >= 0 && (fstat(folder, &status) != 0 || !is_private(&status))) {
        close(folder);
        return FOLDER_IS_SHARED;
    }
    return folder;
}

int private_file_open(int folder, const char *name) {
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return -1;
    }
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status)) {
        close(file);
        errno = EACCES;
        return -1;
    }
    futimens(file, NULL);
    return file;
}

void private_file_remove(int folder, const char *name) {
    unlinkat(folder, name, 0);
}

FolderReader *folder_reader_open(int folder) {
    int copy = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    DIR *stream = copy < 0 ? NULL : fdopendir(copy);
    if (copy >= 0 && stream == NULL) {
        close(copy);
    }
    return (FolderReader *)stream;
}

bool folder_reader_next(FolderReader *reader, FolderEntry *entry) {
    DIR *stream = (DIR *)reader;
    for (const struct dirent *next = readdir(stream); next != NULL; next = readdir(stream)) {
        struct stat status;
        if (fstatat(dirfd(stream), next->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            uint64_t time = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
            *entry = (FolderEntry){next->d_name, (uint64_t)status.st_size, (int64_t)time};
            return true;
        }
    }
    return false;
}

void folder_reader_close(FolderReader *reader) {
    closedir((DIR *)reader);
}

int private_log_open(char path[LONGEST_PATH]) {
    int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, MODE_PRIVATE);
    if (file < 0) {
        return -1;
    }
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        status.st_nlink != 1) {
        close(file);
        errno = EEXIST;
        return -1;
    }
    char absolute[PATH_MAX];
    if (path[0] != '/' && realpath(path, absolute) != NULL) {
        stpcpy(path, absolute);
    }
    return file;
}

bool private_log_announce(int descriptor) {
    return ftruncate(descriptor, 0) == 0 &&
           mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0) != MAP_FAILED;
}
