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
    IndexVector files; // of the module's line table, by their number in the unit less one
} UnitWriter;

// Hosts and targets are all little-endian.
static inline void put_fixed(Output *output, uint64_t value, size_t size) {
    memcpy(VECTOR_EXTEND(output->arena, &output->bytes, size), &value, size);
}

static inline void put_byte(Output *output, unsigned byte) {
    VECTOR_PUSH(output->arena, &output->bytes, (uint8_t)byte);
}

static inline void put_unsigned(Output *output, uint64_t value) {
    if (value < 1 << 7) {
        put_byte(output, value);
    } else if (value < 1 << 14) {
        put_byte(output, value | 0x80);
        put_byte(output, value >> 7);
    } else {
        bytes_append_unsigned_leb(output->arena, &output->bytes, value);
    }
}

static inline void put_signed(Output *output, int64_t value) {
    bytes_append_signed_leb(output->arena, &output->bytes, value);
}

static inline void put_string(Output *output, const char *string) {
    bytes_append(output->arena, &output->bytes, string, strlen(string) + 1);
}

static inline void patch_offset(Output *output, uint32_t place, uint32_t value) {
    memcpy(output->bytes.items + place, &value, sizeof value);
}

// Leaves room for the length of what follows, up to end_length. Gives its place.
static inline uint32_t begin_length(Output *output) {
    put_fixed(output, 0, OFFSET_SIZE);
    return output->bytes.count - OFFSET_SIZE;
}

static inline void end_length(Output *output, uint32_t place) {
    patch_offset(output, place, output->bytes.count - place - OFFSET_SIZE);
}

// An address in the function, or an offset in the unit's part of another section.
static inline void put_reference(UnitWriter *writer, DebugSection section, DebugSection target,
                                 uint32_t offset) {
    Output *output = &writer->sections[section];
    writer->header.fixups[writer->header.fixup_count++] =
        (Fixup){section, output->bytes.count, target};
    put_fixed(output, offset, target == DEBUG_CODE ? ADDRESS_SIZE : OFFSET_SIZE);
}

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
// The program is written first, to find the files. Its header must wait until no more are added.
Output make_line_program(UnitWriter *writer);
void write_line_table(UnitWriter *writer, const Output *program);
// The name and the folder of the unit.
void put_unit_paths(const UnitWriter *writer, Output *output);

// lists.c
enum {
    LISTS_HEADER_SIZE = 12
};

// Gives, by variable, the index of its list or NO_INDEX.
uint32_t *write_location_lists(UnitWriter *writer);
// The list of each inlined scope has the scope's number less one.
void write_range_lists(UnitWriter *writer);

// entries.c
void write_abbreviations(Output *output);
// The first unit of a module, which holds the types. Gives the offsets of their entries.
void write_type_unit(Output *output, uint32_t *types);
void write_entries(UnitWriter *unit, const uint32_t *location_lists);
