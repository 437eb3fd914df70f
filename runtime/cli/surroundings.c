// What the options give a guest, be it a module or a component: its limits, streams, arguments,
// variables, folders and network.

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

static wm_error *add_variable(wm_wasi *wasi, const char *text) {
    size_t length = strcspn(text, "=");
    const char *value = text[length] == '=' ? text + length + 1 : getenv(text);
    if (value == NULL) {
        return NULL;
    }
    char *name = cli_copy_text(text, length);
    wm_error *error = wm_wasi_add_variable(wasi, name, value);
    free(name);
    return error;
}

// Whether the guest gets this entry of the host's environment without an --env for it.
static bool is_inherited(const CliOptions *options, const char *entry) {
    size_t length = strcspn(entry, "=");
    for (size_t index = 0; index < options->variable_count; index++) {
        const char *given = options->variables[index];
        if (strcspn(given, "=") == length && memcmp(given, entry, length) == 0) {
            return false;
        }
    }
    bool tells_of_sockets = strncmp(entry, "LISTEN_FD", strlen("LISTEN_FD")) == 0;
    return length > 0 && entry[length] == '=' &&
           (options->inherit_variables || (options->inherit_sockets && tells_of_sockets));
}

static wm_error *add_folder(wm_wasi *wasi, const CliFolder *folder) {
    return wm_wasi_add_folder(wasi, folder->host, folder->guest,
                              folder->read_only ? WM_READ_ONLY : WM_READ_WRITE);
}

static bool has_reader(wm_stream stream) {
    struct stat status;
    return fstat((int)stream, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

// A stream that the guest closes is closed, unless this program still needs it: for the results of
// --invoke, or to report a trap where no reader waits for the end.
static wm_error *add_stream(const CliOptions *options, wm_wasi *wasi, wm_stream stream,
                            bool prints_results) {
    if (options->command == CLI_SNAPSHOT) {
        bool is_taken = stream == WM_STDOUT && strcmp(options->output, "-") == 0;
        return wm_wasi_set_descriptor(wasi, stream, is_taken ? STDERR_FILENO : (int)stream);
    }
    bool is_kept =
        (stream == WM_STDOUT && prints_results) || (stream == WM_STDERR && !has_reader(stream));
    return is_kept ? wm_wasi_set_descriptor(wasi, stream, (int)stream)
                   : wm_wasi_give_stream(wasi, stream);
}

wm_error *cli_add_streams(const CliOptions *options, wm_wasi *wasi, bool prints_results) {
    // The guest is the whole process here, so it is treated as a native program would be.
    wm_wasi_set_descriptor_limit(wasi, INT32_MAX);
    wm_wasi_set_sigpipe(wasi, true);
    wm_error *error = NULL;
    for (wm_stream stream = WM_STDIN; error == NULL && stream <= WM_STDERR; stream++) {
        if (!options->no_stream[stream]) {
            error = add_stream(options, wasi, stream, prints_results);
        }
    }
    return error;
}

wm_error *cli_describe_system(const CliOptions *options, wm_wasi *wasi, const wm_module *module) {
    wm_error *error = NULL;
    const char *name =
        options->argv0 != NULL ? options->argv0 : cli_base_name(options->operands[0]);
    // The arguments of a module's function follow the file, and those of a component's its name.
    size_t argument_count = options->invoke != NULL && module != NULL ? 1 : options->operand_count;
    for (size_t index = 0; error == NULL && index < argument_count; index++) {
        error = wm_wasi_add_argument(wasi, index == 0 ? name : options->operands[index]);
    }
    for (char **entry = environ; error == NULL && *entry != NULL; entry++) {
        error = is_inherited(options, *entry) ? add_variable(wasi, *entry) : NULL;
    }
    for (size_t index = 0; error == NULL && index < options->variable_count; index++) {
        error = add_variable(wasi, options->variables[index]);
    }
    for (size_t index = 0; error == NULL && index < options->folder_count; index++) {
        CliFolder folder = options->folders[index];
        folder.guest = cli_name_of_folder(options, index, module);
        error = add_folder(wasi, &folder);
    }
    if (error == NULL && options->working_folder != NULL) {
        error = wm_wasi_set_working_folder(wasi, options->working_folder);
    }
    if (error == NULL) {
        error = cli_allow_network(options, wasi);
    }
    return error != NULL ? error : cli_add_aliases(options, wasi);
}

// A folder that cannot be opened is reported when the store is prepared.
static bool folder_reaches(const CliFolder *folder, const char *path) {
    wm_wasi *wasi = NULL;
    if (cli_report(NULL, wm_wasi_new(&wasi)) != CLI_SUCCESS) {
        exit(CLI_FAILURE);
    }
    wm_error_free(add_folder(wasi, folder));
    bool reaches = wm_wasi_can_change(wasi, path);
    wm_wasi_free(wasi);
    return reaches;
}

const CliFolder *cli_folder_that_reaches(const CliOptions *options, const char *path) {
    for (size_t index = 0; index < options->folder_count; index++) {
        if (folder_reaches(&options->folders[index], path)) {
            return &options->folders[index];
        }
    }
    return NULL;
}

void cli_set_limits(const CliOptions *options, wm_store *store) {
    const uint64_t limits[] = {
        [WM_LIMIT_TOTAL_BYTES] = options->max_memory,
        [WM_LIMIT_MEMORY_BYTES] = options->max_memory_size,
        [WM_LIMIT_TABLE_ELEMENTS] = options->max_table_elements,
        [WM_LIMIT_HEAP_BYTES] = CLI_NO_LIMIT,
        [WM_LIMIT_STACK_BYTES] = options->max_stack,
        [WM_LIMIT_THREADS] = options->max_threads,
        [WM_LIMIT_HANDLES] = options->max_handles,
        [WM_LIMIT_VALUE_BYTES] = options->max_value_bytes,
        [WM_LIMIT_RANDOM_BYTES] = options->max_random_bytes,
        [WM_LIMIT_HTTP_FIELDS_BYTES] = options->max_http_fields_bytes,
    };
    for (wm_limit limit = 0; limit < sizeof limits / sizeof *limits; limit++) {
        if (limits[limit] != CLI_NO_LIMIT) {
            wm_store_set_limit(store, limit, limits[limit]);
        }
    }
    if (options->fuel != CLI_NO_LIMIT) {
        wm_store_set_fuel(store, options->fuel);
    }
}
