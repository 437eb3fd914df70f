// A handler of WASI 0.2, for the tests and the benchmarks of `serve`.
#include "served.h"

#define HTTP(name) IMPORT_02("http/types", name)

typedef struct HandleResult {
    bool is_error;
    Handle handle;
} HandleResult;

// Has room for any result that is only told from an error.
typedef struct Outcome {
    bool is_error;
    uint64_t rest[4];
} Outcome;

IMPORT_02("io/poll", "[method]pollable.block") void block(Handle pollable);
IMPORT_02("clocks/monotonic-clock", "subscribe-duration") Handle timer(uint64_t nanoseconds);
IMPORT_02("io/streams", "[method]input-stream.blocking-read")
void read_some(Handle input, uint64_t most, StreamResult *result);
IMPORT_02("io/streams", "[method]output-stream.blocking-splice")
void splice(Handle output, Handle input, uint64_t most, Outcome *result);
IMPORT_02("io/streams", "[resource-drop]output-stream") void drop_output(Handle output);
IMPORT_02("sockets/instance-network", "instance-network") Handle get_network(void);
IMPORT_02("sockets/tcp-create-socket", "create-tcp-socket") void new_socket(int, HandleResult *);
IMPORT_02("sockets/tcp", "[method]tcp-socket.start-connect")
void start_connect(Handle socket, Handle network, bool is_ipv6, int port, int, int, int, int, int,
                   int, int, int, int, int, Outcome *result);
IMPORT_02("sockets/tcp", "[method]tcp-socket.subscribe") Handle watch_socket(Handle socket);
IMPORT_02("sockets/tcp", "[method]tcp-socket.finish-connect")
void finish_connect(Handle socket, HandleResult result[2]);
HTTP("[constructor]fields") Handle new_fields(void);
HTTP("[method]fields.append")
void append(Handle fields, const char *name, size_t, const char *value, size_t, Outcome *result);
HTTP("[method]incoming-request.path-with-query")
void get_path(Handle request, OptionalText *result);
HTTP("[method]incoming-request.authority") void get_authority(Handle request, OptionalText *result);
HTTP("[method]incoming-request.consume") void consume(Handle request, HandleResult *result);
HTTP("[method]incoming-body.stream") void open_input(Handle body, HandleResult *result);
HTTP("[constructor]outgoing-response") Handle new_response(Handle headers);
HTTP("[method]outgoing-response.set-status-code") int set_status(Handle response, int status);
HTTP("[method]outgoing-response.body") void get_body(Handle response, HandleResult *result);
HTTP("[method]outgoing-body.write") void open_output(Handle body, HandleResult *result);
HTTP("[static]outgoing-body.finish") void finish(Handle body, bool, Handle, Outcome *result);
HTTP("[static]response-outparam.set")
void respond(Handle outparam, bool is_error, Handle response, int, uint64_t, int, int, int, int);

static Handle input_of(Handle request) {
    HandleResult result;
    consume(request, &result);
    open_input(result.handle, &result);
    return result.handle;
}

static Text receive(Handle request) {
    StreamResult result;
    read_some(input_of(request), sizeof filler, &result);
    return result.is_error ? (Text){0} : result.bytes;
}

// To loopback. The first result holds the input stream.
static HandleResult connect_to(int port) {
    HandleResult socket;
    Outcome outcome;
    new_socket(0, &socket);
    start_connect(socket.handle, get_network(), false, port, 127, 0, 0, 1, 0, 0, 0, 0, 0, 0,
                  &outcome);
    CHECK(!outcome.is_error);
    block(watch_socket(socket.handle));
    HandleResult streams[2];
    finish_connect(socket.handle, streams);
    return streams[0];
}

// To the port that the request's body holds, with the low byte first.
static Handle connect_as_told(Handle request) {
    const uint8_t *port = (const uint8_t *)receive(request).data;
    return connect_to(port[0] | port[1] << 8).handle;
}

// A name such as ":80" makes it spin unless something listens on that port.
EXPORT("_initialize") void initialize(void) {
    Texts arguments;
    get_arguments(&arguments);
    Text name = arguments.items[0];
    misbehave(name);
    int port = 0;
    for (size_t index = 1; index < name.size && name.data[0] == ':'; index++) {
        port = (10 * port) + name.data[index] - '0';
    }
    if (port != 0 && connect_to(port).is_error) {
        spin();
    } else if (text_is(name, "holds-a-stream")) {
        get_stdout();
    }
}

static bool add_header(Handle headers, const char *name, Text value) {
    Outcome outcome;
    append(headers, name, text_of(name).size, value.data, value.size, &outcome);
    return !outcome.is_error;
}

static Handle make_response(Handle request, Text path) {
    Handle headers = new_fields();
    int status = text_is(path, "/empty") ? 204 : text_is(path, "/refuse") ? 403 : 200;
    if (text_is(path, "/header") && !add_header(headers, "x-given", receive(request))) {
        status = 400;
    } else if (text_is(path, "/length")) {
        add_header(headers, "content-length", receive(request));
    }
    Handle response = new_response(headers);
    if (status != 200) {
        set_status(response, status);
    }
    return response;
}

static void write_body(Handle request, Text path, Handle output) {
    if (text_is(path, "/echo") || text_is(path, "/relay")) {
        Handle input = text_is(path, "/echo") ? input_of(request) : connect_as_told(request);
        for (Outcome outcome = {0}; !outcome.is_error;) {
            splice(output, input, 1 << 16, &outcome);
        }
    } else if (text_is(path, "/endless")) {
        for (StreamResult result = {0}; !result.is_error;) {
            write_and_flush(output, filler, sizeof filler, &result);
        }
    } else if (text_is(path, "/dribble") || text_is(path, "/events")) {
        for (StreamResult result = {0}; !result.is_error;) {
            write_and_flush(output, ".", 1, &result);
            if (text_is(path, "/dribble")) {
                compute(20000000);
            } else {
                block(timer(SECONDS(1) / 50));
            }
        }
    } else if (text_is(path, "/place") || text_is(path, "/?place")) {
        OptionalText authority;
        get_authority(request, &authority);
        print_to(output, authority.text);
        print_to(output, path);
    } else {
        print_to(output, (Text){hello, sizeof hello - 1});
    }
    if (text_is(path, "/trap-later")) {
        receive(request);
        crash();
    }
}

EXPORT("wasi:http/incoming-handler@0.2.12#handle") void handle(Handle request, Handle outparam) {
    OptionalText given;
    get_path(request, &given);
    Text path = given.text;
    count_request();
    misbehave(path);
    if (before_reallocating != NULL) {
        get_path(request, &given);
    }
    if (text_is(path, "/unanswered")) {
        return;
    }
    if (text_is(path, "/sleep")) {
        block(timer(SECONDS(3600)));
    } else if (text_is(path, "/print")) {
        Text text = receive(request);
        print_to(get_stdout(), text);
        print_to(get_stderr(), text);
    }
    Handle response = make_response(request, path);
    HandleResult body;
    HandleResult output;
    get_body(response, &body);
    respond(outparam, false, response, 0, 0, 0, 0, 0, 0);
    open_output(body.handle, &output);
    write_body(request, path, output.handle);
    drop_output(output.handle);
    finish(body.handle, false, 0, &(Outcome){0});
    if (text_is(path, "/linger")) {
        block(timer(SECONDS(3600)));
    } else if (text_is(path, "/trap-last")) {
        crash();
    }
}
