// Configurations, and the engines that are made from them.
#include <stdlib.h>

#include "runtime/gc/object.h"
#include "runtime/instance/engine.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/memory.h"
#include "runtime/platform/stubs.h"

struct wm_config {
    CompileSettings settings; // but for what resolve_settings sets; owns its cache folder's name
    wm_target target;
    wm_bounds bounds;
    bool is_deterministic;
    bool has_canonical_nans;
    bool allows_precompiled;
    bool stresses_collector;
};

const char *wm_version(void) {
    return WASMUNCH_VERSION;
}

void wm_buffer_free(void *buffer) {
    free(buffer);
}

wm_error *wm_config_new(wm_config **config) {
    wm_config *result = calloc(1, sizeof *result);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    *config = result;
    return NULL;
}

void wm_config_free(wm_config *config) {
    if (config != NULL) {
        free((char *)config->settings.cache_folder);
        free(config);
    }
}

void wm_config_set_target(wm_config *config, wm_target target) {
    config->target = target;
}

void wm_config_set_munch(wm_config *config, wm_munch munch) {
    config->settings.options.munch = munch == WM_MUNCH_OFF           ? MUNCH_OFF
                                     : munch == WM_MUNCH_SINGLE_PASS ? MUNCH_SINGLE_PASS
                                                                     : MUNCH_WEIGHTED;
}

void wm_config_set_bounds(wm_config *config, wm_bounds bounds) {
    config->bounds = bounds;
}

const char *wm_technique_name(unsigned technique) {
    return technique_name(technique);
}

void wm_config_set_disabled_techniques(wm_config *config, unsigned techniques) {
    config->settings.options.disabled_techniques = techniques;
}

void wm_config_set_jobs(wm_config *config, unsigned jobs) {
    config->settings.jobs = jobs;
}

void wm_config_set_lazy(wm_config *config, bool lazy) {
    config->settings.first_call = lazy ? stub_first_call : NULL;
}

void wm_config_set_eager_limit(wm_config *config, size_t size) {
    config->settings.eager_limit = size;
}

void wm_config_set_compile_memory_limit(wm_config *config, size_t bytes) {
    config->settings.limits.bytes = bytes;
}

void wm_config_set_compile_time_limit(wm_config *config, uint64_t nanoseconds) {
    config->settings.limits.nanoseconds = nanoseconds;
}

void wm_config_set_plain(wm_config *config, bool plain) {
    config->settings.options.plain = plain;
}

void wm_config_set_metered(wm_config *config, bool metered) {
    config->settings.options.metered = metered;
}

void wm_config_set_record_hints(wm_config *config, bool records) {
    config->settings.records_hints = records;
}

void wm_config_set_canonical_nans(wm_config *config, bool canonical) {
    config->has_canonical_nans = canonical;
}

void wm_config_set_deterministic(wm_config *config, bool deterministic) {
    config->is_deterministic = deterministic;
}

const char *wm_feature_name(size_t index) {
    return feature_name(index);
}

wm_error *wm_config_set_features(wm_config *config, const char *list) {
    Error error;
    error_init(&error);
    return features_choose(&config->settings.disabled_features, list, &error)
               ? NULL
               : failure_new(WM_ERROR_ARGUMENT, "%s", error.message);
}

void wm_config_set_no_signals(wm_config *config, bool no_signals) {
    config->settings.options.no_signals = no_signals;
}

void wm_config_set_verify(wm_config *config, bool verify) {
    config->settings.options.verify = verify;
}

void wm_config_set_stats(wm_config *config, bool stats) {
    config->settings.stats = stats;
}

void wm_config_set_debug_info(wm_config *config, bool debug_info) {
    config->settings.options.debug_info = debug_info;
}

void wm_config_set_profile(wm_config *config, wm_profile profile) {
    config->settings.profile = profile == WM_PROFILE_PERFMAP   ? PROFILE_PERFMAP
                               : profile == WM_PROFILE_JITDUMP ? PROFILE_JITDUMP
                                                               : PROFILE_NONE;
    config->settings.options.frame_pointers = config->settings.profile != PROFILE_NONE;
}

void wm_config_set_demangler(wm_config *config, wm_demangler *demangler) {
    config->settings.demangler = demangler;
}

void wm_config_set_allow_precompiled(wm_config *config, bool allow) {
    config->allows_precompiled = allow;
}

void wm_config_set_gc_stress(wm_config *config, bool stress) {
    config->stresses_collector = stress;
}

void wm_config_set_huge_pages(wm_config *config, bool huge) {
    config->settings.uses_huge_pages = huge;
}

wm_error *wm_config_set_cache(wm_config *config, const char *folder, uint64_t size_limit) {
    char *copy = folder == NULL ? NULL : strdup(folder);
    if (folder != NULL && copy == NULL) {
        return failure_out_of_memory();
    }
    free((char *)config->settings.cache_folder);
    config->settings.cache_folder = copy;
    config->settings.cache_limit = size_limit;
    return NULL;
}

static CompileSettings resolve_settings(const wm_config *config) {
    CompileSettings settings = config->settings;
    settings.options.target = config->target == WM_TARGET_X86_64    ? TARGET_X86_64
                              : config->target == WM_TARGET_AARCH64 ? TARGET_AARCH64
                                                                    : host_target();
    wm_bounds bounds = settings.options.no_signals ? WM_BOUNDS_EXPLICIT : config->bounds;
    bool has_guards =
        bounds == WM_BOUNDS_GUARD || (bounds == WM_BOUNDS_AUTOMATIC && guards_can_be_had());
    settings.options.bounds = has_guards ? BOUNDS_GUARD : BOUNDS_EXPLICIT;
    settings.options.deterministic = config->is_deterministic || config->has_canonical_nans;
    return settings;
}

// A fork does not wait for a twin. None is visible until it is whole, so the child can start again.
static void abandon_twin(ForkGuard *guard) {
    CONTAINER_OF(guard, wm_engine, fork_guard)->twin_lock = (Lock){0};
}

wm_error *wm_engine_new(const wm_config *config, wm_engine **engine) {
    static const wm_config defaults;
    config = config != NULL ? config : &defaults;
    wm_engine *result = malloc(sizeof *result);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    *result = (wm_engine){
        .holders = 1,
        .settings = resolve_settings(config),
        .has_automatic_bounds = config->bounds == WM_BOUNDS_AUTOMATIC,
        .allows_precompiled = config->allows_precompiled,
        .stresses_collector = config->stresses_collector,
    };
    fork_guard_add(&result->fork_guard, NULL, abandon_twin);
    pool_init(&result->memories);
    pool_init(&result->stacks);
    const char *folder = config->settings.cache_folder;
    result->settings.cache_folder = folder == NULL ? NULL : strdup(folder);
    if (!registry_init(&result->types, sizeof(HostObject)) ||
        (folder != NULL && result->settings.cache_folder == NULL)) {
        wm_engine_free(result);
        return failure_out_of_memory();
    }
    *engine = result;
    return NULL;
}

void wm_engine_trim(wm_engine *engine) {
    pool_drain(&engine->memories);
    pool_drain(&engine->stacks);
}

void wm_engine_free(wm_engine *engine) {
    if (engine != NULL) {
        engine_release(engine);
    }
}
