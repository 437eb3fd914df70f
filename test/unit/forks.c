// Parent and child both go on after a fork, whatever the parent's threads were doing.
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/compile/compiled.h"
#include "runtime/instance/instance.h"
#include "runtime/instance/memory.h"
#include "test/unit/support/guest.h"
#include "test/unit/support/process.h"

enum {
    FUNCTION_COUNT = 8,
    STEP_COUNT = 500,
    HOLD_MICROSECONDS = 100000,
};

static bool has_one_process_id;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
pid_t __real_getpid(void);
pid_t __wrap_getpid(void);

pid_t __wrap_getpid(void) {
    return has_one_process_id ? 1 : __real_getpid();
}
// NOLINTEND(bugprone-reserved-identifier)

static pid_t forked_in_host;

static wm_error *fork_in_host(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)data;
    (void)slots;
    forked_in_host = fork();
    return NULL;
}

static void start_lazily(Guest *guest, unsigned jobs) {
    wm_config_set_lazy(guest->config, true);
    wm_config_set_jobs(guest->config, jobs);
    wm_config_set_disabled_techniques(guest->config, WM_TECHNIQUE_INLINING);
    guest_restart(guest);
}

// The functions are as long as each other, so two processes would give them the same place.
static void load_numbers(Guest *guest) {
    start_lazily(guest, 1);
    guest_define_raw(guest, "fork", "->", fork_in_host, NULL);
    LOAD_WAT(guest, (import "host" "fork" (func $fork))
             (func (export "1") (result i32) (i32.const 1))
             (func (export "2") (result i32) (i32.const 2))
             (func (export "3") (result i32) (i32.const 3))
             (func $four (export "4") (result i32) (i32.const 4))
             (func (export "fork") (result i32) (call $fork) (call $four)));
    assert_non_null(guest->instance->module->compiled->lazy);
}

static void expect_number(const Guest *guest, int number) {
    assert_int_equal(guest_result(guest->instance, (char[]){(char)('0' + number), 0}, 0), number);
}

// ---- Taking turns -------------------------------------------------------------------------------

typedef struct Family {
    Guest *guest;
    int to_child[2];
    int to_parent[2];
} Family;

static Family start_family(Guest *guest) {
    Family family = {.guest = guest};
    assert_int_equal(pipe(family.to_child), 0);
    assert_int_equal(pipe(family.to_parent), 0);
    load_numbers(guest);
    expect_number(guest, 1);
    return family;
}

static void tell(const int *pipe) {
    assert_int_equal(write(pipe[1], "", 1), 1);
}

static void await(const int *pipe) {
    char byte = 0;
    assert_int_equal(read(pipe[0], &byte, 1), 1);
}

static void compile_in_turn(void *data) {
    const Family *family = data;
    await(family->to_child);
    expect_number(family->guest, 3);
    tell(family->to_parent);
    await(family->to_child);
    for (int number = 1; number <= 4; number++) {
        expect_number(family->guest, number);
    }
}

static void neither_changes_the_code_of_the_other(void **state) {
    Family family = start_family(*state);
    pid_t child = start_child(compile_in_turn, &family);
    close(family.to_parent[1]);
    expect_number(family.guest, 2);
    tell(family.to_child);
    await(family.to_parent);
    for (int number = 4; number >= 1; number--) {
        expect_number(family.guest, number);
    }
    guest_restart(family.guest); // frees the module
    tell(family.to_child);
    expect_success(child);
}

static void use_all_numbers(void *guest) {
    for (int number = 1; number <= 4; number++) {
        expect_number(guest, number);
    }
}

static void compile_and_fork_again(void *guest) {
    expect_number(guest, 2);
    run_in_child(use_all_numbers, guest);
    expect_number(guest, 4);
    use_all_numbers(guest);
}

static void fork_again(void *guest) {
    run_in_child(compile_and_fork_again, guest);
}

static void descendants_compile_even_with_the_same_process_id(void **state) {
    has_one_process_id = true;
    load_numbers(*state);
    run_in_child(fork_again, *state);
    use_all_numbers(*state);
    has_one_process_id = false;
}

static void outlive_parent(void *data) {
    const Family *family = data;
    char byte = 0;
    close(family->to_child[1]);
    assert_int_equal(read(family->to_child[0], &byte, 1), 0);
    use_all_numbers(family->guest);
    tell(family->to_parent);
}

static void become_daemon(void *data) {
    Family *family = data;
    load_numbers(family->guest);
    expect_number(family->guest, 1);
    start_child(outlive_parent, family);
}

static void a_child_outlives_its_parent(void **state) {
    Family family = start_family(*state);
    run_in_child(become_daemon, &family);
    close(family.to_parent[1]);
    close(family.to_child[1]);
    await(family.to_parent);
}

static void a_host_function_forks(void **state) {
    const Guest *guest = *state;
    load_numbers(*state);
    wm_raw result = {0};
    wm_error *error = wm_func_call_raw(wm_instance_func(guest->instance, "fork"), &result);
    if (forked_in_host == 0) {
        _exit(error != NULL || result.i32 != 4);
    }
    EXPECT_OK(error);
    assert_int_equal(result.i32, 4);
    expect_success(forked_in_host);
}

static void a_fork_runs_no_handlers(void **state) {
    const Guest *guest = *state;
    load_numbers(*state);
    expect_number(guest, 1);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        wm_raw result = {0};
        _exit(wm_func_call_raw(wm_instance_func(guest->instance, "2"), &result) != NULL ||
              result.i32 != 2);
    }
    expect_success(child);
    use_all_numbers(*state);
}

// The child has a hole where its parent writes code, and may have put anything there.
static void free_the_module(void *data) {
    Guest *guest = data;
    CodeSpace space = lazy_code_image(guest->instance->module->compiled->lazy)->space;
    size_t page = host_page_size();
#ifndef UNDER_QEMU // which ignores MADV_DONTFORK
    assert_int_not_equal(msync(space.writable.base, page, MS_ASYNC), 0);
#endif
    uint8_t *own = mmap(space.writable.base, page, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    guest_restart(guest);
    assert_int_equal(msync(own, page, MS_ASYNC), 0);
    assert_int_not_equal(msync(space.span.base, page, MS_ASYNC), 0);
}

static void a_child_frees_the_module_and_nothing_else(void **state) {
    load_numbers(*state);
    run_in_child(free_the_module, *state);
    use_all_numbers(*state);
}

// ---- Other threads ------------------------------------------------------------------------------

typedef struct Race {
    const Guest *guest;
    wm_module *module;
    atomic_bool is_over;
} Race;

static void run_module(void *data) {
    const Race *race = data;
    wm_store *store = NULL;
    wm_instance *instance = NULL;
    EXPECT_OK(wm_store_new(race->guest->engine, &store));
    EXPECT_OK(wm_instance_new(store, race->module, NULL, 0, &instance));
    assert_int_equal(guest_result(instance, "run", 0), FUNCTION_COUNT * STEP_COUNT);
    wm_store_free(store);
}

static void *run_module_on_thread(void *data) {
    run_module(data);
    ((Race *)data)->is_over = true;
    return NULL;
}

static void run_and_free_module(void *data) {
    run_module(data);
    wm_module_free(((Race *)data)->module);
}

static void other_threads_are_compiling(void **state) {
    Guest *guest = *state;
#ifdef UNDER_QEMU
    start_lazily(guest, 1); // it cannot start a thread in the child of several
#else
    start_lazily(guest, 0);
#endif
    wm_bytes binary = large_module(FUNCTION_COUNT, STEP_COUNT);
    for (int round = 0; round < 4; round++) {
        Race race = {.guest = guest};
        EXPECT_OK(wm_module_new(guest->engine, binary.data, binary.size, &race.module));
        pthread_t thread = start_thread(run_module_on_thread, &race);
        pid_t children[6];
        size_t count = 0;
        do {
            pause_microseconds(300);
            children[count++] = start_child(run_and_free_module, &race);
        } while (count < COUNT_OF(children) && !race.is_over);
        join_thread(thread);
        run_in_child(run_and_free_module, &race); // while those that compile ahead rest
        while (count > 0) {
            expect_success(children[--count]);
        }
        wm_module_free(race.module);
    }
    wm_buffer_free((void *)binary.data);
}

typedef struct Holder {
    Lock *lock;
    atomic_bool is_holding;
} Holder;

static void *hold_lock(void *data) {
    Holder *holder = data;
    lock_acquire(holder->lock);
    holder->is_holding = true;
    pause_microseconds(HOLD_MICROSECONDS);
    lock_release(holder->lock);
    return NULL;
}

static void expect_free(void *lock) {
    assert_int_equal(pthread_mutex_trylock(lock), 0);
}

static void another_thread_holds_a_lock(void **state) {
    Guest *guest = *state;
    load_numbers(guest);
    wm_engine *engine = guest->engine;
    wm_memory *memory = NULL;
    EXPECT_OK(wm_memory_new(guest->store, 1, 1, WM_SHARED, &memory));
    Lock *locks[] = {&engine->types.lock, &engine->memories.lock, &engine->twin_lock,
                     &memory->linear->lock, &process_lock};
    for (size_t index = 0; index < COUNT_OF(locks); index++) {
        Holder holder = {.lock = locks[index]};
        pthread_t thread = start_thread(hold_lock, &holder);
        while (!holder.is_holding) {
            pause_microseconds(100);
        }
        run_in_child(expect_free, locks[index]);
        join_thread(thread);
    }
}

static void *wait_in_guest(void *instance) {
    assert_int_equal(guest_result(instance, "wait", 0), 0);
    return NULL;
}

static void notify_nobody(void *instance) {
    assert_int_equal(guest_result(instance, "notify", 0), 0);
}

static void another_thread_waits_on_a_memory(void **state) {
    Guest *guest = *state;
    wm_module *module = COMPILE_WAT(guest, (import "host" "memory" (memory 1 1 shared))
        (func (export "wait") (result i32)
          (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1)))
        (func (export "notify") (result i32) (memory.atomic.notify (i32.const 0) (i32.const 1))));
    wm_store *stores[2] = {guest->store};
    wm_memory *memories[2];
    wm_instance *instances[2];
    EXPECT_OK(wm_store_new(guest->engine, &stores[1]));
    EXPECT_OK(wm_memory_new(stores[0], 1, 1, WM_SHARED, &memories[0]));
    EXPECT_OK(wm_memory_share(memories[0], stores[1], &memories[1]));
    for (int index = 0; index < 2; index++) {
        wm_extern *import = wm_memory_extern(memories[index]);
        EXPECT_OK(wm_instance_new(stores[index], module, &import, 1, &instances[index]));
    }
    pthread_t thread = start_thread(wait_in_guest, instances[1]);
    while (__atomic_load_n(&memories[0]->linear->first_waiter, __ATOMIC_ACQUIRE) == NULL) {
        pause_microseconds(100);
    }
    run_in_child(notify_nobody, instances[0]);
    assert_int_equal(guest_result(instances[0], "notify", 0), 1);
    join_thread(thread);
    wm_store_free(stores[1]);
    wm_module_free(module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(neither_changes_the_code_of_the_other),
        GUEST_TEST(descendants_compile_even_with_the_same_process_id),
        GUEST_TEST(a_child_outlives_its_parent),
        GUEST_TEST(a_host_function_forks),
        GUEST_TEST(a_fork_runs_no_handlers),
        GUEST_TEST(a_child_frees_the_module_and_nothing_else),
        GUEST_TEST(other_threads_are_compiling),
        GUEST_TEST(another_thread_holds_a_lock),
        GUEST_TEST(another_thread_waits_on_a_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
