// The command `run`: instantiates a module with WASI, and calls `_start` or a chosen export.
// `snapshot` gives its guest the same surroundings, and calls the initializer.

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/values.h"
#include "wasm/support/spelling.h"

enum {
    MAX_LISTED_EXPORTS = 20,
    // How long the results or the report of a trap may wait for their reader after the timeout.
    GRACE_SECONDS = 1,
    WATCH_NANOSECONDS = 100000000,
};

typedef struct Run {
    const CliOptions *options;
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
    for (size_t index = 1; index < run->options->operand_count; index++) {
        if (strncmp(run->options->operands[index], "--invoke", strlen("--invoke")) == 0) {
            fputs("Put --invoke before the file: all that follows it goes to the guest.\n", stderr);
            break;
        }
    }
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

static wm_error *add_variable(wm_wasi *wasi, const char *text) {
    size_t length = strcspn(text, "=");
    const char *value = text[length] == '=' ? text + length + 1 : getenv(text);
    if (value == NULL) {
        return NULL;
    }
    char *name = cli_copy_text(text, length);
    wm_error *error = wm_wasi_add_variable(wasi, name, value);
    free(name);
    return error;
}

// Whether the guest gets this entry of the host's environment without an --env for it.
static bool is_inherited(const CliOptions *options, const char *entry) {
    size_t length = strcspn(entry, "=");
    for (size_t index = 0; index < options->variable_count; index++) {
        const char *given = options->variables[index];
        if (strcspn(given, "=") == length && memcmp(given, entry, length) == 0) {
            return false;
        }
    }
    bool tells_of_sockets = strncmp(entry, "LISTEN_FD", strlen("LISTEN_FD")) == 0;
    return length > 0 && entry[length] == '=' &&
           (options->inherit_variables || (options->inherit_sockets && tells_of_sockets));
}

static wm_error *add_folder(wm_wasi *wasi, const CliFolder *folder) {
    return wm_wasi_add_folder(wasi, folder->host, folder->guest,
                              folder->read_only ? WM_READ_ONLY : WM_READ_WRITE);
}

static bool has_reader(wm_stream stream) {
    struct stat status;
    return fstat((int)stream, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

// A stream that the guest closes is closed, unless this program still needs it: for the results of
// --invoke, or to report a trap where no reader waits for the end.
static wm_error *add_stream(const Run *run, wm_wasi *wasi, wm_stream stream) {
    bool prints_results = run->options->invoke != NULL && run->result_count > 0;
    if (takes_snapshot(run)) {
        bool is_taken = stream == WM_STDOUT && strcmp(run->options->output, "-") == 0;
        return wm_wasi_set_descriptor(wasi, stream, is_taken ? STDERR_FILENO : (int)stream);
    }
    bool is_kept =
        (stream == WM_STDOUT && prints_results) || (stream == WM_STDERR && !has_reader(stream));
    return is_kept ? wm_wasi_set_descriptor(wasi, stream, (int)stream)
                   : wm_wasi_give_stream(wasi, stream);
}

static wm_error *describe_system(const Run *run, wm_wasi *wasi) {
    const CliOptions *options = run->options;
    // The guest is the whole process here, so it is treated as a native program would be.
    wm_wasi_set_descriptor_limit(wasi, INT32_MAX);
    wm_wasi_set_sigpipe(wasi, true);
    wm_error *error = NULL;
    for (wm_stream stream = WM_STDIN; error == NULL && stream <= WM_STDERR; stream++) {
        error = options->no_stream[stream] ? NULL : add_stream(run, wasi, stream);
    }
    const char *name =
        options->argv0 != NULL ? options->argv0 : cli_base_name(options->operands[0]);
    size_t argument_count = options->invoke != NULL ? 1 : options->operand_count;
    for (size_t index = 0; error == NULL && index < argument_count; index++) {
        error = wm_wasi_add_argument(wasi, index == 0 ? name : options->operands[index]);
    }
    for (char **entry = environ; error == NULL && *entry != NULL; entry++) {
        error = is_inherited(options, *entry) ? add_variable(wasi, *entry) : NULL;
    }
    for (size_t index = 0; error == NULL && index < options->variable_count; index++) {
        error = add_variable(wasi, options->variables[index]);
    }
    for (size_t index = 0; error == NULL && index < options->folder_count; index++) {
        CliFolder folder = options->folders[index];
        folder.guest = cli_name_of_folder(options, index, run->module);
        error = add_folder(wasi, &folder);
    }
    return error != NULL ? error : cli_add_aliases(options, wasi);
}

// A folder that cannot be opened is reported when the store is prepared.
static bool folder_reaches(const CliFolder *folder, const char *path) {
    wm_wasi *wasi = NULL;
    if (cli_report(NULL, wm_wasi_new(&wasi)) != CLI_SUCCESS) {
        exit(CLI_FAILURE);
    }
    wm_error_free(add_folder(wasi, folder));
    bool reaches = wm_wasi_can_change(wasi, path);
    wm_wasi_free(wasi);
    return reaches;
}

const CliFolder *cli_folder_that_reaches(const CliOptions *options, const char *path) {
    for (size_t index = 0; index < options->folder_count; index++) {
        if (folder_reaches(&options->folders[index], path)) {
            return &options->folders[index];
        }
    }
    return NULL;
}

static void set_limits(const CliOptions *options, wm_store *store) {
    if (options->max_memory != CLI_NO_LIMIT) {
        wm_store_set_limit(store, WM_LIMIT_TOTAL_BYTES, options->max_memory);
    }
    if (options->max_memory_size != CLI_NO_LIMIT) {
        wm_store_set_limit(store, WM_LIMIT_MEMORY_BYTES, options->max_memory_size);
    }
    if (options->max_table_elements != CLI_NO_LIMIT) {
        wm_store_set_limit(store, WM_LIMIT_TABLE_ELEMENTS, options->max_table_elements);
    }
    if (options->max_stack != CLI_NO_LIMIT) {
        wm_store_set_limit(store, WM_LIMIT_STACK_BYTES, options->max_stack);
    }
    if (options->max_threads != CLI_NO_LIMIT) {
        wm_store_set_limit(store, WM_LIMIT_THREADS, options->max_threads);
    }
    if (options->fuel != CLI_NO_LIMIT) {
        wm_store_set_fuel(store, options->fuel);
    }
}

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
        set_limits(run->options, run->store);
        error = wm_wasi_new(&run->wasi);
    }
    if (error == NULL) {
        wm_store_set_wasi(run->store, run->wasi);
        error = describe_system(run, run->wasi);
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
        run->preloaded[index] = cli_load_module(run->options, engine, preloaded_path(run, index));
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

// Puts a trap that a limit caused in the words of the option that set it.
static int report_ending(const Run *run, wm_error *error) {
    const CliOptions *options = run->options;
    char cause[96];
    if (wm_error_trap(error) == WM_TRAP_INTERRUPTED) {
        snprintf(cause, sizeof cause, "timeout: %s after %g s", wm_error_message(error),
                 (double)options->timeout_nanoseconds / 1e9);
        return cli_report_trap(run->path, cause, error);
    }
    if (wm_error_trap(error) == WM_TRAP_OUT_OF_FUEL) {
        snprintf(cause, sizeof cause, "%s (--fuel %" PRIu64 ")", wm_error_message(error),
                 options->fuel);
        return cli_report_trap(run->path, cause, error);
    }
    if (takes_snapshot(run) && wm_error_code(error) == WM_ERROR_EXIT) {
        cli_fail("%s: the initializer exited with status %u", cli_file_name(run->path),
                 (unsigned)wm_error_exit_status(error));
        wm_error_free(error);
        return CLI_FAILURE;
    }
    bool is_link_error = wm_error_code(error) == WM_ERROR_LINK;
    int status = cli_report(run->path, error);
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

static int report_outcome(const Run *run, wm_error *error) {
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

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// A thread that ends the process if a report takes too long. A timer would need a signal handler,
// which --no-signals rules out.
typedef struct Watchdog {
    double deadline; // by seconds_now
    sem_t report_has_ended;
    pthread_t thread;
    bool is_running;
} Watchdog;

bool cli_wait_briefly(sem_t *semaphore, long nanoseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += nanoseconds;
    until.tv_sec += until.tv_nsec / CLI_NANOSECONDS_PER_SECOND;
    until.tv_nsec %= CLI_NANOSECONDS_PER_SECOND;
    return sem_timedwait(semaphore, &until) == 0;
}

// A semaphore waits by the wall clock, which may be set meanwhile. So it waits in short steps.
static void *watch_report(void *data) {
    Watchdog *watchdog = data;
    while (seconds_now() < watchdog->deadline) {
        if (cli_wait_briefly(&watchdog->report_has_ended, WATCH_NANOSECONDS)) {
            return NULL;
        }
    }
    _exit(CLI_TRAPPED);
}

// Ends the process if it is still here once the timeout and the grace have passed.
static void limit_report(Watchdog *watchdog, uint64_t timeout_nanoseconds, double start) {
    double expiry = start + (double)timeout_nanoseconds / 1e9;
    double now = seconds_now();
    watchdog->deadline = (expiry > now ? expiry : now) + GRACE_SECONDS;
    watchdog->is_running = timeout_nanoseconds != CLI_NO_LIMIT &&
                           sem_init(&watchdog->report_has_ended, 0, 0) == 0 &&
                           pthread_create(&watchdog->thread, NULL, watch_report, watchdog) == 0;
}

static void end_report(Watchdog *watchdog) {
    if (watchdog->is_running) {
        sem_post(&watchdog->report_has_ended);
        pthread_join(watchdog->thread, NULL);
        sem_destroy(&watchdog->report_has_ended);
    }
}

static int prepare_run(Run *run, wm_engine *engine) {
    cli_print_stats(run->options, run->module);
    int status = takes_snapshot(run) ? CLI_SUCCESS : prepare_call(run);
    if (status == CLI_SUCCESS) {
        status = cli_report(NULL, prepare_store(run, engine));
    }
    return status != CLI_SUCCESS || cli_add_sockets(run->options, run->wasi) ? status : CLI_FAILURE;
}

// The timeout also bounds what is reported before and after the guest runs, since that may have to
// wait for a pipe that nobody reads.
static int run_in_time(Run *run, wm_engine *engine) {
    uint64_t timeout = run->options->timeout_nanoseconds;
    Watchdog watchdog;
    limit_report(&watchdog, timeout, seconds_now());
    int status = prepare_run(run, engine);
    end_report(&watchdog);
    if (status != CLI_SUCCESS) {
        return status;
    }
    double start = seconds_now();
    wm_error *error = wm_store_set_timeout(run->store, timeout);
    if (error == NULL) {
        error = end_threads(run, call_guest(run));
        run->has_run =
            !run->lacks_entry && (error == NULL || wm_error_code(error) != WM_ERROR_LINK);
    }
    limit_report(&watchdog, timeout, start);
    status = report_outcome(run, error);
    end_report(&watchdog);
    return status;
}

int cli_run_module(const CliOptions *options, wm_engine *engine, wm_module *module) {
    char *hints = options->record_hints != NULL ? cli_place_of_hints(options) : NULL;
    if (options->record_hints != NULL && hints == NULL) {
        return CLI_FAILURE;
    }
    Run run = {.options = options, .path = options->operands[0], .module = module};
    int status = load_preloads(&run, engine) ? run_in_time(&run, engine) : CLI_FAILURE;
    if (hints != NULL && run.has_run && !cli_write_hints(options, module, hints)) {
        status = status == CLI_SUCCESS ? CLI_FAILURE : status;
    }
    free(hints);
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

// Null if there is none to use.
static const char *choose_cache(const CliOptions *options) {
    const char *cache = options->cache != NULL ? options->cache : getenv("WASMUNCH_CACHE");
    if (cache == NULL || cache[0] == '\0' || options->no_cache) {
        return NULL;
    }
    const CliFolder *exposing = cli_folder_that_reaches(options, cache);
    if (exposing != NULL) {
        cli_fail("the cache %s is not used: it holds native code, and the guest can write %s",
                 cache, exposing->host);
        return NULL;
    }
    return cache;
}

static int load_and_run(const CliOptions *options) {
    if (options->command == CLI_SNAPSHOT) {
        cli_protect_input(options, "-o", options->output);
    }
    double start = seconds_now();
    wm_engine *engine = cli_engine_new(options);
    wm_module *module =
        engine == NULL ? NULL : cli_load_module(options, engine, options->operands[0]);
    int status = module == NULL ? CLI_FAILURE : cli_run_module(options, engine, module);
    if (module == NULL && options->max_compile_nanoseconds == CLI_NO_LIMIT &&
        (seconds_now() - start) * 1e9 > (double)cli_compile_time_limit(options)) {
        cli_fail("timeout: the guest has not started; --max-compile-time gives compiling longer");
        status = CLI_TRAPPED;
    }
    wm_module_free(module);
    wm_engine_free(engine);
    return status;
}

int cli_run(const CliOptions *options) {
    CliOptions chosen = *options;
    chosen.cache = choose_cache(options);
    return load_and_run(&chosen);
}
