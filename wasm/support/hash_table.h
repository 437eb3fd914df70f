// The one hash table: chained, with entries that are parts of the caller's own records.
//
// The order of entries depends on the seed, so no output may depend on that order, or on the length
// of a chain. hash_map.h is simpler, for keys that are plain bytes in an arena.
#pragma once

#include "wasm/support/arena.h"

typedef struct HashEntry {
    struct HashEntry *next;
    uint64_t hash;
} HashEntry;

// All zeros is empty.
typedef struct HashTable {
    Arena *arena; // for the buckets; if null, they come from malloc
    HashEntry **buckets;
    size_t bucket_count; // zero or a power of two
    size_t count;
} HashTable;

// Keys come from untrusted modules, so start from a seed that they cannot know, like an address.
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

// The first of the entries that may have this hash; `next` leads to the others.
HashEntry *hash_table_chain(const HashTable *table, uint64_t hash);
// False if memory is short. With an arena that is raised instead.
bool hash_table_add(HashTable *table, HashEntry *entry);
void hash_table_remove(HashTable *table, HashEntry *entry);
// For a table with no arena. Calls `free_entry`, if it is not null, on each entry.
void hash_table_free(HashTable *table, void (*free_entry)(HashEntry *entry));
