// A process with two copies of the library, each in a plugin that it loads and unloads.
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include "test/hosts/plugin.h"
#include "test/unit/support/guest.h"

typedef struct Loaded {
    void *library;
    const Plugin *plugin;
    PluginGuest *guest;
} Loaded;

static Loaded first;
static Loaded second;
static volatile sig_atomic_t host_signal_count;

static Loaded load_plugin(const char *path, int32_t secret, void (*on_pause)(void)) {
    Loaded loaded = {.library = dlopen(path, RTLD_NOW | RTLD_LOCAL)};
    assert_non_null(loaded.library);
    loaded.plugin = dlsym(loaded.library, "plugin");
    loaded.guest = loaded.plugin->start(secret, on_pause);
    assert_non_null(loaded.guest);
    return loaded;
}

static void unload(Loaded loaded) {
    loaded.plugin->stop(loaded.guest);
    assert_int_equal(dlclose(loaded.library), 0);
}

static void expect_to_work(Loaded loaded, int32_t secret) {
    assert_int_equal(loaded.plugin->load(loaded.guest, 0), secret);
    assert_int_equal(loaded.plugin->load(loaded.guest, -1), -WM_TRAP_MEMORY_OUT_OF_BOUNDS);
}

static void use_second(void) {
    expect_to_work(second, 222);
}

static void *use_and_unload(void *unused) {
    Loaded loaded = load_plugin(FIRST_PLUGIN, 111, NULL);
    expect_to_work(loaded, 111);
    assert_int_equal(loaded.plugin->spin(loaded.guest, 1000000), WM_TRAP_INTERRUPTED);
    unload(loaded);
    return unused;
}

// The thread's destructors, the timekeeping thread and the signal handlers all outlive the dlclose.
static void the_process_outlives_a_plugin(void **state) {
    (void)state;
    join_thread(start_thread(use_and_unload, NULL));
    raise(SIGBUS);
    raise(SIGURG);
    assert_int_equal(host_signal_count, 2);
}

static void guests_of_two_copies_keep_their_memories(void **state) {
    (void)state;
    first = load_plugin(FIRST_PLUGIN, 111, use_second);
    second = load_plugin(SECOND_PLUGIN, 222, NULL);
    for (int round = 0; round < 2; round++) {
        expect_to_work(second, 222);
        expect_to_work(first, 111);
    }
    unload(first);
    unload(second);
}

static void each_copy_stops_its_own_guest(void **state) {
    (void)state;
    host_signal_count = 0;
    first = load_plugin(FIRST_PLUGIN, 111, NULL);
    second = load_plugin(SECOND_PLUGIN, 222, NULL);
    assert_int_equal(second.plugin->spin(second.guest, 1000000), WM_TRAP_INTERRUPTED);
    assert_int_equal(first.plugin->spin(first.guest, 1000000), WM_TRAP_INTERRUPTED);
    assert_int_equal(host_signal_count, 0);
    unload(first);
    unload(second);
}

static void count_signal(int number) {
    (void)number;
    host_signal_count++;
}

int main(void) {
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = count_signal}, NULL);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = count_signal}, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_process_outlives_a_plugin),
        cmocka_unit_test(guests_of_two_copies_keep_their_memories),
        cmocka_unit_test(each_copy_stops_its_own_guest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
