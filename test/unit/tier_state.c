// Attaching to the state of another engine: both sides see what the other does to it.
#include "test/unit/support/other_engine.h"

static void install_all(const OtherEngine *other) {
    for (uint32_t index = wm_compiler_first_function(other->compiler);
         index < wm_compiler_function_count(other->compiler); index++) {
        other_install(other, index);
    }
}

static void attaching_initializes_nothing(void **state) {
    OtherEngine *other = *state;
    other->globals[0].i32 = 40;
    ATTACH_WAT(other, (memory 1) (data (i32.const 0) "\01") (table 1 funcref) (elem (i32.const 0) 0)
               (global (mut i32) (i32.const 7)) (start 0)
               (func (global.set 0 (i32.const 9)))
               (func (export "sum") (result i32) (i32.add (global.get 0) (i32.load8_u (i32.const 0)))));
    assert_int_equal(other->callback_count, 0);
    assert_null(((wm_table_entry *)other->table.data)->func);
    assert_false(other->data_is_dropped[0]);
    install_all(other);
    assert_int_equal(guest_result(other->instance, "sum", 0), 40);
    *(uint8_t *)other->memory.data = 2;
    assert_int_equal(guest_result(other->instance, "sum", 0), 42);
    EXPECT_OK(other_call(other, 0, 0));
    assert_int_equal(other->globals[0].i32, 9);
}

static wm_error *grow_and_write(OtherEngine *other, wm_caller *caller, uint32_t function,
                                wm_raw *slots) {
    (void)caller;
    (void)function;
    other_grow_memory(other, other->memory.size + WASM_PAGE);
    ((uint8_t *)other->memory.data)[slots->i32] = 5;
    return NULL;
}

static void check_memory_growth(OtherEngine *other) {
    enum {
        INTERPRETED,
        AROUND_CALL,
        GROW,
        LOAD
    };
    other->interpreter = grow_and_write;
    ATTACH_WAT(other, (memory 1 4)
               (func (param i32))
               (func (param i32) (result i32)
                 (i32.store8 (i32.const 0) (i32.const 10))
                 (call_indirect (param i32) (local.get 0) (i32.const 0))
                 (i32.add (i32.load8_u (local.get 0)) (i32.mul (i32.load8_u (i32.const 0)) (memory.size))))
               (func (param i32) (result i32)
                 (memory.grow (local.get 0))
                 (i32.store8 (i32.sub (i32.shl (memory.size) (i32.const 16)) (i32.const 1)) (i32.const 6)))
               (func (param i32) (result i32) (i32.load8_u (local.get 0)))
               (table (export "table") 1 funcref));
    *(wm_table_entry *)other->table.data = wm_func_table_entry(other_func(other, INTERPRETED));
    for (uint32_t function = AROUND_CALL; function <= LOAD; function++) {
        other_install(other, function);
    }
    EXPECT_TRAP(other_call(other, LOAD, WASM_PAGE), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    assert_int_equal(other_result(other, AROUND_CALL, WASM_PAGE), 25);
    assert_int_equal(other_result(other, GROW, 1), 2);
    assert_int_equal(other->memory.size, 3 * WASM_PAGE);
    assert_int_equal(((uint8_t *)other->memory.data)[3 * WASM_PAGE - 1], 6);
    assert_int_equal(other_result(other, GROW, 2), -1);
    other->refuses_growth = true;
    assert_int_equal(other_result(other, GROW, 1), -1);
    EXPECT_TRAP(other_call(other, LOAD, 3 * WASM_PAGE), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    wm_memory *memory = wm_extern_memory(wm_instance_item(other->instance, WM_EXTERN_MEMORY, 0));
    assert_ptr_equal(wm_memory_view(memory), &other->memory);
    assert_int_equal(wm_store_bytes_used(other->guest->store), 0);
}

static void a_memory_moves_when_either_side_grows_it(void **state) {
    check_memory_growth(*state);
}

static void the_same_without_signals(void **state) {
    OtherEngine *other = *state;
    wm_config_set_no_signals(other->guest->config, true);
    guest_restart(other->guest);
    check_memory_growth(other);
}

static void use_guards(OtherEngine *other) {
    wm_config_set_bounds(other->guest->config, WM_BOUNDS_GUARD);
    guest_restart(other->guest);
}

static void a_guarded_memory_grows_in_place(void **state) {
    OtherEngine *other = *state;
    use_guards(other);
    other->is_guarded = true;
    check_memory_growth(other);
}

static void code_that_needs_guards_gets_no_memory_without(void **state) {
    use_guards(*state);
    EXPECT_ERROR(other_attach(*state, "(memory 1)"), WM_ERROR_LINK, "WM_BOUNDS_EXPLICIT");
}

static void an_ordinary_instance_imports_the_engines_state(void **state) {
    OtherEngine *other = *state;
    use_guards(other);
    wm_module *module =
        COMPILE_WAT(other->guest, (import "" "memory" (memory 1))
        (func (export "run") (result i32)
          (drop (memory.grow (i32.const 1))) (i32.store (i32.const 65536) (i32.const 3)) (i32.load (i32.const 131072))));
    other_grow_memory(other, WASM_PAGE);
    wm_memory *memory = NULL;
    wm_instance *instance = NULL;
    EXPECT_OK(wm_memory_attach(other->guest->store, wm_module_import_type(module, 0),
                               &other->memory, false, other_grow_memory, other, &memory));
    EXPECT_OK(wm_instance_new(other->guest->store, module, &(wm_extern *){wm_memory_extern(memory)},
                              1, &instance));
    wm_module_free(module);
    EXPECT_TRAP(guest_call(instance, "run", 0), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    assert_int_equal(((uint8_t *)other->memory.data)[WASM_PAGE], 3);
}

static void both_sides_change_a_table(void **state) {
    enum {
        ONE,
        TWO,
        CALL,
        GROW,
        COPY,
        SET
    };
    OtherEngine *other = *state;
    ATTACH_WAT(other, (table 1 8 funcref) (elem declare func 0 1)
               (func (result i32) (i32.const 1))
               (func (result i32) (i32.const 2))
               (func (param i32) (result i32) (call_indirect (result i32) (local.get 0)))
               (func (param i32) (result i32) (table.grow (ref.func 1) (local.get 0)))
               (func (param i32) (table.copy (local.get 0) (i32.const 0) (i32.const 1)))
               (func (param i32) (table.set (local.get 0) (ref.null func))));
    install_all(other);
    EXPECT_TRAP(other_call(other, CALL, 0), WM_TRAP_UNINITIALIZED_ELEMENT);
    *(wm_table_entry *)other->table.data = wm_func_table_entry(other_func(other, ONE));
    assert_int_equal(other_result(other, CALL, 0), 1);
    assert_int_equal(other_result(other, GROW, 2), 1);
    assert_int_equal(other_result(other, GROW, 6), -1);
    assert_ptr_equal(((wm_table_entry *)other->table.data)[2].func, other_func(other, TWO));
    EXPECT_TRAP(other_call(other, CALL, 4), WM_TRAP_UNDEFINED_ELEMENT);

    other_grow_table(other, 5);
    wm_table_entry *entries = other->table.data;
    entries[4] = entries[2];
    assert_int_equal(other_result(other, CALL, 4), 2);
    EXPECT_OK(other_call(other, COPY, 3));
    EXPECT_OK(other_call(other, SET, 4));
    assert_int_equal(wm_instance_function_index(other->instance, entries[3].func), ONE);
    assert_null(entries[4].func);
    entries[3] = wm_func_table_entry(NULL);
    EXPECT_TRAP(other_call(other, CALL, 3), WM_TRAP_UNINITIALIZED_ELEMENT);
    other->refuses_growth = true;
    assert_int_equal(other_result(other, GROW, 1), -1);
    assert_ptr_equal(
        wm_table_view(wm_extern_table(wm_instance_item(other->instance, WM_EXTERN_TABLE, 0))),
        &other->table);
}

static void both_sides_drop_segments(void **state) {
    enum {
        INIT_DATA,
        INIT_ELEMENTS,
        DROP
    };
    OtherEngine *other = *state;
    ATTACH_WAT(other, (memory 1) (table 1 funcref) (data "a") (elem func 2)
               (func (memory.init 0 (i32.const 0) (i32.const 0) (i32.const 1)))
               (func (table.init 0 (i32.const 0) (i32.const 0) (i32.const 1)))
               (func (data.drop 0) (elem.drop 0)));
    install_all(other);
    other->data_is_dropped[0] = true;
    EXPECT_TRAP(other_call(other, INIT_DATA, 0), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    EXPECT_TRAP(other_call(other, INIT_ELEMENTS, 0), WM_TRAP_TABLE_OUT_OF_BOUNDS);

    uint64_t item = (uintptr_t)other_func(other, DROP);
    other->elements[0] = (wm_view){&item, 1};
    other->data_is_dropped[0] = false;
    EXPECT_OK(other_call(other, INIT_DATA, 0));
    EXPECT_OK(other_call(other, INIT_ELEMENTS, 0));
    assert_int_equal(*(char *)other->memory.data, 'a');
    assert_ptr_equal(((wm_table_entry *)other->table.data)->func, other_func(other, DROP));
    EXPECT_OK(other_call(other, DROP, 0));
    assert_true(other->data_is_dropped[0]);
    assert_ptr_equal(other->elements[0].data, &item);
    assert_int_equal(other->elements[0].size, 0);
}

static uint64_t evaluate(const OtherEngine *other, wm_initializer kind, uint32_t item) {
    wm_raw value;
    EXPECT_OK(wm_instance_evaluate(other->instance, kind, 0, item, &value));
    return value.ref;
}

static int32_t unbox(const OtherEngine *other, uint64_t reference) {
    wm_raw slot = {.ref = reference};
    EXPECT_OK(wm_instance_call(other->instance, other_func(other, 0), &slot));
    return slot.i32;
}

static void the_collector_moves_the_engines_references(void **state) {
    OtherEngine *other = *state;
    ATTACH_WAT(other, (type $box (struct (field i32)))
               (global (mut anyref) (struct.new $box (i32.const 1)))
               (table 1 anyref (struct.new $box (i32.const 2)))
               (elem anyref (struct.new $box (i32.const 3)) (struct.new $box (i32.const 4)))
               (func (param anyref) (result i32) (struct.get $box 0 (ref.cast (ref $box) (local.get 0)))));
    install_all(other);
    uint64_t item = 0;
    other->elements[0] = (wm_view){&item, 1};
    uint64_t *places[] = {&other->globals[0].ref, other->table.data, &item, &other->root};
    *places[0] = evaluate(other, WM_INITIALIZER_GLOBAL, 0);
    *places[1] = evaluate(other, WM_INITIALIZER_TABLE, 0);
    *places[2] = evaluate(other, WM_INITIALIZER_ELEMENT, 0);
    *places[3] = evaluate(other, WM_INITIALIZER_ELEMENT, 1);
    uint64_t before[] = {*places[0], *places[1], *places[2], *places[3]};
    EXPECT_OK(wm_store_collect(other->guest->store));
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        assert_int_not_equal(*places[index], before[index]);
        assert_int_equal(unbox(other, *places[index]), index + 1);
    }
    EXPECT_ERROR(wm_instance_evaluate(other->instance, WM_INITIALIZER_ELEMENT, 0, 2, &(wm_raw){0}),
                 WM_ERROR_ARGUMENT, "no such initializer");
}

// An engine may attach all its instances before it fills in the references of any.
static void an_imported_constant_is_not_copied(void **state) {
    OtherEngine *other = *state;
    Guest *guest = other->guest;
    ATTACH_WAT(other, (global (export "g") funcref (ref.func 0)) (func));
    wm_func *func = other_func(other, 0);
    EXPECT_OK(wm_linker_define_instance(guest->linker, "m", other->instance));
    ATTACH_WAT(other, (import "m" "g" (global funcref)) (func (result funcref) (global.get 0)));
    other->globals[0].ref = (uintptr_t)func;
    install_all(other);
    wm_raw result;
    EXPECT_OK(wm_instance_call(other->instance, other_func(other, 0), &result));
    assert_ptr_equal(result.ref, func);
}

static void items_and_types_go_by_index(void **state) {
    OtherEngine *other = *state;
    Guest *guest = other->guest;
    LOAD_WAT(guest, (func (export "f") (param i32)));
    EXPECT_OK(wm_linker_define_instance(guest->linker, "m", guest->instance));
    ATTACH_WAT(other, (type $base (sub (func))) (type $derived (sub $base (func)))
               (import "m" "f" (func (param i32))) (func (type $derived)) (tag (param f32))
               (global (mut i64) (i64.const 0)));
    wm_module *module = wm_compiler_module(other->compiler);
    assert_ptr_equal(wm_instance_module(other->instance), module);
    assert_ptr_equal(other_func(other, 0), wm_instance_func(guest->instance, "f"));
    assert_int_equal(wm_instance_function_index(other->instance, other_func(other, 0)),
                     WM_NO_FUNCTION);
    assert_int_equal(wm_instance_function_index(other->instance, other_func(other, 1)), 1);
    assert_int_equal(wm_instance_function_index(guest->instance, other_func(other, 0)),
                     WM_NO_FUNCTION);
    assert_null(other_func(other, 2));
    assert_null(wm_instance_item(guest->instance, WM_EXTERN_FUNC, 0));
    assert_null(wm_compiler_type(other->compiler, WM_EXTERN_TAG, 1));
    assert_ptr_equal(
        wm_extern_type_signature(wm_compiler_type(other->compiler, WM_EXTERN_TAG, 0)),
        wm_tag_signature(wm_extern_tag(wm_instance_item(other->instance, WM_EXTERN_TAG, 0))));
    assert_ptr_equal(wm_extern_type_signature(wm_compiler_type(other->compiler, WM_EXTERN_FUNC, 1)),
                     wm_func_signature(other_func(other, 1)));
    assert_ptr_equal(
        wm_global_address(wm_extern_global(wm_instance_item(other->instance, WM_EXTERN_GLOBAL, 0))),
        &other->globals[0]);
    const wm_signature *base = wm_type_signature(wm_module_type(module, 0));
    assert_true(wm_func_matches(other_func(other, 1), base));
    assert_false(wm_func_matches(other_func(other, 0), base));
}

static wm_error *never_runs(wm_caller *caller, void *data, uint32_t function, wm_raw *slots) {
    (void)caller;
    (void)data;
    (void)slots;
    return wm_trap_new("function %u has run", function);
}

static void wrong_state_is_refused(void **state) {
    OtherEngine *other = *state;
    Guest *guest = other->guest;
    ATTACH_WAT(other, (global (mut i32) (i32.const 0)) (global f64 (f64.const 0)) (data ""));
    wm_instance *instance = NULL;
    wm_global *globals[2];
    const wm_extern_type *type = wm_compiler_type(other->compiler, WM_EXTERN_GLOBAL, 0);
    EXPECT_ERROR(wm_global_attach(guest->store, type, NULL, globals), WM_ERROR_ARGUMENT, "address");
    EXPECT_ERROR(
        wm_table_attach(guest->store, type, &(wm_view){globals, 0}, NULL, NULL, &(wm_table *){0}),
        WM_ERROR_ARGUMENT, "type");
    EXPECT_OK(wm_global_attach(guest->store, type, other->globals, globals));
    globals[1] = globals[0];
    wm_attachment attachment = {.run = never_runs};
    EXPECT_ERROR(wm_compiler_attach(other->compiler, guest->store, &attachment, &instance),
                 WM_ERROR_ARGUMENT, "segment");
    attachment.data_is_dropped = other->data_is_dropped;
    EXPECT_ERROR(wm_compiler_attach(other->compiler, guest->store, &attachment, &instance),
                 WM_ERROR_LINK, "global 0");
    attachment.globals = globals;
    EXPECT_ERROR(wm_compiler_attach(other->compiler, guest->store, &attachment, &instance),
                 WM_ERROR_LINK, "global 1");

    wm_module *module = wm_compiler_module(other->compiler);
    EXPECT_ERROR(wm_instance_new(guest->store, module, NULL, 0, &instance), WM_ERROR_ARGUMENT,
                 "wm_compiler_finish");
    EXPECT_OK(wm_compiler_finish(other->compiler, &module));
    EXPECT_OK(wm_instance_new(guest->store, module, NULL, 0, &instance));
    wm_module_free(module);

    module = COMPILE_WAT(guest, (import "m" "f" (func)));
    EXPECT_ERROR(wm_linker_resolve(guest->linker, guest->store, module, &(wm_extern *){0}),
                 WM_ERROR_LINK, "\"f\"");
    wm_module_free(module);
}

static void an_impossible_view_is_refused(void **state) {
    OtherEngine *other = *state;
    wm_store *store = other->guest->store;
    ATTACH_WAT(other, (memory 1 2) (table 1 2 funcref));
    const wm_extern_type *type = wm_compiler_type(other->compiler, WM_EXTERN_MEMORY, 0);
    wm_memory *memory = NULL;
    wm_view view = {(uint8_t *)other->memory.data + 1, 1};
    EXPECT_ERROR(wm_memory_attach(store, type, &view, false, NULL, NULL, &memory),
                 WM_ERROR_ARGUMENT, "size of 1 bytes");
    view.size = (uint64_t)3 * WASM_PAGE;
    EXPECT_ERROR(wm_memory_attach(store, type, &view, false, NULL, NULL, &memory),
                 WM_ERROR_ARGUMENT, "size of 196608 bytes");
    view.size = WASM_PAGE;
    EXPECT_ERROR(wm_memory_attach(store, type, &view, true, NULL, NULL, &memory), WM_ERROR_ARGUMENT,
                 "guarded");
    type = wm_compiler_type(other->compiler, WM_EXTERN_TABLE, 0);
    view = (wm_view){other->table.data, 3};
    EXPECT_ERROR(wm_table_attach(store, type, &view, NULL, NULL, &(wm_table *){0}),
                 WM_ERROR_ARGUMENT, "3 elements");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(attaching_initializes_nothing),
        ENGINE_TEST(a_memory_moves_when_either_side_grows_it),
        ENGINE_TEST(the_same_without_signals),
        ENGINE_TEST(a_guarded_memory_grows_in_place),
        ENGINE_TEST(code_that_needs_guards_gets_no_memory_without),
        ENGINE_TEST(an_ordinary_instance_imports_the_engines_state),
        ENGINE_TEST(both_sides_change_a_table),
        ENGINE_TEST(both_sides_drop_segments),
        ENGINE_TEST(the_collector_moves_the_engines_references),
        ENGINE_TEST(an_imported_constant_is_not_copied),
        ENGINE_TEST(items_and_types_go_by_index),
        ENGINE_TEST(wrong_state_is_refused),
        ENGINE_TEST(an_impossible_view_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
