// Reads the settings of Wasmtime's option groups, and turns them into this program's options.

#include "runtime/cli/wasmtime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/cli/cli.h"
#include "wasm/support/spelling.h"

enum {
    HELP_COLUMN = 44,
    LONGEST_NUMBER = 64,
};

// What is left of Wasm 2.0 without the proposals that -W names.
static const char no_proposals[] = "wasm1,sign-extension,saturating-float-to-int";

const WasmtimeGroup *cli_find_group(const char *name) {
    for (const WasmtimeGroup *group = cli_wasmtime_groups; group->name != NULL; group++) {
        if (strcmp(name, group->name) == 0) {
            return group;
        }
    }
    return NULL;
}

// Values

static bool is_among(const char *word, const char *words) {
    while (*words != '\0') {
        size_t length = strcspn(words, "|");
        if (length == strlen(word) && memcmp(words, word, length) == 0) {
            return true;
        }
        words += length + (words[length] == '|');
    }
    return false;
}

static bool is_on(const char *value) {
    return value == NULL || is_among(value, "y|yes|true");
}

static bool is_off(const char *value) {
    return value != NULL && is_among(value, "n|no|false");
}

// Decimal, or hexadecimal after 0x. Underscores may group the digits.
static bool parse_number(const char *text, size_t size, uint64_t *number) {
    char digits[LONGEST_NUMBER + 1] = "";
    size_t count = 0;
    for (size_t index = text[0] == '+'; index < size && size <= LONGEST_NUMBER; index++) {
        if (text[index] != '_') {
            digits[count++] = text[index];
        }
    }
    bool is_hexadecimal = strncmp(digits, "0x", 2) == 0;
    const char *first = is_hexadecimal ? digits + 2 : digits;
    errno = 0;
    *number = strtoull(first, NULL, is_hexadecimal ? 16 : 10);
    const char *allowed = is_hexadecimal ? "0123456789abcdefABCDEF" : "0123456789";
    return errno == 0 && first[0] != '\0' && first[strspn(first, allowed)] == '\0';
}

static bool parse_duration(const char *text, uint64_t *nanoseconds) {
    static const struct {
        const char *suffixes;
        uint64_t factor;
    } units[] = {{"|s", 1000000000}, {"ms", 1000000}, {"us|\xce\xbcs", 1000}, {"ns", 1}};
    size_t size = strspn(text, "0123456789");
    for (size_t index = 0; index < COUNT_OF(units); index++) {
        if (is_among(text + size, units[index].suffixes) && parse_number(text, size, nanoseconds)) {
            bool is_endless = *nanoseconds > INT64_MAX / units[index].factor;
            *nanoseconds = is_endless ? INT64_MAX : *nanoseconds * units[index].factor;
            return true;
        }
    }
    return false;
}

static bool parse_amount(const CliSetting *setting, uint64_t *amount) {
    const char *value = setting->value;
    return value != NULL &&
           (setting->key->type == KEY_DURATION ? parse_duration(value, amount)
                                               : parse_number(value, strlen(value), amount));
}

static bool is_well_formed(const CliSetting *setting) {
    const char *value = setting->value;
    uint64_t amount = 0;
    switch (setting->key->type) {
    case KEY_SWITCH:
        return is_on(value) || is_off(value);
    case KEY_NUMBER:
    case KEY_DURATION:
        return parse_amount(setting, &amount);
    case KEY_CHOICE:
        return (value != NULL && is_among(value, setting->key->words)) ||
               (is_among("y", setting->key->words) && (is_on(value) || is_off(value)));
    case KEY_TEXT:
        return value != NULL;
    case KEY_PREFIX:
        break;
    }
    return true;
}

// Keys

static const char *form_of(const WasmtimeKey *key) {
    static const char *const forms[] = {
        [KEY_SWITCH] = "y|n", [KEY_NUMBER] = "N",     [KEY_DURATION] = "Ns|Nms|Nus|Nns",
        [KEY_TEXT] = "TEXT",  [KEY_PREFIX] = "VALUE",
    };
    return key->type == KEY_CHOICE ? key->words : forms[key->type];
}

static const char *feature_of(const WasmtimeKey *key) {
    return key->words != NULL ? key->words : key->name;
}

// A proposal that the library lacks is missing like anything else.
static KeyEffect effect_of(const WasmtimeKey *key) {
    if (key->effect != EFFECT_FEATURE) {
        return key->effect;
    }
    for (size_t index = 0; wm_feature_name(index) != NULL; index++) {
        if (strcmp(wm_feature_name(index), feature_of(key)) == 0) {
            return EFFECT_FEATURE;
        }
    }
    return EFFECT_MISSING;
}

static _Noreturn void give_help(const WasmtimeGroup *group) {
    printf("Keys of -%c and --%s. One that is y|n may stand alone, for y.\n", group->letter,
           group->name);
    for (const WasmtimeKey *key = group->keys; key->name != NULL; key++) {
        int width =
            printf("  %s%s=%s", key->name, key->type == KEY_PREFIX ? "KEY" : "", form_of(key));
        printf("%*s", MAX(HELP_COLUMN - width, 2), "");
        switch (effect_of(key)) {
        case EFFECT_NONE:
            puts("accepted, with no effect");
            break;
        case EFFECT_MISSING:
            puts("not supported");
            break;
        case EFFECT_ALWAYS_ON:
            puts("always on");
            break;
        case EFFECT_FEATURE:
            printf("--features [-]%s\n", feature_of(key));
            break;
        default:
            puts(key->words);
            break;
        }
    }
    exit(cli_flush_output(CLI_SUCCESS));
}

static const WasmtimeKey *find_key(const WasmtimeGroup *group, Bytes name) {
    for (const WasmtimeKey *key = group->keys; key->name != NULL; key++) {
        size_t size = strlen(key->name);
        if ((key->type == KEY_PREFIX ? name.size > size : name.size == size) &&
            memcmp(key->name, name.data, size) == 0) {
            return key;
        }
    }
    return NULL;
}

static _Noreturn void refuse_key(const WasmtimeGroup *group, Bytes name) {
    Suggestion nearest = {.wanted = name};
    char letter = 0;
    for (const WasmtimeGroup *other = cli_wasmtime_groups; other->name != NULL; other++) {
        for (const WasmtimeKey *key = other->keys; key->name != NULL; key++) {
            if (suggestion_offer(&nearest, spelling_of(key->name))) {
                letter = other->letter;
            }
        }
    }
    if (nearest.best.data != NULL) {
        cli_wrong_usage("unknown option -%c %.*s; did you mean -%c %s?", group->letter,
                        (int)name.size, name.data, letter, nearest.best.data);
    }
    cli_wrong_usage("unknown option -%c %.*s; -%c help lists them", group->letter, (int)name.size,
                    name.data, group->letter);
}

void cli_add_setting(CliOptions *options, const WasmtimeGroup *group, char *text,
                     bool is_from_file) {
    Bytes name = {(const uint8_t *)text, strcspn(text, "=")};
    // Cranelift's own settings may be written with underscores.
    for (size_t index = 0; index < name.size; index++) {
        if (text[index] == '_' && strncmp(text, "cranelift-", strlen("cranelift-")) == 0) {
            text[index] = '-';
        }
    }
    CliSetting setting = {
        .key = find_key(group, name),
        .text = text,
        .value = text[name.size] == '=' ? text + name.size + 1 : NULL,
        .is_from_file = is_from_file,
    };
    CLI_APPEND(options->settings, options->setting_count, setting);
    if (setting.key == NULL) {
        refuse_key(group, name);
    }
    if (!is_well_formed(&setting)) {
        cli_wrong_usage("-%c takes %s=%s, not '%s'", group->letter, setting.key->name,
                        form_of(setting.key), text);
    }
}

void cli_add_settings(CliOptions *options, const WasmtimeGroup *group, const char *list) {
    list += list[0] == '='; // as in -W=gc
    if (is_among(list, "help|help-long")) {
        give_help(group);
    }
    for (;; list++) {
        size_t length = strcspn(list, ",");
        cli_add_setting(options, group, cli_copy_text(list, length), false);
        list += length;
        if (*list == '\0') {
            return;
        }
    }
}

// Applying

static void apply_feature(CliOptions *options, const CliSetting *setting) {
    char list[sizeof "-component-model-more-async-builtins"];
    snprintf(list, sizeof list, "%s%s", is_off(setting->value) ? "-" : "",
             feature_of(setting->key));
    cli_add_features(options, list);
}

static void apply(CliOptions *options, const WasmtimeGroup *group, const CliSetting *setting) {
    const WasmtimeKey *key = setting->key;
    void *field = (char *)options + key->field;
    bool turns_off = key->type == KEY_SWITCH && is_off(setting->value);
    switch (effect_of(key)) {
    case EFFECT_NONE:
        return;
    case EFFECT_MISSING:
    case EFFECT_ALWAYS_ON:
        if (turns_off == (key->effect == EFFECT_ALWAYS_ON)) {
            cli_wrong_usage("-%c %s is an option of Wasmtime that wasmunch does not support",
                            group->letter, setting->text);
        }
        return;
    case EFFECT_FEATURE:
        apply_feature(options, setting);
        return;
    case EFFECT_ALL_FEATURES:
        cli_add_features(options, turns_off ? no_proposals : "all");
        return;
    case EFFECT_SET_IF_ON:
    case EFFECT_SET_IF_OFF:
        *(bool *)field |= turns_off == (key->effect == EFFECT_SET_IF_OFF);
        break;
    case EFFECT_AMOUNT:
        parse_amount(setting, field);
        break;
    case EFFECT_TEXT:
        *(const char **)field = setting->value;
        break;
    case EFFECT_ONE_JOB_IF_OFF:
        options->jobs = turns_off ? 1 : options->jobs;
        return;
    case EFFECT_LISTEN:
        cli_add_listener(options, (CliListener){setting->value, true});
        break;
    }
    // Only those that get here can say how to run.
    if (options->executable) {
        cli_keep_option(options, group->name, setting->text);
    }
}

static void apply_key(CliOptions *options, const WasmtimeGroup *group, const WasmtimeKey *key,
                      bool takes_off) {
    const CliSetting *last = NULL;
    for (size_t index = 0; index < options->setting_count; index++) {
        const CliSetting *setting = &options->settings[index];
        if (setting->key == key && key->effect == EFFECT_LISTEN && !takes_off) {
            apply(options, group, setting);
        } else if (setting->key == key && key->effect != EFFECT_LISTEN &&
                   (last == NULL || last->is_from_file || !setting->is_from_file)) {
            last = setting;
        }
    }
    if (last != NULL && takes_off == (key->effect == EFFECT_FEATURE && is_off(last->value))) {
        apply(options, group, last);
    }
}

// Proposals are turned off last, so that one which builds on them cannot turn them on again.
void cli_apply_settings(CliOptions *options) {
    for (int takes_off = false; takes_off <= true; takes_off++) {
        for (const WasmtimeGroup *group = cli_wasmtime_groups; group->name != NULL; group++) {
            for (const WasmtimeKey *key = group->keys; key->name != NULL; key++) {
                apply_key(options, group, key, takes_off);
            }
        }
    }
}

void cli_choose_default_output(CliOptions *options, const char *program) {
    if (options->command != CLI_COMPILE || options->output != NULL || options->operand_count == 0 ||
        strcmp(cli_base_name(program), "wasmtime") != 0) {
        return;
    }
    const char *name = cli_base_name(options->operands[0]);
    const char *dot = strrchr(name, '.');
    size_t length = dot == NULL || dot == name ? strlen(name) : (size_t)(dot - name);
    options->default_output = cli_allocate(length + sizeof ".cwasm", 1);
    stpcpy(stpncpy(options->default_output, name, length), ".cwasm");
    options->output = options->default_output;
}
