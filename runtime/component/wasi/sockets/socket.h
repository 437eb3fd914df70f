// A guest's TCP or UDP socket, for both versions of WASI: its states, and the checks before each
// system call. Every address that a guest names passes the rules here.
//
// Nothing blocks. What gives EAGAIN is tried again when the descriptor is ready.
#pragma once

#include "runtime/component/wasi/interfaces.h"
#include "runtime/component/wasi/sockets/buffers.h"
#include "runtime/component/wasi/streams.h"
#include "runtime/wasi/host/network/transport.h"
#include "runtime/wasi/host/polling.h"

// Beside the others of HostError.
enum {
    SOCKET_WRONG_STATE = -32,
    SOCKET_NOT_IN_PROGRESS = -33,
};

typedef enum SocketState {
    SOCKET_UNBOUND,
    SOCKET_BINDING, // in WASI 0.2: it is done, but the guest has not asked for the result
    SOCKET_BOUND,
    SOCKET_STARTING_TO_LISTEN, // likewise
    SOCKET_LISTENING,
    SOCKET_CONNECTING,
    SOCKET_CONNECTED, // for UDP: it has one peer
    SOCKET_CLOSED,
} SocketState;

typedef struct Socket {
    WasiObject object; // ready unless it waits to connect or to be connected to
    HostFile file;
    SocketBuffers buffers;
    WasiVersion version;
    SocketState state;
    bool is_ipv6;
    HostAddress peer; // while it connects or is connected

    // TCP. The arrays are by HostDirection.
    uint64_t backlog;
    Stream *streams[2]; // until they end; not held
    bool has_had_stream[2];
    bool is_shut[2]; // or will be, when its stream ends

    // UDP
    bool hears_anyone;   // it is bound to a port of the guest's choice
    uint64_t generation; // of the streams of WASI 0.2 that work
} Socket;

static inline bool socket_is_tcp(const Socket *socket) {
    return socket->file.type == HOST_FILE_STREAM_SOCKET;
}

HostError socket_new(wm_store *store, WasiVersion version, HostFileType type, bool is_ipv6,
                     Socket **socket);
Awaited socket_awaited(const Socket *socket, HostDirection direction);
HostError socket_bind(Socket *socket, const HostAddress *address);
HostError socket_local_address(const Socket *socket, HostAddress *address);
HostError socket_remote_address(const Socket *socket, HostAddress *address);
HostError socket_get_option(const Socket *socket, HostOption option, uint64_t *value);
HostError socket_set_option(Socket *socket, HostOption option, uint64_t value);

// TCP

HostError tcp_start_connect(Socket *socket, const HostAddress *peer);
HostError tcp_finish_connect(Socket *socket);
// Gives up, if it still connects.
void tcp_cancel_connect(Socket *socket);
// One that is not bound needs the rule for port 0 of the unspecified address.
HostError tcp_listen(Socket *socket);
HostError tcp_set_backlog(Socket *socket, uint64_t backlog);
HostError tcp_accept(Socket *listener, Socket **connection);
// There is one for each direction of a connection; any other has failed. Null if memory is short.
Stream *tcp_stream_new(Socket *socket, HostDirection direction);
// What the stream has taken is sent first.
void tcp_shut_down(Socket *socket, HostDirection direction);

// UDP

HostError udp_connect(Socket *socket, const HostAddress *peer);
HostError udp_disconnect(Socket *socket);
// `peer` may be null.
HostError udp_send(Socket *socket, Bytes data, const HostAddress *peer);
// The data lies in wasi_scratch.
HostError udp_receive(Socket *socket, Bytes *data, HostAddress *sender);
