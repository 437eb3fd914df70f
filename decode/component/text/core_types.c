// Core types and module types, which the translator of modules reads for us.
//
// Each scope has such a translator. Before it reads a form it is told the indices of the types that
// the form names, and afterwards what it wrote is taken out of its sections.

#include "decode/component/text/translator.h"

enum {
    CODE_MODULE_TYPE = 0x50,
    // A subtype that is not final starts as a module type does, unless this comes first.
    SUBTYPE_PREFIX = 0x00,
};

// Whether the `$name` that is the parser's next token refers to a type.
static bool at_type_name(const Parser *parser, bool in_definition) {
    static const char *const keywords[] = {"ref", "null", "sub", "final", "cont"};
    if (!at_token(parser, TOKEN_ID)) {
        return false;
    }
    Parser before = *parser;
    before.cursor--;
    for (size_t index = 0; index < COUNT_OF(keywords); index++) {
        if (take_keyword(&before, keywords[index])) {
            return true;
        }
    }
    return is_index_at(&before, 0) || (!in_definition && take_keyword(&before, "type"));
}

// The scope's translator, with an entry for each core type so far.
static Translator *core_of_scope(ComponentTranslator *translator) {
    Scope *scope = translator->scope;
    if (scope->core == NULL) {
        scope->core = new_translator(&translator->parser, &translator->mnemonics);
    }
    while (scope->core->types.count < scope->counts[SORT_CORE_TYPE]) {
        VECTOR_PUSH(translator->parser.arena, &scope->core->types, (TypeEntry){0});
    }
    return scope->core;
}

static bool may_name_types(Bytes signature) {
    return signature.size > 0 &&
           (memchr(signature.data, TYPE_CODE_REF, signature.size) != NULL ||
            memchr(signature.data, TYPE_CODE_REF_NULL, signature.size) != NULL);
}

void note_outer_core_type(ComponentTranslator *translator, uint32_t depth, uint32_t index) {
    Translator *core = core_of_scope(translator);
    const Scope *source = translator->scope;
    for (uint32_t level = 0; source != NULL && level < depth; level++) {
        source = source->outer;
    }
    TypeEntry entry = {0};
    if (source != NULL && source->core != NULL && index < source->core->types.count) {
        entry = source->core->types.items[index];
    }
    // The indices in a signature are those of the scope that defined it.
    entry.is_opaque |= may_name_types(entry.signature);
    VECTOR_PUSH(translator->parser.arena, &core->types, entry);
}

// Gives the scope's translator, ready to read from the next token up to the token `end`.
static Translator *prepare_core(ComponentTranslator *translator, uint32_t end, bool in_definition) {
    Parser *parser = &translator->parser;
    Translator *core = core_of_scope(translator);
    core->parser = *parser;
    while (parser->cursor < end) {
        if (at_type_name(parser, in_definition)) {
            Parser ahead = *parser;
            hash_map_set(&core->symbols, SPACE_TYPE, take_identifier(&ahead).name,
                         need_plain_index(translator, SORT_CORE_TYPE));
        } else {
            parser->cursor++;
        }
    }
    *parser = core->parser;
    return core;
}

// Ends the reading, and defines the type or the group that it wrote, if any.
static void finish_core(ComponentTranslator *translator, Translator *core) {
    Output *types = &core->sections[SECTION_TYPE].contents;
    if (types->bytes.count != 0) {
        Mark start = begin_definition(translator);
        if (types->bytes.items[0] == TYPE_CODE_SUB) {
            put_byte(&translator->pending, SUBTYPE_PREFIX);
        }
        put_output(&translator->pending, types);
        end_definition(translator, start, PART_CORE_TYPE);
        translator->scope->counts[SORT_CORE_TYPE] = core->types.count;
        types->bytes.count = 0;
        types->mappings.count = 0;
    }
    translator->parser = core->parser;
}

// The closing parenthesis of the form whose keyword the parser has just passed.
static uint32_t form_end(const Parser *parser) {
    uint32_t open = parser->cursor;
    while (parser->tokens[--open].kind != TOKEN_OPEN) {
    }
    return parser->tokens[open].partner;
}

typedef void Binder(ComponentTranslator *translator, Sort sort, Identifier label, uint32_t index);

static void settle_label(ComponentTranslator *translator, Sort sort, Identifier label,
                         uint32_t index) {
    if (label.name.size != 0) {
        move_label(translator, sort, label, index);
        hash_map_set(&translator->scope->core->symbols, SPACE_TYPE, label.name, index);
    }
}

static void bind_group(ComponentTranslator *translator, bool is_group, Binder *bind) {
    Parser ahead = translator->parser;
    uint32_t index = translator->scope->counts[SORT_CORE_TYPE];
    if (!is_group) {
        bind(translator, SORT_CORE_TYPE, take_label(&ahead), index);
    }
    while (is_group && take_form(&ahead, "type")) {
        uint32_t end = form_end(&ahead);
        bind(translator, SORT_CORE_TYPE, take_label(&ahead), index++);
        ahead.cursor = end + 1;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_TEXT_NESTING
void read_core_types(ComponentTranslator *translator, bool is_group) {
    Parser *parser = &translator->parser;
    Parser ahead = *parser;
    Identifier label = take_label(&ahead);
    if (!is_group && take_form(&ahead, "module")) {
        *parser = ahead;
        bind_label(translator, SORT_CORE_TYPE, label, define_module_type(translator, label.name));
        need_close(parser);
        return;
    }
    // A type may name itself. Its index is known only after the aliases that its other names imply.
    bind_group(translator, is_group, bind_label);
    Translator *core = prepare_core(translator, form_end(parser), true);
    bind_group(translator, is_group, settle_label);
    if (is_group) {
        translate_rec_field(core);
    } else {
        translate_type_field(core);
    }
    finish_core(translator, core);
}

// What follows `(import` or `(export` in a module type.
static void read_core_extern(ComponentTranslator *translator, Part part) {
    Parser *parser = &translator->parser;
    uint32_t end = form_end(parser);
    Mark start = begin_definition(translator);
    put_sized(&translator->pending, need_name(parser));
    if (part == PART_IMPORT) {
        put_sized(&translator->pending, need_name(parser));
    }
    Translator *core = prepare_core(translator, end, false);
    core->out = &translator->pending;
    translate_extern_type(core);
    finish_core(translator, core);
    end_definition(translator, start, part);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_TEXT_NESTING
uint32_t define_module_type(ComponentTranslator *translator, Name name) {
    Parser *parser = &translator->parser;
    Mark start = begin_definition(translator);
    put_byte(&translator->pending, CODE_MODULE_TYPE);
    Scope scope;
    enter_scope(translator, &scope, IN_MODULE_TYPE, name);
    while (!at_token(parser, TOKEN_CLOSE)) {
        if (take_form(parser, "type")) {
            read_core_types(translator, false);
        } else if (take_form(parser, "rec")) {
            read_core_types(translator, true);
        } else if (take_form(parser, "alias")) {
            read_alias(translator);
        } else if (take_form(parser, "import")) {
            read_core_extern(translator, PART_IMPORT);
        } else if (take_form(parser, "export")) {
            read_core_extern(translator, PART_EXPORT);
        } else {
            take_token(parser, TOKEN_OPEN);
            unexpected_token(parser, "a declaration of a module type");
        }
        need_close(parser);
    }
    leave_scope(translator);
    return end_entry(translator, start, PART_CORE_TYPE, SORT_CORE_TYPE);
}

void translate_core_value_type(ComponentTranslator *translator) {
    Parser ahead = translator->parser;
    skip_item(&ahead);
    Translator *core = prepare_core(translator, ahead.cursor, false);
    read_storage_type(core, &translator->pending, false);
    finish_core(translator, core);
}
