#include "decode/text/lexer.h"

#include "decode/module/reader.h"

enum {
    END_OF_INPUT = -1,
    ASCII_DELETE = 0x7f,
    LAST_CODE_POINT = 0x10ffff,
    FIRST_SURROGATE = 0xd800,
    LAST_SURROGATE = 0xdfff,
};

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

typedef struct Lexer {
    Arena *arena;
    Bytes source;
    size_t offset;
    TokenVector tokens;
    IndexVector open_tokens;
} Lexer;

static _Noreturn void fail(const Lexer *lexer, size_t offset, const char *message) {
    error_raise_at(lexer->arena->error, ERROR_MALFORMED, offset, "%s", message);
}

static int peek(const Lexer *lexer, size_t ahead) {
    size_t offset = lexer->offset + ahead;
    return offset < lexer->source.size ? lexer->source.data[offset] : END_OF_INPUT;
}

static bool accept_pair(Lexer *lexer, const char *pair) {
    bool found = peek(lexer, 0) == pair[0] && peek(lexer, 1) == pair[1];
    lexer->offset += found ? 2 : 0;
    return found;
}

static bool is_among(int character, const char *set) {
    return character > 0 && strchr(set, character) != NULL;
}

static bool is_id_character(int character) {
    switch (character) {
    case '"':
    case '(':
    case ')':
    case ',':
    case ';':
    case '[':
    case ']':
    case '{':
    case '}':
        return false;
    default:
        return character > ' ' && character < ASCII_DELETE;
    }
}

unsigned digit_value(uint8_t character) {
    if (character >= '0' && character <= '9') {
        return character - '0';
    }
    unsigned letter = (unsigned)(character | ('a' - 'A')) - 'a';
    return letter < 6 ? letter + 10 : UINT8_MAX;
}

// Comments and strings are the only places that may hold more than ASCII.
static void check_encoding(const Lexer *lexer, size_t start) {
    if (!is_utf8((Bytes){lexer->source.data + start, lexer->offset - start})) {
        fail(lexer, start, "malformed UTF-8 encoding");
    }
}

static void skip_block_comment(Lexer *lexer, size_t start) {
    for (size_t depth = 1; depth > 0;) {
        if (accept_pair(lexer, "(;")) {
            depth++;
        } else if (accept_pair(lexer, ";)")) {
            depth--;
        } else if (peek(lexer, 0) == END_OF_INPUT) {
            fail(lexer, start, "unclosed comment");
        } else {
            lexer->offset++;
        }
    }
}

static void skip_space(Lexer *lexer) {
    while (true) {
        size_t start = lexer->offset;
        int next = peek(lexer, 0);
        if (next == ' ' || next == '\n' || next == '\t' || next == '\r') {
            lexer->offset++;
            continue;
        }
        if (accept_pair(lexer, "(;")) {
            skip_block_comment(lexer, start);
        } else if (accept_pair(lexer, ";;")) {
            while (peek(lexer, 0) != END_OF_INPUT && !is_among(peek(lexer, 0), "\n\r")) {
                lexer->offset++;
            }
        } else {
            return;
        }
        check_encoding(lexer, start);
    }
}

static bool at_hex_digit(const Lexer *lexer, size_t ahead) {
    return digit_value((uint8_t)peek(lexer, ahead)) < 16;
}

// What follows `\u{`.
static bool skip_code_point(Lexer *lexer) {
    uint32_t value = 0;
    do {
        if (!at_hex_digit(lexer, 0) || value > LAST_CODE_POINT) {
            return false;
        }
        value = value * 16 + digit_value((uint8_t)peek(lexer, 0));
        lexer->offset += peek(lexer, 1) == '_' && at_hex_digit(lexer, 2) ? 2 : 1;
    } while (peek(lexer, 0) != '}');
    lexer->offset++;
    return value < FIRST_SURROGATE || (value > LAST_SURROGATE && value <= LAST_CODE_POINT);
}

static void skip_escape(Lexer *lexer) {
    size_t start = lexer->offset++;
    if (is_among(peek(lexer, 0), "tnr\"'\\")) {
        lexer->offset++;
    } else if (at_hex_digit(lexer, 0) && at_hex_digit(lexer, 1)) {
        lexer->offset += 2;
    } else if (!accept_pair(lexer, "u{") || !skip_code_point(lexer)) {
        fail(lexer, start, "illegal escape in a string");
    }
}

static void skip_string(Lexer *lexer) {
    size_t start = lexer->offset++;
    for (int next = peek(lexer, 0); next != '"'; next = peek(lexer, 0)) {
        if (next == END_OF_INPUT || next == '\n' || next == '\r') {
            fail(lexer, start, "unclosed string");
        }
        if (next < ' ' || next == ASCII_DELETE) {
            fail(lexer, lexer->offset, "illegal control character in a string");
        }
        if (next == '\\') {
            skip_escape(lexer);
        } else {
            lexer->offset++;
        }
    }
    lexer->offset++;
    check_encoding(lexer, start);
}

static void append_code_point(Arena *arena, ByteVector *bytes, uint32_t value) {
    static const uint8_t lead_bits[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned rest = (value >= 0x80) + (value >= 0x800) + (value >= 0x10000);
    VECTOR_PUSH(arena, bytes, (uint8_t)(lead_bits[rest] | value >> (6 * rest)));
    while (rest-- > 0) {
        VECTOR_PUSH(arena, bytes, (uint8_t)(0x80 | (value >> (6 * rest) & 0x3f)));
    }
}

// Takes what follows a backslash, and gives the character after the escape.
static const uint8_t *append_escape(Arena *arena, ByteVector *bytes, const uint8_t *next) {
    if (*next == 'u') {
        uint32_t value = 0;
        for (next += 2; *next != '}'; next++) {
            value = *next == '_' ? value : value * 16 + digit_value(*next);
        }
        append_code_point(arena, bytes, value);
        return next + 1;
    }
    if (digit_value(*next) < 16) {
        VECTOR_PUSH(arena, bytes, (uint8_t)(digit_value(next[0]) * 16 + digit_value(next[1])));
        return next + 2;
    }
    VECTOR_PUSH(arena, bytes,
                *next == 't'   ? '\t'
                : *next == 'n' ? '\n'
                : *next == 'r' ? '\r'
                               : *next);
    return next + 1;
}

void append_string(Arena *arena, ByteVector *bytes, const uint8_t *quote) {
    const uint8_t *next = quote + 1;
    while (*next != '"') {
        if (*next == '\\') {
            next = append_escape(arena, bytes, next + 1);
        } else {
            VECTOR_PUSH(arena, bytes, *next++);
        }
    }
}

// The name after a `$` or an `@`: bare or quoted, and never empty.
static Name lex_name(Lexer *lexer, const char *message_if_empty) {
    size_t start = lexer->offset;
    Name name = {lexer->source.data + start, 0};
    if (peek(lexer, 0) == '"') {
        ByteVector bytes = {0};
        skip_string(lexer);
        append_string(lexer->arena, &bytes, name.data);
        name = (Name){bytes.items, bytes.count};
        if (name.size != 0 && !is_utf8(name)) {
            fail(lexer, start, "malformed UTF-8 encoding");
        }
    } else {
        for (; is_id_character(peek(lexer, 0)); lexer->offset++) {
            name.size++;
        }
    }
    if (name.size == 0) {
        fail(lexer, start - 1, message_if_empty);
    }
    return name;
}

static void skip_annotation(Lexer *lexer, size_t start) {
    for (size_t depth = 1; depth > 0;) {
        skip_space(lexer);
        int next = peek(lexer, 0);
        if (next == END_OF_INPUT) {
            fail(lexer, start, "unclosed annotation");
        }
        if (next < ' ' || next >= ASCII_DELETE) {
            fail(lexer, lexer->offset, "illegal character");
        }
        if (next == '"') {
            skip_string(lexer);
        } else {
            depth += next == '(';
            depth -= next == ')';
            lexer->offset++;
        }
    }
}

static void add_token(Lexer *lexer, TokenKind kind, size_t start) {
    VECTOR_PUSH(lexer->arena, &lexer->tokens,
                (Token){kind, (uint32_t)start, .length = (uint32_t)(lexer->offset - start)});
}

static void open_form(Lexer *lexer, TokenKind kind, size_t start) {
    VECTOR_PUSH(lexer->arena, &lexer->open_tokens, lexer->tokens.count);
    add_token(lexer, kind, start);
}

static void close_form(Lexer *lexer, size_t start) {
    if (lexer->open_tokens.count == 0) {
        fail(lexer, start, "unexpected token: this \")\" closes nothing");
    }
    lexer->tokens.items[VECTOR_POP(&lexer->open_tokens)].partner = lexer->tokens.count;
    add_token(lexer, TOKEN_CLOSE, start);
}

const char *annotation_name(TokenKind kind) {
    return kind == TOKEN_AT_CUSTOM ? "custom"
           : kind == TOKEN_AT_NAME ? "name"
                                   : BRANCH_HINT_SECTION;
}

static void lex_annotation(Lexer *lexer, size_t start) {
    Name name = lex_name(lexer, "empty annotation id");
    for (TokenKind kind = TOKEN_AT_CUSTOM; kind <= TOKEN_AT_BRANCH_HINT; kind++) {
        if (name_equals(name, annotation_name(kind))) {
            open_form(lexer, kind, start);
            return;
        }
    }
    skip_annotation(lexer, start);
}

static void lex_word(Lexer *lexer, size_t start) {
    int first = peek(lexer, 0);
    if (first == '"') {
        skip_string(lexer);
    } else if (first == '$') {
        lexer->offset++;
        lex_name(lexer, "empty identifier");
    } else if (is_id_character(first)) {
        lex_name(lexer, "empty word");
    } else {
        fail(lexer, start, "illegal character");
    }
    if (peek(lexer, 0) == '"' || is_id_character(peek(lexer, 0))) {
        fail(lexer, lexer->offset, "unknown operator: white space must part a string from a word");
    }
    add_token(lexer, first == '"' ? TOKEN_STRING : first == '$' ? TOKEN_ID : TOKEN_ATOM, start);
}

static void lex_token(Lexer *lexer) {
    size_t start = lexer->offset;
    if (accept_pair(lexer, "(@")) {
        lex_annotation(lexer, start);
    } else if (peek(lexer, 0) == '(') {
        lexer->offset++;
        open_form(lexer, TOKEN_OPEN, start);
    } else if (peek(lexer, 0) == ')') {
        lexer->offset++;
        close_form(lexer, start);
    } else {
        lex_word(lexer, start);
    }
}

size_t lex_start(Bytes source) {
    size_t size = sizeof BYTE_ORDER_MARK - 1;
    return source.size >= size && memcmp(source.data, BYTE_ORDER_MARK, size) == 0 ? size : 0;
}

TokenVector lex(Arena *arena, Bytes source, size_t *offset, bool one_form) {
    if (source.size >= UINT32_MAX) {
        error_raise_at(arena->error, ERROR_LIMIT, 0, "a text file must be smaller than 4 GiB");
    }
    Lexer lexer = {.arena = arena, .source = source, .offset = *offset};
    while (!one_form || lexer.tokens.count == 0 || lexer.open_tokens.count != 0) {
        skip_space(&lexer);
        if (lexer.offset == source.size) {
            break;
        }
        lex_token(&lexer);
    }
    if (lexer.open_tokens.count != 0) {
        fail(&lexer, lexer.tokens.items[VECTOR_LAST(&lexer.open_tokens)].offset,
             "unexpected end: this \"(\" is never closed");
    }
    add_token(&lexer, TOKEN_END, lexer.offset);
    *offset = lexer.offset;
    return lexer.tokens;
}

TokenVector lex_first_tokens(Arena *arena, Bytes source, uint32_t count) {
    Lexer lexer = {.arena = arena, .source = source, .offset = lex_start(source)};
    for (skip_space(&lexer); lexer.tokens.count < count && lexer.offset < source.size;) {
        lex_token(&lexer);
        if (lexer.tokens.count < count) {
            skip_space(&lexer);
        }
    }
    add_token(&lexer, TOKEN_END, lexer.offset);
    return lexer.tokens;
}
