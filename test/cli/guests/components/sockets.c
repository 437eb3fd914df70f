// Calls whichever import its standard input names, so that a test can take one step at a time.
//
// It first writes the addresses of `result` and `bytes`. Then it reads a Request and the bytes, and
// writes what the function returns and `result`. test/cli/socket_guest.py is the other side.
#include "component.h"

typedef struct Request {
    char name[120];
    uint32_t size;
    uint32_t words[17];
} Request;

static _Alignas(8) char result[64];
static _Alignas(8) char bytes[1 << 17];

#define TCP_02 "sockets/tcp@0.2.12"
#define UDP_02 "sockets/udp@0.2.12"
#define NAMES_02 "sockets/ip-name-lookup@0.2.12"
#define STREAMS "io/streams@0.2.12"
#define TYPES "sockets/types@0.3.0"

// Each has its number of parameters. An ACTION returns nothing, and the second of a WIDE is a u64.
#define FUNCTIONS(ACTION, QUERY, WIDE)                                         \
    QUERY(0, "sockets/instance-network@0.2.12", "instance-network")            \
    ACTION(2, "sockets/tcp-create-socket@0.2.12", "create-tcp-socket")         \
    ACTION(2, "sockets/udp-create-socket@0.2.12", "create-udp-socket")         \
    ACTION(1, TCP_02, "[resource-drop]tcp-socket")                             \
    ACTION(15, TCP_02, "[method]tcp-socket.start-bind")                        \
    ACTION(2, TCP_02, "[method]tcp-socket.finish-bind")                        \
    ACTION(15, TCP_02, "[method]tcp-socket.start-connect")                     \
    ACTION(2, TCP_02, "[method]tcp-socket.finish-connect")                     \
    ACTION(2, TCP_02, "[method]tcp-socket.start-listen")                       \
    ACTION(2, TCP_02, "[method]tcp-socket.finish-listen")                      \
    ACTION(2, TCP_02, "[method]tcp-socket.accept")                             \
    ACTION(3, TCP_02, "[method]tcp-socket.shutdown")                           \
    QUERY(1, TCP_02, "[method]tcp-socket.subscribe")                           \
    ACTION(2, TCP_02, "[method]tcp-socket.local-address")                      \
    ACTION(2, TCP_02, "[method]tcp-socket.remote-address")                     \
    ACTION(2, TCP_02, "[method]tcp-socket.keep-alive-idle-time")               \
    WIDE(3, TCP_02, "[method]tcp-socket.set-keep-alive-idle-time")             \
    WIDE(3, TCP_02, "[method]tcp-socket.set-send-buffer-size")                 \
    ACTION(2, TCP_02, "[method]tcp-socket.send-buffer-size")                   \
    ACTION(15, UDP_02, "[method]udp-socket.start-bind")                        \
    ACTION(2, UDP_02, "[method]udp-socket.finish-bind")                        \
    ACTION(15, UDP_02, "[method]udp-socket.stream")                            \
    ACTION(2, UDP_02, "[method]udp-socket.local-address")                      \
    ACTION(2, UDP_02, "[method]udp-socket.remote-address")                     \
    WIDE(3, UDP_02, "[method]incoming-datagram-stream.receive")                \
    QUERY(1, UDP_02, "[method]incoming-datagram-stream.subscribe")             \
    ACTION(2, UDP_02, "[method]outgoing-datagram-stream.check-send")           \
    ACTION(4, UDP_02, "[method]outgoing-datagram-stream.send")                 \
    ACTION(4, NAMES_02, "resolve-addresses")                                   \
    ACTION(2, NAMES_02, "[method]resolve-address-stream.resolve-next-address") \
    QUERY(1, NAMES_02, "[method]resolve-address-stream.subscribe")             \
    ACTION(1, NAMES_02, "[resource-drop]resolve-address-stream")               \
    ACTION(1, "io/poll@0.2.12", "[method]pollable.block")                      \
    ACTION(1, "io/poll@0.2.12", "[resource-drop]pollable")                     \
    WIDE(3, STREAMS, "[method]input-stream.blocking-read")                     \
    ACTION(1, STREAMS, "[resource-drop]input-stream")                          \
    ACTION(4, STREAMS, "[method]output-stream.blocking-write-and-flush")       \
    ACTION(2, STREAMS, "[method]output-stream.check-write")                    \
    ACTION(4, STREAMS, "[method]output-stream.write")                          \
    ACTION(1, STREAMS, "[resource-drop]output-stream")                         \
    ACTION(2, TYPES, "[static]tcp-socket.create")                              \
    ACTION(1, TYPES, "[resource-drop]tcp-socket")                              \
    ACTION(14, TYPES, "[method]tcp-socket.bind")                               \
    ACTION(14, TYPES, "[method]tcp-socket.connect")                            \
    ACTION(2, TYPES, "[method]tcp-socket.listen")                              \
    QUERY(3, TYPES, "[async-lower][stream-read-0][method]tcp-socket.listen")   \
    ACTION(1, TYPES, "[stream-drop-readable-0][method]tcp-socket.listen")      \
    QUERY(2, TYPES, "[method]tcp-socket.send")                                 \
    QUERY(3, TYPES, "[stream-write-0][method]tcp-socket.send")                 \
    ACTION(1, TYPES, "[stream-drop-writable-0][method]tcp-socket.send")        \
    QUERY(2, TYPES, "[future-read-1][method]tcp-socket.send")                  \
    ACTION(2, TYPES, "[method]tcp-socket.receive")                             \
    QUERY(3, TYPES, "[stream-read-0][method]tcp-socket.receive")               \
    ACTION(2, TYPES, "[method]tcp-socket.get-local-address")                   \
    ACTION(2, TYPES, "[method]tcp-socket.get-remote-address")                  \
    ACTION(2, TYPES, "[method]tcp-socket.get-keep-alive-idle-time")            \
    WIDE(3, TYPES, "[method]tcp-socket.set-keep-alive-idle-time")              \
    WIDE(3, TYPES, "[method]tcp-socket.set-send-buffer-size")                  \
    ACTION(2, TYPES, "[method]tcp-socket.get-send-buffer-size")                \
    ACTION(2, TYPES, "[static]udp-socket.create")                              \
    ACTION(14, TYPES, "[method]udp-socket.bind")                               \
    ACTION(14, TYPES, "[method]udp-socket.connect")                            \
    ACTION(2, TYPES, "[method]udp-socket.disconnect")                          \
    ACTION(17, TYPES, "[method]udp-socket.send")                               \
    ACTION(2, TYPES, "[method]udp-socket.receive")                             \
    QUERY(2, TYPES, "[async-lower][method]udp-socket.receive")                 \
    ACTION(2, TYPES, "[method]udp-socket.get-local-address")                   \
    ACTION(2, TYPES, "[method]udp-socket.get-remote-address")                  \
    ACTION(3, "sockets/ip-name-lookup@0.3.0", "resolve-addresses")             \
    QUERY(3, "sockets/ip-name-lookup@0.3.0", "[async-lower]resolve-addresses")

#define EACH_0(F)
#define EACH_1(F) F(0)
#define EACH_2(F) F(0), F(1)
#define EACH_3(F) EACH_2(F), F(2)
#define EACH_4(F) EACH_3(F), F(3)
#define EACH_14(F) EACH_4(F), F(4), F(5), F(6), F(7), F(8), F(9), F(10), F(11), F(12), F(13)
#define EACH_15(F) EACH_14(F), F(14)
#define EACH_17(F) EACH_15(F), F(15), F(16)
#define PARAMETER(index) uint32_t
#define ARGUMENT(index) request->words[index]

#define JOIN(first, second) first##second
#define NAMED(number) JOIN(import_, number)
#define CALL(function, Result, module, field, parameters, statement)    \
    if (text_is(text_of(request->name), module " " field)) {            \
        __attribute__((import_module("wasi:" module),                   \
                       import_name(field))) Result function parameters; \
        statement;                                                      \
        return returned;                                                \
    }
#define CALL_ACTION(function, count, module, field) \
    CALL(function, void, module, field, (EACH_##count(PARAMETER)), function(EACH_##count(ARGUMENT)))
#define CALL_QUERY(function, count, module, field)                     \
    CALL(function, uint32_t, module, field, (EACH_##count(PARAMETER)), \
         returned = function(EACH_##count(ARGUMENT)))
#define CALL_WIDE(function, count, module, field)                       \
    CALL(function, void, module, field, (uint32_t, uint64_t, uint32_t), \
         function(ARGUMENT(0), ARGUMENT(1), ARGUMENT(2)))
#define ACTION(...) CALL_ACTION(NAMED(__COUNTER__), __VA_ARGS__)
#define QUERY(...) CALL_QUERY(NAMED(__COUNTER__), __VA_ARGS__)
#define WIDE(...) CALL_WIDE(NAMED(__COUNTER__), __VA_ARGS__)

IMPORT_02("cli/stdin", "get-stdin") Handle get_stdin(void);
IMPORT_02("io/streams", "[method]input-stream.blocking-read")
void read_some(Handle stream, uint64_t most, StreamResult *result);
IMPORT_03("sockets/types", "[stream-new-0][method]tcp-socket.send") uint64_t new_stream(void);
BUILT_IN("[subtask-cancel]") uint32_t cancel_subtask(Handle subtask);
BUILT_IN("[waitable-set-new]") Handle new_set(void);
BUILT_IN("[waitable-join]") void join_set(Handle waitable, Handle set);
BUILT_IN("[waitable-set-wait]") uint32_t wait_for_set(Handle set, void *event);

static uint64_t perform(const Request *request) {
    uint32_t returned = 0;
    FUNCTIONS(ACTION, QUERY, WIDE)
    if (text_is(text_of(request->name), "new stream")) {
        return new_stream();
    }
    if (text_is(text_of(request->name), "wait for")) {
        Handle set = new_set();
        join_set(request->words[0], set);
        return wait_for_set(set, result);
    }
    CHECK(text_is(text_of(request->name), "cancel"));
    return cancel_subtask(request->words[0]);
}

static bool read_all(Handle input, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        StreamResult piece;
        read_some(input, size - done, &piece);
        if (piece.is_error) {
            return false;
        }
        __builtin_memcpy((char *)data + done, piece.bytes.data, piece.bytes.size);
        done += piece.bytes.size;
    }
    return true;
}

static void write_all(Handle output, const void *data, size_t size) {
    for (size_t done = 0; done < size; done += 4096) {
        print_to(output,
                 (Text){(const char *)data + done, size - done < 4096 ? size - done : 4096});
    }
}

EXPORT("wasi:cli/run@0.3.0#run") int run(void) {
    Handle input = get_stdin();
    Handle output = get_stdout();
    write_all(output, (const char *[]){result, bytes}, 2 * sizeof(char *));
    Request request;
    while (read_all(input, &request, sizeof request) && read_all(input, bytes, request.size)) {
        if (text_is(text_of(request.name), "peek")) {
            write_all(output, (const char *)request.words[0], request.words[1]);
            continue;
        }
        heap_end = 0;
        uint64_t returned = perform(&request);
        write_all(output, &returned, sizeof returned);
        write_all(output, result, sizeof result);
    }
    return 0;
}
