// Closes descriptors in the way that its argument names.

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "check.h"

static int open_log(void) {
    return open("log", O_WRONLY | O_CREAT);
}

// The host answers once it has seen the end.
static void wait_and_trap(void) {
    char byte = 0;
    CHECK_EQUAL(read(0, &byte, 1), 1);
    __builtin_trap();
}

static void close_output(void) {
    CHECK_SUCCESS(close(1));
    CHECK_EQUAL(open_log(), 1);
    wait_and_trap();
}

static void renumber_over_output(void) {
    CHECK_SUCCESS(__wasi_fd_renumber(open_log(), 1));
    wait_and_trap();
}

static void close_moved_output(void) {
    int moved = open_log();
    CHECK_SUCCESS(__wasi_fd_renumber(1, moved));
    CHECK_SUCCESS(close(moved));
    wait_and_trap();
}

static void close_output_at_the_limit(void) {
    while (open_log() >= 0) {
    }
    CHECK_SUCCESS(close(1));
    wait_and_trap();
}

// If the files took the process's own numbers, the report of the trap would go into them.
static void close_both_outputs(void) {
    CHECK_SUCCESS(close(1) | close(2));
    CHECK_EQUAL(open_log(), 1);
    CHECK_EQUAL(open_log(), 2);
    wait_and_trap();
}

// The host makes closing "log" fail, and gives the same file as standard output.
static void fail_to_close(void) {
    int file = open_log();
    CHECK_FAILS(close(file), EIO);
    CHECK_FAILS(close(file), EBADF);

    int folder = open(".", O_RDONLY);
    file = open_log();
    CHECK_ERROR(__wasi_fd_renumber(folder, file), IO);
    CHECK_FAILS(close(folder), EBADF);
    CHECK_SUCCESS(close(file));
    CHECK_FAILS(close(1), EIO);
}

int main(int count, char **arguments) {
    static const Mode modes[] = {
        MODE(close_output),       MODE(renumber_over_output),      MODE(close_moved_output),
        MODE(close_both_outputs), MODE(close_output_at_the_limit), MODE(fail_to_close),
    };
    return count == 2 ? run_mode(modes, COUNT_OF(modes), arguments[1]) : 2;
}
