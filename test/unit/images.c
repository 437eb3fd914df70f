// Instances that share a module's data and table cannot be told from those that have their own.
#include <stdio.h>
#include <stdlib.h>

#include "runtime/instance/instance.h"
#include "test/unit/support/guest.h"

enum {
    FAR = 40 << 20,
    PIECE_SIZE = 40000,
};

// Entry 0 and the last are null, entry 1 has another type, and the rest count their calls.
static wm_module *module_with_table(const Guest *guest, const char *more) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    fputs(WAT((type $t (func (result i32)))
              (global $calls (mut i32) (i32.const 0))
              (func $count (type $t)
                (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
                (global.get $calls))
              (func $seven (export "seven") (type $t) (i32.const 7))
              (func $other)
              (func (export "call") (param i32) (result i32)
                (call_indirect (type $t) (local.get 0)))),
            stream);
    fprintf(stream, "%s (elem (i32.const 1) $other", more);
    for (int index = 0; index < 1997; index++) {
        fputs(" $count", stream);
    }
    fputs(")", stream);
    fclose(stream);
    wm_module *module = guest_compile(guest, text);
    free(text);
    return module;
}

static wm_instance *instance_of(const Guest *guest, wm_module *module) {
    wm_instance *instance = NULL;
    EXPECT_OK(wm_linker_instantiate(guest->linker, guest->store, module, &instance));
    return instance;
}

static bool is_shared(const wm_instance *instance) {
    return instance->tables[0]->sharer != NULL;
}

static void expect_fresh_table(wm_instance *instance) {
    assert_int_equal(guest_result(instance, "call", 2), 1);
    assert_int_equal(guest_result(instance, "call", 1998), 2);
    EXPECT_TRAP(guest_call(instance, "call", 0), WM_TRAP_UNINITIALIZED_ELEMENT);
    EXPECT_TRAP(guest_call(instance, "call", 1999), WM_TRAP_UNINITIALIZED_ELEMENT);
    EXPECT_TRAP(guest_call(instance, "call", 1), WM_TRAP_INDIRECT_CALL_TYPE_MISMATCH);
}

static void each_instance_calls_its_own_functions(void **state) {
    Guest *guest = *state;
    for (int round = 0; round < 4; round++) {
        wm_config_set_lazy(guest->config, round % 2 == 1);
        guest_restart(guest);
        wm_module *module = module_with_table(
            guest, round < 2 ? "(table 2000 funcref)" : "(table (export \"t\") 2000 funcref)");
        for (int count = 0; count < 2; count++) {
            wm_instance *instance = instance_of(guest, module);
            expect_fresh_table(instance);
            assert_true(is_shared(instance));
        }
        assert_ptr_equal(module->table_image.entries[2].code,
                         compiled_module_entry(module->compiled, 0));
        wm_module_free(module);
    }
}

static wm_error *replace_entry(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)slots;
    wm_instance *instance = ((Guest *)data)->instance;
    wm_ref *seven = NULL;
    EXPECT_OK(wm_ref_new_func(wm_instance_func(instance, "seven"), &seven));
    return wm_table_set(wm_instance_table(instance, "t"), 5, seven);
}

static void a_write_reaches_one_instance_and_its_running_code(void **state) {
    Guest *guest = *state;
    guest_define_raw(guest, "replace", "", replace_entry, guest);
    EXPECT_OK(guest_instantiate(
        guest, "(import \"host\" \"replace\" (func)) (export \"replace\" (func 0))"));
    wm_func *replace = wm_instance_func(guest->instance, "replace");
    wm_module *module = module_with_table(
        guest, WAT(
        (table (export "t") 2000 2000 funcref)
        (global $replace (export "replace") (mut (ref null $v)) (ref.null $v))
        (type $v (func))
        (func (export "around") (param $turns i32) (result i32) (local $sum i32)
          (loop $again
            (local.set $sum (i32.add (local.get $sum) (call_indirect (type $t) (i32.const 5))))
            (call_ref $v (global.get $replace))
            (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
          (local.get $sum))));
    wm_instance *other = instance_of(guest, module);
    guest->instance = instance_of(guest, module);
    wm_value value = {.kind = WM_REF};
    EXPECT_OK(wm_ref_new_func(replace, &value.ref));
    EXPECT_OK(wm_global_set(wm_instance_global(guest->instance, "replace"), value));
    assert_true(is_shared(guest->instance));
    assert_int_equal(guest_result(guest->instance, "around", 3), 1 + 7 + 7);
    assert_int_equal(guest_result(guest->instance, "call", 6), 2);
    assert_int_equal(guest_result(other, "call", 5), 1);
    wm_module_free(module);
}

static void the_host_and_an_importer_see_the_owner_s_functions(void **state) {
    Guest *guest = *state;
    wm_module *module = module_with_table(guest, "(table (export \"t\") 2000 funcref)");
    instance_of(guest, module);
    wm_instance *owner = instance_of(guest, module);
    wm_ref *entry = NULL;
    wm_value result;
    EXPECT_OK(wm_table_get(wm_instance_table(owner, "t"), 9, &entry));
    EXPECT_OK(wm_func_call(wm_ref_func(entry), NULL, 0, &result, 1));
    EXPECT_OK(wm_linker_define_instance(guest->linker, "owner", owner));
    assert_true(is_shared(owner));
    LOAD_WAT(guest,
        (import "owner" "t" (table 1 funcref))
        (func (export "call") (param i32) (result i32) (call_indirect (result i32) (local.get 0))));
    assert_int_equal(guest_result(guest->instance, "call", 9), 2);
    assert_int_equal(guest_result(owner, "call", 9), 3);
    wm_module_free(module);
}

static void code_that_takes_functions_gets_its_own_also_from_a_file(void **state) {
    Guest *guest = *state;
    const char *ways[] = {"(ref.func $count)", "(ref.cast (ref $t) (table.get (i32.const 3)))"};
    for (size_t index = 0; index < COUNT_OF(ways); index++) {
        char more[256];
        sprintf(more, "(table 2000 funcref) (func (export \"take\") (type $t) (call_ref $t %s))",
                ways[index]);
        wm_module *module = module_with_table(guest, more);
        uint8_t *file = NULL;
        size_t size = 0;
        assert_int_equal(guest_result(instance_of(guest, module), "take", 0), 1);
        EXPECT_OK(wm_module_serialize(module, &file, &size));
        wm_module_free(module);
        EXPECT_OK(wm_module_deserialize(guest->engine, file, size, &module));
        assert_int_equal(guest_result(instance_of(guest, module), "take", 0), 1);
        wm_buffer_free(file);
        wm_module_free(module);
    }
}

// With huge pages the first instance copies, so the two ways can be compared.
static void data_beyond_large_gaps_is_mapped_for_the_same_fuel(void **state) {
    Guest *guest = *state;
    wm_config_set_metered(guest->config, true);
    wm_config_set_huge_pages(guest->config, true);
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    guest_restart(guest);
    static char data[PIECE_SIZE + 1];
    char *more = NULL;
    memset(data, 'a', PIECE_SIZE);
    assert_true(asprintf(&more,
                         "(table 2000 funcref) (memory (export \"memory\") 1400 1400 shared)"
                         "(data (i32.const %d) \"%s\") (data (i32.const %d) \"%s\")"
                         "(func (export \"again\") (memory.init 0 (i32.const 0) (i32.const 0)"
                         "                                        (i32.const 1)))",
                         2 * FAR - 1, data, FAR, data) > 0);
    wm_module *module = module_with_table(guest, more);
    uint64_t fuel_left[2];
    for (int round = 0; round < 2; round++) {
        wm_store_set_fuel(guest->store, 1000000);
        wm_instance *instance = instance_of(guest, module);
        fuel_left[round] = wm_store_fuel(guest->store);
        assert_int_equal(instance->has_applied_data, round == 1);
        assert_int_equal(is_shared(instance), round == 1);
        const uint8_t *bytes = wm_memory_data(wm_instance_memory(instance, "memory"));
        assert_memory_equal(bytes + FAR, data, PIECE_SIZE + 1);
        assert_memory_equal(bytes + 2 * FAR - 1, data, PIECE_SIZE + 1);
        assert_int_equal(bytes[FAR - 1] + bytes[2 * FAR - 2], 0);
        EXPECT_TRAP(guest_call(instance, "again", 0), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    }
    assert_int_equal(fuel_left[0], fuel_left[1]);
    free(more);
    wm_module_free(module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(each_instance_calls_its_own_functions),
        GUEST_TEST(a_write_reaches_one_instance_and_its_running_code),
        GUEST_TEST(the_host_and_an_importer_see_the_owner_s_functions),
        GUEST_TEST(code_that_takes_functions_gets_its_own_also_from_a_file),
        GUEST_TEST(data_beyond_large_gaps_is_mapped_for_the_same_fuel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
