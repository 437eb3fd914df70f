// Components from text, binaries and files, and the places of their errors.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "wasmunch_component.h"

static const char empty_binary[8] = "\0asm\x0d\0\1\0";

static int set_up(void **state) {
    return wm_engine_new(NULL, (wm_engine **)state) != NULL;
}

static int tear_down(void **state) {
    wm_engine_free(*state);
    return 0;
}

static void components_are_told_from_modules(void **state) {
    (void)state;
    assert_true(wm_is_component(empty_binary, sizeof empty_binary));
    assert_true(wm_is_component(" (component", 11));
    assert_false(wm_is_component("\0asm\1\0\0\0", 8));
    assert_false(wm_is_component("(module)", 8));
    assert_false(wm_is_component("", 0));
}

static void expect_empty(wm_component *component) {
    wm_bytes binary = wm_component_binary(component);
    assert_int_equal(binary.size, sizeof empty_binary);
    assert_memory_equal(binary.data, empty_binary, binary.size);
    wm_component_free(component);
}

static void both_formats_are_read(void **state) {
    wm_component *component = NULL;
    assert_null(wm_component_read(*state, empty_binary, sizeof empty_binary, &component));
    expect_empty(component);
    assert_null(wm_component_read(*state, "(component)", 11, &component));
    expect_empty(component);
}

static const char answering[] =
    "(component (core module $m (func (export \"answer\") (result i32) i32.const 42))"
    "(core instance (instantiate $m)))";

// A lazy and metered engine writes it.
static uint8_t *serialize_answering(size_t *size) {
    wm_config *config = NULL;
    wm_engine *engine = NULL;
    assert_null(wm_config_new(&config));
    wm_config_set_lazy(config, true);
    wm_config_set_metered(config, true);
    assert_null(wm_engine_new(config, &engine));
    wm_config_free(config);
    wm_component *component = NULL;
    uint8_t *bytes = NULL;
    assert_null(wm_component_read(engine, answering, strlen(answering), &component));
    assert_null(wm_component_serialize(component, &bytes, size));
    wm_component_free(component);
    wm_engine_free(engine);
    return bytes;
}

static void expect_refusal(wm_error *error, const char *phrase) {
    assert_non_null(strstr(wm_error_message(error), phrase));
    wm_error_free(error);
}

static void a_compiled_file_is_only_for_those_who_ask(void **state) {
    size_t size = 0;
    uint8_t *bytes = serialize_answering(&size);
    assert_true(wm_is_component(bytes, 4096));
    wm_component *component = NULL;
    wm_module *module = NULL;
    expect_refusal(wm_component_read(*state, bytes, size, &component), "not allowed");
    expect_refusal(wm_module_deserialize(*state, bytes, size, &module), "component");
    wm_buffer_free(bytes);

    assert_null(wm_module_read(*state, "(module)", strlen("(module)"), &module));
    assert_null(wm_module_serialize(module, &bytes, &size));
    assert_false(wm_is_component(bytes, size));
    expect_refusal(wm_component_deserialize(*state, bytes, size, &component), "core module");
    wm_buffer_free(bytes);
    wm_module_free(module);
}

static void expect_lasting_module(wm_engine *engine) {
    size_t size = 0;
    uint8_t *bytes = serialize_answering(&size);
    wm_component *component = NULL;
    assert_null(wm_component_deserialize(engine, bytes, size, &component));
    wm_buffer_free(bytes);
    wm_module *module = wm_module_copy(wm_component_module(component, 0));
    wm_component_free(component);
    assert_true(wm_module_is_metered(module));

    wm_store *store = NULL;
    wm_instance *instance = NULL;
    wm_value answer;
    assert_null(wm_store_new(engine, &store));
    assert_null(wm_instance_new(store, module, NULL, 0, &instance));
    assert_null(wm_func_call(wm_instance_func(instance, "answer"), NULL, 0, &answer, 1));
    assert_int_equal(answer.i32, 42);
    wm_store_free(store);
    wm_module_free(module);
}

static void a_loaded_module_outlives_its_component_and_stays_metered(void **state) {
    expect_lasting_module(*state);
    wm_config *config = NULL;
    wm_engine *recompiling = NULL;
    assert_null(wm_config_new(&config));
    wm_config_set_bounds(config, WM_BOUNDS_EXPLICIT);
    assert_null(wm_engine_new(config, &recompiling));
    expect_lasting_module(recompiling);
    wm_engine_free(recompiling);
    wm_config_free(config);
}

static void a_module_shares_the_bytes_and_outlasts_its_component(void **state) {
    static const char text[] =
        "(component (core module (memory 1)) (core instance (instantiate 0)))";
    wm_component *component = NULL;
    assert_null(wm_component_read(*state, text, strlen(text), &component));
    wm_module *module = wm_module_copy(wm_component_module(component, 0));
    wm_bytes whole = wm_component_binary(component);
    wm_bytes part = wm_module_binary(module);
    assert_true((uintptr_t)part.data - (uintptr_t)whole.data < whole.size);
    wm_component_free(component);
    assert_null(wm_module_validate(*state, part.data, part.size));
    wm_module_free(module);
}

static void a_file_is_read_to_its_end(void **state) {
    char path[] = "/tmp/wasmunch-component-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    assert_non_null(file);
    fprintf(file, "(component %200000s", ")");
    fclose(file);
    wm_component *component = NULL;
    wm_error *error = wm_component_load(*state, path, &component);
    unlink(path);
    assert_null(error);
    expect_empty(component);

    error = wm_component_load(*state, path, &component);
    assert_int_equal(wm_error_code(error), WM_ERROR_SYSTEM);
    wm_error_free(error);
}

static void expect_error(wm_engine *engine, const char *text, wm_error_kind kind, uint32_t line,
                         const char *excerpt) {
    wm_component *component = NULL;
    wm_error *error = wm_component_read(engine, text, strlen(text), &component);
    assert_non_null(error);
    assert_int_equal(wm_error_code(error), kind);
    assert_int_equal(wm_error_line(error), line);
    if (strstr(wm_error_message(error), excerpt) == NULL) {
        fail_msg("%s", wm_error_message(error));
    }
    wm_error_free(error);
}

static void errors_of_each_stage_show_their_place(void **state) {
    expect_error(*state, "(component\n(type u7))", WM_ERROR_MALFORMED, 2, "(type u7))\n      ^");
    expect_error(*state, "(component (type u8)\n(type (list 5))\n(type u8))", WM_ERROR_INVALID, 2,
                 "(type (list 5))\n");
    expect_error(*state, "(component (component (core module (func\nnop\ni32.add\nnop))))",
                 WM_ERROR_INVALID, 3, "i32.add\n^");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(components_are_told_from_modules),
        cmocka_unit_test(both_formats_are_read),
        cmocka_unit_test(a_compiled_file_is_only_for_those_who_ask),
        cmocka_unit_test(a_loaded_module_outlives_its_component_and_stays_metered),
        cmocka_unit_test(a_module_shares_the_bytes_and_outlasts_its_component),
        cmocka_unit_test(a_file_is_read_to_its_end),
        cmocka_unit_test(errors_of_each_stage_show_their_place),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
