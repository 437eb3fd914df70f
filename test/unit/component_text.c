// The translation of a component's text: its bytes, its abbreviations, its errors and its cost.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "decode/component/text/text.h"
#include "decode/component/text/translator.h"

typedef struct Fixture {
    Error error;
    Arena arena;
    Bytes source;
    WatModule translated;
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = test_calloc(1, sizeof *fixture);
    arena_init(&fixture->arena, &fixture->error);
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    arena_free(&fixture->arena);
    test_free(fixture);
    return 0;
}

static void run_translator(void *context) {
    Fixture *fixture = context;
    fixture->translated = component_translate(&fixture->arena, fixture->source);
}

// The definitions start on line 2.
static bool try_translation(Fixture *fixture, const char *definitions) {
    error_init(&fixture->error);
    Text text = {.arena = &fixture->arena};
    text_print(&text, "(component $top\n%s)", definitions);
    fixture->source = name_from_string(text_string(&text));
    return error_catch(&fixture->error, run_translator, fixture);
}

// In hexadecimal, without the preamble.
static const char *translate(Fixture *fixture, const char *definitions) {
    if (!try_translation(fixture, definitions)) {
        fail_msg("%s: %s", definitions, fixture->error.message);
    }
    Bytes binary = fixture->translated.binary;
    assert_memory_equal(binary.data, "\0asm\x0d\0\1\0", 8);
    Text text = {.arena = &fixture->arena};
    for (size_t index = 8; index < binary.size; index++) {
        text_print(&text, "%02x", binary.data[index]);
    }
    return text_string(&text);
}

// The text is one entry of a section, whose id, size and count are not compared.
static void expect_entry(Fixture *fixture, const char *definition, const char *bytes) {
    assert_string_equal(translate(fixture, definition) + 6, bytes);
}

static void expect_same(Fixture *fixture, const char *short_form, const char *long_form) {
    assert_string_equal(translate(fixture, short_form), translate(fixture, long_form));
}

// `expected` starts "LINE:COLUMN: MESSAGE".
static void expect_error(Fixture *fixture, const char *definitions, const char *expected) {
    assert_false(try_translation(fixture, definitions));
    WatLocation location = wat_locate(fixture->source, fixture->error.offset);
    Text text = {.arena = &fixture->arena};
    text_print(&text, "%u:%u: %s", location.line, location.column, fixture->error.message);
    if (strncmp(text_string(&text), expected, strlen(expected)) != 0) {
        fail_msg("got \"%s\", not \"%s\"", text_string(&text), expected);
    }
}

static void forms_that_the_suite_lacks_have_the_bytes_of_the_specification(void **state) {
    expect_entry(*state, "(type error-context)", "64");
    expect_entry(*state, "(type (list u8 300))", "677dac02");
    expect_entry(*state, "(type (map string 64))", "6373c000");
    expect_entry(*state, "(type (own 64))", "6940");
    expect_entry(*state, "(type (resource (rep i64) (dtor 1)))", "3f7e0101");
    expect_entry(*state, "(core type (sub (func)))", "005000600000");
    expect_entry(*state, "(import \"a\" (versionsuffix \"b\") (func (type 0)))",
                 "020161010101620100");
    expect_entry(*state, "(canon context.set i64 1 (core func))", "0b7e01");
    expect_entry(*state, "(canon error-context.new (memory 2) (core func))", "1c010302");
    expect_entry(*state, "(canon error-context.debug-message (realloc 2) (core func))", "1d010402");
    expect_entry(*state, "(canon error-context.drop (core func))", "1e");
    expect_entry(*state, "(canon waitable-set.poll cancellable (memory 3) (core func))", "210103");
    expect_entry(*state, "(canon thread.suspend-then-promote cancellable (core func))", "2c01");
    assert_string_equal(translate(*state, "(@custom \"a\" \"b\" \"c\")"), "000401616263");
}

static void what_is_written_inline_is_defined_first(void **state) {
    expect_same(*state, "(import \"f\" (func (param \"a\" (list (option u8))) (result (future))))",
                "(type (option u8)) (type (list 0)) (type (future))"
                "(type (func (param \"a\" 1) (result 2))) (import \"f\" (func (type 3)))");
    expect_same(*state, "(export \"f\" (func 7 \"a\" \"b\"))",
                "(alias export 7 \"a\" (instance)) (alias export 0 \"b\" (func))"
                "(export \"f\" (func 0))");
    expect_same(*state,
                "(instance (instantiate 0 (with \"a\" (instance (export \"f\" (func 1))))))",
                "(instance (export \"f\" (func 1)))"
                "(instance (instantiate 0 (with \"a\" (instance 0))))");
    expect_same(*state, "(import \"m\" (core module (export \"f\" (func (param i32)))))",
                "(core type (module (type (func (param i32))) (export \"f\" (func (type 0)))))"
                "(import \"m\" (core module (type 0)))");
}

static void inline_exports_come_last(void **state) {
    expect_same(*state, "(type (export \"a\") (export \"b\") u8) (type $t u16) (type (list $t))",
                "(type u8) (type u16) (type (list 1))"
                "(export \"a\" (type 0)) (export \"b\" (type 0))");
}

static void a_sort_may_come_first(void **state) {
    expect_same(*state, "(func (import \"f\") async)", "(import \"f\" (func async))");
    expect_same(*state, "(core table (alias core export 0 \"t\"))",
                "(alias core export 0 \"t\" (core table))");
    expect_same(*state, "(component (alias export 0 \"c\"))", "(alias export 0 \"c\" (component))");
    expect_same(*state, "(func (result u8) (canon lift (core func 0) async))",
                "(canon lift (core func 0) async (func (result u8)))");
    expect_same(*state, "(core func (canon task.cancel))", "(canon task.cancel (core func))");
}

static void options_may_be_written_as_in_earlier_drafts(void **state) {
    expect_same(*state,
                "(core func (canon lower (func 0) (memory 0 \"m\") (realloc (func 0 \"r\"))))",
                "(core func (canon lower (func 0) (memory (core memory 0 \"m\"))"
                "                                 (realloc (core func 0 \"r\"))))");
}

static void an_outer_name_is_an_alias(void **state) {
    expect_same(*state,
                "(type $t u8) (component (type (instance (type $t (tuple $t $t)) "
                "(type (list $t)))))",
                "(type $t u8) (component (type (instance (alias outer $top $t (type))"
                "(alias outer 2 0 (type)) (type (tuple 0 1)) (type (list 2)))))");
    expect_same(
        *state,
        "(core type $s (struct)) (component (core rec (type $a (array (ref $b)))"
        "(type $b (func (param $s (ref $s)) (result (ref $a))))) (core type (sub $b (func))))",
        "(core type (struct)) (component (alias outer 1 0 (core type)) (core rec"
        "(type (array (ref 2))) (type (func (param (ref 0)) (result (ref 1)))))"
        "(core type (sub 2 (func))))");
}

static void a_use_of_an_outer_type_may_repeat_its_signature(void **state) {
#define OUTER "(core type $s (struct)) (core type $f (func (param i32))) "
    expect_same(*state, OUTER "(core type (module (export \"a\" (func (type $f) (param i32)))))",
                OUTER "(core type (module (export \"a\" (func (type $f)))))");
    translate(*state, OUTER "(component (alias outer 1 $f (core type $g)) (core type (module"
                            "(alias outer 1 $g (type $h)) (type (func))"
                            "(import \"\" \"\" (func (type $h) (param i32))))))");
    translate(*state, OUTER "(core type $r (func (param (ref $s)))) (core type (module"
                            "(export \"a\" (func (type $r) (param (ref $s))))))");
    expect_error(*state, OUTER "(core type (module\n(export \"a\" (func (type $f) (param i64)))))",
                 "3:25: inline function type does not match");
#undef OUTER
}

static void errors_give_the_line_and_the_column(void **state) {
    expect_error(*state, "(type (list $t))", "2:13: unknown type $t");
    expect_error(*state, "(type $t u8)\n(type $t u8)", "3:7: duplicate type $t");
    expect_error(*state, "(type (list u7))",
                 "2:13: unexpected token \"u7\", expected a value type");
    expect_error(*state, "(funk)", "2:2: unexpected token \"funk\", expected a definition");
    expect_error(*state, "(core func (canon lift))", "2:19: unexpected token \"lift\"");
    expect_error(*state, "(core module (func\n i32.cnst))", "3:2: unknown operator i32.cnst");
    expect_error(*state, "(type (instance (import \"a\" (func))))", "2:18: unexpected token");
    expect_error(*state, "(type (component (core module)))", "2:24: a type can only declare");
    expect_error(*state, "(import \"a\" (core func))", "2:23: of the core sorts");
    expect_error(*state, "(alias outer $other 0 (type))", "2:14: unknown outer component $other");
    expect_error(*state, "(alias outer 0 0 (func))", "2:16: an outer alias must be");
    expect_error(*state, "(instance $i) (component (export \"i\" (instance $i)))",
                 "2:48: outer item `i`");
    expect_error(*state, ") (component", "2:3: unexpected token \"(component\"");
}

static void gated_features_are_refused_by_name(void **state) {
    Fixture *fixture = *state;
    expect_error(fixture, "(value $v u8 1)", "2:2: value definitions are not supported");
    expect_error(fixture, "(start 0)", "2:1: start definitions are not supported");
    expect_error(fixture, "(canon thread.spawn-ref 0 (core func))", "2:8: the built-ins of shared");
    assert_int_equal(fixture->error.code, ERROR_UNSUPPORTED);
}

// Of the last byte with that value.
static uint32_t line_of_byte(const Fixture *fixture, uint8_t byte) {
    Bytes binary = fixture->translated.binary;
    size_t offset = (const uint8_t *)memrchr(binary.data, byte, binary.size) - binary.data;
    return wat_locate(fixture->source, wat_source_offset(&fixture->translated, offset)).line;
}

static void bytes_lead_back_to_their_text(void **state) {
    translate(*state, "(component (type (instance (export \"W\" (func (result\n"
                      "  (enum \"X\")))\n"
                      "  ) (export \"Y\" (func))))\n"
                      "  (core module (func nop\n"
                      "    i32.const 0x33)))\n"
                      "(import \"Z\" (func))");
    assert_int_equal(line_of_byte(*state, 'W'), 2);
    assert_int_equal(line_of_byte(*state, 'X'), 3);
    assert_int_equal(line_of_byte(*state, 'Y'), 4);
    assert_int_equal(line_of_byte(*state, 0x33), 6);
    assert_int_equal(line_of_byte(*state, 'Z'), 7);
}

static const char *repeat(Fixture *fixture, const char *opening, const char *middle,
                          const char *closing, unsigned count) {
    Text text = {.arena = &fixture->arena};
    for (unsigned index = 0; index <= 2 * count; index++) {
        text_print(&text, "%s", index < count ? opening : index == count ? middle : closing);
    }
    return text_string(&text);
}

static void nesting_is_limited(void **state) {
    static const char *const forms[][2] = {
        {"(component ", ")"},
        {"(type (instance ", "))"},
        {"(import \"a\" (component ", "))"},
    };
    Fixture *fixture = *state;
    for (size_t index = 0; index < COUNT_OF(forms); index++) {
        const char *const *form = forms[index];
        translate(fixture, repeat(fixture, form[0], "", form[1], MAX_TEXT_NESTING - 1));
        assert_false(
            try_translation(fixture, repeat(fixture, form[0], "", form[1], MAX_TEXT_NESTING)));
        assert_int_equal(fixture->error.code, ERROR_LIMIT);
    }
    const char *list = repeat(fixture, "(list ", "u8", ")", 100000);
    assert_false(try_translation(fixture, repeat(fixture, "(type ", list, ")", 1)));
    assert_int_equal(fixture->error.code, ERROR_LIMIT);
}

static void the_first_form_tells_a_component(void **state) {
    (void)state;
    assert_true(is_component_text(name_from_string("\xef\xbb\xbf;; a\n( (;b;) component \"")));
    assert_false(is_component_text(name_from_string("(module (component))")));
    assert_false(is_component_text(name_from_string("(components)")));
    assert_false(is_component_text(name_from_string("(; (component")));
    assert_false(is_component_text(name_from_string("(")));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(forms_that_the_suite_lacks_have_the_bytes_of_the_specification),
        TEST(what_is_written_inline_is_defined_first),
        TEST(inline_exports_come_last),
        TEST(a_sort_may_come_first),
        TEST(options_may_be_written_as_in_earlier_drafts),
        TEST(an_outer_name_is_an_alias),
        TEST(a_use_of_an_outer_type_may_repeat_its_signature),
        TEST(errors_give_the_line_and_the_column),
        TEST(gated_features_are_refused_by_name),
        TEST(bytes_lead_back_to_their_text),
        TEST(nesting_is_limited),
        TEST(the_first_form_tells_a_component),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
