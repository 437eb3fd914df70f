#include "decode/text/parser.h"

#include "decode/module/reader.h"
#include "decode/text/numbers.h"
#include "wasm/encoding.h"
#include "wasm/support/text.h"

enum {
    LONGEST_SPELLING = 60
};

Bytes atom_text(const Parser *parser, uint32_t ahead) {
    const Token *token = peek_token(parser, ahead);
    return (Bytes){parser->source.data + token->offset,
                   token->kind == TOKEN_ATOM ? token->length : 0};
}

const char *spelling_at(const Parser *parser, uint32_t offset) {
    Text text = {.arena = parser->arena};
    bool in_string = false;
    for (size_t index = offset; index < parser->source.size; index++) {
        uint8_t character = parser->source.data[index];
        bool is_delimiter = character <= ' ' || strchr("();", character) != NULL;
        if (index > offset && is_delimiter && !in_string) {
            break;
        }
        if (index - offset == LONGEST_SPELLING) {
            text_print(&text, "...");
            break;
        }
        in_string ^=
            character == '"' && (index == offset || parser->source.data[index - 1] != '\\');
        text_print(&text, character >= ' ' && character <= '~' ? "%c" : "\\%02x", character);
    }
    return text_string(&text);
}

void unexpected_token(const Parser *parser, const char *expected) {
    const Token *token = peek_token(parser, 0);
    if (token->kind == TOKEN_END) {
        PARSE_ERROR(parser, token->offset, "unexpected end, expected %s", expected);
    }
    if (token->kind >= TOKEN_AT_CUSTOM) {
        PARSE_ERROR(parser, token->offset, "misplaced @%s annotation",
                    annotation_name(token->kind));
    }
    const char *spelling = token->kind == TOKEN_CLOSE ? ")" : spelling_at(parser, token->offset);
    PARSE_ERROR(parser, token->offset, "unexpected token \"%s\", expected %s", spelling, expected);
}

bool take_token(Parser *parser, TokenKind kind) {
    bool found = at_token(parser, kind);
    parser->cursor += found;
    return found;
}

bool take_keyword(Parser *parser, const char *keyword) {
    bool found = name_equals(atom_text(parser, 0), keyword);
    parser->cursor += found;
    return found;
}

void need_close(Parser *parser) {
    if (!take_token(parser, TOKEN_CLOSE)) {
        unexpected_token(parser, "\")\"");
    }
}

bool at_form(const Parser *parser, const char *keyword) {
    return at_token(parser, TOKEN_OPEN) && name_equals(atom_text(parser, 1), keyword);
}

bool take_form(Parser *parser, const char *keyword) {
    bool found = at_form(parser, keyword);
    parser->cursor += found ? 2 : 0;
    return found;
}

void need_form(Parser *parser, const char *keyword) {
    if (!take_form(parser, keyword)) {
        Text expected = {.arena = parser->arena};
        text_print(&expected, "\"(%s\"", keyword);
        unexpected_token(parser, text_string(&expected));
    }
}

void skip_item(Parser *parser) {
    const Token *token = peek_token(parser, 0);
    bool opens = token->kind == TOKEN_OPEN || token->kind >= TOKEN_AT_CUSTOM;
    parser->cursor = (opens ? token->partner : parser->cursor) + 1;
}

// Never null, even when empty.
static Bytes bytes_of(const Parser *parser, ByteVector bytes) {
    return (Bytes){bytes.count != 0 ? bytes.items : parser->source.data, bytes.count};
}

static Bytes decode_string(const Parser *parser, const uint8_t *quote) {
    ByteVector bytes = {0};
    append_string(parser->arena, &bytes, quote);
    return bytes_of(parser, bytes);
}

Identifier take_identifier(Parser *parser) {
    const Token *token = peek_token(parser, 0);
    Identifier identifier = {.offset = token->offset};
    if (take_token(parser, TOKEN_ID)) {
        const uint8_t *name = parser->source.data + token->offset + 1;
        identifier.name =
            *name == '"' ? decode_string(parser, name) : (Name){name, token->length - 1};
    }
    return identifier;
}

Bytes need_string(Parser *parser) {
    uint32_t offset = next_offset(parser);
    if (!take_token(parser, TOKEN_STRING)) {
        unexpected_token(parser, "a string");
    }
    return decode_string(parser, parser->source.data + offset);
}

Name need_name(Parser *parser) {
    uint32_t offset = next_offset(parser);
    Name name = need_string(parser);
    if (!is_utf8(name)) {
        PARSE_ERROR(parser, offset, "malformed UTF-8 encoding");
    }
    return name;
}

Bytes take_strings(Parser *parser) {
    ByteVector bytes = {0};
    for (; at_token(parser, TOKEN_STRING); parser->cursor++) {
        append_string(parser->arena, &bytes, parser->source.data + next_offset(parser));
    }
    return bytes_of(parser, bytes);
}

bool is_unsigned_at(const Parser *parser, uint32_t ahead) {
    Bytes text = atom_text(parser, ahead);
    return text.size != 0 && digit_value(text.data[0]) < 10;
}

static void consume_number(Parser *parser, NumberStatus status, unsigned bits,
                           const char *expected) {
    if (status == NUMBER_MALFORMED) {
        unexpected_token(parser, expected);
    }
    if (status == NUMBER_OUT_OF_RANGE) {
        PARSE_ERROR(parser, next_offset(parser), "constant out of range: %s does not fit %u bits",
                    spelling_at(parser, next_offset(parser)), bits);
    }
    parser->cursor++;
}

bool take_prefixed_unsigned(Parser *parser, const char *prefix, uint64_t *value) {
    Bytes text = atom_text(parser, 0);
    size_t size = strlen(prefix);
    if (text.size < size || memcmp(text.data, prefix, size) != 0) {
        return false;
    }
    NumberStatus status = parse_unsigned((Bytes){text.data + size, text.size - size}, 64, value);
    consume_number(parser, status, 64, "an unsigned integer after \"=\"");
    return true;
}

uint64_t need_unsigned(Parser *parser, unsigned bits) {
    uint64_t value = 0;
    consume_number(parser, parse_unsigned(atom_text(parser, 0), bits, &value), bits,
                   "an unsigned integer");
    return value;
}

uint64_t need_number(Parser *parser, unsigned bits, bool is_float) {
    uint64_t value = 0;
    NumberStatus status =
        (is_float ? parse_float : parse_integer)(atom_text(parser, 0), bits, &value);
    consume_number(parser, status, bits, is_float ? "a number" : "an integer");
    return value;
}

const LaneShape *need_lane_shape(Parser *parser) {
    static const LaneShape shapes[] = {
        {"i8x16", 8, false},  {"i16x8", 16, false}, {"i32x4", 32, false},
        {"i64x2", 64, false}, {"f32x4", 32, true},  {"f64x2", 64, true},
    };
    for (size_t index = 0; index < COUNT_OF(shapes); index++) {
        if (take_keyword(parser, shapes[index].name)) {
            return &shapes[index];
        }
    }
    unexpected_token(parser, "a vector shape such as i32x4");
}

uint8_t take_abstract_heap(Parser *parser, bool as_reference) {
    static const struct {
        const char *heap;
        const char *reference;
        uint8_t code;
    } heaps[] = {
        {"func", "funcref", TYPE_CODE_FUNC},
        {"nofunc", "nullfuncref", TYPE_CODE_NOFUNC},
        {"extern", "externref", TYPE_CODE_EXTERN},
        {"noextern", "nullexternref", TYPE_CODE_NOEXTERN},
        {"exn", "exnref", TYPE_CODE_EXN},
        {"noexn", "nullexnref", TYPE_CODE_NOEXN},
        {"cont", "contref", TYPE_CODE_CONT},
        {"nocont", "nullcontref", TYPE_CODE_NOCONT},
        {"any", "anyref", TYPE_CODE_ANY},
        {"none", "nullref", TYPE_CODE_NONE},
        {"eq", "eqref", TYPE_CODE_EQ},
        {"i31", "i31ref", TYPE_CODE_I31},
        {"struct", "structref", TYPE_CODE_STRUCT},
        {"array", "arrayref", TYPE_CODE_ARRAY},
    };
    for (size_t index = 0; index < COUNT_OF(heaps); index++) {
        if (take_keyword(parser, as_reference ? heaps[index].reference : heaps[index].heap)) {
            return heaps[index].code;
        }
    }
    return 0;
}
