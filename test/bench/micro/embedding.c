// Calls into and out of a guest beside an indirect C call, and the making of an instance.
#include "test/bench/shim.h"
#include "wasmunch.h"

// Each function makes this many calls in a loop of its own, so the harness adds nothing to them.
enum {
    BATCH = 10000
};

typedef struct Host {
    wm_engine *engine;
    wm_module *module;
    wm_linker *linker;
    wm_store *store;
    wm_instance *instance;
} Host;

typedef struct Case {
    const char *name;
    wm_error *(*run)(const Host *host, int32_t *count); // counts what it does
    int32_t batch;
    const char *guest;
    wm_host_func checked; // its import is one of these two
    wm_raw_host_func raw;
} Case;

static int32_t add(int32_t left, int32_t right) {
    return left + right;
}

static wm_error *add_raw(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)data;
    slots[0].i32 += slots[1].i32;
    return NULL;
}

static wm_error *add_checked(wm_caller *caller, void *data, const wm_value *arguments,
                             wm_value *results) {
    (void)caller;
    (void)data;
    results[0].i32 = arguments[0].i32 + arguments[1].i32;
    return NULL;
}

static wm_error *call_c(const Host *host, int32_t *count) {
    (void)host;
    int32_t (*volatile callee)(int32_t, int32_t) = add;
    int32_t sum = 0;
    for (int round = 0; round < BATCH; round++) {
        sum = callee(sum, 1);
    }
    *count = sum;
    return NULL;
}

static wm_error *call_in_raw(const Host *host, int32_t *count) {
    wm_func *func = wm_instance_func(host->instance, "add");
    wm_raw slots[2] = {{.i32 = 0}};
    wm_error *error = NULL;
    for (int round = 0; error == NULL && round < BATCH; round++) {
        slots[1].i32 = 1;
        error = wm_func_call_raw(func, slots);
    }
    *count = slots[0].i32;
    return error;
}

static wm_error *call_in_checked(const Host *host, int32_t *count) {
    wm_func *func = wm_instance_func(host->instance, "add");
    wm_value values[] = {wm_i32(0), wm_i32(1)};
    wm_error *error = NULL;
    for (int round = 0; error == NULL && round < BATCH; round++) {
        error = wm_func_call(func, values, 2, values, 1);
    }
    *count = values[0].i32;
    return error;
}

static wm_error *add_floats(wm_caller *caller, void *data, const wm_value *arguments,
                            wm_value *results) {
    (void)caller;
    (void)data;
    results[0].f64 = arguments[0].f64 + arguments[1].i32;
    return NULL;
}

static wm_error *suspend(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    (void)slots;
    return wm_suspend(caller);
}

static wm_error *call_batch(const Host *host, const char *name, int32_t *count) {
    wm_raw slot = {.i32 = BATCH};
    wm_error *error = wm_func_call_raw(wm_instance_func(host->instance, name), &slot);
    *count = slot.i32;
    return error;
}

static wm_error *call_out(const Host *host, int32_t *count) {
    return call_batch(host, "call_out", count);
}

static wm_error *generate(const Host *host, int32_t *count) {
    return call_batch(host, "generate", count);
}

static wm_error *answer_task(const Host *host, int32_t *count) {
    wm_value value = wm_i32(BATCH);
    wm_task *task = NULL;
    wm_error *error = wm_task_new(wm_instance_func(host->instance, "call_out"), &value, 1, &task);
    for (value.i32 = 1; error == NULL && value.i32 <= BATCH + 1; value.i32++) {
        error = wm_task_run(task);
        if (error == NULL && value.i32 <= BATCH) {
            error = wm_task_answer(task, &value, 1);
        }
    }
    if (error == NULL) {
        error = wm_task_results(task, &value, 1);
    }
    wm_task_free(task);
    *count = value.i32;
    return error;
}

static wm_error *open_store(Host *host) {
    host->store = NULL;
    wm_error *error = wm_store_new(host->engine, &host->store);
    return error != NULL
               ? error
               : wm_linker_instantiate(host->linker, host->store, host->module, &host->instance);
}

// The time includes a store of its own, a first call, and freeing it all.
static wm_error *instantiate(const Host *host, int32_t *count) {
    Host fresh = *host;
    wm_raw slots[2] = {{.i32 = 0}, {.i32 = 1}};
    wm_error *error = open_store(&fresh);
    if (error == NULL) {
        error = wm_func_call_raw(wm_instance_func(fresh.instance, "add"), slots);
    }
    wm_store_free(fresh.store);
    *count = slots[0].i32;
    return error;
}

// Into a new array of the store, and out again.
static wm_error *pass_string(const Host *host, int32_t *count) {
    static uint8_t string[1 << 20];
    wm_ref *array = NULL;
    wm_error *error =
        wm_array_new(host->store, wm_module_type(host->module, 0), string, sizeof string, &array);
    if (error == NULL) {
        error = wm_array_read(array, 0, string, sizeof string);
    }
    *count = wm_ref_length(array) == sizeof string;
    wm_ref_free(array);
    return error;
}

static wm_error *open_host(Host *host, const Case *timed) {
    wm_error *error = wm_engine_new(NULL, &host->engine);
    if (error == NULL) {
        error = wm_module_load(host->engine, timed->guest, &host->module);
    }
    if (error == NULL) {
        error = wm_linker_new(host->engine, &host->linker);
    }
    if (error == NULL) {
        error =
            timed->checked != NULL
                ? wm_linker_define_func(host->linker, "host", "add", NULL, timed->checked, NULL)
                : wm_linker_define_raw_func(host->linker, "host", "add", NULL, timed->raw, NULL);
    }
    return error != NULL ? error : open_store(host);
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
    wm_linker_free(host.linker);
    wm_module_free(host.module);
    wm_engine_free(host.engine);
}

void register_benchmarks(void) {
    static const char embedded[] = BENCH_FOLDER "/guests/embedded.wat";
    static const Case cases[] = {
        {"indirect C call", call_c, BATCH, embedded, NULL, add_raw},
        {"raw call in", call_in_raw, BATCH, embedded, NULL, add_raw},
        {"checked call in", call_in_checked, BATCH, embedded, NULL, add_raw},
        {"raw call out", call_out, BATCH, embedded, NULL, add_raw},
        {"checked call out", call_out, BATCH, embedded, add_checked, NULL},
        {"checked, with floats", call_out, BATCH, BENCH_FOLDER "/guests/floats.wat", add_floats,
         NULL},
        {"suspending a task", answer_task, BATCH, embedded, NULL, suspend},
        {"resume and suspend", generate, BATCH, BENCH_FOLDER "/guests/generator.wat", NULL,
         add_raw},
        {"instantiation", instantiate, 1, embedded, NULL, add_raw},
        {"1 MiB in and out", pass_string, 1, embedded, NULL, add_raw},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        bench_register(cases[index].name, time_case, &cases[index]);
    }
}
