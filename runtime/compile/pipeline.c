// Runs the stages on one function, with the verifiers and the clock between them.
#include "runtime/compile/pipeline.h"

#include <stdlib.h>

#include "decode/body/body.h"
#include "wasm/ssa/inspect.h"

void pipeline_init(Pipeline *pipeline, Arena *arena, const Module *module,
                   const CompileOptions *options) {
    *pipeline = (Pipeline){
        .module = module,
        .options = *options,
        .facts = module_facts_new(arena, module, options),
        .tiles = tile_index_new(arena, target_for(options->target)),
        .debug = options->debug_info ? debug_context_new(arena, module, options->target) : NULL,
    };
}

void check_cancelled(const atomic_bool *cancel, Error *error) {
    if (cancel != NULL && atomic_load_explicit(cancel, memory_order_relaxed)) {
        error_raise(error, ERROR_CANCELLED, "compilation was cancelled");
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

static void verify(const Compilation *compilation, Stage stage) {
    if (stage == STAGE_DECODE || stage == STAGE_LOWER) {
        ssa_verify(compilation->ssa);
    } else if (stage == STAGE_MUNCH) {
        machine_verify(compilation->machine);
    } else if (stage == STAGE_REGALLOC) {
        regalloc_check(compilation->machine);
    }
}

static void end_stage(const Pipeline *pipeline, Compilation *compilation, Stage stage) {
    compilation->totals.stage_nanoseconds[stage] += lap(compilation);
    if (compilation->observe != NULL) {
        compilation->observe(compilation, stage);
        lap(compilation); // its time is no stage's
    }
    if (pipeline->options.verify) {
        verify(compilation, stage);
        compilation->totals.verifier_nanoseconds += lap(compilation);
    }
    check_cancelled(compilation->cancel, compilation->ssa->arena->error);
}

void pipeline_run(const Pipeline *pipeline, Arena *arena, uint32_t function,
                  Compilation *compilation) {
    const CompileOptions *options = &pipeline->options;
    CompileCounters *counters = &compilation->totals.counters;
    arena->error->function = function;
    lap(compilation);

    compilation->ssa =
        decode_function(arena, pipeline->module, function, options, compilation->guidance);
    counters->functions++;
    counters->wasm_bytes += pipeline->module->functions[function].body_size;
    counters->ssa_instructions += compilation->ssa->instructions.count;
    end_stage(pipeline, compilation, STAGE_DECODE);

    compilation->log = (OptimizationLog){counters, compilation->report != NULL ? arena : NULL, {0}};
    compilation->ssa = lower_function(compilation->ssa, pipeline->facts, &compilation->log);
    counters->lowered_instructions += compilation->ssa->instructions.count;
    end_stage(pipeline, compilation, STAGE_LOWER);

    compilation->machine = munch_function(compilation->ssa, pipeline->tiles, options->munch,
                                          compilation->report != NULL);
    counters->machine_instructions += compilation->machine->instructions.count;
    end_stage(pipeline, compilation, STAGE_MUNCH);

    regalloc_function(compilation->machine, options, counters, compilation->report);
    end_stage(pipeline, compilation, STAGE_REGALLOC);

    EmitOptions emit_options = {
        .target = options->target,
        .no_signals = options->no_signals,
        .records_origins = compilation->records_origins || options->debug_info,
        .calls_through_slots = compilation->calls_through_slots,
    };
    compilation->code = emit_function(compilation->machine, &emit_options);
    if (options->debug_info) {
        compilation->code.debug_unit =
            debug_unit_of(pipeline->debug, compilation->machine, &compilation->code, counters);
    }
    counters->code_bytes += compilation->code.bytes.size;
    end_stage(pipeline, compilation, STAGE_EMIT);

    arena->error->function = ERROR_NO_FUNCTION;
}

static void *append(uint8_t **next, const void *source, size_t size) {
    *next += size;
    return size == 0 ? *next : memcpy(*next - size, source, size);
}

FunctionCode *function_code_copy(const FunctionCode *code, Error *error) {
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
    copy->bytes.data = append(&next, code->bytes.data, code->bytes.size);
    copy->debug_unit.data = append(&next, code->debug_unit.data, code->debug_unit.size);
    copy->origins = NULL;
    copy->block_offsets = NULL;
    copy->origin_count = 0;
    return copy;
}
