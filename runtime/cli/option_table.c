// Every command and option, and the help text that lists them.

#include "runtime/cli/option_table.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/wasmtime.h"

const CommandInfo cli_command_table[] = {
    {CLI_RUN, "run", "[OPTION...] FILE [ARG...]",
     "run a module or a component: a .wasm, a .wat or a compiled file", false},
    {CLI_SERVE, "serve", "[OPTION...] FILE", "answer HTTP requests with a component", true},
    {CLI_COMPILE, "compile", "[OPTION...] FILE -o OUT", "compile every function to an ELF file",
     true},
    {CLI_VALIDATE, "validate", "[OPTION...] FILE...",
     "check modules or components, and compile nothing", false},
    {CLI_WAST, "wast", "[OPTION...] PATH...", "run spec scripts, or folders of them", false},
    {CLI_EXPLAIN, "explain", "[OPTION...] FILE", "show a function at each stage", true},
    {CLI_SNAPSHOT, "snapshot", "[OPTION...] FILE -o OUT",
     "run the initializer, and write a module that starts from there", true},
    {0},
};

enum {
    RUNNING = CLI_RUN | CLI_SERVE | CLI_SNAPSHOT | KEPT_BY_EXECUTABLE,
    SERVING = CLI_SERVE | KEPT_BY_EXECUTABLE,
    LOADING = CLI_RUN | CLI_SERVE | CLI_COMPILE | CLI_VALIDATE | CLI_WAST | CLI_SNAPSHOT,
    COMPILING = CLI_RUN | CLI_SERVE | CLI_COMPILE | CLI_WAST | CLI_EXPLAIN | CLI_SNAPSHOT,
};

#define FIELD(name) offsetof(CliOptions, name)

// Rows for the same commands stand together, since the help gives each such run a heading.
// clang-format off
const OptionInfo cli_option_table[] = {
    {"invoke", "NAME", CLI_RUN | KEPT_BY_EXECUTABLE, OPTION_TEXT, FIELD(invoke),
     "call an export with the ARGs; for a component, 'NAME(ARG, ...)'"},

    {"dir", "HOST[::GUEST]", RUNNING, OPTION_FOLDER, 0,
     "let the guest into a folder; by default it has none"},
    {"read-only-dir", "HOST[::GUEST]", RUNNING, OPTION_READ_ONLY_FOLDER, 0,
     "the same, without the right to change anything"},
    {"env", "NAME[=VALUE]", RUNNING, OPTION_VARIABLE, 0,
     "pass a variable; by default none"},
    {"argv0", "NAME", RUNNING, OPTION_TEXT, FIELD(argv0),
     "the guest's own name; default: the file's base name"},
    {"allow-network", "HOST[:PORT]", RUNNING, OPTION_NETWORK_RULE, 0,
     "let a component reach or bind this; by default nothing"},
    {"timeout", "TIME", RUNNING, OPTION_DURATION, FIELD(timeout_nanoseconds),
     "stop the guest after 500ms, 2s, 5m or the like"},
    {"fuel", "N", RUNNING, OPTION_COUNT, FIELD(fuel),
     "stop the guest after N wasm operations"},
    {"max-memory", "SIZE", RUNNING, OPTION_SIZE, FIELD(max_memory),
     "limit memories, tables and heap together, as 256M"},
    {"max-stack", "SIZE", RUNNING, OPTION_SIZE, FIELD(max_stack),
     "limit the guest's stack; default: 8M"},
    {"max-threads", "N", RUNNING, OPTION_COUNT, FIELD(max_threads),
     "limit the threads that the guest spawns; default: 256"},
    {"trap-unknown-imports", NULL, RUNNING, OPTION_FLAG, FIELD(trap_unknown_imports),
     "link missing functions to stubs that trap"},

    {"listen", "HOST:PORT", RUNNING & ~CLI_SERVE, OPTION_LISTENER, 0,
     "hand the guest a listening socket, after its folders"},

    {"preload", "NAME=FILE", CLI_RUN, OPTION_PRELOAD, 0,
     "instantiate a module first, and offer its exports"},
    {"record-hints", "OUT", CLI_RUN, OPTION_TEXT, FIELD(record_hints),
     "write the file again, with this run's counts"},

    {"allow-precompiled", NULL, CLI_RUN | CLI_SERVE, OPTION_FLAG, FIELD(allow_precompiled),
     "accept a compiled file, which is trusted native code"},
    {"cache", "DIR", CLI_RUN | CLI_SERVE, OPTION_TEXT, FIELD(cache),
     "keep compiled code here; default: $WASMUNCH_CACHE"},
    {"cache-size", "SIZE", CLI_RUN | CLI_SERVE, OPTION_SIZE, FIELD(cache_size),
     "limit that folder; default: 1G"},
    {"eager", NULL, CLI_RUN | CLI_SERVE, OPTION_FLAG, FIELD(eager),
     "compile every function before the guest starts"},
    {"profile", "perfmap|jitdump", CLI_RUN | CLI_SERVE, OPTION_CHOICE, FIELD(profile),
     "name the guest's functions for perf"},

    {"addr", "HOST:PORT", SERVING, OPTION_ADDRESS, FIELD(address),
     "where to listen; default: 127.0.0.1:8080"},
    {"shutdown-addr", "HOST:PORT", SERVING, OPTION_ADDRESS, FIELD(shutdown_address),
     "a connection to this has the effect of SIGTERM"},
    {"shutdown-timeout", "TIME", SERVING, OPTION_DURATION, FIELD(shutdown_nanoseconds),
     "how long requests may go on after SIGTERM; default: 30s"},
    {"workers", "N", SERVING, OPTION_JOBS, FIELD(workers),
     "threads that serve; default: every core"},
    {"stall-timeout", "TIME", SERVING, OPTION_DURATION, FIELD(stall_nanoseconds),
     "end a request that makes no progress; default: 30s"},
    {"min-rate", "N", SERVING, OPTION_POSITIVE_COUNT, FIELD(min_rate),
     "bytes a second that a client must keep up; default: 256"},
    {"hold-timeout", "TIME", SERVING, OPTION_DURATION, FIELD(hold_nanoseconds),
     "stop a guest that holds up its worker; default: 2s"},
    {"header-timeout", "TIME", SERVING, OPTION_DURATION, FIELD(header_nanoseconds),
     "how long to wait for a request's headers; default: 30s"},
    {"max-connections", "N", SERVING, OPTION_POSITIVE_COUNT, FIELD(max_connections),
     "answer any more with 503; default: 10000"},
    {"max-instances", "N", SERVING, OPTION_POSITIVE_COUNT, FIELD(max_instances),
     "past these, requests wait; default: 256"},
    {"max-instance-reuse-count", "N", SERVING, OPTION_POSITIVE_COUNT, FIELD(reuse_count),
     "requests until it is reset; default: 1, or 128 for WASI 0.3"},
    {"max-instance-concurrent-reuse-count", "N", SERVING, OPTION_POSITIVE_COUNT,
     FIELD(concurrent_count), "requests at once, for WASI 0.3; default: 16"},
    {"idle-instance-timeout", "TIME", SERVING, OPTION_DURATION, FIELD(idle_instance_nanoseconds),
     "drop an instance that has no request; default: 1s"},
    {"no-logging-prefix", NULL, SERVING, OPTION_FLAG, FIELD(no_logging_prefix),
     "do not mark the lines that the guest prints"},

    {"init", "NAME", CLI_SNAPSHOT, OPTION_TEXT, FIELD(initializer),
     "the export to run; default: wizer-initialize, wizer.initialize"},

    {"output", "OUT", CLI_COMPILE | CLI_SNAPSHOT, OPTION_TEXT, FIELD(output),
     "the file to write; - is standard output"},

    {"executable", NULL, CLI_COMPILE, OPTION_FLAG, FIELD(executable),
     "write a program that runs alone; host target only"},

    {"module", "NAME|NUMBER", CLI_EXPLAIN, OPTION_TEXT, FIELD(module),
     "the module of a component to look in; default: all"},
    {"func", "NAME|INDEX", CLI_EXPLAIN, OPTION_TEXT, FIELD(function),
     "the function to show"},
    {"stage", "ssa|lower|munch|regalloc|asm", CLI_EXPLAIN, OPTION_STAGE, FIELD(stage),
     "the stage or optimization to show; default: every stage"},
    {"html", "OUT", CLI_EXPLAIN, OPTION_TEXT, FIELD(html),
     "write a page with the stages side by side"},

    {"target", "x86_64|aarch64", CLI_COMPILE | CLI_EXPLAIN, OPTION_TARGET, FIELD(target),
     "the machine, also as a triple; default: the host"},

    {"lazy", NULL, CLI_RUN | CLI_SERVE | CLI_WAST | CLI_SNAPSHOT, OPTION_FLAG, FIELD(lazy),
     "compile on first call, however small the module"},
    {"gc-stress", NULL, CLI_RUN | CLI_SERVE | CLI_WAST | CLI_SNAPSHOT, OPTION_FLAG, FIELD(gc_stress),
     "collect at every allocation, to test the collector"},

    {"features", "[-]NAME,...", COMPILING | CLI_VALIDATE, OPTION_FEATURES, FIELD(features),
     "turn proposals on, or with - off; default: all on"},

    {"max-compile-time", "TIME", LOADING, OPTION_DURATION, FIELD(max_compile_nanoseconds),
     "fail if validating and compiling take longer"},
    {"max-compile-memory", "SIZE", LOADING, OPTION_SIZE, FIELD(max_compile_memory),
     "fail if they need more memory, over all threads"},

    {"jobs", "N", COMPILING, OPTION_JOBS, FIELD(jobs),
     "threads that compile; default: every core"},
    {"munch", "weighted|single-pass|off", COMPILING, OPTION_CHOICE, FIELD(munch),
     "how to select instructions; default: weighted"},
    {"bounds", "guard|explicit", COMPILING, OPTION_CHOICE, FIELD(bounds),
     "how to check accesses; default: guard where possible"},
    {"disable", "", COMPILING, OPTION_TECHNIQUES, FIELD(disabled_techniques),
     "turn a technique off, to measure what it buys"},
    {"plain", NULL, COMPILING, OPTION_FLAG, FIELD(plain),
     "compile as if over budget, to test the plain path"},
    {"metered", NULL, COMPILING, OPTION_FLAG, FIELD(metered),
     "make the code count operations, as --fuel needs"},
    {"deterministic", NULL, COMPILING, OPTION_FLAG, FIELD(deterministic),
     "make NaNs and relaxed SIMD the same on every machine"},
    {"canonical-nans", NULL, COMPILING, OPTION_FLAG, FIELD(deterministic),
     "the same"},
    {"no-signals", NULL, COMPILING, OPTION_FLAG, FIELD(no_signals),
     "check instead of faulting, and install no handler"},
    {"debug-info", NULL, COMPILING, OPTION_FLAG, FIELD(debug_info),
     "describe lines and variables for gdb"},
    {"verify", NULL, COMPILING, OPTION_FLAG, FIELD(verify),
     "run the compiler's verifiers after each stage"},
    {"stats", NULL, COMPILING, OPTION_FLAG, FIELD(stats),
     "print counters and times to standard error"},
    {"wasm", "KEY[=VALUE],...", COMPILING, OPTION_GROUP, 0,
     "Wasmtime's options for proposals and limits; see -W help"},
    {"wasi", "KEY[=VALUE],...", COMPILING, OPTION_GROUP, 0,
     "those for WASI"},
    {"codegen", "KEY[=VALUE],...", COMPILING, OPTION_GROUP, 0,
     "those for its compiler"},
    {"optimize", "KEY[=VALUE],...", COMPILING, OPTION_GROUP, 0,
     "those that tune it"},
    {"debug", "KEY[=VALUE],...", COMPILING, OPTION_GROUP, 0,
     "those for debugging"},
    {"config", "FILE", COMPILING, OPTION_CONFIG_FILE, 0,
     "all five, from a TOML file"},
    {0},
};
// clang-format on

enum {
    HELP_COLUMN = 27,
    HELP_WIDTH = 90,
};

char cli_option_letter(const OptionInfo *option) {
    if (option->kind == OPTION_GROUP) {
        return cli_find_group(option->name)->letter;
    }
    return strcmp(option->name, "output") == 0 ? 'o' : '\0';
}

// The first technique whose name follows the words of the option's `value`, or 0.
static unsigned first_technique(const OptionInfo *option) {
    return option->kind == OPTION_TECHNIQUES ? WM_TECHNIQUE_EVICTION
           : option->kind == OPTION_STAGE    ? WM_TECHNIQUE_INLINING
                                             : 0;
}

char *cli_option_words(const OptionInfo *option) {
    size_t size = strlen(option->value) + 1;
    for (unsigned bit = first_technique(option); wm_technique_name(bit) != NULL; bit <<= 1) {
        size += strlen("|") + strlen(wm_technique_name(bit));
    }
    char *words = cli_allocate(size, 1);
    char *end = stpcpy(words, option->value);
    for (unsigned bit = first_technique(option); wm_technique_name(bit) != NULL; bit <<= 1) {
        end = stpcpy(stpcpy(end, end == words ? "" : "|"), wm_technique_name(bit));
    }
    return words;
}

// A long choice goes on in lines that start with a bar, which the completion scripts join again.
static int print_value(FILE *stream, const OptionInfo *option, int width) {
    char *words = cli_option_words(option);
    width += fprintf(stream, " ");
    for (const char *word = words; *word != '\0';) {
        int length = 1 + (int)strcspn(word + 1, "|");
        if (width + length > HELP_WIDTH) {
            fputc('\n', stream);
            width = fprintf(stream, "      ");
        }
        width += fprintf(stream, "%.*s", length, word);
        word += length;
    }
    free(words);
    return width;
}

static void print_heading(FILE *stream, unsigned commands) {
    const char *separator = "\nOptions of ";
    for (const CommandInfo *command = cli_command_table; command->name != NULL; command++) {
        if (commands & command->command) {
            fprintf(stream, "%s%s", separator, command->name);
            separator = ", ";
        }
    }
    fputs(commands & KEPT_BY_EXECUTABLE ? ", compile --executable:\n" : ":\n", stream);
}

static void print_option(FILE *stream, const OptionInfo *option) {
    char letter = cli_option_letter(option);
    int width = letter != 0 ? fprintf(stream, "  -%c, --%s", letter, option->name)
                            : fprintf(stream, "  --%s", option->name);
    if (option->value != NULL) {
        width = print_value(stream, option, width);
    }
    if (width + 2 > HELP_COLUMN || first_technique(option) != 0) {
        fputc('\n', stream);
        width = 0;
    }
    fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", option->help);
}

// The completion scripts read these lines too.
void cli_print_features(FILE *stream) {
    int width = fprintf(stream, "Features: all mvp wasm1 wasm2 wasm3");
    for (size_t index = 0; wm_feature_name(index) != NULL; index++) {
        if (width + 1 + (int)strlen(wm_feature_name(index)) > HELP_WIDTH) {
            fputc('\n', stream);
            width = fprintf(stream, "         ");
        }
        width += fprintf(stream, " %s", wm_feature_name(index));
    }
    fputc('\n', stream);
}

void cli_print_help(FILE *stream, const CommandInfo *command) {
    fputs("Usage:\n", stream);
    for (const CommandInfo *row = cli_command_table; row->name != NULL; row++) {
        if (command == NULL || command == row) {
            fprintf(stream, "  wasmunch %s %s\n      %s\n",
                    row->command == CLI_RUN ? "[run]" : row->name, row->operands, row->summary);
        }
    }
    fputs("  wasmunch help [COMMAND]\n"
          "  wasmunch --help | --version\n\n"
          "A FILE of - is standard input. With run, all that follows FILE goes to the guest.\n",
          stream);

    unsigned shown = command == NULL ? ~0U : command->command;
    shown |= shown & CLI_COMPILE ? KEPT_BY_EXECUTABLE : 0;
    unsigned heading = 0;
    for (const OptionInfo *option = cli_option_table; option->name != NULL; option++) {
        if (option->commands & shown) {
            if (option->commands != heading) {
                heading = option->commands;
                print_heading(stream, heading);
            }
            print_option(stream, option);
        }
    }
    fputc('\n', stream);
    cli_print_features(stream);
    fputs("\nExit status: the guest's; 1 for a file that is unreadable, invalid or cannot be\n"
          "linked; 2 for wrong usage; 134 for a trap, uncaught exception, timeout or spent fuel.\n",
          stream);
}
