#include "runtime/wasi/host/blocking.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/platform/sync.h"

enum {
    // A pipe that is ready has room for PIPE_BUF bytes. A terminal makes no promise, but its
    // buffers are taken 256 bytes at a time, and it may send two for one.
    TERMINAL_PIECE_SIZE = 128,
    // The major number of /dev/tty, /dev/console and /dev/ptmx.
    TERMINAL_ALIAS_MAJOR = 5,
    WRITE_WITHOUT_WAITING = 8, // RWF_NOWAIT, which musl lacks, as it does pwritev2
    POLLING_MILLISECONDS = POLLING_NANOSECONDS / 1000000,
};

static bool is_shared_stream(const HostFile *file) {
    return host_is_shared(file) && file->type != HOST_FILE_REGULAR;
}

bool host_must_avoid_waiting(const HostFile *file) {
    return is_shared_stream(file) && (file->flags & HOST_NONBLOCKING);
}

bool host_must_add_waiting(const HostFile *file) {
    return is_shared_stream(file) && !(file->flags & HOST_NONBLOCKING) &&
           (fcntl(file->descriptor, F_GETFL) & O_NONBLOCK);
}

static int poll_one(const HostFile *file, HostDirection direction, int milliseconds) {
    struct pollfd watched = {file->descriptor, direction == HOST_INPUT ? POLLIN : POLLOUT, 0};
    return poll(&watched, 1, milliseconds);
}

bool host_is_ready(const HostFile *file, HostDirection direction) {
    return poll_one(file, direction, 0) > 0;
}

HostError host_wait_until_ready(const HostClient *client, const HostFile *file,
                                HostDirection direction) {
    if (host_client_waits(client)) {
        if (host_is_ready(file, direction)) {
            return HOST_SUCCESS;
        }
        client->await_descriptor(client->data, file->descriptor,
                                 direction == HOST_INPUT ? HOST_READ : HOST_WRITE);
        return HOST_DEFERRED;
    }
    int milliseconds = client->has_no_signals ? POLLING_MILLISECONDS : -1;
    ptrdiff_t ready_count = 0;
    while (ready_count == 0) {
        ready_count = HOST_BLOCKING(client, poll_one(file, direction, milliseconds));
    }
    return host_check(ready_count);
}

bool host_must_poll(const HostClient *client, const HostFile *file, HostDirection direction) {
    return host_client_polls(client) && file->type != HOST_FILE_REGULAR &&
           file->type != HOST_FILE_BLOCK_DEVICE && !(file->flags & HOST_NONBLOCKING) &&
           (file->flags & (direction == HOST_INPUT ? HOST_READ : HOST_WRITE));
}

static bool is_pipe_at(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISFIFO(status.st_mode);
}

// A named pipe that has no writer yet opens at once, and it is the first read that waits for one.
int host_open_by_polling(const HostClient *client, int folder, const char *name, int flags,
                         int mode) {
    for (;;) {
        int descriptor = HOST_BLOCKING(client, openat(folder, name, flags | O_NONBLOCK, mode));
        if (descriptor >= 0) {
            fcntl(descriptor, F_SETFL, flags);
            return descriptor;
        }
        int error = errno;
        if (error != EAGAIN && (error != ENXIO || !is_pipe_at(folder, name))) {
            errno = error;
            return -1;
        }
        if (host_client_waits(client)) {
            client->await_time(client->data, POLLING_NANOSECONDS);
            errno = HOST_DEFERRED;
            return -1;
        }
        poll(NULL, 0, POLLING_MILLISECONDS);
    }
}

// Writes `size` bytes of the buffers, from `start` on.
static ssize_t write_piece(int descriptor, HostBuffer *buffers, int count, size_t start,
                           size_t size) {
    HostBuffer *first = buffers;
    for (; first < buffers + count && first->size <= start; first++) {
        start -= first->size;
    }
    if (first == buffers + count) {
        return 0;
    }
    HostBuffer whole_first = *first;
    *first = (HostBuffer){(char *)first->data + start, first->size - start};
    HostBuffer *last = first;
    for (; last + 1 < buffers + count && last->size < size; last++) {
        size -= last->size;
    }
    size_t whole_size = last->size;
    last->size = MIN(whole_size, size);
    ssize_t written = writev(descriptor, (struct iovec *)first, (int)(last - first) + 1);
    last->size = whole_size;
    *first = whole_first;
    return written;
}

// This works on any system. But another writer may take the room between the check and the write.
static ssize_t write_in_pieces(const HostFile *file, HostBuffer *buffers, int count, size_t size) {
    ssize_t total = 0;
    while (count > 0) {
        ssize_t written = -1;
        if (host_is_ready(file, HOST_OUTPUT)) {
            written = write_piece(file->descriptor, buffers, count, total, size);
        } else {
            errno = EAGAIN;
        }
        if (written <= 0) {
            return total > 0 ? total : written;
        }
        total += written;
    }
    return total;
}

// A named pipe and most devices refuse the flag, as does any pipe before Linux 6.4.
static ssize_t write_without_waiting(const HostFile *file, HostBuffer *buffers, int count,
                                     size_t piece_size) {
    ssize_t written = syscall(SYS_pwritev2, file->descriptor, buffers, (long)count, -1L, 0L,
                              WRITE_WITHOUT_WAITING);
    bool is_refused = written < 0 && (errno == EOPNOTSUPP || errno == ENOSYS);
    return is_refused ? write_in_pieces(file, buffers, count, piece_size) : written;
}

// Opens the terminal again, and so gets flags of its own. Gives -1 if it cannot.
static int reopen_terminal(int descriptor) {
    // An alias does not always lead to the same terminal.
    struct stat status;
    if (fstat(descriptor, &status) != 0 || major(status.st_rdev) == TERMINAL_ALIAS_MAJOR) {
        return -1;
    }
    char path[sizeof "/proc/self/fd/2147483647"];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static ssize_t write_to_terminal(const HostFile *file, HostBuffer *buffers, int count) {
    int own = reopen_terminal(file->descriptor);
    if (own < 0) {
        return write_in_pieces(file, buffers, count, TERMINAL_PIECE_SIZE);
    }
    ssize_t written = writev(own, (struct iovec *)buffers, count);
    int error = errno;
    close(own);
    errno = error;
    return written;
}

ptrdiff_t host_write_what_fits(const HostFile *file, HostBuffer *buffers, int count) {
    // A terminal that is opened again would take what the descriptor refuses.
    if (!(file->flags & HOST_WRITE)) {
        errno = EBADF;
        return -1;
    }
    if (host_is_socket(file)) {
        struct msghdr message = {.msg_iov = (struct iovec *)buffers, .msg_iovlen = count};
        return sendmsg(file->descriptor, &message, MSG_DONTWAIT);
    }
    switch (file->type) {
    case HOST_FILE_PIPE:
        return write_without_waiting(file, buffers, count, PIPE_BUF);
    case HOST_FILE_TERMINAL:
        return write_to_terminal(file, buffers, count);
    default:
        return write_without_waiting(file, buffers, count, SIZE_MAX);
    }
}
