// The functions that a component exports: finds one by the name that a user gives, and lists them.
#pragma once

#include "runtime/cli/options.h"
#include "wasmunch_component.h"

typedef struct CliExport {
    wm_name interface; // empty if it is exported by itself
    wm_name name;
    const wm_component_type *type;
    const wm_component_type *scope; // the interface's type, or that of all exports
} CliExport;

// `wanted` is the function's own name, or that after its interface and a "." or "#". The interface
// may lack its package and its version, and the version may come last. False comes after a message.
bool cli_find_export(const char *path, const wm_component *component, wm_name wanted,
                     CliExport *found);
// The `run` of the newest wasi:cli/run that is known. False comes after a message.
bool cli_find_command(const CliOptions *options, wm_component *component, CliExport *found);
// As in WIT, to standard error, and cut if it is long.
void cli_print_signature(const wm_component *component, const CliExport *export);
