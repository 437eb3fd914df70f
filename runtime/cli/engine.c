// Makes an engine from the options.

#include "runtime/cli/cli.h"

enum {
    // So much code compiles whole in about ten milliseconds, and then has only direct calls.
    EAGER_LIMIT = 64 << 10,
    // In nanoseconds. However short the guest's timeout is, a small module gets to start.
    SHORTEST_IMPLIED_LIMIT = 250000000,
};

// Where the library's enumeration opens with a default, the words of a choice follow that.
static int after_default(int choice) {
    return choice - CLI_NOT_CHOSEN;
}

wm_target cli_target(const CliOptions *options) {
    return (wm_target)after_default(options->target);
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
    wm_config_set_target(config, cli_target(options));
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
    // A server's instances are many, and give back after each request what they have grown by.
    wm_config_set_huge_pages(config, options->command != CLI_SERVE);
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
