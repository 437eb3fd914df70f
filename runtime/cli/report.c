// Turns errors into messages on standard error, and into exit statuses.

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "runtime/cli/cli.h"

enum {
    MAX_EXIT_STATUS = 255,
    MAX_PRINTED_NAME = 80,
};

int cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("wasmunch: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return CLI_FAILURE;
}

const char *cli_file_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

int cli_flush_output(int status) {
    if (fflush(stdout) != 0 || ferror(stdout)) {
        return cli_fail("cannot write to standard output: %s", strerror(errno));
    }
    return status;
}

void cli_print_name(FILE *stream, wm_name name) {
    for (size_t index = 0; index < name.size && index < MAX_PRINTED_NAME; index++) {
        unsigned char byte = name.data[index];
        fprintf(stream, byte >= ' ' && byte <= '~' && byte != '\\' ? "%c" : "\\%02x", byte);
    }
    fputs(name.size > MAX_PRINTED_NAME ? "..." : "", stream);
}

// A process runs one guest, and any thread may report on it.
static const wm_component *traced_component;

void cli_set_traced_component(const wm_component *component) {
    traced_component = component;
}

void cli_print_module_place(FILE *stream, wm_module_place place) {
    fprintf(stream, "%s %zu%s", place.offset == WM_NO_OFFSET ? "adapter" : "module", place.number,
            place.name.size > 0 ? " " : "");
    cli_print_name(stream, place.name);
}

// False if the frame is not in a component.
static bool find_module_place(const wm_frame *frame, wm_module_place *place) {
    size_t count = traced_component != NULL ? wm_component_module_count(traced_component) : 0;
    for (size_t index = 0; index < count; index++) {
        if (wm_component_module(traced_component, index) == wm_frame_module(frame)) {
            *place = wm_component_module_place(traced_component, index);
            return true;
        }
    }
    return false;
}

static bool is_same_place(const wm_frame *left, const wm_frame *right) {
    return wm_frame_instance(left) == wm_frame_instance(right) &&
           wm_frame_function(left) == wm_frame_function(right) &&
           wm_frame_module_offset(left) == wm_frame_module_offset(right);
}

// Its byte counts from the start of the file, also in a component.
static void print_frame(const wm_frame *frame) {
    wm_module_place place = {0};
    bool is_in_component = find_module_place(frame, &place);
    if (place.offset == WM_NO_OFFSET) {
        fputs("     ... a call between components\n", stderr);
        return;
    }
    fprintf(stderr, "  at %s (", wm_frame_name(frame));
    if (is_in_component) {
        cli_print_module_place(stderr, place);
        fputs(", ", stderr);
    }
    fprintf(stderr, "function %u", wm_frame_function(frame));
    if (wm_frame_module_offset(frame) != WM_NO_OFFSET) {
        fprintf(stderr, ", byte 0x%zx", place.offset + wm_frame_module_offset(frame));
    }
    fputc(')', stderr);
    if (wm_frame_file(frame) != NULL) {
        fprintf(stderr, " %s:%u", wm_frame_file(frame), wm_frame_line(frame));
        if (wm_frame_column(frame) != 0) {
            fprintf(stderr, ":%u", wm_frame_column(frame));
        }
    }
    fputc('\n', stderr);
}

// The frames from `index` on are `times` copies of the `length` frames before it.
typedef struct Repetition {
    size_t length;
    size_t times;
} Repetition;

// The one that covers the most frames, and goes back no further than `first`.
static Repetition find_repetition(const wm_error *error, size_t first, size_t index) {
    Repetition best = {0};
    for (size_t length = 1; length <= index - first; length++) {
        size_t end = index;
        while (end < wm_error_frame_count(error) &&
               wm_frame_omitted(wm_error_frame(error, end)) == 0 &&
               is_same_place(wm_error_frame(error, end), wm_error_frame(error, end - length))) {
            end++;
        }
        size_t times = (end - index) / length;
        if (times * length > 1 && times * length > best.times * best.length) {
            best = (Repetition){length, times};
        }
    }
    return best;
}

static void print_backtrace(const wm_error *error) {
    size_t first = 0; // of the frames that were printed since the last line of another kind
    for (size_t index = 0; index < wm_error_frame_count(error);) {
        const wm_frame *frame = wm_error_frame(error, index);
        if (wm_frame_omitted(frame) != 0) {
            fprintf(stderr, "     ... %zu or more frames left out\n", wm_frame_omitted(frame));
            first = index;
        }
        Repetition repetition = find_repetition(error, first, index);
        if (repetition.times == 0) {
            print_frame(frame);
            index++;
            continue;
        }
        if (repetition.length == 1) {
            fputs("     ... the frame above", stderr);
        } else {
            fprintf(stderr, "     ... the %zu frames above", repetition.length);
        }
        fprintf(stderr, ", %zu more time%s\n", repetition.times, repetition.times == 1 ? "" : "s");
        index += repetition.times * repetition.length;
        first = index;
    }
}

int cli_report_trap(const char *path, const char *cause, wm_error *error) {
    bool is_trap = wm_error_code(error) == WM_ERROR_TRAP;
    cli_fail("%s: %s%s", cli_file_name(path), is_trap ? "trap: " : "", cause);
    print_backtrace(error);
    wm_error_free(error);
    return CLI_TRAPPED;
}

static const char *verdict_of(const wm_error *error) {
    switch (wm_error_code(error)) {
    case WM_ERROR_MALFORMED:
        return "malformed";
    case WM_ERROR_INVALID:
        return "invalid";
    case WM_ERROR_INTERNAL:
        return "fault of the compiler";
    default:
        return NULL;
    }
}

// As in "a.wat:3:5: invalid in function 2: ..." or "a.wasm: malformed at byte 0x1c: ...".
static void print_error(const char *path, const wm_error *error) {
    bool has_line = wm_error_line(error) != 0;
    bool has_offset = !has_line && wm_error_offset(error) != WM_NO_OFFSET;
    bool has_function = wm_error_function(error) != WM_NO_FUNCTION;
    fputs("wasmunch: ", stderr);
    if (path != NULL) {
        fputs(cli_file_name(path), stderr);
        if (has_line) {
            fprintf(stderr, ":%u:%u", wm_error_line(error), wm_error_column(error));
        }
        fputs(": ", stderr);
    }
    const char *verdict = verdict_of(error);
    if (verdict != NULL || has_offset || has_function) {
        fputs(verdict != NULL ? verdict : "refused", stderr);
        if (has_offset) {
            fprintf(stderr, " at byte 0x%zx", wm_error_offset(error));
        }
        if (has_function) {
            fprintf(stderr, " in function %u", wm_error_function(error));
        }
        fputs(": ", stderr);
    }
    fprintf(stderr, "%s\n", wm_error_message(error));
}

int cli_report(const char *path, wm_error *error) {
    if (error == NULL) {
        return CLI_SUCCESS;
    }
    int status = CLI_FAILURE;
    switch (wm_error_code(error)) {
    case WM_ERROR_TRAP:
    case WM_ERROR_EXCEPTION:
        return cli_report_trap(path, wm_error_message(error), error);
    case WM_ERROR_EXIT:
        // The system keeps eight bits, which could turn a failure into 0.
        if (wm_error_exit_status(error) <= MAX_EXIT_STATUS) {
            status = (int)wm_error_exit_status(error);
        }
        break;
    default:
        print_error(path, error);
        break;
    }
    wm_error_free(error);
    return status;
}

int cli_report_ending(const CliOptions *options, const char *path, wm_error *error) {
    char cause[96];
    if (wm_error_trap(error) == WM_TRAP_INTERRUPTED) {
        snprintf(cause, sizeof cause, "timeout: %s after %g s", wm_error_message(error),
                 (double)options->timeout_nanoseconds / 1e9);
        return cli_report_trap(path, cause, error);
    }
    if (wm_error_trap(error) == WM_TRAP_OUT_OF_FUEL) {
        snprintf(cause, sizeof cause, "%s (--fuel %" PRIu64 ")", wm_error_message(error),
                 options->fuel);
        return cli_report_trap(path, cause, error);
    }
    return cli_report(path, error);
}

void cli_note_misplaced_invoke(const CliOptions *options) {
    for (size_t index = 1; index < options->operand_count; index++) {
        if (strncmp(options->operands[index], "--invoke", strlen("--invoke")) == 0) {
            fputs("Put --invoke before the file: all that follows it goes to the guest.\n", stderr);
            return;
        }
    }
}

// A null module matches any.
static const struct {
    const char *module;
    const char *name_prefix;
    const char *description;
} foreign_imports[] = {
    {"env", "emscripten_", "an Emscripten module"},
    {"env", "_emscripten_", "an Emscripten module"},
    {"env", "__syscall_", "an Emscripten module"},
    {"env", "_embind_", "an Emscripten module"},
    {"env", "invoke_v", "an Emscripten module"},
    {"env", "invoke_i", "an Emscripten module"},
    {"a", "a", "a minified Emscripten module"},
    {NULL, "__wbindgen_", "a wasm-bindgen module"},
    {NULL, "__wbg_", "a wasm-bindgen module"},
    {"gojs", "", "a Go module built with GOOS=js"},
    {"go", "runtime.", "a Go module built with GOOS=js"},
    {"dart2wasm", "", "a Dart module"},
};

static bool starts_with(wm_name name, const char *prefix) {
    return name.size >= strlen(prefix) && memcmp(name.data, prefix, strlen(prefix)) == 0;
}

void cli_note_foreign_imports(const wm_module *module) {
    for (size_t import = 0; import < wm_module_import_count(module); import++) {
        wm_name from = wm_module_import_module(module, import);
        wm_name name = wm_module_import_name(module, import);
        if (starts_with(name, CLI_EMSCRIPTEN_GROWTH)) {
            continue;
        }
        for (size_t row = 0; row < sizeof foreign_imports / sizeof *foreign_imports; row++) {
            const char *known = foreign_imports[row].module;
            if ((known == NULL || (from.size == strlen(known) && starts_with(from, known))) &&
                starts_with(name, foreign_imports[row].name_prefix)) {
                fprintf(stderr, "This is %s, which needs its JavaScript. Build it for WASI.\n",
                        foreign_imports[row].description);
                return;
            }
        }
    }
}
