// Frees instances and externs before their store, once nothing can reach them. Only wasm.h asks for
// this: what wasmunch.h makes lasts as long as its store, and keeps nothing else alive.
//
// The unit is a *group*: an instance with all that it defines, or one extern of the host.
#pragma once

#include "runtime/gc/object.h"
#include "runtime/instance/store.h"

typedef enum GroupKind {
    GROUP_INSTANCE,
    GROUP_FUNCTION,
    GROUP_TABLE,
    GROUP_GLOBAL,
    GROUP_MEMORY,
} GroupKind;

// Makes a group of all that the store has allocated since `newest` was its newest, of which the
// first is a thing of this kind. That may be half made, if making it has failed.
void group_new(wm_store *store, const Owned *newest, GroupKind kind);

typedef struct Reclaimer Reclaimer;

// What only the host knows. An address stands for the group that it points into, if there is one.
typedef struct ReclaimClient {
    // Calls reclaimer_reach on all that the host holds.
    void (*reach_roots)(void *data, Reclaimer *reclaimer);
    // The address that a host object keeps alive, or null.
    const void *(*find_target)(const HostObject *object);
    // Drops what it knows of the addresses that are lost. They are freed once this has returned.
    void (*forget)(void *data, const Reclaimer *reclaimer);
    void *data;
} ReclaimClient;

void reclaimer_reach(Reclaimer *reclaimer, const void *address);
bool reclaimer_has_lost(const Reclaimer *reclaimer, const void *address);

// Gives the work that it took, in words visited. That is zero if memory is short, and then nothing
// is freed. Finalizers of the host may run.
size_t store_reclaim(wm_store *store, const ReclaimClient *client);
