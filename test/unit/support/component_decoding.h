// For tests of the decoder of components: text or bytes are built up, decoded, and looked at.
#pragma once

#include "decode/component/component.h"
#include "wasm/support/text.h"

typedef struct ComponentTrial {
    Error error;
    Arena arena;
    Text source; // the fields of a component
    Bytes binary;
    const Component *component; // null if it was refused
} ComponentTrial;

int component_trial_set_up(void **state);
int component_trial_tear_down(void **state);

// Each gives the code of the error. The first two empty `source`, and fail the test if the text
// cannot be translated.
ErrorCode decode_source(ComponentTrial *trial);
ErrorCode decode_fields(ComponentTrial *trial, const char *fields);
ErrorCode decode_binary(ComponentTrial *trial, Bytes binary);

// `code` is what one of those gave.
#define EXPECT_VERDICT(trial, code, expected, words) \
    expect_verdict(trial, code, expected, words, __FILE__, __LINE__)
#define EXPECT_VALID(trial, ...) \
    EXPECT_VERDICT(trial, decode_fields(trial, #__VA_ARGS__), ERROR_NONE, "")
#define EXPECT_INVALID(trial, words, ...) \
    EXPECT_VERDICT(trial, decode_fields(trial, #__VA_ARGS__), ERROR_INVALID, words)

void expect_verdict(const ComponentTrial *trial, ErrorCode code, ErrorCode expected,
                    const char *words, const char *file, int line);

const Definition *last_definition(const ComponentTrial *trial);
