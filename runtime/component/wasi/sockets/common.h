// What the two versions of wasi:sockets have alike: addresses and errors as values, and the methods
// that differ only in their names.
#pragma once

#include "runtime/component/wasi/sockets/socket.h"

// ---- Values -------------------------------------------------------------------------------------

// clang-format off
#define ADDRESS_TYPES                                                                       \
    {"ip-address-family", "enum { ipv4, ipv6 }"},                                           \
    {"ipv4-address", "tuple<u8, u8, u8, u8>"},                                              \
    {"ipv6-address", "tuple<u16, u16, u16, u16, u16, u16, u16, u16>"},                      \
    {"ip-address", "variant { ipv4(ipv4-address), ipv6(ipv6-address) }"},                   \
    {"ipv4-socket-address", "record { port: u16, address: ipv4-address }"},                 \
    {"ipv6-socket-address",                                                                 \
     "record { port: u16, flow-info: u32, address: ipv6-address, scope-id: u32 }"},         \
    {"ip-socket-address", "variant { ipv4(ipv4-socket-address), ipv6(ipv6-socket-address) }"}
// clang-format on

enum {
    FAMILY_IPV4,
    FAMILY_IPV6,
};

// Room for the parts of one address.
typedef struct AddressParts {
    wm_val numbers[HOST_IPV6_SIZE / 2];
    wm_val fields[4];
    wm_val payload;
} AddressParts;

wm_val ip_address_value(const HostAddress *address, AddressParts *parts);
wm_val socket_address_value(const HostAddress *address, AddressParts *parts);
HostAddress socket_address_from(const wm_val *value);
// For an option of one. Gives `address`, or null.
const HostAddress *optional_address_from(const wm_val *option, HostAddress *address);

// The case of an error-code. Its parts are constants.
wm_val socket_error_value(WasiVersion version, HostError error);
// That of ip-name-lookup in WASI 0.3, which is a type of its own.
wm_val lookup_error_value(HostError error);

// Gives the call a result<T, error-code>. `value` is null for no T, and is not read after an error.
wm_error *socket_answer(wm_call *call, WasiVersion version, HostError error, const wm_val *value);

static inline Socket *socket_from(const wm_val *arguments) {
    return arguments[0].resource.data;
}

// ---- Methods ------------------------------------------------------------------------------------

// The function that makes one, which takes the family.
wm_error *socket_create(wm_call *call, const wm_val *arguments, WasiVersion version,
                        HostFileType type, const wm_resource_type *resource);

WasiCallback sockets_local_address, sockets_remote_address, sockets_address_family,
    sockets_is_listening, sockets_set_backlog;
WasiCallback sockets_get_keep_alive, sockets_set_keep_alive, sockets_get_idle_time,
    sockets_set_idle_time, sockets_get_interval, sockets_set_interval, sockets_get_count,
    sockets_set_count, sockets_get_hop_limit, sockets_set_hop_limit, sockets_get_receive_size,
    sockets_set_receive_size, sockets_get_send_size, sockets_set_send_size;

// Rows for a table. `get` starts the name of a getter: "" in WASI 0.2, and "get-" in 0.3.

// clang-format off
#define METHOD(resource, name, rest, callback) \
    {"[method]" resource "." name, "func(self: borrow<" resource ">" rest, callback}
#define ASYNC_METHOD(resource, name, rest, callback) \
    {"[method]" resource "." name, "async func(self: borrow<" resource ">" rest, callback}
#define GIVES(type) ") -> result<" type ", error-code>"

#define OPTION_METHODS(resource, get, name, type, stem)                         \
    METHOD(resource, get name, GIVES(type), sockets_get_##stem),                \
    METHOD(resource, "set-" name, ", value: " type GIVES("_"), sockets_set_##stem)

#define SOCKET_METHODS(resource, get, hop_name)                                                 \
    METHOD(resource, get "local-address", GIVES("ip-socket-address"), sockets_local_address),   \
    METHOD(resource, get "remote-address", GIVES("ip-socket-address"), sockets_remote_address), \
    METHOD(resource, get "address-family", ") -> ip-address-family", sockets_address_family),   \
    OPTION_METHODS(resource, get, hop_name, "u8", hop_limit),                                   \
    OPTION_METHODS(resource, get, "receive-buffer-size", "u64", receive_size),                  \
    OPTION_METHODS(resource, get, "send-buffer-size", "u64", send_size)

#define COMMON_UDP_METHODS(get) SOCKET_METHODS("udp-socket", get, "unicast-hop-limit")

#define COMMON_TCP_METHODS(get)                                                                 \
    SOCKET_METHODS("tcp-socket", get, "hop-limit"),                                             \
    METHOD("tcp-socket", get "is-listening", ") -> bool", sockets_is_listening),                \
    METHOD("tcp-socket", "set-listen-backlog-size", ", value: u64" GIVES("_"),                  \
           sockets_set_backlog),                                                                \
    OPTION_METHODS("tcp-socket", get, "keep-alive-enabled", "bool", keep_alive),                \
    OPTION_METHODS("tcp-socket", get, "keep-alive-idle-time", "duration", idle_time),           \
    OPTION_METHODS("tcp-socket", get, "keep-alive-interval", "duration", interval),             \
    OPTION_METHODS("tcp-socket", get, "keep-alive-count", "u32", count)
// clang-format on
