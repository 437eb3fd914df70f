// The host's floating-point mode changes nothing in a guest or in the compiler, and stays the
// host's.
#include <fenv.h>

#include "runtime/platform/thread.h"
#include "test/unit/support/plugged.h"

enum {
    LEAST_NORMAL = 0x00800000, // these are the bits of floats
    HALF_OF_IT = 0x00400000,
    THIRD = 0x3eaaaaab,        // is rounded up
    TWENTY_FIFTH = 0x3d23d70a, // is rounded down
    INFINITE = 0x7f800000,
#ifdef __x86_64__
    FLUSH_RESULTS = 1 << 15,
    FLUSH_OPERANDS = 1 << 6,
#else
    FLUSH_RESULTS = 1 << 24,
    FLUSH_OPERANDS = 1 << 24,
#endif
};

typedef struct Mode {
    int rounding;
    FloatMode bits;
    int unmasked; // few AArch64 processors can trap, and the others ignore this
} Mode;

static const Mode modes[] = {
    {FE_UPWARD, 0, 0},
    {FE_DOWNWARD, 0, 0},
    {FE_TOWARDZERO, 0, 0},
    {FE_TONEAREST, FLUSH_RESULTS, 0},
    {FE_TONEAREST, FLUSH_OPERANDS, 0},
    {FE_TONEAREST, 0, FE_DIVBYZERO},
    {FE_TONEAREST, 0, FE_UNDERFLOW},
    {FE_TONEAREST, 0, FE_ALL_EXCEPT},
};

static const Mode *mode;
static FloatMode mode_of_host;

static FloatMode mode_without_status(void) {
    return float_mode_get() & ~(FloatMode)FLOAT_STATUS_BITS;
}

static void enter_mode(Plugged *unused) {
    (void)unused;
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(mode->rounding);
    feenableexcept(mode->unmasked);
    float_mode_set(float_mode_get() | mode->bits);
    mode_of_host = mode_without_status();
}

static void expect_mode(Plugged *unused) {
    (void)unused;
    assert_int_equal(mode_without_status(), mode_of_host);
    assert_int_equal(fegetround(), mode->rounding);
}

static void leave_mode(void) {
    expect_mode(NULL);
    fesetenv(FE_DFL_ENV);
}

typedef struct Sum {
    const char *name;
    const char *pausing_name;
    int32_t argument;
    int32_t result;
} Sum;

static const Sum sums[] = {
    {"half", "pause-half", LEAST_NORMAL, HALF_OF_IT},
    {"half", "pause-half", HALF_OF_IT, HALF_OF_IT / 2},
    {"inverse", "pause-inverse", 3, THIRD},
    {"inverse", "pause-inverse", 25, TWENTY_FIFTH},
    {"inverse", "pause-inverse", 0, INFINITE},
};

typedef void Trial(Plugged *plugged, const Sum *sum);

// Each trial starts as a new thread would, and again with the other way of finding the mode.
static void try_each_mode(const Guest *guest, Trial *trial) {
    Plugged *plugged = plugged_new(guest, 0, NULL);
    EXPECT_OK(guest_call(plugged->instance, "get", 0));
    Thread *thread = current_thread();
    Inspection native = thread->inspection;
    const Inspection ways[] = {native, native == INSPECTION_NONE ? native : INSPECTION_READING,
                               native == INSPECTION_NONE ? native : INSPECTION_INFERRING,
                               INSPECTION_NONE};
    for (mode = modes; mode < modes + COUNT_OF(modes); mode++) {
        for (size_t index = 0; index < COUNT_OF(sums) * COUNT_OF(ways); index++) {
            thread->inspection = ways[index % COUNT_OF(ways)];
            trial(plugged, &sums[index / COUNT_OF(ways)]);
            leave_mode();
        }
    }
    thread->inspection = native;
    plugged_free(plugged);
}

static void call_in_mode(Plugged *plugged, const Sum *sum) {
    plugged->on_pause = expect_mode;
    enter_mode(NULL);
    assert_int_equal(guest_result(plugged->instance, sum->name, sum->argument), sum->result);
    expect_mode(NULL);
    assert_int_equal(guest_result(plugged->instance, sum->pausing_name, sum->argument),
                     sum->result);
    expect_trap_of_pause(guest_call(plugged->instance, "pause-trap", 0));
    EXPECT_OK(guest_call(plugged->instance, "pause-wide", 0));
}

static void guests_compute_in_the_default_mode(void **state) {
    try_each_mode(*state, call_in_mode);
}

static void change_mode_in_call(Plugged *plugged, const Sum *sum) {
    plugged->on_pause = enter_mode;
    assert_int_equal(guest_result(plugged->instance, sum->pausing_name, sum->argument),
                     sum->result);
}

static void a_host_function_changes_only_the_hosts_mode(void **state) {
    try_each_mode(*state, change_mode_in_call);
}

static void enter_mode_in_finalizer(void *data) {
    enter_mode(data);
}

static void a_finalizer_changes_only_the_hosts_mode(void **state) {
    Guest *guest = *state;
    wm_config_set_gc_stress(guest->config, true);
    guest_restart(guest);
    LOAD_WAT(guest,
        (type $box (struct (field f32)))
        (global $kept (mut (ref null $box)) (ref.null $box))
        (func (export "inverse") (param i32) (result i32)
          (global.set $kept (struct.new $box (f32.convert_i32_s (local.get 0))))
          (i32.reinterpret_f32 (f32.div (f32.const 1) (struct.get $box 0 (global.get $kept))))));
    wm_ref *garbage = NULL;
    mode = &modes[0];
    EXPECT_OK(wm_ref_new_host(guest->store, NULL, enter_mode_in_finalizer, &garbage));
    wm_ref_free(garbage);
    assert_int_equal(guest_result(guest->instance, "inverse", 25), TWENTY_FIFTH);
    leave_mode();
}

static wm_bytes compile_to_file(const Guest *guest) {
    wm_module *module = COMPILE_WAT(guest,
        (func (export "numbers") (result f32 f32 f64 f64 f32 f32 f64)
          (f32.const 0.04) (f32.const 1e-40) (f64.const 0.3) (f64.const 1e-320)
          (f32.div (f32.const 1) (f32.const 25))
          (f32.mul (f32.const 0x1p-126) (f32.const 0.5))
          (f64.convert_i64_s (i64.const 0x7000000000000001)))
        (func (export "loop") (param i32) (result i32)
          (loop (if (local.get 0) (then (br_if 1 (local.tee 0 (i32.div_u (local.get 0) (i32.const 3)))))))
          (local.get 0)));
    uint8_t *bytes = NULL;
    size_t size = 0;
    EXPECT_OK(wm_module_serialize(module, &bytes, &size));
    wm_module_free(module);
    return (wm_bytes){bytes, size};
}

static void the_compiler_gives_the_same_bytes(void **state) {
    wm_bytes expected = compile_to_file(*state);
    for (mode = modes; mode < modes + COUNT_OF(modes); mode++) {
        enter_mode(NULL);
        wm_bytes found = compile_to_file(*state);
        leave_mode();
        assert_int_equal(found.size, expected.size);
        assert_true(memcmp(found.data, expected.data, found.size) == 0);
        wm_buffer_free((void *)found.data);
    }
    wm_buffer_free((void *)expected.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(guests_compute_in_the_default_mode),
        GUEST_TEST(a_host_function_changes_only_the_hosts_mode),
        GUEST_TEST(a_finalizer_changes_only_the_hosts_mode),
        GUEST_TEST(the_compiler_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
