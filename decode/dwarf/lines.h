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
    uint32_t column;
} LineRow;

typedef struct LineTable {
    VECTOR(SourceFile) files;
    VECTOR(LineRow) rows; // by rising offset
} LineTable;

// It points into the module's bytes. Only a lack of memory is raised.
LineTable decode_line_table(Arena *arena, const Module *module);

// Null if the instruction has no line.
const LineRow *line_table_find(const LineTable *table, uint32_t offset);

// The same, but an instruction with no line takes that of one just before it, from `start` on.
const LineRow *line_table_find_near(const LineTable *table, uint32_t start, uint32_t offset);

// Escaped. Without `from_root` the path is as the compiler was given it.
void print_source_path(Text *text, const SourceFile *file, bool from_root);
