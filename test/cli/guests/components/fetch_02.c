// Sends requests by WASI 0.2, and prints what comes back.
//
//     METHOD SCHEME AUTHORITY PATH [WORD VALUE]...
//
// The words are `header` and `trailer`, with NAME=VALUE; `body`; `pages`, for so many times 4 KiB
// of body; `connect`, `first` and `between`, for timeouts in milliseconds; `nap`, for milliseconds
// to wait before reading the body; `times`; and `then`, with `drop` or `hold` for the request's
// body.
#include "http_02.h"

#define OF_REQUEST(name) HTTP("[method]outgoing-request." name)
#define OF_OPTIONS(name) HTTP("[method]request-options.set-" name "-timeout")

IMPORT_02("clocks/monotonic-clock", "subscribe-duration") Handle timer(uint64_t nanoseconds);
HTTP("[constructor]outgoing-request") Handle new_request(Handle headers);
OF_REQUEST("set-method") bool refuses_method(Handle, int, const char *, size_t);
OF_REQUEST("set-scheme") bool refuses_scheme(Handle, bool, int, const char *, size_t);
OF_REQUEST("set-authority") bool refuses_authority(Handle, bool, const char *, size_t);
OF_REQUEST("set-path-with-query") bool refuses_path(Handle, bool, const char *, size_t);
OF_REQUEST("body") void get_body(Handle request, HandleResult *result);
HTTP("[constructor]request-options") Handle new_options(void);
OF_OPTIONS("connect") bool set_connect(Handle options, bool is_some, uint64_t nanoseconds);
OF_OPTIONS("first-byte") bool set_first(Handle options, bool is_some, uint64_t nanoseconds);
OF_OPTIONS("between-bytes") bool set_between(Handle options, bool is_some, uint64_t nanoseconds);
IMPORT_02("http/outgoing-handler", "handle") void send(Handle, bool, Handle, Outcome *result);
HTTP("[method]future-incoming-response.subscribe") Handle subscribe_response(Handle future);
HTTP("[method]future-incoming-response.get") void get_response(Handle future, Awaited *result);
HTTP("[method]incoming-response.status") uint16_t get_status(Handle response);
HTTP("[method]incoming-response.headers") Handle get_headers(Handle response);
HTTP("[method]incoming-response.consume") void consume(Handle response, HandleResult *result);

enum {
    FIRST_WORD = 5,
    LONGEST_PRINTED = 1000,
};

static Texts arguments;

static Text value_of(const char *word) {
    for (size_t index = FIRST_WORD; index + 1 < arguments.count; index += 2) {
        if (text_is(arguments.items[index], word)) {
            return arguments.items[index + 1];
        }
    }
    return (Text){0};
}

static uint64_t number_of(const char *word) {
    Text text = value_of(word);
    uint64_t number = 0;
    for (size_t index = 0; index < text.size; index++) {
        number = (number * 10) + (uint64_t)(text.data[index] - '0');
    }
    return number;
}

static uint64_t nanoseconds_of(const char *word) {
    return number_of(word) * 1000000;
}

static Handle fields_of(const char *word) {
    Handle fields = new_fields();
    for (size_t index = FIRST_WORD; index + 1 < arguments.count; index += 2) {
        Text pair = arguments.items[index + 1];
        size_t size = 0;
        while (size < pair.size && pair.data[size] != '=') {
            size++;
        }
        if (text_is(arguments.items[index], word)) {
            Text value = {pair.data + size + 1, pair.size - size - 1};
            CHECK(!add_field(fields, (Text){pair.data, size}, value).is_error);
        }
    }
    return fields;
}

static void write_body(Handle body) {
    Handle output = take(open_output, body);
    bool is_open = value_of("body").size == 0 || write_text(output, value_of("body"));
    for (uint64_t count = number_of("pages"); is_open && count > 0; count--) {
        is_open = write_text(output, (Text){filler, sizeof filler});
    }
    drop_output(output);
    if (text_is(value_of("then"), "drop")) {
        drop_outgoing(body);
    } else if (!text_is(value_of("then"), "hold")) {
        finish(body, value_of("trailer").size > 0, fields_of("trailer"));
    }
}

static void print_response(Handle response) {
    print_number("status ", get_status(response));
    print("\n");
    print_fields("header ", get_headers(response));
    block(timer(nanoseconds_of("nap")));
    Handle body = take(consume, response);
    Handle input = take(open_input, body);
    static char start[LONGEST_PRINTED];
    size_t size = 0;
    for (Text text; (text = read_text(input)).size > 0; size += text.size) {
        if (size + text.size <= sizeof start) {
            __builtin_memcpy(start + size, text.data, text.size);
        }
    }
    print_number("body ", size);
    print(" ");
    print_text((Text){start, size <= sizeof start ? size : 0});
    print("\n");
    drop_input(input);
    Outcome outcome = await(finish_incoming(body), subscribe_trailers, get_trailers);
    if (outcome.is_error) {
        print_error("trailers", &outcome.error);
    } else if (outcome.trailers.is_some) {
        print_fields("trailer ", outcome.trailers.fields);
    }
}

static void fetch(void) {
    const Text *parts = arguments.items + 1;
    Handle request = new_request(fields_of("header"));
    if (refuses_method(request, OTHER_METHOD, parts[0].data, parts[0].size) ||
        refuses_scheme(request, true, OTHER_SCHEME, parts[1].data, parts[1].size) ||
        refuses_authority(request, true, parts[2].data, parts[2].size) ||
        refuses_path(request, true, parts[3].data, parts[3].size)) {
        print("not valid\n");
        return;
    }
    Handle options = new_options();
    CHECK(!set_connect(options, number_of("connect") > 0, nanoseconds_of("connect")));
    CHECK(!set_first(options, number_of("first") > 0, nanoseconds_of("first")));
    CHECK(!set_between(options, number_of("between") > 0, nanoseconds_of("between")));
    Handle body = take(get_body, request);
    Outcome outcome;
    send(request, true, options, &outcome);
    if (!outcome.is_error) {
        write_body(body);
        outcome = await(outcome.handle, subscribe_response, get_response);
    }
    if (outcome.is_error) {
        print_error("response", &outcome.error);
    } else {
        print_response(outcome.handle);
    }
}

EXPORT("wasi:cli/run@0.2.12#run") int run(void) {
    get_arguments(&arguments);
    for (uint64_t count = 0; count == 0 || count < number_of("times"); count++) {
        fetch();
    }
    return 0;
}
