// Runs the stages on one function, with the verifiers and the clock between them. A function that
// spends its budget starts again on a plainer path.
#include "runtime/compile/pipeline.h"

#include <stdlib.h>

#include "decode/body/body.h"
#include "runtime/compile/budget.h"
#include "runtime/platform/pages.h"
#include "wasm/ssa/inspect.h"

enum {
    // Inlining adds too little to a larger function for it to fit its budget without.
    LARGEST_RETRIED_BODY = 4 << 10,
    // No larger function is worth starting with BUDGET_AHEAD.
    LARGEST_BODY_AHEAD = BUDGET_AHEAD / 128,
    SHRINKAGE_IN_LOWERING = 2, // the most that is expected of it, as it drops dead code
    // Bytes of code: a multiple of any page size. Fewer make more system calls and page faults.
    MOVED_AT_ONCE = 1 << 20,
};

void pipeline_init(Pipeline *pipeline, Arena *arena, const Module *module,
                   const CompileOptions *options) {
    const Target *target = options->frame_pointers
                               ? target_with_frame_pointer(arena, options->target)
                               : target_for(options->target);
    *pipeline = (Pipeline){
        .module = module,
        .options = *options,
        .facts = module_facts_new(arena, module, options),
        .tiles = tile_index_new(arena, target),
    };
    if (options->debug_info) {
        pipeline->debug =
            debug_context_new(arena, module, pipeline->facts->layout, options->target);
    }
}

// The time since it was last asked.
static uint64_t lap(Compilation *compilation) {
    if (!compilation->is_timed) {
        return 0;
    }
    uint64_t before = compilation->clock;
    compilation->clock = monotonic_time();
    return compilation->clock - before;
}

// It must not change the code, so it spends none of the budget.
static void verify(const Compilation *compilation, Stage stage) {
    Arena *arena = compilation->ssa->arena;
    bool has_budget = arena->has_budget;
    size_t left = arena_lift_budget(arena);
    if (stage == STAGE_DECODE || stage == STAGE_LOWER) {
        ssa_verify(compilation->ssa);
    } else if (stage == STAGE_MUNCH) {
        machine_verify(compilation->machine);
    } else if (stage == STAGE_REGALLOC) {
        regalloc_check(compilation->machine);
    }
    if (has_budget) {
        arena_set_budget(arena, left);
    }
}

void end_stage(const Pipeline *pipeline, Compilation *compilation, Stage stage) {
    compilation->totals.stage_nanoseconds[stage] += lap(compilation);
    if (compilation->observe != NULL) {
        compilation->observe(compilation, stage);
        lap(compilation); // its time is no stage's
    }
    if (pipeline->options.verify) {
        verify(compilation, stage);
        compilation->totals.verifier_nanoseconds += lap(compilation);
    }
    arena_poll(compilation->ssa->arena);
}

static void check_estimate(const Compilation *compilation, size_t shrinkage) {
    const SsaFunction *ssa = compilation->ssa;
    if (ssa->arena->has_budget && least_memory_needed(ssa) > shrinkage * compilation->budget) {
        error_raise(ssa->arena->error, ERROR_OVER_BUDGET, "the function is over its budget");
    }
}

void run_middle_stages(const Pipeline *pipeline, SsaFunction *ssa, Compilation *compilation) {
    const CompileOptions *options = &pipeline->options;
    CompileCounters *counters = &compilation->totals.counters;
    compilation->ssa = ssa;
    counters->ssa_instructions += ssa->instructions.count;
    end_stage(pipeline, compilation, STAGE_DECODE);
    check_estimate(compilation, SHRINKAGE_IN_LOWERING);

    compilation->log =
        (OptimizationLog){counters, compilation->report != NULL ? ssa->arena : NULL, {0}};
    compilation->ssa = lower_function(ssa, pipeline->facts, &compilation->log);
    counters->lowered_instructions += compilation->ssa->instructions.count;
    end_stage(pipeline, compilation, STAGE_LOWER);
    check_estimate(compilation, 1);

    compilation->machine = munch_function(compilation->ssa, pipeline->tiles, options,
                                          &compilation->log, compilation->report != NULL);
    counters->machine_instructions += compilation->machine->instructions.count;
    end_stage(pipeline, compilation, STAGE_MUNCH);

    regalloc_function(compilation->machine, options, counters, compilation->report);
    if (compilation->is_timed) {
        regalloc_count_moves(compilation->machine, counters);
    }
    end_stage(pipeline, compilation, STAGE_REGALLOC);
}

void run_emitter(const Pipeline *pipeline, Compilation *compilation) {
    EmitOptions options = {
        .target = pipeline->options.target,
        .no_signals = pipeline->options.no_signals,
        .records_origins = compilation->records_origins || pipeline->options.debug_info,
        .calls_through_slots = compilation->calls_through_slots,
    };
    compilation->code = emit_function(compilation->machine, &options);
}

// One function on one path.
typedef struct Attempt {
    const Pipeline *pipeline;
    Arena *arena;
    uint32_t function;
    Compilation *compilation;
} Attempt;

// Whoever takes the code copies it, while the arena still holds the rest.
static void check_code(Arena *arena, const Function *function, const FunctionCode *code) {
    size_t size = code->bytes.size + code->tables_size;
    size_t left = arena_lift_budget(arena);
    if (size > MIN(left, code_budget(function))) {
        error_raise(arena->error, ERROR_OVER_BUDGET, "the code is over its budget");
    }
    arena_set_budget(arena, left - size);
}

static void optimize(void *context) {
    const Attempt *attempt = context;
    const Pipeline *pipeline = attempt->pipeline;
    const Module *module = pipeline->module;
    const Function *function = &module->functions[attempt->function];
    Compilation *compilation = attempt->compilation;
    CompileOptions options = pipeline->options;
    if (compilation->path == PATH_WITHOUT_INLINING) {
        options.disabled_techniques |= TECHNIQUE_INLINING;
    }
    run_middle_stages(
        pipeline,
        decode_function(attempt->arena, module, attempt->function, &options, compilation->guidance),
        compilation);
    run_emitter(pipeline, compilation);
    if (attempt->arena->has_budget) {
        check_code(attempt->arena, function, &compilation->code);
    }
    if (options.debug_info) {
        compilation->code.debug_unit =
            debug_unit_of(pipeline->debug, compilation->machine, &compilation->code,
                          debug_budget(module, function), &compilation->totals.counters);
    }
    arena_lift_budget(attempt->arena);
    end_stage(pipeline, compilation, STAGE_EMIT);
}

static bool try_path(Attempt *attempt, size_t budget) {
    Arena *arena = attempt->arena;
    Compilation *compilation = attempt->compilation;
    CompileCounters before = compilation->totals.counters;
    bool succeeded = false;
    arena_reset(arena);
    if (compilation->path == PATH_PLAIN) {
        succeeded = run_plain_path(attempt->pipeline, arena, attempt->function, compilation);
    } else {
        compilation->budget = budget;
        arena_set_budget(arena, budget);
        succeeded = error_catch(arena->error, optimize, attempt);
        if (!succeeded) {
            arena_recover(arena);
        }
    }
    if (!succeeded) {
        compilation->totals.counters = before;
    }
    return succeeded;
}

static void count_function(const Attempt *attempt) {
    Compilation *compilation = attempt->compilation;
    CompileCounters *counters = &compilation->totals.counters;
    counters->functions++;
    counters->wasm_bytes += attempt->pipeline->module->functions[attempt->function].body_size;
    counters->budgets_spent += compilation->path == PATH_WITHOUT_INLINING;
    counters->plain_functions += compilation->path == PATH_PLAIN;
    counters->code_bytes += compilation->code.bytes.size;
    attempt->arena->error->function = ERROR_NO_FUNCTION;
}

void pipeline_run(const Pipeline *pipeline, Arena *arena, uint32_t function,
                  Compilation *compilation) {
    const Function *entry = &pipeline->module->functions[function];
    Attempt attempt = {pipeline, arena, function, compilation};
    arena->error->function = function;
    lap(compilation);
    compilation->spill_bytes = 0;
    compilation->path =
        pipeline->options.plain || entry->is_mostly_lists ? PATH_PLAIN : PATH_OPTIMIZED;
    if (compilation->guidance != NULL && compilation->guidance->loop != 0) {
        compilation->path = PATH_OPTIMIZED;
        if (!try_path(&attempt, memory_budget(entry))) {
            error_raise_at(arena->error, ERROR_LIMIT, compilation->guidance->loop,
                           "cannot enter the function here: it costs too much to optimize");
        }
    } else if (compilation->is_ahead) {
        if (compilation->path == PATH_PLAIN || entry->body_size > LARGEST_BODY_AHEAD ||
            !try_path(&attempt, MIN(memory_budget(entry), BUDGET_AHEAD))) {
            error_raise(arena->error, ERROR_OVER_BUDGET, "it costs too much to compile ahead");
        }
    } else {
        while (!try_path(&attempt, memory_budget(entry))) {
            bool may_fit = compilation->path == PATH_OPTIMIZED && entry->has_calls &&
                           entry->body_size <= LARGEST_RETRIED_BODY;
            compilation->path = may_fit ? PATH_WITHOUT_INLINING : PATH_PLAIN;
        }
    }
    count_function(&attempt);
}

void pipeline_repeat(const Pipeline *pipeline, Arena *arena, uint32_t function,
                     Compilation *compilation) {
    Attempt attempt = {pipeline, arena, function, compilation};
    arena->error->function = function;
    lap(compilation);
    if (compilation->path == PATH_PLAIN) {
        run_plain_path(pipeline, arena, function, compilation);
    } else {
        optimize(&attempt);
    }
    count_function(&attempt);
}

void move_code(uint8_t *to, Bytes code) {
    size_t done = MIN(-(uintptr_t)code.data % MOVED_AT_ONCE, code.size);
    memcpy(to, code.data, done);
    for (; code.size - done >= MOVED_AT_ONCE; done += MOVED_AT_ONCE) {
        memcpy(to + done, code.data + done, MOVED_AT_ONCE);
        pages_discard((uint8_t *)code.data + done, MOVED_AT_ONCE);
    }
    memcpy(to + done, code.data + done, code.size - done);
}

static void *append(uint8_t **next, const void *source, size_t size) {
    *next += size;
    return size == 0 ? *next : memcpy(*next - size, source, size);
}

FunctionCode *function_code_move(const FunctionCode *code, Error *error) {
    size_t relocations_size = code->relocation_count * sizeof(Relocation);
    FunctionCode *copy = malloc(sizeof *copy + relocations_size + code->tables_size +
                                code->bytes.size + code->debug_unit.size);
    if (copy == NULL) {
        error_raise(error, ERROR_OUT_OF_MEMORY, "out of memory");
    }
    uint8_t *next = (uint8_t *)(copy + 1);
    *copy = *code;
    copy->relocations = append(&next, code->relocations, relocations_size);
    copy->tables = append(&next, code->tables, code->tables_size);
    copy->debug_unit.data = append(&next, code->debug_unit.data, code->debug_unit.size);
    copy->bytes.data = next;
    move_code(next, code->bytes);
    copy->origins = NULL;
    copy->block_offsets = NULL;
    copy->origin_count = 0;
    return copy;
}
