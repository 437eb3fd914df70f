#include "runtime/wasi/host/polling.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/platform/sync.h"
#include "runtime/wasi/host/convert.h"

struct HostPoll {
    bool has_callback;
    size_t used_count; // no later slot is watched
    struct pollfd slots[];
};

HostPoll *host_poll_new(size_t slot_count) {
    HostPoll *poll = calloc(1, sizeof *poll + slot_count * sizeof *poll->slots);
    for (size_t slot = 0; poll != NULL && slot < slot_count; slot++) {
        poll->slots[slot].fd = -1;
    }
    return poll;
}

void host_poll_free(HostPoll *poll) {
    free(poll);
}

static short system_event(HostDirection direction) {
    return direction == HOST_INPUT ? POLLIN : POLLOUT;
}

void host_poll_watch(HostPoll *poll, size_t slot, const HostFile *file, HostDirection direction) {
    poll->has_callback |= file->origin == HOST_CALLBACK;
    poll->slots[slot].fd = file->descriptor;
    poll->slots[slot].events |= system_event(direction);
    poll->used_count = MAX(poll->used_count, slot + 1);
}

static void hand_over(const HostClient *client, const HostPoll *poll, uint64_t nanoseconds) {
    for (const struct pollfd *slot = poll->slots; slot < poll->slots + poll->used_count; slot++) {
        if (slot->fd >= 0) {
            client->await_descriptor(client->data, slot->fd,
                                     (slot->events & POLLIN ? HOST_READ : 0) |
                                         (slot->events & POLLOUT ? HOST_WRITE : 0));
        }
    }
    client->await_time(client->data, nanoseconds);
}

// After a signal it does not start again, since less time is left.
HostError host_poll_wait(const HostClient *client, HostPoll *poll, uint64_t nanoseconds) {
    if (!host_begin_blocking(client)) {
        return EINTR;
    }
    nanoseconds = poll->has_callback ? 0 : nanoseconds;
    uint64_t longest = host_client_waits(client) ? 0
                       : client->has_no_signals  ? POLLING_NANOSECONDS
                                                 : HOST_FOREVER;
    struct timespec limit = host_timespec(MIN(nanoseconds, longest));
    int result = ppoll(poll->slots, poll->used_count, &limit, NULL);
    host_end_blocking(client);
    if (result == 0 && nanoseconds > 0 && host_client_waits(client)) {
        hand_over(client, poll, nanoseconds);
        return HOST_DEFERRED;
    }
    return result < 0 && errno == EINTR ? HOST_SUCCESS : host_check(result);
}

HostReadiness host_poll_result(const HostPoll *poll, size_t slot, const HostFile *file,
                               HostDirection direction) {
    int happened = poll->slots[slot].revents;
    if (happened & POLLNVAL) {
        return HOST_NOT_OPEN;
    }
    if (happened & (POLLHUP | POLLERR)) {
        return HOST_HUNG_UP;
    }
    bool is_ready = file->origin == HOST_CALLBACK || (happened & system_event(direction));
    return is_ready ? HOST_READY : HOST_NOT_READY;
}

uint64_t host_readable_bytes(const HostFile *file) {
    struct stat status;
    if (file->type == HOST_FILE_REGULAR && fstat(file->descriptor, &status) == 0) {
        off_t position = lseek(file->descriptor, 0, SEEK_CUR);
        return status.st_size > position ? status.st_size - position : 0;
    }
    int size = 0;
    return file->origin != HOST_CALLBACK && ioctl(file->descriptor, FIONREAD, &size) == 0 ? size
                                                                                          : 0;
}
