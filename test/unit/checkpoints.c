// Nothing of one request reaches the next: each plants a secret everywhere, and none is found.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/unit/support/guest.h"
#include "test/unit/support/process.h"

enum {
    SECRET = 0x5ec2e7,
    PLAIN = 7, // what each place holds at the checkpoint
    FUEL = 1000000000,
    REQUESTS = 3,
};

// How the system may fall short. The last two say that they have done what they have not.
enum {
    NO_SCAN = 1 << 0,
    NO_MEMORY_FILE = 1 << 1,
    EMPTY_SCAN = 1 << 2,
    IDLE_DISCARD = 1 << 3,
};

static unsigned shortcomings;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#define WRAP(Result, name, ...)        \
    Result __real_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__)

WRAP(int, ioctl, int descriptor, unsigned long request, uint64_t *argument) {
    if ((uint8_t)(request >> 8) == 'f' && (shortcomings & EMPTY_SCAN)) {
        argument[4] = argument[3]; // it has walked to the end
        return 0;
    }
    return shortcomings & NO_SCAN ? -1 : __real_ioctl(descriptor, request, argument);
}

WRAP(int, memfd_create, const char *name, unsigned flags) {
    return shortcomings & NO_MEMORY_FILE ? -1 : __real_memfd_create(name, flags);
}

static const void *idle_address;

WRAP(int, madvise, void *start, size_t size, int advice) {
    return (shortcomings & IDLE_DISCARD) && start == idle_address
               ? 0
               : __real_madvise(start, size, advice);
}
// NOLINTEND(bugprone-reserved-identifier)

// "serve" waits for a request. It looks at each place, and then writes the request there. Every
// place that is not as at first has a bit in the result.
static const char server[] = WAT(
    (import "host" "wait" (func $wait (result i32)))
    (import "host" "global" (global $imported (mut i32)))
    (type $box (struct (field (mut i32)) (field (mut (ref null $box)))))
    (type $words (array (mut i32)))
    (type $t (func (result i32)))
    (memory $a (export "memory") 5)
    (memory $b i64 1)
    (memory $c 3 (pagesize 1))
    (global $number (mut i32) (i32.const 0))
    (global $box (export "box") (mut (ref null $box)) (ref.null none))
    (global $constant (ref $box) (struct.new_default $box))
    (global $large (mut (ref null $words)) (ref.null none))
    (global $found (mut i32) (i32.const 0))
    (table $functions 1 funcref)
    (table $objects 1 (ref null $box))
    (data $data "x")
    (elem $elements (ref $box) (struct.new $box (i32.const 7) (ref.null none)))
    (elem declare func $plain $secret)
    (tag $tag (param i32))
    (func $plain (type $t) (i32.const 7))
    (func $secret (type $t) (i32.const 8))
    (func $new (param i32) (result (ref $box)) (struct.new $box (local.get 0) (ref.null none)))
    (func $look (param $value i32) (param $expected i32)
      (global.set $found (i32.or (i32.shl (global.get $found) (i32.const 1))
                                 (i32.ne (local.get $value) (local.get $expected)))))
    (func $is-plain (param i32) (call $look (local.get 0) (i32.const 7)))
    (func $plant (param $value i32)
      (i32.store $a (i32.const 0) (local.get $value))
      (i32.store $a (i32.const 327676) (local.get $value))
      (i32.store $b (i64.const 4096) (local.get $value))
      (i32.store8 $c (i32.const 2) (local.get $value))
      (global.set $number (local.get $value))
      (global.set $imported (local.get $value))
      (struct.set $box 0 (global.get $constant) (local.get $value))
      (struct.set $box 1 (global.get $constant) (call $new (local.get $value)))
      (array.set $words (global.get $large) (i32.const 299999) (local.get $value))
      (global.set $box (call $new (local.get $value)))
      (table.set $objects (i32.const 0) (call $new (local.get $value))))
    (func $grow-and-look (param $value i32)
      (call $look (memory.grow $a (i32.const 1)) (i32.const 5))
      (call $look (i32.load $a (i32.const 327680)) (i32.const 0))
      (i32.store $a (i32.const 327680) (local.get $value))
      (call $look (i32.wrap_i64 (memory.grow $b (i64.const 1))) (i32.const 1))
      (call $look (i32.load $b (i64.const 65536)) (i32.const 0))
      (i32.store $b (i64.const 65536) (local.get $value))
      (call $look (memory.grow $c (i32.const 4)) (i32.const 3))
      (call $look (i32.load $c (i32.const 3)) (i32.const 0))
      (i32.store $c (i32.const 3) (local.get $value))
      (call $look (table.grow $functions (ref.func $secret) (i32.const 100)) (i32.const 1))
      (call $look (table.grow $objects (call $new (local.get $value)) (i32.const 100))
                  (i32.const 1)))
    (func (export "serve") (result i32) (local $local i32) (local $held (ref $box)) (local $request i32)
      (global.set $large (array.new_default $words (i32.const 300000)))
      (call $plant (i32.const 7))
      (table.set $functions (i32.const 0) (ref.func $plain))
      (local.set $local (global.get $number))
      (local.set $held (call $new (i32.const 7)))
      (loop $again
        (local.set $request (call $wait))
        (call $is-plain (local.get $local))
        (call $is-plain (struct.get $box 0 (local.get $held)))
        (call $is-plain (i32.load $a (i32.const 0)))
        (call $is-plain (i32.load $a (i32.const 327676)))
        (call $is-plain (i32.load $b (i64.const 4096)))
        (call $is-plain (i32.load8_u $c (i32.const 2)))
        (call $is-plain (global.get $number))
        (call $is-plain (global.get $imported))
        (call $is-plain (struct.get $box 0 (global.get $constant)))
        (call $is-plain (struct.get $box 0 (struct.get $box 1 (global.get $constant))))
        (call $is-plain (array.get $words (global.get $large) (i32.const 299999)))
        (call $is-plain (struct.get $box 0 (global.get $box)))
        (call $is-plain (struct.get $box 0 (table.get $objects (i32.const 0))))
        (call $is-plain (call_indirect $functions (type $t) (i32.const 0)))
        (memory.init $a $data (i32.const 9) (i32.const 0) (i32.const 1))
        (table.init $objects $elements (i32.const 0) (i32.const 0) (i32.const 1))
        (call $is-plain (struct.get $box 0 (table.get $objects (i32.const 0))))
        (struct.set $box 0 (table.get $objects (i32.const 0)) (local.get $request))
        (call $grow-and-look (local.get $request))
        (call $plant (local.get $request))
        (table.set $functions (i32.const 0) (ref.func $secret))
        (struct.set $box 0 (local.get $held) (local.get $request))
        (local.set $held (call $new (local.get $request)))
        (local.set $local (local.get $request))
        (global.set $large (array.new $words (local.get $request) (i32.const 300000)))
        (data.drop $data)
        (elem.drop $elements)
        (br_if $again (i32.eqz (global.get $found))))
      (global.get $found))
    (func (export "found") (result i32) (global.get $found))
    (func (export "throw") (param i32) (throw $tag (local.get 0))));

static wm_error *wait_for_request(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    (void)slots;
    return wm_suspend(caller);
}

static wm_task *start(wm_instance *instance, const char *name) {
    wm_task *task = NULL;
    EXPECT_OK(wm_task_new(wm_instance_func(instance, name), NULL, 0, &task));
    EXPECT_OK(wm_task_run(task));
    return task;
}

static wm_task *start_server(Guest *guest) {
    wm_global *global = NULL;
    guest_restart(guest);
    guest_define_raw(guest, "wait", "-> i32", wait_for_request, NULL);
    EXPECT_OK(wm_global_new(guest->store, WM_I32, WM_MUTABLE, wm_i32(0), &global));
    EXPECT_OK(wm_linker_define(guest->linker, "host", "global", wm_global_extern(global)));
    EXPECT_OK(guest_instantiate(guest, server));
    idle_address = wm_memory_data(wm_instance_memory(guest->instance, "memory"));
    wm_task *task = start(guest->instance, "serve");
    wm_store_set_fuel(guest->store, FUEL);
    EXPECT_OK(wm_store_checkpoint(guest->store));
    return task;
}

// A server that has found nothing waits again.
static void serve(wm_task *task) {
    wm_value request = wm_i32(SECRET);
    EXPECT_OK(wm_task_answer(task, &request, 1));
    EXPECT_OK(wm_task_run(task));
    if (wm_task_status(task) == WM_TASK_RETURNED) {
        EXPECT_OK(wm_task_results(task, &request, 1));
        fail_msg("it has found %#x", request.i32);
    }
}

static void serve_requests(const Guest *guest, wm_task *task) {
    uint64_t bytes_used = wm_store_bytes_used(guest->store);
    for (int request = 0; request < REQUESTS; request++) {
        serve(task);
        EXPECT_ERROR(guest_call(guest->instance, "throw", SECRET), WM_ERROR_EXCEPTION, "");
        if (request == 1) {
            EXPECT_OK(wm_store_collect(guest->store));
        }
        EXPECT_OK(wm_store_restore(guest->store));
        wm_ref *exception = NULL;
        wm_error_free(wm_store_take_exception(guest->store, &exception));
        assert_null(exception);
        assert_int_equal(wm_store_fuel(guest->store), FUEL);
        assert_int_equal(wm_store_bytes_used(guest->store), bytes_used);
    }
}

static void without_restoring_the_secret_is_found_everywhere(void **state) {
    wm_task *task = start_server(*state);
    serve(task);
    wm_value request = wm_i32(SECRET);
    EXPECT_OK(wm_task_answer(task, &request, 1));
    EXPECT_TRAP(wm_task_run(task), WM_TRAP_MEMORY_OUT_OF_BOUNDS); // at the dropped segment
    const Guest *guest = *state;
    assert_int_equal(guest_result(guest->instance, "found", 0), (1 << 14) - 1);
}

static void no_secret_reaches_the_next_request(void **state) {
    Guest *guest = *state;
    wm_config_set_metered(guest->config, true);
    serve_requests(guest, start_server(guest));
    wm_config_set_gc_stress(guest->config, true);
    wm_config_set_no_signals(guest->config, true);
    wm_config_set_huge_pages(guest->config, true);
    serve_requests(guest, start_server(guest));
}

static void nor_on_a_system_that_falls_short(void **state) {
    Guest *guest = *state;
    const unsigned cases[] = {NO_SCAN, NO_MEMORY_FILE, EMPTY_SCAN, NO_SCAN | IDLE_DISCARD};
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        shortcomings = cases[index];
        serve_requests(guest, start_server(guest));
    }
    shortcomings = 0;
}

typedef struct Server {
    Guest *guest;
    wm_task *task;
} Server;

static void restore_and_serve(void *data) {
    const Server *forked = data;
    EXPECT_OK(wm_store_restore(forked->guest->store));
    serve_requests(forked->guest, forked->task);
}

static void nor_after_a_fork_or_a_later_checkpoint(void **state) {
    Server forked = {*state, start_server(*state)};
    serve(forked.task);
    run_in_child(restore_and_serve, &forked);
    restore_and_serve(&forked);
    EXPECT_OK(wm_store_checkpoint(forked.guest->store));
    serve_requests(forked.guest, forked.task);
    wm_store_drop_checkpoint(forked.guest->store);
    serve(forked.task);
    EXPECT_ERROR(wm_store_restore(forked.guest->store), WM_ERROR_ARGUMENT, "no checkpoint");
}

// More separate pages than one scan reports, and enough to be discarded in the round after. Where
// there is swap space, they go there.
static void nor_from_scattered_pages(void **state) {
    Guest *guest = *state;
    wm_memory *memory = NULL;
    EXPECT_OK(wm_memory_new(guest->store, 128, 128, WM_ADDRESS_64, &memory));
    uint8_t *bytes = wm_memory_data(memory);
    size_t size = wm_memory_size(memory);
    bytes[size - 1] = PLAIN;
    EXPECT_OK(wm_store_checkpoint(guest->store));
    for (size_t step = 8192; step <= size; step *= 32) {
        for (size_t offset = step - 1; offset < size; offset += step) {
            bytes[offset] = 1;
        }
        (void)madvise(bytes, size, MADV_PAGEOUT);
        EXPECT_OK(wm_store_restore(guest->store));
        assert_int_equal(bytes[size - 1], PLAIN);
        assert_null(memchr(bytes, 1, size));
    }
}

// It stays locked, and so cannot be discarded. Under a sanitizer nothing is locked at first.
static void nor_from_locked_memory(void **state) {
    Guest *guest = *state;
    wm_memory *memory = NULL;
    EXPECT_OK(wm_memory_new(guest->store, 1, 1, WM_ADDRESS_64, &memory));
    uint8_t *bytes = wm_memory_data(memory);
    size_t size = wm_memory_size(memory);
    assert_int_equal(mlock(bytes, size), 0);
    int locked = madvise(bytes, size, MADV_DONTNEED);
    bytes[0] = PLAIN;
    EXPECT_OK(wm_store_checkpoint(guest->store));
    memset(bytes, 1, size);
    EXPECT_OK(wm_store_restore(guest->store));
    assert_int_equal(bytes[0], PLAIN);
    assert_null(memchr(bytes, 1, size));
    assert_int_equal(madvise(bytes, size, MADV_DONTNEED), locked);
}

static void count_finalized(void *count) {
    ++*(int *)count;
}

static void what_is_newer_goes_and_what_is_older_stays(void **state) {
    Guest *guest = *state;
    wm_task *task = start_server(guest);
    int older_count = 0;
    int newer_count = 0;
    wm_ref *older = NULL;
    wm_ref *newer = NULL;
    wm_value box;
    EXPECT_OK(wm_ref_new_host(guest->store, &older_count, count_finalized, &older));
    EXPECT_OK(wm_global_get(wm_instance_global(guest->instance, "box"), &box));
    EXPECT_OK(wm_store_checkpoint(guest->store));
    uint64_t bytes_used = wm_store_bytes_used(guest->store);

    wm_instance *first = guest->instance;
    wm_ref_free(older);
    EXPECT_OK(wm_ref_set(box.ref, 0, wm_i32(SECRET)));
    EXPECT_OK(wm_ref_new_host(guest->store, &newer_count, count_finalized, &newer));
    EXPECT_OK(guest_instantiate(guest, server));
    wm_task *newer_task = start(guest->instance, "serve");
    EXPECT_OK(wm_store_collect(guest->store));
    EXPECT_OK(wm_store_restore(guest->store));
    guest->instance = first;

    wm_value field;
    EXPECT_OK(wm_ref_get(box.ref, 0, &field));
    assert_int_equal(field.i32, PLAIN);
    assert_int_equal(wm_ref_heap(newer), WM_HEAP_I31);
    assert_int_equal(wm_task_status(newer_task), WM_TASK_FAILED);
    assert_int_equal(wm_store_bytes_used(guest->store), bytes_used);
    serve_requests(guest, task);
    assert_int_equal(newer_count, 1);
    assert_int_equal(older_count, 0);
    wm_store_drop_checkpoint(guest->store);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_int_equal(older_count, 1);
}

// A heap that outgrows the addresses of its first limit has to move.
static void a_heap_that_has_moved_comes_back(void **state) {
    Guest *guest = *state;
    wm_store_set_limit(guest->store, WM_LIMIT_HEAP_BYTES, 2 << 20);
    LOAD_WAT(guest,
        (type $link (struct (field (ref null $link))))
        (global $head (mut (ref null $link)) (ref.null none))
        (func (export "add") (param $count i32)
          (loop $again
            (global.set $head (struct.new $link (global.get $head)))
            (br_if $again (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))
        (func (export "count") (result i32) (local $link (ref null $link)) (local $count i32)
          (local.set $link (global.get $head))
          (loop $again
            (local.set $count (i32.add (local.get $count) (i32.const 1)))
            (br_if $again (i32.eqz (ref.is_null
              (local.tee $link (struct.get $link 0 (local.get $link)))))))
          (local.get $count)));
    EXPECT_OK(guest_call(guest->instance, "add", 1000));
    EXPECT_OK(wm_store_checkpoint(guest->store));
    wm_store_set_limit(guest->store, WM_LIMIT_HEAP_BYTES, WM_UNLIMITED);
    for (int request = 0; request < 2; request++) {
        EXPECT_OK(guest_call(guest->instance, "add", 300000));
        assert_int_equal(guest_result(guest->instance, "count", 0), 301000);
        EXPECT_OK(wm_store_restore(guest->store));
        assert_int_equal(guest_result(guest->instance, "count", 0), 1000);
    }
    EXPECT_OK(guest_call(guest->instance, "add", 300000));
}

static void a_task_between_two_slices_goes_on_from_there(void **state) {
    Guest *guest = *state;
    wm_config_set_metered(guest->config, true);
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    guest_restart(guest);
    LOAD_WAT(guest,
        (memory 1)
        (func (export "sum") (result i32) (local $turn i32)
          (loop $again
            (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (local.get $turn)))
            (br_if $again (i32.ne (local.tee $turn (i32.add (local.get $turn) (i32.const 1)))
                                  (i32.const 1000))))
          (i32.add (memory.grow (i32.const 50)) (i32.load (i32.const 0)))));
    wm_task *task = NULL;
    EXPECT_OK(wm_task_new(wm_instance_func(guest->instance, "sum"), NULL, 0, &task));
    wm_task_set_fuel_slice(task, 500);
    EXPECT_OK(wm_task_run(task));
    EXPECT_OK(wm_store_checkpoint(guest->store));
    wm_task_set_fuel_slice(task, WM_UNLIMITED);
    for (int request = 0; request < REQUESTS; request++) {
        assert_int_equal(wm_task_status(task), WM_TASK_OUT_OF_FUEL);
        EXPECT_ERROR(wm_store_collect(guest->store), WM_ERROR_ARGUMENT, "holds the store");
        wm_value sum;
        EXPECT_OK(wm_task_run(task));
        EXPECT_OK(wm_task_results(task, &sum, 1));
        assert_int_equal(sum.i32, 999 * 1000 / 2 + 1);
        EXPECT_OK(wm_store_restore(guest->store));
    }
}

// Most slices of this loop end on the way into the other instance.
static void a_paused_call_keeps_its_callee(void **state) {
    enum {
        ROUNDS = 40,
        SLICE_NANOSECONDS = 200000,
    };
    Guest *guest = *state;
    LOAD_WAT(guest,
        (func (export "usual") (result i32) (i32.const 1))
        (func (export "last") (result i64) (i64.const 2)));
    EXPECT_OK(wm_linker_define_instance(guest->linker, "other", guest->instance));
    LOAD_WAT(guest,
        (import "other" "usual" (func $usual (result i32)))
        (import "other" "last" (func $last (result i64)))
        (table (export "table") funcref (elem $usual $last))
        (memory (export "memory") 1 1 shared)
        (func (export "run")
          (loop $again
            (if (i32.ne (call_indirect (result i32) (i32.const 0)) (i32.const 1))
              (then unreachable))
            (br_if $again (i32.eqz (i32.atomic.load (i32.const 0)))))
          (drop (call_indirect (result i64) (i32.const 1)))));
    uint8_t *must_end = wm_memory_data(wm_instance_memory(guest->instance, "memory"));
    for (int round = 0; round < ROUNDS; round++) {
        wm_task *task = NULL;
        *must_end = false;
        EXPECT_OK(wm_task_new(wm_instance_func(guest->instance, "run"), NULL, 0, &task));
        wm_task_set_time_slice(task, SLICE_NANOSECONDS);
        EXPECT_OK(wm_task_run(task));
        wm_task_set_time_slice(task, WM_UNLIMITED);
        *must_end = true;
        EXPECT_OK(wm_store_checkpoint(guest->store));
        EXPECT_OK(wm_task_run(task));
        EXPECT_OK(wm_store_restore(guest->store));
        assert_int_equal(wm_task_status(task), WM_TASK_OUT_OF_TIME);
        EXPECT_OK(wm_task_run(task));
        wm_task_free(task);
    }
}

static const char file_user[] = WAT(
    (import "wasi_snapshot_preview1" "path_open"
      (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_seek" (func $seek (param i32 i64 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_renumber" (func $renumber (param i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_fdstat_set_flags" (func $set (param i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
    (memory 1)
    (data (i32.const 0) "checkpoints.c")
    (export "close" (func $close))
    (func (export "open") (result i32)
      (drop (call $open (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 13) (i32.const 0)
                        (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 16)))
      (i32.load (i32.const 16)))
    (func (export "advance") (param i32) (result i32)
      (drop (call $seek (local.get 0) (i64.const 10) (i32.const 1) (i32.const 24)))
      (i32.load (i32.const 24)))
    (func (export "append") (param i32) (result i32) (call $set (local.get 0) (i32.const 1)))
    (func (export "replace") (param i32) (result i32) (call $renumber (local.get 0) (i32.const 4))));

static int lowest_free_descriptor(void) {
    int descriptor = open("/", O_PATH | O_CLOEXEC);
    close(descriptor);
    return descriptor;
}

static void descriptors_return_with_their_positions_and_flags(void **state) {
    Guest *guest = *state;
    int first_free = lowest_free_descriptor();
    wm_wasi *wasi = NULL;
    EXPECT_OK(wm_wasi_new(&wasi));
    EXPECT_OK(wm_wasi_add_folder(wasi, TEST_FOLDER "/unit", "/", WM_READ_ONLY));
    wm_store_set_wasi(guest->store, wasi);
    EXPECT_OK(wm_linker_define_wasi(guest->linker));
    EXPECT_OK(guest_instantiate(guest, file_user));
    wm_instance *instance = guest->instance;
    int file = lowest_free_descriptor();
    assert_int_equal(guest_result(instance, "open", 0), 4);
    assert_int_equal(guest_result(instance, "advance", 4), 10);
    EXPECT_OK(wm_store_checkpoint(guest->store));
    int free_at_checkpoint = lowest_free_descriptor();
    for (int request = 0; request < REQUESTS; request++) {
        assert_int_equal(guest_result(instance, "advance", 4), 20);
        assert_int_equal(guest_result(instance, "append", 4), 0);
        assert_true(fcntl(file, F_GETFL) & O_APPEND);
        assert_int_equal(guest_result(instance, "open", 0), 5);
        assert_int_equal(guest_result(instance, "open", 0), 6);
        assert_int_equal(guest_result(instance, "replace", 5), 0);
        assert_int_equal(guest_result(instance, "close", 3), 0);
        if (request == 1) {
            EXPECT_OK(wm_wasi_new(&wasi));
            wm_store_set_wasi(guest->store, wasi);
        }
        EXPECT_OK(wm_store_restore(guest->store));
        assert_false(fcntl(file, F_GETFL) & O_APPEND);
        assert_int_equal(lowest_free_descriptor(), free_at_checkpoint);
    }
    assert_int_equal(guest_result(instance, "close", 4), 0);
    guest_restart(guest);
    assert_int_equal(lowest_free_descriptor(), first_free);
    assert_int_equal(fcntl(file, F_GETFL), -1);
}

static wm_error *restore_caller(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)slots;
    return wm_store_restore(data);
}

static void what_cannot_be_taken_back_is_refused(void **state) {
    Guest *guest = *state;
    wm_memory *memory = NULL;
    wm_store *other = NULL;
    guest_define_raw(guest, "restore", "", restore_caller, guest->store);
    EXPECT_OK(guest_instantiate(guest, "(import \"host\" \"restore\" (func))"
                                       "(func (export \"run\") (call 0))"));
    EXPECT_OK(wm_memory_new(guest->store, 1, 1, WM_SHARED | WM_ADDRESS_64, &memory));
    EXPECT_OK(wm_store_checkpoint(guest->store));
    EXPECT_ERROR(guest_call(guest->instance, "run", 0), WM_ERROR_ARGUMENT, "under way");
    EXPECT_OK(wm_store_new(guest->engine, &other));
    EXPECT_OK(wm_memory_share(memory, other, &memory));
    EXPECT_ERROR(wm_store_restore(guest->store), WM_ERROR_UNSUPPORTED, "another store shares");
    EXPECT_ERROR(wm_store_checkpoint(other), WM_ERROR_UNSUPPORTED, "another store shares");
    EXPECT_ERROR(wm_store_checkpoint(guest->store), WM_ERROR_UNSUPPORTED, "another store shares");
    wm_store_free(other);
    EXPECT_OK(wm_store_restore(guest->store));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(without_restoring_the_secret_is_found_everywhere),
        GUEST_TEST(no_secret_reaches_the_next_request),
        GUEST_TEST(nor_on_a_system_that_falls_short),
        GUEST_TEST(nor_after_a_fork_or_a_later_checkpoint),
        GUEST_TEST(nor_from_scattered_pages),
        GUEST_TEST(nor_from_locked_memory),
        GUEST_TEST(what_is_newer_goes_and_what_is_older_stays),
        GUEST_TEST(a_heap_that_has_moved_comes_back),
        GUEST_TEST(a_task_between_two_slices_goes_on_from_there),
        GUEST_TEST(a_paused_call_keeps_its_callee),
        GUEST_TEST(descriptors_return_with_their_positions_and_flags),
        GUEST_TEST(what_cannot_be_taken_back_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
