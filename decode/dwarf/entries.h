// The entries of a module's .debug_info, as one tree in flat arrays.
//
// Every indirection of the format is resolved while reading, so asking never fails. A unit with a
// fault gives the entries before it, and a list with a fault its ranges before it.
#pragma once

#include "wasm/dwarf.h"
#include "wasm/module.h"
#include "wasm/support/vector.h"

// Entry 0 stands for none. It has no tag, attributes or children.
typedef uint32_t EntryId;

enum {
    DEEPEST_ENTRY = 128 // deeper ones are left out, so a walk may recurse
};

typedef enum ValueKind {
    VALUE_NONE,
    VALUE_NUMBER,
    VALUE_STRING, // valid UTF-8, and not empty
    VALUE_BLOCK,
    VALUE_REFERENCE, // for dwarf_reference
    VALUE_RANGES,    // `size` of them, from the one at index `number`
} ValueKind;

typedef struct Attribute {
    uint8_t name; // DwarfAttribute
    uint8_t kind; // ValueKind
    uint8_t form; // DwarfForm
    uint32_t size;
    union {
        uint64_t number;
        const uint8_t *data;
    };
} Attribute;

// Offsets in the module. In a location list, the variable is there where the expression says.
typedef struct SourceRange {
    uint32_t start;
    uint32_t end;
    Bytes expression;
} SourceRange;

// An entry's children follow it. Its code is always given as DW_AT_ranges.
typedef struct Entry {
    uint32_t offset; // in the section
    EntryId parent;
    EntryId end; // the first that is not among its descendants
    uint32_t first_attribute;
    uint32_t unit;
    uint8_t attribute_count;
    uint8_t tag; // DwarfTag, or 0 for a vendor's
} Entry;

typedef struct SourceUnit {
    EntryId root;
    uint8_t version;
    uint8_t address_size; // 4 or 8
    uint8_t language;     // DW_LANG_C99, DW_LANG_C_plus_plus or DW_LANG_Rust: the nearest
    bool has_variables;
    uint32_t addresses; // the offset of its table in .debug_addr
} SourceUnit;

typedef struct EntryTree {
    VECTOR(Entry) entries;
    VECTOR(Attribute) attributes;
    VECTOR(SourceRange) ranges;
    VECTOR(SourceUnit) units;
    Bytes addresses; // .debug_addr
    size_t size;     // of all the sections that were read
} EntryTree;

// It points into the module's bytes. Only a lack of memory is raised. With `only_roots` it has just
// the first entry of each unit.
EntryTree decode_entry_tree(Arena *arena, const Module *module, bool only_roots);

#define FOR_EACH_CHILD(child, tree, id)                                   \
    for (EntryId child = (id) + 1; child < (tree)->entries.items[id].end; \
         child = (tree)->entries.items[child].end)

static inline DwarfTag dwarf_tag(const EntryTree *tree, EntryId id) {
    return tree->entries.items[id].tag;
}

static inline const SourceUnit *dwarf_unit(const EntryTree *tree, EntryId id) {
    return &tree->units.items[tree->entries.items[id].unit];
}

// All zeros unless the entry itself has that attribute, and of that kind.
const Attribute *dwarf_attribute(const EntryTree *tree, EntryId id, DwarfAttribute name,
                                 ValueKind kind);
uint64_t dwarf_number(const EntryTree *tree, EntryId id, DwarfAttribute name);
Bytes dwarf_bytes(const EntryTree *tree, EntryId id, DwarfAttribute name, ValueKind kind);
EntryId dwarf_reference(const EntryTree *tree, EntryId id, DwarfAttribute name);

// The entry that declares this one: that of which it is an instance or the definition, or itself.
EntryId dwarf_declaration(const EntryTree *tree, EntryId id);
// The first on the way there that has the attribute.
EntryId dwarf_holder(const EntryTree *tree, EntryId id, DwarfAttribute name);

Name dwarf_name(const EntryTree *tree, EntryId id);

// All ones if the unit has none of that index.
uint64_t dwarf_indexed_address(const EntryTree *tree, const SourceUnit *unit, uint64_t index);
