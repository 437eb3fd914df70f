// Demangles the names of C++ and of Rust, in both of its manglings, with libiberty.
//
// A name comes from the module, and a short one can keep libiberty busy for ever without any
// output. So it works on a thread of its own, which is left behind if it takes too long.

#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "runtime/cli/cli.h"

#ifdef WASMUNCH_HAVE_LIBIBERTY
#include <libiberty/demangle.h>

enum {
    // A name that takes longer than this is slow. A real one takes microseconds.
    STEP_NANOSECONDS = 2000000,
    // The processor time for all slow names together. Under an emulator, the first names are slow.
    SLOW_BUDGET_NANOSECONDS = 300000000,
    STACK_SIZE = 4 << 20, // libiberty recurses, and musl's default is small
};

static _Atomic(int64_t) time_of_slow_names;

typedef struct Job {
    char *name;
    sem_t has_ended;
    jmp_buf is_full;
    size_t length;
    size_t size;
    char output[];
} Job;

// A short name can stand for a text of any length, so demangling is left once the buffer is full.
static void append(const char *text, size_t length, void *context) {
    Job *job = context;
    size_t room = job->size - job->length;
    size_t taken = length < room ? length : room;
    memcpy(job->output + job->length, text, taken);
    job->length += taken;
    if (taken == room) {
        longjmp(job->is_full, 1);
    }
}

// The older mangling of Rust is also valid as C++, where its hash would show. So Rust goes first.
static void try_each_mangling(Job *job) {
    if (setjmp(job->is_full) != 0 || rust_demangle_callback(job->name, 0, append, job)) {
        return;
    }
    job->length = 0;
    if (!cplus_demangle_v3_callback(job->name, DMGL_PARAMS | DMGL_ANSI, append, job)) {
        job->length = 0;
    }
}

static void *run_job(void *context) {
    Job *job = context;
    try_each_mangling(job);
    sem_post(&job->has_ended);
    return NULL;
}

static bool start_job(Job *job, pthread_t *thread) {
    pthread_attr_t attributes;
    if (sem_init(&job->has_ended, 0, 0) != 0 || pthread_attr_init(&attributes) != 0) {
        return false;
    }
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool has_started = pthread_create(thread, &attributes, run_job, job) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

// It counts processor time, so a busy machine gives the same names.
static bool ends_in_time(Job *job, pthread_t thread) {
    int64_t counted = 0;
    while (!cli_wait_briefly(&job->has_ended, STEP_NANOSECONDS)) {
        clockid_t clock = 0;
        struct timespec used;
        if (pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0) {
            int64_t total = used.tv_sec * CLI_NANOSECONDS_PER_SECOND + used.tv_nsec;
            if (total > STEP_NANOSECONDS) {
                time_of_slow_names += total - counted;
                counted = total;
            }
        }
        if (time_of_slow_names > SLOW_BUDGET_NANOSECONDS) {
            return false;
        }
    }
    return true;
}

size_t cli_demangle(const char *name, char *buffer, size_t size) {
    bool is_mangled = name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
    if (!is_mangled || time_of_slow_names > SLOW_BUDGET_NANOSECONDS) {
        return 0;
    }
    Job *job = calloc(1, sizeof *job + size + strlen(name) + 1);
    if (job == NULL) {
        return 0;
    }
    job->size = size;
    job->name = memcpy(job->output + size, name, strlen(name) + 1);
    pthread_t thread;
    if (start_job(job, &thread)) {
        if (!ends_in_time(job, thread)) {
            pthread_detach(thread); // it keeps the job
            return 0;
        }
        pthread_join(thread, NULL);
    }
    size_t length = job->length;
    memcpy(buffer, job->output, length);
    free(job);
    return length;
}
#else
// NOLINTNEXTLINE(readability-non-const-parameter): it is a wm_demangler
size_t cli_demangle(const char *name, char *buffer, size_t size) {
    (void)name;
    (void)buffer;
    (void)size;
    return 0;
}
#endif
