// The types of values, resources, functions, instances and components.
//
// In the binary format a type holds only primitives and indices. So each that is written inside
// another becomes a definition of its own.

#include "decode/component/text/translator.h"

enum {
    CODE_FIXED_LIST = 0x67,
    CODE_RESOURCE = 0x3f,
    CODE_FUNCTION = 0x40,
    CODE_COMPONENT = 0x41,
    CODE_INSTANCE = 0x42,
    CODE_ASYNC_FUNCTION = 0x43,
};

static bool take_primitive(ComponentTranslator *translator) {
    static const struct {
        const char *keyword;
        uint8_t code;
    } primitives[] = {
        {"bool", 0x7f}, {"s8", 0x7e},   {"u8", 0x7d},     {"s16", 0x7c},           {"u16", 0x7b},
        {"s32", 0x7a},  {"u32", 0x79},  {"s64", 0x78},    {"u64", 0x77},           {"f32", 0x76},
        {"f64", 0x75},  {"char", 0x74}, {"string", 0x73}, {"error-context", 0x64},
    };
    for (size_t index = 0; index < COUNT_OF(primitives); index++) {
        if (take_keyword(&translator->parser, primitives[index].keyword)) {
            put_byte(&translator->pending, primitives[index].code);
            return true;
        }
    }
    return false;
}

static void translate_optional_type(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    bool is_present = !at_token(parser, TOKEN_CLOSE) && !at_form(parser, "error");
    put_byte(&translator->pending, is_present);
    if (is_present) {
        translate_value_type(translator);
    }
}

static void translate_label(ComponentTranslator *translator) {
    put_origin(&translator->pending, next_offset(&translator->parser));
    put_sized(&translator->pending, need_name(&translator->parser));
}

static void translate_labeled_type(ComponentTranslator *translator, const char *keyword) {
    need_form(&translator->parser, keyword);
    translate_label(translator);
    translate_value_type(translator);
    need_close(&translator->parser);
}

static void translate_field(ComponentTranslator *translator) {
    translate_labeled_type(translator, "field");
}

static void translate_case(ComponentTranslator *translator) {
    need_form(&translator->parser, "case");
    translate_label(translator);
    translate_optional_type(translator);
    put_byte(&translator->pending, 0);
    need_close(&translator->parser);
}

static void translate_list(ComponentTranslator *translator) {
    uint32_t code_offset = translator->pending.bytes.count - 1;
    translate_value_type(translator);
    if (is_unsigned_at(&translator->parser, 0)) {
        translator->pending.bytes.items[code_offset] = CODE_FIXED_LIST;
        put_unsigned(&translator->pending, need_unsigned(&translator->parser, 32));
    }
}

static void translate_map(ComponentTranslator *translator) {
    translate_value_type(translator);
    translate_value_type(translator);
}

static void translate_result_type(ComponentTranslator *translator) {
    translate_optional_type(translator);
    bool has_error = take_form(&translator->parser, "error");
    put_byte(&translator->pending, has_error);
    if (has_error) {
        translate_value_type(translator);
        need_close(&translator->parser);
    }
}

static void translate_handle(ComponentTranslator *translator) {
    put_unsigned(&translator->pending, need_reference(translator, SORT_TYPE));
}

static const struct {
    const char *keyword;
    void (*translate)(ComponentTranslator *translator);
    uint8_t code;
    bool is_vector; // of what `translate` reads
} compound_types[] = {
    {"record", translate_field, 0x72, true},
    {"variant", translate_case, 0x71, true},
    {"list", translate_list, 0x70, false},
    {"tuple", translate_value_type, 0x6f, true},
    {"flags", translate_label, 0x6e, true},
    {"enum", translate_label, 0x6d, true},
    {"option", translate_value_type, 0x6b, false},
    {"result", translate_result_type, 0x6a, false},
    {"own", translate_handle, 0x69, false},
    {"borrow", translate_handle, 0x68, false},
    {"stream", translate_optional_type, 0x66, false},
    {"future", translate_optional_type, 0x65, false},
    {"map", translate_map, 0x63, false},
};

static void translate_compound_type(ComponentTranslator *translator, const char *expected) {
    Parser *parser = &translator->parser;
    size_t row = 0;
    while (!take_form(parser, compound_types[row].keyword)) {
        if (++row == COUNT_OF(compound_types)) {
            take_token(parser, TOKEN_OPEN);
            unexpected_token(parser, expected);
        }
    }
    descend(translator);
    put_byte(&translator->pending, compound_types[row].code);
    if (compound_types[row].is_vector) {
        uint32_t start = translator->pending.bytes.count;
        uint32_t count = 0;
        for (; !at_token(parser, TOKEN_CLOSE); count++) {
            compound_types[row].translate(translator);
        }
        insert_unsigned(&translator->pending, start, count);
    } else {
        compound_types[row].translate(translator);
    }
    ascend(translator);
    need_close(parser);
}

void translate_value_type(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    if (is_index_at(parser, 0) || at_form(parser, "type")) {
        put_signed(&translator->pending, need_reference(translator, SORT_TYPE));
    } else if (!take_primitive(translator)) {
        Mark start = begin_definition(translator);
        translate_compound_type(translator, "a value type");
        put_signed(&translator->pending, end_entry(translator, start, PART_TYPE, SORT_TYPE));
    }
}

void translate_result(ComponentTranslator *translator) {
    bool has_result = take_form(&translator->parser, "result");
    put_byte(&translator->pending, !has_result);
    if (has_result) {
        translate_value_type(translator);
        need_close(&translator->parser);
    } else {
        put_byte(&translator->pending, 0);
    }
}

static void translate_function_type(ComponentTranslator *translator) {
    Output *output = &translator->pending;
    bool is_async = take_keyword(&translator->parser, "async");
    put_byte(output, is_async ? CODE_ASYNC_FUNCTION : CODE_FUNCTION);
    uint32_t start = output->bytes.count;
    uint32_t count = 0;
    for (; at_form(&translator->parser, "param"); count++) {
        translate_labeled_type(translator, "param");
    }
    insert_unsigned(output, start, count);
    translate_result(translator);
}

static void translate_resource_type(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    put_byte(&translator->pending, CODE_RESOURCE);
    need_form(parser, "rep");
    translate_core_value_type(translator);
    need_close(parser);
    bool has_destructor = take_form(parser, "dtor");
    put_byte(&translator->pending, has_destructor);
    if (has_destructor) {
        put_unsigned(&translator->pending, need_reference(translator, SORT_CORE_FUNCTION));
        need_close(parser);
    }
}

// The inside of the type of a function, an instance or a component.
static void translate_type_of(ComponentTranslator *translator, Sort sort, Name name) {
    if (sort == SORT_FUNCTION) {
        translate_function_type(translator);
        return;
    }
    bool is_instance = sort == SORT_INSTANCE;
    put_byte(&translator->pending, is_instance ? CODE_INSTANCE : CODE_COMPONENT);
    Scope scope;
    enter_scope(translator, &scope, is_instance ? IN_INSTANCE_TYPE : IN_COMPONENT_TYPE, name);
    read_definitions(translator);
    leave_scope(translator);
}

uint32_t define_type(ComponentTranslator *translator, Name name) {
    Parser *parser = &translator->parser;
    Mark start = begin_definition(translator);
    if (at_form(parser, "func") || at_form(parser, "instance") || at_form(parser, "component")) {
        translate_type_of(translator, need_sort(parser, false), name);
        need_close(parser);
    } else if (take_form(parser, "resource")) {
        translate_resource_type(translator);
        need_close(parser);
    } else if (!take_primitive(translator)) {
        translate_compound_type(translator, "a type");
    }
    return end_entry(translator, start, PART_TYPE, SORT_TYPE);
}

// Not so for the declaration `(type $name u8)`, with which the type of an instance may start.
static bool at_type_use(const Parser *parser) {
    if (!at_form(parser, "type") || !is_index_at(parser, 2)) {
        return false;
    }
    TokenKind next = peek_token(parser, 3)->kind;
    return next == TOKEN_CLOSE || next == TOKEN_STRING;
}

uint32_t need_type_of(ComponentTranslator *translator, Sort sort) {
    if (at_type_use(&translator->parser)) {
        return need_reference(translator, sort == SORT_CORE_MODULE ? SORT_CORE_TYPE : SORT_TYPE);
    }
    if (sort == SORT_CORE_MODULE) {
        return define_module_type(translator, (Name){0});
    }
    Mark start = begin_definition(translator);
    translate_type_of(translator, sort, (Name){0});
    return end_entry(translator, start, PART_TYPE, SORT_TYPE);
}
