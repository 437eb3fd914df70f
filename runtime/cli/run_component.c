// Runs a component: instantiates it with WASI, and calls `run` of wasi:cli/run or a chosen export.

#include <stdlib.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/exports.h"
#include "runtime/cli/wave.h"

typedef struct Run {
    const CliOptions *options;
    const char *path;
    wm_engine *engine;
    wm_component *component;
    wm_store *store;
    wm_component_linker *linker;
    CliExport entry;
    Error error;
    Arena arena; // of the arguments
    wm_val arguments;
    wm_val result;
    bool has_run;
} Run;

// ---- The call -----------------------------------------------------------------------------------

static const char spaces[] = " \t\r\n";

static wm_name invoked_name(const char *call) {
    const char *start = call + strspn(call, spaces);
    start += *start == '%';
    return (wm_name){start, strcspn(start, "( \t\r\n")};
}

static void read_arguments(void *data) {
    Run *run = data;
    const char *call = run->options->invoke;
    wm_name name = invoked_name(call);
    size_t start = (size_t)(name.data - call) + name.size;
    run->arguments = wave_read_arguments(&run->arena, run->store, call, start, run->entry.type);
}

// Settles what to call before any of the guest's code runs.
static int prepare_call(Run *run) {
    const CliOptions *options = run->options;
    if (options->invoke == NULL) {
        if (cli_find_command(options, run->component, &run->entry)) {
            return CLI_SUCCESS;
        }
        cli_note_misplaced_invoke(options);
        return CLI_FAILURE;
    }
    if (!cli_find_export(run->path, run->component, invoked_name(options->invoke), &run->entry)) {
        return CLI_FAILURE;
    }
    if (error_catch(&run->error, read_arguments, run)) {
        return CLI_SUCCESS;
    }
    cli_fail("--invoke: %s", run->error.message);
    if (run->error.offset == ERROR_NO_OFFSET) {
        return CLI_FAILURE;
    }
    wave_print_place(stderr, options->invoke, run->error.offset);
    fputs("The function is ", stderr);
    cli_print_signature(run->component, &run->entry);
    return CLI_WRONG_USAGE;
}

static void run_init(Run *run, const CliOptions *options, wm_component *component) {
    *run = (Run){.options = options, .path = options->operands[0], .component = component};
    error_init(&run->error);
    arena_init(&run->arena, &run->error);
}

int cli_check_component_call(const CliOptions *options, wm_component *component) {
    Run run;
    run_init(&run, options, component);
    int status = prepare_call(&run);
    arena_free(&run.arena);
    return status;
}

// ---- The guest's surroundings -------------------------------------------------------------------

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
    return error != NULL || options->no_http ? error : wm_component_linker_define_http(*linker);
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
        error = cli_add_streams(run->options, wasi, run->options->invoke != NULL);
    }
    if (error == NULL) {
        error = cli_describe_system(run->options, wasi, NULL);
    }
    return error != NULL ? error
                         : cli_component_linker_new(run->options, run->engine, &run->linker);
}

// ---- Running ------------------------------------------------------------------------------------

static int prepare_run(void *data, wm_store **store) {
    Run *run = data;
    cli_print_stats(run->options, &(CliGuest){.component = run->component});
    int status = prepare_call(run);
    if (status == CLI_SUCCESS) {
        status = cli_report(NULL, prepare_store(run));
    }
    *store = run->store;
    return status;
}

static wm_component_func *find_entry(const CliExport *entry, wm_component_instance *instance) {
    char *interface = cli_copy_text(entry->interface.data, entry->interface.size);
    char *name = cli_copy_text(entry->name.data, entry->name.size);
    wm_component_func *func =
        wm_component_instance_func(instance, *interface != '\0' ? interface : NULL, name);
    free(name);
    free(interface);
    return func;
}

static wm_error *call_guest(void *data) {
    Run *run = data;
    wm_component_instance *instance = NULL;
    wm_error *error =
        wm_component_linker_instantiate(run->linker, run->store, run->component, &instance);
    run->has_run = wm_error_code(error) != WM_ERROR_LINK;
    // They were checked before there was a store for their streams and futures.
    if (error == NULL && run->options->invoke != NULL &&
        !error_catch(&run->error, read_arguments, run)) {
        error = wm_trap_new("%s", run->error.message);
    }
    if (error == NULL) {
        error = wm_component_func_call(find_entry(&run->entry, instance), run->arguments.list.items,
                                       run->arguments.list.count, &run->result);
    }
    if (error == NULL) {
        return wm_components_flush(run->store);
    }
    if (wm_error_code(error) == WM_ERROR_EXIT) {
        wm_error *failure = wm_components_flush(run->store);
        wm_error_free(failure != NULL ? error : NULL);
        return failure != NULL ? failure : error;
    }
    return error;
}

// The linker is then of no use.
static void note_missing_imports(const Run *run) {
    wm_component_linker_set_trap_unknown_imports(run->linker, true);
    wm_linked_component *linked = NULL;
    wm_error *error = wm_component_linker_link(run->linker, run->component, &linked);
    if (error == NULL) {
        fputs("--trap-unknown-imports links missing functions to stubs that trap if they are "
              "called.\n",
              stderr);
    }
    wm_error_free(error);
    wm_linked_component_free(linked);
}

static void print_result(void *data) {
    Run *run = data;
    const wm_component_type *type = wm_component_type_element(run->entry.type);
    if (type != NULL) {
        wave_write(&run->arena, stdout, type, &run->result);
    }
    puts(type != NULL ? "" : "()");
    fflush(stdout);
}

static int report_outcome(void *data, wm_error *error) {
    Run *run = data;
    if (error != NULL) {
        int status = cli_report_ending(run->options, run->path, error);
        if (!run->has_run && !run->options->trap_unknown_imports) {
            note_missing_imports(run);
        }
        return status;
    }
    if (run->options->invoke == NULL) {
        return run->result.index == WM_CASE_OK ? CLI_SUCCESS : CLI_FAILURE;
    }
    return error_catch(&run->error, print_result, run) ? CLI_SUCCESS
                                                       : cli_fail("%s", run->error.message);
}

int cli_run_component(const CliOptions *options, wm_engine *engine, wm_component *component,
                      bool *has_run) {
    static const CliRunSteps steps = {prepare_run, call_guest, report_outcome};
    Run run;
    run_init(&run, options, component);
    run.engine = engine;
    int status = cli_run_in_time(options, &steps, &run);
    *has_run = run.has_run;
    wm_val_free(&run.result);
    wm_component_linker_free(run.linker);
    wm_store_free(run.store);
    arena_free(&run.arena);
    return status;
}

// ---- Options that do not apply ------------------------------------------------------------------

// Null if there is none.
static const char *find_misfit(const CliOptions *options) {
    if (options->command == CLI_SNAPSHOT) {
        return "snapshot takes only a module";
    }
    if (options->preload_count > 0) {
        return "--preload is only for modules; compose components beforehand";
    }
    if (options->listener_count > 0 || options->inherit_sockets) {
        return "--listen, -S tcplisten and -S listenfd are only for modules; a component binds a "
               "socket itself, where --allow-network lets it";
    }
    if (options->zero_unknown_imports && !options->trap_unknown_imports) {
        return "-W unknown-imports-default is only for modules; there is --trap-unknown-imports";
    }
    if (options->max_threads != CLI_NO_LIMIT) {
        return "--max-threads is only for modules; a component's threads count against "
               "--max-memory";
    }
    return NULL;
}

// Both versions are defined together, so it is here that the newer is withheld.
static bool imports_wasi_p3(const char *path, const wm_component *component) {
    const wm_component_type *imports = wm_component_imports(component);
    for (size_t index = 0; index < wm_component_type_member_count(imports); index++) {
        wm_name name = wm_component_type_member_name(imports, index);
        if (memmem(name.data, name.size, "wasi:", strlen("wasi:")) == name.data &&
            memmem(name.data, name.size, "@0.3.", strlen("@0.3.")) != NULL) {
            fprintf(stderr, "wasmunch: %s: -S p3=n withholds the import ", path);
            cli_print_name(stderr, name);
            fputc('\n', stderr);
            return true;
        }
    }
    return false;
}

int cli_check_component_options(const CliOptions *options, const wm_component *component) {
    const char *path = cli_file_name(options->operands[0]);
    const char *misfit = find_misfit(options);
    if (misfit != NULL) {
        cli_fail("%s: this is a component, and %s", path, misfit);
        return CLI_WRONG_USAGE;
    }
    return options->no_wasi_p3 && imports_wasi_p3(path, component) ? CLI_FAILURE : CLI_SUCCESS;
}
