// The state of one module's translation, and what its files offer each other.
//
// A function named `translate_` reads one piece of grammar and writes its binary form to
// `translator->out`. One named for a field starts after the field's keyword, and stops before its
// closing parenthesis.
#pragma once

#include "decode/text/output.h"
#include "decode/text/parser.h"
#include "wasm/encoding.h"
#include "wasm/support/hash_map.h"

// Each index space has the number of its subsection of the name section. Locals and labels belong
// to a function, and fields to a type.
typedef enum Space {
    SPACE_MODULE,
    SPACE_FUNCTION,
    SPACE_LOCAL,
    SPACE_LABEL,
    SPACE_TYPE,
    SPACE_TABLE,
    SPACE_MEMORY,
    SPACE_GLOBAL,
    SPACE_ELEMENT,
    SPACE_DATA,
    SPACE_FIELD,
    SPACE_TAG,
    SPACE_COUNT,
} Space;

// A scope of the symbol table that is no index space: from an encoded function type to the first
// type that may stand for it.
enum {
    SCOPE_SIGNATURES = SPACE_COUNT
};

static inline uint64_t scope_of(Space space, uint32_t owner) {
    return (uint64_t)owner << 32 | space;
}

typedef struct Section {
    Output contents;
    uint32_t count; // of its entries
} Section;

typedef struct TypeEntry {
    Bytes signature; // empty unless it is a function type
    uint32_t parameter_count;
    bool is_opaque; // it is an alias of a type whose signature cannot be compared here
} TypeEntry;

typedef struct NameEntry {
    Name name;
    uint32_t owner;
    uint32_t index;
} NameEntry;

typedef struct CustomAnnotation {
    Name name;
    Bytes contents;
    uint32_t place; // see sections.c
} CustomAnnotation;

typedef struct TextLabel {
    Name name;
    uint32_t shadowed; // the outer label of the same name, or NOT_IN_MAP
} TextLabel;

typedef struct Frame Frame;

typedef struct Translator {
    Parser parser;
    const HashMap *mnemonics; // the modules of a component share it
    HashMap symbols;
    Output *out;
    Section sections[SECTION_ID_COUNT];
    VECTOR(NameEntry) names[SPACE_COUNT]; // in the order of owners, then indices
    VECTOR(CustomAnnotation) customs;
    uint32_t next_index[SPACE_COUNT];
    bool needs_data_count;

    VECTOR(TypeEntry) types;
    Output signature;   // of the latest type use or function type
    Output value_types; // scratch
    // Types that type uses will add. Known only when the module is translated a second time, which
    // happens if a type's index is used before the use that adds it.
    const TypeEntry *foreseen_types;
    uint32_t foreseen_type_count;
    bool used_unknown_type;
    bool is_second_try;

    uint32_t function; // the one whose body is being read, or NO_INDEX
    uint32_t body_start;
    Section function_hints;
    Section hints;
    VECTOR(TextLabel) labels;
    VECTOR(Frame) frames;
    Output pending; // folded instructions that wait for their operands
} Translator;

// module.c

// wat_translate from `start` on. In a script, the word `definition` may follow `module`.
WatModule translate_source(Arena *arena, Bytes source, size_t start, bool in_script);
// Translates the fields that the parser is at. `names` is the token at which the module's own names
// may stand, which may be the parser's too, or NO_INDEX.
WatModule translate_fields(Parser *parser, uint32_t names, const HashMap *mnemonics);
Translator *new_translator(const Parser *parser, const HashMap *mnemonics);
bool at_module_field(const Parser *parser);

// names.c

// Reads the `$name` and the @name annotation of a definition, either or both of which may be
// absent.
Identifier take_names(Translator *translator, Space space, uint32_t owner, uint32_t index);
// The same, and binds the `$name`. Gives whether there was one.
bool bind_names(Translator *translator, Space space, uint32_t owner, uint32_t index);
void skip_names(Parser *parser);
bool is_index_at(const Parser *parser, uint32_t ahead);
uint32_t need_owned_index(Translator *translator, Space space, uint32_t owner);
uint32_t need_index(Translator *translator, Space space);
void push_label(Translator *translator, Name name);
void pop_label(Translator *translator);
// The contents of the name section; empty if nothing has a name.
Output build_name_section(const Translator *translator);

// suggestions.c

// The end of an error's message, which is empty if nothing comes near.
const char *suggest_mnemonic(const Translator *translator, const char *spelling);
const char *suggest_name(const Translator *translator, Space space, uint32_t owner, Name name);

// types.c

typedef enum ParameterNames {
    PARAMETERS_UNNAMED,
    PARAMETERS_IGNORE_NAMES,
    PARAMETERS_ARE_LOCALS,
} ParameterNames;

typedef struct TypeUse {
    uint32_t index;
    uint32_t parameter_count;
} TypeUse;

// A type code is a negative number in one byte of signed LEB128.
enum {
    TYPE_CODE_BIAS = 0x80
};

// As the signed number that encodes it.
typedef int64_t HeapCode;

typedef struct ReferenceType {
    HeapCode heap;
    bool is_nullable;
} ReferenceType;

HeapCode need_heap_type(Translator *translator);
bool take_reference_type(Translator *translator, ReferenceType *type);
ReferenceType need_reference_type(Translator *translator);
void put_reference_type(Output *output, ReferenceType type);
void read_storage_type(Translator *translator, Output *output, bool may_be_packed);
// Reads all forms like `(keyword type*)` and `(keyword $name type)`, and gives how many types they
// hold. Locals get indices from `first_local` on.
uint32_t read_value_types(Translator *translator, Output *output, const char *keyword,
                          ParameterNames names, uint32_t first_local);
TypeUse need_type_use(Translator *translator, ParameterNames names);
void translate_block_type(Translator *translator);
void translate_global_type(Translator *translator);
void translate_type_field(Translator *translator);
void translate_rec_field(Translator *translator);

// instructions.c

HashMap map_mnemonics(Arena *arena); // to opcodes
Opcode need_mnemonic(Translator *translator);
// The opcode and its immediates; for an instruction that opens a block, those after its label.
void translate_instruction(Translator *translator, Opcode opcode);

// expressions.c

// Instructions up to a closing parenthesis, or one folded instruction; then `end`.
void translate_expression(Translator *translator);
void translate_folded_expression(Translator *translator);

// definitions.c

// Starts an entry of a section, and sends the output there.
Output *begin_entry(Translator *translator, SectionId section, uint32_t text_offset);
// The kind that `(func`, `(table`, `(memory`, `(global` or `(tag` names, or EXTERN_KIND_COUNT.
ExternKind peek_extern_kind(const Parser *parser);
Space space_of(ExternKind kind);
void translate_definition_field(Translator *translator, ExternKind kind);
// The kind and the type of an import, from `(func ...)` or the like.
void translate_extern_type(Translator *translator);
void translate_import_field(Translator *translator);
void translate_export_field(Translator *translator);
void translate_start_field(Translator *translator);

// segments.c

void translate_element_field(Translator *translator);
void translate_data_field(Translator *translator);
// `(elem ...)` in a table and `(data ...)` in a memory. Each gives the length of its segment.
uint32_t translate_inline_elements(Translator *translator, uint32_t table, bool is_64,
                                   ReferenceType type);
size_t translate_inline_data(Translator *translator, uint32_t memory, bool is_64);

// sections.c

void read_custom_annotation(Translator *translator);
WatModule assemble_sections(Translator *translator);
