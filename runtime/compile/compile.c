// The life of a compiled module: decoding, validation, getting its code, and questions about it.
#include "runtime/compile/compiled.h"

#include <errno.h>
#include <stdlib.h>

#include "decode/decode.h"
#include "runtime/compile/budget.h"
#include "runtime/compile/workers.h"

enum {
    // Starting and joining a thread takes about as long as validating a fifth of this.
    LEAST_BYTES_TO_VALIDATE = 64 << 10,
    ARENA_BYTES_PER_BODY_BYTE = 512, // few functions need more
    // Over all threads. More saves page faults on large functions, and raises the peak.
    KEPT_BY_ALL_THREADS = 64 << 20,
};

CompiledModule *compiled_module_allocate(const CompileSettings *settings, Error *error) {
    CompiledModule *compiled = calloc(1, sizeof *compiled);
    if (compiled == NULL) {
        error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    compiled->settings = *settings;
    compiled->stats_text = "";
    error_init(&compiled->error);
    arena_init(&compiled->arena, &compiled->error);
    return compiled;
}

void shared_pages_release(SharedPages *shared) {
    if (shared != NULL && atomic_fetch_sub(&shared->holders, 1) == 1) {
        pages_release(shared->pages);
        free(shared->block);
        arena_free(&shared->arena);
        free(shared);
    }
}

void binary_release(Bytes binary, SharedPages *home) {
    if (home == NULL) {
        free((void *)binary.data);
    }
    shared_pages_release(home);
}

void compiled_module_free(CompiledModule *compiled) {
    if (compiled == NULL) {
        return;
    }
    debugger_remove_code(compiled->debugger_entry);
    source_lines_free(compiled->lines);
    lazy_code_free(compiled->lazy);
    linked_code_free(&compiled->linked);
    recording_free(compiled->recording);
    arena_free(&compiled->arena);
    pages_release(compiled->file);
    shared_pages_release(compiled->shared_file);
    free(compiled->block);
    free(compiled);
}

bool compiled_module_try(CompiledModule *compiled, void (*body)(void *compiled), Error *error) {
    if (error_catch(&compiled->error, body, compiled)) {
        return true;
    }
    error_copy(error, &compiled->error);
    return false;
}

// ---- Decoding and validation --------------------------------------------------------------------

static void decode_binary(void *context) {
    CompiledModule *compiled = context;
    const SharedPages *home = compiled->shared_file;
    uint32_t number = home != NULL ? find_shared_module(home, compiled->binary.data) : NO_INDEX;
    compiled->module = number != NO_INDEX ? home->modules[number]
                                          : decode_module(&compiled->arena, compiled->binary,
                                                          compiled->settings.disabled_features);
    const Module *module = compiled->module;
    for (uint32_t index = first_defined_function(module); index < module->function_count; index++) {
        compiled->body_bytes += module->functions[index].body_size;
        compiled->largest_body = MAX(compiled->largest_body, module->functions[index].body_size);
    }
}

size_t compiled_module_arena_size(const CompiledModule *compiled, unsigned threads) {
    if (compiled->settings.limits.bytes != 0) {
        return 0; // it would count, used or not
    }
    return MIN((size_t)compiled->largest_body * ARENA_BYTES_PER_BODY_BYTE,
               MIN(KEPT_BY_ALL_THREADS / threads, MOST_KEPT_BYTES));
}

bool compiled_module_decode(CompiledModule *compiled, Bytes binary, Error *error) {
    uint64_t start = monotonic_time();
    compiled->binary = binary;
    bool decoded = compiled_module_try(compiled, decode_binary, error);
    compiled->stats.decode_nanoseconds = monotonic_time() - start;
    return decoded;
}

static void validate_task(void *context, Worker *worker, uint32_t task) {
    const Module *module = context;
    validate_function(&worker->arena, module, first_defined_function(module) + task);
}

// Counting code follows no hints, so that what is recorded does not depend on earlier recordings.
static void prepare_hints(void *context) {
    CompiledModule *compiled = context;
    CompileSettings *settings = &compiled->settings;
    if (!settings->records_hints) {
        decode_hints(&compiled->arena, compiled->module);
    } else if (settings->options.recording == NULL) {
        compiled->recording = recording_new(compiled->module, compiled->body_bytes);
        settings->options.recording = compiled->recording;
        if (compiled->recording == NULL) {
            error_raise(&compiled->error, ERROR_OUT_OF_MEMORY, "out of memory");
        }
    }
}

void prepare_pipeline(void *context) {
    CompiledModule *compiled = context;
    pipeline_init(&compiled->pipeline, &compiled->arena, compiled->module,
                  &compiled->settings.options);
}

bool compiled_module_validate_bodies(CompiledModule *compiled, Supervisor *supervisor,
                                     Error *error) {
    uint64_t start = monotonic_time();
    Tasks tasks = {
        .count = defined_function_count(compiled->module),
        .run = validate_task,
        .context = compiled->module,
        .supervisor = supervisor,
    };
    unsigned threads =
        threads_for(compiled->settings.jobs, compiled->body_bytes, LEAST_BYTES_TO_VALIDATE);
    compiled->module->bodies_are_valid = run_tasks(&tasks, threads, error);
    compiled->stats.validate_nanoseconds = monotonic_time() - start;
    return compiled->module->bodies_are_valid;
}

CompiledModule *compiled_module_validate_under(const CompileSettings *settings, Bytes binary,
                                               SharedPages *home, Supervisor *supervisor,
                                               Error *error) {
    CompiledModule *compiled = compiled_module_allocate(settings, error);
    if (compiled == NULL) {
        binary_release(binary, home);
        return NULL;
    }
    compiled->shared_file = home;
    compiled->block = home == NULL ? (void *)binary.data : NULL;
    arena_watch(&compiled->arena, &supervisor->watcher);
    if (!compiled_module_decode(compiled, binary, error) ||
        !compiled_module_validate_bodies(compiled, supervisor, error) ||
        !compiled_module_try(compiled, prepare_hints, error) ||
        !compiled_module_try(compiled, prepare_pipeline, error)) {
        compiled_module_free(compiled);
        return NULL;
    }
    // The module outlives the supervisor, for which its memory goes on counting.
    arena_watch(&compiled->arena, NULL);
    supervisor->watcher.held += compiled->arena.held;
    return compiled;
}

CompiledModule *compiled_module_validate(const CompileSettings *settings, Bytes binary,
                                         Error *error) {
    Supervisor supervisor;
    supervisor_init(&supervisor, settings->limits, NULL);
    return compiled_module_validate_under(settings, binary, NULL, &supervisor, error);
}

// ---- Getting code -------------------------------------------------------------------------------

static bool tell_tools(CompiledModule *compiled, Error *error) {
    const CompileSettings *settings = &compiled->settings;
    const Image *image = &compiled->linked.image;
    if (settings->profile != PROFILE_NONE &&
        !profiler_add_code(settings->profile, settings->demangler, compiled->module, image,
                           error)) {
        return false;
    }
    if (image->debug.addresses.count == 0) {
        return true;
    }
    compiled->debugger_entry = debugger_add_code(compiled->module, image, error);
    return compiled->debugger_entry != NULL;
}

// Code is position-independent, so it may move to wherever the system lets it run.
static bool make_executable(LinkedCode *linked) {
    if (code_pages_publish(linked->image.code)) {
        return true;
    }
    Reservation copy;
    if (!code_pages_publish_copy(linked->image.code, &copy)) {
        return false;
    }
    pages_release(linked->pages);
    linked->pages = copy;
    linked->image.code.data = copy.base;
    return true;
}

bool compiled_module_publish(CompiledModule *compiled, Error *error) {
    const Image *image = &compiled->linked.image;
    if (compiled->settings.stats && !compiled_module_try(compiled, describe_stats, error)) {
        return false;
    }
    if (image->target == host_target() && !make_executable(&compiled->linked)) {
        return error_set(error, ERROR_SYSTEM, "cannot make code executable: %s", strerror(errno));
    }
    compiled->has_code = image->target != host_target() || tell_tools(compiled, error);
    return compiled->has_code;
}

// Each of these settings is about all of the code.
static bool may_be_lazy(const CompiledModule *compiled) {
    const CompileSettings *settings = &compiled->settings;
    return settings->first_call != NULL && settings->options.target == host_target() &&
           compiled->body_bytes > settings->eager_limit && !settings->stats &&
           !settings->options.debug_info && settings->profile == PROFILE_NONE &&
           settings->cache_folder == NULL;
}

static bool give_code(CompiledModule *compiled, Supervisor *supervisor, Error *error) {
    if (compiled->has_code) {
        return true;
    }
    if (may_be_lazy(compiled) && supervisor->cancel == NULL) {
        Error ignored; // the module is then compiled whole
        error_init(&ignored);
        compiled->lazy = lazy_code_new(compiled, &ignored);
        if (compiled->lazy != NULL) {
            compiled->has_code = true;
            return true;
        }
    }
    if (!compile_eagerly(compiled, supervisor, &compiled->linked, &compiled->stats, error)) {
        return false;
    }
    if (!compiled_module_publish(compiled, error)) {
        linked_code_free(&compiled->linked);
        return false;
    }
    return true;
}

bool compiled_module_compile(CompiledModule *compiled, const atomic_bool *cancel, Error *error) {
    Supervisor supervisor;
    supervisor_init(&supervisor, compiled->settings.limits, cancel);
    return give_code(compiled, &supervisor, error);
}

CompiledModule *compiled_module_new(const CompileSettings *settings, Bytes binary,
                                    SharedPages *home, Supervisor *supervisor, Error *error) {
    Supervisor own;
    if (supervisor == NULL) {
        supervisor = &own;
        supervisor_init(supervisor, settings->limits, NULL);
    }
    CompiledModule *compiled =
        compiled_module_validate_under(settings, binary, home, supervisor, error);
    if (compiled != NULL && !give_code(compiled, supervisor, error)) {
        compiled_module_free(compiled);
        return NULL;
    }
    return compiled;
}

// ---- Questions ----------------------------------------------------------------------------------

bool compiled_module_has_code(const CompiledModule *compiled) {
    return compiled->has_code;
}

const Module *compiled_module_module(const CompiledModule *compiled) {
    return compiled->module;
}

const CompileOptions *compiled_module_options(const CompiledModule *compiled) {
    return &compiled->settings.options;
}

const char *compiled_module_stats(const CompiledModule *compiled) {
    return compiled->stats_text;
}

const void *compiled_module_entry(const CompiledModule *compiled, uint32_t function) {
    if (compiled->lazy != NULL) {
        return lazy_image_entry(lazy_code_image(compiled->lazy),
                                function - first_defined_function(compiled->module));
    }
    const Image *image = &compiled->linked.image;
    return image->code.data + image->functions[function - image->first_function].start;
}

const void *compiled_module_demand(CompiledModule *compiled, uint32_t function,
                                   const _Atomic(uint8_t) *interruptions, Error *error) {
    return compiled->lazy != NULL ? lazy_code_demand(compiled->lazy, function, interruptions, error)
                                  : compiled_module_entry(compiled, function);
}

Bytes compiled_module_code(const CompiledModule *compiled) {
    if (compiled->lazy != NULL) {
        Reservation span = lazy_code_image(compiled->lazy)->space.span;
        return (Bytes){span.base, span.size};
    }
    return compiled->linked.image.code;
}

bool compiled_module_locate(const CompiledModule *compiled, uintptr_t address, CodePoint *point) {
    Bytes code = compiled_module_code(compiled);
    size_t offset = address - (uintptr_t)code.data;
    if (offset >= code.size) {
        return false;
    }
    return compiled->lazy != NULL
               ? lazy_image_locate(lazy_code_image(compiled->lazy), offset, point)
               : image_locate(&compiled->linked.image, offset, point);
}

Demangler *compiled_module_demangler(const CompiledModule *compiled) {
    return compiled->settings.demangler;
}
