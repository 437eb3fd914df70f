// Finds the addresses of a name, with the system's resolver.
//
// That blocks and cannot be interrupted, so each lookup has a thread. The thread shares nothing but
// the lookup, and may outlast whoever asked. Nothing here looks at the rules.
//
// An asker gets another thread only while it has fewer than are left, so it always leaves some.
#pragma once

#include "runtime/wasi/host/files.h"
#include "runtime/wasi/host/network/addresses.h"

enum {
    HOST_MAX_ADDRESSES = 64, // of one name; the resolver puts the best first
    HOST_MAX_LOOKUPS = 256,  // under way in the process, also those that were given up
};

// Beside the others of HostError.
enum {
    HOST_NO_SUCH_NAME = -16,
    HOST_RESOLVER_IS_BUSY = -17,
    HOST_RESOLVER_FAILED = -18,
};

typedef struct HostAddresses {
    size_t count;
    HostAddress items[HOST_MAX_ADDRESSES]; // none is IPv4-mapped
} HostAddresses;

typedef struct HostLookup HostLookup;

// `asker` is any number that tells it from others. `name` is from host_parse_name.
HostError host_lookup_start(uint64_t asker, const char *name, HostLookup **lookup);
// It can be read once the lookup has ended.
const HostFile *host_lookup_signal(const HostLookup *lookup);
// EAGAIN until then.
HostError host_lookup_result(const HostLookup *lookup, HostAddresses *addresses);
// At any time, and it closes the signal. It takes null.
void host_lookup_free(HostLookup *lookup);
