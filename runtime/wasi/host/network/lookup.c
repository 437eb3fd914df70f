#include "runtime/wasi/host/network/lookup.h"

#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "runtime/platform/sync.h"

struct HostLookup {
    atomic_uint owners;
    atomic_bool has_ended; // the thread writes the last two before this
    HostFile signal;
    char name[HOST_NAME_SIZE];
    HostError error;
    HostAddresses addresses;
};

static atomic_uint running_count;

static HostError resolver_error(int code) {
    switch (code) {
    case EAI_AGAIN:
        return HOST_RESOLVER_IS_BUSY;
    case EAI_FAIL:
    case EAI_SYSTEM:
        return HOST_RESOLVER_FAILED;
    case EAI_MEMORY:
        return ENOMEM;
    default:
        return HOST_NO_SUCH_NAME;
    }
}

static void add_once(HostAddresses *addresses, HostAddress address) {
    for (size_t index = 0; index < addresses->count; index++) {
        if (host_addresses_equal(&addresses->items[index], &address)) {
            return;
        }
    }
    if (addresses->count < HOST_MAX_ADDRESSES) {
        addresses->items[addresses->count++] = address;
    }
}

static HostError resolve(const char *name, HostAddresses *addresses) {
    struct addrinfo *found = NULL;
    int code = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code != 0) {
        return resolver_error(code);
    }
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next) {
        HostAddress address;
        if (host_address_from_system(each->ai_addr, &address)) {
            add_once(addresses, host_address_unmapped(&address));
        }
    }
    freeaddrinfo(found);
    return addresses->count > 0 ? HOST_SUCCESS : HOST_NO_SUCH_NAME;
}

static void *run(void *data) {
    HostLookup *lookup = data;
    lookup->error = resolve(lookup->name, &lookup->addresses);
    atomic_fetch_sub(&running_count, 1);
    atomic_store(&lookup->has_ended, true);
    (void)eventfd_write(lookup->signal.descriptor, 1);
    host_lookup_free(lookup);
    return NULL;
}

static bool start_thread(HostLookup *lookup) {
    ThreadHandle thread = 0;
    if (atomic_fetch_add(&running_count, 1) >= HOST_MAX_LOOKUPS ||
        !thread_start(&thread, run, lookup)) {
        atomic_fetch_sub(&running_count, 1);
        return false;
    }
    thread_detach(thread);
    return true;
}

HostError host_lookup_start(const char *name, HostLookup **lookup) {
    HostFile signal = {.type = HOST_FILE_PIPE, .flags = HOST_READ | HOST_NONBLOCKING};
    signal.descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    HOST_TRY(host_check(signal.descriptor));
    HostLookup *made = calloc(1, sizeof *made);
    if (made != NULL) {
        atomic_init(&made->owners, 2);
        made->signal = signal;
        memcpy(made->name, name, strlen(name) + 1);
    }
    if (made == NULL || !start_thread(made)) {
        HostError error = made == NULL ? ENOMEM : HOST_RESOLVER_IS_BUSY;
        (void)host_close(&signal);
        free(made);
        return error;
    }
    *lookup = made;
    return HOST_SUCCESS;
}

const HostFile *host_lookup_signal(const HostLookup *lookup) {
    return &lookup->signal;
}

HostError host_lookup_result(const HostLookup *lookup, HostAddresses *addresses) {
    if (!atomic_load(&lookup->has_ended)) {
        return EAGAIN;
    }
    *addresses = lookup->addresses;
    return lookup->error;
}

void host_lookup_free(HostLookup *lookup) {
    if (lookup != NULL && atomic_fetch_sub(&lookup->owners, 1) == 1) {
        (void)host_close(&lookup->signal);
        free(lookup);
    }
}
