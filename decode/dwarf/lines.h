// The source lines of a module's instructions, from its DWARF line tables of versions 2 to 5.
//
// Debug sections never make a module invalid. A table with a fault gives the sequences before it.
#pragma once

#include "wasm/module.h"
#include "wasm/support/text.h"

// Any part may be empty, and each is valid UTF-8. An absolute one cancels those before it.
typedef struct SourceFile {
    Name root; // where the compiler ran
    Name folder;
    Name name;
} SourceFile;

// It holds from its offset up to that of the next row.
typedef struct LineRow {
    uint32_t offset; // in the module
    uint32_t file;
    uint32_t line; // 0 where there is none
    uint32_t column : 31;
    uint32_t ends_prologue : 1;
} LineRow;

// The files that one unit numbers.
typedef struct UnitFiles {
    uint32_t program; // its offset in .debug_line
    uint32_t first;
    uint32_t count;
} UnitFiles;

typedef struct LineTable {
    VECTOR(SourceFile) files;
    VECTOR(UnitFiles) units; // by rising offset
    VECTOR(LineRow) rows;    // by rising offset
} LineTable;

// It points into the module's bytes. Only a lack of memory is raised.
LineTable decode_line_table(Arena *arena, const Module *module);

// Null if the instruction has no line.
const LineRow *line_table_find(const LineTable *table, uint32_t offset);

// The same, but an instruction with no line takes that of one just before it, from `start` on.
const LineRow *line_table_find_near(const LineTable *table, uint32_t start, uint32_t offset);

// The file that has this number in the program at that offset, or NO_INDEX.
uint32_t line_table_file(const LineTable *table, uint64_t program, uint64_t number);

// Escaped. Without `from_root` the path is as the compiler was given it.
void print_source_path(Text *text, const SourceFile *file, bool from_root);
