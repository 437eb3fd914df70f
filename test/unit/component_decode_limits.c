// The limits of decode/component/limits.h: each can be reached, and none can be passed.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "decode/component/limits.h"
#include "test/unit/support/component_decoding.h"

#define EXPECT_ACCEPTED(trial) EXPECT_VERDICT(trial, decode_source(trial), ERROR_NONE, "")
#define EXPECT_LIMIT(trial, words) EXPECT_VERDICT(trial, decode_source(trial), ERROR_LIMIT, words)

enum {
    COMPONENT_SECTION = 4,
    TYPE_SECTION = 7,
    CODE_OF_U8 = 0x7d,
    WIDE = 100000,
};

static const char preamble[] = "\0asm\x0d\0\1\0";

static Bytes bytes_of(ByteVector vector) {
    return (Bytes){vector.items, vector.count};
}

static Bytes component_with_section(Arena *arena, uint8_t id, Bytes contents) {
    ByteVector binary = {0};
    bytes_append(arena, &binary, preamble, sizeof preamble - 1);
    VECTOR_PUSH(arena, &binary, id);
    bytes_append_unsigned_leb(arena, &binary, contents.size);
    bytes_append(arena, &binary, contents.data, contents.size);
    return bytes_of(binary);
}

static void components_nest_up_to_a_limit(void **state) {
    ComponentTrial *trial = *state;
    Bytes binary = {(const uint8_t *)preamble, sizeof preamble - 1};
    for (unsigned depth = 1; depth < MAX_COMPONENT_NESTING; depth++) {
        binary = component_with_section(&trial->arena, COMPONENT_SECTION, binary);
    }
    EXPECT_VERDICT(trial, decode_binary(trial, binary), ERROR_NONE, "");
    binary = component_with_section(&trial->arena, COMPONENT_SECTION, binary);
    EXPECT_VERDICT(trial, decode_binary(trial, binary), ERROR_LIMIT, "nest too deeply");
}

static void declarations_count_as_nesting(void **state) {
    static const uint8_t declares_one_type[] = {0x42, 1, 1};
    ComponentTrial *trial = *state;
    for (unsigned count = MAX_COMPONENT_NESTING - 1; count <= MAX_COMPONENT_NESTING; count++) {
        ByteVector types = {0};
        VECTOR_PUSH(&trial->arena, &types, 1);
        for (unsigned depth = 0; depth < count; depth++) {
            bytes_append(&trial->arena, &types, declares_one_type, sizeof declares_one_type);
        }
        VECTOR_PUSH(&trial->arena, &types, CODE_OF_U8);
        Bytes binary = component_with_section(&trial->arena, TYPE_SECTION, bytes_of(types));
        assert_int_equal(decode_binary(trial, binary),
                         count < MAX_COMPONENT_NESTING ? ERROR_NONE : ERROR_LIMIT);
    }
}

static void print_lists(ComponentTrial *trial, unsigned depth) {
    text_print(&trial->source, "(type u8)");
    for (unsigned index = 0; index + 1 < depth; index++) {
        text_print(&trial->source, "(type (list %u))", index);
    }
}

static void value_types_nest_up_to_a_limit(void **state) {
    ComponentTrial *trial = *state;
    print_lists(trial, MAX_VALUE_TYPE_DEPTH);
    text_print(&trial->source, "(import \"f\" (func (param \"a\" %u)))", MAX_VALUE_TYPE_DEPTH - 1);
    EXPECT_ACCEPTED(trial);
    print_lists(trial, MAX_VALUE_TYPE_DEPTH + 1);
    EXPECT_LIMIT(trial, "a value type nests too deeply");
}

// Each instance exports the one before it, once or twice.
static void print_bundles(ComponentTrial *trial, unsigned depth, bool doubles) {
    text_print(&trial->source, "(instance)");
    for (unsigned index = 0; index + 1 < depth; index++) {
        text_print(&trial->source, "(instance (export \"a\" (instance %u))", index);
        if (doubles) {
            text_print(&trial->source, "(export \"b\" (instance %u))", index);
        }
        text_print(&trial->source, ")");
    }
}

static void instances_nest_up_to_a_limit(void **state) {
    print_bundles(*state, MAX_COMPONENT_TYPE_DEPTH, false);
    EXPECT_ACCEPTED(*state);
    print_bundles(*state, MAX_COMPONENT_TYPE_DEPTH + 1, false);
    EXPECT_LIMIT(*state, "a type nests too deeply");
}

static void exponential_types_are_refused(void **state) {
    ComponentTrial *trial = *state;
    print_bundles(trial, 19, true);
    EXPECT_ACCEPTED(trial);
    print_bundles(trial, 20, true);
    EXPECT_LIMIT(trial, "type size exceeds");

    text_print(&trial->source, "(type u8)");
    for (unsigned index = 0; index < 60; index++) {
        text_print(&trial->source, "(type (result %u (error %u)))", index, index);
    }
    EXPECT_LIMIT(trial, "type size exceeds");
}

// Equality is subtyping both ways, which doubles the work at each level of a small type.
static void exponential_comparisons_are_refused(void **state) {
    ComponentTrial *trial = *state;
    text_print(&trial->source, "(type $a0 (instance)) (type $b0 (instance))");
    for (unsigned index = 0; index < 2 * 60; index++) {
        char chain = index % 2 ? 'a' : 'b';
        text_print(&trial->source, "(type $%c%u (instance (export \"t\" (type (eq $%c%u)))))",
                   chain, index / 2 + 1, chain, index / 2);
    }
    text_print(&trial->source, "(export \"t\" (type $a60) (type (eq $b60)))");
    EXPECT_LIMIT(trial, "too much work");
}

static void print_wide_instance(ComponentTrial *trial, unsigned count) {
    text_print(&trial->source, "(type $wide (instance (export \"r\" (type $r (sub resource)))"
                               "  (type $f (func (param \"a\" (own $r))))");
    for (unsigned index = 1; index < count; index++) {
        text_print(&trial->source, "(export \"f%u\" (func (type $f)))", index);
    }
    text_print(&trial->source, "))");
}

static void repeated_substitutions_are_refused(void **state) {
    ComponentTrial *trial = *state;
    print_wide_instance(trial, 3000);
    text_print(&trial->source,
               "(import \"c\" (component $c (export \"i\" (instance (type $wide)))))");
    for (unsigned index = 0; index < 3000; index++) {
        text_print(&trial->source, "(instance (instantiate $c))");
    }
    EXPECT_LIMIT(trial, "too much work");
    assert_in_range(trial->arena.held, 0, 100 << 20);
}

// Each component makes two instances of the one before, whose resources stay hidden.
static void hidden_resources_cost_nothing(void **state) {
    ComponentTrial *trial = *state;
    text_print(&trial->source, "(component $c0 (type (resource (rep i32))))");
    for (unsigned index = 0; index < 60; index++) {
        text_print(&trial->source,
                   "(component $c%u (instance (instantiate $c%u)) (instance (instantiate $c%u)))",
                   index + 1, index, index);
    }
    EXPECT_ACCEPTED(trial);
}

// Quadratic work would pass the limit on steps a thousand times over.
static void wide_instances_are_linear(void **state) {
    ComponentTrial *trial = *state;
    print_wide_instance(trial, WIDE);
    text_print(&trial->source, "(import \"i\" (instance $i (type $wide)))"
                               "(component $c (import \"i\" (instance $given (type $wide)))"
                               "  (export \"o\" (instance $given)))"
                               "(instance $made (instantiate $c (with \"i\" (instance $i))))"
                               "(alias export $made \"o\" (instance $out))");
    for (unsigned index = 1; index < WIDE; index++) {
        text_print(&trial->source, "(alias export $out \"f%u\" (func))", index);
    }
    EXPECT_ACCEPTED(trial);
}

static void names_have_a_limit(void **state) {
    ComponentTrial *trial = *state;
    text_print(&trial->source, "(import \"a%0*d\" (func))", MAX_COMPONENT_NAME_SIZE - 1, 0);
    EXPECT_ACCEPTED(trial);
    text_print(&trial->source, "(import \"a%0*d\" (func))", MAX_COMPONENT_NAME_SIZE, 0);
    EXPECT_LIMIT(trial, "too many bytes in a name");
}

static void append_type_section(Arena *arena, ByteVector *binary, uint32_t count) {
    ByteVector types = {0};
    bytes_append_unsigned_leb(arena, &types, count);
    memset(VECTOR_EXTEND(arena, &types, count), CODE_OF_U8, count);
    VECTOR_PUSH(arena, binary, TYPE_SECTION);
    bytes_append_unsigned_leb(arena, binary, types.count);
    bytes_append(arena, binary, types.items, types.count);
}

// A custom section, whose bytes pay for some more steps.
static void append_padding(Arena *arena, ByteVector *binary) {
    VECTOR_PUSH(arena, binary, 0);
    bytes_append_unsigned_leb(arena, binary, WIDE);
    memset(VECTOR_EXTEND(arena, binary, WIDE), 0, WIDE);
}

static void lists_and_index_spaces_have_a_limit(void **state) {
    ComponentTrial *trial = *state;
    ByteVector binary = {0};
    bytes_append(&trial->arena, &binary, preamble, sizeof preamble - 1);
    append_type_section(&trial->arena, &binary, MAX_COMPONENT_ITEMS + 1);
    EXPECT_VERDICT(trial, decode_binary(trial, bytes_of(binary)), ERROR_LIMIT, "too many types");

    binary.count = sizeof preamble - 1;
    append_type_section(&trial->arena, &binary, MAX_COMPONENT_ITEMS);
    append_padding(&trial->arena, &binary);
    append_type_section(&trial->arena, &binary, 1);
    EXPECT_VERDICT(trial, decode_binary(trial, bytes_of(binary)), ERROR_LIMIT, "definitions");
    assert_int_equal(trial->error.offset, binary.count - 1);
}

static void modules_have_a_limit_over_all_components(void **state) {
    ComponentTrial *trial = *state;
    for (unsigned extra = 0; extra <= 1; extra++) {
        for (unsigned index = 0; index < MAX_COMPONENT_MODULES + extra; index++) {
            text_print(&trial->source, index % 2 ? "(core module)" : "(component (core module))");
        }
        EXPECT_VERDICT(trial, decode_source(trial), extra ? ERROR_LIMIT : ERROR_NONE,
                       extra ? "too many core modules" : "");
    }
}

static void a_byte_asks_for_little_memory(void **state) {
    ComponentTrial *trial = *state;
    ByteVector binary = {0};
    bytes_append(&trial->arena, &binary, preamble, sizeof preamble - 1);
    Bytes nested = component_with_section(&trial->arena, COMPONENT_SECTION, bytes_of(binary));
    for (unsigned index = 0; index < WIDE; index++) {
        bytes_append(&trial->arena, &binary, nested.data + sizeof preamble - 1,
                     nested.size - (sizeof preamble - 1));
    }
    append_type_section(&trial->arena, &binary, MAX_COMPONENT_ITEMS);
    EXPECT_VERDICT(trial, decode_binary(trial, bytes_of(binary)), ERROR_LIMIT, "too much work");
}

static void parameters_have_a_limit(void **state) {
    ComponentTrial *trial = *state;
    text_print(&trial->source, "(type (func (param \"a\" (list u8 %u))))", MAX_VALUE_SIZE);
    EXPECT_ACCEPTED(trial);
    text_print(&trial->source, "(type (func (param \"a\" (list u8 %u)) (param \"b\" u8)))",
               MAX_VALUE_SIZE);
    EXPECT_LIMIT(trial, "bytes of parameters");
}

int main(void) {
#define TEST(function) \
    cmocka_unit_test_setup_teardown(function, component_trial_set_up, component_trial_tear_down)
    const struct CMUnitTest tests[] = {
        TEST(components_nest_up_to_a_limit),
        TEST(declarations_count_as_nesting),
        TEST(value_types_nest_up_to_a_limit),
        TEST(instances_nest_up_to_a_limit),
        TEST(exponential_types_are_refused),
        TEST(exponential_comparisons_are_refused),
        TEST(repeated_substitutions_are_refused),
        TEST(hidden_resources_cost_nothing),
        TEST(wide_instances_are_linear),
        TEST(names_have_a_limit),
        TEST(lists_and_index_spaces_have_a_limit),
        TEST(parameters_have_a_limit),
        TEST(modules_have_a_limit_over_all_components),
        TEST(a_byte_asks_for_little_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
