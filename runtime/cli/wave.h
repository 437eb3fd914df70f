// WAVE, the text of a component's values, in which --invoke takes arguments and prints results.
//
// Its grammar is that of wasm-tools, crates/wasm-wave. Types steer both directions, so a value
// nests no deeper than a type may. What can fail raises on the arena's error.
#pragma once

#include <stdio.h>

#include "wasm/support/text.h"
#include "wasmunch_component.h"

// wave_reader.c

// Reads "(ARG, ...)" from `start` to the end of the text. It gives a record, in the arena. The
// offset of an error counts from the start of the text. Streams and futures are made in the store,
// and borrow from the arena; without a store they are only checked.
wm_val wave_read_arguments(Arena *arena, wm_store *store, const char *text, size_t start,
                           const wm_component_type *function);
// Shows the line of the text that has this offset, and points at the place.
void wave_print_place(FILE *stream, const char *text, size_t offset);

// wave_writer.c

// On one line, and with nothing that a terminal would act on.
void wave_write(Arena *arena, FILE *stream, const wm_component_type *type, const wm_val *value);
// Keeps one entry of a map for each key: at the place of the first, with the value of the last.
wm_val wave_merge_entries(Arena *arena, const wm_val *map);

// wave_tokens.c

enum {
    WAVE_LONGEST_CHARACTER = 4 // in UTF-8
};

typedef struct WaveCursor {
    Arena *arena;
    const char *text; // terminated
    const char *next;
} WaveCursor;

_Noreturn void wave_fail(const WaveCursor *cursor, const char *place, const char *format, ...)
    PRINTF_LIKE(3);
// Says what stands at the cursor instead.
_Noreturn void wave_fail_expecting(WaveCursor *cursor, const char *wanted);

// All that follow first step over spaces and comments. This one gives where it has got to.
const char *wave_skip(WaveCursor *cursor);
bool wave_accept(WaveCursor *cursor, char mark);
void wave_expect(WaveCursor *cursor, char mark);
bool wave_accept_keyword(WaveCursor *cursor, const char *keyword);
// Without its "%". It is empty if none stands there.
wm_name wave_read_label(WaveCursor *cursor);
// `kind` is that of an integer or a float.
wm_val wave_read_number(WaveCursor *cursor, wm_component_kind kind);
uint32_t wave_read_char(WaveCursor *cursor);
wm_name wave_read_string(WaveCursor *cursor);

bool wave_is_keyword(wm_name label);
// Gives the bytes that the first character takes, or 0 if they are not UTF-8.
size_t wave_decode_character(const char *text, size_t size, uint32_t *character);
size_t wave_encode_character(uint32_t character, char bytes[WAVE_LONGEST_CHARACTER]);
// As in WIT: "u8", "record".
const char *wave_kind_name(wm_component_kind kind);

static inline bool wave_is_number(wm_component_kind kind) {
    return kind >= WM_TYPE_S8 && kind <= WM_TYPE_F64;
}

static inline size_t wave_number_size(wm_component_kind kind) {
    return kind <= WM_TYPE_U8                           ? sizeof(uint8_t)
           : kind <= WM_TYPE_U16                        ? sizeof(uint16_t)
           : kind <= WM_TYPE_U32 || kind == WM_TYPE_F32 ? sizeof(uint32_t)
                                                        : sizeof(uint64_t);
}

static inline bool wave_is_signed(wm_component_kind kind) {
    return kind == WM_TYPE_S8 || kind == WM_TYPE_S16 || kind == WM_TYPE_S32 || kind == WM_TYPE_S64;
}
