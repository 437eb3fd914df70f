// Which of up to 32 registers or slots are taken at each program point.
//
// It is a matrix of bits, with a column for each register of one class, or for each slot. A row has
// one word of each column, for 32 points, so a few vector operations answer for all the columns.
// Spans are half-open and never empty.
#pragma once

#include "regalloc/program_point.h"
#include "wasm/support/arena.h"

// A set of columns. A register's column is its number within its class.
typedef uint32_t ColumnMask;

enum {
    MAX_COLUMNS = 32,
    POINTS_PER_ROW = 32,
    COLUMNS_PER_SCAN = 16,
};

typedef struct Occupancy {
    uint32_t *words;
    uint32_t column_count; // a multiple of COLUMNS_PER_SCAN
} Occupancy;

typedef uint32_t FourWords __attribute__((vector_size(16), may_alias));

static inline ColumnMask column_bit(unsigned column) {
    return (ColumnMask)1 << column;
}

static inline uint32_t row_of(ProgramPoint point) {
    return point / POINTS_PER_ROW;
}

static inline uint32_t *occupancy_row(const Occupancy *occupancy, uint32_t row) {
    return occupancy->words + ((size_t)row * occupancy->column_count);
}

// The bits of its row from a point on, and those before one.
static inline uint32_t bits_from(ProgramPoint from) {
    return UINT32_MAX << from % POINTS_PER_ROW;
}

static inline uint32_t bits_before(ProgramPoint to) {
    return UINT32_MAX >> (0 - to) % POINTS_PER_ROW;
}

// Which of sixteen words have none of the bits.
static inline ColumnMask scan_words(const uint32_t *words, uint32_t bits) {
    const FourWords *four = (const FourWords *)words;
    const FourWords columns = {1, 2, 4, 8};
    FourWords clear = ((FourWords)((four[0] & bits) == 0) & columns) |
                      ((FourWords)((four[1] & bits) == 0) & columns << 4) |
                      ((FourWords)((four[2] & bits) == 0) & columns << 8) |
                      ((FourWords)((four[3] & bits) == 0) & columns << 12);
    clear |= __builtin_shufflevector(clear, clear, 2, 3, 0, 1);
    clear |= __builtin_shufflevector(clear, clear, 1, 0, 3, 2);
    return clear[0];
}

static inline ColumnMask scan_row(const Occupancy *occupancy, uint32_t row, uint32_t bits) {
    const uint32_t *words = occupancy_row(occupancy, row);
    ColumnMask clear = scan_words(words, bits);
    if (occupancy->column_count > COLUMNS_PER_SCAN) {
        clear |= scan_words(words + COLUMNS_PER_SCAN, bits) << COLUMNS_PER_SCAN;
    }
    return clear;
}

// Those of `columns` that are free throughout the span.
static inline ColumnMask occupancy_free(const Occupancy *occupancy, ColumnMask columns,
                                        ProgramPoint from, ProgramPoint to) {
    uint32_t last = row_of(to - 1);
    uint32_t bits = bits_from(from);
    for (uint32_t row = row_of(from); row <= last && columns != 0; row++) {
        columns &= scan_row(occupancy, row, row == last ? bits & bits_before(to) : bits);
        bits = UINT32_MAX;
    }
    return columns;
}

static inline void occupancy_take(Occupancy *occupancy, unsigned column, ProgramPoint from,
                                  ProgramPoint to) {
    uint32_t *word = occupancy_row(occupancy, row_of(from)) + column;
    uint32_t bits = bits_from(from);
    for (uint32_t rows = row_of(to - 1) - row_of(from); rows > 0; rows--) {
        *word |= bits;
        word += occupancy->column_count;
        bits = UINT32_MAX;
    }
    *word |= bits & bits_before(to);
}

Occupancy occupancy_new(Arena *arena, uint32_t column_count, ProgramPoint end);
Occupancy occupancy_copy(Arena *arena, const Occupancy *occupancy, ProgramPoint end);
void occupancy_take_columns(Occupancy *occupancy, ColumnMask columns, ProgramPoint from,
                            ProgramPoint to);
void occupancy_release(Occupancy *occupancy, unsigned column, ProgramPoint from, ProgramPoint to);

// The first and last taken points in the span, or NO_POINT.
ProgramPoint occupancy_first(const Occupancy *occupancy, unsigned column, ProgramPoint from,
                             ProgramPoint to);
ProgramPoint occupancy_last(const Occupancy *occupancy, unsigned column, ProgramPoint from,
                            ProgramPoint to);
