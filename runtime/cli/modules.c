// Makes an engine from the options, and loads modules: the commands `compile` and `validate`.

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

enum {
    // So much code compiles whole in about ten milliseconds, and then has only direct calls.
    EAGER_LIMIT = 64 << 10,
    FORMAT_SAMPLE_SIZE = 4096, // more than enough to tell a file's format
    // In nanoseconds. However short the guest's timeout is, a small module gets to start.
    SHORTEST_IMPLIED_LIMIT = 250000000,
};

// Where the library's enumeration opens with a default, the words of a choice follow that.
static int after_default(int choice) {
    return choice - CLI_NOT_CHOSEN;
}

static bool runs_guest(const CliOptions *options) {
    return options->command == CLI_RUN || options->command == CLI_SNAPSHOT;
}

static void configure_laziness(wm_config *config, const CliOptions *options) {
    if (options->lazy || options->command == CLI_VALIDATE) {
        wm_config_set_lazy(config, !options->eager);
    } else if (runs_guest(options) && !options->eager && !options->verify) {
        wm_config_set_lazy(config, true);
        wm_config_set_eager_limit(config, EAGER_LIMIT);
    }
}

uint64_t cli_compile_time_limit(const CliOptions *options) {
    if (options->max_compile_nanoseconds != CLI_NO_LIMIT || !runs_guest(options)) {
        return options->max_compile_nanoseconds;
    }
    return options->timeout_nanoseconds > SHORTEST_IMPLIED_LIMIT ? options->timeout_nanoseconds
                                                                 : SHORTEST_IMPLIED_LIMIT;
}

// For the library zero is no limit, so the least that there is stands for it.
static uint64_t as_compile_limit(uint64_t limit) {
    return limit == CLI_NO_LIMIT ? 0 : limit + (limit == 0);
}

static wm_error *configure(wm_config *config, const CliOptions *options) {
    wm_config_set_target(config, (wm_target)after_default(options->target));
    wm_config_set_bounds(config, (wm_bounds)after_default(options->bounds));
    wm_config_set_demangler(config, cli_demangle);
    wm_config_set_profile(config, (wm_profile)after_default(options->profile));
    if (options->munch != CLI_NOT_CHOSEN) {
        wm_config_set_munch(config, (wm_munch)options->munch);
    }
    wm_config_set_disabled_techniques(config, options->disabled_techniques);
    wm_config_set_jobs(config, (unsigned)options->jobs);
    configure_laziness(config, options);
    wm_config_set_compile_memory_limit(config, as_compile_limit(options->max_compile_memory));
    wm_config_set_compile_time_limit(config, as_compile_limit(cli_compile_time_limit(options)));
    wm_config_set_plain(config, options->plain);
    wm_config_set_metered(config, options->metered || options->fuel != CLI_NO_LIMIT);
    wm_config_set_record_hints(config, options->record_hints != NULL);
    wm_config_set_deterministic(config, options->deterministic);
    wm_config_set_no_signals(config, options->no_signals);
    wm_config_set_huge_pages(config, true);
    wm_config_set_verify(config, options->verify);
    wm_config_set_stats(config, options->stats);
    wm_config_set_debug_info(config, options->debug_info);
    wm_config_set_allow_precompiled(config, options->allow_precompiled);
    wm_config_set_gc_stress(config, options->gc_stress);
    wm_error *error =
        options->features != NULL ? wm_config_set_features(config, options->features) : NULL;
    if (error == NULL && options->cache != NULL) {
        error = wm_config_set_cache(config, options->cache, options->cache_size);
    }
    return error;
}

wm_engine *cli_engine_new(const CliOptions *options) {
    wm_config *config = NULL;
    wm_engine *engine = NULL;
    wm_error *error = wm_config_new(&config);
    if (error == NULL) {
        error = configure(config, options);
    }
    if (error == NULL) {
        error = wm_engine_new(config, &engine);
    }
    wm_config_free(config);
    cli_report(NULL, error);
    return engine;
}

// Gives false, after a message, for a file that the library need not be asked about.
static bool check_format(const CliOptions *options, const char *path, wm_bytes bytes) {
    if (bytes.size == 0) {
        cli_fail("%s: the file is empty", cli_file_name(path));
        return false;
    }
    if (wm_format_of(bytes.data, bytes.size) == WM_FORMAT_COMPILED && !options->allow_precompiled) {
        cli_fail("%s: this is a compiled file, which is native code%s", cli_file_name(path),
                 options->command == CLI_RUN ? "; if you trust it, add --allow-precompiled"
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

wm_module *cli_load_module(const CliOptions *options, wm_engine *engine, const char *path) {
    wm_module *module = NULL;
    // A guest that wrote to a mapped compiled file would change the code that is running.
    bool is_exposed = options->allow_precompiled && cli_folder_that_reaches(options, path) != NULL;
    if (is_regular_file(path) && !is_exposed) {
        uint8_t sample[FORMAT_SAMPLE_SIZE];
        ssize_t size = read_sample(path, sample);
        if (size < 2 || memcmp(sample, "#!", 2) != 0) {
            // This way a module is not copied, and a compiled file is mapped. The library reports
            // a file that cannot be read.
            if (size < 0 || check_format(options, path, (wm_bytes){sample, (size_t)size})) {
                cli_report(path, wm_module_load(engine, path, &module));
            }
            return module;
        }
    }
    uint8_t *bytes = NULL;
    size_t size = 0;
    if (cli_read_module(path, &bytes, &size) &&
        check_format(options, path, (wm_bytes){bytes, size})) {
        cli_report(path, wm_module_read(engine, bytes, size, &module));
    }
    free(bytes);
    return module;
}

void cli_print_stats(const CliOptions *options, const wm_module *module) {
    if (options->stats) {
        fputs(wm_module_stats(module), stderr);
    }
}

void cli_protect_input(const CliOptions *options, const char *option, const char *output) {
    struct stat read;
    struct stat written;
    if (stat(options->operands[0], &read) == 0 && stat(output, &written) == 0 &&
        S_ISREG(read.st_mode) && read.st_dev == written.st_dev && read.st_ino == written.st_ino) {
        cli_wrong_usage("%s %s would replace the input", option, output);
    }
}

static bool targets_host(const CliOptions *options) {
    wm_target target = (wm_target)after_default(options->target);
    struct utsname host;
    return target == WM_TARGET_HOST ||
           (uname(&host) == 0 &&
            strcmp(host.machine, target == WM_TARGET_X86_64 ? "x86_64" : "aarch64") == 0);
}

static bool write_module(const CliOptions *options, const wm_module *module) {
    if (!options->executable && strcmp(options->output, "-") != 0) {
        return cli_report(NULL, wm_module_save(module, options->output)) == CLI_SUCCESS;
    }
    uint8_t *bytes = NULL;
    size_t size = 0;
    if (cli_report(options->operands[0], wm_module_serialize(module, &bytes, &size)) !=
        CLI_SUCCESS) {
        return false;
    }
    wm_bytes file = {bytes, size};
    bool written = options->executable ? cli_write_executable(options, file)
                                       : cli_write_file(options->output, &file, 1, false);
    wm_buffer_free(bytes);
    return written;
}

int cli_compile(const CliOptions *options) {
    if (options->executable && !targets_host(options)) {
        cli_wrong_usage("--executable writes a program for the host only; leave out --target");
    }
    cli_protect_input(options, "-o", options->output);
    wm_engine *engine = cli_engine_new(options);
    wm_module *module =
        engine == NULL ? NULL : cli_load_module(options, engine, options->operands[0]);
    bool written = false;
    if (module != NULL) {
        cli_print_stats(options, module);
        written = write_module(options, module);
    }
    wm_module_free(module);
    wm_engine_free(engine);
    return written ? CLI_SUCCESS : CLI_FAILURE;
}

static wm_error *validate_bytes(wm_engine *engine, wm_bytes bytes) {
    if (wm_format_of(bytes.data, bytes.size) == WM_FORMAT_BINARY) {
        return wm_module_validate(engine, bytes.data, bytes.size);
    }
    // Only this way does an error come with its line. The engine is lazy, so it compiles nothing.
    wm_module *module = NULL;
    wm_error *error = wm_module_read(engine, bytes.data, bytes.size, &module);
    wm_module_free(module);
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
