// Reads the system's clocks, in nanoseconds.
#pragma once

#include "runtime/wasi/host/client.h"

typedef enum HostClock {
    HOST_CLOCK_REALTIME, // since 1970
    HOST_CLOCK_MONOTONIC,
    HOST_CLOCK_PROCESS, // these two count processor time
    HOST_CLOCK_THREAD,
} HostClock;

uint64_t host_clock_time(HostClock clock);
uint64_t host_clock_resolution(HostClock clock);
