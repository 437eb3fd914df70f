// The WASI functions that move bytes, and those of sockets. The system works on the guest's own
// memory, so nothing is copied.

#include "runtime/wasi/host/streams.h"

#include "runtime/wasi/host/sockets.h"
#include "runtime/wasi/preview1/convert.h"
#include "runtime/wasi/preview1/functions.h"

// Buffers past the limit on their number make it a short one.
typedef struct GuestTransfer {
    HostTransfer host;
    HostBuffer buffers[HOST_MAX_BUFFERS];
} GuestTransfer;

static WasiErrno prepare_transfer(WasiCall *call, uint32_t number, uint64_t rights,
                                  WasiBuffer vectors, uint32_t size_out, GuestTransfer *transfer) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, rights, &descriptor));
    WASI_TRY(wasi_check(call, vectors.address, vectors.size * sizeof(WasiBuffer)));
    WASI_TRY(wasi_check(call, size_out, sizeof(uint32_t)));
    WASI_TRY(wasi_count(call, vectors.size * sizeof(WasiBuffer)));

    // The result must fit the guest's ssize_t. Only the bytes that move are paid for, so the fuel
    // cuts a transfer short just where it is sure to trap.
    size_t room = MIN(meter_affordable_bytes(&call->meter) + BYTES_PER_FUEL, INT32_MAX);
    int count = 0;
    for (size_t index = 0; index < vectors.size && count < HOST_MAX_BUFFERS; index++) {
        WasiBuffer buffer;
        memcpy(&buffer, call->memory + vectors.address + index * sizeof buffer, sizeof buffer);
        if (buffer.size == 0) {
            WASI_TRY(wasi_count(call, 0));
            continue;
        }
        WASI_TRY(wasi_check(call, buffer.address, buffer.size));
        size_t size = MIN(buffer.size, room);
        room -= size;
        transfer->buffers[count++] = (HostBuffer){call->memory + buffer.address, size};
    }
    transfer->host = (HostTransfer){
        .client = &call->client,
        .file = wasi_unlock_holding(call, &descriptor->file),
        .buffers = transfer->buffers,
        .count = count,
    };
    if (call->progress > 0) {
        host_skip(&transfer->host, call->progress);
    }
    return WASI_SUCCESS;
}

static WasiErrno finish_transfer(WasiCall *call, const GuestTransfer *transfer, HostError error,
                                 uint32_t size_out) {
    call->progress = transfer->host.moved;
    WASI_TRY_HOST(error);
    WASI_TRY(wasi_count(call, transfer->host.moved));
    return wasi_store_32(call, size_out, transfer->host.moved);
}

WasiErrno wasi_fd_read(WasiCall *call, uint32_t number, WasiBuffer vectors, uint32_t size_out) {
    GuestTransfer transfer;
    WASI_TRY(prepare_transfer(call, number, RIGHT_FD_READ, vectors, size_out, &transfer));
    return finish_transfer(call, &transfer, host_read(&transfer.host), size_out);
}

WasiErrno wasi_fd_write(WasiCall *call, uint32_t number, WasiBuffer vectors, uint32_t size_out) {
    GuestTransfer transfer;
    WASI_TRY(prepare_transfer(call, number, RIGHT_FD_WRITE, vectors, size_out, &transfer));
    return finish_transfer(call, &transfer, host_write(&transfer.host), size_out);
}

WasiErrno wasi_fd_pread(WasiCall *call, uint32_t number, WasiBuffer vectors, uint64_t offset,
                        uint32_t size_out) {
    GuestTransfer transfer;
    uint64_t rights = RIGHT_FD_READ | RIGHT_FD_SEEK;
    WASI_TRY(prepare_transfer(call, number, rights, vectors, size_out, &transfer));
    return finish_transfer(call, &transfer, host_read_at(&transfer.host, offset), size_out);
}

WasiErrno wasi_fd_pwrite(WasiCall *call, uint32_t number, WasiBuffer vectors, uint64_t offset,
                         uint32_t size_out) {
    GuestTransfer transfer;
    uint64_t rights = RIGHT_FD_WRITE | RIGHT_FD_SEEK;
    WASI_TRY(prepare_transfer(call, number, rights, vectors, size_out, &transfer));
    return finish_transfer(call, &transfer, host_write_at(&transfer.host, offset), size_out);
}

// Sockets. Preview 1 cannot make one: a guest has only those that it was given as streams.

static WasiErrno find_socket(const WasiCall *call, uint32_t number, uint64_t rights,
                             Descriptor **socket) {
    WASI_TRY(wasi_find(call, number, 0, socket));
    return host_is_socket(&(*socket)->file) ? descriptor_require(*socket, rights) : WASI_ENOTSOCK;
}

WasiErrno wasi_sock_accept(WasiCall *call, uint32_t number, uint32_t flags, uint32_t number_out) {
    uint32_t new_number = 0;
    Descriptor *listener = NULL;
    WASI_TRY(descriptors_reserve(&call->wasi->descriptors, &new_number));
    WASI_TRY(find_socket(call, number, RIGHT_SOCK_ACCEPT, &listener));
    WASI_TRY(wasi_check(call, number_out, sizeof new_number));
    if (flags & ~WASI_FD_NONBLOCK) {
        return WASI_EINVAL;
    }
    HostFile connection;
    DescriptorTable *table = &call->wasi->descriptors;
    uint64_t allowed = listener->inherited_rights;
    table->items[new_number].is_promised = true;
    const HostFile *file = wasi_unlock_holding(call, &listener->file);
    HostError error = host_accept(&call->client, file, flags != 0, &connection);
    wasi_lock(call);
    descriptors_assign(table, new_number, error == HOST_SUCCESS ? &connection : NULL, allowed);
    WASI_TRY_HOST(error);
    return wasi_store_32(call, number_out, new_number);
}

WasiErrno wasi_sock_recv(WasiCall *call, uint32_t number, WasiBuffer vectors, uint32_t flags,
                         uint32_t size_out, uint32_t flags_out) {
    Descriptor *socket = NULL;
    GuestTransfer transfer;
    WASI_TRY(find_socket(call, number, 0, &socket));
    WASI_TRY(wasi_check(call, flags_out, sizeof(uint16_t)));
    if (flags & ~(WASI_RECEIVE_PEEK | WASI_RECEIVE_WAIT_ALL)) {
        return WASI_EINVAL;
    }
    WASI_TRY(prepare_transfer(call, number, RIGHT_FD_READ, vectors, size_out, &transfer));
    transfer.host.receive_flags = (flags & WASI_RECEIVE_PEEK ? HOST_PEEK : 0) |
                                  (flags & WASI_RECEIVE_WAIT_ALL ? HOST_WAIT_FOR_ALL : 0);
    WASI_TRY(finish_transfer(call, &transfer, host_read(&transfer.host), size_out));
    uint16_t result_flags = transfer.host.is_truncated ? WASI_RECEIVED_TRUNCATED : 0;
    return wasi_store(call, flags_out, &result_flags, sizeof result_flags);
}

WasiErrno wasi_sock_send(WasiCall *call, uint32_t number, WasiBuffer vectors, uint32_t flags,
                         uint32_t size_out) {
    Descriptor *socket = NULL;
    WASI_TRY(find_socket(call, number, 0, &socket));
    return flags == 0 ? wasi_fd_write(call, number, vectors, size_out) : WASI_EINVAL;
}

WasiErrno wasi_sock_shutdown(WasiCall *call, uint32_t number, uint32_t directions) {
    Descriptor *socket = NULL;
    WASI_TRY(find_socket(call, number, RIGHT_SOCK_SHUTDOWN, &socket));
    if (directions == 0 || (directions & ~(WASI_SHUTDOWN_READ | WASI_SHUTDOWN_WRITE))) {
        return WASI_EINVAL;
    }
    unsigned host_directions = (directions & WASI_SHUTDOWN_READ ? HOST_READ : 0) |
                               (directions & WASI_SHUTDOWN_WRITE ? HOST_WRITE : 0);
    return wasi_error_from(host_shut_down(&socket->file, host_directions));
}
