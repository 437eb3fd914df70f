// Calls that can wait: for a host function, for WASI, and for their next slice.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "runtime/platform/sync.h"
#include "test/unit/support/guest.h"

static const uint64_t millisecond = 1000000;

static wm_task *start(const Guest *guest, const char *name, int32_t argument) {
    wm_func *func = wm_instance_func(guest->instance, name);
    wm_value value = wm_i32(argument);
    wm_task *task = NULL;
    EXPECT_OK(
        wm_task_new(func, &value, wm_signature_parameter_count(wm_func_signature(func)), &task));
    return task;
}

#define RUN_TO(task, state)                            \
    do {                                               \
        EXPECT_OK(wm_task_run(task));                  \
        assert_int_equal(wm_task_status(task), state); \
    } while (0)

static void answer(wm_task *task, int32_t result) {
    wm_value value = wm_i32(result);
    EXPECT_OK(wm_task_answer(task, &value, 1));
}

// Frees it too.
static int32_t result_of(wm_task *task) {
    wm_value value;
    EXPECT_OK(wm_task_results(task, &value, 1));
    wm_task_free(task);
    return value.i32;
}

// Gives how often it was suspended.
static unsigned run_to_end(wm_task *task) {
    unsigned count = 0;
    for (; wm_task_status(task) != WM_TASK_RETURNED; count++) {
        EXPECT_OK(wm_task_run(task));
    }
    return count - 1;
}

static void expect_frames(wm_error *error, const char *inner, const char *outer) {
    assert_int_equal(wm_error_frame_count(error), 2);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 0)), inner);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 1)), outer);
    wm_error_free(error);
}

// ---- Host functions -----------------------------------------------------------------------------

static wm_error *suspend(wm_caller *caller, void *data, const wm_value *arguments,
                         wm_value *results) {
    (void)data;
    (void)arguments;
    (void)results;
    return wm_suspend(caller);
}

static wm_error *call_back(wm_caller *caller, void *name, wm_raw *slots) {
    return wm_func_call_raw(wm_instance_func(wm_caller_instance(caller), name), slots);
}

static void load_asker(Guest *guest) {
    guest_define(guest, "ask", NULL, suspend, NULL);
    guest_define_raw(guest, "again", "i32 -> i32", call_back, "sum");
    // clang-format off
    LOAD_WAT(guest, (module
      (type $box (struct (field i32)))
      (import "host" "ask" (func $ask (result i32)))
      (import "host" "ask" (func $ask_much (param f64) (result f64 anyref i64 i64 i64 i64)))
      (import "host" "again" (func $again (param i32) (result i32)))
      (tag $tag (export "tag") (param i32))
      (func $inner (result i32) (call $ask))
      (func $sum (export "sum") (param $count i32) (result i32) (local $sum i32) (local $box (ref $box))
        (local.set $box (struct.new $box (i32.const 1000)))
        (loop $more
          (local.set $sum (i32.add (local.get $sum) (call $inner)))
          (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
        (i32.add (local.get $sum) (struct.get $box 0 (local.get $box))))
      (func (export "pass") (param anyref) (result anyref f64 anyref i64 i64 i64 i64)
        (local.get 0) (call $ask_much (f64.const 0)))
      (func (export "catch") (result i32)
        (block $caught (result i32) (try_table (result i32) (catch $tag $caught) (call $ask) (unreachable))))
      (func (export "nest") (result i32) (call $again (i32.const 1)))
      (func $descend (export "descend") (param i32) (result i32)
        (if (result i32) (local.get 0)
          (then (i32.xor (call $descend (i32.sub (local.get 0) (i32.const 1))) (local.get 0)))
          (else (i32.const 0))))
      (func (export "descend_and_ask") (param i32) (result i32)
        (i32.add (call $descend (local.get 0)) (call $ask)))));
    // clang-format on
}

static void *run_elsewhere(void *task) {
    return wm_task_run(task);
}

static void tasks_interleave_and_change_threads(void **state) {
    Guest *guest = *state;
    wm_config_set_gc_stress(guest->config, true);
    guest_restart(guest);
    load_asker(guest);
    wm_task *tasks[] = {start(guest, "sum", 3), start(guest, "sum", 3)};
    for (int turn = 0; turn < 6; turn++) {
        wm_task *task = tasks[turn % 2];
        EXPECT_OK(join_thread(start_thread(run_elsewhere, task)));
        RUN_TO(task, WM_TASK_WAITS_FOR_HOST);
        expect_frames(wm_task_backtrace(task), "inner", "sum");
        EXPECT_OK(wm_store_collect(guest->store));
        assert_int_equal(guest_result(guest->instance, "descend", 2), 3);
        answer(task, turn);
    }
    RUN_TO(tasks[0], WM_TASK_RETURNED);
    RUN_TO(tasks[1], WM_TASK_RETURNED);
    assert_int_equal(result_of(tasks[0]), 1006);
    assert_int_equal(result_of(tasks[1]), 1009);
}

static void count_call(void *count) {
    ++*(int *)count;
}

static void values_on_their_way_are_roots(void **state) {
    Guest *guest = *state;
    load_asker(guest);
    int finalized[2] = {0};
    wm_value values[7] = {wm_ref_value(NULL), wm_f64(2.5), wm_ref_value(NULL), wm_i64(1),
                          wm_i64(2),          wm_i64(3),   wm_i64(4)};
    wm_task *task = NULL;
    EXPECT_OK(wm_ref_new_host(guest->store, &finalized[0], count_call, &values[0].ref));
    EXPECT_OK(wm_task_new(wm_instance_func(guest->instance, "pass"), values, 1, &task));
    wm_values_free(values, 7);
    EXPECT_OK(wm_store_collect(guest->store));
    RUN_TO(task, WM_TASK_WAITS_FOR_HOST);
    EXPECT_OK(wm_ref_new_host(guest->store, &finalized[1], count_call, &values[2].ref));
    EXPECT_ERROR(wm_task_answer(task, values, 6), WM_ERROR_ARGUMENT, "expected f64 for result 0");
    EXPECT_OK(wm_task_answer(task, values + 1, 6));
    wm_values_free(values, 7);
    EXPECT_OK(wm_store_collect(guest->store));
    RUN_TO(task, WM_TASK_RETURNED);
    EXPECT_OK(wm_store_collect(guest->store));
    EXPECT_OK(wm_task_results(task, values, 7));
    assert_ptr_equal(wm_ref_host_data(values[0].ref), &finalized[0]);
    assert_ptr_equal(wm_ref_host_data(values[2].ref), &finalized[1]);
    assert_true(values[1].f64 == 2.5 && values[6].i64 == 4 && finalized[0] + finalized[1] == 0);
    wm_values_free(values, 7);
    wm_task_free(task);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_int_equal(finalized[0] + finalized[1], 2);
}

static void the_answer_may_be_an_error(void **state) {
    Guest *guest = *state;
    load_asker(guest);
    wm_task *tasks[] = {start(guest, "catch", 0), start(guest, "catch", 0)};
    for (int index = 0; index < 2; index++) {
        RUN_TO(tasks[index], WM_TASK_WAITS_FOR_HOST);
        wm_value value = wm_i32(7 + index);
        wm_ref *exception = NULL;
        EXPECT_OK(wm_exception_new(wm_instance_tag(guest->instance, "tag"), &value, 1, &exception));
        EXPECT_OK(wm_task_answer_error(tasks[index], wm_throw(exception)));
    }
    EXPECT_OK(wm_store_collect(guest->store));
    for (int index = 0; index < 2; index++) {
        RUN_TO(tasks[index], WM_TASK_RETURNED);
        assert_int_equal(result_of(tasks[index]), 7 + index);
    }
    wm_task *task = start(guest, "sum", 1);
    RUN_TO(task, WM_TASK_WAITS_FOR_HOST);
    EXPECT_OK(wm_task_answer_error(task, wm_trap_new("no")));
    expect_frames(wm_task_run(task), "inner", "sum");
    assert_int_equal(wm_task_status(task), WM_TASK_FAILED);
    EXPECT_ERROR(wm_task_run(task), WM_ERROR_ARGUMENT, "has ended");
    EXPECT_ERROR(wm_task_results(task, NULL, 0), WM_ERROR_ARGUMENT, "has not returned");
    EXPECT_ERROR(wm_task_answer(task, NULL, 0), WM_ERROR_ARGUMENT, "does not wait");
}

static void only_a_task_can_suspend(void **state) {
    Guest *guest = *state;
    load_asker(guest);
    EXPECT_ERROR(guest_call(guest->instance, "sum", 1), WM_ERROR_ARGUMENT, "can suspend");
    EXPECT_ERROR(wm_task_run(start(guest, "nest", 0)), WM_ERROR_ARGUMENT, "can suspend");
}

// The store frees those that are left.
static void limits_hold_in_tasks(void **state) {
    Guest *guest = *state;
    load_asker(guest);
    wm_store_set_limit(guest->store, WM_LIMIT_STACK_BYTES, 64 << 10);
    EXPECT_TRAP(wm_task_run(start(guest, "descend", 100000)), WM_TRAP_STACK_OVERFLOW);
    wm_task *tasks[] = {start(guest, "sum", 1), start(guest, "sum", 1)};
    RUN_TO(tasks[0], WM_TASK_WAITS_FOR_HOST);
    RUN_TO(tasks[1], WM_TASK_WAITS_FOR_HOST);
    wm_store_interrupt(guest->store);
    wm_error *error = wm_task_run(tasks[0]);
    assert_int_equal(wm_error_trap(error), WM_TRAP_INTERRUPTED);
    expect_frames(error, "inner", "sum");
}

static jmp_buf way_out;

static wm_error *leave(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    if (slots[0].i32 == 0) {
        longjmp(way_out, 1);
    }
    wm_task_free(wm_caller_task(caller));
    return NULL;
}

static void a_host_function_may_leave_or_free_its_task(void **state) {
    Guest *guest = *state;
    guest_define_raw(guest, "leave", "i32", leave, NULL);
    LOAD_WAT(guest, (module (import "host" "leave" (func $leave (param i32)))
                        (func (export "run") (param i32) (call $leave (local.get 0)))));
    static wm_task *tasks[40];
    for (volatile size_t index = 0; index < COUNT_OF(tasks); index++) {
        tasks[index] = start(guest, "run", 0);
        wm_task_set_time_slice(tasks[index], 1000 * millisecond);
        if (setjmp(way_out) == 0) {
            EXPECT_OK(wm_task_run(tasks[index]));
            fail();
        }
    }
    EXPECT_ERROR(guest_call(guest->instance, "run", 1), WM_ERROR_NONE, "");
    assert_int_equal(wm_task_status(tasks[0]), WM_TASK_FAILED);
    EXPECT_ERROR(wm_task_run(start(guest, "run", 1)), WM_ERROR_ARGUMENT, "dropped");
}

// A page that has only been read is the system's page of zeros, and is not the process's alone.
static size_t resident_below(const void *top, size_t size) {
    enum {
        EXCLUSIVE_BIT = 56
    };
    size_t page_size = (size_t)getpagesize();
    int map = open("/proc/self/pagemap", O_RDONLY);
    size_t resident = 0;
    for (uintptr_t place = (uintptr_t)top - size; place <= (uintptr_t)top; place += page_size) {
        uint64_t entry = 0;
        assert_int_equal(pread(map, &entry, sizeof entry, place / page_size * sizeof entry),
                         sizeof entry);
        resident += (entry >> EXCLUSIVE_BIT & 1) * page_size;
    }
    close(map);
    return resident;
}

static void a_waiting_task_gives_its_stack_back(void **state) {
    Guest *guest = *state;
    load_asker(guest);
    wm_task *task = start(guest, "descend_and_ask", 50000);
    RUN_TO(task, WM_TASK_WAITS_FOR_HOST);
    assert_in_range(resident_below(task, 4 << 20), 0, 4 * getpagesize());
}

// ---- Slices -------------------------------------------------------------------------------------

static void load_worker(Guest *guest) {
    guest_define_raw(guest, "again", "i32 -> i32", call_back, "mix");
    // clang-format off
    LOAD_WAT(guest, (module
      (type $link (struct (field (ref null $link)) (field i32)))
      (import "host" "again" (func $again (param i32) (result i32)))
      (memory (export "memory") 512)
      (table (export "table") 1 funcref)
      (func (export "mix") (param $count i32) (result i32)
        (local $list (ref null $link)) (local $float f64) (local $lanes v128) (local $sum i32)
        (loop $more
          (local.set $float (f64.add (local.get $float) (f64.convert_i32_s (local.get $count))))
          (local.set $lanes (i32x4.add (local.get $lanes) (i32x4.splat (local.get $count))))
          (local.set $list (struct.new $link
            (select (result (ref null $link)) (local.get $list) (ref.null $link) (i32.and (local.get $count) (i32.const 63)))
            (local.get $sum)))
          (if (i32.and (local.get $count) (i32.const 2)) (then (i32.store (i32.const 0) (local.get $sum))))
          (local.set $sum (i32.add (i32.mul (struct.get $link 1 (local.get $list)) (i32.const 31)) (local.get $count)))
          (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
        (i32.add (i32.add (local.get $sum) (i32x4.extract_lane 3 (local.get $lanes)))
                 (i32.wrap_i64 (i64.trunc_f64_s (local.get $float)))))
      (func $fib (export "fib") (param i32) (result i32)
        (if (result i32) (i32.lt_u (local.get 0) (i32.const 2)) (then (local.get 0))
          (else (i32.xor (i32.const 1) (i32.add (call $fib (i32.sub (local.get 0) (i32.const 1)))
                                                (call $fib (i32.sub (local.get 0) (i32.const 2))))))))
      (func (export "bulk") (param i32) (result i32)
        (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x1000000))
        (memory.fill (i32.const 0x1000000) (i32.const 2) (i32.const 0x1000000))
        (memory.copy (i32.const 2) (i32.const 0) (i32.const 0x1fffffe))
        (memory.copy (i32.const 0) (i32.const 1) (i32.const 0x1ffffff))
        (i32.load (i32.const 0xffffff)))
      (func (export "nest") (param i32) (result i32) (i32.add (call $again (local.get 0)) (i32.const 1)))
      (func $spin (loop $forever (br $forever)))
      (func $outer (export "spin") (call $spin))));
    // clang-format on
}

static void in_both_kinds_of_engine(Guest *guest, void (*check)(Guest *)) {
    for (int no_signals = 0; no_signals < 2; no_signals++) {
        wm_config_set_no_signals(guest->config, no_signals);
        wm_config_set_lazy(guest->config, no_signals);
        guest_restart(guest);
        load_worker(guest);
        check(guest);
    }
}

static void check_fuel_slices(Guest *guest) {
    static const struct {
        const char *name;
        int32_t argument;
    } jobs[] = {{"mix", 100}, {"fib", 10}, {"bulk", 0}, {"nest", 100}};
    for (size_t index = 0; index < COUNT_OF(jobs); index++) {
        wm_store_set_fuel(guest->store, INT32_MAX);
        int32_t expected = guest_result(guest->instance, jobs[index].name, jobs[index].argument);
        uint64_t cost = INT32_MAX - wm_store_fuel(guest->store);
        wm_task *task = start(guest, jobs[index].name, jobs[index].argument);
        wm_task_set_fuel_slice(task, 50);
        wm_store_set_fuel(guest->store, cost);
        assert_in_range(run_to_end(task), index < 2 ? cost / 100 : 0, cost / 50);
        assert_int_equal(result_of(task), expected);
        assert_int_equal(wm_store_fuel(guest->store), 0);

        task = start(guest, jobs[index].name, jobs[index].argument);
        wm_task_set_fuel_slice(task, 50);
        wm_store_set_fuel(guest->store, cost - 1);
        wm_error *error = NULL;
        while (error == NULL) {
            error = wm_task_run(task);
        }
        EXPECT_TRAP(error, WM_TRAP_OUT_OF_FUEL);
    }

    // Fuel that is set during a pause replaces what was left.
    wm_task *task = start(guest, "mix", 1000);
    wm_task_set_fuel_slice(task, 50);
    wm_store_set_fuel(guest->store, 100);
    for (int turn = 0; turn < 20; turn++) {
        RUN_TO(task, WM_TASK_OUT_OF_FUEL);
        wm_store_set_fuel(guest->store, turn % 2 ? 200 : WM_UNLIMITED);
    }
    wm_task_set_fuel_slice(task, WM_UNLIMITED);
    assert_int_equal(wm_store_fuel(guest->store), 200);
    EXPECT_TRAP(wm_task_run(task), WM_TRAP_OUT_OF_FUEL);
}

static void fuel_slices_change_neither_result_nor_cost(void **state) {
    Guest *guest = *state;
    wm_config_set_metered(guest->config, true);
    in_both_kinds_of_engine(guest, check_fuel_slices);
}

// Each job is repeated until it has been paused often enough, however slow the timekeeper is.
static void check_time_slices(Guest *guest) {
    static const struct {
        const char *name;
        int32_t argument;
    } jobs[] = {{"mix", 300000}, {"fib", 26}, {"bulk", 0}, {"nest", 300000}};
    for (size_t index = 0; index < COUNT_OF(jobs); index++) {
        int32_t expected = guest_result(guest->instance, jobs[index].name, jobs[index].argument);
        for (unsigned pauses = 0; pauses < 8;) {
            wm_task *task = start(guest, jobs[index].name, jobs[index].argument);
            wm_task_set_time_slice(task, millisecond / 10);
            pauses += run_to_end(task);
            assert_int_equal(result_of(task), expected);
        }
    }
}

static void time_slices_keep_every_register(void **state) {
    in_both_kinds_of_engine(*state, check_time_slices);
}

static void check_holding(Guest *guest) {
    wm_task *other = start(guest, "fib", 1);
    wm_task *task = start(guest, "spin", 0);
    wm_task_set_time_slice(task, millisecond);
    for (size_t frame_count = 0; frame_count == 0;) {
        RUN_TO(task, WM_TASK_OUT_OF_TIME);
        wm_error *backtrace = wm_task_backtrace(task);
        frame_count = wm_error_frame_count(backtrace);
        wm_error_free(backtrace);
    }
    EXPECT_OK(join_thread(start_thread(run_elsewhere, task)));
    wm_ref *ref = NULL;
    wm_error *refusals[] = {
        wm_task_run(other),
        guest_call(guest->instance, "fib", 1),
        wm_store_collect(guest->store),
        wm_ref_new_host(guest->store, NULL, NULL, &ref),
        wm_memory_grow(wm_instance_memory(guest->instance, "memory"), 1, NULL),
        wm_table_set(wm_instance_table(guest->instance, "table"), 0, NULL),
        guest_instantiate(guest, "(module)"),
    };
    for (size_t index = 0; index < COUNT_OF(refusals); index++) {
        EXPECT_ERROR(refusals[index], WM_ERROR_ARGUMENT, "holds the store");
    }
    wm_store_interrupt(guest->store);
    wm_error *error = wm_task_run(task);
    assert_int_equal(wm_error_trap(error), WM_TRAP_INTERRUPTED);
    assert_string_equal(wm_frame_name(wm_error_frame(error, wm_error_frame_count(error) - 1)),
                        "outer");
    wm_error_free(error);
    wm_store_clear_interrupt(guest->store);

    task = start(guest, "spin", 0);
    wm_task_set_time_slice(task, millisecond);
    RUN_TO(task, WM_TASK_OUT_OF_TIME);
    wm_task_free(task);
    RUN_TO(other, WM_TASK_RETURNED);
}

static void a_paused_task_holds_its_store(void **state) {
    in_both_kinds_of_engine(*state, check_holding);
}

static void a_wait_outlasts_a_slice(void **state) {
    Guest *guest = *state;
    // clang-format off
    static const char text[] = WAT((module
      (import "host" "memory" (memory 1 1 shared))
      (func (export "wait") (result i32) (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1)))
      (func (export "notify") (result i32) (memory.atomic.notify (i32.const 0) (i32.const 9)))));
    // clang-format on
    wm_store *other_store = NULL;
    wm_memory *memories[2];
    wm_instance *other = NULL;
    wm_module *module = guest_compile(guest, text);
    EXPECT_OK(wm_store_new(guest->engine, &other_store));
    EXPECT_OK(wm_memory_new(guest->store, 1, 1, WM_SHARED, &memories[0]));
    EXPECT_OK(wm_memory_share(memories[0], other_store, &memories[1]));
    EXPECT_OK(wm_instance_new(guest->store, module, (wm_extern *[]){wm_memory_extern(memories[0])},
                              1, &guest->instance));
    EXPECT_OK(wm_instance_new(other_store, module, (wm_extern *[]){wm_memory_extern(memories[1])},
                              1, &other));
    for (int drops = 0; drops < 2; drops++) {
        wm_task *task = start(guest, "wait", 0);
        wm_task_set_time_slice(task, millisecond);
        for (size_t frame_count = 0; frame_count == 0;) {
            RUN_TO(task, WM_TASK_OUT_OF_TIME);
            wm_error *backtrace = wm_task_backtrace(task);
            frame_count = wm_error_frame_count(backtrace);
            wm_error_free(backtrace);
        }
        RUN_TO(task, WM_TASK_OUT_OF_TIME);
        if (drops) {
            wm_task_free(task);
        }
        assert_int_equal(guest_result(other, "notify", 0), !drops);
        if (!drops) {
            run_to_end(task);
            assert_int_equal(result_of(task), 0);
        }
    }
    wm_store_free(other_store);
    wm_module_free(module);
}

static wm_error *pause_a_task(wm_caller *caller, void *guest, wm_raw *slots) {
    (void)caller;
    (void)slots;
    wm_task *task = start(guest, "spin", 0);
    wm_task_set_time_slice(task, millisecond);
    return wm_task_run(task);
}

static void no_host_function_returns_into_a_held_store(void **state) {
    Guest *guest = *state;
    guest_define_raw(guest, "pause", "", pause_a_task, guest);
    LOAD_WAT(guest, (module (import "host" "pause" (func $pause))
                        (func (export "spin") (loop (br 0)))
                        (func (export "run") (call $pause) (unreachable))));
    EXPECT_ERROR(guest_call(guest->instance, "run", 0), WM_ERROR_ARGUMENT, "holds the store");
}

// ---- WASI ---------------------------------------------------------------------------------------

static void load_with_wasi(Guest *guest, wm_wasi *wasi) {
    wm_store_set_wasi(guest->store, wasi);
    EXPECT_OK(wm_linker_define_wasi(guest->linker));
    // clang-format off
    LOAD_WAT(guest, (module
      (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
      (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
      (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
      (memory (export "memory") 8)
      (func $size (param $errno i32) (result i32) (i32.sub (i32.load (i32.const 8)) (local.get $errno)))
      (func (export "read") (result i32)
        (i64.store (i32.const 0) (i64.const 0x1000000100))
        (call $size (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8))))
      (func (export "write") (param i32) (result i32)
        (i32.store (i32.const 0) (i32.const 0)) (i32.store (i32.const 4) (local.get 0))
        (call $size (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
      (func (export "poll") (param $milliseconds i32) (result i32)
        (i32.store (i32.const 1040) (i32.const 1))
        (i64.store (i32.const 1048) (i64.mul (i64.extend_i32_u (local.get 0)) (i64.const 1000000)))
        (i32.store (i32.const 1080) (i32.const 1))
        (drop (call $poll (i32.const 1024) (i32.const 2048) (i32.const 2) (i32.const 8)))
        (i32.load8_u (i32.const 2058)))));
    // clang-format on
}

static short wait_of(const wm_task *task, unsigned events) {
    size_t count = 0;
    const wm_wait *waits = wm_task_waits(task, &count);
    assert_int_equal(count, 1);
    assert_int_equal(waits[0].events, events);
    struct pollfd watched = {waits[0].descriptor, events == WM_READABLE ? POLLIN : POLLOUT, 0};
    poll(&watched, 1, 0);
    return watched.revents;
}

static void wasi_tells_what_to_wait_for(void **state) {
    Guest *guest = *state;
    int ends[2];
    wm_wasi *wasi = NULL;
    assert_int_equal(pipe(ends), 0);
    EXPECT_OK(wm_wasi_new(&wasi));
    EXPECT_OK(wm_wasi_set_descriptor(wasi, WM_STDIN, ends[0]));
    EXPECT_OK(wm_wasi_set_descriptor(wasi, WM_STDOUT, ends[1]));
    load_with_wasi(guest, wasi);

    uint64_t before = monotonic_time();
    wm_task *task = start(guest, "poll", 5);
    run_to_end(task);
    assert_true(monotonic_time() - before >= 5 * millisecond);
    assert_int_equal(result_of(task), 0); // the clock's event

    wm_task *poller = start(guest, "poll", 100000);
    RUN_TO(poller, WM_TASK_WAITS_FOR_IO);
    assert_in_range(wm_task_deadline(poller) - before, 100000 * millisecond, 200000 * millisecond);
    task = start(guest, "read", 0);
    RUN_TO(task, WM_TASK_WAITS_FOR_IO);
    RUN_TO(task, WM_TASK_WAITS_FOR_IO);
    assert_true(wm_task_deadline(task) == WM_UNLIMITED);
    assert_int_equal(wait_of(task, WM_READABLE), 0);
    assert_int_equal(write(ends[1], "abc", 3), 3);
    assert_int_equal(wait_of(poller, WM_READABLE), POLLIN);
    RUN_TO(poller, WM_TASK_RETURNED);
    assert_int_equal(result_of(poller), 1); // the descriptor's
    RUN_TO(task, WM_TASK_RETURNED);
    assert_int_equal(result_of(task), 3);

    // A write that is larger than the pipe goes on where it was.
    static uint8_t received[400000];
    uint8_t *memory = wm_memory_data(wm_instance_memory(guest->instance, "memory"));
    for (size_t index = 0; index < sizeof received; index++) {
        memory[index] = (uint8_t)(index % 251);
    }
    task = start(guest, "write", sizeof received);
    RUN_TO(task, WM_TASK_WAITS_FOR_IO);
    assert_int_equal(wait_of(task, WM_WRITABLE), 0);
    for (size_t size = 0; size < sizeof received;) {
        size += (size_t)read(ends[0], received + size, sizeof received - size);
        if (wm_task_status(task) != WM_TASK_RETURNED) {
            EXPECT_OK(wm_task_run(task));
        }
    }
    assert_int_equal(result_of(task), sizeof received);
    assert_memory_equal(received + 12, memory + 12, sizeof received - 12);
    close(ends[0]);
    close(ends[1]);
}

static ptrdiff_t give_result(void *result, void *buffer, size_t size) {
    (void)buffer;
    (void)size;
    return *(ptrdiff_t *)result;
}

static void a_callback_can_make_a_task_wait(void **state) {
    Guest *guest = *state;
    ptrdiff_t result = -EAGAIN;
    wm_wasi *wasi = NULL;
    EXPECT_OK(wm_wasi_new(&wasi));
    wm_wasi_set_input(wasi, give_result, &result);
    load_with_wasi(guest, wasi);
    wm_task *task = start(guest, "read", 0);
    RUN_TO(task, WM_TASK_WAITS_FOR_IO);
    result = 5;
    RUN_TO(task, WM_TASK_RETURNED);
    assert_int_equal(result_of(task), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(tasks_interleave_and_change_threads),
        GUEST_TEST(values_on_their_way_are_roots),
        GUEST_TEST(the_answer_may_be_an_error),
        GUEST_TEST(only_a_task_can_suspend),
        GUEST_TEST(limits_hold_in_tasks),
        GUEST_TEST(a_host_function_may_leave_or_free_its_task),
        GUEST_TEST(a_waiting_task_gives_its_stack_back),
        GUEST_TEST(fuel_slices_change_neither_result_nor_cost),
        GUEST_TEST(time_slices_keep_every_register),
        GUEST_TEST(a_paused_task_holds_its_store),
        GUEST_TEST(a_wait_outlasts_a_slice),
        GUEST_TEST(no_host_function_returns_into_a_held_store),
        GUEST_TEST(wasi_tells_what_to_wait_for),
        GUEST_TEST(a_callback_can_make_a_task_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
