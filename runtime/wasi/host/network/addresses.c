#include "runtime/wasi/host/network/addresses.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MAX_NAME_LENGTH = 253,
    MAX_LABEL_LENGTH = 63,
    ALL_BITS = 8 * HOST_IPV6_SIZE,
};

// ---- Text ---------------------------------------------------------------------------------------

bool host_parse_address(Bytes text, HostAddress *address) {
    bool has_brackets = text.size >= 2 && text.data[0] == '[' && text.data[text.size - 1] == ']';
    if (has_brackets) {
        text = (Bytes){text.data + 1, text.size - 2};
    }
    char copy[INET6_ADDRSTRLEN] = "";
    if (text.size == 0 || text.size >= sizeof copy) {
        return false;
    }
    memcpy(copy, text.data, text.size);
    *address = (HostAddress){.is_ipv6 = has_brackets || strchr(copy, ':') != NULL};
    return strlen(copy) == text.size &&
           inet_pton(address->is_ipv6 ? AF_INET6 : AF_INET, copy, address->bytes) == 1;
}

static bool is_number(const char *label, size_t length) {
    return strspn(label, "0123456789") == length ||
           (strncmp(label, "0x", 2) == 0 && 2 + strspn(label + 2, "0123456789abcdef") == length);
}

bool host_parse_name(Bytes text, char name[HOST_NAME_SIZE]) {
    if (text.size == 0 || text.size >= HOST_NAME_SIZE) {
        return false;
    }
    for (size_t index = 0; index < text.size; index++) {
        uint8_t byte = text.data[index];
        name[index] = (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
    }
    name[text.size] = '\0';
    const char *end = name + text.size - (name[text.size - 1] == '.');
    for (const char *label = name; end - name <= MAX_NAME_LENGTH; label++) {
        size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (length == 0 || length > MAX_LABEL_LENGTH) {
            break;
        }
        if (label + length == end) {
            return !is_number(label, length);
        }
        label += length;
        if (*label != '.') {
            break;
        }
    }
    return false;
}

bool host_name_is_local(const char *name) {
    const char *label = name;
    for (const char *dot = name; (dot = strchr(dot, '.')) != NULL && dot[1] != '\0'; dot++) {
        label = dot + 1;
    }
    return strcmp(label, "localhost") == 0 || strcmp(label, "localhost.") == 0;
}

HostAddress host_localhost(bool is_ipv6) {
    return is_ipv6 ? (HostAddress){.bytes[HOST_IPV6_SIZE - 1] = 1, .is_ipv6 = true}
                   : (HostAddress){.bytes = {127, 0, 0, 1}};
}

// ---- The system's records -----------------------------------------------------------------------

bool host_address_from_system(const struct sockaddr *system, HostAddress *address) {
    *address = (HostAddress){.is_ipv6 = system->sa_family == AF_INET6};
    if (system->sa_family == AF_INET) {
        struct sockaddr_in ipv4;
        memcpy(&ipv4, system, sizeof ipv4);
        memcpy(address->bytes, &ipv4.sin_addr, HOST_IPV4_SIZE);
        address->port = ntohs(ipv4.sin_port);
        return true;
    }
    if (address->is_ipv6) {
        struct sockaddr_in6 ipv6;
        memcpy(&ipv6, system, sizeof ipv6);
        memcpy(address->bytes, &ipv6.sin6_addr, HOST_IPV6_SIZE);
        address->port = ntohs(ipv6.sin6_port);
        address->flow = ntohl(ipv6.sin6_flowinfo);
        address->scope = ipv6.sin6_scope_id;
    }
    return address->is_ipv6;
}

unsigned host_address_to_system(const HostAddress *address, struct sockaddr_storage *system) {
    if (!address->is_ipv6) {
        struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&ipv4.sin_addr, address->bytes, HOST_IPV4_SIZE);
        memcpy(system, &ipv4, sizeof ipv4);
        return sizeof ipv4;
    }
    struct sockaddr_in6 ipv6 = {
        .sin6_family = AF_INET6,
        .sin6_port = htons(address->port),
        .sin6_flowinfo = htonl(address->flow),
        .sin6_scope_id = address->scope,
    };
    memcpy(&ipv6.sin6_addr, address->bytes, HOST_IPV6_SIZE);
    memcpy(system, &ipv6, sizeof ipv6);
    return sizeof ipv6;
}

// ---- Kinds --------------------------------------------------------------------------------------

typedef struct Range {
    uint8_t bytes[HOST_IPV6_SIZE];
    uint8_t bits;
} Range;

static const Range special_ipv4[] = {
    {{0}, 8},                 // this network
    {{10}, 8},                // private
    {{100, 64}, 10},          // behind a carrier's NAT
    {{127}, 8},               // loopback
    {{168, 63, 129, 16}, 32}, // how a machine in Azure reaches its own platform
    {{169, 254}, 16},         // link-local, where clouds serve credentials
    {{172, 16}, 12},          // private
    {{192, 0, 0}, 24},        // protocol assignments
    {{192, 0, 2}, 24},        // documentation
    {{192, 88, 99}, 24},      // relays of 6to4
    {{192, 168}, 16},         // private
    {{198, 18}, 15},          // benchmarks
    {{198, 51, 100}, 24},     // documentation
    {{203, 0, 113}, 24},      // documentation
    {{224}, 3},               // multicast, reserved and broadcast
};

static const Range global_ipv6 = {{0x20}, 3};
// The exceptions inside that.
static const Range special_ipv6[] = {
    {{0x20, 0x01}, 23},             // protocol assignments, such as Teredo
    {{0x20, 0x01, 0x0d, 0xb8}, 32}, // documentation
    {{0x20, 0x02}, 16},             // 6to4
    {{0x3f, 0xff}, 20},             // documentation
};

// The last four bytes of these are an IPv4 address.
static const Range mapped_ipv6 = {{[10] = 0xff, 0xff}, 96};
static const Range nat64_ipv6 = {{0x00, 0x64, 0xff, 0x9b}, 96};

static bool starts_alike(const uint8_t *first, const uint8_t *second, unsigned bits) {
    unsigned whole = bits / 8;
    return memcmp(first, second, whole) == 0 &&
           (bits % 8 == 0 || (first[whole] ^ second[whole]) >> (8 - bits % 8) == 0);
}

static bool is_in(const HostAddress *address, const Range *ranges, size_t count) {
    for (size_t index = 0; index < count; index++) {
        if (starts_alike(address->bytes, ranges[index].bytes, ranges[index].bits)) {
            return true;
        }
    }
    return false;
}

static HostAddress embedded_ipv4(const HostAddress *address) {
    HostAddress ipv4 = {.port = address->port};
    memcpy(ipv4.bytes, address->bytes + HOST_IPV6_SIZE - HOST_IPV4_SIZE, HOST_IPV4_SIZE);
    return ipv4;
}

bool host_addresses_share(const HostAddress *first, const HostAddress *second, unsigned bits) {
    return first->is_ipv6 == second->is_ipv6 && starts_alike(first->bytes, second->bytes, bits);
}

bool host_addresses_equal(const HostAddress *first, const HostAddress *second) {
    return host_addresses_share(first, second, ALL_BITS);
}

bool host_address_is_unspecified(const HostAddress *address) {
    static const Range zeros = {{0}, ALL_BITS};
    return is_in(address, &zeros, 1);
}

bool host_address_is_unicast(const HostAddress *address) {
    static const Range ipv4[] = {{{224}, 4}, {{255, 255, 255, 255}, 32}};
    static const Range ipv6 = {{0xff}, 8};
    return address->is_ipv6 ? !is_in(address, &ipv6, 1) : !is_in(address, ipv4, COUNT_OF(ipv4));
}

bool host_address_is_mapped(const HostAddress *address) {
    return address->is_ipv6 && is_in(address, &mapped_ipv6, 1);
}

HostAddress host_address_unmapped(const HostAddress *address) {
    return host_address_is_mapped(address) ? embedded_ipv4(address) : *address;
}

bool host_address_is_public(const HostAddress *address) {
    if (address->is_ipv6 && !is_in(address, &mapped_ipv6, 1) && !is_in(address, &nat64_ipv6, 1)) {
        return is_in(address, &global_ipv6, 1) &&
               !is_in(address, special_ipv6, COUNT_OF(special_ipv6));
    }
    HostAddress ipv4 = address->is_ipv6 ? embedded_ipv4(address) : *address;
    return !is_in(&ipv4, special_ipv4, COUNT_OF(special_ipv4));
}
