// An engine: the settings, types and spare address space that the stores of many threads share.
#pragma once

#include "runtime/compile/compile.h"
#include "runtime/types/registry.h"

struct wm_engine {
    atomic_size_t holders;
    CompileSettings settings;  // owns its cache folder's name
    bool has_automatic_bounds; // a memory may go without the guards that `settings` ask for
    bool allows_precompiled;
    bool stresses_collector;
    _Atomic(uint64_t) store_count; // of all that were ever made
    TypeRegistry types;
    Lock twin_lock; // held while a twin is compiled
    ForkGuard fork_guard;
    ReservationPool memories; // guarded ones, closed
    ReservationPool stacks;   // open above their guards
};

// It lives until the last of its holders releases it.
wm_engine *engine_hold(wm_engine *engine) SHARED_AS(engine_hold);
void engine_release(wm_engine *engine);
