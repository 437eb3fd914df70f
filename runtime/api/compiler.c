// The compiler as a tier of another engine: a module with no code yet, and jobs that compile one
// function each, on the host's own threads.
#include "runtime/api/compiler.h"

#include <stdlib.h>

#include "runtime/instance/failure.h"
#include "runtime/platform/stubs.h"

struct wm_job {
    wm_module *module;
    uint32_t function;
    atomic_bool is_cancelled;
    Guidance guidance;
    Count counts[];
};

static wm_error *describe_items(wm_compiler *compiler) {
    const wm_module *module = compiler->module;
    for (ExternKind kind = EXTERN_TABLE; kind < EXTERN_KIND_COUNT; kind++) {
        uint32_t count = module_item_count(module->decoded, kind);
        compiler->types[kind] = malloc(MAX(count, 1) * sizeof(wm_extern_type));
        if (compiler->types[kind] == NULL) {
            return failure_out_of_memory();
        }
        for (uint32_t index = 0; index < count; index++) {
            compiler->types[kind][index] = module_extern_type(module, kind, index);
        }
    }
    return NULL;
}

static wm_error *prepare_attaching(wm_module *module) {
    Error failure;
    error_init(&failure);
    CompiledModule *compiled =
        compiled_module_for_attaching(module->compiled, stub_first_call, &failure);
    wm_error *error = module_adopt(module->engine, compiled, &failure, &module->attached);
    if (error == NULL) {
        module->attached->origin = module;
    }
    return error;
}

wm_error *wm_compiler_new(wm_engine *engine, const void *bytes, size_t size,
                          wm_compiler **compiler) {
    wm_compiler *result = malloc(sizeof *result);
    Bytes binary = result == NULL ? (Bytes){0} : copy_binary(bytes, size);
    if (binary.data == NULL) {
        free(result);
        return failure_out_of_memory();
    }
    *result = (wm_compiler){0};
    fork_guard_add(&result->fork_guard, &result->finishing, NULL);
    Error failure;
    error_init(&failure);
    CompiledModule *compiled = compiled_module_validate(&engine->settings, binary, &failure);
    wm_error *error = module_adopt(engine, compiled, &failure, &result->module);
    if (error == NULL) {
        error = prepare_attaching(result->module);
    }
    if (error == NULL) {
        error = describe_items(result);
    }
    if (error != NULL) {
        wm_compiler_free(result);
        return error;
    }
    *compiler = result;
    return NULL;
}

void wm_compiler_free(wm_compiler *compiler) {
    if (compiler != NULL) {
        fork_guard_remove(&compiler->fork_guard);
        wm_module_free(compiler->module);
        for (ExternKind kind = 0; kind < EXTERN_KIND_COUNT; kind++) {
            free(compiler->types[kind]);
        }
        free(compiler);
    }
}

uint32_t wm_compiler_first_function(const wm_compiler *compiler) {
    return compiler->module->decoded->imported[EXTERN_FUNCTION];
}

uint32_t wm_compiler_function_count(const wm_compiler *compiler) {
    return compiler->module->decoded->function_count;
}

wm_module *wm_compiler_module(const wm_compiler *compiler) {
    return compiler->module;
}

const wm_extern_type *wm_compiler_type(const wm_compiler *compiler, wm_extern_kind kind,
                                       uint32_t index) {
    const wm_module *module = compiler->module;
    if ((unsigned)kind >= EXTERN_KIND_COUNT ||
        index >= module_item_count(module->decoded, (ExternKind)kind)) {
        return NULL;
    }
    return kind == WM_EXTERN_FUNC
               ? &module->types[module->decoded->functions[index].type]->as_extern
               : &compiler->types[kind][index];
}

void wm_compiler_cancel(wm_compiler *compiler) {
    compiler->is_cancelled = true;
}

static wm_error *cancellation(void) {
    return failure_new(WM_ERROR_CANCELLED, "the compilation was cancelled");
}

wm_error *wm_compiler_finish(wm_compiler *compiler, wm_module **module) {
    if (compiler->is_cancelled) {
        return cancellation();
    }
    Error error;
    error_init(&error);
    lock_acquire(&compiler->finishing);
    bool is_finished =
        compiler->is_finished ||
        compiled_module_compile(compiler->module->compiled, &compiler->is_cancelled, &error);
    compiler->is_finished = is_finished;
    lock_release(&compiler->finishing);
    if (!is_finished) {
        return failure_from_error(&error);
    }
    *module = wm_module_copy(compiler->module);
    return NULL;
}

// ---- Jobs ---------------------------------------------------------------------------------------

static wm_error *check_function(const wm_compiler *compiler, uint32_t function) {
    if (function < wm_compiler_first_function(compiler) ||
        function >= wm_compiler_function_count(compiler)) {
        return failure_new(WM_ERROR_ARGUMENT, "function %u has no body in this module", function);
    }
    return NULL;
}

static wm_error *compile(wm_module *module, uint32_t function, Guidance guidance,
                         const atomic_bool *cancel, wm_code **code) {
    if (*cancel) {
        return cancellation();
    }
    Error error;
    error_init(&error);
    FunctionCode *compiled = compiled_module_compile_function(module->attached->compiled, function,
                                                              &guidance, cancel, &error);
    if (compiled != NULL) {
        return code_new(module, function, &guidance, compiled, code);
    }
    // The module is valid, so the fault is in the choice of the loop.
    return error.code == ERROR_INVALID ? failure_new(WM_ERROR_ARGUMENT, "%s", error.message)
                                       : failure_from_error(&error);
}

wm_error *wm_compiler_compile(wm_compiler *compiler, uint32_t function, wm_code **code) {
    wm_error *error = check_function(compiler, function);
    return error != NULL
               ? error
               : compile(compiler->module, function, (Guidance){0}, &compiler->is_cancelled, code);
}

enum {
    HOT_CALL_DIVISOR = 16 // a hot call has this share of a job's highest count
};

static int compare_counts(const void *left, const void *right) {
    const Count *first = left;
    const Count *second = right;
    uint64_t first_key = (uint64_t)first->offset << 32 | first->target;
    uint64_t second_key = (uint64_t)second->offset << 32 | second->target;
    return (first_key > second_key) - (first_key < second_key);
}

wm_error *wm_job_new(wm_compiler *compiler, uint32_t function, size_t loop, const wm_count *counts,
                     size_t count, wm_job **job) {
    wm_error *error = check_function(compiler, function);
    if (error != NULL) {
        return error;
    }
    const Function *body = &compiler->module->decoded->functions[function];
    if (loop != WM_NO_OFFSET && loop - body->body_offset >= body->body_size) {
        return failure_new(WM_ERROR_ARGUMENT, "offset %zu is outside function %u", loop, function);
    }
    wm_job *result = count > UINT32_MAX ? NULL : malloc(sizeof *result + count * sizeof(Count));
    if (result == NULL) {
        return failure_out_of_memory();
    }
    *result = (wm_job){
        .module = module_hold(compiler->module),
        .function = function,
        .guidance = {.loop = loop == WM_NO_OFFSET ? 0 : (uint32_t)loop,
                     .counts = {result->counts, (uint32_t)count, 0}},
    };
    for (size_t index = 0; index < count; index++) {
        wm_count row = counts[index];
        result->counts[index] = (Count){row.offset, row.target, row.count};
        result->guidance.counts.hot_call =
            MAX(result->guidance.counts.hot_call, row.count / HOT_CALL_DIVISOR);
    }
    qsort(result->counts, count, sizeof(Count), compare_counts);
    *job = result;
    return NULL;
}

void wm_job_free(wm_job *job) {
    if (job != NULL) {
        module_release(job->module);
        free(job);
    }
}

wm_error *wm_job_compile(wm_job *job, wm_code **code) {
    return compile(job->module, job->function, job->guidance, &job->is_cancelled, code);
}

void wm_job_cancel(wm_job *job) {
    job->is_cancelled = true;
}
