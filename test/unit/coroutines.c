// Calls from coroutines: interleaved, moved between threads, and recursing on small stacks.
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#include "runtime/platform/stack.h"
#include "test/unit/support/plugged.h"

enum {
    SMALL_STACK = 64 << 10,
};

// One call of a guest.
typedef struct Coroutine {
    ucontext_t context;
    ucontext_t resumer;
    Reservation stack;
    Plugged *plugged;
    const char *name;
    wm_raw slot;
    wm_error *error;
} Coroutine;

static Coroutine *running;

static void yield(Plugged *plugged) {
    (void)plugged;
    swapcontext(&running->context, &running->resumer);
}

static void coroutine_main(void) {
    Coroutine *self = running;
    self->error =
        wm_func_call_raw(wm_instance_func(self->plugged->instance, self->name), &self->slot);
    setcontext(&self->resumer);
}

static void *resume(void *coroutine) {
    running = coroutine;
    swapcontext(&running->resumer, &running->context);
    return NULL;
}

static void start_on(Coroutine *coroutine, void *stack) {
    getcontext(&coroutine->context);
    coroutine->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SMALL_STACK};
    makecontext(&coroutine->context, coroutine_main, 0);
    resume(coroutine);
}

// It runs until it first yields. A guard makes an overflow of its stack a crash.
static Coroutine *start(Plugged *plugged, const char *name, int32_t argument) {
    Coroutine *coroutine = malloc(sizeof *coroutine);
    assert_non_null(coroutine);
    *coroutine = (Coroutine){.plugged = plugged, .name = name, .slot.i32 = argument};
    assert_true(pages_reserve(&coroutine->stack, STACK_GUARD_SIZE + SMALL_STACK));
    assert_true(pages_open(coroutine->stack.base + STACK_GUARD_SIZE, SMALL_STACK));
    start_on(coroutine, coroutine->stack.base + STACK_GUARD_SIZE);
    return coroutine;
}

// These two free one that has ended. Its stack stays, since a sanitizer remembers its frames.
static wm_error *error_of(Coroutine *coroutine) {
    wm_error *error = coroutine->error;
    free(coroutine);
    return error;
}

static int32_t result_of(Coroutine *coroutine) {
    int32_t result = coroutine->slot.i32;
    EXPECT_OK(error_of(coroutine));
    return result;
}

static Coroutine *resumed(Coroutine *coroutine) {
    resume(coroutine);
    return coroutine;
}

static Coroutine *resumed_elsewhere(Coroutine *coroutine) {
    join_thread(start_thread(resume, coroutine));
    return coroutine;
}

// ---- Interleaving -------------------------------------------------------------------------------

static void interleaved_stores_keep_their_memories(void **state) {
    Plugged *first = plugged_new(*state, 111, yield);
    Plugged *second = plugged_new(*state, 222, yield);
    static const char *const names[] = {"pause-get", "pause-wide", "pause-catch"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        Coroutine *early = start(first, names[index], 0);
        Coroutine *late = start(second, names[index], 0);
        assert_int_equal(result_of(resumed(early)), 111);
        assert_int_equal(result_of(resumed(late)), 222);
    }
    Coroutine *early = start(first, "pause-trap", 0);
    Coroutine *late = start(second, "pause-trap", 0);
    expect_trap_of_pause(error_of(resumed(early)));
    expect_trap_of_pause(error_of(resumed(late)));
    plugged_free(first);
    plugged_free(second);
}

static void calls_of_one_store_interleave_and_keep_their_objects(void **state) {
    Guest *guest = *state;
    wm_config_set_gc_stress(guest->config, true);
    guest_restart(guest);
    Plugged *plugged = plugged_new(guest, 111, yield);
    Coroutine *calls[40];
    const int32_t count = COUNT_OF(calls);
    for (int32_t index = 0; index < count; index++) {
        calls[index] = start(plugged, "pause-keep", index);
    }
    for (int32_t step = 0; step < count; step++) {
        int32_t index = step * 7 % count;
        EXPECT_OK(wm_store_collect(plugged->store));
        assert_int_equal(guest_result(plugged->instance, "get", 0), 111);
        assert_int_equal(result_of(resumed(calls[index])), index);
        expect_trap_of_pause(error_of(resumed(start(plugged, "pause-trap", 0))));
    }
    plugged_free(plugged);
}

// Seen from one of them, the calls of those above look nested, and the others abandoned.
static void coroutines_on_their_threads_stack_interleave(void **state) {
    Plugged *plugged = plugged_new(*state, 111, yield);
    uint8_t stacks[20][SMALL_STACK];
    Coroutine calls[COUNT_OF(stacks)];
    const int32_t count = COUNT_OF(calls);
    for (int32_t step = 0; step < count; step++) {
        int32_t index = step * 7 % count;
        calls[index] = (Coroutine){.plugged = plugged, .name = "pause-keep", .slot.i32 = index};
        start_on(&calls[index], stacks[index]);
    }
    for (int32_t index = count; index-- > 0;) {
        EXPECT_OK(wm_store_collect(plugged->store));
        EXPECT_OK(resumed(&calls[index])->error);
        assert_int_equal(calls[index].slot.i32, index);
    }
    plugged_free(plugged);
}

// The last two share a fiber, so the inner call is dropped when the outer goes on.
static void too_many_coroutines_on_their_threads_stack_fail_safely(void **state) {
    Plugged *plugged = plugged_new(*state, 111, yield);
    uint8_t stacks[33][SMALL_STACK];
    Coroutine calls[COUNT_OF(stacks)];
    for (size_t index = COUNT_OF(calls); index-- > 0;) {
        calls[index] = (Coroutine){.plugged = plugged, .name = "pause-get"};
        start_on(&calls[index], stacks[index]);
    }
    for (size_t index = COUNT_OF(calls); index-- > 1;) {
        EXPECT_OK(resumed(&calls[index])->error);
        assert_int_equal(calls[index].slot.i32, 111);
    }
    EXPECT_TRAP(guest_call(plugged->instance, "deep", 0), WM_TRAP_STACK_OVERFLOW);
    EXPECT_ERROR(resumed(&calls[0])->error, WM_ERROR_ARGUMENT, "dropped");
    assert_int_equal(guest_result(plugged->instance, "get", 0), 111);
    plugged_free(plugged);
}

static void the_calls_of_a_store_outlive_one_too_many(void **state) {
    Plugged *plugged = plugged_new(*state, 111, yield);
    wm_store_set_limit(plugged->store, WM_LIMIT_STACK_BYTES, 1 << 20);
    Coroutine *calls[1000];
    for (size_t index = 0; index < COUNT_OF(calls); index++) {
        calls[index] = start(plugged, "pause-get", 0);
    }
    EXPECT_TRAP(error_of(start(plugged, "pause-get", 0)), WM_TRAP_STACK_OVERFLOW);
    for (size_t index = COUNT_OF(calls); index-- > 0;) {
        assert_int_equal(result_of(resumed(calls[index])), 111);
    }
    plugged_free(plugged);
}

static void a_call_moves_to_another_thread(void **state) {
    Plugged *plugged = plugged_new(*state, 111, yield);
    assert_int_equal(result_of(resumed_elsewhere(start(plugged, "pause-get", 0))), 111);
    assert_int_equal(result_of(resumed_elsewhere(start(plugged, "pause-wide", 0))), 111);
    expect_trap_of_pause(error_of(resumed_elsewhere(start(plugged, "pause-trap", 0))));

    Coroutine *spinning = start(plugged, "pause-spin", 0);
    EXPECT_OK(wm_store_set_timeout(plugged->store, 50000000));
    EXPECT_TRAP(error_of(resumed_elsewhere(spinning)), WM_TRAP_INTERRUPTED);
    plugged_free(plugged);
}

static void *trap_with_all_blocked(void *plugged) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    expect_trap_of_pause(error_of(resumed(start(plugged, "pause-trap", 0))));
    expect_trap_of_pause(error_of(resumed(start(plugged, "pause-trap", 0))));
    EXPECT_TRAP(guest_call(((Plugged *)plugged)->instance, "deep", 0), WM_TRAP_STACK_OVERFLOW);
    return NULL;
}

static void each_coroutine_may_start_with_all_signals_blocked(void **state) {
    Plugged *plugged = plugged_new(*state, 111, yield);
    join_thread(start_thread(trap_with_all_blocked, plugged));
    plugged_free(plugged);
}

// ---- Recursion ----------------------------------------------------------------------------------

static Plugged *ring[100]; // each calls the next
static size_t ring_size;
static size_t depth;
static size_t depth_limit;

static void call_next(Plugged *plugged) {
    if (++depth < depth_limit) {
        plugged->error = guest_call(ring[depth % ring_size]->instance, "pause-get", 0);
    }
}

static void call_next_from_large_frame(Plugged *plugged) {
    volatile uint8_t buffer[SMALL_STACK / 2 + 4096];
    buffer[0] = 1;
    call_next(plugged);
    assert_int_equal(buffer[0], 1);
}

static wm_error *recurse(const Guest *guest, size_t store_count, PauseAction *action,
                         size_t limit) {
    ring_size = store_count;
    depth = 0;
    depth_limit = limit;
    for (size_t index = 0; index < store_count; index++) {
        ring[index] = plugged_new(guest, 0, action);
    }
    wm_error *error = error_of(start(ring[0], "pause-get", 0));
    for (size_t index = 0; index < store_count; index++) {
        plugged_free(ring[index]);
    }
    return error;
}

static void endless_recursion_on_a_small_stack_traps(void **state) {
    Guest *guest = *state;
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT); // guards take long under qemu
    guest_restart(guest);
    EXPECT_TRAP(recurse(guest, 1, call_next, SIZE_MAX), WM_TRAP_STACK_OVERFLOW);
    EXPECT_TRAP(recurse(guest, 2, call_next, SIZE_MAX), WM_TRAP_STACK_OVERFLOW);
    EXPECT_TRAP(recurse(guest, COUNT_OF(ring), call_next, SIZE_MAX), WM_TRAP_STACK_OVERFLOW);
    EXPECT_TRAP(recurse(guest, 1, call_next_from_large_frame, SIZE_MAX), WM_TRAP_STACK_OVERFLOW);
}

static void recursion_may_need_more_than_a_small_stack_has(void **state) {
    EXPECT_OK(recurse(*state, 1, call_next, 300));
    assert_int_equal(depth, 300);
}

static void trap_at_depth(Plugged *plugged) {
    depth++;
    plugged->error = depth == depth_limit ? wm_trap_new("at the bottom")
                                          : guest_call(plugged->instance, "pause-get", 0);
}

static void trap_at_depth_from_large_frame(Plugged *plugged) {
    volatile uint8_t buffer[10 << 10];
    buffer[0] = 1;
    trap_at_depth(plugged);
    assert_int_equal(buffer[0], 1);
}

static void expect_depth_of_backtrace(wm_error *error, size_t expected) {
    size_t count = wm_error_frame_count(error);
    for (size_t index = 0; index < wm_error_frame_count(error); index++) {
        count += wm_frame_omitted(wm_error_frame(error, index));
    }
    assert_int_equal(count, expected);
    EXPECT_TRAP(error, WM_TRAP_HOST);
}

// Calls that are made from far apart run on different fibers.
static void a_backtrace_has_every_nested_call(void **state) {
    expect_depth_of_backtrace(recurse(*state, 1, trap_at_depth, 50), 50);
    expect_depth_of_backtrace(recurse(*state, 1, trap_at_depth_from_large_frame, 20), 20);

    Plugged *plugged = plugged_new(*state, 0, trap_at_depth_from_large_frame);
    for (depth_limit = 2; depth_limit < 200; depth_limit *= 3) {
        depth = 0;
        expect_depth_of_backtrace(guest_call(plugged->instance, "pause-get", 0), depth_limit);
    }
    plugged_free(plugged);
}

// The first call leaves an idle fiber behind, which must not give the second a whole stack.
static void descend_from_large_frame(Plugged *plugged) {
    volatile uint8_t buffer[10 << 10];
    buffer[0] = 1;
    if (++depth < depth_limit) {
        wm_error_free(guest_call(plugged->instance, "get", 0));
        plugged->error = guest_call(plugged->instance, "descend-pause", 10000);
    }
    assert_int_equal(buffer[0], 1);
}

static void the_fibers_of_a_store_share_its_limit(void **state) {
    Plugged *plugged = plugged_new(*state, 0, descend_from_large_frame);
    wm_store_set_limit(plugged->store, WM_LIMIT_STACK_BYTES, 1 << 20);
    depth = 0;
    depth_limit = 20;
    EXPECT_TRAP(guest_call(plugged->instance, "descend-pause", 10000), WM_TRAP_STACK_OVERFLOW);
    assert_true(depth > 1);
    plugged_free(plugged);
}

static jmp_buf landing;

// The large frame sends the next call to a spare stack, and that one never returns.
static void leave_spare_stack(Plugged *plugged) {
    if (depth == 1) {
        longjmp(landing, 1);
    }
    call_next_from_large_frame(plugged);
}

static void leave_spare_stack_again_and_again(Plugged *plugged) {
    plugged->on_pause = leave_spare_stack;
    for (volatile int round = 0; round < 1100; round++) {
        depth = 0;
        if (setjmp(landing) == 0) {
            plugged->error = guest_call(plugged->instance, "pause-get", 0);
            return;
        }
        stack_forget_frames(running->stack); // a sanitizer does not follow a longjmp between stacks
    }
}

static void expect_a_low_stack(Plugged *plugged) {
    if (depth < 100) {
        call_next(plugged);
    } else {
        assert_true((uintptr_t)__builtin_frame_address(0) < (uintptr_t)&depth);
    }
}

// The longjmp of _FORTIFY_SOURCE refuses a jump to a lower address, and a coroutine's stack may be
// static.
static void a_spare_stack_lies_below_those_of_the_host(void **state) {
    if ((uintptr_t)&depth <= UINT32_MAX) {
        skip(); // the program is not position-independent, and has no room below it
    }
    EXPECT_OK(recurse(*state, 1, expect_a_low_stack, SIZE_MAX));
    assert_int_equal(depth, 100);
}

// More often than a store may have spare stacks.
static void deep_calls_can_be_abandoned_again_and_again(void **state) {
    EXPECT_OK(recurse(*state, 1, leave_spare_stack_again_and_again, SIZE_MAX));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(interleaved_stores_keep_their_memories),
        GUEST_TEST(calls_of_one_store_interleave_and_keep_their_objects),
        GUEST_TEST(coroutines_on_their_threads_stack_interleave),
        GUEST_TEST(too_many_coroutines_on_their_threads_stack_fail_safely),
        GUEST_TEST(the_calls_of_a_store_outlive_one_too_many),
        GUEST_TEST(a_call_moves_to_another_thread),
        GUEST_TEST(each_coroutine_may_start_with_all_signals_blocked),
        GUEST_TEST(endless_recursion_on_a_small_stack_traps),
        GUEST_TEST(recursion_may_need_more_than_a_small_stack_has),
        GUEST_TEST(a_backtrace_has_every_nested_call),
        GUEST_TEST(the_fibers_of_a_store_share_its_limit),
        GUEST_TEST(a_spare_stack_lies_below_those_of_the_host),
        GUEST_TEST(deep_calls_can_be_abandoned_again_and_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
