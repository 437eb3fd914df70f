// The layouts, flat types and identities that validation gives to value types.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "decode/component/component.h"
#include "test/unit/support/component_decoding.h"

static const ComponentType *define(ComponentTrial *trial, const char *type) {
    text_print(&trial->source, "(type $r (resource (rep i32))) (type %s)", type);
    EXPECT_VERDICT(trial, decode_source(trial), ERROR_NONE, "");
    return last_definition(trial)->type;
}

// A letter for each core type: i32, i64, f32 and f64 are i, l, f and d.
static void print_letters(Text *text, const ValueType *types, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        text_print(text, "%c", "ilfd"[types[index] - TYPE_I32]);
    }
}

// The size, alignment, offsets and flat types.
static const char *describe(ComponentTrial *trial, const ComponentType *type, AddressWidth width) {
    Text text = {.arena = &trial->arena};
    text_print(&text, "%u/%u ", type->layouts[width].size, type->layouts[width].alignment);
    for (uint32_t index = 0; index < type->member_count; index++) {
        if (type->members[index].type != NULL) {
            text_print(&text, "@%u ", type->members[index].offsets[width]);
        }
    }
    if (type->flat_count > MOST_FLAT_PARAMETERS) {
        text_print(&text, "spilled");
    } else {
        ValueType flat[MOST_FLAT_PARAMETERS];
        flatten_type(type, width, flat);
        print_letters(&text, flat, type->flat_count);
    }
    return text_string(&text);
}

static void each_kind_has_its_layout(void **state) {
    static const char *const rows[][3] = {
        // The type, and what it is in a 32-bit memory and, if that differs, in a 64-bit one.
        {"bool", "1/1 i"},
        {"s16", "2/2 i"},
        {"char", "4/4 i"},
        {"u64", "8/8 l"},
        {"f32", "4/4 f"},
        {"error-context", "4/4 i"},
        {"(own $r)", "4/4 i"},
        {"(stream string)", "4/4 i"},
        {"string", "8/4 ii", "16/8 ll"},
        {"(map u8 f64)", "8/4 ii", "16/8 ll"},
        {"(list f64 3)", "24/8 ddd"},
        {"(list u8 16)", "16/1 iiiiiiiiiiiiiiii"},
        {"(list u8 17)", "17/1 spilled"},
        {"(list u8 200000000)", "200000000/1 spilled"},
        {"(option (list u8 16))", "17/1 @1 spilled"},
        {"(tuple u8 u32 u8)", "12/4 @0 @4 @8 iii"},
        {"(tuple u8 string u16)", "16/4 @0 @4 @12 iiii", "32/8 @0 @8 @24 illi"},
        {"(result)", "1/1 i"},
        {"(option f64)", "16/8 @8 id"},
        {"(result f32 (error u32))", "8/4 @4 @4 ii"},
        {"(result f32 (error f64))", "16/8 @8 @8 il"},
        {"(result (tuple u8 u8 u8) (error u16))", "6/2 @2 @2 iiii"},
        {"(result (tuple f32 f32 f32) (error string))", "16/4 @4 @4 iiif", "24/8 @8 @8 illf"},
    };
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        const ComponentType *type = define(*state, rows[row][0]);
        assert_string_equal(describe(*state, type, ADDRESSES_32), rows[row][1]);
        assert_string_equal(describe(*state, type, ADDRESSES_64),
                            rows[row][rows[row][2] != NULL ? 2 : 1]);
    }
}

static void labels_decide_the_size_of_flags_and_enums(void **state) {
    static const struct {
        const char *keyword;
        uint32_t count;
        uint32_t size;
    } rows[] = {{"flags", 8, 1},  {"flags", 9, 2},  {"flags", 16, 2},   {"flags", 17, 4},
                {"enum", 256, 1}, {"enum", 257, 2}, {"enum", 65536, 2}, {"enum", 65537, 4}};
    ComponentTrial *trial = *state;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        Text type = {.arena = &trial->arena};
        text_print(&type, "(%s", rows[row].keyword);
        for (uint32_t label = 0; label < rows[row].count; label++) {
            text_print(&type, " \"a%u\"", label);
        }
        text_print(&type, ")");
        ValueLayout layout = define(trial, text_string(&type))->layouts[ADDRESSES_32];
        assert_int_equal(layout.size, rows[row].size);
        assert_int_equal(layout.alignment, rows[row].size);
    }
}

static void a_type_knows_what_is_in_it(void **state) {
    static const struct {
        const char *type;
        bool is_plain;
        bool has_addresses;
        bool has_handles;
    } rows[] = {
        {"(tuple u16 u16 f32 (list u8 4))", true, false, false},
        {"(tuple u8 u16)", false, false, false},
        {"(tuple u16 u8)", false, false, false},
        {"(list bool 4)", false, false, false},
        {"char", false, false, false},
        {"(option (tuple string))", false, true, false},
        {"(map u8 (borrow $r))", false, true, true},
        {"(future string)", false, false, true},
        {"(list error-context 2)", false, false, true},
    };
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        const ComponentType *type = define(*state, rows[row].type);
        assert_int_equal(type->is_plain, rows[row].is_plain);
        assert_int_equal(type->has_addresses, rows[row].has_addresses);
        assert_int_equal(type->has_handles, rows[row].has_handles);
    }
}

static void parameters_are_a_record(void **state) {
    const ComponentType *function = define(*state, "(func (param \"a\" u8) (param \"b\" f64))");
    assert_string_equal(describe(*state, function->parameters, ADDRESSES_32), "16/8 @0 @8 id");
    assert_string_equal(describe(*state, define(*state, "(func)")->parameters, ADDRESSES_32),
                        "0/1 ");
}

static void only_equal_types_share_an_identity(void **state) {
    static const char *const types[] = {
        "(record (field \"a\" u8))",
        "(record (field \"b\" u8))",
        "(record (field \"a\" s8))",
        "(variant (case \"a\" u8))",
        "(tuple u8)",
        "(list u8)",
        "(list u8 1)",
        "(list u8 2)",
        "(result u8)",
        "(result (error u8))",
        "(own $r)",
        "(own $s)",
        "(borrow $r)",
        "(stream)",
        "(stream bool)",
    };
    ComponentTrial *trial = *state;
    text_print(&trial->source, "(type $r (resource (rep i32))) (type $s (resource (rep i32)))");
    for (size_t index = 0; index < 2 * COUNT_OF(types); index++) {
        text_print(&trial->source, "(type %s)", types[index % COUNT_OF(types)]);
    }
    EXPECT_VERDICT(trial, decode_source(trial), ERROR_NONE, "");
    const Definition *first = &trial->component->definitions[2];
    for (size_t left = 0; left < COUNT_OF(types); left++) {
        for (size_t right = 0; right < COUNT_OF(types); right++) {
            bool is_same =
                first[left].type->identity == first[COUNT_OF(types) + right].type->identity;
            assert_int_equal(is_same, left == right);
        }
    }
}

static void signatures_follow_the_width_of_the_memory(void **state) {
    static const char *const rows[][2] = {
        {"lower (func $f) (memory $memory) (realloc $realloc)", "llfl:"},
        {"lower (func $f) async (memory $memory) (realloc $realloc)", "llfl:i"},
        {"lower (func $five) async (memory $memory)", "l:i"},
        {"lower (func $five)", "iiiii:"},
        {"task.return (result string) (memory $memory)", "ll:"},
        {"stream.write $stream async (memory $memory)", "ill:l"},
        {"waitable-set.poll (memory $memory)", "il:i"},
        {"error-context.new (memory $memory)", "ll:i"},
        {"resource.rep $wide", "i:l"},
        {"context.set i64 1", "l:"},
    };
    ComponentTrial *trial = *state;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        text_print(&trial->source,
                   "(core module $m (memory (export \"m\") i64 1)"
                   "  (func (export \"r\") (param i64 i64 i64 i64) (result i64) unreachable))"
                   "(core instance $i (instantiate $m))"
                   "(alias core export $i \"m\" (core memory $memory))"
                   "(alias core export $i \"r\" (core func $realloc))"
                   "(import \"f\" (func $f async (param \"a\" string) (param \"b\" f32)"
                   "  (result string)))"
                   "(import \"five\" (func $five async (param \"a\" (list u8 5))))"
                   "(type $stream (stream u8)) (type $wide (resource (rep i64)))"
                   "(core func (canon %s))",
                   rows[row][0]);
        EXPECT_VERDICT(trial, decode_source(trial), ERROR_NONE, "");
        FunctionType signature = last_definition(trial)->canon->signature;
        Text text = {.arena = &trial->arena};
        print_letters(&text, signature.parameters, signature.parameter_count);
        text_print(&text, ":");
        print_letters(&text, signature.results, signature.result_count);
        assert_string_equal(text_string(&text), rows[row][1]);
    }
}

int main(void) {
#define TEST(function) \
    cmocka_unit_test_setup_teardown(function, component_trial_set_up, component_trial_tear_down)
    const struct CMUnitTest tests[] = {
        TEST(each_kind_has_its_layout),           TEST(labels_decide_the_size_of_flags_and_enums),
        TEST(a_type_knows_what_is_in_it),         TEST(parameters_are_a_record),
        TEST(only_equal_types_share_an_identity), TEST(signatures_follow_the_width_of_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
