#include "test/unit/support/component_decoding.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "decode/component/text/text.h"

int component_trial_set_up(void **state) {
    ComponentTrial *trial = calloc(1, sizeof *trial);
    assert_non_null(trial);
    error_init(&trial->error);
    arena_init(&trial->arena, &trial->error);
    trial->source.arena = &trial->arena;
    *state = trial;
    return 0;
}

int component_trial_tear_down(void **state) {
    ComponentTrial *trial = *state;
    arena_free(&trial->arena);
    free(trial);
    return 0;
}

static void translate(void *context) {
    ComponentTrial *trial = context;
    Text whole = {.arena = &trial->arena};
    text_print(&whole, "(component %s)", text_string(&trial->source));
    trial->binary =
        component_translate(&trial->arena, name_from_string(text_string(&whole))).binary;
}

static void decode(void *context) {
    ComponentTrial *trial = context;
    trial->component = decode_component(&trial->arena, trial->binary, FEATURE_NONE);
}

ErrorCode decode_binary(ComponentTrial *trial, Bytes binary) {
    error_init(&trial->error);
    trial->binary = binary;
    trial->component = NULL;
    error_catch(&trial->error, decode, trial);
    return trial->error.code;
}

ErrorCode decode_source(ComponentTrial *trial) {
    if (!error_catch(&trial->error, translate, trial)) {
        fail_msg("the text is wrong at %zu: %s", trial->error.offset, trial->error.message);
    }
    trial->source = (Text){.arena = &trial->arena};
    return decode_binary(trial, trial->binary);
}

ErrorCode decode_fields(ComponentTrial *trial, const char *fields) {
    text_print(&trial->source, "%s", fields);
    return decode_source(trial);
}

void expect_verdict(const ComponentTrial *trial, ErrorCode code, ErrorCode expected,
                    const char *words, const char *file, int line) {
    if (code != expected || strstr(trial->error.message, words) == NULL) {
        fail_msg("%s:%d: expected error %d with \"%s\", found %d: %s", file, line, expected, words,
                 code, trial->error.message);
    }
}

const Definition *last_definition(const ComponentTrial *trial) {
    return &trial->component->definitions[trial->component->definition_count - 1];
}
