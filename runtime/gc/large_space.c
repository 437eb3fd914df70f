// Maps large objects, and moves them between the lists of their space.
#include "runtime/gc/large_space.h"

enum {
    // A larger mapping goes back to the system as soon as it is dead.
    LARGEST_SPARE = 32 << 20
};

static void push(LargeList *list, LargeObject *large) {
    large->next = list->first;
    list->first = large;
    list->size += large->size;
}

static LargeObject *pop(LargeList *list) {
    LargeObject *large = list->first;
    list->first = large->next;
    list->size -= large->size;
    return large;
}

static Reservation mapping_of(LargeObject *large) {
    return (Reservation){(uint8_t *)large, large->size};
}

size_t large_mapping_size(size_t size) {
    return align_up(sizeof(LargeObject) + size, host_page_size());
}

void *large_space_allocate(LargeSpace *space, size_t size, bool uses_huge_pages) {
    Reservation mapping = {0};
    if (space->spare.first != NULL) {
        mapping = mapping_of(pop(&space->spare));
    }
    if (!pages_resize(&mapping, size)) {
        pages_release(mapping);
        return NULL;
    }
    if (uses_huge_pages) {
        pages_prefer_huge(mapping.base, mapping.size);
    }
    LargeObject *large = (LargeObject *)mapping.base;
    *large = (LargeObject){.size = mapping.size, .is_young = true};
    push(&space->young, large);
    return large->object;
}

void large_space_sweep_young(LargeSpace *space) {
    large_list_free(&space->spare);
    while (space->young.first != NULL) {
        LargeObject *large = pop(&space->young);
        if (!large->is_young) {
            push(&space->old, large);
        } else if (large->size <= LARGEST_SPARE) {
            push(&space->spare, large);
        } else {
            pages_release(mapping_of(large));
        }
    }
}

void large_space_keep_marked(LargeSpace *space) {
    LargeList all = space->old;
    space->old = (LargeList){0};
    while (all.first != NULL) {
        LargeObject *large = pop(&all);
        if (large->is_marked) {
            large->is_marked = false;
            push(&space->old, large);
        } else {
            pages_release(mapping_of(large));
        }
    }
}

void large_list_free(LargeList *list) {
    while (list->first != NULL) {
        pages_release(mapping_of(pop(list)));
    }
}
