// Runs numbered tasks on several threads, the caller's among them.
#pragma once

#include "runtime/compile/pipeline.h"
#include "runtime/compile/supervisor.h"
#include "runtime/platform/sync.h"

// What a thread keeps from one task to the next.
typedef struct Worker {
    Arena arena; // reset before each task
    Error error; // the arena's
    Compilation compilation;
} Worker;

// Readies an empty arena for tasks that take about `size` bytes.
void worker_expect(Worker *worker, size_t size, bool uses_huge_pages);

typedef struct Tasks {
    uint32_t count;
    // May raise on the worker's error.
    void (*run)(void *context, Worker *worker, uint32_t task);
    void *context;
    size_t arena_size; // that each worker should expect to need
    bool uses_huge_pages;
    Supervisor *supervisor;
    PipelineTotals *totals; // to add the workers' to, or null
} Tasks;

// Tasks start in the order of their numbers. The error is that of the lowest one that failed, so it
// does not depend on `thread_count`. Threads that cannot be started are done without.
bool run_tasks(const Tasks *tasks, unsigned thread_count, Error *error);

// The threads worth starting: at most `jobs` unless that is 0, and none with less to do than
// `least_share` of the work. More than one for each core would only cost memory.
unsigned threads_for(unsigned jobs, uint64_t work, uint64_t least_share);

// Sets `to` as `from` is set, and leaves its catcher alone.
void error_copy(Error *to, const Error *from);
