// The commands `run`, `serve` and `snapshot`: load the file, and run it as a module or as a
// component.

#include <stdlib.h>
#include <string.h>

#include "runtime/cli/cli.h"

const char *cli_choose_cache(const CliOptions *options) {
    const char *cache = options->cache != NULL ? options->cache : getenv("WASMUNCH_CACHE");
    if (cache == NULL || cache[0] == '\0' || options->no_cache) {
        return NULL;
    }
    const CliFolder *exposing = cli_folder_that_reaches(options, cache);
    if (exposing != NULL) {
        cli_fail("the cache %s is not used: it holds native code, and the guest can write %s",
                 cache, exposing->host);
        return NULL;
    }
    return cache;
}

bool cli_exports_interface(const CliGuest *guest, const char *interface) {
    if (guest->component == NULL) {
        return false;
    }
    const wm_component_type *exports = wm_component_exports(guest->component);
    size_t size = strlen(interface);
    for (size_t index = 0; index < wm_component_type_member_count(exports); index++) {
        wm_name name = wm_component_type_member_name(exports, index);
        if (name.size >= size && memcmp(name.data, interface, size) == 0 &&
            (name.size == size || name.data[size] == '@')) {
            return true;
        }
    }
    return false;
}

bool cli_is_server(const CliGuest *guest) {
    return cli_exports_interface(guest, "wasi:http/handler") ||
           cli_exports_interface(guest, "wasi:http/incoming-handler");
}

int cli_run_guest(const CliOptions *options, wm_engine *engine, const CliGuest *guest) {
    int status = guest->component != NULL ? cli_check_component_options(options, guest->component)
                                          : CLI_SUCCESS;
    if (status != CLI_SUCCESS) {
        return status;
    }
    if (options->command == CLI_SERVE) {
#ifdef WASMUNCH_HAVE_LLHTTP
        return cli_serve_guest(options, engine, guest);
#else
        return cli_fail("this program cannot serve: it was built without llhttp");
#endif
    }
    char *hints = options->record_hints != NULL ? cli_place_of_hints(options) : NULL;
    if (options->record_hints != NULL && hints == NULL) {
        return CLI_FAILURE;
    }
    bool has_run = false;
    status = guest->component != NULL
                 ? cli_run_component(options, engine, guest->component, &has_run)
                 : cli_run_module(options, engine, guest->module, &has_run);
    if (hints != NULL && has_run && !cli_write_hints(options, guest, hints)) {
        status = status == CLI_SUCCESS ? CLI_FAILURE : status;
    }
    free(hints);
    return status;
}

static int load_and_run(const CliOptions *options) {
    if (options->command == CLI_SNAPSHOT) {
        cli_protect_input(options, "-o", options->output);
    }
    double start = cli_seconds_now();
    wm_engine *engine = cli_engine_new(options);
    CliGuest guest = {0};
    bool is_loaded = engine != NULL && cli_load(options, engine, options->operands[0], &guest);
    int status = is_loaded ? cli_run_guest(options, engine, &guest) : CLI_FAILURE;
    if (!is_loaded && options->max_compile_nanoseconds == CLI_NO_LIMIT &&
        (cli_seconds_now() - start) * 1e9 > (double)cli_compile_time_limit(options)) {
        cli_fail("timeout: the guest has not started; --max-compile-time gives compiling longer");
        status = CLI_TRAPPED;
    }
    cli_guest_free(&guest);
    wm_engine_free(engine);
    return status;
}

int cli_run(const CliOptions *options) {
    CliOptions chosen = *options;
    chosen.cache = cli_choose_cache(options);
    return load_and_run(&chosen);
}
