// Waits until one of several files is ready, or some time has passed.
#pragma once

#include "runtime/wasi/host/files.h"

#define HOST_FOREVER UINT64_MAX

typedef enum HostDirection {
    HOST_INPUT,
    HOST_OUTPUT,
} HostDirection;

typedef enum HostReadiness {
    HOST_NOT_READY,
    HOST_READY,
    HOST_HUNG_UP, // or failed: the read or write that follows tells how
    HOST_NOT_OPEN,
} HostReadiness;

// Numbered slots, each for one file and either or both of its directions.
typedef struct HostPoll HostPoll;

// Null if memory is short.
HostPoll *host_poll_new(size_t slot_count);
void host_poll_free(HostPoll *poll);
void host_poll_watch(HostPoll *poll, size_t slot, const HostFile *file, HostDirection direction);
// A signal may end the wait early, with nothing ready. A callback is always ready.
HostError host_poll_wait(const HostClient *client, HostPoll *poll, uint64_t nanoseconds);
HostReadiness host_poll_result(const HostPoll *poll, size_t slot, const HostFile *file,
                               HostDirection direction);

// How many bytes a read would give now, or 0 if that is not known.
uint64_t host_readable_bytes(const HostFile *file);
