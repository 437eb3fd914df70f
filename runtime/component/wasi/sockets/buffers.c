#include "runtime/component/wasi/sockets/buffers.h"

#include "runtime/instance/instance.h"
#include "runtime/wasi/host/network/transport.h"

enum {
    // Of one buffer. The smaller still holds the largest datagram.
    SMALL_SIZE = 64 << 10,
    MEDIUM_SIZE = 256 << 10,
    // Sockets get the system's sizes while all together take an eighth of the limit, and the medium
    // size up to a quarter. More would keep more connections fast, and leave the guest less.
    GROWING_DIVISOR = 8,
    MEDIUM_DIVISOR = 4,
    BACKLOG_DIVISOR = 8, // for one listener
};

static const HostOption size_options[] = {
    [HOST_INPUT] = HOST_RECEIVE_BUFFER_SIZE,
    [HOST_OUTPUT] = HOST_SEND_BUFFER_SIZE,
};

static uint64_t limit_of(const wm_store *store) {
    return store->quota.limits[WM_LIMIT_TOTAL_BYTES];
}

// A charge never falls, since a buffer that is made smaller keeps what it has.
static bool raise_charge(wm_store *store, uint64_t *charge, uint64_t size) {
    uint64_t more = size - MIN(size, *charge);
    if (!quota_take(&store->quota, more)) {
        return false;
    }
    *charge += more;
    *wasi_socket_bytes(store) += more;
    return true;
}

static bool is_charged(const SocketBuffers *buffers) {
    return buffers->charges[HOST_INPUT] > 0;
}

HostError buffers_reserve(wm_store *store, SocketBuffers *buffers) {
    bool fits = limit_of(store) == WM_UNLIMITED ||
                (raise_charge(store, &buffers->charges[HOST_INPUT], SMALL_SIZE) &&
                 raise_charge(store, &buffers->charges[HOST_OUTPUT], SMALL_SIZE));
    return fits ? HOST_SUCCESS : ENOMEM;
}

// An option's value is half of what the buffer may take.
static uint64_t size_of(const HostFile *socket, HostDirection direction) {
    uint64_t value = 0;
    (void)host_get_option(socket, false, size_options[direction], &value);
    return 2 * value;
}

static HostError fix_size(wm_store *store, SocketBuffers *buffers, const HostFile *socket,
                          HostDirection direction, uint64_t value) {
    uint64_t *charge = &buffers->charges[direction];
    HOST_TRY(host_set_option(socket, false, size_options[direction], value));
    return !is_charged(buffers) || raise_charge(store, charge, size_of(socket, direction))
               ? HOST_SUCCESS
               : host_set_option(socket, false, size_options[direction], *charge / 2);
}

void buffers_fit(wm_store *store, SocketBuffers *buffers, const HostFile *socket,
                 const SocketBuffers *listener) {
    if (!is_charged(buffers)) {
        return;
    }
    uint64_t others = *wasi_socket_bytes(store) - (UINT64_C(2) * SMALL_SIZE);
    uint64_t most = host_largest_buffer(HOST_INPUT) + host_largest_buffer(HOST_OUTPUT);
    bool may_grow = socket->type == HOST_FILE_STREAM_SOCKET &&
                    others + most <= limit_of(store) / GROWING_DIVISOR;
    bool is_medium = others + (UINT64_C(2) * MEDIUM_SIZE) <= limit_of(store) / MEDIUM_DIVISOR;
    for (HostDirection direction = HOST_INPUT; direction <= HOST_OUTPUT; direction++) {
        uint64_t largest = host_largest_buffer(direction);
        if (listener != NULL && listener->chosen[direction] != 0) {
            (void)fix_size(store, buffers, socket, direction, listener->chosen[direction]);
        } else if (!may_grow || !raise_charge(store, &buffers->charges[direction], largest)) {
            (void)fix_size(store, buffers, socket, direction,
                           (is_medium ? MEDIUM_SIZE : SMALL_SIZE) / 2);
        }
    }
}

HostError buffers_choose(wm_store *store, SocketBuffers *buffers, const HostFile *socket,
                         HostDirection direction, uint64_t size) {
    buffers->chosen[direction] = size;
    return fix_size(store, buffers, socket, direction, size);
}

// Linux lets one more wait than it is told. Their buffers do not grow before they are read.
HostError buffers_listen(wm_store *store, SocketBuffers *buffers, const HostFile *socket,
                         uint64_t backlog) {
    if (!is_charged(buffers)) {
        return host_listen(socket, backlog);
    }
    uint64_t size = size_of(socket, HOST_INPUT);
    uint64_t most = limit_of(store) / BACKLOG_DIVISOR / MAX(size, 1);
    for (backlog = MIN(backlog, MAX(most, 1)); backlog > 0; backlog /= 2) {
        if (raise_charge(store, &buffers->backlog_charge, (backlog + 1) * size)) {
            return host_listen(socket, backlog);
        }
    }
    return ENOMEM;
}

void buffers_release(wm_store *store, SocketBuffers *buffers) {
    uint64_t charge =
        buffers->charges[HOST_INPUT] + buffers->charges[HOST_OUTPUT] + buffers->backlog_charge;
    quota_give(&store->quota, charge);
    *wasi_socket_bytes(store) -= charge;
    *buffers = (SocketBuffers){0};
}
