// The library beside a host that has signal handlers, signal masks and stacks of its own.
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/platform/pages.h"
#include "test/unit/support/guest.h"

static const char guest_text[] = WAT(
    (import "host" "act" (func $act))
    (memory (export "memory") 1 1 shared)
    (func (export "act") (call $act))
    (func (export "load") (param i32) (result i32) (i32.load (local.get 0)))
    (func (export "spin")
      (i32.atomic.store (i32.const 4) (i32.const 1))
      (loop (br_if 0 (i32.eqz (i32.atomic.load (i32.const 0))))))
    (func $down (export "down") (call $act) (call $down)));

static Reservation locked_page;
static volatile sig_atomic_t counts[NSIG];
static jmp_buf escape;

// Mends the fault, as a collector with a write barrier would.
static void on_segmentation_fault(int number, siginfo_t *info, void *context) {
    (void)context;
    if (info->si_addr != locked_page.base) {
        abort();
    }
    counts[number]++;
    pages_open(locked_page.base, locked_page.size);
}

static void count_signal(int number) {
    volatile char some_stack[4096];
    some_stack[0] = 1;
    counts[number] += some_stack[0];
}

static void leave_by_longjmp(int number) {
    longjmp(escape, number);
}

static void install_earlier_handlers(void) {
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_segmentation_fault, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = leave_by_longjmp, .sa_flags = SA_NODEFER},
              NULL);
    static const int counted[] = {SIGFPE, SIGURG};
    for (size_t index = 0; index < COUNT_OF(counted); index++) {
        sigaction(counted[index], &(struct sigaction){.sa_handler = count_signal}, NULL);
    }
    sigaction(SIGILL, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

typedef void Action(void);

static wm_error *act(wm_caller *caller, void *action, wm_raw *slots) {
    (void)caller;
    (void)slots;
    ((Action *)action)();
    return NULL;
}

static void load(Guest *guest, Action *action) {
    guest_define_raw(guest, "act", "", act, (void *)action);
    EXPECT_OK(guest_instantiate(guest, guest_text));
}

static void do_nothing(void) {
}

static void touch_locked_page(void) {
    assert_true(pages_reserve(&locked_page, host_page_size()));
    atomic_signal_fence(memory_order_seq_cst);
    *(volatile uint8_t *)locked_page.base = 1;
    pages_release(locked_page);
}

static void faults_of_the_host_reach_its_handler(void **state) {
    Guest *guest = *state;
    load(guest, touch_locked_page);
    touch_locked_page();
    EXPECT_OK(guest_call(guest->instance, "act", 0));
    EXPECT_TRAP(guest_call(guest->instance, "load", -1), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    assert_int_equal(counts[SIGSEGV], 2);
}

static void a_handler_that_leaves_by_longjmp_blocks_nothing(void **state) {
    (void)state;
    if (setjmp(escape) == 0) {
        raise(SIGBUS);
        fail();
    }
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    assert_false(sigismember(&mask, SIGBUS) || sigismember(&mask, SIGURG));
}

static void *spin(void *instance) {
    return guest_call(instance, "spin", 0);
}

static void wait_until_spinning(const Guest *guest) {
    const uint8_t *memory = wm_memory_data(wm_instance_memory(guest->instance, "memory"));
    while (__atomic_load_n(&memory[4], __ATOMIC_ACQUIRE) == 0) {
        pause_microseconds(100);
    }
}

static void signals_sent_to_a_running_guest_reach_the_host(void **state) {
    Guest *guest = *state;
    load(guest, do_nothing);
    wm_store_interrupt(guest->store); // installs the handler
    wm_store_clear_interrupt(guest->store);
    pthread_t thread = start_thread(spin, guest->instance);
    wait_until_spinning(guest);
    pthread_kill(thread, SIGFPE);
    pthread_kill(thread, SIGURG);
    while (counts[SIGFPE] == 0 || counts[SIGURG] == 0) {
        pause_microseconds(100);
    }
    wm_store_interrupt(guest->store);
    EXPECT_TRAP(join_thread(thread), WM_TRAP_INTERRUPTED);
    assert_int_equal(counts[SIGURG], 1);
}

static void *spin_with_all_blocked(void *instance) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    EXPECT_TRAP(guest_call(instance, "load", -1), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    return spin(instance);
}

static void a_thread_that_blocks_every_signal_may_call_in(void **state) {
    Guest *guest = *state;
    load(guest, do_nothing);
    pthread_t thread = start_thread(spin_with_all_blocked, guest->instance);
    wait_until_spinning(guest);
    wm_store_interrupt(guest->store);
    EXPECT_TRAP(join_thread(thread), WM_TRAP_INTERRUPTED);
}

static void *overflow_with_own_signal_stack(void *instance) {
    static uint8_t own[128 << 10];
    stack_t before;
    stack_t after;
    sigaltstack(&(stack_t){.ss_sp = own, .ss_size = sizeof own}, &before);
    wm_error *error = guest_call(instance, "down", 0);
    sigaltstack(&before, &after);
    assert_ptr_equal(after.ss_sp, own);
    return error;
}

static void a_thread_keeps_its_signal_stack(void **state) {
    Guest *guest = *state;
    load(guest, do_nothing);
    EXPECT_TRAP(join_thread(start_thread(overflow_with_own_signal_stack, guest->instance)),
                WM_TRAP_STACK_OVERFLOW);
}

// A profiler's handler, written with no thought of guests. It cannot survive a fault.
static void use_much_stack(int number) {
    volatile char frames[400 << 10];
    for (size_t index = sizeof frames; index > 0; index -= 1024) {
        frames[index - 1] = 1;
    }
    counts[number] += frames[sizeof frames - 1];
}

// The guest lingers in each frame, so that signals find it at every depth.
static void a_full_stack_has_room_for_a_handler(void **state) {
    Guest *guest = *state;
    struct sigaction action = {.sa_handler = use_much_stack};
    sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    LOAD_WAT(guest,
        (func $down (export "down") (local $turns i32)
          (loop (br_if 0 (i32.and (local.tee $turns (i32.add (local.get $turns) (i32.const 1)))
                                  (i32.const 63))))
          (call $down)));
    wm_store_set_limit(guest->store, WM_LIMIT_STACK_BYTES, 0);
    for (sig_atomic_t round = 0; round < 200; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50 + round}, NULL);
        while (counts[SIGALRM] == round) {
            EXPECT_TRAP(guest_call(guest->instance, "down", 0), WM_TRAP_STACK_OVERFLOW);
        }
    }
}

static void *overflow_without_signal_stack(void *instance) {
    stack_t before;
    EXPECT_OK(guest_call(instance, "load", 0));
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE, .ss_size = 1 << 20}, &before);
    wm_error *error = guest_call(instance, "down", 0);
    sigaltstack(&before, NULL);
    return error;
}

// Go's runtime takes it away from a thread of C whenever that leaves Go.
static void traps_need_no_signal_stack(void **state) {
    Guest *guest = *state;
    load(guest, do_nothing);
    EXPECT_TRAP(join_thread(start_thread(overflow_without_signal_stack, guest->instance)),
                WM_TRAP_STACK_OVERFLOW);
}

static void crash(void) {
    __builtin_trap();
}

// The child first shows that a fault of its guest is still a trap.
static void a_crash_of_the_host_ends_the_process(void **state) {
    Guest *guest = *state;
    load(guest, crash);
    EXPECT_OK(guest_call(guest->instance, "load", 0));
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        if (wm_error_trap(guest_call(guest->instance, "load", -1)) != WM_TRAP_NONE) {
            wm_error_free(guest_call(guest->instance, "act", 0));
        }
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_true(WTERMSIG(status) == SIGILL || WTERMSIG(status) == SIGTRAP);
}

int main(void) {
    install_earlier_handlers();
    const struct CMUnitTest tests[] = {
        GUEST_TEST(faults_of_the_host_reach_its_handler),
        GUEST_TEST(a_handler_that_leaves_by_longjmp_blocks_nothing),
        GUEST_TEST(signals_sent_to_a_running_guest_reach_the_host),
        GUEST_TEST(a_thread_that_blocks_every_signal_may_call_in),
        GUEST_TEST(a_thread_keeps_its_signal_stack),
        GUEST_TEST(a_full_stack_has_room_for_a_handler),
        GUEST_TEST(traps_need_no_signal_stack),
        GUEST_TEST(a_crash_of_the_host_ends_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
