// Engines and modules: what the stores of many threads share. Both count their holders.
#pragma once

#include "runtime/compile/compile.h"
#include "runtime/data_image.h"
#include "runtime/type_registry.h"
#include "wasm/abi/instance_layout.h"

struct wm_engine {
    atomic_size_t holders;
    CompileSettings settings;  // owns its cache folder's name
    bool has_automatic_bounds; // a memory may go without the guards that `settings` ask for
    bool allows_precompiled;
    bool stresses_collector;
    bool uses_huge_pages;
    _Atomic(uint64_t) store_count; // of all that were ever made
    TypeRegistry types;
    pthread_mutex_t twin_lock; // held while a twin is compiled
    ForkGuard fork_guard;
    ReservationPool memories; // guarded ones, closed
    ReservationPool stacks;   // open above their guards
};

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
    uint32_t caller_memory; // the one that host functions see
    DataImage data_image;
    // Instances whose memories lack guards run a twin, which has explicit bounds. It belongs to the
    // module that the host sees, which is its origin.
    _Atomic(wm_module *) twin;
    wm_module *origin; // itself, unless this is a twin
};

wm_engine *engine_hold(wm_engine *engine);

// Takes over `compiled`, also when it fails. If that is null, it gives `error`.
wm_error *module_adopt(wm_engine *engine, CompiledModule *compiled, Error *error,
                       wm_module **module);

// The module's twin, which is compiled when it is first asked for. It lasts as long as the module.
wm_error *module_twin(wm_module *module, wm_module **twin);

// The declared type of something in one of the module's index spaces.
wm_extern_type module_extern_type(const wm_module *module, ExternKind kind, uint32_t index);

// A copy from malloc, as the compiler takes its input; its data is null if memory is short.
Bytes copy_binary(const void *bytes, size_t size);
