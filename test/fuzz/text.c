// Reads the input as a module or a component in the text format, and as a script.
//
// Beyond memory safety: an error names a place inside the source, and whatever the translator
// writes is well formed, though it may be invalid.

#include "decode/component/text/text.h"
#include "decode/component/component.h"
#include "decode/decode.h"
#include "decode/text/script.h"
#include "test/fuzz/support/trial.h"

typedef struct Trial {
    Error error;
    Arena arena;
    Arena scratch;
    Script script;
    ScriptCommand command;
    Bytes source; // that errors and mappings refer to
    WatModule module;
} Trial;

static void require(const Trial *trial, bool holds, const char *claim) {
    if (!holds) {
        report_finding("%s: %s", claim, trial->error.message);
    }
}

static void show_place(Trial *trial, size_t offset) {
    require(trial, offset <= trial->source.size, "an error's place must be inside the source");
    Text text = {.arena = &trial->scratch};
    text_print(&text, "%u:", wat_locate(trial->source, offset).line);
    wat_print_excerpt(&text, trial->source, offset);
}

static void translate_module(void *context) {
    Trial *trial = context;
    trial->module = is_component_text(trial->source)
                        ? component_translate(&trial->arena, trial->source)
                        : wat_translate(&trial->arena, trial->source);
}

static void translate_subject(void *context) {
    Trial *trial = context;
    const ScriptSubject *subject = &trial->command.subject;
    trial->module = subject->is_component ? component_translate_subject(&trial->arena, subject)
                                          : script_translate(&trial->arena, subject);
}

static void validate(void *context) {
    Trial *trial = context;
    if (is_component_binary(trial->module.binary)) {
        decode_component(&trial->arena, trial->module.binary, FEATURE_NONE);
        return;
    }
    validate_functions(&trial->scratch,
                       decode_module(&trial->arena, trial->module.binary, FEATURE_NONE));
}

static void try_module(Trial *trial, Bytes source, void (*translate)(void *context)) {
    trial->source = source;
    if (!error_catch(&trial->error, translate, trial)) {
        show_place(trial, trial->error.offset);
    } else if (!error_catch(&trial->error, validate, trial)) {
        require(trial, trial->error.code != ERROR_MALFORMED, "a translation must be well formed");
        show_place(trial, wat_source_offset(&trial->module, trial->error.offset));
    }
}

static void read_command(void *context) {
    Trial *trial = context;
    script_read(&trial->arena, &trial->script, &trial->command);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Trial trial = {.script = script_open((Bytes){data, size})};
    error_init(&trial.error);
    arena_init(&trial.arena, &trial.error);
    arena_init(&trial.scratch, &trial.error);
    try_module(&trial, trial.script.source, translate_module);

    const ScriptSubject *subject = &trial.command.subject;
    while (trial.script.offset < size) {
        arena_reset(&trial.arena);
        if (error_catch(&trial.error, read_command, &trial) && subject->form != MODULE_BINARY &&
            (subject->kind == SUBJECT_MODULE || subject->kind == SUBJECT_DEFINITION)) {
            try_module(&trial, subject->contents, translate_subject);
        }
    }
    arena_free(&trial.arena);
    arena_free(&trial.scratch);
    return 0;
}
