// Translates between the WASI host's records and the system's. Only the host itself includes this.
#pragma once

#include "runtime/wasi/host/files.h"

struct stat;
struct timespec;

// Saturates: WASI has no time before 1970 or after 2554.
uint64_t host_nanoseconds(const struct timespec *time);
struct timespec host_timespec(uint64_t nanoseconds);
struct timespec host_time_to_set(HostNewTime time);

HostFileType host_type_of_mode(unsigned mode);
HostStatus host_status_from(const struct stat *status);

// To and from the flags of open and fcntl.
int host_system_flags(unsigned flags);
unsigned host_flags_from(int system_flags);

HostFile host_describe(int descriptor, HostOrigin origin, unsigned flags);
