// A ring of links that lie inside their items. A link that is all zeros is in no list.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Link {
    struct Link *previous;
    struct Link *next;
} Link;

#define ITEM_OF(link, Type, member) ((Type *)((char *)(link) - offsetof(Type, member)))

// The body may remove the item that it is given, and no other.
#define FOR_EACH_LINK(link, list)                                            \
    for (Link *link = (list)->next, *following = link->next; link != (list); \
         link = following, following = link->next)

static inline void list_init(Link *list) {
    *list = (Link){list, list};
}

static inline bool list_is_empty(const Link *list) {
    return list->next == list;
}

static inline bool is_linked(const Link *link) {
    return link->next != NULL;
}

static inline void list_remove(Link *link) {
    if (is_linked(link)) {
        link->previous->next = link->next;
        link->next->previous = link->previous;
        *link = (Link){0};
    }
}

// These two take the link out of the list that it is in.
static inline void list_prepend(Link *list, Link *link) {
    list_remove(link);
    *link = (Link){list, list->next};
    list->next->previous = link;
    list->next = link;
}

static inline void list_append(Link *list, Link *link) {
    list_remove(link);
    list_prepend(list->previous, link);
}

// Null if it is empty.
static inline Link *list_take_first(Link *list) {
    Link *first = list->next;
    if (first == list) {
        return NULL;
    }
    list->next = first->next;
    list->next->previous = list;
    *first = (Link){0};
    return first;
}

// Makes `to` a new list of all that was in `from`.
static inline void list_take_all(Link *to, Link *from) {
    *to = (Link){0};
    list_prepend(from, to);
    list_remove(from);
    list_init(from);
}
