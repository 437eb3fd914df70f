// The operations of occupancy.h.
#include "regalloc/occupancy.h"

// The bits of one row that lie in a span which touches it.
static uint32_t span_bits(uint32_t row, ProgramPoint from, ProgramPoint to) {
    return (row == row_of(from) ? bits_from(from) : UINT32_MAX) &
           (row == row_of(to - 1) ? bits_before(to) : UINT32_MAX);
}

static uint32_t *word_at(const Occupancy *occupancy, unsigned column, uint32_t row) {
    return &occupancy->planes[column / COLUMNS_PER_PLANE][row].words[column % COLUMNS_PER_PLANE];
}

static ColumnMask columns_in_plane(ColumnMask columns, unsigned plane) {
    return (uint16_t)(columns >> plane * COLUMNS_PER_PLANE);
}

void occupancy_add_columns(Arena *arena, Occupancy *occupancy, ColumnMask columns,
                           ProgramPoint end) {
    for (unsigned plane = 0; plane < COUNT_OF(occupancy->planes); plane++) {
        if (columns_in_plane(columns, plane) != 0 && occupancy->planes[plane] == NULL) {
            occupancy->planes[plane] = ARENA_ZEROS(arena, Row, row_of(end) + 1);
        }
    }
}

Occupancy occupancy_copy(Arena *arena, const Occupancy *occupancy, ProgramPoint end) {
    Occupancy copy = {0};
    for (unsigned plane = 0; plane < COUNT_OF(copy.planes); plane++) {
        if (occupancy->planes[plane] != NULL) {
            copy.planes[plane] =
                arena_copy(arena, occupancy->planes[plane], row_of(end) + 1, sizeof(Row));
        }
    }
    return copy;
}

ALWAYS_INLINE void take_in_plane(Row *plane, ColumnMask columns, ProgramPoint from,
                                 ProgramPoint to) {
    const FourWords four = {1, 2, 4, 8};
    Row chosen = {.fours = {
                      (FourWords)((four & columns) != 0),
                      (FourWords)((four << 4 & columns) != 0),
                      (FourWords)((four << 8 & columns) != 0),
                      (FourWords)((four << 12 & columns) != 0),
                  }};
    for (uint32_t row = row_of(from); row <= row_of(to - 1); row++) {
        gather_row(&plane[row], &chosen, span_bits(row, from, to));
    }
}

void occupancy_take_columns(Occupancy *occupancy, ColumnMask columns, ProgramPoint from,
                            ProgramPoint to) {
    for (unsigned plane = 0; plane < COUNT_OF(occupancy->planes); plane++) {
        if (columns_in_plane(columns, plane) != 0) {
            take_in_plane(occupancy->planes[plane], columns_in_plane(columns, plane), from, to);
        }
    }
}

void occupancy_release(Occupancy *occupancy, unsigned column, ProgramPoint from, ProgramPoint to) {
    for (uint32_t row = row_of(from); row <= row_of(to - 1); row++) {
        *word_at(occupancy, column, row) &= ~span_bits(row, from, to);
    }
}

enum {
    POINTS_BETWEEN_LOOKS = 16 * POINTS_PER_ROW
};

// It gives up once none of the columns is free, also within a long span. A search then goes far
// only where a column is taken next, so all of them together cost columns times points, not ranges
// times points.
ALWAYS_INLINE ColumnMask free_in_plane(const Row *plane, ColumnMask columns,
                                       const Segment *segments, uint32_t count) {
    Row sum = {.fours = {{0}}};
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        ProgramPoint from = segment->from;
        for (; UNLIKELY(segment->to - from > POINTS_BETWEEN_LOOKS); from += POINTS_BETWEEN_LOOKS) {
            gather_span(&sum, plane, from, from + POINTS_BETWEEN_LOOKS);
            if ((empty_columns(&sum) & columns) == 0) {
                return 0;
            }
        }
        gather_span(&sum, plane, from, segment->to);
        if ((empty_columns(&sum) & columns) == 0) {
            return 0;
        }
    }
    return empty_columns(&sum);
}

__attribute__((noinline)) static ColumnMask free_in_general(const Occupancy *occupancy,
                                                            ColumnMask columns,
                                                            const Segment *segments,
                                                            uint32_t count) {
    ColumnMask free = 0;
    if (columns_in_plane(columns, 0) != 0) {
        free = free_in_plane(occupancy->planes[0], columns, segments, count);
    }
    if (columns_in_plane(columns, 1) != 0) {
        free |= free_in_plane(occupancy->planes[1], columns_in_plane(columns, 1), segments, count)
                << COLUMNS_PER_PLANE;
    }
    return columns & free;
}

// Nearly every span is short and in the first plane, and then no register need be saved here.
ColumnMask occupancy_free(const Occupancy *occupancy, ColumnMask columns, ProgramPoint from,
                          ProgramPoint to) {
    if (columns == 0) {
        return 0;
    }
    if (UNLIKELY(columns_in_plane(columns, 1) != 0 || to - from > POINTS_BETWEEN_LOOKS)) {
        return free_in_general(occupancy, columns, &(Segment){.from = from, .to = to}, 1);
    }
    Row sum = {.fours = {{0}}};
    gather_span(&sum, occupancy->planes[0], from, to);
    return columns & empty_columns(&sum);
}

ColumnMask occupancy_free_over(const Occupancy *occupancy, ColumnMask columns,
                               const Segment *segments, uint32_t count) {
    return count == 1 ? occupancy_free(occupancy, columns, segments->from, segments->to)
                      : free_in_general(occupancy, columns, segments, count);
}

ProgramPoint occupancy_first(const Occupancy *occupancy, unsigned column, ProgramPoint from,
                             ProgramPoint to) {
    uint32_t bits = bits_from(from);
    for (uint32_t row = row_of(from); row <= row_of(to - 1); row++) {
        uint32_t taken = *word_at(occupancy, column, row) & bits;
        if (taken != 0) {
            ProgramPoint first = (row * POINTS_PER_ROW) + (uint32_t)__builtin_ctz(taken);
            return first < to ? first : NO_POINT;
        }
        bits = UINT32_MAX;
    }
    return NO_POINT;
}

ProgramPoint occupancy_last(const Occupancy *occupancy, unsigned column, ProgramPoint from,
                            ProgramPoint to) {
    for (uint32_t row = row_of(to - 1) + 1; row-- > row_of(from);) {
        uint32_t taken = *word_at(occupancy, column, row) & span_bits(row, from, to);
        if (taken != 0) {
            return ((row + 1) * POINTS_PER_ROW) - 1 - (uint32_t)__builtin_clz(taken);
        }
    }
    return NO_POINT;
}
