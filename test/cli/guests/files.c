// Uses files, folders, clocks and random bytes through the C library, as programs do.

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

enum {
    ENTRY_COUNT = 700 // many times what one call lists
};

static void check_reading_and_writing(void) {
    char text[16] = {0};
    int file = open("file", O_RDWR | O_CREAT | O_EXCL);
    CHECK_EQUAL(write(file, "hello", 5), 5);
    CHECK_EQUAL(pwrite(file, "J", 1, 0), 1);
    CHECK_EQUAL(lseek(file, -2, SEEK_CUR), 3);
    CHECK_EQUAL(read(file, text, sizeof text), 2);
    CHECK_EQUAL(read(file, text, sizeof text), 0);
    CHECK_FAILS(lseek(file, -6, SEEK_END), EINVAL);

    CHECK_SUCCESS(fcntl(file, F_SETFL, O_APPEND));
    CHECK_EQUAL(fcntl(file, F_GETFL), O_RDWR | O_APPEND);
    CHECK_EQUAL(lseek(file, 0, SEEK_SET), 0);
    CHECK_EQUAL(write(file, "!", 1), 1);
    CHECK_EQUAL(pread(file, text, sizeof text, 0), 6);
    CHECK_SUCCESS(strcmp(text, "Jello!"));

    const off_t beyond_32_bits = 5LL << 30;
    CHECK_SUCCESS(ftruncate(file, beyond_32_bits));
    CHECK_EQUAL(lseek(file, 0, SEEK_END), beyond_32_bits);
    CHECK_SUCCESS(ftruncate(file, 6));
    CHECK_SUCCESS(posix_fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL));
    CHECK_SUCCESS(fsync(file));
    CHECK_SUCCESS(fdatasync(file));
    CHECK(!isatty(file));
    CHECK_SUCCESS(close(file));
    CHECK_FAILS(close(file), EBADF);

    CHECK_FAILS(open("file", O_WRONLY | O_CREAT | O_EXCL), EEXIST);
    CHECK_FAILS(open("file/", O_RDONLY), ENOTDIR);
    CHECK_FAILS(open(".", O_WRONLY), EISDIR);
    CHECK_EQUAL(open("file", O_RDONLY), file);
    CHECK_FAILS(write(file, "x", 1), EBADF);
}

static void check_entries(void) {
    struct stat status;
    char target[8];
    CHECK_SUCCESS(mkdir("folder/", 0));
    CHECK_SUCCESS(link("file", "folder/hard"));
    CHECK_SUCCESS(symlink("../file", "folder/soft"));
    CHECK_SUCCESS(rename("folder", "moved"));
    CHECK_EQUAL(readlink("moved/soft", target, 4), 4);
    CHECK_SUCCESS(memcmp(target, "../f", 4));

    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1000000000, .tv_nsec = 5000}};
    CHECK_SUCCESS(utimensat(FIRST_FOLDER, "moved/soft", times, 0));
    CHECK_SUCCESS(stat("moved/hard", &status));
    CHECK(S_ISREG(status.st_mode) && status.st_size == 6 && status.st_nlink == 2);
    CHECK(status.st_mtim.tv_sec == 1000000000 && status.st_mtim.tv_nsec == 5000);
    CHECK(status.st_atim.tv_sec > 1000000000);

    CHECK_FAILS(rmdir("moved"), ENOTEMPTY);
    CHECK_SUCCESS(unlink("moved/soft"));
    CHECK_SUCCESS(unlink("moved/hard"));
    CHECK_SUCCESS(rmdir("moved/"));
}

static void check_listing(void) {
    char name[256];
    CHECK_SUCCESS(mkdir("many", 0));
    for (int index = 0; index < ENTRY_COUNT; index++) {
        snprintf(name, sizeof name, "many/%0*d", 1 + index % 200, index);
        CHECK_SUCCESS(close(open(name, O_WRONLY | O_CREAT)));
    }

    DIR *folder = opendir("many");
    for (int index = 0; index < ENTRY_COUNT / 2; index++) {
        CHECK(readdir(folder));
    }
    long middle = telldir(folder);
    snprintf(name, sizeof name, "%s", readdir(folder)->d_name);
    rewinddir(folder);
    CHECK(readdir(folder));
    seekdir(folder, middle);
    CHECK_SUCCESS(strcmp(readdir(folder)->d_name, name));

    // Removing entries on the way, as rm -r does, makes it miss none.
    rewinddir(folder);
    int removed = 0;
    for (struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        if (entry->d_type == DT_REG) {
            CHECK_SUCCESS(unlinkat(dirfd(folder), entry->d_name, 0));
            removed++;
        }
    }
    CHECK_EQUAL(removed, ENTRY_COUNT);
    CHECK_SUCCESS(closedir(folder));
    CHECK_SUCCESS(rmdir("many"));
}

static void check_descriptors(void) {
    char byte = 0;
    int first = open("file", O_RDONLY);
    int second = open("other", O_WRONLY | O_CREAT);
    CHECK_SUCCESS(__wasi_fd_renumber(first, first));
    CHECK_SUCCESS(__wasi_fd_renumber(first, second));
    CHECK_ERROR(__wasi_fd_renumber(second, first), BADF);
    CHECK(read(second, &byte, 1) == 1 && byte == 'J');

    CHECK_SUCCESS(__wasi_fd_fdstat_set_rights(second, __WASI_RIGHTS_FD_TELL, 0));
    CHECK_ERROR(__wasi_fd_fdstat_set_rights(second, __WASI_RIGHTS_FD_READ, 0), NOTCAPABLE);
    CHECK_FAILS(read(second, &byte, 1), EBADF);
    CHECK_EQUAL(lseek(second, 0, SEEK_CUR), 1);
    CHECK_EQUAL(lseek(second, 1, SEEK_CUR), -1);

    // More than a process may have open, so none of the host's descriptors may leak.
    CHECK_SUCCESS(mkdir("a", 0) | mkdir("a/b", 0));
    for (int round = 0; round < 300; round++) {
        CHECK_SUCCESS(close(open("a/b/../b/.", O_RDONLY)));
        CHECK_FAILS(open("a/b/missing/file", O_RDONLY), ENOENT);
    }
}

static uint64_t now(__wasi_clockid_t clock) {
    __wasi_timestamp_t time = 0;
    CHECK_SUCCESS(__wasi_clock_time_get(clock, 0, &time));
    return time;
}

static void check_clocks_and_random_bytes(void) {
    const long pause = 20000000;
    uint64_t start = now(__WASI_CLOCKID_MONOTONIC);
    CHECK_SUCCESS(nanosleep(&(struct timespec){.tv_nsec = pause}, NULL));
    CHECK(now(__WASI_CLOCKID_MONOTONIC) >= start + pause);

    uint64_t deadline = now(__WASI_CLOCKID_REALTIME) + pause;
    struct timespec until = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    CHECK_SUCCESS(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL));
    CHECK(now(__WASI_CLOCKID_REALTIME) >= deadline);
    CHECK(now(__WASI_CLOCKID_PROCESS_CPUTIME_ID) > 0);
    CHECK_ERROR(__wasi_clock_res_get(4, &start), INVAL);

    static uint64_t random[100000];
    CHECK_SUCCESS(__wasi_random_get((uint8_t *)random, sizeof random));
    CHECK(random[0] != 0 && random[COUNT_OF(random) - 1] != 0 && random[0] != random[1]);
    CHECK_SUCCESS(__wasi_sched_yield());
}

int main(void) {
    check_reading_and_writing();
    check_entries();
    check_listing();
    check_descriptors();
    check_clocks_and_random_bytes();
    return 0;
}
