// Runs a component: instantiates it with WASI, and calls `run` of wasi:cli/run.

#include "runtime/cli/cli.h"

typedef struct Run {
    const CliOptions *options;
    wm_engine *engine;
    wm_component *component;
    wm_store *store;
    wm_component_linker *linker;
    bool lacks_entry;
    wm_val result;
} Run;

wm_error *cli_component_linker_new(const CliOptions *options, wm_engine *engine,
                                   wm_component_linker **linker) {
    wm_error *error = wm_component_linker_new(engine, linker);
    if (error != NULL) {
        return error;
    }
    wm_component_linker_set_trap_unknown_imports(*linker, options->trap_unknown_imports);
    if (options->no_wasi) {
        return NULL;
    }
    error = wm_component_linker_define_wasi(*linker);
    return error != NULL ? error : wm_component_linker_define_http(*linker);
}

static wm_error *prepare_store(Run *run) {
    wm_wasi *wasi = NULL;
    wm_error *error = wm_store_new(run->engine, &run->store);
    if (error == NULL) {
        cli_set_limits(run->options, run->store);
        error = wm_wasi_new(&wasi);
    }
    if (error == NULL) {
        wm_store_set_wasi(run->store, wasi);
        error = cli_add_streams(run->options, wasi, false);
    }
    if (error == NULL) {
        error = cli_describe_system(run->options, wasi, NULL);
    }
    return error != NULL ? error
                         : cli_component_linker_new(run->options, run->engine, &run->linker);
}

static int prepare_run(void *data, wm_store **store) {
    Run *run = data;
    int status = cli_report(NULL, prepare_store(run));
    *store = run->store;
    return status;
}

static wm_error *call_guest(void *data) {
    Run *run = data;
    wm_component_instance *instance = NULL;
    wm_error *error =
        wm_component_linker_instantiate(run->linker, run->store, run->component, &instance);
    if (error != NULL) {
        return error;
    }
    wm_component_func *entry = wm_component_instance_func(instance, "wasi:cli/run", "run");
    run->lacks_entry = entry == NULL;
    return entry == NULL ? NULL : wm_component_func_call(entry, NULL, 0, &run->result);
}

static int report_outcome(void *data, wm_error *error) {
    const Run *run = data;
    const char *path = run->options->operands[0];
    if (error != NULL) {
        return cli_report_ending(run->options, path, error);
    }
    if (run->lacks_entry) {
        return cli_fail("%s: the component is no command: it does not export wasi:cli/run",
                        cli_file_name(path));
    }
    return run->result.index == WM_CASE_OK ? CLI_SUCCESS : CLI_FAILURE;
}

int cli_run_component(const CliOptions *options, wm_engine *engine, wm_component *component) {
    static const CliRunSteps steps = {prepare_run, call_guest, report_outcome};
    Run run = {.options = options, .engine = engine, .component = component};
    int status = cli_run_in_time(options, &steps, &run);
    wm_val_free(&run.result);
    wm_component_linker_free(run.linker);
    wm_store_free(run.store);
    return status;
}
