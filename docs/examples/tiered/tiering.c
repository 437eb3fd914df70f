// Decides what is compiled, and tells the compiler what the interpreter has counted.
#include <pthread.h>

#include "opcodes.h"
#include "tiered.h"

enum {
    STACK_HEADROOM = 256 << 10 // for the compiler and the host, below the deepest interpreted call
};

void engine_init(Engine *engine, wm_engine *wasmunch, Options options) {
    void *stack = NULL;
    size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack, &size);
        pthread_attr_destroy(&attributes);
    }
    *engine = (Engine){wasmunch, options, .stack_floor = (uintptr_t)stack + STACK_HEADROOM};
}

// ---- Jobs ---------------------------------------------------------------------------------------

// `counts` has room for two for each instruction. What has not run yet is left out: it may still.
static size_t list_counts(const Function *function, wm_count *counts) {
    size_t count = 0;
    for (uint32_t index = 0; index < function->instruction_count; index++) {
        const Instruction *instruction = &function->instructions[index];
        Opcode opcode = instruction->opcode;
        bool is_call = opcode == CALL || opcode == CALL_INDIRECT;
        if (!is_call && opcode != IF && opcode != BR_IF && opcode != BR) {
            continue;
        }
        uint32_t targets[] = {is_call ? WM_NO_FUNCTION : false, instruction->target};
        for (size_t way = 0; way < 2; way++) {
            if (instruction->counts[way] > 0) {
                counts[count++] =
                    (wm_count){instruction->offset, targets[way], instruction->counts[way]};
            }
        }
    }
    return count;
}

// The job takes a copy of the counts, so the interpreter can go on counting.
static wm_error *task_init(Task *task, const Instance *instance, Function *function,
                           Entrance *entrance) {
    *task = (Task){.function = function, .entrance = entrance};
    wm_count *counts = allocate(2 * (size_t)function->instruction_count, sizeof *counts);
    wm_error *error = wm_job_new(instance->compiler, function->index, entrance->loop, counts,
                                 list_counts(function, counts), &task->job);
    free(counts);
    return error;
}

static wm_error *compile_now(Instance *instance, Function *function, Entrance *entrance,
                             const wm_code **code) {
    wm_error *error = NULL;
    if (entrance->code == NULL) {
        Task task;
        TRY(task_init(&task, instance, function, entrance));
        error = carry_out(instance->engine, &task);
        wm_job_free(task.job);
    }
    *code = entrance->code;
    return error;
}

static wm_error *compile_later(Instance *instance, Function *function, Entrance *entrance) {
    if (!entrance->is_requested) {
        Task task;
        TRY(task_init(&task, instance, function, entrance));
        entrance->is_requested = true;
        function->waiting_jobs++;
        workers_add(instance->engine, task);
    }
    return NULL;
}

// ---- Choices ------------------------------------------------------------------------------------

wm_error *choose_for_call(Instance *instance, Function *function, const wm_code **code) {
    const Options *options = &instance->engine->options;
    if (function->translation == UNTRANSLATED) {
        translate(instance, function);
    }
    if (function->translation == UNSUPPORTED) {
        return compile_now(instance, function, &function->start, code);
    }
    if (options->switches_now != NULL) {
        return options->switches_now(false)
                   ? compile_now(instance, function, &function->start, code)
                   : NULL;
    }
    *code = function->start.code;
    return ++function->heat >= options->hot ? compile_later(instance, function, &function->start)
                                            : NULL;
}

// Turns make the function hot for its next call. Only a call that has turned often by itself is
// worth code that starts in its middle.
wm_error *choose_for_turn(Instance *instance, Function *function, Entrance *loop, uint64_t *turns,
                          const wm_code **code) {
    const Options *options = &instance->engine->options;
    // The interpreter's frame stays below a call that is taken over. A cycle of tail calls would
    // pile those up, unless it finds the whole function compiled when it comes round again.
    bool needs_start = function->has_tail_calls && function->start.code == NULL;
    if (options->switches_now != NULL) {
        if (!options->switches_now(true)) {
            return NULL;
        }
        TRY(needs_start ? compile_now(instance, function, &function->start, &(const wm_code *){0})
                        : NULL);
        return compile_now(instance, function, loop, code);
    }
    function->heat++;
    *code = loop->code;
    // One job at a time, since the call may have left this loop before its code is ready.
    if (++*turns < options->hot || function->waiting_jobs > 0) {
        return NULL;
    }
    *turns = 0;
    return compile_later(instance, function, needs_start ? &function->start : loop);
}
