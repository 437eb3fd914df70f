// Debug information: DWARF 5 for the machine code, with lines, inlined calls, locals and frames.
//
// Each function gets a compilation unit of its own, which is written as the function is compiled
// and holds no address until it is linked. docs/emit.md tells the whole story.
#pragma once

#include "decode/dwarf/lines.h"
#include "emit/debug/description.h"
#include "emit/debug_sections.h"
#include "emit/emit.h"
#include "wasm/ssa/ssa.h"

enum {
    DEBUG_TYPE_COUNT = SSA_REF + 1
};

// What all the functions of a module share.
typedef struct DebugContext {
    const Module *module;
    TargetId target;
    LineTable lines;
    uint32_t types[DEBUG_TYPE_COUNT]; // by SsaType: the offset of its entry
} DebugContext;

const DebugContext *debug_context_new(Arena *arena, const Module *module, TargetId target);

// The function's part of each section, as one run of bytes with no pointers in it. Its SSA must
// have notes, and its code origins. It lives in the function's arena.
//
// It has at most `budget` bytes, or is linear in the code. For that, or if the arena's budget is
// spent, it does without locals and inlined calls, and then without the source's lines.
Bytes debug_unit_of(const DebugContext *context, const MachineFunction *function,
                    const FunctionCode *code, size_t budget, CompileCounters *counters);
// The same for a function on the plain path.
Bytes debug_unit_of_outline(const DebugContext *context, uint32_t function, Outline *outline,
                            const FunctionCode *code, size_t budget);
