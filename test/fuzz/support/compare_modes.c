// Runs a module in two modes of the compiler. This needs no oracle, so it covers every feature.
#include <inttypes.h>

#include "decode/text/text.h"
#include "test/fuzz/generator/generator.h"
#include "test/fuzz/support/trial.h"

enum {
    MOST_CALLS = 48,
    MOST_VALUES = 32, // of a function that is called
    WILD_FUEL = 200000,
    WILD_BYTES = 1 << 20, // of each memory, the heap and the stack
    WILD_ELEMENTS = 1000,
    DIGEST_FACTOR = 1000003,
};

typedef struct Mode {
    wm_munch munch;
    wm_bounds bounds;
    unsigned disabled_techniques;
    bool gc_stress;
    bool is_lazy;
    bool has_debug_info;
    bool no_signals;
    bool is_plain;
    bool compiles_ahead; // on a second thread, if the module is large enough
    bool records_hints;
    bool has_wrong_hints;
    unsigned unpins_one_in; // of the functions; 0 for none
} Mode;

#define EVERY_OPTIMIZATION (~(WM_TECHNIQUE_INLINING - 1U))

static const Mode variations[] = {
    {WM_MUNCH_SINGLE_PASS, WM_BOUNDS_EXPLICIT, WM_TECHNIQUE_SPLITTING, .gc_stress = true},
    {WM_MUNCH_OFF, WM_BOUNDS_GUARD, EVERY_OPTIMIZATION | WM_TECHNIQUE_SHRINK_WRAPPING,
     .has_debug_info = true},
    {WM_MUNCH_OFF, WM_BOUNDS_EXPLICIT, WM_TECHNIQUE_EVICTION | WM_TECHNIQUE_REMATERIALIZATION,
     .is_lazy = true},
    {WM_MUNCH_WEIGHTED, WM_BOUNDS_GUARD, .is_lazy = true, .compiles_ahead = true}, // as `run` does
    {WM_MUNCH_WEIGHTED, WM_BOUNDS_EXPLICIT, .no_signals = true},
    {WM_MUNCH_WEIGHTED, WM_BOUNDS_GUARD, .is_plain = true, .gc_stress = true},
    {WM_MUNCH_WEIGHTED, WM_BOUNDS_GUARD, .records_hints = true},
    {WM_MUNCH_WEIGHTED, WM_BOUNDS_GUARD, .has_wrong_hints = true},
    {WM_MUNCH_WEIGHTED, WM_BOUNDS_EXPLICIT, .has_wrong_hints = true, .gc_stress = true,
     .has_debug_info = true},
    {WM_MUNCH_WEIGHTED, WM_BOUNDS_GUARD, .unpins_one_in = 1, .gc_stress = true},
    {WM_MUNCH_WEIGHTED, WM_BOUNDS_GUARD, .unpins_one_in = 2, .is_plain = true, .is_lazy = true},
};

typedef struct Outcome {
    wm_error_kind error;
    wm_trap trap;
    uint64_t digest; // of the results that are numbers
} Outcome;

typedef struct Outcomes {
    Outcome items[MOST_CALLS + 1]; // instantiation comes first
    size_t count;
    bool met_limit;
} Outcomes;

static void check(wm_error *error) {
    if (error != NULL) {
        report_finding("%s", wm_error_message(error));
    }
}

static wm_engine *engine_for(const Mode *mode, bool is_wild, size_t module_size) {
    wm_config *config = NULL;
    wm_engine *engine = NULL;
    check(wm_config_new(&config));
    wm_config_set_jobs(config, mode->compiles_ahead ? 2 : 1);
    wm_config_set_compile_memory_limit(config, compile_memory_bound(module_size));
    wm_config_set_plain(config, mode->is_plain);
    wm_config_set_verify(config, true);
    wm_config_set_munch(config, mode->munch);
    wm_config_set_bounds(config, mode->bounds);
    wm_config_set_disabled_techniques(config, mode->disabled_techniques);
    wm_config_set_gc_stress(config, mode->gc_stress && !is_wild);
    wm_config_set_lazy(config, mode->is_lazy);
    wm_config_set_eager_limit(config, 0);
    wm_config_set_debug_info(config, mode->has_debug_info);
    wm_config_set_no_signals(config, mode->no_signals);
    wm_config_set_record_hints(config, mode->records_hints);
    wm_config_set_metered(config, is_wild);
    wm_config_set_canonical_nans(config, is_wild);
    check(wm_engine_new(config, &engine));
    wm_config_free(config);
    return engine;
}

static wm_store *store_for(wm_engine *engine, bool is_wild) {
    wm_store *store = NULL;
    check(wm_store_new(engine, &store));
    if (is_wild) {
        wm_store_set_fuel(store, WILD_FUEL);
        wm_store_set_limit(store, WM_LIMIT_MEMORY_BYTES, WILD_BYTES);
        wm_store_set_limit(store, WM_LIMIT_HEAP_BYTES, WILD_BYTES);
        wm_store_set_limit(store, WM_LIMIT_STACK_BYTES, WILD_BYTES);
        wm_store_set_limit(store, WM_LIMIT_TABLE_ELEMENTS, WILD_ELEMENTS);
    }
    return store;
}

// Gives false, and keeps nothing, for a limit: each mode may meet that at its own point.
static bool record(Outcomes *outcomes, wm_error *error, uint64_t digest) {
    Outcome outcome = {wm_error_code(error), wm_error_trap(error), digest};
    if (outcome.error == WM_ERROR_INTERNAL) {
        check(error);
    }
    wm_error_free(error);
    if (outcome.trap == WM_TRAP_OUT_OF_FUEL || outcome.trap == WM_TRAP_STACK_OVERFLOW ||
        outcome.trap == WM_TRAP_HEAP_EXHAUSTED) {
        outcomes->met_limit = true;
        return false;
    }
    outcomes->items[outcomes->count++] = outcome;
    return true;
}

static bool is_number(wm_type type) {
    return type >= WM_I32 && type <= WM_V128;
}

static bool takes_only_numbers(const wm_signature *signature) {
    size_t count = wm_signature_parameter_count(signature);
    for (size_t index = 0; index < count; index++) {
        if (!is_number(wm_signature_parameter(signature, index))) {
            return false;
        }
    }
    return MAX(count, wm_signature_result_count(signature)) <= MOST_VALUES;
}

static uint64_t add_to_digest(uint64_t digest, wm_type type, wm_raw value) {
    uint64_t halves[2];
    memcpy(halves, value.v128, sizeof halves);
    digest = (digest * DIGEST_FACTOR) + (type == WM_I32 || type == WM_F32 ? value.u32 : halves[0]);
    return type == WM_V128 ? (digest * DIGEST_FACTOR) + halves[1] : digest;
}

static bool call_with_zeros(wm_func *function, Outcomes *outcomes) {
    const wm_signature *signature = wm_func_signature(function);
    wm_raw slots[MOST_VALUES];
    memset(slots, 0, sizeof slots);
    wm_error *error = wm_func_call_raw(function, slots);
    uint64_t digest = 0;
    for (size_t index = 0; error == NULL && index < wm_signature_result_count(signature); index++) {
        wm_type type = wm_signature_result(signature, index);
        if (is_number(type)) {
            digest = add_to_digest(digest, type, slots[index]);
        }
    }
    return record(outcomes, error, digest);
}

static void call_exports(const wm_module *module, wm_instance *instance, Outcomes *outcomes) {
    for (size_t index = 0; index < MIN(wm_module_export_count(module), MOST_CALLS); index++) {
        wm_func *function = wm_extern_func(wm_instance_export_at(instance, index));
        if (function != NULL && takes_only_numbers(wm_func_signature(function)) &&
            !call_with_zeros(function, outcomes)) {
            return;
        }
    }
}

static Outcomes outcomes_under(const Mode *mode, Bytes bytes, bool is_wild) {
    wm_engine *engine = engine_for(mode, is_wild, bytes.size);
    wm_store *store = store_for(engine, is_wild);
    wm_module *module = NULL;
    wm_module *environment = NULL;
    wm_linker *linker = NULL;
    wm_instance *instance = NULL;
    check(wm_module_read(engine, bytes.data, bytes.size, &module));
    check(wm_linker_new(engine, &linker));
    if (wm_module_import_count(module) > 0) {
        check(wm_module_read(engine, environment_module, strlen(environment_module), &environment));
        check(wm_linker_instantiate(linker, store, environment, &instance));
        check(wm_linker_define_instance(linker, "env", instance));
    }
    Outcomes outcomes = {0};
    wm_error *error = wm_linker_instantiate(linker, store, module, &instance);
    bool has_instance = error == NULL;
    if (!is_wild) {
        check(error);
    }
    if (record(&outcomes, error, 0) && has_instance) {
        call_exports(module, instance, &outcomes);
    }
    if (mode->records_hints) {
        uint8_t *hinted = NULL;
        size_t size = 0;
        check(wm_module_with_hints(module, &hinted, &size));
        check(wm_module_validate(engine, hinted, size));
        wm_buffer_free(hinted);
    }
    wm_store_free(store);
    wm_linker_free(linker);
    wm_module_free(environment);
    wm_module_free(module);
    wm_engine_free(engine);
    return outcomes;
}

static Bytes binary_of(Arena *arena, Bytes module) {
    return wm_format_of(module.data, module.size) == WM_FORMAT_TEXT
               ? wat_translate(arena, module).binary
               : module;
}

void compare_modes(Arena *arena, Bytes module, unsigned variation, bool is_wild) {
    variation %= COUNT_OF(variations);
    Outcomes usual = outcomes_under(&(Mode){0}, module, is_wild);
    const Mode *mode = &variations[variation];
    Bytes changed =
        mode->has_wrong_hints ? with_wrong_hints(arena, binary_of(arena, module)) : module;
    if (mode->unpins_one_in != 0) {
        changed = with_unpinned_functions(arena, binary_of(arena, changed), mode->unpins_one_in);
    }
    Outcomes varied = outcomes_under(mode, changed, is_wild);
    for (size_t index = 0; index < MIN(usual.count, varied.count); index++) {
        Outcome left = usual.items[index];
        Outcome right = varied.items[index];
        if (left.error != right.error || left.trap != right.trap || left.digest != right.digest) {
            report_finding("%.*scall %zu gives error %d, trap %d, %" PRIx64
                           ", but in variation %u error %d, trap %d, %" PRIx64,
                           is_wild ? 0 : (int)module.size, (const char *)module.data, index,
                           left.error, left.trap, left.digest, variation, right.error, right.trap,
                           right.digest);
        }
    }
    // A generated module bounds its calls and loops, so a limit is wrong even in both modes.
    if (!is_wild && (usual.count != varied.count || usual.met_limit)) {
        report_finding("%.*sa limit is met after %zu outcomes, or after %zu in variation %u",
                       (int)module.size, (const char *)module.data, usual.count, varied.count,
                       variation);
    }
}
