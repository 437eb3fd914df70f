// What a module makes the host do obeys fuel and interruption: bulk operations, instantiation,
// waits and WASI calls.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/execute/call.h"
#include "test/unit/support/guest.h"

enum {
    PLENTY = 100000000,
    MILLISECOND = 1000000,
};

static void restart_metered(Guest *guest) {
    wm_config_set_metered(guest->config, true);
    wm_config_set_verify(guest->config, true);
    guest_restart(guest);
}

static uint64_t fuel_of_call(const Guest *guest, const char *name, int32_t argument) {
    wm_store_set_fuel(guest->store, PLENTY);
    EXPECT_OK(guest_call(guest->instance, name, argument));
    return PLENTY - wm_store_fuel(guest->store);
}

// The documented rule, written out a second time.
static uint64_t price(uint64_t bytes) {
    return bytes <= 256 ? 0 : (bytes - 256) / 8;
}

#define TIMES_10(text) text text text text text text text text text text
#define TIMES_100(text) TIMES_10(TIMES_10(text))

// ---- Bulk operations ----------------------------------------------------------------------------

static const char bulk_text[] = WAT(
    (type $bytes (array (mut i8)))
    (type $words (array (mut i32)))
    (type $references (array (mut anyref)))
    (type $functions (array (mut funcref)))
    (memory 1)
    (table $table 100 funcref)
    (global $bytes (ref $bytes) (array.new_default $bytes (i32.const 1000)))
    (global $words (ref $words) (array.new_default $words (i32.const 1000)))
    (global $references (ref $references) (array.new_default $references (i32.const 1000)))
    (global $functions (ref $functions) (array.new_default $functions (i32.const 1000)))
    (func $f)
    (func (export "memory.fill") (param i32) (memory.fill (i32.const 0) (i32.const 1) (local.get 0)))
    (func (export "memory.copy") (param i32) (memory.copy (i32.const 0) (i32.const 1) (local.get 0)))
    (func (export "memory.init") (param i32)
      (memory.init $data (i32.const 0) (i32.const 0) (local.get 0)))
    (func (export "table.fill") (param i32) (table.fill (i32.const 0) (ref.func $f) (local.get 0)))
    (func (export "table.copy") (param i32) (table.copy (i32.const 0) (i32.const 0) (local.get 0)))
    (func (export "table.init") (param i32)
      (table.init $items (i32.const 0) (i32.const 0) (local.get 0)))
    (func (export "table.grow") (param i32) (drop (table.grow (ref.func $f) (local.get 0))))
    (func (export "array.new") (param i32) (drop (array.new $words (i32.const 1) (local.get 0))))
    (func (export "array.new_default") (param i32) (drop (array.new_default $words (local.get 0))))
    (func (export "array.new_data") (param i32)
      (drop (array.new_data $words $data (i32.const 0) (local.get 0))))
    (func (export "array.new_elem") (param i32)
      (drop (array.new_elem $functions $items (i32.const 0) (local.get 0))))
    (func (export "array.init_data") (param i32)
      (array.init_data $words $data (global.get $words) (i32.const 0) (i32.const 0) (local.get 0)))
    (func (export "array.init_elem") (param i32)
      (array.init_elem $functions $items
        (global.get $functions) (i32.const 0) (i32.const 0) (local.get 0)))
    (func (export "fill bytes") (param i32)
      (array.fill $bytes (global.get $bytes) (i32.const 0) (i32.const 1) (local.get 0)))
    (func (export "fill words") (param i32)
      (array.fill $words (global.get $words) (i32.const 0) (i32.const 1) (local.get 0)))
    (func (export "fill references") (param i32)
      (array.fill $references (global.get $references) (i32.const 0) (global.get $bytes)
        (local.get 0)))
    (func (export "copy words") (param i32)
      (array.copy $words $words (global.get $words) (i32.const 0) (global.get $words) (i32.const 0)
        (local.get 0)))
    (func (export "copy references") (param i32)
      (array.copy $references $references (global.get $references) (i32.const 0)
        (global.get $references) (i32.const 0) (local.get 0)))) "(data $data \"" TIMES_100("abcd") "\") (elem $items "
                                                                      "func" TIMES_100(" $f") ")";

static void expect_prices(Guest *guest) {
    static const struct {
        const char *name;
        unsigned element_size;
    } operations[] = {
        {"memory.fill", 1},     {"memory.copy", 1},    {"memory.init", 1},
        {"table.fill", 8},      {"table.copy", 8},     {"table.init", 8},
        {"table.grow", 8},      {"array.new", 4},      {"array.new_default", 4},
        {"array.new_data", 4},  {"array.new_elem", 8}, {"array.init_data", 4},
        {"array.init_elem", 8}, {"fill bytes", 1},     {"fill words", 4},
        {"fill references", 8}, {"copy words", 4},     {"copy references", 8},
    };
    static const unsigned sizes[] = {8, 64, 128, 256, 263, 264, 400};
    restart_metered(guest);
    EXPECT_OK(guest_instantiate(guest, bulk_text));
    for (size_t row = 0; row < COUNT_OF(operations); row++) {
        const char *name = operations[row].name;
        unsigned element_size = operations[row].element_size;
        uint64_t base = fuel_of_call(guest, name, 0);
        for (size_t index = 0; index < COUNT_OF(sizes); index++) {
            unsigned count = sizes[index] / element_size;
            assert_int_equal(fuel_of_call(guest, name, (int32_t)count) - base,
                             price(count * element_size));
        }
        wm_store_set_fuel(guest->store, base + price(400) - 1);
        EXPECT_TRAP(guest_call(guest->instance, name, (int32_t)(400 / element_size)),
                    WM_TRAP_OUT_OF_FUEL);
        assert_int_equal(wm_store_fuel(guest->store), 0);
    }
}

static void bulk_operations_cost_their_size_however_they_are_compiled(void **state) {
    Guest *guest = *state;
    expect_prices(guest);
    wm_config_set_disabled_techniques(guest->config, ~0U);
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    expect_prices(guest);
}

static void a_large_struct_costs_its_size(void **state) {
    Guest *guest = *state;
    restart_metered(guest);
    EXPECT_OK(guest_instantiate(
        guest, "(type (struct (field" TIMES_100(
                   " i64") ")))"
                           "(func (export \"new\") (drop (struct.new_default 0)))"));
    assert_int_equal(fuel_of_call(guest, "new", 0), 2 + price(800));
}

static void what_is_not_done_is_not_paid_for(void **state) {
    Guest *guest = *state;
    restart_metered(guest);
    EXPECT_OK(guest_instantiate(guest, bulk_text));
    wm_store_set_fuel(guest->store, 100);
    EXPECT_TRAP(guest_call(guest->instance, "memory.fill", -1), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    EXPECT_TRAP(guest_call(guest->instance, "table.copy", -1), WM_TRAP_TABLE_OUT_OF_BOUNDS);
    EXPECT_TRAP(guest_call(guest->instance, "fill words", -1), WM_TRAP_ARRAY_OUT_OF_BOUNDS);
    EXPECT_OK(guest_call(guest->instance, "table.grow", -1));

    // Nor is anything done that is not paid for.
    uint64_t bytes = wm_store_bytes_used(guest->store);
    EXPECT_TRAP(guest_call(guest->instance, "array.new", 1 << 28), WM_TRAP_OUT_OF_FUEL);
    wm_store_set_fuel(guest->store, 100);
    EXPECT_TRAP(guest_call(guest->instance, "table.grow", 100000), WM_TRAP_OUT_OF_FUEL);
    assert_int_equal(wm_store_bytes_used(guest->store), bytes);
}

// No guest runs in an interrupted store, so this calls the helpers as its code would.
static void expect_stop(const Guest *guest, Helper helper, const uint64_t arguments[5]) {
    HostResult result =
        helper_functions[helper](&guest->instance->context, arguments[0], arguments[1],
                                 arguments[2], arguments[3], arguments[4]);
    assert_int_equal(result.stop, TRAP_INTERRUPTED);
}

static void long_operations_stop_at_an_interruption(void **state) {
    enum {
        COUNT = 2 * STEP_BYTES / sizeof(uint64_t),
        SIZE = (COUNT - 1) * sizeof(uint64_t),
    };
    Guest *guest = *state;
    LOAD_WAT(guest, (table (export "table") 2000000 externref));
    uint64_t *words = calloc(COUNT, sizeof *words);
    uintptr_t start = (uintptr_t)words;
    wm_store_interrupt(guest->store);
    expect_stop(guest, HELPER_TABLE_FILL, (uint64_t[5]){0, 0, 0, COUNT});
    expect_stop(guest, HELPER_TABLE_COPY, (uint64_t[5]){0, 0, 0, 1, COUNT});
    expect_stop(guest, HELPER_TABLE_GROW, (uint64_t[5]){0, 0, COUNT});
    assert_int_equal(wm_table_size(wm_instance_table(guest->instance, "table")), 2000000);
    expect_stop(guest, HELPER_FILL_BYTES, (uint64_t[5]){start, 1, SIZE});
    expect_stop(guest, HELPER_FILL_REFERENCES, (uint64_t[5]){start, 1, SIZE});
    assert_int_equal(words[COUNT - 2], 0);
    words[COUNT - 1] = 1;
    expect_stop(guest, HELPER_MOVE_BYTES, (uint64_t[5]){start, start + 8, SIZE});
    expect_stop(guest, HELPER_MOVE_REFERENCES, (uint64_t[5]){start, start + 8, SIZE});
    assert_int_equal(words[COUNT - 2], 0);
    free(words);

    // The host's own work goes on.
    EXPECT_OK(wm_table_grow(wm_instance_table(guest->instance, "table"), COUNT, NULL, NULL));
}

// ---- Instantiation ------------------------------------------------------------------------------

static uint64_t fuel_of_instance(const Guest *guest, wm_module *module) {
    wm_instance *instance = NULL;
    wm_store_set_fuel(guest->store, PLENTY);
    EXPECT_OK(wm_instance_new(guest->store, module, NULL, 0, &instance));
    return PLENTY - wm_store_fuel(guest->store);
}

static void instantiation_obeys_fuel_and_interruption(void **state) {
    // Each constant instruction counts as 8 bytes.
    static const struct {
        const char *text;
        unsigned bytes;
    } modules[] = {
        {"(type (array i16)) (global (ref 0) (array.new 0 (i32.const 1) (i32.const 500)))", 1024},
        {"(type (array i8)) (elem anyref (array.new_default 0 (i32.const 1000)))", 1016},
        {"(func $f) (table 100 funcref (ref.func $f))", 808},
        {"(func $f) (elem func" TIMES_100(" $f") ")", 800},
        {"(func $f) (table 100 funcref) (elem (i32.const 0)" TIMES_100(" $f") ")", 808},
        {"(memory 1) (data (i32.const 0) \"" TIMES_100("abcd") "\")", 408},
        {TIMES_100("(global i32 (i32.const 0))"), 800},
    };
    Guest *guest = *state;
    restart_metered(guest);
    for (size_t index = 0; index < COUNT_OF(modules); index++) {
        const char *text = modules[index].text;
        wm_store_set_fuel(guest->store, price(modules[index].bytes));
        EXPECT_OK(guest_instantiate(guest, text));
        assert_int_equal(wm_store_fuel(guest->store), 0);
        wm_store_set_fuel(guest->store, price(modules[index].bytes) - 1);
        EXPECT_TRAP(guest_instantiate(guest, text), WM_TRAP_OUT_OF_FUEL);
        wm_store_set_fuel(guest->store, PLENTY);
        wm_store_interrupt(guest->store);
        EXPECT_TRAP(guest_instantiate(guest, text), WM_TRAP_INTERRUPTED);
        wm_store_clear_interrupt(guest->store);
    }
}

static void mapped_data_costs_as_much_as_copied(void **state) {
    enum {
        SIZE = 100000
    };
    Guest *guest = *state;
    restart_metered(guest);
    char *text = NULL;
    assert_true(asprintf(&text, "(memory 2) (data (i32.const 0) \"%*s\")", SIZE, "") > 0);
    wm_module *module = guest_compile(guest, text);
    for (int round = 0; round < 3; round++) {
        assert_int_equal(fuel_of_instance(guest, module), price(8 + SIZE));
    }
    wm_module_free(module);
    free(text);
}

// Left alone, it would write 16 GB.
static void a_timeout_ends_initializers(void **state) {
    Guest *guest = *state;
    EXPECT_OK(wm_store_set_timeout(guest->store, 5 * MILLISECOND));
    EXPECT_TRAP(guest_instantiate(
        guest, "(type (array i64)) (type (array (ref 0)))" TIMES_100(WAT(
        (global (ref 1) (array.new 1 (array.new 0 (i64.const 1) (i32.const 20000000)) (i32.const 0)))))),
                                                                         WM_TRAP_INTERRUPTED);
}

// ---- Waits --------------------------------------------------------------------------------------

static const char waiting_text[] = WAT(
    (import "host" "memory" (memory 1 1 shared))
    (func (export "wait") (param $milliseconds i32) (result i32)
      (memory.atomic.wait32 (i32.const 0) (i32.const 0)
        (i64.mul (i64.extend_i32_s (local.get $milliseconds)) (i64.const 1000000))))
    (func (export "notify") (result i32) (memory.atomic.notify (i32.const 0) (i32.const 1))));

static wm_instance *new_waiter(const Guest *guest, wm_store *store, wm_memory *memory) {
    wm_module *module = guest_compile(guest, waiting_text);
    wm_instance *instance = NULL;
    EXPECT_OK(wm_memory_share(memory, store, &memory));
    EXPECT_OK(
        wm_instance_new(store, module, &(wm_extern *){wm_memory_extern(memory)}, 1, &instance));
    wm_module_free(module);
    return instance;
}

static wm_memory *start_waiter(Guest *guest) {
    wm_memory *memory = NULL;
    restart_metered(guest);
    EXPECT_OK(wm_memory_new(guest->store, 1, 1, WM_SHARED, &memory));
    guest->instance = new_waiter(guest, guest->store, memory);
    return memory;
}

static void a_lone_metered_guest_cannot_wait_long(void **state) {
    Guest *guest = *state;
    wm_memory *memory = start_waiter(guest);
    EXPECT_TRAP(guest_call(guest->instance, "wait", -1), WM_TRAP_DEADLOCK);
    EXPECT_TRAP(guest_call(guest->instance, "wait", INT32_MAX), WM_TRAP_DEADLOCK);
    assert_int_equal(fuel_of_call(guest, "wait", 2) - fuel_of_call(guest, "wait", 0), 20);
    wm_store_set_fuel(guest->store, 100);
    EXPECT_TRAP(guest_call(guest->instance, "wait", 1000), WM_TRAP_OUT_OF_FUEL);
    wm_store_set_fuel(guest->store, 100);
    assert_int_equal(guest_result(guest->instance, "notify", 0), 0);
    wm_memory_data(memory)[0] = 1;
    assert_int_equal(guest_result(guest->instance, "wait", -1), 1);
}

static void *notify_late(void *instance) {
    pause_microseconds(250000);
    while (guest_result(instance, "notify", 0) == 0) {
        pause_microseconds(1000);
    }
    return NULL;
}

static void *wait_and_leave(void *instance) {
    wm_error *error = guest_call(instance, "wait", -1);
    wm_store_free(instance_store(instance));
    return error;
}

static void a_wait_lasts_while_another_store_could_end_it(void **state) {
    Guest *guest = *state;
    wm_memory *memory = start_waiter(guest);
    wm_store *store = NULL;
    EXPECT_OK(wm_store_new(guest->engine, &store));
    wm_instance *other = new_waiter(guest, store, memory);
    pthread_t thread = start_thread(notify_late, other);
    assert_int_equal(guest_result(guest->instance, "wait", -1), 0);
    join_thread(thread);

    // Both wait. Whichever traps first, the other must not wait for ever.
    thread = start_thread(wait_and_leave, other);
    wm_error *error = guest_call(guest->instance, "wait", -1);
    EXPECT_TRAP(error, WM_TRAP_DEADLOCK);
    guest_restart(guest);
    EXPECT_TRAP(join_thread(thread), WM_TRAP_DEADLOCK);
}

// ---- WASI ---------------------------------------------------------------------------------------

// The two buffers of a transfer are 5 bytes at 64, and `size - 5` bytes after them.
static const char wasi_text[] = WAT(
    (type $move (func (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_write" (func $write (type $move)))
    (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (type $move)))
    (import "wasi_snapshot_preview1" "fd_pread"
      (func $read (param i32 i32 i32 i64 i32) (result i32)))
    (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
    (memory (export "memory") 600)
    (func $buffers (param $size i32) (result i32 i32)
      (i64.store (i32.const 8) (i64.const 0x500000040))
      (i32.store (i32.const 16) (i32.const 69))
      (i32.store (i32.const 20) (i32.sub (local.get $size) (i32.const 5)))
      (i32.const 8) (i32.const 2))
    (func (export "write") (param i32) (result i32)
      (drop (call $write (i32.const 1) (call $buffers (local.get 0)) (i32.const 0)))
      (i32.load (i32.const 0)))
    (func (export "read") (param i32) (result i32)
      (drop (call $read (i32.const 1) (call $buffers (local.get 0)) (i64.const 1) (i32.const 0)))
      (i32.load (i32.const 0)))
    (func (export "empty buffers") (param i32) (result i32)
      (call $write (i32.const 1) (i32.const 64) (local.get 0) (i32.const 0)))
    (func (export "poll") (param i32) (result i32)
      (call $poll (i32.const 64) (i32.const 0x100000) (local.get 0) (i32.const 0)))
    (func (export "random") (param i32) (result i32) (call $random (i32.const 64) (local.get 0))));

// Gives the file that is the guest's standard output.
static FILE *start_wasi(Guest *guest) {
    FILE *file = tmpfile();
    wm_wasi *wasi = NULL;
    restart_metered(guest);
    EXPECT_OK(wm_wasi_new(&wasi));
    EXPECT_OK(wm_wasi_set_descriptor(wasi, WM_STDOUT, fileno(file)));
    wm_store_set_wasi(guest->store, wasi);
    EXPECT_OK(wm_linker_define_wasi(guest->linker));
    EXPECT_OK(guest_instantiate(guest, wasi_text));
    return file;
}

static void wasi_calls_cost_their_size(void **state) {
    Guest *guest = *state;
    FILE *file = start_wasi(guest);
    assert_int_equal(fuel_of_call(guest, "poll", 100) - fuel_of_call(guest, "poll", 1),
                     price(4800));
    assert_int_equal(fuel_of_call(guest, "empty buffers", 100) -
                         fuel_of_call(guest, "empty buffers", 0),
                     price(800));
    assert_int_equal(fuel_of_call(guest, "random", 999) - fuel_of_call(guest, "random", 0),
                     price(999));
    assert_int_equal(fuel_of_call(guest, "write", 1000) - fuel_of_call(guest, "write", 5),
                     price(16 + 1000));
    // A read pays for what it gets.
    assert_int_equal(fuel_of_call(guest, "read", 1 << 20) - fuel_of_call(guest, "read", 5),
                     price(16 + 1004));
    wm_store_set_fuel(guest->store, 100);
    EXPECT_TRAP(guest_call(guest->instance, "write", 1 << 20), WM_TRAP_OUT_OF_FUEL);
    assert_in_range(lseek(fileno(file), 0, SEEK_END), 1005, 3000);
    fclose(file);
}

static void a_listing_costs_the_entries_that_it_skips(void **state) {
    Guest *guest = *state;
    wm_wasi *wasi = NULL;
    restart_metered(guest);
    EXPECT_OK(wm_wasi_new(&wasi));
    EXPECT_OK(wm_wasi_add_folder(wasi, TEST_FOLDER "/wast", "/", WM_READ_ONLY));
    wm_store_set_wasi(guest->store, wasi);
    EXPECT_OK(wm_linker_define_wasi(guest->linker));
    LOAD_WAT(guest,
        (import "wasi_snapshot_preview1" "fd_readdir"
          (func $list (param i32 i32 i32 i64 i32) (result i32)))
        (memory 1)
        (func (export "skip") (result i32)
          (call $list (i32.const 3) (i32.const 8) (i32.const 100) (i64.const 99999) (i32.const 0))));
    wm_store_set_fuel(guest->store, 20);
    EXPECT_TRAP(guest_call(guest->instance, "skip", 0), WM_TRAP_OUT_OF_FUEL);
}

static void a_file_is_whole_though_it_moves_in_pieces(void **state) {
    enum {
        SIZE = (32 << 20) + 77
    };
    Guest *guest = *state;
    FILE *file = start_wasi(guest);
    uint8_t *bytes = wm_memory_data(wm_instance_memory(guest->instance, "memory")) + 64;
    for (size_t index = 0; index < SIZE; index += 4093) {
        bytes[index] = (uint8_t)(index / 4093 | 1);
    }
    uint8_t *copy = memcpy(malloc(SIZE), bytes, SIZE);
    assert_int_equal(guest_result(guest->instance, "write", SIZE), SIZE);
    assert_int_equal(guest_result(guest->instance, "read", SIZE + 1000), SIZE - 1);
    assert_int_equal(memcmp(bytes, copy + 1, SIZE - 1), 0);
    free(copy);
    fclose(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(bulk_operations_cost_their_size_however_they_are_compiled),
        GUEST_TEST(a_large_struct_costs_its_size),
        GUEST_TEST(what_is_not_done_is_not_paid_for),
        GUEST_TEST(long_operations_stop_at_an_interruption),
        GUEST_TEST(instantiation_obeys_fuel_and_interruption),
        GUEST_TEST(mapped_data_costs_as_much_as_copied),
        GUEST_TEST(a_timeout_ends_initializers),
        GUEST_TEST(a_lone_metered_guest_cannot_wait_long),
        GUEST_TEST(a_wait_lasts_while_another_store_could_end_it),
        GUEST_TEST(wasi_calls_cost_their_size),
        GUEST_TEST(a_listing_costs_the_entries_that_it_skips),
        GUEST_TEST(a_file_is_whole_though_it_moves_in_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
