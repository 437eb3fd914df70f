// Calls, tail calls, traps and exceptions between compiled code and another engine.
#include <stdio.h>

#include "test/unit/support/other_engine.h"

enum {
    CALL_OPCODE = 0x10,
    MANY_TAIL_CALLS = 200000, // far more than a stack could hold
};

// These tests need every call to be made.
static void attach_without_inlining(OtherEngine *other, Interpreter *interpreter,
                                    const char *text) {
    wm_config_set_disabled_techniques(other->guest->config, WM_TECHNIQUE_INLINING);
    guest_restart(other->guest);
    other->interpreter = interpreter;
    EXPECT_OK(other_attach(other, text));
}

static wm_error *add_hundred(OtherEngine *other, wm_caller *caller, uint32_t function,
                             wm_raw *slots) {
    (void)other;
    (void)caller;
    assert_int_equal(function, 0);
    slots->i32 += 100;
    return NULL;
}

static void the_engine_is_called_until_a_function_is_installed(void **state) {
    OtherEngine *other = *state;
    attach_without_inlining(
        other, add_hundred,
        WAT(
        (type $t (func (param i32) (result i32))) (table (export "table") 1 funcref) (elem declare func 0)
        (func (export "callee") (type $t) (i32.add (local.get 0) (i32.const 1)))
        (func (type $t) (call 0 (local.get 0)))
        (func (type $t) (call_indirect (type $t) (local.get 0) (i32.const 0)))
        (func (type $t) (call_ref $t (local.get 0) (ref.func 0)))
        (func (type $t) (return_call 0 (local.get 0)))
        (func (type $t) (return_call_indirect (type $t) (local.get 0) (i32.const 0)))
        (func (type $t) (return_call_ref $t (local.get 0) (ref.func 0)))));
    *(wm_table_entry *)other->table.data = wm_func_table_entry(other_func(other, 0));
    EXPECT_OK(wm_linker_define_instance(other->guest->linker, "m", other->instance));
    LOAD_WAT(other->guest, (import "m" "callee" (func (param i32) (result i32)))
             (func (export "run") (param i32) (result i32) (call 0 (local.get 0))));
    uint32_t count = wm_compiler_function_count(other->compiler);
    for (uint32_t function = 1; function < count; function++) {
        other_install(other, function);
    }
    for (int32_t sum = 105; sum > 0; sum -= 99) {
        for (uint32_t function = 0; function < count; function++) {
            assert_int_equal(other_result(other, function, 5), sum);
        }
        assert_int_equal(guest_result(other->guest->instance, "run", 5), sum);
        assert_int_equal(other->callback_count, count + 1);
        other_install(other, 0);
    }
}

enum {
    WIDE = 20 // values of each class, so that some go through the overflow buffer
};

// Function 0 passes its arguments on, in reverse, to function 1.
static wm_error *reverse(OtherEngine *other, wm_caller *caller, uint32_t function, wm_raw *slots) {
    assert_int_equal(function, 0);
    wm_raw reversed[2 * WIDE];
    for (int index = 0; index < WIDE; index++) {
        reversed[index].i64 = slots[WIDE - 1 - index].i64;
        reversed[WIDE + index].f64 = slots[2 * WIDE - 1 - index].f64;
    }
    if (other->callback_count == 1) {
        return wm_tail_call(caller, other_func(other, 1), reversed);
    }
    memcpy(slots, reversed, sizeof reversed);
    return NULL;
}

#define TWENTY(word)                                                                               \
    word word word word word word word word word word word word word word word word word word word \
        word

static void long_signatures_pass_in_both_directions(void **state) {
    OtherEngine *other = *state;
    char text[2000];
    int size =
        sprintf(text, "(type (func (param " TWENTY("i64 ") TWENTY("f64 ") ") (result " TWENTY(
                          "i64 ") TWENTY("f64 ") "))) (func (type 0) unreachable) (func (type 0)");
    for (int index = 0; index < 2 * WIDE; index++) {
        size += sprintf(text + size, " local.get %d", index);
    }
    sprintf(text + size, ")");
    attach_without_inlining(other, reverse, text);
    other_install(other, 1);
    for (int round = 0; round < 2; round++) {
        wm_raw slots[2 * WIDE];
        for (int index = 0; index < WIDE; index++) {
            slots[index].i64 = (int64_t)index << 40;
            slots[WIDE + index].f64 = index;
        }
        EXPECT_OK(wm_instance_call(other->instance, other_func(other, 0), slots));
        for (int index = 0; index < WIDE; index++) {
            assert_int_equal(slots[WIDE - 1 - index].i64, (int64_t)index << 40);
            assert_true(slots[2 * WIDE - 1 - index].f64 == index);
        }
    }
}

// ---- Tail calls ---------------------------------------------------------------------------------

enum {
    HOST,
    FOREIGN,
    INTERPRETED,
    COMPILED,
    OTHER_TYPE
};

static wm_error *count_down(OtherEngine *other, wm_caller *caller, uint32_t function,
                            wm_raw *slots) {
    assert_int_equal(function, INTERPRETED);
    static const uint32_t callees[] = {FOREIGN, INTERPRETED, COMPILED};
    slots->i32--;
    uint32_t callee = slots->i32 < 0    ? OTHER_TYPE
                      : slots->i32 == 0 ? HOST
                                        : callees[slots->i32 % 3];
    return wm_tail_call(caller, other_func(other, callee), slots);
}

static wm_error *read_memory(wm_caller *caller, void *data, wm_raw *slots) {
    const OtherEngine *other = data;
    EXPECT_ERROR(wm_tail_call(caller, other_func(other, COMPILED), slots), WM_ERROR_ARGUMENT,
                 "wm_run_callback");
    const uint8_t *byte = wm_caller_span(caller, slots->u32, 1);
    slots->i32 = byte == NULL ? -1 : *byte;
    return NULL;
}

static void tail_calls_between_the_tiers_take_no_stack(void **state) {
    OtherEngine *other = *state;
    Guest *guest = other->guest;
    wm_config_set_disabled_techniques(guest->config, WM_TECHNIQUE_INLINING);
    guest_restart(guest);
    wm_store_set_limit(guest->store, WM_LIMIT_STACK_BYTES, WASM_PAGE);
    guest_define_raw(guest, "read", "i32 -> i32", read_memory, other);
    LOAD_WAT(guest, (table (export "table") 1 funcref)
             (func (export "back") (param i32) (result i32)
               (return_call_indirect (param i32) (result i32) (local.get 0) (i32.const 0))));
    EXPECT_OK(wm_linker_define_instance(guest->linker, "m", guest->instance));
    other->interpreter = count_down;
    ATTACH_WAT(other, (type $t (func (param i32) (result i32)))
               (import "host" "read" (func (type $t))) (import "m" "back" (func (type $t))) (memory 1)
               (func $interpreted (type $t) unreachable)
               (func (type $t) (return_call $interpreted (local.get 0)))
               (func (param i32) (result i64) unreachable));
    const wm_view *table = wm_table_view(wm_instance_table(guest->instance, "table"));
    *(wm_table_entry *)table->data = wm_func_table_entry(other_func(other, INTERPRETED));
    *(uint8_t *)other->memory.data = 42;
    other_install(other, COMPILED);
    assert_int_equal(other_result(other, COMPILED, MANY_TAIL_CALLS), 42);
    assert_int_equal(other->callback_count, MANY_TAIL_CALLS);
    EXPECT_ERROR(other_call(other, COMPILED, 0), WM_ERROR_ARGUMENT, "unsuitable type");

    // A host function sees the instance that the engine calls it for.
    wm_raw slot = {0};
    assert_int_equal(other_result(other, HOST, 0), 42);
    EXPECT_OK(wm_func_call_raw(other_func(other, HOST), &slot));
    assert_int_equal(slot.i32, -1);
}

// As an engine does that has followed tail calls into another instance by itself.
static wm_error *leave_instance(OtherEngine *other, wm_caller *caller, uint32_t function,
                                wm_raw *slots) {
    (void)function;
    wm_raw arguments[] = {{.i32 = 50}, {.i32 = 5}, {.i32 = 3}};
    const char *name = slots->i32 == 2 ? "two" : "three";
    return wm_tail_call(caller, wm_instance_func(other->guest->instance, name), arguments);
}

static void a_tail_call_may_have_a_type_that_the_module_lacks(void **state) {
    OtherEngine *other = *state;
    LOAD_WAT(other->guest,
             (func (export "two") (param i32 i32) (result i32) (i32.sub (local.get 0) (local.get 1)))
             (func (export "three") (param i32 i32 i32) (result i32)
               (i32.sub (i32.sub (local.get 0) (local.get 1)) (local.get 2))));
    other->interpreter = leave_instance;
    ATTACH_WAT(other, (func (param i32) (result i32) unreachable));
    assert_int_equal(other_result(other, 0, 2), 45);
    assert_int_equal(other_result(other, 0, 3), 42);
    assert_int_equal(other_result(other, 0, 2), 45);
}

// ---- Traps and exceptions -----------------------------------------------------------------------

// $down and $compiled call each other until the argument is 0. For the endings 0 and -1, $down then
// traps or throws. For -2 and -3, $last does.
enum {
    DOWN,
    CALLER,
    LAST,
    CATCHER,
    MISSER
};

static const char recursion[] = WAT(
    (tag $thrown (param i32)) (tag $other)
    (func $down (param i32) (call $compiled (local.get 0)))
    (func $compiled (param i32) (call $down (local.get 0)))
    (func $last (param i32)
      (if (i32.eq (local.get 0) (i32.const -3)) (then (throw $thrown (i32.const 8)))) unreachable)
    (func $catcher (param i32) (result i32)
      (try_table (catch $thrown 0) (call $down (local.get 0))) (i32.const 0))
    (func $misser (param i32) (block (try_table (catch $other 0) (call $down (local.get 0))))));

static wm_tag *thrown_tag(const OtherEngine *other) {
    return wm_extern_tag(wm_instance_item(other->instance, WM_EXTERN_TAG, 0));
}

// The ending is in the first global, and the depth in the argument.
static wm_error *go_down(OtherEngine *other, wm_caller *caller, uint32_t function, wm_raw *slots) {
    (void)caller;
    int32_t ending = other->globals[0].i32;
    wm_error *error = NULL;
    if (slots->i32 > 0) {
        error = other_call(other, CALLER, slots->i32 - 1);
    } else if (ending == 0) {
        error = wm_trap_from_code(WM_TRAP_DIVIDE_BY_ZERO);
    } else if (ending == -1) {
        wm_ref *exception = NULL;
        EXPECT_OK(wm_exception_new(thrown_tag(other), (wm_value[]){wm_i32(7)}, 1, &exception));
        error = wm_throw(exception);
    } else {
        error = other_call(other, LAST, ending);
    }
    wm_error_add_frame(error, other->instance, function, other_offset(other, CALL_OPCODE, 0));
    return error;
}

static void attach_recursion(OtherEngine *other) {
    attach_without_inlining(other, go_down, recursion);
    for (uint32_t function = CALLER; function <= MISSER; function++) {
        other_install(other, function);
    }
}

static void expect_frames(const wm_error *error, const char *names) {
    char found[200] = "";
    for (size_t index = 0; index < wm_error_frame_count(error); index++) {
        const wm_frame *frame = wm_error_frame(error, index);
        assert_int_not_equal(wm_frame_module_offset(frame), WM_NO_OFFSET);
        size_t size = strlen(found);
        snprintf(found + size, sizeof found - size, "%s ", wm_frame_name(frame));
    }
    assert_string_equal(found, names);
}

static void a_trap_of_either_tier_has_one_backtrace(void **state) {
    OtherEngine *other = *state;
    attach_recursion(other);
    wm_error *error = other_call(other, CATCHER, 1);
    expect_frames(error, "down compiled down catcher ");
    assert_int_equal(wm_frame_module_offset(wm_error_frame(error, 2)),
                     other_offset(other, CALL_OPCODE, 0));
    assert_null(wm_error_tag(error));
    EXPECT_TRAP(error, WM_TRAP_DIVIDE_BY_ZERO);
    other->globals[0].i32 = -2;
    error = other_call(other, DOWN, 2);
    expect_frames(error, "last down compiled down compiled down ");
    EXPECT_TRAP(error, WM_TRAP_UNREACHABLE);
}

static void a_deep_backtrace_keeps_both_ends(void **state) {
    enum {
        DEPTH = 300
    };
    OtherEngine *other = *state;
    attach_recursion(other);
    other->globals[0].i32 = -2;
    wm_error *error = other_call(other, CATCHER, DEPTH);
    size_t count = wm_error_frame_count(error);
    size_t omitted = 0;
    for (size_t index = 0; index < count; index++) {
        omitted += wm_frame_omitted(wm_error_frame(error, index));
    }
    assert_int_equal(count, 100);
    assert_int_equal(count + omitted, 2 * DEPTH + 3);
    assert_int_equal(wm_frame_function(wm_error_frame(error, 0)), LAST);
    assert_int_equal(wm_frame_function(wm_error_frame(error, count - 1)), CATCHER);
    EXPECT_TRAP(error, WM_TRAP_UNREACHABLE);
    EXPECT_TRAP(other_call(other, DOWN, INT32_MAX), WM_TRAP_STACK_OVERFLOW);
}

static void exceptions_pass_through_frames_of_both_kinds(void **state) {
    OtherEngine *other = *state;
    attach_recursion(other);
    other->globals[0].i32 = -1;
    assert_int_equal(other_result(other, CATCHER, 2), 7);
    other->globals[0].i32 = -3;
    assert_int_equal(other_result(other, CATCHER, 2), 8);

    // A handler that does not want it leaves its backtrace whole. Then the engine catches it.
    wm_error *error = other_call(other, MISSER, 1);
    expect_frames(error, "last down compiled down misser ");
    assert_ptr_equal(wm_error_tag(error), thrown_tag(other));
    EXPECT_ERROR(error, WM_ERROR_EXCEPTION, "thrown");
    wm_ref *exception = NULL;
    wm_value value;
    EXPECT_OK(wm_store_take_exception(other->guest->store, &exception));
    EXPECT_OK(wm_ref_get(exception, 0, &value));
    assert_int_equal(value.i32, 8);
}

static wm_error *interrupt(OtherEngine *other, wm_caller *caller, uint32_t function,
                           wm_raw *slots) {
    wm_store_interrupt(wm_caller_store(caller));
    return wm_tail_call(caller, other_func(other, function), slots);
}

static void an_interruption_ends_a_cycle_of_tail_calls(void **state) {
    OtherEngine *other = *state;
    attach_without_inlining(other, interrupt, "(func (param i32))");
    EXPECT_TRAP(other_call(other, 0, 0), WM_TRAP_INTERRUPTED);
    assert_int_equal(other->callback_count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(the_engine_is_called_until_a_function_is_installed),
        ENGINE_TEST(long_signatures_pass_in_both_directions),
        ENGINE_TEST(tail_calls_between_the_tiers_take_no_stack),
        ENGINE_TEST(a_tail_call_may_have_a_type_that_the_module_lacks),
        ENGINE_TEST(a_trap_of_either_tier_has_one_backtrace),
        ENGINE_TEST(a_deep_backtrace_keeps_both_ends),
        ENGINE_TEST(exceptions_pass_through_frames_of_both_kinds),
        ENGINE_TEST(an_interruption_ends_a_cycle_of_tail_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
