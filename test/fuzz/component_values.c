// Lifts and lowers values of any type, in each encoding; see test/unit/support/relay.h.

#include "test/fuzz/support/trial.h"
#include "test/unit/support/relay.h"

// Explicit bounds let a memory move, and spare the time that guards take to reserve.
static void relay(Arena *arena, Bytes input) {
    wm_config *config = NULL;
    wm_engine *engine = NULL;
    REQUIRE(wm_config_new(&config) == NULL);
    wm_config_set_bounds(config,
                         take_number(&input, 1) % 4 == 1 ? WM_BOUNDS_GUARD : WM_BOUNDS_EXPLICIT);
    wm_config_set_jobs(config, 1);
    REQUIRE(wm_engine_new(config, &engine) == NULL);
    relay_trial(arena, engine, input);
    wm_engine_free(engine);
    wm_config_free(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(relay, (Bytes){data, size});
    return 0;
}
