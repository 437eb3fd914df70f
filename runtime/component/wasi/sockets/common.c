#include "runtime/component/wasi/sockets/common.h"

#include "runtime/wasi/host/network/lookup.h"

// ---- Addresses ----------------------------------------------------------------------------------

// The fields of the two records.
enum {
    FIELD_PORT = 0,
    FIELD_IPV4_ADDRESS = 1,
    FIELD_FLOW = 1,
    FIELD_IPV6_ADDRESS = 2,
    FIELD_SCOPE = 3,
};

static wm_val tuple_value(const HostAddress *address, AddressParts *parts) {
    const uint8_t *bytes = address->bytes;
    size_t count = address->is_ipv6 ? HOST_IPV6_SIZE / 2 : HOST_IPV4_SIZE;
    for (size_t index = 0; index < count; index++) {
        parts->numbers[index] =
            address->is_ipv6
                ? wm_val_u16((uint16_t)(bytes[2 * index] << 8 | bytes[(2 * index) + 1]))
                : wm_val_u8(bytes[index]);
    }
    return wm_val_record(parts->numbers, count);
}

wm_val ip_address_value(const HostAddress *address, AddressParts *parts) {
    parts->payload = tuple_value(address, parts);
    return wm_val_case(address->is_ipv6 ? FAMILY_IPV6 : FAMILY_IPV4, &parts->payload);
}

wm_val socket_address_value(const HostAddress *address, AddressParts *parts) {
    parts->fields[FIELD_PORT] = wm_val_u16(address->port);
    if (!address->is_ipv6) {
        parts->fields[FIELD_IPV4_ADDRESS] = tuple_value(address, parts);
        parts->payload = wm_val_record(parts->fields, FIELD_IPV4_ADDRESS + 1);
        return wm_val_case(FAMILY_IPV4, &parts->payload);
    }
    parts->fields[FIELD_FLOW] = wm_val_u32(address->flow);
    parts->fields[FIELD_IPV6_ADDRESS] = tuple_value(address, parts);
    parts->fields[FIELD_SCOPE] = wm_val_u32(address->scope);
    parts->payload = wm_val_record(parts->fields, FIELD_SCOPE + 1);
    return wm_val_case(FAMILY_IPV6, &parts->payload);
}

HostAddress socket_address_from(const wm_val *value) {
    const wm_val *fields = value->payload->list.items;
    HostAddress address = {.is_ipv6 = value->index == FAMILY_IPV6, .port = fields[FIELD_PORT].u16};
    if (!address.is_ipv6) {
        for (size_t index = 0; index < HOST_IPV4_SIZE; index++) {
            address.bytes[index] = fields[FIELD_IPV4_ADDRESS].list.items[index].u8;
        }
        return address;
    }
    for (size_t index = 0; index < HOST_IPV6_SIZE / 2; index++) {
        uint16_t number = fields[FIELD_IPV6_ADDRESS].list.items[index].u16;
        address.bytes[2 * index] = (uint8_t)(number >> 8);
        address.bytes[(2 * index) + 1] = (uint8_t)number;
    }
    address.flow = fields[FIELD_FLOW].u32;
    address.scope = fields[FIELD_SCOPE].u32;
    return address;
}

const HostAddress *optional_address_from(const wm_val *option, HostAddress *address) {
    if (option->index == WM_CASE_NONE) {
        return NULL;
    }
    *address = socket_address_from(option->payload);
    return address;
}

// ---- Errors -------------------------------------------------------------------------------------

// Each list has an error for each case of its type, in their order. Any other is the case
// `unknown`, which is the first in WASI 0.2, or `other`, which follows the last in 0.3.

static const HostError cases_02[] = {
    HOST_SUCCESS,
    EACCES,
    EOPNOTSUPP,
    EINVAL,
    ENOMEM,
    ETIMEDOUT,
    EALREADY,
    SOCKET_NOT_IN_PROGRESS,
    EAGAIN,
    SOCKET_WRONG_STATE,
    EMFILE,
    EADDRNOTAVAIL,
    EADDRINUSE,
    EHOSTUNREACH,
    ECONNREFUSED,
    ECONNRESET,
    ECONNABORTED,
    EMSGSIZE,
    HOST_NO_SUCH_NAME,
    HOST_RESOLVER_IS_BUSY,
    HOST_RESOLVER_FAILED,
};

static const HostError cases_03[] = {
    EACCES,     EOPNOTSUPP,   EINVAL,       ENOMEM, ETIMEDOUT,  SOCKET_WRONG_STATE, EADDRNOTAVAIL,
    EADDRINUSE, EHOSTUNREACH, ECONNREFUSED, EPIPE,  ECONNRESET, ECONNABORTED,       EMSGSIZE,
};

static const HostError lookup_cases_03[] = {
    EACCES, EINVAL, HOST_NO_SUCH_NAME, HOST_RESOLVER_IS_BUSY, HOST_RESOLVER_FAILED,
};

// The one of those lists that means the same.
static HostError listed_error(HostError error) {
    switch (error) {
    case EPERM:
        return EACCES;
    case EAFNOSUPPORT:
    case ENOPROTOOPT:
    case EPROTONOSUPPORT:
        return EOPNOTSUPP;
    case ENOBUFS:
        return ENOMEM;
    case ENFILE:
        return EMFILE;
    case ENOTCONN:
    case EISCONN:
        return SOCKET_WRONG_STATE;
    case EHOSTDOWN:
    case ENETDOWN:
    case ENETUNREACH:
    case ENONET:
        return EHOSTUNREACH;
    case STREAM_ENDED:
        return EPIPE;
    default:
        return error;
    }
}

static uint32_t find_case(const HostError *cases, uint32_t count, HostError error) {
    uint32_t index = 0;
    while (index < count && cases[index] != listed_error(error)) {
        index++;
    }
    return index;
}

static wm_val variant_value(const HostError *cases, uint32_t count, HostError error) {
    static const char limit[] = "too many open sockets and files";
    static const wm_val limit_text = {WM_VAL_STRING, .string = {limit, sizeof limit - 1}};
    static const wm_val some_text = {WM_VAL_CASE, WM_CASE_SOME, .payload = &limit_text};
    static const wm_val no_text = {WM_VAL_CASE, WM_CASE_NONE, .payload = NULL};
    uint32_t index = find_case(cases, count, error);
    const wm_val *text = listed_error(error) == EMFILE ? &some_text : &no_text;
    return wm_val_case(index, index == count ? text : NULL);
}

wm_val socket_error_value(WasiVersion version, HostError error) {
    if (version == VERSION_03) {
        return variant_value(cases_03, COUNT_OF(cases_03), error);
    }
    uint32_t index = find_case(cases_02, COUNT_OF(cases_02), error);
    return wm_val_case(index < COUNT_OF(cases_02) ? index : 0, NULL);
}

wm_val lookup_error_value(HostError error) {
    return variant_value(lookup_cases_03, COUNT_OF(lookup_cases_03), error);
}

wm_error *socket_answer(wm_call *call, WasiVersion version, HostError error, const wm_val *value) {
    if (error != HOST_SUCCESS) {
        return wm_call_return(call, WM_ERR(socket_error_value(version, error)));
    }
    return wm_call_return(call, wm_val_case(WM_CASE_OK, value));
}

// ---- Methods ------------------------------------------------------------------------------------

wm_error *socket_create(wm_call *call, const wm_val *arguments, WasiVersion version,
                        HostFileType type, const wm_resource_type *resource) {
    Socket *socket = NULL;
    HostError error =
        socket_new(wm_call_store(call), version, type, arguments[0].index == FAMILY_IPV6, &socket);
    return socket_answer(call, version, error, WM_VALS(wm_val_resource(resource, socket)));
}

static wm_error *answer_address(wm_call *call, const Socket *socket,
                                HostError (*find)(const Socket *socket, HostAddress *address)) {
    HostAddress address = {0};
    AddressParts parts;
    HostError error = find(socket, &address);
    return socket_answer(call, socket->version, error,
                         WM_VALS(socket_address_value(&address, &parts)));
}

WASI_EXTERN_FUNCTION(sockets_local_address) {
    return answer_address(call, socket_from(arguments), socket_local_address);
}

WASI_EXTERN_FUNCTION(sockets_remote_address) {
    return answer_address(call, socket_from(arguments), socket_remote_address);
}

WASI_EXTERN_FUNCTION(sockets_address_family) {
    uint32_t family = socket_from(arguments)->is_ipv6 ? FAMILY_IPV6 : FAMILY_IPV4;
    return wm_call_return(call, wm_val_case(family, NULL));
}

WASI_EXTERN_FUNCTION(sockets_is_listening) {
    return wm_call_return(call, wm_val_bool(socket_from(arguments)->state == SOCKET_LISTENING));
}

WASI_EXTERN_FUNCTION(sockets_set_backlog) {
    Socket *socket = socket_from(arguments);
    return socket_answer(call, socket->version, tcp_set_backlog(socket, arguments[1].u64), NULL);
}

static wm_error *get_option(wm_call *call, const Socket *socket, HostOption option,
                            wm_val_kind kind) {
    uint64_t number = 0;
    HostError error = socket_get_option(socket, option, &number);
    wm_val value = kind == WM_VAL_BOOL  ? wm_val_bool(number != 0)
                   : kind == WM_VAL_U8  ? wm_val_u8((uint8_t)number)
                   : kind == WM_VAL_U32 ? wm_val_u32((uint32_t)number)
                                        : wm_val_u64(number);
    return socket_answer(call, socket->version, error, &value);
}

static wm_error *set_option(wm_call *call, Socket *socket, HostOption option, uint64_t number) {
    return socket_answer(call, socket->version, socket_set_option(socket, option, number), NULL);
}

#define DEFINE_OPTION(stem, option, kind, member)                                     \
    WASI_EXTERN_FUNCTION(sockets_get_##stem) {                                        \
        return get_option(call, socket_from(arguments), option, kind);                \
    }                                                                                 \
    WASI_EXTERN_FUNCTION(sockets_set_##stem) {                                        \
        return set_option(call, socket_from(arguments), option, arguments[1].member); \
    }

DEFINE_OPTION(keep_alive, HOST_KEEP_ALIVE, WM_VAL_BOOL, boolean)
DEFINE_OPTION(idle_time, HOST_KEEP_ALIVE_IDLE_TIME, WM_VAL_U64, u64)
DEFINE_OPTION(interval, HOST_KEEP_ALIVE_INTERVAL, WM_VAL_U64, u64)
DEFINE_OPTION(count, HOST_KEEP_ALIVE_COUNT, WM_VAL_U32, u32)
DEFINE_OPTION(hop_limit, HOST_HOP_LIMIT, WM_VAL_U8, u8)
DEFINE_OPTION(receive_size, HOST_RECEIVE_BUFFER_SIZE, WM_VAL_U64, u64)
DEFINE_OPTION(send_size, HOST_SEND_BUFFER_SIZE, WM_VAL_U64, u64)
