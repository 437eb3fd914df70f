// What the guests share. A guest exits with 1 at its first failed check.
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wasi/api.h>

static inline void check_equal(long long actual, long long expected, const char *text, int line) {
    if (actual != expected) {
        fprintf(stderr, "line %d: %s gave %lld, not %lld\n", line, text, actual, expected);
        exit(1);
    }
}

#define CHECK_EQUAL(actual, expected) check_equal(actual, expected, #actual, __LINE__)
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __LINE__)
#define CHECK_ERROR(call, name) check_equal(call, __WASI_ERRNO_##name, #call, __LINE__)
#define CHECK_SUCCESS(call) check_equal(call, 0, #call, __LINE__)
#define CHECK_FAILS(call, error) CHECK_EQUAL((call) == -1 ? errno : 0, error)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// For calls that wasi-libc's wrappers cannot make.
#define IMPORT(module, name) __attribute__((import_module(module), import_name(name)))

enum {
    FIRST_FOLDER = 3,
    FOLLOW = __WASI_LOOKUPFLAGS_SYMLINK_FOLLOW,
    ALL_RIGHTS = (1 << 30) - 1,
    READING_RIGHTS = ALL_RIGHTS & ~__WASI_RIGHTS_FD_WRITE,
};

static inline int open_at(int folder, const char *path, int flags, int rights, int *file) {
    return __wasi_path_open(folder, FOLLOW, path, flags, rights, ALL_RIGHTS, 0, file);
}

// One of the things that a guest can be told to do.
typedef struct Mode {
    const char *name;
    void (*run)(void);
} Mode;

#define MODE(function) {#function, function}

// Gives the exit status.
static inline int run_mode(const Mode *modes, size_t count, const char *name) {
    for (size_t index = 0; index < count; index++) {
        if (strcmp(name, modes[index].name) == 0) {
            modes[index].run();
            return 0;
        }
    }
    return 2;
}
