// WASI as a host of the library sets it up. test/cli/test_wasi.py checks the functions themselves.

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/wasi/preview1/cookies.h"
#include "wasm/support/basics.h"
#include "wasmunch.h"

#include <cmocka.h>

#define OK(call) assert_null(call)

// Each export gives a count or a descriptor, or else the negated error.
static const char guest_text[] =
    "(import \"wasi_snapshot_preview1\" \"fd_read\" (func $read (type $move)))"
    "(import \"wasi_snapshot_preview1\" \"fd_write\" (func $write (type $move)))"
    "(import \"wasi_snapshot_preview1\" \"fd_close\" (func $close (param i32) (result i32)))"
    "(import \"wasi_snapshot_preview1\" \"path_open\""
    "  (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))"
    "(import \"wasi_snapshot_preview1\" \"fd_pwrite\""
    "  (func $write_at (param i32 i32 i32 i64 i32) (result i32)))"
    "(import \"wasi_snapshot_preview1\" \"fd_filestat_set_size\""
    "  (func $resize (param i32 i64) (result i32)))"
    "(type $move (func (param i32 i32 i32 i32) (result i32)))"
    "(memory (export \"memory\") 1)"
    "(data (i32.const 8) \"\\20\\00\\00\\00\\06\\00\\00\\00\\26\\00\\00\\00\\06\\00\\00\\00\")"
    "(data (i32.const 32) \"hello world.\")"
    "(func $outcome (param i32) (result i32)"
    "  (select (i32.sub (i32.const 0) (local.get 0)) (i32.load (i32.const 0)) (local.get 0)))"
    "(func (export \"read\") (param i32) (result i32)"
    "  (call $outcome (call $read (local.get 0) (i32.const 8) (i32.const 2) (i32.const 0))))"
    "(func (export \"write\") (param i32) (result i32)"
    "  (call $outcome (call $write (local.get 0) (i32.const 8) (i32.const 2) (i32.const 0))))"
    "(func (export \"write_far\") (param i32) (result i32)"
    "  (call $outcome"
    "    (call $write_at (local.get 0) (i32.const 8) (i32.const 2) (i64.const 99) (i32.const 0))))"
    "(func (export \"lengthen\") (param i32) (result i32)"
    "  (i32.sub (i32.const 0) (call $resize (local.get 0) (i64.const 99))))"
    "(func (export \"close\") (param i32) (result i32)"
    "  (i32.sub (i32.const 0) (call $close (local.get 0))))"
    "(func (export \"truncate_d\") (param i32) (result i32)"
    "  (call $outcome (call $open (local.get 0) (i32.const 0) (i32.const 42) (i32.const 1)"
    "    (i32.const 8) (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 0))))"
    "(data (i32.const 64) \"dev/stdout\")"
    "(func (export \"open_stdout\") (param i32) (result i32)"
    "  (call $outcome (call $open (local.get 0) (i32.const 1) (i32.const 64) (i32.const 10)"
    "    (i32.const 0) (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 0))))"
    "(func (export \"open_dot\") (param i32) (result i32)"
    "  (call $outcome (call $open (local.get 0) (i32.const 0) (i32.const 43) (i32.const 1)"
    "    (i32.const 0) (i64.const 0) (i64.const 0) (i32.const 0) (i32.const 0))))";

enum {
    TEXT_ADDRESS = 32,
    TEXT_SIZE = 12,
    FIRST_FOLDER = 3,
};

typedef struct Guest {
    wm_store *store;
    wm_wasi *wasi; // the store's
    wm_instance *instance;
    int pipe[2];
} Guest;

static void start_guest(Guest *guest, const wm_config *config) {
    wm_engine *engine = NULL;
    wm_module *module = NULL;
    wm_linker *linker = NULL;
    OK(wm_engine_new(config, &engine));
    OK(wm_module_read(engine, guest_text, strlen(guest_text), &module));
    OK(wm_linker_new(engine, &linker));
    OK(wm_linker_define_wasi(linker));
    OK(wm_store_new(engine, &guest->store));
    OK(wm_wasi_new(&guest->wasi));
    wm_store_set_wasi(guest->store, guest->wasi);
    OK(wm_linker_instantiate(linker, guest->store, module, &guest->instance));
    wm_linker_free(linker);
    wm_module_free(module);
    wm_engine_free(engine);
}

static int set_up(void **state) {
    Guest *guest = *state = test_calloc(1, sizeof *guest);
    start_guest(guest, NULL);
    return pipe(guest->pipe);
}

static int tear_down(void **state) {
    Guest *guest = *state;
    wm_store_free(guest->store);
    close(guest->pipe[0]);
    close(guest->pipe[1]);
    test_free(guest);
    return 0;
}

static wm_error *try_call(const Guest *guest, const char *name, int descriptor, wm_value *result) {
    wm_value argument = wm_i32(descriptor);
    return wm_func_call(wm_instance_func(guest->instance, name), &argument, 1, result, 1);
}

static int call(const Guest *guest, const char *name, int descriptor) {
    wm_value result;
    OK(try_call(guest, name, descriptor, &result));
    return result.i32;
}

static void by_default_the_guest_sees_nothing(void **state) {
    assert_int_equal(call(*state, "read", WM_STDIN), 0);
    assert_int_equal(call(*state, "write", WM_STDOUT), TEXT_SIZE);
    assert_int_equal(call(*state, "write", WM_STDIN), -WASI_EBADF);
    assert_int_equal(call(*state, "open_dot", FIRST_FOLDER), -WASI_EBADF);
}

typedef struct Capture {
    char text[TEXT_SIZE + 4];
    size_t size;
} Capture;

static ptrdiff_t capture(void *data, const void *bytes, size_t size) {
    Capture *output = data;
    size_t taken = MIN(size, sizeof output->text - output->size);
    memcpy(output->text + output->size, bytes, taken);
    output->size += taken;
    return taken > 0 ? (ptrdiff_t)taken : -ENOSPC;
}

static void output_callback_may_write_short_and_fail(void **state) {
    Guest *guest = *state;
    Capture output = {0};
    wm_wasi_set_output(guest->wasi, WM_STDERR, capture, &output);
    assert_int_equal(call(guest, "write", WM_STDERR), TEXT_SIZE);
    assert_int_equal(call(guest, "write", WM_STDERR), 4);
    assert_int_equal(call(guest, "write", WM_STDERR), -WASI_ENOSPC);
    assert_memory_equal(output.text, "hello world.hell", sizeof output.text);
}

static ptrdiff_t supply(void *data, void *buffer, size_t size) {
    memset(buffer, *(char *)data, size);
    return 2;
}

static void input_callback_fills_guest_memory(void **state) {
    Guest *guest = *state;
    wm_wasi_set_input(guest->wasi, supply, "x");
    assert_int_equal(call(guest, "read", WM_STDIN), 2);
    const uint8_t *memory = wm_memory_data(wm_instance_memory(guest->instance, "memory"));
    assert_memory_equal(memory + TEXT_ADDRESS, "xx", 2);
}

static void descriptor_is_duplicated(void **state) {
    Guest *guest = *state;
    OK(wm_wasi_set_descriptor(guest->wasi, WM_STDOUT, guest->pipe[1]));
    close(guest->pipe[1]);
    guest->pipe[1] = -1;
    assert_int_equal(call(guest, "write", WM_STDOUT), TEXT_SIZE);
    assert_int_equal(call(guest, "close", WM_STDOUT), 0);
    char text[TEXT_SIZE + 1];
    assert_int_equal(read(guest->pipe[0], text, sizeof text), TEXT_SIZE);
    assert_int_equal(read(guest->pipe[0], text, sizeof text), 0);
}

static void guest_cannot_close_an_inherited_stream(void **state) {
    Guest *guest = *state;
    OK(wm_wasi_inherit_streams(guest->wasi));
    assert_int_equal(call(guest, "close", WM_STDERR), 0);
    assert_int_equal(call(guest, "write", WM_STDERR), -WASI_EBADF);
    assert_true(fcntl(STDERR_FILENO, F_GETFD) >= 0);
}

static void given_stream_is_closed_by_the_guest_alone(void **state) {
    Guest *guest = *state;
    int input = dup(STDIN_FILENO);
    signal(SIGPIPE, SIG_IGN);
    dup2(guest->pipe[0], STDIN_FILENO);
    close(guest->pipe[0]);
    guest->pipe[0] = input;

    wm_wasi *unused = NULL;
    OK(wm_wasi_new(&unused));
    OK(wm_wasi_give_stream(unused, WM_STDIN));
    wm_wasi_free(unused);
    assert_int_equal(write(guest->pipe[1], "x", 1), 1);

    OK(wm_wasi_give_stream(guest->wasi, WM_STDIN));
    assert_int_equal(call(guest, "close", WM_STDIN), 0);
    assert_int_equal(write(guest->pipe[1], "x", 1), -1);
    char byte = 0;
    assert_int_equal(read(STDIN_FILENO, &byte, 1), 0);
    dup2(input, STDIN_FILENO);
}

static void broken_pipe_does_not_end_the_host(void **state) {
    Guest *guest = *state;
    signal(SIGPIPE, SIG_DFL);
    OK(wm_wasi_set_descriptor(guest->wasi, WM_STDOUT, guest->pipe[1]));
    close(guest->pipe[0]);
    guest->pipe[0] = -1;
    assert_int_equal(call(guest, "write", WM_STDOUT), -WASI_EPIPE);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGPIPE));
}

// Nothing may be printed under the limit, since the output can be a file.
static void limit_on_file_size_does_not_end_the_host(void **state) {
    Guest *guest = *state;
    FILE *file = tmpfile();
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max});
    wm_store_free(guest->store);
    start_guest(guest, NULL);
    OK(wm_wasi_set_descriptor(guest->wasi, WM_STDOUT, fileno(file)));
    int outcomes[] = {call(guest, "write", WM_STDOUT), call(guest, "write_far", WM_STDOUT),
                      call(guest, "lengthen", WM_STDOUT)};
    setrlimit(RLIMIT_FSIZE, &limit);
    fclose(file);
    for (size_t index = 0; index < COUNT_OF(outcomes); index++) {
        assert_int_equal(outcomes[index], -WASI_EFBIG);
    }
}

static void descriptors_are_limited(void **state) {
    Guest *guest = *state;
    OK(wm_wasi_add_folder(guest->wasi, TEST_FOLDER, "/", WM_READ_ONLY));
    wm_wasi_set_descriptor_limit(guest->wasi, FIRST_FOLDER + 2);
    assert_int_equal(call(guest, "open_dot", FIRST_FOLDER), FIRST_FOLDER + 1);
    assert_int_equal(call(guest, "open_dot", FIRST_FOLDER), -WASI_EMFILE);
    assert_int_equal(call(guest, "close", WM_STDIN), 0);
    assert_int_equal(call(guest, "open_dot", FIRST_FOLDER), WM_STDIN);
}

static void open_past_the_limit_truncates_nothing(void **state) {
    Guest *guest = *state;
    char path[] = "/tmp/wasmunch-XXXXXX/d";
    *strrchr(path, '/') = '\0';
    OK(wm_wasi_add_folder(guest->wasi, mkdtemp(path), "/", WM_READ_WRITE));
    path[strlen(path)] = '/';
    int file = creat(path, S_IRWXU);
    assert_int_equal(write(file, "old", 3), 3);

    wm_wasi_set_descriptor_limit(guest->wasi, FIRST_FOLDER + 1);
    assert_int_equal(call(guest, "truncate_d", FIRST_FOLDER), -WASI_EMFILE);
    assert_int_equal(lseek(file, 0, SEEK_END), 3);
    wm_wasi_set_descriptor_limit(guest->wasi, FIRST_FOLDER + 2);
    assert_int_equal(call(guest, "truncate_d", FIRST_FOLDER), FIRST_FOLDER + 1);
    assert_int_equal(lseek(file, 0, SEEK_END), 0);
    assert_int_equal(close(file) | unlink(path), 0);
    *strrchr(path, '/') = '\0';
    assert_int_equal(rmdir(path), 0);
}

// As in a spool folder: each pass sees the same ten files, and ten that are gone by the next.
static void cookies_of_files_that_are_gone_do_not_pile_up(void **state) {
    (void)state;
    Cookies cookies = {0};
    for (int64_t pass = 1; pass <= 10000; pass++) {
        cookies_rewind(&cookies);
        for (int64_t index = 0; index < 20; index++) {
            int64_t position = index < 10 ? index + 1 : (pass << 32) + index;
            uint64_t cookie = 0;
            assert_int_equal(cookies_find_or_add(&cookies, position, &cookie), WASI_SUCCESS);
            assert_int_equal(cookies_position(&cookies, cookie), position);
            assert_in_range(cookie, 1, index < 10 ? 10 : 20000);
        }
    }
    cookies_free(&cookies);
}

static void *interrupt(void *store) {
    wm_store_interrupt(store);
    return NULL;
}

// The interruption lands before, at or during the read by turns, and must never be lost.
static void interruption_wakes_a_read(void **state) {
    Guest *guest = *state;
    OK(wm_wasi_set_descriptor(guest->wasi, WM_STDIN, guest->pipe[0]));
    for (int round = 0; round < 200; round++) {
        pthread_t thread;
        wm_value result;
        assert_int_equal(pthread_create(&thread, NULL, interrupt, guest->store), 0);
        wm_error *error = try_call(guest, "read", WM_STDIN, &result);
        pthread_join(thread, NULL);
        assert_non_null(error);
        assert_int_equal(wm_error_trap(error), WM_TRAP_INTERRUPTED);
        wm_error_free(error);
        wm_store_clear_interrupt(guest->store);
    }
    assert_int_equal(write(guest->pipe[1], "abc", 3), 3);
    assert_int_equal(call(guest, "read", WM_STDIN), 3);
}

static void expect_error(wm_error *error, wm_error_kind kind) {
    assert_non_null(error);
    assert_int_equal(wm_error_code(error), kind);
    wm_error_free(error);
}

static void path_of_a_stream_leads_to_the_guests_own(void **state) {
    Guest *guest = *state;
    Capture output = {0};
    wm_wasi_set_output(guest->wasi, WM_STDOUT, capture, &output);
    OK(wm_wasi_add_folder(guest->wasi, "/dev", "devices", WM_READ_ONLY));
    OK(wm_wasi_add_alias(guest->wasi, "devices", "./dev/"));
    int root = FIRST_FOLDER + 1;
    assert_int_equal(call(guest, "write", call(guest, "open_stdout", root)), TEXT_SIZE);
    assert_string_equal(output.text, "hello world.");

    assert_int_equal(call(guest, "open_dot", root), -WASI_ENOENT);
    assert_int_equal(call(guest, "close", FIRST_FOLDER), 0);
    assert_int_equal(call(guest, "open_stdout", root), -WASI_ENOENT);
}

static void socket_is_duplicated(void **state) {
    Guest *guest = *state;
    int ends[2];
    uint32_t number = 0;
    char text[TEXT_SIZE + 1];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    OK(wm_wasi_add_socket(guest->wasi, ends[0], &number));
    assert_int_equal(close(ends[0]), 0);
    assert_int_equal(call(guest, "write", (int)number), TEXT_SIZE);
    assert_int_equal(call(guest, "close", (int)number), 0);
    assert_int_equal(recv(ends[1], text, sizeof text, MSG_WAITALL), TEXT_SIZE);
    close(ends[1]);
}

static void mistakes_of_the_host_are_errors(void **state) {
    Guest *guest = *state;
    wm_value result;
    expect_error(wm_wasi_add_variable(guest->wasi, "A=B", "C"), WM_ERROR_ARGUMENT);
    expect_error(wm_wasi_set_descriptor(guest->wasi, WM_STDIN, -1), WM_ERROR_SYSTEM);
    expect_error(wm_wasi_add_folder(guest->wasi, TEST_FOLDER "/unit/wasi.c", "/", WM_READ_ONLY),
                 WM_ERROR_SYSTEM);
    expect_error(wm_wasi_add_alias(guest->wasi, "missing", "other"), WM_ERROR_ARGUMENT);
    expect_error(wm_wasi_add_socket(guest->wasi, guest->pipe[0], NULL), WM_ERROR_SYSTEM);
    wm_store_set_wasi(guest->store, NULL);
    expect_error(try_call(guest, "write", WM_STDOUT, &result), WM_ERROR_TRAP);
}

// The paths are relative because qemu gives a program another root.
static void guest_that_could_write_the_cache_is_stopped(void **state) {
    Guest *guest = *state;
    char scratch[] = "/tmp/wasmunch-XXXXXX";
    wm_config *config = NULL;
    wm_value result;
    assert_int_equal(chdir(mkdtemp(scratch)), 0);
    assert_int_equal(mkdir("box", S_IRWXU), 0);
    OK(wm_config_new(&config));
    OK(wm_config_set_cache(config, "cache", 0));
    wm_store_free(guest->store);
    start_guest(guest, config);
    wm_config_free(config);

    OK(wm_wasi_add_folder(guest->wasi, ".", "seen", WM_READ_ONLY));
    OK(wm_wasi_add_folder(guest->wasi, "box", "box", WM_READ_WRITE));
    assert_int_equal(call(guest, "write", WM_STDOUT), TEXT_SIZE);
    assert_true(wm_wasi_can_change(guest->wasi, "box/new/../../cache"));
    assert_false(wm_wasi_can_change(guest->wasi, "box/../cache"));
    OK(wm_wasi_add_folder(guest->wasi, ".", "written", WM_READ_WRITE));
    expect_error(try_call(guest, "write", WM_STDOUT, &result), WM_ERROR_ARGUMENT);
    expect_error(try_call(guest, "open_dot", FIRST_FOLDER, &result), WM_ERROR_ARGUMENT);
    assert_int_equal(rmdir("box") | rmdir("cache") | chdir("/") | rmdir(scratch), 0);
}

int main(void) {
#define GUEST_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        GUEST_TEST(by_default_the_guest_sees_nothing),
        GUEST_TEST(output_callback_may_write_short_and_fail),
        GUEST_TEST(input_callback_fills_guest_memory),
        GUEST_TEST(descriptor_is_duplicated),
        GUEST_TEST(guest_cannot_close_an_inherited_stream),
        GUEST_TEST(given_stream_is_closed_by_the_guest_alone),
        GUEST_TEST(broken_pipe_does_not_end_the_host),
        GUEST_TEST(limit_on_file_size_does_not_end_the_host),
        GUEST_TEST(descriptors_are_limited),
        GUEST_TEST(open_past_the_limit_truncates_nothing),
        cmocka_unit_test(cookies_of_files_that_are_gone_do_not_pile_up),
        GUEST_TEST(interruption_wakes_a_read),
        GUEST_TEST(path_of_a_stream_leads_to_the_guests_own),
        GUEST_TEST(socket_is_duplicated),
        GUEST_TEST(mistakes_of_the_host_are_errors),
        GUEST_TEST(guest_that_could_write_the_cache_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
