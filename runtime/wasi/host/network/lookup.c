#include "runtime/wasi/host/network/lookup.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "runtime/platform/sync.h"

// It is freed once it has both ended and been given up.
struct HostLookup {
    uint64_t asker;
    HostFile signal;
    char name[HOST_NAME_SIZE];
    bool is_given_up;
    bool has_ended; // the thread writes the last two before this
    HostError error;
    HostAddresses addresses;
};

static Lock lock; // of this, and of the flags of each lookup
static HostLookup *running[HOST_MAX_LOOKUPS];
static size_t running_count;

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
    lock_acquire(&lock);
    size_t index = 0;
    while (running[index] != lookup) {
        index++;
    }
    running[index] = running[--running_count];
    lookup->has_ended = true;
    if (lookup->is_given_up) {
        free(lookup);
    } else {
        (void)eventfd_write(lookup->signal.descriptor, 1);
    }
    lock_release(&lock);
    return NULL;
}

static bool start_thread(HostLookup *lookup) {
    lock_acquire(&lock);
    size_t own_count = 0;
    for (size_t index = 0; index < running_count; index++) {
        own_count += running[index]->asker == lookup->asker;
    }
    ThreadHandle thread = 0;
    bool has_started =
        own_count < HOST_MAX_LOOKUPS - running_count && thread_start(&thread, run, lookup);
    if (has_started) {
        running[running_count++] = lookup;
        thread_detach(thread);
    }
    lock_release(&lock);
    return has_started;
}

HostError host_lookup_start(uint64_t asker, const char *name, HostLookup **lookup) {
    HostFile signal = {.type = HOST_FILE_PIPE, .flags = HOST_READ | HOST_NONBLOCKING};
    signal.descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    HOST_TRY(host_check(signal.descriptor));
    HostLookup *made = calloc(1, sizeof *made);
    if (made != NULL) {
        made->asker = asker;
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
    lock_acquire(&lock);
    bool has_ended = lookup->has_ended;
    lock_release(&lock);
    if (!has_ended) {
        return EAGAIN;
    }
    *addresses = lookup->addresses;
    return lookup->error;
}

void host_lookup_free(HostLookup *lookup) {
    if (lookup == NULL) {
        return;
    }
    lock_acquire(&lock);
    (void)host_close(&lookup->signal);
    lookup->is_given_up = true;
    if (lookup->has_ended) {
        free(lookup);
    }
    lock_release(&lock);
}
