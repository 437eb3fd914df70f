// A host's limits on each kind of compilation, and the budget of one that nobody has asked for.
#include "runtime/compile/budget.h"
#include "runtime/compile/compiled.h"
#include "runtime/instance/module.h"
#include "test/unit/support/guest.h"

enum {
    STEPS = 20000, // compiling so many takes tens of megabytes, and tens of milliseconds
    SMALL_LIMIT = 2 << 20,
};

static wm_error *load(Guest *guest, unsigned steps, wm_module **module) {
    guest_restart(guest);
    wm_bytes binary = large_module(1, steps);
    wm_error *error = wm_module_new(guest->engine, binary.data, binary.size, module);
    wm_buffer_free((void *)binary.data);
    return error;
}

static void instantiate_lazily(Guest *guest) {
    wm_module *module = NULL;
    wm_config_set_lazy(guest->config, true);
    wm_config_set_jobs(guest->config, 1);
    EXPECT_OK(load(guest, STEPS, &module));
    EXPECT_OK(wm_instance_new(guest->store, module, NULL, 0, &guest->instance));
    wm_module_free(module);
}

static void a_module_past_a_limit_is_refused(void **state) {
    Guest *guest = *state;
    wm_module *module = NULL;
    wm_config_set_compile_memory_limit(guest->config, SMALL_LIMIT);
    EXPECT_ERROR(load(guest, STEPS, &module), WM_ERROR_LIMIT, "more memory than its limit");
    EXPECT_OK(load(guest, 10, &module));
    wm_module_free(module);
    wm_config_set_compile_memory_limit(guest->config, 0);
    wm_config_set_compile_time_limit(guest->config, 1);
    EXPECT_ERROR(load(guest, STEPS, &module), WM_ERROR_LIMIT, "more time than its limit");
}

static void a_first_call_past_a_limit_fails_each_time(void **state) {
    Guest *guest = *state;
    wm_config_set_compile_memory_limit(guest->config, SMALL_LIMIT);
    instantiate_lazily(guest);
    for (unsigned call = 0; call < 2; call++) {
        EXPECT_ERROR(guest_call(guest->instance, "run", 0), WM_ERROR_LIMIT, "more memory");
    }
}

static void a_compiler_keeps_to_the_limit(void **state) {
    Guest *guest = *state;
    wm_config_set_compile_memory_limit(guest->config, SMALL_LIMIT);
    guest_restart(guest);
    wm_bytes binary = large_module(1, STEPS);
    wm_compiler *compiler = NULL;
    wm_code *code = NULL;
    wm_module *module = NULL;
    EXPECT_OK(wm_compiler_new(guest->engine, binary.data, binary.size, &compiler));
    EXPECT_ERROR(wm_compiler_compile(compiler, 0, &code), WM_ERROR_LIMIT, "more memory");
    EXPECT_ERROR(wm_compiler_finish(compiler, &module), WM_ERROR_LIMIT, "more memory");
    EXPECT_OK(wm_compiler_compile(compiler, 1, &code));
    wm_code_free(code);
    wm_compiler_free(compiler);
    wm_buffer_free((void *)binary.data);
}

static void an_interruption_ends_a_first_call(void **state) {
    Guest *guest = *state;
    instantiate_lazily(guest);
    CompiledModule *compiled = wm_instance_module(guest->instance)->compiled;
    const _Atomic(uint8_t) interruptions = 1;
    Error error;
    error_init(&error);
    assert_null(compiled_module_demand(compiled, 0, &interruptions, &error));
    assert_int_equal(error.code, ERROR_CANCELLED);
    assert_int_equal(lazy_code_image(compiled->lazy)->added_count, 0);
    assert_int_equal(guest_result(guest->instance, "run", 1), 1 + STEPS);
}

typedef struct Guess {
    const Pipeline *pipeline;
    Arena arena;
} Guess;

static void compile_ahead(void *context) {
    Guess *guess = context;
    pipeline_run(guess->pipeline, &guess->arena, 0, &(Compilation){.is_ahead = true});
}

static void a_guess_is_given_up_past_a_small_budget(void **state) {
    Guest *guest = *state;
    wm_config_set_lazy(guest->config, true);
    for (unsigned steps = STEPS / 100; steps <= STEPS; steps *= 100) {
        wm_module *module = NULL;
        EXPECT_OK(load(guest, steps, &module));
        Error error;
        Guess guess = {.pipeline = &module->compiled->pipeline};
        error_init(&error);
        arena_init(&guess.arena, &error);
        error_catch(&error, compile_ahead, &guess);
        assert_int_equal(error.code, steps == STEPS ? ERROR_OVER_BUDGET : ERROR_NONE);
        assert_in_range(guess.arena.held, 1, 2 * BUDGET_AHEAD);
        arena_free(&guess.arena);
        wm_module_free(module);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(a_module_past_a_limit_is_refused),
        GUEST_TEST(a_first_call_past_a_limit_fails_each_time),
        GUEST_TEST(a_compiler_keeps_to_the_limit),
        GUEST_TEST(an_interruption_ends_a_first_call),
        GUEST_TEST(a_guess_is_given_up_past_a_small_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
