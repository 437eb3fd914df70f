// Reads Wasmtime's option groups from the file of --config, which is how CPython passes them:
//
//     [wasm]
//     max-wasm-stack = 33_554_432  # the same as -W max-wasm-stack=33554432
//
// This is the part of TOML that such files need: tables, and lines that give a bare or dotted key a
// number, a boolean, a string without escapes, or an array of those. All else is refused.

#include <stdlib.h>
#include <string.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/wasmtime.h"

static const char word_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-";

typedef struct FileReader {
    CliOptions *options;
    const char *path;
    const char *text;
    const char *next;
    const WasmtimeGroup *table; // null before the first
} FileReader;

static _Noreturn void expected(const FileReader *reader, const char *what) {
    unsigned line = 1;
    for (const char *place = reader->text; place < reader->next; place++) {
        line += *place == '\n';
    }
    cli_wrong_usage("%s:%u: expected %s", reader->path, line, what);
}

// Also skips a comment, up to the end of its line.
static bool take(FileReader *reader, char character) {
    reader->next += strspn(reader->next, " \t\r");
    if (*reader->next == '#') {
        reader->next += strcspn(reader->next, "\n");
    }
    bool is_there = *reader->next == character;
    reader->next += is_there && character != '\0';
    return is_there;
}

static void need(FileReader *reader, char character, const char *what) {
    if (!take(reader, character)) {
        expected(reader, what);
    }
}

static void skip_empty_lines(FileReader *reader) {
    while (take(reader, '\n')) {
    }
}

// A bare word or a string.
static wm_name need_word(FileReader *reader, const char *what) {
    const char *quote = take(reader, '"') ? "\"\\\n" : take(reader, '\'') ? "'\n" : NULL;
    wm_name word = {reader->next, quote != NULL ? strcspn(reader->next, quote)
                                                : strspn(reader->next, word_characters)};
    reader->next += word.size;
    if (quote != NULL) {
        need(reader, quote[0], "the end of a string that has no escapes");
    } else if (word.size == 0) {
        expected(reader, what);
    }
    return word;
}

static const WasmtimeGroup *need_group(const FileReader *reader, wm_name word) {
    char *name = cli_copy_text(word.data, word.size);
    const WasmtimeGroup *group = cli_find_group(name);
    free(name);
    if (group == NULL) {
        expected(reader, "the table wasm, wasi, codegen, optimize or debug");
    }
    return group;
}

static void read_value(FileReader *reader, const WasmtimeGroup *group, wm_name key) {
    wm_name value = need_word(reader, "a number, a boolean or a string");
    char *text = cli_allocate(key.size + sizeof "=" + value.size, 1);
    memcpy(stpcpy(stpncpy(text, key.data, key.size), "="), value.data, value.size);
    cli_add_setting(reader->options, group, text, true);
}

static void read_pair(FileReader *reader) {
    const WasmtimeGroup *group = reader->table;
    wm_name key = need_word(reader, "a key or a table");
    if (group == NULL) {
        group = need_group(reader, key);
        need(reader, '.', "a dot");
        key = need_word(reader, "a key");
    }
    need(reader, '=', "=");
    if (!take(reader, '[')) {
        read_value(reader, group, key);
        return;
    }
    for (skip_empty_lines(reader); !take(reader, ']'); skip_empty_lines(reader)) {
        read_value(reader, group, key);
        skip_empty_lines(reader);
        if (*reader->next != ']') {
            need(reader, ',', "a comma or ]");
        }
    }
}

void cli_read_settings(CliOptions *options, const char *path) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    if (!cli_read_file(path, &bytes, &size)) {
        exit(CLI_WRONG_USAGE);
    }
    char *text = cli_copy_text((const char *)bytes, size);
    free(bytes);
    FileReader reader = {.options = options, .path = path, .text = text, .next = text};
    for (skip_empty_lines(&reader); reader.next != text + size; skip_empty_lines(&reader)) {
        if (take(&reader, '[')) {
            reader.table = need_group(&reader, need_word(&reader, "a table's name"));
            need(&reader, ']', "]");
        } else {
            read_pair(&reader);
        }
        if (!take(&reader, '\0')) {
            need(&reader, '\n', "the end of the line");
        }
    }
    free(text);
}
