// Engines, stores and calls for the tests of the C library.
#include "test/unit/support/guest.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// cmocka calls this around each test, and would replace the handlers that turn faults into traps.
sighandler_t signal(int sig, sighandler_t handler) {
    bool is_fault = sig == SIGSEGV || sig == SIGBUS || sig == SIGILL || sig == SIGFPE;
    struct sigaction earlier = {.sa_handler = SIG_DFL};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    return is_fault || sigaction(sig, &action, &earlier) == 0 ? earlier.sa_handler : SIG_ERR;
}

void expect_error(wm_error *error, wm_error_kind kind, wm_trap trap, const char *words,
                  const char *file, int line) {
    bool is_expected = wm_error_code(error) == kind && wm_error_trap(error) == trap &&
                       strstr(wm_error_message(error), words) != NULL;
    if (!is_expected) {
        print_error("expected kind %d, trap %d and \"%s\", found kind %d: %s\n", kind, trap, words,
                    wm_error_code(error), wm_error_message(error));
    }
    wm_error_free(error);
    if (!is_expected) {
        _fail(file, line);
    }
}

static void guest_stop(Guest *guest) {
    wm_engine_free(guest->engine);
    wm_linker_free(guest->linker);
    wm_store_free(guest->store);
    *guest = (Guest){.config = guest->config};
}

void guest_restart(Guest *guest) {
    guest_stop(guest);
    EXPECT_OK(wm_engine_new(guest->config, &guest->engine));
    EXPECT_OK(wm_linker_new(guest->engine, &guest->linker));
    EXPECT_OK(wm_store_new(guest->engine, &guest->store));
}

int guest_set_up(void **state) {
    Guest *guest = *state = test_calloc(1, sizeof *guest);
    EXPECT_OK(wm_config_new(&guest->config));
    guest_restart(guest);
    return 0;
}

int guest_tear_down(void **state) {
    Guest *guest = *state;
    guest_stop(guest);
    wm_config_free(guest->config);
    test_free(guest);
    return 0;
}

wm_module *guest_compile(const Guest *guest, const char *text) {
    wm_module *module = NULL;
    EXPECT_OK(wm_module_read(guest->engine, text, strlen(text), &module));
    return module;
}

wm_error *guest_instantiate(Guest *guest, const char *text) {
    wm_module *module = guest_compile(guest, text);
    wm_error *error = wm_linker_instantiate(guest->linker, guest->store, module, &guest->instance);
    wm_module_free(module);
    return error;
}

void guest_define(Guest *guest, const char *name, const char *signature, wm_host_func callback,
                  void *data) {
    EXPECT_OK(wm_linker_define_func(guest->linker, "host", name, signature, callback, data));
}

void guest_define_raw(Guest *guest, const char *name, const char *signature,
                      wm_raw_host_func callback, void *data) {
    EXPECT_OK(wm_linker_define_raw_func(guest->linker, "host", name, signature, callback, data));
}

wm_error *guest_call(wm_instance *instance, const char *name, int32_t argument) {
    return wm_func_call_raw(wm_instance_func(instance, name), &(wm_raw){.i32 = argument});
}

int32_t guest_result(wm_instance *instance, const char *name, int32_t argument) {
    wm_raw slot = {.i32 = argument};
    EXPECT_OK(wm_func_call_raw(wm_instance_func(instance, name), &slot));
    return slot.i32;
}

wm_bytes large_module(unsigned function_count, unsigned step_count) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    assert_non_null(stream);
    fputs("(global $one (mut i32) (i32.const 1))", stream);
    for (unsigned function = 0; function < function_count; function++) {
        fputs("(func (param i32) (result i32) local.get 0", stream);
        for (unsigned step = 0; step < step_count; step++) {
            fputs(" global.get $one i32.div_u i32.const 1 i32.add", stream);
        }
        fputs(")", stream);
    }
    fputs("(func (export \"run\") (param i32) (result i32) local.get 0", stream);
    for (unsigned function = 0; function < function_count; function++) {
        fprintf(stream, " call %u", function);
    }
    fputs(")", stream);
    assert_int_equal(fclose(stream), 0);
    uint8_t *binary = NULL;
    size_t binary_size = 0;
    EXPECT_OK(wm_text_to_binary(text, size, &binary, &binary_size));
    free(text);
    return (wm_bytes){binary, binary_size};
}

pthread_t start_thread(void *(*run)(void *data), void *data) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run, data), 0);
    return thread;
}

void *join_thread(pthread_t thread) {
    void *result = NULL;
    assert_int_equal(pthread_join(thread, &result), 0);
    return result;
}

void pause_microseconds(long microseconds) {
    struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000};
    nanosleep(&time, NULL);
}
