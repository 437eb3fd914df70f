// Timeouts, and interruptions that come from a signal handler or meet SA_RESTART.
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/unit/support/plugged.h"

static const uint64_t soon = 20000000; // in nanoseconds
static const uint64_t hour = 3600000000000;

static wm_store *volatile alarmed_store;
static int empty_pipe[2];

static void expect_to_be_stopped(wm_instance *instance, const char *name) {
    EXPECT_TRAP(guest_call(instance, name, 0), WM_TRAP_INTERRUPTED);
}

static void a_timeout_lasts_until_it_is_replaced(void **state) {
    Plugged *plugged = plugged_new(*state, 111, NULL);
    EXPECT_OK(wm_store_set_timeout(plugged->store, hour));
    EXPECT_OK(wm_store_set_timeout(plugged->store, soon));
    expect_to_be_stopped(plugged->instance, "pause-spin");
    expect_to_be_stopped(plugged->instance, "get");

    EXPECT_OK(wm_store_set_timeout(plugged->store, soon));
    EXPECT_OK(wm_store_set_timeout(plugged->store, WM_UNLIMITED));
    pause_microseconds(2 * soon / 1000);
    assert_int_equal(guest_result(plugged->instance, "get", 0), 111);

    EXPECT_OK(wm_store_set_timeout(plugged->store, 0));
    expect_to_be_stopped(plugged->instance, "get");
    wm_store_interrupt(plugged->store);
    EXPECT_OK(wm_store_set_timeout(plugged->store, hour));
    expect_to_be_stopped(plugged->instance, "get");
    plugged_free(plugged);
}

static void *spin(void *plugged) {
    return guest_call(((Plugged *)plugged)->instance, "pause-spin", 0);
}

static void each_store_has_its_own_timeout(void **state) {
    Plugged *patient = plugged_new(*state, 111, NULL);
    Plugged *spinners[4];
    pthread_t threads[COUNT_OF(spinners)];
    EXPECT_OK(wm_store_set_timeout(patient->store, hour));
    for (size_t index = 0; index < COUNT_OF(spinners); index++) {
        spinners[index] = plugged_new(*state, 0, NULL);
        EXPECT_OK(wm_store_set_timeout(spinners[index]->store, soon * (1 + index * 3 % 4)));
        threads[index] = start_thread(spin, spinners[index]);
    }
    for (size_t index = 0; index < COUNT_OF(spinners); index++) {
        EXPECT_TRAP(join_thread(threads[index]), WM_TRAP_INTERRUPTED);
        plugged_free(spinners[index]);
    }
    assert_int_equal(guest_result(patient->instance, "get", 0), 111);
    plugged_free(patient);
}

// It is the first test: qemu and the sanitizers cannot start a thread in the child of a process
// that has several.
static void a_child_of_fork_has_timeouts(void **state) {
    Plugged *plugged = plugged_new(*state, 111, NULL);
    EXPECT_OK(guest_call(plugged->instance, "get", 0));
    pid_t child = fork();
    if (child == 0) {
        _exit(wm_store_set_timeout(plugged->store, soon) != NULL ||
              wm_error_trap(spin(plugged)) != WM_TRAP_INTERRUPTED);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    plugged_free(plugged);
}

// ---- From a signal handler ----------------------------------------------------------------------

static void interrupt_on_alarm(int number) {
    (void)number;
    wm_store_interrupt(alarmed_store);
}

static void expect_alarm_to_stop(const Guest *guest, const char *name) {
    alarmed_store = guest->store;
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = interrupt_on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
    expect_to_be_stopped(guest->instance, name);
    wm_store_clear_interrupt(guest->store);
}

static wm_error *read_forever(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    if (wm_caller_begin_blocking(caller)) {
        assert_true(read(empty_pipe[0], slots, 1) < 0 && errno == EINTR);
        wm_caller_end_blocking(caller);
    }
    return NULL;
}

// "across" spends most of its time in the stub that changes instance.
static void load_endless_functions(Guest *guest) {
    LOAD_WAT(guest, (memory 1) (func (export "nothing")));
    EXPECT_OK(wm_linker_define_instance(guest->linker, "first", guest->instance));
    guest_define_raw(guest, "read", "", read_forever, NULL);
    LOAD_WAT(guest,
        (import "first" "nothing" (func $nothing))
        (import "host" "read" (func $read))
        (memory 1 1 shared)
        (func (export "loop") (loop (br 0)))
        (func (export "across") (loop (call $nothing) (br 0)))
        (func (export "read") (call $read))
        (func (export "wait")
          (drop (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1)))));
}

static void a_signal_handler_interrupts(void **state) {
    load_endless_functions(*state);
    static const char *const names[] = {"loop", "across", "read", "wait"};
    for (size_t round = 0; round < 10 * COUNT_OF(names); round++) {
        expect_alarm_to_stop(*state, names[round % COUNT_OF(names)]);
    }
}

static void *stop_without_timers(void *guest) {
    for (int round = 0; round < 10; round++) {
        expect_alarm_to_stop(guest, "loop");
        expect_alarm_to_stop(guest, "across");
    }
    return NULL;
}

// The limit on queued signals is also one on timers. A new thread has none yet.
static void a_guest_stops_where_no_timer_can_be_made(void **state) {
    load_endless_functions(*state);
    struct rlimit limit;
    getrlimit(RLIMIT_SIGPENDING, &limit);
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, limit.rlim_max});
    pthread_t thread = start_thread(stop_without_timers, *state);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    join_thread(thread);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    setrlimit(RLIMIT_SIGPENDING, &limit);
}

// ---- Waiting and restarting ---------------------------------------------------------------------

static sigset_t urgent_signal(void) {
    sigset_t urgent;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    return urgent;
}

static volatile bool is_in_host;
static volatile bool may_return;

// A thread with the signal blocked stands for one that gets no processor.
static void stay_deaf(Plugged *plugged) {
    (void)plugged;
    sigset_t urgent = urgent_signal();
    pthread_sigmask(SIG_BLOCK, &urgent, NULL);
    is_in_host = true;
    while (!may_return) {
        pause_microseconds(100);
    }
    pthread_sigmask(SIG_UNBLOCK, &urgent, NULL);
}

static void an_interruption_does_not_wait_for_the_guest(void **state) {
    Plugged *plugged = plugged_new(*state, 0, stay_deaf);
    pthread_t thread = start_thread(spin, plugged);
    while (!is_in_host) {
        pause_microseconds(100);
    }
    wm_store_interrupt(plugged->store);
    may_return = true;
    EXPECT_TRAP(join_thread(thread), WM_TRAP_INTERRUPTED);
    plugged_free(plugged);
}

static void *read_one_byte(void *result) {
    char byte = 0;
    *(ssize_t *)result = read(empty_pipe[0], &byte, 1);
    return NULL;
}

static void urgent_data_does_not_fail_a_read_of_the_host(void **state) {
    Guest *guest = *state;
    wm_store_interrupt(guest->store); // installs the handler
    ssize_t count = 0;
    pthread_t thread = start_thread(read_one_byte, &count);
    for (int round = 0; round < 20; round++) {
        pause_microseconds(1000);
        pthread_kill(thread, SIGURG);
    }
    assert_int_equal(write(empty_pipe[1], "", 1), 1);
    join_thread(thread);
    assert_int_equal(count, 1);
}

static void ignore_signal(int number) {
    (void)number;
}

int main(void) {
    sigaction(SIGURG, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART},
              NULL);
    if (pipe(empty_pipe) != 0) {
        return 1;
    }
    const struct CMUnitTest tests[] = {
        GUEST_TEST(a_child_of_fork_has_timeouts),
        GUEST_TEST(a_timeout_lasts_until_it_is_replaced),
        GUEST_TEST(each_store_has_its_own_timeout),
        GUEST_TEST(a_signal_handler_interrupts),
        GUEST_TEST(a_guest_stops_where_no_timer_can_be_made),
        GUEST_TEST(an_interruption_does_not_wait_for_the_guest),
        GUEST_TEST(urgent_data_does_not_fail_a_read_of_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
