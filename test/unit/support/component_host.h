// Runs components in a unit test. Include it in place of cmocka.h.
#pragma once

#include "test/unit/support/guest.h"
#include "test/unit/support/part_text.h"
#include "wasmunch_component.h"

typedef struct Host {
    Guest *guest; // has the engine and the store
    wm_component_linker *linker;
    wm_component *component; // the latest
    wm_component_instance *instance;
    Error error;
    Arena arena;
} Host;

// A test whose state is a Host with no instance yet.
#define HOST_TEST(name) cmocka_unit_test_setup_teardown(name, host_set_up, host_tear_down)
int host_set_up(void **state);
int host_tear_down(void **state);

// Starts again with a new engine, made from the guest's `config` as it now is.
void host_restart(Host *host);
// Frees the store, and makes another.
void host_renew_store(Host *host);

// These texts last as long as the test.
const char *host_format(Host *host, const char *format, ...) PRINTF_LIKE(2);
const char *host_part(Host *host, const PartText *part);

wm_error *host_load(Host *host, const char *text);
// Both read first, unless the text is null.
wm_error *host_link(Host *host, const char *text);
wm_error *host_instantiate(Host *host, const char *text);

#define DEFINE(host, interface, members, data) \
    EXPECT_OK(                                 \
        wm_component_linker_define((host)->linker, interface, members, COUNT_OF(members), data))

// The export must exist.
wm_component_func *host_func(const Host *host, const char *name);
// Gives a function its arguments as an array and a count.
#define ARGUMENTS(...) WM_VALS(__VA_ARGS__), sizeof WM_VALS(__VA_ARGS__) / sizeof(wm_val)
#define CALL(host, name, result, ...) \
    wm_component_func_call(host_func(host, name), ARGUMENTS(__VA_ARGS__), result)
// For a function from a u32 to a u32.
wm_error *host_call(const Host *host, const char *name, uint32_t argument);
uint32_t host_result(const Host *host, const char *name, uint32_t argument);

// Runs the store until it would have to wait.
wm_error *host_run(const Host *host);

#define EXPECT_HOST_TRAP(call, words) \
    expect_error(call, WM_ERROR_TRAP, WM_TRAP_HOST, words, __FILE__, __LINE__)

// A resource of the host whose data is an int, which counts how often it has been destroyed.
extern const wm_resource_type counted_type;
static inline wm_val counted(int *count) {
    return wm_val_resource(&counted_type, count);
}
