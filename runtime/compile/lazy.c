// Compiles each function when it is first called, while idle cores compile ahead.
//
// Every first call arrives here, also that of a function which is ready. So the forecast learns
// what the guest really runs. Here functions are counted from the first that has a body.
#include "runtime/compile/compiled.h"

#include <stdlib.h>

#include "runtime/compile/forecast.h"
#include "runtime/compile/workers.h"

enum {
    MOST_THREADS_AHEAD = 7,          // more would mostly find no guess to follow
    LEAST_BYTES_AHEAD = 8 << 10,     // of the module, for each thread
    MILLISECONDS_TO_SETTLE = 1000,   // without a first call
    MILLISECONDS_BETWEEN_POLLS = 10, // of a caller that waits for another thread
};

typedef enum Progress {
    UNTOUCHED,
    COMPILING,
    COMPILED,
} Progress;

typedef struct FunctionState {
    Progress progress;
    bool has_failed;    // so it is left until it is called
    uint32_t start;     // once it is compiled
    CalleeList callees; // once it is lowered
} FunctionState;

struct LazyCode {
    const CompiledModule *compiled;
    ForkGuard fork_guard;
    LazyImage image;
    size_t arena_size;
    atomic_bool is_closing;

    Lock lock;   // of the rest, and of changes to the image
    int process; // that the threads and the writable mapping belong to, or 0
    ConditionVariable has_compiled;
    ConditionVariable has_guesses;
    Arena arena;
    Error error;       // the arena's
    Arena spare_arena; // saves the next thread that demands a function from making one
    FunctionState *states;
    Forecast forecast;
    unsigned threads_to_start;
    unsigned thread_count;
    ThreadHandle threads[MOST_THREADS_AHEAD];
};

// A thread's work on one function after another.
typedef struct Job {
    LazyCode *lazy;
    uint32_t index;
    CalleeList callees;
    Worker worker;
    Supervisor supervisor; // of the worker's arena
} Job;

static void job_init(Job *job, LazyCode *lazy) {
    *job = (Job){
        .lazy = lazy,
        .worker.compilation = {.calls_through_slots = true},
    };
    error_init(&job->worker.error);
    arena_init(&job->worker.arena, &job->worker.error);
    supervisor_init(&job->supervisor, lazy->compiled->settings.limits, &lazy->is_closing);
}

static void run_pipeline(void *context) {
    Job *job = context;
    Worker *worker = &job->worker;
    arena_reset(&worker->arena);
    worker_expect(worker, job->lazy->arena_size, job->lazy->compiled->settings.uses_huge_pages);
    pipeline_run(&job->lazy->compiled->pipeline, &worker->arena,
                 job->lazy->image.first_function + job->index, &worker->compilation);
}

// ---- Under the lock -----------------------------------------------------------------------------

static void guess_callees(void *context) {
    const Job *job = context;
    LazyCode *lazy = job->lazy;
    forecast_add_callees(&lazy->forecast, job->index, lazy->states[job->index].callees);
    condition_wake_all(&lazy->has_guesses);
}

static void keep_callees(void *context) {
    const Job *job = context;
    LazyCode *lazy = job->lazy;
    lazy->states[job->index].callees = (CalleeList){
        arena_copy(&lazy->arena, job->callees.items, job->callees.count, sizeof(Callee)),
        job->callees.count,
    };
    guess_callees(context);
    condition_wake_all(&lazy->has_compiled); // whoever waits for this function can help now
}

// Takes the lock. The callees are known after lowering, and other threads can start on them then.
static void observe_stage(const Compilation *compilation, Stage stage) {
    Job *job = compilation->observer;
    LazyCode *lazy = job->lazy;
    if (stage != STAGE_LOWER || compilation->path == PATH_PLAIN) {
        return;
    }
    job->callees = list_callees(&job->worker.arena, compilation->ssa, lazy->image.first_function);
    lock_acquire(&lazy->lock);
    (void)error_catch(&lazy->error, keep_callees, job); // guesses can be done without
    lock_release(&lazy->lock);
}

static void confirm(void *context) {
    const Job *job = context;
    forecast_confirm(&job->lazy->forecast, job->index);
    forecast_add_neighbours(&job->lazy->forecast, job->index);
    guess_callees(context);
}

static void add_function(void *context) {
    const Job *job = context;
    LazyCode *lazy = job->lazy;
    lazy->states[job->index].start =
        lazy_image_add(&lazy->image, job->index, &job->worker.compilation.code, false, move_code);
}

// Lets go of the lock meanwhile. A function that fails is tried again when it is next called.
static bool compile(Job *job, uint32_t index, bool is_ahead) {
    LazyCode *lazy = job->lazy;
    job->worker.compilation.is_ahead = is_ahead;
    job->worker.compilation.observe = observe_stage;
    job->worker.compilation.observer = job;
    job->index = index;
    lazy->states[index].progress = COMPILING;
    lock_release(&lazy->lock);
    bool succeeded = error_catch(&job->worker.error, run_pipeline, job);
    lock_acquire(&lazy->lock);
    if (succeeded && !error_catch(&lazy->error, add_function, job)) {
        error_copy(&job->worker.error, &lazy->error);
        succeeded = false;
    }
    lazy->states[index].progress = succeeded ? COMPILED : UNTOUCHED;
    lazy->states[index].has_failed = !succeeded;
    condition_wake_all(&lazy->has_compiled);
    return succeeded;
}

// False if there is no guess to follow.
static bool compile_guess(Job *job, uint32_t size_limit) {
    uint32_t index = 0;
    while (forecast_take(&job->lazy->forecast, size_limit, &index)) {
        const FunctionState *state = &job->lazy->states[index];
        if (state->progress == UNTOUCHED && !state->has_failed) {
            (void)compile(job, index, true); // a failure matters only if the function is called
            return true;
        }
    }
    return false;
}

// Waits for a guess. Once the guest seems to have settled, the memory for compiling is given back.
static void rest(Job *job) {
    LazyCode *lazy = job->lazy;
    if (job->worker.arena.chunk == NULL && lazy->spare_arena.chunk == NULL) {
        condition_wait(&lazy->has_guesses, &lazy->lock);
        return;
    }
    if (!condition_wait_for(&lazy->has_guesses, &lazy->lock, MILLISECONDS_TO_SETTLE)) {
        arena_free(&job->worker.arena);
        arena_free(&lazy->spare_arena);
    }
}

static void *compile_ahead(void *context) {
    LazyCode *lazy = context;
    Job job;
    job_init(&job, lazy);
    arena_watch(&job.worker.arena, &job.supervisor.watcher);
    lock_acquire(&lazy->lock);
    while (!lazy->is_closing) {
        job.supervisor.start = monotonic_time();
        if (!compile_guess(&job, UINT32_MAX)) {
            rest(&job);
        }
    }
    lock_release(&lazy->lock);
    arena_free(&job.worker.arena);
    return NULL;
}

// Threads that cannot be started are done without.
static void start_threads(LazyCode *lazy) {
    for (; lazy->threads_to_start > 0; lazy->threads_to_start--) {
        lazy->thread_count += thread_start(&lazy->threads[lazy->thread_count], compile_ahead, lazy);
    }
}

// A process id alone would not tell: a descendant may get that of a parent which has ended.
static void note_fork(ForkGuard *guard) {
    CONTAINER_OF(guard, LazyCode, fork_guard)->process = 0;
}

// In the child of a fork, forgets the other threads and what they were compiling. This waits until
// the child uses the module, since most children never do.
static void take_over(LazyCode *lazy) {
    if (lazy->process == process_id()) {
        return;
    }
    lazy->process = process_id();
    lazy->has_compiled = (ConditionVariable){0};
    lazy->has_guesses = (ConditionVariable){0};
    lazy->threads_to_start += lazy->thread_count;
    lazy->thread_count = 0;
    for (uint32_t index = 0; index < lazy->image.count; index++) {
        if (lazy->states[index].progress == COMPILING) {
            lazy->states[index].progress = UNTOUCHED;
        }
    }
    code_space_inherit(&lazy->image.space);
}

static void poll_supervisor(void *context) {
    const Job *job = context;
    arena_poll(&job->worker.arena);
}

static bool enable(Job *job, uint32_t index) {
    LazyCode *lazy = job->lazy;
    const FunctionState *state = &lazy->states[index];
    job->index = index;
    (void)error_catch(&lazy->error, confirm, job); // guesses can be done without
    while (state->progress == COMPILING) {
        // A larger guess would keep this thread busy long after the function is ready.
        if (!compile_guess(job, lazy->forecast.functions[index].body_size)) {
            condition_wait_for(&lazy->has_compiled, &lazy->lock, MILLISECONDS_BETWEEN_POLLS);
        }
        if (state->progress != COMPILED && !error_catch(&job->worker.error, poll_supervisor, job)) {
            return false;
        }
    }
    if (state->progress != COMPILED && !compile(job, index, false)) {
        return false;
    }
    lazy_image_enable(&lazy->image, index, state->start);
    return true;
}

// ---- The module's side --------------------------------------------------------------------------

const void *lazy_code_demand(LazyCode *lazy, uint32_t function,
                             const _Atomic(uint8_t) *interruptions, Error *error) {
    uint32_t index = function - lazy->image.first_function;
    if (lazy_image_is_enabled(&lazy->image, index)) {
        return lazy_image_entry(&lazy->image, index);
    }
    Job job;
    job_init(&job, lazy);
    lock_acquire(&lazy->lock);
    take_over(lazy);
    start_threads(lazy);
    SWAP(job.worker.arena, lazy->spare_arena);
    job.worker.arena.error = &job.worker.error;
    job.supervisor.interruptions = interruptions;
    arena_watch(&job.worker.arena, &job.supervisor.watcher);
    bool succeeded = enable(&job, index);
    arena_watch(&job.worker.arena, NULL);
    if (!succeeded) {
        arena_free(&job.worker.arena); // it may be over the next call's limit too
    }
    SWAP(job.worker.arena, lazy->spare_arena);
    lock_release(&lazy->lock);
    arena_free(&job.worker.arena);
    if (!succeeded) {
        error_copy(error, &job.worker.error);
        return NULL;
    }
    return lazy_image_entry(&lazy->image, index);
}

typedef struct Addition {
    LazyImage *image;
    uint32_t index;
    const FunctionCode *code;
    bool starts_at_loop;
    const void *address;
} Addition;

// The host keeps what it installs.
static void copy_code(uint8_t *to, Bytes code) {
    memcpy(to, code.data, code.size);
}

static void add_and_enable(void *context) {
    Addition *addition = context;
    LazyImage *image = addition->image;
    uint32_t start =
        lazy_image_add(image, addition->index, addition->code, addition->starts_at_loop, copy_code);
    if (!addition->starts_at_loop) {
        lazy_image_enable(image, addition->index, start);
    }
    addition->address = image->space.span.base + start;
}

const void *lazy_code_install(LazyCode *lazy, uint32_t function, const FunctionCode *code,
                              bool starts_at_loop, Error *error) {
    Addition addition = {&lazy->image, function - lazy->image.first_function, code, starts_at_loop,
                         NULL};
    lock_acquire(&lazy->lock);
    take_over(lazy);
    if (!error_catch(&lazy->error, add_and_enable, &addition)) {
        error_copy(error, &lazy->error);
    }
    lock_release(&lazy->lock);
    return addition.address;
}

static void prepare(void *context) {
    LazyCode *lazy = context;
    const CompiledModule *compiled = lazy->compiled;
    const Module *module = compiled->module;
    uint32_t first = first_defined_function(module);
    uint32_t count = defined_function_count(module);
    lazy->states = ARENA_ZEROS(&lazy->arena, FunctionState, count);
    forecast_init(&lazy->forecast, &lazy->arena, count > 0 ? &module->functions[first] : NULL,
                  count);
    for (uint32_t left = module->hints.needed_count; left > 0; left--) {
        forecast_add_needed(&lazy->forecast, module->hints.needed[left - 1] - first);
    }
    size_t room = lazy_image_ample_room(count, compiled->body_bytes);
    if (room == 0 && compiled->settings.options.is_attached) {
        room = lazy_image_scarce_room(count, compiled->body_bytes);
    }
    if (room == 0 || !lazy_image_open(&lazy->image, &lazy->arena, first, count, room,
                                      compiled->settings.first_call)) {
        error_raise(&lazy->error, ERROR_SYSTEM,
                    "cannot map code that can be added to while it runs");
    }
}

LazyCode *lazy_code_new(const CompiledModule *compiled, Error *error) {
    LazyCode *lazy = malloc(sizeof *lazy);
    if (lazy == NULL) {
        error_set(error, ERROR_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    unsigned cores = threads_for(compiled->settings.jobs, compiled->body_bytes, LEAST_BYTES_AHEAD);
    *lazy = (LazyCode){
        .compiled = compiled,
        .process = process_id(),
        .arena_size = compiled_module_arena_size(compiled, cores),
        .threads_to_start = MIN(cores - 1, MOST_THREADS_AHEAD), // one core is the guest's
    };
    fork_guard_add(&lazy->fork_guard, &lazy->lock, note_fork);
    error_init(&lazy->error);
    arena_init(&lazy->arena, &lazy->error);
    if (!error_catch(&lazy->error, prepare, lazy)) {
        error_copy(error, &lazy->error);
        lazy_code_free(lazy);
        return NULL;
    }
    return lazy;
}

static void end_threads(LazyCode *lazy) {
    lazy->is_closing = true;
    lock_acquire(&lazy->lock);
    take_over(lazy);
    condition_wake_all(&lazy->has_guesses);
    lock_release(&lazy->lock);
    for (unsigned index = 0; index < lazy->thread_count; index++) {
        thread_join(lazy->threads[index]);
    }
}

void lazy_code_free(LazyCode *lazy) {
    if (lazy == NULL) {
        return;
    }
    end_threads(lazy);
    fork_guard_remove(&lazy->fork_guard);
    lazy_image_close(&lazy->image);
    arena_free(&lazy->arena);
    arena_free(&lazy->spare_arena);
    free(lazy);
}

const LazyImage *lazy_code_image(const LazyCode *lazy) {
    return &lazy->image;
}
