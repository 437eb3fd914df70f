// The primitives of a module's DWARF, for the line table's reader.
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
} DwarfValue;

// The folder in which the unit with that line table was compiled.
typedef struct UnitRoot {
    uint32_t line_table; // its offset in .debug_line
    Name root;
} UnitRoot;

typedef VECTOR(UnitRoot) UnitRoots;

// Empty if the module has none of that name.
Bytes dwarf_section(const Module *module, const char *name);

// Takes the next unit off the section, and sets the context's offset size.
Reader dwarf_read_unit(Reader *section, DwarfContext *context);

DwarfValue dwarf_read_value(Reader *reader, const DwarfContext *context, uint64_t form);

// From the first entry of each unit of .debug_info, in their order. Only tables before version 5
// need it.
UnitRoots dwarf_read_roots(Arena *arena, const Module *module, DwarfContext context);
