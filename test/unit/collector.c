// What the collector frees, what it keeps, and how much it needs, as a host sees them.
#include "runtime/instance/store.h"
#include "test/unit/support/guest.h"

enum {
    MEBIBYTE = 1 << 20,
    NODE_SIZE = 24,
};

static const char nodes_text[] =
    WAT(
    (type $node (struct (field $next (mut (ref null $node))) (field $load (mut externref))))
    (import "host" "make" (func $make (result externref)))
    (import "host" "collect" (func $collect))
    (tag $carry (param externref))
    (global $kept (export "kept") (mut (ref null $node)) (ref.null $node))
    (func $ring (result (ref $node))
      (local $first (ref $node))
      (local.set $first (struct.new $node (ref.null $node) (call $make)))
      (struct.set $node $next (local.get $first)
        (struct.new $node (local.get $first) (call $make)))
      (local.get $first))
    (func (export "keep ring") (global.set $kept (call $ring)))
    (func (export "drop rings") (param $count i32)
      (loop $more
        (drop (call $ring))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))
    (func (export "hold ring") (result i32)
      (call $ring)
      (call $collect)
      (ref.is_null (struct.get $node $load)))
    (func (export "catch")
      (block $caught (try_table (catch_all $caught) (throw $carry (call $make)))))
    (func (export "forget") (global.set $kept (ref.null $node)))
    (func (export "lengthen") (param $count i32)
      (loop $more
        (global.set $kept (struct.new $node (global.get $kept) (ref.null extern)))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))
    (func (export "length") (result i32)
      (local $node (ref null $node)) (local $length i32)
      (local.set $node (global.get $kept))
      (block $end
        (loop $next
          (local.set $node (struct.get $node $next (br_on_null $end (local.get $node))))
          (local.set $length (i32.add (local.get $length) (i32.const 1)))
          (br $next)))
      (local.get $length))
    (func (export "litter") (param $count i32)
      (local $node (ref $node))
      (loop $more
        (local.set $node (struct.new_default $node))
        (struct.set $node $next (local.get $node) (local.get $node))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))));

// The host's objects that have been made and not finalized: now, and after the guest's collection.
static int alive;
static int alive_within_call;

static void finalize(void *data) {
    --*(int *)data;
}

static wm_error *make(wm_caller *caller, void *data, const wm_value *arguments, wm_value *results) {
    (void)data, (void)arguments;
    alive++;
    return wm_ref_new_host(wm_caller_store(caller), &alive, finalize, &results[0].ref);
}

static wm_error *collect(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data, (void)slots;
    wm_error *error = wm_store_collect(wm_caller_store(caller));
    alive_within_call = alive;
    return error;
}

static Guest *start(void **state) {
    Guest *guest = *state;
    assert_int_equal(alive, 0); // freeing the previous store has finalized all of its own
    guest_define(guest, "make", "-> externref", make, NULL);
    guest_define_raw(guest, "collect", "", collect, NULL);
    EXPECT_OK(guest_instantiate(guest, nodes_text));
    return guest;
}

static int alive_after(const Guest *guest, const char *name, int32_t argument) {
    EXPECT_OK(guest_call(guest->instance, name, argument));
    EXPECT_OK(wm_store_collect(guest->store));
    return alive;
}

static void cycles_are_freed_once_they_are_unreachable(void **state) {
    Guest *guest = start(state);
    assert_int_equal(alive_after(guest, "keep ring", 0), 2);
    assert_int_equal(alive_after(guest, "drop rings", 50000), 2);
    assert_int_equal(alive_after(guest, "forget", 0), 0);
    assert_int_equal(alive_after(guest, "keep ring", 0), 2);
}

static void a_frame_below_the_host_keeps_its_objects(void **state) {
    Guest *guest = start(state);
    assert_int_equal(guest_result(guest->instance, "hold ring", 0), false);
    assert_int_equal(alive_within_call, 2);
    assert_int_equal(alive_after(guest, "forget", 0), 0);
}

static void a_caught_exception_is_garbage(void **state) {
    assert_int_equal(alive_after(start(state), "catch", 0), 0);
}

static void the_host_stores_a_young_object_in_an_old_one(void **state) {
    Guest *guest = start(state);
    assert_int_equal(alive_after(guest, "lengthen", 1), 0);
    wm_value node;
    wm_value load = wm_ref_value(NULL);
    EXPECT_OK(wm_global_get(wm_instance_global(guest->instance, "kept"), &node));
    alive++;
    EXPECT_OK(wm_ref_new_host(guest->store, &alive, finalize, &load.ref));
    EXPECT_OK(wm_ref_set(node.ref, 1, load));
    wm_ref_free(load.ref);

    EXPECT_OK(guest_call(guest->instance, "litter", 3 * MEBIBYTE / NODE_SIZE));
    assert_int_equal(alive, 1);
    EXPECT_OK(wm_ref_get(node.ref, 1, &load));
    assert_ptr_equal(wm_ref_host_data(load.ref), &alive);
}

// Null is not in the nursery, so the barrier takes it for an old object.
static void storing_a_young_object_in_null_traps(void **state) {
    Guest *guest = *state;
    LOAD_WAT(guest,
        (type $node (struct (field (mut anyref))))
        (global $none (mut (ref null $node)) (ref.null $node))
        (func (export "store") (struct.set $node 0 (global.get $none) (struct.new_default $node))));
    EXPECT_TRAP(guest_call(guest->instance, "store", 0), WM_TRAP_NULL_STRUCTURE);
    EXPECT_OK(wm_store_collect(guest->store));
}

static void a_long_list_is_collected_without_recursion(void **state) {
    Guest *guest = start(state);
    assert_int_equal(alive_after(guest, "lengthen", 1000000), 0);
    assert_int_equal(guest_result(guest->instance, "length", 0), 1000000);
    assert_in_range(wm_store_bytes_used(guest->store), 1000000 * NODE_SIZE, 1040000 * NODE_SIZE);
    assert_int_equal(alive_after(guest, "forget", 0), 0);
    assert_int_equal(wm_store_bytes_used(guest->store), 0);
}

static void garbage_may_exceed_the_limit_many_times(void **state) {
    Guest *guest = start(state);
    wm_store_set_limit(guest->store, WM_LIMIT_HEAP_BYTES, MEBIBYTE);
    EXPECT_OK(guest_call(guest->instance, "lengthen", MEBIBYTE / 2 / NODE_SIZE));
    EXPECT_OK(guest_call(guest->instance, "litter", 50 * MEBIBYTE / NODE_SIZE));
    assert_true(wm_store_bytes_used(guest->store) <= MEBIBYTE);
    assert_int_equal(guest_result(guest->instance, "length", 0), MEBIBYTE / 2 / NODE_SIZE);
}

// Otherwise each of the last few allocations that fit would mark the whole heap.
static void a_nearly_full_heap_is_exhausted_after_few_collections(void **state) {
    Guest *guest = start(state);
    wm_store_set_limit(guest->store, WM_LIMIT_HEAP_BYTES, MEBIBYTE);
    EXPECT_TRAP(guest_call(guest->instance, "lengthen", -1), WM_TRAP_HEAP_EXHAUSTED);
    EXPECT_TRAP(guest_call(guest->instance, "litter", MEBIBYTE), WM_TRAP_HEAP_EXHAUSTED);
    assert_in_range(guest->store->heap.minor_count, 1, 30);
    assert_in_range(guest->store->heap.major_count, 1, 15);
    assert_in_range(guest_result(guest->instance, "length", 0) * NODE_SIZE, MEBIBYTE / 100 * 93,
                    MEBIBYTE);
    EXPECT_OK(guest_call(guest->instance, "forget", 0));
    EXPECT_OK(guest_call(guest->instance, "lengthen", MEBIBYTE / 100 * 93 / NODE_SIZE));
}

static void an_array_beyond_the_limit_is_refused(void **state) {
    Guest *guest = *state;
    EXPECT_OK(guest_instantiate(
        guest, WAT(
        (type $vectors (array v128))
        (func (export "make") (param i32) (result i32)
          (array.len (array.new_default $vectors (local.get 0)))))));
    EXPECT_TRAP(guest_call(guest->instance, "make", -1), WM_TRAP_HEAP_EXHAUSTED);
    assert_int_equal(guest_result(guest->instance, "make", 2 * MEBIBYTE), 2 * MEBIBYTE);
    assert_int_equal(guest_result(guest->instance, "make", 0), 0);
}

static void stress_collects_at_every_allocation(void **state) {
    wm_config_set_gc_stress(((Guest *)*state)->config, true);
    guest_restart(*state);
    Guest *guest = start(state);
    EXPECT_OK(guest_call(guest->instance, "lengthen", 1));
    EXPECT_OK(guest_call(guest->instance, "lengthen", 100));
    assert_int_equal(guest->store->heap.minor_count, 100);
    assert_in_range(guest->store->heap.major_count, 10, 99); // some take several steps
}

// ---- Host references ----------------------------------------------------------------------------

static int most_alive_while(const Guest *guest, const char *name) {
    int most = 0;
    for (int round = 0; round < 200; round++) {
        EXPECT_OK(guest_call(guest->instance, name, 100));
        most = MAX(most, alive);
    }
    return most;
}

static void dead_host_references_are_finalized_unasked(void **state) {
    assert_in_range(most_alive_while(start(state), "drop rings"), 1, 300);
}

static void so_are_those_that_die_old(void **state) {
    Guest *guest = start(state);
    wm_ref *held[1000] = {NULL};
    int most = 0;
    for (size_t index = 0; index < 40 * COUNT_OF(held); index++) {
        wm_ref **ref = &held[index % COUNT_OF(held)];
        wm_ref_free(*ref);
        alive++;
        EXPECT_OK(wm_ref_new_host(guest->store, &alive, finalize, ref));
        most = MAX(most, alive);
    }
    assert_in_range(most, COUNT_OF(held), 4 * COUNT_OF(held));
}

// Otherwise holding many would take quadratic time.
static void live_host_references_call_for_few_collections(void **state) {
    Guest *guest = start(state);
    for (int index = 0; index < 100000; index++) {
        wm_ref *ref = NULL;
        alive++;
        EXPECT_OK(wm_ref_new_host(guest->store, &alive, finalize, &ref));
    }
    assert_int_equal(alive, 100000);
    assert_in_range(guest->store->heap.minor_count, 1, 40);
}

// ---- Growing memories and tables ----------------------------------------------------------------

static const char growing_text[] = WAT(
    (type $box (struct (field i32) (field anyref)))
    (memory (export "memory") 0)
    (table $table (export "table") 0 anyref)
    (global $kept (mut anyref) (ref.null any))
    (func (export "keep") (param $count i32)
      (loop $more
        (global.set $kept (struct.new $box (i32.const 0) (global.get $kept)))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))
    (func (export "forget") (global.set $kept (ref.null any)))
    (func (export "grow memory") (param $pages i32) (result i32)
      (local $box (ref $box))
      (local.set $box (struct.new $box (i32.const 42) (ref.null any)))
      (if (i32.lt_s (memory.grow (local.get $pages)) (i32.const 0)) (then (return (i32.const -1))))
      (struct.get $box 0 (local.get $box)))
    (func (export "grow table") (param $count i32) (result i32)
      (local $box (ref $box)) (local $first i32)
      (local.set $box (struct.new $box (i32.const 40) (ref.null any)))
      (local.set $first
        (table.grow $table (struct.new $box (i32.const 2) (ref.null any)) (local.get $count)))
      (if (i32.lt_s (local.get $first) (i32.const 0)) (then (return (i32.const -1))))
      (i32.add (struct.get $box 0 (local.get $box))
               (struct.get $box 0 (ref.cast (ref $box) (table.get $table (local.get $first))))))
    (func (export "insist") (param $count i32)
      (loop $more
        (global.set $kept (struct.new $box (i32.const 0) (global.get $kept)))
        (drop (memory.grow (i32.const 100)))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))
    (func (export "beg") (param $count i32)
      (loop $more
        (drop (memory.grow (i32.const 100)))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))));

// Leaves half of a limit of 8 MiB to old objects.
static Guest *start_half_full(void **state) {
    Guest *guest = *state;
    guest_restart(guest);
    wm_store_set_limit(guest->store, WM_LIMIT_TOTAL_BYTES, 8 * MEBIBYTE);
    EXPECT_OK(guest_instantiate(guest, growing_text));
    EXPECT_OK(guest_call(guest->instance, "keep", 4 * MEBIBYTE / NODE_SIZE));
    return guest;
}

static void growth_collects_before_it_fails(void **state) {
    const struct {
        const char *name;
        int32_t count;
    } cases[] = {{"grow memory", 100}, {"grow table", 800000}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        Guest *guest = start_half_full(state);
        assert_int_equal(guest_result(guest->instance, cases[index].name, cases[index].count), -1);
        EXPECT_OK(guest_call(guest->instance, "forget", 0));
        assert_int_equal(guest_result(guest->instance, cases[index].name, cases[index].count), 42);
        assert_true(wm_store_bytes_used(guest->store) <= 8 * MEBIBYTE);
    }
}

static void so_does_growth_by_the_host(void **state) {
    Guest *guest = start_half_full(state);
    EXPECT_OK(guest_call(guest->instance, "forget", 0));
    EXPECT_OK(wm_memory_grow(wm_instance_memory(guest->instance, "memory"), 100, NULL));

    guest = start_half_full(state);
    EXPECT_OK(guest_call(guest->instance, "forget", 0));
    wm_table *table = wm_instance_table(guest->instance, "table");
    wm_ref *ref = NULL;
    EXPECT_OK(wm_ref_new_host(guest->store, guest, NULL, &ref));
    EXPECT_OK(wm_table_grow(table, 800000, ref, NULL));
    wm_ref *element = NULL;
    EXPECT_OK(wm_table_get(table, 799999, &element));
    assert_int_equal(wm_ref_to_raw(element), wm_ref_to_raw(ref));
}

static void growth_in_vain_collects_ever_more_rarely(void **state) {
    const char *loops[] = {"insist", "beg"};
    for (size_t index = 0; index < COUNT_OF(loops); index++) {
        Guest *guest = start_half_full(state);
        uint64_t before = guest->store->heap.major_count;
        EXPECT_OK(guest_call(guest->instance, loops[index], 10000));
        assert_in_range(guest->store->heap.major_count - before, 1, 30);
    }
    Guest *guest = *state;
    EXPECT_OK(guest_call(guest->instance, "forget", 0));
    assert_int_equal(guest_result(guest->instance, "grow memory", 100), 42);
}

static void growth_that_no_collection_could_allow_costs_none(void **state) {
    Guest *guest = start_half_full(state);
    uint64_t before = guest->store->heap.major_count;
    assert_int_equal(guest_result(guest->instance, "grow memory", 129), -1);
    assert_int_equal(guest->store->heap.major_count, before);
}

static void references_survive_growth_under_stress(void **state) {
    Guest *guest = *state;
    wm_config_set_gc_stress(guest->config, true);
    wm_config_set_disabled_techniques(guest->config, ~0U); // or the box would not be allocated
    guest_restart(guest);
    EXPECT_OK(guest_instantiate(guest, growing_text));
    assert_int_equal(guest_result(guest->instance, "grow memory", 1), 42);
    assert_int_equal(guest->store->heap.minor_count, 1);
    assert_int_equal(guest_result(guest->instance, "grow table", 1), 42);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(cycles_are_freed_once_they_are_unreachable),
        GUEST_TEST(a_frame_below_the_host_keeps_its_objects),
        GUEST_TEST(a_caught_exception_is_garbage),
        GUEST_TEST(the_host_stores_a_young_object_in_an_old_one),
        GUEST_TEST(storing_a_young_object_in_null_traps),
        GUEST_TEST(a_long_list_is_collected_without_recursion),
        GUEST_TEST(garbage_may_exceed_the_limit_many_times),
        GUEST_TEST(a_nearly_full_heap_is_exhausted_after_few_collections),
        GUEST_TEST(an_array_beyond_the_limit_is_refused),
        GUEST_TEST(stress_collects_at_every_allocation),
        GUEST_TEST(dead_host_references_are_finalized_unasked),
        GUEST_TEST(so_are_those_that_die_old),
        GUEST_TEST(live_host_references_call_for_few_collections),
        GUEST_TEST(growth_collects_before_it_fails),
        GUEST_TEST(so_does_growth_by_the_host),
        GUEST_TEST(growth_in_vain_collects_ever_more_rarely),
        GUEST_TEST(growth_that_no_collection_could_allow_costs_none),
        GUEST_TEST(references_survive_growth_under_stress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
