#include "runtime/component/wasi/sockets/socket.h"

#include "runtime/component/wasi/file_streams.h"
#include "runtime/component/wasi/sockets/names.h"
#include "runtime/wasi/host/network/rules.h"
#include "runtime/wasi/host/sockets.h"

enum {
    DEFAULT_BACKLOG = 128,
    // Datagrams of strangers that one call passes over, so that a flood cannot hold the thread.
    MOST_DISCARDED = 64,
};

_Static_assert((int)WASI_PIECE_SIZE >= (int)HOST_DATAGRAM_SIZE, "a datagram must fit the scratch");

// ---- Both kinds ---------------------------------------------------------------------------------

Awaited socket_awaited(const Socket *socket, HostDirection direction) {
    unsigned events = direction == HOST_INPUT ? WM_READABLE : WM_WRITABLE;
    return (Awaited){{socket->file.descriptor, events}, NO_DEADLINE};
}

static bool is_ready(WasiObject *object, Awaited *awaited) {
    const Socket *socket = (Socket *)object;
    if (socket->state != SOCKET_CONNECTING && socket->state != SOCKET_LISTENING) {
        return true;
    }
    *awaited = socket_awaited(socket, socket->state == SOCKET_LISTENING ? HOST_INPUT : HOST_OUTPUT);
    return false;
}

// When the store's memory is freed its streams may end after this, and must not find the number.
static void close_socket(WasiObject *object) {
    Socket *socket = (Socket *)object;
    if (socket->file.descriptor >= 0) {
        (void)host_close(&socket->file);
        socket->file.descriptor = -1;
    }
    buffers_release(object->store, &socket->buffers);
    wasi_give_descriptor(object->store);
}

// It is counted against both limits, and has no descriptor yet.
static HostError allocate(wm_store *store, WasiVersion version, bool is_ipv6, Socket **socket) {
    static const ObjectOperations operations = {is_ready, close_socket};
    HOST_TRY(wasi_take_descriptor(store));
    Socket *made = object_new(store, sizeof *made, &operations);
    if (made == NULL) {
        wasi_give_descriptor(store);
        return ENOMEM;
    }
    made->file.descriptor = -1;
    made->version = version;
    made->is_ipv6 = is_ipv6;
    made->backlog = DEFAULT_BACKLOG;
    if (buffers_reserve(store, &made->buffers) != HOST_SUCCESS) {
        object_release(&made->object);
        return ENOMEM;
    }
    *socket = made;
    return HOST_SUCCESS;
}

HostError socket_new(wm_store *store, WasiVersion version, HostFileType type, bool is_ipv6,
                     Socket **socket) {
    const wm_wasi *wasi = wasi_settings(store);
    if (type == HOST_FILE_STREAM_SOCKET ? wasi->lacks_tcp : wasi->lacks_udp) {
        return EACCES;
    }
    HOST_TRY(allocate(store, version, is_ipv6, socket));
    HostError error = host_new_socket(type, is_ipv6, &(*socket)->file);
    if (error != HOST_SUCCESS) {
        object_release(&(*socket)->object);
        return error;
    }
    buffers_fit(store, &(*socket)->buffers, &(*socket)->file, NULL);
    return HOST_SUCCESS;
}

static bool suits(const Socket *socket, const HostAddress *address) {
    return address->is_ipv6 == socket->is_ipv6 && !host_address_is_mapped(address) &&
           (!socket_is_tcp(socket) || host_address_is_unicast(address));
}

static HostError check_peer(const Socket *socket, const HostAddress *peer) {
    if (!suits(socket, peer) || host_address_is_unspecified(peer) || peer->port == 0) {
        return EINVAL;
    }
    return network_may_reach(socket->object.store, peer) ? HOST_SUCCESS : EACCES;
}

// Where an operation binds by itself, this means that no port is free.
static HostError after_implicit_bind(HostError error) {
    return error == EADDRNOTAVAIL ? EADDRINUSE : error;
}

// Any guest of WASI 0.3 gets such a socket by sending. It hears only those that it may reach.
static bool makes_udp_client(const Socket *socket, const HostAddress *address) {
    return !socket_is_tcp(socket) && host_address_is_unspecified(address) && address->port == 0;
}

HostError socket_bind(Socket *socket, const HostAddress *address) {
    if (socket->state != SOCKET_UNBOUND) {
        return SOCKET_WRONG_STATE;
    }
    if (!suits(socket, address)) {
        return EINVAL;
    }
    const NetworkRules *rules = wasi_settings(socket->object.store)->network_rules;
    if (!rules_cover_address(rules, address, address->port) &&
        !(rules != NULL && makes_udp_client(socket, address))) {
        return EACCES;
    }
    HOST_TRY(host_bind(&socket->file, address));
    socket->state = SOCKET_BOUND;
    socket->hears_anyone = address->port != 0;
    return HOST_SUCCESS;
}

HostError socket_local_address(const Socket *socket, HostAddress *address) {
    return socket->state < SOCKET_BOUND || socket->state == SOCKET_CLOSED
               ? SOCKET_WRONG_STATE
               : host_local_address(&socket->file, address);
}

HostError socket_remote_address(const Socket *socket, HostAddress *address) {
    *address = socket->peer;
    return socket->state == SOCKET_CONNECTED ? HOST_SUCCESS : SOCKET_WRONG_STATE;
}

HostError socket_get_option(const Socket *socket, HostOption option, uint64_t *value) {
    return socket->state == SOCKET_CLOSED
               ? SOCKET_WRONG_STATE
               : host_get_option(&socket->file, socket->is_ipv6, option, value);
}

static HostError start_listening(Socket *socket) {
    return buffers_listen(socket->object.store, &socket->buffers, &socket->file, socket->backlog);
}

static bool listens(const Socket *socket) {
    return socket->state == SOCKET_STARTING_TO_LISTEN || socket->state == SOCKET_LISTENING;
}

static HostError set_buffer_size(Socket *socket, HostDirection direction, uint64_t size) {
    if (socket->streams[HOST_OUTPUT] != NULL) {
        file_stream_forget_room(socket->streams[HOST_OUTPUT]);
    }
    HOST_TRY(
        buffers_choose(socket->object.store, &socket->buffers, &socket->file, direction, size));
    return listens(socket) ? start_listening(socket) : HOST_SUCCESS;
}

HostError socket_set_option(Socket *socket, HostOption option, uint64_t value) {
    if (socket->state == SOCKET_CLOSED) {
        return SOCKET_WRONG_STATE;
    }
    if (value == 0 && option != HOST_KEEP_ALIVE) {
        return EINVAL;
    }
    if (option == HOST_RECEIVE_BUFFER_SIZE || option == HOST_SEND_BUFFER_SIZE) {
        return set_buffer_size(socket, option == HOST_SEND_BUFFER_SIZE ? HOST_OUTPUT : HOST_INPUT,
                               value);
    }
    return host_set_option(&socket->file, socket->is_ipv6, option, value);
}

// ---- TCP ----------------------------------------------------------------------------------------

static bool is_unused(const Socket *socket) {
    return socket->state == SOCKET_UNBOUND || socket->state == SOCKET_BOUND;
}

static void change_state(Socket *socket, SocketState state) {
    socket->state = state;
    object_signal(&socket->object);
}

HostError tcp_start_connect(Socket *socket, const HostAddress *peer) {
    if (!is_unused(socket)) {
        return SOCKET_WRONG_STATE;
    }
    HOST_TRY(check_peer(socket, peer));
    HostError error = host_connect(&socket->file, peer);
    error = error == EAGAIN ? HOST_SUCCESS : after_implicit_bind(error);
    socket->peer = *peer;
    change_state(socket, error == HOST_SUCCESS ? SOCKET_CONNECTING : SOCKET_CLOSED);
    return error;
}

HostError tcp_finish_connect(Socket *socket) {
    if (socket->state != SOCKET_CONNECTING) {
        return SOCKET_NOT_IN_PROGRESS;
    }
    HostError error = host_finish_connect(&socket->file);
    if (error != EAGAIN) {
        change_state(socket, error == HOST_SUCCESS ? SOCKET_CONNECTED : SOCKET_CLOSED);
    }
    return error;
}

void tcp_cancel_connect(Socket *socket) {
    if (socket->state == SOCKET_CONNECTING) {
        (void)host_shut_down(&socket->file, HOST_READ | HOST_WRITE);
        change_state(socket, SOCKET_CLOSED);
    }
}

HostError tcp_listen(Socket *socket) {
    if (!is_unused(socket)) {
        return SOCKET_WRONG_STATE;
    }
    if (socket->state == SOCKET_UNBOUND) {
        HOST_TRY(socket_bind(socket, &(HostAddress){.is_ipv6 = socket->is_ipv6}));
    }
    HostError error = start_listening(socket);
    change_state(socket, error == HOST_SUCCESS ? SOCKET_LISTENING : SOCKET_CLOSED);
    return error;
}

HostError tcp_set_backlog(Socket *socket, uint64_t backlog) {
    if (backlog == 0) {
        return EINVAL;
    }
    if (socket->state > SOCKET_LISTENING) {
        return SOCKET_WRONG_STATE;
    }
    socket->backlog = backlog;
    return listens(socket) ? start_listening(socket) : HOST_SUCCESS;
}

HostError tcp_accept(Socket *listener, Socket **connection) {
    if (listener->state != SOCKET_LISTENING) {
        return SOCKET_WRONG_STATE;
    }
    Socket *made = NULL;
    HOST_TRY(allocate(listener->object.store, listener->version, listener->is_ipv6, &made));
    HostError error = host_take_connection(&listener->file, &made->file, &made->peer);
    if (error != HOST_SUCCESS) {
        object_release(&made->object);
        return error;
    }
    buffers_fit(listener->object.store, &made->buffers, &made->file, &listener->buffers);
    made->state = SOCKET_CONNECTED;
    *connection = made;
    return HOST_SUCCESS;
}

static void shut_if_due(const Socket *socket, HostDirection direction) {
    if (socket->is_shut[direction] && socket->streams[direction] == NULL) {
        (void)host_shut_down(&socket->file, direction == HOST_INPUT ? HOST_READ : HOST_WRITE);
    }
}

static void end_stream(Stream *stream) {
    Socket *socket = (Socket *)stream->parent;
    HostDirection direction = stream == socket->streams[HOST_INPUT] ? HOST_INPUT : HOST_OUTPUT;
    socket->streams[direction] = NULL;
    shut_if_due(socket, direction);
}

Stream *tcp_stream_new(Socket *socket, HostDirection direction) {
    wm_store *store = socket->object.store;
    if (socket->state != SOCKET_CONNECTED || socket->has_had_stream[direction]) {
        return stream_new_failed(store, DOMAIN_NETWORK, SOCKET_WRONG_STATE);
    }
    FileStreamSource source = {
        .file = &socket->file,
        .parent = &socket->object,
        .direction = direction,
        .domain = DOMAIN_NETWORK,
        .end = end_stream,
    };
    socket->has_had_stream[direction] = true;
    // WASI 0.3 has no function for that: the end of the stream says it.
    socket->is_shut[direction] = socket->version == VERSION_03;
    socket->streams[direction] = file_stream_new(store, source);
    return socket->streams[direction];
}

void tcp_shut_down(Socket *socket, HostDirection direction) {
    socket->is_shut[direction] = true;
    if (socket->streams[direction] != NULL) {
        stream_end(socket->streams[direction]);
    } else {
        shut_if_due(socket, direction);
    }
}

// ---- UDP ----------------------------------------------------------------------------------------

// The system may have bound it, also in a call that has failed.
static void notice_binding(Socket *socket) {
    HostAddress address;
    if (socket->state == SOCKET_UNBOUND &&
        host_local_address(&socket->file, &address) == HOST_SUCCESS && address.port != 0) {
        socket->state = SOCKET_BOUND;
    }
}

HostError udp_connect(Socket *socket, const HostAddress *peer) {
    HOST_TRY(check_peer(socket, peer));
    // Otherwise it would keep the local address that suited the last peer.
    if (socket->state == SOCKET_CONNECTED) {
        HOST_TRY(udp_disconnect(socket));
    }
    HostError error = host_connect(&socket->file, peer);
    if (error == HOST_SUCCESS) {
        socket->peer = *peer;
        socket->state = SOCKET_CONNECTED;
    }
    notice_binding(socket);
    return after_implicit_bind(error);
}

HostError udp_disconnect(Socket *socket) {
    if (socket->state != SOCKET_CONNECTED) {
        return SOCKET_WRONG_STATE;
    }
    socket->state = SOCKET_BOUND;
    return host_disconnect(&socket->file);
}

static bool is_its_peer(const Socket *socket, const HostAddress *address) {
    return host_addresses_equal(&socket->peer, address) && socket->peer.port == address->port;
}

HostError udp_send(Socket *socket, Bytes data, const HostAddress *peer) {
    bool is_connected = socket->state == SOCKET_CONNECTED;
    if (peer == NULL ? !is_connected : is_connected && !is_its_peer(socket, peer)) {
        return EINVAL;
    }
    HOST_TRY(check_peer(socket, is_connected ? &socket->peer : peer));
    if (data.size >= HOST_DATAGRAM_SIZE) {
        return EMSGSIZE;
    }
    HostError error = host_send_datagram(&socket->file, data, is_connected ? NULL : peer);
    notice_binding(socket);
    return error == EAGAIN && socket->state == SOCKET_UNBOUND ? EADDRINUSE : error;
}

// A client has a port that nobody chose, often on every interface. That must not make it a server.
static bool hears(const Socket *socket, const HostAddress *sender) {
    if (socket->state == SOCKET_CONNECTED) {
        return is_its_peer(socket, sender);
    }
    return socket->hears_anyone || network_may_reach(socket->object.store, sender);
}

HostError udp_receive(Socket *socket, Bytes *data, HostAddress *sender) {
    if (socket->state < SOCKET_BOUND) {
        return SOCKET_WRONG_STATE;
    }
    uint8_t *room = wasi_scratch(socket->object.store, HOST_DATAGRAM_SIZE);
    if (room == NULL) {
        return ENOMEM;
    }
    data->data = room;
    for (unsigned count = 0; count < MOST_DISCARDED; count++) {
        HOST_TRY(host_receive_datagram(&socket->file, room, &data->size, sender));
        if (hears(socket, sender)) {
            return HOST_SUCCESS;
        }
    }
    return EAGAIN;
}
