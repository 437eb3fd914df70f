// A handler of WASI 0.3, whose request's path says what it does. It sends any other request on.
//
// Its tasks block, and would share one stack in memory. So it takes the address of no local.
#include "component.h"

#define HTTP(name) IMPORT_03("http/types", name)
#define OF_RESPONSE(name) HTTP("[" name "][static]response.new")
#define OF_REQUEST(name) HTTP("[" name "][static]request.consume-body")

typedef uint64_t Ends; // the reader, and above it the writer

// A result with an error-code.
typedef struct Outcome {
    bool is_error;
    _Alignas(8) Handle handle; // or in its first byte, the case of the error
    uint64_t rest[3];
} Outcome;

IMPORT_03("http/client", "send") void send(Handle request, Outcome *result);
HTTP("[method]fields.clone") Handle clone(Handle fields);
HTTP("[method]fields.append")
void append(Handle fields, const char *name, size_t, const char *value, size_t, void *result);
HTTP("[resource-drop]fields") void drop_fields(Handle fields);
HTTP("[method]request.get-path-with-query") void get_path(Handle request, void *result);
HTTP("[method]request.get-headers") Handle get_headers(Handle request);
HTTP("[resource-drop]request") void drop_request(Handle request);
HTTP("[static]request.consume-body") void consume(Handle request, Handle receipt, Handle result[2]);
HTTP("[static]response.new")
void new_response(Handle headers, bool has_body, Handle body, Handle trailers, Handle result[2]);
OF_RESPONSE("stream-new-0") Ends new_body(void);
OF_RESPONSE("stream-write-0") uint32_t write_body(Handle body, const void *bytes, size_t size);
OF_RESPONSE("stream-drop-writable-0") void drop_body(Handle body);
OF_RESPONSE("future-new-1") Ends new_trailers(void);
OF_RESPONSE("future-write-1") uint32_t set_trailers(Handle trailers, const Outcome *value);
OF_RESPONSE("future-drop-writable-1") void drop_trailers(Handle trailers);
OF_RESPONSE("future-read-2") uint32_t read_receipt(Handle receipt, Outcome *value);
OF_RESPONSE("future-drop-readable-2") void drop_read_receipt(Handle receipt);
OF_REQUEST("future-new-0") Ends new_receipt(void);
OF_REQUEST("future-write-0") uint32_t set_receipt(Handle receipt, const Outcome *value);
OF_REQUEST("future-drop-writable-0") void drop_receipt(Handle receipt);
__attribute__((import_module("[export]wasi:http/handler@0.3.0"),
               import_name("[task-return]handle"))) void
give(bool is_error, Handle response, int, uint64_t, int, int, int, int);

enum {
    OUTCOME_MASK = 15, // of a write; zero if the reader is still there
    SIZE_EXCEEDED = 3,
    LOOP_DETECTED = 36,
};

static const Outcome all_is_well; // `ok`, and also `ok(none)`
static const Outcome failure = {true, LOOP_DETECTED, {0}};
static Outcome outcome;
static Handle pair[2];
static char filler[4096];

// Gives the receipt.
static Handle respond(Handle headers, Handle body, Handle trailers) {
    new_response(headers, true, body, trailers, pair);
    give(false, pair[0], 0, 0, 0, 0, 0, 0);
    return pair[1];
}

static void print_receipt(Handle receipt) {
    static char line[] = "receipt error 00\n";
    static StreamResult result;
    read_receipt(receipt, &outcome);
    drop_read_receipt(receipt);
    if (outcome.is_error) {
        line[sizeof "receipt error"] = (char)('0' + ((uint8_t)outcome.handle / 10));
        line[sizeof "receipt error" + 1] = (char)('0' + ((uint8_t)outcome.handle % 10));
        write_and_flush(get_stdout(), line, sizeof line - 1, &result);
    }
}

static void echo(Handle request, Handle headers) {
    Ends receipt = new_receipt();
    consume(request, (Handle)receipt, pair);
    drop_read_receipt(respond(headers, pair[0], pair[1]));
    set_receipt(receipt >> 32, &all_is_well);
    drop_receipt(receipt >> 32);
}

static void greet(Handle headers, bool is_endless, bool is_cut) {
    Ends body = new_body();
    Ends trailers = new_trailers();
    Handle receipt = respond(headers, (Handle)body, (Handle)trailers);
    uint32_t result = write_body(body >> 32, "hello", 5);
    while (is_endless && (result & OUTCOME_MASK) == 0) {
        result = write_body(body >> 32, filler, sizeof filler);
    }
    drop_body(body >> 32);
    set_trailers(trailers >> 32, is_cut ? &failure : &all_is_well);
    drop_trailers(trailers >> 32);
    print_receipt(receipt);
}

static void fill_fields(Handle fields) {
    static uint8_t change[20] __attribute__((aligned(4)));
    unsigned count = 0;
    for (; change[0] == 0; count++) {
        append(fields, "a", 1, "", 0, change);
    }
    CHECK(count == 1001 && change[4] == SIZE_EXCEEDED);
}

static Handle copy_headers(Handle request) {
    Handle headers = get_headers(request);
    Handle copy = clone(headers);
    drop_fields(headers);
    return copy;
}

EXPORT("[async-lift-stackful]wasi:http/handler@0.3.0#handle") void handle(Handle request) {
    static struct {
        bool is_some;
        Text text;
    } given;
    heap_end = 0;
    get_path(request, &given);
    Text path = given.text;
    if (text_is(path, "/trap")) {
        __builtin_trap();
    } else if (text_is(path, "/error") || text_is(path, "/many-fields")) {
        if (text_is(path, "/many-fields")) {
            fill_fields(copy_headers(request));
        }
        give(true, LOOP_DETECTED, 0, 0, 0, 0, 0, 0);
    } else if (text_is(path, "/echo")) {
        echo(request, copy_headers(request));
    } else if (text_is(path, "/") || text_is(path, "/endless") || text_is(path, "/cut")) {
        Handle headers = copy_headers(request);
        drop_request(request);
        greet(headers, text_is(path, "/endless"), text_is(path, "/cut"));
    } else {
        send(request, &outcome);
        give(outcome.is_error, outcome.is_error ? (uint8_t)outcome.handle : outcome.handle, 0, 0, 0,
             0, 0, 0);
    }
}
