// Function bodies: validates one, and builds its SSA.
//
// Every function allocates only from the arena it is given and raises on that arena's error, so
// call it under error_catch. Any number of threads may work on the bodies of one module at once,
// each with its own arena. A function index counts imports, and must name a function with a body.
#pragma once

#include "decode/body/guidance.h"
#include "decode/ssa/superblocks.h"
#include "wasm/module.h"
#include "wasm/options.h"
#include "wasm/support/arena.h"

// Validates one body. Nothing that it allocates is needed afterwards.
void validate_function(Arena *scratch, const Module *module, uint32_t function);

// Validates them all on this thread, resetting `scratch` as it goes, and sets bodies_are_valid.
void validate_functions(Arena *scratch, Module *module);

// Validates one body and builds its SSA. `guidance` may be null. With it, the code must be for an
// attached instance, and have no debug information.
SsaFunction *decode_function(Arena *arena, const Module *module, uint32_t function,
                             const CompileOptions *options, Guidance *guidance);

// An instruction that a recording counts: a branch, a br_table, a call or a loop.
typedef struct CountedSite {
    uint32_t offset; // in the module
    Opcode opcode;
    uint32_t way_count; // each has a counter, from that of the offset on
} CountedSite;

typedef struct CountedSites {
    const CountedSite *items;
    uint32_t count;
} CountedSites;

// The body must be valid.
CountedSites list_sites(Arena *arena, const Module *module, uint32_t function);

typedef struct SuperblockOutput {
    Arena *arena; // is reset for each superblock
    SuperblockSink *sink;
    void *context;
    SsaNotes *notes; // or null. It is given the variables, which are all in the frame
} SuperblockOutput;

// Builds a valid body by the plain path. Gives the number of slots in its frame.
uint32_t decode_superblocks(Arena *arena, const Module *module, uint32_t function,
                            const CompileOptions *options, const SuperblockOutput *output);
