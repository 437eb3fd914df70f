// Engines, modules, linkers and compilers that many threads use at once.
#include <stdatomic.h>
#include <stdio.h>

#include "runtime/compile/compiled.h"
#include "runtime/instance/module.h"
#include "runtime/platform/code_pages.h"
#include "test/unit/support/guest.h"

enum {
    THREAD_COUNT = 4,
    // Enough code to be validated and compiled on several threads.
    FUNCTION_COUNT = 240,
    STEP_COUNT = 100,
    EARLY_FREES = 5,
    MOST_TRIES = 1000,
    PAUSE_MICROSECONDS = 50,
    MOST_PAUSES = 400000, // 20 seconds or more
};

typedef struct Crowd {
    const Guest *guest;
    wm_bytes binary;
    wm_module *module;
    wm_compiler *compiler;
    wm_memory *memory;
    atomic_uint next;
} Crowd;

static void run_on_every_thread(void *(*run)(void *crowd), Crowd *crowd) {
    pthread_t threads[THREAD_COUNT];
    for (size_t index = 0; index < THREAD_COUNT; index++) {
        threads[index] = start_thread(run, crowd);
    }
    for (size_t index = 0; index < THREAD_COUNT; index++) {
        join_thread(threads[index]);
    }
}

static wm_instance *instantiate(const Crowd *crowd, wm_store **store) {
    wm_instance *instance = NULL;
    EXPECT_OK(wm_store_new(crowd->guest->engine, store));
    EXPECT_OK(wm_linker_instantiate(crowd->guest->linker, *store, crowd->module, &instance));
    return instance;
}

static void *run_large_module(void *crowd) {
    wm_store *store = NULL;
    assert_int_equal(guest_result(instantiate(crowd, &store), "run", 1),
                     1 + FUNCTION_COUNT * STEP_COUNT);
    wm_store_free(store);
    return NULL;
}

static void one_module_runs_on_many_threads(void **state) {
    Guest *guest = *state;
    Crowd crowd = {.guest = guest, .binary = large_module(FUNCTION_COUNT, STEP_COUNT)};
    wm_config_set_jobs(guest->config, THREAD_COUNT);
    for (int is_lazy = 0; is_lazy <= 1; is_lazy++) {
        wm_config_set_lazy(guest->config, is_lazy);
        guest_restart(guest);
        EXPECT_OK(
            wm_module_new(guest->engine, crowd.binary.data, crowd.binary.size, &crowd.module));
        run_on_every_thread(run_large_module, &crowd);
        wm_module_free(crowd.module);
    }
    wm_buffer_free((void *)crowd.binary.data);
}

// Gives whether functions were left to compile when the module was freed.
static bool free_while_compiling_ahead(Crowd *crowd) {
    EXPECT_OK(wm_module_new(crowd->guest->engine, crowd->binary.data, crowd->binary.size,
                            &crowd->module));
    assert_non_null(crowd->module->compiled->lazy);
    const LazyImage *image = lazy_code_image(crowd->module->compiled->lazy);

    // The first call starts the threads. It gets no further than "run", whose callees they guess.
    wm_store *store = NULL;
    wm_instance *instance = instantiate(crowd, &store);
    wm_store_set_fuel(store, 0);
    EXPECT_TRAP(guest_call(instance, "run", 1), WM_TRAP_OUT_OF_FUEL);
    wm_store_free(store);
    for (unsigned pauses = 0; image->added_count <= 1; pauses++) {
        assert_true(pauses < MOST_PAUSES);
        pause_microseconds(PAUSE_MICROSECONDS);
    }
    bool has_work_left = image->added_count < FUNCTION_COUNT / 2;
    wm_module_free(crowd->module);
    return has_work_left;
}

static void a_module_is_freed_while_its_threads_compile_ahead(void **state) {
    if (host_core_count() < 2) {
        skip(); // the only core is the guest's
    }
    Guest *guest = *state;
    Crowd crowd = {.guest = guest, .binary = large_module(FUNCTION_COUNT, STEP_COUNT)};
    wm_config_set_jobs(guest->config, THREAD_COUNT);
    wm_config_set_lazy(guest->config, true);
    wm_config_set_metered(guest->config, true);
    guest_restart(guest);
    // On a busy machine the threads may finish before this one runs again.
    for (unsigned tries = 0, frees = 0; frees < EARLY_FREES; tries++) {
        assert_true(tries < MOST_TRIES);
        frees += free_while_compiling_ahead(&crowd);
    }
    wm_buffer_free((void *)crowd.binary.data);
}

static wm_error *add_one(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)data;
    slots[0].i32++;
    return NULL;
}

static void *come_and_go(void *data) {
    Crowd *crowd = data;
    for (int round = 0; round < 20; round++) {
        wm_module_free(COMPILE_WAT(crowd->guest,
            (type $node (struct (field (ref null $node))))
            (func (param (ref $node)))));
        wm_store *store = NULL;
        wm_instance *instance = instantiate(crowd, &store);
        assert_int_equal(guest_result(instance, "bump", 70000), 'a' + 1);
        EXPECT_TRAP(guest_call(instance, "bump", -1), WM_TRAP_MEMORY_OUT_OF_BOUNDS);
        wm_store_free(store);
    }
    return NULL;
}

// They share the engine's types and pools, the linker, and the module's image of its data.
static void stores_and_modules_come_and_go_on_many_threads(void **state) {
    static char text[100000];
    static const char code[] = WAT(
        (import "host" "add" (func $add (param i32) (result i32)))
        (memory 2)
        (func (export "bump") (param i32) (result i32)
          (i32.store8 (local.get 0) (call $add (i32.load8_u (local.get 0))))
          (i32.load8_u (local.get 0))));
    int length = sprintf(text, "%s (data (i32.const 0) \"", code);
    memset(text + length, 'a', 80000);
    sprintf(text + length + 80000, "\")");
    guest_define_raw(*state, "add", "i32 -> i32", add_one, NULL);
    Crowd crowd = {.guest = *state, .module = guest_compile(*state, text)};
    run_on_every_thread(come_and_go, &crowd);
    wm_module_free(crowd.module);
}

static void *count_under_lock(void *data) {
    Crowd *crowd = data;
    wm_store *store = NULL;
    wm_memory *memory = NULL;
    wm_instance *instance = NULL;
    EXPECT_OK(wm_store_new(crowd->guest->engine, &store));
    EXPECT_OK(wm_memory_share(crowd->memory, store, &memory));
    EXPECT_OK(wm_instance_new(store, crowd->module, (wm_extern *[]){wm_memory_extern(memory)}, 1,
                              &instance));
    for (int round = 0; round < 100; round++) {
        EXPECT_OK(guest_call(instance, "count", 0));
    }
    wm_store_free(store);
    return NULL;
}

static void stores_wait_on_and_grow_a_shared_memory(void **state) {
    Guest *guest = *state;
    Crowd crowd = {.guest = guest};
    crowd.module = COMPILE_WAT(guest,
        (import "host" "memory" (memory 1 1000 shared))
        (func (export "count")
          (loop $retry
            (if (i32.atomic.rmw.xchg (i32.const 0) (i32.const 1))
              (then (drop (memory.atomic.wait32 (i32.const 0) (i32.const 1) (i64.const -1)))
                    (br $retry))))
          (i32.store (i32.const 4) (i32.add (i32.load (i32.const 4)) (i32.const 1)))
          (drop (memory.atomic.wait32 (i32.const 8) (i32.const 0) (i64.const 1000)))
          (i32.atomic.store (i32.const 0) (i32.const 0))
          (drop (memory.atomic.notify (i32.const 0) (i32.const 1)))
          (i32.store (i32.shl (memory.grow (i32.const 1)) (i32.const 16)) (i32.const 1))));
    EXPECT_OK(wm_memory_new(guest->store, 1, 1000, WM_SHARED, &crowd.memory));
    run_on_every_thread(count_under_lock, &crowd);
    assert_int_equal(((const uint32_t *)wm_memory_data(crowd.memory))[1], THREAD_COUNT * 100);
    assert_int_equal(wm_memory_pages(crowd.memory), 1 + THREAD_COUNT * 100);
    wm_module_free(crowd.module);
}

static void *load_byte(void *instance) {
    return (void *)(intptr_t)guest_result(instance, "load", 0);
}

static wm_error *load_on_another_thread(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    slots[0].i32 =
        (int32_t)(intptr_t)join_thread(start_thread(load_byte, wm_caller_instance(caller)));
    return NULL;
}

static void a_store_moves_between_threads_even_within_a_call(void **state) {
    Guest *guest = *state;
    guest_define_raw(guest, "load", "-> i32", load_on_another_thread, NULL);
    LOAD_WAT(guest,
        (import "host" "load" (func $load (result i32)))
        (memory 1) (data (i32.const 0) "\15")
        (func (export "load") (result i32) (i32.load (i32.const 0)))
        (func (export "twice") (result i32) (i32.add (call $load) (i32.load (i32.const 0)))));
    assert_int_equal(join_thread(start_thread(load_byte, guest->instance)), 21);
    assert_int_equal(guest_result(guest->instance, "twice", 0), 42);
}

static void *compile_until_cancelled(void *data) {
    Crowd *crowd = data;
    for (;;) {
        unsigned turn = crowd->next++;
        if (turn == FUNCTION_COUNT) {
            wm_compiler_cancel(crowd->compiler);
        }
        wm_code *code = NULL;
        wm_module *module = NULL;
        wm_error *error = turn == FUNCTION_COUNT - 1
                              ? wm_compiler_finish(crowd->compiler, &module)
                              : wm_compiler_compile(crowd->compiler, turn % FUNCTION_COUNT, &code);
        wm_code_free(code);
        wm_module_free(module);
        if (error != NULL) {
            EXPECT_ERROR(error, WM_ERROR_CANCELLED, "cancelled");
            return NULL;
        }
    }
}

static void one_compiler_serves_many_threads(void **state) {
    const Guest *guest = *state;
    Crowd crowd = {.guest = guest, .binary = large_module(FUNCTION_COUNT, STEP_COUNT)};
    EXPECT_OK(
        wm_compiler_new(guest->engine, crowd.binary.data, crowd.binary.size, &crowd.compiler));
    wm_buffer_free((void *)crowd.binary.data);
    run_on_every_thread(compile_until_cancelled, &crowd);
    wm_compiler_free(crowd.compiler);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(one_module_runs_on_many_threads),
        GUEST_TEST(a_module_is_freed_while_its_threads_compile_ahead),
        GUEST_TEST(stores_and_modules_come_and_go_on_many_threads),
        GUEST_TEST(stores_wait_on_and_grow_a_shared_memory),
        GUEST_TEST(a_store_moves_between_threads_even_within_a_call),
        GUEST_TEST(one_compiler_serves_many_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
