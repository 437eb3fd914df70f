// Calls into, out of and between components. The instantiation is of the one that the variable
// BENCH_COMPONENT names, if it is set.
#include <stdlib.h>

#include "test/bench/shim.h"
#include "wasmunch_component.h"

enum {
    BATCH = 10000, // calls in a loop of their own, so the harness adds nothing to them
    MEBIBYTE = 1 << 20,
};

typedef struct Host {
    wm_engine *engine;
    wm_component *component;
    wm_component_linker *linker;
    wm_store *store;
    wm_component_func *func;
} Host;

typedef struct Case {
    const char *name;
    wm_error *(*run)(const Host *host, int32_t *count); // counts what it does
    int32_t batch;
    const char *export; // null for an instantiation
} Case;

static wm_error *add(wm_call *call, void *data, const wm_val *arguments) {
    (void)data;
    return wm_call_return(call, wm_val_s32(arguments[0].s32 + arguments[1].s32));
}

static wm_error *call_in(const Host *host, int32_t *count) {
    wm_val values[] = {wm_val_s32(0), wm_val_s32(1)};
    wm_error *error = NULL;
    for (int round = 0; error == NULL && round < BATCH; round++) {
        error = wm_component_func_call(host->func, values, 2, values);
    }
    *count = values[0].s32;
    return error;
}

static wm_error *let_guest_call(const Host *host, int32_t *count) {
    wm_val value = wm_val_s32(BATCH);
    wm_error *error = wm_component_func_call(host->func, &value, 1, &value);
    *count = value.s32;
    return error;
}

static wm_error *echo(const Host *host, int32_t *count) {
    static uint8_t bytes[MEBIBYTE];
    wm_val result = {0};
    wm_error *error =
        wm_component_func_call(host->func, WM_VALS(wm_val_bytes(bytes, MEBIBYTE)), 1, &result);
    *count = (int32_t)(result.numbers.count / MEBIBYTE);
    wm_val_free(&result);
    return error;
}

static wm_error *instantiate(const Host *host, int32_t *count) {
    wm_store *store = NULL;
    wm_component_instance *instance = NULL;
    wm_error *error = wm_store_new(host->engine, &store);
    if (error == NULL) {
        error = wm_component_linker_instantiate(host->linker, store, host->component, &instance);
    }
    *count = instance != NULL;
    wm_store_free(store);
    return error;
}

static wm_error *load(Host *host, const Case *timed) {
    const char *real = timed->export == NULL ? getenv("BENCH_COMPONENT") : NULL;
    return wm_component_load(host->engine, real != NULL ? real : BENCH_FOLDER "/guests/parts.wat",
                             &host->component);
}

static wm_error *open_host(Host *host, const Case *timed) {
    static const wm_member imports[] = {{"host-add", "func(a: s32, b: s32) -> s32", add, NULL}};
    wm_component_instance *instance = NULL;
    wm_error *error = wm_engine_new(NULL, &host->engine);
    error = error != NULL ? error : load(host, timed);
    error = error != NULL ? error : wm_store_new(host->engine, &host->store);
    error = error != NULL ? error : wm_component_linker_new(host->engine, &host->linker);
    error =
        error != NULL ? error : wm_component_linker_define(host->linker, NULL, imports, 1, NULL);
    if (error == NULL) {
        wm_component_linker_set_trap_unknown_imports(host->linker, true);
        error =
            wm_component_linker_instantiate(host->linker, host->store, host->component, &instance);
    }
    if (error == NULL && timed->export != NULL) {
        host->func = wm_component_instance_func(instance, NULL, timed->export);
    }
    return error;
}

static void time_case(BenchState *state, const void *argument) {
    const Case *timed = argument;
    Host host = {0};
    wm_error *error = open_host(&host, timed);
    int32_t count = timed->batch;
    while (error == NULL && count == timed->batch &&
           bench_keep_running_batch(state, (uint64_t)timed->batch)) {
        error = timed->run(&host, &count);
    }
    if (error != NULL || count != timed->batch) {
        bench_fail(state, error != NULL ? wm_error_message(error) : "a wrong result");
    }
    wm_error_free(error);
    wm_store_free(host.store);
    wm_component_linker_free(host.linker);
    wm_component_free(host.component);
    wm_engine_free(host.engine);
}

void register_benchmarks(void) {
    static const Case cases[] = {
        {"call in", call_in, BATCH, "add"},
        {"async call in", call_in, BATCH, "add-later"},
        {"call out", let_guest_call, BATCH, "call-host"},
        {"between, numbers", let_guest_call, BATCH, "call-part"},
        {"between, using memory", let_guest_call, BATCH, "call-part-with-memory"},
        {"between, with bindings", let_guest_call, BATCH, "call-part-with-bindings"},
        {"between, with a loop", let_guest_call, BATCH, "call-part-with-loop"},
        {"between, a string", let_guest_call, BATCH, "pass-strings"},
        {"between, async", let_guest_call, BATCH, "call-tasks"},
        {"a frame, global", let_guest_call, BATCH, "frames-in-global"},
        {"a frame, context", let_guest_call, BATCH, "frames-in-context"},
        {"1 MiB in and out", echo, 1, "echo"},
        {"instantiation", instantiate, 1, NULL},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        bench_register(cases[index].name, time_case, &cases[index]);
    }
}
