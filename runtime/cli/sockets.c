// Listening sockets, for `serve` and for a module, since preview 1 cannot make one; and the network
// in which a component may make its own.

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

enum {
    MAX_PORT = 65535,
    FIRST_PASSED_SOCKET = 3, // as in sd_listen_fds(3)
};

void cli_check_address(const char *option, const char *address) {
    const char *colon = strrchr(address, ':');
    if (colon == NULL || colon == address || colon[1] == '\0' ||
        colon[1 + strspn(colon + 1, "0123456789")] != '\0' ||
        strtoul(colon + 1, NULL, 10) > MAX_PORT) {
        cli_wrong_usage("--%s takes HOST:PORT, such as 127.0.0.1:8080, not '%s'", option, address);
    }
}

void cli_add_listener(CliOptions *options, CliListener listener) {
    cli_check_address("listen", listener.address);
    CLI_APPEND(options->listeners, options->listener_count, listener);
}

// Gives -1, with errno set, if it cannot.
static int listen_at(const struct addrinfo *address, bool is_nonblocking) {
    int flags = SOCK_CLOEXEC | (is_nonblocking ? SOCK_NONBLOCK : 0);
    int listener = socket(address->ai_family, SOCK_STREAM | flags, 0);
    if (listener < 0) {
        return -1;
    }
    // A server that is started again need not wait for its old connections to time out.
    int reuses = 1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof reuses) != 0 ||
        bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        int error = errno;
        close(listener);
        errno = error;
        return -1;
    }
    return listener;
}

void cli_announce_listener(int listener, const char *address, const char *before,
                           const char *after) {
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char port[sizeof "65535"];
    if (getsockname(listener, (struct sockaddr *)&bound, &size) == 0 &&
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV) ==
            0) {
        int host_size = (int)(strrchr(address, ':') - address);
        fprintf(stderr, "wasmunch: %s%.*s:%s%s\n", before, host_size, address, port, after);
    }
}

// Takes the first of the host's addresses that can be had.
int cli_open_listener(const CliListener *wanted) {
    const char *port = strrchr(wanted->address, ':') + 1;
    wm_name host = {wanted->address, (size_t)(port - 1 - wanted->address)};
    size_t brackets = host.size > 2 && host.data[0] == '[' && host.data[host.size - 1] == ']';
    char *name = cli_copy_text(host.data + brackets, host.size - 2 * brackets);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = NULL;
    int failure = getaddrinfo(name, port, &hints, &addresses);
    free(name);
    if (failure != 0) {
        cli_fail("cannot listen on %s: %s", wanted->address, gai_strerror(failure));
        return -1;
    }
    int listener = -1;
    for (struct addrinfo *each = addresses; each != NULL && listener < 0; each = each->ai_next) {
        listener = listen_at(each, wanted->is_nonblocking);
    }
    if (listener < 0) {
        cli_fail("cannot listen on %s: %s", wanted->address, strerror(errno));
    }
    freeaddrinfo(addresses);
    return listener;
}

// The guest's copy is then the only one, so the socket closes when the guest closes it.
static bool hand_over(wm_wasi *wasi, int descriptor) {
    bool is_added = cli_report(NULL, wm_wasi_add_socket(wasi, descriptor, NULL)) == CLI_SUCCESS;
    if (is_added) {
        close(descriptor);
    }
    return is_added;
}

static unsigned long passed_socket_count(const CliOptions *options) {
    const char *count = options->inherit_sockets ? getenv("LISTEN_FDS") : NULL;
    const char *process = getenv("LISTEN_PID");
    bool is_ours = process == NULL || strtol(process, NULL, 10) == getpid();
    return count != NULL && is_ours ? strtoul(count, NULL, 10) : 0;
}

bool cli_has_sockets(const CliOptions *options) {
    return options->listener_count > 0 || passed_socket_count(options) > 0;
}

bool cli_add_sockets(const CliOptions *options, wm_wasi *wasi) {
    unsigned long passed_count = passed_socket_count(options);
    for (unsigned long index = 0; index < passed_count; index++) {
        int descriptor = FIRST_PASSED_SOCKET + (int)index;
        if (cli_report(NULL, wm_wasi_add_socket(wasi, descriptor, NULL)) != CLI_SUCCESS) {
            return false;
        }
    }
    for (size_t index = 0; index < options->listener_count; index++) {
        const char *address = options->listeners[index].address;
        int listener = cli_open_listener(&options->listeners[index]);
        if (listener >= 0 && strtoul(strrchr(address, ':') + 1, NULL, 10) == 0) {
            cli_announce_listener(listener, address, "listening on ", "");
        }
        if (listener < 0 || !hand_over(wasi, listener)) {
            return false;
        }
    }
    return true;
}

// ---- The network of a component -----------------------------------------------------------------

void cli_add_network_rule(CliOptions *options, const char *rule) {
    wm_wasi *trial = NULL;
    wm_error *error = wm_wasi_new(&trial);
    if (error == NULL) {
        error = wm_wasi_allow_network(trial, rule);
    }
    wm_wasi_free(trial);
    if (error != NULL) {
        cli_wrong_usage("--allow-network: %s", wm_error_message(error));
    }
    CLI_APPEND(options->network_rules, options->network_rule_count, rule);
}

wm_error *cli_allow_network(const CliOptions *options, wm_wasi *wasi) {
    wm_wasi_set_tcp(wasi, !options->no_tcp);
    wm_wasi_set_udp(wasi, !options->no_udp);
    wm_wasi_set_any_lookup(wasi, options->allow_any_lookup);
    wm_error *error = NULL;
    for (size_t index = 0; error == NULL && index < options->network_rule_count; index++) {
        error = wm_wasi_allow_network(wasi, options->network_rules[index]);
    }
    if (error != NULL || !options->inherit_network) {
        return error;
    }
    // As in Wasmtime, that gives every address, but no name by itself.
    if (options->allow_any_lookup) {
        return wm_wasi_allow_network(wasi, "*");
    }
    error = wm_wasi_allow_network(wasi, "0.0.0.0/0");
    return error != NULL ? error : wm_wasi_allow_network(wasi, "[::]/0");
}
