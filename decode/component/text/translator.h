// The state of one component's translation, and what its files offer each other.
//
// A definition can only name earlier ones, so one pass is enough. But an abbreviation stands for a
// definition that must come before the one that holds it. So each is first written on top of
// `pending`, and moves to `done` when it is complete: the inner ones first.
//
// A function named `translate_` reads one piece of grammar and writes its binary form to `pending`.
// One named `define_` adds a whole definition to the innermost scope, and gives its index.
#pragma once

#include "decode/component/component.h"
#include "decode/text/translator.h"

enum {
    // Of components and types together. Each level is a level of recursion.
    MAX_TEXT_NESTING = 250
};

// The values are the ids of the sections.
typedef enum Part {
    PART_CUSTOM,
    PART_CORE_MODULE,
    PART_CORE_INSTANCE,
    PART_CORE_TYPE,
    PART_COMPONENT,
    PART_INSTANCE,
    PART_ALIAS,
    PART_TYPE,
    PART_CANON,
    PART_IMPORT = 10,
    PART_EXPORT,
} Part;

typedef enum ScopeKind {
    IN_COMPONENT,
    IN_COMPONENT_TYPE,
    IN_INSTANCE_TYPE,
    IN_MODULE_TYPE,
} ScopeKind;

// A place in an Output.
typedef struct Mark {
    uint32_t byte;
    uint32_t mapping;
} Mark;

// An `(export "name")` inside a definition.
typedef struct InlineExport {
    uint32_t token; // of its name
    Sort sort;
    uint32_t index;
} InlineExport;

// What has index spaces of its own.
typedef struct Scope {
    struct Scope *outer;
    ScopeKind kind;
    Name name;
    uint32_t number; // tells its symbols from those of other scopes
    uint32_t counts[SORT_COUNT];
    // The entries of a type, or those of the last section of a component, are in `done` from
    // `start` on. Their count is not written yet.
    Mark start;
    uint32_t entry_count;
    Part part;
    VECTOR(InlineExport) exports;
    Translator *core; // reads its core types; null until there is one
} Scope;

typedef struct ComponentTranslator {
    Parser parser;
    HashMap mnemonics;
    HashMap symbols;
    Output pending;
    Output done;
    Scope *scope;
    uint32_t scope_count;
    uint32_t depth;
} ComponentTranslator;

// scopes.c

// Each level of recursion is between these two.
void descend(ComponentTranslator *translator);
void ascend(ComponentTranslator *translator);
void enter_scope(ComponentTranslator *translator, Scope *scope, ScopeKind kind, Name name);
// The declarations of a type go to `pending`, as a vector. A component stays in `done`.
void leave_scope(ComponentTranslator *translator);
// Starts a definition in `pending`, which comes from the next token.
Mark begin_definition(ComponentTranslator *translator);
// Moves it to `done`.
void end_definition(ComponentTranslator *translator, Mark start, Part part);
// The same, for one that adds an entry to an index space. Gives its index.
uint32_t end_entry(ComponentTranslator *translator, Mark start, Part part, Sort sort);
// Starts a section that is no vector, in `done`. Gives the offset for insert_size.
uint32_t begin_section(ComponentTranslator *translator, Part part);

// names.c

_Noreturn void refuse_feature(const Parser *parser, const char *what);
// A `$name` and an @name annotation, either or both of which may be absent.
Identifier take_label(Parser *parser);
void bind_label(ComponentTranslator *translator, Sort sort, Identifier label, uint32_t index);
// Changes the index of a name that is bound.
void move_label(ComponentTranslator *translator, Sort sort, Identifier label, uint32_t index);
// Reads `(func`, `(core func` or the like. Within a core definition, `core` is understood.
Sort need_sort(Parser *parser, bool in_core);
// The same, if that is the sort.
bool take_sort(Parser *parser, Sort sort);
void put_sort(Output *output, Sort sort, bool in_core);
// A number or a `$name`. One from an outer scope defines an alias.
uint32_t need_plain_index(ComponentTranslator *translator, Sort sort);
// An index, or one of an instance and names of exports, which define aliases.
uint32_t need_path(ComponentTranslator *translator, Sort sort);
// An index, or a path in a form such as `(func $instance "name")`.
uint32_t need_reference(ComponentTranslator *translator, Sort sort);
// A form of that kind of any sort, as its sort and index.
Sort translate_sorted_index(ComponentTranslator *translator, bool in_core);
// What follows `(alias`, up to the sort, which the caller knows.
uint32_t define_alias(ComponentTranslator *translator, Sort sort);
// All that follows `(alias`.
void read_alias(ComponentTranslator *translator);

// types.c

void translate_value_type(ComponentTranslator *translator);
// `(result type)` or nothing.
void translate_result(ComponentTranslator *translator);
// What follows `(type $name`.
uint32_t define_type(ComponentTranslator *translator, Name name);
// `(type index)`, or else the inside of a type, for a function, instance, component or module.
uint32_t need_type_of(ComponentTranslator *translator, Sort sort);

// core_types.c

// What follows `(type` or `(rec`, which the parser has just passed. It binds the names.
void read_core_types(ComponentTranslator *translator, bool is_group);
// The declarations of a module type.
uint32_t define_module_type(ComponentTranslator *translator, Name name);
void translate_core_value_type(ComponentTranslator *translator);
// Says that the next core type is an outer alias, so that a use of it may repeat its signature.
void note_outer_core_type(ComponentTranslator *translator, uint32_t depth, uint32_t index);

// externs.c

// The name of an import or export, with its attributes.
void translate_extern_name(ComponentTranslator *translator);
// Whether the parser is at `(keyword "name")`, with nothing else in it but attributes.
bool at_inline_extern(const Parser *parser, const char *keyword);
// From such an `(import` to the end of the type that follows it.
uint32_t define_inline_import(ComponentTranslator *translator, Sort sort);
// What follows `(import`, or `(export` in a type.
void read_extern_declaration(ComponentTranslator *translator, Part part);
// What follows `(export` in a component.
void read_export(ComponentTranslator *translator);
void define_inline_exports(ComponentTranslator *translator);

// instances.c

// What follows `(instance $name` or `(core instance $name`.
uint32_t define_instance(ComponentTranslator *translator, bool is_core);

// canon.c

// All that follows `(canon`.
void read_canon(ComponentTranslator *translator);
// What follows `(func $name` or `(core func $name`, in which `(canon ...)` comes last.
uint32_t define_canon(ComponentTranslator *translator, Sort sort);

// component.c

// Definitions or declarations, as the scope allows, up to a closing parenthesis.
void read_definitions(ComponentTranslator *translator);
