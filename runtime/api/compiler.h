// What the files about compiling for another engine share.
#pragma once

#include "runtime/instance/module.h"

struct wm_compiler {
    wm_module *module; // has no code until it is finished; its `attached` gets what is installed
    wm_extern_type *types[EXTERN_KIND_COUNT]; // but for functions
    atomic_bool is_cancelled;
    Lock finishing;
    ForkGuard fork_guard;
    bool is_finished;
};

struct wm_code {
    wm_module *module;
    uint32_t index; // of the function
    bool starts_at_loop;
    uint32_t entry_value_count;
    _Atomic(const void *) address; // once it is installed
    FunctionCode *function;
    size_t site_count;
    wm_site sites[];
};

// Takes over `function`, also when it fails.
wm_error *code_new(wm_module *module, uint32_t index, const Guidance *guidance,
                   FunctionCode *function, wm_code **code);

// Gives the module's `attached` its slots and stubs, unless it has them.
wm_error *open_for_attaching(wm_module *module);
