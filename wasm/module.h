// A decoded module: everything but the instructions of its functions.
//
// It lives in an arena and points into the module's bytes, which must outlive it. Every index in
// it is in range. In each index space the imports come first. Threads may share it freely.
#pragma once

#include <stdatomic.h>

#include "wasm/features.h"
#include "wasm/hints.h"
#include "wasm/types.h"

// Valid UTF-8 with no terminator, and any character in it: escape it before showing it.
typedef Bytes Name;

// The values are those of the binary format.
typedef enum ExternKind {
    EXTERN_FUNCTION,
    EXTERN_TABLE,
    EXTERN_MEMORY,
    EXTERN_GLOBAL,
    EXTERN_TAG,
    EXTERN_KIND_COUNT,
} ExternKind;

typedef struct Import {
    Name module;
    Name name;
    ExternKind kind;
    uint32_t index; // in the index space of its kind, where its type is found
} Import;

typedef struct Export {
    Name name;
    ExternKind kind;
    uint32_t index;
} Export;

// Operands are popped from a stack, in the order of the wasm instruction of the same name.
typedef enum ConstantOperation {
    CONSTANT_BITS, // an i32, i64, f32 or f64, zero-extended in `bits`
    CONSTANT_V128, // 16 bytes at `vector`
    CONSTANT_GLOBAL_GET,
    CONSTANT_REF_NULL,
    CONSTANT_REF_FUNC,
    CONSTANT_I32_ADD,
    CONSTANT_I32_SUB,
    CONSTANT_I32_MUL,
    CONSTANT_I64_ADD,
    CONSTANT_I64_SUB,
    CONSTANT_I64_MUL,
    CONSTANT_REF_I31,
    CONSTANT_STRUCT_NEW,
    CONSTANT_STRUCT_NEW_DEFAULT,
    CONSTANT_ARRAY_NEW,
    CONSTANT_ARRAY_NEW_DEFAULT,
    CONSTANT_ARRAY_NEW_FIXED, // the length is in `bits`
    CONSTANT_ANY_CONVERT_EXTERN,
    CONSTANT_EXTERN_CONVERT_ANY,
} ConstantOperation;

typedef struct ConstantInstruction {
    ConstantOperation operation;
    uint32_t index; // of the global, function or type
    union {
        uint64_t bits;
        const uint8_t *vector;
    };
} ConstantInstruction;

// A validated program for a stack machine, which leaves one value. Absent if `count` is zero.
typedef struct ConstantExpression {
    const ConstantInstruction *instructions;
    uint32_t count; // also bounds the depth of its stack
} ConstantExpression;

typedef struct Limits {
    uint64_t minimum;
    uint64_t maximum; // without has_maximum, the most that the address type allows
    bool has_maximum;
    bool is_64; // addresses are i64
} Limits;

// A short way through a function: see decode/body/early_exits.c.
typedef struct EarlyExit {
    uint8_t head_size; // bytes after the declarations of locals; 0 if there is no such way
    uint8_t tail_size;
    uint8_t tail_depth : 7; // the constructs that are open where the tail starts
    uint8_t skips_else : 1; // the innermost of them is an `if` whose `else` is in the gap
} EarlyExit;

typedef struct Function {
    TypeIndex type;       // canonical
    uint32_t body_offset; // in the module, of its local declarations; zero for an import
    uint32_t body_size;
    // The module offset of the one `call` of it in the bodies that have been validated so far. 0 if
    // there is none, and NO_INDEX if there are more.
    _Atomic(uint32_t) sole_call;
    Name name;             // from the name section, else empty
    Bytes local_names;     // for decode_local_names
    uint32_t first_export; // or NO_INDEX
    bool is_referenced;    // exported, or named outside of bodies; only then may ref.func name it
    // Of an import that stands for context.get or context.set: one more than its slot; else 0.
    // It is no bit field, since threads read it while others write those below.
    uint8_t thread_slot;
    bool is_unpinned; // it may be entered with any base in gs; see abi.h
    // What validate_function has found in the body.
    uint16_t weight; // about how many machine instructions it becomes, up to the type's limit
    EarlyExit early_exit;
    bool can_be_inlined : 1;
    bool has_calls : 1; // tail calls included
    bool has_loops : 1;
    bool only_reads_parameters : 1; // it has no other local, and writes none
    bool
        is_mostly_lists : 1; // it passes so many values for its size that optimizing it is hopeless
} Function;

typedef struct Table {
    ValueType element_type;
    Limits limits;
    ConstantExpression initializer; // absent: null
    bool is_exported;
    atomic_bool is_written; // by a body that has been validated so far
} Table;

typedef struct Memory {
    Limits limits; // in pages
    uint8_t page_size_log2;
    bool is_shared;
} Memory;

typedef struct Global {
    ValueType type;
    bool is_mutable;
    ConstantExpression initializer; // absent for an import
} Global;

typedef struct Tag {
    TypeIndex type; // canonical; a function type with no results
    Name name;      // from the name section, else empty
} Tag;

typedef enum SegmentMode {
    SEGMENT_ACTIVE,
    SEGMENT_PASSIVE,
    SEGMENT_DECLARATIVE,
} SegmentMode;

typedef struct ElementSegment {
    SegmentMode mode;
    ValueType type;
    uint32_t table;            // if active
    ConstantExpression offset; // if active
    const ConstantExpression *items;
    uint32_t item_count;
} ElementSegment;

typedef struct DataSegment {
    SegmentMode mode;
    uint32_t memory;           // if active
    ConstantExpression offset; // if active
    Bytes bytes;
} DataSegment;

typedef struct CustomSection {
    Name name;
    Bytes contents;
} CustomSection;

typedef struct Module {
    Bytes bytes;
    Name name; // from the name section, else empty

    DefinedType *types;
    Import *imports;
    Function *functions;
    Table *tables;
    Memory *memories;
    Global *globals;
    Tag *tags;
    Export *exports;
    uint32_t *exports_by_name; // indices into `exports`, in the order of name_compare
    ElementSegment *elements;
    DataSegment *data;
    CustomSection *custom_sections;

    uint32_t type_count;
    uint32_t import_count;
    uint32_t function_count;
    uint32_t table_count;
    uint32_t memory_count;
    uint32_t global_count;
    uint32_t tag_count;
    uint32_t export_count;
    uint32_t element_count;
    uint32_t data_count;
    uint32_t custom_section_count;
    uint32_t imported[EXTERN_KIND_COUNT]; // how many of each kind are imports

    uint32_t start_function; // or NO_INDEX
    uint32_t code_offset;    // of the code section's contents, from which DWARF counts addresses
    bool has_data_count;
    FeatureSet disabled_features; // those that it may not use
    Hints hints;                  // none until decode_hints

    // Set once they are all validated, before any is compiled. It allows inlining, and makes
    // module_table_is_fixed exact.
    bool bodies_are_valid;
    // A body has `ref.func`, or `table.get` for functions. This is known once all are validated,
    // and a compiled file records it.
    atomic_bool code_takes_functions;
} Module;

// Validation does this, on any thread.
static inline void module_note_function_taken(const Module *module) {
    if (!module->code_takes_functions) {
        ((Module *)module)->code_takes_functions = true;
    }
}

static inline const FunctionType *module_function_type(const Module *module, uint32_t function) {
    return &module->types[module->functions[function].type].function;
}

static inline const FunctionType *module_tag_type(const Module *module, uint32_t tag) {
    return &module->types[module->tags[tag].type].function;
}

static inline ValueType limits_address_type(const Limits *limits) {
    return limits->is_64 ? TYPE_I64 : TYPE_I32;
}

// The size of an index space, imports included.
uint32_t module_item_count(const Module *module, ExternKind kind);

// Whether the table keeps the size and entries that instantiation gives it.
bool module_table_is_fixed(const Module *module, uint32_t table);

// Each gives null if there is none.
const Export *module_find_export(const Module *module, Name name);
const CustomSection *module_find_custom_section(const Module *module, const char *name);

// Its name from the name section, else its first export name, else empty.
Name module_function_name(const Module *module, uint32_t function);

// "function", "table" and so on.
const char *extern_kind_name(ExternKind kind);

Name name_from_string(const char *string);
bool name_equals(Name name, const char *string);
// A total order: negative, zero or positive, like memcmp.
int name_compare(Name left, Name right);
