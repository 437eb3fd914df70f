// wasi:cli of WASI 0.2 and 0.3: arguments, variables, exit, and the standard streams.
#include "decode/module/reader.h"
#include "runtime/component/wasi/file_streams.h"
#include "runtime/component/wasi/interfaces.h"
#include "runtime/component/wasi/pumps.h"
#include "runtime/instance/failure.h"

// ---- Arguments and variables --------------------------------------------------------------------

// Preview 1 takes any bytes, so the host could not have refused them earlier.
static bool is_text(const char *string) {
    return is_utf8((Bytes){(const uint8_t *)string, strlen(string)});
}

WASI_FUNCTION(get_arguments) {
    wm_store *store = wm_call_store(call);
    const StringList *list = &wasi_settings(store)->arguments;
    wm_val *items = component_allocate(store, list->count * sizeof *items, NULL);
    if (items == NULL) {
        return component_memory_failure();
    }
    wm_error *error = NULL;
    const char *text = list->bytes;
    for (uint32_t index = 0; error == NULL && index < list->count; index++) {
        if (!is_text(text)) {
            error = failure_new(WM_ERROR_UNSUPPORTED,
                                "argument %u is not UTF-8, so a component cannot take it", index);
        }
        items[index] = wm_val_string(text);
        text += strlen(text) + 1;
    }
    error = error != NULL ? error : wm_call_return(call, wm_val_list(items, list->count));
    component_free(store, items);
    return error;
}

WASI_FUNCTION(get_environment) {
    wm_store *store = wm_call_store(call);
    const StringList *list = &wasi_settings(store)->variables;
    wm_val *pairs = component_allocate(store, 3 * sizeof *pairs * list->count, NULL);
    if (pairs == NULL) {
        return component_memory_failure();
    }
    wm_error *error = NULL;
    const char *text = list->bytes;
    wm_val *fields = pairs + list->count;
    for (uint32_t index = 0; error == NULL && index < list->count; index++, fields += 2) {
        size_t name_size = strcspn(text, "=");
        if (!is_text(text)) {
            error = failure_new(WM_ERROR_UNSUPPORTED,
                                "the variable %s is not UTF-8, so a component cannot take it",
                                printable_name((Bytes){(const uint8_t *)text, name_size}).text);
        }
        fields[0] = wm_val_text(text, name_size);
        fields[1] = wm_val_string(text + name_size + 1);
        pairs[index] = wm_val_record(fields, 2);
        text += strlen(text) + 1;
    }
    error = error != NULL ? error : wm_call_return(call, wm_val_list(pairs, list->count));
    component_free(store, pairs);
    return error;
}

WASI_FUNCTION(get_working_folder) {
    const char *folder = wasi_settings(wm_call_store(call))->working_folder;
    return wm_call_return(call, folder != NULL ? WM_SOME(wm_val_string(folder))
                                               : wm_val_case(WM_CASE_NONE, NULL));
}

WASI_FUNCTION(exit_with_result) {
    return wm_exit_new(arguments[0].index == WM_CASE_OK ? 0 : 1);
}

WASI_FUNCTION(exit_with_code) {
    return wm_exit_new(arguments[0].u8);
}

// ---- Streams ------------------------------------------------------------------------------------

static wm_error *return_stream(wm_call *call, wm_stream which) {
    const wm_resource_type *type = which == WM_STDIN ? &input_stream_type : &output_stream_type;
    Stream *stream = standard_stream_new(wm_call_store(call), which);
    return stream == NULL ? component_memory_failure()
                          : wm_call_return(call, wm_val_resource(type, stream));
}

WASI_FUNCTION(get_stdin) {
    return return_stream(call, WM_STDIN);
}

WASI_FUNCTION(get_stdout) {
    return return_stream(call, WM_STDOUT);
}

WASI_FUNCTION(get_stderr) {
    return return_stream(call, WM_STDERR);
}

static wm_val make_error_code(const StreamError *error) {
    enum {
        CODE_IO,
        CODE_ILLEGAL_BYTE_SEQUENCE,
        CODE_PIPE,
    };
    return wm_val_case(error->code == EPIPE    ? CODE_PIPE
                       : error->code == EILSEQ ? CODE_ILLEGAL_BYTE_SEQUENCE
                                               : CODE_IO,
                       NULL);
}

WASI_FUNCTION(read_stdin) {
    return pump_return_input(call, standard_stream_new(wm_call_store(call), WM_STDIN),
                             make_error_code);
}

WASI_FUNCTION(write_stdout) {
    return pump_return_output(call, standard_stream_new(wm_call_store(call), WM_STDOUT),
                              arguments[0].reader, make_error_code);
}

WASI_FUNCTION(write_stderr) {
    return pump_return_output(call, standard_stream_new(wm_call_store(call), WM_STDERR),
                              arguments[0].reader, make_error_code);
}

// ---- Terminals ----------------------------------------------------------------------------------

// These have no methods, and so no data.
static const wm_resource_type terminal_input_type = {"terminal-input", NULL};
static const wm_resource_type terminal_output_type = {"terminal-output", NULL};

static wm_error *return_terminal(wm_call *call, wm_stream which) {
    wm_store *store = wm_call_store(call);
    const Descriptor *descriptor = descriptors_get(&wasi_settings(store)->descriptors, which);
    if (descriptor == NULL || descriptor->file.type != HOST_FILE_TERMINAL) {
        return wasi_return_none(call, NULL, NULL);
    }
    const wm_resource_type *type = which == WM_STDIN ? &terminal_input_type : &terminal_output_type;
    return wm_call_return(call, WM_SOME(wm_val_resource(type, store)));
}

WASI_FUNCTION(stdin_terminal) {
    return return_terminal(call, WM_STDIN);
}

WASI_FUNCTION(stdout_terminal) {
    return return_terminal(call, WM_STDOUT);
}

WASI_FUNCTION(stderr_terminal) {
    return return_terminal(call, WM_STDERR);
}

// clang-format off
#define IN_BOTH_VERSIONS(version, get_initial_folder)                                       \
    INTERFACE("wasi:cli/environment" version,                                               \
        {"get-environment", "func() -> list<tuple<string, string>>", get_environment},      \
        {"get-arguments", "func() -> list<string>", get_arguments},                         \
        {get_initial_folder, "func() -> option<string>", get_working_folder}),              \
    INTERFACE("wasi:cli/exit" version,                                                      \
        {"exit", "func(status: result)", exit_with_result},                                 \
        {"exit-with-code", "func(status-code: u8)", exit_with_code}),                       \
    INTERFACE("wasi:cli/terminal-input" version,                                            \
        RESOURCE("terminal-input", terminal_input_type)),                                   \
    INTERFACE("wasi:cli/terminal-output" version,                                           \
        RESOURCE("terminal-output", terminal_output_type)),                                 \
    INTERFACE("wasi:cli/terminal-stdin" version,                                            \
        USE("terminal-input", "wasi:cli/terminal-input" version),                           \
        {"get-terminal-stdin", "func() -> option<terminal-input>", stdin_terminal}),        \
    INTERFACE("wasi:cli/terminal-stdout" version,                                           \
        USE("terminal-output", "wasi:cli/terminal-output" version),                         \
        {"get-terminal-stdout", "func() -> option<terminal-output>", stdout_terminal}),     \
    INTERFACE("wasi:cli/terminal-stderr" version,                                           \
        USE("terminal-output", "wasi:cli/terminal-output" version),                         \
        {"get-terminal-stderr", "func() -> option<terminal-output>", stderr_terminal})

#define OUTCOME "future<result<_, error-code>>"

const WasiInterface wasi_cli_interfaces[] = {
    IN_BOTH_VERSIONS(WASI_02, "initial-cwd"),
    INTERFACE("wasi:cli/stdin" WASI_02,
        USE("input-stream", "wasi:io/streams" WASI_02),
        {"get-stdin", "func() -> input-stream", get_stdin}),
    INTERFACE("wasi:cli/stdout" WASI_02,
        USE("output-stream", "wasi:io/streams" WASI_02),
        {"get-stdout", "func() -> output-stream", get_stdout}),
    INTERFACE("wasi:cli/stderr" WASI_02,
        USE("output-stream", "wasi:io/streams" WASI_02),
        {"get-stderr", "func() -> output-stream", get_stderr}),

    IN_BOTH_VERSIONS(WASI_03, "get-initial-cwd"),
    INTERFACE("wasi:cli/types" WASI_03,
        {"error-code", "enum { io, illegal-byte-sequence, pipe }"}),
    INTERFACE("wasi:cli/stdin" WASI_03,
        USE("error-code", "wasi:cli/types" WASI_03),
        {"read-via-stream", "func() -> tuple<stream<u8>, " OUTCOME ">", read_stdin}),
    INTERFACE("wasi:cli/stdout" WASI_03,
        USE("error-code", "wasi:cli/types" WASI_03),
        {"write-via-stream", "func(data: stream<u8>) -> " OUTCOME, write_stdout}),
    INTERFACE("wasi:cli/stderr" WASI_03,
        USE("error-code", "wasi:cli/types" WASI_03),
        {"write-via-stream", "func(data: stream<u8>) -> " OUTCOME, write_stderr}),
    {0},
};
// clang-format on
