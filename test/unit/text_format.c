// What the text reader does beyond the spec suite: places of errors, names, annotations and depth.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "decode/decode.h"
#include "decode/text/text.h"
#include "wasm/opcodes.h"

typedef struct Fixture {
    Error error;
    Arena arena;
    Arena scratch;
    Bytes source;
    WatModule translated;
    Module *module;
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = test_calloc(1, sizeof *fixture);
    arena_init(&fixture->arena, &fixture->error);
    arena_init(&fixture->scratch, &fixture->error);
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    arena_free(&fixture->arena);
    arena_free(&fixture->scratch);
    test_free(fixture);
    return 0;
}

static void translate_and_validate(void *context) {
    Fixture *fixture = context;
    fixture->translated = wat_translate(&fixture->arena, fixture->source);
    fixture->module = decode_module(&fixture->arena, fixture->translated.binary, FEATURE_NONE);
    validate_functions(&fixture->scratch, fixture->module);
}

static bool load(Fixture *fixture, const char *source) {
    error_init(&fixture->error);
    fixture->source = name_from_string(source);
    fixture->translated = (WatModule){0};
    return error_catch(&fixture->error, translate_and_validate, fixture);
}

static const Module *load_valid(Fixture *fixture, const char *source) {
    if (!load(fixture, source)) {
        fail_msg("%s", fixture->error.message);
    }
    return fixture->module;
}

static void expect_same(Fixture *fixture, const char *left, const char *right) {
    Bytes bytes = load_valid(fixture, left)->bytes;
    assert_int_equal(load_valid(fixture, right)->bytes.size, bytes.size);
    assert_memory_equal(fixture->module->bytes.data, bytes.data, bytes.size);
}

// `expected` starts "LINE:COLUMN: MESSAGE".
static void expect_error(Fixture *fixture, const char *source, const char *expected) {
    assert_false(load(fixture, source));
    size_t offset = fixture->error.offset;
    if (fixture->translated.binary.size != 0) {
        offset = wat_source_offset(&fixture->translated, offset);
    }
    WatLocation location = wat_locate(fixture->source, offset);
    Text text = {.arena = &fixture->arena};
    text_print(&text, "%u:%u: %s", location.line, location.column, fixture->error.message);
    if (strncmp(text_string(&text), expected, strlen(expected)) != 0) {
        fail_msg("got \"%s\", not \"%s\"", text_string(&text), expected);
    }
}

static void errors_give_the_line_the_column_and_what_was_expected(void **state) {
    expect_error(*state, "(module\n  (func\n    i32.cnst 1))", "3:5: unknown operator i32.cnst");
    expect_error(*state, "(func (call $missing))", "1:13: unknown function $missing");
    expect_error(*state, "(func $f) (func $f)", "1:17: duplicate function $f");
    expect_error(*state, "(func (param i33))",
                 "1:14: unexpected token \"i33\", expected a value type");
    expect_error(*state, "(func block)", "1:12: unexpected token \")\", expected \"end\"");
    expect_error(*state, "(func (if (nop)))", "1:16: unexpected token \")\", expected \"(then\"");
    expect_error(*state, "(module\n (func (nop)", "2:2: unexpected end");
    expect_error(*state, "(module))", "1:9: unexpected token");
    expect_error(*state, "(module) (func)", "1:10: unexpected token \"(func\"");
    expect_error(*state, "(data \"a\\q\")", "1:9: illegal escape");
    expect_error(*state, "(data \"\\u{d800}\")", "1:8: illegal escape");
    expect_error(*state, "(; (; ;)", "1:1: unclosed comment");
    expect_error(*state, "(;\xc3\xa9\xc3\xa9;) x", "1:8: unexpected token \"x\"");
    expect_error(*state, "(func (call $\"\xc2\x9b\"))", "1:13: unknown function $\"\\c2\\9b\"");
}

static void validation_errors_lead_back_to_the_text(void **state) {
    expect_error(*state, "(func)\n(func (drop\n (i32.add (i32.const 1) (i64.const 2))))",
                 "3:3: type mismatch");
    expect_error(*state, "(func (result i32)\n  nop\n)", "3:1: type mismatch");
    expect_error(*state, "(memory 1)\n(memory 2 1)", "2:9: size minimum");
    expect_error(*state, "(func)\n(elem declare func 0\n 7)", "3:2: unknown function");
}

static void any_line_ending_and_a_byte_order_mark_are_fine(void **state) {
    expect_same(*state, "\xef\xbb\xbf(module ;; one\r\n(func) ;; two\r(func))\r\n",
                "(func) (func)");
    expect_error(*state, "(func\r\n\r\n  x)", "3:3: ");
    expect_error(*state, "(func\r\r  x)", "3:3: ");
    expect_error(*state, "\xef\xbb\xbf(func x)", "1:7: ");
}

static void an_excerpt_shows_the_line_and_no_control_characters(void **state) {
    Fixture *fixture = *state;
    Text text = {.arena = &fixture->arena};
    wat_print_excerpt(&text, name_from_string("one\r\n\t\xc3\xa9\x1b here\r\nthree"), 10);
    assert_string_equal(text_string(&text), " ?? here\n    ^");

    Text line = {.arena = &fixture->arena};
    text_print(&line, "%100000s", "x");
    text.characters.count = 0;
    wat_print_excerpt(&text, name_from_string(text_string(&line)), 50000);
    assert_in_range(text.characters.count, 100, 300);
}

static void expect_deep_nesting(Fixture *fixture, const char *open, const char *core,
                                const char *close) {
    enum {
        DEPTH = 200000
    };
    Text text = {.arena = &fixture->arena};
    text_print(&text, "(func $f (result i32) (block $out (result i32) ");
    for (int level = 0; level < DEPTH; level++) {
        text_print(&text, "%s", open);
    }
    text_print(&text, "%s", core);
    for (int level = 0; level < DEPTH; level++) {
        text_print(&text, "%s", close);
    }
    text_print(&text, " (call $f) (return)))");
    load_valid(fixture, text_string(&text));
}

static void deep_nesting_needs_no_stack(void **state) {
    expect_deep_nesting(*state, "(i32.eqz ", "(i32.const 0)", ")");
    expect_deep_nesting(*state, "block $b (br $out (call $f)) ", "", " end");
    expect_deep_nesting(*state, "(if (call $f) (then ", "", "))");
    expect_deep_nesting(*state, "(try (do ", "", ") (catch_all))");
    expect_deep_nesting(*state, "(;", "", ";)");
    expect_deep_nesting(*state, "(@note ", "", ")");
}

static void folded_and_flat_forms_give_the_same_bytes(void **state) {
    expect_same(*state,
                "(func (if $a (block $b (result i32) (i32.const 1)) (then (br $a)) (else (nop))))",
                "(func block $b (result i32) i32.const 1 end if $a br 0 else $a nop end $a)");
    expect_same(*state,
                "(tag $e) (func (try $t (do (try (do) (delegate $t))) (catch $e (rethrow $t)) "
                "(catch_all)))",
                "(tag $e) (func try $t try delegate 0 catch $t $e rethrow 0 catch_all end)");
}

static void a_type_may_be_used_by_index_before_a_use_adds_it(void **state) {
    load_valid(
        *state,
        "(func (type 0) (local $x f32) (local.set $x (f32.const 0))) (func (param i32 i64))");
    load_valid(*state, "(func (type 0) (param i32)) (func (param i32))");
    expect_error(*state, "(func (type 0) (param i64)) (func (param i32))",
                 "1:13: inline function type");
}

static void names_become_a_name_section(void **state) {
    Fixture *fixture = *state;
    const Module *module =
        load_valid(fixture, "(module $m (import \"a\" \"b\" (func $imported)) (func)"
                            "(func $\"two words\" (param i32) (param $p i32) (local $l f32))"
                            "(func $id (@name \"annotated\")))");
    assert_true(name_equals(module->name, "m"));
    assert_true(name_equals(module->functions[0].name, "imported"));
    assert_true(name_equals(module->functions[1].name, ""));
    assert_true(name_equals(module->functions[2].name, "two words"));
    assert_true(name_equals(module->functions[3].name, "annotated"));
    const Name *locals = decode_local_names(&fixture->arena, module, 2, 3);
    assert_true(name_equals(locals[0], ""));
    assert_true(name_equals(locals[1], "p"));
    assert_true(name_equals(locals[2], "l"));
    assert_int_equal(load_valid(fixture, "(func)")->custom_section_count, 0);
}

static void custom_sections_go_where_they_are_asked(void **state) {
    static const char expected[] = "\0asm\1\0\0\0"
                                   "\0\2\1C"
                                   "\1\4\1\x60\0\0"
                                   "\0\2\1D"
                                   "\0\2\1B"
                                   "\0\4\1Axy";
    const Module *module = load_valid(
        *state, "(@custom \"A\" \"x\" \"y\") (@custom \"B\" (before import))"
                "(type (func)) (@custom \"C\" (before first)) (@custom \"D\" (after type))");
    assert_int_equal(module->bytes.size, sizeof expected - 1);
    assert_memory_equal(module->bytes.data, expected, sizeof expected - 1);
}

static void branch_hints_land_on_their_instructions(void **state) {
    const Module *module =
        load_valid(*state, "(func) (func (local i32) (@metadata.code.branch_hint \"\\01\")"
                           "(if (local.get 0) (then local.get 0"
                           " (@metadata.code.branch_hint \"\\00\") br_if 0)))");
    Fixture *fixture = *state;
    decode_hints(&fixture->arena, fixture->module);
    const Count *rows = module->hints.counts.rows;
    assert_int_equal(module->hints.counts.row_count, 2);
    assert_int_equal(opcode_from_byte(module->bytes.data[rows[0].offset]), OPCODE_IF);
    assert_int_equal(rows[0].target, 1);
    assert_int_equal(opcode_from_byte(module->bytes.data[rows[1].offset]), OPCODE_BR_IF);
    assert_int_equal(rows[1].target, 0);
}

static void every_opcode_is_found_by_its_code(void **state) {
    (void)state;
    for (Opcode opcode = OPCODE_INVALID + 1; opcode < OPCODE_COUNT; opcode++) {
        const OpcodeInfo *info = opcode_info(opcode);
        assert_int_equal(opcode, info->prefix == OPCODE_PREFIX_NONE
                                     ? opcode_from_byte(info->code)
                                     : opcode_from_prefixed(info->prefix, info->code));
    }
    assert_int_equal(opcode_from_byte(OPCODE_PREFIX_VECTOR), OPCODE_INVALID);
    assert_int_equal(opcode_from_prefixed(OPCODE_PREFIX_ATOMIC, UINT32_MAX), OPCODE_INVALID);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(errors_give_the_line_the_column_and_what_was_expected),
        TEST(validation_errors_lead_back_to_the_text),
        TEST(any_line_ending_and_a_byte_order_mark_are_fine),
        TEST(an_excerpt_shows_the_line_and_no_control_characters),
        TEST(deep_nesting_needs_no_stack),
        TEST(folded_and_flat_forms_give_the_same_bytes),
        TEST(a_type_may_be_used_by_index_before_a_use_adds_it),
        TEST(names_become_a_name_section),
        TEST(custom_sections_go_where_they_are_asked),
        TEST(branch_hints_land_on_their_instructions),
        TEST(every_opcode_is_found_by_its_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
