// Where an instance keeps what generated code reads, and what that code assumes of each memory.
//
// Offsets count from the start of the InstanceContext. The layout depends only on the module's
// declarations and the options, so the compiler and the runtime each compute it.
#pragma once

#include "wasm/abi/abi.h"
#include "wasm/module.h"
#include "wasm/options.h"
#include "wasm/support/arena.h"

typedef enum MemoryStyle {
    // Every access is checked against `size`. Unless the memory is shared, any call may move it.
    MEMORY_EXPLICIT,
    // It never moves, and from its end to 4 GiB + MEMORY_GUARD_SIZE every access faults.
    MEMORY_GUARDED,
    // Guarded, and its base is the instance's `pinned_base`. Only memory 0 is.
    MEMORY_PINNED,
} MemoryStyle;

typedef struct InstanceField {
    uint32_t offset;
    bool is_indirect; // the instance holds a pointer to the thing, not the thing
} InstanceField;

// What the instance holds for each canonical type.
typedef struct TypeField {
    uint64_t key; // that of a CallEntry for a function of this type in this instance
    const TypeContext *context;
} TypeField;

typedef struct InstanceLayout {
    uint32_t size; // of the whole instance, which is aligned to 16 bytes
    // Another engine owns the state, and may fill it in after attaching, so every memory, table and
    // global is indirect. Each definition of a function has its FunctionContext, all in a row.
    bool is_attached;
    // No code reads an entry's `function` or takes the address of a FunctionContext, so the runtime
    // need not fill in what it does not use itself. The function bodies decide this.
    bool hides_functions;
    const MemoryStyle *memory_styles;
    const InstanceField *memories; // a MemoryContext; indirect if imported or shared
    const InstanceField *tables;   // a TableContext; indirect if imported
    const InstanceField *globals;  // storage_size() bytes; indirect if imported and mutable
    // An import has a copy of its function's CallEntry. A definition that is referenced, or is the
    // start function, has its FunctionContext. Other definitions have offset 0, and nothing.
    const uint32_t *functions;
    const uint32_t *types; // a TypeField; equivalent types share one
    uint32_t tags;         // an array of `const TagContext *`
} InstanceLayout;

// Raises on the arena's error.
const InstanceLayout *instance_layout_new(Arena *arena, const Module *module,
                                          const CompileOptions *options);

// Whether the table's elements are CallEntry records instead of traced references.
bool table_holds_functions(const Module *module, uint32_t table);

enum {
    // A shorter table is filled in within a few microseconds.
    LEAST_SHARED_TABLE = 1024
};

// Whether instances may start out with one array of elements for this table of functions. One that
// writes to the table then gets its own, so the elements may move even if it never grows.
bool table_may_be_shared(const Module *module, const InstanceLayout *layout, uint32_t table);
