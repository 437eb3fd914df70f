// What only a socket can do. streams.h moves its bytes.
#pragma once

#include "runtime/wasi/host/files.h"

// Whether it waits for a connection depends on the listener's flags.
HostError host_accept(const HostClient *client, const HostFile *listener, bool is_nonblocking,
                      HostFile *connection);
// `directions` is HOST_READ, HOST_WRITE or both.
HostError host_shut_down(const HostFile *socket, unsigned directions);
