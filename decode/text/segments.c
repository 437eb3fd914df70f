// Element and data segments, as fields and inside a table or a memory.

#include "decode/text/translator.h"

enum {
    ELEMENT_KIND_FUNCTION = 0
};

// `(table x)` or `(memory x)`, or the bare number that Wasm 1.0 had in its place.
static bool take_target(Translator *translator, const char *keyword, Space space, uint32_t *index) {
    Parser *parser = &translator->parser;
    bool is_form = take_form(parser, keyword);
    if (!is_form && !(is_unsigned_at(parser, 0) && peek_token(parser, 1)->kind == TOKEN_OPEN)) {
        return false;
    }
    *index = need_index(translator, space);
    if (is_form) {
        need_close(parser);
    }
    return true;
}

// `(keyword instruction*)`, or one folded instruction.
static void translate_wrapped_expression(Translator *translator, const char *keyword) {
    if (take_form(&translator->parser, keyword)) {
        translate_expression(translator);
        need_close(&translator->parser);
    } else {
        translate_folded_expression(translator);
    }
}

static void put_zero_offset(Output *output, bool is_64) {
    put_opcode(output, is_64 ? OPCODE_I64_CONST : OPCODE_I32_CONST);
    put_signed(output, 0);
    put_opcode(output, OPCODE_END);
}

typedef enum ItemForm {
    ITEMS_EXPRESSIONS,
    ITEMS_FUNCTIONS,
    ITEMS_FUNCTIONS_AS_EXPRESSIONS,
} ItemForm;

static uint32_t translate_items(Translator *translator, ItemForm form) {
    Output *output = translator->out;
    uint32_t start = output->bytes.count;
    uint32_t count = 0;
    for (; !at_token(&translator->parser, TOKEN_CLOSE); count++) {
        put_origin(output, next_offset(&translator->parser));
        if (form == ITEMS_EXPRESSIONS) {
            translate_wrapped_expression(translator, "item");
        } else if (form == ITEMS_FUNCTIONS) {
            put_unsigned(output, need_index(translator, SPACE_FUNCTION));
        } else {
            translate_instruction(translator, OPCODE_REF_FUNC);
            put_opcode(output, OPCODE_END);
        }
    }
    insert_unsigned(output, start, count);
    return count;
}

void translate_element_field(Translator *translator) {
    Parser *parser = &translator->parser;
    Output *output = begin_entry(translator, SECTION_ELEMENT, next_offset(parser));
    uint32_t start = output->bytes.count;
    skip_names(parser);

    unsigned flags = SEGMENT_NOT_ACTIVE;
    uint32_t table = 0;
    bool names_table = at_form(parser, "table");
    if (take_keyword(parser, "declare")) {
        flags |= SEGMENT_HAS_INDEX;
    } else if (take_target(translator, "table", SPACE_TABLE, &table) ||
               (at_token(parser, TOKEN_OPEN) && !at_form(parser, "ref"))) {
        flags = table != 0 ? SEGMENT_HAS_INDEX : 0;
        translate_wrapped_expression(translator, "offset");
    }
    bool is_active = (flags & SEGMENT_NOT_ACTIVE) == 0;

    ReferenceType type;
    if (take_reference_type(translator, &type)) {
        // Without a table index an active segment could only hold funcref.
        flags |= SEGMENT_HAS_EXPRESSIONS | (is_active ? SEGMENT_HAS_INDEX : 0);
        put_reference_type(output, type);
        translate_items(translator, ITEMS_EXPRESSIONS);
    } else if (take_keyword(parser, "func") || (is_active && !names_table)) {
        if (flags != 0) {
            put_byte(output, ELEMENT_KIND_FUNCTION);
        }
        translate_items(translator, ITEMS_FUNCTIONS);
    } else {
        unexpected_token(parser, "\"func\" or a reference type");
    }
    if (is_active && (flags & SEGMENT_HAS_INDEX) != 0) {
        insert_unsigned(output, start, table);
    }
    insert_unsigned(output, start, flags);
}

uint32_t translate_inline_elements(Translator *translator, uint32_t table, bool is_64,
                                   ReferenceType type) {
    Parser *parser = &translator->parser;
    Output *output = begin_entry(translator, SECTION_ELEMENT, next_offset(parser));
    need_form(parser, "elem");
    // What Wasm 1.0 could say is written without expressions, which need bulk memory.
    bool has_indices = is_index_at(parser, 0) || at_token(parser, TOKEN_CLOSE);
    bool is_plain = has_indices && type.is_nullable && type.heap == TYPE_CODE_FUNC - TYPE_CODE_BIAS;
    put_unsigned(output, SEGMENT_HAS_INDEX | (is_plain ? 0 : SEGMENT_HAS_EXPRESSIONS));
    put_unsigned(output, table);
    put_zero_offset(output, is_64);
    if (is_plain) {
        put_byte(output, ELEMENT_KIND_FUNCTION);
    } else {
        put_reference_type(output, type);
    }
    uint32_t count = translate_items(translator, is_plain      ? ITEMS_FUNCTIONS
                                                 : has_indices ? ITEMS_FUNCTIONS_AS_EXPRESSIONS
                                                               : ITEMS_EXPRESSIONS);
    need_close(parser);
    return count;
}

static void put_active_data_header(Output *output, uint32_t memory) {
    put_unsigned(output, memory != 0 ? SEGMENT_HAS_INDEX : 0);
    if (memory != 0) {
        put_unsigned(output, memory);
    }
}

void translate_data_field(Translator *translator) {
    Parser *parser = &translator->parser;
    Output *output = begin_entry(translator, SECTION_DATA, next_offset(parser));
    skip_names(parser);
    uint32_t memory = 0;
    if (take_target(translator, "memory", SPACE_MEMORY, &memory) || at_token(parser, TOKEN_OPEN)) {
        put_active_data_header(output, memory);
        translate_wrapped_expression(translator, "offset");
    } else {
        put_unsigned(output, SEGMENT_NOT_ACTIVE);
    }
    put_sized(output, take_strings(parser));
}

size_t translate_inline_data(Translator *translator, uint32_t memory, bool is_64) {
    Parser *parser = &translator->parser;
    Output *output = begin_entry(translator, SECTION_DATA, next_offset(parser));
    need_form(parser, "data");
    Bytes bytes = take_strings(parser);
    need_close(parser);
    put_active_data_header(output, memory);
    put_zero_offset(output, is_64);
    put_sized(output, bytes);
    return bytes.size;
}
