// Code and data work whichever way of mapping them the system refuses.
//
// The linker sends the library's calls here, so this runs under qemu too. test/cli/test_machine.py
// has the kernel itself refuse.
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/unit/support/data_module.h"
#include "test/unit/support/process.h"

enum {
    REFUSE_EXECUTE = 1 << 0, // to add to a mapping's protection
    REFUSE_MEMORY_FILE = 1 << 1,
    REFUSE_DUPLICATE = 1 << 2,
    REFUSE_CLONE = 1 << 3, // as near the limit on mappings
    REFUSE_CODE = REFUSE_EXECUTE | REFUSE_MEMORY_FILE | REFUSE_DUPLICATE,
};

static unsigned refusals;

static bool is_refused(unsigned refusal) {
    errno = EPERM;
    return (refusals & refusal) != 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#define WRAP(Result, name, ...)        \
    Result __real_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__)

static _Thread_local void *latest_original;

// To name the protection that a mapping has already is allowed, as by PR_SET_MDWE.
WRAP(int, mprotect, void *start, size_t size, int protection) {
    bool adds_execute = (protection & PROT_EXEC) != 0 && start != latest_original;
    latest_original = NULL;
    return adds_execute && is_refused(REFUSE_EXECUTE) ? -1
                                                      : __real_mprotect(start, size, protection);
}

// Linux 5.7 to 5.12 unmap the place before they refuse.
WRAP(void *, mremap, void *start, size_t old_size, size_t size, int flags, void *place) {
    if ((flags & MREMAP_DONTUNMAP) != 0 && is_refused(REFUSE_DUPLICATE)) {
        if (flags & MREMAP_FIXED) {
            munmap(place, size);
        }
        return MAP_FAILED;
    }
    if ((flags & MREMAP_FIXED) != 0 && is_refused(REFUSE_CLONE)) {
        return MAP_FAILED;
    }
    latest_original = flags & MREMAP_DONTUNMAP ? start : NULL;
    return __real_mremap(start, old_size, size, flags, place);
}

WRAP(int, memfd_create, const char *name, unsigned flags) {
    return is_refused(REFUSE_MEMORY_FILE) ? -1 : __real_memfd_create(name, flags);
}
// NOLINTEND(bugprone-reserved-identifier)

static int lowest_free_descriptor(void) {
    int descriptor = open("/", O_PATH | O_CLOEXEC);
    close(descriptor);
    return descriptor;
}

static void use_and_free(const Guest *guest, wm_module *module) {
    for (int round = 0; round < 3; round++) {
        check_and_spoil_data(guest, module, 'a');
    }
    wm_module_free(module);
}

static void use_each_kind_of_code(Guest *guest) {
    wm_config_set_lazy(guest->config, true);
    guest_restart(guest);
    use_and_free(guest, data_module(guest, 'a'));

    wm_config_set_lazy(guest->config, false);
    guest_restart(guest);
    wm_module *module = data_module(guest, 'a');
    uint8_t *file = NULL;
    size_t size = 0;
    EXPECT_OK(wm_module_serialize(module, &file, &size));
    use_and_free(guest, module);
    EXPECT_OK(wm_module_deserialize(guest->engine, file, size, &module));
    wm_buffer_free(file);
    use_and_free(guest, module);
}

static void any_way_that_is_left_serves(void **state) {
    Guest *guest = *state;
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    int descriptor = lowest_free_descriptor();
    for (refusals = 0; refusals < REFUSE_CODE; refusals++) {
        use_each_kind_of_code(guest);
    }
    refusals = REFUSE_CLONE;
    use_each_kind_of_code(guest);
    assert_int_equal(lowest_free_descriptor(), descriptor);
}

static void with_no_way_left_there_is_an_error(void **state) {
    const Guest *guest = *state;
    wm_module *module = NULL;
    refusals = REFUSE_CODE;
    EXPECT_ERROR(wm_module_read(guest->engine, "(func)", strlen("(func)"), &module),
                 WM_ERROR_SYSTEM, "cannot make code executable");
}

static void call_in_a_sandbox(void *instance) {
    refusals = REFUSE_CODE;
    EXPECT_ERROR(guest_call(instance, "get", 0), WM_ERROR_SYSTEM, "cannot map");
    refusals = REFUSE_EXECUTE | REFUSE_MEMORY_FILE;
    assert_int_equal(guest_result(instance, "get", 0), 7);
}

static void a_child_that_can_make_no_file_still_compiles(void **state) {
    Guest *guest = *state;
    refusals = 0;
    wm_config_set_lazy(guest->config, true);
    guest_restart(guest);
    LOAD_WAT(guest, (func (export "get") (result i32) (i32.const 7)));
    run_in_child(call_in_a_sandbox, guest->instance);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(any_way_that_is_left_serves),
        GUEST_TEST(with_no_way_left_there_is_an_error),
        GUEST_TEST(a_child_that_can_make_no_file_still_compiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
