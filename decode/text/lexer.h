// Source text to a flat array of tokens.
//
// Comments and unknown annotations are dropped. Parentheses balance, and each opening one knows
// its partner, so a reader can skip a form without recursion. Strings are checked here, so
// decoding one later cannot fail.
#pragma once

#include "wasm/support/vector.h"

// The name of both the annotation and the custom section.
#define BRANCH_HINT_SECTION "metadata.code.branch_hint"

typedef enum TokenKind {
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_ATOM, // a keyword or a number
    TOKEN_ID,   // $name or $"name"
    TOKEN_STRING,
    TOKEN_END,
    // Each of these opens an annotation, as in `(@name`, which a TOKEN_CLOSE ends.
    TOKEN_AT_CUSTOM,
    TOKEN_AT_NAME,
    TOKEN_AT_BRANCH_HINT,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    uint32_t offset;
    union {
        uint32_t length;
        uint32_t partner; // of a token that opens a form: the index of the one that closes it
    };
} Token;

typedef VECTOR(Token) TokenVector;

// Where lexing starts: after the byte-order mark, if there is one.
size_t lex_start(Bytes source);

// The tokens from `*offset` to the end of the source or, with `one_form`, to the end of the first
// form. A TOKEN_END follows them. Moves `*offset` past them.
TokenVector lex(Arena *arena, Bytes source, size_t *offset, bool one_form);

// Up to `count` tokens from the start, and a TOKEN_END. No opening one need know its partner.
TokenVector lex_first_tokens(Arena *arena, Bytes source, uint32_t count);

// Appends the bytes that the string literal at `quote` stands for.
void append_string(Arena *arena, ByteVector *bytes, const uint8_t *quote);

// The name of an annotation's token, without the `@`.
const char *annotation_name(TokenKind kind);

// 0 to 15, or a larger number for what is no hexadecimal digit.
unsigned digit_value(uint8_t character);
