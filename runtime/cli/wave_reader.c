// Reads the arguments of a call in WAVE, as values of its parameters' types.

#include <ctype.h>

#include "runtime/cli/wave.h"
#include "wasm/support/hash_map.h"

enum {
    // Fields that are left out take no text, so a short call could stand for any number.
    MAX_FIELDS = 1000000,
    MOST_LISTED_LABELS = 12,
    LONGEST_SHOWN_LABEL = 60,
    CONTEXT_BYTES = 40, // on either side of the place of an error
};

typedef struct Reader {
    WaveCursor cursor;
    HashMap labels; // for each type that has been met, the indices of its members
    size_t field_count;
    wm_store *store; // or null
} Reader;

typedef VECTOR(wm_val) ValueVector;

static wm_val read_value(Reader *reader, const wm_component_type *type);

static int shown_size(wm_name label) {
    return (int)MIN(label.size, LONGEST_SHOWN_LABEL);
}

static Bytes bytes_of(wm_name name) {
    return (Bytes){(const uint8_t *)name.data, name.size};
}

static bool is_option(const wm_component_type *type) {
    return wm_component_type_kind(type) == WM_TYPE_OPTION;
}

// Steps to item `index` of a sequence, which may end in a comma. False after its closing mark.
static bool has_item(Reader *reader, size_t index, char closing) {
    WaveCursor *cursor = &reader->cursor;
    if (index > 0 && !wave_accept(cursor, ',') && *wave_skip(cursor) != closing) {
        char wanted[sizeof "',' or ')'"];
        snprintf(wanted, sizeof wanted, "',' or '%c'", closing);
        wave_fail_expecting(cursor, wanted);
    }
    return !wave_accept(cursor, closing);
}

// Gives where it stands.
static const char *read_opening(Reader *reader, char mark, const char *wanted) {
    if (!wave_accept(&reader->cursor, mark)) {
        wave_fail_expecting(&reader->cursor, wanted);
    }
    return reader->cursor.next - 1;
}

// ---- Labels -------------------------------------------------------------------------------------

static const char *list_labels(Arena *arena, const wm_component_type *type, const char *role) {
    Text text = {.arena = arena};
    size_t count = wm_component_type_member_count(type);
    text_print(&text, "a %s (", role);
    for (size_t index = 0; index < MIN(count, MOST_LISTED_LABELS); index++) {
        wm_name label = wm_component_type_member_name(type, index);
        text_print(&text, "%s%s%.*s", index > 0 ? ", " : "", wave_is_keyword(label) ? "%" : "",
                   shown_size(label), label.data);
    }
    text_print(&text, "%s)", count > MOST_LISTED_LABELS ? ", ..." : "");
    return text_string(&text);
}

static uint32_t read_member(Reader *reader, const wm_component_type *type, const char *role) {
    WaveCursor *cursor = &reader->cursor;
    uintptr_t scope = (uintptr_t)type;
    if (hash_map_set(&reader->labels, 0, KEY_OF(scope), 0) == NOT_IN_MAP) {
        for (uint32_t index = 0; index < wm_component_type_member_count(type); index++) {
            hash_map_set(&reader->labels, scope,
                         bytes_of(wm_component_type_member_name(type, index)), index);
        }
    }
    const char *place = wave_skip(cursor);
    wm_name label = wave_read_label(cursor);
    uint32_t index = hash_map_get(&reader->labels, scope, bytes_of(label));
    if (index == NOT_IN_MAP) {
        cursor->next = place;
        wave_fail_expecting(cursor, list_labels(cursor->arena, type, role));
    }
    return index;
}

// NOLINTBEGIN(misc-no-recursion): as deep as a value type

// ---- Lists and maps -----------------------------------------------------------------------------

static wm_val pack_numbers(Arena *arena, wm_component_kind kind, const ValueVector *items) {
    size_t size = wave_number_size(kind);
    uint8_t *numbers = arena_allocate(arena, items->count, size);
    for (uint32_t index = 0; index < items->count; index++) {
        memcpy(numbers + (index * size), &items->items[index].u64, size);
    }
    return wm_val_numbers((wm_val_kind)kind, numbers, items->count);
}

// An item of a stream or a future that has no type is "()".
static wm_val read_item(Reader *reader, const wm_component_type *element) {
    if (element != NULL) {
        return read_value(reader, element);
    }
    read_opening(reader, '(', "()");
    wave_expect(&reader->cursor, ')');
    return (wm_val){.kind = WM_VAL_NONE};
}

static wm_val read_list(Reader *reader, const wm_component_type *type) {
    Arena *arena = reader->cursor.arena;
    const wm_component_type *element = wm_component_type_element(type);
    const char *place = read_opening(reader, '[', "a list in [ ]");
    ValueVector items = {0};
    while (has_item(reader, items.count, ']')) {
        VECTOR_PUSH(arena, &items, read_item(reader, element));
    }
    if (wm_component_type_kind(type) == WM_TYPE_FIXED_LIST &&
        items.count != wm_component_type_length(type)) {
        wave_fail(&reader->cursor, place, "expected a list of length %zu, not %u",
                  wm_component_type_length(type), items.count);
    }
    wm_component_kind kind = element != NULL ? wm_component_type_kind(element) : WM_TYPE_TUPLE;
    return wave_is_number(kind) ? pack_numbers(arena, kind, &items)
                                : wm_val_list(items.items, items.count);
}

// "{:}" has no entries either.
static bool read_lone_colon(Reader *reader) {
    bool is_there = wave_accept(&reader->cursor, ':');
    if (is_there) {
        wave_expect(&reader->cursor, '}');
    }
    return is_there;
}

static wm_val read_map(Reader *reader, const wm_component_type *type) {
    Arena *arena = reader->cursor.arena;
    const wm_component_type *entry = wm_component_type_element(type);
    read_opening(reader, '{', "a map in { }");
    ValueVector entries = {0};
    bool is_empty = read_lone_colon(reader);
    while (!is_empty && has_item(reader, entries.count, '}')) {
        wm_val *pair = ARENA_ARRAY(arena, wm_val, 2);
        pair[0] = read_value(reader, wm_component_type_member(entry, 0));
        wave_expect(&reader->cursor, ':');
        pair[1] = read_value(reader, wm_component_type_member(entry, 1));
        VECTOR_PUSH(arena, &entries, wm_val_record(pair, 2));
    }
    wm_val map = wm_val_list(entries.items, entries.count);
    return wave_merge_entries(arena, &map);
}

// ---- Records, tuples and flags ------------------------------------------------------------------

// Each is WM_VAL_NONE until it has been read.
static wm_val *new_fields(Reader *reader, const wm_component_type *type) {
    size_t count = wm_component_type_member_count(type);
    reader->field_count += count;
    if (reader->field_count > MAX_FIELDS) {
        wave_fail(&reader->cursor, reader->cursor.next, "a call may have at most %d fields",
                  MAX_FIELDS);
    }
    wm_val *fields = ARENA_ARRAY(reader->cursor.arena, wm_val, count);
    for (size_t index = 0; index < count; index++) {
        fields[index] = (wm_val){.kind = WM_VAL_NONE};
    }
    return fields;
}

// After the closing mark. An option that was left out is none.
static wm_val finish_fields(Reader *reader, const wm_component_type *type, wm_val *fields,
                            const char *role) {
    size_t count = wm_component_type_member_count(type);
    for (size_t index = 0; index < count; index++) {
        if (fields[index].kind != WM_VAL_NONE) {
            continue;
        }
        if (!is_option(wm_component_type_member(type, index))) {
            wm_name label = wm_component_type_member_name(type, index);
            wave_fail(&reader->cursor, reader->cursor.next - 1, "the %s '%.*s' is missing", role,
                      shown_size(label), label.data);
        }
        fields[index] = wm_val_case(WM_CASE_NONE, NULL);
    }
    return wm_val_record(fields, count);
}

static wm_val read_record(Reader *reader, const wm_component_type *type) {
    WaveCursor *cursor = &reader->cursor;
    read_opening(reader, '{', "a record in { }");
    wm_val *fields = new_fields(reader, type);
    bool is_empty = read_lone_colon(reader);
    for (size_t count = 0; !is_empty && has_item(reader, count, '}'); count++) {
        const char *place = cursor->next;
        uint32_t index = read_member(reader, type, "field");
        if (fields[index].kind != WM_VAL_NONE) {
            wave_fail(cursor, place, "this field is given twice");
        }
        wave_expect(cursor, ':');
        fields[index] = read_value(reader, wm_component_type_member(type, index));
    }
    return finish_fields(reader, type, fields, "field");
}

// The members of a tuple, or the parameters of a function. Gives how many were there.
static size_t read_in_order(Reader *reader, const wm_component_type *type, wm_val *fields,
                            const char *role) {
    size_t most = wm_component_type_member_count(type);
    size_t count = 0;
    for (; has_item(reader, count, ')'); count++) {
        if (count == most && *reader->cursor.next == '\0') {
            wave_fail_expecting(&reader->cursor, "')'");
        }
        if (count == most) {
            wave_fail(&reader->cursor, reader->cursor.next, "expected only %zu %s%s", most, role,
                      most == 1 ? "" : "s");
        }
        fields[count] = read_value(reader, wm_component_type_member(type, count));
    }
    return count;
}

static wm_val read_tuple(Reader *reader, const wm_component_type *type) {
    const char *place = read_opening(reader, '(', "a tuple in ( )");
    wm_val *fields = new_fields(reader, type);
    size_t count = read_in_order(reader, type, fields, "value");
    if (count < wm_component_type_member_count(type)) {
        wave_fail(&reader->cursor, place, "expected a tuple of length %zu, not %zu",
                  wm_component_type_member_count(type), count);
    }
    return wm_val_record(fields, count);
}

static wm_val read_flags(Reader *reader, const wm_component_type *type) {
    read_opening(reader, '{', "flags in { }");
    uint32_t flags = 0;
    for (size_t count = 0; has_item(reader, count, '}'); count++) {
        const char *place = reader->cursor.next;
        uint32_t flag = 1U << read_member(reader, type, "flag");
        if ((flags & flag) != 0) {
            wave_fail(&reader->cursor, place, "this flag is given twice");
        }
        flags |= flag;
    }
    return wm_val_flags(flags);
}

// ---- Cases --------------------------------------------------------------------------------------

static wm_val read_payload(Reader *reader, const wm_component_type *type, uint32_t index) {
    wm_val *payload = ARENA_ARRAY(reader->cursor.arena, wm_val, 1);
    *payload = read_value(reader, wm_component_type_member(type, index));
    return wm_val_case(index, payload);
}

// What follows the label of that case.
static wm_val finish_case(Reader *reader, const wm_component_type *type, uint32_t index) {
    WaveCursor *cursor = &reader->cursor;
    if (wm_component_type_member(type, index) == NULL) {
        if (*wave_skip(cursor) == '(') {
            wave_fail(cursor, cursor->next, "this case has no payload");
        }
        return wm_val_case(index, NULL);
    }
    read_opening(reader, '(', "a payload in ( )");
    wm_val value = read_payload(reader, type, index);
    wave_expect(cursor, ')');
    return value;
}

static wm_val read_variant(Reader *reader, const wm_component_type *type) {
    const char *place = wave_skip(&reader->cursor);
    uint32_t index = read_member(reader, type, "case");
    wm_name label = wm_component_type_member_name(type, index);
    if (*place != '%' && wave_is_keyword(label)) {
        wave_fail(&reader->cursor, place, "this is a keyword; write the case as %%%.*s",
                  shown_size(label), label.data);
    }
    return finish_case(reader, type, index);
}

// The payload of "some" and "ok" may stand alone, where that leaves no doubt.
static wm_val read_option_or_result(Reader *reader, const wm_component_type *type) {
    if (wave_accept_keyword(&reader->cursor, is_option(type) ? "none" : "ok")) {
        return finish_case(reader, type, 0);
    }
    if (wave_accept_keyword(&reader->cursor, is_option(type) ? "some" : "err")) {
        return finish_case(reader, type, 1);
    }
    uint32_t index = is_option(type) ? WM_CASE_SOME : WM_CASE_OK;
    const wm_component_type *payload = wm_component_type_member(type, index);
    if (payload == NULL || is_option(payload) ||
        wm_component_type_kind(payload) == WM_TYPE_RESULT) {
        wave_fail_expecting(&reader->cursor, is_option(type) ? "some or none" : "ok or err");
    }
    return read_payload(reader, type, index);
}

// ---- Streams and futures ------------------------------------------------------------------------

static void check_made(const Reader *reader, wm_error *error) {
    if (error != NULL) {
        Error *failure = reader->cursor.arena->error;
        error_set(failure, ERROR_LIMIT, "%s", wm_error_message(error));
        wm_error_free(error);
        error_propagate(failure);
    }
}

static void end_stream(void *writer, bool is_open) {
    (void)is_open;
    wm_writer_drop(writer);
}

// A list of all its items.
static wm_val read_stream(Reader *reader, const wm_component_type *type) {
    wm_val items = read_list(reader, type);
    wm_reader *end = NULL;
    wm_writer *writer = NULL;
    if (reader->store != NULL) {
        check_made(reader, wm_stream_new(reader->store, &end, &writer));
        wm_writer_listen(writer, end_stream, writer);
        wm_writer_write(writer, items);
    }
    return wm_val_reader(end);
}

static wm_val read_future(Reader *reader, const wm_component_type *type) {
    wm_val value = read_item(reader, wm_component_type_element(type));
    wm_reader *end = NULL;
    wm_writer *writer = NULL;
    if (reader->store != NULL) {
        check_made(reader, wm_future_new(reader->store, &end, &writer));
        check_made(reader, wm_future_set(writer, value));
    }
    return wm_val_reader(end);
}

// ---- Any value ----------------------------------------------------------------------------------

static wm_val read_bool(WaveCursor *cursor) {
    bool is_true = wave_accept_keyword(cursor, "true");
    if (!is_true && !wave_accept_keyword(cursor, "false")) {
        wave_fail_expecting(cursor, "true or false");
    }
    return wm_val_bool(is_true);
}

static wm_val read_value(Reader *reader, const wm_component_type *type) {
    WaveCursor *cursor = &reader->cursor;
    wm_component_kind kind = wm_component_type_kind(type);
    switch (kind) {
    case WM_TYPE_BOOL:
        return read_bool(cursor);
    case WM_TYPE_CHAR:
        return wm_val_char(wave_read_char(cursor));
    case WM_TYPE_STRING:
    case WM_TYPE_ERROR_CONTEXT:
        return (wm_val){.kind = (wm_val_kind)kind, .string = wave_read_string(cursor)};
    case WM_TYPE_LIST:
    case WM_TYPE_FIXED_LIST:
        return read_list(reader, type);
    case WM_TYPE_MAP:
        return read_map(reader, type);
    case WM_TYPE_RECORD:
        return read_record(reader, type);
    case WM_TYPE_TUPLE:
        return read_tuple(reader, type);
    case WM_TYPE_VARIANT:
    case WM_TYPE_ENUM:
        return read_variant(reader, type);
    case WM_TYPE_OPTION:
    case WM_TYPE_RESULT:
        return read_option_or_result(reader, type);
    case WM_TYPE_FLAGS:
        return read_flags(reader, type);
    case WM_TYPE_STREAM:
        return read_stream(reader, type);
    case WM_TYPE_FUTURE:
        return read_future(reader, type);
    case WM_TYPE_OWN:
    case WM_TYPE_BORROW:
        wave_fail(cursor, wave_skip(cursor),
                  "a resource is needed here, and WAVE cannot write one; call this function from "
                  "another component or from C");
    default:
        return wave_read_number(cursor, kind);
    }
}

// NOLINTEND(misc-no-recursion)

wm_val wave_read_arguments(Arena *arena, wm_store *store, const char *text, size_t start,
                           const wm_component_type *function) {
    Reader reader = {{arena, text, text + start}, hash_map_new(arena), 0, store};
    read_opening(&reader, '(', "arguments in ( )");
    wm_val *arguments = new_fields(&reader, function);
    read_in_order(&reader, function, arguments, "argument");
    wm_val record = finish_fields(&reader, function, arguments, "argument");
    if (*wave_skip(&reader.cursor) != '\0') {
        wave_fail_expecting(&reader.cursor, "nothing more");
    }
    return record;
}

// Gives the columns that it took. What is not plain ASCII shows as one question mark.
static int print_plainly(FILE *stream, const char *start, const char *end) {
    int width = 0;
    for (const char *next = start; next < end; width++) {
        uint32_t character = 0;
        size_t size = wave_decode_character(next, (size_t)(end - next), &character);
        fputc(*next == '\t' ? ' ' : isprint((unsigned char)*next) ? *next : '?', stream);
        next += MAX(size, 1);
    }
    return width;
}

void wave_print_place(FILE *stream, const char *text, size_t offset) {
    const char *place = text + offset;
    const char *start = place;
    while (start > text && start[-1] != '\n' && place - start < CONTEXT_BYTES) {
        start--;
    }
    size_t rest = strcspn(place, "\r\n");
    int width = fprintf(stream, "  %s", start > text && start[-1] != '\n' ? "..." : "");
    width += print_plainly(stream, start, place);
    print_plainly(stream, place, place + MIN(rest, CONTEXT_BYTES));
    fprintf(stream, "%s\n%*s^\n", rest > CONTEXT_BYTES ? "..." : "", width, "");
}
