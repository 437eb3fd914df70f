// The state of the `wast` command while it runs one script, or one thread of it.
//
// A command that cannot be run raises `error`, with words for the report.
#pragma once

#include <stdatomic.h>

#include "decode/text/script.h"
#include "runtime/cli/options.h"
#include "wasm/support/hash_map.h"
#include "wasmunch_component.h"

// Of `module` and `component`, one is set; neither if the command that should have made it failed.
typedef struct WastDefinition {
    wm_module *module;
    wm_component *component;
} WastDefinition;

// Likewise. A trap stops all the components of a store, so each has its own.
typedef struct WastInstance {
    wm_instance *module;
    wm_component_instance *component;
    wm_store *store;
} WastInstance;

// What running a command's subject came to. It is released after each command.
typedef struct WastOutcome {
    wm_error *failure;
    Error text_failure; // of translating the text format, which comes before the library is called
    size_t offset;      // in the script, of what made a module malformed or invalid
    // Those that the script cannot name later.
    WastDefinition definition;
    WastInstance instance;
    wm_value *arguments;
    size_t argument_count;
    wm_value *results;
    wm_type *result_types;
    size_t result_count;
    // The function of a component has at most one result, and has it here. Else the type is null.
    const wm_component_type *component_result_type;
    wm_val component_result;
} WastOutcome;

typedef struct WastRegistration {
    const char *name;
    wm_instance *instance;
} WastRegistration;

enum {
    WAST_SPECTEST_EXTERNS = 8
};

// The kinds of thing that a script names.
enum {
    SCOPE_MODULES,
    SCOPE_INSTANCES,
    SCOPE_REGISTRATIONS,
    SCOPE_THREADS,
};

// What all scripts and their threads share.
typedef struct WastSession {
    const CliOptions *options;
    wm_engine *engine;
    atomic_size_t passed;
    atomic_size_t failed;
    atomic_size_t skipped;
} WastSession;

typedef struct WastThread WastThread;

typedef struct WastRun {
    WastSession *session;
    const char *path;
    // Lines are counted from the latest failure on, so that many failures stay cheap.
    size_t counted_offset;
    uint32_t counted_lines;
    const char *mismatch; // of the current command
    unsigned depth;       // of threads in threads
    Error error;
    Arena arena;   // lasts as long as the script
    Arena scratch; // lasts for one command
    wm_engine *engine;
    wm_store *store;
    wm_linker *linker;
    wm_component_linker *component_linker; // null until it is needed
    wm_extern *spectest[WAST_SPECTEST_EXTERNS];
    Script script;
    ScriptCommand command;
    WastOutcome outcome;
    HashMap names; // to indices into the next four
    VECTOR(WastDefinition) definitions;
    VECTOR(WastInstance) instances;
    VECTOR(WastRegistration) registrations;
    VECTOR(WastThread *) threads; // null once it has been waited for
} WastRun;

#define WAST_FAIL(run, ...) error_raise(&(run)->error, ERROR_INVALID, __VA_ARGS__)

// wast.c

// It has no store yet, and must stay where it is until it is freed.
void wast_init(WastRun *run, WastSession *session, const char *path, Script script);
// Makes its store and linker.
void wast_prepare(WastRun *run);
// Runs all of its commands, and reports those that fail.
void wast_run_commands(WastRun *run);
void wast_free(WastRun *run);

// threads.c

// For the commands `thread` and `wait`.
void wast_start_thread(WastRun *run);
void wast_wait_for_thread(WastRun *run);
void wast_wait_for_all_threads(WastRun *run);

// assert.c

// Runs `run->command`. Gives null if it does what the script says, and otherwise what differs.
const char *wast_judge_command(WastRun *run);

// subject.c

// Fails the command if a call to the library that the script has no say in went wrong.
void wast_check(WastRun *run, wm_error *failure);
// Bytes of the script in quotes, safe to print.
const char *wast_quote(WastRun *run, Bytes bytes);
// It ignores an empty name.
void wast_bind_name(WastRun *run, unsigned scope, Name name, uint32_t index);
// That of a module. An empty name means the latest.
wm_instance *wast_find_instance(WastRun *run, Name name);
// Each fills in `run->outcome`.
void wast_run_subject(WastRun *run);
void wast_validate_subject(WastRun *run);
void wast_register(WastRun *run);
void wast_release_outcome(WastRun *run);

// spectest.c

// Makes the store's globals, tables and memories of the `spectest` module.
void wast_create_spectest(WastRun *run);
// Replaces the linker by one that has only `spectest`.
void wast_reset_linker(WastRun *run);

// values.c

wm_value wast_make_value(WastRun *run, const ScriptValue *value);
bool wast_value_matches(const ScriptValue *pattern, wm_value value, wm_type type);
bool wast_lane_matches(const ScriptValue *pattern, unsigned lane, uint64_t actual);
void wast_print_float(Text *text, uint64_t bits, unsigned width); // after a space
// As a script would write it; a vector in the lanes of `like`, which may be null.
void wast_print_value(Text *text, wm_value value, wm_type type, const ScriptValue *like);

// component_values.c

// Reads a value of that type, into `run->scratch`. It fails the command if the value has another.
wm_val wast_make_component_value(const ScriptValue *value, const wm_component_type *type);
// Likewise for the pattern.
bool wast_component_value_matches(const ScriptValue *pattern, const wm_val *value,
                                  const wm_component_type *type);
void wast_print_component_value(WastRun *run, Text *text, const wm_val *value,
                                const wm_component_type *type);
