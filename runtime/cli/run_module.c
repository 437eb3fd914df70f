// Runs a module: instantiates it with WASI, and calls `_start` or a chosen export.
// `snapshot` gives its guest the same surroundings, and calls the initializer.

#include <stdlib.h>
#include <string.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/values.h"
#include "wasm/support/spelling.h"

enum {
    MAX_LISTED_EXPORTS = 20
};

typedef struct Run {
    const CliOptions *options;
    wm_engine *engine;
    const char *path;
    wm_module *module;
    wm_module **preloaded; // one for each --preload
    wm_store *store;
    wm_wasi *wasi; // the store's
    wm_linker *linker;
    const char *entry; // the export to call; null if the module's start function is all
    wm_value *values;  // the arguments, then the results
    size_t argument_count;
    size_t result_count;
    bool lacks_entry;
    bool has_run;
    uint8_t *snapshot;
    size_t snapshot_size;
} Run;

static bool takes_snapshot(const Run *run) {
    return run->options->command == CLI_SNAPSHOT;
}

// The call

static const wm_signature *exported_signature(const wm_module *module, size_t index) {
    const wm_extern_type *type = wm_module_export_type(module, index);
    return wm_extern_type_kind(type) == WM_EXTERN_FUNC ? wm_extern_type_signature(type) : NULL;
}

static const wm_signature *find_function(const wm_module *module, const char *wanted) {
    for (size_t index = 0; index < wm_module_export_count(module); index++) {
        wm_name name = wm_module_export_name(module, index);
        if (name.size == strlen(wanted) && memcmp(name.data, wanted, name.size) == 0) {
            return exported_signature(module, index);
        }
    }
    return NULL;
}

static void suggest_entry(const Run *run) {
    Suggestion nearest = {.wanted = spelling_of(run->entry)};
    for (size_t index = 0; index < wm_module_export_count(run->module); index++) {
        wm_name name = wm_module_export_name(run->module, index);
        if (exported_signature(run->module, index) != NULL) {
            suggestion_offer(&nearest, (Bytes){(const uint8_t *)name.data, name.size});
        }
    }
    if (nearest.best.data != NULL) {
        fputs("Did you mean ", stderr);
        cli_print_name(stderr, (wm_name){(const char *)nearest.best.data, nearest.best.size});
        fputs("?\n", stderr);
    }
}

static int report_missing_entry(const Run *run) {
    cli_fail("%s: the module exports no function named %s", cli_file_name(run->path), run->entry);
    suggest_entry(run);
    size_t listed = 0;
    for (size_t index = 0; index < wm_module_export_count(run->module); index++) {
        if (exported_signature(run->module, index) == NULL) {
            continue;
        }
        fputs(listed == 0 ? "With --invoke you can call: " : ", ", stderr);
        if (listed++ == MAX_LISTED_EXPORTS) {
            fputs("...", stderr);
            break;
        }
        cli_print_name(stderr, wm_module_export_name(run->module, index));
    }
    fputs(listed > 0 ? "\n" : "", stderr);
    cli_note_misplaced_invoke(run->options);
    cli_note_foreign_imports(run->module);
    return CLI_FAILURE;
}

static int parse_arguments(Run *run, const wm_signature *signature) {
    size_t given = run->options->operand_count - 1;
    if (given != run->argument_count) {
        fprintf(stderr, "wasmunch: %s takes %zu argument%s", run->entry, run->argument_count,
                run->argument_count == 1 ? "" : "s");
        for (size_t index = 0; index < run->argument_count; index++) {
            fprintf(stderr, "%s%s", index == 0 ? " (" : " ",
                    wm_type_name(wm_signature_parameter(signature, index)));
        }
        fprintf(stderr, "%s, not %zu\n", run->argument_count > 0 ? ")" : "", given);
        return CLI_WRONG_USAGE;
    }
    for (size_t index = 0; index < given; index++) {
        const char *text = run->options->operands[index + 1];
        wm_type type = wm_signature_parameter(signature, index);
        if (!cli_parse_value(text, type, &run->values[index])) {
            cli_fail("argument %zu of %s must be of type %s, not '%s'", index + 1, run->entry,
                     wm_type_name(type), text);
            return CLI_WRONG_USAGE;
        }
    }
    return CLI_SUCCESS;
}

// Settles what to call before any of the guest's code runs.
static int prepare_call(Run *run) {
    bool invokes = run->options->invoke != NULL;
    run->entry = invokes ? run->options->invoke : "_start";
    const wm_signature *signature = find_function(run->module, run->entry);
    if (signature == NULL) {
        if (!invokes && wm_module_has_start(run->module)) {
            run->entry = NULL;
        }
        // Otherwise this is reported after linking, which has more to say about a foreign module.
        return CLI_SUCCESS;
    }
    run->argument_count = wm_signature_parameter_count(signature);
    run->result_count = wm_signature_result_count(signature);
    run->values = cli_allocate(run->argument_count + run->result_count, sizeof *run->values);
    if (invokes) {
        return parse_arguments(run, signature);
    }
    if (run->argument_count > 0) {
        return cli_fail("%s: _start has parameters; pass them with --invoke _start",
                        cli_file_name(run->path));
    }
    return CLI_SUCCESS;
}

// The guest's surroundings

static wm_error *define_imports(const Run *run) {
    const CliOptions *options = run->options;
    wm_linker_set_trap_unknown_imports(run->linker, options->trap_unknown_imports);
    wm_linker_set_make_memories(run->linker, true);
    wm_error *error = NULL;
    if (options->zero_unknown_imports && !options->trap_unknown_imports) {
        error = cli_define_zero_stubs(run->linker, run->module);
        for (size_t index = 0; error == NULL && index < options->preload_count; index++) {
            error = cli_define_zero_stubs(run->linker, run->preloaded[index]);
        }
    }
    if (error == NULL && !options->no_wasi) {
        error = wm_linker_define_wasi(run->linker);
    }
    if (error == NULL && !options->no_threads) {
        error = wm_linker_define_wasi_threads(run->linker);
    }
    return error != NULL ? error : cli_define_emscripten(run->linker);
}

static wm_error *prepare_store(Run *run, wm_engine *engine) {
    wm_error *error = wm_store_new(engine, &run->store);
    if (error == NULL) {
        cli_set_limits(run->options, run->store);
        error = wm_wasi_new(&run->wasi);
    }
    if (error == NULL) {
        wm_store_set_wasi(run->store, run->wasi);
        bool prints_results = run->options->invoke != NULL && run->result_count > 0;
        error = cli_add_streams(run->options, run->wasi, prints_results);
    }
    if (error == NULL) {
        error = cli_describe_system(run->options, run->wasi, run->module);
    }
    if (error == NULL) {
        error = wm_linker_new(engine, &run->linker);
    }
    if (error == NULL) {
        error = define_imports(run);
    }
    return error;
}

// Modules that are instantiated first

static const char *preloaded_path(const Run *run, size_t index) {
    return strchr(run->options->preloads[index], '=') + 1;
}

static bool load_preloads(Run *run, wm_engine *engine) {
    run->preloaded = cli_allocate(run->options->preload_count, sizeof *run->preloaded);
    for (size_t index = 0; index < run->options->preload_count; index++) {
        CliGuest guest;
        const char *path = preloaded_path(run, index);
        if (cli_load(run->options, engine, path, &guest) && guest.component != NULL) {
            cli_fail("%s: this is a component, and --preload takes only a module",
                     cli_file_name(path));
            cli_guest_free(&guest);
        }
        run->preloaded[index] = guest.module;
        if (run->preloaded[index] == NULL) {
            return false;
        }
    }
    return true;
}

static void free_preloads(Run *run) {
    for (size_t index = 0; index < run->options->preload_count; index++) {
        wm_module_free(run->preloaded[index]);
    }
    free(run->preloaded);
}

// If it fails, it becomes the module that the run reports on.
static wm_error *preload(Run *run, size_t index) {
    wm_instance *instance = NULL;
    wm_error *error =
        wm_linker_instantiate(run->linker, run->store, run->preloaded[index], &instance);
    if (error == NULL && wm_instance_func(instance, "_initialize") != NULL) {
        error = wm_func_call(wm_instance_func(instance, "_initialize"), NULL, 0, NULL, 0);
    }
    if (error != NULL) {
        run->path = preloaded_path(run, index);
        run->module = run->preloaded[index];
        return error;
    }
    const char *text = run->options->preloads[index];
    char *name = cli_copy_text(text, strcspn(text, "="));
    error = wm_linker_define_instance(run->linker, name, instance);
    free(name);
    return error;
}

// Running

static int report_ending(const Run *run, wm_error *error) {
    const CliOptions *options = run->options;
    if (takes_snapshot(run) && wm_error_code(error) == WM_ERROR_EXIT) {
        cli_fail("%s: the initializer exited with status %u", cli_file_name(run->path),
                 (unsigned)wm_error_exit_status(error));
        wm_error_free(error);
        return CLI_FAILURE;
    }
    bool is_link_error = wm_error_code(error) == WM_ERROR_LINK;
    int status = cli_report_ending(options, run->path, error);
    if (is_link_error) {
        cli_note_foreign_imports(run->module);
    }
    if (is_link_error && !options->trap_unknown_imports) {
        cli_note_missing_functions(run->linker, run->module);
    }
    return status;
}

static wm_error *call_guest(Run *run) {
    if (takes_snapshot(run)) {
        return wm_linker_snapshot(run->linker, run->store, run->module, run->options->initializer,
                                  &run->snapshot, &run->snapshot_size);
    }
    wm_error *error = NULL;
    for (size_t index = 0; error == NULL && index < run->options->preload_count; index++) {
        error = preload(run, index);
    }
    wm_instance *instance = NULL;
    if (error == NULL) {
        error = wm_linker_instantiate(run->linker, run->store, run->module, &instance);
    }
    if (error != NULL || run->entry == NULL) {
        return error;
    }
    wm_func *entry = wm_instance_func(instance, run->entry);
    if (entry == NULL) {
        run->lacks_entry = true;
        return NULL;
    }
    wm_func *initialize =
        run->options->invoke != NULL ? wm_instance_func(instance, "_initialize") : NULL;
    if (initialize != NULL && strcmp(run->entry, "_initialize") != 0) {
        error = wm_func_call(initialize, NULL, 0, NULL, 0);
    }
    return error != NULL ? error
                         : wm_func_call(entry, run->values, run->argument_count,
                                        run->values + run->argument_count, run->result_count);
}

// As in a native program, the end of the main thread is that of all.
static wm_error *end_threads(const Run *run, wm_error *error) {
    wm_error *of_thread = wm_store_end_threads(run->store);
    if (of_thread == NULL) {
        return error;
    }
    wm_error_free(error);
    return of_thread;
}

static int report_outcome(void *data, wm_error *error) {
    const Run *run = data;
    if (error != NULL) {
        return report_ending(run, error);
    }
    if (run->lacks_entry) {
        return report_missing_entry(run);
    }
    for (size_t index = 0; index < run->result_count; index++) {
        wm_value *result = &run->values[run->argument_count + index];
        if (run->options->invoke != NULL) {
            cli_print_value(stdout, *result);
        }
        wm_values_free(result, 1);
    }
    fflush(stdout);
    return CLI_SUCCESS;
}

static int prepare_run(void *data, wm_store **store) {
    Run *run = data;
    cli_print_stats(run->options, &(CliGuest){.module = run->module});
    int status = takes_snapshot(run) ? CLI_SUCCESS : prepare_call(run);
    if (status == CLI_SUCCESS) {
        status = cli_report(NULL, prepare_store(run, run->engine));
    }
    *store = run->store;
    return status != CLI_SUCCESS || cli_add_sockets(run->options, run->wasi) ? status : CLI_FAILURE;
}

static wm_error *run_to_end(void *data) {
    Run *run = data;
    wm_error *error = end_threads(run, call_guest(run));
    run->has_run = !run->lacks_entry && (error == NULL || wm_error_code(error) != WM_ERROR_LINK);
    return error;
}

int cli_run_module(const CliOptions *options, wm_engine *engine, wm_module *module, bool *has_run) {
    static const CliRunSteps steps = {prepare_run, run_to_end, report_outcome};
    Run run = {
        .options = options, .engine = engine, .path = options->operands[0], .module = module};
    int status = load_preloads(&run, engine) ? cli_run_in_time(options, &steps, &run) : CLI_FAILURE;
    *has_run = run.has_run;
    if (run.snapshot != NULL &&
        !cli_write_file(options->output, &(wm_bytes){run.snapshot, run.snapshot_size}, 1, false)) {
        status = CLI_FAILURE;
    }
    wm_buffer_free(run.snapshot);
    wm_linker_free(run.linker);
    wm_store_free(run.store);
    free_preloads(&run);
    free(run.values);
    return status;
}
