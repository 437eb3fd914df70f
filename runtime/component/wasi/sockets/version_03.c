// wasi:sockets 0.3. What has to wait is an async function or a stream.

#include "runtime/component/wasi/pumps.h"
#include "runtime/component/wasi/sockets/common.h"
#include "runtime/component/wasi/sockets/names.h"

enum {
    // A listener that is short of descriptors or memory leaves its clients waiting for so long, and
    // tries again. It cannot tell the guest, whose stream must go on.
    ACCEPT_PAUSE_NANOSECONDS = 20 * 1000 * 1000
};

static const wm_resource_type tcp_type = {"tcp-socket", object_destroy};
static const wm_resource_type udp_type = {"udp-socket", object_destroy};

static wm_error *answer(wm_call *call, HostError error, const wm_val *value) {
    return socket_answer(call, VERSION_03, error, value);
}

WASI_FUNCTION(bind_socket) {
    HostAddress address = socket_address_from(&arguments[1]);
    return answer(call, socket_bind(socket_from(arguments), &address), NULL);
}

// ---- Async functions ----------------------------------------------------------------------------

typedef struct Operation {
    wm_call *call;
    WasiObject *object;
    Awaited awaited;
    // Gives false to be called again. Otherwise it has ended the call, and left the error of that.
    bool (*attempt)(struct Operation *operation);
    void (*cancel)(Socket *socket); // or null
    wm_error *failure;
    Waiter waiter;
    // What is to be sent
    Bytes bytes;
    bool has_peer;
    HostAddress peer;
} Operation;

static bool end_unless_waiting(Operation *operation, HostError error, const wm_val *value) {
    if (error != EAGAIN) {
        operation->failure = answer(operation->call, error, value);
    }
    return error != EAGAIN;
}

static void free_operation(Operation *operation) {
    WasiObject *object = operation->object;
    waiter_stop(&operation->waiter);
    component_free(object->store, operation);
    object_release(object);
}

static void cancel_operation(void *data) {
    Operation *operation = data;
    if (operation->cancel != NULL) {
        operation->cancel((Socket *)operation->object);
    }
    free_operation(operation);
}

static void attempt_again(Waiter *waiter) {
    Operation *operation = CONTAINER_OF(waiter, Operation, waiter);
    if (!operation->attempt(operation)) {
        waiter_start(waiter, operation->object, operation->awaited, attempt_again);
        return;
    }
    if (operation->failure != NULL) {
        component_fail(operation->object->store, operation->failure);
    }
    free_operation(operation);
}

// Only an operation that has to wait is kept, with a copy of its bytes.
static wm_error *perform(Operation *first) {
    if (first->attempt(first)) {
        return first->failure;
    }
    Operation *kept =
        component_allocate(first->object->store, sizeof *kept + first->bytes.size, NULL);
    if (kept == NULL) {
        return component_memory_failure();
    }
    *kept = *first;
    if (first->bytes.size > 0) {
        kept->bytes.data = memcpy(kept + 1, first->bytes.data, first->bytes.size);
    }
    waiter_start(&kept->waiter, object_hold(kept->object), kept->awaited, attempt_again);
    wm_call_defer(kept->call, cancel_operation, kept);
    return NULL;
}

static Operation operation_on(wm_call *call, Socket *socket, HostDirection direction,
                              bool (*attempt)(Operation *operation)) {
    return (Operation){
        .call = call,
        .object = &socket->object,
        .awaited = socket_awaited(socket, direction),
        .attempt = attempt,
    };
}

// ---- TCP ----------------------------------------------------------------------------------------

WASI_FUNCTION(create_tcp) {
    return socket_create(call, arguments, VERSION_03, HOST_FILE_STREAM_SOCKET, &tcp_type);
}

static bool attempt_connect(Operation *operation) {
    return end_unless_waiting(operation, tcp_finish_connect((Socket *)operation->object), NULL);
}

WASI_FUNCTION(connect_tcp) {
    Socket *socket = socket_from(arguments);
    HostAddress peer = socket_address_from(&arguments[1]);
    HostError error = tcp_start_connect(socket, &peer);
    if (error != HOST_SUCCESS) {
        return answer(call, error, NULL);
    }
    Operation operation = operation_on(call, socket, HOST_OUTPUT, attempt_connect);
    operation.cancel = tcp_cancel_connect;
    return perform(&operation);
}

static wm_val stream_error_value(const StreamError *error) {
    return socket_error_value(VERSION_03, error->code);
}

WASI_FUNCTION(send_bytes) {
    return pump_return_output(call, tcp_stream_new(socket_from(arguments), HOST_OUTPUT),
                              arguments[1].reader, stream_error_value);
}

WASI_FUNCTION(receive_bytes) {
    return pump_return_input(call, tcp_stream_new(socket_from(arguments), HOST_INPUT),
                             stream_error_value);
}

// Feeds the stream of a listener. It accepts only while the guest reads, so that a guest that is
// busy leaves its clients in the system's queue.
typedef struct Acceptor {
    Socket *listener;
    wm_writer *writer;
    Waiter waiter;
    bool has_offered; // the last write was this, and not the empty one that asks for a reader
    wm_val connection;
} Acceptor;

static void free_acceptor(Acceptor *acceptor) {
    WasiObject *listener = &acceptor->listener->object;
    waiter_stop(&acceptor->waiter);
    wm_writer_drop(acceptor->writer);
    component_free(listener->store, acceptor);
    object_release(listener);
}

static void accept_next(Waiter *waiter) {
    Acceptor *acceptor = CONTAINER_OF(waiter, Acceptor, waiter);
    Socket *connection = NULL;
    HostError error = tcp_accept(acceptor->listener, &connection);
    if (error == HOST_SUCCESS) {
        acceptor->has_offered = true;
        acceptor->connection = wm_val_resource(&tcp_type, connection);
        wm_writer_write(acceptor->writer, wm_val_list(&acceptor->connection, 1));
        return;
    }
    Awaited awaited = error == EAGAIN
                          ? socket_awaited(acceptor->listener, HOST_INPUT)
                          : (Awaited){.deadline = monotonic_time() + ACCEPT_PAUSE_NANOSECONDS};
    waiter_start(waiter, &acceptor->listener->object, awaited, accept_next);
}

static void on_taken(void *data, bool is_open) {
    Acceptor *acceptor = data;
    if (!is_open) {
        free_acceptor(acceptor);
    } else if (acceptor->has_offered) {
        acceptor->has_offered = false;
        wm_writer_write(acceptor->writer, wm_val_list(NULL, 0));
    } else {
        accept_next(&acceptor->waiter);
    }
}

WASI_FUNCTION(listen_tcp) {
    wm_store *store = wm_call_store(call);
    Socket *socket = socket_from(arguments);
    HostError error = tcp_listen(socket);
    if (error != HOST_SUCCESS) {
        return answer(call, error, NULL);
    }
    Acceptor *acceptor = component_allocate(store, sizeof *acceptor, NULL);
    wm_reader *reader = NULL;
    wm_error *failure = acceptor == NULL ? component_memory_failure()
                                         : wm_stream_new(store, &reader, &acceptor->writer);
    if (acceptor == NULL || failure != NULL) {
        component_free(store, acceptor);
        return failure;
    }
    acceptor->listener = object_hold(&socket->object);
    wm_writer_listen(acceptor->writer, on_taken, acceptor);
    wm_writer_write(acceptor->writer, wm_val_list(NULL, 0));
    return wm_call_return(call, WM_OK(wm_val_reader(reader)));
}

// ---- UDP ----------------------------------------------------------------------------------------

WASI_FUNCTION(create_udp) {
    return socket_create(call, arguments, VERSION_03, HOST_FILE_DATAGRAM_SOCKET, &udp_type);
}

WASI_FUNCTION(connect_udp) {
    HostAddress peer = socket_address_from(&arguments[1]);
    return answer(call, udp_connect(socket_from(arguments), &peer), NULL);
}

WASI_FUNCTION(disconnect_udp) {
    return answer(call, udp_disconnect(socket_from(arguments)), NULL);
}

static bool attempt_send(Operation *operation) {
    HostError error = udp_send((Socket *)operation->object, operation->bytes,
                               operation->has_peer ? &operation->peer : NULL);
    return end_unless_waiting(operation, error, NULL);
}

WASI_FUNCTION(send_datagram) {
    Operation operation = operation_on(call, socket_from(arguments), HOST_OUTPUT, attempt_send);
    operation.bytes = (Bytes){arguments[1].numbers.data, arguments[1].numbers.count};
    operation.has_peer = optional_address_from(&arguments[2], &operation.peer) != NULL;
    wm_error *trap = wasi_pay(wm_call_store(call), operation.bytes.size);
    return trap != NULL ? trap : perform(&operation);
}

static bool attempt_receive(Operation *operation) {
    wm_store *store = operation->object->store;
    Bytes bytes = {0};
    HostAddress sender = {0};
    HostError error = udp_receive((Socket *)operation->object, &bytes, &sender);
    wm_error *trap = wasi_pay(store, bytes.size);
    if (trap != NULL) {
        component_fail(store, trap);
    }
    AddressParts parts;
    wm_val datagram =
        WM_RECORD(wm_val_bytes(bytes.data, bytes.size), socket_address_value(&sender, &parts));
    return end_unless_waiting(operation, error, &datagram);
}

WASI_FUNCTION(receive_datagram) {
    Operation operation = operation_on(call, socket_from(arguments), HOST_INPUT, attempt_receive);
    return perform(&operation);
}

// ---- Names --------------------------------------------------------------------------------------

static wm_error *return_addresses(wm_call *call, const HostAddresses *addresses) {
    wm_store *store = wm_call_store(call);
    size_t count = addresses->count;
    wm_val *items = component_allocate(store, count * (sizeof *items + sizeof(AddressParts)), NULL);
    if (items == NULL) {
        return wm_call_return(call, WM_ERR(lookup_error_value(ENOMEM)));
    }
    AddressParts *parts = (AddressParts *)(items + count);
    for (size_t index = 0; index < count; index++) {
        items[index] = ip_address_value(&addresses->items[index], &parts[index]);
    }
    wm_error *failure = wm_call_return(call, WM_OK(wm_val_list(items, count)));
    component_free(store, items);
    return failure;
}

static bool attempt_lookup(Operation *operation) {
    Lookup *lookup = (Lookup *)operation->object;
    HostError error = lookup_finish(lookup);
    if (error == HOST_SUCCESS) {
        operation->failure = return_addresses(operation->call, &lookup->addresses);
    } else if (error != EAGAIN) {
        operation->failure = wm_call_return(operation->call, WM_ERR(lookup_error_value(error)));
    }
    return error != EAGAIN;
}

WASI_FUNCTION(resolve_addresses) {
    Bytes name = {(const uint8_t *)arguments[0].string.data, arguments[0].string.size};
    Lookup *lookup = NULL;
    HostError error = lookup_start(wm_call_store(call), name, &lookup);
    if (error != HOST_SUCCESS) {
        return wm_call_return(call, WM_ERR(lookup_error_value(error)));
    }
    Operation operation = {call, &lookup->object, AWAIT_NOTHING, .attempt = attempt_lookup};
    (void)lookup->object.operations->is_ready(&lookup->object, &operation.awaited);
    wm_error *failure = perform(&operation);
    object_release(&lookup->object);
    return failure;
}

// ---- The tables ---------------------------------------------------------------------------------

#define TYPES "wasi:sockets/types" WASI_03
#define TAKES_ADDRESS(name) ", " name ": ip-socket-address" GIVES("_")

// clang-format off
const WasiInterface wasi_socket_03_interfaces[] = {
    INTERFACE(TYPES,
        USE("duration", "wasi:clocks/types" WASI_03),
        {"error-code",
         "variant { access-denied, not-supported, invalid-argument, out-of-memory, timeout,"
         " invalid-state, address-not-bindable, address-in-use, remote-unreachable,"
         " connection-refused, connection-broken, connection-reset, connection-aborted,"
         " datagram-too-large, other(option<string>) }"},
        ADDRESS_TYPES,

        RESOURCE("tcp-socket", tcp_type),
        {"[static]tcp-socket.create", "func(address-family: ip-address-family" GIVES("tcp-socket"),
         create_tcp},
        METHOD("tcp-socket", "bind", TAKES_ADDRESS("local-address"), bind_socket),
        ASYNC_METHOD("tcp-socket", "connect", TAKES_ADDRESS("remote-address"), connect_tcp),
        METHOD("tcp-socket", "listen", GIVES("stream<tcp-socket>"), listen_tcp),
        METHOD("tcp-socket", "send", ", data: stream<u8>) -> future<result<_, error-code>>",
               send_bytes),
        METHOD("tcp-socket", "receive", ") -> tuple<stream<u8>, future<result<_, error-code>>>",
               receive_bytes),
        COMMON_TCP_METHODS("get-"),

        RESOURCE("udp-socket", udp_type),
        {"[static]udp-socket.create", "func(address-family: ip-address-family" GIVES("udp-socket"),
         create_udp},
        METHOD("udp-socket", "bind", TAKES_ADDRESS("local-address"), bind_socket),
        METHOD("udp-socket", "connect", TAKES_ADDRESS("remote-address"), connect_udp),
        METHOD("udp-socket", "disconnect", GIVES("_"), disconnect_udp),
        ASYNC_METHOD("udp-socket", "send",
                     ", data: list<u8>, remote-address: option<ip-socket-address>" GIVES("_"),
                     send_datagram),
        ASYNC_METHOD("udp-socket", "receive", GIVES("tuple<list<u8>, ip-socket-address>"),
                     receive_datagram),
        COMMON_UDP_METHODS("get-")),

    INTERFACE("wasi:sockets/ip-name-lookup" WASI_03,
        USE("ip-address", TYPES),
        {"error-code",
         "variant { access-denied, invalid-argument, name-unresolvable,"
         " temporary-resolver-failure, permanent-resolver-failure, other(option<string>) }"},
        {"resolve-addresses", "async func(name: string" GIVES("list<ip-address>"),
         resolve_addresses}),
    {0},
};
// clang-format on
