#include "runtime/wasi/host/network/lookup.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "runtime/platform/sync.h"

// It lasts while it has a thread.
typedef struct Asker {
    uint64_t number;
    size_t thread_count;
    HostLookup *first; // of those that wait
    HostLookup *last;
    struct Asker *next;
} Asker;

// It is freed once it has been given up, and no thread has it.
struct HostLookup {
    Asker *asker; // while it waits for a thread
    HostLookup *previous;
    HostLookup *next;
    HostFile signal;
    char name[HOST_NAME_SIZE];
    bool is_given_up;
    bool has_ended; // the thread writes the last two before this
    HostError error;
    HostAddresses addresses;
};

static Lock lock; // of these, of the askers, and of the flags and links of each lookup
static Asker *askers;
static size_t thread_count;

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

// The last is the place for a new one.
static Asker **find_asker(uint64_t number) {
    Asker **place = &askers;
    while (*place != NULL && (*place)->number != number) {
        place = &(*place)->next;
    }
    return place;
}

static void forget_if_idle(Asker *asker) {
    if (asker->thread_count == 0) {
        *find_asker(asker->number) = asker->next;
        free(asker);
    }
}

static void leave_queue(Asker *asker, HostLookup *lookup) {
    *(lookup == asker->first ? &asker->first : &lookup->previous->next) = lookup->next;
    *(lookup == asker->last ? &asker->last : &lookup->next->previous) = lookup->previous;
    lookup->asker = NULL;
}

static void *run(void *data) {
    Asker *asker = data;
    lock_acquire(&lock);
    for (HostLookup *lookup = NULL; (lookup = asker->first) != NULL;) {
        leave_queue(asker, lookup);
        lock_release(&lock);
        lookup->error = resolve(lookup->name, &lookup->addresses);
        lock_acquire(&lock);
        lookup->has_ended = true;
        if (lookup->is_given_up) {
            free(lookup);
        } else {
            (void)eventfd_write(lookup->signal.descriptor, 1);
        }
    }
    thread_count--;
    asker->thread_count--;
    forget_if_idle(asker);
    lock_release(&lock);
    return NULL;
}

static void add_thread_if_allowed(Asker *asker) {
    size_t most = asker->thread_count == 0 ? HOST_MAX_RESOLVERS : HOST_MAX_SHARED_RESOLVERS;
    ThreadHandle thread = 0;
    if (asker->thread_count < HOST_MAX_OWN_RESOLVERS && thread_count < most &&
        thread_start(&thread, run, asker)) {
        thread_detach(thread);
        thread_count++;
        asker->thread_count++;
    }
}

// False if the asker has no thread, and gets none.
static bool join_queue(uint64_t number, HostLookup *lookup) {
    Asker **place = find_asker(number);
    if (*place == NULL) {
        *place = calloc(1, sizeof **place);
    }
    Asker *asker = *place;
    if (asker == NULL) {
        return false;
    }
    asker->number = number;
    add_thread_if_allowed(asker);
    if (asker->thread_count == 0) {
        forget_if_idle(asker);
        return false;
    }
    lookup->asker = asker;
    lookup->previous = asker->last;
    *(asker->last != NULL ? &asker->last->next : &asker->first) = lookup;
    asker->last = lookup;
    return true;
}

HostError host_lookup_start(uint64_t asker, const char *name, HostLookup **lookup) {
    HostFile signal = {.type = HOST_FILE_PIPE, .flags = HOST_READ | HOST_NONBLOCKING};
    signal.descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    HOST_TRY(host_check(signal.descriptor));
    HostLookup *made = calloc(1, sizeof *made);
    bool has_joined = false;
    if (made != NULL) {
        made->signal = signal;
        memcpy(made->name, name, strlen(name) + 1);
        lock_acquire(&lock);
        has_joined = join_queue(asker, made);
        lock_release(&lock);
    }
    if (!has_joined) {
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
    bool is_waiting = lookup->asker != NULL;
    if (is_waiting) {
        leave_queue(lookup->asker, lookup);
    }
    if (is_waiting || lookup->has_ended) {
        free(lookup);
    }
    lock_release(&lock);
}
