// The command line: runs a WASI program, or calls one export.
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tiered.h"

enum {
    USUAL_HOT = 1000,
    GUEST_STACK_SIZE =
        128 << 20, // an interpreted call takes several times the stack of a compiled one
    STATUS_USAGE = 2,
    STATUS_TRAP = 134,
};

static const char usage[] =
    "usage: tiered [--hot N] [--dir HOST[::GUEST]] [--invoke NAME] [--stats] FILE [ARG...]\n"
    "\n"
    "  --hot N        compile a function after N calls or turns of a loop; default: 1000\n"
    "  --hot never    compile only what the interpreter cannot run\n"
    "  --dir HOST     let the guest use a folder, under the same name or as GUEST\n"
    "  --invoke NAME  call this export with the ARGs as numbers, and print its results\n"
    "  --stats        say what ran in which tier\n";

typedef struct Command {
    uint64_t hot;
    const char *invoke; // or null
    bool prints_statistics;
    wm_wasi *wasi;
    char **words; // the file, then its arguments
    size_t word_count;
    int status;
} Command;

static _Noreturn void fail(int status, const char *subject, const char *problem) {
    fprintf(stderr, "tiered: %s: %s\n", subject, problem);
    exit(status);
}

// Prints an error with its backtrace, frees it, and gives the exit status that it means.
static int report(wm_error *error) {
    wm_error_kind kind = wm_error_code(error);
    int status = (int)wm_error_exit_status(error);
    if (kind != WM_ERROR_NONE && kind != WM_ERROR_EXIT) {
        status = kind == WM_ERROR_TRAP || kind == WM_ERROR_EXCEPTION ? STATUS_TRAP : EXIT_FAILURE;
        fprintf(stderr, "tiered: %s%s\n", kind == WM_ERROR_TRAP ? "trap: " : "",
                wm_error_message(error));
    }
    for (size_t index = 0; index < wm_error_frame_count(error); index++) {
        const wm_frame *frame = wm_error_frame(error, index);
        if (wm_frame_omitted(frame) > 0) {
            fprintf(stderr, "  ... %zu more\n", wm_frame_omitted(frame));
        }
        fprintf(stderr, "  at %s (function %u", wm_frame_name(frame), wm_frame_function(frame));
        if (wm_frame_module_offset(frame) != WM_NO_OFFSET) {
            fprintf(stderr, ", byte 0x%zx", wm_frame_module_offset(frame));
        }
        fputs(")\n", stderr);
    }
    wm_error_free(error);
    return status;
}

static void check(wm_error *error) {
    if (error != NULL) {
        exit(report(error));
    }
}

// ---- Running ------------------------------------------------------------------------------------

static wm_bytes map_file(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0) {
        fail(EXIT_FAILURE, path, strerror(errno));
    }
    if (!S_ISREG(status.st_mode) || status.st_size == 0) {
        fail(EXIT_FAILURE, path, "expected a regular file with a module in it");
    }
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) {
        fail(EXIT_FAILURE, path, strerror(errno));
    }
    close(file);
    return (wm_bytes){bytes, (size_t)status.st_size};
}

// Takes the binary format or the text format.
static wm_error *load(const Command *command, Engine *engine, const wm_linker *linker,
                      wm_store *store, wm_instance **instance) {
    wm_bytes file = map_file(command->words[0]);
    wm_bytes binary = file;
    uint8_t *translated = NULL;
    if (wm_format_of(file.data, file.size) == WM_FORMAT_TEXT) {
        check(wm_text_to_binary((const char *)file.data, file.size, &translated, &binary.size));
        binary.data = translated;
    }
    wm_error *error = instance_create(engine, linker, store, binary, instance);
    wm_buffer_free(translated);
    munmap((void *)file.data, file.size);
    return error;
}

static wm_value parse_value(wm_type type, const char *word) {
    char *end = NULL;
    wm_value value = type == WM_I32   ? wm_i32((int32_t)strtoull(word, &end, 0))
                     : type == WM_I64 ? wm_i64((int64_t)strtoull(word, &end, 0))
                     : type == WM_F32 ? wm_f32(strtof(word, &end))
                                      : wm_f64(strtod(word, &end));
    if (end == word || *end != '\0') {
        fail(STATUS_USAGE, word, "expected a number");
    }
    return value;
}

static void print_value(wm_value value) {
    if (value.kind == WM_I32 || value.kind == WM_I64) {
        printf("%" PRId64 "\n", value.kind == WM_I32 ? value.i32 : value.i64);
    } else if (value.kind == WM_F32 || value.kind == WM_F64) {
        printf("%.*g\n", value.kind == WM_F32 ? 9 : 17,
               value.kind == WM_F32 ? value.f32 : value.f64);
    } else {
        puts(value.kind == WM_V128 ? "v128" : "reference");
    }
}

static wm_error *call_export(wm_instance *instance, const char *name, char **words, size_t count) {
    wm_func *func = wm_instance_func(instance, name);
    if (func == NULL) {
        fail(EXIT_FAILURE, name, "the module exports no such function");
    }
    const wm_signature *signature = wm_func_signature(func);
    if (count != wm_signature_parameter_count(signature)) {
        fail(STATUS_USAGE, name, "wrong number of arguments");
    }
    size_t result_count = wm_signature_result_count(signature);
    wm_value *values = allocate(count + result_count, sizeof *values);
    for (size_t index = 0; index < count; index++) {
        values[index] = parse_value(wm_signature_parameter(signature, index), words[index]);
    }
    wm_error *error = wm_func_call(func, values, count, values + count, result_count);
    for (size_t index = 0; error == NULL && index < result_count; index++) {
        print_value(values[count + index]);
    }
    free(values);
    return error;
}

static wm_error *run_guest(const Command *command, Engine *engine, const wm_linker *linker,
                           wm_store *store) {
    wm_instance *instance = NULL;
    TRY(load(command, engine, linker, store, &instance));
    if (command->invoke == NULL) {
        return call_export(instance, "_start", NULL, 0);
    }
    if (wm_instance_func(instance, "_initialize") != NULL) {
        TRY(call_export(instance, "_initialize", NULL, 0));
    }
    return call_export(instance, command->invoke, command->words + 1, command->word_count - 1);
}

static void print_statistics(const Statistics *statistics) {
    fprintf(stderr, "interpreted calls   %" PRIu64 "\n", statistics->interpreted_calls);
    fprintf(stderr, "callbacks           %" PRIu64 "\n", statistics->callbacks);
    fprintf(stderr, "compiled functions  %lu\n", (unsigned long)statistics->compiled_functions);
    fprintf(stderr, "compiled loops      %lu\n", (unsigned long)statistics->compiled_loops);
    fprintf(stderr, "entered loops       %" PRIu64 "\n", statistics->entered_loops);
    fprintf(stderr, "failed jobs         %lu\n", (unsigned long)statistics->failed_jobs);
}

// Guards take gigabytes of addresses. Without them, a memory moves when it grows.
static bool can_afford_guards(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

static void *run(void *data) {
    Command *command = data;
    Options options = {.hot = command->hot, .uses_guards = can_afford_guards()};
    wm_config *config = NULL;
    wm_engine *wasmunch = NULL;
    wm_linker *linker = NULL;
    wm_store *store = NULL;
    check(wm_config_new(&config));
    wm_config_set_bounds(config, options.uses_guards ? WM_BOUNDS_GUARD : WM_BOUNDS_EXPLICIT);
    // A continuation cannot take the interpreter's frames with it.
    check(wm_config_set_features(config, "-stack-switching"));
    check(wm_engine_new(config, &wasmunch));
    check(wm_linker_new(wasmunch, &linker));
    check(wm_linker_define_wasi(linker));
    check(wm_store_new(wasmunch, &store));
    wm_store_set_wasi(store, command->wasi);

    Engine engine;
    engine_init(&engine, wasmunch, options);
    command->status = report(run_guest(command, &engine, linker, store));
    workers_stop(&engine);
    if (command->prints_statistics) {
        print_statistics(&engine.statistics);
    }
    wm_store_free(store);
    instances_free(&engine);
    wm_linker_free(linker);
    wm_engine_free(wasmunch);
    wm_config_free(config);
    return NULL;
}

// ---- Options ------------------------------------------------------------------------------------

static uint64_t parse_hot(const char *word) {
    if (strcmp(word, "never") == 0) {
        return WM_UNLIMITED;
    }
    if (word[0] == '\0' || word[strspn(word, "0123456789")] != '\0') {
        fail(STATUS_USAGE, "--hot", "expected a number or \"never\"");
    }
    return strtoull(word, NULL, 10);
}

static void add_folder(wm_wasi *wasi, char *host_path) {
    const char *guest_path = host_path;
    char *separator = strstr(host_path, "::");
    if (separator != NULL) {
        *separator = '\0';
        guest_path = separator + strlen("::");
    }
    check(wm_wasi_add_folder(wasi, host_path, guest_path, WM_READ_WRITE));
}

static Command parse_command(int count, char **words) {
    static const struct option options[] = {
        {"hot", required_argument, NULL, 'n'},    {"dir", required_argument, NULL, 'd'},
        {"invoke", required_argument, NULL, 'i'}, {"stats", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    Command command = {.hot = USUAL_HOT};
    check(wm_wasi_new(&command.wasi));
    for (int option = 0; (option = getopt_long(count, words, "+", options, NULL)) != -1;) {
        if (option == 'n') {
            command.hot = parse_hot(optarg);
        } else if (option == 'd') {
            add_folder(command.wasi, optarg);
        } else if (option == 'i') {
            command.invoke = optarg;
        } else if (option == 's') {
            command.prints_statistics = true;
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : STATUS_USAGE);
        }
    }
    if (optind == count) {
        fputs(usage, stderr);
        exit(STATUS_USAGE);
    }
    command.words = words + optind;
    command.word_count = (size_t)(count - optind);
    return command;
}

int main(int count, char **words) {
    Command command = parse_command(count, words);
    check(wm_wasi_inherit_streams(command.wasi));
    for (size_t index = 0; index < (command.invoke != NULL ? 1 : command.word_count); index++) {
        check(wm_wasi_add_argument(command.wasi, command.words[index]));
    }
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, GUEST_STACK_SIZE);
    if (pthread_create(&thread, &attributes, run, &command) != 0) {
        fail(EXIT_FAILURE, command.words[0], "cannot start a thread");
    }
    pthread_join(thread, NULL);
    return command.status;
}
