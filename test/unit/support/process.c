// Forks for tests that change their process for good, or that are about forks.
#include "test/unit/support/process.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/unit/support/guest.h"

enum {
    PATIENCE_SECONDS = 60
};

pid_t start_child(void (*run)(void *data), void *data) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        alarm(PATIENCE_SECONDS);
        run(data);
        _exit(0);
    }
    return child;
}

void expect_success(pid_t child) {
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
