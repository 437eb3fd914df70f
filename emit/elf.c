// Lays out an ELF object: header, data, symbols, names, section headers, code.
#include "emit/elf.h"

enum {
    DATA_ALIGNMENT = 8
};

// ELF for AArch64 marks where instructions and data begin. These names open the string table.
static const char mapping_names[] = "\0$x\0$d";

enum {
    NAME_OF_INSTRUCTIONS = 1,
    NAME_OF_DATA = NAME_OF_INSTRUCTIONS + sizeof "$x",
};

// Ends the name before, and gives the offset of the next.
static uint32_t start_name(ElfFile *elf) {
    VECTOR_PUSH(elf->arena, &elf->names.characters, '\0');
    return elf->names.characters.count;
}

void elf_init(ElfFile *elf, Arena *arena, TargetId target) {
    *elf = (ElfFile){.arena = arena, .target = target, .names.arena = arena};
    VECTOR_PUSH(arena, &elf->sections, (ElfSection){0});
    VECTOR_PUSH(arena, &elf->symbols, (ElfSymbol){0});
    size_t size = sizeof mapping_names - 1;
    memcpy(VECTOR_EXTEND(arena, &elf->names.characters, size), mapping_names, size);
}

uint32_t elf_add_data(ElfFile *elf, const char *name, Bytes bytes) {
    VECTOR_PUSH(elf->arena, &elf->sections, (ElfSection){start_name(elf), bytes, 0});
    text_print(&elf->names, "%s", name);
    return elf->sections.count - 1;
}

uint32_t elf_add_code(ElfFile *elf, Bytes code, uint32_t alignment) {
    elf->code_section = elf_add_data(elf, ".text", code);
    elf->code_alignment = alignment;
    return elf->code_section;
}

uint32_t elf_add_running_code(ElfFile *elf, Bytes code) {
    elf->code_is_in_memory = true;
    return elf_add_code(elf, code, DATA_ALIGNMENT);
}

static bool data_begins_at(const ElfFile *elf, uint64_t offset) {
    const ElfSymbol *latest = &VECTOR_LAST(&elf->symbols);
    return latest->name == NAME_OF_DATA && latest->value == offset;
}

static void mark_instructions(ElfFile *elf, uint32_t start, uint32_t size) {
    ElfSymbol mark = {.section = (uint16_t)elf->code_section};
    if (data_begins_at(elf, start)) {
        elf->symbols.count--; // there is none, so the earlier instructions go on
    } else {
        mark.name = NAME_OF_INSTRUCTIONS;
        mark.value = start;
        VECTOR_PUSH(elf->arena, &elf->symbols, mark);
    }
    mark.name = NAME_OF_DATA;
    mark.value = (uint64_t)start + size;
    if (mark.value < elf->sections.items[elf->code_section].bytes.size) {
        VECTOR_PUSH(elf->arena, &elf->symbols, mark);
    }
}

Text *elf_add_function(ElfFile *elf, uint32_t start, uint32_t size) {
    ElfSymbol symbol = {
        .name = start_name(elf),
        .info = ELF_GLOBAL_FUNCTION,
        .section = (uint16_t)elf->code_section,
        .value = start,
        .size = size,
    };
    VECTOR_PUSH(elf->arena, &elf->functions, symbol);
    if (elf->target == TARGET_AARCH64) {
        mark_instructions(elf, start, size);
    }
    return &elf->names;
}

// Gives its offset.
static uint64_t add_piece(ElfFile *elf, Bytes bytes, uint32_t alignment) {
    uint64_t offset = align_up(elf->size, alignment);
    if (offset != elf->size) {
        size_t padding = offset - elf->size;
        VECTOR_PUSH(elf->arena, &elf->pieces,
                    (Bytes){ARENA_ZEROS(elf->arena, uint8_t, padding), padding});
    }
    if (bytes.size != 0) {
        VECTOR_PUSH(elf->arena, &elf->pieces, bytes);
    }
    elf->size = offset + bytes.size;
    return offset;
}

static void describe_sections(const ElfFile *elf, ElfSectionHeader *headers, uint32_t symbols,
                              uint32_t names) {
    for (uint32_t index = 1; index < elf->sections.count; index++) {
        const ElfSection *section = &elf->sections.items[index];
        headers[index] = (ElfSectionHeader){
            .name = section->name,
            .type = ELF_PROGRAM_BITS,
            .offset = section->offset,
            .size = section->bytes.size,
            .alignment = 1, // binutils asks this of DWARF's sections, and no other is loaded
        };
    }
    headers[names].type = ELF_STRING_TABLE;
    headers[symbols].type = ELF_SYMBOL_TABLE;
    headers[symbols].link = names;
    headers[symbols].info = elf->symbols.count - elf->functions.count; // the first global
    headers[symbols].entry_size = sizeof(ElfSymbol);
    ElfSectionHeader *code = &headers[elf->code_section];
    code->flags = ELF_ALLOCATED | ELF_EXECUTABLE;
    code->alignment = elf->code_alignment;
    if (elf->code_is_in_memory) {
        code->type = ELF_NO_BITS;
        code->address = (uintptr_t)elf->sections.items[elf->code_section].bytes.data;
    }
}

void elf_finish(ElfFile *elf) {
    for (uint32_t index = 0; index < elf->functions.count; index++) {
        VECTOR_PUSH(elf->arena, &elf->symbols, elf->functions.items[index]);
    }
    uint32_t symbols = elf_add_data(
        elf, ".symtab",
        (Bytes){(uint8_t *)elf->symbols.items, elf->symbols.count * sizeof(ElfSymbol)});
    uint32_t names = elf_add_data(elf, ".strtab", (Bytes){0});
    uint32_t names_size = start_name(elf);
    elf->sections.items[names].bytes = (Bytes){(uint8_t *)elf->names.characters.items, names_size};

    uint32_t count = elf->sections.count;
    ElfHeader *header = ARENA_ARRAY(elf->arena, ElfHeader, 1);
    ElfSectionHeader *headers = ARENA_ZEROS(elf->arena, ElfSectionHeader, count);
    add_piece(elf, (Bytes){(uint8_t *)header, sizeof *header}, 1);
    for (uint32_t index = 1; index < count; index++) {
        ElfSection *section = &elf->sections.items[index];
        if (index != elf->code_section) {
            section->offset = add_piece(elf, section->bytes, DATA_ALIGNMENT);
        }
    }
    *header = (ElfHeader){
        .magic = ELF_MAGIC,
        .file_class = ELF_CLASS_64,
        .byte_order = ELF_LITTLE_ENDIAN,
        .header_version = ELF_VERSION,
        .type = ELF_RELOCATABLE,
        .machine = elf_machine(elf->target),
        .version = ELF_VERSION,
        .section_headers_offset =
            add_piece(elf, (Bytes){(uint8_t *)headers, count * sizeof *headers}, DATA_ALIGNMENT),
        .header_size = sizeof *header,
        .section_header_size = sizeof *headers,
        .section_header_count = (uint16_t)count,
        .names_section = (uint16_t)names,
    };
    ElfSection *code = &elf->sections.items[elf->code_section];
    code->offset =
        elf->code_is_in_memory ? elf->size : add_piece(elf, code->bytes, elf->code_alignment);
    describe_sections(elf, headers, symbols, names);
}

void elf_copy(const ElfFile *elf, uint8_t *destination) {
    for (uint32_t index = 0; index < elf->pieces.count; index++) {
        Bytes piece = elf->pieces.items[index];
        memcpy(destination, piece.data, piece.size);
        destination += piece.size;
    }
}
