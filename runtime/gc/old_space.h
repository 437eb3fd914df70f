// Where small objects go when they leave the nursery: one range of addresses, with a bit for each
// word that an object covers. The clear bits are the holes, so there is no free list and no sweep.
//
// Places and sizes here are counted in words.
#pragma once

#include "runtime/gc/bitmap.h"
#include "runtime/platform/pages.h"

// The collector sees headers and fields alike as words.
typedef uint64_t __attribute__((may_alias)) Word;

enum {
    BLOCK_WORDS = WORD_BITS, // a block is what one word of a bitmap describes
    // Each size up to this has its own search for holes. Above it, each power of two has.
    LARGEST_EXACT_CLASS = 16,
    SIZE_CLASS_COUNT = LARGEST_EXACT_CLASS + 32,
    // The mark stack has a byte for this many of the space. A longer one overflows less often.
    BYTES_PER_STACK_BYTE = 512,
};

// These grow with the space, so a collection needs no memory that it could fail to get. All but the
// first are zeros between collections, and then take no memory.
typedef enum SideTable {
    TABLE_OCCUPIED, // the bitmap of objects that were alive when last marked, or have come since
    TABLE_MARKS,    // the bitmap of the marking under way
    TABLE_DEFERRED, // a byte for each block; see mark.c
    TABLE_STACK,    // the mark stack, of at least a page
    TABLE_COUNT,
} SideTable;

typedef struct OldSpace {
    Reservation objects; // open
    Reservation tail;    // the closed addresses after them, which let them grow without moving
    Reservation tables[TABLE_COUNT];
    Reservation
        kept;        // where its objects were at a checkpoint. That stays mapped if the space moves
    bool has_image;  // some of `objects` have been in a PageImage
    size_t end;      // of the last object; what lies beyond takes no memory
    size_t occupied; // by objects
    size_t cursors[SIZE_CLASS_COUNT]; // where each class goes on looking for holes
} OldSpace;

// The bytes that so many bytes of the space take, with their share of the side tables.
size_t with_side_tables(size_t size);

// Gives the space room for `size` bytes in all. At first it reserves addresses for `largest`, if
// those can be spared. If it moves, its objects must be compacted before anything reads them.
bool old_space_resize(OldSpace *old, size_t size, size_t largest);
void old_space_free(OldSpace *old);

void old_space_clear_marks(OldSpace *old);
// Frees all that is not marked.
void old_space_keep_marked(OldSpace *old);
// For after the objects have been moved to its start.
void old_space_close_holes(OldSpace *old);

size_t old_space_find_hole(OldSpace *old, size_t words);

static inline bool old_space_has_left(const OldSpace *old) {
    return old->kept.size > 0 && old->objects.base != old->kept.base;
}

static inline Word *old_space_base(const OldSpace *old) {
    return (Word *)old->objects.base;
}

static inline uint64_t *old_space_bitmap(const OldSpace *old, SideTable table) {
    return (uint64_t *)old->tables[table].base;
}

// There must be room for the object after `end`. Mostly it fits right at its cursor, or else in the
// next hole of that block.
ALWAYS_INLINE Word *old_space_allocate(OldSpace *old, size_t words) {
    uint64_t *bitmap = old_space_bitmap(old, TABLE_OCCUPIED);
    size_t start = old->cursors[MIN(words, LARGEST_EXACT_CLASS)];
    uint64_t *block = &bitmap[start / BLOCK_WORDS];
    uint64_t holes = ~*block >> (start % BLOCK_WORDS);
    if (UNLIKELY((holes & 1) == 0 && holes != 0)) {
        start += (size_t)__builtin_ctzll(holes);
        holes >>= __builtin_ctzll(holes);
    }
    uint64_t wanted = ((uint64_t)1 << (words % WORD_BITS)) - 1;
    if (LIKELY(words <= LARGEST_EXACT_CLASS && (holes & wanted) == wanted)) {
        *block |= wanted << (start % BLOCK_WORDS);
        old->cursors[words] = start + words;
    } else {
        start = old_space_find_hole(old, words);
        bitmap_fill(bitmap, start, start + words);
    }
    old->end = MAX(old->end, start + words);
    old->occupied += words;
    return old_space_base(old) + start;
}
