// Compiles every function of a module, on several threads, into one linked image.
//
// Functions are linked in a fixed order, whoever finishes first, so the image is the same for any
// number of threads. One that is ready early waits in a block of its own. All others
// go straight from a worker's arena into the image.
#include "runtime/compile/compiled.h"

#include <stdlib.h>

#include "runtime/compile/workers.h"

enum {
    // Starting and joining a thread takes about as long as compiling a tenth of this.
    LEAST_BYTES_TO_COMPILE = 4 << 10,
    // A function with more than this fraction of the module's bytes is started before the others.
    // Met last, it would leave the other threads idle.
    LARGE_FUNCTION_FRACTION = 64,
};

typedef struct Build {
    const CompiledModule *compiled;
    Supervisor *supervisor;
    LinkedCode *linked;
    Arena scratch;
    Error error; // of both arenas
    uint32_t
        *linking;    // the functions in the order of their code, counted from the first with a body
    uint32_t *order; // places in that list, as they are started

    Lock lock; // of the rest, of `linked` and of both arenas
    Linker linker;
    FunctionCode **waiting;
    const FunctionCode *next; // the one being delivered
    uint32_t next_index;
} Build;

static void make_room(Build *build, const FunctionCode *next) {
    if (!code_pages_grow(&build->linked->pages, linker_room(&build->linker, next))) {
        error_raise(&build->error, ERROR_OUT_OF_MEMORY, "out of memory");
    }
}

// Links the function whose turn it is, and those that were waiting for it.
static void link_ready(void *context) {
    Build *build = context;
    Linker *linker = &build->linker;
    for (const FunctionCode *code = build->next; code != NULL;) {
        uint32_t index = linker->order.count;
        make_room(build, code);
        move_code(linker_add(linker, build->linked->pages.base, build->linking[index], code),
                  code->bytes);
        free(build->waiting[index]);
        build->waiting[index] = NULL;
        code = build->waiting[index + 1];
    }
}

// Runs under the lock, so it cannot raise on the worker's error.
static void deliver(void *context) {
    Build *build = context;
    supervisor_charge(build->supervisor, build->next->bytes.size, &build->error);
    if (build->next_index == build->linker.order.count) {
        link_ready(build);
    } else {
        build->waiting[build->next_index] = function_code_move(build->next, &build->error);
    }
}

static void compile_task(void *context, Worker *worker, uint32_t task) {
    Build *build = context;
    const CompiledModule *compiled = build->compiled;
    uint32_t index = build->order[task];
    worker->compilation.is_timed = compiled->settings.stats;
    pipeline_run(&compiled->pipeline, &worker->arena,
                 first_defined_function(compiled->module) + build->linking[index],
                 &worker->compilation);

    lock_acquire(&build->lock);
    build->next = &worker->compilation.code;
    build->next_index = index;
    bool delivered = build->error.code == ERROR_NONE && error_catch(&build->error, deliver, build);
    if (!delivered) {
        error_copy(&worker->error, &build->error);
    }
    lock_release(&build->lock);
    if (!delivered) {
        error_propagate(&worker->error);
    }
}

// Those that the hints name come first, the hottest together, which saves misses of the caches and
// the TLB. The others go by their indices.
static uint32_t *order_of_code(Arena *arena, const Module *module) {
    uint32_t first = first_defined_function(module);
    uint32_t count = defined_function_count(module);
    uint32_t *order = ARENA_ARRAY(arena, uint32_t, count);
    bool *is_hinted = ARENA_ZEROS(arena, bool, count);
    uint32_t placed = 0;
    for (; placed < module->hints.needed_count; placed++) {
        order[placed] = module->hints.hottest[placed] - first;
        is_hinted[order[placed]] = true;
    }
    for (uint32_t index = 0; index < count; index++) {
        if (!is_hinted[index]) {
            order[placed++] = index;
        }
    }
    return order;
}

static void prepare(void *context) {
    Build *build = context;
    const Module *module = build->compiled->module;
    uint32_t first = first_defined_function(module);
    uint32_t count = defined_function_count(module);
    linker_init(&build->linker, &build->linked->arena, &build->scratch,
                build->compiled->settings.options.target, first, count);
    if (build->compiled->pipeline.debug != NULL) {
        debug_sections_open(&build->linker.debug, &build->linked->arena,
                            build->compiled->pipeline.debug);
    }
    build->linking = order_of_code(&build->scratch, module);
    build->order = ARENA_ARRAY(&build->scratch, uint32_t, count);
    build->waiting = ARENA_ZEROS(&build->scratch, FunctionCode *, count + 1);

    uint64_t large = build->compiled->body_bytes / LARGE_FUNCTION_FRACTION;
    uint32_t *next = build->order;
    for (uint32_t index = 0; index < count; index++) {
        if (module->functions[first + build->linking[index]].body_size > large) {
            *next++ = index;
        }
    }
    for (uint32_t index = 0; index < count; index++) {
        if (module->functions[first + build->linking[index]].body_size <= large) {
            *next++ = index;
        }
    }
}

static void finish(void *context) {
    Build *build = context;
    make_room(build, NULL);
    build->linked->image = linker_finish(&build->linker, build->linked->pages.base);
    code_pages_trim(&build->linked->pages, build->linked->image.code.size);
}

static bool run_build(Build *build, CompileStats *stats, Error *error) {
    const CompiledModule *compiled = build->compiled;
    stats->totals = (PipelineTotals){0};
    stats->threads =
        threads_for(compiled->settings.jobs, compiled->body_bytes, LEAST_BYTES_TO_COMPILE);
    Tasks tasks = {
        .count = defined_function_count(compiled->module),
        .run = compile_task,
        .context = build,
        .arena_size = compiled_module_arena_size(compiled, stats->threads),
        .uses_huge_pages = compiled->settings.uses_huge_pages,
        .supervisor = build->supervisor,
        .totals = &stats->totals,
    };
    if (error_catch(&build->error, prepare, build)) {
        if (!run_tasks(&tasks, stats->threads, error)) {
            return false;
        }
        if (error_catch(&build->error, finish, build)) {
            return true;
        }
    }
    error_copy(error, &build->error);
    return false;
}

bool compile_eagerly(const CompiledModule *compiled, Supervisor *supervisor, LinkedCode *linked,
                     CompileStats *stats, Error *error) {
    uint64_t start = monotonic_time();
    Build build = {.compiled = compiled, .supervisor = supervisor, .linked = linked};
    *linked = (LinkedCode){0};
    error_init(&build.error);
    arena_init(&build.scratch, &build.error);
    arena_init(&linked->arena, &build.error);
    arena_watch(&build.scratch, &supervisor->watcher);
    arena_watch(&linked->arena, &supervisor->watcher);

    bool succeeded = run_build(&build, stats, error);
    arena_watch(&linked->arena, NULL);
    if (!succeeded) {
        for (uint32_t index = 0; build.waiting != NULL && index < build.linker.function_count;
             index++) {
            free(build.waiting[index]);
        }
        linked_code_free(linked);
    }
    linked->arena.error = NULL;
    arena_free(&build.scratch);
    stats->compile_nanoseconds = monotonic_time() - start;
    return succeeded;
}

void linked_code_free(LinkedCode *linked) {
    pages_release(linked->pages);
    arena_free(&linked->arena);
    *linked = (LinkedCode){0};
}
