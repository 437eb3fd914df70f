// The `wast` command: runs scripts, reports each command that fails, and counts the assertions.
//
// Each script has a store of its own. A failed command that is no assertion also counts as a
// failure. So does an assertion that cannot be run. One that is never reached counts as skipped: it
// lies inside a command that is not understood, or after text that cannot be read.

#include "runtime/cli/wast/wast.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "runtime/cli/cli.h"

typedef struct Session {
    const CliOptions *options;
    wm_engine *engine;
    size_t passed;
    size_t failed;
    size_t skipped;
} Session;

typedef struct ScriptFile {
    Session *session;
    const char *path;
    WastRun run;
    const char *mismatch; // of the current command
    // Lines are counted from the latest failure on, so that many failures stay cheap.
    size_t counted_offset;
    uint32_t counted_lines;
} ScriptFile;

static void report_failure(ScriptFile *file, size_t offset, const char *message) {
    const uint8_t *rest = file->run.script.source.data + file->counted_offset;
    size_t size = offset > file->counted_offset ? offset - file->counted_offset : 0;
    file->counted_lines += wat_locate((Bytes){rest, size}, size).line - 1;
    file->counted_offset += size;
    file->session->failed++;
    printf("%s:%u: %s\n", file->path, file->counted_lines + 1, message);
    fflush(stdout);
}

static void prepare(void *context) {
    WastRun *run = context;
    wast_check(run, wm_store_new(run->engine, &run->store));
    wast_create_spectest(run);
    wast_reset_linker(run);
}

static void run_next_command(void *context) {
    ScriptFile *file = context;
    WastRun *run = &file->run;
    script_read(&run->scratch, &run->script, &run->command);
    file->mismatch = run->command.kind != COMMAND_END ? wast_judge_command(run) : NULL;
}

// Gives whether the script has more commands.
static bool step(ScriptFile *file) {
    WastRun *run = &file->run;
    const ScriptCommand *command = &run->command;
    bool has_more = true;
    size_t start = run->script.offset;
    if (!error_catch(&run->error, run_next_command, file)) {
        Bytes passed_over = {run->script.source.data + start, run->script.offset - start};
        file->session->skipped += script_count_later_assertions(passed_over);
        bool has_place = run->error.offset != ERROR_NO_OFFSET;
        report_failure(file, has_place ? run->error.offset : command->offset, run->error.message);
    } else if (file->mismatch != NULL) {
        bool has_place = command->kind == COMMAND_RUN && run->outcome.offset != WM_NO_OFFSET;
        report_failure(file, has_place ? run->outcome.offset : command->offset, file->mismatch);
    } else {
        file->session->passed += command->kind >= COMMAND_ASSERT_RETURN;
        has_more = command->kind != COMMAND_END;
    }
    wast_release_outcome(run);
    arena_reset(&run->scratch);
    return has_more;
}

static void run_source(Session *session, const char *path, Bytes source) {
    ScriptFile file = {.session = session, .path = cli_file_name(path)};
    WastRun *run = &file.run;
    run->engine = session->engine;
    run->script = script_open(source);
    run->names = hash_map_new(&run->arena);
    error_init(&run->error);
    arena_init(&run->arena, &run->error);
    arena_init(&run->scratch, &run->error);
    wast_release_outcome(run);

    bool has_more = error_catch(&run->error, prepare, run);
    if (!has_more) {
        report_failure(&file, 0, run->error.message);
        session->skipped += script_count_later_assertions(source);
    }
    while (has_more) {
        has_more = step(&file);
    }

    wm_linker_free(run->linker);
    wm_store_free(run->store);
    for (uint32_t index = 0; index < run->modules.count; index++) {
        if (run->modules.items[index] != NULL) {
            cli_print_stats(session->options, run->modules.items[index]);
        }
        wm_module_free(run->modules.items[index]);
    }
    arena_free(&run->scratch);
    arena_free(&run->arena);
}

static void run_file(Session *session, const char *path) {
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

static void run_folder(Session *session, const char *folder) {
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
    Session session = {.options = options, .engine = cli_engine_new(options)};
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
