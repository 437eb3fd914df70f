// Turns `wasmunch wast` into a runner of scripts for the example engine, with random changes of
// tier.
//
// The program is linked so that its calls of a few functions come here, and every module of a
// script becomes an instance of the interpreter. TIERED_SEED chooses another sequence of changes.
#include <stdio.h>

#include "docs/examples/tiered/tiered.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming)
#define WRAP(name) __typeof__(name) __wrap_##name, __real_##name
WRAP(wm_config_set_bounds);
WRAP(wm_config_set_no_signals);
WRAP(wm_store_new);
WRAP(wm_linker_instantiate);
WRAP(wm_job_new);
WRAP(wm_store_free);

static bool uses_guards = true;
static Engine engine; // of the one store that a script has
static uint64_t state;
static uint64_t odds[2]; // against a change at a call, and at a turn
static Statistics total;

static uint64_t random_below(uint64_t bound) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % bound;
}

static bool switches_now(bool at_turn) {
    return random_below(odds[at_turn]) == 0;
}

void __wrap_wm_config_set_bounds(wm_config *config, wm_bounds bounds) {
    uses_guards &= bounds != WM_BOUNDS_EXPLICIT;
    __real_wm_config_set_bounds(config, bounds);
}

void __wrap_wm_config_set_no_signals(wm_config *config, bool no_signals) {
    uses_guards &= !no_signals;
    __real_wm_config_set_no_signals(config, no_signals);
}

// A script runs the same alone as after others.
wm_error *__wrap_wm_store_new(wm_engine *wasmunch, wm_store **store) {
    const char *seed = getenv("TIERED_SEED");
    state = seed == NULL ? 0 : strtoull(seed, NULL, 10);
    engine_init(&engine, wasmunch,
                (Options){.uses_guards = uses_guards, .switches_now = switches_now});
    return __real_wm_store_new(wasmunch, store);
}

wm_error *__wrap_wm_linker_instantiate(const wm_linker *linker, wm_store *store, wm_module *module,
                                       wm_instance **instance) {
    // Some modules are compiled nearly at once, and some are mostly interpreted.
    static const uint64_t choices[] = {2, 3, 5, 8, 24, 100};
    wm_bytes binary = wm_module_binary(module);
    state += binary.size;
    odds[true] = choices[random_below(sizeof choices / sizeof *choices)];
    odds[false] = choices[random_below(sizeof choices / sizeof *choices)] * (1 + random_below(4));
    return instance_create(&engine, linker, store, binary, instance);
}

// A script runs too briefly for its counts to be heeded, so they are multiplied. Some are
// falsified.
wm_error *__wrap_wm_job_new(wm_compiler *compiler, uint32_t function, size_t loop,
                            const wm_count *counts, size_t count, wm_job **job) {
    wm_count *changed = allocate(count, sizeof *changed);
    for (size_t index = 0; index < count; index++) {
        changed[index] = counts[index];
        changed[index].count *= random_below(4) * random_below(1000);
        if (random_below(8) == 0) {
            changed[index].target = (uint32_t)random_below(16);
        }
    }
    wm_error *error = __real_wm_job_new(compiler, function, loop, changed, count, job);
    free(changed);
    return error;
}

void __wrap_wm_store_free(wm_store *store) {
    if (store == NULL) {
        return; // as for each module, since only a component has a store of its own
    }
    total.interpreted_calls += engine.statistics.interpreted_calls;
    total.compiled_functions += engine.statistics.compiled_functions;
    total.entered_loops += engine.statistics.entered_loops;
    __real_wm_store_free(store);
    instances_free(&engine);
    engine = (Engine){0};
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming)

// So that a test can tell that both tiers have run.
__attribute__((destructor)) static void write_totals(void) {
    const char *path = getenv("TIERED_TOTALS");
    FILE *file = path == NULL ? NULL : fopen(path, "a");
    if (file != NULL) {
        fprintf(file, "%llu %llu %llu\n", (unsigned long long)total.interpreted_calls,
                (unsigned long long)total.compiled_functions,
                (unsigned long long)total.entered_loops);
        fclose(file);
    }
}
