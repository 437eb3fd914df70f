// The `wast` command: runs scripts, reports each command that fails, and counts the assertions.
//
// Each script has a store of its own for its modules. A failed command that is no assertion also
// counts as a failure. So does an assertion that cannot be run. One that is never reached counts as
// skipped: it lies inside a command that is not understood, or after text that cannot be read.

#include "runtime/cli/wast/wast.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "runtime/cli/cli.h"

static void report_failure(WastRun *run, size_t offset, const char *message) {
    const uint8_t *rest = run->script.source.data + run->counted_offset;
    size_t size = offset > run->counted_offset ? offset - run->counted_offset : 0;
    run->counted_lines += wat_locate((Bytes){rest, size}, size).line - 1;
    run->counted_offset += size;
    run->session->failed++;
    printf("%s:%u: %s\n", run->path, run->counted_lines + 1, message);
    fflush(stdout);
}

void wast_init(WastRun *run, WastSession *session, const char *path, Script script) {
    *run = (WastRun){.session = session, .path = path, .engine = session->engine, .script = script};
    run->names = hash_map_new(&run->arena);
    error_init(&run->error);
    arena_init(&run->arena, &run->error);
    arena_init(&run->scratch, &run->error);
    wast_release_outcome(run);
}

void wast_prepare(WastRun *run) {
    wast_check(run, wm_store_new(run->engine, &run->store));
    wast_create_spectest(run);
    wast_reset_linker(run);
}

static void run_next_command(void *context) {
    WastRun *run = context;
    script_read(&run->scratch, &run->script, &run->command);
    run->mismatch = run->command.kind != COMMAND_END ? wast_judge_command(run) : NULL;
}

// Gives whether the script has more commands.
static bool step(WastRun *run) {
    const ScriptCommand *command = &run->command;
    bool has_more = true;
    size_t start = run->script.offset;
    if (!error_catch(&run->error, run_next_command, run)) {
        Bytes passed_over = {run->script.source.data + start, run->script.offset - start};
        run->session->skipped += script_count_later_assertions(passed_over);
        bool has_place = run->error.offset != ERROR_NO_OFFSET;
        report_failure(run, has_place ? run->error.offset : command->offset, run->error.message);
    } else if (run->mismatch != NULL) {
        bool has_place = command->kind == COMMAND_RUN && run->outcome.offset != WM_NO_OFFSET;
        report_failure(run, has_place ? run->outcome.offset : command->offset, run->mismatch);
    } else {
        run->session->passed += command->kind >= COMMAND_ASSERT_RETURN;
        has_more = command->kind != COMMAND_END;
    }
    wast_release_outcome(run);
    arena_reset(&run->scratch);
    return has_more;
}

void wast_run_commands(WastRun *run) {
    while (step(run)) {
    }
    wast_wait_for_all_threads(run);
}

void wast_free(WastRun *run) {
    wm_linker_free(run->linker);
    wm_store_free(run->store);
    for (uint32_t index = 0; index < run->instances.count; index++) {
        wm_store_free(run->instances.items[index].store);
    }
    wm_component_linker_free(run->component_linker);
    for (uint32_t index = 0; index < run->definitions.count; index++) {
        WastDefinition definition = run->definitions.items[index];
        if (definition.module != NULL || definition.component != NULL) {
            cli_print_stats(run->session->options,
                            &(CliGuest){definition.module, definition.component});
        }
        wm_module_free(definition.module);
        wm_component_free(definition.component);
    }
    arena_free(&run->scratch);
    arena_free(&run->arena);
}

static void prepare(void *run) {
    wast_prepare(run);
}

static void run_source(WastSession *session, const char *path, Bytes source) {
    WastRun run;
    wast_init(&run, session, cli_file_name(path), script_open(source));
    if (error_catch(&run.error, prepare, &run)) {
        wast_run_commands(&run);
    } else {
        report_failure(&run, 0, run.error.message);
        session->skipped += script_count_later_assertions(source);
    }
    wast_free(&run);
}

static void run_file(WastSession *session, const char *path) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    if (!cli_read_file(path, &bytes, &size)) {
        session->failed++;
    } else if (size == 0) {
        cli_fail("%s: the file is empty", cli_file_name(path));
        session->failed++;
    } else {
        run_source(session, path, (Bytes){bytes, size});
    }
    free(bytes);
}

static int is_script(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension != NULL && strcmp(extension, ".wast") == 0;
}

static void run_folder(WastSession *session, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_script, alphasort);
    if (count <= 0) {
        cli_fail("%s: %s", folder, count < 0 ? strerror(errno) : "the folder has no *.wast file");
        session->failed++;
    }
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int index = 0; index < count; index++) {
        size_t size = strlen(folder) + strlen(separator) + strlen(entries[index]->d_name) + 1;
        char *path = cli_allocate(size, 1);
        snprintf(path, size, "%s%s%s", folder, separator, entries[index]->d_name);
        run_file(session, path);
        free(path);
        free(entries[index]);
    }
    free(entries);
}

int cli_wast(const CliOptions *options) {
    WastSession session = {.options = options, .engine = cli_engine_new(options)};
    if (session.engine == NULL) {
        return CLI_FAILURE;
    }
    for (size_t index = 0; index < options->operand_count; index++) {
        const char *path = options->operands[index];
        struct stat status;
        if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            run_folder(&session, path);
        } else {
            run_file(&session, path);
        }
    }
    wm_engine_free(session.engine);
    printf("%zu passed, %zu failed, %zu skipped\n", session.passed, session.failed,
           session.skipped);
    return session.failed == 0 ? CLI_SUCCESS : CLI_FAILURE;
}
