// Continuations as a host meets them: with limits, the collector, backtraces, interruption and
// tasks.
#include "test/unit/support/guest.h"

static wm_error *call_back(wm_caller *caller, void *name, wm_raw *slots) {
    wm_error *error = wm_store_collect(wm_caller_store(caller));
    return error != NULL
               ? error
               : wm_func_call_raw(wm_instance_func(wm_caller_instance(caller), name), slots);
}

static wm_error *suspend_task(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    (void)slots;
    return wm_suspend(caller);
}

// clang-format off
static const char text[] = WAT((module
  (type $step (func (param i32) (result i32)))
  (type $k (cont $step))
  (type $keep (func (param externref) (result i32)))
  (type $k_keep (cont $keep))
  (type $box (struct (field (mut (ref null $k)))))
  (import "host" "descend" (func $host_descend (type $step)))
  (import "host" "yield" (func $host_yield (type $step)))
  (import "host" "wait" (func $wait (type $step)))
  (tag $yield (param i32) (result i32))
  (tag $error)
  (memory 0)
  (table $kept 0 (ref null $k))
  (global $latest (mut (ref null $box)) (ref.null $box))
  (table $bodies funcref (elem $yield $descend $nest $fail $throw $spin $descend_in_host $host_yield $wait_in_box $generate))
  (elem declare func $keep)

  (func $yield (export "yield") (type $step) (suspend $yield (local.get 0)))
  (func $descend (export "descend") (type $step)
    (if (result i32) (local.get 0)
      (then (i32.xor (call $descend (i32.sub (local.get 0) (i32.const 1))) (local.get 0)))
      (else (i32.const 0))))
  (func $nest (type $step) (resume $k (local.get 0) (cont.new $k (ref.func $nest))))
  (func $fail (type $step) (unreachable))
  (func $throw (type $step) (throw $error))
  (func $spin (type $step) (loop $forever (drop (suspend $yield (i32.const 0))) (br $forever)) (unreachable))
  (func $descend_in_host (type $step)
    (i32.add (call $host_descend (local.get 0)) (call $descend (local.get 0))))
  (func $wait_in_box (type $step) (local $box (ref $box))
    (local.set $box (struct.new_default $box))
    (i32.add (call $wait (local.get 0)) (ref.is_null (struct.get $box 0 (local.get $box)))))
  (func $generate (type $step) (local $sum i32)
    (loop $more
      (local.set $sum (i32.add (local.get $sum) (suspend $yield (local.get 0))))
      (br_if $more (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
    (local.get $sum))

  (func $drive (export "drive") (param $argument i32) (param $body i32) (result i32)
    (local.get $argument)
    (cont.new $k (ref.cast (ref $step) (table.get $bodies (local.get $body))))
    (loop $next (param i32 (ref $k)) (result i32) (resume $k (on $yield $next))))

  (func $start (result (ref $k)) (local $k (ref $k))
    (block $on_yield (result i32 (ref $k))
      (resume $k (on $yield $on_yield) (i32.const 0) (cont.new $k (ref.func $yield)))
      (unreachable))
    (local.set $k) (drop) (local.get $k))
  (func (export "drop") (param $count i32) (result i32)
    (loop $more
      (drop (call $start))
      (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
    (i32.const 0))
  (func (export "hoard") (loop $more (drop (table.grow $kept (call $start) (i32.const 1))) (br $more)))
  (func (export "let_go_and_grow") (param i32) (result i32)
    (table.fill $kept (i32.const 0) (ref.null $k) (table.size $kept))
    (memory.grow (local.get 0)))

  (func $keep (type $keep) (local $box (ref null $box))
    (local.set $box (global.get $latest))
    (global.set $latest (ref.null $box))
    (i32.add (suspend $yield (i32.const 0))
             (i32.add (ref.is_null (local.get 0)) (ref.is_null (local.get $box)))))
  (func (export "make_cycle") (param externref) (result (ref $k)) (local $box (ref $box)) (local $k (ref $k))
    (global.set $latest (local.tee $box (struct.new_default $box)))
    (block $on_yield (result i32 (ref $k))
      (resume $k_keep (on $yield $on_yield) (local.get 0) (cont.new $k_keep (ref.func $keep)))
      (unreachable))
    (local.set $k) (drop)
    (struct.set $box 0 (local.get $box) (local.get $k))
    (local.get $k))
  (func (export "finish") (param (ref $k)) (result i32) (resume $k (i32.const 5) (local.get 0)))
  (func (export "take_other") (param (ref $k_keep)))));
// clang-format on

// The elements of $bodies.
typedef enum Body {
    BODY_YIELD,
    BODY_DESCEND,
    BODY_NEST,
    BODY_FAIL,
    BODY_THROW,
    BODY_SPIN,
    BODY_DESCEND_IN_HOST,
    BODY_YIELD_IN_HOST,
    BODY_WAIT,
    BODY_GENERATE,
} Body;

static wm_error *drive(const Guest *guest, Body body, int32_t argument, int32_t *result) {
    wm_raw slots[] = {{.i32 = argument}, {.i32 = (int32_t)body}};
    wm_error *error = wm_func_call_raw(wm_instance_func(guest->instance, "drive"), slots);
    *result = slots[0].i32;
    return error;
}

static wm_error *drive_to_error(const Guest *guest, Body body, int32_t argument) {
    return drive(guest, body, argument, &(int32_t){0});
}

// By way of a compiled file.
static void load(Guest *guest, bool no_signals) {
    wm_config_set_no_signals(guest->config, no_signals);
    guest_restart(guest);
    guest_define_raw(guest, "descend", NULL, call_back, "descend");
    guest_define_raw(guest, "yield", NULL, call_back, "yield");
    guest_define_raw(guest, "wait", NULL, suspend_task, NULL);
    wm_module *module = guest_compile(guest, text);
    uint8_t *bytes = NULL;
    size_t size = 0;
    EXPECT_OK(wm_module_serialize(module, &bytes, &size));
    wm_module_free(module);
    EXPECT_OK(wm_module_deserialize(guest->engine, bytes, size, &module));
    EXPECT_OK(wm_linker_instantiate(guest->linker, guest->store, module, &guest->instance));
    wm_module_free(module);
    wm_buffer_free(bytes);
}

#define IN_BOTH_KINDS_OF_ENGINE(name)          \
    static void check_##name(Guest *guest);    \
    static void name(void **state) {           \
        for (int kind = 0; kind < 2; kind++) { \
            load(*state, kind);                \
            check_##name(*state);              \
        }                                      \
    }                                          \
    static void check_##name(Guest *guest)

IN_BOTH_KINDS_OF_ENGINE(a_stack_grows_up_to_the_limits) {
    int32_t result = 0;
    EXPECT_OK(drive(guest, BODY_DESCEND, 100000, &result));
    assert_int_equal(result, 100000);
    EXPECT_OK(drive(guest, BODY_DESCEND_IN_HOST, 100000, &result));
    assert_int_equal(result, 200000);
    EXPECT_TRAP(drive_to_error(guest, BODY_DESCEND, -1), WM_TRAP_STACK_OVERFLOW);
    EXPECT_TRAP(drive_to_error(guest, BODY_DESCEND_IN_HOST, -1), WM_TRAP_STACK_OVERFLOW);
    assert_int_equal(guest_result(guest->instance, "descend", 100000), 100000);

    wm_store_set_limit(guest->store, WM_LIMIT_STACK_BYTES, 128 << 10);
    EXPECT_TRAP(drive_to_error(guest, BODY_NEST, 0), WM_TRAP_STACK_OVERFLOW);
    EXPECT_TRAP(drive_to_error(guest, BODY_DESCEND, 100000), WM_TRAP_STACK_OVERFLOW);
    wm_store_set_limit(guest->store, WM_LIMIT_STACK_BYTES, 64 << 20);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_in_range(wm_store_bytes_used(guest->store), 0, 16 << 10);
    wm_store_set_limit(guest->store, WM_LIMIT_TOTAL_BYTES, 1 << 20);
    EXPECT_TRAP(drive_to_error(guest, BODY_DESCEND, 200000), WM_TRAP_STACK_OVERFLOW);
}

static void stacks_count_and_are_collected(void **state) {
    Guest *guest = *state;
    load(guest, false);
    guest_result(guest->instance, "drop", 2000);
    assert_in_range(wm_store_bytes_used(guest->store), 0, 10 << 20);
    EXPECT_OK(wm_store_collect(guest->store));
    wm_store_set_limit(guest->store, WM_LIMIT_TOTAL_BYTES, 2 << 20);
    guest_result(guest->instance, "drop", 500);
    EXPECT_TRAP(guest_call(guest->instance, "hoard", 0), WM_TRAP_HEAP_EXHAUSTED);
    assert_in_range(wm_store_bytes_used(guest->store), 3 << 19, 2 << 20);
    assert_int_equal(guest_result(guest->instance, "let_go_and_grow", 24), 0);
}

static void count_call(void *count) {
    ++*(int *)count;
}

static wm_value make_cycle(const Guest *guest, int *finalized) {
    wm_value host = wm_ref_value(NULL);
    wm_value continuation;
    EXPECT_OK(wm_ref_new_host(guest->store, finalized, count_call, &host.ref));
    EXPECT_OK(
        wm_func_call(wm_instance_func(guest->instance, "make_cycle"), &host, 1, &continuation, 1));
    wm_ref_free(host.ref);
    return continuation;
}

static void a_stack_that_refers_to_itself_is_collected(void **state) {
    Guest *guest = *state;
    load(guest, false);
    int finalized = 0;
    wm_value kept = make_cycle(guest, &finalized);
    wm_ref_free(make_cycle(guest, &finalized).ref);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_int_equal(finalized, 1);

    assert_int_equal(wm_ref_heap(kept.ref), WM_HEAP_CONT);
    assert_int_equal(wm_ref_length(kept.ref), 0);
    EXPECT_ERROR(wm_func_call(wm_instance_func(guest->instance, "take_other"), &kept, 1, NULL, 0),
                 WM_ERROR_ARGUMENT, "expected (ref $cont)");
    wm_value result;
    wm_func *finish = wm_instance_func(guest->instance, "finish");
    EXPECT_OK(wm_func_call(finish, &kept, 1, &result, 1));
    assert_int_equal(result.i32, 5);
    EXPECT_TRAP(wm_func_call(finish, &kept, 1, &result, 1), WM_TRAP_CONTINUATION_CONSUMED);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_int_equal(finalized, 2);
}

static void expect_frames(wm_error *error, wm_error_kind kind, const char *inner) {
    assert_int_equal(wm_error_code(error), kind);
    assert_int_equal(wm_error_frame_count(error), 2);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 0)), inner);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 1)), "drive");
    wm_error_free(error);
}

IN_BOTH_KINDS_OF_ENGINE(errors_pass_through_stacks) {
    expect_frames(drive_to_error(guest, BODY_FAIL, 0), WM_ERROR_TRAP, "fail");
    expect_frames(drive_to_error(guest, BODY_THROW, 0), WM_ERROR_EXCEPTION, "throw");
    EXPECT_TRAP(drive_to_error(guest, BODY_YIELD_IN_HOST, 0), WM_TRAP_UNHANDLED_TAG);
    for (int round = 0; round < 20; round++) {
        EXPECT_OK(wm_store_set_timeout(guest->store, 300000));
        EXPECT_TRAP(drive_to_error(guest, BODY_SPIN, 0), WM_TRAP_INTERRUPTED);
    }
    wm_store_clear_interrupt(guest->store);
    int32_t result = 0;
    EXPECT_OK(drive(guest, BODY_YIELD, 3, &result));
    assert_int_equal(result, 3);
}

static wm_task *start(const Guest *guest, Body body, int32_t argument) {
    wm_value arguments[] = {wm_i32(argument), wm_i32((int32_t)body)};
    wm_task *task = NULL;
    EXPECT_OK(wm_task_new(wm_instance_func(guest->instance, "drive"), arguments, 2, &task));
    return task;
}

IN_BOTH_KINDS_OF_ENGINE(a_task_is_suspended_with_its_continuations) {
    wm_task *tasks[] = {start(guest, BODY_WAIT, 0), start(guest, BODY_WAIT, 0)};
    EXPECT_OK(wm_task_run(tasks[0]));
    EXPECT_OK(wm_task_run(tasks[1]));
    wm_task_free(tasks[1]);
    guest_result(guest->instance, "drop", 10);
    EXPECT_OK(wm_store_collect(guest->store));
    expect_frames(wm_task_backtrace(tasks[0]), WM_ERROR_SUSPENDED, "wait_in_box");
    wm_value value = wm_i32(41);
    EXPECT_OK(wm_task_answer(tasks[0], &value, 1));
    EXPECT_OK(wm_task_run(tasks[0]));
    EXPECT_OK(wm_task_results(tasks[0], &value, 1));
    assert_int_equal(value.i32, 42);

    for (unsigned pauses = 0; pauses < 10;) {
        wm_task *task = start(guest, BODY_GENERATE, 50000);
        wm_task_set_time_slice(task, 100000);
        do {
            EXPECT_OK(wm_task_run(task));
            pauses += wm_task_status(task) == WM_TASK_OUT_OF_TIME;
        } while (wm_task_status(task) != WM_TASK_RETURNED);
        EXPECT_OK(wm_task_results(task, &value, 1));
        assert_int_equal(value.i32, 1250025000);
        wm_task_free(task);
    }
}

// Each round ends what the checkpoint has, and leaves new stacks behind.
static void a_checkpoint_brings_continuations_back(void **state) {
    Guest *guest = *state;
    load(guest, false);
    int finalized = 0;
    wm_value kept = make_cycle(guest, &finalized);
    wm_task *task = start(guest, BODY_WAIT, 0);
    EXPECT_OK(wm_task_run(task));
    EXPECT_OK(wm_store_checkpoint(guest->store));
    uint64_t bytes_used = wm_store_bytes_used(guest->store);
    for (int round = 0; round < 3; round++) {
        wm_value value = wm_i32(round);
        EXPECT_OK(wm_task_answer(task, &value, 1));
        EXPECT_OK(wm_task_run(task));
        EXPECT_OK(wm_task_results(task, &value, 1));
        assert_int_equal(value.i32, round + 1);
        EXPECT_OK(wm_func_call(wm_instance_func(guest->instance, "finish"), &kept, 1, &value, 1));
        assert_int_equal(value.i32, 5);
        guest_result(guest->instance, "drop", 200);
        EXPECT_OK(wm_store_restore(guest->store));
        assert_int_equal(wm_store_bytes_used(guest->store), bytes_used);
    }
    wm_task_free(task);
    wm_ref_free(kept.ref);
    wm_store_drop_checkpoint(guest->store);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_int_equal(finalized, 1);
    assert_in_range(wm_store_bytes_used(guest->store), 0, 16 << 10);
}

static void an_uncaught_exception_may_carry_one(void **state) {
    Guest *guest = *state;
    LOAD_WAT(guest,
        (type $f (func))
        (type $k (cont $f))
        (tag $error (param contref))
        (func $run (export "run") (throw $error (cont.new $k (ref.func $run)))));
    EXPECT_ERROR(guest_call(guest->instance, "run", 0), WM_ERROR_EXCEPTION, "the value ref.cont");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(a_stack_grows_up_to_the_limits),
        GUEST_TEST(stacks_count_and_are_collected),
        GUEST_TEST(a_stack_that_refers_to_itself_is_collected),
        GUEST_TEST(a_checkpoint_brings_continuations_back),
        GUEST_TEST(errors_pass_through_stacks),
        GUEST_TEST(an_uncaught_exception_may_carry_one),
        GUEST_TEST(a_task_is_suspended_with_its_continuations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
