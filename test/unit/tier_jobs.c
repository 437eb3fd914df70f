// What a job can ask for: code that starts at a loop, and code that follows an engine's counts.
#include <stdio.h>
#include <stdlib.h>

#include "test/unit/support/other_engine.h"

enum {
    IF_OPCODE = 0x04,
    BR_TABLE_OPCODE = 0x0e,
    CALL_OPCODE = 0x10,
    CALL_INDIRECT_OPCODE = 0x11,
    CALL_REF_OPCODE = 0x14,
    LOAD_OPCODE = 0x2d, // i32.load8_u
    TEXT_SIZE = 200 << 10,
};

// Adds to the one text that a test builds, or with null starts it again.
__attribute__((format(printf, 1, 2))) static const char *add_text(const char *format, ...) {
    static char text[TEXT_SIZE];
    static size_t size;
    if (format == NULL) {
        size = 0;
        return text;
    }
    va_list arguments;
    va_start(arguments, format);
    size += (size_t)vsnprintf(text + size, sizeof text - size, format, arguments);
    va_end(arguments);
    assert_true(size < sizeof text);
    return text;
}

// ---- Loops --------------------------------------------------------------------------------------

static void enter(const OtherEngine *other, size_t loop, wm_raw *slots, size_t count) {
    wm_code *code = NULL;
    EXPECT_OK(other_compile(other, 0, loop, NULL, 0, &code));
    assert_int_equal(wm_code_entry_value_count(code), count);
    EXPECT_ERROR(wm_instance_enter(other->instance, code, slots), WM_ERROR_ARGUMENT, "installed");
    EXPECT_OK(wm_code_install(code));
    EXPECT_OK(wm_instance_enter(other->instance, code, slots));
    wm_code_free(code);
}

// The digits of the result list the turns, each by its innermost counter. The br_table is built
// up to three times, and names the same outer block in each.
static void nested_loops_are_entered_with_locals_and_operands(void **state) {
    OtherEngine *other = *state;
    ATTACH_WAT(other,
        (func (param $outer i32) (result f64 i64) (local $middle i32) (local $inner i32)
          f64.const 0.5
          (block $done (result i64)
            i64.const 0
            (loop $a (param i64) (result i64)
              (local.set $middle (i32.const 2))
              (loop $b (param i64) (result i64)
                (local.set $inner (i32.const 2))
                (loop $c (param i64) (result i64)
                  (i64.add (i64.mul (i64.const 10)) (i64.extend_i32_u (local.get $inner)))
                  (br_if $c (local.tee $inner (i32.sub (local.get $inner) (i32.const 1))))
                  (br_if $b (local.tee $middle (i32.sub (local.get $middle) (i32.const 1))))
                  (br_table $done $a (local.tee $outer (i32.sub (local.get $outer) (i32.const 1))))))))));
    other_install(other, 0);
    wm_raw whole[] = {{.i32 = 2}, {0}};
    EXPECT_OK(wm_instance_call(other->instance, other_func(other, 0), whole));
    assert_int_equal(whole[1].i64, 21212121);
    static const int64_t expected[] = {921212121, 9212121, 943212121};
    for (unsigned loop = 0; loop < COUNT_OF(expected); loop++) {
        wm_raw slots[] = {{.i32 = 2}, {.i32 = 1}, {.i32 = 4}, {.f64 = 1.5}, {.i64 = 9}};
        enter(other, other_offset(other, LOOP_OPCODE, loop), slots, COUNT_OF(slots));
        assert_true(slots[0].f64 == 1.5);
        assert_int_equal(slots[1].i64, expected[loop]);
    }
}

static void a_recursive_call_goes_to_the_start_and_not_to_the_loop(void **state) {
    OtherEngine *other = *state;
    wm_config_set_disabled_techniques(other->guest->config, WM_TECHNIQUE_INLINING);
    guest_restart(other->guest);
    ATTACH_WAT(other, (func (param i32) (result i32)
        (if (i32.eqz (local.get 0)) (then (return (i32.const 5))))
        (loop (result i32) (i32.add (call 0 (i32.const 0)) (local.get 0)))));
    other_install(other, 0);
    wm_raw slot = {.i32 = 1};
    enter(other, other_offset(other, LOOP_OPCODE, 0), &slot, 1);
    assert_int_equal(slot.i32, 6);
    assert_int_equal(other_result(other, 0, 0), 5);
}

static void references_and_handlers_work_after_an_entry(void **state) {
    OtherEngine *other = *state;
    wm_config_set_gc_stress(other->guest->config, true);
    guest_restart(other->guest);
    ATTACH_WAT(other, (type $box (struct (field i32))) (tag $done)
        (global anyref (struct.new $box (i32.const 20)))
        (func (param $left i32) (param $kept (ref $box)) (param $lanes v128) (result i32)
          local.get $kept
          (block (try_table (catch $done 0)
            (loop
              (local.set $kept (struct.new $box (i32.add (struct.get $box 0 (local.get $kept)) (i32.const 1))))
              (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1))))
              (throw $done))))
          (i32.add (struct.get $box 0) (struct.get $box 0 (local.get $kept)))
          (i32.add (i32x4.extract_lane 2 (local.get $lanes)))));
    wm_raw slots[4] = {{.i32 = 5}, {0}, {.v128 = {[8] = 100}}};
    EXPECT_OK(wm_instance_evaluate(other->instance, WM_INITIALIZER_GLOBAL, 0, 0, &slots[1]));
    slots[3] = slots[1];
    enter(other, other_offset(other, LOOP_OPCODE, 0), slots, COUNT_OF(slots));
    assert_int_equal(slots[0].i32, 145);
}

// So many are live at so many branches that some are kept in the frame.
static void hundreds_of_locals_are_taken_over(void **state) {
    enum {
        LOCALS = 1200,
        BRANCHES = 600
    };
    OtherEngine *other = *state;
    add_text(NULL);
    add_text("(func (param $turns i32) (result i64) (local");
    for (int index = 0; index < LOCALS; index++) {
        add_text(" i64");
    }
    add_text(") (block (loop");
    for (int index = 0; index < BRANCHES; index++) {
        add_text(" (br_if 1 (i32.eqz (local.get $turns)))");
    }
    for (int index = 1; index <= LOCALS; index++) {
        add_text(" (local.set %d (i64.add (local.get %d) (i64.const 1)))", index, index);
    }
    add_text(
        "(local.set $turns (i32.sub (local.get $turns) (i32.const 1))) (br 0))) (i64.const 0)");
    for (int index = 1; index <= LOCALS; index++) {
        add_text(" (i64.add (local.get %d))", index);
    }
    EXPECT_OK(other_attach(other, add_text(")")));
    static wm_raw slots[1 + LOCALS] = {{.i32 = 2}};
    for (int index = 1; index <= LOCALS; index++) {
        slots[index].i64 = index;
    }
    enter(other, other_offset(other, LOOP_OPCODE, 0), slots, COUNT_OF(slots));
    assert_int_equal(slots[0].i64, LOCALS * (LOCALS + 1) / 2 + 2 * LOCALS);
}

static void some_places_cannot_be_entered(void **state) {
    enum {
        DEPTH = 1000
    };
    OtherEngine *other = *state;
    ATTACH_WAT(other, (func (try (do) (catch_all (loop))) unreachable (loop)) (func (loop)));
    wm_code *code = NULL;
    size_t offsets[] = {other_offset(other, LOOP_OPCODE, 0), other_offset(other, LOOP_OPCODE, 1),
                        other_offset(other, LOOP_OPCODE, 2)};
    EXPECT_ERROR(other_compile(other, 0, offsets[0], NULL, 0, &code), WM_ERROR_UNSUPPORTED,
                 "catch");
    EXPECT_ERROR(other_compile(other, 0, offsets[1], NULL, 0, &code), WM_ERROR_ARGUMENT,
                 "unreachable");
    EXPECT_ERROR(other_compile(other, 0, offsets[2], NULL, 0, &code), WM_ERROR_ARGUMENT, "outside");
    EXPECT_ERROR(other_compile(other, 1, offsets[2] + 1, NULL, 0, &code), WM_ERROR_ARGUMENT,
                 "none of its loops");
    EXPECT_ERROR(other_compile(other, 2, WM_NO_OFFSET, NULL, 0, &code), WM_ERROR_ARGUMENT,
                 "no body");
    EXPECT_OK(other_compile(other, 1, offsets[2], NULL, 0, &code));
    EXPECT_OK(wm_code_install(code));

    add_text(NULL);
    add_text("(func");
    for (int index = 0; index < 2 * DEPTH; index++) {
        add_text(index < DEPTH ? " loop" : " end");
    }
    EXPECT_OK(other_attach(other, add_text(")")));
    EXPECT_ERROR(wm_instance_enter(other->instance, code, NULL), WM_ERROR_ARGUMENT,
                 "this attached");
    wm_code_free(code);
    EXPECT_ERROR(
        other_compile(other, 0, other_offset(other, LOOP_OPCODE, DEPTH - 1), NULL, 0, &code),
        WM_ERROR_LIMIT, "too deeply");
    enter(other, other_offset(other, LOOP_OPCODE, 16), NULL, 0);
}

// ---- Counts -------------------------------------------------------------------------------------

static wm_code *compile_counted(const OtherEngine *other, uint32_t function, uint8_t opcode,
                                uint32_t common, uint32_t rare) {
    uint32_t offset = (uint32_t)other_offset(other, opcode, 0);
    wm_count counts[] = {{offset, common, 990}, {offset, rare, 10}, {1, 0, 5}};
    wm_code *code = NULL;
    EXPECT_OK(other_compile(other, function, WM_NO_OFFSET, counts, COUNT_OF(counts), &code));
    return code;
}

// Where the code has the load that stands at this place among the module's.
static uint32_t place_of_load(const OtherEngine *other, const wm_code *code, unsigned number) {
    for (size_t index = 0; index < wm_code_site_count(code); index++) {
        wm_site site = wm_code_site(code, index);
        if (site.kind == WM_SITE_TRAP &&
            site.module_offset == other_offset(other, LOAD_OPCODE, number)) {
            return site.code_offset;
        }
    }
    fail_msg("load %u has no site", number);
    return 0;
}

// With guards, a load is its own site.
static void attach_with_guards(OtherEngine *other, const char *text) {
    wm_config_set_bounds(other->guest->config, WM_BOUNDS_GUARD);
    guest_restart(other->guest);
    other->is_guarded = true;
    EXPECT_OK(other_attach(other, text));
}

static void the_common_way_comes_first(void **state) {
    OtherEngine *other = *state;
    attach_with_guards(
        other, WAT((memory 1)
        (func (param i32 i32) (result i32)
          (if (result i32) (i32.eqz (local.get 0)) (then (i32.load8_u (local.get 1)))
            (else (i32.load8_u offset=1 (local.get 1)))))
        (func (param i32) (result i32)
          (block (block (br_table 0 1 0 1 0 1 (local.get 0))) (return (i32.load8_u (local.get 0))))
          (i32.load8_u offset=8 (local.get 0)))));
    for (uint32_t common = 0; common < 2; common++) {
        wm_code *code = compile_counted(other, 0, IF_OPCODE, common, !common);
        assert_int_equal(place_of_load(other, code, 0) < place_of_load(other, code, 1), common);
        wm_code_free(code);
    }
    memcpy(other->memory.data, "a.a.a....b.b.bbb", sizeof "a.a.a....b.b.bbb");
    for (uint32_t common = 4; common < 7; common++) { // the last is no case at all
        wm_code *code = compile_counted(other, 1, BR_TABLE_OPCODE, common, 0);
        assert_true(common == 6 || (place_of_load(other, code, 2) <
                                    place_of_load(other, code, 3)) == (common == 4));
        EXPECT_OK(wm_code_install(code));
        wm_code_free(code);
        for (int32_t index = 0; index < 8; index++) {
            assert_int_equal(other_result(other, 1, index),
                             index % 2 == 0 && index < 5 ? 'a' : 'b');
        }
    }
}

// Each arm of a loop works on more than half as many values as there are registers.
static void the_common_way_gets_the_registers(void **state) {
    enum {
        VALUES = 24
    };
    OtherEngine *other = *state;
    add_text(NULL);
    add_text("(memory 1) (func (param $address i32) (result f64) (local");
    for (int index = 0; index < 2 * VALUES; index++) {
        add_text(" f64");
    }
    add_text(") (loop (if (i32.load (local.get $address))");
    for (int arm = 0; arm < 2; arm++) {
        add_text("(%s (drop (i32.load8_u offset=8 (local.get $address)))",
                 arm == 0 ? "then" : "else");
        for (int index = 1 + arm * VALUES; index <= (arm + 1) * VALUES; index++) {
            add_text(" (local.set %d (f64.sqrt (f64.add (local.get %d) (f64.const 1))))", index,
                     index);
        }
        // The branch keeps the load at the end of the arm.
        add_text("(if (i32.load offset=4 (local.get $address)) (then unreachable))");
        add_text("(local.set $address (i32.load8_u offset=100 (local.get $address))))");
    }
    add_text(") (br_if 0 (local.get $address))) (f64.const 0)");
    for (int index = 1; index <= 2 * VALUES; index++) {
        add_text(" (f64.add (local.get %d))", index);
    }
    attach_with_guards(other, add_text(")"));
    uint32_t sizes[2];
    for (uint32_t common = 0; common < 2; common++) {
        wm_code *code = compile_counted(other, 0, IF_OPCODE, common, !common);
        sizes[common] = place_of_load(other, code, 1) - place_of_load(other, code, 0);
        wm_code_free(code);
    }
    assert_true(sizes[1] < sizes[0]);
}

static size_t count_sites(const wm_code *code, wm_site_kind kind) {
    size_t count = 0;
    for (size_t index = 0; index < wm_code_site_count(code); index++) {
        count += wm_code_site(code, index).kind == kind;
    }
    return count;
}

static size_t calls_left(const OtherEngine *other, uint32_t function, const wm_count *count) {
    wm_code *code = NULL;
    EXPECT_OK(other_compile(other, function, WM_NO_OFFSET, count, count != NULL, &code));
    size_t left = count_sites(code, WM_SITE_RELOCATION);
    wm_code_free(code);
    return left;
}

#define FOUR_TIMES(text) text text text text
#define MIDDLING_FUNCTION                                                 \
    "(func (param i32) (result i32) (local.get 0)" FOUR_TIMES(FOUR_TIMES( \
        " (i32.mul (local.get 0)) (i32.xor (local.get 0))")) " (i32.add (i32.const 5)))"

static void hot_calls_are_inlined_and_cold_ones_are_not(void **state) {
    OtherEngine *other = *state;
    EXPECT_OK(
        other_attach(other, MIDDLING_FUNCTION WAT(
        (func (param i32) (result i32) (call 0 (local.get 0)))
        (func (param i32) (loop (br_if 0 (local.tee 0 (call 0 (local.get 0)))))))));
    assert_int_equal(calls_left(other, 1, NULL), 1);
    assert_int_equal(
        calls_left(other, 1, &(wm_count){other_offset(other, CALL_OPCODE, 0), 0, 1000}), 0);
    assert_int_equal(calls_left(other, 2, NULL), 0);
    assert_int_equal(calls_left(other, 2, &(wm_count){other_offset(other, CALL_OPCODE, 1), 0, 0}),
                     1);
}

static wm_error *give_index(OtherEngine *other, wm_caller *caller, uint32_t function,
                            wm_raw *slots) {
    (void)other;
    (void)caller;
    slots->i32 = -(int32_t)function - 1;
    return NULL;
}

// Only a callee that has been inlined gives its own result without being installed.
static void the_common_callee_is_inlined_behind_a_test(void **state) {
    enum {
        COMMON,
        RARE,
        WRONG_TYPE,
        BY_TABLE,
        BY_REFERENCE,
        MISLED
    };
    OtherEngine *other = *state;
    other->interpreter = give_index;
    EXPECT_OK(other_attach(
        other,
        MIDDLING_FUNCTION MIDDLING_FUNCTION WAT(
        (func (param i64)) (table (export "table") 4 funcref)
        (func (param i32) (result i32) (call_indirect (type 0) (i32.const 0) (local.get 0)))
        (func (param i32) (result i32) (call_ref 0 (i32.const 0) (ref.cast (ref null 0) (table.get (local.get 0)))))
        (func (param i32) (result i32) (call_indirect (type 0) (i32.const 0) (local.get 0))))));
    for (uint32_t function = COMMON; function <= WRONG_TYPE; function++) {
        ((wm_table_entry *)other->table.data)[function] =
            wm_func_table_entry(other_func(other, function));
    }
    for (uint32_t caller = BY_TABLE; caller <= BY_REFERENCE; caller++) {
        uint8_t opcode = caller == BY_TABLE ? CALL_INDIRECT_OPCODE : CALL_REF_OPCODE;
        wm_code *code = compile_counted(other, caller, opcode, COMMON, WM_NO_FUNCTION);
        EXPECT_OK(wm_code_install(code));
        wm_code_free(code);
        assert_int_equal(other_result(other, caller, COMMON), 5);
        assert_int_equal(other_result(other, caller, RARE), -2);
    }
    EXPECT_TRAP(other_call(other, BY_TABLE, WRONG_TYPE), WM_TRAP_INDIRECT_CALL_TYPE_MISMATCH);
    EXPECT_TRAP(other_call(other, BY_TABLE, 3), WM_TRAP_UNINITIALIZED_ELEMENT);
    EXPECT_TRAP(other_call(other, BY_TABLE, 4), WM_TRAP_UNDEFINED_ELEMENT);
    EXPECT_TRAP(other_call(other, BY_REFERENCE, 3), WM_TRAP_NULL_FUNCTION);

    wm_code *code = NULL;
    wm_count wrong = {other_offset(other, CALL_INDIRECT_OPCODE, 1), WRONG_TYPE, UINT64_MAX};
    EXPECT_OK(other_compile(other, MISLED, WM_NO_OFFSET, &wrong, 1, &code));
    EXPECT_OK(wm_code_install(code));
    wm_code_free(code);
    EXPECT_TRAP(other_call(other, MISLED, WRONG_TYPE), WM_TRAP_INDIRECT_CALL_TYPE_MISMATCH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(nested_loops_are_entered_with_locals_and_operands),
        ENGINE_TEST(a_recursive_call_goes_to_the_start_and_not_to_the_loop),
        ENGINE_TEST(references_and_handlers_work_after_an_entry),
        ENGINE_TEST(hundreds_of_locals_are_taken_over),
        ENGINE_TEST(some_places_cannot_be_entered),
        ENGINE_TEST(the_common_way_comes_first),
        ENGINE_TEST(the_common_way_gets_the_registers),
        ENGINE_TEST(hot_calls_are_inlined_and_cold_ones_are_not),
        ENGINE_TEST(the_common_callee_is_inlined_behind_a_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
