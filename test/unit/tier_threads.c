// Compiling, installing and cancelling on other threads while a guest of another engine runs.
#include <stdio.h>

#include "test/unit/support/other_engine.h"

enum {
    CALLEE_COUNT = 40,
    INSTALLER_COUNT = 2,
    ROUNDS = 3, // so there is more code than there are functions
};

static void *install_callees(void *other) {
    for (uint32_t number = 0; number < ROUNDS * CALLEE_COUNT; number++) {
        other_install(other, 1 + number % CALLEE_COUNT);
    }
    return NULL;
}

static wm_error *give_one(OtherEngine *other, wm_caller *caller, uint32_t function, wm_raw *slots) {
    (void)other;
    (void)caller;
    (void)function;
    slots->i32 = 1;
    return NULL;
}

// The guest spins until every callee gives 0, which only its code does. It traps now and then, so
// that the table of code is searched while it grows.
static void functions_are_installed_while_the_guest_runs(void **state) {
    OtherEngine *other = *state;
    wm_config_set_disabled_techniques(other->guest->config, WM_TECHNIQUE_INLINING);
    guest_restart(other->guest);
    char text[CALLEE_COUNT * 80];
    int size = sprintf(
        text, "(func (param $turns i32) (loop (drop (i32.div_u (i32.const 1)"
              " (local.tee $turns (i32.sub (local.get $turns) (i32.const 1))))) (i32.const 0)");
    for (int callee = 1; callee <= CALLEE_COUNT; callee++) {
        size += sprintf(text + size, " (i32.or (call %d))", callee);
    }
    size += sprintf(text + size, " (br_if 0)))");
    for (int callee = 1; callee <= CALLEE_COUNT; callee++) {
        size += sprintf(text + size, " (func (result i32) (i32.const 0))");
    }
    other->interpreter = give_one;
    EXPECT_OK(other_attach(other, text));
    other_install(other, 0);
    EXPECT_TRAP(other_call(other, 0, 2), WM_TRAP_DIVIDE_BY_ZERO);
    assert_int_equal(other->callback_count, CALLEE_COUNT);

    pthread_t installers[INSTALLER_COUNT];
    for (size_t index = 0; index < INSTALLER_COUNT; index++) {
        installers[index] = start_thread(install_callees, other);
    }
    for (wm_error *error = NULL; (error = other_call(other, 0, 10)) != NULL;) {
        EXPECT_TRAP(error, WM_TRAP_DIVIDE_BY_ZERO);
    }
    for (size_t index = 0; index < INSTALLER_COUNT; index++) {
        join_thread(installers[index]);
    }
}

static void *compile_until_cancelled(void *job) {
    for (;;) {
        wm_code *code = NULL;
        wm_error *error = wm_job_compile(job, &code);
        if (error != NULL) {
            return error;
        }
        wm_code_free(code);
    }
}

static void a_job_is_cancelled_alone(void **state) {
    const OtherEngine *other = *state;
    wm_bytes binary = large_module(2, 2000);
    wm_compiler *compiler = NULL;
    wm_job *jobs[2];
    EXPECT_OK(wm_compiler_new(other->guest->engine, binary.data, binary.size, &compiler));
    wm_buffer_free((void *)binary.data);
    for (uint32_t index = 0; index < COUNT_OF(jobs); index++) {
        EXPECT_OK(wm_job_new(compiler, index, WM_NO_OFFSET, NULL, 0, &jobs[index]));
    }
    wm_compiler_free(compiler);

    pthread_t thread = start_thread(compile_until_cancelled, jobs[0]);
    pause_microseconds(2000);
    wm_job_cancel(jobs[0]);
    EXPECT_ERROR(join_thread(thread), WM_ERROR_CANCELLED, "cancelled");
    wm_code *code = NULL;
    EXPECT_OK(wm_job_compile(jobs[1], &code));
    wm_job_free(jobs[0]);
    wm_job_free(jobs[1]);
    assert_int_equal(wm_code_entry_value_count(code), 0);
    EXPECT_OK(wm_code_install(code));
    wm_code_free(code);
}

static void code_for_another_machine_is_not_installed(void **state) {
    OtherEngine *other = *state;
#ifdef __x86_64__
    wm_config_set_target(other->guest->config, WM_TARGET_AARCH64);
#else
    wm_config_set_target(other->guest->config, WM_TARGET_X86_64);
#endif
    guest_restart(other->guest);
    EXPECT_ERROR(other_attach(other, "(func (loop))"), WM_ERROR_UNSUPPORTED, "another machine");
    wm_code *code = NULL;
    EXPECT_OK(other_compile(other, 0, other_offset(other, LOOP_OPCODE, 0), NULL, 0, &code));
    EXPECT_ERROR(wm_code_install(code), WM_ERROR_UNSUPPORTED, "another machine");
    wm_code_free(code);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(functions_are_installed_while_the_guest_runs),
        ENGINE_TEST(a_job_is_cancelled_alone),
        ENGINE_TEST(code_for_another_machine_is_not_installed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
