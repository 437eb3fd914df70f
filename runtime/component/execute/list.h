// Lists whose links lie in their items. A list is a ring through its head; a link that is all zeros
// is in no list.
#pragma once

#include "wasm/support/basics.h"

typedef struct Link {
    struct Link *next;
    struct Link *previous;
} Link;

static inline void list_init(Link *list) {
    *list = (Link){list, list};
}

static inline bool list_is_empty(const Link *list) {
    return list->next == list;
}

static inline bool is_linked(const Link *link) {
    return link->next != NULL;
}

static inline void link_after(Link *place, Link *link) {
    *link = (Link){place->next, place};
    place->next->previous = link;
    place->next = link;
}

// It does nothing to a link that is in a list already.
static inline void list_append(Link *list, Link *link) {
    if (!is_linked(link)) {
        link_after(list->previous, link);
    }
}

// It does nothing to a link that is in none.
static inline void list_remove(Link *link) {
    if (is_linked(link)) {
        link->previous->next = link->next;
        link->next->previous = link->previous;
        *link = (Link){0};
    }
}

// Null if the list is empty.
#define LIST_FIRST(list, Type, member) \
    (list_is_empty(list) ? NULL : CONTAINER_OF((list)->next, Type, member))
