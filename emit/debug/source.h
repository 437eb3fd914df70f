// What the writers of the source program's types and variables share.
//
//   source_types.c        decides how each of its types is shown
//   source_units.c        writes a unit for each of the module's own, with its types and globals
//   source_locations.c    turns a location among wasm's locals and memory into one in the machine
//   source_variables.c    writes the variables of one scope of a function
#pragma once

#include "emit/debug/writer.h"

enum {
    LONGEST_EXPRESSION = 256 // bytes of one that is translated
};

// A pointer of the guest is an offset in its memory, which a debugger would take for an address.
// So a type is written in up to three views. docs/emit.md has the reasons.
typedef enum TypeView {
    VIEW_STORED, // as the guest keeps it
    VIEW_TARGET, // a record that a guest's pointer points to. It adds the base to its own address
    VIEW_HOST,   // a variable's pointer or slice, which its location makes the host's
    VIEW_COUNT,
} TypeView;

// The type of a variable, as a debugger gets it.
typedef struct ShownType {
    uint32_t index;       // in `type_offsets`
    uint32_t size;        // in the guest, or 0 if that is not known
    uint8_t pointer_size; // for VIEW_HOST, in the guest. Else 0
    bool is_slice;        // a length of that size follows the pointer
} ShownType;

enum {
    DEEPEST_TYPE = 64 // by which types may wrap others
};

static inline bool is_record(DwarfTag tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static inline bool is_pointer(DwarfTag tag) {
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

static inline bool is_alias(DwarfTag tag) {
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

// That of the incomplete type, if the one asked for was not written.
static inline uint32_t offset_of_type(const DebugContext *context, uint32_t index) {
    return context->type_offsets[context->type_offsets[index] != 0 ? index : 0];
}

// Takes them from the function's budget, and gives false once that is spent.
static inline bool can_afford_bytes(UnitWriter *writer, size_t size) {
    writer->source_budget -= (int64_t)(BYTE_WORK * size);
    return writer->source_budget > 0;
}

// source_types.c
// Sets the context's `definitions` and `type_facts`.
void study_types(DebugContext *context, Arena *arena);
bool is_type(DwarfTag tag);
bool is_part_of_type(DwarfTag tag);
EntryId type_of(const DebugContext *context, EntryId id);
// Without its other names and qualifiers.
EntryId bare_type_of(const DebugContext *context, EntryId id);
// Of a type or a part of one. One that holds itself is needed in none.
bool is_needed_in_view(const DebugContext *context, EntryId id, TypeView view);
// Whether a pointer, in VIEW_STORED, must be written as a reference to an array.
bool points_to_array(const DebugContext *context, EntryId type);
// Whether a record goes on after its last member.
bool is_padded(const DebugContext *context, EntryId record);
bool holds_variants(const DebugContext *context, EntryId type);
// The view in which a type that has this tag and view names its own type.
TypeView view_within(DwarfTag tag, TypeView view);
// Its two members follow it: the pointer, then the length.
bool is_slice(const DebugContext *context, EntryId type);
ShownType shown_type(const DebugContext *context, EntryId variable);
// The offset of the function's result type, or 0 unless a debugger can show that from a register.
uint32_t shown_result_type(const DebugContext *context, EntryId function);

// source_units.c
void write_source_units(DebugContext *context, Output *info, Output *abbreviations);
void put_source_name(Output *output, Name name);

// source_locations.c
typedef struct Translation {
    const DebugContext *context;
    EntryId variable;
    ShownType type;
    // The rest is zero for a global variable.
    const UnitWriter *writer;
    const Scope *frame; // whose wasm locals are meant
    bool is_in_prologue;
    CodeRange code; // its end is lowered to where the result stops being true
} Translation;

// Each fills the output with an expression for the machine, or with nothing if nothing is known.
void translate_location(Translation *translation, Bytes expression, Output *output);
void translate_constant(const Translation *translation, Output *output);
// Turns the guest's address on top of the stack into the host's.
void put_host_address(const DebugContext *context, Output *output);

// source_variables.c
void put_source_variables(UnitWriter *writer, const Scope *scope);
