// The records and numbers of 64-bit ELF that are written here, from the System V ABI.
#pragma once

#include <stdint.h>

#define ELF_MAGIC "\177ELF"

enum {
    ELF_CLASS_64 = 2,
    ELF_LITTLE_ENDIAN = 1,
    ELF_VERSION = 1,
    ELF_RELOCATABLE = 1,
    ELF_MACHINE_X86_64 = 62,
    ELF_MACHINE_AARCH64 = 183,

    // Types of section.
    ELF_PROGRAM_BITS = 1,
    ELF_SYMBOL_TABLE = 2,
    ELF_STRING_TABLE = 3,
    ELF_NO_BITS = 8,
    // Flags of a section.
    ELF_ALLOCATED = 2,
    ELF_EXECUTABLE = 4,

    ELF_GLOBAL_FUNCTION = 1 << 4 | 2, // a symbol's binding and type
};

typedef struct ElfHeader {
    char magic[4];
    uint8_t file_class;
    uint8_t byte_order;
    uint8_t header_version;
    uint8_t padding[9];
    uint16_t type;
    uint16_t machine;
    uint32_t version;
    uint64_t entry;
    uint64_t program_headers_offset;
    uint64_t section_headers_offset;
    uint32_t flags;
    uint16_t header_size;
    uint16_t program_header_size;
    uint16_t program_header_count;
    uint16_t section_header_size;
    uint16_t section_header_count;
    uint16_t names_section;
} ElfHeader;

typedef struct ElfSectionHeader {
    uint32_t name;
    uint32_t type;
    uint64_t flags;
    uint64_t address;
    uint64_t offset;
    uint64_t size;
    uint32_t link;
    uint32_t info;
    uint64_t alignment;
    uint64_t entry_size;
} ElfSectionHeader;

typedef struct ElfSymbol {
    uint32_t name;
    uint8_t info;
    uint8_t visibility;
    uint16_t section;
    uint64_t value;
    uint64_t size;
} ElfSymbol;
