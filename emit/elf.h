// Writes a relocatable ELF object with one section of code, any number of data, and symbols.
//
// Contents are not copied: the result is a list of pieces that point to them. The first section of
// data directly follows the ELF header, and the code comes last in the file.
#pragma once

#include "emit/elf_format.h"
#include "wasm/options.h"
#include "wasm/support/text.h"

typedef struct ElfSection {
    uint32_t name;
    Bytes bytes;
    uint64_t offset; // once finished
} ElfSection;

typedef struct ElfFile {
    Arena *arena;
    TargetId target;
    VECTOR(ElfSection) sections;
    uint32_t code_section;
    uint32_t code_alignment;
    bool code_is_in_memory;
    VECTOR(ElfSymbol) symbols; // the local ones, which come first; once finished, all
    VECTOR(ElfSymbol) functions;
    Text names; // of sections and symbols
    // Once finished.
    VECTOR(Bytes) pieces;
    uint64_t size;
} ElfFile;

static inline uint16_t elf_machine(TargetId target) {
    return target == TARGET_AARCH64 ? ELF_MACHINE_AARCH64 : ELF_MACHINE_X86_64;
}

void elf_init(ElfFile *elf, Arena *arena, TargetId target);

// These give the section's number.
uint32_t elf_add_data(ElfFile *elf, const char *name, Bytes bytes);
uint32_t elf_add_code(ElfFile *elf, Bytes code, uint32_t alignment);
// For a debugger: the file holds only the address and the size of the code.
uint32_t elf_add_running_code(ElfFile *elf, Bytes code);

// Gives the text to which the function's name is to be printed next. Functions come by rising
// start, and what lies between them is data.
Text *elf_add_function(ElfFile *elf, uint32_t start, uint32_t size);

void elf_finish(ElfFile *elf);
// Joins the pieces, which take `size` bytes.
void elf_copy(const ElfFile *elf, uint8_t *destination);

static inline uint64_t elf_section_offset(const ElfFile *elf, uint32_t section) {
    return elf->sections.items[section].offset;
}
