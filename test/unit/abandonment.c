// Host functions that never return: they leave by longjmp, or end their thread.
#include <signal.h>
#include <sys/time.h>

#include "runtime/platform/sync.h"
#include "test/unit/support/plugged.h"

static sigjmp_buf landing;
static const Guest *maker;

static void jump_out(Plugged *plugged) {
    (void)plugged;
    siglongjmp(landing, 1);
}

static void abandon_call(Plugged *plugged, const char *name, int32_t argument) {
    PauseAction *action = plugged->on_pause;
    plugged->on_pause = jump_out;
    if (sigsetjmp(landing, 0) == 0) {
        EXPECT_OK(guest_call(plugged->instance, name, argument));
        fail();
    }
    plugged->on_pause = action;
}

static void abandon_a_new_store(Plugged *unused) {
    (void)unused;
    Plugged *left = plugged_new(maker, 111, NULL);
    abandon_call(left, "pause-wide", 0);
    plugged_free(left);
}

static void expect_to_work(const Plugged *plugged, int32_t secret) {
    assert_int_equal(guest_result(plugged->instance, "pause-get", 0), secret);
    expect_trap_of_pause(guest_call(plugged->instance, "pause-trap", 0));
    EXPECT_OK(wm_store_collect(plugged->store));
}

static void other_stores_go_on(void **state) {
    maker = *state;
    Plugged *other = plugged_new(maker, 222, NULL);
    abandon_a_new_store(NULL);
    expect_to_work(other, 222);
    other->on_pause = abandon_a_new_store;
    expect_to_work(other, 222);
    plugged_free(other);
}

static void abandon_inner_call(Plugged *plugged) {
    abandon_call(plugged, "pause-keep", 0);
}

static void an_outer_call_of_the_same_store_goes_on(void **state) {
    Plugged *plugged = plugged_new(*state, 111, abandon_inner_call);
    expect_to_work(plugged, 111);
    assert_int_equal(guest_result(plugged->instance, "pause-keep", 5), 5);
    plugged_free(plugged);
}

// More often than a store may have calls at once.
static void a_store_can_be_abandoned_again_and_again(void **state) {
    Plugged *plugged = plugged_new(*state, 111, NULL);
    for (int round = 0; round < 3000; round++) {
        abandon_call(plugged, "pause-keep", 0);
    }
    assert_int_equal(guest_result(plugged->instance, "pause-keep", 5), 5);
    EXPECT_OK(wm_store_collect(plugged->store));
    plugged_free(plugged);
}

static void abandon_deep_calls(Plugged *plugged) {
    for (int round = 0; round < 100; round++) {
        abandon_call(plugged, "descend-pause", 10000);
    }
}

static void abandoned_calls_do_not_use_up_the_stack(void **state) {
    Plugged *plugged = plugged_new(*state, 111, abandon_deep_calls);
    wm_store_set_limit(plugged->store, WM_LIMIT_STACK_BYTES, 1 << 20);
    assert_int_equal(guest_result(plugged->instance, "pause-get", 0), 111);
    abandon_deep_calls(plugged);
    plugged_free(plugged);
}

// The buffer lies where the host's frames of the abandoned call were.
__attribute__((noinline, no_sanitize_address)) static void trap_from_below(Plugged *plugged) {
    volatile uint8_t buffer[4096];
    for (size_t index = 0; index < sizeof buffer; index++) {
        buffer[index] = 1;
    }
    expect_trap_of_pause(guest_call(plugged->instance, "pause-trap", buffer[0]));
    assert_int_equal(buffer[0], 1);
}

static void a_backtrace_has_no_frames_of_an_abandoned_call(void **state) {
    Plugged *plugged = plugged_new(*state, 111, NULL);
    abandon_call(plugged, "descend-pause", 5);
    trap_from_below(plugged);
    plugged_free(plugged);
}

static void jump_out_of_handler(int number) {
    (void)number;
    siglongjmp(landing, 1);
}

static void set_timer(Plugged *plugged) {
    (void)plugged;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
}

static void a_signal_handler_leaves_a_running_guest(void **state) {
    Plugged *left = plugged_new(*state, 111, set_timer);
    Plugged *other = plugged_new(*state, 222, NULL);
    // AddressSanitizer can follow a jump from the signal stack, but not from the guest's.
    struct sigaction action = {.sa_handler = jump_out_of_handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGALRM, &action, NULL);
    if (sigsetjmp(landing, 1) == 0) {
        EXPECT_OK(guest_call(left->instance, "pause-spin", 0));
    }
    plugged_free(left);
    expect_to_work(other, 222);
    plugged_free(other);
}

// This unwinds as a C++ exception does. The file is built with -fexceptions, so the clean-up runs
// only if the unwinder gets past the guest.
static void end_thread(Plugged *plugged) {
    pthread_exit(plugged);
}

static void note_cleaning(void *flag) {
    *(bool *)flag = true;
}

static bool has_cleaned_up;

static void *call_with_cleanup(void *name) {
    Plugged *plugged = plugged_new(maker, 111, end_thread);
    pthread_cleanup_push(note_cleaning, &has_cleaned_up);
    EXPECT_OK(guest_call(plugged->instance, name, 0));
    pthread_cleanup_pop(false);
    return NULL;
}

static void unwinding_passes_the_guest(void **state) {
    maker = *state;
    static const char *const names[] = {"pause-get", "pause-wide"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        has_cleaned_up = false;
        plugged_free(join_thread(start_thread(call_with_cleanup, (void *)names[index])));
        assert_true(has_cleaned_up);
    }
}

static void *call_when_cancelled(void *instance) {
    pthread_cancel(pthread_self());
    EXPECT_OK(guest_call(instance, "run", 0));
    return instance;
}

static void *wait_when_cancelled(void *lock) {
    pthread_cancel(pthread_self());
    lock_acquire(lock);
    (void)condition_wait_for(&(ConditionVariable){0}, lock, 0);
    lock_release(lock);
    int state = PTHREAD_CANCEL_DISABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state == PTHREAD_CANCEL_ENABLE ? lock : NULL;
}

// A first call may wait for the thread that compiles its function. Only the second half of the test
// is sure to wait.
static void a_cancelled_thread_leaves_no_lock_held(void **state) {
    Guest *guest = *state;
    wm_config_set_lazy(guest->config, true);
    wm_config_set_eager_limit(guest->config, 0);
    guest_restart(guest);
    wm_bytes bytes = large_module(100, 100);
    wm_module *module = NULL;
    wm_instance *instance = NULL;
    EXPECT_OK(wm_module_new(guest->engine, bytes.data, bytes.size, &module));
    EXPECT_OK(wm_instance_new(guest->store, module, NULL, 0, &instance));
    assert_ptr_equal(join_thread(start_thread(call_when_cancelled, instance)), instance);
    wm_module_free(module);
    wm_buffer_free((void *)bytes.data);

    Lock lock = {0};
    assert_ptr_equal(join_thread(start_thread(wait_when_cancelled, &lock)), &lock);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(other_stores_go_on),
        GUEST_TEST(an_outer_call_of_the_same_store_goes_on),
        GUEST_TEST(a_store_can_be_abandoned_again_and_again),
        GUEST_TEST(abandoned_calls_do_not_use_up_the_stack),
        GUEST_TEST(a_backtrace_has_no_frames_of_an_abandoned_call),
        GUEST_TEST(a_signal_handler_leaves_a_running_guest),
        GUEST_TEST(unwinding_passes_the_guest),
        GUEST_TEST(a_cancelled_thread_leaves_no_lock_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
