#include "test/unit/support/component_host.h"

#include <stdio.h>

int host_set_up(void **state) {
    Host *host = *state = test_calloc(1, sizeof *host);
    guest_set_up((void **)&host->guest);
    error_init(&host->error);
    arena_init(&host->arena, &host->error);
    EXPECT_OK(wm_component_linker_new(host->guest->engine, &host->linker));
    return 0;
}

int host_tear_down(void **state) {
    Host *host = *state;
    wm_component_free(host->component);
    wm_component_linker_free(host->linker);
    guest_tear_down((void **)&host->guest);
    arena_free(&host->arena);
    test_free(host);
    return 0;
}

void host_restart(Host *host) {
    wm_component_linker_free(host->linker);
    guest_restart(host->guest);
    EXPECT_OK(wm_component_linker_new(host->guest->engine, &host->linker));
}

void host_renew_store(Host *host) {
    wm_store_free(host->guest->store);
    EXPECT_OK(wm_store_new(host->guest->engine, &host->guest->store));
}

const char *host_format(Host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = ARENA_ARRAY(&host->arena, char, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *host_part(Host *host, const PartText *part) {
    Text text = {.arena = &host->arena};
    print_part(&text, part);
    return text_string(&text);
}

wm_error *host_load(Host *host, const char *text) {
    wm_component_free(host->component);
    host->component = NULL;
    return wm_component_read(host->guest->engine, text, strlen(text), &host->component);
}

wm_error *host_link(Host *host, const char *text) {
    if (text != NULL) {
        EXPECT_OK(host_load(host, text));
    }
    wm_linked_component *linked = NULL;
    wm_error *error = wm_component_linker_link(host->linker, host->component, &linked);
    wm_linked_component_free(linked);
    return error;
}

wm_error *host_instantiate(Host *host, const char *text) {
    if (text != NULL) {
        EXPECT_OK(host_load(host, text));
    }
    return wm_component_linker_instantiate(host->linker, host->guest->store, host->component,
                                           &host->instance);
}

wm_component_func *host_func(const Host *host, const char *name) {
    wm_component_func *func = wm_component_instance_func(host->instance, NULL, name);
    assert_non_null(func);
    return func;
}

wm_error *host_call(const Host *host, const char *name, uint32_t argument) {
    wm_val result;
    return CALL(host, name, &result, wm_val_u32(argument));
}

uint32_t host_result(const Host *host, const char *name, uint32_t argument) {
    wm_val result;
    EXPECT_OK(CALL(host, name, &result, wm_val_u32(argument)));
    assert_int_equal(result.kind, WM_VAL_U32);
    return result.u32;
}

wm_error *host_run(const Host *host) {
    wm_error *error = NULL;
    while (error == NULL && wm_components_deadline(host->guest->store) == 0) {
        error = wm_components_run(host->guest->store);
    }
    return error;
}

static void count_destruction(wm_store *store, void *count) {
    (void)store;
    ++*(int *)count;
}

const wm_resource_type counted_type = {"counted", count_destruction};
