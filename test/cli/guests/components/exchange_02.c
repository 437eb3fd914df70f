// A handler of WASI 0.2, whose request's path says what it does. It answers with the request's own
// headers, and prints what goes wrong.
#include "http_02.h"

typedef struct Variant {
    uint8_t index;
    Text other;
} Variant;

HTTP("[method]incoming-request.method") void get_method(Handle request, Variant *result);
HTTP("[method]incoming-request.path-with-query") void get_path(Handle, OptionalText *result);
HTTP("[method]incoming-request.authority") void get_authority(Handle, OptionalText *result);
HTTP("[method]incoming-request.headers") Handle get_headers(Handle request);
HTTP("[method]incoming-request.consume") void consume(Handle request, HandleResult *result);
HTTP("[resource-drop]incoming-request") void drop_request(Handle request);
HTTP("[resource-drop]incoming-body") void drop_incoming(Handle body);
IMPORT_02("io/streams", "[method]output-stream.subscribe") Handle subscribe_output(Handle output);
HTTP("[constructor]outgoing-response") Handle new_response(Handle headers);
HTTP("[method]outgoing-response.set-status-code") bool refuses_status(Handle response, int status);
HTTP("[method]outgoing-response.body") void get_body(Handle response, HandleResult *result);
HTTP("[static]response-outparam.set")
void respond(Handle outparam, bool is_error, Handle, int, uint64_t, size_t, int, int, int);

static void describe(Handle request) {
    Variant method;
    OptionalText authority;
    get_method(request, &method);
    get_authority(request, &authority);
    print_number("method ", method.index);
    print_text(method.index == OTHER_METHOD ? method.other : text_of(""));
    print("\nauthority ");
    print_text(authority.is_some ? authority.text : text_of("none"));
    print("\n");
    print_fields("got ", get_headers(request));
}

static bool fails_with(Handle fields, const char *name, Text value, int error) {
    Change change = add_field(fields, text_of(name), value);
    return change.is_error && change.error == error;
}

static void try_fields(Handle request) {
    Handle fields = new_fields();
    CHECK(fails_with(fields, "a", text_of("1\r\nb: 2"), INVALID_SYNTAX));
    CHECK(fails_with(fields, "a", text_of("1\n"), INVALID_SYNTAX));
    CHECK(fails_with(fields, "a", (Text){"", 1}, INVALID_SYNTAX));
    CHECK(fails_with(fields, "a: 1\r\nb", text_of("2"), INVALID_SYNTAX));
    CHECK(fails_with(fields, "", text_of("2"), INVALID_SYNTAX));
    CHECK(fails_with(fields, "Transfer-Encoding", text_of("chunked"), FORBIDDEN));
    CHECK(fails_with(get_headers(request), "a", text_of("1"), IMMUTABLE));
    Handle response = new_response(fields);
    CHECK(refuses_status(response, 99) && refuses_status(response, 600));
}

static void fill_fields(Text value) {
    Handle fields = new_fields();
    for (unsigned count = 1;; count++) {
        add_field(fields, text_of("a"), value);
        if (count == 1000 || (value.size > 0 && count == 64)) {
            print_number("fields ", count);
            print("\n");
        }
    }
}

static void misbehave(Handle request, Text path) {
    __builtin_memset(filler, 'x', sizeof filler);
    if (text_is(path, "/trap")) {
        __builtin_trap();
    } else if (text_is(path, "/many-fields")) {
        fill_fields(text_of(""));
    } else if (text_is(path, "/large-fields")) {
        fill_fields((Text){filler, sizeof filler - 1});
    } else if (text_is(path, "/hoard")) {
        for (Handle headers = get_headers(request);;) {
            clone(headers);
        }
    }
}

static void echo(Handle request, Handle body, Handle output) {
    Handle incoming = take(consume, request);
    Handle input = take(open_input, incoming);
    for (Text text; (text = read_text(input)).size > 0 && write_text(output, text);) {
    }
    drop_input(input);
    drop_output(output);
    Outcome outcome = await(finish_incoming(incoming), subscribe_trailers, get_trailers);
    if (outcome.is_error) {
        print_error("trailers", &outcome.error);
        drop_outgoing(body);
    } else {
        finish(body, outcome.trailers.is_some, outcome.trailers.fields);
    }
}

// The stream is still there when its body goes.
static void orphan_stream(Handle request, Text path, Handle body) {
    if (text_is(path, "/drop-outgoing")) {
        drop_outgoing(body);
    } else if (text_is(path, "/finish-outgoing")) {
        finish(body, false, 0);
    } else if (text_is(path, "/drop-incoming") || text_is(path, "/finish-incoming")) {
        Handle incoming = take(consume, request);
        take(open_input, incoming);
        if (text_is(path, "/drop-incoming")) {
            drop_incoming(incoming);
        } else {
            finish_incoming(incoming);
        }
    }
}

static void write_body(Handle request, Text path, Handle body) {
    Handle output = take(open_output, body);
    if (text_is(path, "/echo")) {
        echo(request, body, output);
        return;
    }
    orphan_stream(request, path, body);
    if (text_is(path, "/keep-pollable")) {
        subscribe_output(output);
    }
    write_text(output, text_of("hello"));
    while (text_is(path, "/endless") && write_text(output, (Text){filler, sizeof filler})) {
    }
    if (text_is(path, "/forget")) {
        return;
    }
    drop_output(output);
    if (text_is(path, "/cut")) {
        drop_outgoing(body);
        return;
    }
    finish(body, false, 0);
    if (text_is(path, "/trap-last")) {
        __builtin_trap();
    }
    if (text_is(path, "/read-later")) {
        print_text(read_text(take(open_input, take(consume, request))));
        print("\n");
    }
}

EXPORT("wasi:http/incoming-handler@0.2.12#handle") void handle(Handle request, Handle outparam) {
    OptionalText given;
    get_path(request, &given);
    Text path = given.text;
    misbehave(request, path);
    if (text_is(path, "/unanswered")) {
        return;
    }
    if (text_is(path, "/error")) {
        Text text = text_of("two\nlines");
        respond(outparam, true, INTERNAL_ERROR, true, (uintptr_t)text.data, text.size, 0, 0, 0);
        return;
    }
    if (text_is(path, "/describe")) {
        describe(request);
    } else if (text_is(path, "/fields")) {
        try_fields(request);
    }
    Handle response = new_response(clone(get_headers(request)));
    CHECK(!refuses_status(response, text_is(path, "/103")   ? 103
                                    : text_is(path, "/304") ? 304
                                                            : 200));
    Handle body = take(get_body, response);
    respond(outparam, false, response, 0, 0, 0, 0, 0, 0);
    write_body(request, path, body);
    drop_request(request);
}
