// Judges the outcome of each script command against what the command expects.

#include "runtime/cli/wast/wast.h"

// Zero if the subject succeeded.
static wm_error_kind failure_kind(const WastOutcome *outcome) {
    switch (outcome->text_failure.code) {
    case ERROR_NONE:
        return outcome->failure != NULL ? wm_error_code(outcome->failure) : 0;
    case ERROR_MALFORMED:
        return WM_ERROR_MALFORMED;
    case ERROR_INVALID:
        return WM_ERROR_INVALID;
    default:
        return WM_ERROR_LIMIT;
    }
}

static const char *failure_name(const WastRun *run, wm_error_kind kind) {
    bool is_component = run->command.subject.is_component;
    switch (kind) {
    case WM_ERROR_MALFORMED:
        return is_component ? "a malformed component" : "a malformed module";
    case WM_ERROR_INVALID:
        return is_component ? "an invalid component" : "an invalid module";
    case WM_ERROR_LINK:
        return "a link error";
    case WM_ERROR_TRAP:
        return "a trap";
    case WM_ERROR_EXCEPTION:
        return "an exception";
    default:
        return "an error";
    }
}

static void print_results(Text *text, const WastRun *run) {
    const WastOutcome *outcome = &run->outcome;
    for (size_t index = 0; index < outcome->result_count; index++) {
        const ScriptValue *like = index < run->command.results.count
                                      ? run->command.results.items[index].alternatives.items
                                      : NULL;
        text_print(text, "%s", index != 0 ? " " : "");
        wast_print_value(text, outcome->results[index], outcome->result_types[index], like);
    }
}

static void print_outcome(Text *text, WastRun *run) {
    const WastOutcome *outcome = &run->outcome;
    wm_error_kind kind = failure_kind(outcome);
    if (kind != 0) {
        text_print(text, "%s: %s", failure_name(run, kind),
                   outcome->failure != NULL ? wm_error_message(outcome->failure)
                                            : outcome->text_failure.message);
    } else if (run->command.subject.kind < SUBJECT_INVOKE) {
        text_print(text, "a %s with no fault",
                   run->command.subject.is_component ? "component" : "module");
    } else if (outcome->component_result_type != NULL) {
        wast_print_component_value(run, text, &outcome->component_result,
                                   outcome->component_result_type);
    } else if (outcome->result_count == 0) {
        text_print(text, "no result");
    } else {
        print_results(text, run);
    }
}

// On one line, whatever the script has between the words.
static void print_as_written(Text *text, Bytes written) {
    for (size_t index = 0; index < written.size; index++) {
        uint8_t byte = written.data[index];
        if (byte > ' ' && byte <= '~') {
            text_print(text, "%c", byte);
        } else if (written.data[index - 1] > ' ') {
            text_print(text, " ");
        }
    }
}

static void print_expectation(Text *text, WastRun *run, wm_error_kind expected) {
    const ScriptCommand *command = &run->command;
    if (expected != 0) {
        text_print(text, "%s", failure_name(run, expected));
        if (command->text.size != 0) {
            text_print(text, " %s", wast_quote(run, command->text));
        }
    } else if (command->results.count == 0) {
        text_print(text, "%s", command->kind == COMMAND_RUN ? "success" : "no result");
    }
    for (uint32_t index = 0; index < command->results.count; index++) {
        text_print(text, "%s", index != 0 ? " " : "");
        print_as_written(text, command->results.items[index].text);
    }
}

static const char *describe_mismatch(WastRun *run, wm_error_kind expected) {
    Text text = {.arena = &run->scratch};
    if (run->command.subject.kind >= SUBJECT_INVOKE) {
        text_print(&text, "%s: ", wast_quote(run, run->command.subject.export_name));
    }
    text_print(&text, "expected ");
    print_expectation(&text, run, expected);
    text_print(&text, ", got ");
    print_outcome(&text, run);
    return text_string(&text);
}

static bool result_matches(const WastRun *run, size_t index, const ScriptValue *pattern) {
    const WastOutcome *outcome = &run->outcome;
    if (outcome->component_result_type != NULL) {
        return wast_component_value_matches(pattern, &outcome->component_result,
                                            outcome->component_result_type);
    }
    return wast_value_matches(pattern, outcome->results[index], outcome->result_types[index]);
}

static bool results_match(const WastRun *run) {
    size_t count = run->outcome.component_result_type != NULL ? 1 : run->outcome.result_count;
    bool matches = count == run->command.results.count;
    for (size_t index = 0; matches && index < count; index++) {
        const ScriptValues *alternatives = &run->command.results.items[index].alternatives;
        matches = false;
        for (uint32_t choice = 0; choice < alternatives->count; choice++) {
            matches |= result_matches(run, index, &alternatives->items[choice]);
        }
    }
    return matches;
}

// The scripts of components have Wasmtime's wording, which differs from ours in these two ways.
static Bytes in_our_words(Bytes message) {
    static const char prefix[] = "wasm trap: ";
    size_t size = sizeof prefix - 1;
    if (message.size > size && memcmp(message.data, prefix, size) == 0) {
        message = (Bytes){message.data + size, message.size - size};
    }
    return name_equals(message, "wasm `unreachable` instruction executed")
               ? name_from_string("unreachable")
               : message;
}

// The expected text starts the trap's message. It may add an index, as in "uninitialized element
// 2", which is compared only if the message has one there.
static bool trap_matches(const WastRun *run) {
    wm_trap trap = wm_error_trap(run->outcome.failure);
    bool is_exhaustion = trap == WM_TRAP_STACK_OVERFLOW || trap == WM_TRAP_HEAP_EXHAUSTED;
    if (is_exhaustion != (run->command.kind == COMMAND_ASSERT_EXHAUSTION)) {
        return false;
    }
    Bytes expected = in_our_words(run->command.text);
    size_t size = expected.size;
    while (size > 0 && digit_value(expected.data[size - 1]) < 10) {
        size--;
    }
    size = size > 1 && expected.data[size - 1] == ' ' ? size - 1 : expected.size;
    const char *message = wm_error_message(run->outcome.failure);
    if (size > strlen(message) || memcmp(message, expected.data, size) != 0) {
        return false;
    }
    size_t digits = message[size] == ' ' ? strspn(message + size + 1, "0123456789") : 0;
    return size == expected.size || digits == 0 ||
           name_compare((Bytes){(const uint8_t *)message, size + 1 + digits}, expected) == 0;
}

const char *wast_judge_command(WastRun *run) {
    static const wm_error_kind expected_failures[] = {
        [COMMAND_ASSERT_TRAP] = WM_ERROR_TRAP,
        [COMMAND_ASSERT_EXHAUSTION] = WM_ERROR_TRAP,
        [COMMAND_ASSERT_EXCEPTION] = WM_ERROR_EXCEPTION,
        [COMMAND_ASSERT_MALFORMED] = WM_ERROR_MALFORMED,
        [COMMAND_ASSERT_INVALID] = WM_ERROR_INVALID,
        [COMMAND_ASSERT_UNLINKABLE] = WM_ERROR_LINK,
    };
    ScriptCommandKind kind = run->command.kind;
    if (kind == COMMAND_REGISTER) {
        wast_register(run);
    } else if (kind == COMMAND_THREAD) {
        wast_start_thread(run);
    } else if (kind == COMMAND_WAIT) {
        wast_wait_for_thread(run);
    } else if (kind == COMMAND_ASSERT_MALFORMED || kind == COMMAND_ASSERT_INVALID) {
        wast_validate_subject(run);
    } else {
        wast_run_subject(run);
    }
    wm_error_kind expected = expected_failures[kind];
    bool holds = failure_kind(&run->outcome) == expected &&
                 (kind != COMMAND_ASSERT_RETURN || results_match(run)) &&
                 (expected != WM_ERROR_TRAP || trap_matches(run));
    return holds ? NULL : describe_mismatch(run, expected);
}
