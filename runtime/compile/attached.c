// Code for attached instances: lazy code, where the other engine decides what is compiled and when.
#include "runtime/compile/compiled.h"
#include "runtime/compile/workers.h"

CompiledModule *compiled_module_for_attaching(const CompiledModule *validated,
                                              const void *first_call, Error *error) {
    CompileSettings settings = validated->settings;
    settings.options.is_attached = true;
    settings.options.debug_info = false;
    settings.options.recording = NULL;
    settings.first_call = first_call;
    settings.jobs = 1;
    CompiledModule *compiled = compiled_module_allocate(&settings, error);
    if (compiled == NULL) {
        return NULL;
    }
    compiled->binary = validated->binary;
    compiled->module = validated->module;
    compiled->body_bytes = validated->body_bytes;
    if (!compiled_module_try(compiled, prepare_pipeline, error)) {
        compiled_module_free(compiled);
        return NULL;
    }
    return compiled;
}

typedef struct OneFunction {
    const Pipeline *pipeline;
    uint32_t function;
    Guidance *guidance;
    FunctionCode *code;
} OneFunction;

static void compile_one_task(void *context, Worker *worker, uint32_t task) {
    (void)task;
    OneFunction *one = context;
    worker->compilation.guidance = one->guidance;
    worker->compilation.calls_through_slots = true;
    pipeline_run(one->pipeline, &worker->arena, one->function, &worker->compilation);
    one->code = function_code_move(&worker->compilation.code, &worker->error);
}

FunctionCode *compiled_module_compile_function(const CompiledModule *compiled, uint32_t function,
                                               Guidance *guidance, const atomic_bool *cancel,
                                               Error *error) {
    OneFunction one = {&compiled->pipeline, function, guidance, NULL};
    Supervisor supervisor;
    supervisor_init(&supervisor, compiled->settings.limits, cancel);
    Tasks tasks = {.count = 1, .run = compile_one_task, .context = &one, .supervisor = &supervisor};
    return run_tasks(&tasks, 1, error) ? one.code : NULL;
}

bool compiled_module_open(CompiledModule *compiled, Error *error) {
    if (compiled->has_code) {
        return true;
    }
    if (compiled->settings.options.target != host_target()) {
        return error_set(error, ERROR_UNSUPPORTED, "the code is for another machine");
    }
    // This adds a fork guard, so no lock may be held. Threads that race each open one.
    LazyCode *lazy = lazy_code_new(compiled, error);
    if (lazy == NULL) {
        return false;
    }
    lock_acquire(&process_lock);
    if (!compiled->has_code) {
        SWAP(compiled->lazy, lazy);
        compiled->has_code = true;
    }
    lock_release(&process_lock);
    lazy_code_free(lazy);
    return true;
}

const void *compiled_module_install(CompiledModule *compiled, uint32_t function,
                                    const FunctionCode *code, bool starts_at_loop, Error *error) {
    return lazy_code_install(compiled->lazy, function, code, starts_at_loop, error);
}

const void *compiled_module_installed(const CompiledModule *compiled, uint32_t function) {
    const LazyImage *image = lazy_code_image(compiled->lazy);
    uint32_t index = function - image->first_function;
    return lazy_image_is_enabled(image, index) ? lazy_image_entry(image, index) : NULL;
}
