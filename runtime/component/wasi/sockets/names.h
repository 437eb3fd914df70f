// Name lookup for a guest, and the addresses that it may reach because of it.
//
// A socket is given an address, and no name. So the store remembers each public address that a
// rule's name has resolved to, and the rule then covers it.
#pragma once

#include "runtime/component/wasi/objects.h"
#include "runtime/wasi/host/network/lookup.h"

// The whole rule for connecting and for sending.
bool network_may_reach(wm_store *store, const HostAddress *peer);

typedef struct Lookup {
    WasiObject object;
    HostLookup *running; // or null
    HostError error;
    HostAddresses addresses; // those that the guest may know of
    size_t given_count;      // of them, in WASI 0.2
    char name[HOST_NAME_SIZE];
} Lookup;

// `text` is a name or an address. Gives EINVAL if it is neither, and EACCES if no rule covers it.
HostError lookup_start(wm_store *store, Bytes text, Lookup **lookup);
// Gives EAGAIN until the object is ready. After success there is at least one address.
HostError lookup_finish(Lookup *lookup);
