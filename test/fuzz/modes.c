// Lets the fuzzer steer the generator, and runs each module in two modes that must agree.
#include "test/fuzz/generator/generator.h"
#include "test/fuzz/support/trial.h"

static void try_choices(Arena *arena, Bytes input) {
    unsigned variation = (unsigned)take_number(&input, 1);
    uint64_t seed = take_number(&input, sizeof seed);
    const char *text = generate_module(arena, (Choices){input, seed}, ALL_FEATURES);
    compare_modes(arena, (Bytes){(const uint8_t *)text, strlen(text)}, variation, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(try_choices, (Bytes){data, size});
    return 0;
}
