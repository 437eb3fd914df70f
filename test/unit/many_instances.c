// Many instances, at once and one after another, hold steady in memory and in mappings.
#include <stdio.h>
#include <stdlib.h>

#include "runtime/platform/pages.h"
#include "test/unit/support/guest.h"

enum {
    LIVE_COUNT = 10000,
    PASSING_COUNT = 100000,
    // Of a store that has run: its stack and its memory, each with a guard.
    MAPPINGS_OF_STORE = 4,
#ifdef __GLIBC__
    KIBIBYTES_OF_STORE = 16,
#else
    KIBIBYTES_OF_STORE = 18, // musl rounds allocations up further
#endif
};

static const char guest_text[] =
    WAT(
    (memory 1) (table 4 funcref) (data (i32.const 0) "\01")
    (func (export "bump") (result i32)
      (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1)))
      (i32.load (i32.const 0))));

typedef struct Usage {
    long mappings;
    long kibibytes; // resident
} Usage;

static Usage measure_usage(void) {
    Usage usage = {0};
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    while (fgets(line, sizeof line, maps) != NULL) {
        usage.mappings++;
    }
    fclose(maps);
    FILE *sizes = fopen("/proc/self/statm", "re");
    assert_non_null(sizes);
    assert_non_null(fgets(line, sizeof line, sizes));
    fclose(sizes);
    usage.kibibytes = strtol(strchr(line, ' '), NULL, 10) * (long)(host_page_size() >> 10);
    return usage;
}

static wm_store *run_in_new_store(const Guest *guest, wm_module *module) {
    wm_store *store = NULL;
    wm_instance *instance = NULL;
    EXPECT_OK(wm_store_new(guest->engine, &store));
    EXPECT_OK(wm_instance_new(store, module, NULL, 0, &instance));
    assert_int_equal(guest_result(instance, "bump", 0), 2);
    return store;
}

static void ten_thousand_live_at_once(void **state) {
    static wm_store *stores[LIVE_COUNT];
    wm_module *module = guest_compile(*state, guest_text);
    wm_store_free(run_in_new_store(*state, module));
    Usage before = measure_usage();
    for (size_t index = 0; index < LIVE_COUNT; index++) {
        stores[index] = run_in_new_store(*state, module);
    }
    Usage during = measure_usage();
    for (size_t index = 0; index < LIVE_COUNT; index++) {
        wm_store_free(stores[index]);
    }
    Usage after = measure_usage();
    wm_engine_trim(((Guest *)*state)->engine);
    Usage trimmed = measure_usage();
    wm_module_free(module);
    print_message("each has %.1f mappings and %.1f KiB\n",
                  (double)(during.mappings - before.mappings) / LIVE_COUNT,
                  (double)(during.kibibytes - before.kibibytes) / LIVE_COUNT);
    long page_factor = (long)host_page_size() / 4096;
    assert_true(during.mappings <= before.mappings + MAPPINGS_OF_STORE * LIVE_COUNT);
    assert_true(during.kibibytes <=
                before.kibibytes + KIBIBYTES_OF_STORE * page_factor * LIVE_COUNT);
    assert_true(after.mappings <= before.mappings + MAPPINGS_OF_STORE * RESERVATION_POOL_SIZE);
    assert_true(trimmed.mappings + RESERVATION_POOL_SIZE <= after.mappings);
}

static void a_hundred_thousand_come_and_go(void **state) {
    wm_module *module = guest_compile(*state, guest_text);
    wm_store_free(run_in_new_store(*state, module));
    Usage before = measure_usage();
    for (size_t index = 0; index < PASSING_COUNT; index++) {
        wm_store_free(run_in_new_store(*state, module));
    }
    Usage after = measure_usage();
    wm_module_free(module);
    print_message("%+ld mappings and %+ld KiB\n", after.mappings - before.mappings,
                  after.kibibytes - before.kibibytes);
    assert_int_equal(after.mappings, before.mappings);
    assert_true(after.kibibytes <= before.kibibytes + 512);
}

int main(void) {
    // The second would leave the first a heap full of free memory to leak into.
    const struct CMUnitTest tests[] = {
        GUEST_TEST(a_hundred_thousand_come_and_go),
        GUEST_TEST(ten_thousand_live_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
