// Translates a module in three passes over its fields.
//
// A name may be used before its definition, so the first pass only binds names. A type use looks
// among all written types before it adds one, so the second translates the types. The third
// translates the rest.

#include "decode/text/translator.h"

typedef enum Pass {
    PASS_NAMES,
    PASS_TYPES,
    PASS_REST,
} Pass;

typedef struct FieldKind {
    const char *keyword;
    void (*bind)(Translator *translator); // may be null
    void (*translate)(Translator *translator);
    Pass pass; // of `translate`
} FieldKind;

static void bind_next(Translator *translator, Space space) {
    bind_names(translator, space, 0, translator->next_index[space]++);
}

static void bind_type(Translator *translator) {
    bind_next(translator, SPACE_TYPE);
}

static void bind_element(Translator *translator) {
    bind_next(translator, SPACE_ELEMENT);
}

static void bind_data(Translator *translator) {
    bind_next(translator, SPACE_DATA);
}

static void bind_rec(Translator *translator) {
    Parser *parser = &translator->parser;
    while (at_form(parser, "type")) {
        uint32_t end = peek_token(parser, 0)->partner;
        need_form(parser, "type");
        bind_type(translator);
        parser->cursor = end + 1;
    }
}

static void bind_import(Translator *translator) {
    Parser *parser = &translator->parser;
    need_string(parser);
    need_string(parser);
    ExternKind kind = peek_extern_kind(parser);
    if (kind != EXTERN_KIND_COUNT) {
        parser->cursor += 2;
        bind_next(translator, space_of(kind));
    }
}

// A segment inside a table or a memory has no name, but takes an index.
static void bind_definition(Translator *translator, ExternKind kind) {
    Parser *parser = &translator->parser;
    bind_next(translator, space_of(kind));
    if (kind != EXTERN_TABLE && kind != EXTERN_MEMORY) {
        return;
    }
    for (; !at_token(parser, TOKEN_CLOSE); skip_item(parser)) {
        translator->next_index[SPACE_ELEMENT] += at_form(parser, "elem");
        translator->next_index[SPACE_DATA] += at_form(parser, "data");
    }
}

// The fields other than those that peek_extern_kind knows.
static const FieldKind field_kinds[] = {
    {"type", bind_type, translate_type_field, PASS_TYPES},
    {"rec", bind_rec, translate_rec_field, PASS_TYPES},
    {"import", bind_import, translate_import_field, PASS_REST},
    {"export", NULL, translate_export_field, PASS_REST},
    {"start", NULL, translate_start_field, PASS_REST},
    {"elem", bind_element, translate_element_field, PASS_REST},
    {"data", bind_data, translate_data_field, PASS_REST},
};

static const FieldKind *peek_field_kind(const Parser *parser) {
    for (size_t index = 0; index < COUNT_OF(field_kinds); index++) {
        if (at_form(parser, field_kinds[index].keyword)) {
            return &field_kinds[index];
        }
    }
    return NULL;
}

bool at_module_field(const Parser *parser) {
    return peek_extern_kind(parser) != EXTERN_KIND_COUNT || peek_field_kind(parser) != NULL ||
           at_token(parser, TOKEN_AT_CUSTOM);
}

// Does this pass's work on the field, and may stop anywhere inside it.
static void visit_field(Translator *translator, Pass pass) {
    Parser *parser = &translator->parser;
    if (take_token(parser, TOKEN_AT_CUSTOM)) {
        if (pass == PASS_REST) {
            read_custom_annotation(translator);
            need_close(parser);
        }
        return;
    }
    ExternKind extern_kind = peek_extern_kind(parser);
    const FieldKind *kind = peek_field_kind(parser);
    parser->cursor += 2;
    if (kind == NULL && pass == PASS_NAMES) {
        bind_definition(translator, extern_kind);
    } else if (kind == NULL && pass == PASS_REST) {
        translate_definition_field(translator, extern_kind);
        need_close(parser);
    } else if (kind != NULL && pass == PASS_NAMES && kind->bind != NULL) {
        kind->bind(translator);
    } else if (kind != NULL && pass == kind->pass) {
        kind->translate(translator);
        need_close(parser);
    }
}

static void run_pass(Translator *translator, uint32_t first_field, Pass pass) {
    Parser *parser = &translator->parser;
    memset(translator->next_index, 0, sizeof translator->next_index);
    parser->cursor = first_field;
    while (!at_token(parser, TOKEN_CLOSE) && !at_token(parser, TOKEN_END)) {
        if (!at_module_field(parser)) {
            unexpected_token(parser, "a module field");
        }
        uint32_t end = peek_token(parser, 0)->partner;
        visit_field(translator, pass);
        parser->cursor = end + 1;
    }
}

Translator *new_translator(const Parser *parser, const HashMap *mnemonics) {
    Arena *arena = parser->arena;
    Translator *translator = ARENA_ZEROS(arena, Translator, 1);
    translator->parser = *parser;
    translator->mnemonics = mnemonics;
    translator->function = NO_INDEX;
    translator->symbols = hash_map_new(arena);
    translator->signature.arena = arena;
    translator->value_types.arena = arena;
    translator->pending.arena = arena;
    translator->hints.contents.arena = arena;
    translator->function_hints.contents.arena = arena;
    for (SectionId id = 0; id < SECTION_ID_COUNT; id++) {
        translator->sections[id].contents.arena = arena;
    }
    return translator;
}

static void translate_module(Translator *translator, uint32_t names) {
    Parser *parser = &translator->parser;
    uint32_t first_field = parser->cursor;
    if (names != NO_INDEX) {
        parser->cursor = names;
        take_names(translator, SPACE_MODULE, 0, 0);
        first_field = MAX(first_field, parser->cursor);
    }
    for (Pass pass = PASS_NAMES; pass <= PASS_REST; pass++) {
        run_pass(translator, first_field, pass);
    }
}

WatModule translate_fields(Parser *parser, uint32_t names, const HashMap *mnemonics) {
    Translator *translator = new_translator(parser, mnemonics);
    translate_module(translator, names);
    if (translator->used_unknown_type) {
        const Translator *first = translator;
        translator = new_translator(parser, mnemonics);
        translator->is_second_try = true;
        translator->foreseen_types = first->types.items;
        translator->foreseen_type_count = first->types.count;
        translate_module(translator, names);
    }
    parser->cursor = translator->parser.cursor;
    return assemble_sections(translator);
}

WatModule translate_source(Arena *arena, Bytes source, size_t start, bool in_script) {
    Parser parser = {arena, source, lex(arena, source, &start, false).items, 0};
    bool is_wrapped = take_form(&parser, "module");
    if (is_wrapped && in_script) {
        take_keyword(&parser, "definition");
    }
    HashMap mnemonics = map_mnemonics(arena);
    WatModule module = translate_fields(&parser, is_wrapped ? parser.cursor : NO_INDEX, &mnemonics);
    if (is_wrapped) {
        need_close(&parser);
    }
    if (!at_token(&parser, TOKEN_END)) {
        unexpected_token(&parser, "the end of the file");
    }
    return module;
}

WatModule wat_translate(Arena *arena, Bytes source) {
    return translate_source(arena, source, lex_start(source), false);
}
