// wasi:sockets 0.2. A guest starts an operation, polls, and asks for its result.

#include "runtime/component/wasi/sockets/common.h"
#include "runtime/component/wasi/sockets/names.h"

enum {
    SEND_PERMIT = 64 // datagrams in one call
};

// There is one network, so its resource stands for nothing. The rules are the store's.
static const wm_resource_type network_type = {"network", NULL};
static const wm_resource_type tcp_type = {"tcp-socket", object_destroy};
static const wm_resource_type udp_type = {"udp-socket", object_destroy};
static const wm_resource_type incoming_type = {"incoming-datagram-stream", object_destroy};
static const wm_resource_type outgoing_type = {"outgoing-datagram-stream", object_destroy};
static const wm_resource_type lookup_type = {"resolve-address-stream", object_destroy};

static wm_error *answer(wm_call *call, HostError error, const wm_val *value) {
    return socket_answer(call, VERSION_02, error, value);
}

WASI_FUNCTION(instance_network) {
    return wm_call_return(call, wm_val_resource(&network_type, wm_call_store(call)));
}

WASI_FUNCTION(network_error_code) {
    const StreamError *error = arguments[0].resource.data;
    if (error->domain != DOMAIN_NETWORK) {
        return wm_call_return(call, wm_val_case(WM_CASE_NONE, NULL));
    }
    return wm_call_return(call, WM_SOME(socket_error_value(VERSION_02, error->code)));
}

// ---- Operations that are done when they start ---------------------------------------------------

static wm_error *start(wm_call *call, Socket *socket, HostError error, SocketState started) {
    if (error == HOST_SUCCESS) {
        socket->state = started;
    }
    return answer(call, error, NULL);
}

static wm_error *finish(wm_call *call, Socket *socket, SocketState started, SocketState finished) {
    if (socket->state != started) {
        return answer(call, SOCKET_NOT_IN_PROGRESS, NULL);
    }
    socket->state = finished;
    return answer(call, HOST_SUCCESS, NULL);
}

WASI_FUNCTION(start_bind) {
    Socket *socket = socket_from(arguments);
    HostAddress address = socket_address_from(&arguments[2]);
    return start(call, socket, socket_bind(socket, &address), SOCKET_BINDING);
}

WASI_FUNCTION(finish_bind) {
    return finish(call, socket_from(arguments), SOCKET_BINDING, SOCKET_BOUND);
}

WASI_FUNCTION(start_listen) {
    Socket *socket = socket_from(arguments);
    HostError error = socket->state == SOCKET_BOUND ? tcp_listen(socket) : SOCKET_WRONG_STATE;
    return start(call, socket, error, SOCKET_STARTING_TO_LISTEN);
}

WASI_FUNCTION(finish_listen) {
    return finish(call, socket_from(arguments), SOCKET_STARTING_TO_LISTEN, SOCKET_LISTENING);
}

// ---- TCP ----------------------------------------------------------------------------------------

WASI_FUNCTION(create_tcp) {
    return socket_create(call, arguments, VERSION_02, HOST_FILE_STREAM_SOCKET, &tcp_type);
}

static HostError make_streams(Socket *socket, wm_val streams[2]) {
    Stream *input = tcp_stream_new(socket, HOST_INPUT);
    Stream *output = tcp_stream_new(socket, HOST_OUTPUT);
    if (input == NULL || output == NULL) {
        object_release((WasiObject *)input);
        object_release((WasiObject *)output);
        return ENOMEM;
    }
    streams[0] = wm_val_resource(&input_stream_type, input);
    streams[1] = wm_val_resource(&output_stream_type, output);
    return HOST_SUCCESS;
}

WASI_FUNCTION(start_connect) {
    HostAddress peer = socket_address_from(&arguments[2]);
    return answer(call, tcp_start_connect(socket_from(arguments), &peer), NULL);
}

WASI_FUNCTION(finish_connect) {
    Socket *socket = socket_from(arguments);
    wm_val streams[2];
    HostError error = tcp_finish_connect(socket);
    if (error == HOST_SUCCESS) {
        error = make_streams(socket, streams);
    }
    return answer(call, error, WM_VALS(wm_val_record(streams, COUNT_OF(streams))));
}

WASI_FUNCTION(accept_connection) {
    Socket *connection = NULL;
    HostError error = tcp_accept(socket_from(arguments), &connection);
    if (error != HOST_SUCCESS) {
        return answer(call, error, NULL);
    }
    wm_val parts[3] = {wm_val_resource(&tcp_type, connection)};
    error = make_streams(connection, &parts[1]);
    if (error != HOST_SUCCESS) {
        object_release(&connection->object);
    }
    return answer(call, error, WM_VALS(wm_val_record(parts, COUNT_OF(parts))));
}

WASI_FUNCTION(shut_down) {
    enum {
        ONLY_RECEIVE,
        ONLY_SEND,
    };
    Socket *socket = socket_from(arguments);
    if (socket->state != SOCKET_CONNECTED) {
        return answer(call, SOCKET_WRONG_STATE, NULL);
    }
    if (arguments[1].index != ONLY_SEND) {
        tcp_shut_down(socket, HOST_INPUT);
    }
    if (arguments[1].index != ONLY_RECEIVE) {
        tcp_shut_down(socket, HOST_OUTPUT);
    }
    return answer(call, HOST_SUCCESS, NULL);
}

// ---- UDP ----------------------------------------------------------------------------------------

typedef struct DatagramStream {
    WasiObject object;
    Socket *socket;
    HostDirection direction;
    uint64_t generation;
    uint64_t permit; // from check-send
} DatagramStream;

static bool is_replaced(const DatagramStream *stream) {
    return stream->generation != stream->socket->generation;
}

static bool are_datagrams_ready(WasiObject *object, Awaited *awaited) {
    const DatagramStream *stream = (DatagramStream *)object;
    *awaited = socket_awaited(stream->socket, stream->direction);
    return is_replaced(stream);
}

static void close_datagrams(WasiObject *object) {
    object_release(&((DatagramStream *)object)->socket->object);
}

static WasiObject *datagram_stream_new(Socket *socket, HostDirection direction) {
    static const ObjectOperations operations = {are_datagrams_ready, close_datagrams};
    DatagramStream *stream = object_new(socket->object.store, sizeof *stream, &operations);
    if (stream != NULL) {
        stream->socket = object_hold(&socket->object);
        stream->direction = direction;
        stream->generation = socket->generation;
    }
    return (WasiObject *)stream;
}

WASI_FUNCTION(create_udp) {
    return socket_create(call, arguments, VERSION_02, HOST_FILE_DATAGRAM_SOCKET, &udp_type);
}

static HostError choose_peer(Socket *socket, const HostAddress *peer) {
    if (socket->state < SOCKET_BOUND) {
        return SOCKET_WRONG_STATE;
    }
    if (peer != NULL) {
        return udp_connect(socket, peer);
    }
    return socket->state == SOCKET_CONNECTED ? udp_disconnect(socket) : HOST_SUCCESS;
}

WASI_FUNCTION(stream_datagrams) {
    Socket *socket = socket_from(arguments);
    HostAddress peer;
    HostError error = choose_peer(socket, optional_address_from(&arguments[1], &peer));
    if (error != HOST_SUCCESS) {
        return answer(call, error, NULL);
    }
    socket->generation++;
    WasiObject *incoming = datagram_stream_new(socket, HOST_INPUT);
    WasiObject *outgoing = datagram_stream_new(socket, HOST_OUTPUT);
    if (incoming == NULL || outgoing == NULL) {
        object_release(incoming);
        object_release(outgoing);
        return answer(call, ENOMEM, NULL);
    }
    return wm_call_return(call, WM_OK(WM_RECORD(wm_val_resource(&incoming_type, incoming),
                                                wm_val_resource(&outgoing_type, outgoing))));
}

// It gives one at most, which then needs no copy on the way.
WASI_FUNCTION(receive_datagrams) {
    const DatagramStream *stream = arguments[0].resource.data;
    Bytes bytes = {0};
    HostAddress sender;
    HostError error = is_replaced(stream)     ? SOCKET_WRONG_STATE
                      : arguments[1].u64 == 0 ? EAGAIN
                                              : udp_receive(stream->socket, &bytes, &sender);
    if (error != HOST_SUCCESS) {
        return answer(call, error == EAGAIN ? HOST_SUCCESS : error, WM_VALS(wm_val_list(NULL, 0)));
    }
    wm_error *trap = wasi_pay(wm_call_store(call), bytes.size);
    AddressParts parts;
    wm_val datagram =
        WM_RECORD(wm_val_bytes(bytes.data, bytes.size), socket_address_value(&sender, &parts));
    return trap != NULL ? trap : wm_call_return(call, WM_OK(wm_val_list(&datagram, 1)));
}

WASI_FUNCTION(check_send) {
    DatagramStream *stream = arguments[0].resource.data;
    stream->permit = host_can_send_datagram(&stream->socket->file) ? SEND_PERMIT : 0;
    return answer(call, is_replaced(stream) ? SOCKET_WRONG_STATE : HOST_SUCCESS,
                  WM_VALS(wm_val_u64(stream->permit)));
}

WASI_FUNCTION(send_datagrams) {
    DatagramStream *stream = arguments[0].resource.data;
    size_t count = arguments[1].list.count;
    if (count > stream->permit) {
        return wm_trap_new("cannot send more datagrams than check-send has permitted");
    }
    stream->permit = 0;
    HostError error = is_replaced(stream) ? SOCKET_WRONG_STATE : HOST_SUCCESS;
    size_t sent = 0;
    while (error == HOST_SUCCESS && sent < count) {
        const wm_val *fields = arguments[1].list.items[sent].list.items;
        Bytes bytes = {fields[0].numbers.data, fields[0].numbers.count};
        wm_error *trap = wasi_pay(wm_call_store(call), bytes.size);
        if (trap != NULL) {
            return trap;
        }
        HostAddress peer;
        error = udp_send(stream->socket, bytes, optional_address_from(&fields[1], &peer));
        sent += error == HOST_SUCCESS;
    }
    return answer(call, sent > 0 || error == EAGAIN ? HOST_SUCCESS : error,
                  WM_VALS(wm_val_u64(sent)));
}

// ---- Names --------------------------------------------------------------------------------------

WASI_FUNCTION(resolve_addresses) {
    Bytes name = {(const uint8_t *)arguments[1].string.data, arguments[1].string.size};
    Lookup *lookup = NULL;
    HostError error = lookup_start(wm_call_store(call), name, &lookup);
    return answer(call, error, WM_VALS(wm_val_resource(&lookup_type, lookup)));
}

WASI_FUNCTION(resolve_next_address) {
    Lookup *lookup = arguments[0].resource.data;
    HostError error = lookup_finish(lookup);
    if (error != HOST_SUCCESS || lookup->given_count == lookup->addresses.count) {
        return answer(call, error, WM_VALS(wm_val_case(WM_CASE_NONE, NULL)));
    }
    AddressParts parts;
    wm_val address = ip_address_value(&lookup->addresses.items[lookup->given_count++], &parts);
    return wm_call_return(call, WM_OK(WM_SOME(address)));
}

// ---- The tables ---------------------------------------------------------------------------------

#define NETWORK "wasi:sockets/network" WASI_02
#define POLL "wasi:io/poll" WASI_02
#define STREAMS "wasi:io/streams" WASI_02
#define USE_NETWORK USE("network", NETWORK), USE("error-code", NETWORK)
#define TAKES_ADDRESS(name) ", network: borrow<network>, " name ": ip-socket-address" GIVES("_")
#define SUBSCRIBE(resource) METHOD(resource, "subscribe", ") -> pollable", object_subscribe)

// clang-format off
const WasiInterface wasi_socket_02_interfaces[] = {
    INTERFACE(NETWORK,
        USE("error", "wasi:io/error" WASI_02),
        RESOURCE("network", network_type),
        {"error-code",
         "enum { unknown, access-denied, not-supported, invalid-argument, out-of-memory, timeout,"
         " concurrency-conflict, not-in-progress, would-block, invalid-state, new-socket-limit,"
         " address-not-bindable, address-in-use, remote-unreachable, connection-refused,"
         " connection-reset, connection-aborted, datagram-too-large, name-unresolvable,"
         " temporary-resolver-failure, permanent-resolver-failure }"},
        {"network-error-code", "func(err: borrow<error>) -> option<error-code>",
         network_error_code},
        ADDRESS_TYPES),

    INTERFACE("wasi:sockets/instance-network" WASI_02,
        USE("network", NETWORK),
        {"instance-network", "func() -> network", instance_network}),

    INTERFACE("wasi:sockets/tcp" WASI_02,
        USE_NETWORK, USE("ip-socket-address", NETWORK), USE("ip-address-family", NETWORK),
        USE("input-stream", STREAMS), USE("output-stream", STREAMS), USE("pollable", POLL),
        USE("duration", "wasi:clocks/monotonic-clock" WASI_02),
        {"shutdown-type", "enum { receive, send, both }"},
        RESOURCE("tcp-socket", tcp_type),
        METHOD("tcp-socket", "start-bind", TAKES_ADDRESS("local-address"), start_bind),
        METHOD("tcp-socket", "finish-bind", GIVES("_"), finish_bind),
        METHOD("tcp-socket", "start-connect", TAKES_ADDRESS("remote-address"), start_connect),
        METHOD("tcp-socket", "finish-connect", GIVES("tuple<input-stream, output-stream>"),
               finish_connect),
        METHOD("tcp-socket", "start-listen", GIVES("_"), start_listen),
        METHOD("tcp-socket", "finish-listen", GIVES("_"), finish_listen),
        METHOD("tcp-socket", "accept", GIVES("tuple<tcp-socket, input-stream, output-stream>"),
               accept_connection),
        METHOD("tcp-socket", "shutdown", ", shutdown-type: shutdown-type" GIVES("_"), shut_down),
        SUBSCRIBE("tcp-socket"),
        COMMON_TCP_METHODS("")),

    INTERFACE("wasi:sockets/tcp-create-socket" WASI_02,
        USE_NETWORK, USE("ip-address-family", NETWORK),
        USE("tcp-socket", "wasi:sockets/tcp" WASI_02),
        {"create-tcp-socket", "func(address-family: ip-address-family" GIVES("tcp-socket"),
         create_tcp}),

    INTERFACE("wasi:sockets/udp" WASI_02,
        USE_NETWORK, USE("ip-socket-address", NETWORK), USE("ip-address-family", NETWORK),
        USE("pollable", POLL),
        {"incoming-datagram", "record { data: list<u8>, remote-address: ip-socket-address }"},
        {"outgoing-datagram",
         "record { data: list<u8>, remote-address: option<ip-socket-address> }"},
        RESOURCE("udp-socket", udp_type),
        METHOD("udp-socket", "start-bind", TAKES_ADDRESS("local-address"), start_bind),
        METHOD("udp-socket", "finish-bind", GIVES("_"), finish_bind),
        METHOD("udp-socket", "stream", ", remote-address: option<ip-socket-address>"
               GIVES("tuple<incoming-datagram-stream, outgoing-datagram-stream>"),
               stream_datagrams),
        SUBSCRIBE("udp-socket"),
        COMMON_UDP_METHODS(""),
        RESOURCE("incoming-datagram-stream", incoming_type),
        METHOD("incoming-datagram-stream", "receive",
               ", max-results: u64" GIVES("list<incoming-datagram>"), receive_datagrams),
        SUBSCRIBE("incoming-datagram-stream"),
        RESOURCE("outgoing-datagram-stream", outgoing_type),
        METHOD("outgoing-datagram-stream", "check-send", GIVES("u64"), check_send),
        METHOD("outgoing-datagram-stream", "send",
               ", datagrams: list<outgoing-datagram>" GIVES("u64"), send_datagrams),
        SUBSCRIBE("outgoing-datagram-stream")),

    INTERFACE("wasi:sockets/udp-create-socket" WASI_02,
        USE_NETWORK, USE("ip-address-family", NETWORK),
        USE("udp-socket", "wasi:sockets/udp" WASI_02),
        {"create-udp-socket", "func(address-family: ip-address-family" GIVES("udp-socket"),
         create_udp}),

    INTERFACE("wasi:sockets/ip-name-lookup" WASI_02,
        USE_NETWORK, USE("ip-address", NETWORK), USE("pollable", POLL),
        RESOURCE("resolve-address-stream", lookup_type),
        {"resolve-addresses",
         "func(network: borrow<network>, name: string" GIVES("resolve-address-stream"),
         resolve_addresses},
        METHOD("resolve-address-stream", "resolve-next-address", GIVES("option<ip-address>"),
               resolve_next_address),
        SUBSCRIBE("resolve-address-stream")),
    {0},
};
// clang-format on
