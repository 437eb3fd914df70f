// Warm starts of the module that BENCH_MODULE names: an instance after the first, and for CPython a
// request from a checkpoint.
#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "test/bench/shim.h"
#include "wasm/support/basics.h"
#include "wasmunch.h"

static const char program[] = "print(sum(n * n for n in range(100)))\n";
static const char answer[] = "328350\n";

// It flushes its answer and waits for the next request, which would otherwise be shutting down.
static const char *const python_arguments[] = {
    "python", "-S", "-c", "while True: exec(input()); print(end='', flush=True)"};

typedef struct Host {
    wm_engine *engine;
    wm_module *module;
    wm_linker *linker;
    wm_linked_module *linked;
    const char *request;
    char output[sizeof answer];
    size_t output_size;
} Host;

static bool succeeds(BenchState *state, wm_error *error) {
    if (error != NULL) {
        bench_fail(state, wm_error_message(error));
    }
    wm_error_free(error);
    return error == NULL;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static wm_error *load(Host *host) {
    size_t size = 0;
    const uint8_t *bytes = bench_real_module(&size);
    wm_config *config = NULL;
    wm_error *error = wm_config_new(&config);
    if (error == NULL) {
        wm_config_set_lazy(config, true);
        error = wm_engine_new(config, &host->engine);
    }
    wm_config_free(config);
    error = error != NULL ? error : wm_module_read(host->engine, bytes, size, &host->module);
    error = error != NULL ? error : wm_linker_new(host->engine, &host->linker);
    if (error == NULL) {
        wm_linker_set_trap_unknown_imports(host->linker, true);
        error = wm_linker_define_wasi(host->linker);
    }
    return error != NULL ? error : wm_linker_link(host->linker, host->module, &host->linked);
}

static wm_error *instantiate(const Host *host, wm_store **store, wm_instance **instance) {
    wm_error *error = wm_store_new(host->engine, store);
    return error != NULL ? error : wm_linked_module_instantiate(host->linked, *store, instance);
}

static void unload(const Host *host) {
    wm_linked_module_free(host->linked);
    wm_linker_free(host->linker);
    wm_module_free(host->module);
    wm_engine_free(host->engine);
}

// The first two stay alive, so the second finds nothing to use again.
static void time_instantiation(BenchState *state, const void *argument) {
    (void)argument;
    Host host = {0};
    wm_store *stores[2] = {NULL};
    double seconds[COUNT_OF(stores)] = {0};
    wm_instance *instance = NULL;
    bool goes_on = succeeds(state, load(&host));
    for (size_t index = 0; goes_on && index < COUNT_OF(stores); index++) {
        double start = seconds_now();
        goes_on = succeeds(state, instantiate(&host, &stores[index], &instance));
        seconds[index] = seconds_now() - start;
    }
    while (goes_on && bench_keep_running(state)) {
        wm_store *store = NULL;
        goes_on = succeeds(state, instantiate(&host, &store, &instance));
        wm_store_free(store);
    }
    bench_set_counter(state, "first", seconds[0]);
    bench_set_counter(state, "second", seconds[1]);
    wm_store_free(stores[0]);
    wm_store_free(stores[1]);
    unload(&host);
}

static ptrdiff_t read_request(void *data, void *buffer, size_t size) {
    Host *host = data;
    if (host->request == NULL || size < strlen(host->request)) {
        return -EAGAIN;
    }
    size = strlen(host->request);
    memcpy(buffer, host->request, size);
    host->request = NULL;
    return (ptrdiff_t)size;
}

static ptrdiff_t write_answer(void *data, const void *bytes, size_t size) {
    Host *host = data;
    if (size > sizeof host->output - host->output_size) {
        return -ENOSPC;
    }
    memcpy(host->output + host->output_size, bytes, size);
    host->output_size += size;
    return (ptrdiff_t)size;
}

static wm_error *start_python(Host *host, wm_store **store, wm_task **task) {
    wm_instance *instance = NULL;
    wm_wasi *wasi = NULL;
    wm_error *error = load(host);
    error = error != NULL ? error : instantiate(host, store, &instance);
    error = error != NULL ? error : wm_wasi_new(&wasi);
    if (error != NULL) {
        return error;
    }
    wm_store_set_wasi(*store, wasi);
    wm_wasi_set_input(wasi, read_request, host);
    wm_wasi_set_output(wasi, WM_STDOUT, write_answer, host);
    for (size_t index = 0; error == NULL && index < COUNT_OF(python_arguments); index++) {
        error = wm_wasi_add_argument(wasi, python_arguments[index]);
    }
    error =
        error != NULL ? error : wm_task_new(wm_instance_func(instance, "_start"), NULL, 0, task);
    return error != NULL ? error : wm_task_run(*task);
}

static bool serve(BenchState *state, Host *host, wm_task *task) {
    host->request = program;
    host->output_size = 0;
    if (!succeeds(state, wm_task_run(task))) {
        return false;
    }
    bool is_right =
        host->output_size == strlen(answer) && memcmp(host->output, answer, strlen(answer)) == 0;
    if (!is_right) {
        bench_fail(state, "the answer is wrong");
    }
    return is_right;
}

// The first request is not timed, since it compiles what it runs.
static void time_request(BenchState *state, const void *argument) {
    (void)argument;
    Host host = {0};
    wm_store *store = NULL;
    wm_task *task = NULL;
    bool goes_on = succeeds(state, start_python(&host, &store, &task));
    double start = seconds_now();
    goes_on = goes_on && succeeds(state, wm_store_checkpoint(store));
    double marking = seconds_now() - start;
    goes_on = goes_on && serve(state, &host, task);
    double restoring = 0;
    double count = 0;
    while (goes_on && bench_keep_running(state)) {
        start = seconds_now();
        goes_on = succeeds(state, wm_store_restore(store));
        restoring += seconds_now() - start;
        count++;
        goes_on = goes_on && serve(state, &host, task);
    }
    bench_set_counter(state, "checkpoint", marking);
    bench_set_counter(state, "restore", restoring / count);
    wm_store_free(store);
    unload(&host);
}

void register_benchmarks(void) {
    bench_register("instantiation", time_instantiation, NULL);
    if (getenv("BENCH_MODULE_IS_PYTHON") != NULL) {
        bench_register("request", time_request, NULL);
    }
}
