// Debug information: DWARF 5 for the machine code, with lines, inlined calls, locals and frames.
//
// Each function gets a compilation unit of its own, which is written as the function is compiled
// and holds no address until it is linked. docs/emit.md tells the whole story.
#pragma once

#include "decode/dwarf/program.h"
#include "emit/debug/description.h"
#include "emit/debug_sections.h"
#include "emit/emit.h"
#include "wasm/abi/instance_layout.h"
#include "wasm/ssa/ssa.h"

enum {
    DEBUG_TYPE_COUNT = SSA_REF + 1
};

// What all the functions of a module share.
typedef struct DebugContext {
    const Module *module;
    TargetId target;
    const InstanceLayout *layout;
    LineTable lines;
    SourceProgram source;
    DebugSections shared;             // what comes before the units of the functions
    uint32_t types[DEBUG_TYPE_COUNT]; // by SsaType: the offset of its entry
    // Set if the source has functions. Offsets are in .debug_info.
    EntryId *definitions;   // by entry: itself, or for a type's declaration what it declares
    IndexVector namesakes;  // in order: the global variables whose name another has too
    uint8_t *type_facts;    // by entry; source_types.c's own
    uint32_t *type_offsets; // by entry and TypeView, or 0
    uint32_t *unit_offsets; // by unit of the source
} DebugContext;

const DebugContext *debug_context_new(Arena *arena, const Module *module,
                                      const InstanceLayout *layout, TargetId target);

// Starts the sections of the module, to which linking adds the units.
void debug_sections_open(DebugSections *sections, Arena *arena, const DebugContext *context);

// The function's part of each section, as one run of bytes with no pointers in it. Its SSA must
// have notes, and its code origins. It lives in the function's arena.
//
// It has at most `budget` bytes, and as much again for the source's variables, besides what is
// linear in the code and in the source's entries. For that, or if the arena's budget is
// spent, it does without locals and inlined calls, and then without the source's lines.
Bytes debug_unit_of(const DebugContext *context, const MachineFunction *function,
                    const FunctionCode *code, size_t budget, CompileCounters *counters);
// The same for a function on the plain path.
Bytes debug_unit_of_outline(const DebugContext *context, uint32_t function, Outline *outline,
                            const FunctionCode *code, size_t budget);
