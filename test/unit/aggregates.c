// Defined types, structs and arrays from the host, custom sections and linked modules.
#include "test/unit/support/guest.h"

// clang-format off
static const char types[] = WAT(
    (type $bytes (array (mut i8)))
    (type $frozen (array i16))
    (type $pair (struct (field (mut i8)) (field f64) (field (ref null $bytes))))
    (type $pairs (array (mut (ref $pair))))
    (type $take (func (param (ref $pairs)) (result i32)))
    (func (export "first_byte") (type $take)
        (array.get_u $bytes
            (struct.get $pair 2 (array.get $pairs (local.get 0) (i32.const 1))) (i32.const 0))));
// clang-format on

enum {
    BYTES,
    FROZEN,
    PAIR,
    PAIRS,
    TAKE,
    TYPE_COUNT,
};

static void a_module_describes_its_types(void **state) {
    wm_module *module = guest_compile(*state, types);
    assert_int_equal(wm_module_type_count(module), TYPE_COUNT);
    wm_type pair = wm_module_type(module, PAIR);
    assert_string_equal(wm_type_name(pair), "(ref $struct)");
    assert_int_equal(wm_type_field_count(pair), 3);
    wm_field packed = wm_type_field(pair, 0);
    assert_true(packed.type == WM_I32 && packed.size == 1 && packed.is_mutable);
    assert_int_equal(wm_type_field(pair, 2).type,
                     wm_type_with_nullable(wm_module_type(module, BYTES), true));
    assert_int_equal(wm_type_field(pair, 3).size, 0);
    wm_type take = wm_module_type(module, TAKE);
    assert_int_equal(wm_type_field_count(take), 0);
    assert_int_equal(wm_signature_parameter(wm_type_signature(take), 0),
                     wm_module_type(module, PAIRS));
    assert_null(wm_type_signature(pair));
    assert_null(wm_type_signature(WM_FUNCREF));
    assert_int_equal(wm_type_with_nullable(WM_I32, true), WM_I32);
    wm_module_free(module);
}

static wm_ref *new_pair(wm_store *store, wm_module *module, const char *text) {
    wm_ref *bytes = NULL;
    wm_ref *pair = NULL;
    EXPECT_OK(wm_array_new(store, wm_module_type(module, BYTES), text, strlen(text), &bytes));
    wm_value fields[] = {wm_i32(0x1ff), wm_f64(2.5), wm_ref_value(bytes)};
    EXPECT_OK(wm_struct_new(store, wm_module_type(module, PAIR), fields, 3, &pair));
    wm_ref_free(bytes);
    return pair;
}

static int32_t first_byte(const Guest *guest, wm_ref *pairs) {
    wm_value value = wm_ref_value(pairs);
    EXPECT_OK(wm_func_call(wm_instance_func(guest->instance, "first_byte"), &value, 1, &value, 1));
    return value.i32;
}

// Every allocation moves the objects that the new one refers to.
static void the_guest_reads_what_the_host_makes(void **state) {
    Guest *guest = *state;
    wm_config_set_gc_stress(guest->config, true);
    guest_restart(guest);
    EXPECT_OK(guest_instantiate(guest, types));
    wm_module *module = wm_instance_module(guest->instance);
    wm_ref *refs[] = {new_pair(guest->store, module, "a"), new_pair(guest->store, module, "b")};
    wm_ref *pairs = NULL;
    EXPECT_OK(wm_array_new(guest->store, wm_module_type(module, PAIRS), refs, 2, &pairs));
    assert_int_equal(wm_ref_type(pairs), wm_module_type(module, PAIRS));
    assert_int_equal(first_byte(guest, pairs), 'b');

    wm_ref *young = new_pair(guest->store, module, "c");
    EXPECT_OK(wm_array_write(pairs, 1, &young, 1));
    wm_ref_free(young);
    wm_ref_free(new_pair(guest->store, module, "d"));
    assert_int_equal(first_byte(guest, pairs), 'c');

    wm_ref *read[2];
    EXPECT_OK(wm_array_read(pairs, 0, read, 2));
    assert_true(wm_ref_same(read[0], refs[0]));
    wm_value value;
    EXPECT_OK(wm_ref_get(read[1], 0, &value));
    assert_int_equal(value.i32, 0xff);
}

static void an_object_outlives_the_module_of_its_type(void **state) {
    Guest *guest = *state;
    wm_module *module = guest_compile(guest, types);
    wm_ref *pair = new_pair(guest->store, module, "kept");
    wm_module_free(module);
    EXPECT_OK(wm_store_collect(guest->store));
    module = guest_compile(guest, types);
    assert_int_equal(wm_ref_type(pair), wm_module_type(module, PAIR));
    wm_module_free(module);
}

static void wrong_types_ranges_and_values_are_refused(void **state) {
    Guest *guest = *state;
    wm_store *store = guest->store;
    wm_module *module = guest_compile(guest, types);
    wm_type pair = wm_module_type(module, PAIR);
    wm_ref *ref = NULL;
    wm_value fields[] = {wm_i32(0), wm_f32(0), wm_ref_value(NULL)};
    EXPECT_ERROR(wm_struct_new(store, pair, fields, 2, &ref), WM_ERROR_ARGUMENT, "3 fields");
    EXPECT_ERROR(wm_struct_new(store, pair, fields, 3, &ref), WM_ERROR_ARGUMENT, "f64 for field 1");
    EXPECT_ERROR(wm_struct_new(store, WM_REF_TYPE(WM_HEAP_STRUCT, true), NULL, 0, &ref),
                 WM_ERROR_ARGUMENT, "found structref");
    EXPECT_ERROR(wm_array_new(store, pair, NULL, 1, &ref), WM_ERROR_ARGUMENT, "an array type");
    EXPECT_ERROR(wm_array_new(store, wm_module_type(module, PAIRS), NULL, 1, &ref),
                 WM_ERROR_ARGUMENT, "found null");
    EXPECT_TRAP(wm_array_new(store, wm_module_type(module, BYTES), NULL, (size_t)1 << 32, &ref),
                WM_TRAP_HEAP_EXHAUSTED);

    uint16_t halves[] = {1, 2, 3};
    EXPECT_OK(wm_array_new(store, wm_module_type(module, FROZEN), halves, 3, &ref));
    EXPECT_ERROR(wm_array_write(ref, 0, halves, 1), WM_ERROR_ARGUMENT, "immutable");
    EXPECT_TRAP(wm_array_read(ref, 2, halves, 2), WM_TRAP_ARRAY_OUT_OF_BOUNDS);
    EXPECT_TRAP(wm_array_read(ref, SIZE_MAX, halves, 2), WM_TRAP_ARRAY_OUT_OF_BOUNDS);
    EXPECT_ERROR(wm_array_read(NULL, 0, halves, 0), WM_ERROR_ARGUMENT, "not an array");
    EXPECT_OK(wm_array_read(ref, 1, halves, 2));
    assert_memory_equal(halves, ((uint16_t[]){2, 3, 3}), sizeof halves);

    wm_ref *pairs = NULL;
    wm_ref *refs[] = {new_pair(store, module, "a"), new_pair(store, module, "b"), ref};
    EXPECT_OK(wm_array_new(store, wm_module_type(module, PAIRS), refs, 2, &pairs));
    EXPECT_ERROR(wm_array_write(pairs, 0, refs + 1, 2), WM_ERROR_ARGUMENT, "element 1");
    EXPECT_OK(wm_array_read(pairs, 0, &ref, 1));
    assert_true(wm_ref_same(ref, refs[0]));

    guest_restart(guest);
    EXPECT_ERROR(wm_array_new(guest->store, wm_module_type(module, BYTES), NULL, 1, &ref),
                 WM_ERROR_ARGUMENT, "another engine");
    wm_module_free(module);
}

static void custom_sections_survive_a_compiled_file(void **state) {
    Guest *guest = *state;
    wm_module *module = guest_compile(
        guest, "(@custom \"a\" \"one\") (@custom \"b\" \"\") (@custom \"a\" \"two\")");
    uint8_t *bytes = NULL;
    size_t size = 0;
    EXPECT_OK(wm_module_serialize(module, &bytes, &size));
    wm_module_free(module);
    EXPECT_OK(wm_module_deserialize(guest->engine, bytes, size, &module));
    wm_buffer_free(bytes);
    assert_int_equal(wm_module_custom_section_count(module), 3);
    assert_memory_equal(wm_module_custom_section_name(module, 2).data, "a", 1);
    assert_memory_equal(wm_module_custom_section_at(module, 2).data, "two", 3);
    assert_memory_equal(wm_module_custom_section(module, "a").data, "one", 3);
    assert_non_null(wm_module_custom_section(module, "b").data);
    assert_int_equal(wm_module_custom_section(module, "b").size, 0);
    assert_null(wm_module_custom_section(module, "c").data);
    wm_module_free(module);
}

static wm_error *give_data(wm_caller *caller, void *data, const wm_value *arguments,
                           wm_value *results) {
    (void)caller;
    (void)arguments;
    results[0].i32 = *(const int32_t *)data;
    return NULL;
}

static void a_linked_module_keeps_its_definitions(void **state) {
    Guest *guest = *state;
    wm_module *module = guest_compile(guest, "(func (export \"f\") (import \"host\" \"f\") "
                                             "(result i32)) (memory (import \"host\" \"m\") 1)");
    wm_linked_module *linked = NULL;
    int32_t values[] = {1, 2};
    guest_define(guest, "f", "-> i64", give_data, &values[0]);
    EXPECT_ERROR(wm_linker_link(guest->linker, module, &linked), WM_ERROR_LINK,
                 "(result i64))\nunknown import \"host\" \"m\"");

    wm_memory *memory = NULL;
    EXPECT_OK(wm_memory_new(guest->store, 1, 1, 0, &memory));
    EXPECT_OK(wm_linker_define(guest->linker, "host", "m", wm_memory_extern(memory)));
    guest_define(guest, "f", "-> i32", give_data, &values[0]);
    EXPECT_OK(wm_linker_link(guest->linker, module, &linked));
    guest_define(guest, "f", "-> i32", give_data, &values[1]);
    wm_module_free(module);
    wm_instance *instance = NULL;
    EXPECT_OK(wm_linked_module_instantiate(linked, guest->store, &instance));
    assert_int_equal(guest_result(instance, "f", 0), 1);

    wm_store_free(guest->store);
    EXPECT_OK(wm_store_new(guest->engine, &guest->store));
    EXPECT_ERROR(wm_linked_module_instantiate(linked, guest->store, &instance), WM_ERROR_LINK,
                 "another store");
    guest_restart(guest);
    EXPECT_ERROR(wm_linked_module_instantiate(linked, guest->store, &instance), WM_ERROR_ARGUMENT,
                 "share an engine");
    wm_linked_module_free(linked);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(a_module_describes_its_types),
        GUEST_TEST(the_guest_reads_what_the_host_makes),
        GUEST_TEST(an_object_outlives_the_module_of_its_type),
        GUEST_TEST(wrong_types_ranges_and_values_are_refused),
        GUEST_TEST(custom_sections_survive_a_compiled_file),
        GUEST_TEST(a_linked_module_keeps_its_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
