// Rules for components that the specification's suite does not try.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "decode/component/component.h"
#include "test/unit/support/component_decoding.h"

#define BINARY(sections) \
    ((Bytes){(const uint8_t *)"\0asm\x0d\0\1\0" sections, 8 + sizeof(sections) - 1})

// clang-format off
static void core_types_match_across_modules(void **state) {
    EXPECT_VALID(*state,
        (core module $a
          (type (array i8))
          (type $base (sub (func (result anyref))))
          (type $derived (sub $base (func (result eqref))))
          (func (export "f") (type $derived) unreachable))
        (core module $b (type $base (sub (func (result anyref)))) (import "a" "f" (func (type $base))))
        (core instance $a (instantiate $a))
        (core instance (instantiate $b (with "a" (instance $a)))));
    EXPECT_INVALID(*state, "type mismatch in import `a::f`",
        (core module $a (rec (type $f (func)) (type (struct))) (func (export "f") (type $f)))
        (core module $b (import "a" "f" (func)))
        (core instance $a (instantiate $a))
        (core instance (instantiate $b (with "a" (instance $a)))));
}

static void only_constant_globals_are_covariant(void **state) {
    EXPECT_VALID(*state,
        (core module $m (type $s (struct)) (global (export "g") (ref null $s) (ref.null $s)))
        (export "m" (core module $m) (core module (export "g" (global eqref)))));
    EXPECT_INVALID(*state, "expected global type eqref",
        (core module $m (type $s (struct)) (global (export "g") (mut (ref null $s)) (ref.null $s)))
        (export "m" (core module $m) (core module (export "g" (global (mut eqref))))));
    EXPECT_INVALID(*state, "address types",
        (core module $m (memory (export "m") i64 1))
        (export "m" (core module $m) (core module (export "m" (memory 1)))));
}

static void declared_core_types_are_validated(void **state) {
    ComponentTrial *trial = *state;
    EXPECT_VALID(trial,
        (core rec (type $a (sub (struct (field (ref null $b))))) (type $b (array (ref $a))))
        (core type (sub $a (struct (field (ref $b)) (field i32)))));
    assert_int_equal(trial->component->definition_count, 3);
    EXPECT_INVALID(trial, "does not match its supertype",
        (core type $a (sub (struct (field i32)))) (core type (sub $a (struct (field i64)))));
    EXPECT_INVALID(trial, "is a module type",
        (core type (module)) (core type (func (param (ref 0)))));
}

static void components_match_by_their_resources(void **state) {
    EXPECT_VALID(*state,
        (component $c (import "a" (type $a (sub resource))) (export "b" (type $a)))
        (export "c" (component $c)
          (component (import "a" (type (sub resource))) (export "b" (type (sub resource))))));
    EXPECT_INVALID(*state, "resource types are not the same",
        (component $c (type $b (resource (rep i32))) (export "b" (type $b)))
        (export "c" (component $c)
          (component (import "a" (type $a (sub resource))) (export "b" (type (eq $a))))));
    EXPECT_INVALID(*state, "resource types are not the same",
        (component $c (import "a" (type $a (sub resource))) (import "b" (type (eq $a))))
        (export "c" (component $c)
          (component (import "a" (type (sub resource))) (import "b" (type (sub resource))))));
    EXPECT_INVALID(*state, "missing expected export `g`",
        (type $t (instance (export "f" (func)) (export "g" (func))))
        (type $u (instance (export "f" (func))))
        (export "t" (type $t) (type (eq $u))));
}

static void an_import_cannot_mention_a_local_resource(void **state) {
    EXPECT_INVALID(*state, "local resource type found",
        (type $r (resource (rep i32))) (import "r" (type (eq $r))));
    EXPECT_INVALID(*state, "local resource type found",
        (type $r (resource (rep i32))) (import "c" (component (export "r" (type (eq $r))))));
}

// Otherwise the function would mention a resource that no instance of this component shows.
static void names_in_an_instance_type_stay_inside(void **state) {
    EXPECT_INVALID(*state, "func not valid to be used as export",
        (type $r (resource (rep i32)))
        (type $shows (instance (export "r" (type (eq $r)))))
        (export "shows" (type $shows))
        (component $c
          (import "r" (type $given (sub resource)))
          (instance $i (export "r" (type $given)))
          (export "i" (instance $i)))
        (export $narrow "c" (component $c)
          (component (import "r" (type (eq $r))) (export "i" (instance (type $shows)))))
        (instance $made (instantiate $narrow (with "r" (type $r))))
        (alias export $made "i" (instance $i))
        (alias export $i "r" (type $shown))
        (core func $drop (canon resource.drop $r))
        (func (export "f") (param "a" (own $shown)) (canon lift (core func $drop))));
}

static void versions_may_be_canonical(void **state) {
    EXPECT_VALID(*state,
        (import "a:b/c@1" (instance))
        (import "a:b/c@0.2" (versionsuffix ".6-rc.1") (instance))
        (import "a:b/c@0.0.1" (versionsuffix "+build") (instance)));
    EXPECT_INVALID(*state, "unexpected end of input", (import "a:b/c@1.2" (instance)));
    EXPECT_INVALID(*state, "leading zero", (import "a:b/c@1.02.0" (instance)));
    EXPECT_INVALID(*state, "canonical version",
        (import "a:b/c@1.2.3" (versionsuffix "-rc") (instance)));
    EXPECT_INVALID(*state, "not a valid version", (import "a:b/c@1" (versionsuffix ".2") (instance)));
}

static void built_ins_check_their_immediates(void **state) {
    EXPECT_INVALID(*state, "unknown context slot", (core func (canon context.get i32 2)));
    EXPECT_INVALID(*state, "one type",
        (core func (canon context.get i32 0)) (core func (canon context.set i64 0)));
    EXPECT_INVALID(*state, "not a future type",
        (type $s (stream)) (core func (canon future.new $s)));
    EXPECT_INVALID(*state, "`memory` is required",
        (type $s (stream u8)) (core func (canon stream.read $s async)));
    EXPECT_INVALID(*state, "`memory` is required",
        (import "f" (func $f async (result u8))) (core func (canon lower (func $f) async)));
    EXPECT_INVALID(*state, "is shared",
        (core module $m (memory (export "m") 1 1 shared))
        (core instance $i (instantiate $m))
        (core func (canon waitable-set.wait (memory (core memory $i "m")))));
    EXPECT_INVALID(*state, "key of a map", (type (map f32 u8)));
    EXPECT_INVALID(*state, "cannot contain a `borrow`",
        (type $r (resource (rep i32))) (type (future (list (borrow $r)))));
}

static void a_name_in_a_message_is_escaped(void **state) {
    EXPECT_INVALID(*state, "`a\\1b[2J`", (import "a\1b[2J" (func)));
}
// clang-format on

static void values_and_shared_threads_are_unsupported(void **state) {
    ComponentTrial *trial = *state;
    const Bytes start_section = BINARY("\x09\3\0\0\0");
    const Bytes value_import = BINARY("\x0a\7\1\0\1a\2\1\x7d");
    const Bytes available_parallelism = BINARY("\x08\3\1\x42\0");
    assert_int_equal(decode_binary(trial, start_section), ERROR_UNSUPPORTED);
    assert_int_equal(decode_binary(trial, value_import), ERROR_UNSUPPORTED);
    assert_int_equal(decode_binary(trial, available_parallelism), ERROR_UNSUPPORTED);
}

static void an_error_in_a_module_has_its_place_in_the_component(void **state) {
    ComponentTrial *trial = *state;
    const Bytes binary = BINARY("\1\x09\0asm\1\0\0\0\x7f");
    assert_true(is_component_binary(binary));
    EXPECT_VERDICT(trial, decode_binary(trial, binary), ERROR_MALFORMED, "section id");
    assert_int_equal(trial->error.offset, binary.size - 1);
}

int main(void) {
#define TEST(function) \
    cmocka_unit_test_setup_teardown(function, component_trial_set_up, component_trial_tear_down)
    const struct CMUnitTest tests[] = {
        TEST(core_types_match_across_modules),
        TEST(only_constant_globals_are_covariant),
        TEST(declared_core_types_are_validated),
        TEST(components_match_by_their_resources),
        TEST(an_import_cannot_mention_a_local_resource),
        TEST(names_in_an_instance_type_stay_inside),
        TEST(versions_may_be_canonical),
        TEST(built_ins_check_their_immediates),
        TEST(a_name_in_a_message_is_escaped),
        TEST(values_and_shared_threads_are_unsupported),
        TEST(an_error_in_a_module_has_its_place_in_the_component),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
