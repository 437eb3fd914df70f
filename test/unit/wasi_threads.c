// wasi-threads as a host of the library sees it. test/cli/test_spawn.py has the guest's side.
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/instance/store.h"
#include "runtime/wasi/preview1/context.h"
#include "test/unit/support/guest.h"

// What a thread does. It calls the host first.
enum {
    RETURN,
    SPIN,
    TRAP,
    EXIT,
    READ,
    WORK,
};

enum {
    PAGE = 64 << 10,
    WORK_FUEL = 5 * 10000,
};

// clang-format off
static const char guest_text[] = WAT(
    (import "env" "memory" (memory 1 1 shared))
    (import "wasi" "thread-spawn" (func $spawn (param i32) (result i32)))
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
    (import "host" "note" (func $note))
    (table 100 funcref)
    (func (export "spawn") (param i32) (result i32) (call $spawn (local.get 0)))
    (func (export "close") (param i32) (result i32) (call $close (local.get 0)))
    (func (export "load") (param i32) (result i32) (i32.atomic.load (local.get 0)))
    (func (export "spin") (loop (br 0)))
    (func (export "fail") unreachable)
    (func $thread (export "wasi_thread_start") (param i32 i32)
        (call $note)
        (block (block (block (block (block (br_table 5 0 1 2 3 4 (local.get 1)))
            (loop (br 0)))
            unreachable)
            (call $exit (i32.const 7)))
            (i64.store (i32.const 0) (i64.const 0x1_0000_0010))
            (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
            (return))
        (local.set 1 (i32.const 10000))
        (loop (br_if 0 (local.tee 1 (i32.sub (local.get 1) (i32.const 1)))))));
// clang-format on

static atomic_int note_count;

static wm_error *note(wm_caller *caller, void *data, wm_raw *slots) {
    (void)slots;
    note_count += wm_store_data(wm_caller_store(caller)) == data;
    return NULL;
}

// ThreadSanitizer holds back the signal that would interrupt a guest.
static wm_wasi *load(Guest *guest, bool is_metered) {
    wm_config_set_no_signals(guest->config, true);
    wm_config_set_metered(guest->config, is_metered);
    guest_restart(guest);
    note_count = 0;
    wm_wasi *wasi = NULL;
    EXPECT_OK(wm_wasi_new(&wasi));
    wm_store_set_wasi(guest->store, wasi);
    wm_store_set_data(guest->store, guest, NULL);
    wm_linker_set_make_memories(guest->linker, true);
    EXPECT_OK(wm_linker_define_wasi(guest->linker));
    EXPECT_OK(wm_linker_define_wasi_threads(guest->linker));
    guest_define_raw(guest, "note", "", note, guest);
    EXPECT_OK(guest_instantiate(guest, guest_text));
    return wasi;
}

static void spawn(const Guest *guest, int32_t task) {
    int count = note_count;
    assert_true(guest_result(guest->instance, "spawn", task) > 0);
    while (note_count == count) {
        pause_microseconds(100);
    }
}

// A thread has a table, and gives its bytes back as it ends.
static void wait_until_used(const Guest *guest, uint64_t bytes) {
    while (wm_store_bytes_used(guest->store) != bytes) {
        pause_microseconds(100);
    }
}

static void a_host_must_ask_for_threads_and_memories(void **state) {
    Guest *guest = *state;
    EXPECT_OK(wm_linker_define_wasi(guest->linker));
    EXPECT_ERROR(guest_instantiate(guest, guest_text), WM_ERROR_LINK, "thread-spawn");
    EXPECT_ERROR(guest_instantiate(guest, guest_text), WM_ERROR_LINK, "memory");
}

static void threads_outlast_a_call_but_not_their_store(void **state) {
    Guest *guest = *state;
    load(guest, false);
    uint64_t alone = wm_store_bytes_used(guest->store);
    spawn(guest, SPIN);
    spawn(guest, SPIN);
    assert_int_equal(wm_store_bytes_used(guest->store), PAGE + 3 * (alone - PAGE));
    EXPECT_OK(wm_store_end_threads(guest->store));
    assert_int_equal(wm_store_bytes_used(guest->store), alone);
    spawn(guest, SPIN);
}

static void a_failure_is_given_once_and_the_store_goes_on(void **state) {
    Guest *guest = *state;
    load(guest, false);
    uint64_t alone = wm_store_bytes_used(guest->store);
    spawn(guest, SPIN);
    wm_error *error = guest_call(guest->instance, "spawn", TRAP);
    error = error != NULL ? error : guest_call(guest->instance, "spin", 0);
    wait_until_used(guest, alone);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 0)), "thread");
    assert_ptr_equal(wm_frame_instance(wm_error_frame(error, 0)), guest->instance);
    EXPECT_TRAP(error, WM_TRAP_UNREACHABLE);
    assert_false(wm_store_is_interrupted(guest->store));

    error = guest_call(guest->instance, "spawn", EXIT);
    wait_until_used(guest, alone);
    while (error == NULL && !wm_store_is_interrupted(guest->store)) {
        pause_microseconds(100);
    }
    error = error != NULL ? error : wm_store_end_threads(guest->store);
    assert_int_equal(wm_error_exit_status(error), 7);
    EXPECT_ERROR(error, WM_ERROR_EXIT, "");
    spawn(guest, RETURN);
    EXPECT_OK(wm_store_end_threads(guest->store));
}

static void a_trap_or_a_timeout_of_the_store_ends_its_threads(void **state) {
    Guest *guest = *state;
    load(guest, false);
    uint64_t alone = wm_store_bytes_used(guest->store);
    spawn(guest, SPIN);
    EXPECT_TRAP(guest_call(guest->instance, "fail", 0), WM_TRAP_UNREACHABLE);
    wait_until_used(guest, alone);
    spawn(guest, SPIN);
    EXPECT_OK(wm_store_set_timeout(guest->store, 1000000)); // while it has no call
    wait_until_used(guest, alone);
    EXPECT_OK(wm_store_end_threads(guest->store));
}

static void the_store_pays_for_its_threads(void **state) {
    enum {
        FUEL = 1000000,
        SPAWN_FUEL = 1000
    };
    Guest *guest = *state;
    load(guest, true);
    uint64_t alone = wm_store_bytes_used(guest->store);
    uint64_t spent[2];
    for (size_t round = 0; round < COUNT_OF(spent); round++) {
        wm_store_set_fuel(guest->store, FUEL);
        spawn(guest, WORK);
        wait_until_used(guest, alone);
        spent[round] = FUEL - wm_store_fuel(guest->store);
    }
    assert_in_range(spent[0], WORK_FUEL + SPAWN_FUEL, 2 * WORK_FUEL);
    assert_int_equal(spent[1], spent[0]);
    wm_error *error = guest_call(guest->instance, "spawn", SPIN);
    EXPECT_TRAP(error != NULL ? error : guest_call(guest->instance, "spin", 0),
                WM_TRAP_OUT_OF_FUEL);
}

static void a_checkpoint_keeps_the_fuel_that_threads_have_left(void **state) {
    Guest *guest = *state;
    load(guest, true);
    wm_store_set_fuel(guest->store, (uint64_t)2 * WORK_FUEL);
    spawn(guest, RETURN);
    EXPECT_OK(wm_store_end_threads(guest->store));
    EXPECT_OK(wm_store_checkpoint(guest->store));
    uint64_t left = wm_store_fuel(guest->store);
    EXPECT_TRAP(guest_call(guest->instance, "spin", 0), WM_TRAP_OUT_OF_FUEL);
    EXPECT_OK(wm_store_restore(guest->store));
    assert_int_equal(wm_store_fuel(guest->store), left);
}

static bool holds_a_file(wm_wasi *wasi) {
    lock_acquire(&wasi->lock);
    bool holds = wasi->descriptors.held_files != NULL;
    lock_release(&wasi->lock);
    return holds;
}

static void a_read_keeps_a_file_that_another_thread_closes(void **state) {
    Guest *guest = *state;
    wm_wasi *wasi = load(guest, false);
    uint64_t alone = wm_store_bytes_used(guest->store);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    EXPECT_OK(wm_wasi_set_descriptor(wasi, WM_STDIN, ends[0]));
    int duplicate = wasi->descriptors.items[WM_STDIN].file.descriptor;
    spawn(guest, READ);
    while (!holds_a_file(wasi)) {
        pause_microseconds(100);
    }
    assert_int_equal(guest_result(guest->instance, "close", WM_STDIN), 0);
    assert_int_equal(guest_result(guest->instance, "close", WM_STDIN), WASI_EBADF);
    assert_true(fcntl(duplicate, F_GETFD) >= 0);
    assert_int_equal(write(ends[1], "!", 1), 1);
    wait_until_used(guest, alone);
    assert_int_equal(guest_result(guest->instance, "load", 16), '!');
    assert_true(fcntl(duplicate, F_GETFD) < 0 && errno == EBADF);
    close(ends[0]);
    close(ends[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(a_host_must_ask_for_threads_and_memories),
        GUEST_TEST(threads_outlast_a_call_but_not_their_store),
        GUEST_TEST(a_failure_is_given_once_and_the_store_goes_on),
        GUEST_TEST(a_trap_or_a_timeout_of_the_store_ends_its_threads),
        GUEST_TEST(the_store_pays_for_its_threads),
        GUEST_TEST(a_checkpoint_keeps_the_fuel_that_threads_have_left),
        GUEST_TEST(a_read_keeps_a_file_that_another_thread_closes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
