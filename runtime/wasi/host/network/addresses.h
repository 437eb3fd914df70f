// Addresses of the Internet, and the names of its hosts: reading them, and telling their kinds.
#pragma once

#include "runtime/wasi/host/client.h"

struct sockaddr;
struct sockaddr_storage;

enum {
    HOST_IPV4_SIZE = 4,
    HOST_IPV6_SIZE = 16,
    HOST_NAME_SIZE = 256, // with a last dot and a terminator
};

typedef struct HostAddress {
    uint8_t bytes[HOST_IPV6_SIZE]; // in the network's order; after those of IPv4 come zeros
    bool is_ipv6;
    uint16_t port;
    uint32_t flow;
    uint32_t scope;
} HostAddress;

// Takes four decimal numbers, or IPv6 with or without its brackets. The port is 0.
bool host_parse_address(Bytes text, HostAddress *address);
// Gives a name in lower case. False if no host can have it, or a resolver could take it for a
// number, like 127.1.
bool host_parse_name(Bytes text, char name[HOST_NAME_SIZE]);
// Whether such a name is localhost or below it.
bool host_name_is_local(const char *name);

// 127.0.0.1 or ::1.
HostAddress host_localhost(bool is_ipv6);

// False for a family that is not the Internet's.
bool host_address_from_system(const struct sockaddr *system, HostAddress *address);
// Gives the size.
unsigned host_address_to_system(const HostAddress *address, struct sockaddr_storage *system);

// These look at neither port nor scope.

bool host_addresses_equal(const HostAddress *first, const HostAddress *second);
// Whether both have one family, and the same first `bits`.
bool host_addresses_share(const HostAddress *first, const HostAddress *second, unsigned bits);
bool host_address_is_unspecified(const HostAddress *address);
// Whether it is neither multicast nor broadcast.
bool host_address_is_unicast(const HostAddress *address);
// Whether it is an IPv4 address in the form of IPv6, as ::ffff:127.0.0.1 is.
bool host_address_is_mapped(const HostAddress *address);
// The IPv4 address that a mapped one stands for. Any other stays as it is.
HostAddress host_address_unmapped(const HostAddress *address);
// Whether it means the same host everywhere: it is not loopback, private, link-local or reserved.
bool host_address_is_public(const HostAddress *address);
