// The plain path: takes each superblock of a function through the stages, and joins their code.
//
// Only one superblock is in memory at a time, and its size is bounded. So time and memory are
// linear in the function, whatever the stages would have made of it as a whole.
#include "runtime/compile/budget.h"
#include "runtime/compile/pipeline.h"

#include "decode/body/body.h"
#include "emit/join.h"

enum {
    // If a later superblock spills more than the frame has room for, the function is compiled once
    // again. That costs a small function little, and a smaller frame lets it recurse deeper.
    BODY_BYTES_PER_SPILL_BYTE = 16,
    LEAST_SPILL_BYTES = 16,
    MOST_UNASKED_SPILL_BYTES = 256,
};

typedef struct PlainRun {
    const Pipeline *pipeline;
    Compilation *compilation;
    uint32_t function;
    Arena *arena;
    Arena superblock_arena;
    uint32_t spill_bytes; // that the frame has
    uint32_t needed_spill_bytes;
    Joiner joiner;
    Outline outline;
} PlainRun;

static void compile_superblock(void *context, SsaFunction *superblock) {
    PlainRun *run = context;
    Compilation *compilation = run->compilation;
    run_middle_stages(run->pipeline, superblock, compilation);
    run->needed_spill_bytes = MAX(run->needed_spill_bytes, compilation->machine->spill_bytes);
    if (superblock->label == 0) {
        run->spill_bytes = MAX(run->spill_bytes, run->needed_spill_bytes);
    }
    if (run->needed_spill_bytes > run->spill_bytes) {
        return;
    }
    share_frame(compilation->machine, run->spill_bytes);
    run_emitter(run->pipeline, compilation);
    uint32_t start = joiner_add(&run->joiner, superblock, &compilation->code);
    if (run->pipeline->options.debug_info) {
        outline_add(&run->outline, compilation->machine, &compilation->code, start);
    }
    end_stage(run->pipeline, compilation, STAGE_EMIT);
}

static void compile_superblocks(void *context) {
    PlainRun *run = context;
    const Pipeline *pipeline = run->pipeline;
    const Module *module = pipeline->module;
    run->joiner = (Joiner){.arena = run->arena, .target = pipeline->options.target};
    run->outline = (Outline){.arena = run->arena};
    SuperblockOutput output = {&run->superblock_arena, compile_superblock, run,
                               pipeline->options.debug_info ? &run->outline.notes : NULL};
    uint32_t slot_count =
        decode_superblocks(run->arena, module, run->function, &pipeline->options, &output);
    if (run->needed_spill_bytes > run->spill_bytes) {
        return;
    }
    FunctionCode *code = &run->compilation->code;
    *code = joiner_finish(&run->joiner, slot_count);
    if (pipeline->options.debug_info) {
        code->debug_unit =
            debug_unit_of_outline(pipeline->debug, run->function, &run->outline, code,
                                  debug_budget(module, &module->functions[run->function]));
    }
}

bool run_plain_path(const Pipeline *pipeline, Arena *arena, uint32_t function,
                    Compilation *compilation) {
    uint32_t usual = pipeline->module->functions[function].body_size / BODY_BYTES_PER_SPILL_BYTE;
    usual = MIN(align_up(usual + 1, LEAST_SPILL_BYTES), MOST_UNASKED_SPILL_BYTES);
    PlainRun run = {pipeline, compilation, function, arena,
                    .spill_bytes = MAX(compilation->spill_bytes, usual)};
    arena_init(&run.superblock_arena, arena->error);
    arena_watch(&run.superblock_arena, arena->watcher);
    bool has_returned = error_catch(arena->error, compile_superblocks, &run);
    arena_free(&run.superblock_arena);
    compilation->ssa = NULL;
    compilation->machine = NULL;
    if (!has_returned) {
        error_propagate(arena->error);
    }
    compilation->spill_bytes = run.needed_spill_bytes;
    return run.needed_spill_bytes <= run.spill_bytes;
}
