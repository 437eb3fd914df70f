// The inside of a CompiledModule, for the files of this folder.
#pragma once

#include "runtime/compile/compile.h"
#include "runtime/compile/lazy_image.h"
#include "runtime/compile/pipeline.h"

// The code of every function, with the memory that holds it.
typedef struct LinkedCode {
    Image image;
    Reservation pages; // of the code, unless that is part of a mapped file
    Arena arena;       // of the tables, likewise
} LinkedCode;

typedef struct CompileStats {
    PipelineTotals totals;
    unsigned threads;
    uint64_t decode_nanoseconds; // these are by the clock on the wall
    uint64_t validate_nanoseconds;
    uint64_t compile_nanoseconds;
} CompileStats;

typedef struct LazyCode LazyCode;
typedef struct SourceLines SourceLines;

struct CompiledModule {
    CompileSettings settings;
    Arena arena;
    Error error; // the arena's
    // What the module's bytes lie in: a block from malloc, or a mapped compiled file.
    void *block;
    Reservation file;
    SharedPages *shared_file; // in place of those, for a module of a component
    Bytes binary;
    Module *module;
    uint64_t body_bytes;
    uint32_t largest_body;
    struct Recording *recording; // that it owns, or null
    Pipeline pipeline;           // only once the bodies are validated

    atomic_bool has_code;
    LinkedCode linked; // unless it is lazy
    LazyCode *lazy;
    DebuggerEntry *debugger_entry;
    _Atomic(SourceLines *) lines; // once a backtrace has asked

    CompileStats stats;
    const char *stats_text;
};

static inline uint32_t first_defined_function(const Module *module) {
    return module->imported[EXTERN_FUNCTION];
}

static inline uint32_t defined_function_count(const Module *module) {
    return module->function_count - first_defined_function(module);
}

// ---- compile.c

// The memory that each of so many threads should keep from one function to the next.
size_t compiled_module_arena_size(const CompiledModule *compiled, unsigned threads);
// It has nothing but its settings yet.
CompiledModule *compiled_module_allocate(const CompileSettings *settings, Error *error);
// Runs `body(compiled)`, which may raise on the module's own error.
bool compiled_module_try(CompiledModule *compiled, void (*body)(void *compiled), Error *error);
// A body for that, which sets `pipeline`.
void prepare_pipeline(void *context);
// Decodes all but the bodies.
bool compiled_module_decode(CompiledModule *compiled, Bytes binary, Error *error);
bool compiled_module_validate_bodies(CompiledModule *compiled, Supervisor *supervisor,
                                     Error *error);
// Makes the linked code runnable if it is for the host, and tells the tools that were asked for.
bool compiled_module_publish(CompiledModule *compiled, Error *error);

// ---- eager.c

// Compiles and links every function. On failure there is nothing to free.
bool compile_eagerly(const CompiledModule *compiled, Supervisor *supervisor, LinkedCode *linked,
                     CompileStats *stats, Error *error);
void linked_code_free(LinkedCode *linked) SHARED_AS(linked_code_free);

// ---- lazy.c

// Null where code cannot be added to while it runs.
LazyCode *lazy_code_new(const CompiledModule *compiled, Error *error);
void lazy_code_free(LazyCode *lazy);
const void *lazy_code_install(LazyCode *lazy, uint32_t function, const FunctionCode *code,
                              bool starts_at_loop, Error *error);
const void *lazy_code_demand(LazyCode *lazy, uint32_t function,
                             const _Atomic(uint8_t) *interruptions, Error *error);
const LazyImage *lazy_code_image(const LazyCode *lazy);

// ---- recording.c

// Null if there is no memory.
struct Recording *recording_new(const Module *module, uint64_t body_bytes);
void recording_free(struct Recording *recording);

// ---- source_lines.c

void source_lines_free(SourceLines *lines);

// ---- stats.c

// A body for compiled_module_try, which sets `stats_text`.
void describe_stats(void *compiled_module);
void print_counters(Text *text, const CompileCounters *counters);
void print_stage_times(Text *text, const PipelineTotals *totals);
