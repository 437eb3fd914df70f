// With automatic bounds, guests go on running and stay confined when guards cannot be had.
#include <stdlib.h>
#include <sys/resource.h>

#include "runtime/instance/instance.h"
#include "runtime/instance/memory.h"
#include "test/unit/support/guest.h"
#include "test/unit/support/process.h"

#define GIBIBYTES(count) ((size_t)(count) << 30)

#ifdef UNDER_QEMU
static const size_t small_space = GIBIBYTES(10);
static const size_t room_for_the_host = 1 << 20; // it does not tell how much is left
static const int store_count = 20;
#else
static const size_t small_space = GIBIBYTES(512); // 39 bits
static const size_t room_for_the_host = GIBIBYTES(16);
static const int store_count = 2000;
#endif

enum {
    PAGE_SIZE_OF_WASM = 65536
};

#define ACCESSES \
    WAT((func (export "load") (param i32) (result i32) (i32.load8_u (local.get 0)))  \
        (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))  \
        (data (i32.const 1) "*"))

static const char defining_text[] = "(memory (export \"memory\") 1)" ACCESSES;
static const char importing_text[] = "(import \"host\" \"memory\" (memory 1))" ACCESSES;

static void use_up_all_but(size_t size) {
    Reservation hole;
    Reservation filler;
    assert_true(pages_reserve(&hole, size));
    for (size_t piece = (size_t)1 << 47; piece >= GIBIBYTES(1); piece /= 2) {
        while (pages_reserve(&filler, piece)) {
        }
    }
    pages_release(hole);
}

static bool has_explicit_bounds(const wm_instance *instance) {
    bool is_explicit = instance->module->layout->memory_styles[0] == MEMORY_EXPLICIT;
    BoundsMode bounds = compiled_module_options(instance->module->compiled)->bounds;
    assert_int_equal(is_explicit, bounds == BOUNDS_EXPLICIT);
    return is_explicit;
}

static wm_instance *run_checked(wm_store *store, wm_module *module, wm_memory *memory) {
    wm_instance *instance = NULL;
    wm_extern *import = wm_memory_extern(memory);
    EXPECT_OK(wm_instance_new(store, module, &import, memory != NULL, &instance));
    assert_ptr_equal(wm_instance_module(instance), module);
    int32_t pages = guest_result(instance, "grow", 1) + 1;
    assert_int_equal(guest_result(instance, "load", 1), '*');
    assert_int_equal(guest_result(instance, "load", pages * PAGE_SIZE_OF_WASM - 1), 0);
    EXPECT_TRAP(guest_call(instance, "load", pages * PAGE_SIZE_OF_WASM),
                WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    return instance;
}

static wm_instance *run_in_new_store(const Guest *guest, wm_module *module) {
    wm_store *store = NULL;
    EXPECT_OK(wm_store_new(guest->engine, &store));
    return run_checked(store, module, NULL);
}

static void make_many_stores(const Guest *guest) {
    wm_module *module = guest_compile(guest, defining_text);
    wm_instance *first = run_in_new_store(guest, module);
    assert_false(has_explicit_bounds(first));
    assert_null(module->twin);
    wm_instance *last = NULL;
    for (int index = 0; index < store_count; index++) {
        last = run_in_new_store(guest, module);
    }
    assert_true(has_explicit_bounds(last));
    assert_ptr_equal(run_in_new_store(guest, module)->module, last->module);
    Reservation for_the_host;
    assert_true(pages_reserve(&for_the_host, room_for_the_host));
}

static void fill_small_space(void *guest) {
    use_up_all_but(small_space);
    make_many_stores(guest);
}

static void guards_leave_room_in_a_small_address_space(void **state) {
    run_in_child(fill_small_space, *state);
}

static void import_unguarded_memories(void *data) {
    Guest *guest = data;
    wm_module *importer = guest_compile(guest, importing_text);
    wm_module *definer = guest_compile(guest, defining_text);
    wm_memory *guarded = NULL;
    wm_memory *unguarded = NULL;
    EXPECT_OK(wm_memory_new(guest->store, 1, WM_UNLIMITED, 0, &guarded));
    use_up_all_but(GIBIBYTES(2));
    EXPECT_OK(wm_memory_new(guest->store, 1, WM_UNLIMITED, 0, &unguarded));
    assert_true(has_explicit_bounds(run_checked(guest->store, importer, unguarded)));
    assert_false(has_explicit_bounds(run_checked(guest->store, importer, guarded)));
    wm_memory *exported = wm_instance_memory(run_checked(guest->store, definer, NULL), "memory");
    assert_true(has_explicit_bounds(run_checked(guest->store, importer, exported)));

    // Only the second memory lacks guards, and then the only one is shared.
    EXPECT_OK(wm_linker_define(guest->linker, "host", "memory", wm_memory_extern(guarded)));
    LOAD_WAT(guest, (import "host" "memory" (memory 1)) (memory 1)
             (func (export "load") (param i32) (result i32) (i32.load8_u 1 (local.get 0))));
    assert_true(has_explicit_bounds(guest->instance));
    EXPECT_TRAP(guest_call(guest->instance, "load", PAGE_SIZE_OF_WASM),
                WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    wm_module *sharer = guest_compile(guest, "(memory 1 65536 shared)" ACCESSES);
    assert_true(has_explicit_bounds(run_in_new_store(guest, sharer)));
}

static void code_follows_the_memories_that_it_is_given(void **state) {
    run_in_child(import_unguarded_memories, *state);
}

static void load_compiled_file(void *data) {
    Guest *guest = data;
    uint8_t *file = NULL;
    size_t size = 0;
    wm_config_set_metered(guest->config, true);
    guest_restart(guest);
    EXPECT_OK(wm_module_serialize(guest_compile(guest, defining_text), &file, &size));
    wm_config_set_metered(guest->config, false);
    guest_restart(guest);
    wm_module *module = NULL;
    EXPECT_OK(wm_module_deserialize(guest->engine, file, size, &module));
    use_up_all_but(GIBIBYTES(2));
    wm_instance *instance = run_checked(guest->store, module, NULL);
    assert_true(has_explicit_bounds(instance));
    wm_store_set_fuel(guest->store, 0);
    EXPECT_TRAP(guest_call(instance, "load", 0), WM_TRAP_OUT_OF_FUEL);
}

static void a_compiled_file_falls_back_and_stays_metered(void **state) {
    run_in_child(load_compiled_file, *state);
}

static void start_in_used_space(void *data) {
    Guest *guest = data;
    use_up_all_but(GIBIBYTES(2));
    wm_config_set_lazy(guest->config, true);
    guest_restart(guest);
    wm_module *module = guest_compile(guest, defining_text);
    assert_true(has_explicit_bounds(run_in_new_store(guest, module)));
#ifndef UNDER_QEMU
    assert_null(module->twin);
#endif

    wm_config_set_bounds(guest->config, WM_BOUNDS_GUARD);
    guest_restart(guest);
    EXPECT_ERROR(guest_instantiate(guest, defining_text), WM_ERROR_OUT_OF_MEMORY, "address space");
}

static void an_engine_starts_without_guards_unless_it_insists(void **state) {
    run_in_child(start_in_used_space, *state);
}

#ifdef PLAIN_BUILD
// The pool alone holds more than the limit by then.
static void lower_limit(void *guest) {
    wm_module *module = guest_compile(guest, defining_text);
    wm_store_free(instance_store(run_in_new_store(guest, module)));
#ifdef __GLIBC__
    rlim_t limit = GIBIBYTES(1);
#else
    rlim_t limit = GIBIBYTES(5); // musl's malloc keeps nothing spare, and fails while it is passed
#endif
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    for (int index = 0; index < 10; index++) {
        assert_true(has_explicit_bounds(run_in_new_store(guest, module)));
    }
}

static void the_limit_is_lowered_afterwards(void **state) {
    run_in_child(lower_limit, *state);
}

static void fill_high_limit(void *guest) {
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){small_space, small_space}), 0);
    make_many_stores(guest);
}

static void guards_leave_room_under_a_high_limit(void **state) {
    run_in_child(fill_high_limit, *state);
}

static wm_module *compile_repeated(const Guest *guest, const char *field, int count) {
    char *text = calloc(count * strlen(field) + 1, 1);
    for (char *end = text; count-- > 0;) {
        end = stpcpy(end, field);
    }
    return guest_compile(guest, text);
}

// The stores stay. Gives how many of them got their instance.
static int fill_stores(const Guest *guest, const char *field, int count, int stores) {
    wm_module *module = compile_repeated(guest, field, count);
    int made = 0;
    for (int index = 0; index < stores; index++) {
        wm_store *store = NULL;
        wm_instance *instance = NULL;
        EXPECT_OK(wm_store_new(guest->engine, &store));
        wm_error *error = wm_instance_new(store, module, NULL, 0, &instance);
        made += error == NULL;
        wm_error_free(error);
    }
    return made;
}

// Gives an instance of a plain module.
static wm_instance *expect_others_to_work(const Guest *guest) {
    Reservation for_the_host;
    assert_true(pages_reserve(&for_the_host, GIBIBYTES(8)));
    pages_release(for_the_host);
    run_in_new_store(guest, guest_compile(guest, "(memory 1 100 shared)" ACCESSES));
    return run_in_new_store(guest, guest_compile(guest, defining_text));
}

static void define_many_memories(void *guest) {
    assert_int_equal(fill_stores(guest, "(memory i64 0 0x100000000 shared)", 100, 25), 25);
    assert_int_equal(fill_stores(guest, "(memory 1 65536 shared)", 100, 350), 350);
    assert_int_equal(fill_stores(guest, "(memory 0)", 100, 350), 350);
    assert_int_equal(fill_stores(guest, "(memory i64 0 0x100000000 shared)", 8, 400), 400);
    assert_false(has_explicit_bounds(expect_others_to_work(guest)));
}

static void empty_memories_leave_room_for_others(void **state) {
    run_in_child(define_many_memories, *state);
}

static void fill_low_limit(void *data) {
    Guest *guest = data;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){GIBIBYTES(64), GIBIBYTES(64)}), 0);
    guest_restart(guest);
    assert_int_equal(fill_stores(guest, "(memory i64 0 0x100000000 shared)", 1, 100), 100);
    Reservation for_the_host;
    assert_true(pages_reserve(&for_the_host, GIBIBYTES(8)));
    run_in_new_store(guest, guest_compile(guest, defining_text));
}

static void shared_memories_leave_room_under_a_low_limit(void **state) {
    run_in_child(fill_low_limit, *state);
}

static void define_untouched_storage(void *data) {
    Guest *guest = data;
    use_up_all_but(GIBIBYTES(40));
    assert_in_range(fill_stores(guest, "(memory i64 0x10000)", 1, 20), 1, 19);
    assert_in_range(fill_stores(guest, "(table 10000000 funcref)", 1, 200), 0, 199);
    wm_config_set_bounds(guest->config, WM_BOUNDS_GUARD);
    guest_restart(guest);
    assert_int_equal(fill_stores(guest, "(memory 0)", 1, 20), 0);
    wm_config_set_bounds(guest->config, WM_BOUNDS_AUTOMATIC);
    guest_restart(guest);
    expect_others_to_work(guest);
}

static void large_stores_leave_the_last_addresses(void **state) {
    run_in_child(define_untouched_storage, *state);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(guards_leave_room_in_a_small_address_space),
        GUEST_TEST(code_follows_the_memories_that_it_is_given),
        GUEST_TEST(a_compiled_file_falls_back_and_stays_metered),
        GUEST_TEST(an_engine_starts_without_guards_unless_it_insists),
#ifdef PLAIN_BUILD
        GUEST_TEST(the_limit_is_lowered_afterwards),
        GUEST_TEST(guards_leave_room_under_a_high_limit),
        GUEST_TEST(empty_memories_leave_room_for_others),
        GUEST_TEST(shared_memories_leave_room_under_a_low_limit),
        GUEST_TEST(large_stores_leave_the_last_addresses),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
