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
        cmocka_unit_test(a_file_is_read_to_its_end),
        cmocka_unit_test(errors_of_each_stage_show_their_place),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
