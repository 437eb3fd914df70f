// The values of components in a script: reads, compares and prints them.
//
// A script names fields, cases and flags, where the library numbers them. So each function here
// follows the value's type, and recurses only as deep as validation lets a type be.

#include <inttypes.h>
#include <limits.h>

#include "runtime/cli/wast/wast.h"

// NOLINTBEGIN(misc-no-recursion)

// Null for the types whose values a script cannot write.
static const char *const keywords[WM_TYPE_MODULE + 1] = {
    [WM_TYPE_BOOL] = "bool.const",       [WM_TYPE_S8] = "s8.const",
    [WM_TYPE_U8] = "u8.const",           [WM_TYPE_S16] = "s16.const",
    [WM_TYPE_U16] = "u16.const",         [WM_TYPE_S32] = "s32.const",
    [WM_TYPE_U32] = "u32.const",         [WM_TYPE_S64] = "s64.const",
    [WM_TYPE_U64] = "u64.const",         [WM_TYPE_F32] = "f32.const",
    [WM_TYPE_F64] = "f64.const",         [WM_TYPE_CHAR] = "char.const",
    [WM_TYPE_STRING] = "str.const",      [WM_TYPE_LIST] = "list.const",
    [WM_TYPE_FIXED_LIST] = "list.const", [WM_TYPE_MAP] = "list.const",
    [WM_TYPE_RECORD] = "record.const",   [WM_TYPE_TUPLE] = "tuple.const",
    [WM_TYPE_VARIANT] = "variant.const", [WM_TYPE_ENUM] = "enum.const",
    [WM_TYPE_FLAGS] = "flags.const",
};
static const char *const option_keywords[] = {"option.none", "option.some"};
static const char *const result_keywords[] = {"result.ok", "result.err"};

static bool is_number(wm_component_kind kind) {
    return kind >= WM_TYPE_S8 && kind <= WM_TYPE_F64;
}

static bool is_signed(wm_component_kind kind) {
    return kind == WM_TYPE_S8 || kind == WM_TYPE_S16 || kind == WM_TYPE_S32 || kind == WM_TYPE_S64;
}

static unsigned size_of(wm_component_kind number) {
    return number == WM_TYPE_F32 ? 4 : number == WM_TYPE_F64 ? 8 : 1u << (number - WM_TYPE_S8) / 2;
}

static uint64_t bits_of(const wm_val *number) {
    uint64_t bits = 0;
    memcpy(&bits, &number->u64, size_of((wm_component_kind)number->kind));
    return bits;
}

static Name member_name(const wm_component_type *type, size_t index) {
    wm_name name = wm_component_type_member_name(type, index);
    return (Name){(const uint8_t *)name.data, name.size};
}

static Bytes string_of(const wm_val *value) {
    return (Bytes){(const uint8_t *)value->string.data, value->string.size};
}

static size_t item_count(const wm_val *list) {
    return list->kind == WM_VAL_NUMBERS ? list->numbers.count : list->list.count;
}

// Of a list or a record.
static wm_val item_at(const wm_val *list, size_t index) {
    if (list->kind != WM_VAL_NUMBERS) {
        return list->list.items[index];
    }
    wm_val item = {.kind = (wm_val_kind)list->index};
    size_t size = size_of((wm_component_kind)list->index);
    memcpy(&item.u64, (const uint8_t *)list->numbers.data + index * size, size);
    return item;
}

// ---- Reading ------------------------------------------------------------------------------------

// In a pattern no list is packed, and the `index` of a float is a ScriptLanePattern.
typedef struct ValueReader {
    Parser parser;
    bool is_pattern;
} ValueReader;

static wm_val read_bare_value(ValueReader *reader, const wm_component_type *type);

static wm_val read_value(ValueReader *reader, const wm_component_type *type) {
    if (!take_token(&reader->parser, TOKEN_OPEN)) {
        unexpected_token(&reader->parser, "a value");
    }
    wm_val value = read_bare_value(reader, type);
    need_close(&reader->parser);
    return value;
}

static wm_val read_number(ValueReader *reader, wm_component_kind kind) {
    Parser *parser = &reader->parser;
    wm_val value = {.kind = (wm_val_kind)kind};
    unsigned bits = size_of(kind) * CHAR_BIT;
    bool is_float = kind >= WM_TYPE_F32;
    if (is_float && reader->is_pattern && take_keyword(parser, "nan:canonical")) {
        value.index = LANE_CANONICAL_NAN;
    } else if (is_float && reader->is_pattern && take_keyword(parser, "nan:arithmetic")) {
        value.index = LANE_ARITHMETIC_NAN;
    } else {
        value.u64 = is_float || is_signed(kind) ? need_number(parser, bits, is_float)
                                                : need_unsigned(parser, bits);
    }
    return value;
}

static wm_val read_character(Parser *parser) {
    uint32_t offset = next_offset(parser);
    Name text = need_name(parser);
    // The first byte of UTF-8 has a leading one for each byte, unless it is the only one.
    unsigned ones = text.size != 0 ? __builtin_clz(~((uint32_t)text.data[0] << 24)) : 0;
    if (text.size != MAX(ones, 1)) {
        PARSE_ERROR(parser, offset, "expected a string of one character");
    }
    uint32_t character = text.data[0] & 0x7f >> ones;
    for (size_t index = 1; index < text.size; index++) {
        character = character << 6 | (text.data[index] & 0x3f);
    }
    return wm_val_char(character);
}

static uint32_t need_member(Parser *parser, const wm_component_type *type) {
    uint32_t offset = next_offset(parser);
    Name name = need_name(parser);
    for (uint32_t index = 0; index < wm_component_type_member_count(type); index++) {
        if (name_compare(member_name(type, index), name) == 0) {
            return index;
        }
    }
    PARSE_ERROR(parser, offset, "the type has no member %s", spelling_at(parser, offset));
}

static wm_val read_list(ValueReader *reader, const wm_component_type *element) {
    Arena *arena = reader->parser.arena;
    wm_component_kind kind = wm_component_type_kind(element);
    bool is_packed = is_number(kind) && !reader->is_pattern;
    VECTOR(wm_val) items = {0};
    while (!at_token(&reader->parser, TOKEN_CLOSE)) {
        VECTOR_PUSH(arena, &items, read_value(reader, element));
    }
    if (!is_packed) {
        return wm_val_list(items.items, items.count);
    }
    uint8_t *numbers = (uint8_t *)ARENA_ZEROS(arena, uint64_t, items.count);
    for (size_t index = 0; index < items.count; index++) {
        memcpy(numbers + index * size_of(kind), &items.items[index].u64, size_of(kind));
    }
    return wm_val_numbers((wm_val_kind)kind, numbers, items.count);
}

// The value of a field may do without parentheses of its own.
static wm_val read_field(ValueReader *reader, const wm_component_type *record, size_t index) {
    Parser *parser = &reader->parser;
    need_form(parser, "field");
    uint32_t offset = next_offset(parser);
    Name expected = member_name(record, index);
    if (name_compare(need_name(parser), expected) != 0) {
        PARSE_ERROR(parser, offset, "expected the field \"%.*s\"", (int)expected.size,
                    (const char *)expected.data);
    }
    const wm_component_type *type = wm_component_type_member(record, index);
    wm_val value =
        at_token(parser, TOKEN_OPEN) ? read_value(reader, type) : read_bare_value(reader, type);
    need_close(parser);
    return value;
}

static wm_val read_record(ValueReader *reader, const wm_component_type *type) {
    size_t count = wm_component_type_member_count(type);
    wm_val *fields = ARENA_ZEROS(reader->parser.arena, wm_val, count);
    for (size_t index = 0; index < count; index++) {
        fields[index] = wm_component_type_kind(type) == WM_TYPE_RECORD
                            ? read_field(reader, type, index)
                            : read_value(reader, wm_component_type_member(type, index));
    }
    return wm_val_record(fields, count);
}

static wm_val read_case(ValueReader *reader, const wm_component_type *type, uint32_t index) {
    const wm_component_type *payload_type = wm_component_type_member(type, index);
    wm_val *payload = NULL;
    if (payload_type != NULL) {
        payload = ARENA_ZEROS(reader->parser.arena, wm_val, 1);
        *payload = read_value(reader, payload_type);
    }
    return wm_val_case(index, payload);
}

static wm_val read_flags(Parser *parser, const wm_component_type *type) {
    uint32_t flags = 0;
    while (!at_token(parser, TOKEN_CLOSE)) {
        flags |= 1u << need_member(parser, type);
    }
    return wm_val_flags(flags);
}

// Gives whether it was the second.
static bool need_either(Parser *parser, const char *first, const char *second) {
    bool is_first = take_keyword(parser, first);
    if (!is_first && !take_keyword(parser, second)) {
        Text expected = {.arena = parser->arena};
        text_print(&expected, "%s or %s", first, second);
        unexpected_token(parser, text_string(&expected));
    }
    return !is_first;
}

static wm_val read_bare_value(ValueReader *reader, const wm_component_type *type) {
    Parser *parser = &reader->parser;
    wm_component_kind kind = wm_component_type_kind(type);
    if (kind == WM_TYPE_OPTION || kind == WM_TYPE_RESULT) {
        const char *const *cases = kind == WM_TYPE_OPTION ? option_keywords : result_keywords;
        return read_case(reader, type, need_either(parser, cases[0], cases[1]));
    }
    if (keywords[kind] == NULL) {
        PARSE_ERROR(parser, next_offset(parser), "a script cannot write a handle");
    }
    if (!take_keyword(parser, keywords[kind])) {
        unexpected_token(parser, keywords[kind]);
    }
    switch (kind) {
    case WM_TYPE_BOOL:
        return wm_val_bool(need_either(parser, "false", "true"));
    case WM_TYPE_CHAR:
        return read_character(parser);
    case WM_TYPE_STRING: {
        Name text = need_name(parser);
        return wm_val_text((const char *)text.data, text.size);
    }
    case WM_TYPE_LIST:
    case WM_TYPE_FIXED_LIST:
    case WM_TYPE_MAP:
        return read_list(reader, wm_component_type_element(type));
    case WM_TYPE_RECORD:
    case WM_TYPE_TUPLE:
        return read_record(reader, type);
    case WM_TYPE_VARIANT:
    case WM_TYPE_ENUM:
        return read_case(reader, type, need_member(parser, type));
    case WM_TYPE_FLAGS:
        return read_flags(parser, type);
    default:
        return read_number(reader, kind);
    }
}

wm_val wast_make_component_value(const ScriptValue *value, const wm_component_type *type) {
    return read_value(&(ValueReader){value->form, false}, type);
}

// ---- Comparing ----------------------------------------------------------------------------------

static bool number_matches(const wm_val *pattern, const wm_val *value) {
    ScriptValue lane = {.shape.bits = (uint8_t)(size_of((wm_component_kind)value->kind) * CHAR_BIT),
                        .patterns = {(uint8_t)pattern->index},
                        .lanes = {bits_of(pattern)}};
    return wast_lane_matches(&lane, 0, bits_of(value));
}

static bool matches(const wm_val *pattern, const wm_val *value) {
    if (pattern->kind != (value->kind == WM_VAL_NUMBERS ? WM_VAL_LIST : value->kind)) {
        return false;
    }
    switch (pattern->kind) {
    case WM_VAL_BOOL:
        return pattern->boolean == value->boolean;
    case WM_VAL_CHAR:
    case WM_VAL_FLAGS:
        return pattern->u32 == value->u32;
    case WM_VAL_STRING:
        return name_compare(string_of(pattern), string_of(value)) == 0;
    case WM_VAL_LIST:
    case WM_VAL_RECORD: {
        bool is_same = item_count(pattern) == item_count(value);
        for (size_t index = 0; is_same && index < item_count(value); index++) {
            wm_val item = item_at(value, index);
            is_same = matches(&pattern->list.items[index], &item);
        }
        return is_same;
    }
    case WM_VAL_CASE:
        if (pattern->payload == NULL || value->payload == NULL) {
            return pattern->index == value->index && pattern->payload == value->payload;
        }
        return pattern->index == value->index && matches(pattern->payload, value->payload);
    default:
        return number_matches(pattern, value);
    }
}

bool wast_component_value_matches(const ScriptValue *pattern, const wm_val *value,
                                  const wm_component_type *type) {
    wm_val expected = read_value(&(ValueReader){pattern->form, true}, type);
    return matches(&expected, value);
}

// ---- Printing -----------------------------------------------------------------------------------

static void print_number(Text *text, const wm_val *value) {
    wm_component_kind kind = (wm_component_kind)value->kind;
    unsigned bits = size_of(kind) * CHAR_BIT;
    if (kind >= WM_TYPE_F32) {
        wast_print_float(text, bits_of(value), bits);
    } else if (is_signed(kind)) {
        text_print(text, " %" PRId64, (int64_t)(bits_of(value) << (64 - bits)) >> (64 - bits));
    } else {
        text_print(text, " %" PRIu64, bits_of(value));
    }
}

static void print_items(WastRun *run, Text *text, const wm_val *value,
                        const wm_component_type *type) {
    bool has_names = wm_component_type_kind(type) == WM_TYPE_RECORD;
    for (size_t index = 0; index < item_count(value); index++) {
        if (has_names) {
            text_print(text, " (field %s", wast_quote(run, member_name(type, index)));
        }
        wm_val item = item_at(value, index);
        text_print(text, " ");
        wast_print_component_value(run, text, &item,
                                   value->kind == WM_VAL_RECORD
                                       ? wm_component_type_member(type, index)
                                       : wm_component_type_element(type));
        text_print(text, "%s", has_names ? ")" : "");
    }
}

static void print_case(WastRun *run, Text *text, const wm_val *value,
                       const wm_component_type *type) {
    wm_component_kind kind = wm_component_type_kind(type);
    if (kind == WM_TYPE_OPTION || kind == WM_TYPE_RESULT) {
        text_print(text, "%s",
                   (kind == WM_TYPE_OPTION ? option_keywords : result_keywords)[value->index]);
    } else {
        text_print(text, " %s", wast_quote(run, member_name(type, value->index)));
    }
    if (value->payload != NULL) {
        text_print(text, " ");
        wast_print_component_value(run, text, value->payload,
                                   wm_component_type_member(type, value->index));
    }
}

void wast_print_component_value(WastRun *run, Text *text, const wm_val *value,
                                const wm_component_type *type) {
    const char *keyword = keywords[wm_component_type_kind(type)];
    text_print(text, "(%s", keyword != NULL ? keyword : "");
    switch (value->kind) {
    case WM_VAL_BOOL:
        text_print(text, " %s", value->boolean ? "true" : "false");
        break;
    case WM_VAL_CHAR:
        text_print(text, " \"\\u{%" PRIx32 "}\"", value->u32);
        break;
    case WM_VAL_STRING:
        text_print(text, " %s", wast_quote(run, string_of(value)));
        break;
    case WM_VAL_NUMBERS:
    case WM_VAL_LIST:
    case WM_VAL_RECORD:
        print_items(run, text, value, type);
        break;
    case WM_VAL_CASE:
        print_case(run, text, value, type);
        break;
    case WM_VAL_FLAGS:
        for (uint32_t flags = value->u32; flags != 0; flags &= flags - 1) {
            text_print(text, " %s", wast_quote(run, member_name(type, __builtin_ctz(flags))));
        }
        break;
    default:
        if (keyword != NULL) {
            print_number(text, value);
        } else {
            text_print(text, "a handle");
        }
        break;
    }
    text_print(text, ")");
}

// NOLINTEND(misc-no-recursion)
