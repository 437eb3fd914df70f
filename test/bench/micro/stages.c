// Each stage of the compiler over every function of a real module, on one thread. Speeds are in
// bytes of function bodies.
#include <stdlib.h>

#include "decode/decode.h"
#include "runtime/compile/compiled.h"
#include "runtime/compile/workers.h"
#include "test/bench/shim.h"

typedef struct Subject {
    Bytes binary;
    CompiledModule *compiled;
    Worker worker;
    Stage stage;
    uint32_t function;
} Subject;

static bool open_subject(BenchState *state, Subject *subject, TargetId target) {
    *subject = (Subject){0};
    subject->binary.data = bench_real_module(&subject->binary.size);
    error_init(&subject->worker.error);
    arena_init(&subject->worker.arena, &subject->worker.error);
    uint8_t *copy = malloc(subject->binary.size);
    if (copy == NULL) {
        bench_fail(state, "out of memory");
        return false;
    }
    memcpy(copy, subject->binary.data, subject->binary.size);
    CompileSettings settings = {.options.target = target, .jobs = 1};
    subject->compiled = compiled_module_validate(&settings, (Bytes){copy, subject->binary.size},
                                                 &subject->worker.error);
    if (subject->compiled == NULL) {
        bench_fail(state, subject->worker.error.message);
        return false;
    }
    arena_expect(&subject->worker.arena, compiled_module_arena_size(subject->compiled, 1), false);
    return true;
}

static void close_subject(BenchState *state, Subject *subject) {
    bench_set_bytes(state, subject->compiled->body_bytes);
    arena_free(&subject->worker.arena);
    compiled_module_free(subject->compiled);
}

// Runs `step` on each function, and stops at a failure other than a cancellation.
static bool for_each_function(BenchState *state, Subject *subject, void (*step)(void *subject)) {
    const Module *module = subject->compiled->module;
    Error *error = &subject->worker.error;
    for (subject->function = first_defined_function(module);
         subject->function < module->function_count; subject->function++) {
        arena_reset(&subject->worker.arena);
        if (!error_catch(error, step, subject) && error->code != ERROR_CANCELLED) {
            bench_fail(state, error->message);
            return false;
        }
    }
    return true;
}

static void read_sections(void *context) {
    Subject *subject = context;
    arena_reset(&subject->worker.arena);
    decode_module(&subject->worker.arena, subject->binary, FEATURE_NONE);
}

static void time_sections(BenchState *state, const void *argument) {
    (void)argument;
    Subject subject;
    if (open_subject(state, &subject, host_target())) {
        while (bench_keep_running(state)) {
            if (!error_catch(&subject.worker.error, read_sections, &subject)) {
                bench_fail(state, subject.worker.error.message);
                break;
            }
        }
        close_subject(state, &subject);
    }
}

static void validate(void *context) {
    Subject *subject = context;
    validate_function(&subject->worker.arena, subject->compiled->module, subject->function);
}

static void time_validation(BenchState *state, const void *argument) {
    (void)argument;
    Subject subject;
    if (open_subject(state, &subject, host_target())) {
        while (bench_keep_running(state) && for_each_function(state, &subject, validate)) {
        }
        close_subject(state, &subject);
    }
}

static void cancel_past_stage(const Compilation *compilation, Stage stage) {
    Subject *subject = compilation->observer;
    if (stage == subject->stage) {
        error_raise(&subject->worker.error, ERROR_CANCELLED, "past the stage");
    }
}

static void run_up_to_stage(void *context) {
    Subject *subject = context;
    pipeline_run(&subject->compiled->pipeline, &subject->worker.arena, subject->function,
                 &subject->worker.compilation);
}

typedef struct StageCase {
    const char *name;
    Stage stage;
    TargetId target;
} StageCase;

// The stages before it run too, off the clock, so that caches are as the stage really finds them.
static void time_stage(BenchState *state, const void *argument) {
    const StageCase *row = argument;
    Subject subject;
    if (!open_subject(state, &subject, row->target)) {
        return;
    }
    subject.stage = row->stage;
    while (bench_keep_running(state)) {
        Compilation *compilation = &subject.worker.compilation;
        *compilation =
            (Compilation){.is_timed = true, .observe = cancel_past_stage, .observer = &subject};
        if (!for_each_function(state, &subject, run_up_to_stage)) {
            break;
        }
        bench_set_seconds(state, (double)compilation->totals.stage_nanoseconds[row->stage] / 1e9);
    }
    close_subject(state, &subject);
}

void register_benchmarks(void) {
    static const StageCase cases[] = {
        {"stage/decode", STAGE_DECODE, TARGET_X86_64},
        {"stage/lower", STAGE_LOWER, TARGET_X86_64},
        {"stage/munch/x86_64", STAGE_MUNCH, TARGET_X86_64},
        {"stage/munch/aarch64", STAGE_MUNCH, TARGET_AARCH64},
        {"stage/regalloc/x86_64", STAGE_REGALLOC, TARGET_X86_64},
        {"stage/regalloc/aarch64", STAGE_REGALLOC, TARGET_AARCH64},
        {"stage/emit/x86_64", STAGE_EMIT, TARGET_X86_64},
        {"stage/emit/aarch64", STAGE_EMIT, TARGET_AARCH64},
    };
    bench_register("stage/sections", time_sections, NULL);
    bench_register("stage/validate", time_validation, NULL);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        bench_register_self_timed(cases[index].name, time_stage, &cases[index]);
    }
}
