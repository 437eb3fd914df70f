// Uses io, cli, clocks and random of WASI 0.2.

#include "component.h"

typedef struct SizeResult {
    bool is_error;
    union {
        uint64_t size;
        bool is_closed;
    };
} SizeResult;

typedef struct Indices {
    const uint32_t *items;
    size_t count;
} Indices;

typedef struct MaybeHandle {
    bool is_there;
    Handle handle;
} MaybeHandle;

typedef struct Time {
    uint64_t seconds;
    uint32_t nanoseconds;
} Time;

typedef struct Zone {
    int32_t offset;
    Text name;
    bool is_summer;
} Zone;

#define INPUT(name) IMPORT_02("io/streams", "[method]input-stream." name)
#define OUTPUT(name) IMPORT_02("io/streams", "[method]output-stream." name)

INPUT("read") void read_now(Handle, uint64_t, StreamResult *);
INPUT("blocking-read") void read_blocking(Handle, uint64_t, StreamResult *);
INPUT("blocking-skip") void skip_blocking(Handle, uint64_t, SizeResult *);
INPUT("subscribe") Handle subscribe_input(Handle);
OUTPUT("check-write") void check_write(Handle, SizeResult *);
OUTPUT("write") void write_now(Handle, const void *, size_t, StreamResult *);
OUTPUT("write-zeroes") void write_zeroes(Handle, uint64_t, StreamResult *);
OUTPUT("blocking-write-zeroes-and-flush") void flush_zeroes(Handle, uint64_t, StreamResult *);
OUTPUT("blocking-flush") void flush_blocking(Handle, StreamResult *);
OUTPUT("blocking-splice") void splice_blocking(Handle, Handle, uint64_t, SizeResult *);
OUTPUT("subscribe") Handle subscribe_output(Handle);
IMPORT_02("io/streams", "[resource-drop]input-stream") void drop_input(Handle);
IMPORT_02("io/streams", "[resource-drop]output-stream") void drop_output(Handle);
IMPORT_02("io/error", "[method]error.to-debug-string") void describe_error(Handle, Text *);
IMPORT_02("io/poll", "[method]pollable.ready") bool is_ready(Handle);
IMPORT_02("io/poll", "[method]pollable.block") void block(Handle);
IMPORT_02("io/poll", "[resource-drop]pollable") void drop_pollable(Handle);
IMPORT_02("io/poll", "poll") void poll(const Handle *, size_t, Indices *);
IMPORT_02("cli/stdin", "get-stdin") Handle get_stdin(void);
IMPORT_02("cli/environment", "get-environment") void get_environment(Texts *);
IMPORT_02("cli/exit", "exit") void exit_with_result(int);
IMPORT_02("cli/terminal-stdin", "get-terminal-stdin") void get_terminal_stdin(MaybeHandle *);
IMPORT_02("cli/terminal-stdout", "get-terminal-stdout") void get_terminal_stdout(MaybeHandle *);
IMPORT_02("clocks/monotonic-clock", "now") uint64_t monotonic_now(void);
IMPORT_02("clocks/monotonic-clock", "subscribe-instant") Handle timer_at(uint64_t);
IMPORT_02("clocks/monotonic-clock", "subscribe-duration") Handle timer_after(uint64_t);
IMPORT_02("clocks/wall-clock", "now") void wall_now(Time *);
IMPORT_02("clocks/timezone", "display") void display_zone(uint64_t, uint32_t, Zone *);
IMPORT_02("random/random", "get-random-bytes") void get_random_bytes(uint64_t, Text *);
IMPORT_02("random/insecure", "get-insecure-random-u64") uint64_t get_insecure_number(void);

enum {
    MILLISECOND = 1000000
};

static StreamResult result;
static SizeResult sized;
static Indices ready;

static void environment(void) {
    Texts list;
    get_arguments(&list);
    for (size_t index = 2; index < list.count; index++) {
        print_to(get_stdout(), list.items[index]);
        print("|");
    }
    get_environment(&list);
    for (size_t index = 0; index < 2 * list.count; index++) {
        print_to(get_stdout(), list.items[index]);
        print("|");
    }
}

static void exit_well(void) {
    exit_with_result(0);
    __builtin_trap();
}

static void exit_badly(void) {
    exit_with_result(1);
}

static void exit_with_42(void) {
    exit_with_code(42);
}

static void terminals(void) {
    MaybeHandle terminal;
    get_terminal_stdin(&terminal);
    print(terminal.is_there ? "terminal " : "none ");
    get_terminal_stdout(&terminal);
    print(terminal.is_there ? "terminal" : "none");
}

static void clocks(void) {
    uint64_t start = monotonic_now();
    Handle timers[] = {timer_after(UINT64_MAX), timer_after(20 * MILLISECOND),
                       timer_at(UINT64_MAX)};
    poll(timers, COUNT_OF(timers), &ready);
    CHECK(ready.count == 1 && ready.items[0] == 1);
    CHECK(monotonic_now() - start >= 20 * MILLISECOND);
    CHECK(!is_ready(timers[0]) && is_ready(timers[1]) && is_ready(timer_at(start)));

    Time time;
    Zone zone;
    wall_now(&time);
    CHECK(time.seconds > 1700000000 && time.nanoseconds < 1000 * MILLISECOND);
    display_zone(time.seconds, 0, &zone);
    CHECK(zone.offset == 0 && text_is(zone.name, "UTC") && !zone.is_summer);
}

static void random_bytes(void) {
    static const size_t sizes[] = {0, 1, 5000, 200001};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        Text bytes;
        get_random_bytes(sizes[index], &bytes);
        CHECK(bytes.size == sizes[index]);
        size_t zero_count = 0;
        for (size_t offset = 0; offset < bytes.size; offset++) {
            zero_count += bytes.data[offset] == 0;
        }
        CHECK(zero_count <= 1 + (bytes.size / 50));
    }
    CHECK(get_insecure_number() != get_insecure_number());
}

// ---- Copying standard input to standard output --------------------------------------------------

static void copy_blocking(void) {
    Handle input = get_stdin();
    Handle output = get_stdout();
    for (uintptr_t mark = heap_end;; heap_end = mark) {
        read_blocking(input, UINT64_MAX, &result);
        if (result.is_error) {
            break;
        }
        CHECK(result.bytes.size > 0);
        write_and_flush(output, result.bytes.data, result.bytes.size, &result);
        CHECK(!result.is_error);
    }
    CHECK(result.is_closed);
}

static void copy_polling(void) {
    Handle input = get_stdin();
    Handle output = get_stdout();
    Handle readable = subscribe_input(input);
    Handle writable = subscribe_output(output);
    for (uintptr_t mark = heap_end;; heap_end = mark) {
        block(writable);
        check_write(output, &sized);
        CHECK(!sized.is_error && sized.size > 0);
        block(readable);
        read_now(input, sized.size, &result);
        if (result.is_error) {
            break;
        }
        CHECK(result.bytes.size > 0);
        write_now(output, result.bytes.data, result.bytes.size, &result);
        CHECK(!result.is_error);
    }
    CHECK(result.is_closed && is_ready(readable));
    flush_blocking(output, &result);
    CHECK(!result.is_error);
}

static void copy_splicing(void) {
    Handle input = get_stdin();
    Handle output = get_stdout();
    do {
        splice_blocking(output, input, UINT64_MAX, &sized);
    } while (!sized.is_error);
    CHECK(sized.is_closed);
}

// ---- Streams ------------------------------------------------------------------------------------

// Input comes only once it has printed.
static void await_input(void) {
    Handle input = get_stdin();
    Handle pollables[] = {subscribe_input(input), timer_after(0), 0};
    pollables[2] = pollables[0];
    read_now(input, 10, &result);
    CHECK(!result.is_error && result.bytes.size == 0 && !is_ready(pollables[0]));
    read_blocking(input, 0, &result);
    CHECK(!result.is_error && result.bytes.size == 0);
    poll(pollables, COUNT_OF(pollables), &ready);
    CHECK(ready.count == 1 && ready.items[0] == 1);

    // A pollable outlasts its stream, and a timer that has expired does not hide it.
    drop_input(input);
    print("waiting\n");
    block(pollables[0]);
    poll(pollables, COUNT_OF(pollables), &ready);
    CHECK(ready.count == 3 && ready.items[2] == 2);
    drop_pollable(pollables[0]);

    input = get_stdin();
    skip_blocking(input, 2, &sized);
    CHECK(!sized.is_error && sized.size == 2);
    read_blocking(input, 3, &result);
    CHECK(!result.is_error && text_is(result.bytes, "cde"));
}

// Nobody reads standard output yet. Standard error gets a line with the number of bytes.
static Handle fill_output(void) {
    static const uint64_t sizes[] = {2049, 1, 4096}; // each fits a pipe that has any room
    Handle output = get_stdout();
    uint64_t total = 0;
    for (size_t count = 0; check_write(output, &sized), sized.size > 0; count++) {
        uint64_t size = sizes[count % COUNT_OF(sizes)];
        write_zeroes(output, size, &result);
        CHECK(!sized.is_error && !result.is_error);
        total += size;
    }
    char line[] = "0000000000\n";
    for (char *digit = line + 9; total > 0; total /= 10) {
        *digit-- = (char)('0' + (total % 10));
    }
    print_to(get_stderr(), text_of(line));
    return output;
}

static void exit_when_full(void) {
    fill_output();
    exit_with_code(42);
}

static void trap_when_full(void) {
    fill_output();
    __builtin_trap();
}

static void sleep_when_full(void) {
    fill_output();
    block(timer_after(UINT64_MAX));
}

static void panic_when_full(void) {
    Handle output = fill_output();
    for (const char *next = "panic"; *next != '\0'; next++) {
        block(subscribe_output(output));
        check_write(output, &sized);
        CHECK(!sized.is_error && sized.size > 0);
        write_now(output, next, 1, &result);
    }
    __builtin_trap();
}

// Writes a hundred long lines as wasi-libc does for a program that ignores the count.
static void write_long_lines(void) {
    Handle output = get_stdout();
    Handle writable = subscribe_output(output);
    for (int count = 0; count < 100; count++) {
        while (check_write(output, &sized), sized.size == 0) {
            block(writable);
        }
        write_zeroes(output, sized.size < 50000 ? sized.size : 50000, &result);
        write_and_flush(output, "\n", 1, &result);
    }
}

static void write_without_permit(void) {
    write_now(fill_output(), "x", 1, &result);
}

static void write_past_permit(void) {
    write_zeroes(get_stdout(), UINT64_MAX, &result);
}

static void zeroes(void) {
    flush_zeroes(get_stdout(), 300001, &result);
    CHECK(!result.is_error);
}

static void fail_to_write(void) {
    Handle output = get_stdout();
    write_and_flush(output, "x", 1, &result);
    CHECK(result.is_error && !result.is_closed);
    Handle error = result.error;
    check_write(output, &sized);
    CHECK(sized.is_error && sized.is_closed && is_ready(subscribe_output(output)));
    drop_output(output);
    Text text;
    describe_error(error, &text);
    print_to(get_stderr(), text);
}

// ---- Too much -----------------------------------------------------------------------------------

static void poll_nothing(void) {
    poll(NULL, 0, &ready);
}

static void poll_many(void) {
    static Handle pollables[100000];
    Handle readable = subscribe_input(get_stdin());
    for (size_t index = 0; index < COUNT_OF(pollables); index++) {
        pollables[index] = readable;
    }
    poll(pollables, COUNT_OF(pollables), &ready);
    CHECK(ready.count == COUNT_OF(pollables));
}

static void endless_timers(void) {
    for (;;) {
        timer_after(0);
    }
}

static void endless_zeroes(void) {
    flush_zeroes(get_stdout(), UINT64_MAX, &result);
}

static void endless_sleep(void) {
    block(timer_after(UINT64_MAX));
}

static void many_random_bytes(void) {
    get_random_bytes(32 << 20, &(Text){0});
}

static void all_random_bytes(void) {
    get_random_bytes(UINT64_MAX, &(Text){0});
}

EXPORT("wasi:cli/run@0.2.12#run") int run(void) {
    static const Mode modes[] = {
        MODE(environment),
        MODE(exit_well),
        MODE(exit_badly),
        MODE(exit_with_42),
        MODE(terminals),
        MODE(clocks),
        MODE(random_bytes),
        MODE(copy_blocking),
        MODE(copy_polling),
        MODE(copy_splicing),
        MODE(await_input),
        MODE(exit_when_full),
        MODE(trap_when_full),
        MODE(sleep_when_full),
        MODE(panic_when_full),
        MODE(write_long_lines),
        MODE(zeroes),
        MODE(write_without_permit),
        MODE(write_past_permit),
        MODE(fail_to_write),
        MODE(poll_nothing),
        MODE(poll_many),
        MODE(endless_timers),
        MODE(endless_zeroes),
        MODE(endless_sleep),
        MODE(many_random_bytes),
        MODE(all_random_bytes),
    };
    return run_mode(modes, COUNT_OF(modes));
}
