#include "runtime/component/wasi/sockets/names.h"

#include "runtime/wasi/host/network/punycode.h"
#include "runtime/wasi/host/network/rules.h"
#include "wasm/support/hash_table.h"

// ---- What names have resolved to ----------------------------------------------------------------

// It holds a pattern in place of the name, so that many names of one address make few records.
typedef struct Answer {
    HashEntry entry;
    HostAddress address;
    char pattern[];
} Answer;

static void free_answers(void *answers) {
    hash_table_free(answers, NULL);
}

static uint64_t hash_of(const HashTable *answers, const HostAddress *address) {
    return hash_bytes((uintptr_t)answers, address->bytes, sizeof address->bytes);
}

// The next for the address after `answer`, or with null the first.
static const Answer *next_answer(const HashTable *answers, const HostAddress *address,
                                 const Answer *answer) {
    const HashEntry *entry =
        answer != NULL ? answer->entry.next : hash_table_chain(answers, hash_of(answers, address));
    while (entry != NULL && !host_addresses_equal(&((const Answer *)entry)->address, address)) {
        entry = entry->next;
    }
    return (const Answer *)entry;
}

static HostError remember(wm_store *store, const HostAddress *address, const char *pattern) {
    void **slot = component_slot(store, SLOT_NETWORK);
    if (*slot == NULL) {
        *slot = component_allocate(store, sizeof(HashTable), free_answers);
    }
    HashTable *answers = *slot;
    if (answers == NULL) {
        return ENOMEM;
    }
    for (const Answer *known = NULL; (known = next_answer(answers, address, known)) != NULL;) {
        if (strcmp(known->pattern, pattern) == 0) {
            return HOST_SUCCESS;
        }
    }
    Answer *answer = component_allocate(store, sizeof *answer + strlen(pattern) + 1, NULL);
    if (answer == NULL) {
        return ENOMEM;
    }
    answer->entry.hash = hash_of(answers, address);
    answer->address = *address;
    memcpy(answer->pattern, pattern, strlen(pattern) + 1);
    if (!hash_table_add(answers, &answer->entry)) {
        component_free(store, answer);
        return ENOMEM;
    }
    return HOST_SUCCESS;
}

bool network_may_reach(wm_store *store, const HostAddress *peer) {
    const NetworkRules *rules = wasi_settings(store)->network_rules;
    if (rules_allow_peer(rules, (Bytes){0}, peer)) {
        return true;
    }
    const HashTable *answers = *component_slot(store, SLOT_NETWORK);
    const Answer *answer = NULL;
    while (answers != NULL && (answer = next_answer(answers, peer, answer)) != NULL) {
        if (rules_cover_name(rules, answer->pattern, peer->port)) {
            return true;
        }
    }
    return false;
}

// ---- Lookups ------------------------------------------------------------------------------------

// Takes out the addresses that the guest could not reach, which are none of its business.
static HostError apply_rules(Lookup *lookup) {
    wm_store *store = lookup->object.store;
    const wm_wasi *wasi = wasi_settings(store);
    const char *pattern = rules_pattern(wasi->network_rules, lookup->name);
    HostAddresses *addresses = &lookup->addresses;
    size_t kept = 0;
    for (size_t index = 0; index < addresses->count; index++) {
        HostAddress address = addresses->items[index];
        bool is_granted = pattern != NULL && host_address_is_public(&address);
        if (is_granted) {
            HOST_TRY(remember(store, &address, pattern));
        }
        if (is_granted || wasi->looks_up_any_name ||
            rules_cover_address(wasi->network_rules, &address, ANY_PORT)) {
            addresses->items[kept++] = address;
        }
    }
    addresses->count = kept;
    return kept > 0 ? HOST_SUCCESS : EACCES;
}

static bool is_ready(WasiObject *object, Awaited *awaited) {
    const HostLookup *running = ((Lookup *)object)->running;
    if (running != NULL) {
        awaited->wait = (wm_wait){host_lookup_signal(running)->descriptor, WM_READABLE};
    }
    return running == NULL;
}

static void stop(WasiObject *object) {
    Lookup *lookup = (Lookup *)object;
    if (lookup->running != NULL) {
        host_lookup_free(lookup->running);
        lookup->running = NULL;
        wasi_give_descriptor(object->store);
    }
}

static HostError begin(Lookup *lookup, Bytes text) {
    wm_store *store = lookup->object.store;
    const wm_wasi *wasi = wasi_settings(store);
    HostAddresses *addresses = &lookup->addresses;
    HostAddress address;
    if (host_parse_address(text, &address)) {
        addresses->items[addresses->count++] = host_address_unmapped(&address);
        return wasi->network_rules != NULL || wasi->looks_up_any_name ? HOST_SUCCESS : EACCES;
    }
    if (!host_parse_unicode_name(text, lookup->name)) {
        return EINVAL;
    }
    if (!wasi->looks_up_any_name &&
        !rules_cover_name(wasi->network_rules, lookup->name, ANY_PORT)) {
        return EACCES;
    }
    if (host_name_is_local(lookup->name)) {
        addresses->items[addresses->count++] = host_localhost(false);
        addresses->items[addresses->count++] = host_localhost(true);
        return HOST_SUCCESS;
    }
    HOST_TRY(wasi_take_descriptor(store));
    HostError error = host_lookup_start(wasi_identity(store), lookup->name, &lookup->running);
    if (error != HOST_SUCCESS) {
        wasi_give_descriptor(store);
    }
    return error;
}

HostError lookup_start(wm_store *store, Bytes text, Lookup **lookup) {
    static const ObjectOperations operations = {is_ready, stop};
    Lookup *made = object_new(store, sizeof *made, &operations);
    if (made == NULL) {
        return ENOMEM;
    }
    HostError error = begin(made, text);
    if (error != HOST_SUCCESS) {
        object_release(&made->object);
        return error == EMFILE || error == ENFILE ? HOST_RESOLVER_IS_BUSY : error;
    }
    *lookup = made;
    return HOST_SUCCESS;
}

HostError lookup_finish(Lookup *lookup) {
    if (lookup->running != NULL) {
        HostError error = host_lookup_result(lookup->running, &lookup->addresses);
        if (error == EAGAIN) {
            return error;
        }
        object_signal(&lookup->object);
        stop(&lookup->object);
        lookup->error = error != HOST_SUCCESS ? error : apply_rules(lookup);
    }
    return lookup->error;
}
