// What happens where one component calls another, and the shortcuts that make that fast.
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
    instantiate_pair(host, catcher,
                     WAT(
        (func $callee (export "f") (param i32) (result i32) (i32.load (local.get 0)))));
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

// Its destructor suspends, which takes the frame of the adapter along.
static void a_continuation_cannot_carry_a_call_elsewhere(void **state) {
    Host *host = *state;
    PartText part = {
        WAT((core module $Early
              (tag $pause (export "pause"))
              (func (export "destroy") (param i32) (suspend $pause)))
            (core instance $early (instantiate $Early))
            (type $cell (resource (rep i32) (dtor (core func $early "destroy"))))),
            CORE_IMPORTS({"new", "resource.new $cell", "(param i32) (result i32)"},
                         {"drop", "resource.drop $cell", "(param i32)"}),
            "(func (export \"new\") (result i32) (call $new (i32.const 0)))",
            WAT((core module $Late
              (import "early" "pause" (tag $pause))
              (import "" "new" (func $new (result i32)))
              (import "" "drop" (func $drop (param i32)))
              (type $work (func))
              (type $rest (cont $work))
              (global $rest (mut (ref null $rest)) (ref.null $rest))
              (func $work (call $drop (call $new)))
              (elem declare func $work)
              (func (export "leave") (param i32) (result i32)
                (global.set $rest (block $paused (result (ref $rest))
                  (resume $rest (on $pause $paused) (cont.new $rest (ref.func $work)))
                  unreachable))
                (i32.const 0))
              (func (export "return") (param i32) (result i32)
                (resume $rest (global.get $rest))
                (i32.const 0)))
            (core instance $late (instantiate $Late (with "early" (instance $early))
              (with "" (instance (export "new" (func $m "new")) (export "drop" (func $drop))))))
            (func (export "leave") (param "n" u32) (result u32) (canon lift (core func $late "leave")))
            (func (export "return") async (param "n" u32) (result u32)
              (canon lift (core func $late "return")))),
            };
    EXPECT_OK(host_instantiate(host, host_part(host, &part)));
    host_result(host, "leave", 0);
    EXPECT_HOST_TRAP(host_call(host, "return", 0), "continuation has crossed");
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
    EXPECT_ERROR(guest_instantiate(guest,
                                   "(module (import \"host\" \"get\" (func (result i32)))"
                                   "(@custom \"" THREAD_SLOT_SECTION "\" \"\\01\\00\\00\"))"),
                 WM_ERROR_LINK, "a component's built-in");
}

// ---- Callees without memory ---------------------------------------------------------------------

static bool has_memoryless_callee(const Host *host) {
    const Plan *plan = &host->component->plan;
    uint32_t index = 0;
    while (plan->canons.items[index].canon->kind != CANON_LIFT) {
        index++;
    }
    return plan->canons.items[index].is_memoryless;
}

// The caller has 100 where the callee has 7, and adds its own to the result.
static void check_callee(Host *host, const char *body, uint32_t result, bool is_memoryless) {
    instantiate_pair(
        host,
        WAT((data (i32.const 0) "d")
                         (func (export "f") (param i32) (result i32)
                           (i32.add (call $f (local.get 0)) (i32.load (local.get 0))))),
            host_format(host,
                        WAT(
                         (type $load (func (result i32)))
                         (data (i32.const 0) "\07") (data $nine "\09")
                         (table funcref (elem $load))
                         (global $seven (mut i32) (i32.const 7))
                         (global $load (ref $load) (ref.func $load))
                         (func $load (type $load) (i32.load (i32.const 0)))
                         (func (export "f") (param i32) (result i32) %s)), body));
    assert_int_equal(has_memoryless_callee(host), is_memoryless);
    assert_int_equal(host_result(host, "outer", 0), 100 + result);
    assert_int_equal(host_result(host, "outer", 0), 100 + result);
}

static void check_memoryless_callees(Host *host) {
    check_callee(host, "(i32.add (global.get $seven) (local.get 0))", 7, true);
    check_callee(host, "(i32.trunc_f64_s (f64.nearest (f64.const 6.9)))", 7, true);
    check_callee(host, "(i32.load (local.get 0))", 7, false);
}

static void a_callee_that_only_computes_leaves_its_caller_the_right_memory(void **state) {
    for_each_mode(*state, check_memoryless_callees);
}

static void a_callee_that_touches_memory_has_its_own(void **state) {
    static const char *const readers[] = {
        "(call $load)",
        "(return_call $load)",
        "(call_indirect (type $load) (i32.const 0))",
        "(call_ref $load (global.get $load))",
        "(i32.atomic.load (local.get 0))",
        "(i32x4.extract_lane 0 (v128.load (local.get 0)))",
        // Immediates whose bytes would be harmless instructions, or would swallow the load.
        "(drop (f32.const 0x1.828282p3)) (i32.load8_u (local.get 0))",
        "(drop (i64.const 0x4141414141414141)) (i32.load8_u (local.get 0))",
        "(local.get 0) (block (param i32) (result i32) (i32.load))",
        "(select (result i32) (i32.const 0) (i32.const 0) (i32.const 0)) (i32.load)",
        "(block (br_table 0 0 (local.get 0))) (i32.load (local.get 0))",
        "(i32.store (local.get 0) (i32.const 1)) (i32.const 7)",
        "(memory.fill (local.get 0) (i32.const 1) (i32.const 1)) (i32.const 7)",
        "(memory.init $nine (local.get 0) (i32.const 0) (i32.const 1)) (i32.const 7)",
        "(drop (memory.grow (local.get 0))) (i32.add (memory.size) (i32.const 6))",
    };
    Host *host = *state;
    for (size_t index = 0; index < COUNT_OF(readers); index++) {
        check_callee(host, readers[index], 7, false);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(a_trap_shows_both_components_and_ends_the_store),
        HOST_TEST(a_trap_in_an_async_callee_shows_its_caller),
        HOST_TEST(an_exception_does_not_leave_its_component),
        HOST_TEST(a_continuation_cannot_carry_a_call_elsewhere),
        HOST_TEST(each_call_has_its_own_context),
        HOST_TEST(an_ordinary_module_cannot_claim_the_context),
        HOST_TEST(a_callee_that_only_computes_leaves_its_caller_the_right_memory),
        HOST_TEST(a_callee_that_touches_memory_has_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
