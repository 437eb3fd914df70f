// Calls between the host and the guest: values of every type, host functions, traps and frames.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/unit/support/guest.h"

// More of each class than there are registers.
#define SEVEN_TYPES "i32 i64 f32 f64 v128 externref funcref "
#define MANY_TYPES SEVEN_TYPES SEVEN_TYPES SEVEN_TYPES SEVEN_TYPES

enum {
    VALUE_COUNT = 28,
    KIND_COUNT = 7,
    SIGNALLING_NAN = 0x7f800001,
};

static const char forwarding_text[] =
    "(type $many (func (param " MANY_TYPES ") (result " MANY_TYPES ")))"
    "(import \"host\" \"rotate\" (func $rotate (type $many)))"
    "(func (export \"f\") (type $many)"
    "  local.get 0 local.get 1 local.get 2 local.get 3 local.get 4 local.get 5 local.get 6"
    "  local.get 7 local.get 8 local.get 9 local.get 10 local.get 11 local.get 12 local.get 13"
    "  local.get 14 local.get 15 local.get 16 local.get 17 local.get 18 local.get 19 local.get 20"
    "  local.get 21 local.get 22 local.get 23 local.get 24 local.get 25 local.get 26 local.get 27"
    "  call $rotate)";

static wm_error *rotate_checked(wm_caller *caller, void *data, const wm_value *arguments,
                                wm_value *results) {
    (void)data;
    EXPECT_OK(wm_store_collect(wm_caller_store(caller)));
    for (size_t index = 0; index < VALUE_COUNT; index++) {
        results[index] = arguments[(index + KIND_COUNT) % VALUE_COUNT];
        if (results[index].kind == WM_REF) {
            wm_ref_copy(results[index].ref);
        }
    }
    return NULL;
}

static wm_error *rotate_raw(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)data;
    for (size_t index = 0; index < VALUE_COUNT - KIND_COUNT; index++) {
        SWAP(slots[index], slots[index + KIND_COUNT]);
    }
    return NULL;
}

static void make_values(const Guest *guest, wm_value *values) {
    for (int row = 0; row < VALUE_COUNT / KIND_COUNT; row++, values += KIND_COUNT) {
        values[0] = wm_i32(INT32_MIN + row);
        values[1] = wm_i64(INT64_MIN + row);
        values[2] = (wm_value){.kind = WM_F32, .i32 = SIGNALLING_NAN + row};
        values[3] = wm_f64(-0.1 * row);
        values[4] = wm_v128((const uint8_t *)&"abcdefghijklmnopqrst"[row]);
        values[5] = wm_ref_value(NULL);
        values[6] = wm_ref_value(NULL);
        if (row > 0) {
            EXPECT_OK(wm_ref_new_host(guest->store, values, NULL, &values[5].ref));
            EXPECT_OK(wm_ref_new_func(wm_instance_func(guest->instance, "f"), &values[6].ref));
        }
    }
}

static size_t size_of(wm_kind kind) {
    return kind == WM_V128 ? 16 : kind == WM_I32 || kind == WM_F32 ? 4 : 8;
}

static wm_raw raw_of(const wm_value *value) {
    wm_raw raw = {.v128 = {0}};
    memcpy(&raw, value->v128, size_of(value->kind));
    return value->kind == WM_REF ? (wm_raw){.ref = wm_ref_to_raw(value->ref)} : raw;
}

static void expect_rotated(const wm_value *arguments, const wm_raw *results) {
    for (size_t index = 0; index < VALUE_COUNT; index++) {
        const wm_value *expected = &arguments[(index + KIND_COUNT) % VALUE_COUNT];
        wm_raw raw = raw_of(expected);
        assert_memory_equal(&results[index], &raw, size_of(expected->kind));
    }
}

static void call_both_ways(Guest *guest) {
    EXPECT_OK(guest_instantiate(guest, forwarding_text));
    wm_func *func = wm_instance_func(guest->instance, "f");
    wm_value arguments[VALUE_COUNT];
    wm_value results[VALUE_COUNT];
    wm_raw slots[VALUE_COUNT];
    make_values(guest, arguments);

    EXPECT_OK(wm_func_call(func, arguments, VALUE_COUNT, results, VALUE_COUNT));
    for (size_t index = 0; index < VALUE_COUNT; index++) {
        assert_int_equal(results[index].kind, arguments[index].kind);
        slots[index] = raw_of(&results[index]);
    }
    expect_rotated(arguments, slots);

    for (size_t index = 0; index < VALUE_COUNT; index++) {
        slots[index] = raw_of(&arguments[index]);
    }
    EXPECT_OK(wm_func_call_raw(func, slots));
    expect_rotated(arguments, slots);
    wm_values_free(arguments, VALUE_COUNT);
    wm_values_free(results, VALUE_COUNT);
}

static void every_type_crosses_in_both_directions(void **state) {
    guest_define(*state, "rotate", MANY_TYPES "-> " MANY_TYPES, rotate_checked, NULL);
    call_both_ways(*state);
    guest_define_raw(*state, "rotate", NULL, rotate_raw, NULL);
    call_both_ways(*state);
}

static wm_error *weigh_checked(wm_caller *caller, void *data, const wm_value *arguments,
                               wm_value *results) {
    (void)data;
    const wm_signature *signature = wm_caller_signature(caller);
    assert_int_equal(results[0].kind, WM_I64);
    for (size_t index = 0; index < wm_signature_parameter_count(signature); index++) {
        assert_int_equal(arguments[index].kind, wm_signature_parameter(signature, index));
        int64_t value =
            arguments[index].kind == WM_I32 ? arguments[index].i32 : arguments[index].i64;
        results[0].i64 = 10 * results[0].i64 + value;
    }
    return NULL;
}

static void a_checked_function_of_integers_gets_their_kinds(void **state) {
    Guest *guest = *state;
    guest_define(guest, "weigh", NULL, weigh_checked, NULL);
    LOAD_WAT(guest,
        (import "host" "weigh" (func $weigh (param i64 i32 i64 i32 i32 i64) (result i64)))
        (func (export "f") (result i32)
            (i64.eq (i64.const 100000000023456)
                (call $weigh (i64.const 1000000000) (i32.const 2) (i64.const 3) (i32.const 4)
                    (i32.const 5) (i64.const 6)))));
    assert_int_equal(guest_result(guest->instance, "f", 0), 1);
}

static double number_of(wm_type type, const void *bits) {
    wm_raw raw;
    memcpy(&raw, bits, sizeof raw);
    return type == WM_I32   ? raw.i32
           : type == WM_I64 ? (double)raw.i64
           : type == WM_F32 ? raw.f32
           : type == WM_F64 ? raw.f64
                            : raw.v128[15];
}

static wm_error *weigh_mixed_raw(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    const wm_signature *signature = wm_caller_signature(caller);
    double sum = 0;
    for (size_t index = 0; index < wm_signature_parameter_count(signature); index++) {
        sum = 10 * sum + number_of(wm_signature_parameter(signature, index), &slots[index]);
    }
    wm_type result = wm_signature_result(signature, 0);
    slots[0] = result == WM_F64   ? (wm_raw){.f64 = sum}
               : result == WM_F32 ? (wm_raw){.f32 = (float)sum}
                                  : (wm_raw){.i32 = (int32_t)sum};
    return NULL;
}

static wm_error *weigh_mixed_checked(wm_caller *caller, void *data, const wm_value *arguments,
                                     wm_value *results) {
    const wm_signature *signature = wm_caller_signature(caller);
    wm_raw slots[8] = {0};
    for (size_t index = 0; index < wm_signature_parameter_count(signature); index++) {
        assert_int_equal(arguments[index].kind, wm_signature_parameter(signature, index));
        memcpy(&slots[index], arguments[index].v128, sizeof *slots);
    }
    wm_error *error = weigh_mixed_raw(caller, data, slots);
    memcpy(results[0].v128, slots, sizeof *slots);
    return error;
}

static void eight_numbers_of_any_kind_arrive_in_order(void **state) {
    Guest *guest = *state;
    for (int is_checked = 0; is_checked < 2; is_checked++) {
        if (is_checked) {
            guest_define(guest, "weigh", NULL, weigh_mixed_checked, NULL);
        } else {
            guest_define_raw(guest, "weigh", NULL, weigh_mixed_raw, NULL);
        }
        LOAD_WAT(guest,
            (import "host" "weigh" (func $mixed (param f32 i64 v128 f64 i32) (result f32)))
            (import "host" "weigh"
                (func $integers (param i32 i64 i32 i32 i32 i32 i64 i32) (result i32)))
            (import "host" "weigh"
                (func $floats (param f64 f32 f64 f64 f64 f64 f32 f64) (result f64)))
            (func (export "mixed") (result i32)
                (i32.trunc_f32_s (call $mixed (f32.const 1) (i64.const 2)
                    (v128.const i64x2 0 0x0300000000000000) (f64.const 4) (i32.const 5))))
            (func (export "integers") (result i32)
                (call $integers (i32.const 1) (i64.const 2) (i32.const 3) (i32.const 4)
                    (i32.const 5) (i32.const 6) (i64.const 7) (i32.const 8)))
            (func (export "floats") (result i32)
                (i32.trunc_f64_s (call $floats (f64.const 1) (f32.const 2) (f64.const 3)
                    (f64.const 4) (f64.const 5) (f64.const 6) (f32.const 7) (f64.const 8)))));
        assert_int_equal(guest_result(guest->instance, "mixed", 0), 12345);
        assert_int_equal(guest_result(guest->instance, "integers", 0), 12345678);
        assert_int_equal(guest_result(guest->instance, "floats", 0), 12345678);
    }
}

static wm_error *weigh_arguments(wm_caller *caller, void *data, wm_raw *slots) {
    int64_t sum = *(const int64_t *)data;
    for (size_t index = 0; index < wm_signature_parameter_count(wm_caller_signature(caller));
         index++) {
        sum += (int64_t)(index + 1) * slots[index].i32;
    }
    slots[0].i64 = sum;
    return NULL;
}

// An i32 with its upper half set would be an address outside the memory.
static void a_raw_i32_ignores_the_rest_of_its_slot(void **state) {
    Guest *guest = *state;
    int64_t upper_half = (int64_t)0x7bad << 32;
    guest_define_raw(guest, "weigh", NULL, weigh_arguments, &upper_half);
    LOAD_WAT(guest,
        (import "host" "weigh" (func $narrow (param i32) (result i32)))
        (import "host" "weigh" (func $mixed (param i32) (result i32 i32)))
        (import "host" "weigh" (func $wide (param i32 i32 i32 i32 i32 i32 i32 i32) (result i64)))
        (memory 1)
        (data (i32.const 4) "\07")
        (func (export "load") (param i32) (result i32)
          (i32.add (i32.load (local.get 0))
                   (i32.add (i32.load (call $narrow (local.get 0)))
                            (i32.load (drop (call $mixed (local.get 0)))))))
        (func (export "wide") (result i64)
          (call $wide (i32.const 1) (i32.const 2) (i32.const 3) (i32.const 4) (i32.const 5)
                      (i32.const 6) (i32.const 7) (i32.const 8))));
    wm_raw slot = {.i64 = upper_half + 4};
    EXPECT_OK(wm_func_call_raw(wm_instance_func(guest->instance, "load"), &slot));
    assert_int_equal(slot.i32, 21);
    EXPECT_OK(wm_func_call_raw(wm_instance_func(guest->instance, "wide"), &slot));
    assert_int_equal(slot.i64, upper_half + 204);
}

static wm_error *give_wrong_type(wm_caller *caller, void *data, const wm_value *arguments,
                                 wm_value *results) {
    (void)caller;
    (void)data;
    (void)arguments;
    results[0] = wm_f32(1);
    return NULL;
}

static void checked_calls_refuse_wrong_values(void **state) {
    Guest *guest = *state;
    guest_define(guest, "wrong", "-> i32", give_wrong_type, NULL);
    LOAD_WAT(guest,
        (import "host" "wrong" (func $wrong (result i32)))
        (func (export "wrong") (drop (call $wrong)))
        (func (export "f") (param (ref extern))));
    wm_func *func = wm_instance_func(guest->instance, "f");
    wm_value value = wm_i32(1);
    EXPECT_ERROR(wm_func_call(func, NULL, 0, NULL, 0), WM_ERROR_ARGUMENT, "expected 1 argument");
    EXPECT_ERROR(wm_func_call(func, &value, 1, &value, 1), WM_ERROR_ARGUMENT, "0 results");
    EXPECT_ERROR(wm_func_call(func, &value, 1, NULL, 0), WM_ERROR_ARGUMENT, "found i32");
    value = wm_ref_value(NULL);
    EXPECT_ERROR(wm_func_call(func, &value, 1, NULL, 0), WM_ERROR_ARGUMENT, "found null");
    EXPECT_OK(wm_ref_new_func(func, &value.ref));
    EXPECT_ERROR(wm_func_call(func, &value, 1, NULL, 0), WM_ERROR_ARGUMENT, "found (ref func)");
    EXPECT_ERROR(wm_func_call(wm_instance_func(guest->instance, "absent"), NULL, 0, NULL, 0),
                 WM_ERROR_ARGUMENT, "no such function");
    EXPECT_ERROR(guest_call(guest->instance, "wrong", 0), WM_ERROR_ARGUMENT, "found f32");

    wm_store *other = NULL;
    EXPECT_OK(wm_store_new(guest->engine, &other));
    EXPECT_OK(wm_ref_new_host(other, NULL, NULL, &value.ref));
    EXPECT_ERROR(wm_func_call(func, &value, 1, NULL, 0), WM_ERROR_ARGUMENT, "another store");
    wm_store_free(other);
}

static wm_error *inspect_caller(wm_caller *caller, void *data, wm_raw *slots) {
    const Guest *guest = data;
    assert_ptr_equal(wm_caller_store(caller), guest->store);
    if (wm_caller_instance(caller) == NULL) {
        assert_null(wm_caller_span(caller, 0, 0));
        return NULL;
    }
    assert_ptr_equal(wm_caller_instance(caller), guest->instance);
    assert_ptr_equal(wm_caller_memory(caller), wm_instance_memory(guest->instance, "memory"));
    assert_non_null(wm_caller_span(caller, 65536, 0));
    assert_null(wm_caller_span(caller, 65535, 2));
    assert_null(wm_caller_span(caller, UINT64_MAX, 2));
    slots[0].i32 = *(const uint8_t *)wm_caller_span(caller, 65535, 1);
    return NULL;
}

static void a_host_function_sees_its_caller(void **state) {
    Guest *guest = *state;
    guest_define_raw(guest, "inspect", "i32 -> i32", inspect_caller, guest);
    LOAD_WAT(guest,
        (func $inspect (export "direct") (import "host" "inspect") (param i32) (result i32))
        (memory 2) (memory $seen (export "memory") 1)
        (data (memory $seen) (i32.const 65535) "*")
        (func (export "tail") (param i32) (result i32) (return_call $inspect (local.get 0))));
    assert_int_equal(guest_result(guest->instance, "tail", 0), '*');
    assert_int_equal(guest_result(guest->instance, "direct", 5), 5);
}

static wm_error *call_back(wm_caller *caller, void *name, wm_raw *slots) {
    return wm_func_call_raw(wm_instance_func(wm_caller_instance(caller), name), slots);
}

static void expect_frames(const wm_error *error, const char *names) {
    char found[200] = "";
    for (size_t index = 0, size = 0; index < wm_error_frame_count(error); index++) {
        size += (size_t)snprintf(found + size, sizeof found - size, "%s;",
                                 wm_frame_name(wm_error_frame(error, index)));
    }
    assert_string_equal(found, names);
}

static void a_trap_has_a_code_a_message_and_frames(void **state) {
    Guest *guest = *state;
    guest_define_raw(guest, "back", "i32 -> i32", call_back, "inner");
    LOAD_WAT(guest,
        (import "host" "back" (func $back (param i32) (result i32)))
        (func $"odd\1b" (param i32) (result i32) (i32.div_u (i32.const 8) (local.get 0)))
        (func (export "inner") (param i32) (result i32) (call 1 (local.get 0)))
        (func (param i32) (result i32) (call $back (local.get 0)))
        (func (export "outer") (param i32) (result i32) (call 3 (local.get 0))));
    wm_error *error = guest_call(guest->instance, "outer", 0);
    assert_int_equal(guest_result(guest->instance, "outer", 2), 4);

    const wm_frame *frame = wm_error_frame(error, 0);
    const uint8_t *binary = wm_module_binary(wm_instance_module(guest->instance)).data;
    assert_ptr_equal(wm_frame_instance(frame), guest->instance);
    assert_int_equal(binary[wm_frame_module_offset(frame)], 0x6e); // i32.div_u
    guest_restart(guest);
    expect_frames(error, "odd\\1b;inner;func3;outer;");
    assert_int_equal(wm_frame_function(frame), 1);
    assert_int_equal(wm_frame_function_offset(frame), 5);
    assert_null(wm_error_frame(error, 4));
    assert_string_equal(wm_error_message(error), "integer divide by zero");
    EXPECT_TRAP(error, WM_TRAP_DIVIDE_BY_ZERO);
}

static wm_error *end_call(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)data;
    switch (slots[0].i32) {
    case 0:
        return wm_trap_new("refused %d", 42);
    case 1:
        return wm_trap_from_code(WM_TRAP_CAST_FAILURE);
    default:
        return wm_exit_new(slots[0].u32);
    }
}

static void the_guest_cannot_catch_a_trap_or_an_exit(void **state) {
    Guest *guest = *state;
    guest_define_raw(guest, "end", "i32", end_call, NULL);
    LOAD_WAT(guest,
        (import "host" "end" (func $end (param i32)))
        (func (export "f") (param i32)
          (block $caught (try_table (catch_all $caught) (call $end (local.get 0))))));
    wm_error *error = guest_call(guest->instance, "f", 0);
    assert_string_equal(wm_error_message(error), "refused 42");
    expect_frames(error, "f;");
    EXPECT_TRAP(error, WM_TRAP_HOST);
    EXPECT_TRAP(guest_call(guest->instance, "f", 1), WM_TRAP_CAST_FAILURE);
    error = guest_call(guest->instance, "f", 300);
    assert_int_equal(wm_error_exit_status(error), 300);
    EXPECT_ERROR(error, WM_ERROR_EXIT, "300");
}

static wm_error *throw_argument(wm_caller *caller, void *data, const wm_value *arguments,
                                wm_value *results) {
    (void)data;
    (void)results;
    wm_ref *exception = NULL;
    wm_tag *tag = wm_instance_tag(wm_caller_instance(caller), "oops");
    EXPECT_OK(wm_exception_new(tag, arguments, 1, &exception));
    return wm_throw(exception);
}

static void exceptions_cross_in_both_directions(void **state) {
    Guest *guest = *state;
    guest_define(guest, "throw", "i32", throw_argument, NULL);
    guest_define_raw(guest, "back", "i32", call_back, "throw");
    LOAD_WAT(guest,
        (import "host" "throw" (func $throw (param i32)))
        (import "host" "back" (func $back (param i32)))
        (tag $oops (export "oops") (param i32))
        (func (export "throw") (param i32) (throw $oops (local.get 0)))
        (func (export "from host") (param i32) (result i32)
          (try_table (catch $oops 0) (call $throw (local.get 0))) unreachable)
        (func (export "through host") (param i32) (result i32)
          (try_table (catch $oops 0) (call $back (local.get 0))) unreachable));
    assert_int_equal(guest_result(guest->instance, "from host", 7), 7);
    assert_int_equal(guest_result(guest->instance, "through host", 8), 8);

    wm_error *error = guest_call(guest->instance, "throw", 9);
    expect_frames(error, "throw;");
    EXPECT_ERROR(error, WM_ERROR_EXCEPTION, "\"oops\"");
    EXPECT_OK(wm_store_collect(guest->store));
    wm_ref *exception = NULL;
    wm_value value;
    EXPECT_OK(wm_store_take_exception(guest->store, &exception));
    assert_ptr_equal(wm_exception_tag(exception), wm_instance_tag(guest->instance, "oops"));
    EXPECT_OK(wm_ref_get(exception, 0, &value));
    assert_int_equal(value.i32, 9);
    EXPECT_OK(wm_store_take_exception(guest->store, &exception));
    EXPECT_ERROR(wm_throw(exception), WM_ERROR_ARGUMENT, "only an exception");
}

static wm_error *call_other_store(wm_caller *caller, void *other, wm_raw *slots) {
    (void)caller;
    wm_error_free(guest_call(((const Guest *)other)->instance, "load", slots[0].i32));
    return NULL;
}

static void a_guest_keeps_its_memory_across_a_call_into_another_store(void **state) {
    Guest *guest = *state;
    void *other = NULL;
    guest_set_up(&other);
    LOAD_WAT(other,
        (memory 1) (func (export "load") (param i32) (result i32) (i32.load (local.get 0))));
    guest_define_raw(guest, "other", "i32", call_other_store, other);
    LOAD_WAT(guest,
        (import "host" "other" (func $other (param i32)))
        (memory 1) (data (i32.const 0) "*")
        (func (export "f") (param i32) (result i32)
          (call $other (local.get 0)) (i32.load (i32.const 0))));
    assert_int_equal(guest_result(guest->instance, "f", 0), '*');
    assert_int_equal(guest_result(guest->instance, "f", -1), '*');
    guest_tear_down(&other);
}

// More than any WASI call does.
__attribute__((noinline)) static void use_much_stack(void) {
    volatile char bytes[20 << 10];
    bytes[0] = 0;
    (void)bytes[0];
}

static wm_error *apply_to_itself(wm_caller *caller, void *data, const wm_value *arguments,
                                 wm_value *results) {
    (void)caller;
    (void)data;
    use_much_stack();
    return wm_func_call(wm_ref_func(arguments[0].ref), arguments, 1, results, 0);
}

static void *recurse_in_the_host(void *instance) {
    wm_func *apply = wm_instance_func(instance, "host_apply");
    wm_value itself = wm_ref_value(NULL);
    EXPECT_OK(wm_ref_new_func(apply, &itself.ref));
    return wm_func_call(apply, &itself, 1, NULL, 0);
}

static void *recurse_without_end(void *instance) {
    EXPECT_TRAP(guest_call(instance, "apply", 0), WM_TRAP_STACK_OVERFLOW);
    return guest_call(instance, "down", -1);
}

static void load_recursive_module(Guest *guest) {
    guest_define_raw(guest, "back", "i32", call_back, "down");
    guest_define(guest, "apply", "funcref", apply_to_itself, NULL);
    LOAD_WAT(guest,
        (import "host" "back" (func $back (param i32)))
        (import "host" "apply" (func $apply (param funcref)))
        (export "host_apply" (func $apply))
        (func (export "apply") (call $apply (ref.func $apply)))
        (func (export "down") (param i32)
          (if (local.get 0) (then (call $back (i32.sub (local.get 0) (i32.const 1)))))));
}

// A process with no descriptors left cannot read /proc. This must be the thread's first call.
static void the_main_stack_is_found_without_proc(void **state) {
    Guest *guest = *state;
    load_recursive_module(guest);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0});
        _exit(wm_error_trap(recurse_without_end(guest->instance)));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == WM_TRAP_STACK_OVERFLOW);
}

static void deep_recursion_through_the_host_traps(void **state) {
    Guest *guest = *state;
    load_recursive_module(guest);
    wm_error *error = recurse_without_end(guest->instance);
    assert_in_range(wm_error_frame_count(error), 70, 100);
    EXPECT_TRAP(error, WM_TRAP_STACK_OVERFLOW);

    // Either stack may be the first to run out.
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, MAX(PTHREAD_STACK_MIN, 64 << 10));
    assert_int_equal(pthread_create(&thread, &small, recurse_without_end, guest->instance), 0);
    EXPECT_TRAP(join_thread(thread), WM_TRAP_STACK_OVERFLOW);
    assert_int_equal(pthread_create(&thread, &small, recurse_in_the_host, guest->instance), 0);
    EXPECT_TRAP(join_thread(thread), WM_TRAP_STACK_OVERFLOW);
    pthread_attr_destroy(&small);
    wm_store_set_limit(guest->store, WM_LIMIT_STACK_BYTES, 0);
    EXPECT_TRAP(recurse_without_end(guest->instance), WM_TRAP_STACK_OVERFLOW);
    EXPECT_OK(guest_call(guest->instance, "down", 100));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(the_main_stack_is_found_without_proc),
        GUEST_TEST(every_type_crosses_in_both_directions),
        GUEST_TEST(a_checked_function_of_integers_gets_their_kinds),
        GUEST_TEST(eight_numbers_of_any_kind_arrive_in_order),
        GUEST_TEST(a_raw_i32_ignores_the_rest_of_its_slot),
        GUEST_TEST(checked_calls_refuse_wrong_values),
        GUEST_TEST(a_host_function_sees_its_caller),
        GUEST_TEST(a_trap_has_a_code_a_message_and_frames),
        GUEST_TEST(the_guest_cannot_catch_a_trap_or_an_exit),
        GUEST_TEST(exceptions_cross_in_both_directions),
        GUEST_TEST(a_guest_keeps_its_memory_across_a_call_into_another_store),
        GUEST_TEST(deep_recursion_through_the_host_traps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
