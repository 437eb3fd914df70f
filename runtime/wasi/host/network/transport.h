// The system calls of TCP and UDP. None blocks: it gives EAGAIN instead.
//
// Nothing here looks at the rules. An IPv6 socket never speaks IPv4.
#pragma once

#include "runtime/wasi/host/files.h"
#include "runtime/wasi/host/network/addresses.h"
#include "runtime/wasi/host/polling.h"

enum {
    HOST_DATAGRAM_SIZE = 1 << 16 // more than any has
};

// `type` is one of the two of sockets.
HostError host_new_socket(HostFileType type, bool is_ipv6, HostFile *made);
HostError host_bind(const HostFile *socket, const HostAddress *address);
HostError host_local_address(const HostFile *socket, HostAddress *address);
// After EAGAIN, wait until the socket can be written to, and ask host_finish_connect.
HostError host_connect(const HostFile *socket, const HostAddress *address);

// Whether a descriptor of any kind is a socket of IPv4 or IPv6.
bool host_is_on_network(int descriptor);

// TCP

HostError host_finish_connect(const HostFile *socket);
// It may be called again, for another backlog.
HostError host_listen(const HostFile *socket, uint64_t backlog);
// A connection that has failed while it waited gives EAGAIN.
HostError host_take_connection(const HostFile *listener, HostFile *connection, HostAddress *peer);
// What the system lets a buffer grow to, unless its size has been set.
uint64_t host_largest_buffer(HostDirection direction);

// UDP

// The socket keeps its port.
HostError host_disconnect(const HostFile *socket);
bool host_can_send_datagram(const HostFile *socket);
// `address` is null if the socket is connected.
HostError host_send_datagram(const HostFile *socket, Bytes data, const HostAddress *address);
HostError host_receive_datagram(const HostFile *socket, uint8_t data[HOST_DATAGRAM_SIZE],
                                size_t *size, HostAddress *sender);

// Options

typedef enum HostOption {
    HOST_KEEP_ALIVE,
    HOST_KEEP_ALIVE_IDLE_TIME, // this and the next are in nanoseconds
    HOST_KEEP_ALIVE_INTERVAL,
    HOST_KEEP_ALIVE_COUNT,
    HOST_HOP_LIMIT,
    HOST_RECEIVE_BUFFER_SIZE,
    HOST_SEND_BUFFER_SIZE,
} HostOption;

HostError host_get_option(const HostFile *socket, bool is_ipv6, HostOption option, uint64_t *value);
// The value is rounded to what the system takes.
HostError host_set_option(const HostFile *socket, bool is_ipv6, HostOption option, uint64_t value);
