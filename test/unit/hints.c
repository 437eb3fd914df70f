// Recording hints through the library, and the counts that sections of hints are read as.
#include "runtime/compile/compiled.h"
#include "runtime/instance/module.h"
#include "test/unit/support/guest.h"

static const char text[] = WAT(
    (memory 1)
    (func (export "choose") (param i32) (result i32)
        (if (result i32) (local.get 0) (then (i32.load (i32.const 0))) (else (i32.const 7)))));

static Counts counts_of(const wm_module *module) {
    return module->decoded->hints.counts;
}

static void an_engine_that_does_not_record_has_no_hints_to_write(void **state) {
    wm_module *module = COMPILE_WAT(*state, (func));
    uint8_t *bytes = NULL;
    size_t size = 0;
    EXPECT_ERROR(wm_module_with_hints(module, &bytes, &size), WM_ERROR_ARGUMENT, "does not record");
    wm_module_free(module);
}

static void counting_code_is_never_saved(void **state) {
    Guest *guest = *state;
    wm_config_set_record_hints(guest->config, true);
    guest_restart(guest);
    wm_module *module = COMPILE_WAT(guest, (func));
    uint8_t *bytes = NULL;
    size_t size = 0;
    EXPECT_ERROR(wm_module_serialize(module, &bytes, &size), WM_ERROR_UNSUPPORTED, "be saved");
    wm_module_free(module);
}

static void instances_count_together_also_those_of_the_twin(void **state) {
    Guest *guest = *state;
    wm_config_set_record_hints(guest->config, true);
    guest_restart(guest);
    wm_module *module = guest_compile(guest, text);
    wm_module *versions[] = {module, module, NULL};
    EXPECT_OK(module_twin(module, &versions[2]));
    for (int32_t index = 0; index < (int32_t)COUNT_OF(versions); index++) {
        wm_instance *instance = NULL;
        EXPECT_OK(wm_linker_instantiate(guest->linker, guest->store, versions[index], &instance));
        assert_int_equal(guest_result(instance, "choose", index), index == 0 ? 7 : 0);
    }
    uint8_t *bytes = NULL;
    size_t size = 0;
    EXPECT_OK(wm_module_with_hints(module, &bytes, &size));
    wm_module_free(module);

    wm_config_set_record_hints(guest->config, false);
    guest_restart(guest);
    EXPECT_OK(wm_module_new(guest->engine, bytes, size, &module));
    assert_int_equal(counts_of(module).row_count, 2);
    assert_int_equal(counts_of(module).rows[0].count, 1);
    assert_int_equal(counts_of(module).rows[1].count, 2);
    wm_module_free(module);
    wm_buffer_free(bytes);
}

// The last is in V8's form.
static void priorities_give_the_order_of_compiling_and_of_code(void **state) {
    wm_module *module = guest_compile(*state, "(func) (func) (func) (func)"
                                              "(@custom \"metadata.code.compilation_priority\" \""
                                              "\\03"
                                              "\\00\\01\\00\\01\\09"
                                              "\\02\\01\\00\\02\\00\\7f"
                                              "\\03\\00\\01\\05\")");
    const Hints *hints = &module->decoded->hints;
    assert_int_equal(hints->needed_count, 3);
    assert_memory_equal(hints->needed, ((uint32_t[]){2, 3, 0}), 3 * sizeof(uint32_t));
    // Function 2 runs once, and 1 has no hints.
    static const uint32_t code_order[] = {3, 0, 2, 1};
    uintptr_t previous = 0;
    for (size_t place = 0; place < COUNT_OF(code_order); place++) {
        uintptr_t entry = (uintptr_t)compiled_module_entry(module->compiled, code_order[place]);
        CodePoint point;
        assert_true(entry > previous && compiled_module_locate(module->compiled, entry, &point));
        assert_int_equal(point.function, code_order[place]);
        previous = entry;
    }
    wm_module_free(module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(an_engine_that_does_not_record_has_no_hints_to_write),
        GUEST_TEST(counting_code_is_never_saved),
        GUEST_TEST(instances_count_together_also_those_of_the_twin),
        GUEST_TEST(priorities_give_the_order_of_compiling_and_of_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
