// Opens files with the rights that libraries ask for, and checks what an open that fails leaves.

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

enum {
    READ = __WASI_RIGHTS_FD_READ,
    WRITE = __WASI_RIGHTS_FD_WRITE,
    REWRITE = __WASI_OFLAGS_CREAT | __WASI_OFLAGS_TRUNC,
    OLD_SIZE = sizeof "old text",
};

// What each asks for a folder, both as its own rights and as those to pass on.
static const int folder_rights[] = {
    // Zig's openDir: nothing of what files need.
    __WASI_RIGHTS_PATH_OPEN | __WASI_RIGHTS_PATH_CREATE_FILE | __WASI_RIGHTS_FD_READDIR |
        __WASI_RIGHTS_PATH_FILESTAT_SET_SIZE | __WASI_RIGHTS_FD_FILESTAT_GET,
    // Go's os.OpenRoot: what a file needs that is only read.
    READING_RIGHTS & ~(__WASI_RIGHTS_FD_DATASYNC | __WASI_RIGHTS_FD_ALLOCATE |
                       __WASI_RIGHTS_PATH_FILESTAT_SET_SIZE),
    0,
};

static void write_old_text(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC);
    CHECK_EQUAL(write(file, "old text", OLD_SIZE), OLD_SIZE);
    CHECK_SUCCESS(close(file));
}

static int size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (int)status.st_size : -1;
}

static int open_folder(int base, const char *path, int rights) {
    int folder = 0;
    CHECK_SUCCESS(
        __wasi_path_open(base, 0, path, __WASI_OFLAGS_DIRECTORY, rights, rights, 0, &folder));
    return folder;
}

static void check_work_in_a_folder(int rights) {
    write_old_text("notes/inner/today");
    int folder = open_folder(open_folder(FIRST_FOLDER, "notes", rights), "inner", rights);
    int file = 0;
    CHECK_SUCCESS(__wasi_path_open(folder, 0, "today", REWRITE, WRITE, 0, 0, &file));
    CHECK_EQUAL(write(file, "new", 3), 3);
    CHECK_EQUAL(size_of("notes/inner/today"), 3);

    // wasi-libc asks only for what the folder says that it passes on.
    file = openat(folder, "new", O_RDWR | O_CREAT | O_EXCL | O_DSYNC | O_RSYNC);
    CHECK_EQUAL(write(file, "new", 3), 3);
    CHECK_SUCCESS(renameat(folder, "new", folder, "moved"));
    CHECK_SUCCESS(unlinkat(folder, "moved", 0));
    CHECK_SUCCESS(fsync(folder));
    CHECK_SUCCESS(fdatasync(folder));
}

static void check_only_reading_and_writing_count(void) {
    char byte = 0;
    struct stat status;
    int reader = 0;
    int writer = 0;
    write_old_text("file");
    CHECK_SUCCESS(open_at(FIRST_FOLDER, "file", 0, READ, &reader));
    CHECK_SUCCESS(open_at(FIRST_FOLDER, "file", 0, WRITE, &writer));
    CHECK_EQUAL(fcntl(reader, F_GETFL), O_RDONLY);
    CHECK_EQUAL(fcntl(writer, F_GETFL), O_WRONLY);
    CHECK_FAILS(write(reader, "x", 1), EBADF);
    CHECK_FAILS(pwrite(reader, "x", 1, 0), EBADF);
    CHECK_FAILS(ftruncate(reader, 0), EINVAL);
    CHECK_EQUAL(posix_fallocate(reader, 0, 100), EBADF);
    CHECK_FAILS(read(writer, &byte, 1), EBADF);
    CHECK_EQUAL(size_of("file"), OLD_SIZE);

    CHECK_EQUAL(pread(reader, &byte, 1, 1), 1);
    CHECK_EQUAL(lseek(reader, 0, SEEK_END), OLD_SIZE);
    CHECK_SUCCESS(fstat(reader, &status));
    CHECK_SUCCESS(fsync(reader));
    CHECK_SUCCESS(fdatasync(reader));
    CHECK_SUCCESS(fdatasync(open("file", O_RDONLY)));
    CHECK_SUCCESS(__wasi_fd_filestat_set_times(reader, 0, 0, __WASI_FSTFLAGS_MTIM_NOW));
    CHECK_SUCCESS(ftruncate(writer, 1));
    CHECK_SUCCESS(fcntl(writer, F_SETFL, O_APPEND));
}

// Tries to truncate one file and to create another.
static void check_refused(int folder, int flags, int descriptor_flags, int *result, int error) {
    static const char *const paths[] = {"file", "missing"};
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        CHECK_EQUAL(__wasi_path_open(folder, 0, paths[index], REWRITE | flags, WRITE, 0,
                                     descriptor_flags, result),
                    error);
    }
    CHECK_EQUAL(size_of("file"), OLD_SIZE);
    CHECK_EQUAL(size_of("missing"), -1);
}

static int folder_without(int rights, int inherited_rights) {
    __wasi_fdstat_t state;
    int folder = open_folder(FIRST_FOLDER, ".", READING_RIGHTS);
    CHECK_SUCCESS(__wasi_fd_fdstat_get(folder, &state));
    CHECK_SUCCESS(__wasi_fd_fdstat_set_rights(folder, state.fs_rights_base & ~rights,
                                              state.fs_rights_inheriting & ~inherited_rights));
    return folder;
}

static void check_refusals(void) {
    int file = 0;
    write_old_text("file");
    check_refused(FIRST_FOLDER, __WASI_OFLAGS_DIRECTORY, 0, &file, EINVAL);
    check_refused(FIRST_FOLDER, 1 << 4, 0, &file, EINVAL);
    check_refused(FIRST_FOLDER, 0, 1 << 5, &file, EINVAL);
    check_refused(FIRST_FOLDER, 0, 0, (int *)-4, EFAULT);
    check_refused(FIRST_FOLDER + 1, 0, 0, &file, EROFS);
    check_refused(folder_without(__WASI_RIGHTS_PATH_CREATE_FILE, 0), 0, 0, &file, ENOTCAPABLE);
    check_refused(folder_without(__WASI_RIGHTS_PATH_FILESTAT_SET_SIZE, 0), 0, 0, &file,
                  ENOTCAPABLE);

    // What is given up stays so in a folder that is opened from there.
    int unwritable = open_folder(folder_without(0, WRITE), ".", READING_RIGHTS);
    CHECK_FAILS(openat(unwritable, "file", O_WRONLY | O_TRUNC), ENOTCAPABLE);
    check_refused(unwritable, 0, 0, &file, ENOTCAPABLE);
    CHECK_ERROR(open_at(folder_without(0, READ), "file", 0, READ, &file), NOTCAPABLE);

    while (open("file", O_RDONLY) >= 0) {
    }
    check_refused(FIRST_FOLDER, 0, 0, &file, EMFILE);
}

// The second folder is the first again, but read-only. The process may open only a few files.
int main(void) {
    CHECK_SUCCESS(mkdir("notes", 0) | mkdir("notes/inner", 0));
    for (size_t index = 0; index < COUNT_OF(folder_rights); index++) {
        check_work_in_a_folder(folder_rights[index]);
    }
    check_only_reading_and_writing_count();
    check_refusals();
    return 0;
}
