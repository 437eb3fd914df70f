// What lowering knows of a whole module. It is not changed once made, so threads may share it.
#pragma once

#include "wasm/abi/instance_layout.h"
#include "wasm/ssa/ssa.h"

#define SEVERAL_ENTRIES (NO_INDEX - 1)

typedef struct TableFacts {
    bool has_constant_length; // which is its minimum
    // It never changes, and each entry is null or one of the module's own functions.
    bool holds_own_functions;
    const uint32_t *entries; // if so, and they are all known: function indices or NO_INDEX
    // Only for the first table that has those. By type: the one entry of that type, or else
    // SEVERAL_ENTRIES or NO_INDEX.
    const uint32_t *sole_entries;
} TableFacts;

typedef struct ModuleFacts {
    const Module *module;
    const InstanceLayout *layout;
    CompileOptions options;
    const TableFacts *tables;
    // By type: for a struct, the offset of each field and then the size of the object.
    const uint32_t *const *field_offsets;
    // By operation: a bit for each rewrite that is on and wants to see it.
    uint32_t rewrites[SSA_OP_COUNT];
} ModuleFacts;

// Call it after `bodies_are_valid` is set, if it will be. It copies the options, and raises on the
// arena's error.
const ModuleFacts *module_facts_new(Arena *arena, const Module *module,
                                    const CompileOptions *options);

// The size in bytes below which the memory never is.
uint64_t least_memory_size(const Memory *memory);
