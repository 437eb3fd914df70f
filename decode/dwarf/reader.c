// Reads DWARF's units and values.
#include "decode/dwarf/reader.h"

enum {
    LONGEST_PATH = 1024,
};

#define LENGTH_OF_64_BIT_UNIT UINT32_MAX

const uint8_t *dwarf_read_bytes(Reader *reader, size_t size) {
    return read_bytes(reader, size, "a value");
}

uint8_t dwarf_read_byte(Reader *reader) {
    return *dwarf_read_bytes(reader, 1);
}

uint64_t dwarf_read_fixed(Reader *reader, size_t size) {
    return read_fixed(reader, size);
}

uint64_t dwarf_read_number(Reader *reader) {
    return read_u64(reader);
}

Bytes dwarf_section(const Module *module, const char *name) {
    const CustomSection *section = module_find_custom_section(module, name);
    return section == NULL ? (Bytes){module->bytes.data, 0} : section->contents;
}

Reader dwarf_read_unit(Reader *section, DwarfContext *context) {
    uint64_t length = dwarf_read_fixed(section, sizeof(uint32_t));
    context->offset_size = length == LENGTH_OF_64_BIT_UNIT ? sizeof(uint64_t) : sizeof(uint32_t);
    if (length == LENGTH_OF_64_BIT_UNIT) {
        length = dwarf_read_fixed(section, sizeof(uint64_t));
    }
    Bytes unit = {dwarf_read_bytes(section, length), length};
    return reader_of(section->file, unit, section->error);
}

Name dwarf_string_at(Bytes section, uint64_t offset) {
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
    dwarf_read_bytes(reader, length + 1);
    return (DwarfValue){.number = length, .string = dwarf_string_at(rest, 0)};
}

static DwarfValue read_block(Reader *reader, uint64_t size) {
    return (DwarfValue){.block = {dwarf_read_bytes(reader, size), size}};
}

// Of a form that is a number of a fixed size, or else 0.
static size_t size_of_form(const DwarfContext *context, uint64_t form) {
    switch (form) {
    case DW_FORM_data1:
    case DW_FORM_flag:
        return sizeof(uint8_t);
    case DW_FORM_data2 ... DW_FORM_data8:
        return sizeof(uint16_t) << (form - DW_FORM_data2);
    case DW_FORM_ref1 ... DW_FORM_ref8:
        return sizeof(uint8_t) << (form - DW_FORM_ref1);
    case DW_FORM_ref_sig8:
        return sizeof(uint64_t);
    case DW_FORM_strx1 ... DW_FORM_addrx4:
        return 1 + (form - DW_FORM_strx1) % (DW_FORM_addrx1 - DW_FORM_strx1);
    case DW_FORM_ref_addr:
    case DW_FORM_sec_offset:
        return context->offset_size;
    case DW_FORM_addr:
        return MIN(context->address_size, sizeof(uint64_t));
    default:
        return 0;
    }
}

DwarfValue dwarf_read_value(Reader *reader, const DwarfContext *context, uint64_t form) {
    size_t size = size_of_form(context, form);
    if (size != 0) {
        return (DwarfValue){.number = dwarf_read_fixed(reader, size)};
    }
    switch (form) {
    case DW_FORM_string:
        return read_string(reader);
    case DW_FORM_strp:
    case DW_FORM_line_strp: {
        Bytes section = form == DW_FORM_strp ? context->strings : context->line_strings;
        return (DwarfValue){
            .string = dwarf_string_at(section, dwarf_read_fixed(reader, context->offset_size))};
    }
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
        return (DwarfValue){.number = dwarf_read_number(reader)};
    case DW_FORM_sdata:
        return (DwarfValue){.number = (uint64_t)read_signed(reader, 64)};
    case DW_FORM_data16:
        return read_block(reader, 2 * sizeof(uint64_t));
    case DW_FORM_block1:
        return read_block(reader, dwarf_read_byte(reader));
    case DW_FORM_block2:
    case DW_FORM_block4:
        return read_block(reader,
                          dwarf_read_fixed(reader, sizeof(uint16_t) << (form - DW_FORM_block2)));
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return read_block(reader, dwarf_read_number(reader));
    default:
        MALFORMED(reader, reader->next, "unexpected form");
    }
}
