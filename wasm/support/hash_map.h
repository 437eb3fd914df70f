// A map from keys of plain bytes to numbers, in an arena.
//
// Keys may come from an untrusted module: the hash has a seed that a module cannot know. A map
// cannot be walked, so nothing else depends on the seed.
#pragma once

#include "wasm/support/hash_table.h"

#define NOT_IN_MAP UINT32_MAX

typedef struct HashMap {
    HashTable table;
} HashMap;

// An empty map, which takes no memory until it gets a key.
static inline HashMap hash_map_new(Arena *arena) {
    return (HashMap){{.arena = arena}};
}

// Gives the value, or NOT_IN_MAP. The same bytes in different scopes are different keys.
uint32_t hash_map_get(const HashMap *map, uint64_t scope, Bytes key);

// Where the key's value is, for as long as the arena lasts. A new key is copied, and its value is
// NOT_IN_MAP. The key is not empty.
uint32_t *hash_map_at(HashMap *map, uint64_t scope, Bytes key);

// Gives the value that the key had.
static inline uint32_t hash_map_set(HashMap *map, uint64_t scope, Bytes key, uint32_t value) {
    uint32_t *known = hash_map_at(map, scope, key);
    uint32_t previous = *known;
    *known = value;
    return previous;
}

// A variable as a key. Its type must have no padding.
#define KEY_OF(variable) ((Bytes){(const uint8_t *)&(variable), sizeof(variable)})
