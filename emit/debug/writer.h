// What the writers of DWARF's sections share.
#pragma once

#include "emit/debug/debug.h"
#include "emit/debug/description.h"
#include "wasm/dwarf.h"

enum {
    ADDRESS_SIZE = 8,
    OFFSET_SIZE = 4,
    MOST_FIXUPS = 7,
};

// Stands for a section in a fixup that takes the address of the function.
#define DEBUG_CODE DEBUG_SECTION_COUNT

// A number to which linking adds where the unit's part of `target` starts.
typedef struct Fixup {
    DebugSection section;
    uint32_t offset;
    DebugSection target;
} Fixup;

// The bytes of each section follow.
typedef struct UnitHeader {
    uint32_t sizes[DEBUG_SECTION_COUNT];
    uint32_t fixup_count;
    Fixup fixups[MOST_FIXUPS];
} UnitHeader;

// A section that is being written.
typedef struct Output {
    Arena *arena;
    ByteVector bytes;
} Output;

typedef struct UnitWriter {
    const DebugContext *context;
    const Description *description;
    Output sections[DEBUG_SECTION_COUNT];
    UnitHeader header;
    IndexVector files;           // of the module's line table, by their number in the unit less one
    const VariableRange *ranges; // the description's, by variable
    const uint32_t *first_ranges; // by variable, with one more for the end
    Output lists;                 // of locations, without the header and the table before them
    IndexVector list_starts;
    Output scratch[2];
    int64_t source_budget;
} UnitWriter;

// writer.c
void dwarf_put_fixed(Output *output, uint64_t value, size_t size);
void dwarf_put_byte(Output *output, unsigned byte);
void dwarf_put_unsigned(Output *output, uint64_t value);
void dwarf_put_signed(Output *output, int64_t value);
void dwarf_put_bytes(Output *output, Bytes bytes);
void dwarf_put_string(Output *output, const char *string);
void patch_offset(Output *output, uint32_t place, uint32_t value);
// Leaves room for the length of what follows, up to end_length. Gives its place.
uint32_t begin_length(Output *output);
void end_length(Output *output, uint32_t place);
// An address in the function, or an offset in the unit's part of another section.
void put_reference(UnitWriter *writer, DebugSection section, DebugSection target, uint32_t offset);

// frames.c
unsigned dwarf_register(TargetId target, Register reg);
void write_common_frame(Output *output, TargetId id);
void write_frame(UnitWriter *writer);

// lines.c
typedef struct UnitLine {
    uint32_t file; // its number in the unit
    uint32_t line; // 0 if there is none
} UnitLine;

// It makes one up if need be, since gdb puts no breakpoint in an inlined call that has no line.
UnitLine unit_line_of_call(UnitWriter *writer, uint32_t caller, uint32_t module_offset);
// The same for a call that the module's compiler inlined, whose entry has the line.
UnitLine unit_line_of_entry(UnitWriter *writer, EntryId call);
// The program is written first, to find the files. Its header must wait until no more are added.
Output make_line_program(UnitWriter *writer);
void write_line_table(UnitWriter *writer, const Output *program);
// The name and the folder of the unit.
void put_unit_paths(const UnitWriter *writer, Output *output);

// lists.c
enum {
    LISTS_HEADER_SIZE = 12
};

void put_literal(Output *output, uint64_t bits);
// Extends the low bits of the top of the stack, with DW_OP_shr or DW_OP_shra.
void put_extension(Output *output, unsigned bits, DwarfOperation shift);
void put_place(const UnitWriter *writer, Output *output, Place place, SsaType type);
// Pushes the integer that the variable holds. The bits above a formula's width are undefined.
void put_range_value(const UnitWriter *writer, Output *output, const VariableRange *range,
                     SsaType type);
void put_location(Output *output, CodeRange code, Bytes expression);
// Ends the one that `lists` has from `start` on. Gives its index, or NO_INDEX if it is empty.
uint32_t end_location_list(UnitWriter *writer, uint32_t start);
// Gives, by variable, the index of its list or NO_INDEX.
uint32_t *list_locals(UnitWriter *writer);
void write_location_lists(UnitWriter *writer);
// The list of each scope but the first has the scope's number less one.
void write_range_lists(UnitWriter *writer);

// entries.c
void write_abbreviations(Output *output);
// Gives the place of its length.
uint32_t begin_unit(Output *output, uint32_t abbreviations);
// The name goes between these two.
void begin_variable(Output *output, bool is_parameter, uint32_t list);
void end_variable(Output *output, uint32_t type, uint32_t list);
// The first unit of a module, which holds the types. Gives the offsets of their entries.
void write_type_unit(Output *output, uint32_t *types);
void write_entries(UnitWriter *unit, const uint32_t *location_lists);
