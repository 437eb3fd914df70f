// Imports and exports: their names, their attributes and their types.

#include "decode/component/text/translator.h"

enum {
    NAME_PLAIN = 0x00,
    NAME_WITH_ATTRIBUTES = 0x02,
    BOUND_EQUAL = 0x00,
    BOUND_RESOURCE = 0x01,
};

// In the order of their codes.
static const char *const attributes[] = {"implements", "versionsuffix", "external-id"};

// The code, or the number of attributes if the parser is at none.
static unsigned peek_attribute(const Parser *parser) {
    unsigned code = 0;
    while (code < COUNT_OF(attributes) && !at_form(parser, attributes[code])) {
        code++;
    }
    return code;
}

static bool at_attribute(const Parser *parser) {
    return peek_attribute(parser) < COUNT_OF(attributes);
}

void translate_extern_name(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    Output *output = &translator->pending;
    Name name = need_name(parser);
    put_byte(output, at_attribute(parser) ? NAME_WITH_ATTRIBUTES : NAME_PLAIN);
    put_sized(output, name);
    uint32_t start = output->bytes.count;
    uint32_t count = 0;
    for (unsigned seen = 0; at_attribute(parser); count++) {
        unsigned code = peek_attribute(parser);
        if ((seen & 1u << code) != 0) {
            take_token(parser, TOKEN_OPEN);
            unexpected_token(parser, "each attribute at most once");
        }
        seen |= 1u << code;
        need_form(parser, attributes[code]);
        put_byte(output, (uint8_t)code);
        put_sized(output, need_name(parser));
        need_close(parser);
    }
    if (count != 0) {
        insert_unsigned(output, start, count);
    }
}

bool at_inline_extern(const Parser *parser, const char *keyword) {
    Parser ahead = *parser;
    if (!take_form(&ahead, keyword) || !take_token(&ahead, TOKEN_STRING)) {
        return false;
    }
    while (at_attribute(&ahead)) {
        skip_item(&ahead);
    }
    return at_token(&ahead, TOKEN_CLOSE);
}

static void translate_type_bound(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    if (take_form(parser, "eq")) {
        put_byte(&translator->pending, BOUND_EQUAL);
        put_unsigned(&translator->pending, need_reference(translator, SORT_TYPE));
    } else if (take_form(parser, "sub") && take_keyword(parser, "resource")) {
        put_byte(&translator->pending, BOUND_RESOURCE);
    } else {
        unexpected_token(parser, "\"(eq\" or \"(sub resource)\"");
    }
    need_close(parser);
}

// What follows `(func $name` or the like.
static void translate_description(ComponentTranslator *translator, Sort sort) {
    if (sort < SORT_FUNCTION && sort != SORT_CORE_MODULE) {
        PARSE_ERROR(&translator->parser, next_offset(&translator->parser),
                    "of the core sorts, a component can only import and export modules");
    }
    put_sort(&translator->pending, sort, false);
    if (sort == SORT_TYPE) {
        translate_type_bound(translator);
    } else {
        put_unsigned(&translator->pending, need_type_of(translator, sort));
    }
}

uint32_t define_inline_import(ComponentTranslator *translator, Sort sort) {
    need_form(&translator->parser, "import");
    Mark start = begin_definition(translator);
    translate_extern_name(translator);
    need_close(&translator->parser);
    translate_description(translator, sort);
    return end_entry(translator, start, PART_IMPORT, sort);
}

void read_extern_declaration(ComponentTranslator *translator, Part part) {
    Parser *parser = &translator->parser;
    Mark start = begin_definition(translator);
    translate_extern_name(translator);
    Sort sort = need_sort(parser, false);
    Identifier label = take_label(parser);
    translate_description(translator, sort);
    need_close(parser);
    bind_label(translator, sort, label, end_entry(translator, start, part, sort));
}

void read_export(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    Identifier label = take_label(parser);
    Mark start = begin_definition(translator);
    translate_extern_name(translator);
    Sort sort = translate_sorted_index(translator, false);
    bool has_type = !at_token(parser, TOKEN_CLOSE);
    put_byte(&translator->pending, has_type);
    if (has_type) {
        translate_description(translator, need_sort(parser, false));
        need_close(parser);
    }
    bind_label(translator, sort, label, end_entry(translator, start, PART_EXPORT, sort));
}

// An export takes an index. These come last, so that they shift none that the text counts on.
void define_inline_exports(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    uint32_t cursor = parser->cursor;
    for (uint32_t index = 0; index < translator->scope->exports.count; index++) {
        InlineExport export = translator->scope->exports.items[index];
        parser->cursor = export.token;
        Mark start = begin_definition(translator);
        translate_extern_name(translator);
        put_sort(&translator->pending, export.sort, false);
        put_unsigned(&translator->pending, export.index);
        put_byte(&translator->pending, false);
        end_entry(translator, start, PART_EXPORT, export.sort);
    }
    parser->cursor = cursor;
}
