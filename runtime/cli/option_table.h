// Every command and option, in two tables that both the parser and the help text are made from.
#pragma once

#include <stdio.h>

#include "runtime/cli/options.h"

typedef struct CommandInfo {
    CliCommand command;
    const char *name;
    const char *operands;
    const char *summary;
    bool takes_one_file;
} CommandInfo;

typedef enum OptionKind {
    OPTION_FLAG,       // bool
    OPTION_TEXT,       // const char *
    OPTION_CHOICE,     // int: the word's index in `value`
    OPTION_STAGE,      // the same, and the names of the optimizations follow those words
    OPTION_TECHNIQUES, // uint32_t: the bit of each technique that was named
    OPTION_FEATURES,   // char *: all the lists that were given, joined by commas
    OPTION_COUNT,      // uint64_t, as are the next four
    OPTION_POSITIVE_COUNT,
    OPTION_JOBS,
    OPTION_SIZE,
    OPTION_DURATION,
    OPTION_FOLDER,
    OPTION_READ_ONLY_FOLDER,
    OPTION_VARIABLE,
    OPTION_TARGET, // a choice, which may also be given as a triple
    OPTION_PRELOAD,
    OPTION_LISTENER,
    OPTION_NETWORK_RULE,
    OPTION_ADDRESS, // const char *
    OPTION_GROUP,   // one of Wasmtime's, as is the next
    OPTION_CONFIG_FILE,
} OptionKind;

// With the commands of an option: `compile --executable` takes it, and keeps it for the run.
enum {
    KEPT_BY_EXECUTABLE = CLI_SERVE << 1
};

typedef struct OptionInfo {
    const char *name;
    const char *value; // as the help shows it; the words of a choice stand between bars
    unsigned commands;
    OptionKind kind;
    size_t field; // its offset in CliOptions
    const char *help;
} OptionInfo;

// Each ends with a row that has no name.
extern const CommandInfo cli_command_table[];
extern const OptionInfo cli_option_table[];

// The letter by which it can be given too, or 0.
char cli_option_letter(const OptionInfo *option);
// The option's `value`, with the names that its kind adds. The caller frees it.
char *cli_option_words(const OptionInfo *option);

void cli_print_features(FILE *stream);
// `command` may be null, for the help of all.
void cli_print_help(FILE *stream, const CommandInfo *command);
