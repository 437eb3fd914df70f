// Prints a value in WAVE. Labels need no escapes, since validation allows them only letters,
// digits and hyphens.

#include <inttypes.h>

#include "runtime/cli/values.h"
#include "runtime/cli/wave.h"
#include "wasm/support/hash_map.h"

typedef struct Writer {
    Arena *arena;
    FILE *stream;
} Writer;

static void write_value(const Writer *writer, const wm_component_type *type, const wm_val *value);

// Controls, what hides or reorders the text around it, and what has no agreed look.
static bool is_unprintable(uint32_t character) {
    static const uint32_t ranges[][2] = {
        {0, 0x1f},        {0x7f, 0xa0},     {0xad, 0xad},        {0x61c, 0x61c},   {0x180e, 0x180e},
        {0x2000, 0x200f}, {0x2028, 0x202f}, {0x205f, 0x206f},    {0xe000, 0xf8ff}, {0xfeff, 0xfeff},
        {0xfff0, 0xfffb}, {0xfffe, 0xffff}, {0x40000, 0x10ffff},
    };
    for (size_t index = 0; index < COUNT_OF(ranges) && character >= ranges[index][0]; index++) {
        if (character <= ranges[index][1]) {
            return true;
        }
    }
    return false;
}

static void write_character(FILE *stream, uint32_t character) {
    static const char meanings[] = "'\"\\\t\n\r";
    static const char letters[] = "'\"\\tnr";
    const char *meaning =
        character > 0 && character <= '\\' ? strchr(meanings, (int)character) : NULL;
    if (meaning != NULL) {
        fprintf(stream, "\\%c", letters[meaning - meanings]);
    } else if (is_unprintable(character)) {
        fprintf(stream, "\\u{%" PRIx32 "}", character);
    } else {
        char bytes[WAVE_LONGEST_CHARACTER];
        fwrite(bytes, 1, wave_encode_character(character, bytes), stream);
    }
}

// The library has checked that it is UTF-8.
static void write_string(FILE *stream, wm_name string) {
    fputc('"', stream);
    for (size_t offset = 0; offset < string.size;) {
        uint32_t character = 0;
        offset += wave_decode_character(string.data + offset, string.size - offset, &character);
        write_character(stream, character);
    }
    fputc('"', stream);
}

static void write_number(FILE *stream, wm_component_kind kind, const void *bytes) {
    wm_val number = {.kind = (wm_val_kind)kind};
    memcpy(&number.u64, bytes, wave_number_size(kind));
    unsigned unused_bits = 64 - (8 * (unsigned)wave_number_size(kind));
    if (kind >= WM_TYPE_F32) {
        cli_print_plain_float(stream, kind == WM_TYPE_F32 ? number.f32 : number.f64,
                              kind == WM_TYPE_F32);
    } else if (wave_is_signed(kind)) {
        fprintf(stream, "%" PRId64, (int64_t)(number.u64 << unused_bits) >> unused_bits);
    } else {
        fprintf(stream, "%" PRIu64, number.u64);
    }
}

static void write_label(FILE *stream, const wm_component_type *type, size_t index) {
    wm_name label = wm_component_type_member_name(type, index);
    fwrite(label.data, 1, label.size, stream);
}

// NOLINTBEGIN(misc-no-recursion): as deep as a value type

static void write_list(const Writer *writer, const wm_component_type *type, const wm_val *list) {
    const wm_component_type *element = wm_component_type_element(type);
    wm_component_kind kind = wm_component_type_kind(element);
    fputc('[', writer->stream);
    for (size_t index = 0; index < list->list.count; index++) {
        fputs(index > 0 ? ", " : "", writer->stream);
        if (list->kind == WM_VAL_NUMBERS) {
            write_number(writer->stream, kind,
                         (const uint8_t *)list->numbers.data + (index * wave_number_size(kind)));
        } else {
            write_value(writer, element, &list->list.items[index]);
        }
    }
    fputc(']', writer->stream);
}

static Bytes bytes_of_key(const wm_val *key) {
    if (key->kind == WM_VAL_STRING) {
        // A key of the table cannot be empty, and no string has this byte.
        return key->string.size > 0 ? (Bytes){(const uint8_t *)key->string.data, key->string.size}
                                    : (Bytes){(const uint8_t *)"\xff", 1};
    }
    size_t size =
        key->kind == WM_VAL_CHAR ? sizeof key->u32 : wave_number_size((wm_component_kind)key->kind);
    return (Bytes){&key->u8, size};
}

wm_val wave_merge_entries(Arena *arena, const wm_val *map) {
    HashMap places = hash_map_new(arena);
    wm_val *entries = ARENA_ARRAY(arena, wm_val, map->list.count);
    uint32_t count = 0;
    for (size_t index = 0; index < map->list.count; index++) {
        const wm_val *entry = &map->list.items[index];
        uint32_t *place = hash_map_at(&places, 0, bytes_of_key(&entry->list.items[0]));
        *place = *place == NOT_IN_MAP ? count++ : *place;
        entries[*place] = *entry;
    }
    return wm_val_list(entries, count);
}

static void write_map(const Writer *writer, const wm_component_type *type, const wm_val *map) {
    const wm_component_type *entry = wm_component_type_element(type);
    wm_val merged = wave_merge_entries(writer->arena, map);
    fputc('{', writer->stream);
    for (size_t index = 0; index < merged.list.count; index++) {
        const wm_val *pair = merged.list.items[index].list.items;
        fputs(index > 0 ? ", " : "", writer->stream);
        write_value(writer, wm_component_type_member(entry, 0), &pair[0]);
        fputs(": ", writer->stream);
        write_value(writer, wm_component_type_member(entry, 1), &pair[1]);
    }
    fputc('}', writer->stream);
}

static void write_record(const Writer *writer, const wm_component_type *type,
                         const wm_val *record) {
    bool is_empty = true;
    fputc('{', writer->stream);
    for (size_t index = 0; index < record->list.count; index++) {
        const wm_component_type *member = wm_component_type_member(type, index);
        const wm_val *field = &record->list.items[index];
        if (wm_component_type_kind(member) != WM_TYPE_OPTION || field->index != WM_CASE_NONE) {
            fputs(is_empty ? "" : ", ", writer->stream);
            write_label(writer->stream, type, index);
            fputs(": ", writer->stream);
            write_value(writer, member, field);
            is_empty = false;
        }
    }
    fputs(is_empty ? ":}" : "}", writer->stream);
}

static void write_tuple(const Writer *writer, const wm_component_type *type, const wm_val *tuple) {
    fputc('(', writer->stream);
    for (size_t index = 0; index < tuple->list.count; index++) {
        fputs(index > 0 ? ", " : "", writer->stream);
        write_value(writer, wm_component_type_member(type, index), &tuple->list.items[index]);
    }
    fputc(')', writer->stream);
}

static void write_case(const Writer *writer, const wm_component_type *type, const wm_val *value) {
    wm_component_kind kind = wm_component_type_kind(type);
    if (kind == WM_TYPE_OPTION) {
        fputs(value->index == WM_CASE_SOME ? "some" : "none", writer->stream);
    } else if (kind == WM_TYPE_RESULT) {
        fputs(value->index == WM_CASE_OK ? "ok" : "err", writer->stream);
    } else {
        bool is_keyword = wave_is_keyword(wm_component_type_member_name(type, value->index));
        fputs(is_keyword ? "%" : "", writer->stream);
        write_label(writer->stream, type, value->index);
    }
    if (value->payload != NULL) {
        fputc('(', writer->stream);
        write_value(writer, wm_component_type_member(type, value->index), value->payload);
        fputc(')', writer->stream);
    }
}

static void write_flags(FILE *stream, const wm_component_type *type, uint32_t flags) {
    fputc('{', stream);
    for (uint32_t left = flags; left != 0; left &= left - 1) {
        fputs(left != flags ? ", " : "", stream);
        write_label(stream, type, (size_t)__builtin_ctz(left));
    }
    fputc('}', stream);
}

static void write_value(const Writer *writer, const wm_component_type *type, const wm_val *value) {
    FILE *stream = writer->stream;
    wm_component_kind kind = wm_component_type_kind(type);
    switch (value->kind) {
    case WM_VAL_BOOL:
        fputs(value->boolean ? "true" : "false", stream);
        break;
    case WM_VAL_CHAR:
        fputc('\'', stream);
        write_character(stream, value->u32);
        fputc('\'', stream);
        break;
    case WM_VAL_STRING:
    case WM_VAL_ERROR_CONTEXT:
        write_string(stream, value->string);
        break;
    case WM_VAL_NUMBERS:
    case WM_VAL_LIST:
        (kind == WM_TYPE_MAP ? write_map : write_list)(writer, type, value);
        break;
    case WM_VAL_RECORD:
        (kind == WM_TYPE_TUPLE ? write_tuple : write_record)(writer, type, value);
        break;
    case WM_VAL_CASE:
        write_case(writer, type, value);
        break;
    case WM_VAL_FLAGS:
        write_flags(stream, type, value->u32);
        break;
    case WM_VAL_RESOURCE: // WAVE has no form for these two
        fputs("<resource>", stream);
        break;
    case WM_VAL_READER:
        fprintf(stream, "<%s>", wave_kind_name(kind));
        break;
    default:
        write_number(stream, kind, &value->u64);
        break;
    }
}

// NOLINTEND(misc-no-recursion)

void wave_write(Arena *arena, FILE *stream, const wm_component_type *type, const wm_val *value) {
    write_value(&(Writer){arena, stream}, type, value);
}
