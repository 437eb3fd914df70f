// What the system offers without a file: random bytes, the scheduler and the process's limits.
#pragma once

#include "runtime/wasi/host/client.h"

HostError host_random_bytes(const HostClient *client, uint8_t *bytes, size_t size);
HostError host_yield(void);
// If it has none, a write to a file cannot raise a signal, and saves three system calls.
bool host_has_file_size_limit(void);
