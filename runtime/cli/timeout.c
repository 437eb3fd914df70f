// Holds a run to --timeout. That also bounds what is reported before and after the guest runs,
// since a report may have to wait for a pipe that nobody reads.

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

enum {
    // How long the results or the report of a trap may wait for their reader after the timeout.
    GRACE_SECONDS = 1,
    WATCH_NANOSECONDS = 100000000,
};

double cli_seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// A thread that ends the process if a report takes too long. A timer would need a signal handler,
// which --no-signals rules out.
typedef struct Watchdog {
    double deadline; // by cli_seconds_now
    sem_t report_has_ended;
    pthread_t thread;
    bool is_running;
} Watchdog;

bool cli_wait_briefly(sem_t *semaphore, long nanoseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += nanoseconds;
    until.tv_sec += until.tv_nsec / CLI_NANOSECONDS_PER_SECOND;
    until.tv_nsec %= CLI_NANOSECONDS_PER_SECOND;
    return sem_timedwait(semaphore, &until) == 0;
}

// A semaphore waits by the wall clock, which may be set meanwhile. So it waits in short steps.
static void *watch_report(void *data) {
    Watchdog *watchdog = data;
    while (cli_seconds_now() < watchdog->deadline) {
        if (cli_wait_briefly(&watchdog->report_has_ended, WATCH_NANOSECONDS)) {
            return NULL;
        }
    }
    _exit(CLI_TRAPPED);
}

// Ends the process if it is still here once the timeout and the grace have passed.
static void limit_report(Watchdog *watchdog, uint64_t timeout_nanoseconds, double start) {
    double expiry = start + (double)timeout_nanoseconds / 1e9;
    double now = cli_seconds_now();
    watchdog->deadline = (expiry > now ? expiry : now) + GRACE_SECONDS;
    watchdog->is_running = timeout_nanoseconds != CLI_NO_LIMIT &&
                           sem_init(&watchdog->report_has_ended, 0, 0) == 0 &&
                           pthread_create(&watchdog->thread, NULL, watch_report, watchdog) == 0;
}

static void end_report(Watchdog *watchdog) {
    if (watchdog->is_running) {
        sem_post(&watchdog->report_has_ended);
        pthread_join(watchdog->thread, NULL);
        sem_destroy(&watchdog->report_has_ended);
    }
}

int cli_run_in_time(const CliOptions *options, const CliRunSteps *steps, void *run) {
    uint64_t timeout = options->timeout_nanoseconds;
    Watchdog watchdog;
    limit_report(&watchdog, timeout, cli_seconds_now());
    wm_store *store = NULL;
    int status = steps->prepare(run, &store);
    end_report(&watchdog);
    if (status != CLI_SUCCESS) {
        return status;
    }
    double start = cli_seconds_now();
    wm_error *error = wm_store_set_timeout(store, timeout);
    if (error == NULL) {
        error = steps->call(run);
    }
    limit_report(&watchdog, timeout, start);
    status = steps->report(run, error);
    end_report(&watchdog);
    return status;
}
