// The standard C API, wasm.h, used as a client would.

#include <stdio.h>

#include "test/unit/support/guest.h"
#include "wasm.h"

// The layout that programs built against the standard's own header rely on.
_Static_assert(sizeof(wasm_val_t) == 16 && offsetof(wasm_val_t, of) == 8, "value layout");
_Static_assert(offsetof(wasm_byte_vec_t, data) == 8 && sizeof(wasm_limits_t) == 8, "vector layout");
_Static_assert(WASM_F64 == 3 && WASM_FUNCREF == 129 && WASM_EXTERN_MEMORY == 3, "kind numbers");

typedef struct Fixture {
    wasm_engine_t *engine;
    wasm_store_t *store;
    wasm_extern_vec_t exports; // of the latest instance
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = test_calloc(1, sizeof *fixture);
    fixture->engine = wasm_engine_new_with_config(wasm_config_new());
    fixture->store = wasm_store_new(fixture->engine);
    *state = fixture;
    return fixture->store != NULL ? 0 : -1;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    wasm_store_delete(fixture->store);
    wasm_extern_vec_delete(&fixture->exports);
    wasm_engine_delete(fixture->engine);
    test_free(fixture);
    return 0;
}

static wasm_module_t *compile(const Fixture *fixture, const char *text) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    EXPECT_OK(wm_text_to_binary(text, strlen(text), &bytes, &size));
    wasm_byte_vec_t binary = {size, (wasm_byte_t *)bytes};
    wasm_module_t *module = wasm_module_new(fixture->store, &binary);
    assert_int_equal(wasm_module_validate(fixture->store, &binary), module != NULL);
    wm_buffer_free(bytes);
    return module;
}

// Takes over the module. `import` may be null.
static wasm_trap_t *instantiate(Fixture *fixture, wasm_module_t *module, wasm_extern_t *import) {
    wasm_extern_vec_t imports = {import != NULL, &import};
    wasm_trap_t *trap = NULL;
    wasm_instance_t *instance = wasm_instance_new(fixture->store, module, &imports, &trap);
    assert_int_equal(instance == NULL, trap != NULL);
    if (instance != NULL) {
        wasm_extern_vec_delete(&fixture->exports);
        wasm_instance_exports(instance, &fixture->exports);
    }
    wasm_instance_delete(instance);
    wasm_module_delete(module);
    return trap;
}

static void load(Fixture *fixture, const char *text, wasm_extern_t *import) {
    assert_null(instantiate(fixture, compile(fixture, text), import));
}

static wasm_val_t call(const Fixture *fixture, size_t export, wasm_val_t argument) {
    wasm_val_t result = WASM_INIT_VAL;
    wasm_val_vec_t arguments = {1, &argument};
    wasm_val_vec_t results = {1, &result};
    assert_null(
        wasm_func_call(wasm_extern_as_func(fixture->exports.data[export]), &arguments, &results));
    return result;
}

// Takes over the trap.
static void expect_trap(wasm_trap_t *trap, const char *words) {
    assert_non_null(trap);
    wasm_message_t message;
    wasm_trap_message(trap, &message);
    assert_int_equal(message.size, strlen(message.data) + 1);
    assert_non_null(strstr(message.data, words));
    wasm_name_delete(&message);
    wasm_trap_delete(trap);
}

static wasm_func_t *new_func(const Fixture *fixture, wasm_functype_t *type,
                             wasm_func_callback_with_env_t callback, void *env) {
    wasm_func_t *func = wasm_func_new_with_env(fixture->store, type, callback, env, NULL);
    wasm_functype_delete(type);
    return func;
}

static void count_call(void *counter) {
    ++*(int *)counter;
}

static wasm_trap_t *halve(void *store, const wasm_val_vec_t *arguments, wasm_val_vec_t *results) {
    if (arguments->data[0].of.i32 < 0) {
        wasm_message_t message = {sizeof "negative %s" - 1, "negative %s"};
        return wasm_trap_new(store, &message);
    }
    results->data[0].of.f64 = arguments->data[0].of.i32 / 2.0;
    return NULL;
}

static void calls_and_traps_cross_in_both_directions(void **state) {
    Fixture *fixture = *state;
    wasm_func_t *host =
        new_func(fixture, wasm_functype_new_1_1(wasm_valtype_new_i32(), wasm_valtype_new_f64()),
                 halve, fixture->store);
    load(fixture,
         "(import \"\" \"\" (func $halve (param i32) (result f64)))"
         "(func (export \"f\") (param i32) (result f64) (f64.neg (call $halve (local.get 0))))"
         "(export \"again\" (func $halve)) (func (export \"v\") (result v128) (v128.const i64x2 0 "
         "0))",
         wasm_func_as_extern(host));
    wasm_val_t result = call(fixture, 0, (wasm_val_t)WASM_I32_VAL(5));
    assert_true(result.kind == WASM_F64 && result.of.f64 == -2.5);
    assert_true(wasm_extern_same(fixture->exports.data[1], wasm_func_as_extern(host)));

    const wasm_func_t *func = wasm_extern_as_func(fixture->exports.data[0]);
    wasm_val_vec_t results = {1, &result};
    wasm_val_t argument = WASM_I32_VAL(-1);
    wasm_val_vec_t arguments = {1, &argument};
    expect_trap(wasm_func_call(func, &arguments, &results), "negative %s");
    argument.kind = WASM_I64;
    expect_trap(wasm_func_call(func, &arguments, &results), "i32");
    expect_trap(wasm_func_call(func, NULL, &results), "argument");
    expect_trap(wasm_func_call(wasm_extern_as_func(fixture->exports.data[2]), NULL, &results),
                "v128");
    wasm_func_delete(host);
}

static wasm_trap_t *reverse(void *env, const wasm_val_vec_t *arguments, wasm_val_vec_t *results) {
    (void)env;
    for (size_t index = 0; index < results->size; index++) {
        wasm_val_copy(&results->data[index], &arguments->data[arguments->size - 1 - index]);
    }
    return NULL;
}

static void a_call_may_have_many_values(void **state) {
    enum {
        COUNT = 40
    };
    wasm_valtype_vec_t types[2];
    wasm_val_vec_t values[2];
    wasm_valtype_vec_new_uninitialized(&types[0], COUNT);
    wasm_val_vec_new_uninitialized(&values[0], COUNT);
    for (int index = 0; index < COUNT; index++) {
        types[0].data[index] = wasm_valtype_new_i64();
        values[0].data[index] = (wasm_val_t)WASM_I64_VAL(index);
    }
    wasm_valtype_vec_copy(&types[1], &types[0]);
    wasm_val_vec_copy(&values[1], &values[0]);
    wasm_func_t *func = new_func(*state, wasm_functype_new(&types[0], &types[1]), reverse, NULL);
    assert_int_equal(wasm_func_result_arity(func), COUNT);
    assert_null(wasm_func_call(func, &values[0], &values[1]));
    assert_int_equal(values[1].data[0].of.i64, COUNT - 1);
    wasm_val_vec_delete(&values[0]);
    wasm_val_vec_delete(&values[1]);
    wasm_func_delete(func);
}

static void a_failed_instantiation_gives_its_cause_and_frames(void **state) {
    Fixture *fixture = *state;
    assert_null(compile(fixture, "(func (result i32))"));
    expect_trap(instantiate(fixture, compile(fixture, "(import \"a\" \"b\" (func))"), NULL),
                "import");

    wasm_trap_t *trap =
        instantiate(fixture, compile(fixture, "(func) (func nop unreachable) (start 1)"), NULL);
    wasm_frame_vec_t trace;
    wasm_trap_trace(trap, &trace);
    assert_int_equal(trace.size, 1);
    wasm_frame_t *origin = wasm_trap_origin(trap);
    assert_int_equal(wasm_frame_func_index(origin), 1);
    assert_int_equal(wasm_frame_func_offset(origin), 2);
    assert_true(
        wasm_instance_same(wasm_frame_instance(origin), wasm_frame_instance(trace.data[0])));
    wasm_frame_delete(origin);
    wasm_frame_vec_delete(&trace);
    expect_trap(trap, "unreachable");
}

static void imports_and_exports_are_listed_with_their_types(void **state) {
    wasm_module_t *module =
        compile(*state, "(import \"m\" \"t\" (table 1 5 externref)) (memory (export \"memory\") 2)"
                        "(global (export \"g\") (mut f32) (f32.const 0))");
    wasm_importtype_vec_t imports;
    wasm_exporttype_vec_t listed;
    wasm_exporttype_vec_t exports;
    wasm_module_imports(module, &imports);
    wasm_module_exports(module, &listed);
    wasm_module_delete(module);
    wasm_exporttype_vec_copy(&exports, &listed);
    wasm_exporttype_vec_delete(&listed);

    assert_true(imports.size == 1 && exports.size == 2);
    assert_memory_equal(wasm_importtype_module(imports.data[0])->data, "m", 1);
    const wasm_externtype_t *type = wasm_importtype_type(imports.data[0]);
    assert_null(wasm_externtype_as_functype_const(type));
    const wasm_tabletype_t *table = wasm_externtype_as_tabletype_const(type);
    assert_int_equal(wasm_valtype_kind(wasm_tabletype_element(table)), WASM_EXTERNREF);
    assert_int_equal(wasm_tabletype_limits(table)->max, 5);

    assert_int_equal(wasm_exporttype_name(exports.data[0])->size, strlen("memory"));
    const wasm_limits_t *limits = wasm_memorytype_limits(
        wasm_externtype_as_memorytype_const(wasm_exporttype_type(exports.data[0])));
    assert_true(limits->min == 2 && limits->max == wasm_limits_max_default);
    const wasm_globaltype_t *global =
        wasm_externtype_as_globaltype_const(wasm_exporttype_type(exports.data[1]));
    assert_int_equal(wasm_globaltype_mutability(global), WASM_VAR);
    assert_int_equal(wasm_valtype_kind(wasm_globaltype_content(global)), WASM_F32);
    wasm_importtype_vec_delete(&imports);
    wasm_exporttype_vec_delete(&exports);
}

static void the_host_shares_a_memory_and_a_global_with_the_guest(void **state) {
    Fixture *fixture = *state;
    wasm_memorytype_t *type = wasm_memorytype_new(&(wasm_limits_t){1, 2});
    wasm_memory_t *memory = wasm_memory_new(fixture->store, type);
    load(fixture,
         "(import \"\" \"\" (memory 1)) (global $g (export \"g\") (mut i32) (i32.const 0))"
         "(func (export \"f\") (param i32) (result i32) (i32.add (global.get $g) (i32.load "
         "(local.get 0))))",
         wasm_memory_as_extern(memory));
    assert_true(wasm_memory_grow(memory, 1));
    assert_false(wasm_memory_grow(memory, 1));
    assert_int_equal(wasm_memory_data_size(memory), wasm_memory_size(memory) * MEMORY_PAGE_SIZE);
    wasm_memory_data(memory)[MEMORY_PAGE_SIZE] = 40;

    wasm_global_t *global = wasm_extern_as_global(fixture->exports.data[0]);
    wasm_global_set(global, &(wasm_val_t)WASM_I32_VAL(2));
    wasm_global_set(global, &(wasm_val_t)WASM_F32_VAL(7));
    assert_int_equal(call(fixture, 1, (wasm_val_t)WASM_I32_VAL(MEMORY_PAGE_SIZE)).of.i32, 42);
    wasm_memory_delete(memory);
    wasm_memorytype_delete(type);
}

static void a_table_holds_functions_by_identity(void **state) {
    Fixture *fixture = *state;
    load(fixture, "(func (export \"f\"))", NULL);
    wasm_ref_t *func = wasm_extern_as_ref(fixture->exports.data[0]);
    wasm_tabletype_t *type = wasm_tabletype_new(wasm_valtype_new_funcref(), &(wasm_limits_t){1, 3});
    wasm_table_t *table = wasm_table_new(fixture->store, type, NULL);
    assert_true(wasm_table_grow(table, 2, func));
    assert_false(wasm_table_grow(table, 1, NULL));
    assert_false(wasm_table_set(table, wasm_table_size(table), func));
    assert_false(wasm_table_set(table, 0, wasm_table_as_ref(table)));
    assert_null(wasm_table_get(table, 0));
    wasm_ref_t *element = wasm_table_get(table, 2);
    assert_true(wasm_ref_same(element, func));
    assert_null(wasm_ref_as_memory(element));
    wasm_ref_delete(element);
    wasm_table_delete(table);
    wasm_tabletype_delete(type);
}

static void host_info_lasts_while_the_guest_holds_its_object(void **state) {
    Fixture *fixture = *state;
    load(fixture,
         "(global $g (export \"g\") (mut externref) (ref.null extern))"
         "(func (export \"swap\") (param externref) (result externref) (global.get $g) (global.set "
         "$g (local.get 0)))",
         NULL);
    int finalized = 0;
    wasm_ref_t *foreign = wasm_foreign_as_ref(wasm_foreign_new(fixture->store));
    wasm_ref_set_host_info_with_finalizer(foreign, &finalized, count_call);
    assert_null(call(fixture, 1, (wasm_val_t)WASM_REF_VAL(foreign)).of.ref);
    wasm_ref_delete(foreign);
    EXPECT_OK(wm_store_collect(wm_store_from_standard(fixture->store)));

    wasm_val_t held = call(fixture, 1, (wasm_val_t)WASM_REF_VAL(NULL));
    assert_ptr_equal(wasm_ref_get_host_info(held.of.ref), &finalized);
    wasm_val_delete(&held);
    assert_int_equal(finalized, 0);
    EXPECT_OK(wm_store_collect(wm_store_from_standard(fixture->store)));
    assert_int_equal(finalized, 1);
}

static void objects_of_the_guest_pass_through_the_host(void **state) {
    Fixture *fixture = *state;
    load(fixture,
         "(type $box (struct (field i32)))"
         "(func (export \"box\") (param i32) (result (ref $box)) (struct.new $box (local.get 0)))"
         "(func (export \"open\") (param (ref $box)) (result i32) (struct.get $box 0 (local.get "
         "0)))",
         NULL);
    wasm_val_t box = call(fixture, 0, (wasm_val_t)WASM_I32_VAL(7));
    assert_int_equal(call(fixture, 1, box).of.i32, 7);
    wasm_store_delete(fixture->store);
    fixture->store = NULL;
    wasm_val_delete(&box);
}

static void a_module_moves_between_stores_shared_or_serialized(void **state) {
    Fixture *fixture = *state;
    wasm_module_t *module =
        compile(fixture, "(func (export \"f\") (param i32) (result i32) (i32.clz (local.get 0)))");
    wasm_shared_module_t *shared = wasm_module_share(module);
    wasm_byte_vec_t bytes;
    wasm_module_serialize(module, &bytes);
    wasm_store_delete(fixture->store);
    wasm_module_delete(module);

    fixture->store = wasm_store_new(fixture->engine);
    assert_null(instantiate(fixture, wasm_module_obtain(fixture->store, shared), NULL));
    assert_int_equal(call(fixture, 0, (wasm_val_t)WASM_I32_VAL(1)).of.i32, 31);
    assert_null(instantiate(fixture, wasm_module_deserialize(fixture->store, &bytes), NULL));
    assert_int_equal(call(fixture, 0, (wasm_val_t)WASM_I32_VAL(2)).of.i32, 30);
    bytes.size /= 2;
    assert_null(wasm_module_deserialize(fixture->store, &bytes));
    wasm_byte_vec_delete(&bytes);
    wasm_shared_module_delete(shared);
}

static void deleting_a_store_runs_its_finalizers(void **state) {
    Fixture *fixture = *state;
    int finalized = 0;
    wasm_functype_t *type = wasm_functype_new_0_0();
    wasm_func_t *func =
        wasm_func_new_with_env(fixture->store, type, reverse, &finalized, count_call);
    wasm_func_set_host_info_with_finalizer(func, &finalized, count_call);
    wasm_func_delete(func);
    wasm_functype_delete(type);
    assert_int_equal(finalized, 0);
    wasm_store_delete(fixture->store);
    fixture->store = NULL;
    assert_int_equal(finalized, 2);
}

static void a_tag_type_holds_a_function_type(void **state) {
    wasm_module_t *module = compile(*state, "(tag (export \"t\") (param i64 f32))");
    wasm_exporttype_vec_t exports;
    wasm_module_exports(module, &exports);
    const wasm_externtype_t *type = wasm_exporttype_type(exports.data[0]);
    assert_null(wasm_externtype_as_functype_const(type));
    wasm_tagtype_t *tags[] = {wasm_tagtype_copy(wasm_externtype_as_tagtype_const(type)),
                              wasm_tagtype_new(wasm_functype_new_1_0(wasm_valtype_new_i32()))};
    wasm_exporttype_vec_delete(&exports);
    wasm_module_delete(module);

    wasm_tagtype_vec_t first;
    wasm_tagtype_vec_t copy;
    wasm_tagtype_vec_new(&first, 2, tags);
    wasm_tagtype_vec_copy(&copy, &first);
    wasm_tagtype_vec_delete(&first);
    const wasm_functype_t *functype = wasm_tagtype_functype(copy.data[0]);
    assert_int_equal(wasm_externtype_kind(wasm_functype_as_externtype_const(functype)),
                     WASM_EXTERN_FUNC);
    assert_int_equal(wasm_valtype_kind(wasm_functype_params(functype)->data[1]), WASM_F32);
    assert_int_equal(wasm_functype_params(wasm_tagtype_functype(copy.data[1]))->size, 1);
    assert_int_equal(wasm_externtype_kind(wasm_tagtype_as_externtype(copy.data[1])),
                     WASM_EXTERN_TAG);
    wasm_tagtype_vec_delete(&copy);
}

// ---- Reclaiming ---------------------------------------------------------------------------------

enum {
    PAGE = 65536
};

static uint64_t bytes_used(const Fixture *fixture) {
    return wm_store_bytes_used(wm_store_from_standard(fixture->store));
}

static void collect(const Fixture *fixture) {
    EXPECT_OK(wm_store_collect(wm_store_from_standard(fixture->store)));
}

// Keeps no handle. `freed` counts when the instance goes. `import` may be null.
static void load_and_drop(const Fixture *fixture, const char *text, wasm_extern_t *import,
                          int *freed) {
    wasm_module_t *module = compile(fixture, text);
    wasm_extern_vec_t imports = {import != NULL, &import};
    wasm_instance_t *instance = wasm_instance_new(fixture->store, module, &imports, NULL);
    assert_non_null(instance);
    wasm_instance_set_host_info_with_finalizer(instance, freed, count_call);
    wasm_instance_delete(instance);
    wasm_module_delete(module);
}

// The limit would soon end this if they stayed.
static void instances_and_externs_come_and_go_without_end(void **state) {
    Fixture *fixture = *state;
    wm_store_set_limit(wm_store_from_standard(fixture->store), WM_LIMIT_TOTAL_BYTES, 4 * PAGE);
    wasm_module_t *module =
        compile(fixture, "(import \"\" \"\" (func)) (import \"\" \"\" (memory 1)) (memory 1)"
                         "(table funcref (elem 1)) (func (export \"f\") (param i32) (result i32)"
                         "(i32.store 1 (i32.const 0) (local.get 0)) (i32.load 1 (i32.const 0)))");
    wasm_functype_t *functype = wasm_functype_new_0_0();
    wasm_memorytype_t *memorytype = wasm_memorytype_new(&(wasm_limits_t){1, 1});
    int freed = 0;
    const int rounds = 200;
    for (int round = 0; round < rounds; round++) {
        wasm_extern_t *items[] = {
            wasm_func_as_extern(
                wasm_func_new_with_env(fixture->store, functype, reverse, &freed, count_call)),
            wasm_memory_as_extern(wasm_memory_new(fixture->store, memorytype))};
        wasm_extern_vec_t imports;
        wasm_extern_vec_new(&imports, 2, items);
        wasm_instance_t *instance = wasm_instance_new(fixture->store, module, &imports, NULL);
        assert_non_null(instance);
        wasm_instance_exports(instance, &fixture->exports);
        wasm_instance_delete(instance);
        wasm_extern_vec_delete(&imports);
        collect(fixture);
        assert_int_equal(call(fixture, 0, (wasm_val_t)WASM_I32_VAL(round)).of.i32, round);
        wasm_extern_vec_delete(&fixture->exports);
    }
    assert_int_equal(freed, rounds - 1);
    for (int round = 0; round < rounds; round++) {
        load_and_drop(fixture, "(memory 3)", NULL, &freed);
    }
    collect(fixture);
    assert_int_equal(freed, 2 * rounds);
    assert_int_equal(bytes_used(fixture), 0);
    wasm_memorytype_delete(memorytype);
    wasm_functype_delete(functype);
    wasm_module_delete(module);
}

// The first module keeps a function of the second in some way, calls it, and lets go of it.
static void an_instance_stays_while_a_guest_can_reach_it(void **state) {
    static const char *const ways[][3] = {
        {"(table.set (i32.const 0) (local.get 0))", "(table.get (i32.const 0))",
         "(table.set (i32.const 0) (ref.null $f))"},
        {"(global.set $any (struct.new $box (array.new_fixed $list 1 (local.get 0))))",
         "(array.get $list (struct.get $box 0 (ref.cast (ref $box) (global.get $any)))"
         "(i32.const 0))",
         "(global.set $any (ref.null any))"},
        {"(global.set $function (local.get 0))", "(global.get $function)",
         "(global.set $function (ref.null $f))"},
    };
    Fixture *fixture = *state;
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        char text[1000];
        snprintf(text, sizeof text,
                 "(type $f (func (result i32))) (type $list (array (ref null $f)))"
                 "(type $box (struct (field (ref $list)))) (table 1 (ref null $f))"
                 "(global $any (mut anyref) (ref.null any))"
                 "(global $function (mut (ref null $f)) (ref.null $f))"
                 "(func (export \"keep\") (param (ref null $f)) %s)"
                 "(func (export \"use\") (param i32) (result i32) (call_ref $f %s))"
                 "(func (export \"drop\") (param i32) %s)",
                 ways[way][0], ways[way][1], ways[way][2]);
        load(fixture, text, NULL);
        int freed = 0;
        load_and_drop(
            fixture,
            "(type $f (func (result i32))) (import \"\" \"\" (func (param (ref null $f))))"
            "(type $own (struct (field (ref $f))))"
            "(global (ref $own) (struct.new $own (ref.func 1)))"
            "(memory (data \"*\")) (func (type $f) (i32.load8_u (i32.const 0)))"
            "(func (call 0 (ref.func 1))) (start 2)",
            fixture->exports.data[0], &freed);
        collect(fixture);
        assert_int_equal(freed, 0);
        assert_int_equal(call(fixture, 1, (wasm_val_t)WASM_I32_VAL(0)).of.i32, '*');
        call(fixture, 2, (wasm_val_t)WASM_I32_VAL(0));
        collect(fixture);
        assert_int_equal(freed, 1);
    }
}

typedef struct Nursery {
    Fixture *fixture;
    int freed;
} Nursery;

// Gives a function of a new instance, which only the guest then holds.
static wasm_trap_t *spawn(void *data, const wasm_val_vec_t *arguments, wasm_val_vec_t *results) {
    (void)arguments;
    Nursery *nursery = data;
    wasm_module_t *module = compile(nursery->fixture, "(memory (data \"*\")) (func (export \"f\")"
                                                      "(result i32) (i32.load8_u (i32.const 0)))");
    wasm_instance_t *instance = wasm_instance_new(nursery->fixture->store, module, NULL, NULL);
    wasm_instance_set_host_info_with_finalizer(instance, &nursery->freed, count_call);
    wasm_extern_vec_t exports;
    wasm_instance_exports(instance, &exports);
    results->data[0].of.ref = wasm_ref_copy(wasm_extern_as_ref(exports.data[0]));
    wasm_extern_vec_delete(&exports);
    wasm_instance_delete(instance);
    wasm_module_delete(module);
    collect(nursery->fixture);
    return NULL;
}

static void a_waiting_guest_keeps_only_what_it_holds(void **state) {
    Nursery nursery = {*state, 0};
    wasm_func_t *host =
        new_func(*state, wasm_functype_new_0_1(wasm_valtype_new_funcref()), spawn, &nursery);
    load(*state,
         "(type $f (func (result i32))) (import \"\" \"\" (func $spawn (result funcref)))"
         "(func (export \"run\") (param $count i32) (result i32) (local $first funcref)"
         "  (local.set $first (call $spawn))"
         "  (loop (drop (call $spawn))"
         "    (br_if 0 (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))"
         "  (call_ref $f (ref.cast (ref $f) (local.get $first))))",
         wasm_func_as_extern(host));
    wasm_func_delete(host);
    assert_int_equal(call(*state, 0, (wasm_val_t)WASM_I32_VAL(20)).of.i32, '*');
    assert_int_equal(nursery.freed, 19);
    collect(*state);
    assert_int_equal(nursery.freed, 21);
}

static void a_trap_keeps_its_frames_but_a_cycle_keeps_nothing(void **state) {
    Fixture *fixture = *state;
    wasm_trap_t *trap =
        instantiate(fixture, compile(fixture, "(memory 1) (func unreachable) (start 0)"), NULL);
    collect(fixture);
    assert_int_equal(bytes_used(fixture), PAGE);
    wasm_trap_delete(trap);
    collect(fixture);
    assert_int_equal(bytes_used(fixture), 0);

    load(fixture, "(global (export \"g\") (mut externref) (ref.null extern))", NULL);
    wasm_extern_t *global = fixture->exports.data[0];
    int freed = 0;
    wasm_extern_set_host_info_with_finalizer(global, &freed, count_call);
    wasm_global_set(wasm_extern_as_global(global),
                    &(wasm_val_t)WASM_REF_VAL(wasm_extern_as_ref(global)));
    wasm_extern_vec_delete(&fixture->exports);
    collect(fixture);
    assert_int_equal(freed, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(calls_and_traps_cross_in_both_directions),
        TEST(a_call_may_have_many_values),
        TEST(a_failed_instantiation_gives_its_cause_and_frames),
        TEST(imports_and_exports_are_listed_with_their_types),
        TEST(the_host_shares_a_memory_and_a_global_with_the_guest),
        TEST(a_table_holds_functions_by_identity),
        TEST(host_info_lasts_while_the_guest_holds_its_object),
        TEST(objects_of_the_guest_pass_through_the_host),
        TEST(a_module_moves_between_stores_shared_or_serialized),
        TEST(deleting_a_store_runs_its_finalizers),
        TEST(a_tag_type_holds_a_function_type),
        TEST(instances_and_externs_come_and_go_without_end),
        TEST(an_instance_stays_while_a_guest_can_reach_it),
        TEST(a_waiting_guest_keeps_only_what_it_holds),
        TEST(a_trap_keeps_its_frames_but_a_cycle_keeps_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
