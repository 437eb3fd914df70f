// Parts of a test that run in a process of their own.
#pragma once

#include <sys/types.h>

// In the child, a failed assertion or a hang ends the process.
pid_t start_child(void (*run)(void *data), void *data);
// Waits for it, and requires that it returned from `run`.
void expect_success(pid_t child);

static inline void run_in_child(void (*run)(void *data), void *data) {
    expect_success(start_child(run, data));
}
