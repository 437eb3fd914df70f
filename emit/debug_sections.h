// A module's DWARF sections: what linking makes of the units of its functions.
//
// emit/debug/ writes the units, and debug/units.c defines the functions below.
#pragma once

#include "emit/elf.h"

typedef enum DebugSection {
    DEBUG_INFO,
    DEBUG_LINE,
    DEBUG_LOCLISTS,
    DEBUG_RNGLISTS,
    DEBUG_FRAME,
    DEBUG_ABBREV,
    DEBUG_SECTION_COUNT,
} DebugSection;

// Eight bytes that hold an offset in the code.
typedef struct DebugAddress {
    DebugSection section;
    uint32_t offset;
} DebugAddress;

// The sections of a module whose code starts at address 0. All zeros if it has none.
typedef struct DebugSections {
    ByteVector bytes[DEBUG_SECTION_COUNT];
    VECTOR(DebugAddress) addresses;
} DebugSections;

// Appends the unit of a function that starts at that offset in the code.
void debug_sections_add(DebugSections *sections, Arena *arena, Bytes unit, uint32_t start);

// Gives the number of the first section. The others follow in order.
uint32_t elf_add_debug_sections(ElfFile *elf, const DebugSections *sections)
    SHARED_AS(elf_add_debug_sections);

// Makes a copy of that ELF file tell of code at the given address.
void move_debug_addresses(uint8_t *copy, const ElfFile *elf, uint32_t first_section,
                          const DebugSections *sections, uintptr_t code);
