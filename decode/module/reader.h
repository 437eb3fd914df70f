// Reads the primitives of the binary format: bytes, integers, lengths, names and indices.
//
// No read passes `end`. Each failure is raised with its offset in the module, in words that begin
// as the reference interpreter's do.
#pragma once

#include <string.h>

#include <limits.h>

#include "wasm/module.h"
#include "wasm/opcodes.h"
#include "wasm/support/error.h"

typedef struct Reader {
    const uint8_t *next;
    const uint8_t *end; // of the section or body
    Bytes file;
    Error *error;
} Reader;

enum {
    LEB_CONTINUES = 0x80,
    LEB_SIGN = 0x40,
    LEB_DIGIT_BITS = 7,
    V128_SIZE = 16,
};

#define RAISE_AT(reader, code, place, ...) \
    error_raise_at((reader)->error, code, (size_t)((place) - (reader)->file.data), __VA_ARGS__)
#define MALFORMED(reader, place, ...) RAISE_AT(reader, ERROR_MALFORMED, place, __VA_ARGS__)
#define INVALID(reader, place, ...) RAISE_AT(reader, ERROR_INVALID, place, __VA_ARGS__)

_Noreturn void raise_unexpected_end(const Reader *reader, const char *expected)
    __attribute__((cold));
_Noreturn void raise_unknown_index(const Reader *reader, const uint8_t *place, const char *space,
                                   uint32_t index, uint32_t count) __attribute__((cold));

// Integers of any length, and of at most `bits` bits.
uint64_t read_unsigned(Reader *reader, unsigned bits);
int64_t read_signed(Reader *reader, unsigned bits);

static inline Reader reader_of(Bytes file, Bytes part, Error *error) {
    return (Reader){part.data, part.data + part.size, file, error};
}

static inline size_t reader_remaining(const Reader *reader) {
    return (size_t)(reader->end - reader->next);
}

static inline uint32_t reader_offset(const Reader *reader) {
    return (uint32_t)(reader->next - reader->file.data);
}

static inline const uint8_t *read_bytes(Reader *reader, size_t size, const char *expected) {
    if (UNLIKELY(size > reader_remaining(reader))) {
        raise_unexpected_end(reader, expected);
    }
    reader->next += size;
    return reader->next - size;
}

static inline uint8_t read_byte(Reader *reader, const char *expected) {
    return *read_bytes(reader, 1, expected);
}

// Takes the next byte only if it is `byte`.
static inline bool accept_byte(Reader *reader, uint8_t byte) {
    bool found = reader->next < reader->end && *reader->next == byte;
    reader->next += found;
    return found;
}

// A little-endian number of four or eight bytes.
static inline uint64_t read_fixed(Reader *reader, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, read_bytes(reader, size, "a constant"), size);
    return bits;
}

ALWAYS_INLINE bool next_is_short_integer(const Reader *reader) {
    return LIKELY(reader->next < reader->end && *reader->next < LEB_CONTINUES);
}

ALWAYS_INLINE uint32_t read_u32(Reader *reader) {
    return next_is_short_integer(reader) ? *reader->next++ : (uint32_t)read_unsigned(reader, 32);
}

ALWAYS_INLINE uint64_t read_u64(Reader *reader) {
    return next_is_short_integer(reader) ? *reader->next++ : read_unsigned(reader, 64);
}

ALWAYS_INLINE int64_t read_integer(Reader *reader, unsigned bits) {
    return next_is_short_integer(reader) ? (*reader->next++ ^ LEB_SIGN) - LEB_SIGN
                                         : read_signed(reader, bits);
}

// For an integer that has one byte or two in no order that a processor could predict. Gives its
// bits and how many those are, or 0 if it is longer and has not been read.
ALWAYS_INLINE unsigned read_one_or_two_digits(Reader *reader, uint32_t *bits) {
    const uint8_t *next = reader->next;
    if (UNLIKELY(reader->end - next < 2 || (next[0] & next[1] & LEB_CONTINUES) != 0)) {
        return 0;
    }
    uint32_t more = next[0] / LEB_CONTINUES;
    *bits = next[0] % LEB_CONTINUES + (next[1] & -more) * LEB_CONTINUES;
    reader->next = next + 1 + more;
    return (CHAR_BIT - 1) << more;
}

ALWAYS_INLINE uint64_t read_often_long(Reader *reader, unsigned width) {
    uint32_t bits = 0;
    return read_one_or_two_digits(reader, &bits) != 0 ? bits : read_unsigned(reader, width);
}

ALWAYS_INLINE int64_t read_often_long_signed(Reader *reader, unsigned width) {
    uint32_t bits = 0;
    int64_t sign = (1 << read_one_or_two_digits(reader, &bits)) / 2;
    return sign != 0 ? (bits ^ sign) - sign : read_signed(reader, width);
}

// An index into the space that has this name and `count` entries.
ALWAYS_INLINE uint32_t read_index(Reader *reader, uint32_t count, const char *space) {
    const uint8_t *place = reader->next;
    uint32_t index = read_u32(reader);
    if (UNLIKELY(index >= count)) {
        raise_unknown_index(reader, place, space, index, count);
    }
    return index;
}

// The rest of an opcode whose first byte, just read, is a prefix or unassigned.
Opcode read_long_opcode(Reader *reader);

ALWAYS_INLINE Opcode read_opcode(Reader *reader) {
    Opcode opcode = opcode_from_byte(read_byte(reader, "an instruction"));
    return LIKELY(opcode != OPCODE_INVALID) ? opcode : read_long_opcode(reader);
}

// The number of items that follow. Each takes a byte or more, so the caller may allocate by it.
uint32_t read_count(Reader *reader, uint32_t limit, const char *items);

// Bytes that follow their length.
Bytes read_sized(Reader *reader, const char *items);
Name read_name(Reader *reader);

// Ends a section or body, which must have nothing left.
void expect_end(const Reader *reader, const char *part);

bool is_utf8(Bytes bytes);
