// A module keeps no descriptor, so the host may use up, close and reuse all of them.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/instance/module.h"
#include "test/unit/support/data_module.h"
#include "test/unit/support/process.h"

enum {
    FIRST_UNKNOWN = 3,
    DESCRIPTOR_END = 64,
    THREAD_COUNT = 4,
};

static int open_count(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTOR_END; descriptor++) {
        count += fcntl(descriptor, F_GETFD) >= 0;
    }
    return count;
}

static wm_module *module_with_image(Guest *guest) {
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    guest_restart(guest);
    wm_module *module = data_module(guest, 'a');
    for (int round = 0; round < 3; round++) {
        check_and_spoil_data(guest, module, 'a');
    }
    assert_int_equal(module->data_image.state, IMAGE_READY);
    return module;
}

static void expect_none_kept(Guest *guest) {
    int before = open_count();
    wm_module *module = module_with_image(guest);
    assert_int_equal(open_count(), before);
    wm_module_free(module);
}

static void data_and_lazy_code_keep_none(void **state) {
    Guest *guest = *state;
    expect_none_kept(guest);
    wm_config_set_lazy(guest->config, true);
    expect_none_kept(guest);
}

static void use_cache(void *data) {
    Guest *guest = data;
    EXPECT_OK(wm_config_set_cache(guest->config, "cache", WM_UNLIMITED));
    expect_none_kept(guest);
    expect_none_kept(guest);
}

static off_t size_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

static void use_profiler(void *data) {
    Guest *guest = data;
    char map[64];
    char dump[64];
    sprintf(map, "/tmp/perf-%d.map", getpid());
    sprintf(dump, "../jit-%d.dump", getpid());
    wm_config_set_profile(guest->config, WM_PROFILE_PERFMAP);
    expect_none_kept(guest);
    assert_int_equal(unlink(map), 0);

    wm_config_set_profile(guest->config, WM_PROFILE_JITDUMP);
    expect_none_kept(guest);
    assert_int_equal(mkdir("elsewhere", S_IRWXU), 0);
    assert_int_equal(chdir("elsewhere"), 0);
    off_t first_size = size_of(dump);
    expect_none_kept(guest);
    assert_true(size_of(dump) > first_size);
}

static void run_in_scratch_folder(void (*run)(void *data), Guest *guest) {
    char folder[] = "/tmp/wasmunch-XXXXXX";
    char command[sizeof "rm -r " + sizeof folder];
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    run_in_child(run, guest);
    assert_int_equal(chdir("/"), 0);
    sprintf(command, "rm -r %s", folder);
    assert_int_equal(system(command), 0); // NOLINT(cert-env33-c)
}

static void the_cache_and_the_profiler_keep_none(void **state) {
    run_in_scratch_folder(use_cache, *state);
    run_in_scratch_folder(use_profiler, *state);
}

static void reuse_every_descriptor(void *data) {
    wm_module *module = module_with_image(data);
    for (int descriptor = FIRST_UNKNOWN; descriptor < DESCRIPTOR_END; descriptor++) {
        close(descriptor);
    }
    int secret = memfd_create("secret", 0);
    assert_int_equal(ftruncate(secret, 1 << 20), 0);
    for (int descriptor = secret + 1; descriptor < DESCRIPTOR_END; descriptor++) {
        assert_int_equal(dup(secret), descriptor);
    }
    check_and_spoil_data(data, module, 'a');
    wm_module_free(module);
    assert_int_equal(open_count(), DESCRIPTOR_END);
}

static void a_file_of_the_host_does_not_become_memory(void **state) {
    run_in_child(reuse_every_descriptor, *state);
}

typedef struct Crowd {
    const Guest *guest;
    wm_module *module;
} Crowd;

static void *instantiate_often(void *data) {
    const Crowd *crowd = data;
    for (int round = 0; round < 200; round++) {
        check_and_spoil_data(crowd->guest, crowd->module, 'a');
    }
    return NULL;
}

static void threads_clone_one_image(void **state) {
    Crowd crowd = {*state, module_with_image(*state)};
    pthread_t threads[THREAD_COUNT];
    for (int index = 0; index < THREAD_COUNT; index++) {
        threads[index] = start_thread(instantiate_often, &crowd);
    }
    for (int index = 0; index < THREAD_COUNT; index++) {
        join_thread(threads[index]);
    }
    wm_module_free(crowd.module);
}

// Whether the first page of a new instance's memory is one of the image's file.
static bool shares_pages(Guest *guest, wm_module *module) {
    EXPECT_OK(wm_instance_new(guest->store, module, NULL, 0, &guest->instance));
    const uint8_t *data = wm_memory_data(wm_instance_memory(guest->instance, "memory"));
    assert_int_equal(data[0], 'a');
    bool is_shared = false;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "re");
    while (fgets(line, sizeof line, maps) != NULL) {
        is_shared |= strtoull(line, NULL, 16) == (uintptr_t)data && strstr(line, "wasmunch-data");
    }
    fclose(maps);
    return is_shared;
}

static void instances_share_the_pages_of_an_image(void **state) {
    wm_module *module = module_with_image(*state);
    assert_true(shares_pages(*state, module));
    wm_module_free(module);
}

#ifdef PLAIN_BUILD
// Few mappings follow, which keeps them within the usual limit on locked memory.
static void lock_memory(void *data) {
    wm_module *module = module_with_image(data);
    assert_int_equal(mlockall(MCL_FUTURE), 0);
    assert_false(shares_pages(data, module));
}

static void locked_memory_stays_locked(void **state) {
    run_in_child(lock_memory, *state);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(data_and_lazy_code_keep_none),
        GUEST_TEST(the_cache_and_the_profiler_keep_none),
        GUEST_TEST(a_file_of_the_host_does_not_become_memory),
        GUEST_TEST(instances_share_the_pages_of_an_image),
#ifdef PLAIN_BUILD
        GUEST_TEST(locked_memory_stays_locked),
#endif
        GUEST_TEST(threads_clone_one_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
