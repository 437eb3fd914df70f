// Uses cli, clocks and random of WASI 0.3.

#include "component.h"

typedef struct Input {
    Handle bytes;
    Handle outcome;
} Input;

typedef struct Outcome {
    bool is_error;
    uint8_t code;
} Outcome;

#define STDIN(built_in) IMPORT_03("cli/stdin", built_in "read-via-stream")
#define STDOUT(built_in) IMPORT_03("cli/stdout", built_in "write-via-stream")

STDIN("") void open_input(Input *);
STDIN("[async-lower][stream-read-0]") uint32_t start_read(Handle, void *, size_t);
STDIN("[stream-cancel-read-0]") uint32_t cancel_read(Handle);
STDIN("[stream-drop-readable-0]") void drop_reader(Handle);
STDIN("[future-read-1]") uint32_t await_outcome(Handle, Outcome *);
STDOUT("") Handle open_output(Handle);
STDOUT("[stream-new-0]") uint64_t new_stream(void);
STDOUT("[async-lower][stream-write-0]") uint32_t start_write(Handle, const void *, size_t);
STDOUT("[stream-cancel-write-0]") uint32_t cancel_write(Handle);
STDOUT("[stream-drop-writable-0]") void drop_writer(Handle);
IMPORT_03("clocks/monotonic-clock", "now") uint64_t monotonic_now(void);
IMPORT_03("clocks/monotonic-clock", "wait-until") void wait_until(uint64_t);
IMPORT_03("clocks/monotonic-clock", "[async-lower]wait-for") uint32_t start_wait(uint64_t);
IMPORT_03("clocks/system-clock", "now") void system_now(int64_t[2]);
IMPORT_03("random/random", "get-random-bytes") void get_random_bytes(uint64_t, Text *);
BUILT_IN("[waitable-set-new]") Handle new_set(void);
BUILT_IN("[waitable-set-wait]") uint32_t await_event(Handle, uint32_t[2]);
BUILT_IN("[waitable-join]") void join_set(Handle, Handle);
BUILT_IN("[subtask-cancel]") uint32_t cancel_subtask(Handle);
BUILT_IN("[subtask-drop]") void drop_subtask(Handle);

// A copy gives its count above one of the first three.
enum {
    COMPLETED,
    DROPPED,
    CANCELLED,
    COUNT_SHIFT = 4,
    BLOCKED = UINT32_MAX,
};

enum {
    SUBTASK_RETURNED = 2,
    SUBTASK_CANCELLED = 4,
    ERROR_IO = 0,
    MILLISECOND = 1000000,
};

static char buffer[100000];
static Input input;
static Handle writer;
static Handle output_outcome;

// wasm-tools would make one import of a built-in's async and blocking forms.
static uint32_t finish_copy(Handle end, uint32_t status) {
    static Handle set;
    uint32_t event[2] = {end, status};
    if (status == BLOCKED) {
        set = set != 0 ? set : new_set();
        join_set(end, set);
        await_event(set, event);
        join_set(end, 0);
    }
    return event[1];
}

static uint32_t read_bytes(Handle end, void *bytes, size_t size) {
    return finish_copy(end, start_read(end, bytes, size));
}

static uint32_t write_bytes(Handle end, const void *bytes, size_t size) {
    return finish_copy(end, start_write(end, bytes, size));
}

static void open_streams(void) {
    open_input(&input);
    uint64_t ends = new_stream();
    writer = ends >> 32;
    output_outcome = open_output((Handle)ends);
}

static Outcome outcome_of(Handle future) {
    Outcome outcome;
    CHECK(await_outcome(future, &outcome) == COMPLETED);
    return outcome;
}

// It exits without waiting for the outcome, as a C library does.
static void copy(void) {
    open_streams();
    for (;;) {
        uint32_t size = read_bytes(input.bytes, buffer, sizeof buffer);
        if (size == DROPPED) {
            break;
        }
        for (uint32_t offset = 0; offset < size >> COUNT_SHIFT;) {
            uint32_t step = write_bytes(writer, buffer + offset, (size >> COUNT_SHIFT) - offset);
            CHECK(step >> COUNT_SHIFT > 0);
            offset += step >> COUNT_SHIFT;
        }
    }
    CHECK(!outcome_of(input.outcome).is_error);
    exit_with_code(0);
}

// The host is at both ends.
static void join(void) {
    open_input(&input);
    CHECK(!outcome_of(open_output(input.bytes)).is_error);
    CHECK(!outcome_of(input.outcome).is_error);
}

// Input comes only once it has printed.
static void read_three(void) {
    open_streams();
    for (size_t size = 0; size < 2; size++) {
        CHECK(start_read(input.bytes, buffer, size) == BLOCKED);
        CHECK(cancel_read(input.bytes) == CANCELLED);
    }
    print("waiting\n");
    CHECK(read_bytes(input.bytes, buffer, 0) == COMPLETED);
    wait_until(monotonic_now() + MILLISECOND);
    CHECK(start_read(input.bytes, buffer, 3) == 3 << COUNT_SHIFT);
    CHECK(text_is((Text){buffer, 3}, "abc"));
    wait_until(monotonic_now() + MILLISECOND);
    drop_reader(input.bytes);
    CHECK(!outcome_of(input.outcome).is_error);
}

// Nobody reads standard output until it has said how much was taken.
static void fill_output(void) {
    open_streams();
    uint32_t step = 0;
    while ((step = start_write(writer, buffer, 4096)) != BLOCKED) {
        CHECK(step == 4096 << COUNT_SHIFT);
        print_to(get_stderr(), text_of("."));
    }
    CHECK(cancel_write(writer) == CANCELLED);
    print_to(get_stderr(), text_of("\n"));
    CHECK(write_bytes(writer, buffer, 0) == COMPLETED);
    CHECK(start_write(writer, "end", 3) == 3 << COUNT_SHIFT);
    drop_writer(writer);
    CHECK(!outcome_of(output_outcome).is_error);
}

static void fail(void) {
    open_streams();
    CHECK(read_bytes(input.bytes, buffer, 1) == DROPPED);
    Outcome outcome = outcome_of(input.outcome);
    CHECK(outcome.is_error && outcome.code == ERROR_IO);
    CHECK(write_bytes(writer, "x", 1) == DROPPED);
    outcome = outcome_of(output_outcome);
    CHECK(outcome.is_error && outcome.code == ERROR_IO);
}

static void clocks(void) {
    CHECK(start_wait(0) == SUBTASK_RETURNED);
    uint32_t status = SUBTASK_RETURNED;
    for (int turn = 0; turn < 100 && status == SUBTASK_RETURNED; turn++) {
        status = start_wait(0);
    }
    CHECK(status != SUBTASK_RETURNED); // or a loop of them would starve the other tasks
    cancel_subtask(status >> COUNT_SHIFT);
    drop_subtask(status >> COUNT_SHIFT);
    Handle endless = start_wait(UINT64_MAX) >> COUNT_SHIFT;
    uint64_t end = monotonic_now() + (20 * MILLISECOND);
    wait_until(end);
    CHECK(monotonic_now() >= end);
    CHECK(cancel_subtask(endless) == SUBTASK_CANCELLED);
    drop_subtask(endless);

    int64_t time[2];
    system_now(time);
    CHECK(time[0] > 1700000000);
}

static void random_bytes(void) {
    Text bytes;
    get_random_bytes(0, &bytes);
    CHECK(bytes.size == 0);
    get_random_bytes(UINT64_MAX, &bytes);
    CHECK(bytes.size > 0);
}

static void endless_sleep(void) {
    wait_until(UINT64_MAX);
}

EXPORT("wasi:cli/run@0.3.0#run") int run(void) {
    static const Mode modes[] = {
        MODE(copy), MODE(join),   MODE(read_three),   MODE(fill_output),
        MODE(fail), MODE(clocks), MODE(random_bytes), MODE(endless_sleep),
    };
    return run_mode(modes, COUNT_OF(modes));
}
