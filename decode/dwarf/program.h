// The source program of a module: its DWARF entries, and which of them describes each instruction.
#pragma once

#include "decode/dwarf/entries.h"
#include "decode/dwarf/lines.h"

typedef struct SourceFunction {
    EntryId entry;
    // If it keeps parameters in the guest's stack, the offset in the module by which they are
    // there.
    uint32_t prologue_end;
} SourceFunction;

typedef struct SourceProgram {
    EntryTree tree;
    SourceFunction *functions; // by index; null if there are no entries, or there is no memory
    // By byte of the code section: the innermost function, lexical block or inlined call. The
    // parent of either of the last two is again one of the three.
    EntryId *scopes;
    uint32_t code_offset;
    uint32_t code_size;
} SourceProgram;

// It points into the module's bytes. Only a lack of memory is raised.
SourceProgram decode_source_program(Arena *arena, const Module *module, const LineTable *lines);

static inline SourceFunction source_function(const SourceProgram *program, uint32_t function) {
    return program->functions == NULL ? (SourceFunction){0} : program->functions[function];
}

static inline EntryId source_scope_at(const SourceProgram *program, uint32_t offset) {
    uint32_t index = offset - program->code_offset;
    return index < program->code_size ? program->scopes[index] : 0;
}
