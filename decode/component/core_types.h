// The core types in a component, and the types of core modules and instances.
//
// The types of all its modules go into one type section, in which no recursion group occurs twice.
// Every TypeIndex here is into that, so the core's own subtyping works across modules.
#pragma once

#include "decode/component/mismatch.h"
#include "decode/component/type_graph.h"

// The type of a core function, table, memory, global or tag.
struct CoreItem {
    ExternKind kind;
    ValueType type; // of a global or of a table's elements; for a function or tag, a TypeIndex
    Limits limits;
    uint8_t page_size_log2;
    bool is_shared;
    bool is_mutable;
};

typedef struct CoreMember {
    Name module; // of an import
    Name name;
    uint32_t module_key;
    uint32_t name_key;
    uint32_t key; // in its list: that of its name, or of both if it is an import
    CoreItem item;
} CoreMember;

struct CoreList {
    VECTOR(CoreMember) members;
    uint32_t table;
};

struct CoreModuleType {
    CoreList imports;
    CoreList exports;
};

CoreTypes *new_core_types(ComponentDecoder *decoder);
const DefinedType *all_core_types(const ComponentDecoder *decoder);

// A `space` is an index space of core types, as a map to the shared section.

// Adds the types of a decoded module, or those of a recursion group that is read, to the space.
void add_module_types(ComponentDecoder *decoder, IndexVector *space, const Module *module);
void read_core_group(ComponentDecoder *decoder, IndexVector *space);
CoreItem read_core_item_type(ComponentDecoder *decoder, const IndexVector *space);
TypeIndex read_core_function_type(ComponentDecoder *decoder, const IndexVector *space);
CoreItem item_of_module(const ComponentDecoder *decoder, const IndexVector *space,
                        const Module *module, ExternKind kind, uint32_t index);

// A number or an abstract reference, as the immediate of a definition.
ValueType read_core_value_type(ComponentDecoder *decoder);
const CoreItem *core_function_of(ComponentDecoder *decoder, FunctionType signature);
// The signature of a core function of the current scope.
FunctionType core_signature_at(const ComponentDecoder *decoder, uint32_t function);
bool core_signatures_equal(FunctionType left, FunctionType right);

const ComponentType *type_of_core_module(ComponentDecoder *decoder, const Module *module);
void add_core_export(ComponentDecoder *decoder, CoreList *exports, Name name, CoreItem item);
// Null if there is none.
const CoreMember *core_member_by_key(const ComponentDecoder *decoder, const CoreList *list,
                                     uint32_t key);

// These raise unless the actual type is a subtype of the expected one.
void check_module_subtype(ComponentDecoder *decoder, const CoreModuleType *actual,
                          const CoreModuleType *expected, const Trail *trail);
// `member` is the import or export to name in a message.
void check_core_member(const ComponentDecoder *decoder, const CoreItem *actual,
                       const CoreItem *expected, const CoreMember *member, const Trail *trail);
