// Reads DWARF's units and values, and the one entry of .debug_info that a line table needs.
#include "decode/dwarf/reader.h"

enum {
    LONGEST_PATH = 1024,
    // A unit's abbreviation is looked for in this many bytes of its table, which units may share.
    LONGEST_ABBREVIATION_SEARCH = 1 << 12,
};

#define LENGTH_OF_64_BIT_UNIT UINT32_MAX

Bytes dwarf_section(const Module *module, const char *name) {
    const CustomSection *section = module_find_custom_section(module, name);
    return section == NULL ? (Bytes){module->bytes.data, 0} : section->contents;
}

Reader dwarf_read_unit(Reader *section, DwarfContext *context) {
    uint64_t length = read_fixed(section, sizeof(uint32_t));
    context->offset_size = length == LENGTH_OF_64_BIT_UNIT ? sizeof(uint64_t) : sizeof(uint32_t);
    if (length == LENGTH_OF_64_BIT_UNIT) {
        length = read_fixed(section, sizeof(uint64_t));
    }
    Bytes unit = {read_bytes(section, length, "a unit"), length};
    return reader_of(section->file, unit, section->error);
}

static Name path_at(Bytes section, uint64_t offset) {
    if (offset >= section.size) {
        return (Name){0};
    }
    const uint8_t *start = section.data + offset;
    const uint8_t *end = memchr(start, '\0', MIN(section.size - offset, LONGEST_PATH));
    Name path = {start, end == NULL ? 0 : (size_t)(end - start)};
    return is_utf8(path) ? path : (Name){0};
}

// Its number is its length.
static DwarfValue read_string(Reader *reader) {
    Bytes rest = {reader->next, reader_remaining(reader)};
    const uint8_t *end = rest.size == 0 ? NULL : memchr(rest.data, 0, rest.size);
    size_t length = end == NULL ? rest.size : (size_t)(end - rest.data);
    read_bytes(reader, length + 1, "a string");
    return (DwarfValue){length, path_at(rest, 0)};
}

static DwarfValue skip(Reader *reader, uint64_t size) {
    read_bytes(reader, size, "a value");
    return (DwarfValue){0};
}

DwarfValue dwarf_read_value(Reader *reader, const DwarfContext *context, uint64_t form) {
    switch (form) {
    case DW_FORM_string:
        return read_string(reader);
    case DW_FORM_strp:
    case DW_FORM_line_strp: {
        Bytes section = form == DW_FORM_strp ? context->strings : context->line_strings;
        return (DwarfValue){.string = path_at(section, read_fixed(reader, context->offset_size))};
    }
    case DW_FORM_data1:
    case DW_FORM_flag:
        return (DwarfValue){.number = read_fixed(reader, sizeof(uint8_t))};
    case DW_FORM_data2:
        return (DwarfValue){.number = read_fixed(reader, sizeof(uint16_t))};
    case DW_FORM_data4:
        return (DwarfValue){.number = read_fixed(reader, sizeof(uint32_t))};
    case DW_FORM_data8:
        return (DwarfValue){.number = read_fixed(reader, sizeof(uint64_t))};
    case DW_FORM_sec_offset:
        return (DwarfValue){.number = read_fixed(reader, context->offset_size)};
    case DW_FORM_udata:
        return (DwarfValue){.number = read_u64(reader)};
    case DW_FORM_sdata:
        return (DwarfValue){.number = (uint64_t)read_integer(reader, 64)};
    case DW_FORM_addr:
        return skip(reader, context->address_size);
    case DW_FORM_data16:
        return skip(reader, 2 * sizeof(uint64_t));
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return skip(reader, read_u64(reader));
    default:
        MALFORMED(reader, reader->next, "unexpected form");
    }
}

typedef struct RootReader {
    Arena *arena;
    DwarfContext context;
    Reader units;
    Bytes abbreviations;
    UnitRoots roots;
} RootReader;

// Gives a reader of its pairs of attribute and form.
static Reader find_abbreviation(const RootReader *roots, uint64_t table, uint64_t code) {
    Reader reader = reader_of(roots->abbreviations, roots->abbreviations, roots->units.error);
    read_bytes(&reader, table, "an abbreviation");
    reader.end = reader.next + MIN(reader_remaining(&reader), LONGEST_ABBREVIATION_SEARCH);
    for (;;) {
        bool is_found = read_u64(&reader) == code;
        read_u64(&reader); // the tag
        read_byte(&reader, "whether it has children");
        if (is_found) {
            return reader;
        }
        while (read_u64(&reader) != 0) {
            read_u64(&reader);
        }
        read_u64(&reader);
    }
}

static void read_root(void *context) {
    RootReader *roots = context;
    Reader unit = dwarf_read_unit(&roots->units, &roots->context);
    if (read_fixed(&unit, sizeof(uint16_t)) >= 5) {
        return;
    }
    uint64_t table = read_fixed(&unit, roots->context.offset_size);
    roots->context.address_size = read_byte(&unit, "an address size");
    Reader abbreviation = find_abbreviation(roots, table, read_u64(&unit));
    UnitRoot found = {.line_table = NO_INDEX};
    while (found.line_table == NO_INDEX || found.root.size == 0) {
        uint64_t attribute = read_u64(&abbreviation);
        uint64_t form = read_u64(&abbreviation);
        if (attribute == 0) {
            return;
        }
        if (form != DW_FORM_flag_present) {
            DwarfValue value = dwarf_read_value(&unit, &roots->context, form);
            found.line_table = attribute == DW_AT_stmt_list ? value.number : found.line_table;
            found.root = attribute == DW_AT_comp_dir ? value.string : found.root;
        }
    }
    VECTOR_PUSH(roots->arena, &roots->roots, found);
}

UnitRoots dwarf_read_roots(Arena *arena, const Module *module, DwarfContext context) {
    Error ignored;
    error_init(&ignored);
    Bytes section = dwarf_section(module, ".debug_info");
    RootReader roots = {
        .arena = arena,
        .context = context,
        .units = reader_of(section, section, &ignored),
        .abbreviations = dwarf_section(module, ".debug_abbrev"),
    };
    // A unit with a fault is passed over, as long as its length can be trusted.
    while (reader_remaining(&roots.units) > 0) {
        const uint8_t *start = roots.units.next;
        if (!error_catch(&ignored, read_root, &roots) &&
            roots.units.next <= start + sizeof(uint32_t)) {
            break;
        }
    }
    return roots.roots;
}
