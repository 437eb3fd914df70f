// Reads the definitions of a component, and the declarations of a type, in their order.

#include "decode/component/limits.h"
#include "decode/component/memory_limit.h"
#include "decode/component/text/text.h"
#include "decode/component/text/translator.h"

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_TEXT_NESTING
static void translate_component(ComponentTranslator *translator, Name name) {
    static const uint8_t preamble[] = {0x00, 'a', 's', 'm', 0x0d, 0x00, 0x01, 0x00};
    put_origin(&translator->done, next_offset(&translator->parser));
    put_bytes(&translator->done, (Bytes){preamble, sizeof preamble});
    Scope scope;
    enter_scope(translator, &scope, IN_COMPONENT, name);
    read_definitions(translator);
    define_inline_exports(translator);
    leave_scope(translator);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_TEXT_NESTING
static uint32_t define_component(ComponentTranslator *translator, Name name) {
    uint32_t start = begin_section(translator, PART_COMPONENT);
    translate_component(translator, name);
    insert_size(&translator->done, start);
    return translator->scope->counts[SORT_COMPONENT]++;
}

static uint32_t define_module(ComponentTranslator *translator, uint32_t names) {
    Output *done = &translator->done;
    put_origin(done, next_offset(&translator->parser));
    WatModule module = translate_fields(&translator->parser, names, &translator->mnemonics);
    begin_section(translator, PART_CORE_MODULE);
    put_unsigned(done, module.binary.size);
    for (uint32_t index = 0; index < module.mapping_count; index++) {
        WatMapping mapping = module.mappings[index];
        mapping.binary_offset += done->bytes.count;
        VECTOR_PUSH(done->arena, &done->mappings, mapping);
    }
    put_bytes(done, module.binary);
    return translator->scope->counts[SORT_CORE_MODULE]++;
}

static void read_custom_section(ComponentTranslator *translator) {
    uint32_t start = begin_section(translator, PART_CUSTOM);
    put_sized(&translator->done, need_name(&translator->parser));
    put_bytes(&translator->done, take_strings(&translator->parser));
    insert_size(&translator->done, start);
}

// One that ends in a sort is instead the first definition of a nested component.
static bool at_inline_alias(const Parser *parser) {
    return at_form(parser, "alias") &&
           parser->tokens[peek_token(parser, 0)->partner - 1].kind != TOKEN_CLOSE;
}

// What follows the names and the inline exports. `names` is the token of the former.
// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_TEXT_NESTING
static uint32_t define_sorted(ComponentTranslator *translator, Sort sort, Name name,
                              uint32_t names) {
    Parser *parser = &translator->parser;
    if (at_inline_alias(parser)) {
        need_form(parser, "alias");
        uint32_t index = define_alias(translator, sort);
        need_close(parser);
        return index;
    }
    if (translator->scope->kind != IN_INSTANCE_TYPE && at_inline_extern(parser, "import")) {
        return define_inline_import(translator, sort);
    }
    if (translator->scope->kind != IN_COMPONENT && sort != SORT_TYPE) {
        PARSE_ERROR(parser, parser->tokens[names - 1].offset,
                    "a type can only declare types, aliases, imports and exports");
    }
    switch (sort) {
    case SORT_CORE_MODULE:
        return define_module(translator, names);
    case SORT_COMPONENT:
        return define_component(translator, name);
    case SORT_CORE_INSTANCE:
    case SORT_INSTANCE:
        return define_instance(translator, sort == SORT_CORE_INSTANCE);
    case SORT_CORE_FUNCTION:
    case SORT_FUNCTION:
        return define_canon(translator, sort);
    case SORT_TYPE:
        return define_type(translator, name);
    default:
        unexpected_token(parser, "\"(alias\"");
    }
}

// A definition that starts with its sort.
// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_TEXT_NESTING
static void read_sorted(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    Scope *scope = translator->scope;
    Sort sort = need_sort(parser, false);
    uint32_t names = parser->cursor;
    Identifier label = take_label(parser);
    if (sort == SORT_CORE_TYPE && !at_inline_alias(parser)) {
        parser->cursor = names;
        read_core_types(translator, false);
        return;
    }
    uint32_t first_export = scope->exports.count;
    for (; scope->kind == IN_COMPONENT && at_inline_extern(parser, "export"); skip_item(parser)) {
        VECTOR_PUSH(parser->arena, &scope->exports, (InlineExport){parser->cursor + 2, sort, 0});
    }
    uint32_t index = define_sorted(translator, sort, label.name, names);
    bind_label(translator, sort, label, index);
    for (uint32_t export = first_export; export < scope->exports.count; export ++) {
        scope->exports.items[export].index = index;
    }
}

static bool at_sorted(const Parser *parser) {
    return at_form(parser, "core") || at_form(parser, "type") || at_form(parser, "func") ||
           at_form(parser, "instance") || at_form(parser, "component") || at_form(parser, "value");
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_TEXT_NESTING
static void read_definition(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    ScopeKind kind = translator->scope->kind;
    bool in_component = kind == IN_COMPONENT;
    if (at_form(parser, "core") && name_equals(atom_text(parser, 2), "rec")) {
        parser->cursor += 3;
        read_core_types(translator, true);
    } else if (at_sorted(parser)) {
        read_sorted(translator);
    } else if (take_form(parser, "alias")) {
        read_alias(translator);
    } else if (kind != IN_INSTANCE_TYPE && take_form(parser, "import")) {
        read_extern_declaration(translator, PART_IMPORT);
    } else if (!in_component && take_form(parser, "export")) {
        read_extern_declaration(translator, PART_EXPORT);
    } else if (take_form(parser, "export")) {
        read_export(translator);
    } else if (in_component && take_form(parser, "canon")) {
        read_canon(translator);
    } else if (in_component && take_token(parser, TOKEN_AT_CUSTOM)) {
        read_custom_section(translator);
    } else if (in_component && at_form(parser, "start")) {
        refuse_feature(parser, "start definitions");
    } else {
        take_token(parser, TOKEN_OPEN);
        unexpected_token(parser, in_component ? "a definition" : "a declaration");
    }
    need_close(parser);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_TEXT_NESTING
void read_definitions(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    while (!at_token(parser, TOKEN_CLOSE) && !at_token(parser, TOKEN_END)) {
        read_definition(translator);
    }
}

typedef enum SourceForm {
    SOURCE_FILE,
    SOURCE_SCRIPT, // the word `definition` may follow `component`
    SOURCE_QUOTE,  // only the definitions
} SourceForm;

static WatModule translate_whole(Arena *arena, Bytes source, size_t start, SourceForm form) {
    ComponentTranslator translator = {
        .parser = {arena, source, lex(arena, source, &start, false).items, 0},
        .mnemonics = map_mnemonics(arena),
        .symbols = hash_map_new(arena),
        .pending.arena = arena,
        .done.arena = arena,
    };
    Parser *parser = &translator.parser;
    if (form != SOURCE_QUOTE) {
        need_form(parser, "component");
    }
    if (form == SOURCE_SCRIPT) {
        take_keyword(parser, "definition");
    }
    translate_component(&translator, take_label(parser).name);
    if (form != SOURCE_QUOTE) {
        need_close(parser);
    }
    if (!at_token(parser, TOKEN_END)) {
        unexpected_token(parser, "the end of the file");
    }
    const Output *done = &translator.done;
    return (WatModule){output_from(done, 0), done->mappings.items, done->mappings.count};
}

typedef struct FileTranslation {
    Arena *arena;
    Bytes source;
    WatModule result;
} FileTranslation;

static size_t translate_file(void *context) {
    FileTranslation *file = context;
    file->result = translate_whole(file->arena, file->source, lex_start(file->source), SOURCE_FILE);
    return 0;
}

WatModule component_translate(Arena *arena, Bytes source) {
    FileTranslation file = {.arena = arena, .source = source};
    size_t limit = BASE_LOADING_MEMORY + (TRANSLATING_MEMORY_PER_BYTE * source.size);
    run_within_memory_limit(arena, limit, translate_file, &file);
    return file.result;
}

WatModule component_translate_subject(Arena *arena, const ScriptSubject *subject) {
    if (subject->form == MODULE_BINARY) {
        return (WatModule){.binary = subject->contents};
    }
    return subject->form == MODULE_TEXT
               ? translate_whole(arena, subject->contents, subject->offset, SOURCE_SCRIPT)
               : translate_whole(arena, subject->contents, 0, SOURCE_QUOTE);
}

typedef struct Sniffing {
    Arena arena;
    Bytes source;
    bool is_component;
} Sniffing;

static void sniff(void *context) {
    Sniffing *sniffing = context;
    Parser parser = {&sniffing->arena, sniffing->source,
                     lex_first_tokens(&sniffing->arena, sniffing->source, 2).items, 0};
    sniffing->is_component = at_form(&parser, "component");
}

bool is_component_text(Bytes source) {
    Error error;
    error_init(&error);
    Sniffing sniffing = {.source = source};
    arena_init(&sniffing.arena, &error);
    bool is_component = error_catch(&error, sniff, &sniffing) && sniffing.is_component;
    arena_free(&sniffing.arena);
    return is_component;
}
