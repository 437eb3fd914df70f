// Loads a module or a component from a file in any format; and the command `validate`.

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

enum {
    FORMAT_SAMPLE_SIZE = 4096 // more than enough to tell a file's format
};

// Gives false, after a message, for a file that the library need not be asked about.
static bool check_format(const CliOptions *options, const char *path, wm_bytes bytes) {
    if (bytes.size == 0) {
        cli_fail("%s: the file is empty", cli_file_name(path));
        return false;
    }
    if (wm_format_of(bytes.data, bytes.size) == WM_FORMAT_COMPILED && !options->allow_precompiled) {
        cli_fail("%s: this is a compiled file, which is native code%s", cli_file_name(path),
                 options->command & (CLI_RUN | CLI_SERVE)
                     ? "; if you trust it, add --allow-precompiled"
                     : "; give the module that it was made from");
        return false;
    }
    return true;
}

static bool is_regular_file(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size > 0;
}

// Negative if it cannot be read.
static ssize_t read_sample(const char *path, uint8_t sample[FORMAT_SAMPLE_SIZE]) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return -1;
    }
    ssize_t size = read(file, sample, FORMAT_SAMPLE_SIZE);
    close(file);
    return size;
}

wm_error *cli_read_guest(wm_engine *engine, wm_bytes bytes, CliGuest *guest) {
    if (!wm_is_component(bytes.data, bytes.size)) {
        return wm_module_read(engine, bytes.data, bytes.size, &guest->module);
    }
    wm_error *error = wm_component_read(engine, bytes.data, bytes.size, &guest->component);
    cli_set_traced_component(guest->component);
    return error;
}

// This way a binary is not copied, and a compiled file is mapped.
static bool load_in_place(wm_engine *engine, const char *path, wm_bytes sample, CliGuest *guest) {
    if (!wm_is_component(sample.data, sample.size)) {
        return cli_report(path, wm_module_load(engine, path, &guest->module)) == CLI_SUCCESS;
    }
    wm_error *error = wm_component_load(engine, path, &guest->component);
    cli_set_traced_component(guest->component);
    return cli_report(path, error) == CLI_SUCCESS;
}

bool cli_load(const CliOptions *options, wm_engine *engine, const char *path, CliGuest *guest) {
    *guest = (CliGuest){0};
    // A guest that wrote to a mapped compiled file would change the code that is running.
    bool is_exposed = options->allow_precompiled && cli_folder_that_reaches(options, path) != NULL;
    if (is_regular_file(path) && !is_exposed) {
        uint8_t start[FORMAT_SAMPLE_SIZE];
        ssize_t size = read_sample(path, start);
        if (size < 0) { // the library says why
            return load_in_place(engine, path, (wm_bytes){start, 0}, guest);
        }
        wm_bytes sample = {start, (size_t)size};
        // Text may open with any length of comments, so its start does not tell what it holds.
        if ((size < 2 || memcmp(start, "#!", 2) != 0) &&
            wm_format_of(sample.data, sample.size) != WM_FORMAT_TEXT) {
            return check_format(options, path, sample) &&
                   load_in_place(engine, path, sample, guest);
        }
    }
    uint8_t *bytes = NULL;
    size_t size = 0;
    bool is_loaded =
        cli_read_module(path, &bytes, &size) &&
        check_format(options, path, (wm_bytes){bytes, size}) &&
        cli_report(path, cli_read_guest(engine, (wm_bytes){bytes, size}, guest)) == CLI_SUCCESS;
    free(bytes);
    return is_loaded;
}

void cli_guest_free(CliGuest *guest) {
    wm_module_free(guest->module);
    wm_component_free(guest->component);
    cli_set_traced_component(NULL);
}

void cli_print_stats(const CliOptions *options, const CliGuest *guest) {
    if (!options->stats) {
        return;
    }
    if (guest->component == NULL) {
        fputs(wm_module_stats(guest->module), stderr);
        return;
    }
    for (size_t index = 0; index < wm_component_module_count(guest->component); index++) {
        fputs(index > 0 ? "\n" : "", stderr);
        cli_print_module_place(stderr, wm_component_module_place(guest->component, index));
        fprintf(stderr, "\n%s", wm_module_stats(wm_component_module(guest->component, index)));
    }
}

static wm_error *validate_bytes(wm_engine *engine, wm_bytes bytes) {
    if (wm_format_of(bytes.data, bytes.size) == WM_FORMAT_BINARY) {
        return wm_is_component(bytes.data, bytes.size)
                   ? wm_component_validate(engine, bytes.data, bytes.size)
                   : wm_module_validate(engine, bytes.data, bytes.size);
    }
    // Only this way does an error come with its line. The engine is lazy, so it compiles nothing.
    CliGuest guest = {0};
    wm_error *error = cli_read_guest(engine, bytes, &guest);
    cli_guest_free(&guest);
    return error;
}

int cli_validate(const CliOptions *options) {
    wm_engine *engine = cli_engine_new(options);
    if (engine == NULL) {
        return CLI_FAILURE;
    }
    int status = CLI_SUCCESS;
    for (size_t index = 0; index < options->operand_count; index++) {
        const char *path = options->operands[index];
        uint8_t *bytes = NULL;
        size_t size = 0;
        if (!cli_read_module(path, &bytes, &size) ||
            !check_format(options, path, (wm_bytes){bytes, size}) ||
            cli_report(path, validate_bytes(engine, (wm_bytes){bytes, size})) != CLI_SUCCESS) {
            status = CLI_FAILURE;
        }
        free(bytes);
    }
    wm_engine_free(engine);
    return status;
}
