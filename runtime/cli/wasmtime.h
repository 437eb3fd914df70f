// Wasmtime's option groups -W, -S, -C, -O and -D, which test runners and scripts have built in.
//
// A setting is checked when it is read, and applied once all are known. So, as in Wasmtime, the
// last of a key counts, the command line overrules a file, and a proposal overrules all-proposals.
#pragma once

#include "runtime/cli/options.h"

typedef enum KeyType {
    KEY_SWITCH,
    KEY_NUMBER,
    KEY_DURATION,
    KEY_CHOICE, // one of the words of `words`; if those include "y", also any switch
    KEY_TEXT,
    KEY_PREFIX, // stands for every key that starts so, with any value or none
} KeyType;

typedef enum KeyEffect {
    EFFECT_NONE,      // it only tunes Wasmtime
    EFFECT_MISSING,   // refused, unless it is a switch that is off
    EFFECT_ALWAYS_ON, // refused if it is off
    EFFECT_FEATURE,   // the proposal in `words`, or of the key's name; missing if there is none
    EFFECT_ALL_FEATURES,
    EFFECT_SET_IF_ON, // the bool at `field`
    EFFECT_SET_IF_OFF,
    EFFECT_AMOUNT, // the uint64_t at `field`
    EFFECT_TEXT,   // the string at `field`
    EFFECT_ONE_JOB_IF_OFF,
    EFFECT_LISTEN,
} KeyEffect;

typedef struct WasmtimeKey {
    const char *name;
    KeyType type;
    KeyEffect effect;
    size_t field;      // an offset in CliOptions
    const char *words; // see above; for an effect on a field, what the help says of it
} WasmtimeKey;

typedef struct WasmtimeGroup {
    const char *name; // of the long option, and of the table in a file
    char letter;
    const WasmtimeKey *keys; // up to one with no name
} WasmtimeGroup;

// wasmtime_table.c

extern const WasmtimeGroup cli_wasmtime_groups[]; // up to one with no name

// wasmtime.c. What is wrong or missing ends the process, and so does the list "help".

// Null if there is none.
const WasmtimeGroup *cli_find_group(const char *name);
// Takes "KEY[=VALUE],...".
void cli_add_settings(CliOptions *options, const WasmtimeGroup *group, const char *list);
// Takes over `text`, which is "KEY[=VALUE]".
void cli_add_setting(CliOptions *options, const WasmtimeGroup *group, char *text,
                     bool is_from_file);
void cli_apply_settings(CliOptions *options);
// Under the name wasmtime, `compile` needs no -o.
void cli_choose_default_output(CliOptions *options, const char *program);

// wasmtime_file.c

void cli_read_settings(CliOptions *options, const char *path);
