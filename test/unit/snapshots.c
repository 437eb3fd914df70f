// Snapshots through the library. cli/test_snapshot.py has each kind of state.
#include <stdlib.h>

#include "test/fuzz/generator/generator.h"
#include "test/unit/support/guest.h"

enum {
    GENERATED_MODULES = 12 // unless the variable of that name asks for more
};

static wm_error *try_snapshot(wm_instance *instance) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    wm_error *error = wm_instance_snapshot(instance, &bytes, &size);
    assert_true((error == NULL) == (bytes != NULL));
    wm_buffer_free(bytes);
    return error;
}

static wm_instance *instance_from_snapshot(const Guest *guest) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    wm_module *module = NULL;
    wm_instance *instance = NULL;
    EXPECT_OK(wm_instance_snapshot(guest->instance, &bytes, &size));
    EXPECT_OK(wm_module_read(guest->engine, bytes, size, &module));
    EXPECT_OK(wm_linker_instantiate(guest->linker, guest->store, module, &instance));
    wm_module_free(module);
    wm_buffer_free(bytes);
    return instance;
}

static void set_global(wm_instance *instance, const char *name, wm_ref *ref) {
    EXPECT_OK(wm_global_set(wm_instance_global(instance, name), (wm_value){WM_REF, {.ref = ref}}));
}

static void only_an_imported_host_reference_is_kept(void **state) {
    Guest *guest = *state;
    wm_ref *imported = NULL;
    wm_ref *other = NULL;
    wm_global *global = NULL;
    EXPECT_OK(wm_ref_new_host(guest->store, &imported, NULL, &imported));
    EXPECT_OK(wm_ref_new_host(guest->store, &other, NULL, &other));
    EXPECT_OK(wm_global_new(guest->store, WM_EXTERNREF, 0, (wm_value){WM_REF, {.ref = imported}},
                            &global));
    EXPECT_OK(wm_linker_define(guest->linker, "host", "constant", wm_global_extern(global)));
    EXPECT_OK(guest_instantiate(guest,
                                "(import \"host\" \"constant\" (global externref))"
                                "(global (export \"g\") (mut externref) (ref.null extern))"));
    set_global(guest->instance, "g", other);
    EXPECT_ERROR(try_snapshot(guest->instance), WM_ERROR_UNSUPPORTED,
                 "a host reference, which global 1");
    set_global(guest->instance, "g", imported);
    wm_value kept;
    EXPECT_OK(wm_global_get(wm_instance_global(instance_from_snapshot(guest), "g"), &kept));
    assert_ptr_equal(wm_ref_host_data(kept.ref), &imported);
}

static void what_another_instance_has_made_is_named(void **state) {
    Guest *guest = *state;
    EXPECT_OK(guest_instantiate(guest, "(type $s (struct (field f32))) (func $f)"
                                       "(global (export \"f\") funcref (ref.func $f))"
                                       "(global (export \"s\") anyref (struct.new_default $s))"));
    wm_instance *other = guest->instance;
    const char *cases[][2] = {{"f", "a function that"}, {"s", "an object of a type"}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        EXPECT_OK(guest_instantiate(guest, "(global (export \"f\") (mut funcref) (ref.null func))"
                                           "(global (export \"s\") (mut anyref) (ref.null any))"));
        wm_value value;
        EXPECT_OK(wm_global_get(wm_instance_global(other, cases[index][0]), &value));
        set_global(guest->instance, cases[index][0], value.ref);
        EXPECT_ERROR(try_snapshot(guest->instance), WM_ERROR_UNSUPPORTED, cases[index][1]);
    }
}

static wm_error *snapshot_caller(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)slots;
    return try_snapshot(((Guest *)data)->instance);
}

static void an_unfinished_call_is_named(void **state) {
    Guest *guest = *state;
    guest_define_raw(guest, "snapshot", "", snapshot_caller, guest);
    EXPECT_OK(guest_instantiate(guest, "(import \"host\" \"snapshot\" (func))"
                                       "(func (export \"run\") (call 0))"));
    EXPECT_ERROR(guest_call(guest->instance, "run", 0), WM_ERROR_UNSUPPORTED, "unfinished call");
}

static void a_memory_of_two_stores_is_named(void **state) {
    Guest *guest = *state;
    wm_store *other = NULL;
    wm_memory *shared = NULL;
    EXPECT_OK(guest_instantiate(guest, "(memory (export \"memory\") 1 1 shared)"));
    EXPECT_OK(wm_store_new(guest->engine, &other));
    EXPECT_OK(wm_memory_share(wm_instance_memory(guest->instance, "memory"), other, &shared));
    EXPECT_ERROR(try_snapshot(guest->instance), WM_ERROR_UNSUPPORTED, "memory 0, which another");
    wm_store_free(other);
    EXPECT_OK(try_snapshot(guest->instance));
}

// The result, or else the kind of failure.
static int64_t outcome_of(wm_instance *instance, size_t export) {
    wm_value result = wm_i64(0);
    wm_func *func = wm_extern_func(wm_instance_export_at(instance, export));
    wm_error *error = wm_func_call(func, NULL, 0, &result, 1);
    int64_t outcome =
        error == NULL ? result.i64 : wm_error_code(error) * 100 + wm_error_trap(error);
    wm_error_free(error);
    return outcome;
}

// The last export of each hashes its state.
static void generated_modules_go_on_as_if_never_stopped(void **state) {
    Guest *guest = *state;
    const char *wanted = getenv("GENERATED_MODULES");
    uint64_t count = wanted != NULL ? strtoull(wanted, NULL, 10) : GENERATED_MODULES;
    unsigned features =
        ALL_FEATURES & ~(FEATURE_IMPORTS | FEATURE_LINKING | FEATURE_LARGE_MEMORIES);
    for (uint64_t seed = 1; seed <= count; seed++) {
        Arena arena;
        arena_init(&arena, NULL);
        guest_restart(guest);
        EXPECT_OK(
            guest_instantiate(guest, generate_module(&arena, (Choices){.seed = seed}, features)));
        size_t export_count = wm_module_export_count(wm_instance_module(guest->instance));
        for (size_t export = 0; export < export_count; export ++) {
            outcome_of(guest->instance, export);
        }
        wm_instance *copy = instance_from_snapshot(guest);
        for (size_t export = export_count; export --> 0;) {
            assert_int_equal(outcome_of(copy, export), outcome_of(guest->instance, export));
        }
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(only_an_imported_host_reference_is_kept),
        GUEST_TEST(what_another_instance_has_made_is_named),
        GUEST_TEST(an_unfinished_call_is_named),
        GUEST_TEST(a_memory_of_two_stores_is_named),
        GUEST_TEST(generated_modules_go_on_as_if_never_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
