// What the files that decode a module's sections share.
#pragma once

#include "decode/module/features.h"
#include "wasm/support/hash_map.h"
#include "wasm/support/vector.h"

typedef struct ModuleDecoder {
    Reader file;
    Reader reader; // bounded by the current section
    Arena *arena;
    Module *module;

    // The room in those arrays of the module that more than one section adds to.
    uint32_t type_capacity;
    uint32_t function_capacity;
    uint32_t table_capacity;
    uint32_t memory_capacity;
    uint32_t global_capacity;
    uint32_t tag_capacity;
    uint32_t custom_section_capacity;

    uint32_t body_count;
    uint32_t declared_data_count;

    // Reused by each constant expression.
    VECTOR(ConstantInstruction) constant_program;
    VECTOR(ValueType) constant_stack;
    const uint8_t *tag_with_results; // the place of one, or null
} ModuleDecoder;

// Refuses what begins at `place` if a feature that it needs is turned off.
static inline void require(const ModuleDecoder *decoder, const uint8_t *place, FeatureSet needed,
                           const char *what) {
    require_features(&decoder->reader, place, decoder->module, needed, what);
}

// Gives the array with `extra` zeroed entries added.
void *extend_module_array(Arena *arena, void *items, uint32_t *count, uint32_t *capacity,
                          uint32_t extra, size_t item_size);

// Adds `extra` zeroed entries, one or more, to an array of the module, and gives the first.
#define MODULE_EXTEND(decoder, array, noun, extra)                                     \
    ((decoder)->module->array = extend_module_array(                                   \
         (decoder)->arena, (decoder)->module->array, &(decoder)->module->noun##_count, \
         &(decoder)->noun##_capacity, extra, sizeof *(decoder)->module->array),        \
     (decoder)->module->array + (decoder)->module->noun##_count - (extra))

// The distinct groups. A key is a run of words that two groups share exactly when they are equal.
typedef struct GroupTable {
    Arena *arena;
    IndexVector key; // of the group that is being looked up
    HashMap first_types;
} GroupTable;

// The steps of reading a recursion group, which has one type or more. Components take them too.
DefinedType *begin_recursion_group(ModuleDecoder *decoder, const uint8_t *place, uint32_t size);
void set_supertype(ModuleDecoder *decoder, const uint8_t *place, DefinedType *type,
                   TypeIndex index);
void read_composite_type(ModuleDecoder *decoder, DefinedType *type);
void end_recursion_group(ModuleDecoder *decoder, const uint8_t *place, GroupTable *table,
                         DefinedType *group);

// Reads the type of an import, and adds it to the index space of its kind.
void declare_module_item(ModuleDecoder *decoder, ExternKind kind);

void read_type_section(ModuleDecoder *decoder);
void read_element_section(ModuleDecoder *decoder);
void read_data_section(ModuleDecoder *decoder);

ConstantExpression read_constant_expression(ModuleDecoder *decoder, ValueType expected);

// Reads the index of a function, and notes that bodies may take a reference to it.
uint32_t read_referenced_function(ModuleDecoder *decoder);

// Takes names from the name section. A broken one is used up to its fault.
void apply_names(Module *module);
void apply_shortcuts(Module *module);
