// Reads the binary format of a module that is known to be valid.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct Reader {
    const uint8_t *next; // null for a section that is absent
} Reader;

typedef enum SectionId {
    SECTION_TABLE = 4,
    SECTION_GLOBAL = 6,
    SECTION_START = 8,
    SECTION_ELEMENT = 9,
    SECTION_CODE = 10,
    SECTION_DATA = 11,
    SECTION_ID_COUNT = 14,
} SectionId;

// A type's first byte.
enum {
    CODE_I32 = 0x7f,
    CODE_F64 = 0x7c, // i64 and f32 lie between
    CODE_FUNCREF = 0x70,
    CODE_EXTERNREF = 0x6f,
    CODE_REF = 0x64, // these two have a heap type after them
    CODE_REF_NULL = 0x63,
    CODE_EMPTY = 0x40,
};

// Of a byte of a LEB128 number.
enum {
    LEB_BITS = 7,
    LEB_CONTINUES = 0x80,
    LEB_SIGN = 0x40,
};

static inline uint8_t read_byte(Reader *reader) {
    return *reader->next++;
}

static inline uint64_t read_leb(Reader *reader, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte = 0;
    do {
        byte = read_byte(reader);
        value |= (uint64_t)(byte & ~LEB_CONTINUES) << shift;
        shift += LEB_BITS;
    } while (byte & LEB_CONTINUES);
    bool is_negative = is_signed && (byte & LEB_SIGN) && shift < 64;
    return is_negative ? value | UINT64_MAX << shift : value;
}

static inline uint32_t read_u32(Reader *reader) {
    return (uint32_t)read_leb(reader, false);
}

// The number of entries, with which a section starts.
static inline uint32_t read_count(Reader *section) {
    return section->next == NULL ? 0 : read_u32(section);
}

static inline void read_bytes(Reader *reader, void *bytes, size_t size) {
    memcpy(bytes, reader->next, size);
    reader->next += size;
}

// Gives its first byte.
static inline uint8_t read_type(Reader *reader) {
    uint8_t code = read_byte(reader);
    if (code == CODE_REF || code == CODE_REF_NULL) {
        read_leb(reader, true);
    }
    return code;
}
