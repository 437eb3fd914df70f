// The commands, and what they share. Each command gives the exit status of the process.
#pragma once

#include <semaphore.h>
#include <stdio.h>

#include "runtime/cli/options.h"
#include "wasmunch_component.h"

int cli_run(const CliOptions *options); // also for `serve` and `snapshot`
int cli_compile(const CliOptions *options);
int cli_validate(const CliOptions *options);
int cli_wast(const CliOptions *options);
int cli_explain(const CliOptions *options);

// Messages (report.c). All go to standard error.

// Prints "wasmunch: " and the message, and gives CLI_FAILURE.
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Prints and frees an error, and gives the exit status that it stands for. `path` names the file
// that it concerns, and may be null. A null error gives CLI_SUCCESS.
int cli_report(const char *path, wm_error *error);
// The same, with `cause` in place of the error's own message.
int cli_report_trap(const char *path, const char *cause, wm_error *error);
// cli_report for what ended a guest. A trap that a limit caused is put in the words of its option.
int cli_report_ending(const CliOptions *options, const char *path, wm_error *error);
// Backtraces from now on say which of this component's modules a frame is in. It may be null.
void cli_set_traced_component(const wm_component *component);
// As "module 2 libc", or "adapter 5".
void cli_print_module_place(FILE *stream, wm_module_place place);
// When there is nothing to call: says so if --invoke stands among the guest's arguments.
void cli_note_misplaced_invoke(const CliOptions *options);
// After a link error: says so if the module was made for a JavaScript host.
void cli_note_foreign_imports(const wm_module *module);
// Prints a name from a module so that a terminal cannot act on it.
void cli_print_name(FILE *stream, wm_name name);
// How messages name an operand: "-" is "standard input".
const char *cli_file_name(const char *path);
// Gives `status`, or CLI_FAILURE if standard output could not be written.
int cli_flush_output(int status);

// A wm_demangler (demangle.c). It knows no name if the program was built without libiberty.
size_t cli_demangle(const char *name, char *buffer, size_t size);

// Files and memory (files.c). A function that gives false has printed why.

// Zeroed. Ends the process if there is no memory.
void *cli_allocate(size_t count, size_t size);
// Gives the array with room for one more than `count`. Nothing else may have sized it.
void *cli_make_room(void *array, size_t count, size_t size);
#define CLI_APPEND(array, count, item) \
    ((array) = cli_make_room(array, count, sizeof *(array)), (array)[(count)++] = (item))
// Terminated, for `free`.
char *cli_copy_text(const char *text, size_t size);
const char *cli_base_name(const char *path);
// Reads a whole file, or standard input for "-". The caller frees `*bytes`.
bool cli_read_file(const char *path, uint8_t **bytes, size_t *size);
// The same, without the effect of a line "#!" before a module.
bool cli_read_module(const char *path, uint8_t **bytes, size_t *size);
// Writes the parts end to end. A regular file is replaced only once the new one is whole.
bool cli_write_file(const char *path, const wm_bytes *parts, size_t part_count, bool executable);

// Engines and loading (engine.c, load.c and compile.c). Null or false comes after a message.

// What a file holds. The other of the two is null.
typedef struct CliGuest {
    wm_module *module;
    wm_component *component;
} CliGuest;

wm_engine *cli_engine_new(const CliOptions *options);
wm_target cli_target(const CliOptions *options);
// In nanoseconds: --max-compile-time, or else what --timeout implies, or CLI_NO_LIMIT.
uint64_t cli_compile_time_limit(const CliOptions *options);
bool cli_load(const CliOptions *options, wm_engine *engine, const char *path, CliGuest *guest);
// For bytes in any format.
wm_error *cli_read_guest(wm_engine *engine, wm_bytes bytes, CliGuest *guest);
void cli_guest_free(CliGuest *guest);
void cli_print_stats(const CliOptions *options, const CliGuest *guest);
// Ends the process if that option's output is the file that the first operand names.
void cli_protect_input(const CliOptions *options, const char *option, const char *output);

// Running (run.c, run_module.c, run_component.c and timeout.c).

// The folder for `cache` in the options, or null if there is none to use.
const char *cli_choose_cache(const CliOptions *options);
int cli_run_guest(const CliOptions *options, wm_engine *engine, const CliGuest *guest);
// For that alone. `has_run` tells whether the guest got past linking.
int cli_run_module(const CliOptions *options, wm_engine *engine, wm_module *module, bool *has_run);
int cli_run_component(const CliOptions *options, wm_engine *engine, wm_component *component,
                      bool *has_run);
// Gives a status, after a message if an option is only for modules or rules this component out.
int cli_check_component_options(const CliOptions *options, const wm_component *component);
// Likewise, if the component lacks what the options would call, or the arguments are wrong.
int cli_check_component_call(const CliOptions *options, wm_component *component);
// In any version.
bool cli_exports_interface(const CliGuest *guest, const char *interface);
// Whether it is a component that exports a handler of wasi:http.
bool cli_is_server(const CliGuest *guest);
int cli_serve_guest(const CliOptions *options, wm_engine *engine, const CliGuest *guest);
// Makes a linker with the interfaces that the options ask for. Free it also after an error.
wm_error *cli_component_linker_new(const CliOptions *options, wm_engine *engine,
                                   wm_component_linker **linker);

typedef struct CliRunSteps {
    int (*prepare)(void *run, wm_store **store); // gives a status
    wm_error *(*call)(void *run);
    int (*report)(void *run, wm_error *error); // takes over the error, and gives the status
} CliRunSteps;

int cli_run_in_time(const CliOptions *options, const CliRunSteps *steps, void *run);
double cli_seconds_now(void);

enum {
    CLI_NANOSECONDS_PER_SECOND = 1000000000
};

// Gives false if the time passes first, or a signal comes.
bool cli_wait_briefly(sem_t *semaphore, long nanoseconds);

// The guest's surroundings (surroundings.c, aliases.c, sockets.c and imports.c).

void cli_set_limits(const CliOptions *options, wm_store *store);
// Gives the guest the standard streams, as the one program of this process.
wm_error *cli_add_streams(const CliOptions *options, wm_wasi *wasi, bool prints_results);
// Adds arguments, variables and folders. `module` is null for a component, here and below.
wm_error *cli_describe_system(const CliOptions *options, wm_wasi *wasi, const wm_module *module);
// A folder by which the guest could change what `path` names, or null.
const CliFolder *cli_folder_that_reaches(const CliOptions *options, const char *path);
// The name under which the module gets one of its folders.
const char *cli_name_of_folder(const CliOptions *options, size_t index, const wm_module *module);
// Once its folders are added.
wm_error *cli_add_aliases(const CliOptions *options, wm_wasi *wasi);
// These two end the process unless the address has the form HOST:PORT.
void cli_check_address(const char *option, const char *address);
void cli_add_listener(CliOptions *options, CliListener listener);
// Gives -1 after a message.
int cli_open_listener(const CliListener *wanted);
// Prints a line with the host of `address` and the port that the listener has got.
void cli_announce_listener(int listener, const char *address, const char *before,
                           const char *after);
bool cli_has_sockets(const CliOptions *options);
// False comes after a message.
bool cli_add_sockets(const CliOptions *options, wm_wasi *wasi);
// Ends the process unless the rule is one that wm_wasi_allow_network takes.
void cli_add_network_rule(CliOptions *options, const char *rule);
wm_error *cli_allow_network(const CliOptions *options, wm_wasi *wasi);
// Makes each function that the module imports give zeros, until it is defined otherwise.
wm_error *cli_define_zero_stubs(wm_linker *linker, const wm_module *module);
// A standalone Emscripten program calls this so that JavaScript can renew its views of the memory.
#define CLI_EMSCRIPTEN_GROWTH "emscripten_notify_memory_growth"
wm_error *cli_define_emscripten(wm_linker *linker);
// After a link error: names the options that would get past it. The linker is then of no use.
void cli_note_missing_functions(wm_linker *linker, wm_module *module);

// Recording hints (hints.c). Null or false comes after a message.

// The file to write, for `free`. Ask before the guest runs.
char *cli_place_of_hints(const CliOptions *options);
bool cli_write_hints(const CliOptions *options, const CliGuest *guest, const char *place);

// Programs that run alone (executable.c).

// Gives a status, after a message if the program could never start. Ends the process if an option
// that it is to keep does not suit what it will do.
int cli_check_executable(const CliOptions *options, const CliGuest *guest);
bool cli_write_executable(const CliOptions *options, const CliGuest *guest, wm_bytes compiled_file);
// Whether this program is one that cli_write_executable wrote.
bool cli_has_embedded_module(void);
int cli_run_embedded_module(int count, char **arguments);
