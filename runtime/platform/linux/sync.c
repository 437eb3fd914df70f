// POSIX threads and futexes. In glibc and musl every static initializer is all zeros.
#include "runtime/platform/sync.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "runtime/platform/linux/kernel.h"

enum {
    NANOSECONDS = 1000000000,
    // For the compiler and for host functions. musl would give 128 KiB.
    SMALLEST_THREAD_STACK = 2 << 20,
};

_Static_assert(sizeof(pthread_mutex_t) <= offsetof(Lock, holder_cancel_state) &&
                   sizeof(pthread_cond_t) <= sizeof(ConditionVariable) &&
                   sizeof(pthread_once_t) <= sizeof(Once),
               "sync.h leaves too little room");

static int forbid_cancelling(void) {
    int earlier = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &earlier);
    return earlier;
}

static void restore_cancelling(int state) {
    pthread_setcancelstate(state, &state);
}

void lock_acquire(Lock *lock) {
    int state = forbid_cancelling();
    pthread_mutex_lock((pthread_mutex_t *)lock);
    lock->holder_cancel_state = state;
}

void lock_release(Lock *lock) {
    int state = lock->holder_cancel_state;
    pthread_mutex_unlock((pthread_mutex_t *)lock);
    restore_cancelling(state);
}

void condition_wait(ConditionVariable *condition, Lock *lock) {
    int state = lock->holder_cancel_state;
    pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)lock);
    lock->holder_cancel_state = state;
}

bool condition_wait_for(ConditionVariable *condition, Lock *lock, unsigned milliseconds) {
    struct timespec deadline = {0};
    clock_gettime(CLOCK_REALTIME, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + (int64_t)milliseconds * 1000000;
    deadline.tv_sec += nanoseconds / 1000000000;
    deadline.tv_nsec = nanoseconds % 1000000000;
    int state = lock->holder_cancel_state;
    int status =
        pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)lock, &deadline);
    lock->holder_cancel_state = state;
    return status != ETIMEDOUT;
}

void condition_wake_all(ConditionVariable *condition) {
    pthread_cond_broadcast((pthread_cond_t *)condition);
}

void run_once(Once *once, void (*function)(void)) {
    pthread_once((pthread_once_t *)once, function);
}

uint64_t monotonic_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

bool thread_sleep(atomic_uint *word, uint64_t deadline) {
    struct timespec time = {(time_t)(deadline / NANOSECONDS), (long)(deadline % NANOSECONDS)};
    long status = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, 0,
                          deadline == NO_DEADLINE ? NULL : &time, NULL, FUTEX_BITSET_MATCH_ANY);
    return status == 0 || errno != ETIMEDOUT;
}

void thread_wake(atomic_uint *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static bool create_thread(pthread_t *thread, void *(*run)(void *context), void *context) {
    pthread_attr_t attributes;
    size_t size = 0;
    if (pthread_attr_init(&attributes) != 0) {
        return false;
    }
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_setstacksize(&attributes, MAX(size, SMALLEST_THREAD_STACK));
    bool started = pthread_create(thread, &attributes, run, context) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool thread_start_for_guest(void *(*run)(void *context), void *context) {
    pthread_t native = 0;
    return create_thread(&native, run, context) && pthread_detach(native) == 0;
}

bool thread_start(ThreadHandle *thread, void *(*run)(void *context), void *context) {
    // The new thread inherits the mask. A fault of its own must still reach a handler.
    sigset_t quiet;
    sigset_t before;
    sigfillset(&quiet);
    sigdelset(&quiet, SIGSEGV);
    sigdelset(&quiet, SIGBUS);
    sigdelset(&quiet, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &quiet, &before);
    pthread_t native = 0;
    bool started = create_thread(&native, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    *thread = (ThreadHandle)native;
    return started;
}

void thread_join(ThreadHandle thread) {
    int state = forbid_cancelling();
    pthread_join((pthread_t)thread, NULL);
    restore_cancelling(state);
}

void thread_detach(ThreadHandle thread) {
    pthread_detach((pthread_t)thread);
}

int process_id(void) {
    return getpid();
}

int thread_id(void) {
    return (int)syscall(SYS_gettid);
}
