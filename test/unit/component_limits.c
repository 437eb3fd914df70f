// The limits of running components. What is tried here with 100,000 things would take minutes if
// its cost were quadratic.
#include "runtime/component/execute/calls.h"
#include "runtime/component/execute/threads.h"
#include "runtime/execute/task.h"
#include "test/unit/support/worker.h"

#define STORE (host->guest->store)

enum {
    MANY = 100000
};

// Each level instantiates the one below it twice.
static const char *tree_of(Host *host, const char *leaf, unsigned depth) {
    const char *text = host_format(host, "(component $c0 %s)", leaf);
    for (unsigned level = 1; level <= depth; level++) {
        text = host_format(host,
                           "%s (component $c%u (alias outer $top $c%u (component $below))"
                           " (instance (instantiate $below)) (instance (instantiate $below)))",
                           text, level, level - 1);
    }
    return host_format(host, "(component $top %s (instance (instantiate $c%u)))", text, depth);
}

static const char *repeated(Host *host, const char *piece, unsigned count) {
    Text text = {.arena = &host->arena};
    for (; count > 0; count--) {
        text_print(&text, "%s", piece);
    }
    return text_string(&text);
}

static const char *resource_with_long_name(Host *host) {
    const char *name = repeated(host, "a", 90000);
    return host_format(host,
                       "(type $cell (resource (rep i32))) (export \"b%s\" (type $cell))"
                       " (export \"c%s\" (type $cell))",
                       name, name);
}

static void an_exponential_tree_of_instances_is_refused(void **state) {
    Host *host = *state;
    EXPECT_OK(host_instantiate(host, tree_of(host, "", 12)));
    EXPECT_ERROR(host_load(host, tree_of(host, "", 60)), WM_ERROR_LIMIT, "10000 instances");
    const char *cores = host_format(host, "(core module) %s",
                                    repeated(host, "(core instance (instantiate 0))", 10));
    EXPECT_ERROR(host_load(host, tree_of(host, cores, 10)), WM_ERROR_LIMIT, "core instances");
    EXPECT_ERROR(host_load(host, tree_of(host, repeated(host, "(type u8)", 1000), 11)),
                 WM_ERROR_LIMIT, "too much memory");
}

static void an_instance_counts_against_the_memory_limit(void **state) {
    Host *host = *state;
    wm_store_set_limit(STORE, WM_LIMIT_TOTAL_BYTES, 1 << 20);
    const char *canons = repeated(host, "(canon thread.index (core func))", 100);
    EXPECT_ERROR(host_instantiate(host, tree_of(host, canons, 8)), WM_ERROR_LIMIT, "memory limit");
    host_renew_store(host);
    wm_store_set_limit(STORE, WM_LIMIT_TOTAL_BYTES, 1 << 20);
    EXPECT_ERROR(host_instantiate(host, tree_of(host, resource_with_long_name(host), 5)),
                 WM_ERROR_LIMIT, "memory limit");
}

// Every item of each list is the whole of one list.
static const PartText hoarder = {
    WAT((type $cell (resource (rep i32)))),
        CORE_IMPORTS({"cell.new", "resource.new $cell", "(param i32) (result i32)"},
                     {"error.new", "error-context.new" MEMORY, "(param i32 i32) (result i32)"}),
        WAT((func (export "overlap") (param $count i32) (result i32) (local $index i32)
          (loop $again
            (i32.store offset=4 (i32.shl (local.get $index) (i32.const 3)) (local.get $count))
            (br_if $again (i32.ne (local.get $count)
              (local.tee $index (i32.add (local.get $index) (i32.const 1))))))
          (i32.const 0))
        (func (export "cells") (param i32) (result i32)
          (loop $again (br_if $again (call $cell.new (i32.const 0)))) unreachable)
        (func (export "sets") (param i32) (result i32)
          (loop $again (br_if $again (call $waitable-set.new))) unreachable)
        (func (export "errors") (param i32) (result i32)
          (loop $again (br_if $again (call $error.new (i32.const 0) (i32.const 4000)))) unreachable)),
                WAT((func (export "lists") (param "n" u32) (result (list (list (list (list (list bool))))))
          (canon lift (core func $m "overlap") (memory $memory)))
        (func (export "bytes") (param "n" u32) (result (list (list (list u8))))
          (canon lift (core func $m "overlap") (memory $memory)))
        (func (export "cells") (param "n" u32) (result u32) (canon lift (core func $m "cells")))
        (func (export "sets") (param "n" u32) (result u32) (canon lift (core func $m "sets")))
        (func (export "errors") (param "n" u32) (result u32) (canon lift (core func $m "errors")))),
};

static void start_hoarder(Host *host, uint64_t limit) {
    host_renew_store(host);
    wm_store_set_limit(STORE, WM_LIMIT_TOTAL_BYTES, limit);
    EXPECT_OK(host_instantiate(host, host_part(host, &hoarder)));
}

static void lists_that_overlap_meet_a_limit(void **state) {
    Host *host = *state;
    start_hoarder(host, WM_UNLIMITED);
    EXPECT_HOST_TRAP(host_call(host, "bytes", 8000), "at most 512 MiB");
    start_hoarder(host, 4 << 20);
    EXPECT_HOST_TRAP(host_call(host, "lists", 8000), "memory limit");
    // These bytes take no room until they are copied for the host.
    start_hoarder(host, 4 << 20);
    EXPECT_HOST_TRAP(host_call(host, "bytes", 300), "memory limit");

    wm_config_set_metered(host->guest->config, true);
    host_restart(host);
    wm_store_set_fuel(STORE, 1000000);
    EXPECT_OK(host_instantiate(host, host_part(host, &hoarder)));
    EXPECT_TRAP(host_call(host, "lists", 8000), WM_TRAP_OUT_OF_FUEL);
}

// As a callback's code, 1 is to yield and 0 to end.
static wm_error *yield_many_times(wm_call *call, void *data, const wm_val *arguments) {
    (void)arguments;
    unsigned *count = data;
    return wm_call_return(call, wm_val_u32(++*count < MANY));
}

static void work_outside_a_guests_code_costs_fuel(void **state) {
    static const wm_member members[] = {
        {"again", "func(a: u32, b: u32, c: u32) -> u32", yield_many_times, NULL}};
    PartText part = {
        WAT((import "again" (func $again (param "a" u32) (param "b" u32) (param "c" u32) (result u32)))),
            CORE_IMPORTS(
                {"again", "lower (func $again)", "(param i32 i32 i32) (result i32)"},
                {"error.new", "error-context.new" MEMORY, "(param i32 i32) (result i32)"},
                {"error.read", "error-context.debug-message" ALLOCATING, "(param i32 i32)"}),
            WAT((func (export "yield") (param i32) (result i32) (i32.const 1))
            (func (export "read") (param $count i32) (result i32) (local $error i32)
              (local.set $error (call $error.new (i32.const 0) (i32.const 8000)))
              (loop $again
                (call $error.read (local.get $error) (i32.const 0))
                (br_if $again (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
              (i32.const 0))),
                WAT((func (export "spin") async (param "n" u32) (result u32)
              (canon lift (core func $m "yield") async (callback (core func $again))))
            (func (export "read") (param "n" u32) (result u32) (canon lift (core func $m "read")))),
            };
    Host *host = *state;
    unsigned count = 0;
    wm_config_set_metered(host->guest->config, true);
    host_restart(host);
    DEFINE(host, NULL, members, &count);
    const char *const names[] = {"spin", "read"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        host_renew_store(host);
        wm_store_set_fuel(STORE, 1000000);
        EXPECT_OK(host_instantiate(host, host_part(host, &part)));
        wm_store_set_fuel(STORE, 10000);
        EXPECT_TRAP(host_call(host, names[index], 20), WM_TRAP_OUT_OF_FUEL);
    }
}

static void what_the_host_allocates_counts_against_the_memory_limit(void **state) {
    Host *host = *state;
    const char *const names[] = {"cells", "sets", "errors"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        start_hoarder(host, 1 << 20);
        EXPECT_HOST_TRAP(host_call(host, names[index], 0), "memory limit");
        assert_in_range(wm_store_bytes_used(STORE), 1 << 19, 1 << 20);
    }
}

// The table is made to look full, since filling it would take 320 MB.
static void handles_have_a_limit(void **state) {
    Host *host = *state;
    start_hoarder(host, WM_UNLIMITED);
    HandleTable *table = &host_func(host, "cells")->part->handles;
    *table = (HandleTable){.count = MAX_HANDLES + 1, .capacity = MAX_HANDLES + 1};
    assert_int_equal(handles_add(state_of(STORE), table, (Handle){.kind = HANDLE_OWNED}), 0);
    *table = (HandleTable){0};
    EXPECT_HOST_TRAP(wm_components_run(STORE), "at most 10000000 handles");
}

static void blocked_threads_have_limits(void **state) {
    Host *host = *state;
    worker_new(host);
    wm_store_set_limit(STORE, WM_LIMIT_TOTAL_BYTES, 1 << 20);
    for (unsigned count = 0; count < 100; count++) {
        start_call(host, "stand", wm_val_u32(0));
    }
    EXPECT_HOST_TRAP(host_run(host), "memory limit");

    host_renew_store(host);
    worker_new(host);
    state_of(STORE)->now.fiber_count = MAX_FIBERS - 1; // as if the others were there
    start_call(host, "stand", wm_val_u32(0));
    EXPECT_OK(host_run(host));
    EXPECT_HOST_TRAP(host_call(host, "stand", 0), "at most 10000 threads");
}

static void many_blocked_threads_keep_only_their_frames(void **state) {
    Host *host = *state;
    worker_new(host);
    wm_store_set_limit(STORE, WM_LIMIT_TOTAL_BYTES, 1 << 20);
    Outcome *last = NULL;
    for (unsigned count = 0; count < 20; count++) {
        last = start_call(host, "stand", wm_val_u32(MANY));
    }
    EXPECT_OK(host_run(host));
    static const uint8_t zeros[4096];
    const uint8_t *top = (const uint8_t *)task_fiber(last->call->task->implicit.own_fiber);
    assert_memory_equal(top - (128 << 10), zeros, sizeof zeros);
}

static void many_tasks_wait_and_are_cancelled(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    Outcome **outcomes = ARENA_ARRAY(&host->arena, Outcome *, MANY);
    host_result(host, "pressure", 1);
    for (unsigned index = 0; index < MANY; index++) {
        outcomes[index] = start_call(host, index % 2 == 0 ? "park" : "await", wm_val_u32(0));
    }
    EXPECT_OK(host_run(host));
    host_result(host, "pressure", 0);
    EXPECT_OK(host_run(host));
    assert_int_equal(state_of(STORE)->now.fiber_count, 1);
    for (unsigned index = MANY; index-- > 0;) {
        wm_call_cancel(outcomes[index]->call);
        EXPECT_OK(host_run(host));
        EXPECT_NO_RESULT(outcomes[index]);
    }
    assert_int_equal(worker->cancel_count, MANY / 2);
}

static uint64_t latest_deadline;
static unsigned due_count;

static void note_deadline(Watch *watch) {
    assert_true(watch->deadline >= latest_deadline);
    latest_deadline = watch->deadline;
    due_count++;
}

static void many_timers_come_in_order(void **state) {
    Host *host = *state;
    worker_new(host);
    Watch *watches = component_allocate(STORE, MANY * sizeof *watches, NULL);
    for (uint64_t index = 0; index < MANY; index++) {
        watch_start(STORE, &watches[index], (wm_wait){0}, 1 + (index * 7919 % MANY), note_deadline);
    }
    for (unsigned index = 0; index < MANY; index += 2) {
        watch_stop(STORE, &watches[index]);
    }
    EXPECT_OK(wm_components_run(STORE));
    assert_int_equal(due_count, MANY / 2);
    assert_int_equal(wm_components_deadline(STORE), WM_UNLIMITED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(an_exponential_tree_of_instances_is_refused),
        HOST_TEST(an_instance_counts_against_the_memory_limit),
        HOST_TEST(lists_that_overlap_meet_a_limit),
        HOST_TEST(work_outside_a_guests_code_costs_fuel),
        HOST_TEST(what_the_host_allocates_counts_against_the_memory_limit),
        HOST_TEST(handles_have_a_limit),
        HOST_TEST(blocked_threads_have_limits),
        HOST_TEST(many_blocked_threads_keep_only_their_frames),
        HOST_TEST(many_tasks_wait_and_are_cancelled),
        HOST_TEST(many_timers_come_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
