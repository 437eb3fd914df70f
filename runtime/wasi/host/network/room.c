#include "runtime/wasi/host/network/room.h"

#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "runtime/wasi/host/blocking.h"

enum {
    // More than the records of one packet take of a socket's buffer.
    PACKET_OVERHEAD = 2048
};

static size_t size_option(const HostFile *socket, int level, int name, size_t otherwise) {
    int value = 0;
    (void)getsockopt(socket->descriptor, level, name, &value, &(socklen_t){sizeof value});
    return value > 0 ? (size_t)value : otherwise;
}

// A socket is writable while a third of its buffer is free. A peer can make the packets small.
static size_t writable_socket_room(const HostFile *socket) {
    uint64_t free_size = size_option(socket, SOL_SOCKET, SO_SNDBUF, 0) / 3;
    uint64_t packet = size_option(socket, IPPROTO_TCP, TCP_MAXSEG, PIPE_BUF);
    return MAX(free_size * packet / (packet + PACKET_OVERHEAD), 1);
}

size_t host_room(const HostFile *file) {
    if (!host_is_ready(file, HOST_OUTPUT)) {
        return 0;
    }
    return host_is_socket(file) ? writable_socket_room(file) : PIPE_BUF;
}

// A write may take twice its size of the buffer, and start a packet of its own.
size_t host_room_after(size_t room, size_t written) {
    return room - MIN(room, (2 * written) + PACKET_OVERHEAD);
}
