// Finds the addresses of a name, with the system's resolver.
//
// That blocks and cannot be interrupted, so lookups run on threads, which may outlast whoever
// asked. Nothing here looks at the rules.
//
// Each asker has threads of its own, and its further lookups wait for those. So it can delay only
// itself.
#pragma once

#include "runtime/wasi/host/files.h"
#include "runtime/wasi/host/network/addresses.h"

enum {
    HOST_MAX_ADDRESSES = 64,         // of one name; the resolver puts the best first
    HOST_MAX_OWN_RESOLVERS = 16,     // threads of one asker
    HOST_MAX_SHARED_RESOLVERS = 256, // in the process; past this an asker gets only its first
    HOST_MAX_RESOLVERS = 1024,       // and past this it is refused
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
