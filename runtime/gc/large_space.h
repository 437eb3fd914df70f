// Large objects. Each has a mapping of its own, and never moves.
//
// One is young until it has survived a minor collection, so a buffer that is soon dropped costs no
// marking. Its mapping is then kept for a while, since new pages cost more than filling them does.
#pragma once

#include "runtime/gc/old_space.h"

typedef struct LargeObject LargeObject;

// What comes before the object in its mapping.
struct LargeObject {
    size_t size; // of the mapping
    LargeObject *next;
    LargeObject *next_to_scan; // for the minor collection that has reached it
    LargeObject *next_to_mark; // likewise for the marking
    bool is_young;
    bool is_marked;
    bool is_kept; // for a checkpoint
    Word object[];
};

typedef struct LargeList {
    LargeObject *first;
    size_t size; // of all its mappings
} LargeList;

typedef struct LargeSpace {
    LargeList young; // these may be half written, so none is read unless it is reached
    LargeList old;
    LargeList spare; // the young that the latest minor collection found dead
} LargeSpace;

// Of the mapping for an object of that size.
size_t large_mapping_size(size_t size);
// A young object with any contents, or null. The size is that of its mapping.
void *large_space_allocate(LargeSpace *space, size_t size, bool uses_huge_pages);
// Those that are no longer `is_young` become old. The others replace the spare ones.
void large_space_sweep_young(LargeSpace *space);
void large_space_keep_marked(LargeSpace *space);
void large_list_free(LargeList *list);

static inline LargeObject *large_object_of(uint64_t reference) {
    return CONTAINER_OF(reference, LargeObject, object);
}
