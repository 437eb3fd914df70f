// Tells gdb and perf of a module's code.
#pragma once

#include "emit/link.h"
#include "wasm/module.h"
#include "wasm/names.h"
#include "wasm/support/error.h"

// debugger.c: gdb's interface for code that is made at run time.

typedef struct DebuggerEntry DebuggerEntry;

// The image must have debug information, and be ready to run. Null on failure.
DebuggerEntry *debugger_add_code(const Module *module, const Image *image, Error *error);
// Takes null too.
void debugger_remove_code(DebuggerEntry *entry);

// profiler.c: the files from which perf learns the names of such code.

typedef enum ProfileFormat {
    PROFILE_NONE,
    PROFILE_PERFMAP,
    PROFILE_JITDUMP,
} ProfileFormat;

bool profiler_add_code(ProfileFormat format, Demangler *demangler, const Module *module,
                       const Image *image, Error *error);
