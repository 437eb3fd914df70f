// The tokens of WAVE: marks, labels, numbers, characters and strings.

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "runtime/cli/wave.h"

enum {
    LONGEST_QUOTED_TOKEN = 30,
    LAST_CHARACTER = 0x10ffff,
    FIRST_SURROGATE = 0xd800,
    LAST_SURROGATE = 0xdfff,
    // Of UTF-8.
    CONTINUATION = 0x80,
    CONTINUATION_BITS = 6,
    CONTINUATION_MASK = (1 << CONTINUATION_BITS) - 1,
};

static const char digits[] = "0123456789";
static const char triple_quote[] = "\"\"\"";

// By the length of a sequence of UTF-8.
static const uint32_t least_character[] = {0, 0, 0x80, 0x800, 0x10000, LAST_CHARACTER + 1};
static const uint8_t leading_bits[] = {0, 0, 0xc0, 0xe0, 0xf0, 0xf8};

const char *wave_kind_name(wm_component_kind kind) {
    static const char *const names[] = {
        "bool",   "s8",     "u8",    "s16",    "u16",    "s32",     "u32",
        "s64",    "u64",    "f32",   "f64",    "char",   "string",  "error-context",
        "list",   "list",   "map",   "record", "tuple",  "variant", "enum",
        "option", "result", "flags", "own",    "borrow", "stream",  "future",
    };
    _Static_assert(COUNT_OF(names) == WM_TYPE_RESOURCE, "one for each kind of value");
    return names[kind];
}

void wave_fail(const WaveCursor *cursor, const char *place, const char *format, ...) {
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_raise_at(cursor->arena->error, ERROR_MALFORMED, (size_t)(place - cursor->text), "%s",
                   message);
}

static size_t word_size(const char *text) {
    size_t size = 0;
    while (isalnum((unsigned char)text[size]) || text[size] == '-') {
        size++;
    }
    return size;
}

void wave_fail_expecting(WaveCursor *cursor, const char *wanted) {
    const char *place = wave_skip(cursor);
    if (!isgraph((unsigned char)*place) || *place == '"' || *place == '\'') {
        wave_fail(cursor, place, "expected %s, found %s", wanted,
                  *place == '\0'   ? "the end"
                  : *place == '"'  ? "a string"
                  : *place == '\'' ? "a char"
                                   : "another character");
    }
    size_t size = MIN(MAX(word_size(place), 1), LONGEST_QUOTED_TOKEN);
    wave_fail(cursor, place, "expected %s, found '%.*s'", wanted, (int)size, place);
}

// ---- Marks and labels ---------------------------------------------------------------------------

const char *wave_skip(WaveCursor *cursor) {
    for (;;) {
        cursor->next += strspn(cursor->next, " \t\r\n");
        if (strncmp(cursor->next, "//", 2) != 0) {
            return cursor->next;
        }
        cursor->next += strcspn(cursor->next, "\n");
    }
}

bool wave_accept(WaveCursor *cursor, char mark) {
    bool is_there = *wave_skip(cursor) == mark;
    cursor->next += is_there;
    return is_there;
}

void wave_expect(WaveCursor *cursor, char mark) {
    if (!wave_accept(cursor, mark)) {
        wave_fail_expecting(cursor, (char[]){'\'', mark, '\'', '\0'});
    }
}

static bool is_word(wm_name name, const char *word) {
    return name.size == strlen(word) && memcmp(name.data, word, name.size) == 0;
}

bool wave_is_keyword(wm_name label) {
    static const char *const keywords[] = {"true", "false", "inf", "nan",
                                           "some", "none",  "ok",  "err"};
    for (size_t index = 0; index < COUNT_OF(keywords); index++) {
        if (is_word(label, keywords[index])) {
            return true;
        }
    }
    return false;
}

bool wave_accept_keyword(WaveCursor *cursor, const char *keyword) {
    const char *place = wave_skip(cursor);
    bool is_there = is_word((wm_name){place, word_size(place)}, keyword);
    cursor->next += is_there ? strlen(keyword) : 0;
    return is_there;
}

wm_name wave_read_label(WaveCursor *cursor) {
    const char *start = wave_skip(cursor);
    start += *start == '%';
    if (!isalpha((unsigned char)*start)) {
        return (wm_name){start, 0};
    }
    cursor->next = start + word_size(start);
    return (wm_name){start, word_size(start)};
}

// ---- Numbers ------------------------------------------------------------------------------------

// The end of a number as JSON has it, or `text` if none starts there.
static const char *end_of_number(const char *text) {
    const char *end = text + (*text == '-');
    if (!isdigit((unsigned char)*end)) {
        return text;
    }
    end += *end == '0' ? 1 : strspn(end, digits);
    if (*end == '.' && isdigit((unsigned char)end[1])) {
        end += 1 + strspn(end + 1, digits);
    }
    if (*end == 'e' || *end == 'E') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        end = isdigit((unsigned char)*exponent) ? exponent + strspn(exponent, digits) : end;
    }
    return isalnum((unsigned char)*end) || *end == '.' ? text : end;
}

static wm_val read_float(WaveCursor *cursor, wm_component_kind kind) {
    const char *start = wave_skip(cursor);
    if (!wave_accept_keyword(cursor, "nan") && !wave_accept_keyword(cursor, "inf") &&
        !wave_accept_keyword(cursor, "-inf")) {
        cursor->next = end_of_number(start);
    }
    if (cursor->next == start) {
        wave_fail_expecting(cursor, kind == WM_TYPE_F32 ? "an f32" : "an f64");
    }
    return kind == WM_TYPE_F32 ? wm_val_f32(strtof(start, NULL)) : wm_val_f64(strtod(start, NULL));
}

static wm_val read_integer(WaveCursor *cursor, wm_component_kind kind) {
    const char *start = wave_skip(cursor);
    bool is_negative = *start == '-';
    const char *end = end_of_number(start);
    if (end == start || end != start + is_negative + strspn(start + is_negative, digits)) {
        wave_fail(cursor, start, "expected a decimal integer of type %s", wave_kind_name(kind));
    }
    uint64_t all_bits = UINT64_MAX >> (64 - (8 * wave_number_size(kind)));
    uint64_t most = wave_is_signed(kind) ? all_bits / 2 : all_bits;
    uint64_t least = wave_is_signed(kind) ? most + 1 : 0; // without its sign
    errno = 0;
    uint64_t magnitude = strtoull(start + is_negative, NULL, 10);
    if (errno != 0 || magnitude > (is_negative ? least : most)) {
        wave_fail(cursor, start, "out of range: %s goes from %s%llu to %llu", wave_kind_name(kind),
                  least > 0 ? "-" : "", (unsigned long long)least, (unsigned long long)most);
    }
    cursor->next = end;
    // Both targets are little-endian, so each narrower member of the value is its low end.
    return (wm_val){.kind = (wm_val_kind)kind,
                    .u64 = (is_negative ? -magnitude : magnitude) & all_bits};
}

wm_val wave_read_number(WaveCursor *cursor, wm_component_kind kind) {
    return kind >= WM_TYPE_F32 ? read_float(cursor, kind) : read_integer(cursor, kind);
}

// ---- Characters ---------------------------------------------------------------------------------

static bool is_scalar_value(uint64_t number) {
    return number <= LAST_CHARACTER && (number < FIRST_SURROGATE || number > LAST_SURROGATE);
}

size_t wave_decode_character(const char *text, size_t size, uint32_t *character) {
    const uint8_t *bytes = (const uint8_t *)text;
    size_t length = 1;
    while (length <= WAVE_LONGEST_CHARACTER && bytes[0] >= leading_bits[length + 1]) {
        length++;
    }
    if (length > MIN(size, WAVE_LONGEST_CHARACTER) || (length == 1 && bytes[0] >= CONTINUATION)) {
        return 0;
    }
    *character = bytes[0] - leading_bits[length];
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & ~CONTINUATION_MASK) != CONTINUATION) {
            return 0;
        }
        *character = *character << CONTINUATION_BITS | (bytes[index] & CONTINUATION_MASK);
    }
    return *character >= least_character[length] && is_scalar_value(*character) ? length : 0;
}

size_t wave_encode_character(uint32_t character, char bytes[WAVE_LONGEST_CHARACTER]) {
    size_t length = 1;
    while (character >= least_character[length + 1]) {
        length++;
    }
    for (size_t index = length - 1; index > 0; index--) {
        bytes[index] = (char)(CONTINUATION | (character & CONTINUATION_MASK));
        character >>= CONTINUATION_BITS;
    }
    bytes[0] = (char)(leading_bits[length] | character);
    return length;
}

static void append_character(Text *text, uint32_t character) {
    char bytes[WAVE_LONGEST_CHARACTER];
    text_append(text, bytes, wave_encode_character(character, bytes));
}

static uint32_t read_escape(WaveCursor *cursor) {
    static const char letters[] = "'\"\\tnr";
    static const char meanings[] = "'\"\\\t\n\r";
    const char *start = cursor->next;
    const char *letter = start[1] == '\0' ? NULL : strchr(letters, start[1]);
    if (letter != NULL) {
        cursor->next += 2;
        return (uint32_t)meanings[letter - letters];
    }
    if (strncmp(start, "\\u{", strlen("\\u{")) != 0) {
        wave_fail(cursor, start, "unknown escape; there are \\' \\\" \\\\ \\t \\n \\r \\u{HEX}");
    }
    const char *number = start + strlen("\\u{");
    size_t size = strspn(number, "0123456789abcdefABCDEF");
    uint64_t character = strtoull(number, NULL, 16);
    if (size == 0 || number[size] != '}' || !is_scalar_value(character)) {
        wave_fail(cursor, start, "this escape names no Unicode scalar value");
    }
    cursor->next = number + size + 1;
    return (uint32_t)character;
}

// `opening` is the quote before it.
static uint32_t read_character(WaveCursor *cursor, const char *opening) {
    if (*cursor->next == '\0' || *cursor->next == '\n') {
        wave_fail(cursor, opening, "this quote is not closed on its line");
    }
    if (*cursor->next == '\\') {
        return read_escape(cursor);
    }
    uint32_t character = 0;
    size_t size = wave_decode_character(cursor->next, WAVE_LONGEST_CHARACTER, &character);
    if (size == 0) {
        wave_fail(cursor, cursor->next, "this is not UTF-8");
    }
    cursor->next += size;
    return character;
}

uint32_t wave_read_char(WaveCursor *cursor) {
    const char *opening = wave_skip(cursor);
    if (!wave_accept(cursor, '\'')) {
        wave_fail_expecting(cursor, "a char in single quotes");
    }
    bool is_empty = *cursor->next == '\'';
    uint32_t character = read_character(cursor, opening);
    if (is_empty || *cursor->next != '\'') {
        wave_fail(cursor, opening, "a char is exactly one character between single quotes");
    }
    cursor->next++;
    return character;
}

// ---- Strings ------------------------------------------------------------------------------------

static size_t line_break_size(const char *text) {
    return text[0] == '\n' ? 1 : text[0] == '\r' && text[1] == '\n' ? 2 : 0;
}

// The closing quotes have a line of their own, whose indentation is taken from every line.
static void read_lines(WaveCursor *cursor, Text *string) {
    const char *opening = cursor->next;
    cursor->next += strlen(triple_quote);
    const char *closing = strstr(cursor->next, triple_quote);
    if (line_break_size(cursor->next) == 0 || closing == NULL) {
        wave_fail(cursor, opening, "\"\"\" must end its line, and be closed by another");
    }
    const char *last_line = closing;
    while (last_line[-1] == ' ') {
        last_line--;
    }
    if (last_line[-1] != '\n') {
        wave_fail(cursor, closing, "only spaces may stand before the closing \"\"\"");
    }
    size_t indentation = (size_t)(closing - last_line);
    cursor->next += line_break_size(cursor->next);
    while (cursor->next != last_line) {
        if (strspn(cursor->next, " ") < indentation) {
            wave_fail(cursor, cursor->next, "this line is indented less than the closing \"\"\"");
        }
        cursor->next += indentation;
        while (line_break_size(cursor->next) == 0) {
            append_character(string, read_character(cursor, opening));
        }
        cursor->next += line_break_size(cursor->next);
        text_append(string, "\n", cursor->next != last_line);
    }
    cursor->next = closing + strlen(triple_quote);
}

wm_name wave_read_string(WaveCursor *cursor) {
    const char *opening = wave_skip(cursor);
    Text string = {.arena = cursor->arena};
    if (strncmp(opening, triple_quote, strlen(triple_quote)) == 0) {
        read_lines(cursor, &string);
    } else if (wave_accept(cursor, '"')) {
        while (*cursor->next != '"') {
            append_character(&string, read_character(cursor, opening));
        }
        cursor->next++;
    } else {
        wave_fail_expecting(cursor, "a string in double quotes");
    }
    return (wm_name){text_string(&string), string.characters.count};
}
