// Threads that take the next task from a shared counter, and end with the last one.
#include "runtime/compile/workers.h"

#include "runtime/platform/code_pages.h"

enum {
    MOST_THREADS = 256
};

typedef struct Crew {
    const Tasks *tasks;
    atomic_uint next_task;
    Lock lock;            // of the rest, and of the totals
    uint32_t failed_task; // or UINT32_MAX
    Error *error;
} Crew;

typedef struct Member {
    Crew *crew;
    Worker worker;
    uint32_t task;
} Member;

void error_copy(Error *to, const Error *from) {
    jmp_buf *catcher = to->catcher;
    *to = *from;
    to->catcher = catcher;
}

void worker_expect(Worker *worker, size_t size, bool uses_huge_pages) {
    void *room = arena_expect(&worker->arena, size, uses_huge_pages);
    if (room != NULL && uses_huge_pages) {
        pages_prefer_huge(room, size);
    }
}

static void take_tasks(void *context) {
    Member *member = context;
    const Tasks *tasks = member->crew->tasks;
    for (;;) {
        member->task = atomic_fetch_add_explicit(&member->crew->next_task, 1, memory_order_relaxed);
        if (member->task >= tasks->count) {
            return;
        }
        arena_poll(&member->worker.arena);
        arena_reset(&member->worker.arena);
        tasks->run(tasks->context, &member->worker, member->task);
    }
}

static void add_totals(PipelineTotals *sum, const PipelineTotals *part) {
#define X(name, label) sum->counters.name += part->counters.name;
    COMPILE_COUNTERS(X)
#undef X
    for (Optimization optimization = 0; optimization < OPTIMIZATION_COUNT; optimization++) {
        sum->counters.optimizations[optimization] += part->counters.optimizations[optimization];
    }
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        sum->stage_nanoseconds[stage] += part->stage_nanoseconds[stage];
    }
    sum->verifier_nanoseconds += part->verifier_nanoseconds;
}

static void *work(void *context) {
    Crew *crew = context;
    Member member = {.crew = crew};
    Worker *worker = &member.worker;
    error_init(&worker->error);
    arena_init(&worker->arena, &worker->error);
    arena_watch(&worker->arena, &crew->tasks->supervisor->watcher);
    worker_expect(worker, crew->tasks->arena_size, crew->tasks->uses_huge_pages);
    bool succeeded = error_catch(&worker->error, take_tasks, &member);
    if (!succeeded) {
        atomic_store(&crew->next_task, crew->tasks->count);
    }
    arena_free(&worker->arena);

    lock_acquire(&crew->lock);
    if (!succeeded && member.task < crew->failed_task) {
        crew->failed_task = member.task;
        error_copy(crew->error, &worker->error);
    }
    if (crew->tasks->totals != NULL) {
        add_totals(crew->tasks->totals, &worker->compilation.totals);
    }
    lock_release(&crew->lock);
    return NULL;
}

unsigned threads_for(unsigned jobs, uint64_t work, uint64_t least_share) {
    uint64_t shares = MIN(work / least_share, MOST_THREADS);
    if (shares <= 1) {
        return 1;
    }
    unsigned cores = host_core_count();
    return (unsigned)MIN(jobs != 0 ? MIN(jobs, cores) : cores, shares);
}

bool run_tasks(const Tasks *tasks, unsigned thread_count, Error *error) {
    Crew crew = {
        .tasks = tasks,
        .failed_task = UINT32_MAX,
        .error = error,
    };
    ThreadHandle threads[MOST_THREADS];
    unsigned started = 0;
    while (started + 1 < MIN(thread_count, tasks->count) &&
           thread_start(&threads[started], work, &crew)) {
        started++;
    }
    work(&crew);
    while (started > 0) {
        thread_join(threads[--started]);
    }
    return crew.failed_task == UINT32_MAX;
}
