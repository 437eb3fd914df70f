#include "runtime/wasi/host/clocks.h"

#include <time.h>

#include "runtime/wasi/host/convert.h"

// Linux has all of them, so asking cannot fail.
static const clockid_t system_clocks[] = {
    [HOST_CLOCK_REALTIME] = CLOCK_REALTIME,
    [HOST_CLOCK_MONOTONIC] = CLOCK_MONOTONIC,
    [HOST_CLOCK_PROCESS] = CLOCK_PROCESS_CPUTIME_ID,
    [HOST_CLOCK_THREAD] = CLOCK_THREAD_CPUTIME_ID,
};

uint64_t host_clock_time(HostClock clock) {
    struct timespec time = {0};
    clock_gettime(system_clocks[clock], &time);
    return host_nanoseconds(&time);
}

uint64_t host_clock_resolution(HostClock clock) {
    struct timespec time = {0};
    clock_getres(system_clocks[clock], &time);
    return host_nanoseconds(&time);
}
