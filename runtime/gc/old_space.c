// Finds holes in the old space, and keeps its mappings and side tables in step.
#include "runtime/gc/old_space.h"

#include <string.h>

#include "runtime/platform/page_image.h"

enum {
    // An object goes at the end once it has passed this many holes that are too small. Looking on
    // would fill more holes, but a rare size could then cost a search of the whole space.
    MOST_HOLES_TRIED = 64
};

// A table has one byte for this many of the space.
static const size_t table_parts[TABLE_COUNT] = {
    [TABLE_OCCUPIED] = BLOCK_WORDS,
    [TABLE_MARKS] = BLOCK_WORDS,
    [TABLE_DEFERRED] = BLOCK_WORDS * sizeof(Word),
    [TABLE_STACK] = BYTES_PER_STACK_BYTE,
};

size_t with_side_tables(size_t size) {
    size_t total = size;
    for (SideTable table = 0; table < TABLE_COUNT; table++) {
        total += size / table_parts[table];
    }
    return total;
}

// ---- Mappings -----------------------------------------------------------------------------------

static bool resize_tables(OldSpace *old, size_t size) {
    bool is_done = true;
    for (SideTable table = 0; is_done && table < TABLE_COUNT; table++) {
        is_done = pages_resize(&old->tables[table], size / table_parts[table] + host_page_size());
    }
    return is_done;
}

static bool open_tail(OldSpace *old, size_t size) {
    if (!pages_open(old->tail.base, size)) {
        return false;
    }
    old->objects = (Reservation){old->tail.base - old->objects.size, old->objects.size + size};
    old->tail = (Reservation){old->tail.base + size, old->tail.size - size};
    return true;
}

// Whatever fails, the tables are never too short for the objects.
bool old_space_resize(OldSpace *old, size_t size, size_t largest) {
    size = align_up(size, host_page_size());
    if (size <= old->objects.size) {
        return old->tail.size != 0 || old->kept.size != 0 ||
               (pages_resize(&old->objects, size) && resize_tables(old, size));
    }
    if (!resize_tables(old, size)) {
        return false;
    }
    if (old->objects.size + old->tail.size == 0 && address_space_can_spare(largest)) {
        pages_reserve(&old->tail, align_up(largest, host_page_size()));
    }
    if (size - old->objects.size <= old->tail.size) {
        return open_tail(old, size - old->objects.size);
    }
    pages_resize(&old->tail, 0);
    if (!old->has_image) {
        return pages_resize(&old->objects, size);
    }
    old->has_image = !pages_extend_by_copying(&old->objects, size, old->kept.size);
    return !old->has_image;
}

void old_space_free(OldSpace *old) {
    pages_release(old->objects);
    pages_release(old->tail);
    for (SideTable table = 0; table < TABLE_COUNT; table++) {
        pages_release(old->tables[table]);
    }
}

// ---- Holes --------------------------------------------------------------------------------------

static size_t size_class(size_t words) {
    return words <= LARGEST_EXACT_CLASS
               ? words
               : LARGEST_EXACT_CLASS + WORD_BITS - (size_t)__builtin_clzll(words);
}

// Next fit. A hole that one class has passed is still there for the smaller ones.
size_t old_space_find_hole(OldSpace *old, size_t words) {
    const uint64_t *bitmap = old_space_bitmap(old, TABLE_OCCUPIED);
    size_t *cursor = &old->cursors[size_class(words)];
    for (unsigned tried = 0; tried < MOST_HOLES_TRIED; tried++) {
        size_t start = bitmap_find(bitmap, *cursor, old->end, false);
        *cursor = bitmap_find(bitmap, start, start + words, true);
        if (*cursor == start + words) {
            return start;
        }
    }
    return old->end;
}

static void clear_table(const OldSpace *old, SideTable table) {
    pages_discard(old->tables[table].base, old->tables[table].size);
}

void old_space_clear_marks(OldSpace *old) {
    for (SideTable table = TABLE_MARKS; table < TABLE_COUNT; table++) {
        clear_table(old, table);
    }
}

static void shorten(OldSpace *old, size_t end) {
    size_t kept = align_up(end * sizeof(Word), host_page_size());
    if (end < old->end) {
        pages_discard(old->objects.base + kept, old->objects.size - kept);
    }
    old->end = end;
    memset(old->cursors, 0, sizeof old->cursors);
}

void old_space_keep_marked(OldSpace *old) {
    SWAP(old->tables[TABLE_OCCUPIED], old->tables[TABLE_MARKS]);
    old_space_clear_marks(old);
    const uint64_t *bitmap = old_space_bitmap(old, TABLE_OCCUPIED);
    size_t end = 0;
    old->occupied = 0;
    for (size_t block = 0; block * BLOCK_WORDS < old->end; block++) {
        if (bitmap[block] != 0) {
            old->occupied += (size_t)__builtin_popcountll(bitmap[block]);
            end = (block + 1) * BLOCK_WORDS - (size_t)__builtin_clzll(bitmap[block]);
        }
    }
    shorten(old, end);
}

void old_space_close_holes(OldSpace *old) {
    old_space_clear_marks(old);
    clear_table(old, TABLE_OCCUPIED);
    if (old->occupied > 0) {
        bitmap_fill(old_space_bitmap(old, TABLE_OCCUPIED), 0, old->occupied);
    }
    shorten(old, old->occupied);
}
