#include "runtime/wasi/host/streams.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/platform/files.h"
#include "runtime/wasi/host/blocking.h"

_Static_assert(sizeof(HostBuffer) == sizeof(struct iovec) &&
                   offsetof(HostBuffer, size) == offsetof(struct iovec, iov_len),
               "the kernel takes the buffers as they are");
_Static_assert(HOST_MAX_BUFFERS <= IOV_MAX, "and all of them at once");

enum {
    // No signal ends a transfer with a regular file, so a longer one is made in pieces.
    FILE_PIECE_SIZE = 16 << 20,
    WRITE_AT_END = 16, // RWF_APPEND, which musl lacks
};

static struct iovec *vectors(const HostTransfer *transfer) {
    return (struct iovec *)transfer->buffers;
}

// Takes the result of one system call.
static HostError record(HostTransfer *transfer, ssize_t size) {
    HOST_TRY(host_check(size));
    transfer->moved += size;
    host_skip_bytes(&transfer->buffers, &transfer->count, size);
    return HOST_SUCCESS;
}

// Callbacks

static HostError record_callback(HostTransfer *transfer, ptrdiff_t result, size_t wanted) {
    if (result == -EAGAIN && host_client_waits(transfer->client) &&
        !(transfer->file->flags & HOST_NONBLOCKING)) {
        return HOST_DEFERRED;
    }
    if (result < 0) {
        return transfer->moved > 0 ? HOST_SUCCESS : (HostError)-result;
    }
    transfer->moved += MIN((size_t)result, wanted);
    return HOST_SUCCESS;
}

// Fills only the first buffer: to ask for more could wait with bytes in hand.
static HostError read_from_callback(HostTransfer *transfer) {
    const HostCallbacks *callbacks = &transfer->file->callbacks;
    if (callbacks->read == NULL || transfer->count == 0) {
        return HOST_SUCCESS;
    }
    HostBuffer buffer = transfer->buffers[0];
    ptrdiff_t result = callbacks->read(callbacks->data, buffer.data, buffer.size);
    return record_callback(transfer, result, buffer.size);
}

static HostError write_to_callback(HostTransfer *transfer) {
    const HostCallbacks *callbacks = &transfer->file->callbacks;
    for (int index = 0; index < transfer->count; index++) {
        HostBuffer buffer = transfer->buffers[index];
        ptrdiff_t result = (ptrdiff_t)buffer.size;
        if (callbacks->write != NULL) {
            result = callbacks->write(callbacks->data, buffer.data, buffer.size);
        }
        HOST_TRY(record_callback(transfer, result, buffer.size));
        if (result < (ptrdiff_t)buffer.size) {
            break;
        }
    }
    return HOST_SUCCESS;
}

// Once some bytes have moved, an error is left for the next call to find.
static HostError outcome(const HostTransfer *transfer, HostError error) {
    return transfer->moved > 0 && error != HOST_DEFERRED ? HOST_SUCCESS : error;
}

// Single system calls

static ssize_t read_once(HostTransfer *transfer) {
    const HostFile *file = transfer->file;
    if (host_is_socket(file) && transfer->count > 0) {
        int flags = (transfer->receive_flags & HOST_PEEK ? MSG_PEEK : 0) |
                    (transfer->receive_flags & HOST_WAIT_FOR_ALL ? MSG_WAITALL : 0) |
                    (file->flags & HOST_NONBLOCKING ? MSG_DONTWAIT : 0);
        struct msghdr message = {.msg_iov = vectors(transfer), .msg_iovlen = transfer->count};
        ssize_t size = recvmsg(file->descriptor, &message, flags);
        transfer->is_truncated = size >= 0 && (message.msg_flags & MSG_TRUNC);
        return size;
    }
    if (host_must_avoid_waiting(file) && !host_is_ready(file, HOST_INPUT)) {
        errno = EAGAIN;
        return -1;
    }
    return readv(file->descriptor, vectors(transfer), transfer->count);
}

// Writes at the offset, or without one at the file's position.
static ssize_t write_buffers(const HostTransfer *transfer, const uint64_t *offset) {
    const HostFile *file = transfer->file;
    if (transfer->appends) {
        return syscall(SYS_pwritev2, file->descriptor, transfer->buffers, (long)transfer->count, 0L,
                       0L, WRITE_AT_END);
    }
    if (offset != NULL) {
        return pwritev(file->descriptor, vectors(transfer), transfer->count, (off_t)*offset);
    }
    return host_must_avoid_waiting(file)
               ? host_write_what_fits(file, transfer->buffers, transfer->count)
               : writev(file->descriptor, vectors(transfer), transfer->count);
}

// Whether a write could raise a signal, by which a client would end the process.
static bool may_raise_signal(const HostTransfer *transfer) {
    HostFileType type = transfer->file->type;
    bool may_break = type == HOST_FILE_PIPE || type == HOST_FILE_STREAM_SOCKET;
    return may_break ? !transfer->client->raises_sigpipe : transfer->client->has_file_size_limit;
}

static ssize_t write_once(const HostTransfer *transfer, const uint64_t *offset) {
    const HostFile *file = transfer->file;
    // A socket has a flag for this, which saves the calls that hold the signal back.
    if (offset == NULL && file->type == HOST_FILE_STREAM_SOCKET && may_raise_signal(transfer)) {
        struct msghdr message = {.msg_iov = vectors(transfer), .msg_iovlen = transfer->count};
        return sendmsg(file->descriptor, &message,
                       MSG_NOSIGNAL | (file->flags & HOST_NONBLOCKING ? MSG_DONTWAIT : 0));
    }
    return may_raise_signal(transfer) ? WITHOUT_WRITE_SIGNALS(write_buffers(transfer, offset))
                                      : write_buffers(transfer, offset);
}

// Whole transfers

// Whether a blocking system call would go on after part of the bytes.
static bool needs_all(const HostTransfer *transfer, HostDirection direction) {
    return direction == HOST_OUTPUT || (transfer->receive_flags == HOST_WAIT_FOR_ALL &&
                                        transfer->file->type == HOST_FILE_STREAM_SOCKET);
}

// One system call, unless the client expects to wait and the system will not.
static HostError move_bytes(HostTransfer *transfer, HostDirection direction) {
    const HostFile *file = transfer->file;
    // A client that must poll moves its bytes as if the file were a shared one that never waits.
    bool polls = transfer->count > 0 && host_must_poll(transfer->client, file, direction);
    HostFile impatient;
    if (polls) {
        impatient = *file;
        impatient.origin = HOST_BORROWED;
        impatient.flags |= HOST_NONBLOCKING;
        transfer->file = &impatient;
    }
    HostError error = HOST_SUCCESS;
    while (error == HOST_SUCCESS) {
        ssize_t size =
            HOST_BLOCKING(transfer->client, direction == HOST_INPUT ? read_once(transfer)
                                                                    : write_once(transfer, NULL));
        error = record(transfer, size);
        bool is_partial = size > 0 && transfer->count > 0 && needs_all(transfer, direction);
        if ((error != EAGAIN && !is_partial) || !(polls || host_must_add_waiting(file))) {
            break;
        }
        error = host_wait_until_ready(transfer->client, file, direction);
    }
    transfer->file = file;
    return outcome(transfer, error);
}

static HostError move_at(HostTransfer *transfer, HostDirection direction, uint64_t offset) {
    int descriptor = transfer->file->descriptor;
    ssize_t size = HOST_BLOCKING(transfer->client, direction == HOST_INPUT
                                                       ? preadv(descriptor, vectors(transfer),
                                                                transfer->count, (off_t)offset)
                                                       : write_once(transfer, &offset));
    return record(transfer, size);
}

static HostError move_piece(HostTransfer *piece, HostDirection direction, const uint64_t *offset) {
    return offset == NULL ? move_bytes(piece, direction)
                          : move_at(piece, direction, *offset + piece->moved);
}

// At the offset, or without one at the file's position.
static HostError move_all(HostTransfer *transfer, HostDirection direction, const uint64_t *offset) {
    while (transfer->file->type == HOST_FILE_REGULAR) {
        size_t size = 0;
        int count = 0;
        for (; count < transfer->count && size <= FILE_PIECE_SIZE; count++) {
            size += transfer->buffers[count].size;
        }
        if (size <= FILE_PIECE_SIZE) {
            break;
        }
        // The piece ends inside this buffer.
        HostBuffer *last = &transfer->buffers[count - 1];
        size_t excess = size - FILE_PIECE_SIZE;
        last->size -= excess;
        HostBuffer rest = {(uint8_t *)last->data + last->size, excess};
        HostTransfer piece = *transfer;
        piece.count = count;
        HostError error = move_piece(&piece, direction, offset);
        bool is_whole = piece.moved - transfer->moved == FILE_PIECE_SIZE;
        transfer->moved = piece.moved;
        if (!is_whole) {
            return outcome(transfer, error);
        }
        *last = rest;
        transfer->buffers = last;
        transfer->count -= count - 1;
    }
    HostError error = move_piece(transfer, direction, offset);
    return outcome(transfer, error);
}

void host_skip(HostTransfer *transfer, size_t size) {
    record(transfer, (ssize_t)size);
}

HostError host_read(HostTransfer *transfer) {
    return transfer->file->origin == HOST_CALLBACK ? read_from_callback(transfer)
                                                   : move_all(transfer, HOST_INPUT, NULL);
}

HostError host_write(HostTransfer *transfer) {
    return transfer->file->origin == HOST_CALLBACK ? write_to_callback(transfer)
                                                   : move_all(transfer, HOST_OUTPUT, NULL);
}

HostError host_read_at(HostTransfer *transfer, uint64_t offset) {
    return move_all(transfer, HOST_INPUT, &offset);
}

HostError host_write_at(HostTransfer *transfer, uint64_t offset) {
    return move_all(transfer, HOST_OUTPUT, &offset);
}

// Without the system's flag, another process could append between the two steps.
HostError host_append(HostTransfer *transfer) {
    transfer->appends = true;
    HostError error = host_write_at(transfer, 0);
    transfer->appends = false;
    if (error != ENOSYS && error != EOPNOTSUPP) {
        return error;
    }
    HostStatus status;
    HOST_TRY(host_file_status(transfer->file, &status));
    return host_write_at(transfer, status.size);
}
