// Parses the command line by the tables of option_table.c.

#include "runtime/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/option_table.h"
#include "runtime/cli/wasmtime.h"
#include "wasm/support/spelling.h"

enum {
    FIRST_ROW_CODE = 256, // getopt_long gives this plus an option's row
    MAX_JOBS = 1024,
    LONGEST_MACHINE = 32, // in a target triple
    DEFAULT_CACHE_SIZE = 1 << 30,
};

typedef struct Unit {
    const char *suffix;
    uint64_t factor;
} Unit;

#define SIZE_UNITS(letter, shift)                               \
    {letter, 1ULL << (shift)}, {letter "B", 1ULL << (shift)}, { \
        letter "iB", 1ULL << (shift)                            \
    }

static const Unit no_units[] = {{"", 1}, {0}};
static const Unit size_units[] = {
    {"", 1},
    {"B", 1},
    SIZE_UNITS("K", 10),
    SIZE_UNITS("M", 20),
    SIZE_UNITS("G", 30),
    SIZE_UNITS("T", 40),
    {0},
};
// A bare number is in seconds, as for timeout(1).
static const Unit time_units[] = {
    {"us", 1000},
    {"ms", 1000000},
    {"s", 1000000000},
    {"", 1000000000},
    {"m", 60000000000},
    {"h", 3600000000000},
    {0},
};

void cli_wrong_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("wasmunch: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs("\nTry 'wasmunch --help'.\n", stderr);
    exit(CLI_WRONG_USAGE);
}

// A decimal number and one of `units`. It may have a fraction where the unit has smaller parts.
static bool parse_amount(const char *text, const Unit *units, uint64_t *amount) {
    if (!isdigit((unsigned char)text[0])) {
        return false;
    }
    char *end = NULL;
    errno = 0;
    uint64_t whole = strtoull(text, &end, 10);
    double fraction = end[0] == '.' ? strtod(end, &end) : 0;
    for (const Unit *unit = units; errno == 0 && unit->suffix != NULL; unit++) {
        if (strcasecmp(end, unit->suffix) == 0) {
            return fraction < 1 && (fraction == 0 || unit->factor > 1) &&
                   !__builtin_mul_overflow(whole, unit->factor, amount) &&
                   !__builtin_add_overflow(*amount, (uint64_t)(fraction * (double)unit->factor),
                                           amount);
        }
    }
    return false;
}

static uint64_t amount_of(const OptionInfo *option, const char *text, const Unit *units,
                          uint64_t least, uint64_t most, const char *expected) {
    uint64_t amount = 0;
    if (!parse_amount(text, units, &amount) || amount < least || amount > most) {
        cli_wrong_usage("--%s takes %s, not '%s'", option->name, expected, text);
    }
    return amount;
}

static int choice_of(const OptionInfo *option, const char *text) {
    char *words = cli_option_words(option);
    const char *word = words;
    for (int index = 0; *word != '\0'; index++) {
        size_t length = strcspn(word, "|");
        if (length == strlen(text) && memcmp(word, text, length) == 0) {
            free(words);
            return index;
        }
        word += length + (word[length] == '|');
    }
    cli_wrong_usage("--%s takes %s, not '%s'", option->name, words, text);
}

// The machine may be the start of a triple, such as aarch64-unknown-linux-gnu.
static int target_of(const OptionInfo *option, const char *text) {
    const char *rest = text + strcspn(text, "-");
    char machine[LONGEST_MACHINE + 1];
    snprintf(machine, sizeof machine, "%.*s", (int)(rest - text), text);
    int target = choice_of(option, strcmp(machine, "amd64") == 0   ? "x86_64"
                                   : strcmp(machine, "arm64") == 0 ? "aarch64"
                                                                   : machine);
    // x32 and ilp32 have pointers of 32 bits.
    if (rest[0] != '\0' && (strstr(rest, "-linux") == NULL || strstr(rest, "x32") != NULL ||
                            strstr(rest, "ilp32") != NULL)) {
        cli_wrong_usage("--target %s is not supported: the code is for 64-bit Linux", text);
    }
    return target;
}

static CliFolder folder_of(const OptionInfo *option, const char *text) {
    const char *separator = strstr(text, "::");
    size_t host_length = separator == NULL ? strlen(text) : (size_t)(separator - text);
    const char *guest = separator == NULL ? text : separator + strlen("::");
    if (host_length == 0 || guest[0] == '\0') {
        cli_wrong_usage("--%s takes %s, not '%s'", option->name, option->value, text);
    }
    return (CliFolder){
        .host = cli_copy_text(text, host_length),
        .guest = guest,
        .read_only = option->kind == OPTION_READ_ONLY_FOLDER,
    };
}

// A later value of a variable replaces an earlier one.
static void add_variable(CliOptions *options, const char *text) {
    size_t length = strcspn(text, "=");
    if (length == 0) {
        cli_wrong_usage("--env takes NAME or NAME=VALUE, not '%s'", text);
    }
    for (size_t index = 0; index < options->variable_count; index++) {
        const char *earlier = options->variables[index];
        if (strcspn(earlier, "=") == length && memcmp(earlier, text, length) == 0) {
            options->variables[index] = text;
            return;
        }
    }
    options->variables[options->variable_count++] = text;
}

static void check_features(const char *list) {
    wm_config *config = NULL;
    if (cli_report(NULL, wm_config_new(&config)) != CLI_SUCCESS) {
        exit(CLI_FAILURE);
    }
    wm_error *error = wm_config_set_features(config, list);
    wm_config_free(config);
    if (error != NULL) {
        fprintf(stderr, "wasmunch: --features: %s\n", wm_error_message(error));
        wm_error_free(error);
        cli_print_features(stderr);
        exit(CLI_WRONG_USAGE);
    }
}

void cli_add_features(CliOptions *options, const char *list) {
    const char *earlier = options->features != NULL ? options->features : "all";
    char *joined = cli_allocate(strlen(earlier) + sizeof "," + strlen(list), 1);
    stpcpy(stpcpy(stpcpy(joined, earlier), ","), list);
    free(options->features);
    options->features = joined;
}

static void add_preload(CliOptions *options, const OptionInfo *option, const char *text) {
    const char *separator = strchr(text, '=');
    if (separator == NULL || separator[1] == '\0') {
        cli_wrong_usage("--%s takes %s, not '%s'", option->name, option->value, text);
    }
    CLI_APPEND(options->preloads, options->preload_count, text);
}

static void store_option(CliOptions *options, const OptionInfo *option, const char *text) {
    void *field = (char *)options + option->field;
    uint64_t *amount = field;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = text;
        break;
    case OPTION_CHOICE:
    case OPTION_STAGE:
        *(int *)field = choice_of(option, text);
        break;
    case OPTION_TECHNIQUES:
        *(uint32_t *)field |= 1U << choice_of(option, text);
        break;
    case OPTION_FEATURES:
        check_features(text);
        cli_add_features(options, text);
        break;
    case OPTION_COUNT:
        *amount = amount_of(option, text, no_units, 0, UINT64_MAX, "a whole number");
        break;
    case OPTION_POSITIVE_COUNT:
        *amount = amount_of(option, text, no_units, 1, UINT64_MAX, "a whole number above 0");
        break;
    case OPTION_JOBS:
        *amount = amount_of(option, text, no_units, 1, MAX_JOBS, "a number from 1 to 1024");
        break;
    case OPTION_SIZE:
        *amount = amount_of(option, text, size_units, 0, INT64_MAX, "a size such as 64K, 8M or 1G");
        break;
    case OPTION_DURATION:
        *amount = amount_of(option, text, time_units, 1, INT64_MAX, "a time such as 500ms or 2s");
        break;
    case OPTION_FOLDER:
    case OPTION_READ_ONLY_FOLDER:
        options->folders[options->folder_count++] = folder_of(option, text);
        break;
    case OPTION_VARIABLE:
        add_variable(options, text);
        break;
    case OPTION_TARGET:
        *(int *)field = target_of(option, text);
        break;
    case OPTION_PRELOAD:
        add_preload(options, option, text);
        break;
    case OPTION_LISTENER:
        cli_add_listener(options, (CliListener){text, false});
        break;
    case OPTION_NETWORK_RULE:
        cli_add_network_rule(options, text);
        break;
    case OPTION_ADDRESS:
        cli_check_address(option->name, text);
        *(const char **)field = text;
        break;
    case OPTION_GROUP:
        cli_add_settings(options, cli_find_group(option->name), text);
        break;
    case OPTION_CONFIG_FILE:
        cli_read_settings(options, text);
        break;
    }
}

static const CommandInfo *find_command(const char *name) {
    for (const CommandInfo *command = cli_command_table; command->name != NULL; command++) {
        if (strcmp(name, command->name) == 0) {
            return command;
        }
    }
    return NULL;
}

static const OptionInfo *option_of_letter(int letter) {
    for (const OptionInfo *option = cli_option_table; option->name != NULL; option++) {
        if (cli_option_letter(option) == letter) {
            return option;
        }
    }
    return NULL;
}

void cli_keep_option(CliOptions *options, const char *name, const char *value) {
    CLI_APPEND(options->kept_words, options->kept_word_count, name);
    CLI_APPEND(options->kept_words, options->kept_word_count, value);
}

static void take_option(CliOptions *options, const CommandInfo *command, const OptionInfo *option,
                        const char *text) {
    if (command->command == CLI_COMPILE && (option->commands & KEPT_BY_EXECUTABLE)) {
        cli_keep_option(options, option->name, text);
    } else if (!(option->commands & command->command)) {
        cli_wrong_usage("--%s is not an option of %s", option->name, command->name);
    }
    store_option(options, option, text);
}

static struct option *getopt_table(void) {
    size_t count = 0;
    while (cli_option_table[count].name != NULL) {
        count++;
    }
    struct option *table = cli_allocate(count + 3, sizeof *table);
    for (size_t row = 0; row < count; row++) {
        const OptionInfo *option = &cli_option_table[row];
        int has_value = option->value == NULL ? no_argument : required_argument;
        table[row] = (struct option){option->name, has_value, NULL, FIRST_ROW_CODE + (int)row};
    }
    table[count] = (struct option){"help", no_argument, NULL, 'h'};
    table[count + 1] = (struct option){"version", no_argument, NULL, 'V'};
    return table;
}

static _Noreturn void refuse_option(int code, const char *word) {
    if (code == ':') {
        cli_wrong_usage("%s needs a value", word);
    }
    if (optopt >= FIRST_ROW_CODE) {
        cli_wrong_usage("--%s takes no value", cli_option_table[optopt - FIRST_ROW_CODE].name);
    }
    if (optopt != 0) {
        cli_wrong_usage("unknown option -%c", optopt);
    }
    Suggestion nearest = {.wanted = {(const uint8_t *)word, strcspn(word, "=")}};
    for (const OptionInfo *option = cli_option_table; option->name != NULL; option++) {
        suggestion_offer(&nearest, spelling_of(option->name));
    }
    if (nearest.best.data != NULL) {
        cli_wrong_usage("unknown option %s; did you mean --%s?", word, nearest.best.data);
    }
    cli_wrong_usage("unknown option %s", word);
}

// getopt_long takes any beginning of a name, whose meaning a later option could change.
static void refuse_abbreviation(const OptionInfo *option, char **arguments) {
    const char *word = arguments[optind - (optarg == arguments[optind - 1] ? 2 : 1)];
    int length = (int)strcspn(word, "=");
    if ((size_t)length != strlen("--") + strlen(option->name)) {
        cli_wrong_usage("unknown option %.*s; did you mean --%s?", length, word, option->name);
    }
}

static void check_options(const CliOptions *options, const CommandInfo *command) {
    if (options->operand_count == 0) {
        cli_wrong_usage("%s needs a file", command->name);
    }
    if (options->operand_count > 1 && command->takes_one_file) {
        cli_wrong_usage("%s takes one file, and '%s' is a second", command->name,
                        options->operands[1]);
    }
    if ((options->command & (CLI_COMPILE | CLI_SNAPSHOT)) && options->output == NULL) {
        cli_wrong_usage("%s needs -o OUT", command->name);
    }
    if (options->eager && options->lazy) {
        cli_wrong_usage("--eager and --lazy contradict each other");
    }
    if (options->kept_word_count > 0 && !options->executable) {
        cli_wrong_usage("compile takes --%s only with --executable", options->kept_words[0]);
    }
    if (options->no_signals && options->bounds == CLI_BOUNDS_GUARD) {
        cli_wrong_usage("--no-signals and --bounds guard contradict each other");
    }
}

static void set_defaults(CliOptions *options, CliCommand command, size_t word_count) {
    *options = (CliOptions){
        .command = command,
        .target = CLI_NOT_CHOSEN,
        .munch = CLI_NOT_CHOSEN,
        .bounds = CLI_NOT_CHOSEN,
        .profile = CLI_NOT_CHOSEN,
        .stage = CLI_NOT_CHOSEN,
        .timeout_nanoseconds = CLI_NO_LIMIT,
        .max_stack = CLI_NO_LIMIT,
        .max_threads = CLI_NO_LIMIT,
        .max_memory = CLI_NO_LIMIT,
        .max_compile_memory = CLI_NO_LIMIT,
        .max_compile_nanoseconds = CLI_NO_LIMIT,
        .fuel = CLI_NO_LIMIT,
        .max_memory_size = CLI_NO_LIMIT,
        .max_handles = CLI_NO_LIMIT,
        .max_value_bytes = CLI_NO_LIMIT,
        .max_random_bytes = CLI_NO_LIMIT,
        .max_http_fields_bytes = CLI_NO_LIMIT,
        .max_table_elements = CLI_NO_LIMIT,
        .cache_size = DEFAULT_CACHE_SIZE,
        .folders = cli_allocate(word_count, sizeof *options->folders),
        .variables = cli_allocate(word_count, sizeof *options->variables),
    };
}

static _Noreturn void give_help(int count, char **arguments) {
    const CommandInfo *command = count > 0 ? find_command(arguments[0]) : NULL;
    if (count > 1) {
        cli_wrong_usage("help takes one command, and '%s' is a second", arguments[1]);
    }
    if (count > 0 && command == NULL && strcmp(arguments[0], "help") != 0 &&
        strcmp(arguments[0], "--help") != 0 && strcmp(arguments[0], "-h") != 0) {
        cli_wrong_usage("there is no command %s", arguments[0]);
    }
    cli_print_help(stdout, command);
    exit(cli_flush_output(CLI_SUCCESS));
}

void cli_options_parse(CliOptions *options, int count, char **arguments) {
    if (count < 2) {
        cli_print_help(stderr, NULL);
        exit(CLI_WRONG_USAGE);
    }
    if (strcmp(arguments[1], "help") == 0) {
        give_help(count - 2, arguments + 2);
    }
    const char *program = arguments[0];
    const CommandInfo *named = find_command(arguments[1]);
    const CommandInfo *command = named != NULL ? named : find_command("run");
    if (named != NULL) {
        count--;
        arguments++;
    }
    set_defaults(options, command->command, count);

    // The plus makes the options of run end at the file.
    const char *letters = &"+:hVo:W:S:C:O:D:"[command->command != CLI_RUN];
    struct option *table = getopt_table();
    for (int code = 0; (code = getopt_long(count, arguments, letters, table, NULL)) != -1;) {
        if (code >= FIRST_ROW_CODE) {
            const OptionInfo *option = &cli_option_table[code - FIRST_ROW_CODE];
            refuse_abbreviation(option, arguments);
            take_option(options, command, option, optarg);
        } else if (option_of_letter(code) != NULL) {
            take_option(options, command, option_of_letter(code), optarg);
        } else if (code == 'h') {
            cli_print_help(stdout, named);
            exit(cli_flush_output(CLI_SUCCESS));
        } else if (code == 'V') {
            printf("wasmunch %s\n", wm_version());
            exit(cli_flush_output(CLI_SUCCESS));
        } else {
            refuse_option(code, arguments[optind - 1]);
        }
    }
    free(table);
    options->operands = arguments + optind;
    options->operand_count = count - optind;
    cli_apply_settings(options);
    cli_choose_default_output(options, program);
    check_options(options, command);
    // It says how to run as well as how to compile.
    if (options->no_signals && options->executable) {
        cli_keep_option(options, "no-signals", NULL);
    }
    if (options->debug_info && options->executable) {
        cli_keep_option(options, "debug-info", NULL);
    }
    const char *first = options->operands[0];
    if (named == NULL && find_command(first) != NULL && access(first, F_OK) != 0) {
        cli_wrong_usage("the command %s must come before its options", first);
    }
}

void cli_options_free(CliOptions *options) {
    for (size_t index = 0; index < options->folder_count; index++) {
        free(options->folders[index].host);
    }
    for (size_t index = 0; index < options->setting_count; index++) {
        free(options->settings[index].text);
    }
    free(options->settings);
    free(options->preloads);
    free(options->listeners);
    free(options->network_rules);
    free(options->default_output);
    free(options->features);
    free(options->folders);
    free(options->variables);
    free(options->kept_words);
}
