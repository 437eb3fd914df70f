// An engine without signals, in a host that owns every handler.
#include <fcntl.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "test/unit/support/guest.h"

// "fail" ends in the trap that its argument picks from `traps`.
// clang-format off
static const char text[] = WAT(
    (type $box (struct (field i32)))
    (type $list (array i8))
    (type $call (func))
    (type $shorts (array i16))
    (import "host" "pause" (func $pause))
    (memory 1 1 shared)
    (table 1 funcref)
    (tag $oops)
    (global $box (mut (ref null $box)) (ref.null $box))
    (global $list (mut (ref null $list)) (ref.null $list))
    (global $call (mut (ref null $call)) (ref.null $call))
    (global $shorts (mut (ref null $shorts)) (ref.null $shorts))
    (func $fail (param $way i32) (param $zero i32) (result i32)
        (block (block (block (block (block (block (block (block (block
            (br_table 0 1 2 3 4 5 6 7 8 (local.get $way)))
            unreachable)
            (return (i32.load offset=65533 (local.get $zero))))
            (return (i32.div_u (i32.const 1) (local.get $zero))))
            (return (struct.get $box 0 (global.get $box))))
            (return (array.len (global.get $list))))
            (call_ref $call (global.get $call)))
            (drop (ref.cast (ref $box) (global.get $box))))
            (call_indirect (local.get $zero)))
        (call $fail (local.get $way) (local.get $zero))
        (i32.add (i32.const 1)))
    (func (export "fail") (param i32) (drop (call $fail (local.get 0) (i32.const 0))))
    (func (export "inverse") (param i32) (result i32)
        (call $pause)
        (i32.reinterpret_f32 (f32.div (f32.const 1) (f32.convert_i32_s (local.get 0)))))
    (func (export "loop") (loop (br 0)))
    (func (export "dispatch") (local $next i32)
        (loop $goto (block (block (br_table 0 1 (local.get $next)))
            (local.set $next (i32.const 1)) (br $goto))
            (local.set $next (i32.const 0)) (br $goto)))
    (func $tail (export "tail") (return_call $tail))
    (func $tree (param i32)
        (if (local.get 0) (then (call $tree (i32.sub (local.get 0) (i32.const 1)))
                                (call $tree (i32.sub (local.get 0) (i32.const 1))))))
    (func (export "tree") (call $tree (i32.const 100)))
    (func (export "throw") (loop (try_table (catch_all 0) (throw $oops))))
    (func (export "wait") (drop (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1))))
    (func (export "fill")
        (global.set $shorts (array.new $shorts (i32.const 1) (i32.const 1500000000)))
        unreachable)
    (func (export "nap") (result i32)
        (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const 25000000)))
    (func (export "pause-count") (param i32) (result i32)
        (call $pause)
        (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
        (local.get 0)));
// clang-format on

static const wm_trap traps[] = {
    WM_TRAP_UNREACHABLE,    WM_TRAP_MEMORY_OUT_OF_BOUNDS,
    WM_TRAP_DIVIDE_BY_ZERO, WM_TRAP_NULL_STRUCTURE,
    WM_TRAP_NULL_ARRAY,     WM_TRAP_NULL_FUNCTION,
    WM_TRAP_CAST_FAILURE,   WM_TRAP_UNINITIALIZED_ELEMENT,
    WM_TRAP_STACK_OVERFLOW,
};
static const int library_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGURG};
static const uint64_t soon = 5000000; // in nanoseconds

static void (*on_pause)(wm_store *store);

static wm_error *run_pause(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    (void)slots;
    if (on_pause != NULL) {
        on_pause(wm_caller_store(caller));
    }
    return NULL;
}

static Guest open_guest(bool no_signals, bool is_lazy) {
    Guest guest = {0};
    EXPECT_OK(wm_config_new(&guest.config));
    wm_config_set_no_signals(guest.config, no_signals);
    wm_config_set_lazy(guest.config, is_lazy);
    wm_config_set_eager_limit(guest.config, 0);
    guest_restart(&guest);
    guest_define_raw(&guest, "pause", "", run_pause, NULL);
    EXPECT_OK(guest_instantiate(&guest, text));
    return guest;
}

static void close_guest(const Guest *guest) {
    wm_store_free(guest->store);
    wm_linker_free(guest->linker);
    wm_engine_free(guest->engine);
    wm_config_free(guest->config);
}

static void expect_every_trap(const Guest *guest) {
    for (size_t way = 0; way < COUNT_OF(traps); way++) {
        EXPECT_TRAP(guest_call(guest->instance, "fail", (int32_t)way), traps[way]);
    }
}

static void expect_timeout(const Guest *guest, const char *name) {
    EXPECT_OK(wm_store_set_timeout(guest->store, soon));
    EXPECT_TRAP(guest_call(guest->instance, name, 0), WM_TRAP_INTERRUPTED);
    EXPECT_OK(wm_store_set_timeout(guest->store, WM_UNLIMITED));
}

static void expect_every_timeout(const Guest *guest) {
    static const char *const names[] = {"loop",  "dispatch", "tail", "tree",
                                        "throw", "wait",     "fill"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        expect_timeout(guest, names[index]);
    }
}

static void report_crash(int number) {
    _exit(128 + number);
}

// As a crash reporter does that is turned on after the first store: it passes nothing on.
static void the_host_installs_every_handler_later(void **state) {
    (void)state;
    struct sigaction before[COUNT_OF(library_signals)];
    for (size_t index = 0; index < COUNT_OF(library_signals); index++) {
        sigaction(library_signals[index], NULL, &before[index]);
    }
    Guest guests[] = {open_guest(true, false), open_guest(true, true)};
    expect_timeout(&guests[0], "loop");
    for (size_t index = 0; index < COUNT_OF(library_signals); index++) {
        struct sigaction replaced;
        sigaction(library_signals[index], &(struct sigaction){.sa_handler = report_crash},
                  &replaced);
        assert_ptr_equal(replaced.sa_handler, before[index].sa_handler);
    }
    for (size_t index = 0; index < COUNT_OF(guests); index++) {
        expect_every_trap(&guests[index]);
        expect_every_timeout(&guests[index]);
        assert_int_equal(guest_result(guests[index].instance, "nap", 0), 2);
        close_guest(&guests[index]);
    }
    for (size_t index = 0; index < COUNT_OF(library_signals); index++) {
        sigaction(library_signals[index], &before[index], NULL);
    }
}

static void *run_with_signals_blocked(void *guest) {
    sigset_t set;
    stack_t before;
    sigaltstack(NULL, &before);
    sigfillset(&set);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    expect_every_trap(guest);
    expect_every_timeout(guest);

    sigset_t pending;
    stack_t after;
    sigpending(&pending);
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    for (size_t index = 0; index < COUNT_OF(library_signals); index++) {
        assert_true(sigismember(&set, library_signals[index]));
        assert_false(sigismember(&pending, library_signals[index]));
    }
    sigaltstack(NULL, &after);
    assert_ptr_equal(after.ss_sp, before.ss_sp);
    return NULL;
}

static void a_thread_keeps_its_mask_and_gets_no_signal_stack(void **state) {
    (void)state;
    Guest guest = open_guest(true, false);
    join_thread(start_thread(run_with_signals_blocked, &guest));
    close_guest(&guest);
}

static void unmask_exceptions(wm_store *store) {
    (void)store;
    feenableexcept(FE_DIVBYZERO);
}

static void interrupt_and_clear(wm_store *store) {
    wm_store_interrupt(store);
    wm_store_clear_interrupt(store);
}

static void the_host_changes_the_mode_the_flag_and_the_stack(void **state) {
    (void)state;
    Guest guest = open_guest(true, false);
    on_pause = unmask_exceptions;
    for (int round = 0; round < 2; round++) {
        assert_int_equal(guest_result(guest.instance, "inverse", 0), 0x7f800000);
    }
    fedisableexcept(FE_DIVBYZERO);
    on_pause = interrupt_and_clear;
    assert_int_equal(guest_result(guest.instance, "pause-count", 10), 0);
    on_pause = NULL;
    for (uint64_t size = 16 << 20; size >= 64 << 10; size /= 4) {
        wm_store_set_limit(guest.store, WM_LIMIT_STACK_BYTES, size);
        expect_every_trap(&guest);
    }
    close_guest(&guest);
}

// Standard input is an empty pipe, output is one that nobody reads, and "fifo" has no other end.
static void blocking_calls_of_wasi_stop(void **state) {
    (void)state;
    char folder[] = "/tmp/wasmunch-XXXXXX";
    char fifo[sizeof folder + sizeof "/fifo"];
    int input[2];
    int output[2];
    assert_non_null(mkdtemp(folder));
    snprintf(fifo, sizeof fifo, "%s/fifo", folder);
    assert_int_equal(mkfifo(fifo, 0600) | pipe(input) | pipe(output), 0);

    Guest guest = open_guest(true, false);
    wm_wasi *wasi = NULL;
    EXPECT_OK(wm_wasi_new(&wasi));
    EXPECT_OK(wm_wasi_set_descriptor(wasi, WM_STDIN, input[0]));
    EXPECT_OK(wm_wasi_set_descriptor(wasi, WM_STDOUT, output[1]));
    EXPECT_OK(wm_wasi_add_folder(wasi, folder, "/", WM_READ_WRITE));
    wm_store_set_wasi(guest.store, wasi);
    EXPECT_OK(wm_linker_define_wasi(guest.linker));
    LOAD_WAT(&guest,
        (type $io (func (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "fd_read" (func $read (type $io)))
        (import "wasi_snapshot_preview1" "fd_write" (func $write (type $io)))
        (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (type $io)))
        (import "wasi_snapshot_preview1" "path_open"
            (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
        (memory 40)
        (data (i32.const 16) "fifo")
        (func $prepare (i64.store (i32.const 0) (i64.const 0x20000000001000)))
        (func (export "read") (result i32) (call $prepare)
            (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
            (i32.load (i32.const 8)))
        (func (export "write") (call $prepare)
            (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
        (func (export "sleep")
            (i32.store (i32.const 80) (i32.const 1))
            (i64.store (i32.const 88) (i64.const 3600000000000))
            (drop (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 8))))
        (func (export "open")
            (drop (call $open (i32.const 3) (i32.const 0) (i32.const 16) (i32.const 4) (i32.const 0)
                (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 8)))));
    static const char *const names[] = {"read", "write", "sleep", "open"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        expect_timeout(&guest, names[index]);
    }
    assert_int_equal(write(input[1], "abc", 3), 3);
    assert_int_equal(guest_result(guest.instance, "read", 0), 3);
    close_guest(&guest);
    assert_int_equal(close(input[0]) | close(input[1]) | close(output[0]) | close(output[1]), 0);
    assert_int_equal(unlink(fifo) | rmdir(folder), 0);
}

static void expect_same_backtrace(const Guest *first, const Guest *second, size_t way) {
    wm_error *errors[] = {guest_call(first->instance, "fail", (int32_t)way),
                          guest_call(second->instance, "fail", (int32_t)way)};
    assert_string_equal(wm_error_message(errors[0]), wm_error_message(errors[1]));
    assert_int_equal(wm_error_frame_count(errors[0]), wm_error_frame_count(errors[1]));
    assert_true(wm_error_frame_count(errors[0]) >= 2);
    for (size_t index = 0; index < wm_error_frame_count(errors[0]); index++) {
        const wm_frame *frames[] = {wm_error_frame(errors[0], index),
                                    wm_error_frame(errors[1], index)};
        assert_int_equal(wm_frame_function(frames[0]), wm_frame_function(frames[1]));
        assert_int_equal(wm_frame_module_offset(frames[0]), wm_frame_module_offset(frames[1]));
    }
    wm_error_free(errors[0]);
    wm_error_free(errors[1]);
}

static void *run_both_kinds(void *data) {
    const Guest *guests = data;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (size_t way = 0; way < COUNT_OF(traps); way++) {
        expect_same_backtrace(&guests[0], &guests[1], way);
    }
    expect_timeout(&guests[1], "loop");
    expect_timeout(&guests[0], "loop");
    return NULL;
}

// Gives a module of `to` from a compiled file of `from`.
static void instantiate_compiled(const Guest *from, Guest *to) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    wm_module *module = NULL;
    EXPECT_OK(wm_module_serialize(wm_instance_module(from->instance), &bytes, &size));
    EXPECT_OK(wm_module_deserialize(to->engine, bytes, size, &module));
    EXPECT_OK(wm_linker_instantiate(to->linker, to->store, module, &to->instance));
    wm_module_free(module);
    wm_buffer_free(bytes);
}

// This comes last, since it installs the library's handlers.
static void both_kinds_of_engine_share_threads_and_files(void **state) {
    (void)state;
    Guest guests[] = {open_guest(true, false), open_guest(false, false)};
    join_thread(start_thread(run_both_kinds, guests));
    instantiate_compiled(&guests[1], &guests[0]);
    join_thread(start_thread(run_with_signals_blocked, &guests[0]));
    instantiate_compiled(&guests[0], &guests[1]);
    expect_every_trap(&guests[1]);
    expect_every_timeout(&guests[1]);
    close_guest(&guests[0]);
    close_guest(&guests[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_installs_every_handler_later),
        cmocka_unit_test(a_thread_keeps_its_mask_and_gets_no_signal_stack),
        cmocka_unit_test(the_host_changes_the_mode_the_flag_and_the_stack),
        cmocka_unit_test(blocking_calls_of_wasi_stop),
        cmocka_unit_test(both_kinds_of_engine_share_threads_and_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
