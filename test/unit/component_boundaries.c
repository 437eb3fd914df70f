// What happens where one component calls another, and the shortcuts that make that fast.
#include <pthread.h>

#include "runtime/component/plan/component.h"
#include "test/unit/support/component_host.h"
#include "wasm/encoding.h"

#define CALLS_F "(import \"f\" (func $f (param \"n\" u32) (result u32)))"
#define LOWERS_F {"f", "lower (func $f)", "(param i32) (result i32)"}
#define LIFT_OF_F "(param \"n\" u32) (result u32) (canon lift (core func $m \"f\"))"
#define LIFTS(name) "(func (export \"" name "\") " LIFT_OF_F ")"

static void instantiate_parts(Host *host, const PartText *outer, const PartText *inner) {
    static const char wiring[] = WAT(
        (instance $inner (instantiate 0))
        (instance $outer (instantiate 1 (with "f" (func $inner "f"))))
        (export "inner" (func $inner "f"))
        (export "outer" (func $outer "g")));
    host_renew_store(host);
    EXPECT_OK(
        host_instantiate(host, host_format(host, "(component %s %s %s)", host_part(host, inner),
                                           host_part(host, outer), wiring)));
}

// Each code defines the export "f". The outer one imports the inner one as $f.
static void instantiate_pair(Host *host, const char *outer, const char *inner) {
    instantiate_parts(host, &(PartText){CALLS_F, CORE_IMPORTS(LOWERS_F), outer, LIFTS("g")},
                      &(PartText){NULL, NULL, inner, LIFTS("f")});
}

static void for_each_mode(Host *host, void (*check)(Host *host)) {
    wm_config *config = host->guest->config;
    check(host);
    wm_config_set_lazy(config, true);
    wm_config_set_eager_limit(config, 0);
    host_restart(host);
    check(host);
    wm_config_set_lazy(config, false);
    wm_config_set_plain(config, true);
    host_restart(host);
    check(host);
    wm_config_set_plain(config, false);
    wm_config_set_no_signals(config, true);
    host_restart(host);
    check(host);
}

// ---- Failures -----------------------------------------------------------------------------------

static const char catcher[] = WAT(
    (func $caller (export "f") (param i32) (result i32)
      (block $caught (try_table (catch_all $caught) (return (call $f (local.get 0)))))
      (i32.const 0)));

static void a_trap_shows_both_components_and_ends_the_store(void **state) {
    Host *host = *state;
    instantiate_pair(
        host, catcher,
        WAT(
        (func $callee (export "f") (param i32) (result i32) (loop) (i32.load (local.get 0)))));
    Host other = *host;
    EXPECT_OK(host_instantiate(&other, NULL));
    wm_error *error = host_call(host, "outer", UINT32_MAX);
    assert_int_equal(wm_error_frame_count(error), 3);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 0)), "callee");
    assert_string_equal(wm_frame_name(wm_error_frame(error, 2)), "caller");
    EXPECT_TRAP(error, WM_TRAP_MEMORY_OUT_OF_BOUNDS);
    EXPECT_HOST_TRAP(host_call(host, "inner", 0), "an earlier call has failed");
    EXPECT_HOST_TRAP(host_call(&other, "inner", 0), "an earlier call has failed");
    EXPECT_HOST_TRAP(host_instantiate(host, NULL), "an earlier call has failed");
}

static void an_exception_does_not_leave_its_component(void **state) {
    Host *host = *state;
    const char *thrower = WAT((tag $oops) (func (export "f") (param i32) (result i32) (throw $oops)));
    instantiate_pair(host, catcher, thrower);
    EXPECT_HOST_TRAP(host_call(host, "outer", 0), "exception");
    instantiate_pair(host, catcher, thrower);
    EXPECT_HOST_TRAP(host_call(host, "inner", 0), "exception");
}

static void a_trap_in_an_async_callee_shows_its_caller(void **state) {
    Host *host = *state;
    PartText inner = {
        .code = "(func $callee (export \"f\") (param i32) (result i32) unreachable)",
        .exports = "(func (export \"f\") async " LIFT_OF_F ")",
    };
    PartText outer = {"(import \"f\" (func $f async (param \"n\" u32) (result u32)))",
                      CORE_IMPORTS(LOWERS_F), catcher, "(func (export \"g\") async " LIFT_OF_F ")"};
    instantiate_parts(host, &outer, &inner);
    wm_error *error = host_call(host, "outer", 0);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 0)), "callee");
    assert_string_equal(wm_frame_name(wm_error_frame(error, 1)), "caller");
    EXPECT_TRAP(error, WM_TRAP_UNREACHABLE);
}

// Longer than the chain of calls that run inside each other's built-ins.
static void a_chain_of_async_calls_returns_and_shows_every_caller(void **state) {
    enum {
        LINKS = 7
    };
    Host *host = *state;
    PartText last = {
        .code = WAT((func (export "f") (param i32) (result i32)
          (drop (i32.div_u (i32.const 1) (local.get 0)))
          (if (i32.eq (local.get 0) (i32.const 2)) (then (drop (call $thread.yield))))
          (local.get 0))),
               .exports = "(func (export \"f\") async " LIFT_OF_F ")",
            };
    PartText link = {"(import \"f\" (func $f async (param \"n\" u32) (result u32)))",
                     CORE_IMPORTS(LOWERS_F),
                     WAT((func (export "f") (param i32) (result i32)
          (i32.store (i32.const 0) (i32.const 10))
          (i32.add (call $f (local.get 0)) (i32.load (i32.const 0))))), last.exports};
    const char *wiring = "(instance (instantiate 0))";
    for (int index = 0; index < LINKS; index++) {
        wiring = host_format(host, "%s (instance (instantiate 1 (with \"f\" (func %d \"f\"))))",
                             wiring, index);
    }
    EXPECT_OK(host_instantiate(
        host, host_format(host, "(component %s %s %s (export \"f\" (func %d \"f\")))",
                          host_part(host, &last), host_part(host, &link), wiring, LINKS)));
    assert_int_equal(host_result(host, "f", 1), 1 + (10 * LINKS));
    assert_int_equal(host_result(host, "f", 2), 2 + (10 * LINKS));
    wm_error *error = host_call(host, "f", 0);
    assert_int_equal(wm_error_frame_count(error), LINKS + 1);
    EXPECT_TRAP(error, WM_TRAP_DIVIDE_BY_ZERO);
}

// ---- Contexts -----------------------------------------------------------------------------------

static void check_contexts(Host *host) {
    static const char *const getters[] = {
        "(call $context.get)",
        "(call $tail)",
        "(call_indirect (result i32) (i32.const 0))",
        "(call_ref $get (ref.func $context.get))",
    };
    static const char *const setters[] = {
        "(call $context.set (local.get 0))",
        "(call_indirect (param i32) (local.get 0) (i32.const 1))",
        "(call $tail-set (local.get 0))",
    };
    const char *inner = WAT((func (export "f") (param i32) (result i32)
        (call $context.get) (call $context.set (i32.const 1000))));
    for (size_t index = 0; index < COUNT_OF(getters); index++) {
        const char *get = getters[index];
        instantiate_pair(
            host,
            host_format(
                host,
                WAT(
            (type $get (func (result i32)))
            (table funcref (elem $context.get $context.set))
            (func $tail (result i32) (return_call $context.get))
            (func $tail-set (param i32) (return_call $context.set (local.get 0)))
            (func (export "f") (param i32) (result i32)
              (call $context.get) %s %s i32.add (call $f (i32.const 0)) i32.add
              (call $context.get) i32.add (call $context.set (i32.const 1)) %s i32.add)),
                                      setters[index % COUNT_OF(setters)], get, get),
                                  inner);
        assert_int_equal(host_result(host, "outer", 20), 41);
        assert_int_equal(host_result(host, "outer", 30), 61);
    }
}

static void each_call_has_its_own_context(void **state) {
    Host *host = *state;
    for_each_mode(host, check_contexts);
    const Plan *plan = &host->component->plan;
    unsigned bound_count = 0;
    for (uint32_t index = 0; index < plan->modules.count; index++) {
        const PlannedModule *module = &plan->modules.items[index];
        bound_count += !module->is_adapter && module->binary.size > module->original.size;
    }
    assert_int_equal(bound_count, 2);
}

static wm_error *give_nothing(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)data;
    slots[0].i32 = 0;
    return NULL;
}

static void an_ordinary_module_cannot_claim_the_context(void **state) {
    Guest *guest = ((Host *)*state)->guest;
    guest_define_raw(guest, "get", "-> i32", give_nothing, NULL);
    EXPECT_ERROR(guest_instantiate(guest, "(module (import \"host\" \"get\" (func (result i32)))"
                                          "(@custom \"" SHORTCUT_SECTION "\" \"\\01\\00\\00\"))"),
                 WM_ERROR_LINK, "a component's built-in");
}

// ---- Short callees ------------------------------------------------------------------------------

typedef struct Verdict {
    uint32_t unpinned_count;
    bool is_self_contained;
} Verdict;

static void expect_verdict(const Host *host, Verdict verdict) {
    const Plan *plan = &host->component->plan;
    const PlannedCanon *lifted = plan->canons.items;
    while (lifted->canon->kind != CANON_LIFT) {
        lifted++;
    }
    uint32_t module = plan->core_instances.items[lifted->operand.owner].module;
    assert_int_equal(plan->modules.items[module].shortcuts.unpinned_count, verdict.unpinned_count);
    assert_int_equal(lifted->is_self_contained, verdict.is_self_contained);
}

// The caller has 100 where the callee has 7, and adds its own to the result.
static void check_callee(Host *host, const char *body, Verdict verdict) {
    instantiate_pair(
        host,
        WAT((data (i32.const 0) "d")
                         (func (export "f") (param i32) (result i32)
                           (i32.add (call $f (local.get 0)) (i32.load (local.get 0))))),
            host_format(
                host, WAT(
                         (type $load (func (result i32)))
                         (data (i32.const 0) "\07") (data $nine "\09")
                         (table funcref (elem $load))
                         (global $seven (mut i32) (i32.const 7))
                         (global $load (ref $load) (ref.func $load))
                         (func $load (type $load) (i32.load (i32.const 0)))
                         (func $long (result i32) (loop) (i32.load (i32.const 0)))
                         (func $wrapper (result i32) (call $long))
                         (func $construct (loop))
                         (func $once (if (i32.load (i32.const 4)) (then (call $construct))))
                         (func $checked (result i32)
                           (if (i32.load (i32.const 4)) (then (call $long) unreachable))
                           (call $load))
                         (func $framed (result i32) (call $context.set (call $load)) (call $context.get))
                         (func $endless (result i32) (call $endless))
                         (func (export "f") (param i32) (result i32) %s)),
                                                                                   body));
    expect_verdict(host, verdict);
    assert_int_equal(host_result(host, "outer", 0), 107);
    assert_int_equal(host_result(host, "outer", 0), 107);
}

static void check_short_callees(Host *host) {
    check_callee(host, "(i32.add (global.get $seven) (local.get 0))", (Verdict){1, true});
    check_callee(host, "(i32.load (local.get 0))", (Verdict){1, true});
    check_callee(host, "(call $once) (call $load)", (Verdict){3, false});
    check_callee(host, "(call $long)", (Verdict){1, false});
    check_callee(host, "(loop) (call $load)", (Verdict){0, false});
}

static void a_short_callee_and_its_caller_each_have_their_own_memory(void **state) {
    for_each_mode(*state, check_short_callees);
}

static void the_plan_finds_which_functions_are_short(void **state) {
    static const struct {
        const char *body;
        Verdict verdict;
    } cases[] = {
        {"(drop (call $load)) (return_call $load)", {2, true}},
        {"(call $checked)", {3, false}},
        {"(call $framed)", {3, false}},
        {"(call $wrapper)", {1, false}},
        {"(if (local.get 0) (then (return (call $endless)))) (i32.const 7)", {1, false}},
        {"(call_indirect (type $load) (i32.const 0))", {1, false}},
        {"(call_ref $load (global.get $load))", {0, false}},
        {"(if (local.get 0) (then (throw_ref (ref.null exn)))) (i32.const 7)", {0, false}},
        {"(i32.atomic.load (local.get 0))", {1, true}},
        {"(memory.fill (local.get 0) (i32.const 7) (i32.const 1)) (i32.const 7)", {1, true}},
        {"(drop (memory.grow (local.get 0))) (i32.add (memory.size) (i32.const 6))", {1, true}},
        // Immediates whose bytes would be a loop, or would swallow the call.
        {"(drop (f32.const 0x1.060606p-121)) (call $long)", {1, false}},
        {"(drop (i64.const 0x4141414141414141)) (call $long)", {1, false}},
        {"(drop (i32.load offset=3 (local.get 0))) (call $long)", {1, false}},
        {"(block (br_table 0 0 0 (local.get 0))) (call $long)", {1, false}},
        {"(drop (i32x4.extract_lane 3 (v128.const i32x4 3 3 3 3))) (call $long)", {1, false}},
        {"(v128.store8_lane 3 (i32.const 9) (v128.load (i32.const 0))) (call $long)", {1, false}},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        check_callee(*state, cases[index].body, cases[index].verdict);
    }
}

static void note_result(void *data, const wm_val *result) {
    *(uint32_t *)data = result != NULL ? result->u32 : UINT32_MAX;
}

static void *run_round(void *store) {
    return wm_components_run(store);
}

// Slices end in the caller, the adapter and the callee, and each goes on in a new thread.
static void check_pauses(Host *host) {
    enum {
        CALLS = 1000000
    };
    instantiate_pair(
        host, WAT((data (i32.const 0) "d")
        (func (export "f") (param $left i32) (result i32) (local $sum i32)
          (loop $again
            (local.set $sum (i32.add (i32.add (call $f (i32.const 0)) (i32.load (i32.const 0)))
                                     (local.get $sum)))
            (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
          (local.get $sum))),
                      WAT((data (i32.const 0) "\07")
        (func (export "f") (param i32) (result i32)
          (if (local.get 0) (then (drop (call $thread.yield))))
          (i32.load (local.get 0)))));
    wm_store *store = host->guest->store;
    uint32_t sum = 0;
    EXPECT_OK(wm_components_set_time_slice(store, 100000));
    EXPECT_OK(wm_component_func_start(host_func(host, "outer"), ARGUMENTS(wm_val_u32(CALLS)),
                                      note_result, &sum, NULL));
    while (sum == 0) {
        pthread_t thread;
        void *error = NULL;
        assert_int_equal(pthread_create(&thread, NULL, run_round, store), 0);
        assert_int_equal(pthread_join(thread, &error), 0);
        EXPECT_OK(error);
    }
    assert_int_equal(sum, 107 * CALLS);
}

static void a_call_that_is_paused_goes_on_in_any_thread(void **state) {
    for_each_mode(*state, check_pauses);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(a_trap_shows_both_components_and_ends_the_store),
        HOST_TEST(a_trap_in_an_async_callee_shows_its_caller),
        HOST_TEST(an_exception_does_not_leave_its_component),
        HOST_TEST(a_chain_of_async_calls_returns_and_shows_every_caller),
        HOST_TEST(each_call_has_its_own_context),
        HOST_TEST(an_ordinary_module_cannot_claim_the_context),
        HOST_TEST(a_short_callee_and_its_caller_each_have_their_own_memory),
        HOST_TEST(the_plan_finds_which_functions_are_short),
        HOST_TEST(a_call_that_is_paused_goes_on_in_any_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
