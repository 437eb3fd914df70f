// Runs guest code in a unit test. Include it in place of cmocka.h.
#pragma once

#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include "wasm/support/basics.h"
#include "wasmunch.h"

#include <cmocka.h>

// The text format, without the escapes of a string literal.
#define WAT(...) #__VA_ARGS__
#define COMPILE_WAT(guest, ...) guest_compile(guest, #__VA_ARGS__)
#define LOAD_WAT(guest, ...) EXPECT_OK(guest_instantiate(guest, #__VA_ARGS__))

// These three free the error.
#define EXPECT_OK(call) expect_error(call, WM_ERROR_NONE, WM_TRAP_NONE, "", __FILE__, __LINE__)
#define EXPECT_ERROR(call, kind, words) \
    expect_error(call, kind, WM_TRAP_NONE, words, __FILE__, __LINE__)
#define EXPECT_TRAP(call, trap) expect_error(call, WM_ERROR_TRAP, trap, "", __FILE__, __LINE__)

void expect_error(wm_error *error, wm_error_kind kind, wm_trap trap, const char *words,
                  const char *file, int line);

typedef struct Guest {
    wm_config *config;
    wm_engine *engine;
    wm_linker *linker;
    wm_store *store;
    wm_instance *instance; // the latest
} Guest;

// A test whose state is a Guest with no instance yet.
#define GUEST_TEST(name) cmocka_unit_test_setup_teardown(name, guest_set_up, guest_tear_down)
int guest_set_up(void **state);
int guest_tear_down(void **state);

// Starts again with a new engine, made from `config` as it now is.
void guest_restart(Guest *guest);

wm_module *guest_compile(const Guest *guest, const char *text);
wm_error *guest_instantiate(Guest *guest, const char *text);
// Defines a function of the module "host".
void guest_define(Guest *guest, const char *name, const char *signature, wm_host_func callback,
                  void *data);
void guest_define_raw(Guest *guest, const char *name, const char *signature,
                      wm_raw_host_func callback, void *data);

// Call an export that has at most one parameter and one result, both i32s.
wm_error *guest_call(wm_instance *instance, const char *name, int32_t argument);
int32_t guest_result(wm_instance *instance, const char *name, int32_t argument);

// A module of many similar functions, for wm_buffer_free. Its export "run" calls them all, and
// gives its argument plus `function_count * step_count`.
wm_bytes large_module(unsigned function_count, unsigned step_count);

#ifndef __GLIBC__
void feenableexcept(int exceptions);
void fedisableexcept(int exceptions);
#endif

pthread_t start_thread(void *(*run)(void *data), void *data);
// Gives what the thread returned.
void *join_thread(pthread_t thread);
void pause_microseconds(long microseconds);
