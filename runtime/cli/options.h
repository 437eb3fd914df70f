// The command line, parsed and checked. Every command takes its settings from here.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bits, so that an option can list the commands that take it.
typedef enum CliCommand {
    CLI_RUN = 1 << 0,
    CLI_COMPILE = 1 << 1,
    CLI_VALIDATE = 1 << 2,
    CLI_WAST = 1 << 3,
    CLI_EXPLAIN = 1 << 4,
    CLI_SNAPSHOT = 1 << 5,
    CLI_SERVE = 1 << 6,
} CliCommand;

typedef enum CliStatus {
    CLI_SUCCESS = 0,
    CLI_FAILURE = 1,
    CLI_WRONG_USAGE = 2,
    CLI_TRAPPED = 134,
} CliStatus;

// A choice among words holds the word's index in the help text, which is also its value in the
// library's enumeration. This stands for an option that was not given.
enum {
    CLI_NOT_CHOSEN = -1
};

enum {
    CLI_BOUNDS_GUARD
};

#define CLI_NO_LIMIT UINT64_MAX

typedef struct CliFolder {
    char *host;
    const char *guest;
    bool read_only;
} CliFolder;

typedef struct CliListener {
    const char *address;
    bool is_nonblocking;
} CliListener;

// A key of one of Wasmtime's groups, as it was given; see wasmtime.h.
typedef struct CliSetting {
    const struct WasmtimeKey *key;
    char *text;        // "key" or "key=value"
    const char *value; // in `text`, or null
    bool is_from_file;
} CliSetting;

typedef struct CliOptions {
    CliCommand command;
    char **operands; // FILE, then the guest's arguments or more files; never empty
    size_t operand_count;
    CliSetting *settings; // which have been turned into the fields below
    size_t setting_count;

    // All that compile
    uint64_t jobs;                // 0: every core
    int target;                   // x86_64, aarch64
    int munch;                    // weighted, single-pass, off
    int bounds;                   // guard, explicit
    uint32_t disabled_techniques; // bits, in the order that --disable lists them
    char *features;               // for wm_config_set_features, or null; also for validate
    uint64_t max_compile_memory;
    uint64_t max_compile_nanoseconds;
    bool plain;
    bool metered;
    bool deterministic;
    bool no_signals;
    bool debug_info;
    bool gc_stress;
    const char *record_hints;
    bool verify;
    bool stats;

    // run
    const char *invoke;
    const char *argv0;
    const char **preloads; // NAME=FILE
    size_t preload_count;
    CliListener *listeners;
    size_t listener_count;
    const char **network_rules;
    size_t network_rule_count;
    CliFolder *folders;
    size_t folder_count;
    const char **variables; // NAME or NAME=VALUE
    size_t variable_count;
    uint64_t timeout_nanoseconds;
    uint64_t max_stack;
    uint64_t max_threads;
    uint64_t max_memory;
    uint64_t fuel;
    bool trap_unknown_imports;
    bool allow_precompiled;
    bool eager;
    bool lazy;
    const char *cache;
    uint64_t cache_size;
    int profile; // perfmap, jitdump

    // run, by Wasmtime's groups alone
    uint64_t max_memory_size; // of each memory
    uint64_t max_table_elements;
    uint64_t max_handles;
    uint64_t max_value_bytes;
    uint64_t max_random_bytes;
    uint64_t max_http_fields_bytes;
    const char *working_folder;
    bool no_http;
    bool zero_unknown_imports;
    bool inherit_variables;
    bool inherit_sockets;
    bool inherit_network;
    bool allow_any_lookup;
    bool no_tcp;
    bool no_udp;
    bool no_stream[3];
    bool no_wasi;
    bool no_wasi_p3;
    bool no_threads;
    bool no_cache;

    // compile
    const char *output;
    char *default_output; // what `output` points to if this program stands in for Wasmtime
    bool executable;
    const char **kept_words; // options for the executable to run with: a name, then a value or null
    size_t kept_word_count;

    // snapshot, which also has `output` and most of those of run
    const char *initializer;

    // serve, which also has most of those of run. Zero stands for the default.
    const char *address;
    const char *shutdown_address;
    uint64_t workers;
    uint64_t max_connections;
    uint64_t max_instances;
    uint64_t reuse_count;
    uint64_t concurrent_count;
    uint64_t min_rate; // in bytes a second
    uint64_t stall_nanoseconds;
    uint64_t hold_nanoseconds; // of processor time
    uint64_t shutdown_nanoseconds;
    uint64_t header_nanoseconds;
    uint64_t idle_instance_nanoseconds;
    bool no_logging_prefix;

    // explain
    const char *module; // of a component
    const char *function;
    int stage; // ssa, lower, munch, regalloc, asm, and then each optimization
    const char *html;
} CliOptions;

// Ends the process after --help, --version or wrong usage.
void cli_options_parse(CliOptions *options, int count, char **arguments);

void cli_options_free(CliOptions *options);

// For the settings of wasmtime.c. The list must be valid.
void cli_add_features(CliOptions *options, const char *list);
// For --executable to run with. `value` may be null.
void cli_keep_option(CliOptions *options, const char *name, const char *value);

// Prints the complaint and a hint, and ends the process.
_Noreturn void cli_wrong_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
