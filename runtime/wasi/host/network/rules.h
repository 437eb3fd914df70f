// What a guest may do on the network. Without a rule that is nothing.
//
// A rule is HOST or HOST:PORT. It covers addresses (127.0.0.1, [::1], 10.0.0.0/8, localhost, *),
// names (example.com, *.example.com, localhost, *), or both. A rule for a name lets the guest look
// it up, and reach those of its addresses that are public. Any other address needs its own rule, so
// whoever answers for the name cannot point it at the host's own networks.
#pragma once

#include "runtime/wasi/host/network/addresses.h"

enum {
    ANY_PORT = -1
};

// One block of malloc. Null has no rules, and every function takes it.
typedef struct NetworkRules NetworkRules;

// Gives EINVAL and what is wrong with the text, or ENOMEM.
HostError rules_add(NetworkRules **rules, const char *text, const char **problem);

// A client of one host, such as HTTP's, asks twice. `host` is a name or an address, as in a URL.

// Before it looks anything up.
bool rules_allow_host(const NetworkRules *rules, Bytes host, uint16_t port);
// Before it connects, for each address that the host has turned out to have, with its port.
bool rules_allow_peer(const NetworkRules *rules, Bytes host, const HostAddress *peer);

// The parts of those. `port` may be ANY_PORT, to ask whether there is one that is covered.

// `name` is from host_parse_name, or from the next function.
bool rules_cover_name(const NetworkRules *rules, const char *name, int port);
// The HOST of the narrowest rule for the name. The same rules cover both, so it can stand for the
// name. Null if there is none but *.
const char *rules_pattern(const NetworkRules *rules, const char *name);
// This is the whole rule for binding. Only a rule with the port 0, or none, covers that port.
bool rules_cover_address(const NetworkRules *rules, const HostAddress *address, int port);
