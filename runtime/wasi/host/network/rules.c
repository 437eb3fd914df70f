#include "runtime/wasi/host/network/rules.h"

#include <stdlib.h>
#include <string.h>

typedef enum RuleKind {
    RULE_EVERYTHING,
    RULE_ADDRESSES,
    RULE_NAME,
    RULE_NAMES_BELOW,
} RuleKind;

typedef struct Rule {
    RuleKind kind;
    int port;
    HostAddress address;
    unsigned bits;                           // of the address that must match
    char name[sizeof "*." + HOST_NAME_SIZE]; // with that start, if it has it; without a last dot
} Rule;

struct NetworkRules {
    size_t count;
    Rule items[];
};

// ---- Reading ------------------------------------------------------------------------------------

// Takes a last part that is `separator` and a number off the text. False if it is too large.
static bool take_number(Bytes *text, char separator, int most, int *number) {
    size_t start = text->size;
    while (start > 0 && text->data[start - 1] >= '0' && text->data[start - 1] <= '9') {
        start--;
    }
    if (start == 0 || start == text->size || text->data[start - 1] != separator) {
        return true;
    }
    *number = 0;
    for (size_t index = start; index < text->size && *number <= most; index++) {
        *number = *number * 10 + (text->data[index] - '0');
    }
    text->size = start - 1;
    return *number <= most;
}

// These give what is wrong, or null.

static const char *read_names(Bytes host, Rule *rule) {
    if (host.size == 1 && host.data[0] == '*') {
        rule->kind = RULE_EVERYTHING;
        return NULL;
    }
    size_t start = host.size > 2 && memcmp(host.data, "*.", 2) == 0 ? 2 : 0;
    rule->kind = start > 0 ? RULE_NAMES_BELOW : RULE_NAME;
    memcpy(rule->name, host.data, start);
    if (!host_parse_name((Bytes){host.data + start, host.size - start}, rule->name + start)) {
        return "expected HOST or HOST:PORT, where HOST is a name, *.NAME, an address, "
               "ADDRESS/BITS or *";
    }
    if (rule->name[host.size - 1] == '.') {
        rule->name[host.size - 1] = '\0';
    }
    return NULL;
}

static const char *read_rule(const char *text, Rule *rule) {
    Bytes host = {(const uint8_t *)text, strlen(text)};
    *rule = (Rule){.kind = RULE_ADDRESSES, .port = ANY_PORT};
    if (strstr(text, "://") != NULL) {
        return "expected HOST or HOST:PORT, not a URL";
    }
    if (text[0] != '[' && strchr(text, ':') != strrchr(text, ':')) {
        return "an IPv6 address needs brackets, as in [::1]:80";
    }
    if (!take_number(&host, ':', UINT16_MAX, &rule->port)) {
        return "a port is at most 65535";
    }
    int most_bits = 8 * (text[0] == '[' ? HOST_IPV6_SIZE : HOST_IPV4_SIZE);
    int bits = most_bits;
    Bytes address = host;
    bool bits_fit = take_number(&address, '/', most_bits, &bits);
    if (!host_parse_address(address, &rule->address)) {
        return read_names(host, rule);
    }
    rule->bits = (unsigned)bits;
    if (host_address_is_mapped(&rule->address)) {
        return "write an IPv4-mapped address as IPv4";
    }
    return bits_fit ? NULL : "the prefix is longer than the address";
}

HostError rules_add(NetworkRules **rules, const char *text, const char **problem) {
    Rule rule;
    *problem = read_rule(text, &rule);
    if (*problem != NULL) {
        return EINVAL;
    }
    size_t count = *rules != NULL ? (*rules)->count : 0;
    NetworkRules *grown = realloc(*rules, sizeof *grown + (count + 1) * sizeof rule);
    if (grown == NULL) {
        return ENOMEM;
    }
    grown->items[count] = rule;
    grown->count = count + 1;
    *rules = grown;
    return HOST_SUCCESS;
}

// ---- Asking -------------------------------------------------------------------------------------

static bool covers_port(const Rule *rule, int port) {
    return rule->port == ANY_PORT || port == ANY_PORT || rule->port == port;
}

static bool covers_name(const Rule *rule, const char *name) {
    if (rule->kind == RULE_EVERYTHING || rule->kind == RULE_ADDRESSES) {
        return rule->kind == RULE_EVERYTHING;
    }
    size_t length = strlen(name);
    length -= name[length - 1] == '.';
    const char *ending = rule->name + (rule->kind == RULE_NAMES_BELOW);
    size_t size = strlen(ending);
    return (rule->kind == RULE_NAME ? length == size : length > size) &&
           memcmp(name + length - size, ending, size) == 0;
}

static bool covers_address(const Rule *rule, const HostAddress *address) {
    if (rule->kind == RULE_ADDRESSES) {
        return host_addresses_share(&rule->address, address, rule->bits);
    }
    HostAddress localhost = host_localhost(address->is_ipv6);
    return rule->kind == RULE_EVERYTHING ||
           (host_name_is_local(rule->name) && host_addresses_equal(address, &localhost));
}

bool rules_cover_name(const NetworkRules *rules, const char *name, int port) {
    for (size_t index = 0; rules != NULL && index < rules->count; index++) {
        if (covers_port(&rules->items[index], port) && covers_name(&rules->items[index], name)) {
            return true;
        }
    }
    return false;
}

const char *rules_pattern(const NetworkRules *rules, const char *name) {
    const char *longest = NULL;
    for (size_t index = 0; rules != NULL && index < rules->count; index++) {
        const Rule *rule = &rules->items[index];
        if (rule->kind == RULE_EVERYTHING || !covers_name(rule, name)) {
            continue;
        }
        if (rule->kind == RULE_NAME) {
            return rule->name;
        }
        if (longest == NULL || strlen(rule->name) > strlen(longest)) {
            longest = rule->name;
        }
    }
    return longest;
}

bool rules_cover_address(const NetworkRules *rules, const HostAddress *address, int port) {
    HostAddress plain = host_address_unmapped(address);
    for (size_t index = 0; rules != NULL && index < rules->count; index++) {
        const Rule *rule = &rules->items[index];
        if (covers_port(rule, port) && covers_address(rule, &plain)) {
            return true;
        }
    }
    return false;
}

bool rules_allow_host(const NetworkRules *rules, Bytes host, uint16_t port) {
    HostAddress address;
    if (host_parse_address(host, &address)) {
        address.port = port;
        return rules_allow_peer(rules, host, &address);
    }
    char name[HOST_NAME_SIZE];
    return host_parse_name(host, name) && rules_cover_name(rules, name, port);
}

bool rules_allow_peer(const NetworkRules *rules, Bytes host, const HostAddress *peer) {
    // The system takes the unspecified address for loopback, which no rule for it means.
    HostAddress plain = host_address_unmapped(peer);
    if (host_address_is_unspecified(&plain)) {
        return false;
    }
    char name[HOST_NAME_SIZE];
    return rules_cover_address(rules, peer, peer->port) ||
           (host_address_is_public(peer) && host_parse_name(host, name) &&
            rules_cover_name(rules, name, peer->port));
}
