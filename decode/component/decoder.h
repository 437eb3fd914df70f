// What the files that decode a component share: the state, the scopes, and small readers.
//
// Decoding and validation are one pass, since a definition refers only to earlier ones.
#pragma once

#include "decode/component/component.h"
#include "decode/component/limits.h"
#include "decode/module/sections.h"

typedef struct CoreItem CoreItem;
typedef struct CoreList CoreList;
typedef struct CoreTypes CoreTypes;

// An entry of an index space. That of a core type is null unless it is a module type.
typedef union Entry {
    const ComponentType *type;
    const CoreItem *item;    // of a core function, table, memory, global or tag
    const CoreList *exports; // of a core instance
} Entry;

// What introduces resources: the imports of a scope, or all else in it.
typedef struct Binder {
    uint32_t visit; // the last walk that entered its type
    bool has_resources;
} Binder;

// Members while they are being collected.
typedef struct MemberList {
    VECTOR(Member) members;
    uint32_t table; // finds them by name
} MemberList;

typedef enum Direction {
    DIRECTION_IMPORT,
    DIRECTION_EXPORT,
    DIRECTION_COUNT,
} Direction;

typedef enum ScopeKind {
    SCOPE_COMPONENT,
    SCOPE_COMPONENT_TYPE,
    SCOPE_INSTANCE_TYPE,
} ScopeKind;

typedef struct Scope {
    ScopeKind kind;
    uint32_t depth; // the scopes around it
    struct Scope *outer;
    VECTOR(Entry) spaces[SORT_COUNT];
    IndexVector core_types; // for each, its index in CoreTypes; NO_INDEX for a module type
    MemberList externs[DIRECTION_COUNT];
    Binder *binders[DIRECTION_COUNT];
    VECTOR(Definition) definitions; // only of a component
    ValueType context_type;         // of its context.get and context.set, once it has one
} Scope;

typedef struct ComponentDecoder {
    Arena *arena;
    Reader reader;        // bounded by the current section
    const uint8_t *place; // of the definition or declaration that is being read
    FeatureSet disabled;
    Scope *scope;
    CoreTypes *core;
    const ComponentType *primitives[KIND_ERROR_CONTEXT + 1];

    HashMap name_keys;
    HashMap positions;    // of members, by table and key
    HashMap folded_names; // likewise, by table and the form in which names must differ
    HashMap identities;   // by structure
    HashMap visible;      // the types that have names, by the table of the imports or exports
    IndexVector structure;
    ByteVector spelling;

    uint32_t module_count;
    uint32_t key_count;
    uint32_t table_count;
    uint32_t identity_count;
    uint32_t visit_count;
    size_t steps;
    size_t step_limit;
} ComponentDecoder;

// Raises at the current definition.
#define REFUSE_AS(decoder, code, ...) \
    RAISE_AT(&(decoder)->reader, code, (decoder)->place, __VA_ARGS__)
#define REFUSE(decoder, ...) REFUSE_AS(decoder, ERROR_INVALID, __VA_ARGS__)

// Raises if one of these features is turned off.
void require_component_features(const ComponentDecoder *decoder, FeatureSet needed,
                                const char *what);

// Counts work, and raises once there has been too much.
void spend_steps(ComponentDecoder *decoder, size_t steps);

// A name that is shortened and escaped for a message.
typedef struct ShownName {
    char text[100];
} ShownName;

ShownName shown_name(Name name);

// Never zero, but for the empty name. With keys, a long name costs time only where it is read.
uint32_t key_of_name(ComponentDecoder *decoder, Name name);

static inline uint32_t new_name_table(ComponentDecoder *decoder) {
    return ++decoder->table_count;
}

// Both give the position that the key had in the table, or NOT_IN_MAP.
uint32_t position_in_table(const ComponentDecoder *decoder, uint32_t table, uint32_t key);
uint32_t enter_in_table(ComponentDecoder *decoder, uint32_t table, uint32_t key, uint32_t position);

// The byte that was just read selects no form of `what`.
_Noreturn void raise_leading_byte(const ComponentDecoder *decoder, const char *what);
_Noreturn void raise_values_unsupported(const ComponentDecoder *decoder);
void expect_leading_byte(ComponentDecoder *decoder, uint8_t byte, const char *what);
// A byte that is zero or one.
bool read_choice(ComponentDecoder *decoder, const char *what);
uint32_t read_item_count(ComponentDecoder *decoder, const char *items);
Name read_component_name(ComponentDecoder *decoder);

const char *sort_noun(Sort sort);
Sort read_core_sort(ComponentDecoder *decoder, const char *what);
Sort read_any_sort(ComponentDecoder *decoder, const char *what);
// One that a component can import or export.
Sort read_extern_sort(ComponentDecoder *decoder);

void check_sort_index(const ComponentDecoder *decoder, Sort sort, uint32_t index, uint32_t count);
// These two read an index into a space of the current scope.
uint32_t read_sort_index(ComponentDecoder *decoder, Sort sort);
Entry read_entry(ComponentDecoder *decoder, Sort sort);
// Reads the index of a type, which must have this kind.
const ComponentType *read_type_of_kind(ComponentDecoder *decoder, ComponentKind kind);

static inline Entry scope_entry(const Scope *scope, Sort sort, uint32_t index) {
    return scope->spaces[sort].items[index];
}

// The scope lives until the caller makes its `outer` the current one again.
void enter_component_scope(ComponentDecoder *decoder, Scope *scope, ScopeKind kind);
const Scope *outer_scope(const ComponentDecoder *decoder, uint32_t depth);

// Adds the entry to the current scope, and in a component the definition too, with its `type`.
void add_definition(ComponentDecoder *decoder, Definition definition, Entry entry);

// Each of these reads one item of a section, or one declaration.
void decode_core_type(ComponentDecoder *decoder);
void decode_core_instance(ComponentDecoder *decoder);
void decode_type_definition(ComponentDecoder *decoder);
void decode_instance(ComponentDecoder *decoder);
void decode_alias(ComponentDecoder *decoder);
void decode_canon(ComponentDecoder *decoder);
void decode_import(ComponentDecoder *decoder);
void decode_export(ComponentDecoder *decoder);
void decode_export_declaration(ComponentDecoder *decoder);

const ComponentType *read_component_value_type(ComponentDecoder *decoder);
// The result of a function, or null.
const ComponentType *read_result_list(ComponentDecoder *decoder);
