#include "runtime/wasi/host/network/transport.h"

#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "runtime/platform/sync.h"
#include "runtime/wasi/host/blocking.h"

static HostError set_number(const HostFile *socket, int level, int name, int value) {
    return host_check(setsockopt(socket->descriptor, level, name, &value, sizeof value));
}

static HostError get_number(const HostFile *socket, int level, int name, int *value) {
    socklen_t size = sizeof *value;
    return host_check(getsockopt(socket->descriptor, level, name, value, &size));
}

static HostFile socket_file(HostFileType type, int descriptor) {
    return (HostFile){
        .origin = HOST_OPENED,
        .type = type,
        .descriptor = descriptor,
        .flags = HOST_READ | HOST_WRITE | HOST_NONBLOCKING,
    };
}

static HostError read_address(const struct sockaddr_storage *system, HostAddress *address) {
    return host_address_from_system((const struct sockaddr *)system, address) ? HOST_SUCCESS
                                                                              : EAFNOSUPPORT;
}

HostError host_new_socket(HostFileType type, bool is_ipv6, HostFile *made) {
    int kind = type == HOST_FILE_STREAM_SOCKET ? SOCK_STREAM : SOCK_DGRAM;
    int descriptor = socket(is_ipv6 ? AF_INET6 : AF_INET, kind | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    HOST_TRY(host_check(descriptor));
    HostFile file = socket_file(type, descriptor);
    HostError error = is_ipv6 ? set_number(&file, IPPROTO_IPV6, IPV6_V6ONLY, 1) : HOST_SUCCESS;
    // WASI lacks the option. A guest can gather small writes itself, but could not undo the delay.
    // Connections inherit it from their listener.
    if (error == HOST_SUCCESS && type == HOST_FILE_STREAM_SOCKET) {
        error = set_number(&file, IPPROTO_TCP, TCP_NODELAY, 1);
        // A setting of the system's could refuse writes that host_room has promised.
        (void)set_number(&file, IPPROTO_TCP, TCP_NOTSENT_LOWAT, INT_MAX);
    }
    if (error != HOST_SUCCESS) {
        (void)host_close(&file);
        return error;
    }
    *made = file;
    return HOST_SUCCESS;
}

HostError host_bind(const HostFile *socket, const HostAddress *address) {
    // For TCP this only passes over connections that have ended. For UDP it would share the port.
    if (socket->type == HOST_FILE_STREAM_SOCKET) {
        HOST_TRY(set_number(socket, SOL_SOCKET, SO_REUSEADDR, 1));
    }
    struct sockaddr_storage system;
    socklen_t size = host_address_to_system(address, &system);
    return host_check(bind(socket->descriptor, (struct sockaddr *)&system, size));
}

HostError host_local_address(const HostFile *socket, HostAddress *address) {
    struct sockaddr_storage system = {0};
    socklen_t size = sizeof system;
    HOST_TRY(host_check(getsockname(socket->descriptor, (struct sockaddr *)&system, &size)));
    return read_address(&system, address);
}

HostError host_connect(const HostFile *socket, const HostAddress *address) {
    struct sockaddr_storage system;
    socklen_t size = host_address_to_system(address, &system);
    HostError error = host_check(connect(socket->descriptor, (struct sockaddr *)&system, size));
    // EAGAIN is how Linux says that no port is free.
    return error == EINPROGRESS ? EAGAIN : error == EAGAIN ? EADDRINUSE : error;
}

bool host_is_on_network(int descriptor) {
    HostAddress address;
    return host_local_address(&(HostFile){.descriptor = descriptor}, &address) == HOST_SUCCESS;
}

// ---- TCP ----------------------------------------------------------------------------------------

HostError host_finish_connect(const HostFile *socket) {
    if (!host_is_ready(socket, HOST_OUTPUT)) {
        return EAGAIN;
    }
    int error = 0;
    HOST_TRY(get_number(socket, SOL_SOCKET, SO_ERROR, &error));
    return error;
}

HostError host_listen(const HostFile *socket, uint64_t backlog) {
    return host_check(listen(socket->descriptor, (int)MIN(backlog, INT_MAX)));
}

static bool is_fault_of_connection(HostError error) {
    return error == ECONNABORTED || error == ENETDOWN || error == EPROTO || error == ENOPROTOOPT ||
           error == EHOSTDOWN || error == ENONET || error == EHOSTUNREACH || error == EOPNOTSUPP ||
           error == ENETUNREACH;
}

HostError host_take_connection(const HostFile *listener, HostFile *connection, HostAddress *peer) {
    struct sockaddr_storage system = {0};
    socklen_t size = sizeof system;
    int descriptor = accept4(listener->descriptor, (struct sockaddr *)&system, &size,
                             SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (descriptor < 0) {
        return is_fault_of_connection(errno) ? EAGAIN : errno;
    }
    *connection = socket_file(HOST_FILE_STREAM_SOCKET, descriptor);
    (void)read_address(&system, peer);
    return HOST_SUCCESS;
}

// At first the largest that Linux has by default, for a process that cannot see /proc.
static uint64_t largest_buffers[] = {[HOST_INPUT] = 32 << 20, [HOST_OUTPUT] = 4 << 20};

// Each file has the least, the first and the largest size.
static void read_largest_buffers(void) {
    static const char *const paths[] = {
        [HOST_INPUT] = "/proc/sys/net/ipv4/tcp_rmem",
        [HOST_OUTPUT] = "/proc/sys/net/ipv4/tcp_wmem",
    };
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        FILE *file = fopen(paths[index], "re");
        if (file == NULL) {
            continue;
        }
        char line[sizeof "2147483647\t2147483647\t2147483647\n"];
        const char *last = fgets(line, sizeof line, file) != NULL ? strrchr(line, '\t') : NULL;
        if (last != NULL) {
            largest_buffers[index] = strtoull(last, NULL, 10);
        }
        (void)fclose(file);
    }
}

uint64_t host_largest_buffer(HostDirection direction) {
    static Once once;
    run_once(&once, read_largest_buffers);
    return largest_buffers[direction];
}

// ---- UDP ----------------------------------------------------------------------------------------

// Linux takes back a port that it has chosen itself.
HostError host_disconnect(const HostFile *socket) {
    HostAddress before;
    HostAddress after;
    struct sockaddr nobody = {.sa_family = AF_UNSPEC};
    HOST_TRY(host_local_address(socket, &before));
    HOST_TRY(host_check(connect(socket->descriptor, &nobody, sizeof nobody)));
    HOST_TRY(host_local_address(socket, &after));
    if (after.port != 0) {
        return HOST_SUCCESS;
    }
    after.port = before.port;
    after.scope = before.scope;
    return host_bind(socket, &after);
}

bool host_can_send_datagram(const HostFile *socket) {
    return host_is_ready(socket, HOST_OUTPUT);
}

HostError host_send_datagram(const HostFile *socket, Bytes data, const HostAddress *address) {
    struct sockaddr_storage system;
    socklen_t size = address != NULL ? host_address_to_system(address, &system) : 0;
    return host_check(sendto(socket->descriptor, data.data, data.size, MSG_NOSIGNAL,
                             address != NULL ? (struct sockaddr *)&system : NULL, size));
}

HostError host_receive_datagram(const HostFile *socket, uint8_t data[HOST_DATAGRAM_SIZE],
                                size_t *size, HostAddress *sender) {
    struct sockaddr_storage system = {0};
    socklen_t system_size = sizeof system;
    ptrdiff_t count = recvfrom(socket->descriptor, data, HOST_DATAGRAM_SIZE, 0,
                               (struct sockaddr *)&system, &system_size);
    HOST_TRY(host_check(count));
    *size = (size_t)count;
    return read_address(&system, sender);
}

// ---- Options ------------------------------------------------------------------------------------

typedef struct SystemOption {
    int level;
    int name;
    int most;      // that Linux takes
    uint32_t unit; // of the system's number, in ours
} SystemOption;

enum {
    SECOND = 1000000000
};

static SystemOption system_option(HostOption option, bool is_ipv6) {
    static const SystemOption options[] = {
        [HOST_KEEP_ALIVE] = {SOL_SOCKET, SO_KEEPALIVE, 1, 1},
        [HOST_KEEP_ALIVE_IDLE_TIME] = {IPPROTO_TCP, TCP_KEEPIDLE, INT16_MAX, SECOND},
        [HOST_KEEP_ALIVE_INTERVAL] = {IPPROTO_TCP, TCP_KEEPINTVL, INT16_MAX, SECOND},
        [HOST_KEEP_ALIVE_COUNT] = {IPPROTO_TCP, TCP_KEEPCNT, INT8_MAX, 1},
        [HOST_HOP_LIMIT] = {IPPROTO_IP, IP_TTL, UINT8_MAX, 1},
        [HOST_RECEIVE_BUFFER_SIZE] = {SOL_SOCKET, SO_RCVBUF, INT_MAX, 1},
        [HOST_SEND_BUFFER_SIZE] = {SOL_SOCKET, SO_SNDBUF, INT_MAX, 1},
    };
    static const SystemOption ipv6_hop_limit = {IPPROTO_IPV6, IPV6_UNICAST_HOPS, UINT8_MAX, 1};
    return option == HOST_HOP_LIMIT && is_ipv6 ? ipv6_hop_limit : options[option];
}

HostError host_get_option(const HostFile *socket, bool is_ipv6, HostOption option,
                          uint64_t *value) {
    SystemOption system = system_option(option, is_ipv6);
    int number = 0;
    HOST_TRY(get_number(socket, system.level, system.name, &number));
    // Linux doubles the size of a buffer, to make room for its own records.
    if (option == HOST_RECEIVE_BUFFER_SIZE || option == HOST_SEND_BUFFER_SIZE) {
        number /= 2;
    }
    *value = (uint64_t)number * system.unit;
    return HOST_SUCCESS;
}

HostError host_set_option(const HostFile *socket, bool is_ipv6, HostOption option, uint64_t value) {
    SystemOption system = system_option(option, is_ipv6);
    uint64_t units = (value / system.unit) + (value % system.unit != 0);
    return set_number(socket, system.level, system.name, (int)MIN(units, (uint64_t)system.most));
}
