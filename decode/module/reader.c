// The parts of the reader that are too long or too rare to inline.
#include "decode/module/reader.h"

static const uint8_t *file_end(const Reader *reader) {
    return reader->file.data + reader->file.size;
}

void raise_unexpected_end(const Reader *reader, const char *expected) {
    MALFORMED(reader, reader->end, "unexpected end of section or function: expected %s", expected);
}

void raise_unknown_index(const Reader *reader, const uint8_t *place, const char *space,
                         uint32_t index, uint32_t count) {
    if (count == 0) {
        INVALID(reader, place, "unknown %s %u: there is none", space, index);
    }
    INVALID(reader, place, "unknown %s %u: expected an index below %u", space, index, count);
}

// Reads up to the end of the file, so that an integer that is wrong in itself is reported as that,
// even where it also overruns its section. The caller checks the overrun.
ALWAYS_INLINE uint64_t read_digits(Reader *reader, unsigned bits, bool is_signed) {
    const uint8_t *next = reader->next;
    const uint8_t *end = file_end(reader);
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte = 0;
    do {
        if (UNLIKELY(shift >= bits)) {
            MALFORMED(reader, reader->next,
                      "integer representation too long: expected at most %u bytes",
                      shift / LEB_DIGIT_BITS);
        }
        if (UNLIKELY(next == end)) {
            raise_unexpected_end(reader, "an integer");
        }
        byte = *next++;
        value |= (uint64_t)(byte & ~LEB_CONTINUES) << shift;
        shift += LEB_DIGIT_BITS;
    } while (byte & LEB_CONTINUES);

    if (shift > bits) {
        // The bits past the width are zeros, or copies of the sign.
        unsigned first_unused = bits - (shift - LEB_DIGIT_BITS) - is_signed;
        unsigned unused = byte >> first_unused;
        if (unused != 0 && !(is_signed && unused == (LEB_CONTINUES - 1U) >> first_unused)) {
            MALFORMED(reader, reader->next, "integer too large: expected at most %u bits", bits);
        }
    }
    if (is_signed && shift < 64 && (byte & LEB_SIGN)) {
        value |= UINT64_MAX << shift;
    }
    reader->next = next;
    return value;
}

static void check_overrun(const Reader *reader) {
    if (UNLIKELY(reader->next > reader->end)) {
        raise_unexpected_end(reader, "an integer");
    }
}

// Reads an integer of up to eight bytes without a loop, whose end would be hard to predict. False
// if it is longer, wrong, or near the end.
ALWAYS_INLINE bool read_in_one_word(Reader *reader, unsigned bits, bool is_signed,
                                    uint64_t *value) {
    uint64_t word = 0;
    if (UNLIKELY(reader_remaining(reader) < sizeof word)) {
        return false;
    }
    memcpy(&word, reader->next, sizeof word);
    uint64_t last_bytes = ~word & 0x8080808080808080U;
    if (UNLIKELY(last_bytes == 0)) {
        return false;
    }
    unsigned size = (unsigned)__builtin_ctzll(last_bytes) / 8 + 1;
    word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1;
    word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2;
    word = (word & 0x000000000fffffffU) | (word & 0x0fffffff00000000U) >> 4;
    unsigned above = 64 - size * LEB_DIGIT_BITS;
    *value = is_signed ? (uint64_t)((int64_t)(word << above) >> above) : word << above >> above;
    uint64_t magnitude = is_signed ? *value + ((uint64_t)1 << (bits - 1)) : *value;
    if (UNLIKELY((size - 1) * LEB_DIGIT_BITS >= bits || magnitude >> 1 >> (bits - 1) != 0)) {
        return false;
    }
    reader->next += size;
    return true;
}

uint64_t read_unsigned(Reader *reader, unsigned bits) {
    uint64_t value = 0;
    if (read_in_one_word(reader, bits, false, &value)) {
        return value;
    }
    value = read_digits(reader, bits, false);
    check_overrun(reader);
    return value;
}

int64_t read_signed(Reader *reader, unsigned bits) {
    uint64_t value = 0;
    if (read_in_one_word(reader, bits, true, &value)) {
        return (int64_t)value;
    }
    value = read_digits(reader, bits, true);
    check_overrun(reader);
    return (int64_t)value;
}

Opcode read_long_opcode(Reader *reader) {
    const uint8_t *place = reader->next - 1;
    if (!opcode_is_prefix(*place)) {
        MALFORMED(reader, place, "illegal opcode %02x", *place);
    }
    uint32_t code = read_u32(reader);
    Opcode opcode = opcode_from_prefixed(*place, code);
    if (opcode == OPCODE_INVALID) {
        MALFORMED(reader, place, "illegal opcode %02x %x", *place, code);
    }
    return opcode;
}

uint32_t read_count(Reader *reader, uint32_t limit, const char *items) {
    const uint8_t *place = reader->next;
    uint32_t count = (uint32_t)read_digits(reader, 32, false);
    if (count > (size_t)(file_end(reader) - place)) {
        MALFORMED(reader, place, "length out of bounds: %u %s, but the file has %zu bytes left",
                  count, items, (size_t)(file_end(reader) - reader->next));
    }
    check_overrun(reader);
    if (count > reader_remaining(reader)) {
        MALFORMED(reader, place,
                  "unexpected end of section or function: %u %s, but %zu bytes are left", count,
                  items, reader_remaining(reader));
    }
    if (count > limit) {
        RAISE_AT(reader, ERROR_LIMIT, place, "too many %s: %u, and the limit is %u", items, count,
                 limit);
    }
    return count;
}

Bytes read_sized(Reader *reader, const char *items) {
    uint32_t size = read_count(reader, UINT32_MAX, items);
    return (Bytes){read_bytes(reader, size, items), size};
}

// The length of the character at the start of `bytes`, or zero if it is not well formed.
static size_t utf8_character_size(const uint8_t *bytes, size_t available) {
    static const uint32_t smallest_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (size < 2 || size >= COUNT_OF(smallest_of_size) || size > available) {
        return 0;
    }
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t index = 1; index < size; index++) {
        if ((bytes[index] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[index] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= smallest_of_size[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

bool is_utf8(Bytes bytes) {
    const uint64_t high_bits = 0x8080808080808080U;
    for (size_t index = 0; index < bytes.size;) {
        uint64_t word = high_bits;
        if (bytes.size - index >= sizeof word) {
            memcpy(&word, bytes.data + index, sizeof word);
        }
        size_t size = sizeof word;
        if (word & high_bits) {
            size = bytes.data[index] < 0x80
                       ? 1
                       : utf8_character_size(bytes.data + index, bytes.size - index);
        }
        if (size == 0) {
            return false;
        }
        index += size;
    }
    return true;
}

Name read_name(Reader *reader) {
    Name name = read_sized(reader, "bytes of a name");
    if (!is_utf8(name)) {
        MALFORMED(reader, name.data, "malformed UTF-8 encoding in a name");
    }
    return name;
}

void expect_end(const Reader *reader, const char *part) {
    if (reader->next != reader->end) {
        MALFORMED(reader, reader->next, "section size mismatch: %zu unused bytes end the %s",
                  reader_remaining(reader), part);
    }
}
