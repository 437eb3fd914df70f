// The primitives of a module's DWARF, for the readers of its lines and its entries.
#pragma once

#include "decode/module/reader.h"
#include "wasm/dwarf.h"
#include "wasm/support/vector.h"

// What reading a value needs to know.
typedef struct DwarfContext {
    Bytes strings;      // .debug_str
    Bytes line_strings; // .debug_line_str
    unsigned offset_size;
    unsigned address_size;
} DwarfContext;

typedef struct DwarfValue {
    uint64_t number;
    Name string; // empty unless it is one, in UTF-8, and short enough for a path
    Bytes block;
} DwarfValue;

// Those of decode/module/reader.h, out of line. No message of theirs is ever shown.
const uint8_t *dwarf_read_bytes(Reader *reader, size_t size);
uint8_t dwarf_read_byte(Reader *reader);
uint64_t dwarf_read_fixed(Reader *reader, size_t size);
uint64_t dwarf_read_number(Reader *reader);

// Empty if the module has none of that name.
Bytes dwarf_section(const Module *module, const char *name);

// Takes the next unit off the section, and sets the context's offset size.
Reader dwarf_read_unit(Reader *section, DwarfContext *context);

// Empty unless it is as a DwarfValue's must be.
Name dwarf_string_at(Bytes section, uint64_t offset);

// An index is given as a number. Every form that is read here takes a byte or more.
DwarfValue dwarf_read_value(Reader *reader, const DwarfContext *context, uint64_t form);
