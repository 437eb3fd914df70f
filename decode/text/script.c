#include "decode/text/script.h"

#include "decode/text/translator.h"

static void read_lanes(Parser *parser, ScriptValue *value, LaneShape shape, unsigned count,
                       bool is_pattern) {
    value->shape = shape;
    value->lane_count = (uint8_t)count;
    bool may_be_nan_pattern = is_pattern && shape.is_float;
    for (unsigned lane = 0; lane < count; lane++) {
        if (may_be_nan_pattern && take_keyword(parser, "nan:canonical")) {
            value->patterns[lane] = LANE_CANONICAL_NAN;
        } else if (may_be_nan_pattern && take_keyword(parser, "nan:arithmetic")) {
            value->patterns[lane] = LANE_ARITHMETIC_NAN;
        } else {
            value->lanes[lane] = need_number(parser, shape.bits, shape.is_float);
        }
    }
}

static bool take_number_value(Parser *parser, ScriptValue *value, bool is_pattern) {
    static const LaneShape scalars[] = {
        [SCRIPT_I32] = {"i32.const", 32, false},
        [SCRIPT_I64] = {"i64.const", 64, false},
        [SCRIPT_F32] = {"f32.const", 32, true},
        [SCRIPT_F64] = {"f64.const", 64, true},
    };
    for (ScriptValueKind kind = SCRIPT_I32; kind <= SCRIPT_F64; kind++) {
        if (take_form(parser, scalars[kind].name)) {
            value->kind = kind;
            read_lanes(parser, value, scalars[kind], 1, is_pattern);
            return true;
        }
    }
    if (!take_form(parser, "v128.const")) {
        return false;
    }
    const LaneShape *shape = need_lane_shape(parser);
    value->kind = SCRIPT_V128;
    read_lanes(parser, value, *shape, V128_BITS / shape->bits, is_pattern);
    return true;
}

static void read_reference_value(Parser *parser, ScriptValue *value, bool is_pattern) {
    static const struct {
        const char *keyword;
        uint8_t heap;
    } patterns[] = {
        {"ref.func", TYPE_CODE_FUNC},   {"ref.extern", TYPE_CODE_EXTERN},
        {"ref.any", TYPE_CODE_ANY},     {"ref.eq", TYPE_CODE_EQ},
        {"ref.i31", TYPE_CODE_I31},     {"ref.struct", TYPE_CODE_STRUCT},
        {"ref.array", TYPE_CODE_ARRAY}, {"ref.exn", TYPE_CODE_EXN},
    };
    if (take_form(parser, "ref.null")) {
        value->kind = SCRIPT_NULL;
        value->heap = take_abstract_heap(parser, false);
        return;
    }
    bool is_extern = at_form(parser, "ref.extern") && is_unsigned_at(parser, 2);
    if (take_form(parser, is_extern ? "ref.extern" : "ref.host")) {
        value->kind = SCRIPT_HOST;
        value->heap = is_extern ? TYPE_CODE_EXTERN : TYPE_CODE_ANY;
        value->lanes[0] = need_unsigned(parser, 32);
        return;
    }
    for (size_t index = 0; is_pattern && index < COUNT_OF(patterns); index++) {
        if (take_form(parser, patterns[index].keyword)) {
            value->kind = SCRIPT_REFERENCE;
            value->heap = patterns[index].heap;
            return;
        }
    }
    unexpected_token(parser, is_pattern ? "a result" : "a constant");
}

static bool at_component_value(const Parser *parser) {
    static const char *const keywords[] = {
        "bool.const",   "s8.const",    "u8.const",      "s16.const",  "u16.const",   "s32.const",
        "u32.const",    "s64.const",   "u64.const",     "char.const", "str.const",   "list.const",
        "record.const", "tuple.const", "variant.const", "enum.const", "flags.const", "option.none",
        "option.some",  "result.ok",   "result.err",
    };
    for (size_t index = 0; index < COUNT_OF(keywords); index++) {
        if (at_form(parser, keywords[index])) {
            return true;
        }
    }
    return false;
}

static void read_value(Parser *parser, ScriptValues *values, bool is_pattern) {
    ScriptValue value = {.form = *parser};
    if (take_number_value(parser, &value, is_pattern)) {
        need_close(parser);
    } else if (at_component_value(parser)) {
        value.kind = SCRIPT_COMPONENT_VALUE;
        skip_item(parser);
    } else {
        read_reference_value(parser, &value, is_pattern);
        need_close(parser);
    }
    VECTOR_PUSH(parser->arena, values, value);
}

// The offset just past the form that the parser is at.
static uint32_t form_end(const Parser *parser) {
    return parser->tokens[peek_token(parser, 0)->partner].offset + 1;
}

static ScriptResult read_result(Parser *parser) {
    ScriptResult result = {0};
    uint32_t start = next_offset(parser);
    uint32_t depth = 0;
    do {
        while (take_form(parser, "either")) {
            depth++;
        }
        read_value(parser, &result.alternatives, true);
        while (depth > 0 && take_token(parser, TOKEN_CLOSE)) {
            depth--;
        }
    } while (depth > 0);
    uint32_t end = parser->tokens[parser->cursor - 1].offset + 1;
    result.text = (Bytes){parser->source.data + start, end - start};
    return result;
}

static bool at_module(const Parser *parser) {
    return at_form(parser, "module") || at_form(parser, "component");
}

static void read_module(Parser *parser, ScriptSubject *subject) {
    Parser whole = *parser;
    subject->is_component = at_form(parser, "component");
    need_form(parser, subject->is_component ? "component" : "module");
    if (take_keyword(parser, "instance")) {
        subject->kind = SUBJECT_INSTANCE;
        subject->target = take_identifier(parser).name;
        if (at_token(parser, TOKEN_ID)) {
            subject->name = subject->target;
            subject->target = take_identifier(parser).name;
        }
        need_close(parser);
        return;
    }
    subject->kind = take_keyword(parser, "definition") ? SUBJECT_DEFINITION : SUBJECT_MODULE;
    subject->name = take_identifier(parser).name;
    bool is_binary = take_keyword(parser, "binary");
    if (is_binary || take_keyword(parser, "quote")) {
        subject->form = is_binary ? MODULE_BINARY : MODULE_QUOTE;
        subject->contents = take_strings(parser);
        need_close(parser);
        return;
    }
    subject->form = MODULE_TEXT;
    subject->contents = (Bytes){parser->source.data, form_end(&whole)};
    skip_item(&whole);
    *parser = whole;
}

static void read_action(Parser *parser, ScriptSubject *subject) {
    subject->kind = take_form(parser, "get") ? SUBJECT_GET : SUBJECT_INVOKE;
    if (subject->kind == SUBJECT_INVOKE) {
        need_form(parser, "invoke");
    }
    subject->target = take_identifier(parser).name;
    subject->export_name = need_name(parser);
    while (subject->kind == SUBJECT_INVOKE && !at_token(parser, TOKEN_CLOSE)) {
        read_value(parser, &subject->arguments, false);
    }
    need_close(parser);
}

enum {
    ON_MODULE = 1 << 0,
    ON_ACTION = 1 << 1,
    HAS_MESSAGE = 1 << 2,
};

static void read_subject(Parser *parser, ScriptSubject *subject, unsigned syntax) {
    subject->offset = next_offset(parser);
    if ((syntax & ON_ACTION) == 0 || ((syntax & ON_MODULE) != 0 && at_module(parser))) {
        read_module(parser, subject);
    } else {
        read_action(parser, subject);
    }
}

static bool take_assertion(Parser *parser, ScriptCommand *command) {
    static const struct {
        const char *keyword;
        ScriptCommandKind kind;
        unsigned syntax;
    } assertions[] = {
        {"assert_return", COMMAND_ASSERT_RETURN, ON_ACTION},
        {"assert_trap", COMMAND_ASSERT_TRAP, ON_ACTION | ON_MODULE | HAS_MESSAGE},
        {"assert_suspension", COMMAND_ASSERT_TRAP, ON_ACTION | HAS_MESSAGE},
        {"assert_exhaustion", COMMAND_ASSERT_EXHAUSTION, ON_ACTION | HAS_MESSAGE},
        {"assert_exception", COMMAND_ASSERT_EXCEPTION, ON_ACTION | ON_MODULE},
        {"assert_malformed", COMMAND_ASSERT_MALFORMED, ON_MODULE | HAS_MESSAGE},
        {"assert_malformed_custom", COMMAND_ASSERT_MALFORMED, ON_MODULE | HAS_MESSAGE},
        {"assert_invalid", COMMAND_ASSERT_INVALID, ON_MODULE | HAS_MESSAGE},
        {"assert_invalid_custom", COMMAND_ASSERT_INVALID, ON_MODULE | HAS_MESSAGE},
        {"assert_unlinkable", COMMAND_ASSERT_UNLINKABLE, ON_MODULE | HAS_MESSAGE},
    };
    for (size_t index = 0; index < COUNT_OF(assertions); index++) {
        if (!take_form(parser, assertions[index].keyword)) {
            continue;
        }
        command->kind = assertions[index].kind;
        read_subject(parser, &command->subject, assertions[index].syntax);
        if ((assertions[index].syntax & HAS_MESSAGE) != 0) {
            command->text = need_string(parser);
        }
        while (command->kind == COMMAND_ASSERT_RETURN && !at_token(parser, TOKEN_CLOSE)) {
            ScriptResult result = read_result(parser);
            VECTOR_PUSH(parser->arena, &command->results, result);
        }
        need_close(parser);
        return true;
    }
    return false;
}

static void read_thread(Parser *parser, ScriptCommand *command) {
    uint32_t closing = form_end(parser) - 1;
    need_form(parser, "thread");
    command->kind = COMMAND_THREAD;
    command->subject.name = take_identifier(parser).name;
    while (take_form(parser, "shared")) {
        while (take_form(parser, "module")) {
            Name name = take_identifier(parser).name;
            VECTOR_PUSH(parser->arena, &command->shared, name);
            need_close(parser);
        }
        need_close(parser);
    }
    command->body = (Script){{parser->source.data, closing}, next_offset(parser)};
}

static void read_command(Parser *parser, ScriptCommand *command) {
    if (at_module(parser) || at_form(parser, "invoke") || at_form(parser, "get")) {
        command->kind = COMMAND_RUN;
        read_subject(parser, &command->subject, ON_MODULE | ON_ACTION);
    } else if (take_form(parser, "register")) {
        command->kind = COMMAND_REGISTER;
        command->text = need_name(parser);
        command->subject.target = take_identifier(parser).name;
        need_close(parser);
    } else if (at_form(parser, "thread")) {
        read_thread(parser, command);
    } else if (take_form(parser, "wait")) {
        command->kind = COMMAND_WAIT;
        command->subject.target = take_identifier(parser).name;
        need_close(parser);
    } else if (!take_assertion(parser, command)) {
        unexpected_token(parser, "a command");
    }
}

Script script_open(Bytes source) {
    return (Script){source, lex_start(source)};
}

void script_read(Arena *arena, Script *script, ScriptCommand *command) {
    size_t offset = script->offset;
    bool is_first = offset == lex_start(script->source);
    script->offset = script->source.size; // where it stays if lexing fails
    Parser parser = {arena, script->source, lex(arena, script->source, &offset, true).items, 0};
    *command = (ScriptCommand){.kind = COMMAND_END, .offset = next_offset(&parser)};
    if (is_first && at_module_field(&parser)) {
        // The whole script is the fields of one module.
        command->kind = COMMAND_RUN;
        command->subject = (ScriptSubject){.kind = SUBJECT_MODULE,
                                           .offset = command->offset,
                                           .form = MODULE_TEXT,
                                           .contents = script->source};
    } else if (!at_token(&parser, TOKEN_END)) {
        script->offset = offset;
        read_command(&parser, command);
    }
}

static bool text_has_at(Bytes text, size_t offset, const char *word) {
    size_t length = strlen(word);
    return length <= text.size - offset && memcmp(text.data + offset, word, length) == 0;
}

// Gives the offset of the first of these characters that is not escaped, or else the text's end.
static size_t find_any(Bytes text, size_t offset, const char *characters, bool has_escapes) {
    while (offset < text.size && strchr(characters, text.data[offset]) == NULL) {
        offset += has_escapes && text.data[offset] == '\\' ? 2 : 1;
    }
    return MIN(offset, text.size);
}

// The lexer would stop at the first fault. Here a string that is not closed ends with its line.
size_t script_count_later_assertions(Bytes text) {
    size_t count = 0;
    size_t comment_depth = 0;
    bool is_first_form = true;
    for (size_t offset = 0; offset < text.size; offset++) {
        if (text_has_at(text, offset, "(;")) {
            comment_depth++;
            offset++;
        } else if (comment_depth > 0) {
            bool closes = text_has_at(text, offset, ";)");
            comment_depth -= closes;
            offset += closes;
        } else if (text_has_at(text, offset, ";;")) {
            offset = find_any(text, offset, "\n", false);
        } else if (text.data[offset] == '"') {
            offset = find_any(text, offset + 1, "\"\n", true);
        } else if (text.data[offset] == '(') {
            count += !is_first_form && text_has_at(text, offset, "(assert_");
            is_first_form = false;
        }
    }
    return count;
}

WatModule script_translate(Arena *arena, const ScriptSubject *subject) {
    if (subject->form == MODULE_BINARY) {
        return (WatModule){.binary = subject->contents};
    }
    bool is_in_script = subject->form == MODULE_TEXT;
    return translate_source(arena, subject->contents, is_in_script ? subject->offset : 0,
                            is_in_script);
}
