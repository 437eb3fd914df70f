// The operations of occupancy.h that are too rare or too long to inline.
#include "regalloc/occupancy.h"

// The bits of one row that lie in a span which touches it.
static uint32_t span_bits(uint32_t row, ProgramPoint from, ProgramPoint to) {
    return (row == row_of(from) ? bits_from(from) : UINT32_MAX) &
           (row == row_of(to - 1) ? bits_before(to) : UINT32_MAX);
}

static size_t word_count(uint32_t column_count, ProgramPoint end) {
    return ((size_t)row_of(end) + 1) * column_count;
}

Occupancy occupancy_new(Arena *arena, uint32_t column_count, ProgramPoint end) {
    column_count = (uint32_t)align_up(column_count, COLUMNS_PER_SCAN);
    return (Occupancy){ARENA_ZEROS(arena, uint32_t, word_count(column_count, end)), column_count};
}

Occupancy occupancy_copy(Arena *arena, const Occupancy *occupancy, ProgramPoint end) {
    size_t count = word_count(occupancy->column_count, end);
    return (Occupancy){arena_copy(arena, occupancy->words, count, sizeof(uint32_t)),
                       occupancy->column_count};
}

void occupancy_take_columns(Occupancy *occupancy, ColumnMask columns, ProgramPoint from,
                            ProgramPoint to) {
    const FourWords four_columns = {1, 2, 4, 8};
    for (uint32_t row = row_of(from); row <= row_of(to - 1); row++) {
        uint32_t bits = span_bits(row, from, to);
        FourWords *four = (FourWords *)occupancy_row(occupancy, row);
        for (ColumnMask rest = columns; rest != 0; rest >>= 4) {
            *four++ |= (FourWords)((four_columns & rest) != 0) & bits;
        }
    }
}

void occupancy_release(Occupancy *occupancy, unsigned column, ProgramPoint from, ProgramPoint to) {
    for (uint32_t row = row_of(from); row <= row_of(to - 1); row++) {
        occupancy_row(occupancy, row)[column] &= ~span_bits(row, from, to);
    }
}

ProgramPoint occupancy_first(const Occupancy *occupancy, unsigned column, ProgramPoint from,
                             ProgramPoint to) {
    for (uint32_t row = row_of(from); row <= row_of(to - 1); row++) {
        uint32_t taken = occupancy_row(occupancy, row)[column] & span_bits(row, from, to);
        if (taken != 0) {
            return (row * POINTS_PER_ROW) + (uint32_t)__builtin_ctz(taken);
        }
    }
    return NO_POINT;
}

ProgramPoint occupancy_last(const Occupancy *occupancy, unsigned column, ProgramPoint from,
                            ProgramPoint to) {
    for (uint32_t row = row_of(to - 1) + 1; row-- > row_of(from);) {
        uint32_t taken = occupancy_row(occupancy, row)[column] & span_bits(row, from, to);
        if (taken != 0) {
            return ((row + 1) * POINTS_PER_ROW) - 1 - (uint32_t)__builtin_clz(taken);
        }
    }
    return NO_POINT;
}
