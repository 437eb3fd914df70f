// Takes a script apart for the comparison with wabt: split_script SCRIPT FOLDER.
//
// Writes each module's text, if it has any, to FOLDER/LINE.wat and our bytes for it to
// FOLDER/LINE.wasm. Prints "LINE accepted" or "LINE rejected" for each that has bytes.

#include <stdio.h>
#include <stdlib.h>

#include "decode/decode.h"
#include "decode/text/script.h"

typedef struct Splitter {
    Error error;
    Arena arena;
    Arena scratch;
    Script script;
    ScriptCommand command;
    Bytes binary;
    const char *path;
    const char *folder;
} Splitter;

static _Noreturn void fail(const char *path) {
    perror(path);
    exit(EXIT_FAILURE);
}

static Bytes read_file(Arena *arena, const char *path) {
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        fail(path);
    }
    ByteVector bytes = {0};
    uint8_t block[BUFSIZ];
    while (!feof(file) && !ferror(file)) {
        bytes_append(arena, &bytes, block, fread(block, 1, sizeof block, file));
    }
    fclose(file);
    return (Bytes){bytes.items, bytes.count};
}

static void write_file(Splitter *splitter, uint32_t line, const char *extension, Bytes bytes) {
    Text path = {.arena = &splitter->scratch};
    text_print(&path, "%s/%u.%s", splitter->folder, line, extension);
    FILE *file = fopen(text_string(&path), "wb");
    if (file == NULL || fwrite(bytes.data, 1, bytes.size, file) != bytes.size ||
        fclose(file) != 0) {
        fail(text_string(&path));
    }
}

static void translate(void *context) {
    Splitter *splitter = context;
    splitter->binary = script_translate(&splitter->arena, &splitter->command.subject).binary;
}

static void validate(void *context) {
    Splitter *splitter = context;
    validate_functions(&splitter->scratch,
                       decode_module(&splitter->arena, splitter->binary, FEATURE_NONE));
}

static void split_module(Splitter *splitter, uint32_t line) {
    const ScriptSubject *subject = &splitter->command.subject;
    if (!error_catch(&splitter->error, translate, splitter)) {
        return;
    }
    if (subject->form != MODULE_BINARY) {
        size_t start = subject->form == MODULE_TEXT ? subject->offset : 0;
        write_file(splitter, line, "wat",
                   (Bytes){subject->contents.data + start, subject->contents.size - start});
    }
    write_file(splitter, line, "wasm", splitter->binary);
    bool is_valid = error_catch(&splitter->error, validate, splitter);
    printf("%u %s\n", line, is_valid ? "accepted" : "rejected");
}

static void split_script(void *context) {
    Splitter *splitter = context;
    splitter->script = script_open(read_file(&splitter->arena, splitter->path));
    const ScriptCommand *command = &splitter->command;
    do {
        script_read(&splitter->arena, &splitter->script, &splitter->command);
        if (command->subject.kind == SUBJECT_MODULE ||
            command->subject.kind == SUBJECT_DEFINITION) {
            split_module(splitter, wat_locate(splitter->script.source, command->offset).line);
        }
    } while (command->kind != COMMAND_END);
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: split_script SCRIPT FOLDER\n");
        return EXIT_FAILURE;
    }
    Splitter splitter = {.path = arguments[1], .folder = arguments[2]};
    error_init(&splitter.error);
    arena_init(&splitter.arena, &splitter.error);
    arena_init(&splitter.scratch, &splitter.error);
    bool is_done = error_catch(&splitter.error, split_script, &splitter);
    if (!is_done) {
        fprintf(stderr, "%s: %s\n", splitter.path, splitter.error.message);
    }
    arena_free(&splitter.arena);
    arena_free(&splitter.scratch);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
