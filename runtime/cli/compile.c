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

static bool write_guest(const CliOptions *options, const CliGuest *guest) {
    if (!options->executable && strcmp(options->output, "-") != 0) {
        wm_error *error = guest->component != NULL
                              ? wm_component_save(guest->component, options->output)
                              : wm_module_save(guest->module, options->output);
        return cli_report(NULL, error) == CLI_SUCCESS;
    }
    uint8_t *bytes = NULL;
    size_t size = 0;
    wm_error *error = guest->component != NULL
                          ? wm_component_serialize(guest->component, &bytes, &size)
                          : wm_module_serialize(guest->module, &bytes, &size);
    if (cli_report(options->operands[0], error) != CLI_SUCCESS) {
        return false;
    }
    wm_bytes file = {bytes, size};
    bool written = options->executable ? cli_write_executable(options, guest, file)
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
    CliGuest guest = {0};
    int status = CLI_FAILURE;
    if (engine != NULL && cli_load(options, engine, options->operands[0], &guest)) {
        cli_print_stats(options, &guest);
        status = guest.component != NULL ? cli_check_component_options(options, guest.component)
                                         : CLI_SUCCESS;
    }
    if (status == CLI_SUCCESS && options->executable) {
        status = cli_check_executable(options, &guest);
    }
    if (status == CLI_SUCCESS && !write_guest(options, &guest)) {
        status = CLI_FAILURE;
    }
    cli_guest_free(&guest);
    wm_engine_free(engine);
    return status;
}
