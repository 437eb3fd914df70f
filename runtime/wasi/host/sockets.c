#include "runtime/wasi/host/sockets.h"

#include <sys/socket.h>

#include "runtime/wasi/host/blocking.h"
#include "runtime/wasi/host/convert.h"

HostError host_accept(const HostClient *client, const HostFile *listener, bool is_nonblocking,
                      HostFile *connection) {
    if (host_must_avoid_waiting(listener) && !host_is_ready(listener, HOST_INPUT)) {
        return EAGAIN;
    }
    int system_flags = SOCK_CLOEXEC | (is_nonblocking ? SOCK_NONBLOCK : 0);
    for (;;) {
        if (host_must_poll(client, listener, HOST_INPUT)) {
            HOST_TRY(host_wait_until_ready(client, listener, HOST_INPUT));
        }
        int descriptor =
            HOST_BLOCKING(client, accept4(listener->descriptor, NULL, NULL, system_flags));
        HostError error = host_check(descriptor);
        if (error == HOST_SUCCESS) {
            unsigned flags = HOST_READ | HOST_WRITE | (is_nonblocking ? HOST_NONBLOCKING : 0);
            *connection = host_describe(descriptor, HOST_OPENED, flags);
        }
        if (error != EAGAIN || !host_must_add_waiting(listener)) {
            return error;
        }
        HOST_TRY(host_wait_until_ready(client, listener, HOST_INPUT));
    }
}

HostError host_shut_down(const HostFile *socket, unsigned directions) {
    int how = directions == HOST_READ ? SHUT_RD : directions == HOST_WRITE ? SHUT_WR : SHUT_RDWR;
    return host_check(shutdown(socket->descriptor, how));
}
