// How much memory the old generation and large objects take, and that nothing alive is lost while
// they are marked in steps, compacted or moved.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "runtime/instance/store.h"
#include "test/unit/support/guest.h"
#include "test/unit/support/process.h"

static const size_t mebibyte = 1 << 20;

// ---- Sizes --------------------------------------------------------------------------------------

static const char arrays_text[] = WAT(
    (type $bytes (array (mut i8)))
    (type $list (array (mut (ref null $bytes))))
    (global $all (export "all") (mut (ref null $list)) (ref.null $list))
    (global $size (mut i32) (i32.const 0))
    (global $random (mut i32) (i32.const 1))
    (func (export "start") (param i32) (global.set $all (array.new_default $list (local.get 0))))
    (func (export "size") (param i32)
      (global.set $size (i32.sub (local.get 0) (i32.const 16))))
    (func $make (param $index i32) (result (ref $bytes))
      (array.new $bytes (local.get $index) (global.get $size)))
    (func (export "fill") (param $step i32) (local $index i32)
      (loop $more
        (array.set $list (global.get $all) (local.get $index) (call $make (local.get $index)))
        (local.set $index (i32.add (local.get $index) (local.get $step)))
        (br_if $more (i32.lt_u (local.get $index) (array.len (global.get $all))))))
    (func (export "thin") (param $step i32) (local $index i32)
      (loop $more
        (if (i32.rem_u (local.get $index) (local.get $step))
          (then (array.set $list (global.get $all) (local.get $index) (ref.null $bytes))))
        (local.set $index (i32.add (local.get $index) (i32.const 1)))
        (br_if $more (i32.lt_u (local.get $index) (array.len (global.get $all))))))
    (func (export "replace") (param $count i32) (local $index i32)
      (loop $more
        (global.set $random
          (i32.add (i32.mul (global.get $random) (i32.const 1664525)) (i32.const 1013904223)))
        (local.set $index
          (i32.rem_u (i32.shr_u (global.get $random) (i32.const 8)) (array.len (global.get $all))))
        (array.set $list (global.get $all) (local.get $index) (call $make (local.get $index)))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))
    (func (export "litter") (param $count i32)
      (loop $more
        (drop (call $make (i32.const 0)))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))
    (func (export "count") (result i32) (local $index i32) (local $count i32)
      (loop $more
        (block $empty
          (if (i32.ne (array.get_u $bytes (br_on_null $empty
                        (array.get $list (global.get $all) (local.get $index))) (i32.const 7))
                      (i32.and (local.get $index) (i32.const 255)))
            (then unreachable))
          (local.set $count (i32.add (local.get $count) (i32.const 1))))
        (local.set $index (i32.add (local.get $index) (i32.const 1)))
        (br_if $more (i32.lt_u (local.get $index) (array.len (global.get $all)))))
      (local.get $count)));

static void run(const Guest *guest, const char *name, size_t argument) {
    EXPECT_OK(guest_call(guest->instance, name, (int32_t)argument));
}

static size_t process_size(const char *label) {
    FILE *status = fopen("/proc/self/status", "re");
    char line[256];
    size_t kibibytes = 0;
    while (fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, label, strlen(label)) == 0) {
            kibibytes = strtoul(line + strlen(label), NULL, 10);
        }
    }
    fclose(status);
    assert_int_not_equal(kibibytes, 0);
    return kibibytes << 10;
}

static size_t resident_at_start;

// Makes room for `count` arrays of `size` bytes each, and starts to watch the peak.
static Guest *start(void **state, size_t count, size_t size) {
    Guest *guest = *state;
    EXPECT_OK(guest_instantiate(guest, arrays_text));
    run(guest, "size", size);
    FILE *reset = fopen("/proc/self/clear_refs", "we");
    assert_non_null(reset);
    fputs("5", reset);
    assert_int_equal(fclose(reset), 0);
    resident_at_start = process_size("VmRSS:");
    run(guest, "start", count);
    return guest;
}

// A sanitizer's shadow or qemu's code would count too, so there only the heap's own account does.
static void expect_peak_below(const Guest *guest, size_t most) {
    assert_in_range(wm_store_bytes_used(guest->store), 1, most + 32 * mebibyte);
#ifdef PLAIN_BUILD
    assert_in_range(process_size("VmHWM:") - resident_at_start, 1, most);
#endif
}

static void the_limit_covers_all_that_the_collector_touches(void **state) {
    const size_t limit = 48 * mebibyte;
    const size_t sizes[] = {24, 1000, 200000, 3 * mebibyte};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        guest_restart(*state);
        wm_store_set_limit(((Guest *)*state)->store, WM_LIMIT_TOTAL_BYTES, limit);
        size_t count = limit / (sizes[index] + 8);
        Guest *guest = start(state, count + 1, sizes[index]);
        EXPECT_TRAP(guest_call(guest->instance, "fill", 1), WM_TRAP_HEAP_EXHAUSTED);
        assert_in_range(guest_result(guest->instance, "count", 0), count * 85 / 100, count);
        assert_true(wm_store_bytes_used(guest->store) <= limit);
        expect_peak_below(guest, limit + 2 * mebibyte); // the last page may be a huge one
    }
}

static void holes_are_filled_without_compacting(void **state) {
    const size_t live = 200 * mebibyte;
    const size_t count = live / 2000;
    Guest *guest = start(state, count, 2000);
    run(guest, "fill", 1);
    run(guest, "replace", count);
    assert_int_equal(guest_result(guest->instance, "count", 0), count);
    assert_int_equal(guest->store->heap.compaction_count, 0);
    expect_peak_below(guest, live / 10 * 13 + 16 * mebibyte); // and the nursery
}

static void holes_that_nothing_fits_are_closed(void **state) {
    const size_t live = 200 * mebibyte;
    const size_t count = live / 2000;
    Guest *guest = start(state, count, 2000);
    run(guest, "fill", 1);
    run(guest, "thin", 2);
    run(guest, "size", 4000);
    run(guest, "fill", 2);
    assert_int_equal(guest_result(guest->instance, "count", 0), count / 2 + 1);
    assert_in_range(guest->store->heap.compaction_count, 1, 8);
    expect_peak_below(guest, live / 10 * 13 + 16 * mebibyte);
}

static uint64_t address_of_first(const Guest *guest) {
    wm_value all;
    wm_value first;
    EXPECT_OK(wm_global_get(wm_instance_global(guest->instance, "all"), &all));
    EXPECT_OK(wm_ref_get(all.ref, 0, &first));
    uint64_t address = wm_ref_to_raw(first.ref);
    wm_ref_free(all.ref);
    wm_ref_free(first.ref);
    return address;
}

static void a_large_object_never_moves(void **state) {
    Guest *guest = start(state, 1, 1000);
    run(guest, "litter", 10000);
    run(guest, "size", mebibyte);
    run(guest, "fill", 1);
    uint64_t address = address_of_first(guest);
    run(guest, "litter", 50);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_int_equal(address_of_first(guest), address);
    assert_int_equal(guest_result(guest->instance, "count", 0), 1);
}

static void a_dead_large_object_makes_way_for_the_next(void **state) {
    Guest *guest = start(state, 1, 64 * mebibyte);
    for (int round = 0; round < 3; round++) {
        run(guest, "size", 64 * mebibyte);
        run(guest, "fill", 1);
        run(guest, "size", 1000);
        run(guest, "litter", 3000);
        run(guest, "start", 1);
    }
    expect_peak_below(guest, 72 * mebibyte);
}

static void short_lived_large_objects_cost_no_marking(void **state) {
    Guest *guest = start(state, 1, 2 * mebibyte);
    run(guest, "litter", 100);
    assert_int_equal(guest->store->heap.major_count, 0);
    expect_peak_below(guest, 8 * mebibyte);
}

// The old space has reserved addresses for the first limit only.
static void a_raised_limit_can_be_used(void **state) {
    wm_store_set_limit(((Guest *)*state)->store, WM_LIMIT_HEAP_BYTES, 8 * mebibyte);
    Guest *guest = start(state, 40000, 1000);
    run(guest, "fill", 10);
    wm_store_set_limit(guest->store, WM_LIMIT_HEAP_BYTES, WM_UNLIMITED);
    run(guest, "fill", 1);
    assert_int_equal(guest_result(guest->instance, "count", 0), 40000);
}

// qemu and the sanitizers do not bear a limit on addresses.
#ifdef PLAIN_BUILD
static void fill_few_addresses(void *guest) {
    start(&guest, 200000, 1000);
    size_t limit = process_size("VmSize:") + 100 * mebibyte;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}), 0);
    wm_instance *instance = ((Guest *)guest)->instance;
    EXPECT_TRAP(guest_call(instance, "fill", 1), WM_TRAP_HEAP_EXHAUSTED);
    assert_in_range(guest_result(instance, "count", 0), 75000, 105000);
    run(guest, "thin", 200000);
    run(guest, "size", 60 * mebibyte);
    run(guest, "litter", 2);
}

static void a_limit_on_addresses_ends_in_a_trap(void **state) {
    run_in_child(fill_few_addresses, *state);
}
#endif

// It leaves 60 MiB of dead objects.
static Guest *start_with_garbage(void **state) {
    Guest *guest = start(state, 60, mebibyte);
    run(guest, "fill", 1);
    run(guest, "start", 1);
    return guest;
}

// The table's initial value is made while the heap gives way.
static void a_new_memory_or_table_collects_before_it_fails(void **state) {
    static const char *const texts[] = {
        WAT((memory 640) (func (export "get") (result i32) (i32.const 7))),
            WAT((type $box (struct (field i32)))
            (table 5000000 (ref $box) (struct.new $box (i32.const 7)))
            (func (export "get") (result i32) (struct.get $box 0 (table.get (i32.const 9))))),
            };
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        guest_restart(*state);
        wm_store_set_limit(((Guest *)*state)->store, WM_LIMIT_TOTAL_BYTES, 80 * mebibyte);
        Guest *guest = start_with_garbage(state);
        EXPECT_OK(guest_instantiate(guest, texts[index]));
        assert_int_equal(guest_result(guest->instance, "get", 0), 7);
    }
}

#ifdef PLAIN_BUILD
static void ask_for_the_addresses_of_garbage(void *state) {
    for (int way = 0; way < 4; way++) {
        guest_restart(state);
        Guest *guest = start_with_garbage(&state);
        struct rlimit limit = {process_size("VmSize:") + 10 * mebibyte, RLIM_INFINITY};
        assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
        bool grows = way % 2 == 1;
        if (way < 2) {
            wm_memory *memory = NULL;
            EXPECT_OK(wm_memory_new(guest->store, grows ? 0 : 640, WM_UNLIMITED, 0, &memory));
            EXPECT_OK(wm_memory_grow(memory, grows ? 640 : 0, NULL));
        } else {
            wm_table *table = NULL;
            EXPECT_OK(wm_table_new(guest->store, WM_EXTERNREF, grows ? 0 : 5000000, WM_UNLIMITED, 0,
                                   NULL, &table));
            EXPECT_OK(wm_table_grow(table, grows ? 5000000 : 0, NULL, NULL));
        }
        assert_int_equal(guest->store->heap.large.old.size, 0);
        limit.rlim_cur = RLIM_INFINITY;
        assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
    }
}

static void garbage_gives_up_its_addresses(void **state) {
    run_in_child(ask_for_the_addresses_of_garbage, *state);
}
#endif

static void a_table_that_fills_the_limit_is_not_visited_for_each_object(void **state) {
    Guest *guest = *state;
    wm_table *table = NULL;
    EXPECT_OK(wm_table_new(guest->store, WM_EXTERNREF, mebibyte, WM_UNLIMITED, 0, NULL, &table));
    wm_store_set_limit(guest->store, WM_LIMIT_TOTAL_BYTES, 8 * mebibyte + 1000);
    start(state, 1, 24);
    EXPECT_TRAP(guest_call(guest->instance, "litter", 1000), WM_TRAP_HEAP_EXHAUSTED);
    assert_in_range(guest->store->heap.minor_count, 1, 2);
    wm_store_set_limit(guest->store, WM_LIMIT_TOTAL_BYTES, 8 * mebibyte + 100000);
    run(guest, "litter", 1000);
}

// ---- Marking in steps ---------------------------------------------------------------------------

// A node's `items` has as many elements as its number says, so one that is lost does not pass for
// whole. "stir" moves nodes about in many ways, and sums some that it finds.
static const char graph_text[] = WAT(
    (rec (type $node (struct (field $number i32) (field $next (mut (ref null $node)))
                             (field $items (ref $nodes))))
         (type $nodes (array (mut (ref null $node)))))
    (global $all (mut (ref null $nodes)) (ref.null $nodes))
    (global $held (mut (ref null $node)) (ref.null $node))
    (global $random (mut i32) (i32.const 1))
    (func $below (param i32) (result i32)
      (global.set $random
        (i32.add (i32.mul (global.get $random) (i32.const 1664525)) (i32.const 1013904223)))
      (i32.rem_u (i32.shr_u (global.get $random) (i32.const 12)) (local.get 0)))
    (func $place (result i32) (call $below (i32.const 300)))
    (func $any (result (ref null $node)) (array.get $nodes (global.get $all) (call $place)))
    (func $new (param $next (ref null $node)) (result (ref $node)) (local $number i32)
      (local.set $number (i32.add (call $below (i32.const 40)) (i32.const 1)))
      (struct.new $node (local.get $number) (local.get $next)
                  (array.new_default $nodes (local.get $number))))
    (func (export "start") (param $length i32) (local $index i32)
      (global.set $all (array.new_default $nodes (local.get $length)))
      (loop $more
        (array.set $nodes (global.get $all) (local.get $index) (call $new (call $new (ref.null $node))))
        (local.set $index (i32.add (local.get $index) (i32.const 1)))
        (br_if $more (i32.lt_u (local.get $index) (i32.const 310)))))
    (func $exchange (local $left (ref null $node)) (local $right (ref null $node))
      (local.set $left (call $any))
      (local.set $right (call $any))
      (local.get $right) (struct.get $node $next (local.get $left))
      (struct.set $node $next (local.get $left) (struct.get $node $next (local.get $right)))
      (struct.set $node $next))
    (func $stir (local $node (ref null $node)) (local $all (ref null $nodes)) (local $count i32)
      (local.set $node (call $any))
      (local.set $all (global.get $all))
      (array.set $nodes (local.get $all) (call $place) (call $new (call $new (global.get $held))))
      (call $exchange)
      (global.set $held (struct.get $node $next (local.get $node)))
      (array.fill $nodes (struct.get $node $items (local.get $node)) (i32.const 0)
                  (struct.get $node $next (call $any)) (i32.const 1))
      (struct.set $node $next (local.get $node)
                  (array.get $nodes (struct.get $node $items (call $any)) (i32.const 0)))
      (array.copy $nodes $nodes (local.get $all) (call $place) (local.get $all) (call $place)
                  (i32.const 1))
      (if (i32.eqz (call $below (i32.const 200)))
        (then
          (global.set $all (array.new $nodes (local.get $node) (array.len (local.get $all))))
          (array.copy $nodes $nodes (global.get $all) (i32.const 0) (local.get $all) (i32.const 0)
                      (i32.const 310))))
      (if (i32.eqz (call $below (i32.const 100)))
        (then
          (local.set $count (i32.const 2000))
          (loop $overflow
            (call $exchange)
            (br_if $overflow (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))))
    (func $sum (param $node (ref null $node)) (param $depth i32) (result i32)
      (if (i32.or (ref.is_null (local.get $node)) (i32.eqz (local.get $depth)))
        (then (return (i32.const 0))))
      (local.set $depth (i32.sub (local.get $depth) (i32.const 1)))
      (i32.add (i32.mul (struct.get $node $number (local.get $node))
                        (array.len (struct.get $node $items (local.get $node))))
        (i32.add (call $sum (struct.get $node $next (local.get $node)) (local.get $depth))
                 (call $sum (array.get $nodes (struct.get $node $items (local.get $node))
                                       (i32.const 0)) (local.get $depth)))))
    (func (export "stir") (param $count i32) (result i32) (local $sum i32)
      (loop $more
        (call $stir)
        (local.set $sum (i32.add (local.get $sum) (call $sum (call $any) (i32.const 8))))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
      (local.get $sum)));

static int32_t sum_of_stirring(Guest *guest, bool is_stressed, size_t length) {
    wm_config_set_gc_stress(guest->config, is_stressed);
    guest_restart(guest);
    wm_store_set_limit(guest->store, WM_LIMIT_HEAP_BYTES, 2 * mebibyte);
    EXPECT_OK(guest_instantiate(guest, graph_text));
    run(guest, "start", length);
    return guest_result(guest->instance, "stir", 1000);
}

// The second time, the array of all nodes is a large object for so low a limit.
static void nothing_hides_from_a_marking(void **state) {
    Guest *guest = *state;
    int32_t sum = sum_of_stirring(guest, false, 310);
    assert_int_equal(sum_of_stirring(guest, true, 310), sum);
    const Heap *heap = &guest->store->heap;
    assert_in_range(heap->major_count, 100, heap->minor_count / 2);
    assert_in_range(heap->compaction_count, 50, heap->major_count);
    assert_int_equal(sum_of_stirring(guest, true, 17000), sum);
    assert_int_not_equal(guest->store->heap.large.old.size, 0);
}

// A chain whose links each have 31 teeth. The teeth pile up while the chain is followed.
static const char comb_text[] = WAT(
    (type $link (array (mut anyref)))
    (global $comb (mut anyref) (ref.null any))
    (func (export "lengthen") (param $count i32) (local $link (ref $link)) (local $index i32)
      (loop $more
        (local.set $link (array.new_default $link (i32.const 32)))
        (local.set $index (i32.const 31))
        (array.set $link (local.get $link) (local.get $index) (global.get $comb))
        (loop $teeth
          (local.set $index (i32.sub (local.get $index) (i32.const 1)))
          (array.set $link (local.get $link) (local.get $index)
            (array.new_fixed $link 1 (array.new_fixed $link 0)))
          (br_if $teeth (local.get $index)))
        (global.set $comb (local.get $link))
        (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))));

enum {
    LINK_SIZE = 16 + 32 * 8 + 31 * (24 + 16),
};

static Guest *start_comb(void **state, size_t size) {
    Guest *guest = *state;
    EXPECT_OK(guest_instantiate(guest, comb_text));
    run(guest, "lengthen", size / LINK_SIZE);
    return guest;
}

static void a_full_mark_stack_loses_nothing(void **state) {
    Guest *guest = start_comb(state, 5000 * LINK_SIZE);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_int_equal(guest->store->heap.live_size, 5000 * LINK_SIZE);
}

static void a_large_heap_is_marked_in_several_steps(void **state) {
    Guest *guest = start_comb(state, 64 * mebibyte);
    const Heap *heap = &guest->store->heap;
    uint64_t major_count = heap->major_count;
    bool has_paused = false;
    while (heap->major_count == major_count) {
        run(guest, "lengthen", 100);
        has_paused |= heap->marking.is_active;
    }
    assert_true(has_paused);
}

// The large array is young throughout, so every store is remembered.
static void a_busy_barrier_brings_a_collection_before_it_overflows(void **state) {
    Guest *guest = *state;
    LOAD_WAT(guest,
        (type $cell (struct (field (mut anyref))))
        (type $bytes (array i8))
        (global $old (ref $cell) (struct.new_default $cell))
        (global $new (mut anyref) (ref.null any))
        (func (export "buffer") (global.set $new (array.new_default $bytes (i32.const 1100000))))
        (func (export "store") (param $count i32)
          (global.set $new (struct.new_default $cell))
          (loop $more
            (struct.set $cell 0 (global.get $old) (global.get $old))
            (br_if $more (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))));
    EXPECT_OK(wm_store_collect(guest->store));
    run(guest, "buffer", 0);
    const StoreContext *context = &guest->store->context;
    while (guest->store->heap.large.young.first != NULL) {
        run(guest, "store", 10);
        assert_ptr_not_equal(context->remembered_next, context->remembered_last);
    }
}

static void interrupt(void *store) {
    wm_store_interrupt(store);
}

// The finalizer runs in the minor collection that the first marking follows.
static void an_interruption_does_not_wait_for_a_marking(void **state) {
    Guest *guest = start_comb(state, 4 * mebibyte);
    EXPECT_OK(wm_store_collect(guest->store));
    wm_ref *ref = NULL;
    EXPECT_OK(wm_ref_new_host(guest->store, guest->store, interrupt, &ref));
    wm_ref_free(ref);
    wm_store_set_limit(guest->store, WM_LIMIT_HEAP_BYTES, 4 * mebibyte);
    uint64_t major_count = guest->store->heap.major_count;
    EXPECT_TRAP(guest_call(guest->instance, "lengthen", 5000), WM_TRAP_INTERRUPTED);
    assert_int_equal(guest->store->heap.major_count, major_count);
    EXPECT_OK(wm_store_collect(guest->store));
    assert_int_equal(guest->store->heap.major_count, major_count + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(the_limit_covers_all_that_the_collector_touches),
        GUEST_TEST(holes_are_filled_without_compacting),
        GUEST_TEST(holes_that_nothing_fits_are_closed),
        GUEST_TEST(a_large_object_never_moves),
        GUEST_TEST(a_dead_large_object_makes_way_for_the_next),
        GUEST_TEST(short_lived_large_objects_cost_no_marking),
        GUEST_TEST(a_raised_limit_can_be_used),
#ifdef PLAIN_BUILD
        GUEST_TEST(a_limit_on_addresses_ends_in_a_trap),
#endif
        GUEST_TEST(a_new_memory_or_table_collects_before_it_fails),
#ifdef PLAIN_BUILD
        GUEST_TEST(garbage_gives_up_its_addresses),
#endif
        GUEST_TEST(a_table_that_fills_the_limit_is_not_visited_for_each_object),
        GUEST_TEST(nothing_hides_from_a_marking),
        GUEST_TEST(a_full_mark_stack_loses_nothing),
        GUEST_TEST(a_large_heap_is_marked_in_several_steps),
        GUEST_TEST(a_busy_barrier_brings_a_collection_before_it_overflows),
        GUEST_TEST(an_interruption_does_not_wait_for_a_marking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
