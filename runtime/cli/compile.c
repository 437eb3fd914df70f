// The command `compile`: writes a compiled file, or a program that runs alone.

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "runtime/cli/cli.h"

void cli_protect_input(const CliOptions *options, const char *option, const char *output) {
    struct stat read;
    struct stat written;
    if (stat(options->operands[0], &read) == 0 && stat(output, &written) == 0 &&
        S_ISREG(read.st_mode) && read.st_dev == written.st_dev && read.st_ino == written.st_ino) {
        cli_wrong_usage("%s %s would replace the input", option, output);
    }
}

static bool targets_host(const CliOptions *options) {
    wm_target target = cli_target(options);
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
        cli_print_stats(options, &(CliGuest){.module = module});
        written = write_module(options, module);
    }
    wm_module_free(module);
    wm_engine_free(engine);
    return written ? CLI_SUCCESS : CLI_FAILURE;
}
