// What the decoder and validator do beyond the spec suite: limits, padded integers, custom
// sections, odd names and the places of errors.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "decode/decode.h"
#include "wasm/encoding.h"
#include "wasm/limits.h"
#include "wasm/support/vector.h"

// A module is written one section at a time, then loaded.
typedef struct Fixture {
    Error error;
    Arena arena;
    Arena scratch;
    ByteVector binary;
    ByteVector section; // the contents of the next one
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

// Writing modules

// `text` is pairs of hexadecimal digits and 'quoted characters', with any spaces between them.
static void put(Fixture *fixture, const char *text) {
    while (*text != '\0') {
        if (*text == ' ') {
            text++;
        } else if (*text == '\'') {
            size_t size = strcspn(text + 1, "'");
            bytes_append(&fixture->arena, &fixture->section, text + 1, size);
            text += size + 2;
        } else {
            const char digits[] = {text[0], text[1], '\0'};
            VECTOR_PUSH(&fixture->arena, &fixture->section, (uint8_t)strtoul(digits, NULL, 16));
            text += 2;
        }
    }
}

static void put_number(Fixture *fixture, uint32_t number) {
    bytes_append_unsigned_leb(&fixture->arena, &fixture->section, number);
}

static void put_repeated(Fixture *fixture, const char *text, uint32_t count) {
    uint32_t start = fixture->section.count;
    put(fixture, text);
    size_t size = fixture->section.count - start;
    uint8_t *rest = VECTOR_EXTEND(&fixture->arena, &fixture->section, size * (count - 1));
    for (size_t index = 0; index < size * (count - 1); index++) {
        rest[index] = fixture->section.items[start + index];
    }
}

// Adds what was put to the module as it is, with no section's header.
static void flush(Fixture *fixture) {
    bytes_append(&fixture->arena, &fixture->binary, fixture->section.items, fixture->section.count);
    fixture->section.count = 0;
}

static void end_section(Fixture *fixture, SectionId id) {
    VECTOR_PUSH(&fixture->arena, &fixture->binary, id);
    bytes_append_unsigned_leb(&fixture->arena, &fixture->binary, fixture->section.count);
    flush(fixture);
}

static void add_section(Fixture *fixture, SectionId id, const char *contents) {
    put(fixture, contents);
    end_section(fixture, id);
}

static void start_module(Fixture *fixture) {
    arena_reset(&fixture->arena);
    fixture->binary = (ByteVector){0};
    fixture->section = (ByteVector){0};
    put(fixture, "00 'asm' 01000000");
    flush(fixture);
}

// It still needs the code section of its two functions.
static void start_module_with_functions(Fixture *fixture) {
    start_module(fixture);
    add_section(fixture, SECTION_TYPE, "01 600000");
    add_section(fixture, SECTION_FUNCTION, "02 00 00");
}

// What was put becomes the body of the second function, from its local declarations on.
static void end_body(Fixture *fixture) {
    ByteVector body = fixture->section;
    fixture->section = (ByteVector){0};
    put(fixture, "02 02000b");
    put_number(fixture, body.count);
    bytes_append(&fixture->arena, &fixture->section, body.items, body.count);
    end_section(fixture, SECTION_CODE);
}

// Loading them

static void decode_and_validate(void *context) {
    Fixture *fixture = context;
    Bytes binary = {fixture->binary.items, fixture->binary.count};
    fixture->module = decode_module(&fixture->arena, binary, FEATURE_NONE);
    validate_functions(&fixture->scratch, fixture->module);
}

static bool load(Fixture *fixture) {
    error_init(&fixture->error);
    return error_catch(&fixture->error, decode_and_validate, fixture);
}

static const Module *load_valid(Fixture *fixture) {
    if (!load(fixture)) {
        fail_msg("%s", fixture->error.message);
    }
    return fixture->module;
}

static void expect_error(Fixture *fixture, ErrorCode code, const char *phrase) {
    if (load(fixture)) {
        fail_msg("the module is accepted, instead of: %s", phrase);
    }
    if (fixture->error.code != code || strstr(fixture->error.message, phrase) == NULL) {
        fail_msg("error %d, %s; expected %d, %s", fixture->error.code, fixture->error.message, code,
                 phrase);
    }
}

// Limits

// Checks a module that has `count` of something.
static void expect_limit(Fixture *fixture, uint32_t count, uint32_t limit, const char *phrase) {
    if (count <= limit) {
        load_valid(fixture);
    } else {
        expect_error(fixture, ERROR_LIMIT, phrase);
    }
}

static void test_counts_reach_their_limits_and_no_further(void **state) {
    static const struct {
        const char *phrase;
        uint32_t limit;
        SectionId section;
        const char *before;
        const char *item;
        const char *after;
    } rows[] = {
        {"too many types", MAX_TYPES, SECTION_TYPE, "", "5f00", ""},
        {"too many parameters", MAX_PARAMETERS, SECTION_TYPE, "01 60", "7f", "00"},
        {"too many results", MAX_RESULTS, SECTION_TYPE, "01 60 00", "7f", ""},
        {"too many fields", MAX_STRUCT_FIELDS, SECTION_TYPE, "01 5f", "7f00", ""},
        {"too many imports", MAX_IMPORTS, SECTION_IMPORT, "", "00 00 037f00", ""},
        {"too many imported memories", MAX_MEMORIES, SECTION_IMPORT, "", "00 00 020000", ""},
        {"too many tables", MAX_TABLES, SECTION_TABLE, "", "700000", ""},
        {"too many memories", MAX_MEMORIES, SECTION_MEMORY, "", "0000", ""},
        {"too many globals", MAX_GLOBALS, SECTION_GLOBAL, "", "7f00 41000b", ""},
        {"too many data segments", MAX_DATA_SEGMENTS, SECTION_DATA, "", "0100", ""},
    };
    Fixture *fixture = *state;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        for (uint32_t count = rows[row].limit; count <= rows[row].limit + 1; count++) {
            start_module(fixture);
            put(fixture, rows[row].before);
            put_number(fixture, count);
            put_repeated(fixture, rows[row].item, count);
            add_section(fixture, rows[row].section, rows[row].after);
            expect_limit(fixture, count, rows[row].limit, rows[row].phrase);
        }
    }
}

static void test_limit_on_functions(void **state) {
    Fixture *fixture = *state;
    for (uint32_t count = MAX_FUNCTIONS; count <= MAX_FUNCTIONS + 1; count++) {
        start_module(fixture);
        add_section(fixture, SECTION_TYPE, "01 600000");
        put_number(fixture, count);
        put_repeated(fixture, "00", count);
        end_section(fixture, SECTION_FUNCTION);
        put_number(fixture, count);
        put_repeated(fixture, "02000b", count);
        end_section(fixture, SECTION_CODE);
        expect_limit(fixture, count, MAX_FUNCTIONS, "too many functions");
    }
}

static void test_limits_of_a_body(void **state) {
    Fixture *fixture = *state;
    for (uint32_t size = MAX_FUNCTION_SIZE; size <= MAX_FUNCTION_SIZE + 1; size++) {
        start_module_with_functions(fixture);
        put(fixture, "00");
        put_repeated(fixture, "01", size - 2);
        put(fixture, "0b");
        end_body(fixture);
        expect_limit(fixture, size, MAX_FUNCTION_SIZE, "too many bytes in a function");
    }
    for (uint32_t count = MAX_LOCALS; count <= MAX_LOCALS + 1; count++) {
        start_module_with_functions(fixture);
        put(fixture, "02");
        put_number(fixture, count - 1);
        put(fixture, "7f 017e 20");
        put_number(fixture, count - 1);
        put(fixture, "50 1a 0b"); // i64.eqz shows that the last local has its own type
        end_body(fixture);
        expect_limit(fixture, count, MAX_LOCALS, "too many locals");
    }
}

static void test_limit_on_subtyping(void **state) {
    Fixture *fixture = *state;
    for (uint32_t depth = MAX_SUBTYPE_DEPTH; depth <= MAX_SUBTYPE_DEPTH + 1; depth++) {
        start_module(fixture);
        put_number(fixture, depth + 1);
        put(fixture, "50 00 5f00");
        for (uint32_t supertype = 0; supertype < depth; supertype++) {
            put(fixture, "50 01");
            put_number(fixture, supertype);
            put(fixture, "5f00");
        }
        end_section(fixture, SECTION_TYPE);
        expect_limit(fixture, depth, MAX_SUBTYPE_DEPTH, "limit is 63");
    }
}

static void test_count_that_the_file_cannot_hold(void **state) {
    Fixture *fixture = *state;
    for (SectionId id = SECTION_CUSTOM; id < SECTION_ID_COUNT; id++) {
        if (id != SECTION_START && id != SECTION_DATA_COUNT) {
            start_module(fixture);
            add_section(fixture, id, "ffffffff0f 0000");
            expect_error(fixture, ERROR_MALFORMED, "length out of bounds: 4294967295");
            assert_int_equal(fixture->error.offset, 10);
        }
    }
}

static void test_nesting_has_no_limit(void **state) {
    Fixture *fixture = *state;
    const uint32_t depth = 200000;
    start_module_with_functions(fixture);
    put(fixture, "00");
    put_repeated(fixture, "0240", depth);
    put(fixture, "0c");
    put_number(fixture, depth);
    put_repeated(fixture, "0b", depth + 1);
    end_body(fixture);
    load_valid(fixture);
}

// Integers

// Linkers leave five bytes for each number that they may have to change.
static void test_every_integer_may_be_padded(void **state) {
    Fixture *fixture = *state;
    start_module(fixture);
    put(fixture, "01 9180808000 8180808000 60 8180808000 7f 8080808000");
    flush(fixture);
    add_section(fixture, SECTION_FUNCTION, "8280808000 8080808000 8080808000");
    add_section(fixture, SECTION_TABLE, "8180808000 70 00 8180808000");
    add_section(fixture, SECTION_MEMORY, "8180808000 01 8280808000 8380808000");
    add_section(fixture, SECTION_GLOBAL, "8180808000 7e00 42 feffffffffffffffff7f 0b");
    add_section(fixture, SECTION_EXPORT, "8180808000 8180808000 'f' 00 8080808000");
    put(fixture, "8180808000 8180808000 7d");
    put(fixture, "20 8080808000 02 8080808000");            // local.get, block (type 0)
    put(fixture, "28 8280808000 8480808000");               // i32.load
    put(fixture, "41 8080808000 11 8080808000 8080808000"); // i32.const, call_indirect
    put(fixture, "20 8180808000 fc 8080808000");            // local.get, i32.trunc_sat_f32_s
    put(fixture, "10 8080808000 0c 8080808000 0b 0b");      // call, br
    end_body(fixture);

    const Module *module = load_valid(fixture);
    assert_int_equal(module->memories[0].limits.minimum, 2);
    assert_int_equal(module->memories[0].limits.maximum, 3);
    assert_int_equal(module->globals[0].initializer.instructions[0].bits, -2);
    assert_non_null(module_find_export(module, name_from_string("f")));
}

static void test_padding_has_bounds(void **state) {
    static const char *const rows[][2] = {
        {"01 7f00 41 808080808000 0b", "integer representation too long"},
        {"01 7f00 41 ffffffff0f 0b", "integer too large"},
        {"01 7e00 42 ffffffffffffffffff01 0b", "integer too large"},
        {"8180808010 7f00 4100 0b", "integer too large"},
    };
    Fixture *fixture = *state;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        start_module(fixture);
        add_section(fixture, SECTION_GLOBAL, rows[row][0]);
        expect_error(fixture, ERROR_MALFORMED, rows[row][1]);
    }
}

// Names and custom sections

static const Module *load_with_custom_section(Fixture *fixture, const char *contents) {
    start_module_with_functions(fixture);
    add_section(fixture, SECTION_EXPORT, "02 05'first' 0000 05'again' 0000");
    put(fixture, "01027f 4100 0d00 0b");
    end_body(fixture);
    add_section(fixture, SECTION_CUSTOM, contents);
    return load_valid(fixture);
}

static void test_name_section(void **state) {
    Fixture *fixture = *state;
    const Module *module =
        load_with_custom_section(fixture, "04'name' 0004 03'app' 0109 01 01 06'second'"
                                          "0209 01 01 02 01 01'y' 09 01'z' 6302 ffff");
    assert_true(name_equals(module->name, "app"));
    assert_true(name_equals(module_function_name(module, 0), "first"));
    assert_true(name_equals(module_function_name(module, 1), "second"));
    const Name *locals = decode_local_names(&fixture->arena, module, 1, 2);
    assert_int_equal(locals[0].size, 0);
    assert_true(name_equals(locals[1], "y"));
}

static void test_faulty_name_section_keeps_what_came_before(void **state) {
    static const char *const sections[] = {
        "04'name' 0107 02 00 01'a' 07 01'b'", // no such function
        "04'name' 0107 02 00 01'a' 01 01 ff", // not UTF-8
        "04'name' 0107 02 00 01'a' 01 09'b'", // cut short
        "04'name' 0104 7f 00 01'a'",          "04'name' 0104 01 00 01'a' 02 ffffffff0f",
    };
    for (size_t index = 0; index < COUNT_OF(sections); index++) {
        const Module *module = load_with_custom_section(*state, sections[index]);
        assert_true(name_equals(module_function_name(module, 0), "a"));
        assert_int_equal(module_function_name(module, 1).size, 0);
    }
}

static void test_branch_hints(void **state) {
#define HINTS "19'metadata.code.branch_hint'"
    Fixture *fixture = *state;
    const Module *module = load_with_custom_section(fixture, HINTS "01 01 01 05 0101");
    decode_hints(&fixture->arena, fixture->module);
    assert_int_equal(module->hints.counts.row_count, 1);
    assert_int_equal(module->hints.counts.rows[0].offset, module->functions[1].body_offset + 5);
    assert_int_equal(module->hints.counts.rows[0].target, 1);
    // A wrong value, instruction, offset or function, and one cut short.
    static const char *const faulty[] = {HINTS "01 01 01 05 0102", HINTS "01 01 01 03 0101",
                                         HINTS "01 01 01 7f 0101", HINTS "01 02 01 05 0101",
                                         HINTS "01 01 01 05 01"};
    for (size_t index = 0; index < COUNT_OF(faulty); index++) {
        module = load_with_custom_section(fixture, faulty[index]);
        decode_hints(&fixture->arena, fixture->module);
        assert_int_equal(module->hints.counts.row_count, 0);
    }
}

static void test_unknown_custom_sections_go_anywhere(void **state) {
    Fixture *fixture = *state;
    start_module(fixture);
    add_section(fixture, SECTION_CUSTOM, "00");
    add_section(fixture, SECTION_TYPE, "00");
    add_section(fixture, SECTION_CUSTOM, "09'producers' ff80");
    add_section(fixture, SECTION_DATA, "00");
    add_section(fixture, SECTION_CUSTOM, "09'producers'");
    const Module *module = load_valid(fixture);
    assert_int_equal(module->custom_section_count, 3);
    assert_int_equal(module_find_custom_section(module, "producers")->contents.size, 2);
}

static void test_odd_names_are_told_apart(void **state) {
    static const Name names[] = {
#define NAME(text) {(const uint8_t *)(text), sizeof(text) - 1}
        NAME(""),         NAME("\0"),        NAME("a"),
        NAME("a\0"),      NAME("a\0b"),      NAME("\033[2J\n"),
        NAME("\xc3\xa9"), NAME("e\xcc\x81"), NAME("\xef\xbb\xbf\xf4\x8f\xbf\xbf"),
    };
    Fixture *fixture = *state;
    start_module(fixture);
    add_section(fixture, SECTION_MEMORY, "01 0000");
    put_number(fixture, COUNT_OF(names));
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        put_number(fixture, names[index].size);
        bytes_append(&fixture->arena, &fixture->section, names[index].data, names[index].size);
        put(fixture, "0200");
    }
    end_section(fixture, SECTION_EXPORT);
    const Module *module = load_valid(fixture);
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        assert_ptr_equal(module_find_export(module, names[index]), &module->exports[index]);
    }
    assert_null(module_find_export(module, name_from_string("b")));
}

// Errors

static void test_error_in_a_body_has_its_place(void **state) {
    Fixture *fixture = *state;
    start_module_with_functions(fixture);
    put(fixture, "00 4200 45 1a 0b");
    end_body(fixture);
    expect_error(fixture, ERROR_INVALID, "i32");
    assert_non_null(strstr(fixture->error.message, "i64"));
    assert_int_equal(fixture->error.offset, fixture->binary.count - 3);
    assert_int_equal(fixture->error.function, 1);
}

int main(void) {
#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(test_counts_reach_their_limits_and_no_further),
        TEST(test_limit_on_functions),
        TEST(test_limits_of_a_body),
        TEST(test_limit_on_subtyping),
        TEST(test_count_that_the_file_cannot_hold),
        TEST(test_nesting_has_no_limit),
        TEST(test_every_integer_may_be_padded),
        TEST(test_padding_has_bounds),
        TEST(test_name_section),
        TEST(test_faulty_name_section_keeps_what_came_before),
        TEST(test_branch_hints),
        TEST(test_unknown_custom_sections_go_anywhere),
        TEST(test_odd_names_are_told_apart),
        TEST(test_error_in_a_body_has_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
