#include "runtime/component/http/destination.h"

#include "runtime/component/wasi/context.h"
#include "runtime/wasi/host/network/rules.h"

enum {
    HTTP_PORT = 80,
    HTTPS_PORT = 443,
};

static Bytes host_of(const Destination *destination) {
    return (Bytes){(const uint8_t *)destination->host, strlen(destination->host)};
}

// A whole URL in place of the path would ask the server to act as a proxy.
static bool is_sendable_path(const Message *request) {
    wm_name path = request->parts[PART_PATH];
    return path.size == 0 || path.data[0] == '/' || path.data[0] == '?' ||
           (text_equals(path, "*") && text_equals(request->parts[PART_METHOD], "OPTIONS"));
}

static bool read_host(const Authority *authority, Destination *destination) {
    Bytes host = {(const uint8_t *)authority->host.data, authority->host.size};
    HostAddress address;
    destination->is_bracketed = authority->is_bracketed;
    if (host.size < HOST_NAME_SIZE && host_parse_address(host, &address)) {
        memcpy(destination->host, host.data, host.size);
        return address.is_ipv6 == authority->is_bracketed;
    }
    if (authority->is_bracketed || !host_parse_name(host, destination->host)) {
        return false;
    }
    // libcurl knows localhost and the names below it without a resolver, but not with a last dot.
    destination->needs_lookup =
        !host_name_is_local(destination->host) || host.data[host.size - 1] == '.';
    return true;
}

HttpErrorCode destination_find(const Message *request, Destination *destination) {
    wm_name scheme = request->parts[PART_SCHEME];
    Authority authority;
    *destination = (Destination){
        .is_secure = scheme.data == NULL || equals_in_any_case(scheme, text_of("https")),
    };
    if (!destination->is_secure && !equals_in_any_case(scheme, text_of("http"))) {
        return HTTP_PROTOCOL_ERROR;
    }
    if (text_equals(request->parts[PART_METHOD], "CONNECT")) {
        return HTTP_METHOD_INVALID;
    }
    uint64_t length = 0;
    if (!fields_content_length(request->headers, &length)) {
        return HTTP_REQUEST_BODY_SIZE;
    }
    if (!parse_authority(request->parts[PART_AUTHORITY], &authority) || authority.has_user ||
        !is_sendable_path(request) || !read_host(&authority, destination)) {
        return HTTP_URI_INVALID;
    }
    uint16_t usual_port = destination->is_secure ? HTTPS_PORT : HTTP_PORT;
    destination->port = authority.has_port ? authority.port : usual_port;
    if (destination->port == 0) {
        return HTTP_URI_INVALID;
    }
    return rules_allow_host(wasi_settings(request->store)->network_rules, host_of(destination),
                            destination->port)
               ? HTTP_NO_ERROR
               : HTTP_REQUEST_DENIED;
}

bool destination_allows(const wm_store *store, const Destination *destination,
                        const HostAddress *peer) {
    return rules_allow_peer(wasi_settings(store)->network_rules, host_of(destination), peer);
}
