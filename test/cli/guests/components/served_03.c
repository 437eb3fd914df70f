// A handler of WASI 0.3, for the tests and the benchmarks of `serve`.
//
// Its tasks block, and would share one stack in memory. So it takes the address of no local.
#include "served.h"

#define HTTP(name) IMPORT_03("http/types", name)
#define OF_RESPONSE(name) HTTP("[" name "][static]response.new")
#define OF_REQUEST(name) HTTP("[" name "][static]request.consume-body")

typedef uint64_t Ends; // the reader, and above it the writer

IMPORT_03("clocks/monotonic-clock", "wait-for") void wait_for(uint64_t nanoseconds);
HTTP("[constructor]fields") Handle new_fields(void);
HTTP("[method]request.get-path-with-query") void get_path(Handle request, OptionalText *result);
HTTP("[resource-drop]request") void drop_request(Handle request);
HTTP("[static]request.consume-body") void consume(Handle request, Handle receipt, Handle result[2]);
HTTP("[static]response.new")
void new_response(Handle headers, bool has_body, Handle body, Handle trailers, Handle result[2]);
OF_RESPONSE("stream-new-0") Ends new_body(void);
OF_RESPONSE("stream-write-0") uint32_t write_body(Handle body, const void *bytes, size_t size);
OF_RESPONSE("stream-drop-writable-0") void drop_body(Handle body);
OF_RESPONSE("future-new-1") Ends new_trailers(void);
OF_RESPONSE("future-write-1") uint32_t set_trailers(Handle trailers, const void *value);
OF_RESPONSE("future-drop-writable-1") void drop_trailers(Handle trailers);
OF_RESPONSE("future-drop-readable-2") void ignore_receipt(Handle receipt);
OF_REQUEST("future-new-0") Ends new_receipt(void);
OF_REQUEST("future-write-0") uint32_t set_receipt(Handle receipt, const void *value);
OF_REQUEST("future-drop-writable-0") void drop_receipt(Handle receipt);
__attribute__((import_module("[export]wasi:http/handler@0.3.0"),
               import_name("[task-return]handle"))) void
give(bool is_error, Handle response, int, uint64_t, int, int, int, int);

enum {
    OUTCOME_MASK = 15 // of a write; zero if the reader is still there
};

static const uint64_t all_is_well[5]; // `ok`, and also `ok(none)`
static Handle pair[2];

static void respond(Handle body, Handle trailers) {
    new_response(new_fields(), true, body, trailers, pair);
    ignore_receipt(pair[1]);
    give(false, pair[0], 0, 0, 0, 0, 0, 0);
}

static void echo(Handle request) {
    Ends receipt = new_receipt();
    consume(request, (Handle)receipt, pair);
    respond(pair[0], pair[1]);
    set_receipt(receipt >> 32, all_is_well);
    drop_receipt(receipt >> 32);
}

static void greet(bool is_endless) {
    Ends body = new_body();
    Ends trailers = new_trailers();
    respond((Handle)body, (Handle)trailers);
    if (is_endless) {
        while ((write_body(body >> 32, filler, sizeof filler) & OUTCOME_MASK) == 0) {
        }
    } else {
        write_body(body >> 32, hello, sizeof hello - 1);
    }
    drop_body(body >> 32);
    set_trailers(trailers >> 32, all_is_well);
    drop_trailers(trailers >> 32);
}

EXPORT("[async-lift-stackful]wasi:http/handler@0.3.0#handle") void handle(Handle request) {
    static OptionalText given;
    heap_end = 0;
    get_path(request, &given);
    Text path = given.text;
    count_request();
    misbehave(path);
    if (before_reallocating != NULL) {
        get_path(request, &given);
    }
    if (text_is(path, "/echo")) {
        echo(request);
        return;
    }
    drop_request(request);
    bool is_endless = text_is(path, "/endless");
    if (text_is(path, "/sleep")) {
        wait_for(SECONDS(3600));
    }
    greet(is_endless);
}
