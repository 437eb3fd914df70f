// Each key of a map is an entry of its hash table, and is followed by its own bytes.
#include "wasm/support/hash_map.h"

#include "wasm/support/hash.h"

typedef struct MapEntry {
    HashEntry link;
    uint64_t scope;
    size_t size;
    uint32_t value;
    uint8_t key[];
} MapEntry;

// The arena's address is the seed.
static uint64_t hash_of(const HashMap *map, uint64_t scope, Bytes key) {
    return hash_bytes(hash_add((uintptr_t)map->table.arena, scope), key.data, key.size);
}

static MapEntry *find(const HashMap *map, uint64_t hash, uint64_t scope, Bytes key) {
    for (HashEntry *link = hash_table_chain(&map->table, hash); link != NULL; link = link->next) {
        MapEntry *entry = (MapEntry *)link;
        if (link->hash == hash && entry->scope == scope && entry->size == key.size &&
            memcmp(entry->key, key.data, key.size) == 0) {
            return entry;
        }
    }
    return NULL;
}

uint32_t hash_map_get(const HashMap *map, uint64_t scope, Bytes key) {
    const MapEntry *entry = find(map, hash_of(map, scope, key), scope, key);
    return entry == NULL ? NOT_IN_MAP : entry->value;
}

uint32_t *hash_map_at(HashMap *map, uint64_t scope, Bytes key) {
    uint64_t hash = hash_of(map, scope, key);
    MapEntry *entry = find(map, hash, scope, key);
    if (entry == NULL) {
        entry = arena_allocate(map->table.arena, 1, sizeof *entry + key.size);
        *entry = (MapEntry){{.hash = hash}, scope, key.size, NOT_IN_MAP};
        memcpy(entry->key, key.data, key.size);
        hash_table_add(&map->table, &entry->link);
    }
    return &entry->value;
}
