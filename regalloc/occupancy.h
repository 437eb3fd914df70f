// Which of up to 32 registers or slots are taken at each program point.
//
// It is a matrix of bits, with a column for each register of one class, or for each slot. A row has
// one word of each of 16 columns, for 32 points, so a few vector operations answer for them all.
// Further columns have rows of their own, in a second plane. Spans are half-open and never empty.
#pragma once

#include "regalloc/program_point.h"
#include "wasm/support/arena.h"

// A set of columns. A register's column is its number within its class.
typedef uint32_t ColumnMask;

#define ALL_COLUMNS UINT32_MAX

enum {
    MAX_COLUMNS = 32,
    POINTS_PER_ROW = 32,
    COLUMNS_PER_PLANE = 16,
};

typedef uint32_t FourWords __attribute__((vector_size(16), may_alias));

typedef union Row {
    uint32_t words[COLUMNS_PER_PLANE];
    FourWords fours[COLUMNS_PER_PLANE / 4];
} Row;

typedef struct Occupancy {
    Row *planes[MAX_COLUMNS / COLUMNS_PER_PLANE]; // null where it has none of those columns
} Occupancy;

static inline ColumnMask column_bit(unsigned column) {
    return (ColumnMask)1 << column;
}

static inline uint32_t row_of(ProgramPoint point) {
    return point / POINTS_PER_ROW;
}

// The bits of its row from a point on, and those before one.
static inline uint32_t bits_from(ProgramPoint from) {
    return UINT32_MAX << from % POINTS_PER_ROW;
}

static inline uint32_t bits_before(ProgramPoint to) {
    return UINT32_MAX >> (0 - to) % POINTS_PER_ROW;
}

ALWAYS_INLINE void gather_row(Row *sum, const Row *row, uint32_t bits) {
    sum->fours[0] |= row->fours[0] & bits;
    sum->fours[1] |= row->fours[1] & bits;
    sum->fours[2] |= row->fours[2] & bits;
    sum->fours[3] |= row->fours[3] & bits;
}

// The rows of a span, and its bits in the outer ones. Whether those are two or one is hard to
// predict, so a single row is also the last, with no bits.
typedef struct RowSpan {
    uint32_t first;
    uint32_t last;
    uint32_t first_bits;
    uint32_t last_bits;
} RowSpan;

ALWAYS_INLINE RowSpan rows_of(ProgramPoint from, ProgramPoint to) {
    uint32_t has_several = -(uint32_t)(row_of(from) != row_of(to - 1));
    return (RowSpan){row_of(from), row_of(to - 1),
                     bits_from(from) & (bits_before(to) | has_several),
                     bits_before(to) & has_several};
}

// Adds to each word of `sum` the points of the span at which its column is taken.
ALWAYS_INLINE void gather_span(Row *sum, const Row *plane, ProgramPoint from, ProgramPoint to) {
    RowSpan span = rows_of(from, to);
    gather_row(sum, &plane[span.first], span.first_bits);
    gather_row(sum, &plane[span.last], span.last_bits);
    for (size_t row = span.first + 1; row < span.last; row++) {
        gather_row(sum, &plane[row], UINT32_MAX);
    }
}

ALWAYS_INLINE ColumnMask empty_columns(const Row *row) {
#ifdef __SSE2__
    typedef int Words __attribute__((vector_size(16)));
    typedef char Chars __attribute__((vector_size(16)));
    // Narrowing saturates, so only a word of zeros becomes a byte of zeros.
    Chars narrow = __builtin_ia32_packsswb128(
        __builtin_ia32_packssdw128((Words)row->fours[0], (Words)row->fours[1]),
        __builtin_ia32_packssdw128((Words)row->fours[2], (Words)row->fours[3]));
    return __builtin_ia32_pmovmskb128((Chars)(narrow == 0));
#else
    const FourWords columns = {1, 2, 4, 8};
    FourWords empty = ((FourWords)(row->fours[0] == 0) & columns) |
                      ((FourWords)(row->fours[1] == 0) & columns << 4) |
                      ((FourWords)(row->fours[2] == 0) & columns << 8) |
                      ((FourWords)(row->fours[3] == 0) & columns << 12);
    empty |= __builtin_shufflevector(empty, empty, 2, 3, 0, 1);
    empty |= __builtin_shufflevector(empty, empty, 1, 0, 3, 2);
    return empty[0];
#endif
}

ALWAYS_INLINE void occupancy_take(Occupancy *occupancy, unsigned column, ProgramPoint from,
                                  ProgramPoint to) {
    Row *plane = occupancy->planes[column / COLUMNS_PER_PLANE];
    RowSpan span = rows_of(from, to);
    column %= COLUMNS_PER_PLANE;
    plane[span.first].words[column] |= span.first_bits;
    plane[span.last].words[column] |= span.last_bits;
    for (size_t row = span.first + 1; row < span.last; row++) {
        plane[row].words[column] = UINT32_MAX;
    }
}

// Makes room for these columns, if there is none yet. A zeroed Occupancy has no columns.
void occupancy_add_columns(Arena *arena, Occupancy *occupancy, ColumnMask columns,
                           ProgramPoint end);
Occupancy occupancy_copy(Arena *arena, const Occupancy *occupancy, ProgramPoint end);
void occupancy_take_columns(Occupancy *occupancy, ColumnMask columns, ProgramPoint from,
                            ProgramPoint to);
void occupancy_release(Occupancy *occupancy, unsigned column, ProgramPoint from, ProgramPoint to);

// Those of `columns` that are free throughout the span, or all of the segments.
ColumnMask occupancy_free(const Occupancy *occupancy, ColumnMask columns, ProgramPoint from,
                          ProgramPoint to);
ColumnMask occupancy_free_over(const Occupancy *occupancy, ColumnMask columns,
                               const Segment *segments, uint32_t count);

// The first and last taken points in the span, or NO_POINT.
ProgramPoint occupancy_first(const Occupancy *occupancy, unsigned column, ProgramPoint from,
                             ProgramPoint to);
ProgramPoint occupancy_last(const Occupancy *occupancy, unsigned column, ProgramPoint from,
                            ProgramPoint to);
