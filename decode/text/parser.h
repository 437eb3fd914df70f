// A cursor over tokens, with the pieces of grammar that modules and scripts share.
//
// `at_` looks, `take_` consumes what is there if it fits, and `need_` consumes it or raises.
#pragma once

#include "decode/text/lexer.h"
#include "wasm/module.h"

typedef struct Parser {
    Arena *arena;
    Bytes source;
    const Token *tokens;
    uint32_t cursor; // the index of the next token
} Parser;

// A `$name`. It is absent if the name is empty.
typedef struct Identifier {
    Name name;
    uint32_t offset;
} Identifier;

typedef struct LaneShape {
    const char *name;
    uint8_t bits;
    bool is_float;
} LaneShape;

enum {
    V128_BITS = 128
};

#define PARSE_ERROR(parser, offset, ...) \
    error_raise_at((parser)->arena->error, ERROR_MALFORMED, offset, __VA_ARGS__)

// The token `ahead` places on. Never look past a TOKEN_END.
static inline const Token *peek_token(const Parser *parser, uint32_t ahead) {
    return &parser->tokens[parser->cursor + ahead];
}

static inline bool at_token(const Parser *parser, TokenKind kind) {
    return peek_token(parser, 0)->kind == kind;
}

static inline uint32_t next_offset(const Parser *parser) {
    return peek_token(parser, 0)->offset;
}

// The text of an atom; empty for any other token.
Bytes atom_text(const Parser *parser, uint32_t ahead);

// The token at `offset` as it is written, cut short and escaped, for a message.
const char *spelling_at(const Parser *parser, uint32_t offset);

_Noreturn void unexpected_token(const Parser *parser, const char *expected) __attribute__((cold));

bool take_token(Parser *parser, TokenKind kind);
bool take_keyword(Parser *parser, const char *keyword);
void need_close(Parser *parser);

// A form starts with an opening parenthesis and a keyword.
bool at_form(const Parser *parser, const char *keyword);
bool take_form(Parser *parser, const char *keyword);
void need_form(Parser *parser, const char *keyword);
// Moves past the next token or, if that opens a form, past the whole form.
void skip_item(Parser *parser);

Identifier take_identifier(Parser *parser);
Bytes need_string(Parser *parser);
Name need_name(Parser *parser);     // a string that is UTF-8
Bytes take_strings(Parser *parser); // any number of them, joined

bool is_unsigned_at(const Parser *parser, uint32_t ahead);
// An unsigned number that follows `prefix` within one atom, as in `offset=4`.
bool take_prefixed_unsigned(Parser *parser, const char *prefix, uint64_t *value);
uint64_t need_unsigned(Parser *parser, unsigned bits);
// The bits of an integer or a float, zero-extended.
uint64_t need_number(Parser *parser, unsigned bits, bool is_float);
const LaneShape *need_lane_shape(Parser *parser);

// The binary code of `func` or another abstract heap type, or with `as_reference` of `funcref` or
// the like; zero if the next token is none of them.
uint8_t take_abstract_heap(Parser *parser, bool as_reference);
