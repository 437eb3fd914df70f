// Threads that compile and install hot functions while the guest runs on.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "tiered.h"

enum {
    MOST_WORKERS = 4
};

typedef struct Worker {
    Engine *engine;
    pthread_t thread;
    wm_job *job; // that it is compiling, or null
} Worker;

struct Workers {
    pthread_mutex_t lock; // of all that follows
    pthread_cond_t has_news;
    bool is_stopping;
    Task *tasks; // all there have been, in their order
    size_t task_count;
    size_t taken_count;
    size_t count;
    Worker workers[MOST_WORKERS];
};

wm_error *carry_out(Engine *engine, const Task *task) {
    wm_code *code = NULL;
    TRY(wm_job_compile(task->job, &code));
    wm_error *error = wm_code_install(code);
    if (error != NULL) {
        wm_code_free(code);
        return error;
    }
    task->entrance->code = code; // the interpreter sees it at the next call or turn
    if (task->entrance->loop == WM_NO_OFFSET) {
        engine->statistics.compiled_functions++;
    } else {
        engine->statistics.compiled_loops++;
    }
    return NULL;
}

static void *work(void *data) {
    Worker *worker = data;
    Workers *workers = worker->engine->workers;
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_stopping) {
        if (workers->taken_count == workers->task_count) {
            pthread_cond_wait(&workers->has_news, &workers->lock);
            continue;
        }
        Task task = workers->tasks[workers->taken_count++];
        worker->job = task.job;
        pthread_mutex_unlock(&workers->lock);

        // What fails to compile is interpreted for good.
        wm_error *error = carry_out(worker->engine, &task);
        worker->engine->statistics.failed_jobs +=
            error != NULL && wm_error_code(error) != WM_ERROR_CANCELLED;
        wm_error_free(error);
        task.function->waiting_jobs--;

        pthread_mutex_lock(&workers->lock);
        worker->job = NULL;
        wm_job_free(task.job);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

// One for each core but the guest's, and at least one.
static void workers_start(Engine *engine) {
    Workers *workers = allocate(1, sizeof *workers);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_news, NULL);
    engine->workers = workers;
    cpu_set_t cores;
    size_t wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) - 1 : 1;
    do {
        Worker *worker = &workers->workers[workers->count];
        worker->engine = engine;
        if (pthread_create(&worker->thread, NULL, work, worker) != 0) {
            fputs("tiered: cannot start a thread\n", stderr);
            exit(EXIT_FAILURE);
        }
        workers->count++;
    } while (workers->count < wanted && workers->count < MOST_WORKERS);
}

void workers_add(Engine *engine, Task task) {
    if (engine->workers == NULL) {
        workers_start(engine);
    }
    Workers *workers = engine->workers;
    pthread_mutex_lock(&workers->lock);
    workers->tasks = make_room(workers->tasks, workers->task_count, sizeof task);
    workers->tasks[workers->task_count++] = task;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->has_news);
}

void workers_stop(Engine *engine) {
    Workers *workers = engine->workers;
    if (workers == NULL) {
        return;
    }
    pthread_mutex_lock(&workers->lock);
    workers->is_stopping = true;
    for (size_t index = 0; index < workers->count; index++) {
        if (workers->workers[index].job != NULL) {
            wm_job_cancel(workers->workers[index].job);
        }
    }
    pthread_cond_broadcast(&workers->has_news);
    pthread_mutex_unlock(&workers->lock);
    for (size_t index = 0; index < workers->count; index++) {
        pthread_join(workers->workers[index].thread, NULL);
    }
    for (size_t index = workers->taken_count; index < workers->task_count; index++) {
        wm_job_free(workers->tasks[index].job);
    }
    free(workers->tasks);
    free(workers);
    engine->workers = NULL;
}
