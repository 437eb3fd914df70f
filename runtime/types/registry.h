// Gives equivalent recursion groups, from any module of an engine, the same CanonicalTypes.
//
// A group lives while anything holds one of its types. Any thread may use a registry.
#pragma once

#include "runtime/platform/fork.h"
#include "runtime/types/types.h"
#include "wasm/support/hash_table.h"

typedef struct TypeRegistry {
    Lock lock;
    ForkGuard fork_guard;
    HashTable groups;
    uint32_t last_id;
    uint32_t *free_ids; // has room for every id ever given out
    uint32_t free_id_count;
    uint32_t free_id_capacity;
    CanonicalType *host_type; // of the objects that wrap the host's pointers
} TypeRegistry;

// Each function that gives false or null is short of memory.
bool registry_init(TypeRegistry *registry, uint32_t host_object_size);
void registry_free(TypeRegistry *registry);

// Fills in a zeroed array with a type for each of the module's. Release them even if it fails.
bool registry_add_module(TypeRegistry *registry, const Module *module, const CanonicalType **types);
void registry_release_module(const Module *module, const CanonicalType *const *types);

// A final function type in a group of its own. The caller holds it.
const CanonicalType *registry_add_function(TypeRegistry *registry, const wm_type *parameters,
                                           uint32_t parameter_count, const wm_type *results,
                                           uint32_t result_count);

// Both accept null.
void canonical_hold(const CanonicalType *type);
void canonical_release(const CanonicalType *type);

TypeRegistry *canonical_registry(const CanonicalType *type);
