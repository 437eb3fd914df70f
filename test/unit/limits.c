// What a host can hold a guest to: sizes, fuel, canonical NaNs and features.
#include <sys/mman.h>

#include "runtime/execute/fiber.h"
#include "test/unit/support/guest.h"

enum {
    PAGE = 65536
};

static const char growing_text[] = WAT(
    (type $bytes (array (mut i8)))
    (type $link (struct (field anyref (ref $bytes))))
    (memory 1)
    (table 1 externref)
    (global $kept (mut anyref) (ref.null any))
    (global $depth (export "depth") (mut i32) (i32.const 0))
    (func (export "memory") (param i32) (result i32) (memory.grow (local.get 0)))
    (func (export "table") (param i32) (result i32) (table.grow (ref.null extern) (local.get 0)))
    (func (export "keep") (param i32)
      (global.set $kept
        (struct.new $link (global.get $kept) (array.new_default $bytes (local.get 0)))))
    (func (export "forget") (global.set $kept (ref.null any)))
    (func $down (export "down") (param i32)
      (global.set $depth (local.get 0))
      (call $down (i32.add (local.get 0) (i32.const 1)))));

static void each_memory_and_table_has_a_limit(void **state) {
    Guest *guest = *state;
    wm_store_set_limit(guest->store, WM_LIMIT_MEMORY_BYTES, 3 * PAGE);
    wm_store_set_limit(guest->store, WM_LIMIT_TABLE_ELEMENTS, 10);
    EXPECT_ERROR(guest_instantiate(guest, "(memory 4)"), WM_ERROR_LIMIT, "4 pages");
    EXPECT_ERROR(guest_instantiate(guest, "(memory 1) (table 11 funcref)"), WM_ERROR_LIMIT, "11");
    assert_int_equal(wm_store_bytes_used(guest->store), 0);
    EXPECT_OK(guest_instantiate(guest, growing_text));
    assert_int_equal(guest_result(guest->instance, "memory", 3), -1);
    assert_int_equal(guest_result(guest->instance, "memory", 2), 1);
    assert_int_equal(guest_result(guest->instance, "table", 10), -1);
    assert_int_equal(guest_result(guest->instance, "table", 9), 1);
}

// Gives the number of arrays of a page each that the guest could keep.
static int fill_heap(const Guest *guest) {
    for (int count = 0;; count++) {
        wm_error *error = guest_call(guest->instance, "keep", PAGE);
        if (error != NULL) {
            EXPECT_TRAP(error, WM_TRAP_HEAP_EXHAUSTED);
            return count;
        }
    }
}

static void the_heap_has_a_limit(void **state) {
    Guest *guest = *state;
    wm_store_set_limit(guest->store, WM_LIMIT_HEAP_BYTES, 64 * PAGE);
    EXPECT_OK(guest_instantiate(guest, growing_text));
    EXPECT_TRAP(guest_call(guest->instance, "keep", -1), WM_TRAP_HEAP_EXHAUSTED);
    int count = fill_heap(guest);
    assert_in_range(count, 24, 63);
    EXPECT_OK(guest_call(guest->instance, "forget", 0));
    assert_in_range(fill_heap(guest), 24, 63);
}

static void one_limit_covers_memories_tables_and_the_heap(void **state) {
    Guest *guest = *state;
    wm_store_set_limit(guest->store, WM_LIMIT_TOTAL_BYTES, 64 * PAGE);
    EXPECT_OK(guest_instantiate(guest, growing_text));
    assert_int_equal(guest_result(guest->instance, "memory", 31), 1);
    assert_int_equal(guest_result(guest->instance, "table", 32 * PAGE / 8), -1);
    assert_int_equal(guest_result(guest->instance, "table", 16 * PAGE / 8 - 1), 1);
    assert_int_equal(wm_store_bytes_used(guest->store), 48 * PAGE);
    assert_in_range(fill_heap(guest), 4, 15);
    assert_int_equal(guest_result(guest->instance, "memory", 13), -1);
    assert_true(wm_store_bytes_used(guest->store) <= 64 * PAGE);
}

static int32_t depth_with_stack(const Guest *guest, uint64_t size) {
    wm_store_set_limit(guest->store, WM_LIMIT_STACK_BYTES, size);
    EXPECT_TRAP(guest_call(guest->instance, "down", 0), WM_TRAP_STACK_OVERFLOW);
    wm_value depth;
    EXPECT_OK(wm_global_get(wm_instance_global(guest->instance, "depth"), &depth));
    return depth.i32;
}

static void the_stack_has_a_limit(void **state) {
    EXPECT_OK(guest_instantiate(*state, growing_text));
    int32_t depth = depth_with_stack(*state, 1 << 20);
    assert_in_range(depth_with_stack(*state, 4 << 20), depth * 7 / 2, depth * 9 / 2);
    assert_int_equal(depth_with_stack(*state, 1 << 20), depth);
}

static size_t resident_bytes(Reservation stack) {
    size_t size = 0;
    for (uint8_t *page = stack_bottom(stack); page < stack_top(stack); page += host_page_size()) {
        unsigned char residence[16] = {0}; // an emulator's pages may be larger than the system's
        assert_int_equal(mincore(page, host_page_size(), residence), 0);
        size += (residence[0] & 1) * host_page_size();
    }
    return size;
}

static wm_error *overflow_quietly(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)slots;
    const Guest *guest = data;
    EXPECT_TRAP(guest_call(guest->instance, "down", 0), WM_TRAP_STACK_OVERFLOW);
    return NULL;
}

static void a_stack_that_overflowed_gives_its_pages_back(void **state) {
    enum {
        KEPT = 1 << 20
    };
    Guest *guest = *state;
    guest_define_raw(guest, "overflow", "", overflow_quietly, guest);
    LOAD_WAT(guest,
        (import "host" "overflow" (func $overflow))
        (func $down (export "down") (call $down) (call $down))
        (func $nest (export "nest") (param i32)
          (if (local.get 0)
            (then (call $nest (i32.sub (local.get 0) (i32.const 1))) (call $nest (i32.const -1)))
            (else (call $overflow) unreachable))));
    EXPECT_TRAP(guest_call(guest->instance, "down", 0), WM_TRAP_STACK_OVERFLOW);
    Reservation stack = guest->store->fibers->stack;
    assert_in_range(resident_bytes(stack), 1, KEPT / 8);

    // The frames of the outer call go too, once it has ended. The stack is then in the pool.
    EXPECT_TRAP(guest_call(guest->instance, "nest", 100000), WM_TRAP_UNREACHABLE);
    assert_in_range(resident_bytes(stack), 1, KEPT);
}

// A round runs 13 operations: 4 in $step, and 9 in the loop.
static const char counting_text[] = WAT(
    (global $count (export "count") (mut i32) (i32.const 0))
    (func $step (global.set $count (i32.add (global.get $count) (i32.const 1))))
    (func (export "run") (param i32)
      (loop $again
        (call $step)
        (drop (i32.const 0))
        nop
        (br_if $again (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))))
    (func $spin (export "spin") (return_call $spin)));

static void expect_exact_fuel(Guest *guest) {
    enum {
        ROUND = 13,
        ROUNDS = 5,
        TOTAL = 1 + ROUND * ROUNDS,
        UNTIL_STEP_ENDS = 1 + 1 + 4, // the loop, the call and the callee
    };
    guest_restart(guest);
    EXPECT_OK(guest_instantiate(guest, counting_text));
    wm_global *count = wm_instance_global(guest->instance, "count");
    for (int fuel = 0; fuel < TOTAL; fuel++) {
        wm_value steps = wm_i32(0);
        EXPECT_OK(wm_global_set(count, steps));
        wm_store_set_fuel(guest->store, (uint64_t)fuel);
        EXPECT_TRAP(guest_call(guest->instance, "run", ROUNDS), WM_TRAP_OUT_OF_FUEL);
        assert_int_equal(wm_store_fuel(guest->store), 0);
        EXPECT_OK(wm_global_get(count, &steps));
        assert_int_equal(steps.i32, (fuel + ROUND - UNTIL_STEP_ENDS) / ROUND);
    }
    wm_store_set_fuel(guest->store, TOTAL + 7);
    EXPECT_OK(guest_call(guest->instance, "run", ROUNDS));
    assert_int_equal(wm_store_fuel(guest->store), 7);
    EXPECT_TRAP(guest_call(guest->instance, "spin", 0), WM_TRAP_OUT_OF_FUEL);
}

static void fuel_is_the_same_however_the_code_is_compiled(void **state) {
    Guest *guest = *state;
    wm_config_set_metered(guest->config, true);
    expect_exact_fuel(guest);
    wm_config_set_disabled_techniques(guest->config, WM_TECHNIQUE_INLINING);
    expect_exact_fuel(guest);
    wm_config_set_munch(guest->config, WM_MUNCH_OFF);
    expect_exact_fuel(guest);
    EXPECT_TRAP(guest_instantiate(guest, "(func (loop (br 0))) (start 0)"), WM_TRAP_OUT_OF_FUEL);
}

static void unmetered_code_spends_no_fuel(void **state) {
    Guest *guest = *state;
    EXPECT_OK(guest_instantiate(guest, counting_text));
    assert_false(wm_module_is_metered(wm_instance_module(guest->instance)));
    wm_store_set_fuel(guest->store, 1);
    EXPECT_OK(guest_call(guest->instance, "run", 100));
    assert_int_equal(wm_store_fuel(guest->store), 1);
}

static void arithmetic_gives_canonical_nans_when_asked(void **state) {
    static const uint32_t canonical_32 = 0x7fc00000;
    static const uint64_t canonical_64 = (uint64_t)0x7ff8 << 48;
    static const uint32_t odd_nan = 0xffa12345;
    Guest *guest = *state;
    wm_config_set_canonical_nans(guest->config, true);
    guest_restart(guest);
    LOAD_WAT(guest,
        (func (export "f") (param $nan f32) (param $zero f32)
                           (result f32 f32 f32 f32 f32 f32 f32 f32 f64 f64 f32)
          (f32.add (local.get $nan) (local.get $zero))
          (f32.div (local.get $zero) (local.get $zero))
          (f32.div (f32.const 0) (f32.const 0))
          (f32.min (local.get $nan) (local.get $zero))
          (f32.floor (local.get $nan))
          (f32.sqrt (f32.sub (local.get $zero) (f32.const 1)))
          (f32x4.extract_lane 3
            (f32x4.mul (f32x4.splat (local.get $nan)) (v128.const f32x4 1 1 1 1)))
          (f32x4.extract_lane 1
            (f32x4.max (f32x4.splat (local.get $nan)) (v128.const f32x4 1 1 1 1)))
          (f64.promote_f32 (local.get $nan))
          (f64x2.extract_lane 1 (f64x2.promote_low_f32x4 (f32x4.splat (local.get $nan))))
          (f32.neg (f32.abs (local.get $nan)))));
    wm_raw slots[11] = {{.u32 = odd_nan}, {.f32 = 0}};
    EXPECT_OK(wm_func_call_raw(wm_instance_func(guest->instance, "f"), slots));
    for (size_t index = 0; index < 8; index++) {
        assert_int_equal(slots[index].u32, canonical_32);
    }
    assert_int_equal(slots[8].u64, canonical_64);
    assert_int_equal(slots[9].u64, canonical_64);
    assert_int_equal(slots[10].u32, odd_nan); // these change only the sign
}

static void a_host_chooses_the_features(void **state) {
    static const char text[] = "(func return_call 0)";
    Guest *guest = *state;
    uint8_t *file = NULL;
    size_t size = 0;
    wm_module *module = guest_compile(guest, text);
    EXPECT_OK(wm_module_serialize(module, &file, &size));
    EXPECT_OK(wm_config_set_features(guest->config, "-tail-call"));
    EXPECT_ERROR(wm_config_set_features(guest->config, "all,-tails"), WM_ERROR_ARGUMENT, "-tails");
    guest_restart(guest);

    wm_bytes binary = wm_module_binary(module);
    wm_module *refused = NULL;
    wm_compiler *compiler = NULL;
    EXPECT_ERROR(wm_module_validate(guest->engine, binary.data, binary.size), WM_ERROR_INVALID,
                 "tail-call");
    EXPECT_ERROR(wm_compiler_new(guest->engine, binary.data, binary.size, &compiler),
                 WM_ERROR_INVALID, "tail-call");
    EXPECT_ERROR(wm_module_deserialize(guest->engine, file, size, &refused), WM_ERROR_INVALID,
                 "tail-call");
    wm_module_free(module);
    wm_buffer_free(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(each_memory_and_table_has_a_limit),
        GUEST_TEST(the_heap_has_a_limit),
        GUEST_TEST(one_limit_covers_memories_tables_and_the_heap),
        GUEST_TEST(the_stack_has_a_limit),
        GUEST_TEST(a_stack_that_overflowed_gives_its_pages_back),
        GUEST_TEST(fuel_is_the_same_however_the_code_is_compiled),
        GUEST_TEST(unmetered_code_spends_no_fuel),
        GUEST_TEST(arithmetic_gives_canonical_nans_when_asked),
        GUEST_TEST(a_host_chooses_the_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
