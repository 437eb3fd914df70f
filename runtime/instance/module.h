// A module as the host holds it: its code, with what every instantiation needs. Any thread may use
// it.
#pragma once

#include "runtime/instance/data_image.h"
#include "runtime/instance/engine.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/table_image.h"
#include "wasm/abi/instance_layout.h"

struct wm_module {
    atomic_size_t holders;
    wm_engine *engine;
    CompiledModule *compiled;
    const Module *decoded;
    Arena arena; // of all that follows
    const InstanceLayout *layout;
    const CanonicalType **types;
    wm_extern_type *import_types;
    wm_extern_type *export_types;
    wm_extern_type *global_types; // a module may have thousands, and each instance needs them
    uint32_t caller_memory;       // the one that host functions see
    DataImage data_image;
    TableImage table_image;
    // Instances whose memories lack guards run a twin, which has explicit bounds. It belongs to the
    // module that the host sees, which is its origin.
    _Atomic(wm_module *) twin;
    wm_module *attached; // likewise for attached instances; only a wm_compiler's module has one
    wm_module *origin;   // itself, unless this is one of those two
};

// It lives until the last of its holders releases it.
wm_module *module_hold(wm_module *module);
void module_release(wm_module *module);

// Takes over `compiled`, also when it fails. If that is null, it gives `error`.
wm_error *module_adopt(wm_engine *engine, CompiledModule *compiled, Error *error,
                       wm_module **module) SHARED_AS(module_adopt);

// The module's twin, which is compiled when it is first asked for. It lasts as long as the module.
wm_error *module_twin(wm_module *module, wm_module **twin);

// The declared type of something in one of the module's index spaces.
wm_extern_type module_extern_type(const wm_module *module, ExternKind kind, uint32_t index);

// A copy from malloc, as the compiler takes its input; its data is null if memory is short.
Bytes copy_binary(const void *bytes, size_t size) SHARED_AS(copy_binary);
