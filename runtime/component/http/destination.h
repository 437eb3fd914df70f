// Where a guest's request is to go, and whether the rules of its store let it.
//
// The rules are asked twice: about the host before anything is looked up, and about each address
// just before a socket is made for it.
#pragma once

#include "runtime/component/http/message.h"
#include "runtime/wasi/host/network/addresses.h"

typedef struct Destination {
    bool is_secure;
    bool is_bracketed;
    bool needs_lookup;
    uint16_t port;
    // Every reader of URLs takes it to mean the same: it has no escapes, and no odd form of number.
    char host[HOST_NAME_SIZE];
} Destination;

// Gives why not, if the request may not or cannot be sent.
HttpErrorCode destination_find(const Message *request, Destination *destination);
bool destination_allows(const wm_store *store, const Destination *destination,
                        const HostAddress *peer);
