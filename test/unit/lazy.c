// Compiling on first call: what is compiled when, and what a host sees of it.
#include "runtime/compile/compiled.h"
#include "runtime/compile/forecast.h"
#include "runtime/instance/module.h"
#include "test/unit/support/guest.h"

// With inlining off, a call of "outer" reaches the second function, and the third only if asked.
static const char text[] = WAT(
    (func (export "outer") (param i32) (result i32) (call 1 (local.get 0)))
    (func (param i32) (result i32)
        (if (result i32) (local.get 0) (then (call 2)) (else (i32.const 7))))
    (func (export "inner") (result i32) (i32.const 9)));

static wm_module *load(Guest *guest, size_t eager_limit) {
    wm_config_set_lazy(guest->config, true);
    wm_config_set_eager_limit(guest->config, eager_limit);
    wm_config_set_jobs(guest->config, 1);
    wm_config_set_disabled_techniques(guest->config, TECHNIQUE_INLINING);
    guest_restart(guest);
    EXPECT_OK(guest_instantiate(guest, text));
    return wm_instance_module(guest->instance);
}

static unsigned compiled_count(const wm_module *module) {
    assert_non_null(module->compiled->lazy);
    return lazy_code_image(module->compiled->lazy)->added_count;
}

static void only_what_is_called_is_compiled(void **state) {
    Guest *guest = *state;
    wm_module *module = load(guest, 0);
    assert_int_equal(compiled_count(module), 0);
    assert_int_equal(guest_result(guest->instance, "outer", 0), 7);
    assert_int_equal(compiled_count(module), 2);
    assert_int_equal(guest_result(guest->instance, "outer", 1), 9);
    assert_int_equal(guest_result(guest->instance, "inner", 0), 9);
    assert_int_equal(compiled_count(module), 3);
}

static void a_module_within_the_eager_limit_is_compiled_whole(void **state) {
    assert_null(load(*state, sizeof text)->compiled->lazy);
}

static void a_lazy_module_saves_as_an_eager_one_does(void **state) {
    uint8_t *files[2];
    size_t sizes[2];
    EXPECT_OK(wm_module_serialize(load(*state, 0), &files[0], &sizes[0]));
    EXPECT_OK(wm_module_serialize(load(*state, sizeof text), &files[1], &sizes[1]));
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(files[0], files[1], sizes[0]);
    wm_buffer_free(files[0]);
    wm_buffer_free(files[1]);
}

static uint32_t next_guess(Forecast *forecast, uint32_t size_limit) {
    uint32_t index = NO_INDEX;
    return forecast_take(forecast, size_limit, &index) ? index : NO_INDEX;
}

static void guesses_come_by_distance_and_end_at_its_limit(void **state) {
    (void)state;
    Error error;
    Arena arena;
    error_init(&error);
    arena_init(&arena, &error);
    const Function functions[] = {{0}, {0}, {.body_size = 100}, {0}, {0}};
    Forecast forecast;
    forecast_init(&forecast, &arena, functions, COUNT_OF(functions));
    forecast_confirm(&forecast, 0);
    forecast_add_callees(&forecast, 0, (CalleeList){(Callee[]){{1, 5}, {2, 2}, {3, 2}}, 3});
    forecast_add_callees(&forecast, 1, (CalleeList){(Callee[]){{4, DISTANCE_LIMIT - 5}}, 1});
    assert_int_equal(next_guess(&forecast, 99), 1);
    assert_int_equal(next_guess(&forecast, 100), 2);
    assert_int_equal(next_guess(&forecast, 100), 3);
    assert_int_equal(next_guess(&forecast, 100), NO_INDEX);
    forecast_add_neighbours(&forecast, 0);
    forecast_add_neighbours(&forecast, 3);
    assert_int_equal(next_guess(&forecast, 100), 4);
    forecast_add_neighbours(&forecast, 4);
    assert_int_equal(next_guess(&forecast, 100), NO_INDEX);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(only_what_is_called_is_compiled),
        GUEST_TEST(a_module_within_the_eager_limit_is_compiled_whole),
        GUEST_TEST(a_lazy_module_saves_as_an_eager_one_does),
        cmocka_unit_test(guesses_come_by_distance_and_end_at_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
