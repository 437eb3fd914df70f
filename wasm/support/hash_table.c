// The table doubles when it has as many entries as buckets.
#include "wasm/support/hash_table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "wasm/support/hash.h"

enum {
    FIRST_BUCKET_COUNT = 32
};

static uint64_t mix(uint64_t value) {
    unsigned __int128 product = (unsigned __int128)value * HASH_MULTIPLIER;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size) {
    uint64_t hash = mix(seed + size);
    const uint8_t *next = bytes;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash ^ word);
    }
    if (size == 0) {
        return hash;
    }
    for (word = 0; size > 0; size--) {
        word = word << CHAR_BIT | *next++;
    }
    return mix(hash ^ word);
}

static HashEntry **bucket_of(const HashTable *table, uint64_t hash) {
    return &table->buckets[hash & (table->bucket_count - 1)];
}

HashEntry *hash_table_chain(const HashTable *table, uint64_t hash) {
    return table->count == 0 ? NULL : *bucket_of(table, hash);
}

static void link_entry(HashTable *table, HashEntry *entry) {
    HashEntry **bucket = bucket_of(table, entry->hash);
    entry->next = *bucket;
    *bucket = entry;
    table->count++;
}

static bool grow(HashTable *table) {
    size_t count = MAX(FIRST_BUCKET_COUNT, 2 * table->bucket_count);
    HashTable grown = {.arena = table->arena, .bucket_count = count};
    grown.buckets = table->arena != NULL ? ARENA_ZEROS(table->arena, HashEntry *, count)
                                         : calloc(count, sizeof *grown.buckets);
    if (grown.buckets == NULL) {
        return false;
    }
    for (size_t index = 0; index < table->bucket_count; index++) {
        for (HashEntry *entry = table->buckets[index], *next = NULL; entry != NULL; entry = next) {
            next = entry->next;
            link_entry(&grown, entry);
        }
    }
    if (table->arena == NULL) {
        free(table->buckets);
    }
    *table = grown;
    return true;
}

bool hash_table_add(HashTable *table, HashEntry *entry) {
    if (table->count == table->bucket_count && !grow(table)) {
        return false;
    }
    link_entry(table, entry);
    return true;
}

void hash_table_remove(HashTable *table, HashEntry *entry) {
    HashEntry **link = bucket_of(table, entry->hash);
    while (*link != entry) {
        link = &(*link)->next;
    }
    *link = entry->next;
    table->count--;
}

void hash_table_free(HashTable *table, void (*free_entry)(HashEntry *entry)) {
    for (size_t index = 0; free_entry != NULL && index < table->bucket_count; index++) {
        for (HashEntry *entry = table->buckets[index], *next = NULL; entry != NULL; entry = next) {
            next = entry->next;
            free_entry(entry);
        }
    }
    free(table->buckets);
}
