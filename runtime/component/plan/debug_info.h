// Joins the DWARF of a component's modules into that of one compiled file.
#pragma once

#include "emit/debug_sections.h"

// Appends the sections of a module whose code starts at that offset in the file's. `joined` starts
// zeroed. It raises on the arena's error.
void join_debug_sections(DebugSections *joined, Arena *arena, const DebugSections *module,
                         uint64_t code_offset);
