// Modules with their machine code: compiled, loaded from a file, or compiled as they run.
//
// A CompiledModule owns the binary, the decoded module and the code. Once it has code, any number
// of threads may use it. Functions that can fail set `error` and give null or false; none raises.
#pragma once

#include "decode/body/guidance.h"
#include "decode/dwarf/lines.h"
#include "emit/link.h"
#include "runtime/compile/supervisor.h"
#include "runtime/compile/tools/tools.h"
#include "runtime/platform/code_pages.h"
#include "wasm/module.h"
#include "wasm/support/error.h"

typedef struct CompiledModule CompiledModule;

// Each module takes a copy. All zeros but for the target is the default.
typedef struct CompileSettings {
    CompileOptions options;
    FeatureSet disabled_features; // they refuse a module, and never change its code
    unsigned jobs;                // 0: one for each core
    CompileLimits limits;         // of each call of the functions below
    bool stats;
    bool uses_huge_pages;
    bool records_hints; // a module makes a recording, unless `options` gives it another's
    ProfileFormat profile;
    Demangler *demangler;     // or null; for backtraces and profiles
    const char *cache_folder; // or null; read only until the module has code
    uint64_t cache_limit;     // in bytes
    // If not null, functions may be compiled when they are first called. Such a call arrives here
    // instead, with its arguments and return address in place, and the function's index in r11 or
    // x16. The routine asks compiled_module_demand for the code, and jumps there.
    const void *first_call;
    uint64_t eager_limit; // a module with no more bytes of bodies is compiled whole all the same
} CompileSettings;

// Memory that several modules lie in. The record is from malloc, and goes with the last holder.
typedef struct SharedPages {
    atomic_size_t holders;
    Reservation pages;
    void *block; // from malloc, in place of `pages`
    // Those modules, decoded already, by rising address. Whoever compiles or validates one takes it
    // from here and adds to it, so that may happen only once for each.
    Module **modules;
    uint32_t module_count;
    Arena arena; // of those and of any generated binaries, once their maker has gone
} SharedPages;

// The index of the module that starts there, or NO_INDEX.
static inline uint32_t find_shared_module(const SharedPages *shared, const uint8_t *start) {
    uint32_t index = 0;
    for (uint32_t count = shared->module_count; count > 1; count -= count / 2) {
        uintptr_t middle = (uintptr_t)shared->modules[index + (count / 2)]->bytes.data;
        index += middle <= (uintptr_t)start ? count / 2 : 0;
    }
    return shared->module_count > 0 && shared->modules[index]->bytes.data == start ? index
                                                                                   : NO_INDEX;
}

// Takes null too.
void shared_pages_release(SharedPages *shared) SHARED_AS(shared_pages_release);

// Gives up a binary as the next function takes it over.
void binary_release(Bytes binary, SharedPages *home);

// Decodes and validates a module, and gives it code. Code for another target can be saved but not
// run. Also when it fails, it takes over one holder of the `home` that `binary` lies in, or without
// one the binary, which is then from malloc.
// `supervisor` is that of a compilation which has begun already, or null.
CompiledModule *compiled_module_new(const CompileSettings *settings, Bytes binary,
                                    SharedPages *home, Supervisor *supervisor, Error *error);
void compiled_module_free(CompiledModule *compiled);

// The two halves of compiled_module_new. If the second fails the module is as it was before.
CompiledModule *compiled_module_validate(const CompileSettings *settings, Bytes binary,
                                         Error *error);
// The first, as part of a compilation that has begun already.
CompiledModule *compiled_module_validate_under(const CompileSettings *settings, Bytes binary,
                                               SharedPages *home, Supervisor *supervisor,
                                               Error *error);
bool compiled_module_compile(CompiledModule *compiled, const atomic_bool *cancel, Error *error);

// Safe while another thread gives it code.
bool compiled_module_has_code(const CompiledModule *compiled);

// ---- Recording hints ----------------------------------------------------------------------------

// `callee` is the place of its FunctionContext in the instance. Any thread may call it.
void recording_count_callee(struct Recording *recording, uint32_t call, uint32_t callee);
// The binary of a module that has a recording of its own, with hints from that. It is from malloc.
Bytes compiled_module_with_hints(const CompiledModule *compiled, Error *error);

// ---- For attached instances ---------------------------------------------------------------------

// The same module for instances whose state another engine owns. It must not outlive `validated`.
// It compiles nothing by itself: a function that has not been installed leads to `first_call`.
CompiledModule *compiled_module_for_attaching(const CompiledModule *validated,
                                              const void *first_call, Error *error);
// Compiles one of its functions on this thread, and keeps nothing. The result is one block for
// `free`. `cancel`, here and above, may be null.
FunctionCode *compiled_module_compile_function(const CompiledModule *compiled, uint32_t function,
                                               Guidance *guidance, const atomic_bool *cancel,
                                               Error *error);
// Gives it slots, stubs and room for code, unless it has them.
bool compiled_module_open(CompiledModule *compiled, Error *error);
// Adds the code to a module that is open, and gives its address. Calls of the function lead there
// from now on, unless it starts at a loop.
const void *compiled_module_install(CompiledModule *compiled, uint32_t function,
                                    const FunctionCode *code, bool starts_at_loop, Error *error);
// The code that calls of the function lead to; null until there is some.
const void *compiled_module_installed(const CompiledModule *compiled, uint32_t function);

// ---- Questions ----------------------------------------------------------------------------------

const Module *compiled_module_module(const CompiledModule *compiled);
// What the code was compiled with. A loaded file may be metered, or check bounds, unasked.
const CompileOptions *compiled_module_options(const CompiledModule *compiled);
// Lines for people; empty unless the settings asked for them.
const char *compiled_module_stats(const CompiledModule *compiled);

// ---- Running ------------------------------------------------------------------------------------

// Where to call a function that has a body. Until it is compiled this is a stub that always leads
// to `first_call`, so whoever keeps the address should replace it by the one demanded.
const void *compiled_module_entry(const CompiledModule *compiled, uint32_t function);
// The function's own code, compiled now if need be. It needs a host's stack. It gives up with
// ERROR_CANCELLED once `interruptions` is not zero.
const void *compiled_module_demand(CompiledModule *compiled, uint32_t function,
                                   const _Atomic(uint8_t) *interruptions, Error *error);

// The addresses that hold all of the module's code and stubs, now and later.
Bytes compiled_module_code(const CompiledModule *compiled);

// Safe in a signal handler. False outside the module's code. A stub counts as the first instruction
// of its function. A return address is always inside the function that made the call.
bool compiled_module_locate(const CompiledModule *compiled, uintptr_t address, CodePoint *point);

// The module's source lines, which are read when first asked for. Null if there is no memory.
const LineTable *compiled_module_lines(CompiledModule *compiled);

Demangler *compiled_module_demangler(const CompiledModule *compiled);
