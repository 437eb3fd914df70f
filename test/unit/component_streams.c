// WASI's streams under a host's event loop, through a component that exports what it imports. A
// call that blocked the thread would hang these tests.
#include <fcntl.h>
#include <unistd.h>

#include "runtime/component/wasi/streams.h"
#include "test/unit/support/guest.h"

// clang-format off
#define RESOURCE(name) "(export \"" name "\" (type $" name " (sub resource)))"
#define USE(name) "(export \"" name "\" (type $" name " (eq $outer-" name ")))"
#define ALIAS(instance, name) "(alias export $" instance " \"" name "\" (type $outer-" name "))"
#define METHOD(resource, name, parameters, result)                                              \
    "(export \"[method]" resource "." name "\" (func (param \"self\" (borrow $" resource "))"   \
    parameters "(result (result " result " (error $stream-error)))))"
#define OUTCOME "(future (result (error $error-code)))"

static const char component_text[] =
    "(component"
    "(import \"wasi:io/error@0.2.0\" (instance $error" RESOURCE("error") "))"
    ALIAS("error", "error")
    "(import \"wasi:io/streams@0.2.0\" (instance $streams"
        USE("error") RESOURCE("input-stream") RESOURCE("output-stream")
        "(type $cases (variant (case \"last-operation-failed\" (own $error)) (case \"closed\")))"
        "(export \"stream-error\" (type $stream-error (eq $cases)))"
        METHOD("input-stream", "read", "(param \"len\" u64)", "(list u8)")
        METHOD("input-stream", "blocking-read", "(param \"len\" u64)", "(list u8)")
        METHOD("output-stream", "write", "(param \"contents\" (list u8))", "")
        METHOD("output-stream", "blocking-write-and-flush", "(param \"contents\" (list u8))", "")
    "))"
    ALIAS("streams", "input-stream") ALIAS("streams", "output-stream")
    "(import \"wasi:cli/stdin@0.2.0\" (instance $stdin" USE("input-stream")
        "(export \"get-stdin\" (func (result (own $input-stream))))))"
    "(import \"wasi:cli/stdout@0.2.0\" (instance $stdout" USE("output-stream")
        "(export \"get-stdout\" (func (result (own $output-stream))))))"
    "(import \"wasi:cli/types@0.3.0\" (instance $types"
        "(type $codes (enum \"io\" \"illegal-byte-sequence\" \"pipe\"))"
        "(export \"error-code\" (type (eq $codes)))))"
    ALIAS("types", "error-code")
    "(import \"wasi:cli/stdin@0.3.0\" (instance $source" USE("error-code")
        "(export \"read-via-stream\" (func (result (tuple (stream u8) " OUTCOME "))))))"
    "(import \"wasi:cli/stdout@0.3.0\" (instance $sink" USE("error-code")
        "(export \"write-via-stream\" (func (param \"data\" (stream u8)) (result " OUTCOME ")))))"
    "(export \"streams\" (instance $streams))"
    "(export \"stdin\" (instance $stdin)) (export \"stdout\" (instance $stdout))"
    "(export \"source\" (instance $source)) (export \"sink\" (instance $sink)))";
// clang-format on

#define READ "[method]input-stream.read"
#define BLOCKING_READ "[method]input-stream.blocking-read"
#define WRITE_NOW "[method]output-stream.write"
#define WRITE "[method]output-stream.blocking-write-and-flush"

enum {
    STREAM_ERROR_CLOSED = 1,
    ERROR_CODE_PIPE = 2,
    MORE_THAN_A_PIPE_HOLDS = 2 << 20,
};

typedef struct Host {
    wm_engine *engine;
    wm_store *store;
    wm_component_instance *instance;
    wm_wasi *wasi;
    int pipe[2];
    bool has_result;
    wm_val result;
} Host;

static int set_up(void **state) {
    static Host host;
    host = (Host){0};
    wm_component *component = NULL;
    wm_component_linker *linker = NULL;
    EXPECT_OK(wm_engine_new(NULL, &host.engine));
    EXPECT_OK(wm_store_new(host.engine, &host.store));
    EXPECT_OK(wm_component_read(host.engine, component_text, strlen(component_text), &component));
    EXPECT_OK(wm_component_linker_new(host.engine, &linker));
    EXPECT_OK(wm_component_linker_define_wasi(linker));
    EXPECT_OK(wm_component_linker_instantiate(linker, host.store, component, &host.instance));
    wm_component_linker_free(linker);
    wm_component_free(component);
    EXPECT_OK(wm_wasi_new(&host.wasi));
    wm_store_set_wasi(host.store, host.wasi);
    assert_int_equal(pipe(host.pipe), 0);
    *state = &host;
    return 0;
}

static int tear_down(void **state) {
    Host *host = *state;
    wm_store_free(host->store);
    wm_val_free(&host->result);
    wm_engine_free(host->engine);
    close(host->pipe[0]);
    close(host->pipe[1]);
    return 0;
}

static wm_val call(Host *host, const char *interface, const char *name, const wm_val *argument) {
    wm_val_free(&host->result);
    wm_component_func *func = wm_component_instance_func(host->instance, interface, name);
    EXPECT_OK(wm_component_func_call(func, argument, argument != NULL, &host->result));
    return host->result;
}

static void keep_result(void *data, const wm_val *result) {
    Host *host = data;
    host->has_result = true;
    if (result != NULL) {
        wm_val_free(&host->result);
        EXPECT_OK(wm_val_copy(result, &host->result));
    }
}

static void run_until_idle(Host *host) {
    do {
        EXPECT_OK(wm_components_run(host->store));
    } while (wm_components_deadline(host->store) == 0);
}

static void start(Host *host, const char *method, wm_val stream, wm_val argument) {
    host->has_result = false;
    wm_component_func *func = wm_component_instance_func(host->instance, "streams", method);
    EXPECT_OK(wm_component_func_start(func, WM_VALS(stream, argument), 2, keep_result, host, NULL));
    run_until_idle(host);
}

static void await_result(Host *host) {
    while (!host->has_result) {
        EXPECT_OK(wm_components_wait(host->store));
        EXPECT_OK(wm_components_run(host->store));
    }
}

static void expect_wait(Host *host, unsigned events) {
    size_t count = 0;
    const wm_wait *waits = wm_components_waits(host->store, &count);
    assert_false(host->has_result);
    assert_int_equal(count, 1);
    assert_int_equal(waits->events, events);
}

static void expect_bytes(const wm_val *bytes, const char *text) {
    assert_int_equal(bytes->numbers.count, strlen(text));
    assert_memory_equal(bytes->numbers.data, text, strlen(text));
}

static void expect_read(const Host *host, const char *text) {
    assert_true(host->has_result);
    assert_int_equal(host->result.index, WM_CASE_OK);
    expect_bytes(host->result.payload, text);
}

static void expect_error_case(const Host *host, uint32_t index) {
    assert_true(host->has_result);
    assert_int_equal(host->result.index, WM_CASE_ERR);
    assert_int_equal(host->result.payload->index, index);
}

static uint8_t plenty[MORE_THAN_A_PIPE_HOLDS];

// ---- WASI 0.2 -----------------------------------------------------------------------------------

static void a_read_waits_in_the_loop(void **state) {
    Host *host = *state;
    EXPECT_OK(wm_wasi_set_descriptor(host->wasi, WM_STDIN, host->pipe[0]));
    wm_val input = call(host, "stdin", "get-stdin", NULL);
    start(host, BLOCKING_READ, input, wm_val_u64(10));
    expect_wait(host, WM_READABLE);
    assert_int_equal(write(host->pipe[1], "abc", 3), 3);
    await_result(host);
    expect_read(host, "abc");
    assert_false(fcntl(host->pipe[0], F_GETFL) & O_NONBLOCK);

    // The store is freed in the middle of this one.
    start(host, BLOCKING_READ, input, wm_val_u64(10));
    expect_wait(host, WM_READABLE);
}

static void a_write_waits_in_the_loop(void **state) {
    Host *host = *state;
    EXPECT_OK(wm_wasi_set_descriptor(host->wasi, WM_STDOUT, host->pipe[1]));
    wm_val output = call(host, "stdout", "get-stdout", NULL);
    size_t bytes_before = wm_store_bytes_used(host->store);
    start(host, WRITE, output, wm_val_bytes(plenty, sizeof plenty));
    expect_wait(host, WM_WRITABLE);
    assert_true(wm_store_bytes_used(host->store) > bytes_before + (sizeof plenty / 4));
    for (size_t left = sizeof plenty; left > 0; run_until_idle(host)) {
        ssize_t size = read(host->pipe[0], plenty, left);
        assert_true(size > 0);
        left -= size;
    }
    assert_true(host->has_result && host->result.index == WM_CASE_OK);
    assert_true(wm_store_bytes_used(host->store) < bytes_before + (sizeof plenty / 4));

    // The store is freed with a backlog.
    start(host, WRITE, output, wm_val_bytes(plenty, sizeof plenty));
    expect_wait(host, WM_WRITABLE);
}

static void a_broken_pipe_raises_no_signal(void **state) {
    Host *host = *state;
    EXPECT_OK(wm_wasi_set_descriptor(host->wasi, WM_STDOUT, host->pipe[1]));
    start(host, WRITE, call(host, "stdout", "get-stdout", NULL),
          wm_val_bytes(plenty, sizeof plenty));
    close(host->pipe[0]);
    host->pipe[0] = -1;
    await_result(host);
    expect_error_case(host, STREAM_ERROR_CLOSED);

    wm_reader *reader = NULL;
    wm_writer *writer = NULL;
    EXPECT_OK(wm_stream_new(host->store, &reader, &writer));
    wm_reader *outcome =
        call(host, "sink", "write-via-stream", WM_VALS(wm_val_reader(reader))).reader;
    host->has_result = false;
    wm_reader_listen(outcome, keep_result, host);
    wm_reader_read(outcome, 1);
    wm_writer_write(writer, wm_val_bytes("x", 1));
    run_until_idle(host);
    expect_error_case(host, ERROR_CODE_PIPE);
    wm_writer_drop(writer);
    wm_reader_drop(outcome);
}

// Every other call of these two is too early. The others move one byte.

static ptrdiff_t read_slowly(void *data, void *buffer, size_t size) {
    size_t *call_count = data;
    (void)size;
    *(char *)buffer = 'a';
    return ++*call_count % 2 != 0 ? -EAGAIN : 1;
}

static ptrdiff_t write_slowly(void *data, const void *bytes, size_t size) {
    char *text = data;
    (void)size;
    size_t call_count = strlen(text);
    text[call_count] = call_count % 2 == 0 ? '-' : *(const char *)bytes;
    return call_count % 2 == 0 ? -EAGAIN : 1;
}

static void a_callback_is_asked_again(void **state) {
    Host *host = *state;
    size_t call_count = 0;
    char written[8] = "";
    wm_wasi_set_input(host->wasi, read_slowly, &call_count);
    wm_wasi_set_output(host->wasi, WM_STDOUT, write_slowly, written);
    start(host, BLOCKING_READ, call(host, "stdin", "get-stdin", NULL), wm_val_u64(10));
    await_result(host);
    expect_read(host, "a");
    start(host, WRITE, call(host, "stdout", "get-stdout", NULL), wm_val_bytes("abc", 3));
    await_result(host);
    assert_string_equal(written, "-a-b-c");
}

// So the store may be restored or freed after any write.
static void no_write_is_over_before_the_sink_has_it(void **state) {
    Host *host = *state;
    char written[8] = "";
    wm_wasi_set_output(host->wasi, WM_STDOUT, write_slowly, written);
    start(host, WRITE_NOW, call(host, "stdout", "get-stdout", NULL), wm_val_bytes("abc", 3));
    await_result(host);
    assert_string_equal(written, "-a-b-c");
}

static void a_stream_follows_the_stores_wasi(void **state) {
    Host *host = *state;
    EXPECT_OK(wm_wasi_set_descriptor(host->wasi, WM_STDIN, host->pipe[0]));
    wm_val input = call(host, "stdin", "get-stdin", NULL);
    wm_store_set_wasi(host->store, NULL);
    start(host, BLOCKING_READ, input, wm_val_u64(10));
    expect_error_case(host, STREAM_ERROR_CLOSED);
    start(host, WRITE, call(host, "stdout", "get-stdout", NULL), wm_val_bytes("abc", 3));
    assert_true(host->has_result && host->result.index == WM_CASE_OK);
}

// ---- A stream that signals ----------------------------------------------------------------------

typedef struct Mailbox {
    Stream stream;
    char letter;
    Watch postman;
} Mailbox;

static HostError take_letter(Stream *stream, StreamTransfer *transfer) {
    Mailbox *mailbox = (Mailbox *)stream;
    *(char *)transfer->data = mailbox->letter;
    transfer->moved = mailbox->letter != '\0';
    mailbox->letter = '\0';
    return transfer->moved > 0 ? HOST_SUCCESS : EAGAIN;
}

static bool has_letter(Stream *stream, Awaited *awaited) {
    (void)awaited;
    return ((Mailbox *)stream)->letter != '\0';
}

static void deliver_letter(Watch *watch) {
    Mailbox *mailbox = CONTAINER_OF(watch, Mailbox, postman);
    mailbox->letter = 'x';
    object_signal(&mailbox->stream.object);
}

static void a_signal_ends_a_wait(void **state) {
    static const StreamOperations operations = {.read = take_letter, .is_ready = has_letter};
    Host *host = *state;
    Mailbox *mailbox = stream_new(host->store, sizeof *mailbox, &operations, DOMAIN_HTTP, NULL);
    wm_val input = wm_val_resource(&input_stream_type, mailbox);
    start(host, BLOCKING_READ, input, wm_val_u64(10));
    assert_false(host->has_result);
    deliver_letter(&mailbox->postman);
    run_until_idle(host);
    expect_read(host, "x");

    // Also a read that does not wait lets the watches run.
    watch_start(host->store, &mailbox->postman, (wm_wait){0}, 0, deliver_letter);
    wm_val_free(&host->result);
    EXPECT_OK(wm_component_func_call(wm_component_instance_func(host->instance, "streams", READ),
                                     WM_VALS(input, wm_val_u64(10)), 2, &host->result));
    expect_read(host, "x");
}

// ---- WASI 0.3 -----------------------------------------------------------------------------------

static void a_source_is_read_on_demand(void **state) {
    Host *host = *state;
    EXPECT_OK(wm_wasi_set_descriptor(host->wasi, WM_STDIN, host->pipe[0]));
    const wm_val *ends = call(host, "source", "read-via-stream", NULL).list.items;
    wm_reader *bytes = ends[0].reader;
    wm_reader_drop(ends[1].reader);
    wm_reader_listen(bytes, keep_result, host);
    wm_reader_read(bytes, 2);
    run_until_idle(host);
    expect_wait(host, WM_READABLE);
    assert_int_equal(write(host->pipe[1], "abc", 3), 3);
    await_result(host);
    expect_bytes(&host->result, "ab");
    run_until_idle(host);
    char rest[4] = "";
    assert_int_equal(read(host->pipe[0], rest, 3), 1);
    wm_reader_drop(bytes);
}

#define HOST_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(a_read_waits_in_the_loop),
        HOST_TEST(a_write_waits_in_the_loop),
        HOST_TEST(a_broken_pipe_raises_no_signal),
        HOST_TEST(a_callback_is_asked_again),
        HOST_TEST(a_stream_follows_the_stores_wasi),
        HOST_TEST(a_signal_ends_a_wait),
        HOST_TEST(a_source_is_read_on_demand),
        HOST_TEST(no_write_is_over_before_the_sink_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
